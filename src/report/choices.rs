//! What an address means. The page and the command line both state their choices as an address.

use std::collections::BTreeMap;

use super::address::Address;
use crate::analysis::calibration::Channel;
use crate::analysis::cast::Cast;
use crate::analysis::conduct::Conduct;
use crate::analysis::cost::Pricing;
use crate::analysis::depth::Averaging;
use crate::analysis::examples::Draw;
use crate::analysis::filter::{Filter, Outcome};
use crate::analysis::sets::Set;
use crate::analysis::{Choices, Clustering, Study, Treatment};
use crate::formats::ReadOptions;
use crate::groups::Arrangement;
use crate::groups::languages::{Declaration, Language};
use crate::stats::interval::Resampling;

/// The keys of an address. Those that end in a full stop are followed by a name.
pub mod key {
    pub const VIEW: &str = "view";
    pub const GROUP: &str = "group";
    pub const BENCHMARK: &str = "benchmark";
    pub const BASELINE: &str = "baseline";
    pub const CANDIDATE: &str = "candidate";
    pub const METRIC: &str = "metric";
    pub const MARGIN: &str = "margin";
    pub const CLUSTER: &str = "cluster";
    pub const ERRORS: &str = "errors";
    pub const SEED: &str = "seed";
    pub const RESAMPLES: &str = "resamples";
    pub const AVERAGING: &str = "rows";
    pub const LOW: &str = "low.";
    pub const HIGH: &str = "high.";
    pub const BETTER: &str = "better.";
    pub const ALL_SHARED: &str = "shared";
    pub const SHARED: &str = "shared.";
    pub const REMOVED: &str = "removed.";
    pub const NAME: &str = "name.";
    pub const LANGUAGES: &str = "multilingual";
    pub const PAIR_ON: &str = "pair-on";
    pub const PAIR_STRICT: &str = "pair-strict";
    pub const PAIR_MAPPING: &str = "pair-mapping";
    pub const ASSUME_ALIGNED: &str = "assume-aligned";
    pub const EXAMPLES: &str = "examples";
    pub const DRAW: &str = "draw";
    /// In the order of `run::prices::Rates`.
    pub const PRICES: [&str; 4] = ["price.in.", "price.out.", "price.cache-write.", "price.cache-read."];
    /// Before the choices that change how files are read.
    pub const READ: &str = "read.";

    /// The report itself, in a link, and the address of one to fetch.
    pub const PAYLOAD: &str = "r";
    pub const SOURCE: &str = "src";
    /// Before the choices of what to share.
    pub const SHARE: &str = "share.";

    /// Before the keys of a filter that recomputes the report.
    pub const FILTER: &str = "filter.";
    /// Before the keys of a filter that only narrows the list of items.
    pub const LIST: &str = "list.";
    pub const TAG: &str = "tag.";
    pub const TEXT: &str = "text";
    pub const REGEX: &str = "regex";
    pub const OUTCOME: &str = "outcome";
    pub const SET: &str = "set";
    pub const HOLDER: &str = "held-by";
    pub const SCORE: [&str; 2] = ["from", "to"];
    pub const CONFIDENCE: [&str; 2] = ["confidence-from", "confidence-to"];
    pub const CHANNEL: &str = "channel";
    pub const CONDUCT: &str = "in.";
    pub const SUBJECT: &str = "run";
    pub const AGAINST: &str = "against";
}

/// The value of `key::CLUSTER` that makes every item its own unit.
pub const NO_CLUSTERS: &str = "item";
pub const RESAMPLES: std::ops::RangeInclusive<u32> = Resampling::LIMITS.0..=Resampling::LIMITS.1;

fn number(text: Option<&str>) -> Option<f64> {
    text?.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

pub fn read_options(address: &Address) -> ReadOptions {
    address.under(key::READ).map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

pub fn arrangement(address: &Address) -> Arrangement {
    let names = |prefix| address.under(prefix).map(|(name, _)| name.to_owned()).collect();
    Arrangement {
        removed: names(key::REMOVED),
        names: address.under(key::NAME).map(|(id, name)| (id.to_owned(), name.to_owned())).collect(),
        shared: names(key::SHARED),
        all_shared: address.get(key::ALL_SHARED).is_some(),
        declaration: Declaration {
            languages: Language::list(address.get(key::LANGUAGES).unwrap_or_default()),
            pair_on: address.get(key::PAIR_ON).map(str::to_owned),
            strict: address.get(key::PAIR_STRICT).is_some(),
            mapping: address.get(key::PAIR_MAPPING).map(str::to_owned),
            assume_aligned: address.get(key::ASSUME_ALIGNED).is_some(),
        },
    }
}

pub fn draw(address: &Address) -> Draw {
    Draw {
        seed: address.get(key::DRAW).and_then(|seed| seed.parse().ok()).unwrap_or(Draw::DEFAULT.seed),
        size: number(address.get(key::EXAMPLES)).map_or(Draw::DEFAULT.size, |size| (size as usize).min(Draw::LARGEST)),
    }
}

pub fn choices(address: &Address) -> Choices {
    let mut ranges: BTreeMap<String, (Option<f64>, Option<f64>)> = BTreeMap::new();
    address
        .under(key::LOW)
        .for_each(|(metric, low)| ranges.entry(metric.to_owned()).or_default().0 = number(Some(low)));
    address
        .under(key::HIGH)
        .for_each(|(metric, high)| ranges.entry(metric.to_owned()).or_default().1 = number(Some(high)));
    let default = Resampling::default();
    Choices {
        metric: address.get(key::METRIC).map(str::to_owned),
        ranges,
        directions: address.under(key::BETTER).map(|(metric, end)| (metric.to_owned(), end != "lower")).collect(),
        margin: number(address.get(key::MARGIN)).map(f64::abs),
        clustering: match address.get(key::CLUSTER) {
            None => Clustering::Declared,
            Some(NO_CLUSTERS | "none") => Clustering::None,
            Some(tag) => Clustering::By(tag.to_owned()),
        },
        errors: match address.get(key::ERRORS) {
            Some("drop") => Some(Treatment::Drop),
            Some("worst") => Some(Treatment::Worst),
            _ => None,
        },
        resampling: Resampling {
            seed: address.get(key::SEED).and_then(|seed| seed.parse().ok()).unwrap_or(default.seed),
            resamples: address
                .get(key::RESAMPLES)
                .and_then(|count| count.parse().ok())
                .map_or(default.resamples, |count: u32| count.clamp(*RESAMPLES.start(), *RESAMPLES.end())),
        },
        filter: filter(address, key::FILTER),
        pricing: pricing(address),
    }
}

/// The prices that were typed. The engine adds the dropped lists.
fn pricing(address: &Address) -> Pricing {
    let mut pricing = Pricing::default();
    for (kind, prefix) in key::PRICES.into_iter().enumerate() {
        for (name, price) in address.under(prefix) {
            // What is no number is as wrong as a negative one, and is named as such.
            pricing.edits.entry(name.to_owned()).or_default()[kind] = Some(number(Some(price)).unwrap_or(-1.0));
        }
    }
    pricing
}

/// The filter whose keys start with `prefix`.
pub fn filter(address: &Address, prefix: &str) -> Filter {
    let get = |name: &str| address.get(&format!("{prefix}{name}")).filter(|value| !value.is_empty());
    let ends = |[low, high]: [&str; 2]| (number(get(low)), number(get(high)));
    Filter {
        tags: address
            .under(&format!("{prefix}{}", key::TAG))
            .map(|(tag, value)| (tag.to_owned(), value.to_owned()))
            .collect(),
        text: get(key::TEXT).map(str::to_owned),
        regex: get(key::REGEX).is_some(),
        outcome: Outcome::ALL
            .iter()
            .find(|(_, name, _)| Some(*name) == get(key::OUTCOME))
            .map(|&(outcome, ..)| outcome),
        set: Set::all().find(|set| Some(set.key()) == get(key::SET)),
        holder: get(key::HOLDER).map(str::to_owned),
        score: ends(key::SCORE),
        confidence: ends(key::CONFIDENCE),
        channel: get(key::CHANNEL).and_then(Channel::from_key).unwrap_or_default(),
        conduct: address
            .under(&format!("{prefix}{}", key::CONDUCT))
            .filter_map(|(run, conduct)| Some((run.to_owned(), Conduct::from_key(conduct)?)))
            .collect(),
        subject: get(key::SUBJECT).map(str::to_owned),
        against: get(key::AGAINST).map(str::to_owned),
    }
}

/// The choices that pick among a study's results without changing them.
pub struct Roles {
    pub benchmark: Option<String>,
    pub baseline: Option<String>,
    pub candidate: Option<String>,
    pub averaging: Averaging,
}

impl Roles {
    pub fn of(address: &Address) -> Self {
        let [benchmark, baseline, candidate] =
            [key::BENCHMARK, key::BASELINE, key::CANDIDATE].map(|key| address.get(key).map(str::to_owned));
        let averaging =
            if address.get(key::AVERAGING) == Some("all") { Averaging::AllRows } else { Averaging::GoldByItem };
        Self { benchmark, baseline, candidate, averaging }
    }

    pub fn cast(&self, study: &Study) -> Cast {
        Cast::of(study, self.baseline.as_deref(), self.candidate.as_deref())
    }
}
