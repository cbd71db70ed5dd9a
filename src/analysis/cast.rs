//! Which run is the baseline, and why.

use itertools::Itertools;

use super::Study;
use crate::groups::{Lookup, find};

/// Words that mark a run as the one to compare against.
const BASELINE_WORDS: [&str; 6] = ["before", "base", "baseline", "old", "main", "control"];

#[derive(Clone, Debug)]
pub struct Cast {
    pub baseline: usize,
    pub basis: Basis,
    /// The run that Compare shows against it; the baseline itself in a group of one.
    pub candidate: usize,
    /// Whether the reader named the candidate.
    pub candidate_chosen: bool,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Basis {
    Chosen,
    Declared,
    FirstLanguage,
    Earlier,
    NamedLikeOne,
    FirstByName,
    Best,
    Remaining,
}

impl Basis {
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Chosen => "your choice",
            Self::Declared => "as the producer declares",
            Self::FirstLanguage => "the language declared first",
            Self::Earlier => "the earlier run",
            Self::NamedLikeOne => "as its name suggests",
            Self::FirstByName => "the first by name",
            Self::Best => "the best run",
            Self::Remaining => "the only other run",
        }
    }
}

impl Cast {
    pub fn of(study: &Study, baseline: Option<&str>, candidate: Option<&str>) -> Self {
        let mut warnings = Vec::new();
        let mut named = |role: &str, text: Option<&str>| match find(study.group.members.iter(), text?) {
            Lookup::One(member) => Some(member),
            Lookup::None => {
                warnings.push(format!("No run here is called {}, so the default {role} is used.", text?));
                None
            }
            Lookup::Several(members) => {
                let names = members.iter().map(|&member| study.name(member)).join(", ");
                warnings.push(format!("Several runs here match {} ({names}), so the default {role} is used.", text?));
                None
            }
        };
        let (baseline, candidate) = (named("baseline", baseline), named("candidate", candidate));
        let (baseline, basis) =
            baseline.map_or_else(|| default_baseline(study, candidate), |member| (member, Basis::Chosen));
        let candidate = candidate.filter(|&candidate| candidate != baseline);
        let others = study.members().filter(|&member| member != baseline);
        Self {
            baseline,
            basis,
            candidate: candidate.or_else(|| best(study, others)).unwrap_or(baseline),
            candidate_chosen: candidate.is_some(),
            warnings,
        }
    }
}

fn default_baseline(study: &Study, candidate: Option<usize>) -> (usize, Basis) {
    let about = |member: usize| &study.group.run(member).about;
    let eligible = || study.members().filter(|&member| Some(member) != candidate);
    if let Some(first) = eligible().next().filter(|_| study.group.translations.is_some()) {
        return (first, Basis::FirstLanguage);
    }
    if let Some(declared) = eligible().find(|&member| about(member).declared_baseline) {
        return (declared, Basis::Declared);
    }
    if study.members().len() != 2 {
        return (best(study, eligible()).unwrap_or(0), Basis::Best);
    }
    let default = match about(0).date.zip(about(1).date) {
        Some((first, second)) if first != second => (usize::from(second < first), Basis::Earlier),
        _ => named_like_a_baseline(study).map_or((0, Basis::FirstByName), |member| (member, Basis::NamedLikeOne)),
    };
    if Some(default.0) == candidate { (1 - default.0, Basis::Remaining) } else { default }
}

/// Of two runs, the only one whose name has such a word that the other's lacks.
fn named_like_a_baseline(study: &Study) -> Option<usize> {
    let has = |member: usize, word: &str| {
        study.name(member).split(|letter: char| !letter.is_alphanumeric()).any(|part| part.eq_ignore_ascii_case(word))
    };
    let marked = |&member: &usize| BASELINE_WORDS.iter().any(|word| has(member, word) && !has(1 - member, word));
    study.members().filter(marked).exactly_one().ok()
}

/// A run that can be paired comes before one that cannot, and no score comes last.
fn best(study: &Study, members: impl Iterator<Item = usize>) -> Option<usize> {
    let merit =
        |member: usize| (study.has_scores(member), study.whole_scores[member].map(|score| study.yardstick.gain(score)));
    members.reduce(|best, member| if merit(member) > merit(best) { member } else { best })
}
