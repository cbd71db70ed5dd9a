//! Made-up lm-eval runs, with scores that a test chooses.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::Scratch;

pub const STAMP: &str = "2026-01-01T00-00-00.000001";

pub fn record(doc_id: usize, metric: &str, score: f64) -> Value {
    json!({
        "doc_id": doc_id, "doc": { "question": format!("What is {doc_id} + 1?"), "parity": (["even", "odd"][doc_id % 2]) },
        "target": (doc_id + 1).to_string(), "arguments": { "gen_args_0": { "arg_0": format!("Q: What is {doc_id} + 1?"), "arg_1": {} } },
        "resps": [[format!("It is {}", doc_id as f64 + score)]], "filtered_resps": ["?"], "filter": "none", "metrics": [metric], metric: score,
    })
}

pub fn mean(scores: &[f64]) -> f64 {
    scores.iter().sum::<f64>() / scores.len() as f64
}

/// Writes `runs/<model>/`, with a task for each list of scores. `finish` may edit the results.
pub fn write_tasks(
    scratch: &Scratch,
    model: &str,
    metric: &str,
    tasks: &[(&str, &[f64])],
    finish: impl FnOnce(&mut Value),
) -> PathBuf {
    let mut results = json!({ "results": {}, "group_subtasks": {}, "versions": {}, "config": { "model": "hf", "model_args": format!("pretrained={model}") } });
    for (task, scores) in tasks {
        results["results"][task] = json!({ format!("{metric},none"): mean(scores) });
        results["n-samples"][task] = json!({ "original": scores.len(), "effective": scores.len() });
        let lines: String =
            scores.iter().enumerate().map(|(doc_id, &score)| format!("{}\n", record(doc_id, metric, score))).collect();
        scratch.write(&format!("runs/{model}/samples_{task}_{STAMP}.jsonl"), lines);
    }
    finish(&mut results);
    scratch.write(&format!("runs/{model}/results_{STAMP}.json"), results.to_string());
    scratch.path(&format!("runs/{model}"))
}

/// One run on the task `sums`.
pub fn write_run(scratch: &Scratch, model: &str, scores: &[f64]) -> PathBuf {
    write_tasks(scratch, model, "acc", &[("sums", scores)], |_| {})
}

pub fn samples(run: &std::path::Path) -> PathBuf {
    run.join(format!("samples_sums_{STAMP}.jsonl"))
}

/// A baseline and a candidate that differ on exactly this many items each way.
pub fn verdicts(items: usize, wins: usize, losses: usize) -> [Vec<f64>; 2] {
    let baseline = (0..items).map(|item| f64::from(item >= wins)).collect();
    [baseline, (0..items).map(|item| f64::from(item < wins || item >= wins + losses)).collect()]
}
