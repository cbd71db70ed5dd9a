//! Which runs may be compared: screening, naming, partitioning and pairing.

pub mod alignment;
mod cautions;
mod group;
pub mod languages;
mod names;
mod pairing;
mod partition;
mod producers;
mod screening;
pub mod tags;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub use group::{Group, Split};
pub use names::{Lookup, extends, find};
pub use pairing::Evidence;

use crate::order::PutInOrder;
use crate::run::mapping::Mapping;
use crate::run::secrets::keyless_name;
use crate::run::{Run, natural_order};

/// What the reader has decided about the runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arrangement {
    /// By `Entry::id`.
    pub removed: BTreeSet<String>,
    pub names: BTreeMap<String, String>,
    /// Benchmarks whose groups are compared on the items that they share.
    pub shared: BTreeSet<String>,
    pub all_shared: bool,
    pub declaration: languages::Declaration,
}

/// A run with the name and colour that it keeps everywhere.
#[derive(Clone, Debug)]
pub struct Entry {
    pub run: Rc<Run>,
    /// The same for a system's runs on all benchmarks.
    pub name: String,
    pub colour: u32,
}

impl Entry {
    /// Where the run came from. It holds for as long as the same files are dropped.
    pub fn id(&self) -> String {
        let about = &self.run.about;
        keyless_name(&if about.system.is_empty() {
            about.path.clone()
        } else {
            format!("{}#{}", about.path, about.system)
        })
    }
}

#[derive(Clone, Debug)]
pub struct Exclusion {
    pub entry: Entry,
    pub cause: Cause,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Unusable,
    Duplicate,
    Removed,
    /// It has no part in the comparison of languages that was asked for.
    Undeclared,
}

/// Every run, in a group or excluded.
#[derive(Debug, Default)]
pub struct Lineup {
    pub groups: Vec<Rc<Group>>,
    pub excluded: Vec<Exclusion>,
    /// Those that could be declared as languages.
    pub tasks: Vec<String>,
    /// Why the declaration of languages is not followed.
    pub objection: Option<String>,
}

impl Lineup {
    pub fn new(runs: &[Rc<Run>], mappings: &[&Mapping], arrangement: &Arrangement) -> Self {
        let entries = runs.iter().map(|run| Entry { run: run.clone(), name: names::of_location(run), colour: 0 });
        let mut entries: Vec<(String, Entry)> = entries.map(|entry| (entry.id(), entry)).collect();
        // The order of the files must change nothing.
        entries.order_by(|(a, x), (b, y)| {
            natural_order(a, b).then_with(|| x.run.about.benchmark.cmp(&y.run.about.benchmark))
        });
        let (mut usable, mut excluded) = screening::screen(entries.into_iter().map(|(_, entry)| entry));
        excluded.extend(screening::crowds(&mut usable));
        names::assign(&mut usable, &arrangement.names);
        let (removed, usable): (Vec<_>, _) =
            usable.into_iter().partition(|entry| arrangement.removed.contains(&entry.id()));
        excluded.extend(removed.into_iter().map(|entry| Exclusion {
            entry,
            cause: Cause::Removed,
            reason: "You removed it.".to_owned(),
        }));
        let (tasks, declaration) = (languages::tasks(&usable), &arrangement.declaration);
        let objection = languages::objection(&usable, declaration);
        let groups = if declaration.languages.is_empty() || objection.is_some() {
            partition::groups(usable, arrangement)
        } else {
            languages::groups(usable, declaration, mappings, &mut excluded)
        };
        // A file of many benchmarks is excluded once.
        excluded.dedup_by(|a, b| a.entry.id() == b.entry.id() && a.reason == b.reason);
        Self { groups: groups.into_iter().map(Rc::new).collect(), excluded, tasks, objection }
    }

    /// What the reader has to settle before the declared languages can be paired.
    pub fn open_question(&self) -> Option<&str> {
        let sources = self.groups.iter().filter_map(|group| Some(&group.translations.as_ref()?.source));
        let mut questions = sources.filter_map(|source| match source {
            languages::Source::Undecided(question) => Some(question),
            _ => None,
        });
        self.objection.as_ref().or(questions.next()).map(String::as_str)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.groups.iter().flat_map(|group| &group.members)
    }
}
