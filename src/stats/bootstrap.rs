//! The distribution of `ΣS* / Σm*` when as many units as there are get drawn with replacement.

use itertools::Itertools;

use super::interval::{Resampling, Tally, Unit};
use super::lattice::{Lattice, MAX_STEPS};
use super::random::Random;

/// One binomial draw costs about as much as this many index draws.
const BINOMIAL_COST: u64 = 64;
/// The most index draws, or their equivalent, that one replicate may take. Past this the closed form lies within the
/// bootstrap's own sampling error, and a report of twenty runs would spend half a minute on drawing.
const MAX_COST: u64 = 2_002;

pub enum Bootstrap {
    Exact(Lattice),
    Sampled(Vec<f64>),
}

impl Bootstrap {
    /// `None` where there are too many distinct units to resample.
    pub fn new(tallies: &[Tally], resampling: Resampling) -> Option<Self> {
        Self::until(tallies, resampling, f64::INFINITY)
    }

    /// Like `new`, but stops drawing once both of `counts_at_zero` have reached `enough`.
    pub fn until(tallies: &[Tally], resampling: Resampling, enough: f64) -> Option<Self> {
        if let Some(lattice) = Lattice::new(tallies) {
            return Some(Self::Exact(lattice));
        }
        let cost: u64 = tallies.iter().map(|tally| tally.count.min(BINOMIAL_COST)).sum();
        (cost <= MAX_COST).then(|| Self::Sampled(replicates(tallies, resampling, enough)))
    }

    /// How many of the replicates are at or below 0, and at or above 0. Exact tails are scaled to a count.
    pub fn counts_at_zero(&self, resampling: Resampling) -> (f64, f64) {
        match self {
            Self::Exact(lattice) => {
                let (below, above) = lattice.tails_at_zero();
                (below * resampling.count(), above * resampling.count())
            }
            Self::Sampled(replicates) => (
                replicates.iter().filter(|&&value| value <= 0.0).count() as f64,
                replicates.iter().filter(|&&value| value >= 0.0).count() as f64,
            ),
        }
    }

    /// The k-th smallest and k-th largest replicate, where `k = max(1, floor(tail (B + 1)))`.
    pub fn ends(&mut self, tail: f64, resampling: Resampling) -> (f64, f64) {
        let rank = tail * (resampling.count() + 1.0);
        match self {
            // `rank - 1` replicates lie beyond an end. Cutting there keeps the interval in step with the p-value.
            Self::Exact(lattice) => lattice.ends((rank - 1.0).max(0.5) / resampling.count()),
            Self::Sampled(replicates) => {
                let (beyond, last) = ((rank as usize).max(1) - 1, replicates.len() - 1);
                let mut nth = |index| *replicates.select_nth_unstable_by(index, f64::total_cmp).1;
                (nth(beyond), nth(last - beyond))
            }
        }
    }
}

/// Frequent units get a binomial count each; the remaining draws pick among the rare units by index.
fn replicates(tallies: &[Tally], resampling: Resampling, enough: f64) -> Vec<f64> {
    let (frequent, rare): (Vec<Tally>, Vec<Tally>) = tallies.iter().partition(|tally| tally.count >= BINOMIAL_COST);
    let rare: Vec<Unit> = rare.iter().flat_map(|tally| std::iter::repeat_n(tally.unit, tally.count as usize)).collect();
    let rare_sums: Vec<f64> = rare.iter().map(|unit| unit.sum).collect();
    let shared_weight = rare.first().map(|unit| unit.weight).filter(|&w| rare.iter().all(|unit| unit.weight == w));
    let units: u64 = tallies.iter().map(|tally| tally.count).sum();
    let rounding = 1e-12 * tallies.iter().map(|tally| tally.unit.sum.abs() * tally.count as f64).sum::<f64>();

    let mut random = Random::new(resampling.seed);
    let replicate = |_| {
        let (mut sum, mut weight) = (0.0, 0.0);
        let (mut draws, mut pool) = (units, units);
        for tally in &frequent {
            let picked = random.binomial(draws, tally.count as f64 / pool as f64);
            sum += picked as f64 * tally.unit.sum;
            weight += picked as f64 * tally.unit.weight;
            draws -= picked;
            pool -= tally.count;
        }
        let [rare_sum, rare_weight] = match shared_weight {
            Some(each) => [draw(&rare_sums, draws, &mut random, |&sum| [sum])[0], each * draws as f64],
            None => draw(&rare, draws, &mut random, |unit| [unit.sum, unit.weight]),
        };
        sum += rare_sum;
        if sum.abs() <= rounding { 0.0 } else { sum / (weight + rare_weight) }
    };
    let (mut below, mut above) = (0u32, 0u32);
    let wants_more = |value: &f64| {
        (below, above) = (below + u32::from(*value <= 0.0), above + u32::from(*value >= 0.0));
        f64::from(below.min(above)) < enough
    };
    (0..resampling.count() as u32).map(replicate).take_while_inclusive(wants_more).collect()
}

/// Chernoff's upper bound on the chance that a replicate is 0, or of another sign than the sample's sum.
pub fn chance_of_other_sign(tallies: &[Tally]) -> f64 {
    let total = |of: &dyn Fn(f64) -> f64| tallies.iter().map(|t| of(t.unit.sum) * t.count as f64).sum::<f64>();
    // Any rate of the sum's sign gives a bound, and this one is near the best.
    let (units, rate) = (total(&|_| 1.0), total(&|sum| sum) / total(&|sum| sum * sum));
    libm::pow(total(&|sum| libm::exp(-rate * sum)) / units, units)
}

/// Whether units with these sums, none further from 0 than `reach`, get the closed form. It may say no where they do.
pub fn are_too_many(sums: &[f64], reach: f64) -> bool {
    // Sums count once in each narrow bin. The points of the finest grid, with their rounding, touch two bins each.
    const BINS: usize = 1 << 16;
    const _: () = assert!(2 * (MAX_STEPS as u64 + 1) <= MAX_COST);
    let (mut seen, mut filled, scale) = ([0u64; BINS / 64], 0, (BINS / 2) as f64 / reach);
    sums.iter().any(|sum| {
        let bin = (((sum + reach) * scale) as usize).min(BINS - 1);
        filled += !seen[bin / 64] >> (bin % 64) & 1;
        seen[bin / 64] |= 1 << (bin % 64);
        filled > MAX_COST
    })
}

/// The totals of `draws` picks from the pool. Two accumulators let the additions overlap.
#[inline]
fn draw<T, const N: usize>(pool: &[T], draws: u64, random: &mut Random, parts: impl Fn(&T) -> [f64; N]) -> [f64; N] {
    let add = |mut totals: [f64; N], parts: [f64; N]| {
        totals.iter_mut().zip(&parts).for_each(|(total, part)| *total += part);
        totals
    };
    let (mut left, mut right) = ([0.0; N], [0.0; N]);
    for _ in 0..draws / 2 {
        let [first, second] = random.indices(pool.len());
        left = add(left, parts(&pool[first]));
        right = add(right, parts(&pool[second]));
    }
    if draws % 2 == 1 {
        left = add(left, parts(&pool[random.indices(pool.len())[0]]));
    }
    add(left, right)
}
