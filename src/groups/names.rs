//! Names for runs: the model's, plus whatever tells two runs of one model apart.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::Entry;
use crate::files::{file_name, folder_of};
use crate::order::InOrder;
use crate::run::secrets::keyless_name;
use crate::run::{About, Run, Setting, natural_order};

/// The last part of the run's path, which is all that an excluded run is known by.
pub(super) fn of_location(run: &Run) -> String {
    let about = &run.about;
    [file_name(&about.path), &about.system].into_iter().filter(|part| !part.is_empty()).join(" · ")
}

/// The runs of one system in one place, on all their benchmarks.
struct Source<'a> {
    runs: Vec<&'a About>,
    base: String,
    suffixes: Vec<String>,
}

impl Source<'_> {
    fn name(&self) -> String {
        if self.suffixes.is_empty() {
            self.base.clone()
        } else {
            format!("{} ({})", self.base, self.suffixes.join(", "))
        }
    }
}

/// Whether `name` is `shorter` with more that tells it apart: `m (a)` of `m`, and `m (a, b)` of `m (a)`.
pub fn extends(name: &str, shorter: &str) -> bool {
    let goes_on = |start: &str, with: &str| name.strip_prefix(start).is_some_and(|rest| rest.starts_with(with));
    goes_on(shorter, " (") || shorter.strip_suffix(')').is_some_and(|open| goes_on(open, ", "))
}

/// Sources of one model on different benchmarks keep one name, and so stand in one row of the benchmarks table.
pub(super) fn assign(entries: &mut [Entry], chosen: &BTreeMap<String, String>) {
    let by_id: BTreeMap<String, Vec<&About>> =
        entries.iter().map(|entry| (entry.id(), &entry.run.about)).into_group_map().into_iter().collect();
    let (ids, mut sources): (Vec<String>, Vec<Source>) = by_id
        .into_iter()
        .map(|(id, runs)| (id, Source { base: base_name(runs[0]), runs, suffixes: Vec::new() }))
        .unzip();

    distinguish(&mut sources, Among::Namesakes, |about| {
        about.model.clone().filter(|_| about.name.is_none()).map(|model| folder_of(&model).to_owned())
    });
    let all: Vec<&About> = entries.iter().map(|entry| &entry.run.about).collect();
    let facts = |pick: fn(&About) -> &Vec<Setting>| {
        all.iter().flat_map(move |about| pick(about)).map(|setting| setting.name.clone()).unique()
    };
    let phrase =
        |settings: &[Setting], name: &str| settings.iter().find(|setting| setting.name == name).map(Setting::phrase);
    for name in facts(|about| &about.variant) {
        distinguish(&mut sources, Among::Namesakes, |about| phrase(&about.variant, &name));
    }
    for name in facts(|about| &about.protocol) {
        // What most runs on a benchmark do goes without saying.
        let stated = all.iter().map(|about| (&about.benchmark, phrase(&about.protocol, &name))).counts();
        let runs = all.iter().map(|about| &about.benchmark).counts();
        distinguish(&mut sources, Among::Rivals, |about| {
            let own = phrase(&about.protocol, &name);
            own.clone().filter(|_| stated[&(&about.benchmark, own)] * 2 <= runs[&about.benchmark])
        });
    }
    distinguish(&mut sources, Among::Rivals, |about| about.subset.clone());
    // Folders from the innermost outwards, and then the date, before file names, which often hold little else.
    let deepest = all.iter().map(|about| about.path.split('/').count()).max().unwrap_or(0);
    let is_file = |path: &str| {
        file_name(path).rsplit_once('.').is_some_and(|(_, end)| {
            (2..=7).contains(&end.len()) && end.starts_with(char::is_alphabetic) && !end.contains(['-', '_'])
        })
    };
    for up in 0..deepest {
        distinguish(&mut sources, Among::RivalsAndNeighbours, |about| {
            about.path.rsplit('/').skip(usize::from(is_file(&about.path))).nth(up).map(str::to_owned)
        });
    }
    // The day and the time of 2026-03-01T14:05:09Z.
    for part in [0..10, 11..19] {
        distinguish(&mut sources, Among::Rivals, |about| {
            Some(jiff::Timestamp::from_microsecond(about.date?).ok()?.to_string().get(part.clone())?.to_owned())
        });
    }
    distinguish(&mut sources, Among::Rivals, |about| Some(file_name(&about.path).to_owned()));
    distinguish(&mut sources, Among::Rivals, |about| Some(about.system.clone()));

    let names: BTreeMap<String, String> =
        ids.into_iter().zip(sources.iter().map(|source| keyless_name(&source.name()))).collect();
    let palette: Vec<&String> = names.values().ordered_by(|a, b| natural_order(a, b)).dedup().collect();
    let mut taken = BTreeSet::new();
    for entry in entries {
        let (id, benchmark) = (entry.id(), &entry.run.about.benchmark);
        entry.colour = palette.binary_search_by(|name| natural_order(name, &names[&id])).unwrap_or(0) as u32;
        let wanted = chosen.get(&id).map(|name| name.trim()).filter(|name| !name.is_empty()).unwrap_or(&names[&id]);
        let mut numbered = std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{wanted} #{number}")));
        entry.name = numbered.find(|name| taken.insert((benchmark.clone(), name.clone()))).unwrap_or_default();
    }
}

fn base_name(about: &About) -> String {
    let model = about.model.as_deref().map(file_name).filter(|model| !model.is_empty());
    about.name.as_deref().or(model).unwrap_or(file_name(&about.path)).to_owned()
}

#[derive(PartialEq)]
enum Among {
    /// All sources of one name.
    Namesakes,
    /// Those of them that meet on a benchmark.
    Rivals,
    /// As `Rivals`, and a namesake with the same fact takes it too: all of a model's runs in one folder are one system.
    RivalsAndNeighbours,
}

/// Adds a fact to the names of sources that share a name and differ in it.
fn distinguish(sources: &mut [Source], among: Among, fact: impl Fn(&About) -> Option<String>) {
    for namesakes in
        (0..sources.len()).into_group_map_by(|&index| sources[index].name()).into_values().filter(|all| all.len() > 1)
    {
        let benchmarks =
            namesakes.iter().flat_map(|&index| &sources[index].runs).map(|about| &about.benchmark).counts();
        let compared = |about: &&&About| among == Among::Namesakes || benchmarks[&about.benchmark] > 1;
        let facts: Vec<(usize, BTreeMap<&str, Option<String>>)> = namesakes
            .iter()
            .map(|&index| {
                (
                    index,
                    sources[index]
                        .runs
                        .iter()
                        .filter(compared)
                        .map(|&about| (about.benchmark.as_str(), fact(about)))
                        .collect(),
                )
            })
            .collect();
        let scope = |benchmark| if among == Among::Namesakes { "" } else { benchmark };
        let by_scope = facts
            .iter()
            .flat_map(|(_, facts)| facts)
            .map(|(&benchmark, fact)| (scope(benchmark), fact))
            .into_group_map();
        let suffixes = facts.iter().map(|(index, facts)| {
            let telling = facts.iter().filter(|&(&benchmark, _)| !by_scope[scope(benchmark)].iter().all_equal());
            telling
                .filter_map(|(_, fact)| fact.clone())
                .find(|fact| !fact.is_empty() && !fact.eq_ignore_ascii_case(&sources[*index].base))
        });
        let suffixes = suffixes.collect_vec();
        let given: BTreeSet<&String> =
            suffixes.iter().flatten().filter(|_| among == Among::RivalsAndNeighbours).collect();
        for (&index, suffix) in namesakes.iter().zip(&suffixes) {
            let source = &mut sources[index];
            let suffix = suffix.clone().or_else(|| fact(source.runs[0]).filter(|fact| given.contains(fact)));
            source.suffixes.extend(suffix);
        }
    }
}

pub enum Lookup {
    None,
    One(usize),
    Several(Vec<usize>),
}

/// The run that a person means: by its exact name, else its model, file stem or folder, else a part of its name.
pub fn find<'a>(entries: impl Iterator<Item = &'a Entry>, text: &str) -> Lookup {
    let text = text.trim_end_matches('/');
    let closeness = |entry: &Entry| {
        let about = &entry.run.about;
        let last = file_name(&about.path);
        let places = [last, last.rsplit_once('.').map_or(last, |(stem, _)| stem), &about.path];
        let tests = [
            entry.name == text,
            places.contains(&text),
            about.model.as_deref().is_some_and(|model| model == text || file_name(model) == text),
            about.path.split('/').any(|folder| folder == text),
            entry.name.contains(text),
            about.model.as_deref().is_some_and(|model| model.contains(text)),
        ];
        tests.iter().position(|&passed| passed && !text.is_empty())
    };
    let matches = entries.enumerate().filter_map(|(index, entry)| Some((closeness(entry)?, index)));
    match matches.min_set_by_key(|&(closeness, _)| closeness).as_slice() {
        [] => Lookup::None,
        &[(_, index)] => Lookup::One(index),
        several => Lookup::Several(several.iter().map(|&(_, index)| index).collect()),
    }
}
