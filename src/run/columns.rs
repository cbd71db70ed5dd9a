//! Compact columns. Each may be shorter than its table: what lies past its end is missing.

use std::ops::Range;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

/// A list of values for each row, end to end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lists<T> {
    values: Vec<T>,
    ends: Vec<u32>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { values: Vec::new(), ends: Vec::new() }
    }
}

impl<T: Copy> Lists<T> {
    pub fn get(&self, row: usize) -> &[T] {
        self.values.get(span(&self.ends, row)).unwrap_or_default()
    }

    /// Adds to the list of `row`. Later rows must still be empty.
    pub fn extend(&mut self, row: usize, values: &[T]) {
        if !values.is_empty() {
            self.ends.resize(row + 1, self.values.len() as u32);
            self.values.extend_from_slice(values);
            self.ends[row] = self.values.len() as u32;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }
}

#[inline]
fn span(ends: &[u32], row: usize) -> Range<usize> {
    ends.get(row).map_or(0..0, |&end| row.checked_sub(1).map_or(0, |before| ends[before] as usize)..end as usize)
}

/// A text for each row, end to end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Strings {
    text: String,
    ends: Vec<u32>,
}

impl Strings {
    #[inline]
    pub fn get(&self, row: usize) -> &str {
        self.text.get(span(&self.ends, row)).unwrap_or_default()
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }
}

/// A text for each row, from a set that is usually small.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Labels {
    names: IndexSet<String, foldhash::fast::FixedState>,
    /// One more than the position in `names`; 0 is no label.
    codes: Vec<u32>,
}

impl Labels {
    pub fn get(&self, row: usize) -> Option<&str> {
        self.code(row).map(|code| self.name(code))
    }

    /// The label's position in `names`.
    #[inline]
    pub fn code(&self, row: usize) -> Option<usize> {
        (*self.codes.get(row)? as usize).checked_sub(1)
    }

    pub fn name(&self, code: usize) -> &str {
        self.names.get_index(code).map_or("", String::as_str)
    }

    pub fn code_of(&self, label: &str) -> Option<usize> {
        self.names.get_index_of(label)
    }

    /// Gives a label its code without using it yet.
    pub fn declare(&mut self, label: &str) -> usize {
        self.code_of(label).unwrap_or_else(|| self.names.insert_full(label.to_owned()).0)
    }

    pub fn set(&mut self, row: usize, label: &str) {
        let code = self.declare(label);
        self.set_code(row, code);
    }

    pub fn set_code(&mut self, row: usize, code: usize) {
        set_at(&mut self.codes, row, code as u32 + 1, 0);
    }

    /// In the order in which they were first met.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }
}

/// A number for each row.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Numbers(Vec<f64>);

impl Numbers {
    /// NaN and the infinities are no values.
    #[inline]
    pub fn get(&self, row: usize) -> Option<f64> {
        self.0.get(row).copied().filter(|value| value.is_finite())
    }

    pub fn set(&mut self, row: usize, value: f64) {
        set_at(&mut self.0, row, value, f64::NAN);
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.0.iter().copied().filter(|value| value.is_finite())
    }
}

impl FromIterator<Option<f64>> for Numbers {
    fn from_iter<I: IntoIterator<Item = Option<f64>>>(values: I) -> Self {
        Self(values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect())
    }
}

pub(super) fn set_at<T: Copy>(column: &mut Vec<T>, row: usize, value: T, missing: T) {
    if row < column.len() {
        column[row] = value;
    } else {
        column.resize(row, missing);
        column.push(value);
    }
}
