//! The unpacked pages of one column.
//!
//! The `parquet` crate makes a zstd context for each column, which takes longer than unpacking a small one. Pages in
//! zstd are therefore taken from it packed, and share the thread's context. That needs frames that state their size, for
//! zstd to check; any other column is left to the crate, which checks it against the page's header.

use std::cell::RefCell;

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::serialized_reader::SerializedPageReader;
use zstd::bulk::Decompressor;
use zstd::zstd_safe::get_frame_content_size;

use super::{Chunk, Column, Parquet, Result, malformed};
use crate::files::LARGEST_PIECE;

thread_local! {
    static ZSTD: RefCell<Decompressor<'static>> = RefCell::default();
}

pub(super) struct Pages {
    reader: SerializedPageReader<Chunk>,
    /// If they come packed, the most that one of them can hold.
    largest: Option<usize>,
}

pub(super) fn column(file: &Parquet, group: &RowGroupMetaData, chunk: &ColumnChunkMetaData) -> Result<Column> {
    let decode = |stored: &ColumnChunkMetaData, largest| {
        let (reader, rows) = file.pages(group, stored)?;
        Column::decode(Pages { reader, largest }, chunk.column_descr(), rows)
    };
    if matches!(chunk.compression(), Compression::ZSTD(_)) {
        let packed = chunk.clone().into_builder().set_compression(Compression::UNCOMPRESSED).build()?;
        if let Ok(column) = decode(&packed, Some(chunk.uncompressed_size().clamp(0, LARGEST_PIECE as i64) as usize)) {
            return Ok(column);
        }
    }
    decode(chunk, None)
}

impl Pages {
    /// A page and its unpacked bytes. A page of version 2 keeps its levels, which are never packed, to itself.
    pub fn next(&mut self) -> Result<Option<(Page, Bytes)>> {
        let Some(page) = self.reader.get_next_page()? else { return Ok(None) };
        let (levels, is_packed) = match page {
            Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, is_compressed, .. } => {
                (def_levels_byte_len.saturating_add(rep_levels_byte_len) as usize, is_compressed)
            }
            _ => (0, true),
        };
        let stored = page.buffer().slice_ref(page.buffer().get(levels..).ok_or_else(malformed)?);
        let Some(largest) = self.largest.filter(|_| is_packed) else { return Ok(Some((page, stored))) };
        get_frame_content_size(&stored).ok().flatten().ok_or_else(malformed)?;
        let bytes = ZSTD.with_borrow_mut(|zstd| zstd.decompress(&stored, largest)).map_err(|_| malformed())?;
        Ok(Some((page, bytes.into())))
    }
}
