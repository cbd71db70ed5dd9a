//! The single steps behind the layer signals. They stay in their files, and are read when a view asks for them.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::Run;
use super::layers::{Signal, SignalSums};
use crate::files::{FileId, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// What each layer would predict.
    Lens,
    /// The cosine of each pair of layers.
    Similarity,
    /// The norm of the values of each block and head.
    Heads,
}

/// A file of steps, with the run's items that have any in it.
#[derive(Clone, Debug)]
pub struct StepFile {
    pub kind: StepKind,
    pub file: FileId,
    pub items: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct StepRequest<'a> {
    pub kind: StepKind,
    /// By the run's own number of the item.
    pub wanted: &'a dyn Fn(usize) -> bool,
    pub detail: Detail,
}

/// How much of a lens step is needed. Each includes those before it.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    TokenIds,
    Values,
    /// The tokens' texts.
    Words,
}

/// One token of one choice, or one generated token.
#[derive(Clone, Debug, Default)]
pub struct Step {
    pub item: usize,
    pub choice: u32,
    pub number: u32,
    /// As the vocabulary spells it, like `Lens::token`.
    pub token: String,
    /// By layer.
    pub lens: Vec<Lens>,
    /// A layer and a later layer, or a block and a head, with their value. Empty for a choice that is known to be wrong.
    pub cells: Vec<(u32, u32, f32)>,
}

/// One layer's top token.
#[derive(Clone, Debug, Default)]
pub struct Lens {
    pub token_id: Option<i64>,
    pub token: String,
    /// In the order of `Lens::SIGNALS`.
    pub values: [Option<f64>; 3],
}

impl Lens {
    pub const SIGNALS: [Signal; 3] = [Signal::LensProb, Signal::TargetPercentile, Signal::TargetRank];
}

/// Reads steps for the analyses and views, which know nothing of files.
pub trait StepSource {
    /// Calls `each` in the files' own order. The error names the file.
    fn read(&self, run: &Run, request: StepRequest, each: &mut dyn FnMut(&Step)) -> Result<()>;
}

/// What was made of a run's steps. It is kept by item, so that a filter need not read them again.
#[derive(Clone, Debug, Default)]
pub struct Digests {
    pub settling: OnceCell<Result<Vec<Settling>>>,
    /// The lens signals of the first step, the second, and so on.
    pub by_step: OnceCell<Result<Vec<Vec<SignalSums>>>>,
    pub similarity: OnceCell<Result<Grids>>,
    pub heads: OnceCell<Result<Grids>>,
    /// Of all items. A saved report has these in place of the two above.
    pub unfiltered: Vec<(StepKind, Grid)>,
}

/// The layer from which one step's top token no longer changes.
#[derive(Clone, Copy, Debug)]
pub struct Settling {
    pub item: u32,
    pub choice: u32,
    pub step: u32,
    pub layer: u32,
}

/// For some of a run's items, a sum and a count in each cell of a grid.
#[derive(Clone, Debug, Default)]
pub struct Grids {
    /// Only every so many items are kept.
    pub stride: usize,
    pub by_item: BTreeMap<usize, Vec<(f32, u32)>>,
}

/// A mean for each pair of layers, or for each block and head.
#[derive(Clone, Debug)]
pub struct Grid {
    pub rows: usize,
    pub columns: usize,
    /// Row by row.
    pub means: Vec<Option<f64>>,
    pub items: usize,
    /// Whether it rests on an even sample of the run's items.
    pub sampled: bool,
}
