//! GitHub-flavoured Markdown.

use itertools::Itertools;

use super::{Piece, pieces, publishable, spelled};
use crate::report::screen::Card;
use crate::report::table::Table;
use crate::report::text::{Span, Style, Text};

pub fn markdown(cards: &[Card]) -> String {
    let card = |card: &Card| {
        let heading = format!("{} {}", if card.lead { "##" } else { "###" }, escaped(&card.title.to_string()));
        let body = pieces(&card.blocks).into_iter().map(|piece| match piece {
            Piece::Paragraph(text) => inline(text),
            Piece::Warning(text) => format!("> ⚠ {}", inline(text)),
            Piece::Passage(label, body) if label.is_empty() => fenced(body),
            Piece::Passage(label, body) => format!("{}\n\n{}", inline(label), fenced(body)),
            Piece::Table(rows) => table(rows),
        });
        std::iter::once(heading).chain(body).join("\n\n") + "\n"
    };
    cards.iter().map(card).join("\n")
}

/// In a fence that is longer than any run of backticks within it.
fn fenced(text: &Text) -> String {
    let text = text.to_string().lines().map(publishable).join("\n");
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{text}\n{fence}")
}

fn inline(text: &Text) -> String {
    let span = |span: &Span| {
        let words = escaped(&span.text);
        match words.trim() {
            core if span.style == Style::Strong && !core.is_empty() => words.replacen(core, &format!("**{core}**"), 1),
            _ => words,
        }
    };
    text.0.iter().map(span).collect()
}

/// Escapes only what could become markup, a mention or a link, so that the source stays readable too.
fn escaped(text: &str) -> String {
    let text = publishable(text);
    let characters = text.chars().collect_vec();
    let has_link = text.contains("](") || text.contains("][") || text.contains("]:");
    let mut out = String::with_capacity(text.len());
    for (index, &character) in characters.iter().enumerate() {
        let (before, after) = (index.checked_sub(1).map(|index| characters[index]), characters.get(index + 1).copied());
        let within_word = before.is_some_and(char::is_alphanumeric) && after.is_some_and(char::is_alphanumeric);
        match character {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            // GitHub notifies `@name` even after a backslash.
            '@' if before.is_none_or(|before| !before.is_alphanumeric()) => out.push_str("@\u{2060}"),
            '\\' | '`' | '*' | '|' | '~' | '$' | '#' => out.extend(['\\', character]),
            '_' if !within_word => out.extend(['\\', character]),
            '[' | ']' if has_link => out.extend(['\\', character]),
            ':' if after == Some('/') => out.extend(['\\', character]),
            '-' | '+' if index == 0 && after == Some(' ') => out.extend(['\\', character]),
            _ => out.push(character),
        }
    }
    out
}

pub fn table(table: &Table) -> String {
    let (mut rows, numeric) = spelled(table, inline);
    rows.insert(1, numeric.iter().map(|&numeric| if numeric { "---:" } else { "---" }.to_owned()).collect());
    rows.iter().map(|row| format!("| {} |", row.join(" | "))).join("\n")
}

#[cfg(test)]
mod tests {
    use super::escaped;

    #[test]
    fn markup_in_a_name_stays_text() {
        assert_eq!(escaped("![x](http://a) <b>|`c`\n# d"), r"!\[x\](http\://a) &lt;b&gt;\|\`c\` \# d");
        assert_eq!(escaped("acc_norm +0.3 [−0.3, +0.9]"), "acc_norm +0.3 [−0.3, +0.9]");
    }
}
