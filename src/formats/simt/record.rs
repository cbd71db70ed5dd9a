//! One attempt at one task.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::files::json::{Json, Object};
use crate::formats::naming::short_hash;
use crate::run::prices::TOKENS;
use crate::run::text::TextRef;
use crate::run::{Row, Setting, fact, measure};

/// Each with its meaning. The primary one comes first.
pub const METRICS: [(&str, &str); 6] = [
    ("R", "The hidden tests and the project's own checks both pass."),
    (
        "Q",
        "0.5 resolved + 0.2 gates + 0.2 probe + 0.1 hygiene. An attempt that changes nothing passes the gates, \
         has no probe to fail and strays nowhere, so it scores 50%: that, not 0, is the floor to hold Q against.",
    ),
    ("resolved", "The hidden tests pass."),
    ("gates", "The project's own checks pass, or there are none."),
    ("probe", "The task's probe passes, or it has none."),
    ("hygiene", "The share of the changed files that lie in the expected area."),
];

/// What makes attempts one arm.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Arm {
    pub harness: String,
    pub model: String,
    pub name: String,
    pub experiment: String,
    /// False for a check of the grader.
    pub measured: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Status {
    /// Resolved, gates, probe and hygiene.
    Measured([f64; 4]),
    Errored(String),
    Planned,
}

#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub arm: Arm,
    pub task: String,
    /// From 0.
    pub trial: u32,
    pub status: Status,
    stratum: String,
    /// In the order of `TOKENS`, then turns and tool calls.
    usage: Option<[f64; 6]>,
    cost: Option<f64>,
    /// The parts of the experiment that are not in its key: seed, isolation, hardware and adapter.
    pub circumstances: [String; 4],
    pub text: TextRef,
}

pub const CIRCUMSTANCES: [&str; 4] = ["seed", "isolation", "hardware", "adapterVersion"];

impl Attempt {
    /// The error names the field that is wrong.
    pub fn read(record: &Object, text: TextRef) -> Result<Self, String> {
        let field = |key| record.get(key);
        let flag = |key, absent| match field(key) {
            value if value.is_null() => Ok(absent),
            value => value.bool().ok_or(format!("\"{key}\" must be true or false")),
        };
        let harness = field("harness").display();
        let arm = Arm {
            // Version 1 has no `measured`.
            measured: flag("measured", !["gold", "noop"].contains(&harness.as_str()))?,
            harness,
            model: field("model").display(),
            name: field("arm").text().map_or("default".to_owned(), Into::into),
            experiment: experiment_key(field("experiment")),
        };
        let status = match field("status").display().as_str() {
            "error" => Status::Errored(field("error").string().unwrap_or("The attempt did not finish.".to_owned())),
            "planned" => Status::Planned,
            _ => Status::Measured([
                flag("resolved", false)?.into(),
                flag("gatesPassed", true)?.into(),
                probe(field("probe")),
                hygiene(field("diff")),
            ]),
        };
        let repetition = if field("rep").is_null() { Some(1) } else { field("rep").whole() };
        let experiment = field("experiment").object().unwrap_or_default();
        Ok(Self {
            arm,
            task: field("task").display(),
            trial: (repetition.ok_or("\"rep\" must be a whole number")? as u32).wrapping_sub(1),
            status,
            stratum: field("stratum").display(),
            usage: usage(&field("usage").object().unwrap_or_default())?,
            cost: amount("costUsd", field("costUsd"))?,
            circumstances: CIRCUMSTANCES.map(|key| experiment.get(key).display()),
            text,
        })
    }

    pub fn fill(&self, mut row: Row) {
        row.text(self.text).tag("stratum", &self.stratum).measure(measure::COST, self.cost);
        let names = TOKENS.into_iter().chain([measure::TURNS, measure::TOOL_CALLS]);
        for (name, count) in names.zip(self.usage.into_iter().flatten()) {
            row.measure(name, count);
        }
        match &self.status {
            &Status::Measured([resolved, gates, probe, hygiene]) => {
                let quality = 0.5 * resolved + 0.2 * gates + 0.2 * probe + 0.1 * hygiene;
                // The weights add up to a little under 1 in binary, and a flawless attempt must have the best value.
                let quality = (quality * 1e12).round() / 1e12;
                for ((name, _), score) in
                    METRICS.iter().zip([resolved * gates, quality, resolved, gates, probe, hygiene])
                {
                    row.score(name, score);
                }
                let status = match (resolved > 0.0, gates > 0.0) {
                    (true, true) => "solved",
                    (true, false) => "project checks failed",
                    (false, true) => "hidden tests failed",
                    (false, false) => "tests and checks failed",
                };
                row.fact(fact::OUTCOME, status);
            }
            Status::Errored(error) => _ = row.error(error).fact(fact::OUTCOME, "error"),
            Status::Planned => {}
        }
    }
}

fn experiment_key(experiment: Json) -> String {
    if !experiment.is_object() {
        return experiment.display();
    }
    let part = |key| experiment.get(key).text().unwrap_or("-".into());
    let digests = ["rulesDigest", "corpusDigest"].map(|key| short_hash(&part(key)).to_owned());
    std::iter::once(part("simtVersion").into_owned()).chain(digests).join("/")
}

fn amount(name: &str, value: Json) -> Result<Option<f64>, String> {
    match value.number().filter(|number| number.is_finite() && *number >= 0.0) {
        None if !value.is_null() => Err(format!("\"{name}\" must be a number of at least 0")),
        number => Ok(number),
    }
}

/// The runner writes zeros where it learnt nothing, and no agent works on no tokens, so all zeros are no usage.
fn usage(usage: &Object) -> Result<Option<[f64; 6]>, String> {
    let spellings = [
        ["input"; 2],
        ["output"; 2],
        ["cacheWrite", "cache_write"],
        ["cacheRead", "cache_read"],
        ["turns"; 2],
        ["toolCalls", "tool_calls"],
    ];
    let mut counts = [0.0; 6];
    for (count, [key, other]) in counts.iter_mut().zip(spellings) {
        *count = amount(key, usage.get(key))?.or(amount(other, usage.get(other))?).unwrap_or(0.0);
    }
    Ok(Some(counts).filter(|counts| counts.iter().any(|&count| count > 0.0)))
}

fn probe(probe: Json) -> f64 {
    let result = if probe.is_object() {
        probe.get("passed").score().map(|passed| f64::from(passed != 0.0))
    } else {
        probe.score()
    };
    if probe.is_null() { 1.0 } else { result.unwrap_or(0.0).clamp(0.0, 1.0) }
}

fn hygiene(diff: Json) -> f64 {
    let [files, outside] = ["files", "outsideBlastRadius"].map(|key| diff.get(key).number().unwrap_or(0.0));
    match (outside > 0.0, files > 0.0) {
        (false, _) => 1.0,
        (true, false) => 0.0,
        (true, true) => ((files - outside) / files).clamp(0.0, 1.0),
    }
}

impl Arm {
    /// Arms that differ in one of these are compared only on request.
    pub fn protocol(&self) -> Vec<Setting> {
        let parts = [("harness", &self.harness), ("model", &self.model), ("experiment", &self.experiment)];
        parts.map(|(name, value)| Setting::new(name, if value.is_empty() { "unnamed" } else { value })).into()
    }
}
