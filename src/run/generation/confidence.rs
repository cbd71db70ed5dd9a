//! Reads the confidence that a text states.

use super::{after, after_word, head, mentions, tail, undecorated};

/// How far from the word its number may stand, in bytes.
const REACH: usize = 64;

/// From 0 to 1. The last mention with a number counts, and gives none if that number is out of range.
pub fn stated_confidence(text: &str) -> Option<f64> {
    let stated = mentions(text, "confiden", 3).find_map(|at| {
        let (before, rest) = (tail(&text[..at], REACH), head(&text[at + "confiden".len()..], REACH));
        if before.ends_with(char::is_alphabetic) {
            return None;
        }
        match after(rest, "ce") {
            Some(rest) if is_statistics(rest) => None,
            Some(rest) => following(rest).or_else(|| percentage_before(before)),
            None => after_word(rest, "t").and_then(|_| percentage_before(before)),
        }
    });
    stated.filter(|share| (0.0..=1.0).contains(share))
}

/// `95% confidence interval` is the subject of a question, not a belief. `Confidence level: 90` is one.
fn is_statistics(rest: &str) -> bool {
    let rest = rest.trim_start_matches(' ');
    let unlabelled = |rest| !undecorated(rest).starts_with([':', '=', '(']);
    after(rest, "interval").is_some() || after(rest, "level").is_some_and(unlabelled)
}

/// `: 90`, `** is 9/10`, ` score (1-5): 4`, `": 0.7`.
fn following(rest: &str) -> Option<f64> {
    let in_json = rest.contains("\":");
    let rest = undecorated(rest);
    let rest = undecorated(["score", "level"].iter().find_map(|word| after_word(rest, word)).unwrap_or(rest));
    let aside = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    let scale = aside.and_then(|(aside, _)| trailing_number(aside.trim_end_matches('%')));
    let rest = undecorated(aside.map_or(rest, |(_, rest)| rest));
    let rest = ["is", "of"].iter().find_map(|word| after_word(rest, word)).unwrap_or(rest);
    let rest = match rest.strip_prefix([':', '=', '：', '>']) {
        Some(rest) => undecorated(undecorated(rest).trim_start()),
        None => undecorated(rest),
    };
    let (value, has_point, rest) = decimal(rest.strip_prefix('~').unwrap_or(rest))?;
    let rest = undecorated(rest);
    let divisor = rest.strip_prefix('/').or_else(|| after(rest, "out of")).and_then(|rest| decimal(rest.trim_start()));
    let is_percent = rest.starts_with('%') || after(rest, "percent").is_some();
    let is_share = value <= 1.0 && (has_point || in_json);
    let stated_scale = divisor.map(|(divisor, ..)| divisor).or(is_percent.then_some(100.0)).or(scale);
    Some(value / stated_scale.unwrap_or(if is_share { 1.0 } else { 100.0 }))
}

/// `90% ` before the word.
fn percentage_before(before: &str) -> Option<f64> {
    Some(trailing_number(before.trim_end_matches([' ', '*']).strip_suffix('%')?.trim_end())? / 100.0)
}

fn trailing_number(text: &str) -> Option<f64> {
    text[text.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').len()..].parse().ok()
}

/// The number that a text starts with, whether it has decimals (after a point or a comma), and what follows it.
fn decimal(text: &str) -> Option<(f64, bool, &str)> {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let sign = usize::from(text.starts_with('-'));
    let whole = sign + digits(&text[sign..]);
    let decimals = text[whole..].strip_prefix(['.', ',']).map_or(0, digits);
    let (number, rest) = text.split_at(if decimals > 0 { whole + 1 + decimals } else { whole });
    Some((number.replace(',', ".").parse().ok()?, decimals > 0, rest))
}
