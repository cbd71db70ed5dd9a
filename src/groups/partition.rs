//! Sorts runs into groups of one benchmark, one item set and one protocol, and says what set each group apart.

use std::cmp::Reverse;

use itertools::Itertools;

use super::pairing::{Overlap, overlap};
use super::{Arrangement, Entry, Group, Split, producers};
use crate::order::PutInOrder;
use crate::run::{Run, natural_order};

/// Runs that share less than this of their items are not on one item set.
const LEAST_SHARE: f64 = 0.8;

/// The first run, which has the most to say, stands for the set.
type Set = Vec<Entry>;

pub(super) fn groups(entries: Vec<Entry>, arrangement: &Arrangement) -> Vec<Group> {
    let mut sets: Vec<(Set, Vec<String>)> = Vec::new();
    let is_shared = |benchmark: &String| arrangement.all_shared || arrangement.shared.contains(benchmark);
    let mut spare_colours = entries.iter().map(|entry| entry.colour + 1).max().unwrap_or(0)..;
    for (benchmark, entries) in entries.into_iter().into_group_map_by(|entry| entry.run.about.benchmark.clone()) {
        let apart = partition(entries);
        if is_shared(&benchmark) {
            sets.extend(merge(apart));
        } else {
            sets.extend(apart.into_iter().map(|set| (set, Vec::new())));
        }
    }
    sets.order_by(|(a, _), (b, _)| {
        let (x, y) = (&a[0].run, &b[0].run);
        let by_size = b.len().cmp(&a.len()).then_with(|| natural_order(&x.about.benchmark, &y.about.benchmark));
        by_size.then(y.items().cmp(&x.items())).then_with(|| natural_order(&a[0].id(), &b[0].id()))
    });
    let host =
        |sets: &[(Set, Vec<String>)], guest: &Set| producers::host(sets.iter().map(|(set, _)| &set[..]), &guest[0].run);
    for (set, differences) in std::mem::take(&mut sets) {
        match host(&sets, &set).filter(|&(host, _)| is_shared(&sets[host].0[0].run.about.benchmark)) {
            Some((host, _)) => {
                let remarks = producers::admit(&mut sets[host].0, set, &mut spare_colours);
                sets[host].1.extend(differences.into_iter().chain(remarks));
            }
            None => sets.push((set, differences)),
        }
    }
    let split = |index: usize| {
        let set = &sets[index].0;
        let benchmark_of = |index: usize| sets[index].0[0].run.about.benchmark.clone();
        if let Some((host, shared)) = host(&sets[..index], set) {
            let [ours, theirs] = [set, &sets[host].0].map(|set| &set[0].run.about.format);
            let reason = format!(
                "Another producer than {} ({ours} against {theirs}). They share {shared} item ids, but a match by id alone is unverified.",
                label(host)
            );
            return Some(Split { reason, shared, benchmark: benchmark_of(host) });
        }
        let main = (0..index).find(|&other| benchmark_of(other) == benchmark_of(index))?;
        let other = &sets[main].0;
        let is_kin = set[0].run.about.family == other[0].run.about.family;
        let shared = if is_kin { overlap(&set[0].run, &other[0].run).shared } else { 0 };
        let reason = set.iter().find_map(|entry| difference(&entry.run, other, overlap(&entry.run, &other[0].run)))?;
        Some(Split { reason: reason.replace("{}", &label(main)), shared, benchmark: benchmark_of(main) })
    };
    (0..sets.len()).map(|index| Group::new(label(index), sets[index].0.clone(), split(index), &sets[index].1)).collect()
}

fn partition(mut entries: Vec<Entry>) -> Vec<Set> {
    entries.order_by_key(|entry| {
        (entry.run.items() == 0, entry.run.about.protocol.is_empty(), Reverse(entry.run.items()))
    });
    let mut sets: Vec<Set> = Vec::new();
    for entry in entries {
        let overlaps = sets.iter().map(|set| overlap(&entry.run, &set[0].run)).enumerate();
        let fitting = overlaps.filter(|&(index, shared)| difference(&entry.run, &sets[index], shared).is_none());
        // A run that does not state its protocol fits several sets; its prompts show which is its own.
        match fitting.min_by_key(|&(index, shared)| (Reverse(shared.same_prompt), index)) {
            Some((index, _)) => sets[index].push(entry),
            None => sets.push(vec![entry]),
        }
    }
    sets.order_by_key(|set| Reverse(set.len()));
    sets
}

/// Why `run` does not belong to `set`, with `{}` for the set's label.
fn difference(run: &Run, set: &Set, overlap: Overlap) -> Option<String> {
    let (ours, first) = (&run.about, &set[0].run);
    if ours.family != first.about.family {
        return Some(format!("Another producer than {{}} ({} against {}).", ours.format, first.about.format));
    }
    let stated = || set.iter().flat_map(|entry| &entry.run.about.protocol);
    let conflicts = ours.protocol.iter().filter_map(|own| {
        stated().find(|other| other.name == own.name && other.value != own.value).map(|other| (own, other))
    });
    let conflicts = conflicts.map(|(own, other)| format!("{} against {}", own.phrase(), other.phrase())).join("; ");
    if !conflicts.is_empty() {
        return Some(format!("Another protocol than {{}} ({conflicts})."));
    }
    let both_have_items = run.items() > 0 && first.items() > 0;
    let larger = run.items().max(first.items());
    // A limit above the benchmark's size leaves out nothing.
    if ours.subset != first.about.subset && !(both_have_items && overlap.shared == larger) {
        let [own, other] = [&ours.subset, &first.about.subset].map(|subset| subset.as_deref().unwrap_or("all items"));
        return Some(format!("Other items than {{}} ({own} against {other})."));
    }
    if both_have_items {
        let cause = match run.shortfall() {
            _ if overlap.other_content > 0 => format!("; {} ids stand for other content", overlap.other_content),
            Some(_) => "; it is cut short".to_owned(),
            None => String::new(),
        };
        let reason = format!("Other items than {{}} (they share {} of {larger}{cause}).", overlap.shared);
        return ((overlap.shared as f64) < LEAST_SHARE * larger as f64).then_some(reason);
    }
    let (own, other) = ours.planned_items.zip(first.about.planned_items)?;
    ((own.min(other) as f64) < LEAST_SHARE * own.max(other) as f64)
        .then(|| format!("Other items than {{}} ({own} against {other})."))
}

/// Joins one producer's sets that have items in common, and keeps what had set them apart.
fn merge(sets: Vec<Set>) -> Vec<(Set, Vec<String>)> {
    let mut merged: Vec<(Set, Vec<String>)> = Vec::new();
    for set in sets {
        let run = set[0].run.clone();
        let meets = |other: &Entry| {
            other.run.about.family == run.about.family
                && (other.run.items() == 0 || overlap(&run, &other.run).shared > 0)
        };
        match merged
            .iter_mut()
            .find(|(others, _)| run.items() > 0 && others[0].run.items() > 0 && others.iter().all(meets))
        {
            Some((others, differences)) => {
                let reason = difference(&run, others, overlap(&run, &others[0].run)).unwrap_or_default();
                differences.push(format!(
                    "{}: {}",
                    set.iter().map(|entry| &entry.name).join(", "),
                    reason.replace("{}", "the rest")
                ));
                others.extend(set);
            }
            None => merged.push((set, Vec::new())),
        }
    }
    merged
}

/// A, B, ..., Z, AA, AB, ...
pub(super) fn label(index: usize) -> String {
    let last = char::from(b'A' + (index % 26) as u8);
    if index < 26 { last.to_string() } else { format!("{}{last}", label(index / 26 - 1)) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn labels_go_on_after_z() {
        assert_eq!([0, 25, 26, 27, 701, 702].map(super::label), ["A", "Z", "AA", "AB", "ZZ", "AAA"]);
    }
}
