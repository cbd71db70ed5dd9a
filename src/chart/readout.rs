//! Which point a pointer or a key picks, and what is said about it.

use super::frame::{Frame, Viewing};
use super::pen::Spot;
use super::plot::is_line;
use super::ruler::Ruler;
use crate::order::PutInOrder;
use crate::report::chart::{Axis, Chart, Height, Point, Series, Shape};
use crate::report::text::Ink;

const MOST_ENTRIES: usize = 6;

/// A point, by its positions in the chart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick {
    pub series: usize,
    pub point: usize,
}

impl Pick {
    pub fn find(self, chart: &Chart) -> Option<(&Series, &Point)> {
        let series = chart.series.get(self.series)?;
        Some((series, series.points.get(self.point)?))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Readout {
    pub title: String,
    pub spot: Spot,
    /// The picked point, and the nearest lines at the same x, from the top.
    pub entries: Vec<Entry>,
    pub left_out: usize,
    pub note: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    pub ink: Ink,
    pub value: String,
    pub spot: Spot,
    pub picked: bool,
}

/// The points of a chart that are in sight.
pub struct Sight<'a> {
    pub chart: &'a Chart,
    pub viewing: &'a Viewing,
    pub frame: &'a Frame,
}

impl Sight<'_> {
    /// On lines and bars the pointer follows the x axis; among dots it goes to the closest.
    pub fn nearest(&self, (x, y): Spot) -> Option<Pick> {
        least(self.points().map(|(pick, series, point)| {
            let spot = self.frame.spot(point.x, point.y);
            let (across, up) = ((spot.0 - x).abs(), (spot.1 - y).abs());
            (pick, if series.shape == Shape::Dots { across.hypot(up) } else { across + up * 0.2 })
        }))
    }

    pub fn nearest_to_x(&self, x: f64) -> Option<Pick> {
        least(self.points().map(|(pick, _, point)| (pick, (point.x - x).abs())))
    }

    /// The next point of the same series to the right, or to the left.
    pub fn along(&self, from: Pick, rightwards: bool) -> Option<Pick> {
        let here = (from.find(self.chart)?.1.x, from.point);
        let places = self.points().filter(|(pick, ..)| pick.series == from.series);
        let places = places.map(|(pick, _, point)| (point.x, pick.point));
        let order = |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        let (_, point) = if rightwards {
            places.filter(|place| *place > here).min_by(order)
        } else {
            places.filter(|place| *place < here).max_by(order)
        }?;
        Some(Pick { point, ..from })
    }

    /// The point at about the same x in the next series, or in the one before.
    pub fn across(&self, from: Pick, forwards: bool) -> Option<Pick> {
        let x = from.find(self.chart)?.1.x;
        let others = self.points().map(|(pick, ..)| pick.series);
        let series = if forwards {
            others.filter(|series| *series > from.series).min()
        } else {
            others.filter(|series| *series < from.series).max()
        }?;
        let points = self.points().filter(|(pick, ..)| pick.series == series);
        least(points.map(|(pick, _, point)| (pick, (point.x - x).abs())))
    }

    pub fn read(&self, pick: Pick) -> Option<Readout> {
        let (_, series, point) = self.points().find(|(other, ..)| *other == pick)?;
        let (chart, frame) = (self.chart, self.frame);
        let spot = frame.spot(point.x, point.y);
        let x = with_ends(&frame.x, &chart.x, point.x, point.x_ends);
        let entry = |series: &Series, point: &Point, picked| Entry {
            name: if series.name.is_empty() { chart.y.title.clone() } else { series.name.clone() },
            ink: series.ink,
            value: match chart.height {
                Height::Strip => x.clone(),
                _ => with_ends(&frame.y, &chart.y, point.y, point.y_ends),
            },
            spot: frame.spot(point.x, point.y),
            picked,
        };
        let mut entries = vec![entry(series, point, true)];
        if series.shape != Shape::Dots {
            let beside = self.points().filter(|(other, other_series, other_point)| {
                other.series != pick.series
                    && !other_series.name.is_empty()
                    && is_line(other_series.shape) == is_line(series.shape)
                    && other_point.x == point.x
            });
            entries.extend(beside.map(|(_, series, point)| entry(series, point, false)));
        }
        entries.order_by(|a, b| (a.spot.1 - spot.1).abs().total_cmp(&(b.spot.1 - spot.1).abs()));
        let left_out = entries.len().saturating_sub(MOST_ENTRIES);
        entries.truncate(MOST_ENTRIES);
        entries.order_by(|a, b| a.spot.1.total_cmp(&b.spot.1));
        let title = match chart.height {
            Height::Strip => chart.x.title.clone(),
            _ if chart.x.title.is_empty() => x,
            _ => format!("{}: {x}", chart.x.title),
        };
        Some(Readout { title, spot, entries, left_out, note: point.note.clone() })
    }

    fn points(&self) -> impl Iterator<Item = (Pick, &Series, &Point)> {
        self.viewing.series(self.chart).flat_map(move |(position, series)| {
            let held = series.points.iter().enumerate().filter(move |(_, point)| self.frame.holds(point));
            held.map(move |(index, point)| (Pick { series: position, point: index }, series, point))
        })
    }
}

fn least(distances: impl Iterator<Item = (Pick, f64)>) -> Option<Pick> {
    distances.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(pick, _)| pick)
}

/// `0.54 [0.52, 0.56]`.
pub(super) fn with_ends(ruler: &Ruler, axis: &Axis, value: f64, ends: Option<(f64, f64)>) -> String {
    let describe = |value| ruler.describe(&axis.ticks, value);
    match ends {
        Some((low, high)) if low <= high => format!("{} [{}, {}]", describe(value), describe(low), describe(high)),
        _ => describe(value),
    }
}
