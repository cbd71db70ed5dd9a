//! Reads a text file line by line, in stretches that workers can take independently.

use std::io::Read;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::source::STRETCH;
use super::{File, LARGEST_PIECE, Result, Source, too_large};

/// What is read past the end of a stretch in the hope that its last line ends there.
const OVERHANG: u64 = 64 << 10;

/// What is read at a time. It is gone through twice, so it should still be in the processor's own cache.
const STEP: u64 = 256 << 10;

/// The lines that start within a range of bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stretch(Range<u64>);

impl Stretch {
    pub const WHOLE: Self = Self(0..u64::MAX);

    /// Stretches that together hold every line of the file once.
    pub fn covering(file: &File) -> Vec<Self> {
        if !file.is_read_in_stretches() {
            return vec![Self::WHOLE];
        }
        (0..file.size.div_ceil(STRETCH)).map(|index| Self(index * STRETCH..(index + 1) * STRETCH)).collect()
    }

    /// The bytes of the blob that reading this stretch will probably touch.
    pub fn stored(&self, file: &File) -> Range<u64> {
        let end = self.0.end.saturating_add(OVERHANG).saturating_add(file.stored.start);
        file.stored.start + self.0.start.saturating_sub(1)..end.min(file.stored.end)
    }

    /// Calls `each` with the offset and the bytes of every line, blank ones too. Only `\n` ends a line: U+2028 is text.
    pub fn for_each_line(&self, source: &Source, mut each: impl FnMut(u64, &[u8])) -> Result<()> {
        // Starting one byte early shows whether a line starts exactly at the start of the stretch.
        let from = self.0.start.saturating_sub(1);
        let expected = self.0.end.saturating_add(OVERHANG).min(source.file.size).saturating_sub(from);
        let mut window = Window::new(source.text_from(from)?, from, expected);
        let mut searched = 0;
        while window.offset() < self.0.end {
            let length = match memchr::memchr(b'\n', &window.unread()[searched..]) {
                Some(end) => searched + end + 1,
                None => {
                    searched = window.unread().len();
                    if window.refill()? {
                        continue;
                    }
                    searched
                }
            };
            if length == 0 {
                break;
            }
            let offset = window.offset();
            let line = window.consume(length);
            if offset >= self.0.start {
                each(offset, line);
            }
            searched = 0;
        }
        Ok(())
    }
}

/// A buffer that slides over a stream and grows to hold its longest record.
pub(super) struct Window<R> {
    stream: R,
    buffer: Vec<u8>,
    unread: Range<usize>,
    offset: u64,
    /// How much more is expected to be needed. Reading stops there unless a record runs on.
    expected: u64,
}

impl<R: Read> Window<R> {
    pub fn new(stream: R, offset: u64, expected: u64) -> Self {
        Self { stream, buffer: Vec::new(), unread: 0..0, offset, expected }
    }

    pub fn unread(&self) -> &[u8] {
        &self.buffer[self.unread.clone()]
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn consume(&mut self, length: usize) -> &[u8] {
        self.unread.start += length;
        self.offset += length as u64;
        &self.buffer[self.unread.start - length..self.unread.start]
    }

    /// False at the end of the stream.
    pub fn refill(&mut self) -> Result<bool> {
        let kept = self.unread.len();
        if kept as u64 >= LARGEST_PIECE {
            return Err(too_large("One of its records"));
        }
        self.buffer.copy_within(self.unread.clone(), 0);
        let step = if self.expected > 0 { self.expected.min(STEP) } else { OVERHANG };
        // Doubling keeps a very long record linear.
        let wanted = kept + (step as usize).max(kept.min(LARGEST_PIECE as usize - kept));
        if self.buffer.len() < wanted {
            self.buffer.resize(wanted, 0);
        }
        let mut filled = kept;
        while filled < wanted {
            match self.stream.read(&mut self.buffer[filled..wanted])? {
                0 => break,
                length => filled += length,
            }
        }
        self.expected = self.expected.saturating_sub((filled - kept) as u64);
        self.unread = 0..filled;
        Ok(filled > kept)
    }
}
