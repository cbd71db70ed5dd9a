//! How much text a job may analyse, so that a first verdict does not wait for it.
//!
//! A job that runs out passes over the remaining texts, and its files are read again once the verdict is out. The
//! allowance is the thread's, since a job has its thread to itself and every reader would only hand it on.

use std::cell::Cell;

use super::{Pool, read};
use crate::run::Rows;

/// This much takes a few milliseconds.
const ALWAYS: u64 = 1 << 20;
/// Where less than one part in this many is generated text, a second reading costs far more than it gains.
const SHARE: u64 = 8;

thread_local! {
    /// In bytes. `None` once it has run out.
    static LEFT: Cell<Option<u64>> = const { Cell::new(Some(u64::MAX)) };
}

/// For a job that reads this many bytes.
pub fn before_verdict(bytes: u64) -> u64 {
    ALWAYS.max(bytes / SHARE)
}

/// What `job` gives, and whether it ran out.
pub fn within<T>(allowance: u64, job: impl FnOnce() -> T) -> (T, bool) {
    LEFT.set(Some(allowance));
    let outcome = job();
    (outcome, LEFT.replace(Some(u64::MAX)).is_none())
}

pub(super) fn spend(bytes: usize) -> bool {
    LEFT.set(LEFT.get().and_then(|left| left.checked_sub(bytes as u64)));
    LEFT.get().is_some()
}

/// Figures on only the first texts would mislead, even as provisional ones.
pub fn forget(rows: &mut Rows) {
    let Pool { samples, right, distinct, lead, vote } = Pool::REGRADED;
    let measures = [read::LENGTH, read::CONFIDENCE, samples, right, distinct, lead, vote, Pool::LEADERS, Pool::FIRST];
    rows.measures.retain(|name, _| !measures.contains(&name.as_str()));
    rows.facts.retain(|name, _| ![read::LOOK, read::TEXT, read::ANSWER].contains(&name.as_str()));
}
