//! The metric that a group is judged by, and each run's score on each item.

use itertools::Itertools;

use super::{Choices, Treatment};
use crate::groups::Group;
use crate::order::InOrder;
use crate::run::{Aggregate, Run};

/// The metric in force.
#[derive(Clone, Debug, PartialEq)]
pub struct Yardstick {
    pub name: String,
    pub higher_is_better: bool,
    pub range: Option<(f64, f64)>,
    /// Every trial scored 0 or 1, so a score is a verdict.
    pub binary: bool,
    /// See `Metric::per_item`.
    pub per_item: bool,
}

impl Yardstick {
    pub(super) fn choose(group: &Group, choices: &Choices, warnings: &mut Vec<String>) -> Self {
        let names = metric_names(group);
        let asked = choices.metric.as_deref().and_then(|asked| {
            let found = metric_called(group, asked);
            if found.is_none() {
                warnings.push(format!(
                    "There is no metric {asked} here, so the primary one is used. There are: {}.",
                    names.join(", ")
                ));
            }
            found
        });
        let name = asked.or(names.first().copied()).unwrap_or_default();
        if asked.is_none() {
            warnings.extend(passed_over(group, name));
        }
        let declared = || group.members.iter().filter_map(|entry| entry.run.metric(name));
        let values = || {
            group.members.iter().filter_map(|entry| entry.run.rows.scores.get(name)).flat_map(|column| column.values())
        };
        let (low, high) = values()
            .chain(declared().filter_map(|metric| metric.reported))
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)));
        let holds = |range: &(f64, f64)| range.0 < range.1 && range.0 <= low && high <= range.1;
        let natural = declared().filter_map(|metric| metric.range).chain([(0.0, 1.0)]).find(holds);
        let (own_low, own_high) = choices.ranges.get(name).copied().unwrap_or_default();
        let own = own_low.or(natural.map(|range| range.0)).zip(own_high.or(natural.map(|range| range.1)));
        if own.is_some_and(|own| !holds(&own)) {
            warnings.push(format!("The range that you set is not used: {name} runs from {low} to {high} here."));
        }
        Self {
            name: name.to_owned(),
            higher_is_better: choices
                .directions
                .get(name)
                .copied()
                .unwrap_or_else(|| declared().all(|metric| metric.higher_is_better)),
            range: own.filter(holds).or(natural),
            per_item: declared().any(|metric| metric.per_item),
            binary: values().next().is_some() && values().all(|value| value == 0.0 || value == 1.0),
        }
    }

    /// Why a margin is no use, if no drop could exceed it.
    pub fn refuses_margin(&self, margin: f64) -> Option<String> {
        let (low, high) = self.range.filter(|(low, high)| margin >= high - low)?;
        Some(format!(
            "A margin of {margin} would tolerate any drop, since {} runs from {low} to {high}. Give it in those units: 2% of the range is {}.",
            self.name,
            (high - low) / 50.0
        ))
    }

    /// Whether each trial has a verdict of its own.
    pub fn judges_trials(&self) -> bool {
        self.binary && !self.per_item
    }

    /// Turns a difference so that more is better.
    #[inline]
    pub fn gain(&self, difference: f64) -> f64 {
        if self.higher_is_better { difference } else { -difference }
    }

    pub fn width(&self) -> Option<f64> {
        self.range.map(|(low, high)| high - low)
    }

    #[inline]
    pub fn worst(&self) -> Option<f64> {
        self.range.map(|(low, high)| if self.higher_is_better { low } else { high })
    }

    pub fn best(&self) -> Option<f64> {
        self.range.map(|(low, high)| if self.higher_is_better { high } else { low })
    }
}

/// Those that most runs have come first, in the producers' own order.
pub(super) fn metric_names(group: &Group) -> Vec<&str> {
    let runs = group.members.iter().map(|entry| &entry.run).ordered_by_key(|run| run.items() == 0);
    let names = runs.flat_map(|run| &run.about.metrics).map(|metric| metric.name.as_str()).unique();
    names
        .sorted_by_cached_key(|name| group.members.iter().filter(|entry| entry.run.metric(name).is_none()).count())
        .collect()
}

/// The metric that a person means. `exact_match` is that metric under the first filter, and letter case only breaks ties.
pub(super) fn metric_called<'a>(group: &'a Group, asked: &str) -> Option<&'a str> {
    let names = metric_names(group);
    let spellings: [fn(&str, &str) -> bool; 2] = [|a, b| a == b, str::eq_ignore_ascii_case];
    spellings.into_iter().find_map(|same| {
        let whole = |name: &&str| same(name, asked) || asked.strip_suffix(",none").is_some_and(|bare| same(name, bare));
        let unfiltered = |name: &&str| name.split_once(',').is_some_and(|(bare, _)| same(bare, asked));
        names.iter().copied().find(whole).or_else(|| names.iter().copied().find(unfiltered))
    })
}

/// A warning for each metric that is some run's primary one, but not the one in force.
fn passed_over(group: &Group, used: &str) -> Vec<String> {
    let primaries = group.members.iter().filter_map(|entry| entry.run.about.metrics.first());
    let warning = |primary: &str| {
        let lacking = group.members.iter().filter(|entry| entry.run.metric(primary).is_none());
        match lacking.map(|entry| &entry.name).join(", ").as_str() {
            "" => format!("The runs have different primary metrics. {used} is used, and not {primary}."),
            names => format!("The primary metric {primary} is missing in {names}, so {used} is used."),
        }
    };
    primaries.map(|metric| metric.name.as_str()).unique().filter(|&primary| primary != used).map(warning).collect()
}

/// One run on one item. With no trials, the run lacks the item.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ItemScore {
    mean: f64,
    pub trials: u32,
    /// The trials that finished and have a score.
    pub scored: u32,
    pub errors: u32,
}

impl ItemScore {
    /// The mean of the scored trials.
    #[inline]
    pub fn value(self) -> Option<f64> {
        (self.scored > 0).then_some(self.mean)
    }

    /// The trials that finished without a score: it is blank, null or NaN, or the metric does not apply.
    #[inline]
    pub fn unscored(self) -> u32 {
        self.trials - self.scored - self.errors
    }

    /// Some trial has a score or an error.
    #[inline]
    pub fn is_tried(self) -> bool {
        self.scored + self.errors > 0
    }

    #[inline]
    pub fn is_whole(self) -> bool {
        self.scored == self.trials && self.trials > 0
    }

    /// Under `Treatment::Worst` an item that the run lacks has a value too.
    #[inline]
    pub fn treated(self, treatment: Treatment, yardstick: &Yardstick) -> Option<f64> {
        match (treatment, yardstick.worst()) {
            (Treatment::Worst, Some(worst)) if self.scored == 0 => Some(worst),
            (Treatment::Worst, Some(worst)) if !self.is_whole() => Some(
                (self.mean * f64::from(self.scored) + worst * f64::from(self.trials - self.scored))
                    / f64::from(self.trials),
            ),
            _ => self.value(),
        }
    }
}

pub(super) fn item_scores(group: &Group, member: usize, metric: &str) -> Vec<ItemScore> {
    let rows = &group.run(member).rows;
    let column = rows.scores.get(metric);
    let score = |item| {
        let mut score = ItemScore::default();
        for row in group.trials(member, item) {
            score.trials += 1;
            if rows.error(row).is_some() {
                score.errors += 1;
            } else if let Some(value) = column.and_then(|column| column.get(row)) {
                score.scored += 1;
                score.mean += value;
            }
        }
        score.mean /= f64::from(score.scored.max(1));
        score
    };
    (0..group.items()).map(score).collect()
}

/// Whether the producer's score is something other than a mean of the run's item scores, given the means that they have.
pub(super) fn is_no_mean(run: &Run, yardstick: &Yardstick, means: &[f64]) -> bool {
    let Some(metric) = run.metric(&yardstick.name).filter(|_| run.items() > 0) else { return false };
    match (metric.aggregate, metric.reported) {
        (Aggregate::Other, _) => true,
        (Aggregate::Mean, _) | (Aggregate::Unstated, None) => false,
        // With items missing nothing can be reproduced, and only verdicts are safe to average.
        (Aggregate::Unstated, Some(_)) if run.shortfall().is_some() => !yardstick.binary,
        (Aggregate::Unstated, Some(reported)) => !means.iter().any(|&mean| reproduces(mean, reported)),
    }
}

/// Producers sum in single precision at times.
pub fn reproduces(ours: f64, reported: f64) -> bool {
    (ours - reported).abs() <= 1e-6 * reported.abs().max(1.0)
}
