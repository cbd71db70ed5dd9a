//! Makes runs of the tables that can be used, with their metrics in order.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::direction;
use super::doubt::Doubt;
use super::parts::Part;
use super::reading::Table;
use super::roles::{self, Role};
use super::text::Layout;
use crate::files::json::fingerprint;
use crate::formats::{ReadOptions, naming};
use crate::order::InOrder;
use crate::run::{About, Metric, Run};

impl Table {
    pub fn metrics(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().flat_map(|part| part.rows.scores.keys()).map(String::as_str).unique()
    }
}

pub fn runs(tables: Vec<&mut Table>, options: &ReadOptions) -> Vec<Run> {
    let varying = varying_metrics(tables.iter().flat_map(|table| &table.parts));
    tables.into_iter().flat_map(|table| runs_of(table, &varying, options)).collect()
}

/// One that never varies, such as a `success` that says that the call went through, cannot tell runs apart.
fn varying_metrics<'a>(parts: impl Iterator<Item = &'a Part>) -> HashSet<String> {
    let mut firsts = HashMap::new();
    let varying = parts
        .flat_map(|part| &part.rows.scores)
        .filter(|&(name, scores)| scores.values().any(|score| score != *firsts.entry(name).or_insert(score)));
    varying.map(|(name, _)| name.clone()).collect()
}

/// Each part is let go as soon as its run is made.
fn runs_of(table: &mut Table, varying: &HashSet<String>, options: &ReadOptions) -> Vec<Run> {
    let columns = &table.mapping.columns;
    let chosen = columns.iter().filter(|column| column.chosen && column.role == Role::Score);
    let chosen = chosen.map(|column| roles::metric_name(&column.name)).collect_vec();
    let preference = |metric: &&str| {
        let usual = roles::usual(metric).filter(|&(role, _)| role == Role::Score);
        let is_chosen = chosen.iter().any(|name| name == metric);
        (!is_chosen, !varying.contains(*metric), usual.map_or(usize::MAX, |(_, rank)| rank))
    };
    let directions = table.metrics().ordered_by_key(preference);
    let directions = directions.map(|name| (name, direction::of_metric(name, columns, options))).collect_vec();
    let metric = |&(name, higher): &(&str, Option<bool>)| Metric {
        higher_is_better: higher.unwrap_or(true),
        ..Metric::mean(name)
    };
    let metrics = directions.iter().map(metric).collect_vec();
    let unknown = directions.iter().filter(|(_, higher)| higher.is_none()).map(|&(name, _)| name).collect_vec();
    let doubt = direction::doubt(&unknown);
    table.mapping.doubts.extend(doubt);

    let layout = Layout::of(&table.sheet, columns).encoded();
    let doubts = table.mapping.doubts.iter().map(Doubt::message);
    let warnings = table.warnings.iter().cloned().chain(doubts).collect_vec();
    let parts = std::mem::take(&mut table.parts);
    let is_one_run = parts.iter().map(|part| &part.run).all_equal();
    let run = |part: Part| {
        // `before.csv` and `after.csv` are two runs even if nothing changed.
        let fingerprint = fingerprint(format!("{} {} {}", table.title(), part.run, part.fingerprint()).as_bytes());
        let Part { run, benchmark, rows, .. } = part;
        // A run of nothing but errors has the metrics of the others.
        let has_failed = rows.scores.is_empty() && (0..rows.len()).any(|row| rows.error(row).is_some());
        let own = metrics.iter().filter(|metric| has_failed || rows.scores.contains_key(&metric.name));
        let mut about = About {
            path: table.file.path.clone(),
            system: match (table.has_siblings, is_one_run) {
                (true, _) => format!("{} · {run}", table.sheet.name),
                (false, true) => String::new(),
                (false, false) => run.clone(),
            },
            benchmark,
            fingerprint,
            metrics: own.cloned().collect(),
            warnings: warnings.clone(),
            cut_short: table.has_lost_rows.then(|| "some rows of its table are unreadable".to_owned()),
            layout: layout.clone(),
            ..About::default()
        };
        // A name may hold slashes of its own; only a local path is cut.
        if run.starts_with(['/', '.', '~']) || run.contains('\\') {
            naming::set_model(&mut about, &run);
        } else {
            about.name = Some(run);
        }
        Run::new(about, &rows)
    };
    parts.into_iter().map(run).collect()
}
