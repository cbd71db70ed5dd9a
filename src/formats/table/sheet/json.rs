//! JSON Lines, and JSON that is a list of records or an object that holds one. Inner objects become `outer.inner`.

use std::io::{BufRead, BufReader, Read};

use super::{Flaws, Kind, MOST_COLUMNS, Place, Sheet, Visit};
use crate::files::cells::{Cell, Cells};
use crate::files::json::Json;
use crate::files::json_stream::JsonStream;
use crate::files::{Damage, LARGEST_PIECE, Result, Source, too_large};

const DEEPEST: usize = 2;
/// A number with more digits may be an id that floating point would change.
const EXACT_DIGITS: usize = 15;

pub fn open(source: &Source) -> Result<Option<Sheet>> {
    let head = source.head(1 << 20)?;
    let text = Json::unchecked(&head);
    let mut lines = text.raw().split(|&byte| byte == b'\n');
    let starts_with_record = lines.next().is_some_and(|line| Json::unchecked(line).object().is_some());
    let by_lines = if source.file.has_extension(&["json"]) {
        starts_with_record && lines.next().is_some()
    } else {
        !text.is_array()
    };
    let kind = if by_lines { Some(Kind::JsonLines) } else { records(source)?.map(|_| Kind::JsonList) };
    Ok(kind.map(|kind| Sheet::new(kind, std::iter::empty())))
}

/// The stream, inside the first list that starts with an object.
fn records<'a>(source: &Source<'a>) -> Result<Option<JsonStream<'a>>> {
    let mut stream = JsonStream::new(source)?;
    if stream.enter(b'[')? {
        return Ok((stream.peek()? == b'{').then_some(stream));
    }
    let is_object = stream.enter(b'{')?;
    while is_object && stream.next_field()?.is_some() {
        if !stream.enter(b'[')? {
            stream.skip()?;
        } else if stream.peek()? == b'{' {
            return Ok(Some(stream));
        } else {
            while stream.has_member()? {
                stream.value()?;
            }
        }
    }
    Ok(None)
}

pub fn scan_list(source: &Source, columns: &mut Vec<String>, visit: Visit) -> Result<()> {
    let Some(mut stream) = records(source)? else { return Ok(()) };
    let mut cells = Cells::default();
    let mut number = 0;
    while stream.has_member()? {
        number += 1;
        let (offset, record) = stream.value()?;
        if !parse(record.raw(), columns, &mut cells) {
            return Err(Damage(format!("Entry {number} of its list is no JSON object. Mend or remove it.")));
        }
        if !visit(Place { number, offset, length: record.raw().len() as u32 }, &cells)? {
            break;
        }
    }
    Ok(())
}

pub fn scan_lines(source: &Source, columns: &mut Vec<String>, visit: Visit) -> Result<Flaws> {
    let mut text = BufReader::with_capacity(source.file.size.clamp(1, 1 << 20) as usize, source.text_from(0)?);
    let (mut line, mut cells, mut flaws) = (Vec::new(), Cells::default(), Flaws::default());
    let mut place = Place { number: 0, offset: 0, length: 0 };
    loop {
        line.clear();
        let length = text.by_ref().take(LARGEST_PIECE).read_until(b'\n', &mut line)? as u32;
        place = Place { number: place.number + 1, offset: place.offset + u64::from(place.length), length };
        if length == 0 {
            return Ok(flaws);
        } else if u64::from(length) == LARGEST_PIECE {
            return Err(too_large("One of its lines"));
        } else if line.trim_ascii().is_empty() {
            continue;
        }
        flaws.first_not_utf8 = flaws.first_not_utf8.or(str::from_utf8(&line).err().map(|_| place.number));
        if !parse(&line, columns, &mut cells) {
            flaws.unreadable.push(place.number);
            // A comment or a fence of Markdown is no row.
            flaws.has_lost_rows |= memchr::memchr3(b'{', b'}', 0, &line).is_some();
        } else if !visit(place, &cells)? {
            return Ok(flaws);
        }
    }
}

/// False if the bytes are no whole object.
pub fn parse(bytes: &[u8], columns: &mut Vec<String>, cells: &mut Cells) -> bool {
    cells.clear();
    let Some(object) = Json::unchecked(bytes).object() else { return false };
    let mut record = Flattening { columns, cells, expected: 0 };
    object.0.iter().for_each(|(name, value)| record.add(name.trim(), *value, 0));
    true
}

struct Flattening<'a> {
    columns: &'a mut Vec<String>,
    cells: &'a mut Cells,
    /// Records nearly always list their fields in one order.
    expected: usize,
}

impl Flattening<'_> {
    fn add(&mut self, name: &str, value: Json, depth: usize) {
        if value.is_object() && depth < DEEPEST {
            return value.fields().for_each(|(inner, value)| self.add(&format!("{name}.{inner}"), value, depth + 1));
        }
        let same = |column: &String| column.eq_ignore_ascii_case(name);
        let known = self.columns.get(self.expected).filter(|column| same(column)).map(|_| self.expected);
        let column = match known.or_else(|| self.columns.iter().position(same)) {
            Some(column) => column,
            None if self.columns.len() < MOST_COLUMNS => {
                self.columns.push(name.to_owned());
                self.columns.len() - 1
            }
            None => return,
        };
        self.expected = column + 1;
        let is_long_id = value.raw().len() > EXACT_DIGITS && value.raw().iter().all(u8::is_ascii_digit);
        match value.number().filter(|_| !is_long_id) {
            Some(number) => self.cells.set(column, Cell::Number(number)),
            None => self.cells.set(column, Cell::Text(&value.text().unwrap_or_default())),
        }
    }
}
