//! The labels and titles around a plot.

use plotters_backend::DrawingBackend;

use super::frame::Frame;
use super::palette::Theme;
use super::pen::{Align, Drawn, Pen, shorten, text_width};
use crate::report::text::Ink;

pub(super) fn draw<B: DrawingBackend>(pen: &mut Pen<B>, frame: &Frame, titles: (&str, &str), theme: Theme) -> Drawn<B> {
    let colour = theme.colour(Ink::Muted);
    let ((left, right), (bottom, top), (width, height)) = (frame.x.ends, frame.y.ends, frame.size);
    for tick in &frame.x_ticks {
        let half = text_width(&tick.label) / 2.0;
        let x = frame.x.pixel(tick.value).min(width - half).max(half);
        pen.label(&tick.label, (x, bottom + 14.0), Align::Middle, colour)?;
    }
    for tick in &frame.y_ticks {
        pen.label(&tick.label, (left - 8.0, frame.y.pixel(tick.value)), Align::End, colour)?;
    }
    pen.label(&shorten(titles.0, right - left), ((left + right) / 2.0, height - 8.0), Align::Middle, colour)?;
    pen.label(&shorten(titles.1, height), (8.0, (top + bottom) / 2.0), Align::Upright, colour)
}
