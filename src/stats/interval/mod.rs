//! The default method: a padded bootstrap with widened percentiles, and its closed form.

mod padded;
mod sample;

use std::cmp::Ordering;

pub(super) use padded::Ends;
use padded::Padded;
pub use sample::Sample;
pub(super) use sample::Tally;

use super::bootstrap::are_too_many;
use super::distributions::student_two_sided;

/// Raised whenever the same input and seed would give other digits.
pub const METHOD_VERSION: u32 = 1;

/// An item or a cluster of items: the weighted sum of its values, and its weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub sum: f64,
    pub weight: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Resampling {
    pub seed: u64,
    pub resamples: u32,
}

impl Default for Resampling {
    fn default() -> Self {
        Self { seed: 0, resamples: 9_999 }
    }
}

impl Resampling {
    /// Fewer resamples could not place a 95% interval, and more would only cost time. A number outside is clamped.
    pub const LIMITS: (u32, u32) = (199, 1_000_000);

    pub(super) fn count(self) -> f64 {
        f64::from(self.resamples.clamp(Self::LIMITS.0, Self::LIMITS.1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The bootstrap distribution was computed, so the seed plays no part.
    Exact,
    Sampled,
    /// Asked for, or there were more than 2,000 distinct units. Also stands where there is no interval.
    ClosedForm,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    /// 95%. `None` for one unit, for an unbounded metric without any variation, and for numbers that are not finite.
    pub interval: Option<(f64, f64)>,
    /// Two-sided, against no difference. `None` without an interval, and for a score.
    pub p_value: Option<f64>,
    pub units: usize,
    pub method: Method,
}

/// [`Sample::difference`] by the t interval on the padded units, which draws nothing.
pub fn closed_form_difference(units: &[Unit], range: Option<f64>) -> Option<Estimate> {
    Sample::new(units).closed_form_difference(range)
}

/// [`Sample::difference_p`] but for rounding, if the differences weigh the same and are too varied to be resampled.
/// The closed form needs only their moments, so they are not sorted.
pub fn p_of_varied(differences: &[f64], range: Option<f64>) -> Option<f64> {
    let (mut sum, mut squares, mut reach) = (0.0, 0.0, 0.0);
    for difference in differences {
        sum += difference;
        squares += difference * difference;
        reach = if difference.abs() > reach { difference.abs() } else { reach };
    }
    let count = differences.len() as f64;
    let ends =
        Ends::of_difference((-reach, reach), range).filter(|_| squares < 1e290 && are_too_many(differences, reach))?;
    // The padding is at least as large as any difference, so it outweighs what this subtraction loses.
    let (centre, standard_error) = ends.padded_moments(count, sum / count, squares - sum * (sum / count));
    Some(student_two_sided(centre / standard_error, count - 1.0))
}

/// The closed form for the mean of `count` values whose smallest and largest are `extremes`.
pub fn band(
    count: usize,
    mean: f64,
    sum_squared_deviations: f64,
    extremes: (f64, f64),
    range: Option<(f64, f64)>,
) -> Option<(f64, f64)> {
    if count < 2 || !(mean + sum_squared_deviations).is_finite() {
        return None;
    }
    let ends = Ends::of_score(mean, extremes, range)?;
    Some(ends.interval_from_moments(count as f64, mean, sum_squared_deviations.max(0.0)))
}

impl Sample {
    /// The mean of paired differences. `range` is the width of the metric's range, `None` if it is unbounded.
    pub fn difference(&self, range: Option<f64>, resampling: Resampling) -> Option<Estimate> {
        self.difference_by(range, |padded| padded.resampled(resampling))
    }

    pub fn closed_form_difference(&self, range: Option<f64>) -> Option<Estimate> {
        self.difference_by(range, |padded| padded)
    }

    /// The p-value of [`Sample::difference`], without the work for its interval. If that is `enough` or more, this can
    /// be any value between the two.
    pub fn difference_p(&self, range: Option<f64>, resampling: Resampling, enough: f64) -> Option<f64> {
        Some(self.oriented().0.padded_difference(range)?.test(resampling, enough))
    }

    /// The mean of one run. `range` holds the metric's two ends.
    pub fn score(&self, range: Option<(f64, f64)>, resampling: Resampling) -> Option<Estimate> {
        let bare = self.bare_estimate()?;
        let Some(ends) = Ends::of_score(bare.value, self.extremes(), range).filter(|_| self.has_spread()) else {
            return Some(bare);
        };
        let mut padded = Padded::new(self, ends).resampled(resampling);
        Some(Estimate { interval: Some(padded.interval()), method: padded.method(), ..bare })
    }

    /// Works on one fixed orientation of the sample, so that swapping two runs changes nothing but the sign.
    fn difference_by(&self, range: Option<f64>, method: impl FnOnce(Padded) -> Padded) -> Option<Estimate> {
        let (sample, orientation) = self.oriented();
        let mut estimate = sample.bare_estimate()?;
        estimate.value = match orientation {
            Ordering::Less => 0.0 - estimate.value,
            _ => estimate.value,
        };
        if let Some(mut padded) = sample.padded_difference(range).map(method) {
            let (low, high) = padded.interval();
            estimate.interval = Some(match orientation {
                Ordering::Greater => (low, high),
                Ordering::Less => (0.0 - high, 0.0 - low),
                Ordering::Equal => (low.min(-high), high.max(-low)),
            });
            estimate.p_value = Some(padded.p_value());
            estimate.method = padded.method();
        }
        Some(estimate)
    }

    fn padded_difference(&self, range: Option<f64>) -> Option<Padded> {
        let ends = Ends::of_difference(self.extremes(), range).filter(|_| self.has_spread())?;
        Some(Padded::new(self, ends))
    }

    fn bare_estimate(&self) -> Option<Estimate> {
        let units = self.count() as usize;
        (units > 0).then(|| Estimate {
            value: self.mean(),
            interval: None,
            p_value: None,
            units,
            method: Method::ClosedForm,
        })
    }
}
