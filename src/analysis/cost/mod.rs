//! What a run spent: money, tokens, time, turns and tool calls. Every item counts once, whatever its weight in the score.

mod paired;
mod pricing;
mod spending;

use std::rc::Rc;

use itertools::Itertools;

pub use paired::{PairedUsage, Ratio, paired};
pub use pricing::{Cost, Origin, Pricing, Tariff};
pub use spending::{Spending, ratio_interval};

use super::Study;
use crate::run::prices::TOKENS;
use crate::run::{Rows, fact, measure};
use crate::stats::interval::{Sample, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantity {
    Dollars,
    /// Of all kinds.
    Tokens,
    Seconds,
    Turns,
    ToolCalls,
}

impl Quantity {
    pub const ALL: [Self; 5] = [Self::Dollars, Self::Tokens, Self::Seconds, Self::Turns, Self::ToolCalls];
}

/// Whose spending is counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Trials {
    #[default]
    All,
    /// Without those that errored.
    Finished,
}

struct Ledger {
    tariff: Tariff,
    /// By row. Empty for a run without usage.
    costs: Vec<Option<Cost>>,
}

/// One run's usage.
#[derive(Clone)]
pub struct Meter<'a> {
    study: &'a Study,
    member: usize,
    trials: Trials,
    ledger: Rc<Ledger>,
}

fn has_money_or_tokens(rows: &Rows) -> bool {
    TOKENS.iter().chain([&measure::COST]).any(|name| rows.measures.contains_key(*name))
}

pub fn has_usage(study: &Study) -> bool {
    study.members().map(|member| &study.group.run(member).rows).any(|rows| {
        let others = [measure::SECONDS, measure::TURNS, measure::TOOL_CALLS];
        has_money_or_tokens(rows) || rows.has_calls() || others.iter().any(|name| rows.measures.contains_key(*name))
    })
}

/// The metric whose best value is a success: the one in force if it is pass or fail, else the primary one if that is.
pub fn success_metric(study: &Study) -> Option<(String, f64)> {
    let found = study.once((), || {
        if study.yardstick.judges_trials() {
            return Some((study.yardstick.name.clone(), f64::from(study.yardstick.higher_is_better)));
        }
        let runs = || study.members().map(|member| study.group.run(member));
        let is_of_trials = |name: &&str| runs().filter_map(|run| run.metric(name)).all(|metric| !metric.per_item);
        let primary = study.metrics().into_iter().find(is_of_trials)?;
        let values = || runs().filter_map(|run| run.rows.scores.get(primary)).flat_map(|column| column.values());
        let best = f64::from(runs().filter_map(|run| run.metric(primary)).all(|metric| metric.higher_is_better));
        let is_binary = values().next().is_some() && values().all(|value| value == 0.0 || value == 1.0);
        is_binary.then(|| (primary.to_owned(), best))
    });
    Rc::unwrap_or_clone(found)
}

pub(super) fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// Items, or the clusters in force, without weights.
fn sample(study: &Study, values: &[(usize, f64)]) -> Sample {
    let unit_of = |item: usize| study.clusters.as_ref().map_or(item, |clusters| clusters.of_item[item] as usize);
    let sorted =
        values.iter().map(|&(item, value)| (unit_of(item), value)).sorted_by_key(|&(unit, _)| unit).collect_vec();
    let unit = |values: &[(usize, f64)]| Unit {
        sum: values.iter().map(|(_, value)| value).sum(),
        weight: values.len() as f64,
    };
    Sample::new(&sorted.chunk_by(|a, b| a.0 == b.0).map(unit).collect_vec())
}

/// A mean over items with its interval, which rare runaways make approximate.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub mean: f64,
    pub interval: Option<(f64, f64)>,
    /// Some costs are missing or short, so the mean is a floor and has no interval.
    pub partial: bool,
}

impl<'a> Meter<'a> {
    pub fn new(study: &'a Study, member: usize, trials: Trials) -> Self {
        let ledger = study.once(member, || {
            let (tariff, rows) =
                (study.choices.pricing.tariff(&study.group.members[member]), &study.group.run(member).rows);
            let count = if has_money_or_tokens(rows) { rows.len() } else { 0 };
            Ledger { costs: (0..count).map(|row| tariff.cost(rows, row)).collect(), tariff }
        });
        Self { study, member, trials, ledger }
    }

    pub fn tariff(&self) -> &Tariff {
        &self.ledger.tariff
    }

    pub fn cost(&self, row: usize) -> Option<Cost> {
        *self.ledger.costs.get(row)?
    }

    fn table(&self) -> &'a Rows {
        &self.study.group.run(self.member).rows
    }

    /// The rows of an item's trials that count.
    pub fn rows(&self, item: usize) -> impl Iterator<Item = usize> + Clone {
        let counts = |&row: &usize| self.trials == Trials::All || self.table().error(row).is_none();
        self.study.group.trials(self.member, item).filter(counts)
    }

    pub fn of_trial(&self, quantity: Quantity, row: usize) -> Option<f64> {
        let rows = self.table();
        match quantity {
            Quantity::Dollars => self.cost(row).filter(|cost| !cost.short).map(|cost| cost.dollars),
            Quantity::Tokens => TOKENS.iter().filter_map(|kind| rows.measure(kind, row)).reduce(|a, b| a + b),
            // A reply from a cache says nothing about how long the model takes.
            Quantity::Seconds => rows.measure(measure::SECONDS, row).filter(|_| rows.fact(fact::CACHED, row).is_none()),
            Quantity::Turns => rows.measure(measure::TURNS, row),
            Quantity::ToolCalls => rows
                .measure(measure::TOOL_CALLS, row)
                .or_else(|| rows.has_calls().then(|| rows.calls(row).count() as f64)),
        }
    }

    /// The mean over the item's trials that have a value. An item has a cost only if all its trials have.
    pub fn of_item(&self, quantity: Quantity, item: usize) -> Option<f64> {
        let values = self.rows(item).map(|row| self.of_trial(quantity, row));
        let known = quantity != Quantity::Dollars || values.clone().all(|value| value.is_some());
        mean(values.flatten()).filter(|_| known)
    }

    /// Each of the study's items that has a value.
    pub fn by_item(&self, quantity: Quantity) -> impl Iterator<Item = (usize, f64)> {
        self.study.items.iter().filter_map(move |&item| Some((item as usize, self.of_item(quantity, item as usize)?)))
    }

    /// Like `by_item`, but an item whose cost is partly known has that part. A timeout may be the dearest item.
    pub fn floors(&self, quantity: Quantity) -> impl Iterator<Item = (usize, f64)> {
        self.study.items.iter().map(|&item| item as usize).filter_map(move |item| match quantity {
            Quantity::Dollars if self.rows(item).any(|row| self.cost(row).is_some()) => Some((item, self.floor(item)?)),
            _ => Some((item, self.of_item(quantity, item)?)),
        })
    }

    /// An item's mean cost, with what is unknown as nothing.
    fn floor(&self, item: usize) -> Option<f64> {
        mean(self.rows(item).map(|row| self.dollars(row)))
    }

    fn dollars(&self, row: usize) -> f64 {
        self.cost(row).map_or(0.0, |cost| cost.dollars)
    }

    /// The values of single trials, rising.
    pub fn sorted(&self, quantity: Quantity) -> Vec<f64> {
        let rows = self.study.items.iter().flat_map(|&item| self.rows(item as usize));
        rows.filter_map(|row| self.of_trial(quantity, row)).sorted_unstable_by(f64::total_cmp).collect()
    }

    pub fn spending(&self) -> Rc<Spending> {
        self.study.once((self.member, self.trials), || self.spending_on(&self.study.items))
    }

    pub fn level(&self, quantity: Quantity) -> Option<Level> {
        *self.study.once((self.member, self.trials, quantity), || {
            if quantity == Quantity::Dollars && self.spending().is_partial() {
                return Some(Level { mean: self.spending().per_item?, interval: None, partial: true });
            }
            let values = self.by_item(quantity).collect_vec();
            let estimate = self.study.memo.score(&sample(self.study, &values), None, self.study.choices.resampling)?;
            let interval = estimate.interval.map(|(low, high)| (low.max(0.0), high));
            Some(Level { mean: mean(values.iter().map(|&(_, value)| value))?, interval, partial: false })
        })
    }
}

/// Of runs given as (spending, merit), those that no other beats on one while matching it on the other, cheapest first.
pub fn pareto_front(runs: &[(f64, f64)]) -> Vec<usize> {
    // Equal means of different items can differ in their last digit, which is no difference.
    let below = |a: f64, b: f64| b - a > 1e-12 * a.abs().max(b.abs());
    let ahead = |a: &(f64, f64), b: &(f64, f64)| below(a.0, b.0) || below(b.1, a.1);
    let beats = |a, b| ahead(a, b) && !ahead(b, a);
    let front = (0..runs.len()).filter(|&index| !runs.iter().any(|other| beats(other, &runs[index])));
    front.sorted_by(|&a, &b| runs[a].0.total_cmp(&runs[b].0)).collect()
}

/// Interpolates between the two nearest of the rising values, as NumPy does.
pub fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let position = share * sorted.len().checked_sub(1)? as f64;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    Some(below + (above - below) * position.fract())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_front_keeps_ties_and_drops_what_is_beaten() {
        let runs = [(3.0, 0.9), (1.0, 0.5), (2.0, 0.5), (3.0, 0.9), (4.0, 0.8), (1.0, 0.4)];
        assert_eq!(pareto_front(&runs), [1, 0, 3]);
        assert_eq!(pareto_front(&[(2.0, 0.1 + 0.2), (1.0, 0.3)]), [1]);
    }

    #[test]
    fn quantiles_interpolate() {
        assert_eq!(
            [0.0, 0.5, 0.75, 1.0].map(|share| quantile(&[1.0, 2.0, 4.0], share)),
            [1.0, 2.0, 3.0, 4.0].map(Some)
        );
        assert_eq!(quantile(&[], 0.5), None);
    }
}
