//! The noise floor and the interval of the ECE. A plain bootstrap of the ECE never covers a calibrated model's 0.

use super::binning::{Bin, Binning, ece, split};
use super::redraw::CalibratedHits;
use super::{Item, MAX_REDRAWS, mean, quantile, sorted};
use crate::stats::distributions::{Z_95, square};
use crate::stats::interval::Resampling;
use crate::stats::random::Random;

/// With more items than this, the bins' bootstrap sums are drawn from their joint normal limit.
const MAX_RESAMPLED_ITEMS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EceUncertainty {
    /// The mean ECE of a perfectly calibrated model with these confidences.
    pub noise_floor: f64,
    /// Only above 0 is the model shown to be miscalibrated.
    pub lower: f64,
    pub upper: f64,
}

/// For the ECE over ten equal-mass bins.
pub fn ece_uncertainty(confidence: &[f64], correct: &[bool], resampling: Resampling) -> EceUncertainty {
    let items = sorted(confidence, correct);
    if items.is_empty() {
        return EceUncertainty { noise_floor: f64::NAN, lower: 0.0, upper: 1.0 };
    }
    let n = items.len() as f64;
    let groups = split(&items, Binning::default());
    let observed = ece(&groups.iter().copied().map(Bin::of).collect::<Vec<_>>());
    let redraws = MAX_REDRAWS.min(resampling.count() as usize);
    let mut random = Random::new(resampling.seed);

    let calibrated: Vec<CalibratedHits> = groups.iter().copied().map(CalibratedHits::of).collect();
    // These redraws are cheap and set the rate of false alarms, so they get the full number.
    let mut if_calibrated: Vec<f64> = (0..resampling.count() as usize)
        .map(|_| calibrated.iter().map(|bin| (bin.draw(&mut random) - bin.expected).abs()).sum())
        .collect();
    let bootstrap = if items.len() <= MAX_RESAMPLED_ITEMS { resampled_shifts } else { normal_shifts };
    let mut shifts = bootstrap(&groups, redraws, &mut random);
    let allowance = quantile(&mut if_calibrated, 0.95).max(quantile(&mut shifts, 0.95)) / n;

    let squared_residuals: f64 = items.iter().map(|item| square(item.residual())).sum();
    EceUncertainty {
        noise_floor: calibrated.iter().map(CalibratedHits::mean_absolute_deviation).sum::<f64>() / n,
        // The observed ECE can be the very value of the percentile, summed in another order.
        lower: if observed - allowance > 1e-12 { observed - allowance } else { 0.0 },
        upper: (observed + Z_95 * (squared_residuals + 2.0).sqrt() / n).min(1.0),
    }
}

/// For each bootstrap draw of the items, how far the bins' sums of residuals move in all.
fn resampled_shifts(groups: &[&[Item]], redraws: usize, random: &mut Random) -> Vec<f64> {
    let residuals: Vec<(usize, f64)> = groups
        .iter()
        .enumerate()
        .flat_map(|(bin, items)| items.iter().map(move |item| (bin, item.residual())))
        .collect();
    let start: Vec<f64> = groups.iter().map(|items| -items.iter().map(Item::residual).sum::<f64>()).collect();
    let shift = |_| {
        let mut sums = start.clone();
        for drawn in (0..residuals.len()).step_by(2) {
            for &index in random.indices(residuals.len()).iter().take(residuals.len() - drawn) {
                sums[residuals[index].0] += residuals[index].1;
            }
        }
        sums.iter().map(|sum| sum.abs()).sum()
    };
    (0..redraws).map(shift).collect()
}

/// A bin's sum moves with which of its items are drawn, and with how many of the draws fall in it.
fn normal_shifts(groups: &[&[Item]], redraws: usize, random: &mut Random) -> Vec<f64> {
    let n: f64 = groups.iter().map(|items| items.len() as f64).sum();
    let moments = |items: &&[Item]| {
        let (size, centre) = (items.len() as f64, mean(items, Item::residual));
        (size, centre, (size * mean(items, |item| square(item.residual() - centre))).sqrt())
    };
    let bins: Vec<(f64, f64, f64)> = groups.iter().map(moments).collect();
    let shift = |_| {
        let noise: Vec<[f64; 2]> = bins.iter().map(|_| random.normals()).collect();
        let surplus: f64 = bins.iter().zip(&noise).map(|((size, ..), [count, _])| size.sqrt() * count).sum();
        let moves = bins.iter().zip(&noise).map(|((size, centre, spread), [count, within])| {
            centre * (size.sqrt() * count - surplus * size / n) + spread * within
        });
        moves.map(f64::abs).sum()
    };
    (0..redraws).map(shift).collect()
}
