//! CSV and TSV, with any of the usual delimiters and whatever stands above the header.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::io::{self, Cursor, Read, SeekFrom};

use csv::{ByteRecord, Position, Reader, ReaderBuilder};

use super::{Flaws, Kind, Place, Sheet, TOP_ROWS, Visit, header, titles};
use crate::files::cells::{Cell, Cells};
use crate::files::{Damage, LARGEST_PIECE, Result, Source, too_large};

const DELIMITERS: [u8; 4] = *b",\t;|";
const HEAD: u64 = 256 << 10;

fn reader<R: Read>(text: R, delimiter: u8, buffer: u64) -> Reader<R> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).buffer_capacity(buffer as usize).from_reader(text)
}

/// Returns whether all of it was UTF-8.
fn fill(record: &ByteRecord, cells: &mut Cells) -> bool {
    cells.clear();
    record.iter().fold(true, |valid, field| {
        let text = str::from_utf8(field).map_or_else(|_| String::from_utf8_lossy(field), Cow::Borrowed);
        cells.push(Cell::Text(&text));
        valid && matches!(text, Cow::Borrowed(_))
    })
}

fn offset(record: &ByteRecord) -> u64 {
    record.position().map_or(0, Position::byte)
}

pub fn open(source: &Source) -> Result<Sheet> {
    let head = source.head(HEAD)?;
    if head.iter().take(1024).filter(|&&byte| byte == 0).count() > 8 {
        return Err(Damage::new(
            "It is not UTF-8 text. UTF-16 is read only with a byte-order mark and up to 16 MiB. Save it as CSV UTF-8.",
        ));
    }
    let crlf = memchr::memchr(b'\n', &head).is_some_and(|end| head[..end].ends_with(b"\r"));
    let attempts = DELIMITERS.into_iter().filter_map(|delimiter| {
        let records = reader(&head[..], delimiter, HEAD).into_byte_records().map_while(std::result::Result::ok);
        let rows = records.filter_map(|record| {
            let mut cells = Cells::default();
            fill(&record, &mut cells);
            (cells.extent() > 0).then(|| (offset(&record), cells))
        });
        let (offsets, rows): (Vec<u64>, Vec<Cells>) = rows.take(TOP_ROWS).unzip();
        let (index, known) = header(&rows)?;
        let width = rows[index].len();
        let alike = rows[index..].iter().filter(|row| width > 1 && row.len() == width).count();
        let kind = Kind::Delimited { delimiter, header_offset: offsets[index], crlf };
        Some((Reverse((known, alike, width)), Sheet::new(kind, titles(&rows[index]))))
    });
    let best = attempts.min_by_key(|&(merit, _)| merit).map(|(_, sheet)| sheet);
    // A pointer of Git LFS is one column too, and is named as such once this fails.
    best.filter(|sheet| sheet.columns.len() > 1).ok_or_else(|| {
        Damage::new("It has fewer than two columns. Part the cells with commas, semicolons or tabs, under a header.")
    })
}

pub fn scan(source: &Source, delimiter: u8, header_offset: u64, crlf: bool, visit: Visit) -> Result<Flaws> {
    let text = Watched { text: source.text_from(0)?, in_record: 0, has_ended: false };
    let mut reader = reader(text, delimiter, source.file.size.clamp(16, 1 << 20));
    let (mut record, mut cells, mut flaws) = (ByteRecord::new(), Cells::default(), Flaws::default());
    let mut header = ByteRecord::new();
    let (mut width, mut is_ragged) = (0, false);
    while reader.read_byte_record(&mut record).map_err(broken)? {
        reader.get_mut().in_record = 0;
        let valid = fill(&record, &mut cells);
        if offset(&record) == header_offset {
            (header, width) = (record.clone(), cells.extent());
        }
        // Files that were joined end to end repeat their header.
        if offset(&record) <= header_offset || cells.extent() == 0 || record == header {
            continue;
        }
        let number = line(&record, reader.position(), crlf);
        if cells.len() > header.len() && cells.extent() > width {
            return Err(Damage(format!(
                "Line {number} has {} cells under a header of {width}. Put quotes around cells that hold a {:?}.",
                cells.extent(),
                char::from(delimiter)
            )));
        }
        if cells.len() < width && record.iter().next_back().is_some_and(|last| last.contains(&b'\n')) {
            return Err(Damage(format!("A quote that opens in line {number} is not closed. Close it, or double it.")));
        }
        // A crash leaves half a last line, or zeros in its place. People who leave out cells do so in other rows too.
        let is_short = (2..width).contains(&cells.len());
        let is_torn = reader.get_ref().has_ended && ((is_short && !is_ragged) || record.as_slice().ends_with(&[0]));
        (is_ragged, flaws.has_lost_rows) = (is_ragged || is_short, flaws.has_lost_rows || is_torn);
        if cells.len() == 1 || is_torn {
            flaws.unreadable.push(number);
            continue;
        }
        flaws.first_not_utf8 = flaws.first_not_utf8.or((!valid).then_some(number));
        let length = (reader.position().byte() - offset(&record)) as u32;
        if !visit(Place { number, offset: offset(&record), length }, &cells)? {
            break;
        }
    }
    Ok(flaws)
}

/// Tells when the text has run out, and stops a record that runs on, as one does after an open quote.
struct Watched<R> {
    text: R,
    in_record: u64,
    has_ended: bool,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.in_record >= LARGEST_PIECE {
            return Err(io::Error::other(too_large("One of its rows")));
        }
        let length = self.text.read(into)?;
        (self.in_record, self.has_ended) = (self.in_record + length as u64, length == 0);
        Ok(length)
    }
}

/// A record's own position lies before the blank lines above it, and its end before the last half of a CRLF.
fn line(record: &ByteRecord, end: &Position, crlf: bool) -> u64 {
    let start = record.position().map_or(1, Position::line);
    let inner = memchr::memchr_iter(b'\n', record.as_slice()).count() as u64;
    start.max(end.line().saturating_sub(inner + u64::from(!crlf)))
}

fn broken(error: csv::Error) -> Damage {
    Damage(format!("It could not be read to its end: {error}"))
}

/// Parses single records. Setting up a reader costs more than a record does.
pub struct Parser(Reader<Cursor<Vec<u8>>>, ByteRecord);

impl Parser {
    pub fn new(delimiter: u8) -> Self {
        Self(reader(Cursor::default(), delimiter, 8 << 10), ByteRecord::new())
    }

    pub fn parse(&mut self, bytes: &[u8], cells: &mut Cells) {
        let Self(reader, record) = self;
        bytes.clone_into(reader.get_mut().get_mut());
        let read = reader.seek_raw(SeekFrom::Start(0), Position::new()).and_then(|()| reader.read_byte_record(record));
        if read.is_err() {
            record.clear();
        }
        fill(record, cells);
    }
}
