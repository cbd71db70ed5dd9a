//! What one run did on an item, as something to filter by. Tags belong to items; these belong to a run.

use super::calibration::{Channel, Claim};
use super::sampling::{self, Draws};
use super::{Study, endings};
use crate::run::generation::Ending;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conduct {
    Ended(Ending),
    /// The producer recorded one ending, and the text shows another.
    EndingDisputed,
    Sampled(Pattern),
    /// By the verdict that calibration uses.
    Wrong,
}

/// How an item's samples fell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    Never,
    Flaky,
    Always,
    Outvoted,
    Tied,
    Identical,
    Disputed,
}

impl Pattern {
    pub fn holds(self, draws: &Draws) -> bool {
        match self {
            Self::Never => draws.right == 0,
            Self::Flaky => draws.is_flaky(),
            Self::Always => draws.right == draws.samples,
            Self::Outvoted => draws.is_outvoted(),
            Self::Tied => draws.tied,
            Self::Identical => draws.identical,
            Self::Disputed => draws.dissent,
        }
    }
}

impl Conduct {
    /// Each with its name in an address, and its label.
    fn all() -> impl Iterator<Item = (Self, &'static str, &'static str)> {
        Ending::ALL.map(|ending| (Self::Ended(ending), ending.key(), ending.label())).into_iter().chain([
            (Self::EndingDisputed, "ending-disputed", "ending disputed"),
            (Self::Sampled(Pattern::Never), "never-solved", "never solved"),
            (Self::Sampled(Pattern::Flaky), "flaky", "flaky"),
            (Self::Sampled(Pattern::Always), "always-solved", "always solved"),
            (Self::Sampled(Pattern::Outvoted), "outvoted", "outvoted"),
            (Self::Sampled(Pattern::Tied), "tied", "tied vote"),
            (Self::Sampled(Pattern::Identical), "identical", "identical samples"),
            (Self::Sampled(Pattern::Disputed), "grades-disputed", "grades disputed"),
            (Self::Wrong, "wrong", "wrong"),
        ])
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::all().find(|(_, own, _)| *own == key).map(|(conduct, ..)| conduct)
    }

    pub fn key(self) -> &'static str {
        Self::all().find(|(conduct, ..)| *conduct == self).map_or("", |(_, key, _)| key)
    }

    pub fn label(self) -> &'static str {
        Self::all().find(|(conduct, ..)| *conduct == self).map_or("", |(.., label)| label)
    }

    /// Keeps the items on which the member did this.
    pub(super) fn retain(self, study: &Study, member: usize, channel: Channel, items: &mut Vec<u32>) {
        let (classes, draws) = (endings::classes(study, member), sampling::draws(study, member));
        items.retain(|&item| {
            let item = item as usize;
            let mut trials = endings::of_item(study, &classes, member, item);
            match self {
                Self::Ended(ending) => endings::ends(trials, ending),
                Self::EndingDisputed => trials.any(|trial| trial.dissent.is_some()),
                Self::Sampled(pattern) => {
                    draws.get(item).is_some_and(|draws| draws.is_some_and(|draws| pattern.holds(&draws)))
                }
                Self::Wrong => Claim::of(study, member, channel, item).is_some_and(|claim| !claim.right),
            }
        });
    }
}
