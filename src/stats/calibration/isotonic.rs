//! The best non-decreasing map from confidence to accuracy, and the parts of the Brier score that it defines.

use super::binning::{Bin, Binning, split};
use super::redraw::CalibratedHits;
use super::{MAX_REDRAWS, hits, mean, quantile, sorted, ties};
use crate::stats::distributions::square;
use crate::stats::interval::Resampling;
use crate::stats::random::Random;

const MAX_POINTS: usize = 100;

/// `brier = reliability - resolution + uncertainty`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BrierParts {
    /// What isotonic recalibration would take off the score.
    pub reliability: f64,
    /// What the recalibrated confidence gains over always stating the accuracy.
    pub resolution: f64,
    /// The score of always stating the accuracy.
    pub uncertainty: f64,
}

/// The CORP decomposition, which needs no bins.
pub fn brier_parts(confidence: &[f64], correct: &[bool]) -> BrierParts {
    let items = sorted(confidence, correct);
    let n = items.len() as f64;
    let pools = pool(ties(&items).map(|tied| (hits(tied) as f64, tied.len() as f64)));
    let recalibrated = pools.iter().map(|pool| pool.hits * (1.0 - pool.hits / pool.items)).sum::<f64>() / n;
    let right = hits(&items) as f64;
    let uncertainty = right * (1.0 - right / n) / n;
    let gain = |from: f64| if from < recalibrated { 0.0 } else { from - recalibrated };
    BrierParts {
        reliability: gain(mean(&items, |item| square(item.residual()))),
        resolution: gain(uncertainty),
        uncertainty,
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IsotonicPoint {
    pub confidence: f64,
    /// The fitted accuracy.
    pub accuracy: f64,
    /// Where a calibrated model's curve would lie at this point, 95 times in 100.
    pub band: (f64, f64),
    pub count: usize,
}

/// The isotonic curve over at most 100 equal-mass groups, with a pointwise consistency band.
pub fn isotonic(confidence: &[f64], correct: &[bool], resampling: Resampling) -> Vec<IsotonicPoint> {
    let items = sorted(confidence, correct);
    let groups = split(&items, Binning::EqualMass(MAX_POINTS));
    let fit = |hits: Vec<f64>| {
        let pools = pool(hits.into_iter().zip(groups.iter().map(|group| group.len() as f64)));
        pools.into_iter().flat_map(|pool| std::iter::repeat_n(pool.hits / pool.items, pool.groups))
    };
    let calibrated: Vec<CalibratedHits> = groups.iter().copied().map(CalibratedHits::of).collect();
    let mut random = Random::new(resampling.seed);
    let mut redrawn = vec![Vec::new(); groups.len()];
    for _ in 0..MAX_REDRAWS.min(resampling.count() as usize) {
        let curve = fit(calibrated.iter().map(|group| group.draw(&mut random)).collect());
        redrawn.iter_mut().zip(curve).for_each(|(values, accuracy)| values.push(accuracy));
    }
    let curve = fit(groups.iter().map(|group| hits(group) as f64).collect());
    let points = groups.iter().zip(curve).zip(&mut redrawn).map(|((group, accuracy), values)| {
        let Bin { confidence, count, .. } = Bin::of(group);
        IsotonicPoint { confidence, accuracy, band: (quantile(values, 0.025), quantile(values, 0.975)), count }
    });
    points.collect()
}

struct Pool {
    hits: f64,
    items: f64,
    groups: usize,
}

/// Pools adjacent groups of (hits, items) until accuracy rises from each pool to the next.
fn pool(groups: impl Iterator<Item = (f64, f64)>) -> Vec<Pool> {
    let mut pools: Vec<Pool> = Vec::new();
    for (hits, items) in groups {
        let mut next = Pool { hits, items, groups: 1 };
        while let Some(last) = pools.pop_if(|last| last.hits * next.items >= next.hits * last.items) {
            next =
                Pool { hits: last.hits + next.hits, items: last.items + next.items, groups: last.groups + next.groups };
        }
        pools.push(next);
    }
    pools
}
