//! Finds the final answer that a text marks as such.

use super::{after, after_word, head, mentions, tail, undecorated};

/// How far an answer is followed, in bytes.
const LONGEST: usize = 300;
/// A text of one line up to this length is an answer by itself.
const LONGEST_BARE: usize = 60;

#[derive(Clone, Copy, Debug)]
pub struct Found<'a> {
    pub answer: &'a str,
    /// Where the tag starts; none for a last line that stands in for one.
    pub at: Option<usize>,
}

/// The last of `Answer: x`, `the answer is x`, `<answer>x</answer>`, `\boxed{x}` and `#### x`.
pub fn tag(text: &str) -> Option<Found<'_>> {
    [worded(text), boxed(text), hashed(text)].into_iter().flatten().max_by_key(|found| found.at)
}

pub fn bare(text: &str) -> Option<&str> {
    Some(text).filter(|text| (1..=LONGEST_BARE).contains(&text.len()) && !text.contains('\n'))
}

/// The tagged answer, or else the last line.
pub fn of(text: &str) -> Found<'_> {
    let text = text.trim();
    tag(text).unwrap_or_else(|| Found { answer: last_line(text), at: None })
}

pub fn last_line(text: &str) -> &str {
    tail(text, LONGEST).rsplit('\n').next().unwrap_or_default().trim()
}

fn worded(text: &str) -> Option<Found<'_>> {
    let mut remark = None;
    for at in mentions(text, "answer", 3) {
        let (before, rest) = (&text[..at], head(&text[at + "answer".len()..], LONGEST));
        let found = |answer| Found { answer, at: Some(at) };
        if let Some(opened) = before.strip_suffix("</").filter(|_| rest.starts_with('>')) {
            let inside = tail(opened, LONGEST);
            let inside = inside.rsplit_once("<answer>").map_or(inside, |(_, inside)| inside).trim();
            if is_real(inside) {
                return Some(found(inside));
            }
        }
        let rest = undecorated(rest);
        let prose = after_word(rest, "is").map(undecorated);
        let Some(rest) = prose.unwrap_or(rest).strip_prefix([':', '=', '：']).or(prose) else { continue };
        let line = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '*').lines().next().unwrap_or_default();
        let answer = mentions(line, "confidence", 3).last().map_or(line, |at| &line[..at]).trim();
        // "I hope the answer is helpful" must not replace an answer that was given before it.
        let is_remark = prose.is_some() && answer.starts_with(char::is_lowercase) && !answer.contains(char::is_numeric);
        match (is_real(answer), is_remark) {
            (true, false) => return Some(found(answer)),
            (true, true) => remark = remark.or(Some(found(answer))),
            (false, _) => {}
        }
    }
    remark
}

/// Not blank, and not the prompt's placeholder echoed.
fn is_real(answer: &str) -> bool {
    let answer = answer.trim_end_matches(['.', '\'', '"', '`', '*', ' ']);
    let inside = answer.strip_prefix(['<', '[', '{', '(']).and_then(|rest| rest.strip_suffix(['>', ']', '}', ')']));
    let is_placeholder = inside.is_some_and(|inside| {
        let words = inside.len() > 1 && inside.chars().all(|c| c.is_alphabetic() || " _.".contains(c));
        words && (answer.starts_with('<') || inside == "..." || mentions(inside, "answer", 3).next().is_some())
    });
    !answer.is_empty() && !is_placeholder
}

fn boxed(text: &str) -> Option<Found<'_>> {
    mentions(text, "\\boxed", 3).find_map(|at| {
        let rest = head(&text[at + "\\boxed".len()..], LONGEST).trim_start().strip_prefix('{')?;
        let mut depth = 1;
        let end = rest.bytes().position(|byte| {
            depth += i32::from(byte == b'{') - i32::from(byte == b'}');
            depth == 0
        })?;
        Some(Found { answer: rest[..end].trim(), at: Some(at) }).filter(|found| is_real(found.answer))
    })
}

/// GSM8K's mark. Before anything but one number it is a Markdown heading.
fn hashed(text: &str) -> Option<Found<'_>> {
    memchr::memrchr_iter(b'#', text.as_bytes()).find_map(|at| {
        let answer = head(after(&text[at..], "#### ")?, LONGEST_BARE).lines().next()?.trim();
        (answer.contains(char::is_numeric) && !answer.contains(' ')).then_some(Found { answer, at: Some(at) })
    })
}
