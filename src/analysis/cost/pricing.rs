//! Which prices apply to a run, and what each of its trials cost.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::groups::Entry;
use crate::order::InOrder;
use crate::run::prices::{DEFAULT_ENTRY, PriceList, Rates, TOKENS};
use crate::run::{Rows, fact, measure};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pricing {
    pub lists: Vec<PriceList>,
    /// What the reader typed, by `Tariff::name`. It overrules the lists.
    pub edits: BTreeMap<String, [Option<f64>; 4]>,
}

/// The prices of one run's tokens.
#[derive(Clone, Debug, PartialEq)]
pub struct Tariff {
    /// The model, or whatever else is billed.
    pub name: String,
    /// The file that has an entry for it, and that entry.
    pub listed: Option<(String, Result<Rates, String>)>,
    pub edited: [Option<f64>; 4],
    /// Those in force. The error says which price is wrong.
    pub rates: Result<[Option<f64>; 4], String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Tokens times prices.
    Priced,
    Reported,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    pub dollars: f64,
    pub origin: Origin,
    /// Some of what was spent is not in it.
    pub short: bool,
}

impl Pricing {
    pub fn tariff(&self, entry: &Entry) -> Tariff {
        let about = &entry.run.about;
        let billed = if about.details.billed_as.is_empty() { about.model.as_slice() } else { &about.details.billed_as };
        let name = billed.iter().find(|name| *name != DEFAULT_ENTRY).unwrap_or(&entry.name).clone();
        // `openai/gpt-x` and `openai:gpt-x` are also `gpt-x`.
        let spellings = billed.iter().flat_map(|name| [name.as_str(), name.rsplit(['/', ':']).next().unwrap_or(name)]);
        let keys = spellings.chain([name.as_str(), DEFAULT_ENTRY]).collect_vec();
        let lists = self.lists.iter().filter(|list| list.covers(&about.path)).ordered_by_key(|list| list.rank);
        let listed = lists.rev().find_map(|list| {
            let (_, entry) = keys.iter().find_map(|key| list.entries.iter().find(|(name, _)| name == key))?;
            Some((list.path.clone(), entry.clone()))
        });
        let edited = self.edits.get(&name).copied().unwrap_or_default();
        let rates = match &listed {
            _ if edited.iter().flatten().any(|rate| !(rate.is_finite() && *rate >= 0.0)) => {
                Err(format!("A price that you typed for {name} is not a number of at least 0."))
            }
            Some((_, Ok(rates))) => Ok(std::array::from_fn(|kind| edited[kind].or(Some(rates[kind])))),
            Some((path, Err(fault))) if edited == [None; 4] => Err(format!("{path}: {fault}")),
            _ => Ok(edited),
        };
        Tariff { name, listed, edited, rates }
    }
}

impl Tariff {
    /// Prices come before the producer's figure, so that all runs are billed alike. No tokens is no usage on record,
    /// which prices cannot turn into $0.
    pub fn cost(&self, rows: &Rows, row: usize) -> Option<Cost> {
        let rates = self.rates.as_ref().ok()?;
        let short = rows.fact(fact::SHORT, row);
        let reported = rows.measure(measure::COST, row).filter(|&dollars| dollars >= 0.0);
        let reported = reported.map(|dollars| Cost { dollars, origin: Origin::Reported, short: short.is_some() });
        let tokens = TOKENS.map(|kind| rows.measure(kind, row));
        let parts = || {
            tokens.iter().zip(rates).filter_map(|(tokens, rate)| Some((tokens.filter(|&count| count > 0.0)?, *rate)))
        };
        let priced = parts().filter_map(|(tokens, rate)| Some(tokens * rate? / 1e6)).reduce(|a, b| a + b);
        let Some(priced) = priced.filter(|_| rows.fact(fact::CACHED, row).is_none()) else { return reported };
        let whole = tokens[..2].iter().all(Option::is_some) && parts().all(|(_, rate)| rate.is_some());
        reported.filter(|_| !whole).or(Some(Cost {
            dollars: priced + rows.measure(measure::GRADING_COST, row).unwrap_or(0.0),
            origin: Origin::Priced,
            short: !whole || short == Some(fact::SHORT_OF_USAGE),
        }))
    }
}
