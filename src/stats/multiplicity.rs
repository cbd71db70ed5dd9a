//! Corrections for making many comparisons.

use crate::order::PutInOrder;

/// Holm's adjusted p-values, in the order of the input. A NaN counts as 1.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut adjusted: Vec<f64> = p_values.iter().map(|p| p.min(1.0)).collect();
    let mut ascending: Vec<&mut f64> = adjusted.iter_mut().collect();
    ascending.order_by(|a, b| a.total_cmp(b));
    let mut highest: f64 = 0.0;
    for (rank, p) in ascending.into_iter().enumerate() {
        highest = highest.max(*p * (p_values.len() - rank) as f64).min(1.0);
        *p = highest;
    }
    adjusted
}

/// Each run's best and worst plausible rank, from 1. `clear_wins` holds each (winner, loser) of the all-pairs family once.
pub fn rank_intervals(runs: usize, clear_wins: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let mut ranks = vec![(1, runs); runs];
    for &(winner, loser) in clear_wins.iter().filter(|(winner, loser)| *winner.max(loser) < runs) {
        ranks[loser].0 += 1;
        ranks[winner].1 = ranks[winner].1.saturating_sub(1);
    }
    ranks
}
