//! Stand-ins for texts that figures depend on but that must not travel. Equal texts get equal stand-ins.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use itertools::Itertools;

use crate::files::json::fingerprint;
use crate::groups::Lineup;
use crate::order::InOrder;
use crate::run::secrets::without_keys_or_paths;
use crate::run::{About, natural_order};

pub struct Aliases {
    texts: IndexSet<String>,
    /// The benchmarks whose keys are replaced, and each key's stand-in. These sort as the keys do.
    benchmarks: HashSet<String>,
    keys: HashMap<String, String>,
    /// For each key, the hashes that have been met with it.
    hashes: HashMap<(String, bool), Vec<u64>>,
}

/// Whether a key is a name that someone gave the item, and not the item's own words, a path or a mail address.
fn is_id(key: &str) -> bool {
    key.len() <= 120
        && !key.starts_with(['/', '~'])
        && key.chars().all(|character| character.is_ascii_alphanumeric() || "_-#.:/=,+|~[]".contains(character))
        && (key.contains(|character: char| character.is_ascii_digit() || "-_".contains(character)))
}

impl Aliases {
    pub fn new(lineup: &Lineup, with_text: bool) -> Self {
        let keys = |benchmark: Option<&HashSet<String>>| {
            let runs = lineup
                .entries()
                .map(|entry| &entry.run)
                .filter(|run| benchmark.is_none_or(|all| all.contains(&run.about.benchmark)))
                .collect_vec();
            runs.into_iter().flat_map(|run| (0..run.items()).map(move |item| (&run.about.benchmark, run.key(item))))
        };
        let is_private = |key: &str| !(with_text || is_id(key)) || without_keys_or_paths(key) != key;
        let benchmarks: HashSet<String> = keys(None)
            .unique()
            .filter(|(_, key)| is_private(key))
            .map(|(benchmark, _)| benchmark)
            .unique()
            .cloned()
            .collect();
        let replaced =
            keys(Some(&benchmarks)).map(|(_, key)| key).ordered_by(|a, b| natural_order(a, b)).dedup().collect_vec();
        // Two reports of different items must not seem to share their keys.
        let series = fingerprint(replaced.join("\n").as_bytes()) >> 40;
        let keys = replaced
            .iter()
            .zip(1..)
            .map(|(&key, number)| (key.to_owned(), format!("item-{series:06x}-{number}")))
            .collect();
        Self { texts: IndexSet::new(), benchmarks, keys, hashes: HashMap::new() }
    }

    pub fn of(&mut self, text: &str) -> String {
        format!("#{}", self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.to_owned()).0) + 1)
    }

    pub fn key<'a>(&'a self, about: &About, key: &'a str) -> Cow<'a, str> {
        if self.benchmarks.contains(&about.benchmark) {
            self.replaced(key).unwrap_or("item").into()
        } else {
            key.into()
        }
    }

    pub fn replaced(&self, key: &str) -> Option<&str> {
        self.keys.get(key).map(String::as_str)
    }

    /// A small number that is equal where the hashes of one item are. Unknown stays 0.
    pub fn hash(&mut self, key: &str, of_prompt: bool, hash: u64) -> u64 {
        if hash == 0 {
            return 0;
        }
        let met = self.hashes.entry((key.to_owned(), of_prompt)).or_default();
        let position = met.iter().position(|&other| other == hash).unwrap_or_else(|| {
            met.push(hash);
            met.len() - 1
        });
        position as u64 + 1
    }
}
