//! What the single steps say: where predictions settle, how steps differ, and the grids behind two of the curves.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Study;
use super::depth::Averaging;
use crate::files::{Damage, Result};
use crate::order::{InOrder, PutInOrder};
use crate::run::Run;
use crate::run::layers::{Layers, SignalSums, Sums};
use crate::run::steps::{Detail, Grid, Grids, Lens, Settling, Step, StepKind, StepRequest};

/// Steps from this one on share a curve.
pub const LAST_STEP: usize = 3;
/// Of one run's grids, at 8 bytes each. A larger run keeps an even sample of its items.
const MOST_CELLS: usize = 9_000_000;
/// More than any model has.
const MOST_HEADS: u32 = 512;

fn layers(study: &Study, member: usize) -> Result<(&Run, &Layers)> {
    let run = study.group.run(member);
    let missing = || Damage(format!("{} has no signals from its layers.", study.name(member)));
    Ok((run, run.layers.as_ref().ok_or_else(missing)?))
}

pub fn has(study: &Study, member: usize, kind: StepKind) -> bool {
    study.group.run(member).layers.as_ref().is_some_and(|layers| layers.files.iter().any(|file| file.kind == kind))
}

/// Whether a lens grid can be drawn. Tokens are text, which a saved report holds only on request.
pub fn has_tokens(study: &Study, member: usize) -> bool {
    has(study, member, StepKind::Lens)
        && study.group.run(member).about.carried.as_ref().is_none_or(|carried| carried.has_tokens)
}

/// The lowest layer from which the top token stays the last layer's.
pub fn settled_layer(step: &Step) -> Option<usize> {
    let last = step.lens.last().filter(|_| step.lens.iter().all(|lens| lens.token_id.is_some()))?;
    Some(step.lens.iter().rposition(|lens| lens.token_id != last.token_id).map_or(0, |layer| layer + 1))
}

/// Every step of a few of the group's items, by the run's own number of the item, choice and step.
pub fn of_items(study: &Study, member: usize, items: &[usize], detail: Detail) -> Result<Vec<Step>> {
    let places = items.iter().filter_map(|&item| study.group.place(member, item)).ordered().collect_vec();
    let request = StepRequest { kind: StepKind::Lens, wanted: &|place| places.binary_search(&place).is_ok(), detail };
    let mut steps = Vec::new();
    study.memo.steps.read(study.group.run(member), request, &mut |step| steps.push(step.clone()))?;
    steps.order_by_key(|step| (step.item, step.choice, step.number));
    Ok(steps)
}

/// The relative depth at which each item's first token settles. All choices share that step, and it is the one that
/// picks the answer; the last is the tail of a word, or a stop token.
pub fn settle_depths(study: &Study, member: usize, items: &[usize]) -> Vec<Option<f64>> {
    let steps = of_items(study, member, items, Detail::TokenIds).unwrap_or_default();
    let depth = |&item: &usize| {
        let (run, place) = (study.group.run(member), study.group.place(member, item)?);
        let first = steps.iter().filter(|step| step.item == place && step.number == 0);
        let step = first.min_by_key(|step| !run.is_gold(place, step.choice))?;
        Some(settled_layer(step)? as f64 / run.layers.as_ref()?.blocks.max(1) as f64)
    };
    items.iter().map(depth).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Steps {
    /// One for each item.
    First,
    /// Of the gold choices, or of all, by the averaging in force.
    All(Averaging),
}

/// How many steps of these items settle at each layer.
pub fn settling(study: &Study, member: usize, items: &[u32], which: Steps) -> Result<Vec<usize>> {
    let (run, layers) = layers(study, member)?;
    let read = || {
        let mut all = Vec::new();
        let request = StepRequest { kind: StepKind::Lens, wanted: &|_| true, detail: Detail::TokenIds };
        study.memo.steps.read(run, request, &mut |step| {
            let (item, choice) = (step.item as u32, step.choice);
            all.extend(settled_layer(step).map(|layer| Settling {
                item,
                choice,
                step: step.number,
                layer: layer as u32,
            }));
        })?;
        all.order_by_key(|one| (one.item, one.step, !run.is_gold(one.item as usize, one.choice), one.choice));
        Ok(all)
    };
    let all = layers.digests.settling.get_or_init(read).as_ref().map_err(Damage::clone)?;
    let mut wanted = vec![false; run.items()];
    study.places(member, items).into_iter().for_each(|place| wanted[place] = true);
    let mut counts = vec![0; layers.blocks + 1];
    for steps in all.chunk_by(|a, b| a.item == b.item).filter(|steps| wanted[steps[0].item as usize]) {
        let counted = steps.iter().enumerate().filter(|&(index, one)| match which {
            Steps::First => index == 0 && one.step == 0,
            Steps::All(Averaging::AllRows) => true,
            Steps::All(Averaging::GoldByItem) => run.is_gold(one.item as usize, one.choice),
        });
        counted.for_each(|(_, one)| counts[one.layer as usize] += 1);
    }
    Ok(counts)
}

/// The lens signals of each step up to `LAST_STEP`.
pub fn by_step(study: &Study, member: usize) -> Result<&Vec<Vec<SignalSums>>> {
    let (run, layers) = layers(study, member)?;
    let read = || {
        let zeros = || Sums::zeros(run.items(), layers.blocks + 1);
        let empty = Lens::SIGNALS.map(|signal| {
            let definition = layers.of(signal).map(|sums| sums.definition.clone()).unwrap_or_default();
            SignalSums { signal, definition, gold: zeros(), other: zeros() }
        });
        let mut steps: Vec<Vec<SignalSums>> = Vec::new();
        let request = StepRequest { kind: StepKind::Lens, wanted: &|_| true, detail: Detail::Values };
        study.memo.steps.read(run, request, &mut |step| {
            let number = (step.number as usize).min(LAST_STEP);
            steps.resize_with(steps.len().max(number + 1), || empty.to_vec());
            for (index, sums) in steps[number].iter_mut().enumerate() {
                let side = if run.is_gold(step.item, step.choice) { &mut sums.gold } else { &mut sums.other };
                side.add_values(step.item, step.lens.iter().map(|lens| lens.values[index]));
            }
        })?;
        Ok(steps)
    };
    layers.digests.by_step.get_or_init(read).as_ref().map_err(Damage::clone)
}

/// Means within each item's gold choice, or all its choices where none is known to be gold, and then over items.
pub fn grid(study: &Study, member: usize, kind: StepKind) -> Result<Grid> {
    let (run, layers) = layers(study, member)?;
    if let Some((_, saved)) = layers.digests.unfiltered.iter().find(|(own, _)| *own == kind) {
        return Ok(saved.clone());
    }
    let similarity = kind == StepKind::Similarity;
    let rows = layers.blocks + usize::from(similarity);
    // Column by column, so that a grid can grow by a head. Similarity is symmetric, and keeps one half.
    let slot = |row: usize, column: usize| match (row.min(column), row.max(column)) {
        (low, high) if similarity => high * (high + 1) / 2 + low,
        _ => column * rows + row,
    };
    let read = || {
        let files = layers.files.iter().filter(|file| file.kind == kind);
        let held = files.flat_map(|file| &file.items).unique().count();
        // A model has about as many heads as blocks.
        let stride = held.saturating_mul(slot(rows, rows)).div_ceil(MOST_CELLS).max(1);
        let mut by_item: BTreeMap<usize, Vec<(f32, u32)>> = BTreeMap::new();
        let request = StepRequest { kind, wanted: &|item| item % stride == 0, detail: Detail::Values };
        study.memo.steps.read(run, request, &mut |step| {
            // A wrong choice comes without cells.
            if step.cells.is_empty() {
                return;
            }
            let most_columns = if similarity { rows as u32 } else { MOST_HEADS };
            let known = step.cells.iter().filter(|&&(row, column, _)| (row as usize) < rows && column < most_columns);
            let known = known.map(|&(row, column, value)| (slot(row as usize, column as usize), value));
            let cells = by_item.entry(step.item).or_default();
            cells.resize(known.clone().map(|(slot, _)| slot + 1).fold(cells.len(), usize::max), (0.0, 0));
            known.for_each(|(slot, value)| cells[slot] = (cells[slot].0 + value, cells[slot].1 + 1));
        })?;
        Ok(Grids { stride, by_item })
    };
    let digest = if similarity { &layers.digests.similarity } else { &layers.digests.heads };
    let grids = digest.get_or_init(read).as_ref().map_err(Damage::clone)?;

    let kept = study.places(member, &study.items).iter().filter_map(|place| grids.by_item.get(place)).collect_vec();
    let mut totals = vec![(0.0, 0.0); kept.iter().map(|cells| cells.len()).max().unwrap_or(0)];
    for cells in &kept {
        for (total, &(sum, count)) in totals.iter_mut().zip(*cells).filter(|(_, cell)| cell.1 > 0) {
            *total = (total.0 + f64::from(sum) / f64::from(count), total.1 + 1.0);
        }
    }
    let columns = if similarity { rows } else { totals.len().div_ceil(rows.max(1)) };
    let mean =
        |(row, column)| totals.get(slot(row, column)).filter(|total| total.1 > 0.0).map(|total| total.0 / total.1);
    let means = (0..rows).cartesian_product(0..columns).map(mean).collect();
    Ok(Grid { rows, columns, means, items: kept.len(), sampled: grids.stride > 1 })
}
