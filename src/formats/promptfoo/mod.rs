//! promptfoo's results. A file is a table of tests by columns, and each column, a provider with a prompt, is a run.

mod columns;
mod items;
mod reading;
mod rows;
mod text;

use std::collections::HashMap;

use itertools::Itertools;

use super::{Context, JobKind, Probe, Reader, Reading, Record, Survey};
use crate::files::json::Json;
use crate::files::{File, Result};
use crate::order::InOrder;
use crate::run::text::TrialText;
use items::Items;
use reading::{Eval, ReadDocument, ReadLines, Shape};

/// The benchmark of a file without a description.
const UNNAMED: &str = "promptfoo";

pub struct Promptfoo;

impl Reader for Promptfoo {
    const NAME: &str = "promptfoo";
    const JOBS: &[JobKind] = &[JobKind::of::<ReadDocument>(), JobKind::of::<ReadLines>()];
    type Found = Shape;

    fn recognise(probe: &Probe) -> Option<Result<Shape>> {
        let is_row = |row: Json| ["promptIdx", "testIdx"].iter().all(|name| row.get(name).whole().is_some());
        let (results, config) = (probe.fields.get("results"), probe.fields.get("config"));
        let head = Json::unchecked(probe.head);
        let has_list = |name| results.get(name).is_array();
        // In a large file the head may end before the version, or before the results.
        let is_document = (results.get("version").number().is_some() && (has_list("results") || has_list("prompts")))
            || is_row(results.get("results").at(0))
            || is_row(head.at(0))
            || (!probe.is_whole()
                && results.is_null()
                && ["prompts", "providers"].iter().all(|name| !config.get(name).is_null()));
        // One row can be longer than the head, and its indexes follow the prompt and the grading.

        let is_long_row = !probe.is_whole() && probe.fields.get("gradingResult").get("pass").bool().is_some();
        if is_document {
            return Some(Ok(Shape::Document));
        }
        ((is_row(head) && probe.fields.get("success").bool().is_some()) || is_long_row).then_some(Ok(Shape::Lines))
    }

    /// All files are one reading, since what they have in common decides what their benchmarks are called.
    fn plan(found: Vec<(File, Shape)>, survey: &Survey) -> Vec<Reading> {
        if found.is_empty() {
            return Vec::new();
        }
        // The same eval as a table for display, with rounded scores.
        let tables = found.iter().filter_map(|(file, _)| survey.tree.beside(file, &format!("{}.csv", file.stem())));
        let unneeded = tables.map(|table| table.id).collect();
        let files = found.iter().map(|(file, _)| file.id).collect_vec();
        vec![Reading { unneeded, ..Reading::new(files, |context| read(context, found)) }]
    }

    fn describe(record: &Record, text: &mut TrialText) {
        text::describe(record, text);
    }
}

async fn read(context: Context, files: Vec<(File, Shape)>) {
    let mut evals: Vec<(Eval, Items)> = Vec::new();
    for eval in files.iter().map(|(file, shape)| reading::read(&context, file, *shape)).collect_vec() {
        evals.extend(eval.await.map(|mut eval| {
            let items = items::identify(&mut eval);
            (eval, items)
        }));
    }
    let mut runs = Vec::new();
    for suite in suites(&evals) {
        let descriptions =
            suite.iter().filter_map(|(eval, _)| Some((eval.header.date, eval.header.description.as_ref()?)));
        let benchmark = descriptions.min().map_or(UNNAMED, |(_, earliest)| earliest);
        let regraded = regraded(&suite);
        let warning = (regraded > 0).then(|| {
            format!("The assertions of some tests differ between the files ({regraded}), so a gap may come from the grading.")
        });
        for (eval, items) in suite {
            let warnings = warning.iter().chain(&items.warning).cloned().collect_vec();
            runs.extend(columns::runs(eval, benchmark, &warnings));
        }
    }
    context.publish(runs);
}

/// Files that have most of their tests in common are on one benchmark, whatever their descriptions say.
fn suites(evals: &[(Eval, Items)]) -> Vec<Vec<&(Eval, Items)>> {
    let mut suites: Vec<Vec<&(Eval, Items)>> = Vec::new();
    for eval in evals.iter().ordered_by_key(|(_, items)| std::cmp::Reverse(items.assertions.len())) {
        let own = &eval.1.assertions;
        let shared = |largest: &Items| own.keys().filter(|key| largest.assertions.contains_key(*key)).count();
        match suites.iter_mut().find(|suite| 2 * shared(&suite[0].1) > own.len()) {
            Some(suite) => suite.push(eval),
            None => suites.push(vec![eval]),
        }
    }
    suites
}

/// How many tests are graded differently in different files.
fn regraded(suite: &[&(Eval, Items)]) -> usize {
    let mut first = HashMap::new();
    let all = suite.iter().flat_map(|(_, items)| &items.assertions);
    all.filter(|&(key, assertions)| *first.entry(key).or_insert(assertions) != assertions)
        .unique_by(|(key, _)| *key)
        .count()
}
