//! Reliability bins and the expected calibration error.

use super::{Item, hits, mean, sorted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binning {
    /// About as many items in each bin. Equal confidences stay together, so there may be fewer bins.
    EqualMass(usize),
    /// Closed on the left, with 1 in the last bin.
    EqualWidth(usize),
}

impl Default for Binning {
    fn default() -> Self {
        Self::EqualMass(10)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    /// The smallest confidence in the bin.
    pub low: f64,
    /// The largest confidence in the bin.
    pub high: f64,
    pub count: usize,
    pub confidence: f64,
    pub accuracy: f64,
}

impl Bin {
    pub(super) fn of(items: &[Item]) -> Self {
        let (low, high) = (items[0].confidence, items[items.len() - 1].confidence);
        let confidence = mean(items, |item| item.confidence).clamp(low, high);
        Self { low, high, count: items.len(), confidence, accuracy: hits(items) as f64 / items.len() as f64 }
    }
}

/// The bins that hold an item, by rising confidence.
pub fn bins(confidence: &[f64], correct: &[bool], binning: Binning) -> Vec<Bin> {
    split(&sorted(confidence, correct), binning).into_iter().map(Bin::of).collect()
}

/// The mean gap between confidence and accuracy, each bin weighing as many items as it holds.
pub fn ece(bins: &[Bin]) -> f64 {
    let gaps: f64 = bins.iter().map(|bin| bin.count as f64 * (bin.accuracy - bin.confidence).abs()).sum();
    gaps / bins.iter().map(|bin| bin.count).sum::<usize>() as f64
}

/// Cuts sorted items into non-empty bins.
pub(super) fn split(items: &[Item], binning: Binning) -> Vec<&[Item]> {
    match binning {
        Binning::EqualWidth(bins) => {
            let index = |item: &Item| width_index(item.confidence, bins.max(1) as f64);
            items.chunk_by(|a, b| index(a) == index(b)).collect()
        }
        Binning::EqualMass(bins) => {
            // Equal confidences all go to the bin in which the middle one falls.
            let (count, bins) = (items.len() as u64, bins.min(items.len()) as u64);
            let mut groups: Vec<&[Item]> = Vec::new();
            let (mut start, mut end, mut current) = (0, 0, None);
            for tied in super::ties(items) {
                let index = Some((2 * end + tied.len()) as u64 * bins / (2 * count));
                if index == current {
                    groups.pop();
                } else {
                    (start, current) = (end, index);
                }
                end += tied.len();
                groups.push(&items[start..end]);
            }
            groups
        }
    }
}

/// Compares with the edge itself: 0.29 times 100 rounds to just under 29, yet 0.29 belongs to bin 29.
fn width_index(confidence: f64, bins: f64) -> f64 {
    let nearest = (confidence * bins).round();
    (nearest - f64::from(confidence < nearest / bins)).min(bins - 1.0)
}
