//! Plain text with aligned tables.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::{Piece, pieces, publishable, spelled};
use crate::report::screen::Card;
use crate::report::table::Table;
use crate::report::text::Text;

pub fn terminal(cards: &[Card]) -> String {
    let card = |card: &Card| {
        let title = line(&card.title);
        let heading = format!("{title}\n{}", if card.lead { "=" } else { "-" }.repeat(title.width().min(100)));
        let body = pieces(&card.blocks).into_iter().map(|piece| match piece {
            Piece::Paragraph(text) => line(text),
            Piece::Warning(text) => format!("Warning: {}", line(text)),
            Piece::Passage(label, body) => format!("{} {}", line(label), line(body)).trim().to_owned(),
            Piece::Table(rows) => format!("\n{}\n", table(rows)),
        });
        std::iter::once(heading).chain(body).join("\n").trim_end().to_owned() + "\n"
    };
    cards.iter().map(card).join("\n")
}

fn line(text: &Text) -> String {
    publishable(&text.to_string())
}

fn table(table: &Table) -> String {
    let (rows, numeric) = spelled(table, line);
    let widths =
        (0..numeric.len()).map(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0)).collect_vec();
    let row = |row: &Vec<String>| {
        let cells = itertools::izip!(row, &widths, &numeric).map(|(cell, width, &numeric)| {
            let padding = " ".repeat(width - cell.width());
            if numeric { padding + cell } else { format!("{cell}{padding}") }
        });
        format!("  {}", cells.format("  ")).trim_end().to_owned()
    };
    rows.iter().map(row).join("\n")
}
