//! What is known about a run as a whole, in its stored form. A field that is not here cannot travel.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::malformed;
use crate::files::Result;
use crate::run::details::{Absence, Absent, Criterion, Details, Grade, Graded, Suite};
use crate::run::generation::Topic;
use crate::run::{About, Aggregate, Metric, Setting, Subtask};

// A variant is stored as its position in one of these lists.
/// Each with `Metric::per_item`.
const AGGREGATES: [(Aggregate, bool); 6] = [
    (Aggregate::Mean, false),
    (Aggregate::Unstated, false),
    (Aggregate::Other, false),
    (Aggregate::Mean, true),
    (Aggregate::Unstated, true),
    (Aggregate::Other, true),
];
const ABSENCES: [Absent; 3] = [Absent::Planned, Absent::Corrupt, Absent::Missing];
const TOPICS: [Topic; 3] = [Topic::Endings, Topic::Calibration, Topic::Sampling];

type Pairs = Vec<(String, String)>;
type Figures = Vec<(String, f64)>;
/// Score, whether the check broke, and the expected and the observed label.
type StoredGrade = (f64, bool, Option<(String, String)>);

#[derive(Serialize, Deserialize)]
pub struct StoredAbout {
    format: String,
    family: String,
    path: String,
    system: String,
    model: Option<String>,
    name: Option<String>,
    benchmark: String,
    date: Option<i64>,
    variant: Pairs,
    protocol: Pairs,
    settings: Pairs,
    subset: Option<String>,
    fingerprint: u64,
    excluded: Option<String>,
    planned_items: Option<u64>,
    cut_short: Option<String>,
    declared_baseline: bool,
    prompt_is_treatment: bool,
    cluster: Option<String>,
    metrics: Vec<StoredMetric>,
    choice_metric: Option<String>,
    /// Name, parent, items and figures.
    subtasks: Vec<(String, Option<u32>, Option<u64>, Figures)>,
    findings: Vec<(u8, String, String)>,
    meanings: Pairs,
    billed_as: Vec<String>,
    absences: Vec<(String, u32, u8)>,
    suites: Vec<StoredSuite>,
    warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredMetric {
    name: String,
    higher_is_better: bool,
    range: Option<(f64, f64)>,
    aggregate: u8,
    reported: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct StoredSuite {
    name: String,
    metric: String,
    criteria: Vec<(String, Figures)>,
    trials: Vec<(u32, Option<Vec<StoredGrade>>)>,
}

fn pairs(settings: &[Setting]) -> Pairs {
    settings.iter().map(|setting| (setting.name.clone(), setting.value.clone())).collect()
}

fn settings(pairs: Pairs) -> Vec<Setting> {
    pairs.into_iter().map(|(name, value)| Setting { name, value }).collect()
}

pub fn position<T: PartialEq>(all: &[T], variant: T) -> u8 {
    all.iter().position(|other| *other == variant).unwrap_or(usize::from(u8::MAX)) as u8
}

pub fn variant<T: Copy>(all: &[T], position: u8) -> Result<T> {
    all.get(usize::from(position)).copied().ok_or_else(malformed)
}

impl StoredAbout {
    pub fn of(about: &About) -> Self {
        let About { details, .. } = about;
        let metric = |metric: &Metric| StoredMetric {
            name: metric.name.clone(),
            higher_is_better: metric.higher_is_better,
            range: metric.range,
            aggregate: position(&AGGREGATES, (metric.aggregate, metric.per_item)),
            reported: metric.reported,
        };
        let grade = |grade: &Grade| (grade.score, grade.broken, grade.labels.clone());
        let suite = |suite: &Suite| StoredSuite {
            name: suite.name.clone(),
            metric: suite.metric.clone(),
            criteria: suite
                .criteria
                .iter()
                .map(|criterion| (criterion.kind.clone(), criterion.thresholds.clone()))
                .collect(),
            trials: suite
                .trials
                .iter()
                .map(|trial| (trial.row as u32, trial.grades.as_ref().map(|grades| grades.iter().map(grade).collect())))
                .collect(),
        };
        let subtask = |task: &Subtask| {
            (
                task.name.clone(),
                task.parent.map(|parent| parent as u32),
                task.items.map(|items| items as u64),
                task.reported.clone(),
            )
        };
        Self {
            format: about.format.clone(),
            family: about.family.clone(),
            path: about.path.clone(),
            system: about.system.clone(),
            model: about.model.clone(),
            name: about.name.clone(),
            benchmark: about.benchmark.clone(),
            date: about.date,
            variant: pairs(&about.variant),
            protocol: pairs(&about.protocol),
            settings: pairs(&about.settings),
            subset: about.subset.clone(),
            fingerprint: about.fingerprint,
            excluded: about.excluded.clone(),
            planned_items: about.planned_items.map(|items| items as u64),
            cut_short: about.cut_short.clone(),
            declared_baseline: about.declared_baseline,
            prompt_is_treatment: about.prompt_is_treatment,
            cluster: about.cluster.clone(),
            metrics: about.metrics.iter().map(metric).collect(),
            choice_metric: about.choice_metric.clone(),
            subtasks: about.subtasks.iter().map(subtask).collect(),
            findings: about
                .findings
                .iter()
                .map(|(topic, found)| (position(&TOPICS, *topic), found.name.clone(), found.value.clone()))
                .collect(),
            meanings: pairs(&details.meanings),
            billed_as: details.billed_as.clone(),
            absences: details
                .absences
                .iter()
                .map(|absence| (absence.key.clone(), absence.trial, position(&ABSENCES, absence.cause)))
                .collect(),
            suites: details.suites.iter().map(suite).collect(),
            warnings: about.warnings.clone(),
        }
    }

    /// For a run of so many rows.
    pub fn restore(self, rows: usize) -> Result<About> {
        let metric = |StoredMetric { name, higher_is_better, range, aggregate, reported }| {
            let (range, reported) = (
                range.filter(|(low, high): &(f64, f64)| (high - low).is_finite()),
                reported.filter(|figure: &f64| figure.is_finite()),
            );
            variant(&AGGREGATES, aggregate).map(|(aggregate, per_item)| Metric {
                name,
                higher_is_better,
                range,
                aggregate,
                reported,
                per_item,
            })
        };
        let subtask = |(node, (name, parent, items, reported)): (usize, (_, Option<u32>, Option<u64>, _))| {
            let subtask = Subtask {
                name,
                parent: parent.map(|parent| parent as usize),
                items: items.map(|items| items as u32 as usize),
                reported,
            };
            subtask.parent.is_none_or(|parent| parent < node).then_some(subtask).ok_or_else(malformed)
        };
        let details = Details {
            meanings: settings(self.meanings),
            billed_as: self.billed_as,
            absences: self
                .absences
                .into_iter()
                .map(|(key, trial, cause)| variant(&ABSENCES, cause).map(|cause| Absence { key, trial, cause }))
                .try_collect()?,
            suites: self.suites.into_iter().map(|suite| suite.restore(rows)).try_collect()?,
            ..Details::default()
        };
        Ok(About {
            format: self.format,
            family: self.family,
            path: self.path,
            system: self.system,
            model: self.model,
            name: self.name,
            benchmark: self.benchmark,
            date: self.date,
            variant: settings(self.variant),
            protocol: settings(self.protocol),
            settings: settings(self.settings),
            subset: self.subset,
            fingerprint: self.fingerprint,
            excluded: self.excluded,
            planned_items: self.planned_items.map(|items| items as usize),
            cut_short: self.cut_short,
            declared_baseline: self.declared_baseline,
            prompt_is_treatment: self.prompt_is_treatment,
            cluster: self.cluster,
            metrics: self.metrics.into_iter().map(metric).try_collect()?,
            choice_metric: self.choice_metric,
            subtasks: self.subtasks.into_iter().enumerate().map(subtask).try_collect()?,
            findings: self
                .findings
                .into_iter()
                .map(|(topic, name, value)| variant(&TOPICS, topic).map(|topic| (topic, Setting { name, value })))
                .try_collect()?,
            details,
            warnings: self.warnings,
            ..About::default()
        })
    }
}

impl StoredSuite {
    fn restore(self, rows: usize) -> Result<Suite> {
        let grades = |grades: Vec<StoredGrade>| {
            grades.into_iter().map(|(score, broken, labels)| Grade { score, broken, labels }).collect()
        };
        let trials = self
            .trials
            .into_iter()
            .map(|(row, own)| Graded { row: row as usize, grades: own.map(grades) })
            .collect_vec();
        let criteria = self.criteria.into_iter().map(|(kind, thresholds)| Criterion { kind, thresholds }).collect();
        trials
            .iter()
            .all(|trial| trial.row < rows)
            .then_some(Suite { name: self.name, metric: self.metric, criteria, trials })
            .ok_or_else(malformed)
    }
}
