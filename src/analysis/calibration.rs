//! Whether a run's confidence means anything.

use std::rc::Rc;

use itertools::Itertools;

use super::Study;
use super::cast::Basis;
use super::comparison::{Duel, Evidence, FEWEST_UNITS, Verdict, verdicts};
use crate::run::carried::CalibrationSummary;
use crate::run::generation::{read, recorded};
use crate::run::{Run, likeliest, measure};
use crate::stats::calibration::{
    self as stats, Bin, Binning, BrierParts, CoveragePoint, EceUncertainty, IsotonicPoint,
};
use crate::stats::interval::Estimate;

pub const BINS: usize = 10;
/// With fewer items than this, the ECE is mostly noise.
pub const FEWEST_ITEMS: usize = 50;
/// A confidence is read from the texts only if at least one in this many states one. Rarer ones are chance mentions.
const RAREST_MENTION: usize = 10;

/// Where a confidence comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Channel {
    #[default]
    Choices,
    Logprob,
    Verbal,
}

impl Channel {
    pub const ALL: [Self; 3] = [Self::Choices, Self::Logprob, Self::Verbal];

    /// In addresses and the JSON report.
    pub fn key(self) -> &'static str {
        ["choices", "logprob", "verbal"][self as usize]
    }

    pub fn label(self) -> &'static str {
        ["choice probabilities", "token log-probability", "stated confidence"][self as usize]
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|channel| channel.key() == key)
    }

    fn confidence(self, run: &Run, row: usize) -> Option<f64> {
        let measure = |name| run.rows.measure(name, row);
        let confidence = match self {
            Self::Choices => Some(1.0 / odds(run.rows.choices(row))?.sum::<f64>()),
            // A producer's own figure stands, also where it has none.
            Self::Logprob if run.rows.measures.contains_key(recorded::PROBABILITY) => measure(recorded::PROBABILITY),
            Self::Logprob => measure(measure::TOKEN_LOGPROB).map(|mean| libm::exp(mean.min(0.0))),
            Self::Verbal if run.rows.measures.contains_key(measure::CONFIDENCE) => measure(measure::CONFIDENCE),
            Self::Verbal => measure(read::CONFIDENCE),
        };
        confidence.filter(|confidence| (0.0..=1.0).contains(confidence))
    }

    fn is_right(self, study: &Study, run: &Run, row: usize) -> Option<bool> {
        if self != Self::Choices {
            return Some(run.rows.score(&study.yardstick.name, row)? == study.yardstick.best()?);
        }
        // Whether the likeliest choice is right. A fractional grade is no verdict.
        match run.about.choice_metric.as_ref().and_then(|metric| run.rows.score(metric, row)) {
            Some(grade) => (grade == 0.0 || grade == 1.0).then_some(grade == 1.0),
            None => Some(run.rows.gold(row)? as usize == likeliest(run.rows.choices(row))?),
        }
    }

    /// Whether the member has this confidence, and verdicts to hold it against.
    pub fn applies(self, study: &Study, member: usize) -> bool {
        let run = study.group.run(member);
        let stated = |name: &str| run.rows.measures.get(name).map_or(0, |column| column.values().count());
        match self {
            Self::Choices if summary(study, member).is_some() => true,
            Self::Choices => {
                let grades = run.about.choice_metric.as_ref().and_then(|metric| run.rows.scores.get(metric));
                run.rows.has_choices()
                    && grades.map_or_else(
                        || (0..run.rows.len()).any(|row| run.rows.gold(row).is_some()),
                        |grades| grades.values().all(|grade| grade == 0.0 || grade == 1.0),
                    )
            }
            _ if !(study.yardstick.judges_trials() && study.has_scores(member)) => false,
            Self::Logprob => stated(recorded::PROBABILITY) + stated(measure::TOKEN_LOGPROB) > 0,
            Self::Verbal => {
                stated(measure::CONFIDENCE) > 0 || stated(read::CONFIDENCE) * RAREST_MENTION >= run.rows.len()
            }
        }
    }
}

/// Each choice's likelihood over that of the likeliest.
fn odds(log_likelihoods: &[f64]) -> Option<impl Iterator<Item = f64>> {
    let best = log_likelihoods[likeliest(log_likelihoods)?];
    Some(log_likelihoods.iter().map(move |value| libm::exp(value - best)))
}

/// The softmax of log-likelihoods: probabilities relative to the listed choices.
pub fn probabilities(log_likelihoods: &[f64]) -> Option<Vec<f64>> {
    let mut weights: Vec<f64> = odds(log_likelihoods)?.collect();
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    Some(weights)
}

/// An item's first trial that has both a confidence and a verdict. Its other trials are no independent evidence.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub item: usize,
    pub row: usize,
    pub confidence: f64,
    pub right: bool,
}

impl Claim {
    pub fn of(study: &Study, member: usize, channel: Channel, item: usize) -> Option<Self> {
        let run = study.group.run(member);
        study.group.trials(member, item).filter(|&row| run.rows.error(row).is_none()).find_map(|row| {
            Some(Self {
                item,
                row,
                confidence: channel.confidence(run, row)?,
                right: channel.is_right(study, run, row)?,
            })
        })
    }

    fn brier(self) -> f64 {
        (self.confidence - f64::from(self.right)).powi(2)
    }
}

/// What is cheap enough to compute for every run.
#[derive(Clone, Debug)]
pub struct Calibration {
    pub claims: Vec<Claim>,
    /// Items that the run holds, but that lack a confidence or a verdict.
    pub missing: usize,
    pub accuracy: f64,
    pub mean_confidence: f64,
    /// Of equal mass.
    pub bins: Vec<Bin>,
    pub ece: f64,
    pub ece_equal_width: f64,
    pub uncertainty: EceUncertainty,
    /// For choices it is summed over them, which takes the gold choice of every item.
    pub brier: Option<f64>,
    /// Of the one confidence against right or wrong.
    pub brier_top: f64,
}

fn columns(claims: &[Claim]) -> (Vec<f64>, Vec<bool>) {
    claims.iter().map(|claim| (claim.confidence, claim.right)).unzip()
}

impl Calibration {
    pub fn items(&self) -> usize {
        self.bins.iter().map(|bin| bin.count).sum()
    }

    /// A link holds only these figures, and no claims.
    pub fn is_summary(&self) -> bool {
        self.claims.is_empty()
    }

    pub fn overconfidence(&self) -> f64 {
        self.mean_confidence - self.accuracy
    }

    pub fn is_miscalibrated(&self) -> bool {
        self.uncertainty.lower > 0.0
    }

    pub fn binned(&self, binning: Binning) -> Vec<Bin> {
        if binning == Binning::EqualMass(BINS) || self.is_summary() {
            return self.bins.clone();
        }
        let (confidence, correct) = columns(&self.claims);
        stats::bins(&confidence, &correct, binning)
    }
}

fn summary(study: &Study, member: usize) -> Option<&CalibrationSummary> {
    study.summaries(member)?.calibration.as_ref()
}

fn summarised(summary: &CalibrationSummary) -> Option<Calibration> {
    let bin = |&(count, right, confidence): &(u32, u32, f64)| Bin {
        low: confidence,
        high: confidence,
        count: count as usize,
        confidence,
        accuracy: f64::from(right) / f64::from(count),
    };
    let bins = summary.bins.iter().map(bin).collect_vec();
    let count = Some(bins.iter().map(|bin| bin.count as f64).sum::<f64>()).filter(|&count| count > 0.0)?;
    let mean = |of: fn(&Bin) -> f64| bins.iter().map(|bin| of(bin) * bin.count as f64).sum::<f64>() / count;
    let CalibrationSummary {
        missing,
        ece_equal_width,
        noise_floor,
        ece_interval: (lower, upper),
        brier,
        brier_top,
        ..
    } = *summary;
    let (accuracy, mean_confidence, uncertainty) =
        (mean(|bin| bin.accuracy), mean(|bin| bin.confidence), EceUncertainty { noise_floor, lower, upper });
    Some(Calibration {
        claims: Vec::new(),
        missing,
        accuracy,
        mean_confidence,
        ece: stats::ece(&bins),
        bins,
        ece_equal_width,
        uncertainty,
        brier,
        brier_top,
    })
}

pub fn of(study: &Study, member: usize, channel: Channel) -> Rc<Option<Calibration>> {
    study.once((member, channel), || {
        if let Some(summary) = summary(study, member).filter(|_| channel == Channel::Choices) {
            return summarised(summary);
        }
        let run = channel.applies(study, member).then(|| study.group.run(member))?;
        let held =
            || study.items.iter().map(|&item| item as usize).filter(|&item| study.group.place(member, item).is_some());
        let claims = held().filter_map(|item| Claim::of(study, member, channel, item)).collect_vec();
        let count = Some(claims.len() as f64).filter(|&count| count > 0.0)?;
        let (confidence, correct) = columns(&claims);
        let bins = stats::bins(&confidence, &correct, Binning::EqualMass(BINS));
        let over_choices = |claim: &Claim| {
            let (gold, probabilities) = (run.rows.gold(claim.row)?, probabilities(run.rows.choices(claim.row))?);
            Some(probabilities.iter().zip(0..).map(|(p, choice)| (p - f64::from(choice == gold)).powi(2)).sum::<f64>())
        };
        let brier_top = stats::brier(&confidence, &correct);
        Some(Calibration {
            missing: held().count() - claims.len(),
            accuracy: correct.iter().filter(|&&right| right).count() as f64 / count,
            mean_confidence: confidence.iter().sum::<f64>() / count,
            ece: stats::ece(&bins),
            bins,
            ece_equal_width: stats::ece(&stats::bins(&confidence, &correct, Binning::EqualWidth(BINS))),
            uncertainty: stats::ece_uncertainty(&confidence, &correct, study.choices.resampling),
            brier: match channel {
                Channel::Choices => claims.iter().map(over_choices).sum::<Option<f64>>().map(|sum| sum / count),
                _ => Some(brier_top),
            },
            brier_top,
            claims,
        })
    })
}

/// Further scores, for the view only.
pub struct Scores {
    pub log_loss: f64,
    pub auroc: Option<f64>,
    pub parts: BrierParts,
    pub coverage: Vec<CoveragePoint>,
}

pub fn scores(study: &Study, member: usize, channel: Channel) -> Rc<Option<Scores>> {
    study.once((member, channel), || {
        let (confidence, correct) = columns(&Option::as_ref(&of(study, member, channel))?.claims);
        Some(Scores {
            log_loss: stats::log_loss(&confidence, &correct),
            auroc: stats::auroc(&confidence, &correct),
            parts: stats::brier_parts(&confidence, &correct),
            coverage: stats::risk_coverage(&confidence, &correct),
        })
    })
}

/// The dear figures, for the one run that the view is about.
pub struct Closeup {
    pub isotonic: Vec<IsotonicPoint>,
    pub rescaled: Option<Rescaled>,
}

/// After temperature scaling, with each item scaled by a fit that did not see it.
pub struct Rescaled {
    pub temperature: f64,
    pub bins: Vec<Bin>,
    pub brier: f64,
    pub log_loss: f64,
}

pub fn closeup(study: &Study, member: usize, channel: Channel) -> Rc<Option<Closeup>> {
    study.once((member, channel), || {
        let (figures, rows, resampling) =
            (of(study, member, channel), &study.group.run(member).rows, study.choices.resampling);
        let claims = &Option::as_ref(&figures)?.claims;
        let (confidence, correct) = columns(claims);
        let gold =
            |claim: &Claim| rows.gold(claim.row).filter(|_| channel == Channel::Choices).map(|gold| gold as usize);
        let fit = match claims.iter().map(gold).collect::<Option<Vec<_>>>() {
            Some(golds) => {
                let choices = claims.iter().map(|claim| rows.choices(claim.row)).collect_vec();
                stats::temperature_for_choices(&choices, &golds, resampling)
            }
            None => stats::temperature_for_confidence(&confidence, &correct, resampling),
        };
        let rescaled = fit.map(|fit| Rescaled {
            temperature: fit.temperature,
            bins: stats::bins(&fit.confidence, &correct, Binning::EqualMass(BINS)),
            brier: stats::brier(&fit.confidence, &correct),
            log_loss: stats::log_loss(&fit.confidence, &correct),
        });
        Some(Closeup { isotonic: stats::isotonic(&confidence, &correct, resampling), rescaled })
    })
}

/// The candidate's Brier score less the baseline's, and the number of items on which both have one.
pub fn brier_difference(duel: Duel, channel: Channel) -> Rc<Option<(Estimate, usize)>> {
    let study = duel.study;
    study.once((duel.baseline, duel.candidate, channel), || {
        let [before, after] = [duel.baseline, duel.candidate].map(|member| of(study, member, channel));
        let (before, after) = (&Option::as_ref(&before)?.claims, &Option::as_ref(&after)?.claims);
        let pairs = before.iter().merge_join_by(after, |a, b| a.item.cmp(&b.item)).filter_map(|pair| pair.both());
        let pairs = pairs.filter(|(before, _)| study.group.may_pair(before.item));
        let differences = pairs.map(|(before, after)| (before.item, after.brier() - before.brier())).collect_vec();
        let sample = study.sample(&study.units(differences.iter().copied()));
        Some((study.memo.difference(&sample, Some(1.0), study.choices.resampling)?, differences.len()))
    })
}

/// The verdict on each Brier difference from one baseline, and the number of tests that they allow for.
pub fn brier_verdicts(differences: impl Iterator<Item = (Estimate, usize)>, basis: Basis) -> (Vec<Verdict>, usize) {
    let family = differences.map(|(Estimate { units, p_value, value, .. }, items)| Evidence {
        items,
        units,
        p_value,
        gain: -value,
    });
    let mut family = family.collect_vec();
    let (shown, tested) = (family.len(), family.iter().filter(|one| one.is_tested()).count());
    // A baseline that was picked for being the best has in effect been compared with every run. The other pairs are
    // not tested, and count as showing nothing.
    let size = if basis == Basis::Best { tested * (tested + 1) / 2 } else { tested };
    let nothing = Evidence { items: FEWEST_UNITS, units: FEWEST_UNITS, p_value: None, gain: 0.0 };
    family.resize(shown + size - tested, nothing);
    (verdicts(&family).into_iter().take(shown).map(|(verdict, _)| verdict).collect(), size)
}
