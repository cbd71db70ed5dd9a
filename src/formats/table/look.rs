//! A look at the first rows of a table, from which its columns' roles are told.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::sheet::Sheet;
use super::values::{self, Mark, Value};
use crate::files::cells::Cell;
use crate::files::{Result, Source};
use crate::formats::{Job, Urgency};

const SAMPLE_ROWS: usize = 5_000;
const SAMPLE_BYTES: usize = 8 << 20;
const PREVIEW_ROWS: usize = 5;
const PREVIEW_BYTES: usize = 60;

#[derive(Clone, Serialize, Deserialize)]
pub struct Sample {
    pub sheet: Sheet,
    pub profiles: Vec<Profile>,
    pub preview: Vec<Vec<String>>,
}

/// What a column's cells are like.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Profile {
    filled: usize,
    numeric: usize,
    verdicts: usize,
    /// Some verdict is a word such as `pass`.
    pub graded: bool,
    has_errors: bool,
    /// Some number is outside 0 to 1.
    pub beyond_unit: bool,
    fractional: bool,
    pub points: bool,
    pub commas: bool,
    /// A cell such as `1,234`, which has two readings.
    pub ambiguous: Option<String>,
    bytes: usize,
}

impl Profile {
    fn add(&mut self, cell: Cell) {
        let value = values::read(cell, None);
        self.has_errors |= value == Value::Failed;
        if matches!(value, Value::Missing | Value::Failed) {
            return;
        }
        self.filled += 1;
        self.bytes += cell.text().len();
        self.numeric += usize::from(value != Value::Unreadable);
        self.verdicts += usize::from(matches!(value, Value::Verdict(_)));
        self.graded |= matches!(value, Value::Verdict(_)) && !values::is_yes_or_no(&cell.trimmed());
        if let Value::Number(number) | Value::Share(number) = value {
            self.beyond_unit |= !(0.0..=1.0).contains(&number);
            self.fractional |= number.fract() != 0.0;
            let mark = values::telling_mark(cell);
            self.points |= mark == Some(Mark::Point);
            self.commas |= mark == Some(Mark::Comma);
        } else if value == Value::Ambiguous {
            (self.beyond_unit, self.fractional) = (true, true);
            self.ambiguous.get_or_insert_with(|| cell.trimmed().into_owned());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.filled == 0
    }

    pub fn has_only_errors(&self) -> bool {
        self.is_empty() && self.has_errors
    }

    /// Mostly numbers or verdicts. A few stray words do not make it text.
    pub fn is_numeric(&self) -> bool {
        self.numeric * 2 > self.filled
    }

    pub fn is_counting(&self) -> bool {
        self.filled > 0 && self.numeric == self.filled && self.verdicts == 0 && !self.fractional
    }

    /// Short enough for a tag.
    pub fn is_short(&self) -> bool {
        self.bytes <= self.filled * PREVIEW_BYTES
    }
}

#[derive(Serialize, Deserialize)]
pub struct Look {
    /// All rows, since JSON may bring up a field late.
    pub thorough: bool,
}

impl Job for Look {
    type Output = Vec<Sample>;
    const URGENCY: Urgency = Urgency::Scores;

    fn run(self, source: &Source) -> Result<Vec<Sample>> {
        let samples = Sheet::all_in(source)?.into_iter().map(|sheet| self.sample(source, sheet));
        // JSON without a single record is no table.
        samples.filter_ok(|sample| !sample.sheet.columns.is_empty()).collect()
    }

    fn wants(&self, file: &crate::files::File) -> std::ops::Range<u64> {
        file.stored.start..file.stored.end.min(file.stored.start + (1 << 20))
    }
}

impl Look {
    fn sample(&self, source: &Source, mut sheet: Sheet) -> Result<Sample> {
        let (mut profiles, mut preview) = (Vec::<Profile>::new(), Vec::new());
        let (mut rows, mut bytes) = (0, 0);
        sheet.scan(source, &|_| true, &mut |place, cells| {
            profiles.resize(profiles.len().max(cells.len()), Profile::default());
            profiles.iter_mut().zip(cells.iter()).for_each(|(profile, cell)| profile.add(cell));
            if preview.len() < PREVIEW_ROWS {
                preview.push(cells.iter().map(|cell| excerpt(&cell.trimmed())).collect());
            }
            (rows, bytes) = (rows + 1, bytes + place.length as usize);
            Ok(self.thorough || (rows < SAMPLE_ROWS && bytes < SAMPLE_BYTES))
        })?;
        profiles.resize(sheet.columns.len(), Profile::default());
        Ok(Sample { sheet, profiles, preview })
    }
}

pub fn excerpt(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(PREVIEW_BYTES)];
    format!("{}{}", start.replace(['\r', '\n'], " "), if start.len() < text.len() { "…" } else { "" })
}
