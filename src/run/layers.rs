//! What a model's layers held while it answered, summed per item.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wide::f32x4;

use super::steps::{Digests, StepFile};

#[derive(Clone, Debug, Default)]
pub struct Layers {
    pub blocks: usize,
    pub vocabulary: Option<u64>,
    pub signals: Vec<SignalSums>,
    /// Where the single steps are.
    pub files: Vec<StepFile>,
    pub digests: Digests,
}

impl Layers {
    pub fn of(&self, signal: Signal) -> Option<&SignalSums> {
        self.signals.iter().find(|sums| sums.signal == signal)
    }

    /// How many items each signal has a row for.
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.signals.iter().map(|sums| sums.gold.rows())
    }

    /// For a run that holds only these items, which rise.
    pub fn of_items(&self, items: &[usize]) -> Self {
        let pick = |all: &Sums| {
            let mut some = Sums::zeros(items.len(), all.width);
            items.iter().enumerate().for_each(|(row, &item)| some.add(row, all, item));
            some
        };
        let signals = self.signals.iter().map(|sums| SignalSums {
            signal: sums.signal,
            definition: sums.definition.clone(),
            gold: pick(&sums.gold),
            other: pick(&sums.other),
        });
        let renumbered = |&item: &u32| items.binary_search(&(item as usize)).ok().map(|row| row as u32);
        let files = self
            .files
            .iter()
            .map(|file| StepFile { items: file.items.iter().filter_map(renumbered).collect(), ..*file });
        Self { signals: signals.collect(), files: files.collect(), digests: Digests::default(), ..*self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Signal {
    LensProb,
    TargetPercentile,
    TargetRank,
    Cos,
    ValueNorm,
}

impl Signal {
    pub const ALL: [Self; 5] = [Self::LensProb, Self::TargetPercentile, Self::TargetRank, Self::Cos, Self::ValueNorm];

    pub fn name(self) -> &'static str {
        match self {
            Self::LensProb => "lens_prob",
            Self::TargetPercentile => "target_percentile",
            Self::TargetRank => "target_rank",
            Self::Cos => "cos",
            Self::ValueNorm => "value_norm",
        }
    }

    /// Whether its values mean something else under another vocabulary.
    pub fn depends_on_vocabulary(self) -> bool {
        matches!(self, Self::LensProb | Self::TargetRank)
    }

    /// Whether it is measured on the layers 0 to L, rather than on the L blocks between them.
    pub fn is_on_layers(self) -> bool {
        !matches!(self, Self::Cos | Self::ValueNorm)
    }

    /// How many values a step has.
    pub fn width(self, blocks: usize) -> usize {
        blocks + usize::from(self.is_on_layers())
    }

    /// From 0 at the embeddings to 1 at the output.
    pub fn relative_depth(self, index: usize, blocks: usize) -> f64 {
        let position = index as f64 + if self.is_on_layers() { 0.0 } else { 0.5 };
        if blocks == 0 { 0.0 } else { position / blocks as f64 }
    }

    pub fn range(self) -> Option<(f64, f64)> {
        match self {
            Self::LensProb | Self::TargetPercentile => Some((0.0, 1.0)),
            Self::Cos => Some((-1.0, 1.0)),
            Self::TargetRank | Self::ValueNorm => None,
        }
    }
}

/// One signal, with a row for each of the run's items.
#[derive(Clone, Debug)]
pub struct SignalSums {
    pub signal: Signal,
    /// Curves whose definitions differ do not share an axis.
    pub definition: String,
    pub gold: Sums,
    pub other: Sums,
}

/// A grid of sums, each with the number of values in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sums {
    width: usize,
    #[serde(with = "raw_floats")]
    sums: Vec<f32>,
    /// Nearly always a row's cells have one count, so the few that fall short are kept apart.
    counts: Vec<u32>,
    shortfalls: BTreeMap<(u32, u32), u32>,
}

impl Sums {
    pub fn zeros(rows: usize, width: usize) -> Self {
        Self { width, sums: vec![0.0; rows * width], counts: vec![0; rows], shortfalls: BTreeMap::new() }
    }

    /// From a sum and a count for every cell, row by row.
    pub fn from_cells(width: usize, sums: Vec<f32>, cell_counts: &[u32]) -> Self {
        let mut grid = Self { width, sums, ..Self::default() };
        for (row, cells) in cell_counts.chunks(width.max(1)).enumerate() {
            let most = cells.iter().copied().max().unwrap_or(0);
            grid.counts.push(most);
            let short = cells.iter().enumerate().filter(|&(_, &count)| count < most);
            grid.shortfalls.extend(short.map(|(index, count)| ((row as u32, index as u32), most - count)));
        }
        grid
    }

    pub fn rows(&self) -> usize {
        self.counts.len()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn is_empty(&self) -> bool {
        self.counts.iter().all(|&count| count == 0)
    }

    /// Adds a row of another grid of the same width.
    #[inline]
    pub fn add(&mut self, row: usize, other: &Self, other_row: usize) {
        add_to(&mut self.sums[row * self.width..][..self.width], other.sums(other_row));
        self.counts[row] += other.counts[other_row];
        if other.shortfalls.is_empty() {
            return;
        }
        for (index, short) in other.shortfalls(other_row) {
            *self.shortfalls.entry((row as u32, index as u32)).or_default() += short;
        }
    }

    /// Adds one value to each cell of a row.
    pub fn add_values(&mut self, row: usize, values: impl Iterator<Item = Option<f64>> + Clone) {
        if values.clone().all(|value| value.is_none()) {
            return;
        }
        self.counts[row] += 1;
        for (index, (sum, value)) in self.sums[row * self.width..][..self.width].iter_mut().zip(values).enumerate() {
            match value {
                Some(value) => *sum += value as f32,
                None => *self.shortfalls.entry((row as u32, index as u32)).or_default() += 1,
            }
        }
    }

    pub fn sums(&self, row: usize) -> &[f32] {
        &self.sums[row * self.width..][..self.width]
    }

    /// Writes the count of each of the row's cells. False, and nothing written, if the row is empty.
    pub fn counts_into(&self, row: usize, counts: &mut [u32]) -> bool {
        if self.counts[row] > 0 {
            counts.fill(self.counts[row]);
            self.shortfalls(row).for_each(|(index, short)| counts[index] -= short);
        }
        self.counts[row] > 0
    }

    /// The count of the row's cells, if they all have the same.
    pub fn even_count(&self, row: usize) -> Option<u32> {
        (self.shortfalls.is_empty() || self.shortfalls(row).next().is_none()).then(|| self.counts[row])
    }

    fn shortfalls(&self, row: usize) -> impl Iterator<Item = (usize, u32)> {
        let cells = self.shortfalls.range((row as u32, 0)..(row as u32 + 1, 0));
        cells.map(|(&(_, index), &short)| (index as usize, short))
    }
}

/// `Sums` in the making, from values that come in any order.
#[derive(Clone)]
pub struct Tally {
    whole: Sums,
    /// The counts of values that came in less than a whole row, for each cell. Nearly always there are none.
    loose: Vec<u32>,
}

impl Tally {
    pub fn new(width: usize) -> Self {
        Self { whole: Sums::zeros(0, width), loose: Vec::new() }
    }

    pub fn grow(&mut self, rows: usize) {
        self.whole.sums.resize(rows * self.whole.width, 0.0);
        self.whole.counts.resize(rows, 0);
    }

    /// Adds to the cells of a row from `first` on. What is not finite is no value.
    pub fn add_cells(&mut self, row: usize, first: usize, values: &[f32]) {
        let Sums { width, sums, counts, .. } = &mut self.whole;
        let start = row * *width + first;
        if values.len() == *width && are_finite(values) {
            add_to(&mut sums[start..start + values.len()], values);
            counts[row] += 1;
            return;
        }
        self.loose.resize(sums.len(), 0);
        for (cell, value) in (start..).zip(values).filter(|(_, value)| value.is_finite()) {
            sums[cell] += value;
            self.loose[cell] += 1;
        }
    }

    pub fn finish(self) -> Sums {
        let Self { whole, mut loose } = self;
        if loose.is_empty() {
            return whole;
        }
        loose.resize(whole.sums.len(), 0);
        loose.iter_mut().enumerate().for_each(|(cell, count)| *count += whole.counts[cell / whole.width]);
        Sums::from_cells(whole.width, whole.sums, &loose)
    }
}

// Code that is built for size is not vectorised, so these two say it themselves.
fn add_to(sums: &mut [f32], values: &[f32]) {
    let ((sums, last_sums), (values, last_values)) = (sums.as_chunks_mut(), values.as_chunks());
    for (sum, &value) in sums.iter_mut().zip(values) {
        *sum = (f32x4::from_array(*sum) + f32x4::from_array(value)).to_array();
    }
    last_sums.iter_mut().zip(last_values).for_each(|(sum, value)| *sum += value);
}

fn are_finite(values: &[f32]) -> bool {
    let (fours, last) = values.as_chunks();
    fours.iter().all(|&four| f32x4::from_array(four).is_finite().all()) && last.iter().all(|value| value.is_finite())
}

/// These grids are most of what workers send, and a block of bytes crosses far quicker than a list of numbers.
mod raw_floats {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(values: &[f32], out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(bytemuck::cast_slice(values))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<f32>, D::Error> {
        <&[u8]>::deserialize(input).map(bytemuck::pod_collect_to_vec)
    }
}
