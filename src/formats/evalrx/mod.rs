//! evalrx: case batches, the saved results of its analyzers, and logged runs, joined by case.

mod cases;
mod log;
mod results;

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Context, JobKind, Probe, Reader, Reading, Record, Survey, naming};
use crate::files::json::Json;
use crate::files::{File, Result, file_name, folder_of, join};
use crate::order::PutInOrder;
use crate::run::text::TrialText;
use crate::run::{About, Metric, Rows, Run};
use cases::{Cases, Container, ReadCases};
use log::ReadLog;
use results::{Analysis, Analyzer, ReadResult};

/// evalrx does not name its data sets. Runs on other cases are told apart by their items.
const BENCHMARK: &str = "evalrx cases";
const METRIC: &str = "pass";

pub struct Evalrx;

#[derive(Serialize, Deserialize)]
pub enum Found {
    Cases(Container),
    Result {
        analyzer: Analyzer,
        model: String,
    },
    /// The first stage's log, with the results and the model's calls.
    Log,
    /// The result of an analyzer that no view uses, or a copy of the logs for another tool.
    Byproduct,
}

impl Reader for Evalrx {
    const NAME: &str = "evalrx";
    const JOBS: &[JobKind] = &[JobKind::of::<ReadCases>(), JobKind::of::<ReadResult>(), JobKind::of::<ReadLog>()];
    type Found = Found;

    fn recognise(probe: &Probe) -> Option<Result<Found>> {
        let (field, head) = (|key: &str| probe.fields.get(key), Json::unchecked(probe.head));
        let found = if field("analyzer").is_string() && field("findings").is_object() {
            let model = field("model").display();
            Analyzer::named(&field("analyzer").display())
                .map_or(Found::Byproduct, |analyzer| Found::Result { analyzer, model })
        } else if field("trace_id").is_string() && field("run_start").is_object() {
            Found::Cases(Container::Run)
        } else if field("model_calls").at(0).get("analyzer").is_string()
            || field("probe").at(0).get("analyzers").is_array()
        {
            Found::Log
        } else if field("trace").get("name").str().is_some_and(|name| name.starts_with("EvalRX")) {
            Found::Byproduct
        } else if cases::is_case(head.at(0)) {
            Found::Cases(Container::List)
        } else {
            cases::is_case(head).then_some(Found::Cases(Container::Lines))?
        };
        Some(Ok(found))
    }

    fn plan(found: Vec<(File, Found)>, survey: &Survey) -> Vec<Reading> {
        let mut unneeded = Vec::new();
        let mut logged: BTreeMap<String, Parts> = BTreeMap::new();
        let mut saved: BTreeMap<String, (Vec<Parts>, Vec<Parts>)> = BTreeMap::new();
        for (file, found) in found {
            let folder = file.folder().to_owned();
            match found {
                Found::Byproduct => unneeded.push(file.id),
                Found::Log
                    if file.name() == "log.json" && file_name(&folder) != "M1" && stage_number(&folder).is_some() =>
                {
                    unneeded.push(file.id)
                }
                Found::Log => {
                    let home = if stage_number(&folder).is_some() { folder_of(&folder) } else { &folder };
                    let key = if file.name() == "log.json" { join(home, "run.json") } else { file.path.clone() };
                    logged.entry(key).or_default().log = Some(file);
                }
                Found::Cases(Container::Run) => {
                    let stages = (1..=5).filter_map(|stage| survey.tree.beside(&file, &format!("M{stage}/log.json")));
                    // A first stage that cannot be recognised, and is more than `{}`, is damaged and must be reported.
                    unneeded.extend(
                        stages.filter(|log| log.size < 8 || stage_number(log.folder()) != Some(1)).map(|log| log.id),
                    );
                    logged.entry(file.path.clone()).or_default().cases = Some((file.clone(), Container::Run));
                }
                Found::Cases(container) => saved
                    .entry(folder)
                    .or_default()
                    .0
                    .push(Parts { cases: Some((file, container)), ..Parts::default() }),
                Found::Result { analyzer, model } => {
                    let systems = &mut saved.entry(folder).or_default().1;
                    let is_open = |parts: &&mut Parts| {
                        parts.model == model && parts.results.iter().all(|(_, own)| *own != analyzer)
                    };
                    match systems.iter_mut().find(is_open) {
                        Some(parts) => parts.results.push((file, analyzer)),
                        None => systems.push(Parts { model, results: vec![(file, analyzer)], ..Parts::default() }),
                    }
                }
            }
        }
        let mut runs = logged.into_values().collect_vec();
        for (mut batches, mut systems) in saved.into_values() {
            // A batch holds one model's outputs and does not say whose, so it joins only where there is no choice.
            if let ([_], [system]) = (&batches[..], &mut systems[..]) {
                system.cases = batches.pop().and_then(|batch| batch.cases);
            }
            runs.extend(batches.into_iter().chain(systems));
        }
        let sharing = runs.iter().map(|parts| parts.folder().to_owned()).counts();
        let reading = |parts: Parts| {
            let own_folder = !parts.folder().is_empty() && sharing[parts.folder()] == 1;
            let first = || parts.files().next().map(|file| file.path.clone()).unwrap_or_default();
            let path = if own_folder { parts.folder().to_owned() } else { first() };
            let files = parts.files().map(|file| file.id).collect_vec();
            Reading { variant: path.clone(), ..Reading::new(files, |context| read(context, parts, path)) }
        };
        runs.into_iter().map(reading).chain([Reading { unneeded, ..Reading::new([], |_| async {}) }]).collect()
    }

    fn describe(record: &Record, text: &mut TrialText) {
        let record = Json::unchecked(record.bytes);
        if record.get("analyzer").is_null() { cases::describe(record, text) } else { log::describe(record, text) }
    }
}

/// Of a folder called `M1` to `M5`.
fn stage_number(folder: &str) -> Option<u8> {
    file_name(folder).strip_prefix('M')?.parse().ok().filter(|number| (1..=5).contains(number))
}

/// The files of one run.
#[derive(Default)]
struct Parts {
    model: String,
    cases: Option<(File, Container)>,
    results: Vec<(File, Analyzer)>,
    log: Option<File>,
}

impl Parts {
    fn files(&self) -> impl Iterator<Item = &File> {
        self.cases.iter().map(|(file, _)| file).chain(self.results.iter().map(|(file, _)| file)).chain(&self.log)
    }

    fn folder(&self) -> &str {
        self.files().next().map_or("", File::folder)
    }
}

async fn read(context: Context, parts: Parts, path: String) {
    let results = parts.results.iter().map(|(file, _)| context.attempt(file, ReadResult)).collect_vec();
    let mut cases = match &parts.cases {
        Some((file, container)) => cases::read(&context, file, *container).await,
        None => Cases::default(),
    };
    let mut analyses = futures::future::join_all(results).await.into_iter().flatten().collect_vec();
    let mut rows = Rows::default();
    if let Some(file) = &parts.log
        && let Some(log) = context.attempt(file, ReadLog(std::mem::take(&mut cases.questions))).await
    {
        (analyses, rows) = (log.analyses, log.calls);
    }
    let contradictions = contradictions(&cases.rows, &analyses);
    if let Some((file, _)) = parts.cases.as_ref().filter(|_| contradictions > 0) {
        let message = format!(
            "Its labels contradict the calibration result beside it on {contradictions} of its cases, so it was left out. Keep each run's files in a folder of their own."
        );
        context.problem(&file.path, message);
        cases = Cases::default();
    }
    if !(cases.rows.is_empty() && analyses.is_empty()) {
        context.publish([assemble(cases, analyses, rows, path)]);
    }
}

fn contradictions(cases: &Rows, analyses: &[Analysis]) -> usize {
    let Some(Analysis { scores, .. }) = analyses.iter().find(|analysis| analysis.analyzer == Analyzer::Calibration)
    else {
        return 0;
    };
    let labels: HashMap<&str, _> = (0..scores.len()).map(|row| (scores.key(row), scores.score(METRIC, row))).collect();
    let differs = |&row: &usize| {
        cases.score(METRIC, row).zip(labels.get(cases.key(row)).copied().flatten()).is_some_and(|(a, b)| a != b)
    };
    (0..cases.len()).filter(differs).count()
}

fn assemble(cases: Cases, mut analyses: Vec<Analysis>, mut rows: Rows, path: String) -> Run {
    analyses.order_by_key(|analysis| analysis.analyzer);
    let mut about = About { benchmark: BENCHMARK.to_owned(), path, ..cases.about };
    if let Some(first) = analyses.first() {
        name(&mut about, &first.model);
    }
    if about.model.is_none() {
        about.name = Some(file_name(&about.path).trim_end_matches(".jsonl").trim_end_matches(".json").to_owned());
    }
    if rows.is_empty() {
        rows = cases.rows
    } else {
        rows.append(&cases.rows)
    }
    for analysis in analyses {
        // Without labels, the most telling result stands in for a score.
        if rows.scores.is_empty() {
            rows.append(&analysis.scores);
        }
        rows.append(&analysis.rows);
        about.fingerprint ^= analysis.about.fingerprint;
        about.findings.extend(analysis.about.findings);
        about.settings.extend(analysis.about.settings);
        about.warnings.extend(analysis.about.warnings);
    }
    let metrics = rows.scores.keys().map(String::as_str).pad_using(1, |_| METRIC);
    about.metrics = metrics.map(|name| Metric { range: Some((0.0, 1.0)), ..Metric::mean(name) }).collect();
    Run::new(about, &rows)
}

/// A model is recorded as Python shows it: `ApiModel('org/name')`.
fn name(about: &mut About, model: &str) {
    let quoted = model.split(['\'', '"']).nth(1).filter(|quoted| !quoted.is_empty());
    about.variant.clear();
    naming::set_model(about, quoted.unwrap_or(model));
}
