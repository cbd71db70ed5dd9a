//! The exact bootstrap distribution of equally weighted values on an even grid, such as binary scores or k trials.
//!
//! The sum of n draws has the n-th power of one draw's characteristic function. That power vanishes at all but a few
//! dozen frequencies, so any cumulative probability is a short sum, whatever n is.

use std::f64::consts::TAU;

use super::distributions::square;
use super::interval::Tally;

/// The finest grid, in steps from the smallest value to the largest.
pub const MAX_STEPS: u32 = 1000;
/// The most sums that are tracked; a wider distribution is cheaper to sample.
const MAX_WINDOW: u64 = 1 << 18;
/// Less than e^-30 of the probability lies beyond either end of the window.
const TAIL_EXPONENT: f64 = 30.0;

#[derive(Clone, Copy)]
struct Complex(f64, f64);

impl Complex {
    fn times(self, other: Self) -> Self {
        Self(self.0 * other.0 - self.1 * other.1, self.0 * other.1 + self.1 * other.0)
    }

    fn conjugate(self) -> Self {
        Self(self.0, -self.1)
    }

    fn power(mut self, mut exponent: u64) -> Self {
        let mut result = Self(1.0, 0.0);
        while exponent > 0 {
            if exponent & 1 == 1 {
                result = result.times(self);
            }
            self = self.times(self);
            exponent >>= 1;
        }
        result
    }
}

/// The roots of unity of an order that is a power of two.
struct Roots(Vec<Complex>);

impl Roots {
    fn new(order: u64) -> Self {
        let mut roots = Vec::with_capacity(order as usize);
        roots.push(Complex(1.0, 0.0));
        while (roots.len() as u64) < order {
            let (sin, cos) = libm::sincos(TAU * roots.len() as f64 / order as f64);
            for index in 0..roots.len() {
                roots.push(roots[index].times(Complex(cos, sin)));
            }
        }
        Self(roots)
    }

    fn at(&self, turns: u64) -> Complex {
        self.0[(turns & (self.0.len() as u64 - 1)) as usize]
    }
}

/// A replicate is `total` grid steps, out of `most`, on the way from the smallest value to the largest.
pub struct Lattice {
    smallest: f64,
    largest: f64,
    most: u64,
    /// The window of totals that hold the probability.
    first: u64,
    last: u64,
    roots: Roots,
    /// Each frequency that matters, with its coefficient in the cumulative distribution.
    spectrum: Vec<(u64, Complex)>,
}

impl Lattice {
    /// `None` unless the tallies share one weight and lie on a small grid.
    pub fn new(tallies: &[Tally]) -> Option<Self> {
        let weight = tallies.first()?.unit.weight;
        if tallies.iter().any(|tally| tally.unit.weight != weight) {
            return None;
        }
        let (low, high) = tallies.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), tally| {
            (low.min(tally.unit.sum), high.max(tally.unit.sum))
        });
        let position = |tally: &Tally, steps: u32| (tally.unit.sum - low) / (high - low) * f64::from(steps);
        let steps = (1..=MAX_STEPS).find(|&steps| {
            tallies.iter().map(|tally| position(tally, steps)).all(|at| (at - (at + 0.5).floor()).abs() < 1e-9)
        })?;

        let draws: u64 = tallies.iter().map(|tally| tally.count).sum();
        let n = draws as f64;
        let mut counts = vec![0; steps as usize + 1];
        for tally in tallies {
            counts[(position(tally, steps) + 0.5) as usize] += tally.count;
        }
        let masses: Vec<(u64, f64)> =
            (0..).zip(counts).filter(|&(_, count)| count > 0).map(|(step, count)| (step, count as f64 / n)).collect();
        let mean: f64 = masses.iter().map(|&(step, mass)| step as f64 * mass).sum();
        let variance: f64 = masses.iter().map(|&(step, mass)| square(step as f64 - mean) * mass).sum();

        // Bernstein's inequality bounds how far the total strays.
        let jump = TAIL_EXPONENT * mean.max(f64::from(steps) - mean) / 3.0;
        let reach = jump + (square(jump) + 2.0 * TAIL_EXPONENT * n * variance).sqrt();
        let most = draws * u64::from(steps);
        let (first, last) = ((n * mean - reach) as u64, most.min((n * mean + reach) as u64 + 1));
        let order = (last - first + 1).next_power_of_two();
        if order > MAX_WINDOW {
            return None;
        }
        let roots = Roots::new(order);
        let spectrum = spectrum(&masses, draws, first, &roots);
        Some(Self { smallest: low / weight, largest: high / weight, most, first, last, roots, spectrum })
    }

    /// The probabilities of a replicate at or below 0, and at or above 0.
    pub fn tails_at_zero(&self) -> (f64, f64) {
        let zero = -self.smallest / (self.largest - self.smallest) * self.most as f64;
        let rounding = 1e-12 * self.most as f64 + 1e-7;
        let below = |total: f64| self.below(total.max(0.0) as u64);
        (below((zero + rounding).floor() + 1.0), 1.0 - below((zero - rounding).ceil()))
    }

    /// The outermost values that have more than `tail` of the probability at or beyond them.
    pub fn ends(&self, tail: f64) -> (f64, f64) {
        (self.quantile(tail), self.quantile(1.0 - tail))
    }

    fn quantile(&self, level: f64) -> f64 {
        let (mut low, mut high) = (self.first, self.last);
        while low < high {
            let middle = low.midpoint(high);
            if self.below(middle + 1) >= level { high = middle } else { low = middle + 1 }
        }
        (self.smallest * (self.most - low) as f64 + self.largest * low as f64) / self.most as f64
    }

    /// The probability of a total strictly below this one.
    fn below(&self, total: u64) -> f64 {
        if total <= self.first || total > self.last {
            return f64::from(total > self.last);
        }
        let span = total - self.first;
        let waves = self.spectrum.iter().map(|&(frequency, coefficient)| {
            coefficient.0 - coefficient.times(self.roots.at(frequency * span).conjugate()).0
        });
        ((span as f64 + waves.sum::<f64>()) / self.roots.0.len() as f64).clamp(0.0, 1.0)
    }
}

/// With w a root of unity, the inverse transform summed over `span` totals is a geometric series:
/// `φ(w)^n w^-first (1 - w^-span) / (1 - w^-1)`. This gives all of it but the factor that depends on `span`.
fn spectrum(masses: &[(u64, f64)], draws: u64, first: u64, roots: &Roots) -> Vec<(u64, Complex)> {
    let half = roots.0.len() as u64 / 2;
    let negligible = libm::exp(-2.0 * TAIL_EXPONENT / draws as f64);
    let coefficient = |frequency: u64| {
        let one_draw = masses.iter().fold(Complex(0.0, 0.0), |sum, &(step, mass)| {
            let root = roots.at(frequency * step);
            Complex(sum.0 + mass * root.0, sum.1 + mass * root.1)
        });
        (square(one_draw.0) + square(one_draw.1) > negligible).then(|| {
            let root = roots.at(frequency);
            // Every frequency but the highest stands for its mirror image too.
            let series = if frequency == half { Complex(0.5, 0.0) } else { Complex(1.0, -(1.0 + root.0) / root.1) };
            (frequency, one_draw.power(draws).times(roots.at(frequency * first).conjugate()).times(series))
        })
    };
    (1..=half).filter_map(coefficient).collect()
}
