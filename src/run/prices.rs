//! What tokens cost.

use serde::{Deserialize, Serialize};

use super::measure;

/// The kinds of token, in the order of `Rates`.
pub const TOKENS: [&str; 4] =
    [measure::INPUT_TOKENS, measure::OUTPUT_TOKENS, measure::CACHE_WRITE_TOKENS, measure::CACHE_READ_TOKENS];

/// US dollars for a million tokens of each kind.
pub type Rates = [f64; 4];

/// The entry for whatever has none of its own.
pub const DEFAULT_ENTRY: &str = "default";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PriceList {
    /// The file. Like `scope` it is a local path, which never goes into a shared link.
    pub path: String,
    /// The folder whose runs it prices. `None` for a list that was given by itself, and so prices all.
    pub scope: Option<String>,
    /// Of the lists that price a run, the one with the greatest rank is asked first.
    pub rank: (bool, usize),
    /// By name. An entry that is wrong holds the sentence that says why.
    pub entries: Vec<(String, Result<Rates, String>)>,
}

impl PriceList {
    pub fn covers(&self, path: &str) -> bool {
        let below =
            |scope: &String| path.strip_prefix(scope).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        self.scope.as_ref().is_none_or(below)
    }
}
