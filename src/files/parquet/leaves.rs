//! Any Parquet table row by row, nested or not. A struct's fields are columns of their own, and lists are flattened.

use std::ops::Range;

use itertools::Itertools;
use parquet::basic::ConvertedType;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::{Parquet, Result, malformed};
use crate::files::cells::{Cell, Cells};
use crate::files::check_rows;

/// Rows that are decoded at a time.
const BATCH: usize = 1024;

pub struct Leaf {
    /// `doc.choices`, without the levels that only make a list.
    pub name: String,
    pub is_list: bool,
}

/// One row of the leaves that were asked for.
#[derive(Clone, Copy)]
pub struct LeafRow<'a> {
    pub number: u64,
    batches: &'a [Batch],
    row: usize,
}

impl<'a> LeafRow<'a> {
    /// By the leaf's position among those that were asked for.
    pub fn list(self, leaf: usize) -> impl ExactSizeIterator<Item = Cell<'a>> {
        let batch = &self.batches[leaf];
        (batch.starts[self.row]..batch.starts[self.row + 1]).map(|index| batch.cells.get(index))
    }

    pub fn first(self, leaf: usize) -> Cell<'a> {
        self.list(leaf).next().unwrap_or(Cell::EMPTY)
    }
}

impl Parquet<'_> {
    pub fn leaves(&self) -> Vec<Leaf> {
        let leaf = |column: &ColumnDescPtr| {
            let is_list = column.max_rep_level() > 0;
            let is_level = |part: &&String| is_list && ["list", "element", "item"].contains(&part.as_str());
            Leaf { name: column.path().parts().iter().filter(|part| !is_level(part)).join("."), is_list }
        };
        self.metadata.file_metadata().schema_descr().columns().iter().map(leaf).collect()
    }

    /// Calls `each` for every row from number `from`, until it returns false. `leaves` are positions in `leaves()`.
    pub fn scan(&self, leaves: &[usize], from: u64, each: &mut dyn FnMut(LeafRow) -> Result<bool>) -> Result<()> {
        check_rows(self.row_groups().map(|rows| rows as u64).sum())?;
        let mut start = 0;
        for (group, rows) in self.row_groups().enumerate() {
            let (first, end) = (start, start + rows as u64);
            start = end;
            if end <= from.max(first) || leaves.is_empty() {
                continue;
            }
            let mut readers: Vec<_> = leaves.iter().map(|&leaf| self.leaf_reader(group, leaf)).try_collect()?;
            let mut batches = leaves.iter().map(|_| Batch::default()).collect_vec();
            let mut skip = from.saturating_sub(first) as usize;
            for number in (from.max(first)..end).step_by(BATCH) {
                let count = BATCH.min((end - number) as usize);
                for (batch, (reader, about)) in batches.iter_mut().zip(&mut readers) {
                    batch.refill(reader, about, skip..skip + count)?;
                }
                skip = 0;
                for row in 0..count {
                    if !each(LeafRow { number: number + row as u64, batches: &batches, row })? {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    fn leaf_reader(&self, row_group: usize, leaf: usize) -> Result<(ColumnReader, ColumnDescPtr)> {
        let group = self.metadata.row_group(row_group);
        let chunk = group.columns().get(leaf).ok_or_else(malformed)?;
        let (pages, _) = self.pages(group, chunk)?;
        Ok((get_column_reader(chunk.column_descr_ptr(), Box::new(pages)), chunk.column_descr_ptr()))
    }
}

#[derive(Default)]
struct Batch {
    cells: Cells,
    /// Where each row's values start, and the end of the last.
    starts: Vec<usize>,
}

impl Batch {
    /// `rows` count from where the reader stands.
    fn refill(&mut self, reader: &mut ColumnReader, about: &ColumnDescriptor, rows: Range<usize>) -> Result<()> {
        let is_decimal = about.converted_type() == ConvertedType::DECIMAL;
        let scale = if is_decimal { about.type_scale() } else { 0 };
        let unsigned = matches!(about.converted_type(), ConvertedType::UINT_32 | ConvertedType::UINT_64);
        let bytes = |cells: &mut Cells, bytes: &[u8]| match bytes.first() {
            Some(&first) if is_decimal => {
                let sign = i128::from(first.cast_signed() >> 7);
                cells.push_decimal(bytes.iter().fold(sign, |sum, &byte| sum << 8 | i128::from(byte)), scale);
            }
            _ => cells.push(Cell::Text(str::from_utf8(bytes).unwrap_or_default())),
        };
        match reader {
            ColumnReader::BoolColumnReader(reader) => self.read(reader, about, rows, Cells::push_bool),
            ColumnReader::Int32ColumnReader(reader) => self.read(reader, about, rows, |cells, value| {
                cells.push_decimal(if unsigned { value.cast_unsigned().into() } else { value.into() }, scale);
            }),
            ColumnReader::Int64ColumnReader(reader) => self.read(reader, about, rows, |cells, value| {
                cells.push_decimal(if unsigned { value.cast_unsigned().into() } else { value.into() }, scale);
            }),
            ColumnReader::Int96ColumnReader(reader) => {
                self.read(reader, about, rows, |cells, _| cells.push(Cell::EMPTY))
            }
            ColumnReader::FloatColumnReader(reader) => {
                self.read(reader, about, rows, |cells, value| cells.push(Cell::Number(value.into())))
            }
            ColumnReader::DoubleColumnReader(reader) => {
                self.read(reader, about, rows, |cells, value| cells.push(Cell::Number(value)))
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                self.read(reader, about, rows, |cells, value| bytes(cells, value.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                self.read(reader, about, rows, |cells, value| bytes(cells, if is_decimal { value.data() } else { &[] }))
            }
        }
    }

    fn read<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        about: &ColumnDescriptor,
        rows: Range<usize>,
        push: impl Fn(&mut Cells, T::T),
    ) -> Result<()> {
        let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
        reader.skip_records(rows.start)?;
        let (_, _, levels) =
            reader.read_records(rows.len(), Some(&mut definitions), Some(&mut repetitions), &mut values)?;
        let mut values = values.into_iter();
        self.cells.clear();
        self.starts.clear();
        for level in 0..levels {
            if repetitions.get(level).is_none_or(|&repetition| repetition == 0) {
                self.starts.push(self.cells.len());
            }
            let definition = definitions.get(level).copied().unwrap_or(0);
            if definition == about.max_def_level() {
                push(&mut self.cells, values.next().ok_or_else(malformed)?);
            } else if definition >= about.repeated_ancestor_def_level() {
                // A null within a list keeps its place; an empty list has none.
                self.cells.push(Cell::EMPTY);
            }
        }
        self.starts.push(self.cells.len());
        if self.starts.len() == rows.len() + 1 { Ok(()) } else { Err(malformed()) }
    }
}
