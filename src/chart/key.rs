//! The legend and the colour key, drawn under a picture that leaves the page.

use itertools::Itertools;
use plotters_backend::DrawingBackend;

use super::frame::{Frame, Viewing};
use super::palette::{Marker, Theme};
use super::pen::{Align, Drawn, Paint, Pen, Spot, shorten, text_width};
use super::plot::{dashes, is_line};
use crate::report::chart::{Chart, HeatMap, Series, Shape};
use crate::report::number;
use crate::report::text::Ink;

pub const LINE_HEIGHT: f64 = 20.0;
const MARGIN: f64 = 14.0;
const SWATCH: f64 = 26.0;
const GAP: f64 = 6.0;
const RAMP: f64 = 120.0;
const SHADES: u32 = 40;

pub struct Legend<'a> {
    /// Each with its name as it fits, and the left end of its swatch.
    entries: Vec<(&'a Series, String, Spot)>,
    frame: &'a Frame,
}

impl<'a> Legend<'a> {
    /// The named series that are in sight, in centred lines.
    pub fn of(chart: &'a Chart, viewing: &'a Viewing, frame: &'a Frame) -> Self {
        let room = frame.size.0 - 2.0 * MARGIN;
        let named = viewing.series(chart).map(|(_, series)| series).filter(|series| !series.name.is_empty());
        let mut lines: Vec<(f64, Vec<_>)> = Vec::new();
        for series in named.unique_by(|series| &series.name) {
            let name = shorten(&series.name, room - SWATCH - GAP);
            let width = SWATCH + GAP + text_width(&name);
            match lines.last_mut().filter(|(used, _)| used + MARGIN + width <= room) {
                Some((used, line)) => {
                    line.push((series, name, *used + MARGIN));
                    *used += MARGIN + width;
                }
                None => lines.push((width, vec![(series, name, 0.0)])),
            }
        }
        let placed = lines.into_iter().zip(0_u32..).flat_map(|((used, line), index)| {
            let (left, y) = ((frame.size.0 - used) / 2.0, frame.size.1 + (f64::from(index) + 0.7) * LINE_HEIGHT);
            line.into_iter().map(move |(series, name, x)| (series, name, (left + x, y)))
        });
        Self { entries: placed.collect(), frame }
    }

    /// Where the picture ends, with the legend under it.
    pub fn bottom(&self) -> f64 {
        self.entries.last().map_or(self.frame.size.1, |(_, _, (_, y))| y + LINE_HEIGHT / 2.0)
    }

    pub fn draw<B: DrawingBackend>(&self, backend: &mut B, theme: Theme) -> Drawn<B> {
        let pen = &mut Pen(backend);
        pen.rectangle((0.0, self.frame.size.1 - 1.0), (self.frame.size.0, self.bottom()), Paint(theme.paper(), 1.0))?;
        for &(series, ref name, (x, y)) in &self.entries {
            let paint = Paint(theme.colour(series.ink), 1.0);
            if is_line(series.shape) {
                pen.line(&[(x, y), (x + SWATCH, y)], paint, 2.0, dashes(series.shape, series.ink))?;
            }
            match series.shape {
                Shape::Bars => {
                    pen.rectangle((x + 6.0, y - 5.0), (x + SWATCH, y + 5.0), Paint(theme.fill(series.ink), 0.7))?;
                }
                Shape::Dots => pen.marker((x + SWATCH - 4.0, y), Marker::of(series.ink), 4.0, paint)?,
                Shape::LineWithDots => pen.marker((x + SWATCH / 2.0, y), Marker::of(series.ink), 3.0, paint)?,
                Shape::Line | Shape::Dashed => {}
            }
            pen.label(name, (x + SWATCH + GAP, y), Align::Start, theme.colour(Ink::Plain))?;
        }
        Ok(())
    }
}

/// Takes `LINE_HEIGHT` under the frame.
pub fn draw_colours<B: DrawingBackend>(backend: &mut B, map: &HeatMap, frame: &Frame, theme: Theme) -> Drawn<B> {
    let pen = &mut Pen(backend);
    let ((width, top), ink) = (frame.size, theme.colour(Ink::Plain));
    pen.rectangle((0.0, top - 1.0), (width, top + LINE_HEIGHT), Paint(theme.paper(), 1.0))?;
    let (low, high) = (number::brief(map.range.0), number::brief(map.range.1));
    let (right, y) = (width - MARGIN - text_width(&high) - GAP, top + LINE_HEIGHT / 2.0);
    let left = right - RAMP;
    for shade in 0..SHADES {
        // Each runs to the end, so that no seam shows between two.
        let from = left + RAMP * f64::from(shade) / f64::from(SHADES);
        let colour = theme.heat(f64::from(shade) / f64::from(SHADES - 1), map.judged);
        pen.rectangle((from, y - 5.0), (right, y + 5.0), Paint(colour, 1.0))?;
    }
    pen.label(&high, (right + GAP, y), Align::Start, ink)?;
    pen.label(&low, (left - GAP, y), Align::End, ink)?;
    let title_end = left - GAP - text_width(&low) - MARGIN;
    pen.label(&shorten(&map.value_title, title_end), (title_end, y), Align::End, ink)
}
