//! The per-step tables, reduced to sums for each choice on the workers and then for each item.

use std::collections::HashMap;
use std::ops::Range;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use indexmap::IndexSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Folder;
use super::manifest::Manifest;
use crate::files::parquet::Parquet;
use crate::files::{Damage, FileId, Result, Source, join};
use crate::formats::lm_eval::records::item_key;
use crate::formats::{Context, Job, Urgency};
use crate::order::InOrder;
use crate::run::Run;
use crate::run::columns::Strings;
use crate::run::layers::{Layers, Signal, SignalSums, Sums, Tally};
use crate::run::steps::{StepFile, StepKind};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Table {
    Signals,
    Similarity,
    AttnNorm,
}

impl Table {
    pub const ALL: [Self; 3] = [Self::Signals, Self::Similarity, Self::AttnNorm];

    pub fn folder(self) -> &'static str {
        match self {
            Self::Signals => "signals",
            Self::Similarity => "similarity",
            Self::AttnNorm => "attn_norm",
        }
    }

    /// Each is in the column of its own name.
    fn signals(self) -> &'static [Signal] {
        match self {
            Self::Signals => &[Signal::LensProb, Signal::TargetPercentile, Signal::TargetRank],
            Self::Similarity => &[Signal::Cos],
            Self::AttnNorm => &[Signal::ValueNorm],
        }
    }

    fn index_column(self) -> &'static str {
        match self {
            Self::Signals => "layer",
            Self::Similarity => "layer_i",
            Self::AttnNorm => "block",
        }
    }

    fn kind(self) -> StepKind {
        match self {
            Self::Signals => StepKind::Lens,
            Self::Similarity => StepKind::Similarity,
            Self::AttnNorm => StepKind::Heads,
        }
    }

    fn reducer(self) -> &'static str {
        match self {
            Self::Signals => "logit_lens",
            Self::Similarity => "layer_similarity",
            Self::AttnNorm => "",
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadShard {
    table: Table,
    blocks: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Shard {
    /// A document's key, for each stretch of its choices.
    keys: Strings,
    /// Each choice, with the position of its key.
    choices: Vec<(u32, u32)>,
    /// In the order of `Table::signals`, with a row for each choice.
    sums: Vec<Sums>,
}

impl Job for ReadShard {
    type Output = Shard;
    const URGENCY: Urgency = Urgency::Details;

    fn run(self, source: &Source) -> Result<Shard> {
        let file = Parquet::open(*source)?;
        let signals = self.table.signals();
        let width = signals[0].width(self.blocks);
        let mut units = Units::default();
        let mut sums = vec![Tally::new(width); signals.len()];
        for (group, count) in file.row_groups().enumerate() {
            let steps = units.steps(&file, group, count)?;
            let (rows, layers) = if self.table == Table::Similarity {
                neighbours(&file, group, &steps, self.blocks)?
            } else {
                let all: Vec<u32> = (0..count as u32).collect();
                let layers = file.column(group, self.table.index_column())?.numbers_at(&all);
                (all, layers)
            };
            let Some(strips) = strips(&steps, &rows, &layers, width) else {
                let blocks = self.blocks;
                return Err(Damage(format!(
                    "It has layers that a model of {blocks} blocks lacks. It may be another run's."
                )));
            };
            for (signal, sums) in signals.iter().zip(&mut sums) {
                let values = file.column(group, signal.name())?.numbers_at(&rows);
                sums.grow(units.all.len());
                for Strip { unit, first_layer, values: at } in &strips {
                    sums.add_cells(*unit, *first_layer, &values[at.clone()]);
                }
            }
        }
        let (mut keys, mut choices) = (Strings::default(), Vec::with_capacity(units.all.len()));
        for own in units.all.iter().collect_vec().chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            choices.extend(own.iter().map(|&&(_, _, choice)| (choice, keys.len() as u32)));
            keys.push(&item_key(&units.tasks[own[0].0], own[0].1));
        }
        Ok(Shard { keys, choices, sums: sums.into_iter().map(Tally::finish).collect() })
    }
}

/// The choices that a shard holds, as (task, document, choice).
#[derive(Default)]
pub struct Units {
    tasks: IndexSet<String, foldhash::fast::FixedState>,
    all: IndexSet<(usize, i64, u32), foldhash::fast::FixedState>,
}

/// Consecutive rows of one step of one choice.
pub struct Step {
    pub unit: usize,
    pub number: Option<i64>,
    pub rows: Range<u32>,
}

impl Units {
    /// The key of a unit's item, and its choice.
    pub fn identity(&self, unit: usize) -> (String, u32) {
        let (task, doc, choice) = self.all[unit];
        (item_key(&self.tasks[task], doc), choice)
    }

    /// Cuts a row group into steps.
    pub fn steps(&mut self, file: &Parquet, group: usize, count: usize) -> Result<Vec<Step>> {
        let mut keys = file.columns(group, ["task_name", "doc_id", "choice_idx", "step"])?;
        let (mut steps, mut start, mut ends, mut task) = (Vec::new(), 0, [0; 4], 0);
        while start < count {
            if ends[0] <= start {
                let name = keys[0].text(start).unwrap_or_default();
                task = self.tasks.get_index_of(name).unwrap_or_else(|| self.tasks.insert_full(name.to_owned()).0);
            }
            let Some((doc, Ok(choice))) = keys[1].whole(start).zip(keys[2].whole(start).map(u32::try_from)) else {
                return Err(Damage(format!("Its row {} has no doc_id or choice_idx.", start + 1)));
            };
            let number = keys[3].whole(start);
            for (end, column) in ends.iter_mut().zip(&mut keys).filter(|(end, _)| **end <= start) {
                *end = column.same_until(start);
            }
            let end = ends.into_iter().min().unwrap_or(count);
            steps.push(Step {
                unit: self.all.insert_full((task, doc, choice)).0,
                number,
                rows: start as u32..end as u32,
            });
            start = end;
        }
        Ok(steps)
    }
}

/// Values of one step whose layers follow one another. Normally that is the whole step.
struct Strip {
    unit: usize,
    first_layer: usize,
    /// Positions among the rows that are read.
    values: Range<usize>,
}

/// `None` if a layer is not below `width`.
fn strips(steps: &[Step], rows: &[u32], layers: &[f32], width: usize) -> Option<Vec<Strip>> {
    let (mut strips, mut start) = (Vec::with_capacity(steps.len()), 0);
    let in_order = (0..width).map(|layer| (layer as f32).to_bits()).collect_vec();
    for step in steps {
        let has = |count: usize| rows.get(start + count - 1).is_some_and(|&row| row < step.rows.end);
        if width > 0
            && has(width)
            && !has(width + 1)
            && bytemuck::cast_slice::<_, u32>(&layers[start..start + width]) == in_order
        {
            strips.push(Strip { unit: step.unit, first_layer: 0, values: start..start + width });
            start += width;
            continue;
        }
        let own = rows[start..].iter().take_while(|&&row| row < step.rows.end).count();
        for strip in layers[start..start + own].chunk_by(|&a, &b| b == a + 1.0) {
            if !(strip[0] >= 0.0 && strip[strip.len() - 1] < width as f32) {
                return None;
            }
            strips.push(Strip { unit: step.unit, first_layer: strip[0] as usize, values: start..start + strip.len() });
            start += strip.len();
        }
    }
    Some(strips)
}

/// With fewer blocks, rows in another order could have the upper layers of a triangle by chance.
const FEWEST_TELLING_BLOCKS: usize = 8;

/// The rows that hold a layer and the next, and the lower layer of each.
fn neighbours(file: &Parquet, group: usize, steps: &[Step], blocks: usize) -> Result<(Vec<u32>, Vec<f32>)> {
    let upper = file.column(group, "layer_j")?;
    // A step is normally the upper triangle, row by row, so each pair is where it is expected.
    if blocks >= FEWEST_TELLING_BLOCKS && steps.iter().all(|step| step.rows.len() == (blocks + 1) * (blocks + 2) / 2) {
        let offsets = (0..blocks).map(|layer| (layer * (2 * blocks + 3 - layer) / 2 + 1) as u32).collect_vec();
        let mut rows = Vec::with_capacity(steps.len() * blocks);
        steps.iter().for_each(|step| rows.extend(offsets.iter().map(|offset| step.rows.start + offset)));
        let uppers = (1..=blocks).map(|layer| (layer as f32).to_bits()).collect_vec();
        if bytemuck::cast_slice::<_, u32>(&upper.numbers_at(&rows)).chunks(blocks).all(|step| step == uppers) {
            return Ok((rows, (0..blocks).map(|layer| layer as f32).collect_vec().repeat(steps.len())));
        }
    }
    let rows = steps.iter().flat_map(|step| step.rows.clone()).collect_vec();
    let (lower, upper) =
        (file.column(group, Table::Similarity.index_column())?.numbers_at(&rows), upper.numbers_at(&rows));
    let pairs = itertools::izip!(rows, lower, upper).filter(|&(_, lower, upper)| upper == lower + 1.0);
    Ok(pairs.map(|(row, lower, _)| (row, lower)).unzip())
}

pub struct Ordered {
    table: Table,
    shards: Vec<(FileId, LocalBoxFuture<'static, Option<Shard>>)>,
}

pub fn order(context: &Context, manifest: &Manifest, folder: &Folder) -> Vec<Ordered> {
    let present = folder.shards.iter().filter(|(_, files)| !files.is_empty());
    let ordered = present.map(|&(table, ref files)| {
        // A table that is absent was left out on purpose; one that has gaps gives curves of only some items.
        let listed = manifest
            .listed_files
            .iter()
            .filter(|name| name.starts_with(&join(table.folder(), "")))
            .map(|name| join(&folder.path, name));
        for path in listed.filter(|path| files.binary_search_by(|file| file.path.cmp(path)).is_err()) {
            context.problem(
                &path,
                "It is missing, so the depth curves lack its items. Copy the run again from its source.",
            );
        }
        let shards = files
            .iter()
            .map(|file| (file.id, context.attempt(file, ReadShard { table, blocks: manifest.blocks }).boxed_local()));
        Ordered { table, shards: shards.collect() }
    });
    ordered.collect()
}

/// Adds each shard's choices to their items, as gold or other.
pub async fn attach(tables: Vec<Ordered>, manifest: &Manifest, runs: &mut [Run]) {
    let mut signals: Vec<Vec<SignalSums>> = vec![Vec::new(); runs.len()];
    let mut files: Vec<Vec<StepFile>> = vec![Vec::new(); runs.len()];
    let items = runs
        .iter()
        .enumerate()
        .flat_map(|(index, run)| (0..run.items()).map(move |item| (run.key(item), (index, item))));
    let items: HashMap<&str, (usize, usize), foldhash::fast::FixedState> = items.collect();
    for Ordered { table, shards } in tables {
        let version = manifest.reducers.iter().find(|(name, _)| name == table.reducer());
        let definition = version.map(|(name, version)| format!("{name} version {version}")).unwrap_or_default();
        let first = signals.first().map_or(0, Vec::len);
        for (sums, run) in signals.iter_mut().zip(runs.iter()) {
            sums.extend(table.signals().iter().map(|&signal| {
                let zeros = || Sums::zeros(run.items(), signal.width(manifest.blocks));
                SignalSums { signal, definition: definition.clone(), gold: zeros(), other: zeros() }
            }));
        }
        // Folders merged by hand can hold a choice twice. One bit for each of an item's first 128 notices that.
        let mut seen: Vec<Vec<u128>> = runs.iter().map(|run| vec![0; run.items()]).collect();
        for (file, shard) in shards {
            let Some(shard) = shard.await else { continue };
            // Items come in any order, so nearly every access misses the cache. Short loops let the misses overlap.
            let places = (0..shard.keys.len()).map(|key| items.get(shard.keys.get(key)).copied()).collect_vec();
            let mut held = vec![Vec::new(); runs.len()];
            for (unit, &(choice, key)) in shard.choices.iter().enumerate() {
                let Some((index, item)) = places[key as usize] else { continue };
                let bit = 1u128.checked_shl(choice).unwrap_or(0);
                if seen[index][item] & bit == 0 {
                    seen[index][item] |= bit;
                    held[index].push((unit, item, choice));
                }
            }
            for (index, held) in held.iter().enumerate().filter(|(_, held)| !held.is_empty()) {
                let golds = held.iter().map(|&(_, item, choice)| runs[index].is_gold(item, choice)).collect_vec();
                for (into, from) in signals[index][first..].iter_mut().zip(&shard.sums) {
                    for (&(unit, item, _), &is_gold) in held.iter().zip(&golds) {
                        if is_gold { &mut into.gold } else { &mut into.other }.add(item, from, unit);
                    }
                }
                let items = held.iter().map(|&(_, item, _)| item as u32).dedup().ordered().dedup().collect();
                files[index].push(StepFile { kind: table.kind(), file, items });
            }
        }
    }
    for ((run, mut signals), files) in runs.iter_mut().zip(signals).zip(files) {
        signals.retain(|sums| !sums.gold.is_empty() || !sums.other.is_empty());
        run.layers = (!signals.is_empty()).then_some(Layers {
            blocks: manifest.blocks,
            vocabulary: manifest.vocabulary,
            signals,
            files,
            ..Layers::default()
        });
    }
}
