//! Strokes, fills and labels at fractional coordinates, on any plotters back end.

use plotters::style::{Color, FontDesc, RGBColor, ShapeStyle};
use plotters_backend::text_anchor::{HPos, Pos, VPos};
use plotters_backend::{BackendCoord, DrawingBackend, DrawingErrorKind, FontFamily, FontStyle, FontTransform};
use unicode_width::UnicodeWidthChar;

use super::palette::{Marker, Rgb};

/// Back-end units in a pixel. Plotters takes whole numbers only, which makes gentle curves wobble, so the drawing is
/// made this much too large, and whoever shows it scales it down.
pub const UNITS: f64 = 8.0;

pub const FONT: &str = "system-ui, sans-serif";
pub const FONT_SIZE: f64 = 11.5;
const LETTER_WIDTH: f64 = 7.1;

/// Pixels from the left and from the top.
pub type Spot = (f64, f64);
pub type Drawn<B> = Result<(), DrawingErrorKind<<B as DrawingBackend>::ErrorType>>;

/// A colour and its opacity.
#[derive(Clone, Copy)]
pub(super) struct Paint(pub Rgb, pub f64);

impl Paint {
    fn style(self, width: f64) -> ShapeStyle {
        let Self((red, green, blue), opacity) = self;
        RGBColor(red, green, blue).mix(opacity).stroke_width((width * UNITS) as u32)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Align {
    Start,
    Middle,
    End,
    /// Centred, and read from below.
    Upright,
}

pub(super) struct Pen<'a, B>(pub &'a mut B);

impl<B: DrawingBackend> Pen<'_, B> {
    pub fn line(&mut self, path: &[Spot], paint: Paint, width: f64, dashes: &[f64]) -> Drawn<B> {
        let style = paint.style(width);
        cut_into_dashes(path, dashes)
            .into_iter()
            .try_for_each(|dash| self.0.draw_path(dash.into_iter().map(units), &style))
    }

    pub fn area(&mut self, outline: impl IntoIterator<Item = Spot>, paint: Paint) -> Drawn<B> {
        self.0.fill_polygon(outline.into_iter().map(units), &paint.style(0.0))
    }

    pub fn rectangle(&mut self, a: Spot, b: Spot, paint: Paint) -> Drawn<B> {
        let (from, to) = ((a.0.min(b.0), a.1.min(b.1)), (a.0.max(b.0), a.1.max(b.1)));
        self.0.draw_rect(units(from), units(to), &paint.style(0.0), true)
    }

    pub fn marker(&mut self, centre: Spot, marker: Marker, radius: f64, paint: Paint) -> Drawn<B> {
        match marker.corners() {
            [] => self.0.draw_circle(units(centre), (radius * UNITS) as u32, &paint.style(0.0), true),
            corners => self.area(corners.iter().map(|(x, y)| (centre.0 + x * radius, centre.1 + y * radius)), paint),
        }
    }

    pub fn label(&mut self, text: &str, at: Spot, align: Align, (red, green, blue): Rgb) -> Drawn<B> {
        let (side, turn) = match align {
            Align::Start => (HPos::Left, FontTransform::None),
            Align::Middle => (HPos::Center, FontTransform::None),
            Align::End => (HPos::Right, FontTransform::None),
            Align::Upright => (HPos::Center, FontTransform::Rotate270),
        };
        let font = FontDesc::new(FontFamily::Name(FONT), FONT_SIZE * UNITS, FontStyle::Normal).transform(turn);
        self.0.draw_text(text, &font.color(&RGBColor(red, green, blue)).pos(Pos::new(side, VPos::Center)), units(at))
    }
}

fn units((x, y): Spot) -> BackendCoord {
    ((x * UNITS).round() as i32, (y * UNITS).round() as i32)
}

/// An estimate, so that a chart has the same layout on every back end.
pub(super) fn text_width(text: &str) -> f64 {
    text.chars().map(letter_width).sum()
}

fn letter_width(letter: char) -> f64 {
    if " fijlrt.,:;'-/()".contains(letter) { 4.0 } else { letter.width().unwrap_or(0) as f64 * LETTER_WIDTH }
}

/// Cuts out the middle, since the names of checkpoints differ at the end.
pub(super) fn shorten(text: &str, room: f64) -> String {
    if text_width(text) <= room {
        return text.to_owned();
    }
    let fitting = |letters: &mut dyn Iterator<Item = char>| -> Vec<char> {
        let mut left = (room - LETTER_WIDTH) / 2.0;
        let fits = |letter: &char| {
            left -= letter_width(*letter);
            left >= 0.0
        };
        letters.take_while(fits).collect()
    };
    let (head, tail) = (fitting(&mut text.chars()), fitting(&mut text.chars().rev()));
    head.into_iter().chain(['…']).chain(tail.into_iter().rev()).collect()
}

pub(super) fn cut_into_dashes(path: &[Spot], pattern: &[f64]) -> Vec<Vec<Spot>> {
    let (Some(&start), Some(&first_length)) = (path.first(), pattern.first()) else { return vec![path.to_vec()] };
    // Strokes and gaps alternate in `pieces`.
    let (mut pieces, mut piece) = (Vec::new(), vec![start]);
    let (mut here, mut left) = (start, first_length);
    for &goal in &path[1..] {
        let mut distance = (goal.0 - here.0).hypot(goal.1 - here.1);
        while distance > left {
            let share = left / distance;
            here = (here.0 + (goal.0 - here.0) * share, here.1 + (goal.1 - here.1) * share);
            piece.push(here);
            pieces.push(std::mem::replace(&mut piece, vec![here]));
            distance -= left;
            left = pattern[pieces.len() % pattern.len()];
        }
        piece.push(goal);
        (here, left) = (goal, left - distance);
    }
    pieces.into_iter().chain([piece]).step_by(2).collect()
}
