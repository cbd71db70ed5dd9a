//! One column of a row group, as a list of runs over its unpacked pages.
//!
//! The typed readers of the `parquet` crate decode every row. A depth curve needs one row in twenty, and its key
//! columns are long runs of one value, so jumping from run to run is several times quicker.

use std::ops::Range;

use bytes::Bytes;
use parquet::basic::{Encoding, Type};
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;

use super::hybrid::{self, Run};
use super::pages::Pages;
use super::{Damage, Result, malformed};

/// Reads are quickest at rising rows.
pub struct Column {
    kind: Type,
    pages: Vec<Values>,
    dictionary: Values,
    pieces: Vec<Piece>,
    cursor: usize,
}

/// Values in plain encoding, from byte `start` of a page.
#[derive(Default)]
struct Values {
    page: Bytes,
    start: usize,
    strings: Vec<Range<usize>>,
}

#[derive(Clone, Copy)]
struct Piece {
    start: usize,
    end: usize,
    page: usize,
    content: Content,
}

impl Piece {
    /// Writes the values of the first of `rows`, as far as they are in this piece, and returns their number.
    #[inline(always)]
    fn fill(&self, rows: &[u32], out: &mut [f32], value_at_offset: impl Fn(usize) -> f32) -> usize {
        let (Self { start, end, .. }, most) = (*self, rows.len().min(out.len()));
        let mut count = 0;
        while count < most && (rows[count] as usize) < end {
            out[count] = value_at_offset(rows[count] as usize - start);
            count += 1;
        }
        count
    }
}

#[derive(Clone, Copy)]
enum Content {
    Null,
    /// Positions in the dictionary.
    Coded(Run),
    /// The page's own values from this position.
    Plain(usize),
    Booleans(Run),
}

impl Content {
    fn skip(self, count: usize) -> Self {
        match self {
            Self::Null => self,
            Self::Coded(run) => Self::Coded(run.skip(count)),
            Self::Plain(first) => Self::Plain(first + count),
            Self::Booleans(run) => Self::Booleans(run.skip(count)),
        }
    }
}

impl Values {
    fn new(page: Bytes, start: usize, count: usize, kind: Type) -> Result<Self> {
        let mut strings = Vec::new();
        let mut at = start;
        while kind == Type::BYTE_ARRAY && strings.len() < count {
            let length = length_at(&page, at)?;
            strings.push(at + 4..at + 4 + length);
            at += 4 + length;
        }
        Ok(Self { page, start, strings })
    }

    #[inline]
    fn words<const N: usize>(&self) -> &[[u8; N]] {
        self.page.get(self.start..).unwrap_or_default().as_chunks().0
    }

    #[inline]
    fn word<const N: usize>(&self, index: usize) -> Option<[u8; N]> {
        self.words().get(index).copied()
    }
}

/// A four-byte length, checked against what follows it.
fn length_at(page: &[u8], at: usize) -> Result<usize> {
    let (length, rest) = page.get(at..).and_then(<[u8]>::split_first_chunk).ok_or_else(malformed)?;
    Some(u32::from_le_bytes(*length) as usize).filter(|&length| length <= rest.len()).ok_or_else(malformed)
}

impl Column {
    pub(super) fn decode(mut pages: Pages, about: &ColumnDescriptor, rows: usize) -> Result<Self> {
        if about.max_def_level() > 1 || about.max_rep_level() > 0 {
            return Err(Damage(format!("Its column {} holds lists, not single values.", about.name())));
        }
        let nullable = about.max_def_level() == 1;
        let kind = about.physical_type();
        let mut column = Self { kind, pages: Vec::new(), dictionary: Values::default(), pieces: Vec::new(), cursor: 0 };
        while let Some((page, bytes)) = pages.next()? {
            let count = page.num_values() as usize;
            let (presence, start) = match &page {
                Page::DictionaryPage { .. } => {
                    column.dictionary = Values::new(bytes, 0, count, kind)?;
                    continue;
                }
                _ if count > rows - column.rows() => return Err(malformed()),
                _ if !nullable => (vec![(true, count)], 0),
                Page::DataPage { .. } => (presence(&bytes, 4, count)?, 4 + length_at(&bytes, 0)?),
                Page::DataPageV2 { buf, .. } => (presence(buf, 0, count)?, 0),
            };
            column.add_page(bytes, start, page.encoding(), &presence)?;
        }
        if column.rows() == rows { Ok(column) } else { Err(malformed()) }
    }

    fn rows(&self) -> usize {
        self.pieces.last().map_or(0, |piece| piece.end)
    }

    fn add_page(&mut self, page: Bytes, start: usize, encoding: Encoding, presence: &[(bool, usize)]) -> Result<()> {
        let count = presence.iter().filter(|(present, _)| *present).map(|(_, length)| length).sum();
        let runs = |at, width, content: fn(Run) -> Content| -> Result<Vec<_>> {
            Ok(hybrid::runs(&page, at, width, count)?.into_iter().map(|(run, length)| (content(run), length)).collect())
        };
        let contents = match encoding {
            _ if count == 0 => Vec::new(),
            Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY => {
                runs(start + 1, *page.get(start).ok_or_else(malformed)?, Content::Coded)?
            }
            Encoding::RLE if self.kind == Type::BOOLEAN => runs(start + 4, 1, Content::Booleans)?,
            Encoding::PLAIN if self.kind == Type::BOOLEAN => {
                vec![(Content::Booleans(Run::Packed { bit: start as u64 * 8, width: 1 }), count)]
            }
            Encoding::PLAIN => vec![(Content::Plain(0), count)],
            other => return Err(Damage(format!("It was written again with the encoding {other}. Use the original."))),
        };
        let plain = if encoding == Encoding::PLAIN { count } else { 0 };
        self.pages.push(Values::new(page, start, plain, self.kind)?);

        self.pieces.reserve(contents.len());
        let (mut contents, mut start, page) = (contents.into_iter(), self.rows(), self.pages.len() - 1);
        let mut pending = (Content::Null, 0);
        for &(present, mut length) in presence {
            while length > 0 {
                if present && pending.1 == 0 {
                    pending = contents.next().ok_or_else(malformed)?;
                }
                let (content, taken) =
                    if present { (pending.0, length.min(pending.1)) } else { (Content::Null, length) };
                if present {
                    pending = (content.skip(taken), pending.1 - taken);
                }
                self.pieces.push(Piece { start, end: start + taken, page, content });
                start += taken;
                length -= taken;
            }
        }
        Ok(())
    }

    #[inline]
    fn piece(&mut self, row: usize) -> Option<Piece> {
        if self.pieces.get(self.cursor).is_none_or(|piece| row < piece.start) {
            self.cursor = self.pieces.partition_point(|piece| piece.end <= row);
        }
        loop {
            let piece = self.pieces.get(self.cursor)?;
            if row < piece.end {
                return Some(*piece);
            }
            self.cursor += 1;
        }
    }

    #[inline]
    fn locate(&mut self, row: usize) -> Option<(&Values, usize)> {
        let piece = self.piece(row)?;
        let values = &self.pages[piece.page];
        match piece.content {
            Content::Coded(run) => Some((&self.dictionary, run.value(&values.page, row - piece.start) as usize)),
            Content::Plain(first) => Some((values, first + row - piece.start)),
            Content::Null | Content::Booleans(_) => None,
        }
    }

    /// The first row after `row` that may hold another value.
    pub fn same_until(&mut self, row: usize) -> usize {
        let code = self.code(row);
        let mut end = row;
        loop {
            end = match self.piece(end) {
                Some(Piece { content: Content::Coded(Run::Repeated(_)), end, .. }) => end,
                _ => end + 1,
            };
            if code.is_none() || self.code(end) != code {
                return end;
            }
        }
    }

    #[inline]
    fn code(&mut self, row: usize) -> Option<u32> {
        let piece = self.piece(row)?;
        let Content::Coded(run) = piece.content else { return None };
        Some(run.value(&self.pages[piece.page].page, row - piece.start))
    }

    /// `None` for a null, as with the other getters.
    #[inline]
    pub fn whole(&mut self, row: usize) -> Option<i64> {
        let kind = self.kind;
        let (values, index) = self.locate(row)?;
        match kind {
            Type::INT32 => values.word(index).map(|word| i32::from_le_bytes(word).into()),
            Type::INT64 => values.word(index).map(i64::from_le_bytes),
            _ => None,
        }
    }

    #[inline]
    pub fn number(&mut self, row: usize) -> Option<f64> {
        match self.kind {
            Type::FLOAT => self
                .locate(row)
                .and_then(|(values, index)| values.word(index))
                .map(|word| f32::from_le_bytes(word).into()),
            Type::DOUBLE => self.locate(row).and_then(|(values, index)| values.word(index)).map(f64::from_le_bytes),
            _ => self.whole(row).map(|whole| whole as f64),
        }
    }

    /// The values at `rows`, which rise, with NaN for a null. Several times quicker than one `number` for each.
    pub fn numbers_at(&self, rows: &[u32]) -> Vec<f32> {
        match self.kind {
            Type::FLOAT => self.gather(rows, f32::from_le_bytes),
            Type::DOUBLE => self.gather(rows, |word| f64::from_le_bytes(word) as f32),
            Type::INT32 => self.gather(rows, |word| i32::from_le_bytes(word) as f32),
            Type::INT64 => self.gather(rows, |word| i64::from_le_bytes(word) as f32),
            _ => vec![f32::NAN; rows.len()],
        }
    }

    fn gather<const N: usize>(&self, rows: &[u32], read: impl Fn([u8; N]) -> f32) -> Vec<f32> {
        let mut out = vec![f32::NAN; rows.len()];
        let Some(&first_row) = rows.first() else { return out };
        let value = |words: &[[u8; N]], index: usize| words.get(index).map_or(f32::NAN, |&word| read(word));
        let (dictionary, mut done) = (self.dictionary.words(), 0);
        for piece in &self.pieces[self.pieces.partition_point(|piece| piece.end <= first_row as usize)..] {
            let (page, rows, out) = (&self.pages[piece.page], &rows[done..], &mut out[done..]);
            if rows.is_empty() {
                break;
            }
            done += match piece.content {
                Content::Coded(Run::Repeated(code)) => {
                    let repeated = value(dictionary, code as usize);
                    piece.fill(rows, out, |_| repeated)
                }
                Content::Coded(run) => {
                    let page = &page.page[..];
                    piece.fill(rows, out, |offset| value(dictionary, run.value(page, offset) as usize))
                }
                Content::Plain(first) => {
                    let words = page.words();
                    piece.fill(rows, out, |offset| value(words, first + offset))
                }
                Content::Null | Content::Booleans(_) => piece.fill(rows, out, |_| f32::NAN),
            };
        }
        out
    }

    pub fn text(&mut self, row: usize) -> Option<&str> {
        let (values, index) = self.locate(row)?;
        str::from_utf8(&values.page[values.strings.get(index)?.clone()]).ok()
    }

    pub fn bool(&mut self, row: usize) -> Option<bool> {
        let piece = self.piece(row)?;
        let Content::Booleans(run) = piece.content else { return None };
        Some(run.value(&self.pages[piece.page].page, row - piece.start) == 1)
    }
}

/// Alternating stretches of values and nulls.
fn presence(page: &Bytes, start: usize, count: usize) -> Result<Vec<(bool, usize)>> {
    let mut stretches: Vec<(bool, usize)> = Vec::new();
    for (run, length) in hybrid::runs(page, start, 1, count)? {
        let (steps, each) = if matches!(run, Run::Repeated(_)) { (1, length) } else { (length, 1) };
        for index in 0..steps {
            let present = run.value(page, index) == 1;
            match stretches.last_mut() {
                Some(last) if last.0 == present => last.1 += each,
                _ => stretches.push((present, each)),
            }
        }
    }
    Ok(stretches)
}
