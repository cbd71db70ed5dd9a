//! Every kind of table file as named columns and rows of cells, which are streamed.

mod arrow;
mod delimited;
mod json;
mod workbook;

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::roles;
use crate::files::cells::Cells;
use crate::files::parquet::Parquet;
use crate::files::{Damage, File, Result, Source};
use crate::run::text::TextRef;

const DELIMITED: [&str; 3] = ["csv", "tsv", "tab"];
const JSON: [&str; 3] = ["json", "jsonl", "ndjson"];
const WORKBOOK: [&str; 2] = ["xlsx", "xlsm"];
const PARQUET: [&str; 2] = ["parquet", "pq"];
const ARROW: [&str; 4] = ["arrow", "arrows", "feather", "ipc"];

const MOST_COLUMNS: usize = 1000;
/// The header is among this many rows from the top, blank ones aside.
const TOP_ROWS: usize = 30;

#[derive(Clone, Serialize, Deserialize)]
pub struct Sheet {
    /// Empty unless the file is a workbook.
    pub name: String,
    pub columns: Vec<String>,
    kind: Kind,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Kind {
    Delimited { delimiter: u8, header_offset: u64, crlf: bool },
    Workbook { header_row: u32 },
    JsonList,
    JsonLines,
    Parquet,
    Arrow,
}

/// Where a row is.
#[derive(Clone, Copy)]
pub struct Place {
    /// As people count: the line or row, from 1.
    pub number: u64,
    /// Its bytes in a text file. In other files the offset is its position, and it has no length.
    pub offset: u64,
    pub length: u32,
}

impl Place {
    fn of_row(position: u64) -> Self {
        Self { number: position + 1, offset: position, length: 0 }
    }
}

/// Returns whether to go on.
type Visit<'a> = &'a mut dyn FnMut(Place, &Cells) -> Result<bool>;

/// The numbers of the lines that could not be taken as they are.
#[derive(Default)]
pub struct Flaws {
    pub unreadable: Vec<u64>,
    /// Some of them were rows, unlike a note under the table.
    pub has_lost_rows: bool,
    pub first_not_utf8: Option<u64>,
}

pub fn may_hold_table(file: &File) -> bool {
    [&DELIMITED[..], &JSON, &WORKBOOK, &PARQUET, &ARROW].iter().any(|extensions| file.has_extension(extensions))
}

pub fn is_json(file: &File) -> bool {
    file.has_extension(&JSON)
}

impl Sheet {
    /// A JSON file that is no list of records has none.
    pub fn all_in(source: &Source) -> Result<Vec<Self>> {
        let file = source.file;
        let sheets = if is_json(file) {
            json::open(source)?.into_iter().collect()
        } else if file.has_extension(&WORKBOOK) {
            workbook::open(source)?
        } else if file.has_extension(&PARQUET) {
            let leaves = Parquet::open(*source)?.leaves().into_iter().filter(|leaf| !leaf.is_list);
            vec![Self::new(Kind::Parquet, leaves.map(|leaf| leaf.name))]
        } else if file.has_extension(&ARROW) {
            vec![arrow::open(source)?]
        } else {
            vec![delimited::open(source)?]
        };
        if sheets.iter().any(|sheet| sheet.columns.len() > MOST_COLUMNS) {
            return Err(Damage(format!("It is over the limit of {MOST_COLUMNS} columns. Give each item a row.")));
        }
        Ok(sheets)
    }

    /// Every column gets a name of its own, by which it can be given a role.
    fn new(kind: Kind, titles: impl Iterator<Item = String>) -> Self {
        let mut uses = std::collections::HashMap::new();
        let columns = titles.enumerate().map(|(index, title)| {
            let title = title.split_whitespace().join(" ");
            let title = if title.is_empty() { format!("{} {}", roles::UNNAMED, index + 1) } else { title };
            match *uses.entry(title.to_lowercase()).and_modify(|count| *count += 1).or_insert(1) {
                1 => title,
                count => format!("{title} ({count})"),
            }
        });
        Self { name: String::new(), columns: columns.collect(), kind }
    }

    /// Where semicolons part the cells, a point may well part the thousands.
    pub fn has_semicolons(&self) -> bool {
        matches!(self.kind, Kind::Delimited { delimiter: b';', .. })
    }

    /// Visits the rows. Columns that are not `wanted` may be empty. JSON adds columns as it meets them.
    pub fn scan(&mut self, source: &Source, wanted: &dyn Fn(usize) -> bool, visit: Visit) -> Result<Flaws> {
        self.scan_from(source, 0, wanted, visit)
    }

    /// `from` is a row's position, before which rows may be passed over.
    fn scan_from(&mut self, source: &Source, from: u64, wanted: &dyn Fn(usize) -> bool, visit: Visit) -> Result<Flaws> {
        match self.kind {
            Kind::Delimited { delimiter, header_offset, crlf } => {
                return delimited::scan(source, delimiter, header_offset, crlf, visit);
            }
            Kind::JsonLines => return json::scan_lines(source, &mut self.columns, visit),
            Kind::JsonList => json::scan_list(source, &mut self.columns, visit)?,
            Kind::Workbook { header_row } => workbook::scan(source, &self.name, header_row, visit)?,
            Kind::Parquet => scan_parquet(source, from, wanted, visit)?,
            Kind::Arrow => arrow::scan(source, from, visit)?,
        }
        Ok(Flaws::default())
    }

    /// Calls `each` with the position in `records`, which rise, and the cells of each of these rows.
    pub fn pick(
        &mut self,
        source: &Source,
        records: &[TextRef],
        wanted: &dyn Fn(usize) -> bool,
        each: &mut dyn FnMut(usize, &Cells),
    ) -> Result<()> {
        let mut cells = Cells::default();
        let ranges = || records.iter().map(TextRef::range);
        match self.kind {
            Kind::Delimited { delimiter, .. } => {
                let mut parser = delimited::Parser::new(delimiter);
                source.text_pieces(&ranges().collect_vec(), |index, bytes| {
                    parser.parse(bytes, &mut cells);
                    each(index, &cells);
                })
            }
            Kind::JsonList | Kind::JsonLines => source.text_pieces(&ranges().collect_vec(), |index, bytes| {
                json::parse(bytes, &mut self.columns, &mut cells);
                each(index, &cells);
            }),
            Kind::Workbook { .. } | Kind::Parquet | Kind::Arrow => {
                let mut waiting = records.iter().enumerate().peekable();
                let from = records.first().map_or(0, |record| record.offset);
                self.scan_from(source, from, wanted, &mut |place, cells| {
                    while let Some((index, _)) = waiting.next_if(|(_, record)| record.offset == place.offset) {
                        each(index, cells);
                    }
                    Ok(waiting.peek().is_some())
                })?;
                Ok(())
            }
        }
    }
}

fn scan_parquet(source: &Source, from: u64, wanted: &dyn Fn(usize) -> bool, visit: Visit) -> Result<()> {
    let parquet = Parquet::open(*source)?;
    let flat = parquet.leaves().into_iter().positions(|leaf| !leaf.is_list);
    let (columns, leaves): (Vec<usize>, Vec<usize>) = flat.enumerate().filter(|&(column, _)| wanted(column)).unzip();
    let mut cells = Cells::default();
    parquet.scan(&leaves, from, &mut |row| {
        cells.clear();
        columns.iter().enumerate().for_each(|(leaf, &column)| cells.set(column, row.first(leaf)));
        visit(Place::of_row(row.number), &cells)
    })
}

/// Which of the top rows is the header, and how many names it has that are known. A title has fewer, or is narrower.
fn header(rows: &[Cells]) -> Option<(usize, usize)> {
    let known = |row: &Cells| row.iter().filter_map(|cell| roles::header_role(&cell.text())).unique().count();
    let wide = rows.iter().enumerate().filter(|(_, row)| row.iter().filter(|cell| !cell.is_blank()).count() > 1);
    let best = wide.min_by_key(|(_, row)| Reverse((known(row), row.extent())));
    best.map(|(index, row)| (index, known(row))).or((!rows.is_empty()).then_some((0, 0)))
}

fn titles(header: &Cells) -> impl Iterator<Item = String> {
    header.iter().take(header.extent()).map(|cell| cell.text().into_owned())
}
