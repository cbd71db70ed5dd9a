//! Paired differences and their verdicts.

use std::rc::Rc;

use itertools::Itertools;
use serde::Serialize;

use super::all_pairs::all_pairs;
use super::cast::{Basis, Cast};
use super::{ItemScore, Study, Treatment};
use crate::stats::interval::{Estimate, Sample, Unit, p_of_varied};
use crate::stats::multiplicity::holm;

/// Fewer units than this get no verdict.
pub const FEWEST_UNITS: usize = 10;
pub const SIGNIFICANCE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    NotPaired,
    TooFew,
    DependsOnErrors,
    Better,
    Worse,
    Unclear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tolerance {
    Met,
    Violated,
    Unknown,
}

/// One item's scores in the two runs.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub item: usize,
    pub baseline: f64,
    pub candidate: f64,
}

impl Pair {
    /// Means of equal trials can differ in their last digit, which is no difference.
    #[inline]
    pub fn difference(self) -> f64 {
        let difference = self.candidate - self.baseline;
        let is_within_rounding = |score: f64| difference.abs() <= 1e-13 * score.abs();
        if is_within_rounding(self.baseline) | is_within_rounding(self.candidate) { 0.0 } else { difference }
    }
}

/// Two runs of a study.
#[derive(Clone, Copy)]
pub struct Duel<'a> {
    pub study: &'a Study,
    pub baseline: usize,
    pub candidate: usize,
}

/// Two runs on the items that pair, under one treatment of errors.
#[derive(Clone, Debug, Default)]
pub struct Paired {
    pub items: usize,
    pub units: usize,
    /// The baseline's and the candidate's, over these items.
    pub means: Option<(f64, f64)>,
    pub difference: Option<f64>,
    pub p_value: Option<f64>,
    /// Absent where only the test was asked for.
    pub estimate: Option<Estimate>,
    pub better: usize,
    pub worse: usize,
    pub same: usize,
}

impl Paired {
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.estimate?.interval
    }
}

#[derive(Clone, Debug)]
pub struct Contrast {
    /// Under the treatment in force.
    pub shown: Paired,
    /// Under the other one, if that changes anything.
    pub other: Option<Paired>,
    /// Items with an error or a missing score, or that only one of the runs has.
    pub gaps: usize,
}

impl Contrast {
    pub(super) fn new(study: &Study, gaps: usize, paired: impl Fn(Treatment) -> Paired) -> Self {
        let other = if study.treatment() == Treatment::Drop { Treatment::Worst } else { Treatment::Drop };
        let other = (gaps > 0 && study.yardstick.worst().is_some()).then(|| paired(other));
        Self { shown: paired(study.treatment()), other, gaps }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Interval,
    /// Only the sizes, the difference and the p-value, which need not be exact from `enough` up.
    Test {
        enough: f64,
    },
}

impl<'a> Duel<'a> {
    #[inline]
    pub fn pair(self, item: usize, treatment: Treatment) -> Option<Pair> {
        let [baseline, candidate] = [self.baseline, self.candidate].map(|member| self.study.score(member, item));
        let yardstick = &self.study.yardstick;
        self.concerns(item).then_some(())?;
        Some(Pair {
            item,
            baseline: baseline.treated(treatment, yardstick)?,
            candidate: candidate.treated(treatment, yardstick)?,
        })
    }

    /// An item that neither run scored or failed on is one that the metric does not apply to.
    fn concerns(self, item: usize) -> bool {
        let tried = |member| self.study.score(member, item).is_tried();
        (tried(self.baseline) || tried(self.candidate))
            && self.study.group.may_pair(item)
            && self.study.has_scores(self.baseline)
            && self.study.has_scores(self.candidate)
    }

    pub fn has_gap(self, item: usize) -> bool {
        !(self.study.score(self.baseline, item).is_whole() && self.study.score(self.candidate, item).is_whole())
            && self.concerns(item)
    }

    pub fn pairs(self, items: &'a [u32], treatment: Treatment) -> impl Iterator<Item = Pair> + Clone + 'a {
        let whole = self.whole_runs();
        items.iter().map(|&item| item as usize).filter_map(move |item| match whole {
            Some((before, after)) => {
                Some(Pair { item, baseline: before[item].value()?, candidate: after[item].value()? })
            }
            None => self.pair(item, treatment),
        })
    }

    /// Both runs' scores, if every item pairs and none has a gap. That is the usual case, and needs no test by item.
    fn whole_runs(self) -> Option<(&'a [ItemScore], &'a [ItemScore])> {
        let both = self.study.scores_if_whole(self.baseline).zip(self.study.scores_if_whole(self.candidate));
        both.filter(|_| self.study.group.translations.is_none())
    }

    /// Only the sizes, the difference and the test, of items that are units of equal weight.
    fn tested(self, items: &[u32], treatment: Treatment, enough: f64) -> Paired {
        let (range, resampling) = (self.study.yardstick.width(), self.study.choices.resampling);
        let differences = match self.whole_runs() {
            Some((before, after)) => {
                let difference = |&item: &u32| {
                    let (item, value) =
                        (item as usize, |scores: &[ItemScore]| scores[item as usize].value().unwrap_or(f64::NAN));
                    Pair { item, baseline: value(before), candidate: value(after) }.difference()
                };
                items.iter().map(difference).collect_vec()
            }
            None => self.pairs(items, treatment).map(Pair::difference).collect_vec(),
        };
        let resampled = || {
            let units = differences.iter().map(|&sum| Unit { sum, weight: 1.0 }).collect_vec();
            Sample::new(&units).difference_p(range, resampling, enough)
        };
        let count = differences.len();
        Paired {
            items: count,
            units: count,
            difference: (count > 0).then(|| differences.iter().sum::<f64>() / count as f64),
            p_value: p_of_varied(&differences, range).or_else(resampled),
            ..Paired::default()
        }
    }

    fn paired(self, items: &[u32], treatment: Treatment, effort: Effort) -> Paired {
        let study = self.study;
        if let (Effort::Test { enough }, None, None) = (effort, &study.weights, &study.clusters) {
            return self.tested(items, treatment, enough);
        }
        let mut paired = Paired::default();
        let (mut sums, mut weight) = ((0.0, 0.0), 0.0);
        let units = study.units(self.pairs(items, treatment).map(|pair| {
            let (gain, own) = (study.yardstick.gain(pair.difference()), study.weight(pair.item));
            paired.items += 1;
            paired.better += usize::from(gain > 0.0);
            paired.worse += usize::from(gain < 0.0);
            sums = (sums.0 + pair.baseline * own, sums.1 + pair.candidate * own);
            weight += own;
            (pair.item, pair.difference())
        }));
        paired.same = paired.items - paired.better - paired.worse;
        paired.units = units.len();
        if paired.items > 0 {
            paired.means = Some((sums.0 / weight, sums.1 / weight));
            paired.difference = Some(units.iter().map(|unit| unit.sum).sum::<f64>() / weight);
            let (sample, range, resampling) = (study.sample(&units), study.yardstick.width(), study.choices.resampling);
            if let Effort::Test { enough } = effort {
                paired.p_value = sample.difference_p(range, resampling, enough);
            } else {
                paired.estimate = study.memo.difference(&sample, range, resampling);
                paired.p_value = paired.estimate.and_then(|estimate| estimate.p_value);
            }
        }
        paired
    }

    pub fn contrast(self, items: &[u32], effort: Effort) -> Contrast {
        let gaps = if self.whole_runs().is_some() {
            0
        } else {
            items.iter().filter(|&&item| self.has_gap(item as usize)).count()
        };
        Contrast::new(self.study, gaps, |treatment| self.paired(items, treatment, effort))
    }
}

/// A contrast's verdict within its family.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finding {
    pub verdict: Verdict,
    /// Under the treatment in force, and under the other.
    pub by_treatment: [Verdict; 2],
    pub p_adjusted: Option<f64>,
    /// How many comparisons the adjustment allows for.
    pub family: usize,
}

/// What a verdict rests on.
#[derive(Clone, Copy)]
pub(super) struct Evidence {
    pub items: usize,
    pub units: usize,
    pub p_value: Option<f64>,
    /// Above 0 where the candidate is ahead.
    pub gain: f64,
}

impl Evidence {
    pub fn is_tested(&self) -> bool {
        self.units >= FEWEST_UNITS
    }
}

/// Each one's verdict, and its p after Holm's adjustment over those that are large enough to test.
pub(super) fn verdicts(family: &[Evidence]) -> Vec<(Verdict, Option<f64>)> {
    let p_values = family.iter().filter(|one| one.is_tested()).map(|one| one.p_value.unwrap_or(1.0)).collect_vec();
    let mut adjusted = holm(&p_values).into_iter();
    let verdict = |evidence: &Evidence| {
        let p = evidence.is_tested().then(|| adjusted.next()).flatten();
        let verdict = match p {
            None if evidence.items == 0 => Verdict::NotPaired,
            None => Verdict::TooFew,
            Some(p) if p <= SIGNIFICANCE && evidence.gain > 0.0 => Verdict::Better,
            Some(p) if p <= SIGNIFICANCE && evidence.gain < 0.0 => Verdict::Worse,
            Some(_) => Verdict::Unclear,
        };
        (verdict, p)
    };
    family.iter().map(verdict).collect()
}

/// The verdicts on one family of contrasts, under each treatment.
pub fn judge(study: &Study, family: &[&Contrast]) -> Vec<Finding> {
    let under = |pick: for<'c> fn(&'c Contrast) -> &'c Paired| {
        let evidence = family.iter().map(|contrast| pick(contrast)).map(|paired| Evidence {
            items: paired.items,
            units: paired.units,
            p_value: paired.p_value,
            gain: study.yardstick.gain(paired.difference.unwrap_or(0.0)),
        });
        verdicts(&evidence.collect_vec())
    };
    let (shown, other) =
        (under(|contrast| &contrast.shown), under(|contrast| contrast.other.as_ref().unwrap_or(&contrast.shown)));
    let size = shown.iter().filter(|(_, p)| p.is_some()).count();
    let finding = |(contrast, ((shown, p_adjusted), (other, _))): (&&Contrast, (_, _))| {
        // Another run's errors can move the adjustment, but they are not this comparison's errors.
        let other = if contrast.other.is_some() { other } else { shown };
        let open = study.choices.errors.is_none() && ![Verdict::NotPaired, Verdict::TooFew].contains(&shown);
        let verdict = if open && shown != other { Verdict::DependsOnErrors } else { shown };
        Finding { verdict, by_treatment: [shown, other], p_adjusted, family: size }
    };
    family.iter().zip(shown.into_iter().zip(other)).map(finding).collect()
}

#[derive(Clone, Debug)]
pub struct Comparison {
    pub candidate: usize,
    pub contrast: Contrast,
    pub finding: Finding,
    pub tolerance: Tolerance,
    /// The smallest margin that the data would meet. Zero or less means that any drop is ruled out.
    pub smallest_margin: Option<f64>,
}

/// Each other run against the baseline, in the members' order.
pub fn against_baseline(study: &Study, cast: &Cast) -> Rc<Vec<Comparison>> {
    // A baseline that was picked for being the best has in effect been compared with every run.
    let picked = cast.basis == Basis::Best;
    study.once((cast.baseline, picked), || {
        let candidates: Vec<usize> = study.members().filter(|&member| member != cast.baseline).collect();
        let contrast = |&candidate: &usize| {
            Duel { study, baseline: cast.baseline, candidate }.contrast(&study.items, Effort::Interval)
        };
        let contrasts: Vec<Contrast> = candidates.iter().map(contrast).collect();
        let findings = if picked {
            candidates.iter().map(|&candidate| all_pairs(study).finding(cast.baseline, candidate)).collect()
        } else {
            judge(study, &contrasts.iter().collect_vec())
        };
        let comparison = |(candidate, contrast, finding)| {
            let (tolerance, smallest_margin) = tolerance(study, &contrast);
            Comparison { candidate, contrast, finding, tolerance, smallest_margin }
        };
        itertools::izip!(candidates, contrasts, findings).map(comparison).collect()
    })
}

fn tolerance(study: &Study, contrast: &Contrast) -> (Tolerance, Option<f64>) {
    let open = study.choices.errors.is_none();
    if contrast.shown.units < FEWEST_UNITS || (open && contrast.gaps > 0 && contrast.other.is_none()) {
        return (Tolerance::Unknown, None);
    }
    // As drops: the largest and the smallest that each treatment's interval allows.
    let drops = |paired: &Paired| {
        let (low, high) = paired.interval()?;
        let ends = [low, high].map(|end| -study.yardstick.gain(end));
        Some((ends[0].max(ends[1]), ends[0].min(ends[1])))
    };
    let treatments = std::iter::once(&contrast.shown).chain(contrast.other.iter().filter(|_| open));
    let Some(drops) = treatments.map(drops).collect::<Option<Vec<_>>>() else { return (Tolerance::Unknown, None) };
    let tolerance = match study.margin() {
        Some(margin) if drops.iter().all(|&(largest, _)| largest <= margin) => Tolerance::Met,
        Some(margin) if drops.iter().all(|&(_, smallest)| smallest > margin) => Tolerance::Violated,
        _ => Tolerance::Unknown,
    };
    (tolerance, drops.iter().map(|&(largest, _)| largest).reduce(f64::max))
}
