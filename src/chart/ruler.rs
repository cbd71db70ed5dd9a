//! One axis: values to pixels and back, and where its ticks go.

use super::pen::{shorten, text_width};
use crate::report::chart::Ticks;
use crate::report::number;

/// Far enough off the picture to keep a line's slope, near enough to keep its dashes few.
const FARTHEST_PIXEL: f64 = 1e5;
/// The room that a name along the x axis may ask for, and the least that it is squeezed into so that all are shown.
pub(super) const WIDEST_NAME: f64 = 96.0;
const NARROWEST_NAME: f64 = 64.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ruler {
    pub low: f64,
    pub high: f64,
    /// The pixels of `low` and of `high`.
    pub ends: (f64, f64),
    pub logarithmic: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tick {
    pub value: f64,
    pub label: String,
}

impl Ruler {
    pub fn linear(low: f64, high: f64, ends: (f64, f64)) -> Self {
        Self { low, high, ends, logarithmic: false }
    }

    pub fn can_place(&self, value: f64) -> bool {
        self.warp(value).is_finite()
    }

    pub fn holds(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub fn pixel(&self, value: f64) -> f64 {
        let value = if self.logarithmic { value.max(0.0) } else { value };
        let share = (self.warp(value) - self.warp(self.low)) / (self.warp(self.high) - self.warp(self.low));
        (self.ends.0 + share * (self.ends.1 - self.ends.0)).clamp(-FARTHEST_PIXEL, FARTHEST_PIXEL)
    }

    pub fn value(&self, pixel: f64) -> f64 {
        let share = (pixel - self.ends.0) / (self.ends.1 - self.ends.0);
        let warped = self.warp(self.low) + share * (self.warp(self.high) - self.warp(self.low));
        if self.logarithmic { warped.exp() } else { warped }
    }

    /// The nearest pixel that is on the ruler.
    pub fn confine(&self, pixel: f64) -> f64 {
        pixel.max(self.ends.0.min(self.ends.1)).min(self.ends.0.max(self.ends.1))
    }

    /// The values between two pixels, lowest first.
    pub fn between(&self, a: f64, b: f64) -> (f64, f64) {
        let (a, b) = (self.value(self.confine(a)), self.value(self.confine(b)));
        (a.min(b), a.max(b))
    }

    pub fn length(&self) -> f64 {
        (self.ends.1 - self.ends.0).abs()
    }

    /// Ticks that stand at least about `spacing` pixels apart.
    pub fn ticks(&self, kind: &Ticks, spacing: f64) -> Vec<Tick> {
        let most = (self.length() / spacing).max(2.0);
        match kind {
            Ticks::Logarithmic if self.high / self.low >= 8.0 => self.decades(most),
            Ticks::Linear | Ticks::Logarithmic => self.multiples(round_step((self.high - self.low) / most)),
            Ticks::Whole => self.multiples(round_step((self.high - self.low) / most).max(1.0)),
            Ticks::Named(names) => {
                let step = ((self.high - self.low) / most).ceil().max(1.0);
                let step = if step > 4.0 { round_step(step) } else { step };
                let named = |tick: Tick| Some(Tick { label: name_at(names, tick.value)?.to_owned(), ..tick });
                self.multiples(step).into_iter().filter_map(named).collect()
            }
        }
    }

    /// Ticks for labels that stand side by side: names are thinned out and shortened until they fit.
    pub fn ticks_across(&self, kind: &Ticks) -> Vec<Tick> {
        let Ticks::Named(names) = kind else { return self.ticks(kind, 70.0) };
        let spacing = names.iter().map(|name| text_width(name)).fold(14.0, f64::max).min(WIDEST_NAME) + 10.0;
        let each = self.length() / (self.high - self.low);
        let spacing = if each >= NARROWEST_NAME { spacing.min(each - 1.0) } else { spacing };
        let ticks = self.ticks(kind, spacing);
        let room = match &ticks[..] {
            [a, b, ..] => self.pixel(b.value) - self.pixel(a.value),
            _ => self.length(),
        };
        ticks.into_iter().map(|tick| Tick { label: shorten(&tick.label, room - 8.0), ..tick }).collect()
    }

    /// A value as a read-out gives it: to about a thousandth of the ruler.
    pub fn describe(&self, kind: &Ticks, value: f64) -> String {
        match kind {
            Ticks::Named(names) => name_at(names, value).map_or_else(|| number::brief(value), str::to_owned),
            Ticks::Whole | Ticks::Logarithmic if value.fract() == 0.0 => number::fixed(value, 0),
            Ticks::Logarithmic => number::brief(value),
            Ticks::Linear | Ticks::Whole => number::fixed(value, number::decimals_for((self.high - self.low) * 0.9)),
        }
    }

    fn warp(&self, value: f64) -> f64 {
        if self.logarithmic { value.ln() } else { value }
    }

    fn multiples(&self, step: f64) -> Vec<Tick> {
        let decimals = (-step.log10() - 1e-9).ceil().clamp(0.0, 12.0) as usize;
        let first = (self.low / step - 1e-9).ceil();
        (0..500)
            .map(|index| (first + f64::from(index)) * step)
            .take_while(|value| *value <= self.high + step * 1e-9)
            .map(|value| Tick { value, label: number::fixed(value, decimals) })
            .collect()
    }

    fn decades(&self, most: f64) -> Vec<Tick> {
        let (low, high) = (self.low.log10(), self.high.log10());
        let factors: &[f64] = if (high - low) * 3.0 <= most * 1.5 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        (low.floor().max(-308.0) as i32..=high.ceil().min(308.0) as i32)
            .step_by(((high - low) / most).ceil().max(1.0) as usize)
            .flat_map(|power| factors.iter().map(move |factor| factor * 10f64.powi(power)))
            .filter(|value| self.holds(*value))
            .map(|value| Tick { value, label: number::brief(value) })
            .collect()
    }
}

fn name_at(names: &[String], position: f64) -> Option<&str> {
    names.get(usize::try_from(position.round() as i64).ok()?).map(String::as_str)
}

/// The smallest 1, 2 or 5 times a power of ten that is at least `least`.
fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|step| *step >= least).unwrap_or(10.0 * power)
}
