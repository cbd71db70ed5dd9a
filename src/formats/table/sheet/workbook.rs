//! Excel workbooks. Each visible sheet is a table, and is read cell by cell.

use std::io::{Read, Seek};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::{Kind, MOST_COLUMNS, Place, Sheet, TOP_ROWS, Visit, header, titles};
use crate::files::cells::{Cell, Cells};
use crate::files::{Damage, Result, Source};

fn broken(error: XlsxError) -> Damage {
    Damage(format!("It is not a workbook that can be read ({error}). Save it again as .xlsx, without a password."))
}

pub fn open(source: &Source) -> Result<Vec<Sheet>> {
    let mut book = Xlsx::new(source.random_access()?).map_err(broken)?;
    let mut sheets = Vec::new();
    for about in book.sheets_metadata().to_vec() {
        if about.typ != SheetType::WorkSheet || about.visible != SheetVisible::Visible {
            continue;
        }
        let (mut positions, mut top) = (Vec::new(), Vec::new());
        rows(&mut book, &about.name, &mut |place, cells| {
            positions.push(place.offset as u32);
            top.push(cells.clone());
            Ok(top.len() < TOP_ROWS)
        })?;
        sheets.extend(header(&top).map(|(index, _)| Sheet {
            name: about.name,
            ..Sheet::new(Kind::Workbook { header_row: positions[index] }, titles(&top[index]))
        }));
    }
    if sheets.is_empty() { Err(Damage::new("Its sheets are empty or hidden.")) } else { Ok(sheets) }
}

pub fn scan(source: &Source, name: &str, header_row: u32, visit: Visit) -> Result<()> {
    let mut book = Xlsx::new(source.random_access()?).map_err(broken)?;
    rows(&mut book, name, &mut |place, cells| {
        if place.offset > header_row.into() { visit(place, cells) } else { Ok(true) }
    })
}

/// Visits the rows that hold anything.
fn rows<R: Read + Seek>(book: &mut Xlsx<R>, name: &str, visit: Visit) -> Result<()> {
    let mut reader = book.worksheet_cells_reader(name).map_err(broken)?;
    let (mut cells, mut row) = (Cells::default(), 0);
    loop {
        let next = reader.next_cell().map_err(broken)?;
        if next.as_ref().is_none_or(|cell| cell.get_position().0 != row) {
            if cells.extent() > 0 && !visit(Place::of_row(row.into()), &cells)? {
                return Ok(());
            }
            cells.clear();
        }
        let Some(cell) = next else { return Ok(()) };
        row = cell.get_position().0;
        let column = (cell.get_position().1 as usize).min(MOST_COLUMNS);
        match cell.get_value() {
            DataRef::Empty => {}
            DataRef::Int(whole) => cells.set(column, Cell::Number(*whole as f64)),
            DataRef::Float(number) => cells.set(column, Cell::Number(*number)),
            DataRef::Bool(value) => cells.set(column, Cell::Text(&value.to_string())),
            DataRef::SharedString(text) => cells.set(column, Cell::Text(text)),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                cells.set(column, Cell::Text(text));
            }
            DataRef::Error(error) => cells.set(column, Cell::Text(&error.to_string())),
            DataRef::DateTime(span) if span.is_duration() => cells.set(column, Cell::Number(span.as_f64() * 86_400.0)),
            DataRef::DateTime(date) => {
                let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
                let text = format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
                cells.set(column, Cell::Text(text.trim_end_matches(" 00:00:00")));
            }
        }
    }
}
