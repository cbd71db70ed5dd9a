//! Proper scores, and how well confidence ranks right answers above wrong ones.

use super::binning::{Binning, split};
use super::{hits, mean, sorted, ties};
use crate::stats::distributions::square;

const MAX_COVERAGE_POINTS: usize = 200;

pub fn brier(confidence: &[f64], correct: &[bool]) -> f64 {
    mean(&sorted(confidence, correct), |item| square(item.residual()))
}

/// In nats. A certain and wrong answer counts as if its outcome had been given a probability of 2^-52.
pub fn log_loss(confidence: &[f64], correct: &[bool]) -> f64 {
    mean(&sorted(confidence, correct), |item| {
        let given = if item.correct { item.confidence } else { 1.0 - item.confidence };
        0.0 - libm::log(given.max(f64::EPSILON))
    })
}

/// The chance that a right answer has more confidence than a wrong one, ties counting half. `None` without both.
pub fn auroc(confidence: &[f64], correct: &[bool]) -> Option<f64> {
    let (mut right, mut wrong, mut ordered_pairs) = (0.0, 0.0, 0.0);
    for tied in ties(&sorted(confidence, correct)) {
        let (tied_right, tied_wrong) = (hits(tied) as f64, (tied.len() - hits(tied)) as f64);
        ordered_pairs += tied_right * (wrong + tied_wrong / 2.0);
        right += tied_right;
        wrong += tied_wrong;
    }
    (right * wrong > 0.0).then(|| ordered_pairs / (right * wrong))
}

/// What answering only at a confidence of `threshold` or more gives. The risk is `1 - accuracy`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CoveragePoint {
    pub threshold: f64,
    pub answered: usize,
    /// The share of items answered.
    pub coverage: f64,
    pub accuracy: f64,
}

/// At most 200 points by rising coverage; the last one answers every item.
pub fn risk_coverage(confidence: &[f64], correct: &[bool]) -> Vec<CoveragePoint> {
    let items = sorted(confidence, correct);
    let every_threshold = ties(&items).count() <= MAX_COVERAGE_POINTS;
    let steps = split(&items, Binning::EqualMass(if every_threshold { items.len() } else { MAX_COVERAGE_POINTS }));
    let (mut answered, mut right) = (0, 0);
    let point = |step: &[super::Item]| {
        answered += step.len();
        right += hits(step);
        let (coverage, accuracy) = (answered as f64 / items.len() as f64, right as f64 / answered as f64);
        CoveragePoint { threshold: step[0].confidence, answered, coverage, accuracy }
    };
    steps.into_iter().rev().map(point).collect()
}
