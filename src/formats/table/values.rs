//! Numbers and verdicts as people write them.

use serde::{Deserialize, Serialize};

use crate::files::cells::Cell;

const RIGHT: [&str; 18] = [
    "true", "yes", "y", "t", "p", "pass", "passed", "correct", "right", "success", "ok", "resolved", "solved", "✓",
    "✔", "✅", "wahr", "vrai",
];
const WRONG: [&str; 17] = [
    "false",
    "no",
    "n",
    "f",
    "fail",
    "failed",
    "incorrect",
    "wrong",
    "failure",
    "unresolved",
    "unsolved",
    "✗",
    "✘",
    "❌",
    "falsch",
    "faux",
    "not correct",
];
const MISSING: [&str; 15] =
    ["", "na", "n/a", "nan", "<na>", "null", "none", "nil", "-", "--", "–", "—", "?", "#n/a", "skipped"];
const FAILED: [&str; 4] = ["error", "errored", "timeout", "timed out"];

/// The decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mark {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Missing,
    /// The cell says that the trial did not finish.
    Failed,
    Verdict(bool),
    Number(f64),
    /// Written with a percent sign, and already divided by 100.
    Share(f64),
    /// One number with a decimal point, another with a decimal comma.
    Ambiguous,
    Unreadable,
}

pub fn word(text: &str) -> Option<Value> {
    let among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let lists = [
        (&MISSING[..], Value::Missing),
        (&RIGHT, Value::Verdict(true)),
        (&WRONG, Value::Verdict(false)),
        (&FAILED, Value::Failed),
    ];
    lists.into_iter().find(|(words, _)| among(words)).map(|(_, value)| value)
}

/// Whether a verdict only says yes or no to the column's name, where `pass` and `wrong` say what is good.
pub fn is_yes_or_no(verdict: &str) -> bool {
    let words = ["true", "false", "t", "f", "yes", "no", "y", "n", "wahr", "falsch", "vrai", "faux"];
    words.iter().any(|word| word.eq_ignore_ascii_case(verdict))
}

/// Without a known mark, a number must have only one reading.
pub fn read(cell: Cell, mark: Option<Mark>) -> Value {
    let text = match cell {
        Cell::Number(number) if number.is_nan() => return Value::Missing,
        Cell::Number(number) if number.is_finite() => return Value::Number(number),
        Cell::Number(_) => return Value::Unreadable,
        Cell::Text(text) => text.trim(),
    };
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return word(text).unwrap_or(Value::Unreadable);
    }
    let (digits, is_share) = text.strip_suffix('%').map_or((text, false), |digits| (digits, true));
    let digits = digits.trim_matches(|letter: char| letter == '$' || letter.is_whitespace());
    let number = match (number(digits, mark.unwrap_or(Mark::Point)), mark) {
        (Some(number), _) if mark.is_some() || !digits.contains(['.', ',']) => Some(number),
        (first, _) => {
            match (first, number(digits, if mark == Some(Mark::Comma) { Mark::Point } else { Mark::Comma })) {
                (Some(_), Some(_)) => return Value::Ambiguous,
                (first, second) => first.or(second),
            }
        }
    };
    number
        .map_or(Value::Unreadable, |number| if is_share { Value::Share(number / 100.0) } else { Value::Number(number) })
}

/// The mark that this cell can only have been written with.
pub fn telling_mark(cell: Cell) -> Option<Mark> {
    let Cell::Text(text) = cell else { return None };
    let digits = text.trim_matches(|letter: char| "$%".contains(letter) || letter.is_whitespace());
    match [Mark::Point, Mark::Comma].map(|mark| number(digits, mark)) {
        [Some(_), None] => Some(Mark::Point),
        [None, Some(_)] => Some(Mark::Comma),
        _ => None,
    }
}

/// Thousands must be in groups of three, after a first group that does not start with 0.
fn number(text: &str, mark: Mark) -> Option<f64> {
    let (decimal, thousands) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let parse = |text: &str| fast_float2::parse::<f64, _>(text).ok().filter(|number| number.is_finite());
    if mark == Mark::Point
        && let Some(number) = parse(text)
    {
        return Some(number);
    }
    let (sign, unsigned) = text.strip_prefix(['-', '−']).map_or((1.0, text), |rest| (-1.0, rest));
    let (whole, fraction) = unsigned.split_once(decimal).unwrap_or((unsigned, ""));
    let parts = |letter: char| letter == thousands || "'’".contains(letter) || letter.is_whitespace();
    if !whole.contains(parts) {
        return parse(&unsigned.replace(decimal, ".")).map(|number| sign * number);
    }
    let fits = |(index, group): (usize, &str)| {
        let length =
            if index == 0 { (1..=3).contains(&group.len()) && !group.starts_with('0') } else { group.len() == 3 };
        length && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    let grouped = whole.split(parts).enumerate().all(fits);
    grouped.then(|| parse(&format!("{}.{fraction}", whole.replace(parts, "")))).flatten().map(|number| sign * number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_read_only_if_it_has_one_reading() {
        let cases = [
            ("0,125", None, Value::Number(0.125)),
            ("1,234", None, Value::Ambiguous),
            ("1.234", None, Value::Ambiguous),
            ("1,234", Some(Mark::Point), Value::Number(1234.0)),
            ("1,234", Some(Mark::Comma), Value::Number(1.234)),
            ("1.234,5", None, Value::Number(1234.5)),
            ("−1\u{202f}234", None, Value::Number(-1234.0)),
            ("1,5E-03", None, Value::Number(0.0015)),
            ("12,5 %", None, Value::Share(0.125)),
            ("$0.25", None, Value::Number(0.25)),
            ("1,2,3", None, Value::Unreadable),
            ("3/5", None, Value::Unreadable),
            (" PASS ", None, Value::Verdict(true)),
            ("N/A", None, Value::Missing),
        ];
        for (text, mark, value) in cases {
            assert_eq!(read(Cell::Text(text), mark), value, "{text}");
        }
    }
}
