//! coder-eval: a run folder with `run.json` and a `task.json` for each attempt. Either is enough, and each variant is
//! a run. The producer's own reports are not read.

mod attempt;
mod setup;
mod text;

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{JobKind, Probe, Reader, Reading, Record, Survey, naming};
use crate::files::json::{Json, fingerprint};
use crate::files::{File, FileId, Result, Tree, file_name, folder_of, join};
use crate::order::InOrder;
use crate::run::details::{Graded, Suite};
use crate::run::text::{TextRef, TrialText};
use crate::run::{About, Metric, Rows, Run, Setting, natural_order};
use attempt::{Attempt, EFFICIENCY, PASS, SCORE, SIMILARITY};

/// Each with its meaning. The primary one comes first.
const METRICS: [(&str, &str); 4] = [
    (PASS, "An attempt passes if every criterion reaches its threshold and no budget is broken."),
    (
        SCORE,
        "The weighted mean of the criteria's scores. An attempt that breaks a budget keeps it, so 100% is not always a pass.",
    ),
    (SIMILARITY, "How close the solution is to the reference, on the tasks that have one."),
    (EFFICIENCY, "Expected commands over actual ones, at most 100%, on the tasks that state a number."),
];
const BY_PRODUCTS: [&str; 10] = [
    "run.md",
    "run.html",
    "experiment.md",
    "experiment.html",
    "variant.md",
    "variant.html",
    "suite.md",
    "task.log",
    "task.html",
    "resume_fingerprint.json",
];

pub struct CoderEval;

#[derive(Serialize, Deserialize)]
pub enum Found {
    Summary(Summary),
    Attempt(Box<Attempt>),
    /// One of the producer's reports.
    Report,
}

/// A `run.json`.
#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    started: Option<i64>,
    /// The run's id and duration.
    facts: Vec<Setting>,
    version: String,
    environment: Vec<Setting>,
    skipped: Vec<Setting>,
    attempts: Vec<Attempt>,
    /// Attempts that it counts, and has no row for.
    lost: usize,
}

/// What was found of one run folder.
#[derive(Default)]
struct Folder {
    files: Vec<FileId>,
    summary: Summary,
    attempts: Vec<Attempt>,
}

impl Folder {
    /// How many attempts are known to have been made, and are in no file that can be read.
    fn lost(&self, path: &str, tree: &Tree) -> usize {
        let is_attempt = |file: &&File| {
            file.name() == "task.json"
                && file_name(file.folder()).parse::<u32>().is_ok()
                && !CoderEval::skips(file, tree)
        };
        let made = match self.summary.attempts.len() + self.summary.lost {
            // The top of the tree may hold other runs too.
            0 if !path.is_empty() => tree.under(path).filter(is_attempt).count(),
            counted => counted,
        };
        made.saturating_sub(self.attempts.len().max(self.summary.attempts.len()))
    }
}

impl Reader for CoderEval {
    const NAME: &str = "coder-eval";
    const JOBS: &[JobKind] = &[];
    type Found = Found;

    /// The agent's own files can have any name. A run that is merely kept below some `artifacts` folder is read.
    fn skips(file: &File, tree: &Tree) -> bool {
        let mut holders = ["/artifacts/", "/.git/"].iter().flat_map(|name| file.path.match_indices(name));
        holders.any(|(end, _)| {
            ["task.json", "task.log"].iter().any(|name| tree.at(&join(&file.path[..end], name)).is_some())
        })
    }

    fn recognise(probe: &Probe) -> Option<Result<Found>> {
        let (file, has) = (probe.source.file, |key: &str| !probe.fields.get(key).is_null());
        file.has_extension(&["json"]).then_some(())?;
        // `framework_version` comes after the results, and so may lie beyond the head.
        if probe.fields.get("task_results").is_array() && (has("framework_version") || has("tasks_run")) {
            return Some(probe.text().and_then(|text| summary(&text, file.id).map(Found::Summary)));
        }
        if has("task_id") && probe.fields.0.iter().any(|(name, _)| name == "final_status") {
            return Some(probe.text().and_then(|text| {
                let record = Json::parse(&text)?.object().unwrap_or_default();
                let replicate = file_name(file.folder()).parse().ok();
                let attempt = Attempt::of_task_file(&record, replicate, TextRef::new(file.id, 0, &text));
                Ok(Found::Attempt(Box::new(attempt)))
            }));
        }
        let is_report = (has("experiment_id") && has("variant_ids"))
            || (has("variant_id") && (has("rows_total") || has("tasks_run")));
        is_report.then_some(Ok(Found::Report))
    }

    fn plan(found: Vec<(File, Found)>, survey: &Survey) -> Vec<Reading> {
        let summarised: HashSet<String> = found
            .iter()
            .filter(|(_, found)| matches!(found, Found::Summary(_)))
            .map(|(file, _)| place(file).to_owned())
            .collect();
        let mut folders: BTreeMap<String, Folder> = BTreeMap::new();
        let mut unneeded = Vec::new();
        for (file, found) in found {
            match found {
                Found::Summary(summary) => {
                    let folder = folders.entry(place(&file).to_owned()).or_default();
                    folder.files.push(file.id);
                    folder.summary = summary;
                }
                Found::Attempt(attempt) => {
                    let folder = folders.entry(root(&file, &attempt, &summarised).to_owned()).or_default();
                    folder.files.push(file.id);
                    folder.attempts.push(*attempt);
                }
                Found::Report => unneeded.push(file.id),
            }
        }
        // `latest` is a link to one of the runs beside it.
        let identity = |folder: &Folder| (folder.summary.started, folder.files.len());
        let is_link = |path: &&String| {
            let twin = |(other, folder): (&String, &Folder)| {
                other != *path && folder_of(other) == folder_of(path) && identity(folder) == identity(&folders[*path])
            };
            file_name(path) == "latest" && folders[*path].summary.started.is_some() && folders.iter().any(twin)
        };
        let links = folders.keys().filter(is_link).cloned().collect_vec();
        let mut readings = Vec::new();
        for (path, folder) in folders {
            let beside = survey
                .tree
                .under(&path)
                .filter(|file| BY_PRODUCTS.contains(&file.name()) || Self::skips(file, survey.tree));
            unneeded.extend(beside.map(|file| file.id));
            if links.contains(&path) {
                unneeded.extend(folder.files);
            } else {
                let (files, lost) = (folder.files.clone(), folder.lost(&path, survey.tree));
                let read = move |context: super::Context| async move { context.publish(runs(&path, folder, lost)) };
                readings.push(Reading { variant: lost.to_string(), ..Reading::new(files, read) });
            }
        }
        readings.push(Reading { unneeded, ..Reading::new([], |_| async {}) });
        readings
    }

    fn describe(record: &Record, text: &mut TrialText) {
        text::describe(&Json::unchecked(record.bytes).object().unwrap_or_default(), text);
    }
}

fn summary(text: &[u8], file: FileId) -> Result<Summary> {
    let run = Json::parse(text)?.object().unwrap_or_default();
    let attempt = |row: Json| {
        let fields = row.object().filter(|fields| !fields.get("task_id").is_null())?;
        Some(Attempt::of_row(&fields, TextRef::within(file, text, row.raw())))
    };
    let skipped = |task: Json| Setting::new(task.get("path").display(), task.get("reason").display());
    let seconds =
        run.get("total_duration_seconds").number().map(|seconds| Setting::new("duration", format!("{seconds:.1} s")));
    let facts =
        [("id", "run_id"), ("started", "start_time")].map(|(name, key)| Setting::new(name, run.get(key).display()));
    let attempts = run.get("task_results").items().filter_map(attempt).collect_vec();
    Ok(Summary {
        lost: (run.get("tasks_run").whole().unwrap_or(0) as usize).saturating_sub(attempts.len()),
        started: run.get("start_time").str().and_then(|date| naming::date(&date)),
        facts: facts.into_iter().chain(seconds).collect(),
        version: run.get("framework_version").display(),
        environment: setup::listed(run.get("environment_info")),
        skipped: run.get("skipped_tasks").items().map(skipped).collect(),
        attempts,
    })
}

/// Summaries that were renamed to lie side by side are runs of their own.
fn place(summary: &File) -> &str {
    if summary.name() == "run.json" { summary.folder() } else { &summary.path }
}

/// The run folder of `<run>/<variant>/<task>/<NN>/task.json`, as far as it was dropped.
fn root<'a>(file: &'a File, attempt: &Attempt, summarised: &HashSet<String>) -> &'a str {
    let above = || std::iter::successors(Some(file.folder()), |folder| (!folder.is_empty()).then(|| folder_of(folder)));
    let by_layout = above().nth(attempt.task.split('/').count() + 2).unwrap_or_default();
    let usual = folder_of(file.folder()).ends_with(&format!("{}/{}", attempt.variant, attempt.task));
    if usual { by_layout } else { above().find(|folder| summarised.contains(*folder)).unwrap_or(by_layout) }
}

fn runs(path: &str, Folder { mut summary, attempts, .. }: Folder, lost: usize) -> Vec<Run> {
    let mut variants: BTreeMap<String, Variant> = BTreeMap::new();
    attempts.into_iter().for_each(|attempt| variants.entry(attempt.variant.clone()).or_default().add(attempt));
    for row in std::mem::take(&mut summary.attempts) {
        variants.entry(row.variant.clone()).or_default().add(row);
    }
    let all = variants.values().flat_map(|variant| variant.attempts.values());
    // Variants run interleaved, so none is the earlier.
    summary.started = summary.started.or(all.filter_map(|attempt| attempt.started).min());
    let mut runs = variants.into_iter().map(|(name, variant)| variant.run(name, path, &summary)).collect_vec();
    for run in runs.iter_mut().filter(|_| lost > 0) {
        run.about.cut_short = Some(format!("{lost} of the attempts in its folder cannot be read"));
    }
    runs
}

#[derive(Default)]
struct Variant {
    attempts: BTreeMap<(String, u32), Attempt>,
    /// Attempts whose status in `run.json` is not that in their `task.json`.
    regraded: usize,
    /// Attempts that name the task and the replicate of another.
    repeated: usize,
}

impl Variant {
    /// Task files come first, and have the last word.
    fn add(&mut self, attempt: Attempt) {
        let mut key = (attempt.task.clone(), attempt.replicate.unwrap_or(0));
        let known = self.attempts.get_mut(&key).filter(|known| known.grading.is_some() && attempt.grading.is_none());
        if let Some(known) = known {
            self.regraded += usize::from(known.status != attempt.status);
            return known.complete(&attempt);
        }
        self.repeated += usize::from(attempt.replicate.is_some() && self.attempts.contains_key(&key));
        while self.attempts.contains_key(&key) {
            key.1 = key.1.wrapping_add(1);
        }
        self.attempts.insert(key, attempt);
    }

    fn run(&self, name: String, path: &str, summary: &Summary) -> Run {
        // In the order that a run keeps its rows in, since suites refer to them by position.
        let in_order = self.attempts.iter().ordered_by(|(a, _), (b, _)| natural_order(&a.0, &b.0).then(a.1.cmp(&b.1)));
        let (mut rows, mut attempts) = (Rows::default(), Vec::new());
        for ((task, trial), attempt) in in_order {
            attempt.fill(rows.push(task, *trial));
            attempts.push(attempt);
        }
        let metrics =
            METRICS.iter().filter(|(name, _)| [PASS, SCORE].contains(name) || rows.scores.contains_key(*name));
        let durations = attempts.iter().filter_map(|attempt| attempt.seconds).flat_map(f64::to_le_bytes).collect_vec();
        let mut about = About {
            path: if path.is_empty() { "run.json" } else { path }.to_owned(),
            name: Some(name.clone()).filter(|name| name != "default"),
            declared_baseline: name == "baseline",
            system: name,
            benchmark: "coder-eval tasks".to_owned(),
            date: summary.started,
            fingerprint: if durations.is_empty() { 0 } else { fingerprint(&durations) },
            prompt_is_treatment: true,
            metrics: metrics.map(|(name, _)| Metric { range: Some((0.0, 1.0)), ..Metric::mean(*name) }).collect(),
            ..About::default()
        };
        let models = attempts
            .iter()
            .map(|attempt| &attempt.model)
            .filter(|model| !model.is_empty())
            .unique()
            .ordered()
            .collect_vec();
        if let [model] = models[..] {
            naming::set_model(&mut about, model);
            about.details.billed_as = vec![naming::without_folders(model).to_owned()];
        } else if !models.is_empty() {
            about.settings.push(Setting::new("models", models.iter().map(|model| file_name(model)).join(", ")));
        }
        describe_setup(&mut about, &attempts, summary);
        (about.details.suites, about.details.private.criteria) = suites(&attempts);
        about.details.meanings = METRICS.map(|(name, meaning)| Setting::new(name, meaning)).into();
        let bare = attempts.iter().filter(|attempt| attempt.grading.is_none()).count();
        let warnings = [
            (self.repeated, "Attempts with the task and the number of another count as further replicates"),
            (bare, "Attempts without their task.json have no criteria, commands or text"),
            (self.regraded, "Where run.json and a task.json disagree about an attempt, the task.json is used"),
        ];
        about
            .warnings
            .extend(warnings.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{what} ({count}).")));
        Run::new(about, &rows)
    }
}

fn describe_setup(about: &mut About, attempts: &[&Attempt], summary: &Summary) {
    let setups = || attempts.iter().map(|attempt| &attempt.setup);
    let agent = setup::merged(setups().map(|setup| &setup.agent));
    let public = agent.iter().filter(|setting| setup::PUBLIC.contains(&setting.name.replace(' ', "_").as_str()));
    about.settings.extend(public.map(|setting| Setting::new(format!("agent {}", setting.name), &setting.value)));
    about.settings.extend((!summary.version.is_empty()).then(|| Setting::new("coder-eval", &summary.version)));
    let environments = std::iter::once(&summary.environment).chain(setups().map(|setup| &setup.environment));
    let sections = [
        ("Agent settings", agent),
        ("Installed tools", setup::merged(setups().map(|setup| &setup.tools))),
        ("Environment", setup::merged(environments)),
        ("Run", summary.facts.clone()),
    ];
    about.details.private.setup = sections.map(|(title, settings)| (title.to_owned(), settings)).into();
    about.details.private.skipped = summary.skipped.clone();
}

/// The suites, and the descriptions of each one's criteria. `attempts` are in the order of the rows.
fn suites(attempts: &[&Attempt]) -> (Vec<Suite>, Vec<Vec<String>>) {
    let members = attempts.iter().enumerate().filter_map(|(row, attempt)| Some((attempt.suite.as_ref()?, row)));
    let suite = |(name, rows): (&String, Vec<usize>)| {
        let grading = |row: usize| attempts[row].grading.as_ref();
        let declared = rows.iter().find_map(|&row| grading(row)).map(|grading| grading.criteria.clone());
        let (criteria, descriptions) = declared.into_iter().flatten().unzip();
        let trials = rows.iter().map(|&row| Graded { row, grades: grading(row).map(|grading| grading.grades.clone()) });
        (Suite { name: name.clone(), metric: SCORE.to_owned(), criteria, trials: trials.collect() }, descriptions)
    };
    members.into_group_map().into_iter().ordered().map(suite).unzip()
}
