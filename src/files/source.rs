//! Reads one file of the tree, wherever its bytes are and however they are packed.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};

use super::{BlobId, Damage, File, LARGEST_PIECE, Result, Store, too_large};

/// Each read from a browser blob has a fixed cost, so reads are large.
const BLOCK: u64 = 1 << 20;
/// A plain file longer than this is read in stretches of this size, in parallel.
pub(super) const STRETCH: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Packing {
    Plain,
    /// The file's stored bytes start at its local header.
    Zipped {
        compression: Compression,
        packed: u64,
        crc: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Compression {
    None,
    Deflate,
    Zstd,
}

#[derive(Clone, Copy)]
pub struct Source<'a> {
    store: &'a dyn Store,
    pub file: &'a File,
}

impl<'a> Source<'a> {
    pub fn new(store: &'a dyn Store, file: &'a File) -> Self {
        Self { store, file }
    }

    /// Another file. A job can reach only those in its own file's blob: the members of one archive.
    pub fn neighbour(&self, file: &'a File) -> Self {
        Self { file, ..*self }
    }

    /// The unpacked bytes from the start. An archive's checksum is verified when the end is reached.
    pub fn stream(&self) -> Result<Box<dyn Read + 'a>> {
        let Packing::Zipped { compression, packed, crc } = self.file.packing else {
            return Ok(Box::new(buffered(self.stored_bytes(), self.file.size)));
        };
        let mut header = [0; 30];
        self.store.read_at(self.file.blob, self.file.stored.start, &mut header)?;
        let length_at = |at: usize| u64::from(u16::from_le_bytes([header[at], header[at + 1]]));
        let start = self.file.stored.start + 30 + length_at(26) + length_at(28);
        let bytes = buffered(self.blob_bytes(start..start.saturating_add(packed)), packed);
        let unpacked: Box<dyn Read> = match compression {
            Compression::None => Box::new(bytes),
            Compression::Deflate => Box::new(flate2::bufread::DeflateDecoder::new(bytes)),
            Compression::Zstd => Box::new(zstd::Decoder::with_buffer(bytes)?),
        };
        Ok(Box::new(Checked { unpacked, left: self.file.size, crc, hasher: crc32fast::Hasher::new() }))
    }

    /// The unpacked bytes, for a library that jumps about in them. An archive's member has to be held whole for that.
    pub fn random_access(&self) -> Result<Box<dyn RandomAccess + 'a>> {
        Ok(if self.file.is_seekable() {
            Box::new(BufReader::with_capacity(64 << 10, self.stored_bytes()))
        } else {
            Box::new(io::Cursor::new(self.bytes(0..self.file.size)?))
        })
    }

    /// The text as UTF-8, from byte `offset` of that text.
    pub fn text_from(&self, offset: u64) -> Result<Box<dyn Read + 'a>> {
        if self.file.is_read_in_stretches() {
            let mut bytes = self.stored_bytes();
            bytes.seek(SeekFrom::Start(offset))?;
            return Ok(Box::new(bytes));
        }
        let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(self.stream()?);
        skip(&mut text, offset)?;
        Ok(Box::new(text))
    }

    /// At most `limit` bytes from the start of the text.
    pub fn head(&self, limit: u64) -> Result<Vec<u8>> {
        let expected = limit.min(self.file.size);
        let mut head = Vec::with_capacity(expected as usize + 1);
        buffered(self.text_from(0)?.take(limit), expected).read_to_end(&mut head)?;
        Ok(head)
    }

    /// The whole text, for documents that only make sense whole.
    pub fn text(&self) -> Result<Vec<u8>> {
        if self.file.size > LARGEST_PIECE {
            return Err(too_large("This document"));
        }
        self.head(u64::MAX)
    }

    /// Calls `each` with the position in `ranges` and the bytes of each of these pieces of the text, which rise.
    pub fn text_pieces(&self, ranges: &[Range<u64>], mut each: impl FnMut(usize, &[u8])) -> Result<()> {
        let mut open: Option<(BufReader<Box<dyn Read>>, u64)> = None;
        let mut piece = Vec::new();
        for (index, range) in ranges.iter().enumerate() {
            // Trials of one record share its text.
            if index == 0 || *range != ranges[index - 1] {
                let reach = if self.file.is_read_in_stretches() { BLOCK } else { u64::MAX };
                let near = open.take().filter(|(_, at)| range.start.checked_sub(*at).is_some_and(|gap| gap < reach));
                let ahead = ranges[ranges.len() - 1].end.saturating_sub(range.start);
                let (mut text, at) = match near {
                    Some(open) => open,
                    None => (buffered(self.text_from(range.start)?, ahead), range.start),
                };
                skip(&mut text, range.start - at)?;
                piece.resize((range.end - range.start) as usize, 0);
                text.read_exact(&mut piece)?;
                open = Some((text, range.end));
            }
            each(index, &piece);
        }
        Ok(())
    }

    /// Unpacked bytes. In an archive this unpacks all that lies before them.
    pub fn bytes(&self, range: Range<u64>) -> Result<Vec<u8>> {
        if range.end > self.file.size || range.start > range.end {
            return Err(Damage::new("It is shorter than it says it is. Copy it again from its source."));
        }
        if range.end - range.start > LARGEST_PIECE {
            return Err(too_large("A part of this file"));
        }
        let mut bytes = vec![0; (range.end - range.start) as usize];
        if self.file.is_seekable() {
            self.store.read_at(self.file.blob, self.file.stored.start + range.start, &mut bytes)?;
        } else {
            let mut stream = self.stream()?;
            skip(&mut stream, range.start)?;
            stream.read_exact(&mut bytes)?;
        }
        Ok(bytes)
    }

    /// Names the true cause where a file that failed to read is not the data at all.
    pub fn explain(&self, damage: Damage) -> Damage {
        match self.head(64) {
            Ok(head) if head.is_empty() => Damage::new("It is empty. Copy it again from its source."),
            Ok(head) if head.starts_with(b"version https://git-lfs") => {
                Damage::new("It is a Git LFS pointer, not the data. Run `git lfs pull` and drop it again.")
            }
            _ => damage,
        }
    }

    pub(super) fn stored_bytes(&self) -> BlobBytes<'a> {
        self.blob_bytes(self.file.stored.clone())
    }

    fn blob_bytes(&self, range: Range<u64>) -> BlobBytes<'a> {
        BlobBytes { store: self.store, blob: self.file.blob, position: range.start, range }
    }
}

pub trait RandomAccess: Read + Seek {}

impl<T: Read + Seek> RandomAccess for T {}

/// Turns small reads into few large ones; large reads pass straight through.
fn buffered<R: Read>(bytes: R, expected: u64) -> BufReader<R> {
    BufReader::with_capacity(expected.clamp(1, BLOCK / 2) as usize, bytes)
}

fn skip(bytes: &mut impl Read, count: u64) -> io::Result<u64> {
    io::copy(&mut buffered(bytes.take(count), count), &mut io::sink())
}

impl File {
    /// Whether a part of the file can be read without what lies before it.
    pub fn is_seekable(&self) -> bool {
        self.packing == Packing::Plain
    }

    pub(super) fn is_read_in_stretches(&self) -> bool {
        self.is_seekable() && self.size > STRETCH
    }
}

pub(super) struct BlobBytes<'a> {
    store: &'a dyn Store,
    blob: BlobId,
    range: Range<u64>,
    position: u64,
}

impl Read for BlobBytes<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.range.end.saturating_sub(self.position).min(into.len() as u64) as usize;
        if length > 0 {
            self.store.read_at(self.blob, self.position, &mut into[..length])?;
            self.position += length as u64;
        }
        Ok(length)
    }
}

impl Seek for BlobBytes<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => self.range.start.checked_add(offset),
            SeekFrom::End(offset) => self.range.end.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.filter(|&at| at >= self.range.start).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position - self.range.start)
    }
}

/// Holds an archive member to the size and checksum that the archive declares.
struct Checked<'a> {
    unpacked: Box<dyn Read + 'a>,
    left: u64,
    crc: u32,
    hasher: crc32fast::Hasher,
}

impl Read for Checked<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let wanted = self.left.min(into.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let length = self.unpacked.read(&mut into[..wanted])?;
        self.hasher.update(&into[..length]);
        self.left -= length as u64;
        if length == 0 || (self.left == 0 && self.hasher.clone().finalize() != self.crc) {
            return Err(io::Error::other(Damage::new("It fails its archive's checksum. Download or pack it again.")));
        }
        Ok(length)
    }
}
