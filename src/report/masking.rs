//! The last step before anything is drawn: no API key is shown, whichever file, name or message it came in.

use std::borrow::Cow;

use super::chart::{Axis, Chart, HeatMap, Ticks};
use super::screen::{Block, Card, Choice, Control, Figure, RailEntry, RailSection, Screen};
use super::table::{Cell, Column, ListRow, Mark};
use super::text::{Span, Text};
use crate::run::secrets::without_keys;

/// Masks the keys in all that is shown. Links stay as they are, since they have to find what they name.
pub trait Mask {
    fn mask(&mut self);

    fn masked(mut self) -> Self
    where
        Self: Sized,
    {
        self.mask();
        self
    }
}

impl Mask for String {
    fn mask(&mut self) {
        if let Cow::Owned(masked) = without_keys(self) {
            *self = masked;
        }
    }
}

impl<T: Mask> Mask for Vec<T> {
    fn mask(&mut self) {
        self.iter_mut().for_each(T::mask);
    }
}

impl<T: Mask> Mask for Option<T> {
    fn mask(&mut self) {
        self.iter_mut().for_each(T::mask);
    }
}

fn all(parts: &mut [&mut dyn Mask]) {
    parts.iter_mut().for_each(|part| part.mask());
}

/// Each type with its fields that hold text.
macro_rules! mask_fields {
    ($($kind:ty: $($field:tt),+;)+) => {
        $(impl Mask for $kind {
            fn mask(&mut self) {
                $(self.$field.mask();)+
            }
        })+
    };
}

mask_fields! {
    Screen: summary, rail, controls, cards;
    RailSection: title, entries;
    RailEntry: title, notes, members;
    (Text, String): 0, 1;
    Choice: label;
    Card: title, blocks;
    Figure: label, value, remark;
    Column: title;
    ListRow: cells;
    HeatMap: name, x_title, y_title, value_title, columns, rows;
    Text: 0;
    Span: text, hint;
}

impl Mask for Block {
    fn mask(&mut self) {
        match self {
            Self::Paragraph(text) | Self::Caption(text) | Self::Warning(text) => text.mask(),
            Self::Controls(controls) => controls.mask(),
            Self::Figures(figures) => figures.mask(),
            Self::Table(table) => all(&mut [&mut table.name, &mut table.columns, &mut table.rows]),
            Self::LongList(list) => all(&mut [&mut list.name, &mut list.columns, &mut list.first_rows]),
            Self::Chart(chart) => chart.mask(),
            Self::HeatMap(map) => map.mask(),
            Self::Passage { label, body, .. } => all(&mut [label, body]),
            Self::Columns(columns) => columns.mask(),
            Self::Fold { title, blocks } => all(&mut [title, blocks]),
        }
    }
}

impl Mask for Control {
    fn mask(&mut self) {
        match self {
            Self::Menu { label, choices } | Self::Switch { label, choices } => all(&mut [label, choices]),
            // The value is what the reader is typing.
            Self::Field(field) => all(&mut [&mut field.label, &mut field.placeholder, &mut field.unit]),
            Self::Button { face, label, .. } => all(&mut [face, label]),
            Self::Chip { label, .. } => label.mask(),
        }
    }
}

impl Mask for Cell {
    fn mask(&mut self) {
        all(&mut [&mut self.text, &mut self.detail]);
        if let Some(Mark::Bars(segments)) = &mut self.mark {
            segments.iter_mut().for_each(|segment| segment.label.mask());
        }
    }
}

impl Mask for Chart {
    fn mask(&mut self) {
        all(&mut [&mut self.name, &mut self.x, &mut self.y]);
        for series in &mut self.series {
            series.name.mask();
            series.points.iter_mut().for_each(|point| point.note.mask());
        }
    }
}

impl Mask for Axis {
    fn mask(&mut self) {
        self.title.mask();
        if let Ticks::Named(names) = &mut self.ticks {
            names.mask();
        }
    }
}
