//! What a study of a given size can show. `sd` is the standard deviation of the units' differences, `range` is R.

use super::distributions::{square, student_quantile};
use super::interval::Ends;

/// A plan that needs more units than this has no answer.
const MAX_UNITS: u64 = 1_000_000_000_000;

/// The smallest true gap that `n` units detect four times in five. `None` below two units.
pub fn detectable_gap(n: usize, sd: f64, range: f64) -> Option<f64> {
    (n >= 2).then(|| gap_at(n as f64, sd, range)).filter(|gap| gap.is_finite())
}

/// The fewest units that detect a gap of this size, rounded up to two figures. `None` for no gap.
pub fn units_needed(gap: f64, sd: f64, range: f64) -> Option<u64> {
    least_units(|n| gap_at(n, sd, range) <= gap.abs()).map(two_figures)
}

/// Rounded up.
pub fn two_figures(count: u64) -> u64 {
    count.next_multiple_of(10u64.pow(count.max(1).ilog10().saturating_sub(1)))
}

/// The fewest units whose interval rules out a loss of more than `margin`, if the observed mean and spread hold.
/// `observed_gain` is positive where the candidate is better. `None` if the observed loss is itself that large.
pub fn units_to_rule_out(margin: f64, observed_gain: f64, sd: f64, range: f64) -> Option<u64> {
    if observed_gain <= -margin {
        return None;
    }
    let ends = Ends { low: -range, high: range, bounded: false };
    least_units(|n| ends.interval_from_moments(n, observed_gain, (n - 1.0) * square(sd)).0 >= -margin)
}

/// The two parts add up to the variance of the items' differences.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VarianceSplit {
    /// Only more items reduce the effect of this part.
    pub between_items: f64,
    /// More trials reduce this part too.
    pub within_items: f64,
}

/// `mean_trial_noise` is the mean over items of `s²_a / k_a + s²_b / k_b`.
pub fn variance_split(variance_of_differences: f64, mean_trial_noise: f64) -> VarianceSplit {
    let within_items = mean_trial_noise.min(variance_of_differences);
    VarianceSplit { between_items: variance_of_differences - within_items, within_items }
}

fn gap_at(n: f64, sd: f64, range: f64) -> f64 {
    let quantiles = student_quantile(0.975, n - 1.0) + student_quantile(0.8, n - 1.0);
    quantiles * (n * square(sd) + 2.0 * square(range)).sqrt() / n
}

fn least_units(enough: impl Fn(f64) -> bool) -> Option<u64> {
    let (mut low, mut high) = (2, MAX_UNITS);
    while low < high {
        let middle = u64::midpoint(low, high);
        if enough(middle as f64) { high = middle } else { low = middle + 1 }
    }
    (low < MAX_UNITS).then_some(low)
}
