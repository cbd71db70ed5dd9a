//! Groups by language: one model at one shot count, on the tasks that the reader declares to be translations.

mod carving;
mod declaration;
mod matching;
mod translations;

use indexmap::IndexMap;
use itertools::Itertools;

pub use declaration::{Declaration, Language, POSITION, codes_in, suggestion};
pub use matching::{MappingUse, Reason, Source, task_and_number};
pub(super) use translations::shared_name;
pub use translations::{Document, Translations};

use super::partition::label;
use super::{Cause, Entry, Exclusion, Group};
use crate::files::{file_name, folder_of};
use crate::order::{InOrder, PutInOrder};
use crate::run::mapping::Mapping;
use crate::run::{About, Setting, natural_order};
use matching::Side;

/// A run, and the position of its language among those declared.
struct Member {
    language: usize,
    entry: Entry,
}

/// Every task that could be declared: the benchmarks, and those subtasks that seem to be in some language.
pub(super) fn tasks(entries: &[Entry]) -> Vec<String> {
    let abouts = || entries.iter().map(|entry| &entry.run.about);
    let subtasks = abouts().flat_map(|about| {
        let is_own_language = codes_in(&about.benchmark).next().is_some();
        about.subtasks.iter().map(|subtask| &subtask.name).filter(move |_| !is_own_language)
    });
    let subtasks = subtasks.unique().filter(|name| codes_in(name).next().is_some());
    abouts()
        .map(|about| &about.benchmark)
        .chain(subtasks)
        .unique()
        .cloned()
        .ordered_by(|a, b| natural_order(a, b))
        .collect()
}

/// Why the declaration cannot be followed, if it cannot.
pub(super) fn objection(entries: &[Entry], declaration: &Declaration) -> Option<String> {
    let is_custom = |entry: &&Entry| stated(&entry.run.about.protocol, Setting::BENCHMARK_FILES).is_some();
    declaration.contradiction().or_else(|| {
        let custom = entries.iter().find(is_custom).filter(|_| !declaration.languages.is_empty())?;
        Some(format!(
            "{} is on a custom benchmark, whose grading cannot be compared across languages. Leave that run out.",
            custom.run.about.path
        ))
    })
}

pub(super) fn groups(
    entries: Vec<Entry>,
    declaration: &Declaration,
    mappings: &[&Mapping],
    excluded: &mut Vec<Exclusion>,
) -> Vec<Group> {
    let mut exclude = |entry, reason| excluded.push(Exclusion { entry, cause: Cause::Undeclared, reason });
    let mut by_model: IndexMap<_, Vec<Member>> = IndexMap::new();
    for entry in entries {
        let runs = declaration.languages.iter().map(|language| carving::run_of(&entry.run, &language.task));
        let runs = runs.enumerate().filter_map(|(language, run)| Some((language, run?))).collect_vec();
        let about = &entry.run.about;
        let told_by = [stated(&about.variant, Setting::FOLDER), stated(&about.protocol, Setting::SHOTS)];
        // Runs that do not name their model cannot be taken for one model's.
        let model = (about.model.clone().unwrap_or_else(|| entry.id()), about.system.clone());
        let members = by_model.entry((model, told_by.map(|value| value.map(str::to_owned)))).or_default();
        if runs.is_empty() {
            exclude(entry.clone(), format!("Its task {} is none of the declared languages.", about.benchmark));
        }
        members
            .extend(runs.into_iter().map(|(language, run)| Member { language, entry: Entry { run, ..entry.clone() } }));
    }
    let (mut sets, alone): (Vec<_>, Vec<_>) = by_model.into_values().flat_map(variants).partition(|set| has_two(set));
    for Member { entry, .. } in alone.into_iter().flatten() {
        let shots = stated(&entry.run.about.protocol, Setting::SHOTS).map(|shots| format!(" at {shots}-shot"));
        let reason = format!("Only one of the declared languages was run for its model{}.", shots.unwrap_or_default());
        exclude(entry, reason);
    }
    sets.order_by_key(|set| std::cmp::Reverse(set.len()));
    sets.into_iter().enumerate().map(|(index, set)| group(label(index), set, declaration, mappings)).collect()
}

fn stated<'a>(settings: &'a [Setting], name: &str) -> Option<&'a str> {
    settings.iter().find(|setting| setting.name == name).map(|setting| setting.value.as_str())
}

fn has_two(members: &[Member]) -> bool {
    !members.iter().map(|member| member.language).all_equal()
}

fn variant(about: &About) -> String {
    about.variant.iter().map(Setting::phrase).join(", ")
}

/// Checkpoints of one model that were each run in several languages make a group each.
fn variants(members: Vec<Member>) -> Vec<Vec<Member>> {
    let mut sets: IndexMap<String, Vec<Member>> = IndexMap::new();
    members.into_iter().for_each(|member| sets.entry(variant(&member.entry.run.about)).or_default().push(member));
    if sets.values().all(|set| has_two(set)) {
        sets.into_values().collect()
    } else {
        vec![sets.into_values().flatten().collect()]
    }
}

fn group(label: String, mut members: Vec<Member>, declaration: &Declaration, mappings: &[&Mapping]) -> Group {
    members.order_by_key(|member| member.language);
    let about = &members[0].entry.run.about;
    let model = match members.iter().map(|member| &member.entry.name).all_equal_value() {
        Ok(name) => name,
        Err(_) => about.model.as_deref().map_or(members[0].entry.name.as_str(), file_name),
    };
    let benchmark = format!("{model} across languages");
    let entries = named(&members, &declaration.languages);
    let side = |member: &Member| (&declaration.languages[member.language], member.entry.run.clone());
    let runs = members.iter().map(side).collect_vec();
    let sides = runs.iter().map(|(language, run)| Side { language, run }).collect_vec();
    let (translations, places) = Translations::of(&sides, declaration, mappings);

    let mut warnings = differences(&entries, &translations);
    warnings.extend(translations.cautions());
    if translations.mappings.is_empty() && !mappings.is_empty() {
        let names = mappings.iter().map(|mapping| file_name(&mapping.path)).join(", ");
        warnings.push(format!(
            "No mapping ({names}) names documents of two of these languages. Check its language and task_name."
        ));
    }
    Group::of_languages(label, benchmark, entries, translations, places, warnings)
}

/// Each run is called by its language, and by where it lies if the language was run twice.
fn named(members: &[Member], languages: &[Language]) -> Vec<Entry> {
    let mut spare_colours = languages.len() as u32..;
    let mut entries = Vec::new();
    for runs in members.chunk_by(|a, b| a.language == b.language) {
        let paths = || runs.iter().map(|member| member.entry.run.about.path.as_str());
        let places = [paths().map(file_name).collect_vec(), paths().map(|path| file_name(folder_of(path))).collect()];
        let places = places.into_iter().find(|places| places.iter().all_unique()).unwrap_or_else(|| paths().collect());
        for (index, (member, place)) in runs.iter().zip(places).enumerate() {
            let label = &languages[member.language].label;
            entries.push(Entry {
                run: member.entry.run.clone(),
                name: if runs.len() == 1 { label.clone() } else { format!("{label} ({place})") },
                colour: if index == 0 { member.language as u32 } else { spare_colours.next().unwrap_or(0) },
            });
        }
    }
    entries
}

/// What differs between the runs besides their language.
fn differences(entries: &[Entry], translations: &Translations) -> Vec<String> {
    let mut warnings = Vec::new();
    let declared = translations.declaration.languages.iter();
    let missing = declared.filter(|language| !translations.languages.contains(language));
    let missing = missing.map(|language| &language.label).join(", ");
    warnings.extend((!missing.is_empty()).then(|| format!("There is no run for {missing}, which is declared.")));
    let differing = |fact: &dyn Fn(&Entry) -> Option<String>| {
        let known = entries.iter().filter_map(|entry| Some((&entry.name, fact(entry)?))).collect_vec();
        let listed = known.iter().map(|(name, value)| format!("{name} {value}")).join(", ");
        (!known.iter().map(|(_, value)| value).all_equal()).then_some(listed)
    };
    warnings.extend(differing(&|entry| Some(entry.run.items().to_string())).map(|sizes| {
        format!(
            "The languages have different numbers of items ({sizes}), so their scores partly differ in what was asked."
        )
    }));
    let settings = |entry: &Entry| {
        let about = &entry.run.about;
        let commits = about.settings.iter().filter(|setting| setting.name == "commit");
        about.protocol.iter().chain(&about.variant).chain(commits).cloned().collect_vec()
    };
    for name in entries.iter().flat_map(settings).map(|setting| setting.name).unique() {
        // A variant that a run does not state is the default, which is another one.
        let is_variant = entries.iter().any(|entry| stated(&entry.run.about.variant, &name).is_some());
        let value =
            |entry: &Entry| stated(&settings(entry), &name).or(is_variant.then_some("default")).map(str::to_owned);
        warnings.extend(differing(&value).map(|values| {
            format!("The languages were run with a different {name} ({values}), so a gap may come from that.")
        }));
    }
    warnings
}
