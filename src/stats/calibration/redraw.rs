//! How many of a bin's items a perfectly calibrated model would get right: a Poisson-binomial count.

use super::Item;
use crate::stats::distributions::normal_cdf;
use crate::stats::random::Random;

/// From this variance on, the count is taken as a rounded normal value.
const NORMAL_VARIANCE: f64 = 100.0;
const NEGLIGIBLE_MASS: f64 = 1e-12;

pub struct CalibratedHits {
    pub expected: f64,
    fewest: usize,
    /// The probability of at most `fewest + index` hits.
    cumulative: Vec<f64>,
}

impl CalibratedHits {
    pub fn of(items: &[Item]) -> Self {
        let expected: f64 = items.iter().map(|item| item.confidence).sum();
        let variance: f64 = items.iter().map(|item| item.confidence * (1.0 - item.confidence)).sum();
        if variance >= NORMAL_VARIANCE {
            let sd = variance.sqrt();
            let (fewest, most) = ((expected - 6.0 * sd) as usize, (expected + 6.0 * sd) as usize);
            let cumulative = (fewest..=most).map(|hits| normal_cdf((hits as f64 + 0.5 - expected) / sd)).collect();
            return Self { expected, fewest, cumulative };
        }
        let (mut fewest, mut masses, mut next) = (0, vec![1.0], Vec::new());
        for &Item { confidence, .. } in items {
            next.clear();
            let lowest = masses[0] * (1.0 - confidence);
            if lowest > NEGLIGIBLE_MASS {
                next.push(lowest)
            } else {
                fewest += 1
            }
            next.extend(
                masses.iter().zip(&masses[1..]).map(|(below, at)| below * confidence + at * (1.0 - confidence)),
            );
            next.extend(Some(masses[masses.len() - 1] * confidence).filter(|&highest| highest > NEGLIGIBLE_MASS));
            std::mem::swap(&mut masses, &mut next);
        }
        let mut so_far = 0.0;
        for mass in &mut masses {
            so_far += *mass;
            *mass = so_far;
        }
        Self { expected, fewest, cumulative: masses }
    }

    pub fn draw(&self, random: &mut Random) -> f64 {
        let level = random.uniform();
        (self.fewest + self.cumulative.partition_point(|&at| at < level).min(self.cumulative.len() - 1)) as f64
    }

    pub fn mean_absolute_deviation(&self) -> f64 {
        let masses = self.cumulative.iter().zip([0.0].iter().chain(&self.cumulative)).map(|(at, below)| at - below);
        (self.fewest..).zip(masses).map(|(hits, mass)| mass * (hits as f64 - self.expected).abs()).sum()
    }
}
