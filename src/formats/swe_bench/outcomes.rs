//! What became of each instance, and how many there are in all.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::found::{Instance, Lists};
use crate::files::File;
use crate::run::{About, Metric, Rows, Run, fact};

const RESOLVED: &str = "resolved";
const OF_SUBMITTED: &str = "resolved of submitted";
const UNRESOLVED: &str = "unresolved";
const NOT_SUBMITTED: &str = "not submitted";
const ERROR: &str = "evaluation error";
const INFRASTRUCTURE: &str = "infrastructure failure";
/// Lists and what they mean. The first that holds an instance decides.
const MEANINGS: [(&str, &str); 12] = [
    ("resolved", RESOLVED),
    ("infra_failure", INFRASTRUCTURE),
    ("error", ERROR),
    ("empty_patch", "empty patch"),
    ("incomplete", NOT_SUBMITTED),
    ("no_generation", "empty patch"),
    ("no_apply", "patch does not apply"),
    ("test_timeout", "tests timed out"),
    ("test_errored", ERROR),
    ("install_fail", ERROR),
    ("reset_failed", ERROR),
    ("no_logs", "no logs"),
];
/// The full set holds every subset, so that a submission's instances are in it shows nothing.
const LARGEST_SUBSET: usize = 1_000;

/// What a system's files say, apart from its predictions.
pub struct Evidence {
    lists: Option<Lists>,
    total: Option<usize>,
    /// Whether each instance that has a report is resolved.
    reports: BTreeMap<String, bool>,
    /// The one subset, among those of the other reports, that a submission can be on.
    borrowed: Option<Vec<String>>,
}

impl Evidence {
    pub fn new(
        lists: Option<&Lists>,
        total: Option<usize>,
        instances: &[(&File, &Instance)],
        subsets: &[Vec<&str>],
    ) -> Self {
        let named = lists.filter(|lists| lists.total.is_none()).map(Lists::ids).filter(|ids| !ids.is_empty());
        let fits = |subset: &&Vec<&str>| {
            total.map_or(subset.len() <= LARGEST_SUBSET, |total| total == subset.len())
                && named.as_ref().is_some_and(|named| named.iter().all(|id| subset.binary_search(id).is_ok()))
        };
        Self {
            lists: lists.cloned(),
            total: lists.and_then(|lists| lists.total).or(total),
            reports: instances.iter().map(|(_, instance)| (instance.id.clone(), instance.resolved)).collect(),
            borrowed: subsets
                .iter()
                .filter(fits)
                .exactly_one()
                .ok()
                .map(|ids| ids.iter().map(|&id| id.to_owned()).collect()),
        }
    }

    pub fn lacks_denominator(&self) -> bool {
        self.total.is_none() && self.borrowed.is_none()
    }

    /// What other systems' files add to it.
    pub fn variant(&self) -> String {
        self.borrowed.as_ref().map(|ids| ids.len().to_string()).unwrap_or_default()
    }
}

pub struct Outcomes {
    by_instance: BTreeMap<String, &'static str>,
    total: Option<usize>,
    /// A submission's results leave out the ordinary failures, so a mean over its instances would flatter it.
    lists_failures: bool,
    warnings: Vec<String>,
}

impl Outcomes {
    pub fn of(evidence: Evidence, predicted: &Rows) -> Self {
        let Evidence { lists, total, reports, borrowed } = evidence;
        let mut ids: BTreeSet<&str> = lists.iter().flat_map(Lists::ids).collect();
        let is_report = lists.as_ref().is_some_and(|lists| lists.total.is_some());
        if !is_report {
            ids.extend(reports.keys().chain(borrowed.iter().flatten()).map(String::as_str));
            let predicted: BTreeSet<&str> = (0..predicted.len()).map(|row| predicted.key(row)).collect();
            if total.is_none_or(|total| ids.union(&predicted).count() <= total) {
                ids.extend(predicted);
            }
        }
        let outcome = |id: &str| match (&lists, reports.get(id)) {
            (Some(lists), _) => {
                MEANINGS.iter().find(|(list, _)| lists.holds(list, id)).map_or(UNRESOLVED, |found| found.1)
            }
            (None, Some(true)) => RESOLVED,
            (None, Some(false)) => UNRESOLVED,
            (None, None) => "no report",
        };
        let by_instance: BTreeMap<_, _> = ids.iter().map(|&id| (id.to_owned(), outcome(id))).collect();
        let count = ids.len();
        let lists_failures = is_report
            || total == Some(count)
            || (total.is_none() && !predicted.is_empty())
            || lists.as_ref().is_none_or(|lists| lists.has("generated"));
        let warning = match total {
            Some(_) => None,
            None if borrowed.is_some() => Some(format!(
                "Its denominator is not stated. It is taken to be the {count} instances of another report, which holds all that it names."
            )),
            None if lists.is_none() && predicted.is_empty() => Some(format!(
                "Its denominator is unknown. The rate is over its {count} instance reports, and empty patches and errors have none, so it may be too high. Add the run's report."
            )),
            None => Some(format!(
                "Its denominator is unknown. The rate is over the {count} instances that its files name, which may be fewer than the subset has."
            )),
        };
        Self {
            by_instance,
            total,
            lists_failures: lists_failures || borrowed.is_some(),
            warnings: Vec::from_iter(warning),
        }
    }

    fn count(&self, outcome: &str) -> usize {
        self.by_instance.values().filter(|own| **own == outcome).count()
    }

    /// As in the published figure, whatever is not resolved fails. Only a failure of the infrastructure is an error.
    pub fn run(&self, mut about: About, texts: &Rows) -> Run {
        const REMEDY: &str = "Add its predictions, or a run report on the same subset.";
        let (resolved, missing, errors) = (self.count(RESOLVED), self.count(NOT_SUBMITTED), self.count(ERROR));
        let rate = |name: &str, among: Option<usize>| {
            let reported = among.filter(|&among| among > 0).map(|among| resolved as f64 / among as f64);
            Metric { range: Some((0.0, 1.0)), reported, ..Metric::mean(name) }
        };
        about.planned_items = self.total;
        about.metrics.push(rate(RESOLVED, self.total));
        let mut rows = Rows::default();
        if !self.lists_failures {
            match self.total {
                Some(total) => about.warnings.push(format!(
                    "It resolves {resolved} of {total}, but does not list the instances that it failed. {REMEDY}"
                )),
                None => {
                    about.excluded = Some(format!(
                        "Its denominator is unknown: it lists {resolved} resolved instances, but neither the failures nor the subset. {REMEDY}"
                    ));
                }
            }
            return Run::new(about, &rows);
        }
        about.metrics.push(rate(OF_SUBMITTED, self.total.map(|total| total.saturating_sub(missing))));
        about.warnings.extend(self.warnings.iter().cloned());
        if missing > 0 {
            let all = self.by_instance.len();
            about.warnings.push(format!(
                "It submitted {} of {all} instances, and the rest count as failures. The metric \"{OF_SUBMITTED}\" leaves them out.",
                all - missing
            ));
        }
        if errors > 0 {
            about.warnings.push(format!(
                "Instances whose evaluation ended in an error count as failures, as in SWE-bench ({errors})."
            ));
        }
        for (id, &outcome) in &self.by_instance {
            let (mut row, score) = (rows.push(id, 0), f64::from(outcome == RESOLVED));
            row.score(RESOLVED, score).score(OF_SUBMITTED, (outcome != NOT_SUBMITTED).then_some(score));
            row.fact(fact::OUTCOME, outcome);
            if let Some((repository, _)) = id.rsplit_once('-') {
                row.tag("repository", &repository.replacen("__", "/", 1));
            }
            if outcome == INFRASTRUCTURE {
                row.error("The harness's infrastructure failed.");
            }
        }
        rows.append_some(texts, (0..texts.len()).filter(|&row| self.by_instance.contains_key(texts.key(row))));
        Run::new(about, &rows)
    }
}
