//! One run's totals over some items.

use itertools::Itertools;

use super::{Meter, Origin, mean, sample, success_metric};
use crate::run::measure;
use crate::run::prices::TOKENS;
use crate::stats::interval::Sample;

/// Amounts are in US dollars, and are floors where `is_partial`.
#[derive(Clone, Debug, Default)]
pub struct Spending {
    pub priced: usize,
    pub reported: usize,
    pub missing: usize,
    /// Trials that have a cost which leaves something out.
    pub short: usize,
    pub total: Option<f64>,
    /// The part of the total that went on trials which errored.
    pub errored: Option<f64>,
    /// One trial of an item, on average.
    pub per_item: Option<f64>,
    /// In trials. `None` without a metric that is pass or fail.
    pub successes: Option<usize>,
    /// In the order of `TOKENS`.
    pub tokens: [Option<f64>; 4],
    pub trials_with_tokens: usize,
    /// The share of the input that was read from a cache. Writes play no part.
    pub cache_hit: Option<f64>,
}

impl Spending {
    pub fn trials(&self) -> usize {
        self.priced + self.reported + self.missing
    }

    pub fn is_partial(&self) -> bool {
        self.total.is_some() && self.missing + self.short > 0
    }

    /// Undefined with no success.
    pub fn per_success(&self) -> Option<f64> {
        Some(self.total? / self.successes.filter(|&count| count > 0)? as f64)
    }
}

fn add(total: &mut Option<f64>, amount: Option<f64>) {
    if let Some(amount) = amount {
        *total = Some(total.unwrap_or(0.0) + amount);
    }
}

impl Meter<'_> {
    fn succeeded(&self, (metric, best): &(String, f64), row: usize) -> bool {
        self.table().error(row).is_none() && self.table().score(metric, row) == Some(*best)
    }

    pub fn spending_on(&self, items: &[u32]) -> Spending {
        let (table, mut spending) = (self.table(), Spending::default());
        let items = || items.iter().map(|&item| item as usize);
        let rows = || items().flat_map(|item| self.rows(item));
        if self.ledger.costs.is_empty() {
            return Spending { missing: rows().count(), ..spending };
        }
        for row in rows() {
            let cost = self.cost(row);
            *match cost.map(|cost| cost.origin) {
                Some(Origin::Priced) => &mut spending.priced,
                Some(Origin::Reported) => &mut spending.reported,
                None => &mut spending.missing,
            } += 1;
            spending.short += usize::from(cost.is_some_and(|cost| cost.short));
            add(&mut spending.total, cost.map(|cost| cost.dollars));
            add(&mut spending.errored, table.error(row).and(cost).map(|cost| cost.dollars));
            let tokens = TOKENS.map(|kind| table.measure(kind, row));
            spending.trials_with_tokens += usize::from(tokens != [None; 4]);
            spending.tokens.iter_mut().zip(tokens).for_each(|(total, count)| add(total, count));
        }
        spending.per_item = spending.total.and(mean(items().filter_map(|item| self.floor(item))));
        spending.successes =
            success_metric(self.study).map(|success| rows().filter(|&row| self.succeeded(&success, row)).count());
        let [fresh, cached] = [measure::INPUT_TOKENS, measure::CACHE_READ_TOKENS].map(|kind| {
            let of_trial =
                |row| table.measure(measure::INPUT_TOKENS, row).map(|_| table.measure(kind, row).unwrap_or(0.0));
            items().filter_map(|item| mean(self.rows(item).filter_map(of_trial))).sum::<f64>()
        });
        spending.cache_hit = spending.tokens[3].map(|_| cached / (fresh + cached)).filter(|share| share.is_finite());
        spending
    }

    /// There is none for a partial total.
    pub fn per_success_interval(&self) -> Option<(f64, f64)> {
        let (study, success) = (self.study, success_metric(self.study).filter(|_| !self.spending().is_partial())?);
        let totals = |item: usize| {
            let successes = self.rows(item).filter(|&row| self.succeeded(&success, row)).count();
            (item, self.rows(item).map(|row| self.dollars(row)).sum(), successes as f64)
        };
        let items = study.items.iter().map(|&item| item as usize).filter(|&item| self.rows(item).next().is_some());
        ratio_interval(&items.map(totals).collect_vec(), |values| sample(study, values))
    }
}

/// For the total cost over the total successes of (item, cost, successes), by the delta method on its logarithm.
/// `sample` makes units of a value for each item.
pub fn ratio_interval(items: &[(usize, f64, f64)], sample: impl Fn(&[(usize, f64)]) -> Sample) -> Option<(f64, f64)> {
    let (total, successes) = items.iter().fold((0.0, 0.0), |sums, item| (sums.0 + item.1, sums.1 + item.2));
    (total > 0.0 && successes > 0.0).then_some(())?;
    let (ratio, mean_cost) = (total / successes, total / items.len() as f64);
    let influence = |&(item, cost, successes): &(usize, f64, f64)| (item, (cost - ratio * successes) / mean_cost);
    let influences = items.iter().map(influence).collect_vec();
    // Where nearly all items succeed, the data hardly vary. So the padding is at least a failure of the dearest one.
    let reaches = items.iter().zip(&influences).map(|(item, influence)| (item.1 / mean_cost).max(influence.1.abs()));
    let (low, high) = sample(&influences).closed_form_difference(Some(2.0 * reaches.fold(0.0, f64::max)))?.interval?;
    Some((ratio * libm::exp(low), ratio * libm::exp(high)))
}
