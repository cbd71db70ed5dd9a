//! What a run from a link or a saved report holds in place of the files that it was first read from.

use serde::{Deserialize, Serialize};

use super::layers::Signal;
use crate::files::json::fingerprint;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Carried {
    /// Compressed blocks, which the saved format unpacks on demand. A `TextRef`'s offset numbers a text among them.
    pub texts: Vec<Vec<u8>>,
    /// Likewise, each with the keys of the items that it covers.
    pub steps: Vec<(Vec<String>, Vec<u8>)>,
    /// Whether the steps have their tokens and values, or only the layer at which each settles.
    pub has_tokens: bool,
    /// The items that the summaries are of. They cannot follow another filter.
    pub selection: u64,
    pub curves: Vec<CurveSummary>,
    pub calibration: Option<CalibrationSummary>,
}

/// Stands for a set of a run's items, given by their numbers in order.
pub fn selection(items: &[usize]) -> u64 {
    fingerprint(&items.iter().flat_map(|&item| (item as u32).to_le_bytes()).collect::<Vec<u8>>())
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CurveSummary {
    pub signal: Signal,
    pub definition: String,
    pub all_rows: bool,
    pub points: Vec<PointSummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PointSummary {
    pub index: usize,
    pub value: f64,
    pub band: Option<(f64, f64)>,
    pub items: usize,
    pub rows: u64,
}

/// Of the choice probabilities.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CalibrationSummary {
    /// Of equal mass, as (items, right ones, mean confidence).
    pub bins: Vec<(u32, u32, f64)>,
    pub missing: usize,
    pub ece_equal_width: f64,
    pub noise_floor: f64,
    pub ece_interval: (f64, f64),
    pub brier: Option<f64>,
    pub brier_top: f64,
}
