//! Single steps, read on demand from the shards that hold the wanted items.

use std::collections::HashMap;
use std::ops::Range;

use super::layers::Units;
use crate::files::parquet::{Column, Parquet};
use crate::files::{Damage, File, Result, Source, Store, Tree, folder_of, join};
use crate::run::Run;
use crate::run::steps::{Detail, Lens, Step, StepKind, StepRequest};

pub fn read(
    run: &Run,
    request: StepRequest,
    tree: &Tree,
    store: &dyn Store,
    each: &mut dyn FnMut(&Step),
) -> Result<()> {
    let Some(layers) = &run.layers else { return Ok(()) };
    // Folders merged by hand can hold a choice twice. As in the curves, the first file that has it counts.
    let mut owners = HashMap::new();
    for shard in layers.files.iter().filter(|shard| shard.kind == request.kind) {
        let wanted = shard.items.iter().map(|&item| item as usize).filter(|&item| (request.wanted)(item));
        let items: HashMap<&str, usize> = wanted.map(|item| (run.key(item), item)).collect();
        if items.is_empty() {
            continue;
        }
        let file = tree.file(shard.file);
        let mut tokens = HashMap::new();
        if request.detail == Detail::Words
            && let Some(file) = tree.open_at(&join(folder_of(file.folder()), &format!("steps/{}", file.name())))
        {
            let add = |step: &mut Step, [token]: &mut [Column; 1], rows: Range<usize>| {
                step.token = token.text(rows.start).unwrap_or_default().to_owned();
            };
            // Without this table the steps only lack their titles.
            let keep = &mut |step: &mut Step| drop(tokens.insert(identity(step), step.token.clone()));
            scan(Source::new(store, file), &items, ["token"], add, keep).ok();
        }
        let mut hand_over = |step: &mut Step| {
            if *owners.entry((step.item, step.choice)).or_insert(shard.file) == shard.file {
                step.token = tokens.remove(&identity(step)).unwrap_or_default();
                each(step);
            }
        };
        let source = Source::new(store, file);
        let add_gold_cells = |step: &mut Step, columns: &mut [Column; 3], rows| {
            if run.rows.gold(run.trials(step.item).start).is_none_or(|gold| gold == step.choice) {
                add_cells(step, columns, rows);
            }
        };
        let outcome = match request.kind {
            StepKind::Lens if request.detail == Detail::TokenIds => {
                let add = |step: &mut Step, [layer_numbers, ids]: &mut [Column; 2], rows| {
                    for_each_layer(step, layers.blocks, layer_numbers, rows, |lens, row| {
                        lens.token_id = ids.whole(row)
                    });
                };
                scan(source, &items, ["layer", "lens_token_id"], add, &mut hand_over)
            }
            StepKind::Lens => {
                let [first, second, third] = Lens::SIGNALS.map(|signal| signal.name());
                let names = ["layer", "lens_token_id", "lens_token", first, second, third];
                let add = |step: &mut Step, [layer_numbers, ids, tokens, values @ ..]: &mut [Column; 6], rows| {
                    for_each_layer(step, layers.blocks, layer_numbers, rows, |lens, row| {
                        lens.token_id = ids.whole(row);
                        lens.values =
                            values.each_mut().map(|column| column.number(row).filter(|value| value.is_finite()));
                        if request.detail == Detail::Words {
                            lens.token = tokens.text(row).unwrap_or_default().to_owned();
                        }
                    });
                };
                scan(source, &items, names, add, &mut hand_over)
            }
            StepKind::Similarity => scan(source, &items, ["layer_i", "layer_j", "cos"], add_gold_cells, &mut hand_over),
            StepKind::Heads => scan(source, &items, ["block", "head", "value_norm"], add_gold_cells, &mut hand_over),
        };
        outcome.map_err(|damage| named(file, damage))?;
    }
    Ok(())
}

fn named(file: &File, damage: Damage) -> Damage {
    Damage(format!("{}: {damage}", file.path))
}

fn identity(step: &Step) -> (usize, u32, u32) {
    (step.item, step.choice, step.number)
}

/// Fills a step from its rows of the named columns, for each step of the `items`.
fn scan<const N: usize>(
    source: Source,
    items: &HashMap<&str, usize>,
    names: [&str; N],
    add: impl Fn(&mut Step, &mut [Column; N], Range<usize>),
    each: &mut dyn FnMut(&mut Step),
) -> Result<()> {
    let file = Parquet::open(source)?;
    // A step can run on into the next row group, so it is handed over only when another starts.
    let mut open: Option<Step> = None;
    let mut units = Units::default();
    for (group, count) in file.row_groups().enumerate() {
        let mut columns = file.columns(group, names)?;
        for span in units.steps(&file, group, count)? {
            let (key, choice) = units.identity(span.unit);
            let number = span.number.and_then(|number| u32::try_from(number).ok());
            let Some((&item, number)) = items.get(key.as_str()).zip(number) else { continue };
            if let Some(mut step) = open.take_if(|step| identity(step) != (item, choice, number)) {
                each(&mut step);
            }
            let step = open.get_or_insert_with(|| Step { item, choice, number, ..Step::default() });
            add(step, &mut columns, span.rows.start as usize..span.rows.end as usize);
        }
    }
    open.iter_mut().for_each(each);
    Ok(())
}

/// Calls `fill` with each row and the step's layer that it is of.
fn for_each_layer(
    step: &mut Step,
    blocks: usize,
    layers: &mut Column,
    rows: Range<usize>,
    mut fill: impl FnMut(&mut Lens, usize),
) {
    step.lens.resize_with(blocks + 1, Lens::default);
    for row in rows {
        if let Some(lens) = layers.whole(row).and_then(|layer| step.lens.get_mut(usize::try_from(layer).ok()?)) {
            fill(lens, row);
        }
    }
}

fn add_cells(step: &mut Step, columns: &mut [Column; 3], rows: Range<usize>) {
    let rows: Vec<u32> = (rows.start as u32..rows.end as u32).collect();
    let [firsts, seconds, values] = columns.each_ref().map(|column| column.numbers_at(&rows));
    let cells = itertools::izip!(firsts, seconds, values);
    let known = cells.filter(|&(first, second, value)| first >= 0.0 && second >= 0.0 && value.is_finite());
    step.cells.reserve(rows.len());
    step.cells.extend(known.map(|(first, second, value)| (first as u32, second as u32, value)));
}
