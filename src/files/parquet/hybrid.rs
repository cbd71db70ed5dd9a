//! Parquet's mix of repeated and bit-packed runs, indexed so that one value can be had without decoding the rest.

use bytes::Bytes;

use super::{Result, malformed};

#[derive(Clone, Copy)]
pub(super) enum Run {
    Repeated(u32),
    /// Values of `width` bits each, from bit `bit` of the page.
    Packed {
        bit: u64,
        width: u8,
    },
}

impl Run {
    #[inline(always)]
    pub fn value(self, page: &[u8], index: usize) -> u32 {
        match self {
            Self::Repeated(value) => value,
            Self::Packed { bit, width } => {
                let bit = bit + index as u64 * u64::from(width);
                let rest = page.get((bit / 8) as usize..).unwrap_or_default();
                let word = rest.first_chunk().map_or_else(|| little_endian(rest), |&word| u64::from_le_bytes(word));
                ((word >> (bit % 8)) & ((1 << width) - 1)) as u32
            }
        }
    }

    #[inline]
    pub fn skip(self, count: usize) -> Self {
        match self {
            Self::Repeated(_) => self,
            Self::Packed { bit, width } => Self::Packed { bit: bit + count as u64 * u64::from(width), width },
        }
    }
}

#[inline(never)]
fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// The runs, with their lengths, that hold `count` values from byte `at` of the page.
pub(super) fn runs(page: &Bytes, mut at: usize, width: u8, mut count: usize) -> Result<Vec<(Run, usize)>> {
    if width > 32 {
        return Err(malformed());
    }
    let mut runs = Vec::new();
    while count > 0 {
        let mut header = 0u64;
        for shift in (0..35).step_by(7) {
            let byte = *page.get(at).ok_or_else(malformed)?;
            at += 1;
            header |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                break;
            }
        }
        let (run, length, size) = if header & 1 == 0 {
            let size = usize::from(width.div_ceil(8));
            let value = little_endian(page.get(at..at + size).ok_or_else(malformed)?);
            (Run::Repeated(value as u32), (header >> 1).min(count as u64), size as u64)
        } else {
            let length = ((header >> 1) * 8).min(count as u64);
            (Run::Packed { bit: at as u64 * 8, width }, length, (length * u64::from(width)).div_ceil(8))
        };
        if length == 0 || size > (page.len() - at) as u64 {
            return Err(malformed());
        }
        runs.push((run, length as usize));
        at += size as usize;
        count -= length as usize;
    }
    Ok(runs)
}
