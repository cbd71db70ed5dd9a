//! One chart or table as a file of its own.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{csv, latex, svg};
use crate::chart::frame::Viewing;
use crate::report::chart::{Chart, HeatMap};
use crate::report::document::markdown;
use crate::report::table::Table;

const LONGEST_NAME: usize = 60;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Exhibit {
    Chart(Chart, Viewing),
    HeatMap(HeatMap),
    Table(Table, Notation),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Notation {
    Csv,
    Markdown,
    Latex,
}

impl Exhibit {
    /// A file name that is safe on any system, and the media type.
    pub fn file(&self) -> (String, &'static str) {
        let (name, extension, mime) = match self {
            Self::Chart(Chart { name, .. }, _) | Self::HeatMap(HeatMap { name, .. }) => (name, "svg", "image/svg+xml"),
            Self::Table(table, Notation::Csv) => (&table.name, "csv", "text/csv"),
            Self::Table(table, Notation::Markdown) => (&table.name, "md", "text/markdown"),
            Self::Table(table, Notation::Latex) => (&table.name, "tex", "application/x-tex"),
        };
        let name: String = name.chars().take(LONGEST_NAME).flat_map(char::to_lowercase).collect();
        let words = name.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
        (format!("{}.{extension}", std::iter::once("abreast").chain(words).format("-")), mime)
    }

    pub fn bytes(&self) -> Result<Vec<u8>, String> {
        match self {
            Self::Chart(chart, viewing) => svg::chart(chart, viewing).map(String::into_bytes),
            Self::HeatMap(map) => svg::heat_map(map).map(String::into_bytes),
            Self::Table(table, Notation::Csv) => csv::table(table),
            Self::Table(table, Notation::Markdown) => Ok((markdown::table(table) + "\n").into_bytes()),
            Self::Table(table, Notation::Latex) => Ok(latex::table(table).into_bytes()),
        }
    }
}
