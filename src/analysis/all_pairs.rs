//! Every pair of a group's runs, as one family of tests.

use std::rc::Rc;

use itertools::Itertools;

use super::comparison::{Contrast, Duel, Effort, FEWEST_UNITS, Finding, Paired, Verdict, judge};
use super::{Study, Treatment};
use crate::stats::interval::{Sample, Unit};

pub struct AllPairs {
    /// For a < b, with a as the baseline.
    pairs: Vec<(Option<f64>, Finding)>,
}

pub fn all_pairs(study: &Study) -> Rc<AllPairs> {
    study.once((), || {
        let bits = study.members().map(|member| Bits::of(study, member)).collect_vec();
        let contrast = |(baseline, candidate): (usize, usize), enough: f64| match (&bits[baseline], &bits[candidate]) {
            (Some(before), Some(after)) => counted(study, before, after),
            _ => Duel { study, baseline, candidate }.contrast(&study.items, Effort::Test { enough }),
        };
        let duels = study.members().flat_map(|candidate| (0..candidate).map(move |baseline| (baseline, candidate)));
        let contrasts = as_exact_as_matters(&duels.collect_vec(), &contrast);
        let findings = judge(study, &contrasts.iter().collect_vec());
        AllPairs { pairs: contrasts.iter().map(|contrast| contrast.shown.difference).zip(findings).collect() }
    })
}

/// Holm's adjustment turns k p-values of 1/k or more into 1, whatever they are. In a large family most pairs can
/// therefore stop drawing early, and every adjusted p is still the one that all the draws would give.
fn as_exact_as_matters(duels: &[(usize, usize)], contrast: &dyn Fn((usize, usize), f64) -> Contrast) -> Vec<Contrast> {
    let mut enough = 4.0 / duels.len() as f64;
    let mut contrasts = duels.iter().map(|&duel| contrast(duel, enough)).collect_vec();
    loop {
        let is_rough = |paired: &Paired| paired.units >= FEWEST_UNITS && paired.p_value.is_some_and(|p| p >= enough);
        let rough =
            |contrast: &Contrast| [&contrast.shown, contrast.other.as_ref().unwrap_or(&contrast.shown)].map(is_rough);
        let counts = [0, 1].map(|side| contrasts.iter().filter(|contrast| rough(contrast)[side]).count());
        let Some(fewest) = counts.into_iter().filter(|&count| count > 0 && count as f64 * enough < 1.0).min() else {
            return contrasts;
        };
        let finer = 2.0 / fewest as f64;
        for (known, &duel) in contrasts.iter_mut().zip(duels).filter(|(known, _)| rough(known).contains(&true)) {
            *known = contrast(duel, finer);
        }
        enough = finer;
    }
}

impl AllPairs {
    fn pair(&self, a: usize, b: usize) -> &(Option<f64>, Finding) {
        debug_assert!(a != b);
        &self.pairs[a.max(b) * (a.max(b) - 1) / 2 + a.min(b)]
    }

    pub fn difference(&self, baseline: usize, candidate: usize) -> Option<f64> {
        self.pair(baseline, candidate).0.map(|difference| if baseline < candidate { difference } else { -difference })
    }

    pub fn finding(&self, baseline: usize, candidate: usize) -> Finding {
        let turn = |verdict| match verdict {
            Verdict::Better if baseline > candidate => Verdict::Worse,
            Verdict::Worse if baseline > candidate => Verdict::Better,
            other => other,
        };
        let finding = self.pair(baseline, candidate).1;
        Finding { verdict: turn(finding.verdict), by_treatment: finding.by_treatment.map(turn), ..finding }
    }
}

/// A run whose item scores are all 0 or 1, with a bit for each item. Two such runs are compared 64 items at a time.
struct Bits(Vec<Word>);

#[derive(Clone, Copy, Default)]
struct Word {
    tried: u64,
    whole: u64,
    /// By treatment: the items that have a value, and those whose value is 1.
    known: [u64; 2],
    ones: [u64; 2],
}

impl Bits {
    /// `None` unless counting is all that a comparison takes.
    fn of(study: &Study, member: usize) -> Option<Self> {
        (study.has_scores(member) && study.weights.is_none() && study.clusters.is_none()).then_some(())?;
        let mut words = vec![Word::default(); study.items.len().div_ceil(64)];
        let items = study.items.iter().map(|&item| item as usize).filter(|&item| study.group.may_pair(item));
        for (position, item) in items.enumerate() {
            let (word, score) = (&mut words[position / 64], study.score(member, item));
            let bit = |set: bool| u64::from(set) << (position % 64);
            word.tried |= bit(score.is_tried());
            word.whole |= bit(score.is_whole());
            for treatment in [Treatment::Drop, Treatment::Worst] {
                let value = score.treated(treatment, &study.yardstick);
                value.is_none_or(|value| value == 0.0 || value == 1.0).then_some(())?;
                word.known[treatment as usize] |= bit(value.is_some());
                word.ones[treatment as usize] |= bit(value == Some(1.0));
            }
        }
        Some(Self(words))
    }
}

/// The sizes, the difference and the test of `Duel::contrast`, to the last digit.
fn counted(study: &Study, before: &Bits, after: &Bits) -> Contrast {
    let count = |pick: &dyn Fn(&Word, &Word) -> u64| {
        let words = before.0.iter().zip(&after.0);
        words.map(|(a, b)| u64::from(((a.tried | b.tried) & pick(a, b)).count_ones())).sum::<u64>()
    };
    Contrast::new(study, count(&|a, b| !(a.whole & b.whole)) as usize, |treatment| {
        let side = treatment as usize;
        let items = count(&|a, b| a.known[side] & b.known[side]);
        let up = count(&|a, b| a.known[side] & !a.ones[side] & b.ones[side]);
        let down = count(&|a, b| b.known[side] & !b.ones[side] & a.ones[side]);
        let counts = [(1.0, up), (-1.0, down), (0.0, items - up - down)];
        let sample = Sample::from_counts(counts.map(|(sum, count)| (Unit { sum, weight: 1.0 }, count)));
        Paired {
            items: items as usize,
            units: items as usize,
            difference: (items > 0).then(|| (up as f64 - down as f64) / items as f64),
            p_value: sample.difference_p(study.yardstick.width(), study.choices.resampling, 1.0),
            ..Paired::default()
        }
    })
}
