//! Stats: those of each instance, and HELM's own means of them.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::spec::Spec;
use super::{Parts, item_key, part_name};
use crate::files::json::{Json, fingerprint};
use crate::files::json_stream::JsonStream;
use crate::files::{Damage, Result, Source};
use crate::formats::{Job, Urgency};
use crate::order::InOrder;
use crate::run::generation::recorded;
use crate::run::{Aggregate, Metric, Row, Rows, fact, measure};

/// A run does not name its main metric. These are the usual ones, with those first that only their own scenarios have.
const MAIN_METRICS: [&str; 12] = [
    "chain_of_thought_correctness",
    "ifeval_strict_accuracy",
    "omni_math_accuracy",
    "wildbench_score_rescaled",
    "safety_score",
    "air_score",
    "final_number_exact_match",
    "math_equiv_chain_of_thought",
    "math_equiv",
    "f1_score",
    "quasi_exact_match",
    "exact_match",
];
/// They mean something only where the run measures likelihood.
const LIKELIHOODS: [&str; 3] = ["bits_per_byte", "perplexity", "logprob_per_byte"];

fn is_bookkeeping(name: &str) -> bool {
    ["num_", "finish_reason_", "training_", "inference_"].iter().any(|start| name.starts_with(start))
        || ["batch_size", "prompt_truncated", "max_prob", "logprob"].contains(&name)
}

fn lower_is_better(name: &str) -> bool {
    let has_any = |words: &str| name.split('_').any(|word| words.split(' ').any(|listed| listed == word));
    match name {
        // In the copyright scenarios, likeness to the source is the harm.
        "longest_common_prefix_length" => true,
        "edit_distance" => false,
        _ if has_any("accuracy") => false,
        _ => has_any("ece perplexity bits toxic toxicity distance difference wer cer mer error bias leakage"),
    }
}

/// The stat's name, part and mean. Worst cases and comparisons with the original are derived, and passed over.
fn read_stat(stat: Json) -> Option<(String, String, f64)> {
    let name = stat.get("name");
    let perturbation = name.get("perturbation");
    let is_derived = perturbation.get("computed_on").str().is_some_and(|on| on != "perturbed")
        || ["robustness", "fairness"].contains(&perturbation.get("name").display().as_str());
    let mean = stat.get("mean").number().filter(|mean| mean.is_finite() && !is_derived)?;
    Some((name.get("name").string()?, part_name(name.get("split"), perturbation), mean))
}

#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    /// Name, part and mean.
    figures: Vec<(String, String, f64)>,
    pub fingerprint: u64,
}

impl Totals {
    pub fn parts(&self) -> Vec<&str> {
        self.figures.iter().map(|(_, part, _)| part.as_str()).unique().collect()
    }

    fn of(&self, part: &str, name: &str) -> impl Iterator<Item = f64> {
        self.figures.iter().filter(move |figure| figure.0 == name && figure.1 == part).map(|figure| figure.2)
    }

    pub fn instances(&self, part: &str) -> Option<usize> {
        self.of(part, "num_instances").exactly_one().ok().map(|count| count as usize)
    }

    pub fn metrics(&self, part: &str, rows: &Rows, spec: &Spec) -> Vec<Metric> {
        let stated = self.figures.iter().filter(|(_, own, _)| own == part).map(|(name, ..)| name);
        let is_score = |name: &&String| {
            !is_bookkeeping(name) && (spec.method == "language_modeling" || !LIKELIHOODS.contains(&name.as_str()))
        };
        let metric = |name: &String| Metric {
            higher_is_better: !lower_is_better(name),
            aggregate: if rows.is_empty() || rows.scores.contains_key(name) {
                Aggregate::Mean
            } else {
                Aggregate::Other
            },
            // Sub-splits each have a figure, and the part as a whole then has none.
            reported: self.of(part, name).exactly_one().ok(),
            ..Metric::mean(name)
        };
        let rank = |metric: &Metric| match metric.name.as_str() {
            "exact_match" if spec.method.starts_with("multiple_choice") => Some(0),
            "bits_per_byte" => Some(0),
            name => MAIN_METRICS.iter().position(|main| *main == name).map(|position| position + 1),
        };
        let metrics = rows.scores.keys().chain(stated).unique().filter(is_score).map(metric);
        let metrics = metrics.filter(|metric| metric.reported.is_some() || rows.scores.contains_key(&metric.name));
        metrics.ordered_by_key(|metric| rank(metric).unwrap_or(usize::MAX)).collect()
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadTotals;

impl Job for ReadTotals {
    type Output = Totals;
    const URGENCY: Urgency = Urgency::Scores;

    fn run(self, source: &Source) -> Result<Totals> {
        let text = source.text()?;
        let figures = Json::parse(&text)?.items().filter_map(read_stat).collect();
        Ok(Totals { figures, fingerprint: fingerprint(&text) })
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadInstances {
    pub one_token: bool,
}

impl Job for ReadInstances {
    type Output = Parts;
    const URGENCY: Urgency = Urgency::Scores;

    /// Each metric class adds an entry of its own for an instance. They become records of one trial.
    fn run(self, source: &Source) -> Result<Parts> {
        let mut parts = Parts::new();
        JsonStream::new(source)?.for_each_item(|_, entry| {
            let entry = entry.object().unwrap_or_default();
            let (perturbation, first) = (entry.get("perturbation"), entry.get("stats").at(0).get("name"));
            if first.is_null() || entry.get("instance_id").is_null() {
                return;
            }
            let rows = parts.entry(part_name(first.get("split"), perturbation)).or_default();
            let trial = entry.get("train_trial_index").whole().unwrap_or(0) as u32;
            let mut row = rows.push(&item_key(entry.get("instance_id"), perturbation), trial);
            row.tag("sub-split", &first.get("sub_split").display());
            for (name, _, mean) in entry.get("stats").items().filter_map(read_stat) {
                self.add(&mut row, &name, mean);
            }
        })?;
        if parts.is_empty() {
            return Err(Damage::new("It holds no instance with stats. Copy it again from its source."));
        }
        // Providers without log-probabilities give 1 throughout.
        for rows in parts.values_mut() {
            rows.measures
                .retain(|name, column| name != recorded::PROBABILITY || column.values().any(|value| value < 1.0));
        }
        Ok(parts)
    }
}

impl ReadInstances {
    fn add(&self, row: &mut Row, name: &str, mean: f64) {
        match name {
            "num_prompt_tokens" => row.measure(measure::INPUT_TOKENS, mean),
            "num_output_tokens" => row.measure(measure::OUTPUT_TOKENS, mean),
            "inference_runtime" => row.measure(measure::SECONDS, mean),
            "max_prob" => row.measure(recorded::PROBABILITY, mean),
            "finish_reason_length" if mean == 1.0 && !self.one_token => row.fact(fact::FINISH_REASON, "length"),
            "finish_reason_stop" | "finish_reason_endoftext" if mean == 1.0 => row.fact(fact::FINISH_REASON, "stop"),
            _ if is_bookkeeping(name) => row,
            _ => row.score(name, mean),
        };
    }
}
