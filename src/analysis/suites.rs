//! Did each criterion meet its thresholds? Every trial is a row, as in the producer's gate.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::Study;
use super::attempts::{Ending, Tally};
use super::cost::{mean, quantile};
use crate::order::InOrder;
use crate::run::details::{Criterion, Grade, Graded, Suite};

#[derive(Clone, Debug, Serialize)]
pub struct SuiteResult {
    pub name: String,
    pub rows: Tally,
    /// The mean of the suite's metric, with errored rows as 0.
    pub score: Option<f64>,
    /// Rows whose criteria are in a file that was not given.
    pub unread: usize,
    pub criteria: Vec<Aggregate>,
    /// Unknown if a row is unread or none is graded.
    pub passed: Option<bool>,
    /// The (item, position among the suite's trials) of each row that passes the filter.
    #[serde(skip)]
    pub members: Vec<(usize, usize)>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Aggregate {
    pub kind: String,
    /// Rows without a result for this criterion.
    pub excluded: usize,
    /// Results whose check failed to run.
    pub broken: usize,
    /// By the names that thresholds use. What cannot be computed is absent.
    pub metrics: IndexMap<String, f64>,
    pub checks: Vec<Check>,
    pub classification: Option<Classification>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub metric: String,
    pub minimum: f64,
    pub value: Option<f64>,
    /// A missing metric fails.
    pub passed: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Classification {
    /// All that were expected or observed, sorted.
    pub labels: Vec<Label>,
    /// Counts by expected and then observed label.
    pub confusion: BTreeMap<String, BTreeMap<String, usize>>,
    /// Without the labels that no row expects, whose F1 is always 0.
    pub macro_f1_of_expected: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Label {
    pub label: String,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    /// The rows that expect it.
    pub support: usize,
}

impl SuiteResult {
    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.criteria.iter().flat_map(|criterion| &criterion.checks)
    }
}

/// In the order of the run's suites.
pub fn of(study: &Study, member: usize) -> Rc<Vec<SuiteResult>> {
    study.once(member, || {
        let suites = &study.group.run(member).about.details.suites;
        let item_of: BTreeMap<usize, usize> =
            study.trials(member).take_while(|_| !suites.is_empty()).map(|(item, row)| (row, item)).collect();
        suites.iter().map(|suite| result(study, member, suite, &item_of)).collect()
    })
}

fn result(study: &Study, member: usize, suite: &Suite, item_of: &BTreeMap<usize, usize>) -> SuiteResult {
    let run = study.group.run(member);
    let placed = suite.trials.iter().enumerate();
    let members = placed.filter_map(|(position, trial)| Some((*item_of.get(&trial.row)?, position))).collect_vec();
    let trials: Vec<&Graded> = members.iter().map(|&(_, position)| &suite.trials[position]).collect();
    let aggregate = |(position, criterion)| {
        let grades = trials.iter().filter_map(|trial| trial.grades.as_ref()?.get(position)).collect_vec();
        aggregate(criterion, &grades, trials.len())
    };
    let score = |trial: &&Graded| run.rows.error(trial.row).map(|_| 0.0).or(run.rows.score(&suite.metric, trial.row));
    let mut result = SuiteResult {
        name: suite.name.clone(),
        rows: Tally::of(trials.iter().map(|trial| Ending::of(run, trial.row))),
        score: mean(trials.iter().filter_map(score)),
        unread: trials.iter().filter(|trial| trial.grades.is_none()).count(),
        criteria: suite.criteria.iter().enumerate().map(aggregate).collect(),
        passed: None,
        members,
    };
    result.passed = (result.unread == 0 && result.rows.graded() > 0).then(|| result.checks().all(|check| check.passed));
    result
}

fn aggregate(criterion: &Criterion, grades: &[&Grade], rows: usize) -> Aggregate {
    let scores = grades.iter().map(|grade| grade.score).ordered_by(f64::total_cmp).collect_vec();
    let centre = mean(grades.iter().map(|grade| grade.score));
    let summary = [
        ("count", centre.map(|_| scores.len() as f64)),
        ("mean", centre),
        ("median", quantile(&scores, 0.5)),
        ("std", centre.and_then(|centre| mean(scores.iter().map(|score| (score - centre).powi(2)))).map(f64::sqrt)),
        ("min", scores.first().copied()),
        ("max", scores.last().copied()),
        ("completion_rate", (rows > 0).then(|| scores.len() as f64 / rows as f64)),
    ];
    let mut metrics: IndexMap<String, f64> =
        summary.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect();
    let classification = classify(&grades.iter().filter_map(|grade| grade.labels.as_ref()).collect_vec(), &mut metrics);
    let check = |(metric, minimum): &(String, f64)| {
        let value = metrics.get(metric).copied();
        Check { metric: metric.clone(), minimum: *minimum, value, passed: value.is_some_and(|value| value >= *minimum) }
    };
    Aggregate {
        kind: criterion.kind.clone(),
        excluded: rows - grades.len(),
        broken: grades.iter().filter(|grade| grade.broken).count(),
        checks: criterion.thresholds.iter().map(check).collect(),
        metrics,
        classification,
    }
}

/// Adds the classification's metrics. A ratio with nothing below the line is 0, as the thresholds expect.
fn classify(pairs: &[&(String, String)], metrics: &mut IndexMap<String, f64>) -> Option<Classification> {
    let ratio = |above: f64, below: f64| if below > 0.0 { above / below } else { 0.0 };
    let mut confusion: BTreeMap<String, BTreeMap<String, usize>> = BTreeMap::new();
    for ((expected, observed), count) in pairs.iter().counts() {
        confusion.entry(expected.clone()).or_default().insert(observed.clone(), count);
    }
    let (supports, answers) = (pairs.iter().map(|pair| &pair.0).counts(), pairs.iter().map(|pair| &pair.1).counts());
    let names: BTreeSet<&String> = supports.keys().chain(answers.keys()).copied().collect();
    let label = |name: &String| {
        let right = confusion.get(name).and_then(|row| row.get(name)).map_or(0.0, |&count| count as f64);
        let [support, given] = [&supports, &answers].map(|counts| counts.get(name).copied().unwrap_or(0));
        let (precision, recall) = (ratio(right, given as f64), ratio(right, support as f64));
        Label {
            label: name.clone(),
            precision,
            recall,
            f1: ratio(2.0 * precision * recall, precision + recall),
            support,
        }
    };
    let labels = names.into_iter().map(label).collect_vec();
    let macro_f1_of_expected = mean(labels.iter().filter(|label| label.support > 0).map(|label| label.f1))?;
    let accuracy = pairs.iter().filter(|(expected, observed)| expected == observed).count() as f64 / pairs.len() as f64;
    let overall = [
        ("accuracy", accuracy),
        ("macro_f1", mean(labels.iter().map(|label| label.f1))?),
        ("weighted_f1", labels.iter().map(|label| label.f1 * label.support as f64).sum::<f64>() / pairs.len() as f64),
        // With one label a row, micro precision and recall are both the accuracy.
        ("micro_f1", accuracy),
    ];
    metrics.extend(overall.map(|(name, value)| (name.to_owned(), value)));
    for Label { label, precision, recall, f1, .. } in &labels {
        let own = [("precision", precision), ("recall", recall), ("f1", f1)];
        metrics.extend(own.map(|(name, &value)| (format!("{name}.{label}"), value)));
    }
    Some(Classification { labels, confusion, macro_f1_of_expected })
}
