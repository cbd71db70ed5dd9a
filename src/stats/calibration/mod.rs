//! How well confidence matches correctness. Every function takes one confidence from 0 to 1 and one outcome per item,
//! and leaves out an item whose confidence is anything else. A mean over no items is NaN.

mod binning;
mod isotonic;
mod redraw;
mod scores;
mod temperature;
mod uncertainty;

pub use binning::{Bin, Binning, bins, ece};
pub use isotonic::{BrierParts, IsotonicPoint, brier_parts, isotonic};
pub use scores::{CoveragePoint, auroc, brier, log_loss, risk_coverage};
pub use temperature::{Recalibration, temperature_for_choices, temperature_for_confidence};
pub use uncertainty::{EceUncertainty, ece_uncertainty};

/// The most redraws where each one is costly and only a percentile is read from them.
const MAX_REDRAWS: usize = 1999;

#[derive(Clone, Copy)]
struct Item {
    confidence: f64,
    correct: bool,
}

impl Item {
    fn residual(&self) -> f64 {
        f64::from(self.correct) - self.confidence
    }
}

/// The items by rising confidence, in an order that does not depend on the order of the input.
fn sorted(confidence: &[f64], correct: &[bool]) -> Vec<Item> {
    // The bits of a number from 0 to 1 sort as it does, and leave room for the outcome.
    let mut keys: Vec<u64> = (confidence.iter().zip(correct))
        .filter(|(confidence, _)| (0.0..=1.0).contains(*confidence))
        .map(|(confidence, &correct)| confidence.to_bits() << 1 | u64::from(correct))
        .collect();
    keys.sort_unstable();
    keys.into_iter().map(|key| Item { confidence: f64::from_bits(key >> 1), correct: key & 1 == 1 }).collect()
}

fn ties(items: &[Item]) -> impl Iterator<Item = &[Item]> {
    items.chunk_by(|a, b| a.confidence == b.confidence)
}

fn hits(items: &[Item]) -> usize {
    items.iter().filter(|item| item.correct).count()
}

fn mean(items: &[Item], of: impl Fn(&Item) -> f64) -> f64 {
    items.iter().map(of).sum::<f64>() / items.len() as f64
}

/// The value that `share` of the values do not exceed. There must be at least one.
fn quantile(values: &mut [f64], share: f64) -> f64 {
    let rank = ((share * (values.len() + 1) as f64).round() as usize).clamp(1, values.len());
    *values.select_nth_unstable_by(rank - 1, f64::total_cmp).1
}
