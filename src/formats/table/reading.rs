//! Takes each file from a first look to its runs, and decides which files were meant as results at all.

use std::collections::HashSet;

use futures::future::join_all;
use itertools::Itertools;

use super::doubt::{Doubt, column_key, option};
use super::fill::Fill;
use super::look::{Look, Sample};
use super::mapping::{self, Column, item_columns};
use super::parts::Part;
use super::review::review;
use super::sheet::{self, Sheet};
use super::{Mapping, Role, places, roles, root, runs};
use crate::files::{Damage, File, Result};
use crate::formats::{Context, ReadOptions};

const MOST_NAMED_COLUMNS: usize = 30;
/// The size of `[]` with a line end.
const EMPTY_JSON: u64 = 4;

/// Tables that other tools write or read, by a column that gives them away. They hold no runs.
const FOREIGN: [(&str, &str); 3] = [
    ("canonicaldocid", "It maps documents between languages, and holds no scores. Add it together with the runs."),
    ("namedscores", "It is a table for display, with several runs in each row. Add the JSON that was written with it."),
    (
        "graderreason",
        "It is a table for display, with several runs in each row. Add the JSON that was written with it.",
    ),
];

pub struct Table {
    pub file: File,
    pub sheet: Sheet,
    pub mapping: Mapping,
    pub parts: Vec<Part>,
    pub warnings: Vec<String>,
    /// Its workbook has other sheets of results.
    pub has_siblings: bool,
    pub has_lost_rows: bool,
    /// It has items and what could be scores, so a failure to read it matters.
    promising: bool,
    foreign: bool,
}

/// `alone` says that no other format found anything.
pub async fn read(context: Context, files: Vec<File>, options: ReadOptions, alone: bool) {
    let outcomes = join_all(files.iter().map(|file| read_file(&context, file, &options))).await;
    let (mut tables, mut empty) = (Vec::new(), Vec::new());
    for (file, outcome) in files.iter().zip(outcomes) {
        match outcome {
            Ok(found) if !found.is_empty() => tables.extend(found),
            _ if sheet::is_json(file) && file.size <= EMPTY_JSON => empty.push(file),
            Err(damage) => context.problem(&file.path, damage),
            // The first look at it has said whether it is JSON at all.
            Ok(_) => context.disown(file),
        }
    }
    places::name_parts(&mut tables, &options);
    let is_usable = |table: &Table| table.mapping.obstacle().is_none();
    let usable = tables.iter().filter(|table| is_usable(table)).collect_vec();
    let nothing_else = alone && usable.is_empty();
    let extension = |file: &File| file.name()[file.stem().len()..].to_lowercase();
    for file in empty {
        if usable.iter().any(|table| extension(&table.file) == extension(file)) {
            context.problem(&file.path, "It has no rows, unlike the tables beside it.");
        } else {
            context.disown(file);
        }
    }
    let headers: HashSet<&Vec<String>> = usable.iter().map(|table| &table.sheet.columns).collect();
    // To tell files of one name apart, the command line puts their folders before them.
    let under_root = files.iter().filter_map(root).counts();
    let is_loose = |file| root(file).is_none_or(|root| under_root[root] == 1);
    for in_file in tables.chunk_by(|a, b| a.file.id == b.file.id) {
        let file = &in_file[0].file;
        let asked_for = options.contains_key(&format!("{}{}", option::INCLUDE, file.path));
        let any_usable = in_file.iter().any(is_usable);
        let matters = |table: &&Table| {
            // A run that came to nothing must not pass for a file that is not needed.
            let is_expected = is_loose(file) || (table.mapping.preview.is_empty() && !usable.is_empty());
            table.promising
                || headers.contains(&table.sheet.columns)
                || (!any_usable && (nothing_else || asked_for || (is_expected && !table.foreign)))
        };
        let problems = in_file.iter().filter(matters).filter_map(|table| {
            let sheet = if in_file.len() > 1 { format!("Sheet {}: ", table.sheet.name) } else { String::new() };
            // The gate takes a problem at the path of a run for that run's own.
            let path = if any_usable { format!("{} · {}", file.path, table.sheet.name) } else { file.path.clone() };
            Some((path, sheet + &table.mapping.obstacle()?))
        });
        let problems = problems.collect_vec();
        if !any_usable && problems.is_empty() {
            context.dismiss(file);
        }
        problems.into_iter().for_each(|(path, problem)| context.problem(&path, problem));
    }
    let unmatched = |key: &&String| {
        let mut columns = tables.iter().flat_map(|table| &table.mapping.columns);
        key.starts_with(option::COLUMN) && !columns.any(|column| column_key(option::COLUMN, &column.name) == **key)
    };
    for key in options.keys().filter(unmatched) {
        let (name, first) = (&key[option::COLUMN.len()..], tables.first());
        first.inspect(|table| {
            let found = columns_found(&table.mapping.columns);
            context.problem("--column", format!("A role was given to {name}, and no table has that column. {found}"));
        });
    }
    let metrics = usable.iter().flat_map(|table| table.metrics()).unique().collect_vec();
    for (key, name) in options.keys().filter_map(|key| Some((key, key.strip_prefix(option::BETTER)?))) {
        if !usable.is_empty() && !metrics.iter().any(|metric| column_key(option::BETTER, metric) == *key) {
            let known = metrics.iter().take(MOST_NAMED_COLUMNS).join(", ");
            let message = format!("A direction was given to {name}, and no table has that metric. There are: {known}.");
            context.problem("--better", message);
        }
    }
    let made = runs::runs(tables.iter_mut().filter(|table| is_usable(table)).collect(), &options);
    tables.into_iter().filter(|table| !table.foreign).for_each(|table| context.attach(table.mapping));
    context.publish(made);
}

async fn read_file(context: &Context, file: &File, options: &ReadOptions) -> Result<Vec<Table>> {
    for thorough in [false, true] {
        let samples = context.order(file, Look { thorough }).await?;
        let sheets = samples.into_iter().map(|sample| read_sheet(context, file, sample, options));
        if let Some(mut tables) = join_all(sheets).await.into_iter().collect::<Option<Vec<Table>>>() {
            let has_siblings = tables.iter().filter(|table| table.promising).count() > 1;
            tables.iter_mut().for_each(|table| table.has_siblings = has_siblings);
            return Ok(tables);
        }
    }
    Err(Damage::new("It changed while it was being read. Add it again."))
}

/// `None` if the table turns out to have columns that the sample lacks.
async fn read_sheet(context: &Context, file: &File, sample: Sample, options: &ReadOptions) -> Option<Table> {
    let (columns, mut doubts) = mapping::map(&sample, options);
    let foreign = FOREIGN.iter().find(|(sign, _)| {
        // A JSON record may well have a field of that name beside its own scores.
        !sheet::is_json(file) && columns.iter().any(|column| roles::squeezed(&column.name) == *sign)
    });
    let has_items = !item_columns(&columns).is_empty();
    let has_scores = columns.iter().any(|column| column.role.is_score());
    let is_asked = doubts.iter().any(|doubt| doubt.blocks);
    let mut refusal = match (foreign, has_items, has_scores || is_asked) {
        (Some((_, what)), ..) => Some((*what).to_owned()),
        _ if sample.preview.is_empty() => Some(format!("It has no rows under its header. {}", columns_found(&columns))),
        (_, false, _) => Some(lacks(Role::Item, "names the item, and rows are never paired by position", &columns)),
        (_, _, false) => {
            Some(lacks(Role::Score, "holds scores, as numbers or as words such as pass and fail", &columns))
        }
        _ => None,
    };
    if refusal.is_some() {
        doubts.clear();
    }
    let names_score = columns.iter().filter(|column| !column.chosen && !roles::is_status(&column.name));
    let names_score = names_score.filter_map(|column| roles::usual(&column.name)).any(|(role, _)| role == Role::Score);
    let promising = (refusal.is_none() && (has_scores || mapping::has(&columns, Role::Run)))
        || (foreign.is_none() && has_items && names_score);
    let (mut parts, mut warnings, mut has_lost_rows) = (Vec::new(), Vec::new(), false);
    if refusal.is_none() && !is_asked {
        match context.order(file, Fill { sheet: sample.sheet.clone(), columns: columns.clone() }).await {
            Ok(filled) if filled.has_more_columns => return None,
            Ok(mut filled) => {
                doubts.extend(review(&columns, &mut filled));
                let is_scored = filled.parts.iter().any(|part| !part.rows.scores.is_empty());
                if !is_scored && !doubts.iter().any(|doubt: &Doubt| doubt.blocks) {
                    refusal = Some(format!("No row has both an item and a score. {}", columns_found(&columns)));
                }
                if let Some(line) = filled.lost_line.filter(|_| is_scored) {
                    let remedy = "Copy the file again from its source, or mend the line.";
                    context.problem(&file.path, format!("Line {line} is no whole row, and was left out. {remedy}"));
                }
                (parts, warnings, has_lost_rows) = (filled.parts, filled.warnings, filled.lost_line.is_some());
            }
            Err(damage) => refusal = Some(damage.0),
        }
    }
    let (path, name) = (file.path.clone(), sample.sheet.name.clone());
    let mapping = Mapping { path, sheet: name, columns, preview: sample.preview, doubts, refusal };
    let (file, foreign) = (file.clone(), foreign.is_some());
    Some(Table {
        file,
        sheet: sample.sheet,
        mapping,
        parts,
        warnings,
        has_siblings: false,
        has_lost_rows,
        promising,
        foreign,
    })
}

fn lacks(role: Role, what: &str, columns: &[Column]) -> String {
    let (key, found) = (role.key(), columns_found(columns));
    format!("No column {what}. {found} Call one `{key}`, choose it under Runs and files, or give --column {key}=NAME.")
}

fn columns_found(columns: &[Column]) -> String {
    let names = columns.iter().take(MOST_NAMED_COLUMNS).map(|column| super::look::excerpt(&column.name)).join(", ");
    format!("Its columns are: {names}{}.", if columns.len() > MOST_NAMED_COLUMNS { " and more" } else { "" })
}
