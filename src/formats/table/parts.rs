//! The rows of each run on each benchmark, and names that were typed in more than one way.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use indexmap::map::Entry;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::files::json::fingerprint;
use crate::order::PutInOrder;
use crate::run::Rows;
use crate::run::columns::Labels;

/// One run on one benchmark. Either name is empty where the table has no column for it.
#[derive(Default, Serialize, Deserialize)]
pub struct Part {
    pub run: String,
    pub benchmark: String,
    pub rows: Rows,
    /// Each row's metric and score, where rows hold one each, until `join_metrics`.
    #[serde(skip)]
    pub metrics: Vec<(u32, Option<f64>)>,
}

impl Part {
    /// What a row is about. Rows for which this is equal are repeats.
    pub fn subject(&self, row: usize) -> (&str, u32, u32) {
        (self.rows.key(row), self.rows.trial(row), self.metrics.get(row).map_or(0, |&(metric, _)| metric))
    }

    /// Makes one row of the rows that each hold a metric of one trial. Columns are dense, so with a row for each metric
    /// they would grow with the square of the metrics. Rows that could contradict one another stay apart.
    pub fn join_metrics(&mut self, names: &Labels) {
        if self.metrics.is_empty() {
            return;
        }
        let (rows, mut lists) = (&self.rows, Vec::<Vec<usize>>::new());
        let (mut latest, mut held) = (HashMap::default(), HashSet::default());
        for row in 0..rows.len() {
            let (key, trial, metric) = self.subject(row);
            let list = latest.entry((key, trial)).or_insert(lists.len());
            let agrees = |list: &Vec<usize>| rows.scores.is_empty() && rows.content(list[0]) == rows.content(row);
            if !lists.get(*list).is_some_and(agrees) || held.contains(&(*list, metric)) {
                *list = lists.len();
                lists.push(Vec::new());
            }
            held.insert((*list, metric));
            lists[*list].push(row);
        }
        let mut joined = Rows::default();
        // In the order of the file, which is the order in which metrics are offered.
        for &(metric, _) in self.metrics.iter().filter(|(_, score)| score.is_some()).unique_by(|(metric, _)| metric) {
            joined.scores.entry(names.name(metric as usize).to_owned()).or_default();
        }
        joined.gather(rows, &lists.iter().map(Vec::as_slice).collect::<Vec<_>>());
        for (at, list) in lists.iter().enumerate() {
            for (metric, score) in list.iter().map(|&row| self.metrics[row]) {
                joined.edit(at).score(names.name(metric as usize), score);
            }
        }
        (self.rows, self.metrics) = (joined, Vec::new());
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
