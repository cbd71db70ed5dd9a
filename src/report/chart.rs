//! Charts as data. `crate::chart` draws them.

use serde::{Deserialize, Serialize};

use super::address::Link;
use super::text::Ink;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Chart {
    /// Names the chart for screen readers and exports.
    pub name: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    pub guides: Vec<Guide>,
    pub height: Height,
    /// Charts on one screen with the same name here share their cursor.
    pub cursor: Option<String>,
    pub handle: Option<Handle>,
}

impl Chart {
    pub fn new(name: impl Into<String>, x: Axis, y: Axis, series: Vec<Series>) -> Self {
        Self { name: name.into(), x, y, series, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Height {
    /// One row of marks over an x axis, with no y axis.
    Strip,
    Short,
    #[default]
    Regular,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub title: String,
    /// Fitted to the visible series when absent.
    pub range: Option<(f64, f64)>,
    pub ticks: Ticks,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Ticks {
    #[default]
    Linear,
    /// Whole numbers only.
    Whole,
    Logarithmic,
    /// Names for the positions 0, 1, 2, ...
    Named(Vec<String>),
}

impl Axis {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), ..self }
    }

    pub fn ticks(self, ticks: Ticks) -> Self {
        Self { ticks, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// Series with one name share a legend entry. An empty name stays out of the legend.
    pub name: String,
    pub ink: Ink,
    pub shape: Shape,
    pub points: Vec<Point>,
}

impl Series {
    pub fn new(name: impl Into<String>, ink: Ink, shape: Shape, points: impl IntoIterator<Item = Point>) -> Self {
        Self { name: name.into(), ink, shape, points: points.into_iter().collect() }
    }
}

/// Lines shade their points' `y_ends` as a band; dots draw both kinds of ends as whiskers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    Line,
    Dashed,
    LineWithDots,
    Dots,
    /// From zero up to `y`, across `x_ends`.
    Bars,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub x_ends: Option<(f64, f64)>,
    pub y_ends: Option<(f64, f64)>,
    /// Added to the read-out, such as `120 items`.
    pub note: String,
    pub link: Option<Link>,
}

impl Point {
    pub fn at(x: f64, y: f64) -> Self {
        Self { x, y, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Guide {
    /// The line y = x.
    Diagonal,
    Horizontal(f64),
    Vertical(f64),
    /// A shaded stretch of the x axis. An end may be infinite.
    Zone {
        from: f64,
        to: f64,
        ink: Ink,
        label: String,
    },
}

/// A vertical line that the reader drags; its x goes into the address under `key`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handle {
    pub key: String,
    pub x: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeatMap {
    pub name: String,
    pub x_title: String,
    pub y_title: String,
    /// What the colour measures.
    pub value_title: String,
    pub columns: Vec<String>,
    /// From the top.
    pub rows: Vec<String>,
    /// Row by row. NaN is a cell with no value.
    pub values: Vec<f32>,
    pub range: (f64, f64),
    /// Low is bad and high is good, instead of faint to strong.
    pub judged: bool,
    /// Empty, or where a click on each column leads.
    pub column_links: Vec<Link>,
}
