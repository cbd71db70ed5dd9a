//! One run's totals over some items.

use itertools::Itertools;

use super::{Meter, Origin, mean, sample, success_metric};
use crate::run::measure;
use crate::run::prices::TOKENS;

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
    fn succeeded(&self, (metric, best): (&str, f64), row: usize) -> bool {
        self.table().error(row).is_none() && self.table().score(metric, row) == Some(best)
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
            success_metric(self.study).map(|success| rows().filter(|&row| self.succeeded(success, row)).count());
        let [fresh, cached] = [measure::INPUT_TOKENS, measure::CACHE_READ_TOKENS].map(|kind| {
            let of_trial =
                |row| table.measure(measure::INPUT_TOKENS, row).map(|_| table.measure(kind, row).unwrap_or(0.0));
            items().filter_map(|item| mean(self.rows(item).filter_map(of_trial))).sum::<f64>()
        });
        spending.cache_hit = spending.tokens[3].map(|_| cached / (fresh + cached)).filter(|share| share.is_finite());
        spending
    }

    /// By the delta method on its logarithm, over items. There is none for a partial total.
    pub fn per_success_interval(&self) -> Option<(f64, f64)> {
        let (study, spending) = (self.study, self.spending());
        let (success, ratio) = (success_metric(study)?, spending.per_success().filter(|_| !spending.is_partial())?);
        let items = study
            .items
            .iter()
            .map(|&item| item as usize)
            .filter(|&item| self.rows(item).next().is_some())
            .collect_vec();
        let mean_cost = spending.total.filter(|&total| total > 0.0)? / items.len() as f64;
        let excess = |row| self.dollars(row) - ratio * f64::from(self.succeeded(success, row));
        let influences =
            items.iter().map(|&item| (item, self.rows(item).map(excess).sum::<f64>() / mean_cost)).collect_vec();
        let (low, high) = sample(study, &influences).closed_form_difference(None)?.interval?;
        Some((ratio * libm::exp(low), ratio * libm::exp(high)))
    }
}
