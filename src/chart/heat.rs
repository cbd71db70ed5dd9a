//! Draws a heat map, and finds the cell at a spot.

use itertools::Itertools;
use plotters_backend::DrawingBackend;

use super::axes;
use super::frame::Frame;
use super::palette::{Rgb, Theme};
use super::pen::{Drawn, Paint, Pen, Spot};
use super::ruler::Ruler;
use crate::report::chart::{Axis, HeatMap, Ticks};

/// Past this many patches, neighbouring columns are drawn as their mean.
const MOST_PATCHES: usize = 16_000;

/// Counted from the top left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub row: usize,
    pub column: usize,
}

pub fn frame(map: &HeatMap, width: f64) -> Frame {
    let rows = map.rows.len().max(1) as f64;
    let height = (rows * (360.0 / rows).clamp(15.0, 28.0)).min(780.0).round() + 51.0;
    let axis = |title: &str, names: &[String]| Axis::new(title).ticks(Ticks::Named(names.to_vec()));
    let across = Ruler::linear(-0.5, map.columns.len().max(1) as f64 - 0.5, (0.0, 1.0));
    let upwards: Vec<String> = map.rows.iter().rev().cloned().collect();
    let y = (&axis(&map.y_title, &upwards), Ruler::linear(-0.5, rows - 0.5, (0.0, 1.0)));
    Frame::around((&axis(&map.x_title, &map.columns), across), y, (width, height), Some(14.0))
}

pub fn value(map: &HeatMap, place: Place) -> Option<f64> {
    let value = map.values.get(place.row * map.columns.len() + place.column)?;
    value.is_finite().then_some(f64::from(*value))
}

pub fn place_at(map: &HeatMap, frame: &Frame, (x, y): Spot) -> Option<Place> {
    let (column, upwards) = (frame.x.value(x), frame.y.value(y));
    let place = Place { row: (frame.y.high - upwards) as usize, column: (column + 0.5) as usize };
    let inside = frame.x.holds(column) && frame.y.holds(upwards);
    (inside && place.row < map.rows.len() && place.column < map.columns.len()).then_some(place)
}

/// The top left corner of a cell.
pub fn corner(frame: &Frame, place: Place) -> Spot {
    let (x, y) = frame.spot(place.column as f64 - 0.5, frame.y.high - place.row as f64);
    (x.round(), y.round())
}

/// A rectangle of one colour, from its top left corner to its bottom right.
pub struct Patch {
    pub from: Spot,
    pub to: Spot,
    pub colour: Rgb,
}

/// The paper, and then the cells. A cell with no value stays blank.
pub fn patches<'a>(map: &'a HeatMap, frame: &'a Frame, theme: Theme) -> impl Iterator<Item = Patch> + 'a {
    let (rows, columns) = (map.rows.len(), map.columns.len());
    let patches = (MOST_PATCHES / rows.max(1)).min(frame.x.length() as usize).max(1);
    let merged = columns.div_ceil(patches).max(1);
    let roomy = |ruler: &Ruler, cells: usize| f64::from(u8::from(ruler.length() >= 12.0 * cells as f64));
    let gap = (roomy(&frame.x, columns), roomy(&frame.y, rows));
    let span = if map.range.1 > map.range.0 { map.range.1 - map.range.0 } else { 1.0 };
    let cells = (0..rows).cartesian_product((0..columns).step_by(merged)).filter_map(move |(row, column)| {
        let end = (column + merged).min(columns);
        let known = (column..end).filter_map(|column| value(map, Place { row, column }));
        let (sum, count) = known.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
        let (from, to) = (corner(frame, Place { row, column }), corner(frame, Place { row: row + 1, column: end }));
        let colour = (count > 0.0).then(|| theme.heat((sum / count - map.range.0) / span, map.judged))?;
        Some(Patch { from, to: (to.0 - gap.0, to.1 - gap.1), colour })
    });
    std::iter::once(Patch { from: (0.0, 0.0), to: frame.size, colour: theme.paper() }).chain(cells)
}

/// Draws at `pen::UNITS` to the pixel.
pub fn draw<B: DrawingBackend>(backend: &mut B, map: &HeatMap, frame: &Frame, theme: Theme) -> Drawn<B> {
    for Patch { from, to, colour } in patches(map, frame, theme) {
        Pen(backend).rectangle(from, to, Paint(colour, 1.0))?;
    }
    draw_axes(backend, map, frame, theme)
}

pub fn draw_axes<B: DrawingBackend>(backend: &mut B, map: &HeatMap, frame: &Frame, theme: Theme) -> Drawn<B> {
    axes::draw(&mut Pen(backend), frame, (&map.x_title, &map.y_title), theme)
}
