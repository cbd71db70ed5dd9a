//! Draws a chart: grid, guides, bands, lines, dots and bars.

use plotters_backend::DrawingBackend;

use super::axes;
use super::frame::{Frame, Viewing};
use super::palette::{Marker, Theme};
use super::pen::{Align, Drawn, Paint, Pen, Spot, shorten, text_width};
use crate::order::PutInOrder;
use crate::report::chart::{Chart, Guide, Height, Point, Series, Shape};
use crate::report::text::Ink;

/// More bands than this hide the lines; then only the spotlit series has its band.
const MOST_BANDS: usize = 12;
/// How far marks may reach past the plot, so that a dot on the edge stays whole.
const OVERHANG: f64 = 5.0;
const DASHED: &[f64] = &[5.0, 4.0];

pub struct Plot<'a> {
    pub chart: &'a Chart,
    pub viewing: &'a Viewing,
    pub frame: &'a Frame,
    pub theme: Theme,
    /// The name of the series to bring forward, fading the others.
    pub spotlight: Option<&'a str>,
}

/// The dashes of a series' line; none for a solid one.
pub fn dashes(shape: Shape, ink: Ink) -> &'static [f64] {
    if shape == Shape::Dashed { DASHED } else { Marker::of(ink).dashes() }
}

pub fn is_line(shape: Shape) -> bool {
    matches!(shape, Shape::Line | Shape::Dashed | Shape::LineWithDots)
}

impl Plot<'_> {
    /// Draws at `pen::UNITS` to the pixel.
    pub fn draw<B: DrawingBackend>(&self, backend: &mut B) -> Drawn<B> {
        let pen = &mut Pen(backend);
        let (frame, paper) = (self.frame, Paint(self.theme.paper(), 1.0));
        let ((left, right), (bottom, top), (width, height)) = (frame.x.ends, frame.y.ends, frame.size);
        pen.rectangle((0.0, 0.0), frame.size, paper)?;
        for y in frame.y_ticks.iter().map(|tick| frame.y.pixel(tick.value)).chain([bottom]) {
            pen.line(&[(left, crisp(y)), (right, crisp(y))], Paint(self.theme.grid(), 1.0), 1.0, &[])?;
        }
        self.chart.guides.iter().try_for_each(|guide| self.guide(pen, guide))?;

        let mut shown: Vec<&Series> = self.viewing.series(self.chart).map(|(_, series)| series).collect();
        shown.order_by_key(|series| self.is_spotlit(series));
        let banded = |series: &&&Series| is_line(series.shape) && series.points.iter().any(|at| at.y_ends.is_some());
        let crowded = shown.iter().filter(banded).count() > MOST_BANDS;
        for series in shown.iter().filter(banded).filter(|series| !crowded || self.is_spotlit(series)) {
            self.band(pen, series)?;
        }
        for series in shown {
            match series.shape {
                Shape::Bars => self.bars(pen, series)?,
                Shape::Dots => self.dots(pen, series)?,
                Shape::Line | Shape::Dashed | Shape::LineWithDots => self.line(pen, series, crowded)?,
            }
        }

        // Plotters' back ends cannot clip, so the margins are painted over.
        pen.rectangle((0.0, 0.0), (left - OVERHANG, height), paper)?;
        pen.rectangle((right + OVERHANG, 0.0), (width, height), paper)?;
        pen.rectangle((0.0, 0.0), (width, top - OVERHANG), paper)?;
        pen.rectangle((0.0, bottom + OVERHANG), (width, height), paper)?;
        let y_title = if self.chart.height == Height::Strip { "" } else { &self.chart.y.title };
        axes::draw(pen, frame, (&self.chart.x.title, y_title), self.theme)
    }

    fn is_spotlit(&self, series: &Series) -> bool {
        self.spotlight == Some(&series.name)
    }

    fn paint(&self, series: &Series, opacity: f64) -> Paint {
        let faded = self.spotlight.is_some() && !self.is_spotlit(series);
        Paint(self.theme.colour(series.ink), if faded { opacity * 0.18 } else { opacity })
    }

    fn guide<B: DrawingBackend>(&self, pen: &mut Pen<B>, guide: &Guide) -> Drawn<B> {
        let Frame { x, y, .. } = self.frame;
        let ((left, right), (bottom, top)) = (x.ends, y.ends);
        let muted = self.theme.colour(Ink::Muted);
        match guide {
            Guide::Diagonal => {
                let ends = [x.low.max(y.low), x.high.min(y.high)];
                pen.line(&ends.map(|end| self.frame.spot(end, end)), Paint(muted, 0.7), 1.0, DASHED)
            }
            Guide::Horizontal(level) if y.holds(*level) => {
                let level = crisp(y.pixel(*level));
                pen.line(&[(left, level), (right, level)], Paint(muted, 0.7), 1.0, DASHED)
            }
            Guide::Vertical(place) if x.holds(*place) => {
                let place = crisp(x.pixel(*place));
                pen.line(&[(place, top), (place, bottom)], Paint(muted, 0.9), 1.0, &[])
            }
            Guide::Zone { from, to, ink, label } => {
                let (from, to) = (x.confine(x.pixel(*from)), x.confine(x.pixel(*to)));
                pen.rectangle((from, top), (to, bottom), Paint(self.theme.fill(*ink), 0.13))?;
                let room = (to - from).abs() - 8.0;
                if room < text_width(label) * 0.6 {
                    return Ok(());
                }
                pen.label(
                    &shorten(label, room),
                    (from.min(to) + 7.0, top + 11.0),
                    Align::Start,
                    self.theme.colour(*ink),
                )
            }
            Guide::Horizontal(_) | Guide::Vertical(_) => Ok(()),
        }
    }

    fn band<B: DrawingBackend>(&self, pen: &mut Pen<B>, series: &Series) -> Drawn<B> {
        let edges = |point: &Point| {
            let (low, high) = point.y_ends.filter(|(low, high)| self.frame.can_place(point) && low <= high)?;
            Some((self.frame.spot(point.x, low), self.frame.spot(point.x, high)))
        };
        let edges: Vec<Option<(Spot, Spot)>> = series.points.iter().map(edges).collect();
        edges.split(Option::is_none).filter(|stretch| stretch.len() > 1).try_for_each(|stretch| {
            let stretch = || stretch.iter().flatten();
            pen.area(stretch().map(|edge| edge.0).chain(stretch().rev().map(|edge| edge.1)), self.paint(series, 0.15))
        })
    }

    /// A point with no value breaks the line.
    fn line<B: DrawingBackend>(&self, pen: &mut Pen<B>, series: &Series, crowded: bool) -> Drawn<B> {
        let paint = self.paint(series, 1.0);
        let thin = series.shape == Shape::Dashed || (crowded && !self.is_spotlit(series));
        for stretch in series.points.split(|point| !self.frame.can_place(point)) {
            let path: Vec<Spot> = stretch.iter().map(|point| self.frame.spot(point.x, point.y)).collect();
            if path.len() > 1 {
                pen.line(&path, paint, if thin { 1.5 } else { 2.0 }, dashes(series.shape, series.ink))?;
            }
            if series.shape == Shape::LineWithDots || path.len() == 1 {
                path.iter().try_for_each(|spot| pen.marker(*spot, Marker::of(series.ink), 3.0, paint))?;
            }
        }
        Ok(())
    }

    fn dots<B: DrawingBackend>(&self, pen: &mut Pen<B>, series: &Series) -> Drawn<B> {
        let (radius, whisker, opacity) = match series.points.len() {
            _ if self.chart.height == Height::Strip => (5.5, 3.5, 1.0),
            0..=60 => (4.0, 1.5, 1.0),
            61..=1000 => (2.75, 1.0, 0.6),
            _ => (1.75, 1.0, 0.4),
        };
        let paint = self.paint(series, opacity);
        for point in series.points.iter().filter(|point| self.frame.can_place(point)) {
            let ordered = |(low, high): &(f64, f64)| low < high;
            if let Some((low, high)) = point.x_ends.filter(ordered) {
                pen.line(&[self.frame.spot(low, point.y), self.frame.spot(high, point.y)], paint, whisker, &[])?;
            }
            if let Some((low, high)) = point.y_ends.filter(ordered) {
                pen.line(&[self.frame.spot(point.x, low), self.frame.spot(point.x, high)], paint, whisker, &[])?;
            }
            if self.frame.holds(point) {
                pen.marker(self.frame.spot(point.x, point.y), Marker::of(series.ink), radius, paint)?;
            }
        }
        Ok(())
    }

    fn bars<B: DrawingBackend>(&self, pen: &mut Pen<B>, series: &Series) -> Drawn<B> {
        let Frame { x, y, .. } = self.frame;
        // Bars of several series may overlap.
        let alone = self.viewing.series(self.chart).filter(|(_, other)| other.shape == Shape::Bars).count() == 1;
        let paint = Paint(self.theme.fill(series.ink), self.paint(series, if alone { 0.8 } else { 0.55 }).1);
        for point in series.points.iter().filter(|point| self.frame.can_place(point)) {
            let (from, to) = point.x_ends.unwrap_or((point.x - 0.4, point.x + 0.4));
            let (from, to) = (x.pixel(from), x.pixel(to));
            let gap = if to - from > 4.0 { 0.5 } else { 0.0 };
            pen.rectangle((from + gap, y.confine(y.pixel(0.0))), (to - gap, y.pixel(point.y)), paint)?;
        }
        Ok(())
    }
}

/// The middle of a pixel, where a hairline is sharp.
fn crisp(pixel: f64) -> f64 {
    pixel.floor() + 0.5
}
