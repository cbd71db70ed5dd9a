//! Values from a table, in a buffer that is filled again for each row or batch.

use std::borrow::Cow;
use std::ops::Range;

/// A missing value is an empty text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    Text(&'a str),
    Number(f64),
}

impl<'a> Cell<'a> {
    pub const EMPTY: Self = Self::Text("");

    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Number(number) if number.is_nan() => "".into(),
            Self::Number(number) => number.to_string().into(),
        }
    }

    pub fn trimmed(self) -> Cow<'a, str> {
        if let Self::Text(text) = self { text.trim().into() } else { self.text() }
    }

    pub fn is_blank(self) -> bool {
        match self {
            Self::Text(text) => text.trim_start().is_empty(),
            Self::Number(number) => number.is_nan(),
        }
    }

    /// A number, or a boolean as 1 or 0, where the file stores it as one.
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number),
            Self::Text(text) => text.parse::<bool>().ok().map(f64::from),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Cells {
    text: String,
    slots: Vec<Slot>,
}

#[derive(Clone, Debug)]
enum Slot {
    Text(Range<usize>),
    Number(f64),
}

impl Cells {
    pub fn clear(&mut self) {
        self.text.clear();
        self.slots.clear();
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// What lies past the end is empty.
    #[inline]
    pub fn get(&self, index: usize) -> Cell<'_> {
        match self.slots.get(index) {
            Some(Slot::Text(range)) => Cell::Text(&self.text[range.clone()]),
            Some(&Slot::Number(number)) => Cell::Number(number),
            None => Cell::EMPTY,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Cell<'_>> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The position after the last cell that holds anything.
    pub fn extent(&self) -> usize {
        (0..self.len()).rfind(|&index| !self.get(index).is_blank()).map_or(0, |last| last + 1)
    }

    pub fn set(&mut self, index: usize, cell: Cell) {
        if index >= self.len() {
            self.slots.resize(index + 1, Slot::Text(0..0));
        }
        self.slots[index] = match cell {
            Cell::Number(number) => Slot::Number(number),
            Cell::Text(text) => {
                self.text.push_str(text);
                Slot::Text(self.text.len() - text.len()..self.text.len())
            }
        };
    }

    pub fn push(&mut self, cell: Cell) {
        self.set(self.len(), cell);
    }

    pub fn push_bool(&mut self, value: bool) {
        self.push(Cell::Text(if value { "true" } else { "false" }));
    }

    /// Long ids would lose their last digits as floating-point numbers, so they become text.
    pub fn push_whole(&mut self, whole: i128) {
        if whole.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
            self.push(Cell::Number(whole as i64 as f64));
        } else {
            self.push(Cell::Text(&whole.to_string()));
        }
    }

    pub fn push_decimal(&mut self, digits: i128, scale: i32) {
        if scale == 0 { self.push_whole(digits) } else { self.push(Cell::Number(digits as f64 / 10f64.powi(scale))) }
    }
}
