//! Picks items by tag, text or result.

use std::collections::BTreeMap;
use std::rc::Rc;

use regex_lite::RegexBuilder;

use super::calibration::{Channel, Claim};
use super::cast::Cast;
use super::comparison::Duel;
use super::conduct::Conduct;
use super::sets::Set;
use super::{Study, Treatment};
use crate::groups::Group;
use crate::run::columns::Labels;
use crate::run::text::TextSource;

/// The compiled size of a search pattern, which bounds the cost of matching it.
const LARGEST_PATTERN: usize = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// The slice that is wanted of each tag.
    pub tags: BTreeMap<String, String>,
    pub text: Option<String>,
    pub regex: bool,
    pub outcome: Option<Outcome>,
    /// A set from Pairing or Examples, and the run whose share of it is wanted.
    pub set: Option<Set>,
    pub holder: Option<String>,
    /// Inclusive ends, for the subject.
    pub score: (Option<f64>, Option<f64>),
    pub confidence: (Option<f64>, Option<f64>),
    pub channel: Channel,
    /// What each named run did.
    pub conduct: BTreeMap<String, Conduct>,
    /// The run whose results are looked at, and the one that it is held against.
    pub subject: Option<String>,
    pub against: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Worse,
    Better,
    Same,
    /// Only the baseline has the best value on every trial.
    Regressed,
    Fixed,
    BothRight,
    BothWrong,
    /// Counted in the difference.
    Paired,
    /// An error, a missing score, or in only one of the two runs.
    Incomplete,
    /// In the subject.
    Errors,
    AllFail,
    AllPass,
    Disputed,
}

impl Outcome {
    /// Each with its name in an address, and its label.
    pub const ALL: [(Self, &str, &str); 13] = [
        (Self::Worse, "worse", "worse"),
        (Self::Better, "better", "better"),
        (Self::Same, "same", "same"),
        (Self::Regressed, "regressed", "regressed"),
        (Self::Fixed, "fixed", "fixed"),
        (Self::BothRight, "both-right", "both right"),
        (Self::BothWrong, "both-wrong", "both wrong"),
        (Self::Paired, "paired", "paired"),
        (Self::Incomplete, "incomplete", "errored or unpaired"),
        (Self::Errors, "errors", "errored"),
        (Self::AllFail, "all-fail", "every run fails"),
        (Self::AllPass, "all-pass", "every run passes"),
        (Self::Disputed, "disputed", "runs disagree"),
    ];

    pub fn key(self) -> &'static str {
        Self::ALL.iter().find(|(outcome, ..)| *outcome == self).map_or("", |(_, key, _)| key)
    }

    pub fn holds(self, duel: Duel, item: usize) -> bool {
        let (study, yardstick) = (duel.study, &duel.study.yardstick);
        let pair = || duel.pair(item, study.treatment());
        let gain = || pair().map(|pair| yardstick.gain(pair.difference()));
        let right =
            || pair().map(|pair| (Some(pair.baseline) == yardstick.best(), Some(pair.candidate) == yardstick.best()));
        let values =
            || study.members().filter_map(|member| study.score(member, item).treated(Treatment::Drop, yardstick));
        let all_at = |end: Option<f64>| values().next().is_some() && values().all(|value| Some(value) == end);
        match self {
            _ if self != Self::Errors && !study.group.may_pair(item) => self == Self::Incomplete,
            Self::Worse => gain().is_some_and(|gain| gain < 0.0),
            Self::Better => gain().is_some_and(|gain| gain > 0.0),
            Self::Same => gain() == Some(0.0),
            Self::Regressed => right() == Some((true, false)),
            Self::Fixed => right() == Some((false, true)),
            Self::BothRight => right() == Some((true, true)),
            Self::BothWrong => right() == Some((false, false)),
            Self::Paired => pair().is_some(),
            Self::Incomplete => duel.has_gap(item),
            Self::Errors => study.score(duel.candidate, item).errors > 0,
            Self::AllFail => all_at(yardstick.worst()),
            Self::AllPass => all_at(yardstick.best()),
            Self::Disputed => values().any(|value| Some(value) != values().next()),
        }
    }
}

impl Filter {
    pub fn selects_by_result(&self) -> bool {
        self.outcome.is_some()
            || matches!(self.set, Some(Set::Bucket(_)))
            || self.score != (None, None)
            || self.confidence != (None, None)
            || !self.conduct.is_empty()
    }

    /// The `items` that pass, and what the reader should know about parts of the filter that do not apply.
    pub fn apply(&self, study: &Study, items: &[u32]) -> (Vec<u32>, Vec<String>) {
        let (mut items, mut remarks) = (items.to_vec(), Vec::new());
        let group = &study.group;
        for (tag, value) in &self.tags {
            match slice(group, tag, value) {
                Some((labels, code)) => items.retain(|&item| labels.code(item as usize) == Some(code)),
                None => remarks.push(format!("No item here has {tag} {value}, so that filter is not applied.")),
            }
        }
        if let Some(pattern) = &self.text {
            match matcher(pattern, self.regex) {
                Ok(matches) => {
                    let runs: Vec<_> = group.members.iter().map(|entry| Rc::as_ptr(&entry.run)).collect();
                    let found = study.memo.search((runs, group.items(), pattern, self.regex), || {
                        search(group, &*study.memo.text, &matches)
                    });
                    items.retain(|&item| found[item as usize]);
                }
                Err(error) => {
                    remarks.push(format!("The search is not applied, since it is no regular expression: {error}."))
                }
            }
        }
        if let Some(set) = self.set {
            let holder = study.members().find(|&member| Some(study.name(member)) == self.holder.as_deref());
            let reference = Cast::of(study, self.against.as_deref(), None).baseline;
            items.retain(|&item| set.holds(study, item as usize, holder, reference));
        }
        for (name, conduct) in &self.conduct {
            match study.members().find(|&member| study.name(member) == name) {
                Some(member) => conduct.retain(study, member, self.channel, &mut items),
                None => remarks.push(format!("No run here is called {name}, so the filter on it is not applied.")),
            }
        }
        if self.selects_by_result() {
            let cast = Cast::of(study, self.against.as_deref(), self.subject.as_deref());
            // The subject may be the baseline itself: its errors, say.
            let subject = study
                .members()
                .find(|&member| Some(study.name(member)) == self.subject.as_deref())
                .unwrap_or(cast.candidate);
            let duel = Duel { study, baseline: cast.baseline, candidate: subject };
            let within = |value: Option<f64>, (low, high): (Option<f64>, Option<f64>)| {
                (low, high) == (None, None)
                    || value.is_some_and(|value| {
                        low.is_none_or(|low| low <= value) && high.is_none_or(|high| value <= high)
                    })
            };
            items.retain(|&item| {
                let item = item as usize;
                self.outcome.is_none_or(|outcome| outcome.holds(duel, item))
                    && within(study.value(subject, item), self.score)
                    && (self.confidence == (None, None)
                        || within(
                            Claim::of(study, subject, self.channel, item).map(|claim| claim.confidence),
                            self.confidence,
                        ))
            });
        }
        (items, remarks)
    }
}

/// A tag's labels and the code of one value among them, if the group has it.
pub(super) fn slice<'a>(group: &'a Group, tag: &str, value: &str) -> Option<(&'a Labels, usize)> {
    let mut known = [&group.tags().slices, &group.tags().recorded].into_iter().filter_map(|tags| tags.get(tag));
    known.find_map(|labels| Some((labels, labels.code_of(value)?)))
}

type Matcher = Box<dyn Fn(&str) -> bool>;

/// Letter case is ignored.
fn matcher(pattern: &str, regex: bool) -> Result<Matcher, regex_lite::Error> {
    if regex {
        let regex = RegexBuilder::new(pattern).case_insensitive(true).size_limit(LARGEST_PATTERN).build()?;
        return Ok(Box::new(move |text| regex.is_match(text)));
    }
    let wanted = pattern.to_lowercase();
    Ok(Box::new(move |text| text.to_lowercase().contains(&wanted)))
}

fn search(group: &Group, source: &dyn TextSource, matches: &Matcher) -> Rc<[bool]> {
    let mut found: Vec<bool> = (0..group.items()).map(|item| matches(group.key(item))).collect();
    let mut searched_prompts = vec![0; group.items()];
    for member in 0..group.members.len() {
        let run = group.run(member);
        let mut item_of = vec![0; run.rows.len()];
        let mut rows = Vec::new();
        for (item, row) in (0..group.items())
            .filter(|&item| !found[item])
            .flat_map(|item| group.trials(member, item).map(move |row| (item, row)))
        {
            // A multiple-choice item has no output, so under one prompt its text is the same in every run.
            let prompt = if run.rows.choices(row).is_empty() { 0 } else { run.rows.prompt(row) };
            if std::mem::replace(&mut searched_prompts[item], prompt) != prompt || prompt == 0 {
                item_of[row] = item;
                rows.push(row);
            }
        }
        source.read(run, &rows, &mut |row, text| found[item_of[row]] |= text.searched().any(|part| matches(part)));
    }
    found.into()
}
