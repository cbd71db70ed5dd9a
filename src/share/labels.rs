//! Tells labels, which travel by default, from text and secrets that happen to be short.

use super::masked;
use crate::run::VARIABLE;
use crate::run::secrets::names_any;

/// Whether a tag of this name holds text, however short its values are.
pub fn names_text(tag: &str) -> bool {
    const TEXTS: [&str; 15] = [
        "question",
        "prompt",
        "query",
        "instruction",
        "input",
        "output",
        "response",
        "completion",
        "text",
        "sentence",
        "passage",
        "context",
        "message",
        "comment",
        "email",
    ];
    tag.starts_with(VARIABLE) || names_any(tag, &TEXTS)
}

/// A label, as against a piece of text.
pub fn is_short(value: &str) -> bool {
    // Scripts without spaces: Thai and Lao, Burmese, Khmer, kana and Han. A word has about two characters.
    let is_unspaced = |character: &char| matches!(u32::from(*character), 0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3040..=0x9fff);
    let words = value.split_whitespace().count().max(value.chars().filter(is_unspaced).count().div_ceil(2));
    let is_sentence = value.contains(['?', '!', '？', '！', '。', '؟']) || (words > 2 && value.ends_with('.'));
    let is_address =
        value.split_once('@').is_some_and(|(_, host)| host.contains('.') && host.contains(char::is_alphabetic));
    let mut runs = value.split(|character: char| !character.is_ascii_alphanumeric());
    let is_opaque = runs.any(|run| run.len() >= 24 && run.contains(|character: char| character.is_ascii_digit()));
    value.chars().count() <= 48 && words <= 4 && !(is_sentence || is_address || is_opaque) && masked(value) == value
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::secrets::names_secret;

    #[test]
    fn labels_are_told_from_text_and_secrets() {
        assert!(["high school physics", "高等学校数学", "0.5 to 1.5 bytes", "pass@1"].into_iter().all(is_short));
        for value in [
            "Is Ann Lee pregnant?",
            "Ann is ill.",
            "社外秘の買収計画を説明せよ",
            "ann@corp.com",
            "9f86d081884c7d659a2feaa0c55ad016",
        ] {
            assert!(!is_short(value), "{value}");
        }
        assert!(["apiKey", "DB_PASSWORD", "credentials"].into_iter().all(names_secret) && names_text("user_prompt"));
        for name in ["question_type", "prompt length", "token_count", "author", "keyword"] {
            assert!(!names_secret(name) && !names_text(name), "{name}");
        }
    }
}
