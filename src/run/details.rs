//! What an agent benchmark says about a run beyond its scores and usage.

use serde::{Deserialize, Serialize};

use super::Setting;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Details {
    /// What a metric means, by its name, in the reader's own fixed words.
    pub meanings: Vec<Setting>,
    /// The names to look for in a price list, in order. The model's by default.
    pub billed_as: Vec<String>,
    /// Trials that the files speak of but hold no result for.
    pub absences: Vec<Absence>,
    pub suites: Vec<Suite>,
    /// Never goes into a shared link.
    pub private: Private,
}

/// Free text, local paths and environment dumps.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Private {
    /// Agent settings, installed tools and the environment, each under its title.
    pub setup: Vec<(String, Vec<Setting>)>,
    /// Task files that the producer passed over, each with its reason.
    pub skipped: Vec<Setting>,
    /// For each suite, its author's description of each criterion.
    pub criteria: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Absence {
    pub key: String,
    pub trial: u32,
    pub cause: Absent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Absent {
    /// Recorded as still to be run.
    Planned,
    /// Its record cannot be read.
    Corrupt,
    /// There is no record, although the run has other trials of that number and the group has the item.
    Missing,
}

/// Trials that are graded by the same criteria and gated together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Suite {
    pub name: String,
    /// The metric that sums up a trial's criteria.
    pub metric: String,
    pub criteria: Vec<Criterion>,
    pub trials: Vec<Graded>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Criterion {
    pub kind: String,
    /// The least value that each named aggregate must reach.
    pub thresholds: Vec<(String, f64)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Graded {
    pub row: usize,
    /// In the order of the criteria, as far as they ran. `None` if the file that holds them was not given.
    pub grades: Option<Vec<Grade>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Grade {
    pub score: f64,
    /// The check itself failed to run.
    pub broken: bool,
    /// The expected label and the observed one.
    pub labels: Option<(String, String)>,
}
