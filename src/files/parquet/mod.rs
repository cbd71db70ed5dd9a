//! Parquet tables: flat ones by column and only at the rows that are asked for, and any row by row.

mod column;
mod hybrid;
mod leaves;
mod pages;

use std::ops::Range;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

pub use column::Column;
pub use leaves::{Leaf, LeafRow};

use super::{Damage, Result, Source};

/// Up to this size one read of the whole file is cheaper than one read a column.
const READ_WHOLE: u64 = 16 << 20;

/// A few bytes can claim any number of equal rows. Writers close a group at one million, or at most at this.
const LONGEST_ROW_GROUP: usize = 64 << 20;

impl From<ParquetError> for Damage {
    fn from(error: ParquetError) -> Self {
        Self(format!("It is not a whole Parquet file ({error}). Copy it again from its source."))
    }
}

fn malformed() -> Damage {
    ParquetError::General("a page contradicts itself".to_owned()).into()
}

pub struct Parquet<'a> {
    source: Source<'a>,
    whole: Option<Bytes>,
    metadata: ParquetMetaData,
}

impl<'a> Parquet<'a> {
    pub fn open(source: Source<'a>) -> Result<Self> {
        let size = source.file.size;
        let whole =
            if size <= READ_WHOLE || !source.file.is_seekable() { Some(source.bytes(0..size)?.into()) } else { None };
        let read = |range| slice(&source, whole.as_ref(), range);
        let tail = read(size.saturating_sub(8)..size)?;
        let Some(Ok(length)) = tail.strip_suffix(b"PAR1").map(<[u8; 4]>::try_from) else {
            return Err(ParquetError::General("its footer is missing".to_owned()).into());
        };
        let footer = read((size - 8).saturating_sub(u32::from_le_bytes(length).into())..size - 8)?;
        let file = Self { metadata: ParquetMetaDataReader::decode_metadata(&footer)?, source, whole };
        if file.row_groups().any(|rows| rows > LONGEST_ROW_GROUP) {
            return Err(Damage(format!("A row group of it is over the limit of {LONGEST_ROW_GROUP} rows.")));
        }
        Ok(file)
    }

    /// The number of rows in each row group.
    pub fn row_groups(&self) -> impl Iterator<Item = usize> {
        self.metadata.row_groups().iter().map(|group| usize::try_from(group.num_rows()).unwrap_or(0))
    }

    pub fn columns<const N: usize>(&self, row_group: usize, names: [&str; N]) -> Result<[Column; N]> {
        let columns: Vec<Column> = names.iter().map(|name| self.column(row_group, name)).collect::<Result<_>>()?;
        columns.try_into().map_err(|_| malformed())
    }

    pub fn column(&self, row_group: usize, name: &str) -> Result<Column> {
        let group = self.metadata.row_group(row_group);
        let chunk = group.columns().iter().find(|chunk| chunk.column_path().parts() == [name]);
        let chunk = chunk.ok_or_else(|| Damage(format!("It has no column {name}.")))?;
        pages::column(self, group, chunk)
    }

    /// With the number of rows.
    fn pages(
        &self,
        group: &RowGroupMetaData,
        chunk: &ColumnChunkMetaData,
    ) -> Result<(SerializedPageReader<Chunk>, usize)> {
        let start = u64::try_from(chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()));
        let (Ok(start), Ok(length), Ok(rows)) =
            (start, u64::try_from(chunk.compressed_size()), usize::try_from(group.num_rows()))
        else {
            return Err(malformed());
        };
        let bytes = slice(&self.source, self.whole.as_ref(), start..start + length)?;
        Ok((SerializedPageReader::new(Arc::new(Chunk { start, bytes }), chunk, rows, None)?, rows))
    }
}

fn slice(source: &Source, whole: Option<&Bytes>, range: Range<u64>) -> Result<Bytes> {
    match whole {
        Some(bytes) if range.end <= bytes.len() as u64 => Ok(bytes.slice(range.start as usize..range.end as usize)),
        _ => Ok(source.bytes(range)?.into()),
    }
}

/// One column's bytes, addressed by their offsets in the file.
struct Chunk {
    start: u64,
    bytes: Bytes,
}

impl Length for Chunk {
    fn len(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

impl ChunkReader for Chunk {
    type T = bytes::buf::Reader<Bytes>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(self.get_bytes(start, self.len().saturating_sub(start) as usize)?.reader())
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        self.bytes.get_bytes(start.wrapping_sub(self.start).min(self.bytes.len() as u64 + 1), length)
    }
}
