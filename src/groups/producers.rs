//! Joins runs of different producers that share item ids. Nothing can verify such a match, so it is made on request only.

use std::rc::Rc;

use super::Entry;
use super::pairing::same_keys;
use crate::run::Run;

/// The position of the set that `guest` could join, and how many ids they share. Ids such as 1, 2, 3 fit many
/// benchmarks, so a like name counts before the overlap.
pub(super) fn host<'a>(sets: impl Iterator<Item = &'a [Entry]>, guest: &Run) -> Option<(usize, usize)> {
    let foreign =
        sets.enumerate().filter(|(_, set)| set.iter().all(|entry| entry.run.about.family != guest.about.family));
    let candidates = foreign.filter_map(|(index, set)| {
        let host = &set[0].run;
        let shared = same_keys(host, guest).count();
        let [ours, theirs] = [guest, host].map(|run| run.about.benchmark.to_lowercase());
        let likeness = usize::from(ours == theirs) + usize::from(ours.contains(&theirs) || theirs.contains(&ours));
        let is_enough = shared > 0 && (ours == theirs || 2 * shared >= host.items().min(guest.items()));
        let unshared = host.items() + guest.items() - 2 * shared;
        is_enough.then_some((std::cmp::Reverse(likeness), unshared, index, shared))
    });
    candidates.min().map(|(.., index, shared)| (index, shared))
}

/// Adds the guests to the set, under its benchmark and its primary metric. Returns what the reader should know.
pub(super) fn admit(
    set: &mut Vec<Entry>,
    guests: Vec<Entry>,
    spare_colours: &mut impl Iterator<Item = u32>,
) -> Vec<String> {
    let host = set[0].run.clone();
    let mut remarks = Vec::new();
    for mut guest in guests {
        let mut run = Run::clone(&guest.run);
        if set.iter().any(|entry| entry.name == guest.name) {
            guest.name = format!("{} ({})", guest.name, run.about.format);
            guest.colour = spare_colours.next().unwrap_or(guest.colour);
        }
        let mut remark = format!("{}: It is {}'s {}", guest.name, run.about.format, run.about.benchmark);
        if let Some(wanted) = host.about.metrics.first().filter(|wanted| run.metric(&wanted.name).is_none())
            && let Some(own) = run.about.metrics.first_mut()
        {
            remark += &format!(", and its {} stands for {}", own.name, wanted.name);
            if let Some(column) = run.rows.scores.get(&own.name).cloned() {
                run.rows.scores.insert(wanted.name.clone(), column);
            }
            own.name.clone_from(&wanted.name);
        }
        run.about.benchmark.clone_from(&host.about.benchmark);
        // Each producer hashes in its own way, so a difference would show nothing.
        run.rows.forget_hashes();
        remarks.push(remark + ".");
        set.push(Entry { run: Rc::new(run), ..guest });
    }
    remarks
}
