//! A filter that rests on what does not travel, such as a search, goes along as a tag on the items that it kept.

use std::collections::HashSet;

use super::{Parts, rows};
use crate::analysis::filter::Filter;
use crate::groups::{Entry, Lineup};
use crate::report::address::Link;
use crate::report::choices::key;
use crate::views::Inputs;

pub const TAG: &str = "author's filter";
pub const KEPT: &str = "kept";

/// By the run's id, its benchmark and the item's key. A language's run may be a part of a benchmark, and has none here.
pub struct Selection(HashSet<(String, Option<String>, String)>);

impl Selection {
    pub fn of(inputs: Inputs, plain: &Lineup, parts: &Parts, with_choices: bool) -> Option<Self> {
        let filter = &inputs.studies.choices.filter;
        let travels = |tag: &String| {
            plain
                .groups
                .iter()
                .filter(|group| group.tags().recorded.contains_key(tag) || group.tags().slices.contains_key(tag))
                .all(|group| rows::slices(group, parts).any(|(name, _)| name == tag))
        };
        let lacks_basis = (filter.text.is_some() && !parts.text)
            || (filter.confidence != (None, None) && !(with_choices && parts.usage))
            || (!filter.conduct.is_empty() && !parts.usage)
            || !filter.tags.keys().all(travels);
        if !lacks_basis {
            return None;
        }
        // What picks by score stays a filter, and so keeps its warning.
        let rest = Filter { outcome: None, score: (None, None), set: None, ..filter.clone() };
        let mut kept = HashSet::new();
        for study in inputs.studies.on(None) {
            let group = &study.group;
            let benchmark =
                |entry: &Entry| Some(entry.run.about.benchmark.clone()).filter(|_| group.translations.is_none());
            for item in rest.apply(study, &Vec::from_iter(0..group.items() as u32)).0 {
                let holders = group
                    .members
                    .iter()
                    .enumerate()
                    .filter_map(|(member, entry)| Some((entry, group.place(member, item as usize)?)));
                kept.extend(
                    holders.map(|(entry, place)| (entry.id(), benchmark(entry), entry.run.key(place).to_owned())),
                );
            }
        }
        Some(Self(kept))
    }

    pub fn label(&self, entry: &Entry, key: &str) -> &'static str {
        let kept = [Some(entry.run.about.benchmark.clone()), None]
            .into_iter()
            .any(|benchmark| self.0.contains(&(entry.id(), benchmark, key.to_owned())));
        if kept { KEPT } else { "left out" }
    }

    pub fn in_place_of_filter(&self, link: Link) -> Link {
        let named = |name: &str| format!("{}{name}", key::FILTER);
        let link = [key::TEXT, key::REGEX, key::CONFIDENCE[0], key::CONFIDENCE[1]]
            .into_iter()
            .fold(link, |link, name| link.clear(named(name)));
        link.clear_under(named(key::TAG)).clear_under(named(key::CONDUCT)).set(named(key::TAG) + TAG, KEPT)
    }
}
