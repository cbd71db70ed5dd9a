//! What is known about a run as a whole.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::carried::Carried;
use super::details::Details;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct About {
    /// The reader that made the run, which also reads its text. Filled in when the run is published.
    pub format: String,
    /// Runs of one family name and hash their items alike, so their items can be paired. The format by default.
    pub family: String,
    /// The file or folder that the run came from.
    pub path: String,
    /// Tells apart the systems of one file.
    pub system: String,
    pub model: Option<String>,
    /// What to call the run. The last part of the model's name by default.
    pub name: Option<String>,
    pub benchmark: String,
    /// When the run started, in microseconds since 1970.
    pub date: Option<i64>,
    /// What makes systems of one name different systems, such as a revision. It goes into their names.
    pub variant: Vec<Setting>,
    /// Runs that state different values here are not comparable.
    pub protocol: Vec<Setting>,
    /// Shown where runs differ. Never a secret or a local path.
    pub settings: Vec<Setting>,
    /// A declared limit or subset, such as `limit 10`.
    pub subset: Option<String>,
    /// Equal for two copies of one run, wherever they lie; 0 if that cannot be told.
    pub fingerprint: u64,
    /// Why the run cannot be compared at all.
    pub excluded: Option<String>,
    /// How many items the producer says it ran.
    pub planned_items: Option<usize>,
    /// What is missing, where the count of items does not show it: `some records are unreadable`.
    pub cut_short: Option<String>,
    pub declared_baseline: bool,
    /// The prompt is what the experiment varies, so another prompt deserves no warning.
    pub prompt_is_treatment: bool,
    /// The tag whose items share a source, and are resampled together by default.
    pub cluster: Option<String>,
    /// The primary metric comes first.
    pub metrics: Vec<Metric>,
    /// The metric that says whether the likeliest choice is right.
    pub choice_metric: Option<String>,
    /// The benchmark's tree, if it has subtasks. The benchmark itself comes first, and parents before children.
    pub subtasks: Vec<Subtask>,
    pub details: Details,
    /// The producer's own totals about endings, calibration or sampling, as it recorded them.
    pub findings: Vec<(super::generation::Topic, Setting)>,
    pub warnings: Vec<String>,
    /// For a run from a link or a saved report.
    pub carried: Option<Rc<Carried>>,
    /// What the reader needs to find the run's text again, where the file alone does not tell.
    pub layout: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setting {
    pub name: String,
    pub value: String,
}

impl Setting {
    pub const SHOTS: &str = "shots";
    /// A hash of the files that define a custom benchmark.
    pub const BENCHMARK_FILES: &str = "benchmark files";
    /// A part of a local path: it may tell two names apart, and is never listed.
    pub const FOLDER: &str = "in";

    pub fn new(name: impl Into<String>, value: impl ToString) -> Self {
        Self { name: name.into(), value: value.to_string() }
    }

    /// As part of a sentence or a name: `5-shot`, `chat template on`.
    pub fn phrase(&self) -> String {
        if self.name == Self::SHOTS { format!("{}-shot", self.value) } else { format!("{} {}", self.name, self.value) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    pub name: String,
    pub higher_is_better: bool,
    /// Where the format fixes it.
    pub range: Option<(f64, f64)>,
    pub aggregate: Aggregate,
    /// The producer's own figure.
    pub reported: Option<f64>,
    /// The value sums up the item's trials, such as their maximum, and is repeated on each. It says nothing of one trial.
    pub per_item: bool,
}

impl Metric {
    /// A mean of item scores in which higher is better.
    pub fn mean(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            higher_is_better: true,
            range: None,
            aggregate: Aggregate::Mean,
            reported: None,
            per_item: false,
        }
    }
}

/// How the producer turns item scores into the run's score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aggregate {
    Mean,
    /// The file does not say. It is resampled as a mean only if the mean reproduces the reported score.
    Unstated,
    /// Perplexity, BLEU and the like: only the producer's figure can be shown.
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Subtask {
    /// For a leaf, the value of its items' `SUBTASK` tag.
    pub name: String,
    /// A position in the same list.
    pub parent: Option<usize>,
    /// How many items the producer scored, for a leaf.
    pub items: Option<usize>,
    /// The producer's figure for each metric.
    pub reported: Vec<(String, f64)>,
}
