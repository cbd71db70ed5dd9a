//! A mapping between the documents of several languages, as CSV or JSON Lines. It is known by its columns.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::lm_eval::records::item_key;
use super::{Context, Job, JobKind, Probe, Reader, Reading, Record, Survey, Urgency};
use crate::files::json::Json;
use crate::files::{Damage, File, Result, Source};
use crate::run::mapping::{Mapping, MappingRow, sha256};
use crate::run::text::TrialText;

/// The first four are required.
const COLUMNS: [&str; 6] =
    ["language", "task_name", "doc_id", "canonical_doc_id", "canonical_choice_ids", "canonical_answer_id"];
const REQUIRED: usize = 4;
const TELLING_COLUMN: &str = COLUMNS[3];
/// How far down the header may be, under a title or notes.
const LATEST_HEADER: usize = 20;
const LARGEST_FILE: u64 = 128 << 20;

pub struct MappingFile;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Layout {
    JsonLines,
    /// With the byte at which the header starts.
    Delimited {
        delimiter: u8,
        start: usize,
    },
}

impl Reader for MappingFile {
    const NAME: &str = "language mapping";
    const JOBS: &[JobKind] = &[JobKind::of::<Layout>()];
    const MAKES_RUNS: bool = false;
    type Found = Layout;

    fn recognise(probe: &Probe) -> Option<Result<Layout>> {
        if probe.source.file.has_extension(&["csv", "tsv"]) {
            return header(probe.head).map(Ok);
        }
        is_mapping(probe.fields.0.iter().map(|(name, _)| name)).then_some(Ok(Layout::JsonLines))
    }

    fn plan(found: Vec<(File, Layout)>, _: &Survey) -> Vec<Reading> {
        let reading = |(file, layout): (File, Layout)| {
            Reading::new([file.id], move |context: Context| async move {
                if let Some(mapping) = context.attempt(&file, layout).await {
                    context.attach(mapping);
                }
            })
        };
        found.into_iter().map(reading).collect()
    }

    fn describe(_: &Record, _: &mut TrialText) {}
}

/// `Doc ID` is `doc_id`.
fn column_name(title: &str) -> String {
    title.trim().to_lowercase().replace([' ', '-'], "_")
}

/// A table of pairing results has the same columns, and says what became of a mapping instead of being one.
fn is_mapping(titles: impl Iterator<Item = impl AsRef<str>>) -> bool {
    let names = titles.map(|title| column_name(title.as_ref())).collect_vec();
    names.iter().any(|name| name == TELLING_COLUMN) && !names.iter().any(|name| name == "pairing_status")
}

fn records(text: &[u8], delimiter: u8) -> csv::StringRecordsIntoIter<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text).into_records()
}

fn header(head: &[u8]) -> Option<Layout> {
    b",;\t|".iter().find_map(|&delimiter| {
        let mut records = records(head, delimiter).take(LATEST_HEADER).flatten();
        let start = records.find(|record| is_mapping(record.iter()))?.position()?.byte() as usize;
        Some(Layout::Delimited { delimiter, start })
    })
}

impl Job for Layout {
    type Output = Mapping;
    const URGENCY: Urgency = Urgency::Scores;

    fn run(self, source: &Source) -> Result<Mapping> {
        if source.file.size > LARGEST_FILE {
            return Err(Damage(format!("A mapping may have {} MiB at most.", LARGEST_FILE >> 20)));
        }
        let text = source.text()?;
        let rows = match self {
            Self::JsonLines => json_rows(&text),
            Self::Delimited { delimiter, start } => delimited_rows(&text, delimiter, start),
        };
        let rows = rows.map_err(|why| Damage(format!("{why} The mapping is not used until that is mended.")))?;
        if rows.is_empty() {
            return Err(Damage::new("This mapping has no rows."));
        }
        let sha256 = sha256(&mut source.stream()?)?;
        Ok(Mapping { path: source.file.path.clone(), sha256, rows })
    }
}

type Parsed<T> = std::result::Result<T, String>;

fn json_rows(text: &[u8]) -> Parsed<Vec<MappingRow>> {
    let lines = text.split(|&byte| byte == b'\n').zip(1..).filter(|(line, _)| !line.trim_ascii().is_empty());
    let parse = |(line, number): (&[u8], usize)| {
        let fields = Json::parse(line).ok().and_then(Json::object);
        let fields = fields.ok_or_else(|| format!("Row {number} is not one whole JSON object."))?;
        let value = |wanted| fields.0.iter().find(|(name, _)| column_name(name) == wanted).map(|(_, value)| *value);
        // pandas writes NaN for an empty cell.
        let values =
            COLUMNS.map(|name| value(name).filter(|value| value.raw() != b"NaN").unwrap_or_default().display());
        row(values.each_ref().map(String::as_str)).map_err(|why| format!("Row {number} {why}."))
    };
    lines.map(parse).collect()
}

fn delimited_rows(text: &[u8], delimiter: u8, start: usize) -> Parsed<Vec<MappingRow>> {
    // Rows are numbered as an editor numbers lines. A record's position lies before any blank lines above it.
    let number = |position: Option<&csv::Position>| {
        let from = start + position.map_or(0, |position| position.byte() as usize);
        let end = from + text[from..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        let ends = |byte| memchr::memchr_iter(byte, &text[..end]).count();
        ends(b'\n').max(ends(b'\r')) + 1
    };
    let mut records = records(text.get(start..).unwrap_or_default(), delimiter).map(|record| {
        record.map_err(|error| format!("Row {} is not UTF-8. Save the file as CSV UTF-8.", number(error.position())))
    });
    let titles = records.next().transpose()?.iter().flatten().map(column_name).collect_vec();
    let places = COLUMNS.map(|name| titles.iter().position(|title| title == name));
    if let Some(missing) = places[..REQUIRED].iter().position(Option::is_none) {
        return Err(format!("It has no column {}.", COLUMNS[missing]));
    }
    if let Some(twice) = titles.iter().duplicates().find(|title| COLUMNS.contains(&title.as_str())) {
        return Err(format!("It has two columns {twice}."));
    }
    let mut rows = Vec::new();
    for record in records {
        let record = record?;
        if record.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        let parsed = if record.iter().skip(titles.len()).any(|cell| !cell.trim().is_empty()) {
            Err("has more cells than the header".to_owned())
        } else {
            row(places.map(|place| place.and_then(|place| record.get(place)).unwrap_or_default()))
        };
        rows.push(parsed.map_err(|why| format!("Row {} {why}.", number(record.position())))?);
    }
    Ok(rows)
}

/// From the values of `COLUMNS`. The error ends a sentence about the row.
fn row(values: [&str; 6]) -> Parsed<MappingRow> {
    let values = values.map(str::trim);
    if let Some(blank) = values[..REQUIRED].iter().position(|value| value.is_empty()) {
        return Err(format!("has no {}", COLUMNS[blank]));
    }
    let [language, task, number, id, choices, answer] = values;
    // A data frame turns whole numbers into `3.0`. `3.000` could be three thousand, and is refused.
    let number: u64 = number.strip_suffix(".0").unwrap_or(number).parse().map_err(|_| {
        format!("has the doc_id {}, which is not a whole number", &number[..number.floor_char_boundary(40)])
    })?;
    let choice_ids: Vec<String> = match choices {
        "" => Vec::new(),
        list if list.starts_with('[') => {
            let list = Json::parse(list.as_bytes()).map_err(|_| "has canonical_choice_ids that are no JSON list")?;
            list.items().map(|id| id.display().trim().to_owned()).collect()
        }
        _ => choices.split('|').map(|id| id.trim().to_owned()).collect(),
    };
    if choice_ids.iter().any(String::is_empty) {
        return Err("has a blank among its canonical_choice_ids".to_owned());
    }
    Ok(MappingRow {
        language: language.to_owned(),
        item: item_key(task, number),
        id: id.to_owned(),
        choice_ids,
        answer_id: (!answer.is_empty()).then(|| answer.to_owned()),
    })
}
