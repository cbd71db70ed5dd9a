//! Tells tests from repeats. promptfoo has no stable id, so an item's key is a hash of its variables.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;

use super::reading::Eval;
use super::rows::Mark;
use crate::files::json::fingerprint;
use crate::order::InOrder;

pub struct Items {
    /// A hash of each item's assertions, by its key.
    pub assertions: HashMap<String, u64>,
    pub warning: Option<String>,
}

fn combined<const N: usize>(hashes: [u64; N]) -> u64 {
    fingerprint(hashes.map(u64::to_le_bytes).as_flattened())
}

fn content(mark: &Mark) -> u64 {
    combined([mark.vars, mark.description, mark.assertions])
}

/// Gives the rows their keys and trial numbers.
pub fn identify(eval: &mut Eval) -> Items {
    let (marks, repeat) = (&eval.table.marks, eval.header.repeat.unwrap_or(1).max(1));
    let test_of = |row: usize| match marks[row] {
        Mark { repeat_group: group @ 1.., .. } => group,
        // Without variables, unlike tests can look alike, and only their places tell them apart.
        Mark { vars: 0, test_index, .. } => combined([content(&marks[row]), test_index.unwrap_or(row as u64) / repeat]),
        mark => content(&mark),
    };
    let mut tests: IndexMap<u64, Vec<usize>> = IndexMap::new();
    for row in (0..marks.len()).ordered_by_key(|&row| marks[row].test_index) {
        tests.entry(test_of(row)).or_default().push(row);
    }
    let firsts = || tests.values().map(|rows| &marks[rows[0]]);
    let (with_vars, with_content) = (firsts().counts_by(|mark| mark.vars), firsts().counts_by(content));
    let file = marks.iter().fold(0, |sum: u64, mark| sum.wrapping_add(mark.id));
    let (mut twins, mut unknown) = (HashMap::new(), 0);
    let mut key = |mark: &Mark| {
        let number: &mut u64 = twins.entry(content(mark)).and_modify(|number| *number += 1).or_default();
        let is_told = mark.description != 0 || mark.assertions != 0;
        let hash = match (mark.vars, with_content[&content(mark)]) {
            (1.., _) if with_vars[&mark.vars] == 1 => mark.vars,
            (1.., _) => combined([content(mark), *number]),
            (0, 1) if is_told => content(mark),
            // A place is no identity, so these keys mean nothing in another file.
            (0, _) => {
                unknown += 1;
                combined([file, content(mark), *number])
            }
        };
        format!("{hash:016x}")
    };
    let keys = firsts().map(&mut key).collect_vec();

    let mut labels = vec![(0, 0); marks.len()];
    for (test, rows) in tests.values().enumerate() {
        // For each column, the index and the trial number of its last row. A row that is there twice is one trial.
        let mut last: HashMap<usize, (Option<u64>, u32)> = HashMap::new();
        for &row in rows {
            let Mark { column, test_index, .. } = marks[row];
            let next = |&(index, trial): &(Option<u64>, u32)| trial + u32::from(index.is_none() || index != test_index);
            labels[row] = (test, last.get(&column).map_or(0, next));
            last.insert(column, (test_index, labels[row].1));
        }
    }
    eval.table.rows.relabel(|row| (&keys[labels[row].0], labels[row].1));
    let warning = (unknown > 0)
        .then(|| format!("Tests that have no variables to know them by ({unknown}) pair within their file only."));
    Items { assertions: keys.into_iter().zip(firsts().map(|mark| mark.assertions)).collect(), warning }
}
