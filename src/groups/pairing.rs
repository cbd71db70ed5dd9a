//! Pairs items by identity: the same key, and the same content where both runs record it. Never by position.

use itertools::{EitherOrBoth, Itertools};

use crate::run::{Run, natural_order};

pub(super) const ABSENT: u32 = u32::MAX;

/// The items of two runs that have one key.
pub(super) fn same_keys<'a>(a: &'a Run, b: &'a Run) -> impl Iterator<Item = (usize, usize)> + 'a {
    (0..a.items())
        .merge_join_by(0..b.items(), |&x, &y| natural_order(a.key(x), b.key(y)))
        .filter_map(EitherOrBoth::both)
}

/// A hash of 0 is unknown, and contradicts nothing.
fn compatible(a: u64, b: u64) -> bool {
    a == b || a == 0 || b == 0
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Overlap {
    pub shared: usize,
    pub same_prompt: usize,
    pub other_content: usize,
}

pub(super) fn overlap(a: &Run, b: &Run) -> Overlap {
    let mut overlap = Overlap::default();
    for (x, y) in same_keys(a, b) {
        let pairs = compatible(a.content(x), b.content(y));
        overlap.shared += usize::from(pairs);
        overlap.other_content += usize::from(!pairs);
        overlap.same_prompt += usize::from(pairs && a.prompt(x) == b.prompt(y));
    }
    overlap
}

/// For each run, its item at each place of the union of all items, which is in key order.
pub(super) fn align(runs: &[&Run]) -> Vec<Vec<u32>> {
    let mut union: Vec<(&str, u64)> = Vec::new();
    let mut places: Vec<Vec<u32>> = Vec::new();
    for run in runs {
        // Each place of the new union, with its place in the old one and this run's item.
        let mut merged: Vec<(Option<usize>, Option<usize>)> = Vec::with_capacity(union.len().max(run.items()));
        let mut old = 0;
        for item in 0..run.items() {
            let (key, content) = (run.key(item), run.content(item));
            let comes_first = |&(other, hash): &(&str, u64)| {
                if other == key { !compatible(hash, content) } else { natural_order(other, key).is_lt() }
            };
            while union.get(old).is_some_and(comes_first) {
                merged.push((Some(old), None));
                old += 1;
            }
            let pairs = union.get(old).is_some_and(|&(other, _)| other == key);
            merged.push((pairs.then_some(old), Some(item)));
            old += usize::from(pairs);
        }
        merged.extend((old..union.len()).map(|old| (Some(old), None)));
        if merged.len() > union.len() {
            for earlier in &mut places {
                *earlier = merged.iter().map(|(old, _)| old.map_or(ABSENT, |old| earlier[old])).collect();
            }
        }
        places.push(merged.iter().map(|(_, item)| item.map_or(ABSENT, |item| item as u32)).collect());
        let identity = |&(old, item): &(Option<usize>, Option<usize>)| {
            let (known, new) = (old.map(|old| union[old]), item.map(|item| (run.key(item), run.content(item))));
            known.filter(|&(_, hash)| hash != 0).or(new).or(known)
        };
        union = merged.iter().filter_map(identity).collect();
    }
    places
}

/// What the pairing of a group rests on, in items.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    /// Held by every run that has items.
    pub in_all: usize,
    /// Of those, with a hash of the content in every run.
    pub verified: usize,
    /// Of those held by all, with one known prompt in every run.
    pub same_prompt: usize,
    /// Paired, but asked differently.
    pub other_prompt: usize,
    /// Keys that stand for different content in different runs, and so do not pair.
    pub other_content: usize,
}
