//! Tells a text that has fallen into a loop.

use super::tail;

/// Words in a run.
const RUN: usize = 8;
/// Only the end of a longer text is looked at, which keeps the table of runs small.
const LONGEST: usize = 128 << 10;
const LONGEST_PERIOD: usize = 256;
const MIX: u64 = 0x9e37_79b9_7f4a_7c15;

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
    // Every word takes two bytes or more, so the table never fills.
    let mut seen = vec![0u32; (bytes.len() * 3 / 4).next_power_of_two()];
    let mask = seen.len() - 1;
    let (mut recent, mut run, mut words, mut repeats, mut at) = ([0u64; RUN], 0u64, 0, 0, 0);
    while at < bytes.len() {
        let (start, mut word) = (at, 0u64);
        while let Some(&byte) = bytes.get(at) {
            if !(b'!'..0xc2).contains(&byte) && space_at(text, at) > 0 {
                break;
            }
            word = word.wrapping_mul(257).wrapping_add(u64::from(byte.to_ascii_lowercase()));
            at += 1;
        }
        let is_word = at > start;
        at += space_at(text, at);
        if !is_word {
            continue;
        }
        // A rolling hash: the word that leaves the run has been rotated once for each word since.
        let word = (word ^ word >> 29).wrapping_mul(MIX);
        run = run.rotate_left(7) ^ word ^ std::mem::replace(&mut recent[words % RUN], word).rotate_left(7 * RUN as u32);
        words += 1;
        if words >= RUN {
            let mixed = run.wrapping_mul(MIX);
            let (mut slot, mark) = ((mixed >> 40) as usize & mask, (mixed >> 8) as u32 | 1);
            while seen[slot] != 0 && seen[slot] != mark {
                slot = (slot + 1) & mask;
            }
            repeats += usize::from(std::mem::replace(&mut seen[slot], mark) == mark);
        }
    }
    repeats > 0 && 2 * repeats > words - RUN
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
