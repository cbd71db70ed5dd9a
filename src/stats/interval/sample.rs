//! Units collapsed to their distinct values, in an order that does not depend on the order of the input.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use super::Unit;
use crate::stats::distributions::square;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::stats) struct Tally {
    pub unit: Unit,
    pub count: u64,
}

impl Tally {
    fn order(&self, other: &Self) -> Ordering {
        self.unit.sum.total_cmp(&other.unit.sum).then(self.unit.weight.total_cmp(&other.unit.weight))
    }
}

/// The units of one estimate. Units of weight 0 are left out.
#[derive(Clone, Debug)]
pub struct Sample {
    pub(in crate::stats) tallies: Vec<Tally>,
    weighted: bool,
}

impl Hash for Sample {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.weighted, self.tallies.len()).hash(hasher);
        self.tallies
            .iter()
            .for_each(|tally| (tally.unit.sum.to_bits(), tally.unit.weight.to_bits(), tally.count).hash(hasher));
    }
}

impl Sample {
    /// Whole-number weights are taken as cluster sizes, and any others as item weights: see [`Sample::weighted`].
    pub fn new(units: &[Unit]) -> Self {
        // A direct-mapped cache counts a few distinct values in one pass; whatever it evicts is merged by sorting.
        const SLOT_BITS: u32 = 9;
        let mut slots = [([0u64; 2], 0u64); 1 << SLOT_BITS];
        let mut counted = Vec::new();
        for unit in units {
            let key = [unit.sum.to_bits(), unit.weight.to_bits()];
            let mixed = key[0] ^ (key[0] >> 32) ^ key[1].rotate_left(21);
            let slot = &mut slots[(mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize];
            if slot.0[0] == key[0] && slot.0[1] == key[1] {
                slot.1 += 1;
            } else {
                counted.push(std::mem::replace(slot, (key, 1)));
            }
        }
        let unit = |[sum, weight]: [u64; 2]| Unit { sum: f64::from_bits(sum), weight: f64::from_bits(weight) };
        Self::from_counts(counted.iter().chain(&slots).map(|&(key, count)| (unit(key), count)))
    }

    /// The same sample as [`Sample::new`] makes of each unit repeated, for a caller that has already counted.
    pub fn from_counts(counts: impl IntoIterator<Item = (Unit, u64)>) -> Self {
        let mut tallies: Vec<Tally> = counts
            .into_iter()
            .filter(|(unit, count)| *count > 0 && unit.weight != 0.0)
            // Adding 0 turns -0 into 0.
            .map(|(unit, count)| Tally { unit: Unit { sum: unit.sum + 0.0, ..unit }, count })
            .collect();
        tallies.sort_unstable_by(Tally::order);
        tallies.dedup_by(|next, kept| {
            let same = next.unit == kept.unit;
            kept.count += if same { next.count } else { 0 };
            same
        });
        let weighted = tallies.iter().any(|tally| tally.unit.weight.fract() != 0.0);
        Self { tallies, weighted }
    }

    /// Says that the weights are item weights, not cluster sizes, even if they are whole numbers. A few heavy items
    /// can then carry the estimate, so the padding takes the largest weight and the units count as Kish's effective
    /// number. Equal weights give the same figures either way.
    pub fn weighted(self) -> Self {
        Self { weighted: true, ..self }
    }

    pub(in crate::stats) fn count(&self) -> u64 {
        self.tallies.iter().map(|tally| tally.count).sum()
    }

    pub(in crate::stats) fn total(&self, of: impl Fn(Unit) -> f64) -> f64 {
        self.tallies.iter().map(|tally| of(tally.unit) * tally.count as f64).sum()
    }

    pub(in crate::stats) fn mean(&self) -> f64 {
        let sum = self.total(|unit| unit.sum);
        let cancelled = sum.abs() < 1e-14 * self.total(|unit| unit.sum.abs());
        if cancelled { 0.0 } else { sum / self.total(|unit| unit.weight) }
    }

    /// At least two units, with positive weights and numbers whose squares are finite.
    pub(in crate::stats) fn has_spread(&self) -> bool {
        self.count() >= 2
            && self.tallies.iter().all(|tally| tally.unit.weight > 0.0)
            && self.total(|unit| square(unit.sum) + square(unit.weight) + square(unit.sum / unit.weight)) < 1e300
    }

    /// The smallest and the largest mean of a unit.
    pub(in crate::stats) fn extremes(&self) -> (f64, f64) {
        let means = self.tallies.iter().map(|tally| tally.unit.sum / tally.unit.weight);
        means.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), mean| (low.min(mean), high.max(mean)))
    }

    /// The weight of a padding unit, and the number of units that sets the degrees of freedom.
    pub(super) fn padding_weight_and_size(&self) -> (f64, f64) {
        let count = self.count() as f64;
        let largest = self.tallies.iter().map(|tally| tally.unit.weight).fold(0.0, f64::max);
        if self.tallies.iter().all(|tally| tally.unit.weight == largest) {
            (largest, count)
        } else if self.weighted {
            let share = |unit: Unit| unit.weight / largest;
            (largest, (square(self.total(share)) / self.total(|unit| square(share(unit)))).max(2.0))
        } else {
            (self.total(|unit| unit.weight) / count, count)
        }
    }

    /// Of this sample and its negation, the one that both of them would choose; and how this one compared.
    /// `Less` means that the negation was chosen, `Equal` that the sample is symmetric about 0.
    pub(super) fn oriented(&self) -> (Self, Ordering) {
        let negate = |tally: &Tally| (Unit { sum: -tally.unit.sum, ..tally.unit }, tally.count);
        let negated = Self { weighted: self.weighted, ..Self::from_counts(self.tallies.iter().map(negate)) };
        let mut comparisons =
            self.tallies.iter().zip(&negated.tallies).map(|(a, b)| a.order(b).then(a.count.cmp(&b.count)));
        let order = comparisons.find(|order| order.is_ne()).unwrap_or(Ordering::Equal);
        (if order.is_lt() { negated } else { self.clone() }, order)
    }
}
