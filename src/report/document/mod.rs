//! Cards as text documents. Whatever a user wrote stays text in each of them.

pub mod markdown;
mod terminal;

pub use markdown::markdown;
pub use terminal::terminal;

use crate::report::screen::Block;
use crate::report::table::{Cell, ColumnKind, Table};
use crate::report::text::Text;
use crate::run::secrets::without_keys_or_paths;

/// Without what a terminal would obey: control characters, and the marks that reverse the direction of text.
pub fn printable(text: &str) -> String {
    let visible = |character: char| match character {
        '\n' | '\r' | '\t' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(visible).collect()
}

/// As it may stand in a terminal or an exported table.
pub fn publishable(text: &str) -> String {
    printable(&without_keys_or_paths(text))
}

/// What a document can show of a block.
enum Piece<'a> {
    Paragraph(&'a Text),
    Warning(&'a Text),
    /// A label, and a text whose lines are kept.
    Passage(&'a Text, &'a Text),
    Table(&'a Table),
}

fn pieces(blocks: &[Block]) -> Vec<Piece<'_>> {
    let each = blocks.iter().flat_map(|block| match block {
        Block::Passage { label, body, copy: false } => vec![Piece::Passage(label, body)],
        Block::Columns(columns) => columns.iter().flat_map(|blocks| pieces(blocks)).collect(),
        Block::Paragraph(text) | Block::Caption(text) | Block::Passage { body: text, .. } if !text.is_empty() => {
            vec![Piece::Paragraph(text)]
        }
        Block::Warning(text) => vec![Piece::Warning(text)],
        Block::Table(table) => vec![Piece::Table(table)],
        Block::Fold { blocks, .. } => pieces(blocks),
        _ => Vec::new(),
    });
    each.collect()
}

/// A table's titles and rows as `write` spells them, without the columns that are empty, and whether each is of numbers.
pub fn spelled(table: &Table, write: impl Fn(&Text) -> String) -> (Vec<Vec<String>>, Vec<bool>) {
    let used: Vec<usize> = (0..table.columns.len())
        .filter(|&column| table.rows.iter().any(|row| row.get(column).is_some_and(|cell| !cell.text.is_empty())))
        .collect();
    let cell = |cell: &Cell| {
        if cell.detail.is_empty() {
            write(&cell.text)
        } else {
            format!("{} {}", write(&cell.text), write(&cell.detail))
        }
    };
    let titles = used.iter().map(|&column| write(&table.columns[column].title)).collect();
    let rows =
        table.rows.iter().map(|row| used.iter().map(|&column| row.get(column).map(cell).unwrap_or_default()).collect());
    (
        std::iter::once(titles).chain(rows).collect(),
        used.iter().map(|&column| table.columns[column].kind != ColumnKind::Words).collect(),
    )
}
