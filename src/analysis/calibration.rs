//! Whether a run's confidence means anything.

use std::rc::Rc;

use super::Study;
use crate::groups::Group;
use crate::run::{Run, likeliest};
use crate::stats::calibration::{self as stats, Bin, Binning, EceUncertainty};

pub const BINS: usize = 10;

#[derive(Clone, Debug)]
pub struct Calibration {
    /// Trials with a confidence and a verdict.
    pub items: usize,
    /// Trials that lack one of them.
    pub missing: usize,
    pub accuracy: f64,
    pub mean_confidence: f64,
    /// Of equal mass.
    pub bins: Vec<Bin>,
    pub ece: f64,
    pub ece_equal_width: f64,
    pub uncertainty: EceUncertainty,
    /// Summed over the choices, which takes the gold choice of every item.
    pub brier: Option<f64>,
    /// Of the top choice's confidence alone.
    pub brier_top: f64,
}

impl Calibration {
    pub fn overconfidence(&self) -> f64 {
        self.mean_confidence - self.accuracy
    }

    pub fn is_miscalibrated(&self) -> bool {
        self.uncertainty.lower > 0.0
    }
}

/// The softmax of log-likelihoods: probabilities relative to the listed choices.
pub fn probabilities(log_likelihoods: &[f64]) -> Option<Vec<f64>> {
    let best = log_likelihoods[likeliest(log_likelihoods)?];
    let mut weights: Vec<f64> = log_likelihoods.iter().map(|value| libm::exp(value - best)).collect();
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    Some(weights)
}

/// The probability of the top choice in an item's first trial.
pub fn confidence(group: &Group, member: usize, item: usize) -> Option<f64> {
    probabilities(group.run(member).rows.choices(group.trials(member, item).next()?))?.into_iter().reduce(f64::max)
}

/// Whether the likeliest choice is right. A fractional grade is no verdict.
fn is_right(run: &Run, row: usize) -> Option<bool> {
    match run.about.choice_metric.as_ref().and_then(|metric| run.rows.score(metric, row)) {
        Some(grade) => (grade == 0.0 || grade == 1.0).then_some(grade == 1.0),
        None => Some(run.rows.gold(row)? as usize == likeliest(run.rows.choices(row))?),
    }
}

/// Whether the member's choices can be judged at all.
pub fn applies(study: &Study, member: usize) -> bool {
    let run = study.group.run(member);
    let grades = run.about.choice_metric.as_ref().and_then(|metric| run.rows.scores.get(metric));
    let graded = grades.map_or_else(
        || (0..run.rows.len()).any(|row| run.rows.gold(row).is_some()),
        |grades| grades.values().all(|grade| grade == 0.0 || grade == 1.0),
    );
    run.rows.has_choices() && graded
}

pub fn of(study: &Study, member: usize) -> Rc<Option<Calibration>> {
    study.once(member, || {
        let run = applies(study, member).then(|| study.group.run(member))?;
        let (mut confidence, mut correct, mut missing, mut squares) = (Vec::new(), Vec::new(), 0, Some(0.0));
        for row in study.items.iter().flat_map(|&item| study.group.trials(member, item as usize)) {
            let Some((probabilities, right)) =
                probabilities(run.rows.choices(row)).zip(is_right(run, row)).filter(|_| run.rows.error(row).is_none())
            else {
                missing += 1;
                continue;
            };
            confidence.push(probabilities.iter().copied().fold(0.0, f64::max));
            correct.push(right);
            let term = |gold: u32| {
                probabilities.iter().zip(0..).map(|(p, choice)| (p - f64::from(choice == gold)).powi(2)).sum::<f64>()
            };
            squares = squares.zip(run.rows.gold(row)).map(|(sum, gold)| sum + term(gold));
        }
        let count = Some(confidence.len() as f64).filter(|&count| count > 0.0)?;
        let bins = stats::bins(&confidence, &correct, Binning::EqualMass(BINS));
        Some(Calibration {
            items: confidence.len(),
            missing,
            accuracy: correct.iter().filter(|&&right| right).count() as f64 / count,
            mean_confidence: confidence.iter().sum::<f64>() / count,
            ece: stats::ece(&bins),
            bins,
            ece_equal_width: stats::ece(&stats::bins(&confidence, &correct, Binning::EqualWidth(BINS))),
            uncertainty: stats::ece_uncertainty(&confidence, &correct, study.choices.resampling),
            brier: squares.map(|sum| sum / count),
            brier_top: stats::brier(&confidence, &correct),
        })
    })
}
