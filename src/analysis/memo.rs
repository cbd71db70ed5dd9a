//! Results that are dear to compute and that many clicks ask for again.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use crate::run::steps::StepSource;
use crate::run::text::TextSource;
use crate::stats::interval::{Estimate, Resampling, Sample};

const MOST_ESTIMATES: usize = 50_000;
const MOST_SEARCHES: usize = 16;

pub struct Memo {
    pub text: Rc<dyn TextSource>,
    pub steps: Rc<dyn StepSource>,
    estimates: RefCell<HashMap<u64, Option<Estimate>>>,
    searches: RefCell<HashMap<u64, Rc<[bool]>>>,
}

impl Memo {
    pub fn new(text: Rc<dyn TextSource>, steps: Rc<dyn StepSource>) -> Self {
        Self { text, steps, estimates: RefCell::default(), searches: RefCell::default() }
    }

    /// `range` is the width of the metric's range.
    pub fn difference(&self, sample: &Sample, range: Option<f64>, resampling: Resampling) -> Option<Estimate> {
        let key = key((sample, "difference", range.map(f64::to_bits), resampling));
        remembered(&self.estimates, MOST_ESTIMATES, key, || sample.difference(range, resampling))
    }

    pub fn score(&self, sample: &Sample, range: Option<(f64, f64)>, resampling: Resampling) -> Option<Estimate> {
        let key = key((sample, "score", range.map(|(low, high)| (low.to_bits(), high.to_bits())), resampling));
        remembered(&self.estimates, MOST_ESTIMATES, key, || sample.score(range, resampling))
    }

    /// Searches are remembered by where their runs lie in memory, which other runs may come to share.
    pub fn forget_searches(&self) {
        self.searches.borrow_mut().clear();
    }

    /// `question` must say which items of which runs are searched, and for what.
    pub(super) fn search(&self, question: impl Hash, search: impl FnOnce() -> Rc<[bool]>) -> Rc<[bool]> {
        remembered(&self.searches, MOST_SEARCHES, key(question), search)
    }
}

pub(super) fn key(question: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(question)
}

fn remembered<T: Clone>(known: &RefCell<HashMap<u64, T>>, most: usize, key: u64, compute: impl FnOnce() -> T) -> T {
    let mut known = known.borrow_mut();
    if known.len() >= most {
        known.clear();
    }
    known.entry(key).or_insert_with(compute).clone()
}
