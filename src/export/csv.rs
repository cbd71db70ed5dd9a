//! A table for a spreadsheet: figures become plain numbers, and no cell becomes a formula.

use itertools::Itertools;

use crate::report::document::publishable;
use crate::report::table::{Cell, ColumnKind, Table};

/// A title and what stands under it.
type Column = (String, Vec<String>);

pub fn table(table: &Table) -> Result<Vec<u8>, String> {
    let columns = table.columns.iter().enumerate().flat_map(|(index, column)| {
        let texts = |part: fn(&Cell) -> String| {
            table.rows.iter().map(|row| row.get(index).map(part).unwrap_or_default()).collect_vec()
        };
        let main = (column.title.to_string(), texts(|cell| cell.text.to_string()));
        let detail = (beside(&main.0, "detail"), texts(|cell| cell.detail.to_string()));
        [main, detail]
            .into_iter()
            .flat_map(|part| if column.kind == ColumnKind::Words { vec![part] } else { figures(part) })
    });
    let columns = columns.filter(|(_, cells)| cells.iter().any(|cell| !cell.is_empty())).collect_vec();

    // Quoted, a text stays one cell even for a spreadsheet that splits at semicolons.
    let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
    let titles = columns.iter().map(|(title, _)| inert(title)).collect_vec();
    let rows = (0..table.rows.len()).map(|row| columns.iter().map(|(_, cells)| inert(&cells[row])).collect_vec());
    std::iter::once(titles)
        .chain(rows)
        .try_for_each(|row| writer.write_record(row))
        .map_err(|error| error.to_string())?;
    writer.into_inner().map_err(|error| error.to_string())
}

fn beside(title: &str, part: &str) -> String {
    if title.is_empty() { part.to_owned() } else { format!("{title} ({part})") }
}

/// The ends of intervals, and the arrows that mark clear differences, get columns of their own.
fn figures((title, cells): Column) -> Vec<Column> {
    let split = |cell: &String| {
        let figure = cell.trim_start_matches(['▲', '▼']);
        let alone = || Some((number(figure)?, String::new(), String::new()));
        match with_interval(figure).or_else(alone) {
            Some((value, low, high)) => (value, low, high, cell[..cell.len() - figure.len()].to_owned()),
            None if ["–", "—"].contains(&cell.as_str()) => Default::default(),
            None => (cell.clone(), String::new(), String::new(), String::new()),
        }
    };
    let (values, lows, highs, marks) = cells.iter().map(split).multiunzip();
    let [low, high, mark] = ["low", "high", "mark"].map(|part| beside(&title, part));
    vec![(title, values), (low, lows), (high, highs), (mark, marks)]
}

/// Reads `0.3 [−0.3, +0.9]`, with or without the first number.
fn with_interval(text: &str) -> Option<(String, String, String)> {
    let (value, ends) = text.strip_suffix(']')?.split_once('[')?;
    let (low, high) = ends.split_once(", ")?;
    Some((if value.is_empty() { String::new() } else { number(value)? }, number(low)?, number(high)?))
}

/// `−1,234.5` as `-1234.5`.
fn number(text: &str) -> Option<String> {
    let plain = text.trim().trim_start_matches('+').replace('−', "-").replace(',', "");
    is_number(&plain).then_some(plain)
}

fn is_number(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let digits = digits.strip_suffix('%').unwrap_or(digits);
    digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') && digits.parse::<f64>().is_ok()
}

/// With an apostrophe before whatever a spreadsheet would take for a formula.
fn inert(text: &str) -> String {
    let text = publishable(text);
    let formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_number(&text);
    if formula { format!("'{text}") } else { text }
}
