//! What else there is to say about one comparison: its tables, how much more data it needs, and other tools' tests.

use itertools::{EitherOrBoth, Itertools};

use super::Treatment;
use super::comparison::{Duel, FEWEST_UNITS, Pair, SIGNIFICANCE};
use crate::stats::classic::{self, Percentile, TTest, Wilcoxon};
use crate::stats::interval::Unit;
use crate::stats::planning;

/// Counts by who reached the best value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TwoByTwo {
    pub both: usize,
    pub only_baseline: usize,
    pub only_candidate: usize,
    pub neither: usize,
}

impl TwoByTwo {
    fn of(duel: Duel, pairs: impl Iterator<Item = Pair>) -> Option<Self> {
        let best = duel.study.yardstick.best().filter(|_| duel.study.yardstick.binary)?;
        let mut table = Self::default();
        for pair in pairs {
            *match (pair.baseline == best, pair.candidate == best) {
                (true, true) => &mut table.both,
                (true, false) => &mut table.only_baseline,
                (false, true) => &mut table.only_candidate,
                (false, false) => &mut table.neither,
            } += 1;
        }
        Some(table)
    }
}

fn pairs<'a>(duel: Duel<'a>) -> impl Iterator<Item = Pair> + Clone + 'a {
    duel.pairs(&duel.study.items, duel.study.treatment())
}

/// For verdicts only. With several trials an item is right if every one of them is.
pub fn item_table(duel: Duel) -> Option<TwoByTwo> {
    TwoByTwo::of(duel, pairs(duel))
}

pub fn has_trials(duel: Duel) -> bool {
    pairs(duel).any(|pair| {
        [duel.baseline, duel.candidate].iter().any(|&member| duel.study.score(member, pair.item).trials > 1)
    })
}

/// Each trial's score in one run, by trial number, under the treatment in force.
fn trials<'a>(duel: Duel<'a>, member: usize, item: usize) -> impl Iterator<Item = (u32, f64)> + 'a {
    let study = duel.study;
    let rows = &study.group.run(member).rows;
    let fallback = study.yardstick.worst().filter(|_| study.treatment() == Treatment::Worst);
    study.group.trials(member, item).filter_map(move |row| {
        Some((
            rows.trial(row),
            rows.score(&study.yardstick.name, row).filter(|_| rows.error(row).is_none()).or(fallback)?,
        ))
    })
}

/// Trials matched by item and number.
fn trial_pairs<'a>(duel: Duel<'a>) -> impl Iterator<Item = Pair> + 'a {
    pairs(duel).flat_map(move |Pair { item, .. }| {
        let matched =
            trials(duel, duel.baseline, item).merge_join_by(trials(duel, duel.candidate, item), |a, b| a.0.cmp(&b.0));
        matched.filter_map(EitherOrBoth::both).map(move |((_, baseline), (_, candidate))| Pair {
            item,
            baseline,
            candidate,
        })
    })
}

pub fn trial_table(duel: Duel) -> Option<TwoByTwo> {
    has_trials(duel).then(|| TwoByTwo::of(duel, trial_pairs(duel))).flatten()
}

/// Whether the candidate wins (true) or loses clearly more items than chance allows, whatever the size of the gaps.
pub fn clear_on_most_items(duel: Duel) -> Option<bool> {
    let study = duel.study;
    let sign =
        |pair: Pair| if pair.difference() == 0.0 { 0.0 } else { study.yardstick.gain(pair.difference()).signum() };
    let signs = study.units(pairs(duel).map(|pair| (pair.item, sign(pair))));
    let estimate = study
        .memo
        .difference(&study.sample(&signs), Some(1.0), study.choices.resampling)
        .filter(|_| signs.len() >= FEWEST_UNITS)?;
    (estimate.p_value? <= SIGNIFICANCE).then_some(estimate.value > 0.0)
}

/// Counts are in items, at the clusters' present size.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The gap that this many items detect four times in five.
    pub detectable: f64,
    /// To detect a gap of the size that was seen.
    pub items_to_detect: Option<u64>,
    /// To rule out the tolerable drop, if the gap stays as it is.
    pub items_to_rule_out: Option<u64>,
    /// With several trials: the share of the variance that more trials would shrink.
    pub trial_share: Option<f64>,
}

pub fn plan(duel: Duel) -> Option<Plan> {
    let study = duel.study;
    let units = study.units(pairs(duel).map(|pair| (pair.item, pair.difference())));
    let (count, items) = (units.len() as f64, pairs(duel).count() as f64);
    let weight: f64 = units.iter().map(|unit| unit.weight).sum();
    let mean = units.iter().map(|unit| unit.sum).sum::<f64>() / weight;
    // The spread of a ratio of sums, which for single items of equal weight is that of their differences.
    let variance = units.iter().map(|unit| ((unit.sum - mean * unit.weight) * count / weight).powi(2)).sum::<f64>()
        / (count - 1.0);
    let range = study
        .yardstick
        .width()
        .unwrap_or_else(|| 2.0 * pairs(duel).map(|pair| pair.difference().abs()).fold(0.0, f64::max));
    if units.len() < 2 || range == 0.0 {
        return None;
    }
    // With item weights the padding is as heavy as the heaviest unit, and so reaches that much further.
    let heaviest = units.iter().map(|unit| unit.weight).fold(0.0, f64::max) * count / weight;
    let range = if study.weights.is_some() { range * heaviest } else { range };
    let in_items = |units: u64| planning::two_figures((units as f64 * items / count).ceil() as u64);
    let sd = variance.sqrt();
    Some(Plan {
        detectable: planning::detectable_gap(units.len(), sd, range)?,
        items_to_detect: planning::units_needed(mean.abs(), sd, range).map(in_items),
        items_to_rule_out: study
            .margin()
            .and_then(|margin| planning::units_to_rule_out(margin, study.yardstick.gain(mean), sd, range))
            .map(in_items),
        trial_share: trial_share(duel),
    })
}

fn trial_share(duel: Duel) -> Option<f64> {
    let noise = |member: usize, item: usize| {
        let values: Vec<f64> = trials(duel, member, item).map(|(_, value)| value).collect();
        Some(sample_variance(&values)? / values.len() as f64)
    };
    has_trials(duel).then_some(())?;
    let noises: Vec<f64> = pairs(duel)
        .filter_map(|pair| Some(noise(duel.baseline, pair.item)? + noise(duel.candidate, pair.item)?))
        .collect();
    let total = sample_variance(&pairs(duel).map(Pair::difference).collect_vec())
        .filter(|&total| total > 0.0 && !noises.is_empty())?;
    let split = planning::variance_split(total, noises.iter().sum::<f64>() / noises.len() as f64);
    Some(split.within_items / (split.within_items + split.between_items))
}

fn sample_variance(values: &[f64]) -> Option<f64> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (values.len() > 1).then(|| values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0))
}

/// What papers and other tools report. None of it decides a verdict.
pub struct OtherTests {
    pub by_item: Option<Percentile>,
    pub by_cluster: Option<Percentile>,
    pub by_trial: Option<Percentile>,
    pub paired_t: Option<TTest>,
    pub cluster_t: Option<TTest>,
    pub sign: classic::SignTest,
    /// With one verdict an item.
    pub mcnemar: Option<classic::McNemar>,
    pub tango: Option<(f64, f64)>,
    pub wilcoxon: Option<Wilcoxon>,
}

pub fn other_tests(duel: Duel) -> OtherTests {
    let (study, resampling) = (duel.study, duel.study.choices.resampling);
    let unit = |pair: Pair| Unit { sum: pair.difference() * study.weight(pair.item), weight: study.weight(pair.item) };
    // Rounded, so that 0.6 - 0.4 and 0.4 - 0.2 are tied in the ranks.
    let grain = 1e-12 * pairs(duel).map(|pair| pair.difference().abs()).fold(f64::MIN_POSITIVE, f64::max);
    let differences: Vec<f64> = pairs(duel).map(Pair::difference).collect();
    let rounded: Vec<f64> = differences.iter().map(|difference| (difference / grain).round()).collect();
    let [up, down] =
        [1.0, -1.0].map(|sign| differences.iter().filter(|&&difference| difference * sign > 0.0).count() as u64);
    let clusters = study.clusters.as_ref().map(|_| study.units(pairs(duel).map(|pair| (pair.item, pair.difference()))));
    let verdicts = study.yardstick.binary && !has_trials(duel);
    OtherTests {
        by_item: classic::percentile(&pairs(duel).map(unit).collect_vec(), resampling),
        by_cluster: clusters.as_ref().and_then(|units| classic::percentile(units, resampling)),
        by_trial: has_trials(duel)
            .then(|| classic::percentile(&trial_pairs(duel).map(unit).collect_vec(), resampling))
            .flatten(),
        paired_t: classic::paired_t(&differences),
        cluster_t: clusters.as_ref().and_then(|units| classic::cluster_t(units)),
        sign: classic::sign_test(up, down),
        mcnemar: verdicts.then(|| classic::mcnemar(up, down)).flatten(),
        tango: verdicts.then(|| classic::tango(up, down, differences.len() as u64)).flatten(),
        wilcoxon: classic::wilcoxon(&rounded),
    }
}
