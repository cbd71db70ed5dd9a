//! Gives each document of each language the key that its translations share: from a mapping, a field or its position.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::declaration::{Declaration, Language, POSITION};
use crate::files::file_name;
use crate::order::InOrder;
use crate::run::mapping::{Mapping, MappingRow};
use crate::run::{Run, SUBTASK};

/// A field identifies documents if this share of the smallest run's values is in every run.
const LEAST_OVERLAP: f64 = 0.8;

#[derive(Clone, Debug)]
pub enum Source {
    Mapping(MappingUse),
    Field(String),
    Position,
    /// Strict pairing found nothing to go by.
    None,
    /// Nothing pairs until the reader answers this.
    Undecided(String),
}

impl Source {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Mapping(_) => "mapping",
            Self::Field(_) => "field",
            Self::Position => POSITION,
            Self::None | Self::Undecided(_) => "none",
        }
    }

    pub fn field(&self) -> Option<&str> {
        if let Self::Field(field) = self { Some(field) } else { None }
    }

    pub fn mapping(&self) -> Option<&MappingUse> {
        if let Self::Mapping(mapping) = self { Some(mapping) } else { None }
    }
}

/// How a mapping fits one group.
#[derive(Clone, Debug)]
pub struct MappingUse {
    pub path: String,
    pub sha256: String,
    pub rows: usize,
    /// In a language that is not declared.
    pub rows_outside: usize,
    /// By label: mapped documents that no run has.
    pub without_document: Vec<(String, usize)>,
    /// Documents with several rows.
    pub duplicates: usize,
    /// The first row that names no document here, which is usually a slip.
    pub first_stray: Option<String>,
}

/// Why a document pairs with none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    Unmapped,
    DuplicateRows,
    ManyToOne,
    CounterpartManyToOne,
    NoIdentity,
    Undecided,
    NotInEveryLanguage,
    NotInEveryRun,
    OtherContent,
}

/// One run, as one language.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub language: &'a Language,
    pub run: &'a Run,
}

#[derive(Default)]
pub(super) struct Match<'a> {
    pub key: Option<String>,
    pub excluded: Option<Reason>,
    pub row: Option<&'a MappingRow>,
}

pub(super) struct Matching<'a> {
    pub source: Source,
    /// For each side, by its own number of each item.
    pub matches: Vec<Vec<Match<'a>>>,
    /// All that identify the documents.
    pub fields: Vec<String>,
    /// The mappings that name documents of two languages here.
    pub fitting: Vec<&'a Mapping>,
}

pub(super) fn of<'a>(sides: &[Side], declaration: &Declaration, mappings: &[&'a Mapping]) -> Matching<'a> {
    let fields = identity_fields(sides);
    let fitting = mappings.iter().copied().unique_by(|mapping| mapping.id()).filter(|mapping| fits(mapping, sides));
    let fitting = fitting.collect_vec();
    let chosen = match (&declaration.mapping, &declaration.pair_on) {
        (Some(id), _) => mappings.iter().copied().filter(|mapping| mapping.id() == id).take(1).collect(),
        (None, None) => fitting.clone(),
        (None, Some(_)) => Vec::new(),
    };
    let (source, matches) = match chosen.as_slice() {
        [mapping] => by_mapping(sides, mapping, &declaration.languages),
        [] if declaration.mapping.is_none() => keyed(sides, choose(&fields, declaration)),
        [] => keyed(sides, Source::Undecided("The chosen mapping is not among the files. Add it again.".to_owned())),
        several => {
            let names = several.iter().map(|mapping| file_name(&mapping.path)).join(", ");
            keyed(sides, Source::Undecided(format!("Several mappings fit these runs ({names}). Choose one.")))
        }
    };
    Matching { source, matches, fields: fields.into_iter().map(|field| field.name).collect(), fitting }
}

/// An item's subtask and its number there.
pub fn task_and_number(run: &Run, item: usize) -> (&str, &str) {
    run.key(item).rsplit_once('#').unwrap_or((&run.about.benchmark, run.key(item)))
}

fn keyed<'a>(sides: &[Side], source: Source) -> (Source, Vec<Vec<Match<'a>>>) {
    let key = |side: &Side, item: usize| match &source {
        Source::Field(field) => value(side.run, field, item).map(str::to_owned).ok_or(Reason::NoIdentity),
        Source::Position => {
            let (task, number) = task_and_number(side.run, item);
            Ok(format!("{}#{number}", task.strip_prefix(&side.language.task).unwrap_or(task)))
        }
        Source::Undecided(_) => Err(Reason::Undecided),
        Source::None | Source::Mapping(_) => Err(Reason::NoIdentity),
    };
    let matches = sides.iter().map(|side| {
        let keys = (0..side.run.items()).map(|item| key(side, item));
        keys.map(|key| Match { excluded: key.as_ref().err().copied(), key: key.ok(), row: None }).collect()
    });
    let matches = matches.collect();
    (source, matches)
}

fn value<'a>(run: &'a Run, field: &str, item: usize) -> Option<&'a str> {
    run.rows.tag(field, run.trials(item).start)
}

struct Field {
    name: String,
    /// Each document that is in every language, as its item in each run.
    pairs: HashSet<Vec<usize>>,
}

/// The fields that every document has, that no run repeats a value of, and whose values mostly recur in every run.
fn identity_fields(sides: &[Side]) -> Vec<Field> {
    let runs = sides.iter().map(|side| side.run).filter(|run| run.items() > 0).collect_vec();
    let smallest = runs.iter().map(|run| run.items()).min().unwrap_or(0);
    let field = |name: &String| {
        let index = |&run| {
            let values = (0..Run::items(run)).map(|item| Some((value(run, name, item)?, item)));
            values.collect::<Option<HashMap<&str, usize>>>().filter(|index| index.len() == run.items())
        };
        let indexes = runs.iter().map(index).collect::<Option<Vec<_>>>()?;
        let everywhere = |value: &&str| indexes.iter().map(|index| index.get(value).copied()).collect();
        let pairs: HashSet<Vec<usize>> = indexes[0].keys().filter_map(everywhere).collect();
        (pairs.len() as f64 >= LEAST_OVERLAP * smallest as f64).then(|| Field { name: name.clone(), pairs })
    };
    let names = runs.iter().take(1).flat_map(|run| run.rows.tags.keys()).filter(|name| *name != SUBTASK);
    names.ordered().filter_map(field).collect()
}

fn choose(fields: &[Field], declaration: &Declaration) -> Source {
    match declaration.pair_on.as_deref() {
        Some(POSITION) => return Source::Position,
        Some(asked) if fields.iter().any(|field| field.name == asked) => return Source::Field(asked.to_owned()),
        Some(asked) => {
            let names = fields.iter().map(|field| &field.name).join(", ");
            let others = if names.is_empty() { "No field does".to_owned() } else { format!("These do: {names}") };
            return Source::Undecided(format!(
                "The field {asked} does not identify documents across these languages. {others}. Choose what to pair on."
            ));
        }
        None => {}
    }
    // Pairing on the answer would make the check of the answer keys pass by itself.
    let is_answer = |name: &str| name.contains("answer") || ["target", "label", "gold"].contains(&name);
    let fields = fields.iter().filter(|field| !is_answer(&field.name.to_lowercase())).collect_vec();
    match fields.iter().min_by_key(|field| std::cmp::Reverse(field.pairs.len())) {
        Some(widest) if fields.iter().all(|field| field.pairs.is_subset(&widest.pairs)) => {
            Source::Field(widest.name.clone())
        }
        Some(_) => Source::Undecided(format!(
            "Several fields identify documents here, and they pair them differently: {}. Choose one to pair on.",
            fields.iter().map(|field| &field.name).join(", ")
        )),
        None if declaration.strict => Source::None,
        None => Source::Position,
    }
}

fn speaks(row: &MappingRow, language: &Language) -> bool {
    row.language == language.label || row.language == language.task
}

fn rows_by_item<'a>(mapping: &'a Mapping, language: &Language) -> HashMap<&'a str, Vec<&'a MappingRow>> {
    mapping.rows.iter().filter(|row| speaks(row, language)).into_group_map_by(|row| row.item.as_str())
}

fn fits(mapping: &Mapping, sides: &[Side]) -> bool {
    let named = sides.iter().filter(|side| {
        let rows = rows_by_item(mapping, side.language);
        (0..side.run.items()).any(|item| rows.contains_key(side.run.key(item)))
    });
    !named.map(|side| side.language).all_equal()
}

fn by_mapping<'a>(sides: &[Side], mapping: &'a Mapping, declared: &[Language]) -> (Source, Vec<Vec<Match<'a>>>) {
    let mut crowded = HashSet::new();
    let mut matches = Vec::new();
    for side in sides {
        let rows = rows_by_item(mapping, side.language);
        let found = (0..side.run.items()).map(|item| match rows.get(side.run.key(item)).map(Vec::as_slice) {
            Some(&[row]) => Match { key: Some(row.id.clone()), excluded: None, row: Some(row) },
            Some(_) => Match { excluded: Some(Reason::DuplicateRows), ..Match::default() },
            None => Match { excluded: Some(Reason::Unmapped), ..Match::default() },
        });
        let mut found = found.collect_vec();
        let shared: HashSet<&String> = found.iter().filter_map(|one| Some(&one.row?.id)).duplicates().collect();
        exclude(&mut found, &shared, Reason::ManyToOne);
        crowded.extend(shared);
        matches.push(found);
    }
    matches.iter_mut().for_each(|found| exclude(found, &crowded, Reason::CounterpartManyToOne));

    let held = sides.iter().flat_map(|side| {
        let names = [side.language.label.as_str(), &side.language.task];
        names.into_iter().cartesian_product(0..side.run.items()).map(|(name, item)| (name, side.run.key(item)))
    });
    let held: HashSet<(&str, &str)> = held.collect();
    let strays = || mapping.rows.iter().filter(|row| !held.contains(&(&row.language, &row.item)));
    let without_document = |language: &Language| {
        (language.label.clone(), strays().filter(|row| speaks(row, language)).unique_by(|row| &row.item).count())
    };
    let used = MappingUse {
        path: mapping.path.clone(),
        sha256: mapping.sha256.clone(),
        rows: mapping.rows.len(),
        rows_outside: mapping.rows.iter().filter(|row| !declared.iter().any(|language| speaks(row, language))).count(),
        first_stray: strays().next().map(|row| format!("{} in {}", row.item, row.language)),
        without_document: sides.iter().map(|side| side.language).dedup().map(without_document).collect(),
        duplicates: declared
            .iter()
            .flat_map(|language| rows_by_item(mapping, language).into_values())
            .filter(|rows| rows.len() > 1)
            .count(),
    };
    (Source::Mapping(used), matches)
}

fn exclude(matches: &mut [Match], ids: &HashSet<&String>, reason: Reason) {
    for one in matches.iter_mut().filter(|one| one.row.is_some_and(|row| ids.contains(&row.id))) {
        one.excluded.get_or_insert(reason);
    }
}
