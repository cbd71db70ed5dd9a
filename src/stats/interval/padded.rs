//! A sample with two made-up units at the ends of the metric, and the intervals and p-values that it gives.

use super::{Method, Resampling, Sample, Tally, Unit};
use crate::stats::bootstrap::{Bootstrap, chance_of_other_sign};
use crate::stats::distributions::{normal_cdf, normal_quantile, square, student_quantile, student_two_sided};

/// With fewer replicates than this on the far side of 0, a p-value is too coarse for a large family.
const FEWEST_TELLING: f64 = 10.0;

/// Where the two padding units lie.
#[derive(Clone, Copy)]
pub(in crate::stats) struct Ends {
    pub low: f64,
    pub high: f64,
    pub bounded: bool,
}

impl Ends {
    /// A range that the data exceed is widened to hold them. `None` if there is no range and no difference.
    pub(super) fn of_difference((smallest, largest): (f64, f64), range: Option<f64>) -> Option<Self> {
        let seen = smallest.abs().max(largest.abs());
        let range = range.filter(|range| range.is_finite() && *range > 0.0);
        let high = range.map_or(2.0 * seen, |range| range.max(seen));
        (high > 0.0).then_some(Self { low: -high, high, bounded: range.is_some() })
    }

    /// `None` if there is no range and all values are equal.
    pub(super) fn of_score(mean: f64, (smallest, largest): (f64, f64), range: Option<(f64, f64)>) -> Option<Self> {
        if let Some((low, high)) = range.filter(|(low, high)| low < high && (high - low).is_finite()) {
            return Some(Self { low: low.min(smallest), high: high.max(largest), bounded: true });
        }
        let reach = 2.0 * (largest - mean).max(mean - smallest);
        (smallest < largest).then_some(Self { low: mean - reach, high: mean + reach, bounded: false })
    }

    fn clip(self, (low, high): (f64, f64)) -> (f64, f64) {
        if self.bounded { (low.max(self.low), high.min(self.high)) } else { (low, high) }
    }

    /// The closed form for `count` values of equal weight, from their moments.
    pub fn interval_from_moments(self, count: f64, mean: f64, sum_squared_deviations: f64) -> (f64, f64) {
        let (centre, standard_error) = self.padded_moments(count, mean, sum_squared_deviations);
        self.t_interval(centre, standard_error, count)
    }

    /// The mean of such values with the padding, and its standard error.
    pub(super) fn padded_moments(self, count: f64, mean: f64, sum_squared_deviations: f64) -> (f64, f64) {
        let centre = (count * mean + self.low + self.high) / (count + 2.0);
        let padding = square(self.low - centre) + square(self.high - centre);
        let squares = sum_squared_deviations + count * square(mean - centre) + padding;
        (centre, (squares / ((count + 2.0) * (count + 1.0))).sqrt())
    }

    fn t_interval(self, centre: f64, standard_error: f64, size: f64) -> (f64, f64) {
        let half = student_quantile(0.975, size - 1.0) * standard_error;
        self.clip((centre - half, centre + half))
    }
}

pub(super) struct Padded {
    tallies: Vec<Tally>,
    ends: Ends,
    /// G, the number of real units (their effective number, for weighted items).
    size: f64,
    centre: f64,
    standard_error: f64,
    bootstrap: Option<(Bootstrap, Resampling)>,
}

impl Padded {
    /// Answers by the closed form until it is [`Padded::resampled`].
    pub fn new(sample: &Sample, ends: Ends) -> Self {
        let (weight, size) = sample.padding_weight_and_size();
        let padding = [ends.low, ends.high].map(|end| Tally { unit: Unit { sum: end * weight, weight }, count: 1 });
        let tallies = [&sample.tallies[..], &padding].concat();
        let total = |of: &dyn Fn(Unit) -> f64| tallies.iter().map(|t| of(t.unit) * t.count as f64).sum::<f64>();
        let (count, all_weight) = (total(&|_| 1.0), total(&|unit| unit.weight));
        let centre = total(&|unit| unit.sum) / all_weight;
        // The jackknife: how far the ratio moves when each unit is left out.
        let moves = total(&|unit| square((unit.sum - centre * unit.weight) / (all_weight - unit.weight)));
        let standard_error = ((count - 1.0) / count * moves).sqrt();
        Self { tallies, ends, size, centre, standard_error, bootstrap: None }
    }

    pub fn resampled(self, resampling: Resampling) -> Self {
        Self { bootstrap: Bootstrap::new(&self.tallies, resampling).map(|drawn| (drawn, resampling)), ..self }
    }

    /// The p-value that resampling gives, with no more draws than it takes. If that is `enough` or more, this can be
    /// any value between the two.
    pub fn test(self, resampling: Resampling, enough: f64) -> f64 {
        let (closed_form, draws) = (self.p_value(), resampling.count());
        // With fewer than ten replicates beyond 0, a closed form this small would be taken. Where at most half a
        // replicate is expected there, the chance of ten is below 2e-10.
        if closed_form <= 2.0 / (draws + 1.0) && chance_of_other_sign(&self.tallies) * draws <= 0.5 {
            return closed_form;
        }
        let drawn = Bootstrap::until(&self.tallies, resampling, (enough * draws / 2.0).max(FEWEST_TELLING));
        Self { bootstrap: drawn.map(|drawn| (drawn, resampling)), ..self }.p_value()
    }

    pub fn method(&self) -> Method {
        match self.bootstrap {
            Some((Bootstrap::Exact(_), _)) => Method::Exact,
            Some((Bootstrap::Sampled(_), _)) => Method::Sampled,
            None => Method::ClosedForm,
        }
    }

    pub fn interval(&mut self) -> (f64, f64) {
        let widening = self.widening();
        let Some((bootstrap, resampling)) = &mut self.bootstrap else {
            return self.ends.t_interval(self.centre, self.standard_error, self.size);
        };
        let tail = normal_cdf(-widening * student_quantile(0.975, self.size - 1.0));
        self.ends.clip(bootstrap.ends(tail, *resampling))
    }

    pub fn p_value(&self) -> f64 {
        let closed_form = || student_two_sided(self.centre / self.standard_error, self.size - 1.0);
        let Some((bootstrap, resampling)) = &self.bootstrap else { return closed_form() };
        let (below, above) = bootstrap.counts_at_zero(*resampling);
        let beyond = below.min(above);
        let tail = ((beyond + 1.0) / (resampling.count() + 1.0)).min(0.5);
        let p = student_two_sided(normal_quantile(tail) / self.widening(), self.size - 1.0);
        if beyond < FEWEST_TELLING { p.min(closed_form()) } else { p }
    }

    fn widening(&self) -> f64 {
        (self.size / (self.size - 1.0)).sqrt()
    }
}
