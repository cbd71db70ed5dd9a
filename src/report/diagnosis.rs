//! A run's calibration, endings and sampling in the JSON report.

use indexmap::IndexMap;
use serde::Serialize;

use crate::analysis::calibration::{self, Channel};
use crate::analysis::sampling::{self, Grades};
use crate::analysis::{Study, endings};
use crate::run::generation::Ending;

#[derive(Serialize)]
pub struct Diagnosis {
    calibration: Vec<Calibration>,
    /// Trials by class, and how many of them are classed by a guess from the text.
    endings: Option<IndexMap<&'static str, usize>>,
    endings_guessed: Option<usize>,
    sampling: Option<Sampling>,
}

#[derive(Serialize)]
struct Calibration {
    channel: &'static str,
    items: usize,
    missing: usize,
    accuracy: f64,
    confidence: f64,
    ece: f64,
    ece_interval: (f64, f64),
    noise_floor: f64,
    ece_equal_width: f64,
    brier: Option<f64>,
    brier_top: f64,
    overconfidence: f64,
}

#[derive(Serialize)]
struct Sampling {
    /// For k = 1, 2, ...
    pass_at_k: Vec<f64>,
    pass_all_k: Vec<f64>,
    majority: Option<f64>,
    ties: Option<usize>,
    coverage_gap: Option<f64>,
    self_verification: Option<f64>,
    items: usize,
    never_solved: usize,
    flaky: usize,
    identical: bool,
    grades: Grades,
}

impl Diagnosis {
    pub fn of(study: &Study, member: usize) -> Self {
        let channel =
            |channel| Some(Calibration::of(channel, Option::as_ref(&calibration::of(study, member, channel))?));
        let endings = endings::of(study, member);
        let counts =
            |endings: &endings::Endings| Ending::ALL.map(|ending| (ending.key(), endings.class(ending).trials)).into();
        Self {
            calibration: Channel::ALL.into_iter().filter_map(channel).collect(),
            endings: Option::as_ref(&endings).map(counts),
            endings_guessed: Option::as_ref(&endings).map(endings::Endings::guessed),
            sampling: Option::as_ref(&sampling::of(study, member)).map(Sampling::of),
        }
    }
}

impl Calibration {
    fn of(channel: Channel, figures: &calibration::Calibration) -> Self {
        Self {
            channel: channel.key(),
            items: figures.items(),
            missing: figures.missing,
            accuracy: figures.accuracy,
            confidence: figures.mean_confidence,
            ece: figures.ece,
            ece_interval: (figures.uncertainty.lower, figures.uncertainty.upper),
            noise_floor: figures.uncertainty.noise_floor,
            ece_equal_width: figures.ece_equal_width,
            brier: figures.brier,
            brier_top: figures.brier_top,
            overconfidence: figures.overconfidence(),
        }
    }
}

impl Sampling {
    fn of(run: &sampling::Sampling) -> Self {
        Self {
            pass_at_k: run.pass_at_k.iter().map(|rate| rate.value).collect(),
            pass_all_k: run.pass_all_k.iter().map(|rate| rate.value).collect(),
            majority: run.majority.map(|rate| rate.value),
            ties: run.majority.map(|_| run.count(|draws| draws.tied)),
            coverage_gap: run.majority.filter(|_| !run.measures_nothing()).map(|_| run.gap.value),
            self_verification: run.verified.map(|rate| rate.value),
            items: run.draws.len(),
            never_solved: run.count(|draws| draws.right == 0),
            flaky: run.count(sampling::Draws::is_flaky),
            identical: run.measures_nothing(),
            grades: run.grades,
        }
    }
}
