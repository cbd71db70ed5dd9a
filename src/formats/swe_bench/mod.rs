//! SWE-bench: the harness's run reports, folders of instance reports, and submissions to the leaderboard.

mod found;
mod outcomes;
mod text;

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::{Context, JobKind, Probe, Reader, Reading, Record, Survey, naming};
use crate::files::json::fingerprint;
use crate::files::{File, FileId, Result, file_name, folder_of, join};
use crate::run::text::{TextRef, TrialText};
use crate::run::{About, Rows};
use found::{Found, Instance, Lists};
use outcomes::{Evidence, Outcomes};
use text::ReadPredictions;

/// Ids are the same in every subset, so the subsets are groups of one benchmark.
const BENCHMARK: &str = "SWE-bench";
/// Where a submission keeps its lists.
const RESULTS_FOLDER: &str = "results";

pub struct SweBench;

/// The files of one system.
#[derive(Default)]
struct System<'a> {
    path: &'a str,
    name: String,
    /// A run report, or a submission's results.
    lists: Option<(&'a File, &'a Lists)>,
    /// Everything under it belongs to the submission.
    submission: Option<&'a str>,
    /// From `resolved_by_repo.json` or `resolved_by_time.json`.
    total: Option<(&'a File, usize)>,
    instances: Vec<(&'a File, &'a Instance)>,
    predictions: Vec<&'a File>,
}

impl Reader for SweBench {
    const NAME: &str = "SWE-bench";
    const JOBS: &[JobKind] = &[JobKind::of::<ReadPredictions>()];
    type Found = Found;

    fn recognise(probe: &Probe) -> Option<Result<Found>> {
        found::recognise(probe)
    }

    fn plan(found: Vec<(File, Found)>, survey: &Survey) -> Vec<Reading> {
        let systems = systems(&found);
        let subsets = systems.iter().filter_map(|system| system.lists?.1.subset()).unique().collect_vec();
        let mut readings = systems.iter().map(|system| system.reading(&subsets, survey)).collect_vec();
        let used: HashSet<FileId> = readings.iter().flat_map(|reading| &reading.files).copied().collect();
        for (file, found) in found.iter().filter(|(file, _)| !used.contains(&file.id)) {
            let path = file.path.clone();
            readings.push(match found {
                Found::Predictions { .. } => Reading::new([file.id], |context| async move {
                    context
                        .problem(&path, "It holds SWE-bench predictions but no scores. Add the report of their run.");
                }),
                _ => Reading { unneeded: vec![file.id], ..Reading::new([], |_| async {}) },
            });
        }
        readings
    }

    fn describe(record: &Record, text: &mut TrialText) {
        text::describe(record, text);
    }
}

fn systems(found: &[(File, Found)]) -> Vec<System<'_>> {
    let mut systems: Vec<System> = found
        .iter()
        .filter_map(|(file, found)| if let Found::Lists(lists) = found { Some(System::of(file, lists)) } else { None })
        .collect();
    let mut by_folder: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for (file, found) in found {
        if let Found::Instance(instance) = found {
            let has_own_folder = file_name(file.folder()) == instance.id;
            let folder = if has_own_folder { folder_of(file.folder()) } else { file.folder() };
            by_folder.entry(folder).or_default().push((file, instance));
        }
    }
    for (folder, instances) in by_folder {
        // `logs/run_evaluation/<run id>/<model>/` goes with the report `<model>.<run id>.json`.
        let name = match [file_name(folder), file_name(folder_of(folder))] {
            ["", _] => instances[0].0.stem().to_owned(),
            ["logs", above] if !above.is_empty() => above.to_owned(),
            [model, run] if file_name(folder_of(folder_of(folder))) == "run_evaluation" => format!("{model}.{run}"),
            [folder, _] => folder.to_owned(),
        };
        let path = if folder.is_empty() { &instances[0].0.path } else { folder };
        let owners = systems.iter().positions(|system| {
            system.instances.is_empty()
                && (system.holds(instances[0].0) || (system.submission.is_none() && system.name == name))
        });
        match nearest(owners, &systems, path) {
            Some(owner) => systems[owner].instances = instances,
            None => systems.push(System { path, name, instances, ..System::default() }),
        }
    }
    for (file, found) in found {
        match found {
            Found::Total(total) => {
                let is_beside = |system: &&mut System| {
                    system.submission.is_some() && system.lists.is_some_and(|(own, _)| own.folder() == file.folder())
                };
                systems.iter_mut().filter(is_beside).for_each(|system| system.total = Some((file, *total)));
            }
            Found::Predictions { model } => {
                let model = model.replace('/', "__");
                let is_named =
                    |name: &str| name.strip_prefix(&model).is_some_and(|run| run.is_empty() || run.starts_with('.'));
                let only = |is_owner: &dyn Fn(&System) -> bool| systems.iter().positions(is_owner).exactly_one().ok();
                let owner = only(&|system| system.holds(file))
                    .or_else(|| only(&|system| is_named(&system.name)))
                    .or_else(|| only(&|system| folder_of(system.path) == file.folder()));
                owner.into_iter().for_each(|owner| systems[owner].predictions.push(file));
            }
            _ => {}
        }
    }
    systems
}

/// The candidate whose path starts most like `path`.
fn nearest(candidates: impl Iterator<Item = usize>, systems: &[System], path: &str) -> Option<usize> {
    candidates
        .max_by_key(|&system| systems[system].path.split('/').zip(path.split('/')).take_while(|(a, b)| a == b).count())
}

impl<'a> System<'a> {
    fn of(file: &'a File, lists: &'a Lists) -> Self {
        let is_submitted = lists.total.is_none() && file.name() == "results.json";
        let folder = if file_name(file.folder()) == RESULTS_FOLDER { folder_of(file.folder()) } else { file.folder() };
        let submission = is_submitted.then_some(folder);
        let (path, name) = match submission {
            Some("") | None => (file.path.as_str(), file.stem()),
            Some(folder) => (folder, file_name(folder)),
        };
        Self { path, name: name.to_owned(), lists: Some((file, lists)), submission, ..Self::default() }
    }

    fn holds(&self, file: &File) -> bool {
        self.submission.is_some_and(|folder| !folder.is_empty() && file.path.starts_with(&join(folder, "")))
    }

    fn reading(&self, subsets: &[Vec<&str>], survey: &Survey) -> Reading {
        let mut about = About { path: self.path.to_owned(), benchmark: BENCHMARK.to_owned(), ..About::default() };
        naming::set_model(&mut about, &self.name.replacen("__", "/", 1));
        // Two systems can resolve just the same instances, so a copy is known by its name too.
        about.fingerprint = self.lists.map_or(0, |(_, lists)| lists.fingerprint ^ fingerprint(self.name.as_bytes()));
        let lists = self.lists.map(|(_, lists)| lists);
        let evidence = Evidence::new(lists, self.total.map(|(_, total)| total), &self.instances, subsets);
        // Without lists, a report that cannot be read is an instance less.
        let read_reports: HashSet<FileId> = self.instances.iter().map(|(file, _)| file.id).collect();
        let is_lost = |file: &&File| {
            file.name() == "report.json" && folder_of(file.folder()) == self.path && !read_reports.contains(&file.id)
        };
        let lost = if lists.is_none() { survey.tree.under(self.path).filter(is_lost).count() } else { 0 };
        about.cut_short = (lost > 0).then(|| format!("{lost} of its instance reports cannot be read"));
        let mut texts = Rows::default();
        for (file, instance) in &self.instances {
            texts.push(&instance.id, 0).text(TextRef { file: file.id, offset: 0, length: instance.length });
        }
        let own = self.lists.map(|(file, _)| file).into_iter().chain(self.total.map(|(file, _)| file));
        let files = self.instances.iter().map(|&(file, _)| file).chain(self.predictions.iter().copied()).chain(own);
        // The logs and patches beside the instance reports.
        let folders = self.instances.iter().filter(|(file, instance)| file_name(file.folder()) == instance.id);
        let unneeded = folders.flat_map(|(file, _)| survey.tree.under(file.folder())).map(|file| file.id).collect();
        let variant = format!("{} {lost}", evidence.variant());
        let predictions = self.predictions.iter().copied().cloned().collect_vec();
        let start = |context| read(context, about, evidence, texts, predictions);
        Reading { unneeded, variant, ..Reading::new(files.map(|file| file.id), start) }
    }
}

async fn read(context: Context, mut about: About, evidence: Evidence, mut texts: Rows, predictions: Vec<File>) {
    let mut predicted = Rows::default();
    for (file, part) in predictions.iter().map(|file| (file, context.attempt(file, ReadPredictions))).collect_vec() {
        let part = part.await;
        if let Some((_, broken @ 1..)) = part {
            let message = format!("Some lines are no whole prediction ({broken}). Copy it again from its source.");
            context.problem(&file.path, message);
        }
        if evidence.lacks_denominator() && !matches!(part, Some((_, 0))) {
            about.cut_short = Some("some of its predictions are unreadable".to_owned());
        }
        predicted.append(&part.unwrap_or_default().0);
    }
    let outcomes = Outcomes::of(evidence, &predicted);
    texts.append(&predicted);
    context.publish([outcomes.run(about, &texts)]);
}
