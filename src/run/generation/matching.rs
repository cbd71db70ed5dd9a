//! When two answers are the same one. It grades only samples that have no stored grade.

use itertools::Itertools;

use super::answer;

/// Equal for answers that should vote together: `4`, `4.0` and `4 cm`; `(B)` and `b.`.
pub fn ballot(answer: &str) -> String {
    let clause = first_clause(answer);
    match number(clause.trim_start_matches(['$', '€', '£', '*', '(', '\\', ' '])) {
        Some((value, rest)) if is_unit(rest) => value.to_string(),
        _ => normal(clause),
    }
}

/// Whether the final answer of a generated text is one of the targets.
pub fn is_right(text: &str, targets: &[impl AsRef<str>]) -> bool {
    let found = answer::of(text);
    let (whole, clause) = (normal(found.answer), normal(first_clause(found.answer)));
    let hedges = |words: &str| words.split(' ').any(|word| ["not", "or"].contains(&word));
    targets.iter().any(|target| {
        let target = answer::of(target.as_ref()).answer;
        if let Some((wanted, "")) = number(target) {
            // A tagged answer starts with its number; a closing sentence ends with it.
            let mut numbers = numbers(found.answer);
            let given = if found.at.is_some() { numbers.next() } else { numbers.last() };
            return !hedges(&clause)
                && given.is_some_and(|given| (given - wanted).abs() <= 1e-6 * wanted.abs().max(1.0));
        }
        let wanted = normal(target);
        let lead_in = clause.strip_suffix(&wanted).filter(|lead_in| lead_in.is_empty() || lead_in.ends_with(' '));
        !wanted.is_empty() && (whole == wanted || lead_in.is_some_and(|lead_in| !hedges(lead_in)))
    })
}

/// Up to a comma or a full stop that starts an explanation. `1, 2, 3` is one answer.
fn first_clause(answer: &str) -> &str {
    let explains =
        |&at: &usize| answer[at + 1..].strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    &answer[..answer.match_indices([',', '.', ';']).map(|(at, _)| at).find(explains).unwrap_or(answer.len())]
}

fn is_unit(rest: &str) -> bool {
    let attached = rest.starts_with(char::is_alphabetic) || rest.contains("\\pi");
    !attached && !rest.contains(|c: char| c.is_numeric() || "+-^=!".contains(c))
}

/// Lower case, without the punctuation that decorates an answer and without a leading `the`.
fn normal(answer: &str) -> String {
    let lower = answer.to_lowercase();
    let words = lower.split(|c: char| c.is_whitespace() || "*\"“”`$()[]".contains(c));
    let joined =
        words.map(|word| word.trim_end_matches(['.', '!', '?', '。', '！'])).filter(|word| !word.is_empty()).join(" ");
    joined.strip_prefix("the ").map(str::to_owned).unwrap_or(joined)
}

fn numbers(mut text: &str) -> impl Iterator<Item = f64> {
    std::iter::from_fn(move || {
        loop {
            if let Some((value, rest)) = number(text) {
                // The dash of a range is no minus sign.
                text = rest.strip_prefix('-').unwrap_or(rest);
                return Some(value);
            }
            text = &text[text.chars().next()?.len_utf8()..];
        }
    })
}

/// The number that a text starts with, such as `−1,250.5`, `.5`, `2.45e6` or `1/2`, and what follows it.
fn number(text: &str) -> Option<(f64, &str)> {
    let unsigned = text.strip_prefix(['-', '−']);
    let (value, rest) = magnitude(unsigned.unwrap_or(text))?;
    let divisor = rest.strip_prefix('/').and_then(magnitude).filter(|&(divisor, _)| divisor != 0.0);
    let (value, rest) = divisor.map_or((value, rest), |(divisor, rest)| (value / divisor, rest));
    Some((if unsigned.is_some() { 0.0 - value } else { value }, rest))
}

fn magnitude(text: &str) -> Option<(f64, &str)> {
    text.strip_prefix('.').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit()).then_some(())?;
    let (mut value, mut rest) = (0.0, text);
    loop {
        let (part, length) = fast_float2::parse_partial::<f64, _>(rest).ok()?;
        (value, rest) = (value * 1000.0 + part, &rest[length..]);
        match rest.strip_prefix(',').filter(|group| group.bytes().take_while(u8::is_ascii_digit).count() == 3) {
            Some(group) => rest = group,
            None => return Some((value, rest)),
        }
    }
}
