//! Tables, whose cells can hold a small drawing beside their text.

use serde::{Deserialize, Serialize};

use super::address::Link;
use super::text::{Ink, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// Names the table for screen readers and exports.
    pub name: String,
    pub columns: Vec<Column>,
    /// The first cell of a row names it.
    pub rows: Vec<Vec<Cell>>,
    /// A matrix of equal, narrow cells, with its column titles turned upright when there are many.
    pub grid: bool,
    /// If it is long, the page starts with only its first rows.
    pub abridged: bool,
}

impl Table {
    pub fn new(name: impl Into<String>, columns: Vec<Column>, rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        Self { name: name.into(), columns, rows: rows.into_iter().collect(), ..Self::default() }
    }

    pub fn abridged(self) -> Self {
        Self { abridged: true, ..self }
    }

    pub fn grid(self) -> Self {
        Self { grid: true, ..self }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub title: Text,
    pub kind: ColumnKind,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ColumnKind {
    #[default]
    Words,
    Numbers,
    /// Takes the spare width and draws each cell's mark on one scale. The cell's text is its read-out, and what
    /// exports print.
    Plot(Scale),
}

impl Column {
    pub fn words(title: impl Into<Text>) -> Self {
        Self { title: title.into(), kind: ColumnKind::Words }
    }

    pub fn numbers(title: impl Into<Text>) -> Self {
        Self { title: title.into(), kind: ColumnKind::Numbers }
    }

    pub fn plot(title: impl Into<Text>, scale: Scale) -> Self {
        Self { title: title.into(), kind: ColumnKind::Plot(scale) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
    /// Where a vertical line goes through every row.
    pub reference: Option<f64>,
}

impl Scale {
    /// Holds all finite `values` and the reference, with a little air.
    pub fn around(values: impl IntoIterator<Item = f64>, reference: Option<f64>) -> Self {
        let finite = values.into_iter().chain(reference).filter(|value| value.is_finite());
        let (low, high) =
            finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        let air = if high > low { (high - low) * 0.04 } else { 1.0 };
        Self { low: low - air, high: high + air, reference }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub text: Text,
    /// A second, smaller line.
    pub detail: Text,
    /// What the column sorts by. A column with no values sorts by its text.
    pub value: Option<f64>,
    pub mark: Option<Mark>,
}

impl Cell {
    pub fn number(value: f64, text: impl Into<Text>) -> Self {
        Self { text: text.into(), value: Some(value), ..Self::default() }
    }

    pub fn detail(self, detail: impl Into<Text>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    pub fn mark(self, mark: Mark) -> Self {
        Self { mark: Some(mark), ..self }
    }
}

impl<T: Into<Text>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mark {
    /// A dot with whiskers, in a plot column.
    Interval { value: f64, ends: Option<(f64, f64)>, ink: Ink },
    /// Segments laid end to end from zero, in a plot column.
    Bars(Vec<Segment>),
    /// A wash behind the text, with a strength from 0 to 1, in any column.
    Wash { ink: Ink, strength: f64 },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub length: f64,
    pub ink: Ink,
    pub label: String,
    pub link: Option<Link>,
}

/// A table too long to send. The page asks the engine for the rows that are in sight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LongList {
    pub name: String,
    /// Changes when the rows do, so the page knows when to keep its scroll position and its fetched rows.
    pub identity: u64,
    pub columns: Vec<Column>,
    pub length: usize,
    /// The row to highlight and keep in sight.
    pub selected: Option<usize>,
    /// The rows from the top, so that the list is never drawn empty.
    pub first_rows: Vec<ListRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListRow {
    pub cells: Vec<Cell>,
    pub link: Link,
}
