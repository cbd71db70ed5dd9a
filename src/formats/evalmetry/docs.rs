//! The `docs` table: each document's verdict and choices, in a few hundred kilobytes.

use serde::{Deserialize, Serialize};

use super::manifest::Manifest;
use crate::files::parquet::Parquet;
use crate::files::{Damage, Result, Source};
use crate::formats::lm_eval::gold::{self, Readings};
use crate::formats::lm_eval::records::item_key;
use crate::formats::{Job, Urgency};
use crate::order::PutInOrder;
use crate::run::{Rows, Run, SUBTASK};

#[derive(Serialize, Deserialize)]
pub struct ReadDocs {
    /// For each task, the metric that `is_correct` stands for.
    pub graded_by: Vec<(String, String)>,
}

impl Job for ReadDocs {
    type Output = Rows;
    const URGENCY: Urgency = Urgency::Scores;

    fn run(self, source: &Source) -> Result<Rows> {
        let table = Parquet::open(*source)?;
        let mut units = Vec::new();
        for (group, count) in table.row_groups().enumerate() {
            let names = ["task_name", "doc_id", "choice_idx", "is_correct", "is_target_choice", "choice_logprob"];
            let [mut tasks, mut docs, mut choices, mut verdicts, mut golds, mut likelihoods] =
                table.columns(group, names)?;
            let mut task = None;
            for row in 0..count {
                let name = tasks.text(row);
                if task.is_none_or(|task: usize| Some(self.graded_by[task].0.as_str()) != name) {
                    task = self.graded_by.iter().position(|(task, _)| Some(task.as_str()) == name);
                }
                let (Some(doc), Some(choice)) = (docs.whole(row), choices.whole(row)) else {
                    return Err(Damage(format!("Its row {} has no doc_id or choice_idx.", row + 1)));
                };
                let (correct, gold, likelihood) =
                    (verdicts.bool(row), golds.bool(row) == Some(true), likelihoods.number(row));
                units.extend(task.map(|task| Unit { document: (task, doc), choice, correct, gold, likelihood }));
            }
        }
        units.order_by_key(|unit| (unit.document, unit.choice));
        units.dedup_by_key(|unit| (unit.document, unit.choice));

        let (mut rows, mut readings) = (Rows::default(), Vec::new());
        for choices in units.chunk_by(|a, b| a.document == b.document) {
            let Unit { document: (task, doc), correct, .. } = choices[0];
            let (task, metric) = &self.graded_by[task];
            let mut row = rows.push(&item_key(task, doc), 0);
            row.tag(SUBTASK, task).score(metric, correct.map(f64::from));
            if let Some(likelihoods) =
                choices.iter().map(|unit| unit.likelihood).collect::<Option<Vec<f64>>>().filter(|all| all.len() > 1)
            {
                row.choices(&likelihoods);
            }
            let gold =
                choices.iter().position(|unit| unit.gold).filter(|_| choices.len() > 1).map(|choice| choice as u32);
            readings.push(Readings { candidates: [gold, None], correct: correct.filter(|_| metric == "acc") });
        }
        gold::settle(&mut rows, &readings);
        Ok(rows)
    }
}

#[derive(Clone, Copy)]
struct Unit {
    document: (usize, i64),
    choice: i64,
    correct: Option<bool>,
    gold: bool,
    likelihood: Option<f64>,
}

/// Whether the verdicts are the values of the run's primary metric. They are not where that is fractional, or
/// another metric altogether.
pub fn stands_for_primary_metric(run: &Run) -> bool {
    run.about.metrics.first().is_some_and(|metric| reproduces(run, &metric.name))
}

/// Whether as many verdicts are right as the reported figures of the metric say.
fn reproduces(run: &Run, metric: &str) -> bool {
    let Some(verdicts) = run.rows.scores.get(metric) else { return false };
    let leaves = run
        .about
        .subtasks
        .iter()
        .filter_map(|task| Some((task.items?, task.reported.iter().find(|(name, _)| name == metric)?.1)));
    let whole = run.metric(metric).and_then(|metric| metric.reported).map(|share| share * run.items() as f64);
    let right = leaves.map(|(items, share)| items as f64 * share).reduce(|a, b| a + b).or(whole);
    right.is_some_and(|right| (verdicts.values().sum::<f64>() - right).abs() < 1e-6)
}

/// People leave out `samples.jsonl`, which is most of a run's size. The verdicts can then stand in for it.
pub fn runs_without_samples(manifest: &Manifest, graded: &Rows) -> Vec<Run> {
    let mut runs = manifest.tasks.runs(&manifest.about, graded, &[]);
    for run in runs.iter_mut().filter(|run| run.items() > 0) {
        let unfaithful: Vec<String> =
            run.rows.scores.keys().filter(|metric| !reproduces(run, metric)).cloned().collect();
        run.rows.scores.retain(|metric, _| !unfaithful.contains(metric));
        run.about.warnings.push(
            "Without samples.jsonl it has only its verdicts, and its items cannot be checked by hash.".to_owned(),
        );
    }
    runs
}
