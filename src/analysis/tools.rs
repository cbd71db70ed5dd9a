//! How runs used their tools, in all their trials, errored ones too.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use itertools::Itertools;
use serde::Serialize;

use super::Study;
use crate::order::InOrder;
use crate::run::ToolCall;

const SLOWEST: usize = 5;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Calls {
    pub calls: usize,
    pub succeeded: usize,
    pub failed: usize,
    /// Calls whose duration is known, and their sum.
    pub timed: usize,
    pub seconds: Option<f64>,
}

impl Calls {
    fn add(&mut self, call: ToolCall) {
        self.calls += 1;
        self.succeeded += usize::from(call.succeeded == Some(true));
        self.failed += usize::from(call.succeeded == Some(false));
        if let Some(seconds) = call.seconds {
            self.timed += 1;
            self.seconds = Some(self.seconds.unwrap_or(0.0) + f64::from(seconds));
        }
    }

    /// Over the calls whose outcome is known.
    pub fn success_rate(&self) -> Option<f64> {
        Some(self.succeeded as f64 / (self.succeeded + self.failed) as f64).filter(|rate| rate.is_finite())
    }

    pub fn mean_seconds(&self) -> Option<f64> {
        Some(self.seconds? / self.timed as f64)
    }
}

#[derive(Clone, Debug)]
pub struct SlowCall {
    pub member: usize,
    pub item: usize,
    pub row: usize,
    /// Among the trial's calls.
    pub position: usize,
    pub tool: String,
    pub seconds: f64,
}

#[derive(Clone, Debug, Default)]
pub struct ToolUse {
    pub all: Calls,
    /// The most used first.
    pub by_tool: Vec<(String, Calls)>,
    pub slowest: Vec<SlowCall>,
    /// The sequences of three calls within one iteration that are the commonest, and how often each occurs.
    pub commonest: (Vec<[String; 3]>, usize),
}

pub fn of(study: &Study, members: &[usize]) -> Rc<ToolUse> {
    study.once(members, || {
        let mut used = ToolUse::default();
        let mut by_tool: BTreeMap<&str, Calls> = BTreeMap::new();
        let mut sequences: BTreeMap<[&str; 3], usize> = BTreeMap::new();
        for &member in members.iter().filter(|&&member| study.group.run(member).rows.has_calls()) {
            let rows = &study.group.run(member).rows;
            for (item, row) in study.trials(member) {
                for (position, (tool, call)) in rows.calls(row).enumerate() {
                    used.all.add(call);
                    by_tool.entry(tool).or_default().add(call);
                    let Some(seconds) = call.seconds.map(f64::from) else { continue };
                    let place = used.slowest.partition_point(|slower| slower.seconds >= seconds);
                    if place < SLOWEST {
                        used.slowest
                            .insert(place, SlowCall { member, item, row, position, tool: tool.to_owned(), seconds });
                        used.slowest.truncate(SLOWEST);
                    }
                }
                for (a, b, c) in rows.calls(row).tuple_windows().filter(|(a, _, c)| a.1.iteration == c.1.iteration) {
                    *sequences.entry([a.0, b.0, c.0]).or_default() += 1;
                }
            }
        }
        let by_use = by_tool.into_iter().ordered_by_key(|(_, calls)| Reverse(calls.calls));
        used.by_tool = by_use.map(|(tool, calls)| (tool.to_owned(), calls)).collect();
        let commonest = sequences.into_iter().max_set_by_key(|&(_, count)| count);
        let count = commonest.first().map_or(0, |&(_, count)| count);
        used.commonest = (commonest.into_iter().map(|(tools, _)| tools.map(str::to_owned)).collect(), count);
        used
    })
}
