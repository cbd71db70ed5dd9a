//! One run can hold several languages as subtasks, as XNLI does. Each is carved out as a run of its own.

use std::collections::HashSet;
use std::rc::Rc;

use itertools::Itertools;

use crate::run::{Rows, Run, SUBTASK, Subtask};

/// The run of `task`: the whole run if that is its benchmark, else the part under that subtask.
pub(super) fn run_of(run: &Rc<Run>, task: &str) -> Option<Rc<Run>> {
    if run.about.benchmark == task {
        return Some(run.clone());
    }
    let tree = subtree(&run.about.subtasks, task)?;
    let names: HashSet<&str> = tree.iter().map(|subtask| subtask.name.as_str()).collect();
    let is_within =
        |item: &usize| run.rows.tag(SUBTASK, run.trials(*item).start).is_some_and(|own| names.contains(own));
    let items = (0..run.items()).filter(is_within).collect_vec();
    let mut rows = Rows::default();
    rows.append_some(&run.rows, items.iter().flat_map(|&item| run.trials(item)));

    let mut about = run.about.clone();
    about.benchmark = task.to_owned();
    about.planned_items = tree.iter().filter_map(|subtask| subtask.items).reduce(usize::saturating_add);
    for metric in &mut about.metrics {
        let reported = tree[0].reported.iter().find(|(name, value)| *name == metric.name && value.is_finite());
        metric.reported = reported.map(|&(_, value)| value);
    }
    if tree.len() == 1 {
        rows.tags.shift_remove(SUBTASK);
    }
    about.subtasks = if tree.len() > 1 { tree } else { Vec::new() };
    let mut carved = Run::new(about, &rows);
    carved.layers = run.layers.as_ref().map(|layers| layers.of_items(&items));
    Some(Rc::new(carved))
}

/// `root` and all below it.
fn subtree(tree: &[Subtask], root: &str) -> Option<Vec<Subtask>> {
    let start = tree.iter().position(|subtask| subtask.name == root)?;
    let mut moved = vec![None; tree.len()];
    moved[start] = Some(0);
    let mut kept = vec![Subtask { parent: None, ..tree[start].clone() }];
    for (node, subtask) in tree.iter().enumerate().skip(start + 1) {
        if let Some(parent) = subtask.parent.and_then(|parent| *moved.get(parent)?) {
            moved[node] = Some(kept.len());
            kept.push(Subtask { parent: Some(parent), ..subtask.clone() });
        }
    }
    Some(kept)
}
