//! evalmetry, schema 0.4: lm-eval's scores with what each layer would have predicted. A run is a folder.

mod docs;
mod layers;
mod manifest;
mod steps;

use std::collections::BTreeMap;

use super::lm_eval::records::{self, Dialect};
use super::lm_eval::tasks::Task;
use super::lm_eval::text;
use super::{Context, JobKind, Probe, ReadSteps, Reader, Reading, Record, Survey};
use crate::files::json::Json;
use crate::files::lines::Stretch;
use crate::files::{File, Result, Tree, file_name, folder_of, join};
use crate::run::text::TrialText;
use crate::run::{About, Rows, Run, SUBTASK};
use docs::ReadDocs;
use layers::{ReadShard, Table};
use manifest::Manifest;

const SAMPLES: &str = "samples.jsonl";
/// Tensor dumps and traces, which can be gigabytes, and tables that no curve needs.
const UNNEEDED_FOLDERS: [&str; 6] = ["steps", "attention", "raw", "custom", "custom_collection", "debug"];

pub struct Evalmetry;

impl Reader for Evalmetry {
    const NAME: &str = "evalmetry";
    const JOBS: &[JobKind] = &[JobKind::of::<ReadDocs>(), JobKind::of::<ReadShard>()];
    const STEPS: Option<ReadSteps> = Some(steps::read);
    type Found = Manifest;

    fn skips(file: &File, tree: &Tree) -> bool {
        let is_run = |folder: &str| {
            ["docs", "steps"]
                .iter()
                .any(|table| tree.at(&join(folder, &format!("{table}/part-0000.parquet"))).is_some())
        };
        let mut folders = std::iter::successors(Some(file.folder()), |folder| {
            Some(folder_of(folder)).filter(|above| !above.is_empty())
        });
        (file.name() == SAMPLES && is_run(file.folder()))
            || folders.any(|folder| UNNEEDED_FOLDERS.contains(&file_name(folder)) && is_run(folder_of(folder)))
    }

    fn recognise(probe: &Probe) -> Option<Result<Manifest>> {
        Manifest::recognise(&probe.fields).then(|| Ok(Manifest::read(Json::parse(&probe.text()?)?)))
    }

    fn plan(found: Vec<(File, Manifest)>, survey: &Survey) -> Vec<Reading> {
        // `results.json` is written last, so a crashed run is a folder of shards without one.
        let shards = survey
            .unclaimed()
            .filter(|file| file.name() == "part-0000.parquet" && ["docs", "steps"].contains(&file_name(file.folder())));
        let mut crashed: BTreeMap<&str, &File> = shards.map(|file| (folder_of(file.folder()), file)).collect();
        crashed.retain(|folder, _| !found.iter().any(|(file, _)| file.folder() == *folder));
        let crashed = crashed.into_keys().map(|path| {
            let reason = match survey.tree.at(&join(path, "results.json")) {
                Some(_) => "Its results.json cannot be read.",
                None => "The run did not finish: it has no results.json.",
            };
            let about = About { path: path.to_owned(), excluded: Some(reason.to_owned()), ..About::default() };
            excluded(about, None, &Folder::at(path, survey.tree))
        });
        let runs = found.into_iter().map(|(file, mut manifest)| {
            let folder = Folder::at(file.folder(), survey.tree);
            manifest.about.path = if file.folder().is_empty() { file.path.clone() } else { file.folder().to_owned() };
            if manifest.about.excluded.is_some() {
                return excluded(manifest.about, Some(&file), &folder);
            }
            let files: Vec<_> = folder.inputs().chain([&file]).map(|file| file.id).collect();
            let unneeded = folder.unneeded.iter().map(|file| file.id).collect();
            Reading { unneeded, ..Reading::new(files, |context| read(context, manifest, folder)) }
        });
        crashed.collect::<Vec<_>>().into_iter().chain(runs).collect()
    }

    fn describe(record: &Record, text: &mut TrialText) {
        text::describe(record, text);
    }
}

fn excluded(about: About, manifest: Option<&File>, folder: &Folder) -> Reading {
    let variant = format!("{} {:?}", about.path, about.excluded);
    let publish = |context: Context| async move { context.publish([Run::new(about, &Rows::default())]) };
    let unneeded = folder.inputs().chain(&folder.unneeded).map(|file| file.id).collect();
    Reading { unneeded, variant, ..Reading::new(manifest.map(|file| file.id), publish) }
}

struct Folder {
    path: String,
    samples: Option<File>,
    docs: Vec<File>,
    shards: Vec<(Table, Vec<File>)>,
    unneeded: Vec<File>,
}

impl Folder {
    fn at(path: &str, tree: &Tree) -> Self {
        let table = |name: &str| -> Vec<File> {
            let folder = join(path, name);
            tree.under(&folder)
                .filter(|file| file.folder() == folder && file.has_extension(&["parquet"]))
                .cloned()
                .collect()
        };
        Self {
            path: path.to_owned(),
            samples: tree.at(&join(path, SAMPLES)).cloned(),
            docs: table("docs"),
            shards: Table::ALL.map(|kind| (kind, table(kind.folder()))).into(),
            unneeded: UNNEEDED_FOLDERS.iter().flat_map(|name| tree.under(&join(path, name))).cloned().collect(),
        }
    }

    fn inputs(&self) -> impl Iterator<Item = &File> {
        self.samples.iter().chain(&self.docs).chain(self.shards.iter().flat_map(|(_, files)| files))
    }
}

async fn read(context: Context, mut manifest: Manifest, folder: Folder) {
    let docs: Vec<_> =
        folder.docs.iter().map(|file| context.attempt(file, ReadDocs { graded_by: manifest.graded_by() })).collect();
    let mut graded = Rows::default();
    for shard in docs {
        shard.await.iter().for_each(|rows| graded.append(rows));
    }
    // The small table of verdicts gives a first report, if the verdicts are the metric that the report will use.
    let from_docs = manifest.tasks.runs(&manifest.about, &graded, &[]);
    if !from_docs.is_empty() && from_docs.iter().all(docs::stands_for_primary_metric) {
        context.publish(from_docs);
    }

    let samples =
        folder.samples.as_ref().map(|file| records::read(&context, file, Stretch::covering(file), Dialect::Native));
    let shards = layers::order(&context, &manifest, &folder);
    let mut rows = Rows::default();
    let whole = match samples {
        Some(samples) => samples.await.append_to(&mut rows),
        None => true,
    };
    let tasks: Vec<String> = rows.tags.get(SUBTASK).iter().flat_map(|tasks| tasks.names()).map(str::to_owned).collect();
    tasks.iter().for_each(|task| manifest.tasks.add(Task::named(task)));
    if rows.len() < manifest.records
        && whole
        && let Some(file) = &folder.samples
    {
        let message =
            format!("It holds {} of {} records. Copy it again from its source.", rows.len(), manifest.records);
        context.problem(&file.path, message);
    }
    let short = !rows.is_empty() && (!whole || rows.len() < manifest.records);
    let mut runs = if rows.is_empty() {
        docs::runs_without_samples(&manifest, &graded)
    } else {
        manifest.tasks.runs(&manifest.about, &rows, &[])
    };
    for run in runs.iter_mut().filter(|_| short) {
        run.about.cut_short = Some("some of its records are missing".to_owned());
    }
    drop((rows, graded));
    layers::attach(shards, &manifest, &mut runs).await;
    context.publish(runs);
}
