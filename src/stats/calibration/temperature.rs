//! Temperature scaling. Each item is rescaled by a temperature fitted without it, so the result does not flatter.

use libm::{exp, log};

use crate::stats::distributions::square;
use crate::stats::interval::Resampling;
use crate::stats::random::Random;

const FOLDS: usize = 5;
const MIN_ITEMS: usize = 10;
/// The temperature stays between this and its inverse.
const MAX_TEMPERATURE: f64 = 1000.0;
/// Stated certainty has infinite odds, which no temperature would move.
const CERTAINTY_GAP: f64 = 1e-6;
/// An impossible choice is taken to be this far below the likeliest.
const LOWEST_LOGIT: f64 = -1e4;

#[derive(Clone, Debug, PartialEq)]
pub struct Recalibration {
    /// One for each item, in the order of the input.
    pub confidence: Vec<f64>,
    /// Fitted on all items. Above 1, the model is overconfident.
    pub temperature: f64,
}

/// Fits the likelihood of each item's `gold` choice, and gives the new probability of its likeliest choice.
/// `None` with fewer than 10 items, a gold index out of range, or a NaN.
pub fn temperature_for_choices(
    log_likelihoods: &[impl AsRef<[f64]>],
    gold: &[usize],
    resampling: Resampling,
) -> Option<Recalibration> {
    let question = |(choices, &gold): (&[f64], &usize)| {
        let top = choices.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let usable = top.is_finite() && !choices.iter().any(|choice| choice.is_nan());
        let logits: Vec<f64> = choices.iter().map(|choice| (choice - top).max(LOWEST_LOGIT)).collect();
        Some(Question { gold: *logits.get(gold).filter(|_| usable)?, reported: 0.0, logits })
    };
    let questions = log_likelihoods.iter().map(AsRef::as_ref).zip(gold).map(question).collect::<Option<Vec<_>>>()?;
    cross_fit(&questions, resampling)
}

/// Scales the log-odds of a bare confidence. `None` with fewer than 10 items or a confidence outside 0 to 1.
pub fn temperature_for_confidence(
    confidence: &[f64],
    correct: &[bool],
    resampling: Resampling,
) -> Option<Recalibration> {
    let question = |(&confidence, &correct): (&f64, &bool)| {
        let p = confidence.clamp(CERTAINTY_GAP, 1.0 - CERTAINTY_GAP);
        let log_odds = log(p / (1.0 - p));
        let (right, wrong) = (log_odds.min(0.0), (-log_odds).min(0.0));
        let gold = if correct { right } else { wrong };
        (0.0..=1.0).contains(&confidence).then(|| Question { logits: vec![right, wrong], gold, reported: right })
    };
    cross_fit(&confidence.iter().zip(correct).map(question).collect::<Option<Vec<_>>>()?, resampling)
}

/// Logits less their largest; that of the true outcome; and that of the outcome whose probability is the confidence.
struct Question {
    logits: Vec<f64>,
    gold: f64,
    reported: f64,
}

impl Question {
    fn key(&self) -> impl Iterator<Item = u64> {
        self.logits.iter().chain([&self.gold]).map(|logit| logit.to_bits())
    }

    /// The softmax's denominator, and the mean and variance of the logits under it.
    fn moments(&self, sharpness: f64) -> (f64, f64, f64) {
        let (mut total, mut first, mut second) = (0.0, 0.0, 0.0);
        for &logit in &self.logits {
            let weight = exp(sharpness * logit);
            total += weight;
            first += weight * logit;
            second += weight * logit * logit;
        }
        (total, first / total, second / total - square(first / total))
    }
}

fn cross_fit(questions: &[Question], resampling: Resampling) -> Option<Recalibration> {
    if questions.len() < MIN_ITEMS {
        return None;
    }
    // Sorting before the shuffle makes the folds independent of the order of the input.
    let mut order: Vec<usize> = (0..questions.len()).collect();
    order.sort_by(|&a, &b| questions[a].key().cmp(questions[b].key()));
    let mut random = Random::new(resampling.seed);
    for last in (1..order.len()).rev() {
        order.swap(last, random.indices(last + 1)[0]);
    }
    let without = |fold: Option<usize>| -> Vec<&Question> {
        order.iter().enumerate().filter(|(at, _)| Some(at % FOLDS) != fold).map(|(_, &item)| &questions[item]).collect()
    };
    let overall = fit_sharpness(&without(None), 1.0);
    let mut confidence = vec![0.0; questions.len()];
    for fold in 0..FOLDS {
        let sharpness = fit_sharpness(&without(Some(fold)), overall);
        for &item in order.iter().skip(fold).step_by(FOLDS) {
            confidence[item] = exp(sharpness * questions[item].reported) / questions[item].moments(sharpness).0;
        }
    }
    Some(Recalibration { confidence, temperature: 1.0 / overall })
}

/// The inverse temperature of least log loss. The loss is convex in it: Newton's method, kept within a bracket.
fn fit_sharpness(questions: &[&Question], mut sharpness: f64) -> f64 {
    let (mut low, mut high) = (1.0 / MAX_TEMPERATURE, MAX_TEMPERATURE);
    for _ in 0..100 {
        let (slope, curvature) = questions.iter().fold((0.0, 0.0), |(slope, curvature), question| {
            let (_, mean, variance) = question.moments(sharpness);
            (slope + mean - question.gold, curvature + variance)
        });
        if slope == 0.0 {
            break;
        }
        if slope > 0.0 {
            high = sharpness
        } else {
            low = sharpness
        }
        let newton = sharpness - slope / curvature;
        let next = if (low..=high).contains(&newton) { newton } else { (low * high).sqrt() };
        let settled = (next - sharpness).abs() < 1e-6 * sharpness;
        sharpness = next;
        if settled {
            break;
        }
    }
    sharpness
}
