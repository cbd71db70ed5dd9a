//! What papers and other tools report. These are shown beside the default method and never give a verdict.

use std::f64::consts::LN_10;

use libm::{exp, log};

use super::bootstrap::Bootstrap;
use super::distributions::{Z_95, normal_cdf, square, student_quantile, student_two_sided};
use super::interval::{Resampling, Sample, Tally, Unit};

const MAX_ENUMERATED_UNITS: u64 = 10;
const MAX_EXACT_WILCOXON: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Percentile {
    pub interval: (f64, f64),
    /// Every possible draw was enumerated, as it is for up to 10 units.
    pub exact: bool,
    /// The share of draws at or below 0.
    pub no_gain_share: f64,
}

/// The plain 95% percentile bootstrap. Past 2,000 distinct units it is its normal limit.
pub fn percentile(units: &[Unit], resampling: Resampling) -> Option<Percentile> {
    let sample = Sample::new(units);
    if sample.count() != 1 && !sample.has_spread() {
        return None;
    }
    if sample.count() <= MAX_ENUMERATED_UNITS {
        return enumerated_percentile(&sample);
    }
    let (interval, no_gain_share) = match Bootstrap::new(&sample.tallies, resampling) {
        Some(Bootstrap::Exact(lattice)) => (lattice.ends(0.025), lattice.tails_at_zero().0),
        Some(mut drawn) => (drawn.ends(0.025, resampling), drawn.counts_at_zero(resampling).0 / resampling.count()),
        None => {
            let (mean, error) = (sample.mean(), robust_standard_error(&sample));
            ((mean - Z_95 * error, mean + Z_95 * error), normal_cdf(-mean / error))
        }
    };
    Some(Percentile { interval, exact: false, no_gain_share })
}

fn enumerated_percentile(sample: &Sample) -> Option<Percentile> {
    let mut outcomes = Vec::new();
    enumerate(&sample.tallies, sample.count(), Unit { sum: 0.0, weight: 0.0 }, 1, &mut outcomes);
    outcomes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let all: u64 = outcomes.iter().map(|(_, ways)| ways).sum();
    let reaching = |fortieths: u64| {
        let mut so_far = 0;
        let reached = outcomes.iter().find(|(_, ways)| {
            so_far += ways;
            so_far * 40 >= all * fortieths
        });
        reached.map(|(value, _)| *value)
    };
    let no_gain: u64 = outcomes.iter().filter(|(value, _)| *value <= 0.0).map(|(_, ways)| ways).sum();
    Some(Percentile {
        interval: (reaching(1)?, reaching(39)?),
        exact: true,
        no_gain_share: no_gain as f64 / all as f64,
    })
}

/// Adds each way to share `draws` among the tallies: its value to 10 decimals, and how many ordered draws give it.
fn enumerate(tallies: &[Tally], draws: u64, so_far: Unit, mut ways: u64, outcomes: &mut Vec<(f64, u64)>) {
    if draws == 0 {
        outcomes.push(((so_far.sum / so_far.weight * 1e10).round() / 1e10 + 0.0, ways));
    } else if let Some((Tally { unit, count }, rest)) = tallies.split_first() {
        for picked in 0..=draws {
            let times = picked as f64;
            let with = Unit { sum: so_far.sum + times * unit.sum, weight: so_far.weight + times * unit.weight };
            enumerate(rest, draws - picked, with, ways, outcomes);
            ways = ways * count * (draws - picked) / (picked + 1);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TTest {
    pub t: f64,
    pub p: f64,
    pub interval: (f64, f64),
}

/// `None` unless the differences vary.
pub fn paired_t(differences: &[f64]) -> Option<TTest> {
    cluster_t(&differences.iter().map(|&sum| Unit { sum, weight: 1.0 }).collect::<Vec<_>>())
}

/// The t test with the CR1 cluster-robust standard error and G - 1 degrees of freedom. `None` unless the units vary.
pub fn cluster_t(units: &[Unit]) -> Option<TTest> {
    let sample = Sample::new(units);
    let (mean, df) = (sample.mean(), sample.count() as f64 - 1.0);
    let error = robust_standard_error(&sample) * ((df + 1.0) / df).sqrt();
    (sample.has_spread() && error > 1e-14 * mean.abs()).then(|| {
        let (t, half) = (mean / error, student_quantile(0.975, df) * error);
        TTest { t, p: student_two_sided(t, df), interval: (mean - half, mean + half) }
    })
}

/// CR0.
fn robust_standard_error(sample: &Sample) -> f64 {
    let mean = sample.mean();
    sample.total(|unit| square(unit.sum - mean * unit.weight)).sqrt() / sample.total(|unit| unit.weight)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SignTest {
    pub p: f64,
    /// Stays finite where `p` underflows to 0.
    pub log10_p: f64,
}

/// The exact two-sided sign test, which is also McNemar's exact test.
pub fn sign_test(wins: u64, losses: u64) -> SignTest {
    if wins.abs_diff(losses) <= 1 {
        return SignTest { p: 1.0, log10_p: 0.0 };
    }
    // Working with ratios of neighbouring binomial terms keeps the digits that log-factorials would cancel.
    let (n, fewer) = (wins + losses, wins.min(losses));
    let step_down = |k: u64| k as f64 / (n - k + 1) as f64;
    let tail_over_term = |k: u64| {
        let terms = (1..=k).rev().scan(1.0, |term, k| {
            *term *= step_down(k);
            (*term > 1e-20).then_some(*term)
        });
        1.0 + terms.sum::<f64>()
    };
    let middle = n / 2;
    let all_over_middle = 2.0 * tail_over_term(middle) - f64::from(n.is_multiple_of(2));
    let ln_term_over_middle: f64 = (fewer + 1..=middle).map(|k| log(step_down(k))).sum();
    let ln_p = ln_term_over_middle + log(2.0 * tail_over_term(fewer) / all_over_middle);
    SignTest { p: exp(ln_p), log10_p: ln_p / LN_10 }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct McNemar {
    pub chi2: f64,
    pub p: f64,
}

/// Without continuity correction. `None` without a discordant pair.
pub fn mcnemar(wins: u64, losses: u64) -> Option<McNemar> {
    (wins > 0 || losses > 0).then(|| {
        let chi2 = square(wins.abs_diff(losses) as f64) / (wins as f64 + losses as f64);
        McNemar { chi2, p: 2.0 * normal_cdf(-chi2.sqrt()) }
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wilcoxon {
    /// The smaller of the two signed rank sums.
    pub statistic: f64,
    pub non_zero: usize,
    /// Over all assignments of signs to the actual ranks, for up to 60 non-zero differences.
    pub p_exact: Option<f64>,
    /// Adjusted for ties, without continuity correction.
    pub p_normal: f64,
}

/// The signed-rank test, with zeros dropped and mean ranks for ties. `None` if all are zero or one is NaN.
pub fn wilcoxon(differences: &[f64]) -> Option<Wilcoxon> {
    let mut values: Vec<f64> = differences.iter().copied().filter(|&value| value != 0.0).collect();
    if values.is_empty() || values.iter().any(|value| value.is_nan()) {
        return None;
    }
    values.sort_unstable_by(|a, b| a.abs().total_cmp(&b.abs()));
    // Doubled, so that mean ranks are whole numbers.
    let mut ranks: Vec<u64> = Vec::with_capacity(values.len());
    for tied in values.chunk_by(|a, b| a.abs() == b.abs()) {
        ranks.resize(ranks.len() + tied.len(), (2 * ranks.len() + tied.len() + 1) as u64);
    }
    let all: u64 = ranks.iter().sum();
    let positive: u64 = values.iter().zip(&ranks).filter(|(value, _)| **value > 0.0).map(|(_, rank)| rank).sum();
    let smaller = positive.min(all - positive);
    let z = (all - 2 * smaller) as f64 / ranks.iter().map(|&rank| square(rank as f64)).sum::<f64>().sqrt();
    let p_exact = (ranks.len() <= MAX_EXACT_WILCOXON).then(|| {
        let mut ways = vec![0u64; smaller as usize + 1];
        ways[0] = 1;
        for &rank in &ranks {
            for total in (rank as usize..ways.len()).rev() {
                ways[total] += ways[total - rank as usize];
            }
        }
        (2.0 * ways.iter().sum::<u64>() as f64 / (1u64 << ranks.len()) as f64).min(1.0)
    });
    Some(Wilcoxon { statistic: smaller as f64 / 2.0, non_zero: ranks.len(), p_exact, p_normal: 2.0 * normal_cdf(-z) })
}

/// Tango's 95% score interval for a difference of paired proportions. `None` without pairs.
pub fn tango(only_candidate: u64, only_baseline: u64, pairs: u64) -> Option<(f64, f64)> {
    if pairs == 0 || only_candidate.saturating_add(only_baseline) > pairs {
        return None;
    }
    let n = pairs as f64;
    let lower_end = |wins: f64, losses: f64| {
        let (mut low, mut high) = (-1.0, (wins - losses) / n);
        for _ in 0..60 {
            let gap = f64::midpoint(low, high);
            let linear = (2.0 * n - wins + losses) * gap - wins - losses;
            let loss_rate =
                ((square(linear) + 8.0 * n * losses * gap * (1.0 - gap)).max(0.0).sqrt() - linear) / (4.0 * n);
            let variance = n * (2.0 * loss_rate + gap * (1.0 - gap));
            if wins - losses - n * gap > Z_95 * variance.max(0.0).sqrt() { low = gap } else { high = gap }
        }
        low
    };
    let (wins, losses) = (only_candidate as f64, only_baseline as f64);
    Some((lower_end(wins, losses), -lower_end(losses, wins)))
}
