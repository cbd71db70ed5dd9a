//! The tags of a group's items, and the slices that they make.

use std::collections::HashSet;

use itertools::Itertools;

use super::Group;
use crate::order::InOrder;
use crate::run::columns::Labels;
use crate::run::{Named, SUBTASK, measure, natural_order};

pub const UNTAGGED: &str = "(untagged)";
/// A tag with more values than this is a name or a text, not a category.
const MOST_SLICES: usize = 200;
/// A number with more values than this is cut into quantiles.
const MOST_NUMBERS: usize = 12;
const QUANTILES: usize = 5;

#[derive(Debug)]
pub struct Tags {
    /// As recorded. Any of them can define clusters.
    pub recorded: Named<Labels>,
    /// Every item has a label here, and the labels are declared in their natural order.
    pub slices: Named<Labels>,
}

impl Tags {
    pub(super) fn of(group: &Group) -> Self {
        let names = group
            .members
            .iter()
            .flat_map(|entry| entry.run.rows.tags.keys())
            .unique()
            .ordered_by_key(|name| (*name != SUBTASK, *name));
        let recorded: Named<Labels> = names.map(|name| (name.clone(), recorded(group, name))).collect();
        let is_source =
            |name: &String| group.members.iter().any(|entry| entry.run.about.cluster.as_ref() == Some(name));
        let mut slices: Named<Labels> = recorded
            .iter()
            .filter(|(name, _)| !is_source(name))
            .filter_map(|(name, labels)| Some((name.clone(), slices(name, labels, group.items())?)))
            .collect();
        let length = |item| {
            group
                .holders(item)
                .find_map(|(run, place)| run.rows.measure(measure::PROMPT_LENGTH, run.trials(place).start))
        };
        let lengths: Vec<Option<f64>> = (0..group.items()).map(length).collect();
        slices.extend(quantiles(&lengths, " bytes").map(|bins| (measure::PROMPT_LENGTH.to_owned(), bins)));
        // `subject` often repeats `subtask`, and would double the family of tests for nothing.
        let mut partitions = HashSet::new();
        slices.retain(|_, labels| partitions.insert(partition(labels, group.items())));
        Self { recorded, slices }
    }
}

/// Which items belong together, whatever the labels are called.
fn partition(labels: &Labels, items: usize) -> Vec<u32> {
    let mut first_with = vec![None; labels.names().len()];
    (0..items).filter_map(|item| Some(*first_with[labels.code(item)?].get_or_insert(item as u32))).collect()
}

/// Each item's label from the first run that has one.
pub fn recorded(group: &Group, name: &str) -> Labels {
    let columns: Vec<_> =
        (0..group.members.len()).filter_map(|member| Some((member, group.run(member).rows.tags.get(name)?))).collect();
    let mut labels = Labels::default();
    for item in 0..group.items() {
        let mut own = columns.iter().filter_map(|&(member, column)| {
            Some(group.shared_label(member, name, group.trials(member, item).find_map(|row| column.get(row))?))
        });
        // Documents that are not known to be one question cannot lend each other their labels.
        if let Some(label) = if group.may_pair(item) { own.next() } else { own.all_equal_value().ok() } {
            labels.set(item, label);
        }
    }
    labels
}

fn slices(name: &str, labels: &Labels, items: usize) -> Option<Labels> {
    let distinct = labels.names().len();
    let numbers: Option<Vec<f64>> =
        labels.names().map(|label| label.trim().parse().ok().filter(|number: &f64| number.is_finite())).collect();
    if let Some(numbers) = numbers.filter(|_| distinct > MOST_NUMBERS && name != SUBTASK) {
        let is_id = distinct == items && numbers.iter().all(|number| number.fract() == 0.0);
        return quantiles(&(0..items).map(|item| labels.code(item).map(|code| numbers[code])).collect_vec(), "")
            .filter(|_| !is_id);
    }
    // Of a field of questions, only the few short ones are kept as labels, and no two are alike.
    let is_text = distinct > 2 && distinct == (0..items).filter_map(|item| labels.code(item)).count();
    let is_category = name == SUBTASK || (!is_text && distinct <= MOST_SLICES && distinct * 2 <= items.max(4));
    let sorted = labels.names().ordered_by(|a, b| natural_order(a, b));
    is_category.then(|| complete(sorted, (0..items).map(|item| labels.get(item)))).flatten()
}

/// Bins of about equal size, with equal values kept together.
fn quantiles(values: &[Option<f64>], unit: &str) -> Option<Labels> {
    let mut sorted: Vec<f64> = values.iter().flatten().copied().collect();
    sorted.sort_unstable_by(f64::total_cmp);
    if sorted.len() < 4 * QUANTILES {
        return None;
    }
    let tops: Vec<f64> = (1..=QUANTILES).map(|bin| sorted[bin * sorted.len() / QUANTILES - 1]).dedup().collect();
    let bottoms = std::iter::once(sorted[0])
        .chain(tops.iter().filter_map(|top| sorted.get(sorted.partition_point(|value| value <= top)).copied()));
    let names: Vec<String> = bottoms
        .zip(&tops)
        .map(|(low, &high)| if low == high { format!("{low}{unit}") } else { format!("{low} to {high}{unit}") })
        .collect();
    let bins = values.iter().map(|value| value.map(|value| names[tops.partition_point(|&top| top < value)].as_str()));
    complete(names.iter().map(String::as_str), bins)
}

/// Labels for all items, if that makes at least two slices.
fn complete<'a>(order: impl Iterator<Item = &'a str>, labels: impl Iterator<Item = Option<&'a str>>) -> Option<Labels> {
    let mut complete = Labels::default();
    for label in order {
        complete.declare(label);
    }
    labels.enumerate().for_each(|(item, label)| complete.set(item, label.unwrap_or(UNTAGGED)));
    Some(complete).filter(|complete| complete.names().len() > 1)
}
