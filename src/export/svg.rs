//! Charts and heat maps as figures for a paper: on white, with a key and no title.

use itertools::Itertools;
use plotters::backend::SVGBackend;

use crate::chart::frame::{Frame, Viewing};
use crate::chart::heat;
use crate::chart::key::{self, Legend};
use crate::chart::palette::Theme;
use crate::chart::pen::{Drawn, FONT, FONT_SIZE, UNITS};
use crate::chart::plot::Plot;
use crate::report::chart::{Chart, Guide, HeatMap};
use crate::report::document::printable;

/// In pixels. Across a page's text block, the labels come out at about 9 points.
const WIDTH: f64 = 600.0;
/// Programs other than browsers do not know `system-ui`.
const PAPER_FONT: &str = "Helvetica, Arial, sans-serif";
/// What plotters-svg divides font sizes by.
const FONT_SHRINK: f64 = 1.24;

pub fn chart(chart: &Chart, viewing: &Viewing) -> Result<String, String> {
    // On the page, the line that the reader drags is not part of the drawing.
    let mut chart = chart.clone();
    chart.guides.extend(chart.handle.as_ref().map(|handle| Guide::Vertical(handle.x)));
    let frame = Frame::of(&chart, viewing, WIDTH);
    let legend = Legend::of(&chart, viewing, &frame);
    document(legend.bottom(), |backend| {
        Plot { chart: &chart, viewing, frame: &frame, theme: Theme::Light, spotlight: None }.draw(backend)?;
        legend.draw(backend, Theme::Light)
    })
}

pub fn heat_map(map: &HeatMap) -> Result<String, String> {
    let frame = heat::frame(map, WIDTH);
    document(frame.size.1 + key::LINE_HEIGHT, |backend| {
        heat::draw(backend, map, &frame, Theme::Light)?;
        key::draw_colours(backend, map, &frame, Theme::Light)
    })
}

fn document(height: f64, draw: impl FnOnce(&mut SVGBackend) -> Drawn<SVGBackend<'static>>) -> Result<String, String> {
    let mut drawing = String::new();
    draw(&mut SVGBackend::with_string(&mut drawing, (0, 0))).map_err(|error| error.to_string())?;
    // Plotters escapes the quotation marks in labels, so only attributes can match.
    let font = |family: &str, size: f64| format!(r#"font-family="{family}" font-size="{size}""#);
    let drawing = drawing.replace(&font(FONT, FONT_SIZE * UNITS / FONT_SHRINK), &font(PAPER_FONT, FONT_SIZE * UNITS));
    // XML allows neither control characters nor these two.
    let body = drawing.lines().skip(1).map(|line| printable(line).replace(['\u{fffe}', '\u{ffff}'], "")).join("\n");
    let (across, down) = (WIDTH * UNITS, height * UNITS);
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" viewBox=\"0 0 {across} {down}\" \
         stroke-linejoin=\"round\">\n{body}\n"
    ))
}
