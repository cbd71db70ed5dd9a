//! The rows of each run on each benchmark, and names that were typed in more than one way.

use std::cmp::Reverse;
use std::collections::HashSet;

use indexmap::IndexMap;
use indexmap::map::Entry;
use serde::{Deserialize, Serialize};

use crate::files::json::fingerprint;
use crate::order::PutInOrder;
use crate::run::Rows;

/// One run on one benchmark. Either name is empty where the table has no column for it.
#[derive(Default, Serialize, Deserialize)]
pub struct Part {
    pub run: String,
    pub benchmark: String,
    pub rows: Rows,
    /// Each row's metric, where rows hold one each.
    #[serde(skip)]
    pub metrics: Vec<u32>,
}

impl Part {
    /// What a row is about. Rows for which this is equal are repeats.
    pub fn subject(&self, row: usize) -> (&str, u32, u32) {
        (self.rows.key(row), self.rows.trial(row), self.metrics.get(row).copied().unwrap_or(0))
    }

    /// Equal for equal items, scores and measures.
    pub fn fingerprint(&self) -> u64 {
        let (rows, mut bytes) = (&self.rows, Vec::new());
        let columns = || rows.scores.iter().chain(&rows.measures);
        let names = columns().fold(0, |hash: u64, (name, _)| hash.rotate_left(1) ^ fingerprint(name.as_bytes()));
        (0..rows.len()).fold(names, |sum, row| {
            bytes.clear();
            bytes.extend_from_slice(rows.key(row).as_bytes());
            bytes.extend(columns().flat_map(|(_, column)| column.get(row).unwrap_or(f64::INFINITY).to_le_bytes()));
            sum.wrapping_add(fingerprint(&bytes))
        })
    }

    fn overlaps(&self, smaller: &Self) -> bool {
        let theirs: HashSet<_> = (0..smaller.rows.len()).map(|row| smaller.subject(row)).collect();
        (0..self.rows.len()).any(|row| theirs.contains(&self.subject(row)))
    }

    fn title(&self) -> String {
        [self.run.as_str(), &self.benchmark].join(" ").trim().to_owned()
    }
}

/// `GPT-4` and `gpt-4.` are the commonest spelling's run, unless they answer the same item.
pub fn join_spellings(mut parts: Vec<Part>, warnings: &mut Vec<String>) -> Vec<Part> {
    parts.order_by_key(|part| Reverse(part.rows.len()));
    let (mut joined, mut apart) = (IndexMap::<_, Part>::new(), Vec::new());
    for part in parts {
        match joined.entry([&part.run, &part.benchmark].map(|name| name.trim_end_matches('.').to_lowercase())) {
            Entry::Vacant(place) => drop(place.insert(part)),
            Entry::Occupied(usual) if usual.get().overlaps(&part) => apart.push(part),
            Entry::Occupied(usual) => {
                let usual = usual.into_mut();
                warnings.push(format!("\"{}\" is read as \"{}\".", part.title(), usual.title()));
                usual.rows.append(&part.rows);
                usual.metrics.extend(part.metrics);
            }
        }
    }
    joined.into_values().chain(apart).collect()
}
