//! The per-step tables, reduced to sums for each choice on the workers and then for each item.

use std::collections::HashMap;
use std::ops::Range;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::Folder;
use super::manifest::Manifest;
use crate::files::parquet::{Column, Parquet};
use crate::files::{Damage, Result, Source, join};
use crate::formats::lm_eval::records::item_key;
use crate::formats::{Context, Job, Urgency};
use crate::run::Run;
use crate::run::columns::Strings;
use crate::run::layers::{Layers, Signal, SignalSums, Sums};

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

/// One row for each choice of each document in the shard.
#[derive(Serialize, Deserialize)]
pub struct Shard {
    keys: Strings,
    choices: Vec<u32>,
    /// In the order of `Table::signals`.
    sums: Vec<Sums>,
}

impl Job for ReadShard {
    type Output = Shard;
    const URGENCY: Urgency = Urgency::Details;

    fn run(self, source: &Source) -> Result<Shard> {
        let file = Parquet::open(*source)?;
        let signals = self.table.signals();
        let width = signals[0].width(self.blocks);
        let mut tasks = IndexSet::<String, foldhash::fast::FixedState>::default();
        let mut units = IndexSet::<_, foldhash::fast::FixedState>::default();
        let mut cells: Vec<(Vec<f32>, Vec<u32>)> = vec![Default::default(); signals.len()];
        let mut picked = Vec::new();
        for (group, rows) in file.row_groups().enumerate() {
            let [mut task, mut doc, mut choice, mut step, mut index] =
                file.columns(group, ["task_name", "doc_id", "choice_idx", "step", self.table.index_column()])?;
            let mut second = (self.table == Table::Similarity).then(|| file.column(group, "layer_j")).transpose()?;
            let mut values =
                signals.iter().map(|signal| file.column(group, signal.name())).collect::<Result<Vec<_>>>()?;
            let (mut start, mut ends) = (0, [0; 4]);
            while start < rows {
                let name = task.text(start).unwrap_or_default();
                let name = tasks.get_index_of(name).unwrap_or_else(|| tasks.insert_full(name.to_owned()).0);
                let Some((doc_id, Ok(choice_idx))) = doc.whole(start).zip(choice.whole(start).map(u32::try_from))
                else {
                    return Err(Damage(format!("Its row {} has no doc_id or choice_idx.", start + 1)));
                };
                let unit = units.insert_full((name, doc_id, choice_idx)).0;
                for (end, column) in
                    ends.iter_mut().zip([&mut task, &mut doc, &mut choice, &mut step]).filter(|(end, _)| **end <= start)
                {
                    *end = column.same_until(start);
                }
                let one_step = start..ends.into_iter().min().unwrap_or(rows);
                start = one_step.end;

                picked.clear();
                match &mut second {
                    Some(second) => neighbours(&mut index, second, one_step, self.blocks, &mut picked),
                    None => picked.extend(one_step.map(|row| (row, index.whole(row).unwrap_or(-1) as usize))),
                }
                if picked.iter().any(|&(_, layer)| layer >= width) {
                    return Err(Damage(format!(
                        "It has layers that a model of {} blocks lacks. It may be another run's.",
                        self.blocks
                    )));
                }
                for (column, (sums, counts)) in values.iter_mut().zip(&mut cells) {
                    sums.resize(units.len() * width, 0.0);
                    counts.resize(units.len() * width, 0);
                    let (sums, counts) = (&mut sums[unit * width..][..width], &mut counts[unit * width..][..width]);
                    for &(row, layer) in &picked {
                        if let Some(value) = column.number(row).filter(|value| value.is_finite()) {
                            sums[layer] += value as f32;
                            counts[layer] += 1;
                        }
                    }
                }
            }
        }
        let mut keys = Strings::default();
        units.iter().for_each(|&(task, doc, _)| keys.push(&item_key(&tasks[task], doc)));
        let sums = cells.into_iter().map(|(sums, counts)| Sums::from_cells(width, sums, &counts)).collect();
        Ok(Shard { keys, choices: units.iter().map(|&(_, _, choice)| choice).collect(), sums })
    }
}

/// Finds the rows of one step that hold a layer and the next, as (row, lower layer).
fn neighbours(
    first: &mut Column,
    second: &mut Column,
    rows: Range<usize>,
    blocks: usize,
    found: &mut Vec<(usize, usize)>,
) {
    let mut is_pair = |row: usize, layer: usize| {
        first.whole(row) == Some(layer as i64) && second.whole(row) == Some(layer as i64 + 1)
    };
    // A step is normally the upper triangle, row by row, so each pair is where it is expected.
    let mut row = rows.start + 1;
    while found.len() < blocks && row < rows.end && is_pair(row, found.len()) {
        found.push((row, found.len()));
        row += blocks + 2 - found.len();
    }
    if found.len() < blocks {
        found.clear();
        found.extend(rows.filter_map(|row| {
            let layer = first.whole(row)?;
            (second.whole(row) == layer.checked_add(1)).then_some((row, layer as usize))
        }));
    }
}

pub struct Ordered {
    table: Table,
    shards: Vec<LocalBoxFuture<'static, Option<Shard>>>,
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
        let shards =
            files.iter().map(|file| context.attempt(file, ReadShard { table, blocks: manifest.blocks }).boxed_local());
        Ordered { table, shards: shards.collect() }
    });
    ordered.collect()
}

/// Adds each shard's choices to their items, as gold or other.
pub async fn attach(tables: Vec<Ordered>, manifest: &Manifest, runs: &mut [Run]) {
    let mut signals: Vec<Vec<SignalSums>> = vec![Vec::new(); runs.len()];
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
        for shard in shards {
            let Some(shard) = shard.await else { continue };
            for (unit, &choice) in shard.choices.iter().enumerate() {
                let Some(&(index, item)) = items.get(shard.keys.get(unit)) else { continue };
                let bit = 1u128.checked_shl(choice).unwrap_or(0);
                if seen[index][item] & bit != 0 {
                    continue;
                }
                seen[index][item] |= bit;
                let (rows, row) = (&runs[index].rows, runs[index].trials(item).start);
                let is_gold = rows.choices(row).is_empty() || rows.gold(row) == Some(choice);
                for (into, from) in signals[index][first..].iter_mut().zip(&shard.sums) {
                    if is_gold { &mut into.gold } else { &mut into.other }.add(item, from, unit);
                }
            }
        }
    }
    for (run, mut signals) in runs.iter_mut().zip(signals) {
        signals.retain(|sums| !sums.gold.is_empty() || !sums.other.is_empty());
        run.layers = (!signals.is_empty()).then_some(Layers {
            blocks: manifest.blocks,
            vocabulary: manifest.vocabulary,
            signals,
        });
    }
}
