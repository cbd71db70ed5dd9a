//! A filter that rests on what does not travel, such as a search, goes along as a tag on the items that it kept.

use std::collections::{HashMap, HashSet};

use super::{Parts, rows};
use crate::analysis::filter::Filter;
use crate::groups::{Entry, Lineup};
use crate::report::address::Link;
use crate::report::choices::key;
use crate::views::Inputs;

pub const TAG: &str = "author's filter";
pub const KEPT: &str = "kept";

/// The items' keys, by the run's id and its benchmark. A language's run may be a part of a benchmark, and has none here.
pub struct Selection(HashMap<(String, Option<String>), HashSet<String>>);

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
        let mut kept: HashMap<_, HashSet<String>> = HashMap::new();
        for study in inputs.studies.on(None) {
            let (group, items) = (&study.group, rest.apply(study, &Vec::from_iter(0..study.group.items() as u32)).0);
            for (member, entry) in group.members.iter().enumerate() {
                let benchmark = Some(entry.run.about.benchmark.clone()).filter(|_| group.translations.is_none());
                let keys = study.places(member, &items).into_iter().map(|place| entry.run.key(place).to_owned());
                kept.entry((entry.id(), benchmark)).or_default().extend(keys);
            }
        }
        Some(Self(kept))
    }

    /// The value of the tag for each key of a run.
    pub fn labels(&self, entry: &Entry) -> impl Fn(&str) -> &'static str + use<'_> {
        let kept =
            [Some(entry.run.about.benchmark.clone()), None].map(|benchmark| self.0.get(&(entry.id(), benchmark)));
        move |key| if kept.iter().flatten().any(|keys| keys.contains(key)) { KEPT } else { "left out" }
    }

    pub fn in_place_of_filter(&self, link: Link) -> Link {
        let named = |name: &str| format!("{}{name}", key::FILTER);
        let link = [key::TEXT, key::REGEX, key::CONFIDENCE[0], key::CONFIDENCE[1]]
            .into_iter()
            .fold(link, |link, name| link.clear(named(name)));
        link.clear_under(named(key::TAG)).clear_under(named(key::CONDUCT)).set(named(key::TAG) + TAG, KEPT)
    }
}
