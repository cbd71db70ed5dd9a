//! The controls that several views share.

use super::{View, endings};
use crate::analysis::filter::{Filter, Outcome};
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::brief;
use crate::report::screen::{Choice, Control, Field, FieldKind};

impl View<'_> {
    pub(super) fn metric_menu(&self) -> Control {
        let choice = |name: &str| Choice::new(name, Link::to(key::METRIC, name), name == self.study.yardstick.name);
        Control::Menu { label: "Metric".to_owned(), choices: self.study.metrics().into_iter().map(choice).collect() }
    }

    pub(super) fn run_menu(&self, label: &str, current: usize, link: impl Fn(usize) -> Link) -> Control {
        let choice = |member| Choice {
            ink: Some(self.ink(member)),
            ..Choice::new(self.name(member), link(member), member == current)
        };
        Control::Menu { label: label.to_owned(), choices: self.study.members().map(choice).collect() }
    }

    pub(super) fn baseline_menu(&self, label: &str) -> Control {
        self.run_menu(label, self.cast.baseline, |member| {
            if member == self.cast.candidate && self.cast.candidate_chosen {
                self.swap()
            } else {
                Link::to(key::BASELINE, self.name(member))
            }
        })
    }

    pub(super) fn candidate_menu(&self, label: &str) -> Control {
        self.run_menu(label, self.cast.candidate, |member| {
            if member == self.cast.baseline { self.swap() } else { Link::to(key::CANDIDATE, self.name(member)) }
        })
    }

    pub(super) fn swap(&self) -> Link {
        Link::to(key::BASELINE, self.name(self.cast.candidate)).set(key::CANDIDATE, self.name(self.cast.baseline))
    }

    /// The menu that adds a filter, and a chip for each one in force.
    pub(super) fn filter_controls(&self) -> Vec<Control> {
        let slices = self
            .study
            .group
            .tags()
            .slices
            .iter()
            .flat_map(|(tag, labels)| labels.names().map(move |value| (tag, value)));
        let choices: Vec<Choice> = slices
            .map(|(tag, value)| {
                Choice::new(format!("{tag}: {value}"), slice(Link::default(), key::FILTER, tag, value), false)
            })
            .chain(endings::filters(self))
            .collect();
        let menu = (!choices.is_empty()).then(|| Control::Menu { label: "+ Filter items".to_owned(), choices });
        menu.into_iter().chain(self.chips(&self.study.choices.filter, key::FILTER)).collect()
    }

    pub(super) fn chips(&self, filter: &Filter, prefix: &str) -> Vec<Control> {
        let chip = |label: String, keys: &[&str]| Control::Chip {
            label,
            remove: keys.iter().fold(Link::default(), |link, key| link.clear(format!("{prefix}{key}"))),
        };
        let subject = filter.subject.as_deref().unwrap_or(self.name(self.cast.candidate));
        let range = |what: &str, ends: (Option<f64>, Option<f64>), factor: f64, keys: [&str; 2]| {
            let [low, high] = [ends.0, ends.1].map(|end| end.map(|end| brief(end * factor)));
            let words = [low.map(|low| format!(" from {low}")), high.map(|high| format!(" up to {high}"))]
                .into_iter()
                .flatten()
                .collect::<String>();
            (!words.is_empty()).then(|| chip(format!("{subject}: {what}{words}"), &keys))
        };
        let tags =
            filter.tags.iter().map(|(tag, value)| chip(format!("{tag}: {value}"), &[&format!("{}{tag}", key::TAG)]));
        let text = filter.text.as_ref().map(|text| chip(format!("text: {text}"), &[key::TEXT]));
        let outcome =
            Outcome::ALL.iter().find(|(outcome, ..)| Some(*outcome) == filter.outcome).map(|(outcome, _, label)| {
                let of_all = [Outcome::AllFail, Outcome::AllPass, Outcome::Disputed].contains(outcome);
                chip(if of_all { (*label).to_owned() } else { format!("{subject}: {label}") }, &[key::OUTCOME])
            });
        let score = range(&self.study.yardstick.name, filter.score, self.units.factor, key::SCORE);
        let held = filter.holder.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        let set = filter.set.map(|set| chip(held + set.label(), &[key::SET, key::HOLDER]));
        tags.chain(text)
            .chain(set)
            .chain(filter.conduct.iter().map(|(run, conduct)| {
                chip(format!("{run}: {}", conduct.label()), &[&format!("{}{run}", key::CONDUCT)])
            }))
            .chain(outcome)
            .chain(score)
            .chain(range("confidence", filter.confidence, 1.0, key::CONFIDENCE))
            .collect()
    }
}

/// Adds one slice to the filter whose keys start with `prefix`.
pub fn slice(link: Link, prefix: &str, tag: &str, value: &str) -> Link {
    link.set(format!("{prefix}{}{tag}", key::TAG), value)
}

/// A field that shows `value` times `scale`.
pub fn number_field(label: &str, key: impl Into<String>, value: Option<f64>, scale: f64, unit: &str) -> Control {
    // Rounded, so that 0.07 times 100 reads as 7.
    let value = value
        .map(|value| format!("{:.9}", value * scale).trim_end_matches('0').trim_end_matches('.').to_owned())
        .unwrap_or_default();
    Control::Field(Field {
        label: label.to_owned(),
        key: key.into(),
        value,
        unit: unit.trim().to_owned(),
        kind: FieldKind::Number { scale },
        ..Field::default()
    })
}

/// One choice for each (value, label). The first is the default, and leaves the key out of the address.
pub fn options(key: &str, current: Option<&str>, options: &[(&str, &str)]) -> Vec<Choice> {
    let chosen = options.iter().position(|(value, _)| Some(*value) == current).unwrap_or(0);
    let choice = |(index, (value, label)): (usize, &(&str, &str))| {
        Choice::new(*label, if index == 0 { Link::without(key) } else { Link::to(key, *value) }, index == chosen)
    };
    options.iter().enumerate().map(choice).collect()
}
