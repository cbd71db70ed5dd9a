//! Stable sorting through one copy of the standard sort.
//!
//! Each call of `sort_by` or `sorted_by` adds a sort of its own to the download, about 1.5 KB gzipped. These share one,
//! for an indirect call in each comparison, so a sort of every item on a hot path still calls the standard one.

use std::cmp::Ordering;
use std::vec::IntoIter;

pub trait PutInOrder<T> {
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> PutInOrder<T> for [T] {
    fn order_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        let partners = swap_partners(self.len(), &mut |a, b| compare(&self[a], &self[b]));
        for (place, &partner) in partners.iter().enumerate() {
            self.swap(place, partner);
        }
    }
}

pub trait InOrder: Iterator + Sized {
    fn ordered_by(self, compare: impl FnMut(&Self::Item, &Self::Item) -> Ordering) -> IntoIter<Self::Item> {
        let mut all: Vec<_> = self.collect();
        all.order_by(compare);
        all.into_iter()
    }

    fn ordered_by_key<K: Ord>(self, mut key: impl FnMut(&Self::Item) -> K) -> IntoIter<Self::Item> {
        self.ordered_by(|a, b| key(a).cmp(&key(b)))
    }

    fn ordered(self) -> IntoIter<Self::Item>
    where
        Self::Item: Ord,
    {
        self.ordered_by(Ord::cmp)
    }
}

impl<I: Iterator> InOrder for I {}

/// For each place in turn, the one to swap it with so that it holds its own element.
#[inline(never)]
fn swap_partners(length: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<usize> {
    let mut partners: Vec<usize> = (0..length).collect();
    partners.sort_by(|&a, &b| compare(a, b));
    for place in 0..length {
        // An element that stood at an earlier place has moved to that place's partner.
        while partners[place] < place {
            partners[place] = partners[partners[place]];
        }
    }
    partners
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_agrees_with_the_standard_stable_sort(keys in prop::collection::vec(0..9u8, 0..200)) {
            let mut expected: Vec<_> = keys.iter().enumerate().collect();
            expected.sort_by_key(|(_, key)| **key);
            prop_assert_eq!(keys.iter().enumerate().ordered_by_key(|(_, key)| **key).collect::<Vec<_>>(), expected);
        }
    }
}
