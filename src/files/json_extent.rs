//! Finds where a JSON value ends, 64 bytes at a time. Most of the time spent on JSON goes into this.

use wide::u8x16;

const BLOCK: usize = 64;

/// The length of the value that `text` starts with, or `None` if it runs past the end.
#[inline]
pub(super) fn value_length(text: &[u8]) -> Option<usize> {
    match text.first()? {
        b'"' => short_string_end(text).or_else(|| string_end(text, 1)),
        b'{' | b'[' => container_end(text),
        _ => text.iter().position(|byte| matches!(byte, b',' | b'}' | b']') || byte.is_ascii_whitespace()),
    }
}

/// Keys and most values end within a few bytes, and have no escapes.
#[inline]
fn short_string_end(text: &[u8]) -> Option<usize> {
    let start = u8x16::from_array(*text[1..].first_chunk()?);
    let first =
        (start.simd_eq(u8x16::splat(b'"')) | start.simd_eq(u8x16::splat(b'\\'))).to_bitmask().trailing_zeros() as usize;
    (first < 16 && text[1 + first] == b'"').then_some(first + 2)
}

/// The position after the quote that closes the string which `at` is in.
fn string_end(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr(b'"', text.get(at..)?)? + 1;
        if !is_escaped(text, at - 1) {
            return Some(at);
        }
    }
}

#[inline]
fn is_escaped(text: &[u8], quote: usize) -> bool {
    text[..quote].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

fn container_end(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth, mut in_string) = (1, 1u64, false);
    let mut last = [0; BLOCK];
    while at < text.len() {
        let block = text[at..].first_chunk().unwrap_or_else(|| {
            last[..text.len() - at].copy_from_slice(&text[at..]);
            &last
        });
        let mut quotes = places(block, 0, b'"');
        if in_string && quotes == 0 {
            (at, in_string) = (string_end(text, at + BLOCK)?, false);
            continue;
        }
        for place in ones(quotes & (places(block, 0, b'\\') << 1 | 1)) {
            quotes ^= u64::from(is_escaped(text, at + place)) << place;
        }
        // Each bit becomes the parity of the quotes up to it.
        let mut quoted = quotes ^ u64::from(in_string);
        for shift in [1, 2, 4, 8, 16, 32] {
            quoted ^= quoted << shift;
        }
        // Square brackets differ from curly ones in one bit.
        let (opening, closing) = (places(block, 0x20, b'{') & !quoted, places(block, 0x20, b'}') & !quoted);
        if u64::from(closing.count_ones()) >= depth {
            for (closed, place) in (1..).zip(ones(closing)) {
                if depth + u64::from((opening & ((1 << place) - 1)).count_ones()) == closed {
                    return Some(at + place + 1);
                }
            }
        }
        depth = depth + u64::from(opening.count_ones()) - u64::from(closing.count_ones());
        (at, in_string) = (at + BLOCK, quoted >> 63 == 1);
    }
    None
}

/// A bit for each byte that is `wanted` once the bits of `ignored` are set in it.
#[inline(always)]
fn places(block: &[u8; BLOCK], ignored: u8, wanted: u8) -> u64 {
    let lanes = block.as_chunks().0;
    let found = |lane: usize| {
        let equal = (u8x16::from_array(lanes[lane]) | u8x16::splat(ignored)).simd_eq(u8x16::splat(wanted));
        u64::from(equal.to_bitmask() as u16) << (16 * lane)
    };
    found(0) | found(1) | found(2) | found(3)
}

#[inline]
fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(place)
    })
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]
        #[test]
        fn a_value_ends_where_serde_json_ended_it(
            texts in prop::collection::vec(r#"["\\{}\[\]a]{0,9}a{0,150}["\\}\]]{0,4}"#, 0..5),
            depth in 0..70usize,
            after in r#"["\\{}\[\] ]{0,70}"#,
        ) {
            let inner = json!({ "a": texts, "b": [[], {}] });
            let text = (0..depth).fold(inner, |value, _| json!([value])).to_string();
            for text in texts.iter().map(|text| json!(text).to_string()).chain([text.clone()]) {
                prop_assert_eq!(value_length(format!("{text}{after}").as_bytes()), Some(text.len()));
            }
            prop_assert_eq!(value_length(&text.as_bytes()[..text.len() - 1 - after.len().min(text.len() - 1)]), None);
        }
    }
}
