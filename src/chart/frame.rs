//! Where a chart's plot lies in its picture, and what its axes span.

use serde::{Deserialize, Serialize};

use super::names;
use super::pen::{Spot, shorten, text_width};
use super::ruler::{Ruler, Tick, WIDEST_NAME};
use crate::report::chart::{Axis, Chart, Guide, Height, Point, Series, Shape, Ticks};

/// What the reader has done to a chart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Viewing {
    /// Names of series.
    pub hidden: Vec<String>,
    pub x: Option<(f64, f64)>,
    pub y: Option<(f64, f64)>,
}

impl Viewing {
    /// The series in sight, with their positions in the chart.
    pub fn series<'a>(&'a self, chart: &'a Chart) -> impl Iterator<Item = (usize, &'a Series)> {
        chart.series.iter().enumerate().filter(|(_, series)| !self.hidden.contains(&series.name))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub size: (f64, f64),
    pub x: Ruler,
    pub y: Ruler,
    pub x_ticks: Vec<Tick>,
    pub y_ticks: Vec<Tick>,
}

impl Frame {
    pub fn of(chart: &Chart, viewing: &Viewing, width: f64) -> Self {
        let height = match chart.height {
            Height::Strip => 96.0,
            Height::Short => 190.0,
            Height::Regular => (width * 0.52).clamp(230.0, 320.0).round(),
        };
        let points = || viewing.series(chart).flat_map(|(_, series)| &series.points);
        let guides = || chart.guides.iter();

        let xs = points().flat_map(|point| with_ends(point.x, point.x_ends)).chain(guides().flat_map(guide_xs));
        let x = fit(&chart.x, viewing.x, xs.chain(chart.handle.iter().map(|handle| handle.x)));

        let ys = points().filter(|point| x.holds(point.x)).flat_map(|point| with_ends(point.y, point.y_ends));
        let levels = guides().filter_map(|guide| if let Guide::Horizontal(y) = guide { Some(*y) } else { None });
        let floor = viewing.series(chart).any(|(_, series)| series.shape == Shape::Bars).then_some(0.0);
        let y = fit(&chart.y, viewing.y, ys.chain(levels).chain(floor));

        Self::around((&chart.x, x), (&chart.y, y), (width, height), (chart.height != Height::Strip).then_some(36.0))
    }

    /// Gives the rulers the room that the labels leave. Without `y_spacing` there is no y axis.
    pub(super) fn around(x: (&Axis, Ruler), y: (&Axis, Ruler), size: (f64, f64), y_spacing: Option<f64>) -> Self {
        let title_room = |axis: &Axis| if axis.title.is_empty() { 0.0 } else { 19.0 };
        let y_ruler = Ruler { ends: (size.1 - 23.0 - title_room(x.0), 9.0), ..y.1 };
        let mut y_ticks =
            y_spacing.map_or_else(Vec::new, |spacing| y_ruler.ticks(&to_fit(&y.0.ticks, size.0 * 0.28), spacing));
        for tick in &mut y_ticks {
            tick.label = shorten(&tick.label, size.0 * 0.28);
        }
        let labels = y_ticks.iter().map(|tick| text_width(&tick.label)).fold(0.0, f64::max);
        let left = (labels + 10.0 + y_spacing.map_or(4.0, |_| title_room(y.0))).round();
        let x_ruler = Ruler { ends: (left, (size.0 - 14.0).max(left + 1.0)), ..x.1 };
        Self { size, x_ticks: x_ruler.ticks_across(&to_fit(&x.0.ticks, WIDEST_NAME)), y_ticks, x: x_ruler, y: y_ruler }
    }

    pub fn spot(&self, x: f64, y: f64) -> Spot {
        (self.x.pixel(x), self.y.pixel(y))
    }

    pub fn can_place(&self, point: &Point) -> bool {
        self.x.can_place(point.x) && self.y.can_place(point.y)
    }

    pub fn holds(&self, point: &Point) -> bool {
        self.x.holds(point.x) && self.y.holds(point.y)
    }
}

fn with_ends(value: f64, ends: Option<(f64, f64)>) -> [f64; 3] {
    let (low, high) = ends.unwrap_or((value, value));
    [value, low, high]
}

fn guide_xs(guide: &Guide) -> Vec<f64> {
    match guide {
        Guide::Vertical(x) => vec![*x],
        Guide::Zone { from, to, .. } => vec![*from, *to],
        Guide::Diagonal | Guide::Horizontal(_) => Vec::new(),
    }
}

/// The zoom, else the axis's own range, else the values with a little air.
fn fit(axis: &Axis, zoom: Option<(f64, f64)>, values: impl Iterator<Item = f64>) -> Ruler {
    let logarithmic = axis.ticks == Ticks::Logarithmic;
    let unit = Ruler { low: 1.0, high: 10.0, ends: (0.0, 1.0), logarithmic };
    let usable = |&(low, high): &(f64, f64)| unit.can_place(low) && unit.can_place(high) && low < high;
    let (low, high) = zoom.filter(usable).or(axis.range.filter(usable)).unwrap_or_else(|| {
        if let Ticks::Named(names) = &axis.ticks {
            return (-0.5, names.len().max(1) as f64 - 0.5);
        }
        let placed = values.filter(|value| unit.can_place(*value)).map(|value| (value, value));
        match placed.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) {
            Some((low, high)) if low < high => {
                let tight = Ruler { low, high, ..unit };
                (if low >= 0.0 { tight.value(-0.04).max(0.0) } else { tight.value(-0.04) }, tight.value(1.04))
            }
            Some((only, _)) if logarithmic => (only / 2.0, only * 2.0),
            Some((only, _)) => (only - only.abs().max(1.0) / 2.0, only + only.abs().max(1.0) / 2.0),
            None => (f64::from(u8::from(logarithmic)), 10.0),
        }
    });
    Ruler { low, high, ..unit }
}

/// Names that are wider than `room` first lose what they all share.
fn to_fit(ticks: &Ticks, room: f64) -> Ticks {
    match ticks {
        Ticks::Named(all) if all.iter().any(|name| text_width(name) > room) => Ticks::Named(names::differences(all)),
        _ => ticks.clone(),
    }
}
