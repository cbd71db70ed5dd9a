//! Weights a benchmark's items as its producer did, so that the score is the one that people publish.
//!
//! The files do not say whether a group's subtasks count equally or by size, so both are tested against the reported
//! figures, at each level of the tree.

use std::collections::HashMap;

use super::scores::reproduces;
use crate::groups::{Group, tags};
use crate::run::{SUBTASK, Subtask};

/// Which ways of averaging a node's children every run's figures allow.
#[derive(Clone, Copy)]
struct Allowed {
    by_size: bool,
    equally: bool,
}

/// A weight for each item; `None` where every item counts once. The error says why the producer's cannot be used.
pub(super) fn of(group: &Group, metric: &str) -> Result<Option<Vec<f64>>, String> {
    let nested: Vec<&[Subtask]> = (0..group.members.len()).map(|member| group.subtasks(member)).collect();
    weigh(group, metric, &nested).or_else(|reason| {
        let flat: Vec<Vec<Subtask>> = nested.iter().map(|tree| flattened(tree)).collect();
        weigh(group, metric, &flat.iter().map(Vec::as_slice).collect::<Vec<_>>()).map_err(|_| reason)
    })
}

/// lm-eval averages a group over all the tasks below it, whatever groups lie between.
fn flattened(tree: &[Subtask]) -> Vec<Subtask> {
    let children = children(tree);
    let kept = (0..tree.len()).filter(|&node| node == 0 || children[node].is_empty());
    kept.map(|node| Subtask { parent: tree[node].parent.map(|_| 0), ..tree[node].clone() }).collect()
}

fn weigh(group: &Group, metric: &str, trees: &[&[Subtask]]) -> Result<Option<Vec<f64>>, String> {
    let trees = || group.members.iter().zip(trees.iter().copied());
    let Some((_, tree)) =
        trees().filter(|(_, tree)| !tree.is_empty()).max_by_key(|(_, tree)| tree.len()).filter(|_| group.items() > 0)
    else {
        return Ok(None);
    };
    let labels = tags::recorded(group, SUBTASK);
    let mut counts = vec![0.0; labels.names().len()];
    (0..group.items()).filter_map(|item| labels.code(item)).for_each(|code| counts[code] += 1.0);
    let counted = |task: &Subtask| labels.code_of(&task.name).map_or(0.0, |code| counts[code]);

    let mut allowed: HashMap<&str, Allowed> = HashMap::new();
    for (entry, tree) in trees() {
        let sizes = sizes(tree, |task| task.items.map_or_else(|| counted(task), |items| items as f64));
        let children = children(tree);
        let allowed_at = |node: usize| allowed_at(tree, &sizes, node, &children[node], metric);
        for (name, own) in (0..tree.len()).filter_map(|node| Some((&tree[node].name, allowed_at(node)?))) {
            // Without the sizes nothing can be tested, and a run without items needs no weights.
            if !own.by_size && !own.equally && entry.run.items() > 0 {
                return Err(format!(
                    "No weighting of the subtasks gives the {metric} that {} reports for {name}, so every item counts once.",
                    entry.name
                ));
            } else if own.by_size || own.equally {
                let so_far = allowed.entry(name).or_insert(own);
                *so_far = Allowed { by_size: so_far.by_size && own.by_size, equally: so_far.equally && own.equally };
                if !so_far.by_size && !so_far.equally {
                    return Err(format!(
                        "The runs weight the subtasks of {name} differently, so every item counts once."
                    ));
                }
            }
        }
    }
    if allowed.values().all(|allowed| allowed.by_size) {
        return Ok(None);
    }

    let sizes = sizes(tree, counted);
    if group.translations.is_some() && sizes[0] < group.items() as f64 {
        return Err("The languages' subtasks do not match, so every item counts once.".to_owned());
    }
    let filled = |children: Vec<usize>| children.into_iter().filter(|&child| sizes[child] > 0.0).count() as f64;
    let filled: Vec<f64> = children(tree).into_iter().map(filled).collect();
    let mut shares = vec![1.0; tree.len()];
    let mut weights = vec![1.0; counts.len()];
    for (node, task) in tree.iter().enumerate().filter(|&(node, _)| sizes[node] > 0.0) {
        if let Some(parent) = task.parent {
            let by_size = allowed.get(tree[parent].name.as_str()).is_none_or(|allowed| allowed.by_size);
            shares[node] = shares[parent] * if by_size { sizes[node] / sizes[parent] } else { 1.0 / filled[parent] };
        }
        if let Some(code) = labels.code_of(&task.name) {
            weights[code] = shares[node] * sizes[0] / sizes[node];
        }
    }
    Ok(Some((0..group.items()).map(|item| labels.code(item).map_or(1.0, |code| weights[code])).collect()))
}

/// For each node.
fn children(tree: &[Subtask]) -> Vec<Vec<usize>> {
    let mut children = vec![Vec::new(); tree.len()];
    for (node, parent) in tree.iter().enumerate().filter_map(|(node, task)| Some((node, task.parent?))) {
        children[parent].push(node);
    }
    children
}

/// The number of items at and below each node.
fn sizes(tree: &[Subtask], own: impl Fn(&Subtask) -> f64) -> Vec<f64> {
    let mut sizes: Vec<f64> = tree.iter().map(own).collect();
    for (node, parent) in (0..tree.len()).rev().filter_map(|node| Some((node, tree[node].parent?))) {
        sizes[parent] += sizes[node];
    }
    sizes
}

fn allowed_at(tree: &[Subtask], sizes: &[f64], node: usize, children: &[usize], metric: &str) -> Option<Allowed> {
    let figure = |node: usize| {
        tree[node].reported.iter().find(|(name, value)| name == metric && value.is_finite()).map(|&(_, value)| value)
    };
    let parts: Vec<(f64, f64)> = children.iter().filter_map(|&child| Some((figure(child)?, sizes[child]))).collect();
    let reported = figure(node).filter(|_| !parts.is_empty())?;
    let mean = |weight: fn(f64) -> f64| {
        parts.iter().map(|&(value, size)| value * weight(size)).sum::<f64>()
            / parts.iter().map(|&(_, size)| weight(size)).sum::<f64>()
    };
    Some(Allowed { by_size: reproduces(mean(|size| size), reported), equally: reproduces(mean(|_| 1.0), reported) })
}
