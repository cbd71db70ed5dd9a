//! The part of a run in the JSON report that says what it spent and how its attempts went.

use indexmap::IndexMap;
use serde::Serialize;

use crate::analysis::Study;
use crate::analysis::attempts::{self, Attempts};
use crate::analysis::cost::{Meter, Trials};
use crate::analysis::suites::{self, SuiteResult};
use crate::analysis::tools::{self, Calls};

#[derive(Serialize)]
pub struct Usage {
    cost: Cost,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    tools: IndexMap<String, Calls>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attempts: Option<Attempts>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    suites: Vec<SuiteResult>,
}

/// Errored trials are included.
#[derive(Serialize)]
struct Cost {
    total_usd: Option<f64>,
    /// The total is a floor. The amounts for an item and for a success are then unknown.
    partial: bool,
    errored_usd: Option<f64>,
    per_item_usd: Option<f64>,
    per_success_usd: Option<f64>,
    /// In trials.
    priced: usize,
    reported: usize,
    missing: usize,
    input_tokens: Option<f64>,
    output_tokens: Option<f64>,
    cache_write_tokens: Option<f64>,
    cache_read_tokens: Option<f64>,
}

impl Usage {
    pub fn of(study: &Study, member: usize) -> Self {
        let spending = Meter::new(study, member, Trials::All).spending();
        let partial = spending.is_partial();
        let [input_tokens, output_tokens, cache_write_tokens, cache_read_tokens] = spending.tokens;
        Self {
            cost: Cost {
                total_usd: spending.total,
                partial,
                errored_usd: spending.errored,
                per_item_usd: spending.per_item.filter(|_| !partial),
                per_success_usd: spending.per_success().filter(|_| !partial),
                priced: spending.priced,
                reported: spending.reported,
                missing: spending.missing,
                input_tokens,
                output_tokens,
                cache_write_tokens,
                cache_read_tokens,
            },
            tools: tools::of(study, &[member]).by_tool.iter().cloned().collect(),
            attempts: attempts::applies(study.group.run(member)).then(|| (*attempts::of(study, member)).clone()),
            suites: suites::of(study, member).to_vec(),
        }
    }
}
