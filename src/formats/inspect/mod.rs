//! Inspect's logs. One is a task run by a model: a `.json` document, or an `.eval` archive, which is a folder here.

mod header;
mod messages;
mod records;
mod sample;
mod scores;

use std::collections::HashSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Context, JobKind, Probe, Reader, Reading, Record, Survey, naming};
use crate::files::{File, Result, Tree, file_name, folder_of, join};
use crate::order::InOrder;
use crate::run::text::TrialText;
use crate::run::{About, Run};
use header::{Header, ReadHeader};
use records::{ReadDocument, ReadSamples, ReadSummaries, Records};
use scores::{ReadReductions, Reductions};

const HEADER: &str = "header.json";
/// The part of the header that is known at the start. It is all that a killed run has.
const START: &str = "_journal/start.json";
const SUMMARIES: &str = "summaries.json";
const REDUCTIONS: &str = "reductions.json";
/// Lists of the logs in a folder.
const INDEXES: [&str; 3] = ["logs.json", "eval-set.json", "listing.json"];

pub struct Inspect;

#[derive(Serialize, Deserialize)]
pub struct Found {
    /// A retry keeps it.
    task_id: String,
    created: Option<i64>,
    model: String,
}

impl Reader for Inspect {
    const NAME: &str = "Inspect";
    const JOBS: &[JobKind] = &[
        JobKind::of::<ReadHeader>(),
        JobKind::of::<ReadSummaries>(),
        JobKind::of::<ReadReductions>(),
        JobKind::of::<ReadSamples>(),
        JobKind::of::<ReadDocument>(),
    ];
    type Found = Found;

    fn skips(file: &File, tree: &Tree) -> bool {
        let inner = ["/samples/", "/_journal/"].into_iter().flat_map(|part| file.path.match_indices(part));
        let beside = [SUMMARIES, REDUCTIONS].contains(&file.name()).then(|| file.folder());
        let mut folders = inner.map(|(at, _)| &file.path[..at]).chain(beside);
        folders.any(|folder| header_of(folder, tree).is_some_and(|header| header.id != file.id))
    }

    fn recognise(probe: &Probe) -> Option<Result<Found>> {
        let eval = probe.fields.get("eval");
        let model = eval.get("model").string().filter(|_| eval.get("task").is_string())?;
        let created = naming::date(&eval.get("created").display());
        Some(Ok(Found { task_id: eval.get("task_id").display(), created, model }))
    }

    fn plan(found: Vec<(File, Found)>, survey: &Survey) -> Vec<Reading> {
        let attempts = found.iter().into_group_map_by(|(_, log)| (&log.task_id, &log.model));
        let reading = |(file, log): &(File, Found)| {
            let archive = archive_of(file, survey.tree);
            let path = archive.filter(|folder| !folder.is_empty()).unwrap_or(&file.path);
            let newest = attempts[&(&log.task_id, &log.model)].iter().max_by_key(|(_, attempt)| attempt.created);
            let retry = newest.filter(|(_, newest)| !log.task_id.is_empty() && newest.created > log.created);
            let mut reading = match (retry, archive) {
                (Some((retry, _)), _) => replaced(file, path, archive_of(retry, survey.tree).unwrap_or(&retry.path)),
                (None, Some(folder)) => Archive::at(folder, file, survey.tree).reading(path, &log.model),
                (None, None) => {
                    let (file, model) = (file.clone(), log.model.clone());
                    Reading::new([file.id], |context| read_document(context, file, model))
                }
            };
            let members = archive.filter(|folder| !folder.is_empty()).into_iter();
            let indexes = INDEXES.iter().filter_map(|name| survey.tree.at(&join(folder_of(path), name)));
            let belonging = members.flat_map(|folder| survey.tree.under(folder)).chain(indexes);
            reading.unneeded = belonging.map(|file| file.id).collect();
            reading
        };
        let headed: HashSet<&str> = found.iter().filter_map(|(file, _)| archive_of(file, survey.tree)).collect();
        let journals = survey.unclaimed().filter_map(|file| {
            let (folder, name) = file.path.rsplit_once("/_journal/")?;
            (name == "start.json" || name.starts_with("summaries/")).then_some(folder)
        });
        let headless = journals.dedup().filter(|folder| !headed.contains(folder));
        found.iter().map(reading).chain(headless.map(|folder| without_header(folder, survey.tree))).collect()
    }

    fn describe(record: &Record, text: &mut TrialText) {
        sample::describe(record, text);
    }
}

/// The best header of the log that `folder` is, if it is one.
fn header_of<'a>(folder: &str, tree: &'a Tree) -> Option<&'a File> {
    let at = |name| tree.at(&join(folder, name));
    let start = at(START);
    at(HEADER).filter(|_| start.is_some() || at(SUMMARIES).is_some()).or(start)
}

/// The folder that `file` is the header of.
fn archive_of<'a>(file: &'a File, tree: &Tree) -> Option<&'a str> {
    let is_header = |folder: &&str| header_of(folder, tree).is_some_and(|header| header.id == file.id);
    [file.folder(), folder_of(file.folder())].into_iter().find(is_header)
}

/// Its summaries would otherwise pass for a plain table.
fn without_header(folder: &str, tree: &Tree) -> Reading {
    let lists = [SUMMARIES, REDUCTIONS].into_iter().filter_map(|name| tree.at(&join(folder, name)));
    let members = ["_journal", "samples"].into_iter().flat_map(|name| tree.under(&join(folder, name)));
    let (unneeded, path) = (lists.chain(members).map(|file| file.id).collect(), folder.to_owned());
    let report = |context: Context| async move {
        context.problem(&path, "It is an Inspect log whose header cannot be read. Copy it again from its source.");
    };
    Reading { unneeded, variant: folder.to_owned(), ..Reading::new([], report) }
}

fn replaced(file: &File, path: &str, retry: &str) -> Reading {
    let reason = format!("It was retried, and {} replaces it.", file_name(retry));
    let about = About { path: path.to_owned(), excluded: Some(reason.clone()), ..About::default() };
    let publish = |context: Context| async move { context.publish([Run::new(about, &Default::default())]) };
    Reading { variant: reason, ..Reading::new([file.id], publish) }
}

async fn read_document(context: Context, file: File, model: String) {
    let Some((mut header, records, reductions, stopped)) = context.attempt(&file, ReadDocument { model }).await else {
        return;
    };
    header.about.path = file.path.clone();
    if let Some(damage) = stopped {
        context.problem(&file.path, damage);
        header.about.cut_short = Some("its file is damaged".to_owned());
    }
    context.publish([scores::run(&header, &records, &reductions)]);
}

/// The members of an `.eval` that are read.
struct Archive {
    header: File,
    /// Oldest first.
    summaries: Vec<File>,
    reductions: Option<File>,
    samples: Vec<File>,
}

impl Archive {
    fn at(folder: &str, header: &File, tree: &Tree) -> Self {
        let under = |name: &str| tree.under(&join(folder, name)).filter(|file| file.has_extension(&["json"])).cloned();
        let summaries = tree.at(&join(folder, SUMMARIES)).map_or_else(
            || under("_journal/summaries").ordered_by_key(|file| file.stem().parse::<u64>().ok()).collect(),
            |file| vec![file.clone()],
        );
        let reductions = tree.at(&join(folder, REDUCTIONS)).cloned();
        Self { header: header.clone(), summaries, reductions, samples: under("samples").collect() }
    }

    fn reading(self, path: &str, model: &str) -> Reading {
        let files = self.samples.iter().chain(&self.summaries).chain(&self.reductions).chain([&self.header]);
        let (files, path, model) = (files.map(|file| file.id).collect_vec(), path.to_owned(), model.to_owned());
        Reading::new(files, |context| self.read(context, path, model))
    }

    /// The summaries hold the scores in a tenth of the bytes, so they are published before the samples are read.
    async fn read(self, context: Context, path: String, model: String) {
        let header = context.attempt(&self.header, ReadHeader);
        let summarise = |file| context.attempt(file, ReadSummaries { model: model.clone() });
        let summaries = self.summaries.iter().map(summarise).collect_vec();
        let Some(mut header): Option<Header> = header.await else { return };
        header.about.path = path;
        let reductions = self.reductions.as_ref().filter(|_| header.figures.iter().any(|figure| !figure.is_of_means()));
        let reductions = reductions.map(|file| context.attempt(file, ReadReductions));
        let mut records = Records::default();
        for part in summaries {
            records.append(part.await.unwrap_or_default());
        }
        // A first verdict on the mean of the epochs would be replaced by another.
        let headline_is_of_means = header.figures.first().is_none_or(|figure| figure.is_of_means());
        if headline_is_of_means && !records.rows.is_empty() {
            context.publish([scores::run(&header.of_means(), &records, &Reductions::default())]);
        }
        let reductions = futures::future::OptionFuture::from(reductions).await.flatten().unwrap_or_default();
        if !headline_is_of_means && !records.rows.is_empty() {
            context.publish([scores::run(&header, &records, &reductions)]);
        }
        let batches = ReadSamples::covering(self.samples, &model);
        for batch in batches.into_iter().map(|(file, job)| context.attempt(&file, job)).collect_vec() {
            let (samples, problems) = batch.await.unwrap_or_default();
            problems.into_iter().for_each(|problem| context.problem(&problem.path, problem.message));
            records.append(samples);
        }
        context.publish([scores::run(&header, &records, &reductions)]);
    }
}
