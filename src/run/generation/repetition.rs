//! Tells a text that has fallen into a loop.

use super::tail;

/// Words in a run.
const RUN: usize = 8;
/// Only the end of a longer text is looked at, which keeps the table of runs small.
const LONGEST: usize = 128 << 10;
const LONGEST_PERIOD: usize = 256;
const MIX: u64 = 0x9e37_79b9_7f4a_7c15;
const EACH: u64 = 0x0101_0101_0101_0101;

pub fn loops(text: &str) -> bool {
    let text = tail(text, LONGEST);
    ends_in_cycle(text.as_bytes()) || repeats_words(text)
}

/// At least half of the runs of eight words have occurred before. ASCII letter case is ignored.
fn repeats_words(text: &str) -> bool {
    let bytes = text.as_bytes();
    if bytes.len() <= 2 * RUN {
        return false;
    }
    let (chunks, rest) = bytes.as_chunks();
    let gaps = chunks.iter().map(|&chunk| irregular(u64::from_le_bytes(chunk)).count_ones() as usize).sum::<usize>();
    // With more distinct runs than this, they are over half of all that there can be.
    let most_distinct = (gaps + rest.len()).div_ceil(2);
    let mut seen = vec![0u32; (3 * most_distinct + 3).next_power_of_two()];
    let mask = seen.len() - 1;
    let (mut recent, mut run, mut words, mut repeats, mut at) = ([0u64; RUN], 0u64, 0, 0, 0);
    while at < bytes.len() {
        let (word, end) = word_at(text, at);
        let is_word = std::mem::replace(&mut at, end) < end;
        at += space_at(text, at);
        if !is_word {
            continue;
        }
        // A rolling hash: the word that leaves the run has been rotated once for each word since.
        let word = word ^ (word >> 29);
        run = run.rotate_left(7) ^ word ^ std::mem::replace(&mut recent[words % RUN], word).rotate_left(7 * RUN as u32);
        words += 1;
        if words >= RUN {
            let mixed = run.wrapping_mul(MIX);
            let (mut slot, mark) = ((mixed >> 40) as usize & mask, (mixed >> 8) as u32 | 1);
            while seen[slot] != 0 && seen[slot] != mark {
                slot = (slot + 1) & mask;
            }
            repeats += usize::from(std::mem::replace(&mut seen[slot], mark) == mark);
            if words - RUN - repeats >= most_distinct {
                return false;
            }
        }
    }
    repeats > 0 && 2 * repeats > words - RUN
}

/// The top bit of each byte that is a space, a control character or not ASCII, and of some bytes after the first such.
#[inline]
fn irregular(chunk: u64) -> u64 {
    (chunk.wrapping_sub(EACH * 0x21) | chunk) & (EACH * 0x80)
}

/// The hash of the word that starts at a byte, and where it ends. Eight bytes are taken at a time, which is most words.
#[inline]
fn word_at(text: &str, mut at: usize) -> (u64, usize) {
    let mut hash = 0u64;
    loop {
        let rest = &text.as_bytes()[at..];
        let padded = || std::array::from_fn(|index| rest.get(index).copied().unwrap_or(b' '));
        let chunk = u64::from_le_bytes(rest.first_chunk().copied().unwrap_or_else(padded));
        let others = irregular(chunk);
        let below_first = (others & others.wrapping_neg()).wrapping_sub(1);
        hash = (hash.rotate_left(23)
            ^ ((chunk | (EACH * 0x20)) & if others == 0 { u64::MAX } else { below_first >> 7 }))
        .wrapping_mul(MIX);
        at += others.trailing_zeros() as usize / 8;
        if others != 0 {
            let Some(&byte) = text.as_bytes().get(at).filter(|_| space_at(text, at) == 0) else { return (hash, at) };
            hash ^= u64::from(byte);
            at += 1;
        }
    }
}

/// The length of the white space character at a byte, or 0.
#[inline]
fn space_at(text: &str, at: usize) -> usize {
    match text.as_bytes().get(at) {
        Some(b' ' | b'\t'..=b'\r') => 1,
        // The first bytes of Unicode's other spaces.
        Some(0xc2 | 0xe1..=0xe3) => text[at..].chars().next().filter(|c| c.is_whitespace()).map_or(0, char::len_utf8),
        _ => 0,
    }
}

/// Ends in one piece repeated at least four times, over 100 bytes and half the text, or over 1,000 bytes.
/// This finds loops in scripts without spaces, and those that follow a long sound start.
fn ends_in_cycle(bytes: &[u8]) -> bool {
    let Some(end) = bytes.last_chunk::<8>() else { return false };
    (1..=LONGEST_PERIOD.min(bytes.len() / 4)).any(|period| {
        let earlier = &bytes[..bytes.len() - period];
        earlier.last_chunk() == Some(end) && {
            let needed = (bytes.len() / 2).clamp(100, 1000).max(4 * period) - period;
            earlier.len().checked_sub(needed).is_some_and(|from| earlier[from..] == bytes[from + period..])
        }
    })
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn hashing_agrees_with_counting_the_runs(
            piece in prop::collection::vec("(a|A|b|é|我|abcdefgh|ABCDEFGHi|abcdefghj|\u{1})( |\n|  |\u{a0}|\u{2003})?", 1..12),
            times in 1..12usize,
            ending in "[a-z ]{0,60}",
        ) {
            let text = piece.concat().repeat(times) + &ending;
            let lower = text.to_ascii_lowercase();
            let words = lower.split_whitespace().collect_vec();
            let (all, distinct) = (words.windows(RUN).count(), words.windows(RUN).unique().count());
            prop_assert_eq!(repeats_words(&text), all > 0 && 2 * distinct <= all);
        }
    }
}
