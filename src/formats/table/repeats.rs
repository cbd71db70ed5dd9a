//! Several rows for one item of one run: its trials, unless a column that was taken for a tag tells them apart.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::parts::Part;
use super::roles;

/// Unless it is an id, a tag with more values is a time or a remark, which differs from trial to trial anyway.
const MOST_VALUES: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub struct Repeats {
    /// Rows beyond the first for their item.
    pub count: usize,
    pub example: String,
    /// For each tag, how many of them differ in it from that first row.
    differing: BTreeMap<String, usize>,
}

impl Repeats {
    /// Whether most repeated rows differ in this tag.
    pub fn told_apart_by(&self, tag: &str) -> bool {
        self.differing.get(tag).is_some_and(|&differing| differing * 2 >= self.count)
    }
}

/// Counts the repeats and, unless the table has numbered them, makes them trials in the order of the file.
pub fn number(part: &mut Part, numbered: bool, repeats: &mut Repeats) {
    let mut seen: HashMap<(&str, u32, u32), (u32, u32)> = HashMap::default();
    let mut later = Vec::new();
    for row in 0..part.rows.len() {
        let key = part.subject(row);
        let &mut (first, trial) = seen.entry(key).and_modify(|(_, trial)| *trial += 1).or_insert((row as u32, 0));
        later.extend((trial > 0).then_some((row, first as usize, trial)));
    }
    drop(seen);
    let rows = &mut part.rows;
    let Some(&(example, ..)) = later.first() else { return };
    if repeats.count == 0 {
        repeats.example = rows.key(example).to_owned();
    }
    repeats.count += later.len();
    for (name, tag) in rows.tags.iter().filter(|(name, tag)| tag.names().len() <= MOST_VALUES || roles::is_id(name)) {
        let differing = later.iter().filter(|&&(row, first, _)| tag.code(row) != tag.code(first)).count();
        *repeats.differing.entry(name.clone()).or_default() += differing;
    }
    for (row, _, trial) in later.into_iter().filter(|_| !numbered) {
        rows.edit(row).trial(trial);
    }
}
