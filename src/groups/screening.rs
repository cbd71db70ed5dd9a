//! Sets aside the runs that cannot be used, and the copies of a run that is already there.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Cause, Entry, Exclusion, pairing};
use crate::files::folder_of;
use crate::run::{About, Run};

pub(super) fn screen(entries: impl Iterator<Item = Entry>) -> (Vec<Entry>, Vec<Exclusion>) {
    let mut usable: Vec<Entry> = Vec::new();
    let mut excluded = Vec::new();
    let mut known: HashMap<(u64, String), Vec<usize>> = HashMap::new();
    for mut entry in entries {
        let about = &entry.run.about;
        let unscored = || about.metrics.is_empty().then(|| "It holds no scores.".to_owned());
        if let Some(reason) = about.excluded.clone().or_else(unscored) {
            excluded.push(Exclusion { entry, cause: Cause::Unusable, reason });
            continue;
        }
        let twins = known.entry((about.fingerprint, about.benchmark.clone())).or_default();
        let is_copy =
            |twin: &Run| about.fingerprint != 0 && may_be_one_system(&twin.about, about) && agree(twin, &entry.run);
        match twins.iter().find(|&&twin| is_copy(&usable[twin].run)) {
            Some(&twin) => {
                if completeness(&entry.run) > completeness(&usable[twin].run) {
                    std::mem::swap(&mut entry, &mut usable[twin]);
                }
                let reason = format!("It is the same run as {}, and counts once.", usable[twin].run.about.path);
                excluded.push(Exclusion { entry, cause: Cause::Duplicate, reason });
            }
            None => {
                twins.push(usable.len());
                usable.push(entry);
            }
        }
    }
    (usable, excluded)
}

/// A saved report numbers its systems, so their names tell them apart only within that report.
fn may_be_one_system(a: &About, b: &About) -> bool {
    let [first, second] = [a, b].map(|about| about.carried.as_ref().map(|_| folder_of(&about.path)));
    a.system == b.system || first != second
}

/// Whether two runs have the same scores wherever both have one. A copy may lack files, but does not contradict.
fn agree(a: &Run, b: &Run) -> bool {
    let mut columns = a.rows.scores.iter().filter_map(|(name, column)| Some((column, b.rows.scores.get(name)?)));
    columns.all(|(ours, theirs)| {
        pairing::same_keys(a, b).all(|(x, y)| a.trials(x).zip(b.trials(y)).all(|(x, y)| ours.get(x) == theirs.get(y)))
    })
}

fn completeness(run: &Run) -> impl Ord + use<> {
    let reported = run.about.metrics.iter().filter(|metric| metric.reported.is_some()).count();
    (
        run.rows.len(),
        run.rows.has_text(),
        run.layers.as_ref().map_or(0, |layers| layers.signals.len()),
        reported,
        run.about.carried.is_none(),
    )
}

/// Ranks take every pair of runs, so ten times as many would take minutes and gigabytes.
const MOST_RUNS: usize = 2_000;

/// Takes out the runs of benchmarks that have too many.
pub(super) fn crowds(entries: &mut Vec<Entry>) -> Vec<Exclusion> {
    let counts = entries.iter().counts_by(|entry| entry.run.about.benchmark.clone());
    let crowded = entries.extract_if(.., |entry| counts[&entry.run.about.benchmark] > MOST_RUNS);
    let reason =
        format!("Its benchmark is over the limit of {MOST_RUNS} runs. Add fewer, or check what names the runs.");
    crowded.map(|entry| Exclusion { entry, cause: Cause::Unusable, reason: reason.clone() }).collect()
}
