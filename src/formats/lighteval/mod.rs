//! lighteval: a results file for each run, and with `--save-details` a Parquet file for each of its tasks.

mod benchmarks;
mod details;
mod results;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::Itertools;
use regex_lite::Regex;

use super::jobs::decode;
use super::{Context, JobKind, Probe, Reader, Reading, Record, Survey, naming};
use crate::files::{File, Result, Source, folder_of};
use crate::run::text::{TextRef, TrialText};
use crate::run::{About, Run};
use benchmarks::Scored;
use details::ReadDetails;
use results::{ReadResults, Task};

pub struct Lighteval;

impl Reader for Lighteval {
    const NAME: &str = "lighteval";
    const JOBS: &[JobKind] = &[JobKind::of::<ReadResults>(), JobKind::of::<ReadDetails>()];
    /// The model's name.
    type Found = String;

    fn recognise(probe: &Probe) -> Option<Result<String>> {
        let general = probe.fields.get("config_general");
        general.fields().any(|(name, _)| name == "lighteval_sha").then(|| Ok(general.get("model_name").display()))
    }

    fn plan(found: Vec<(File, String)>, survey: &Survey) -> Vec<Reading> {
        // By the time that joins them to their results, and by folder, since a run may have been copied.
        let mut details: BTreeMap<(&str, &str), Vec<File>> = BTreeMap::new();
        for file in survey.unclaimed().filter(|file| file.has_extension(&["parquet"])) {
            if let Some((_, time)) = task_and_time(file) {
                details.entry((time, file.folder())).or_default().push(file.clone());
            }
        }
        let mut readings = Vec::new();
        let mut start = |results: Option<File>, details: Vec<File>| {
            let ids = details.iter().chain(&results).map(|file| file.id).collect_vec();
            readings.push(Reading::new(ids, |context| read(context, results, details)));
        };
        let mut renamed = Vec::new();
        for (file, model) in &found {
            let Some(time) = time_at_end(file.stem()) else {
                renamed.push((file, model));
                continue;
            };
            let shared = |folder: &str| folder.split('/').zip(file.path.split('/')).take_while(|(a, b)| a == b).count();
            let nearest = details.keys().filter(|key| key.0 == time).max_by_key(|key| shared(key.1)).copied();
            start(Some(file.clone()), nearest.and_then(|key| details.remove(&key)).unwrap_or_default());
        }
        // Without the time in its name, a results file has the details of its model if nothing else could be meant.
        for &(file, model) in &renamed {
            let is_alone = renamed.iter().filter(|(_, other)| *other == model).count() == 1;
            let own = details.keys().filter(|key| is_alone && model_of(key.1) == Some(model.trim_matches('/')));
            let own = own.copied().exactly_one().ok();
            start(Some(file.clone()), own.and_then(|key| details.remove(&key)).unwrap_or_default());
        }
        details.into_values().for_each(|files| start(None, files));
        readings
    }

    fn fetch(source: &Source, _: &Run, records: &[TextRef], each: &mut dyn FnMut(usize, &[u8])) -> Result<()> {
        details::fetch(source, records, each)
    }

    fn describe(record: &Record, text: &mut TrialText) {
        *text = decode(record.bytes).unwrap_or_default();
    }
}

/// `2025-09-26T18-27-15.626626`, after the last underscore.
fn time_at_end(stem: &str) -> Option<&str> {
    static TIME: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"^\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(\.\d+)?$").ok());
    stem.rsplit('_').next().filter(|end| TIME.as_ref().is_some_and(|time| time.is_match(end)))
}

fn task_and_time(file: &File) -> Option<(&str, &str)> {
    let (task, _) = file.stem().strip_prefix("details_")?.rsplit_once('_')?;
    Some((task, time_at_end(file.stem())?))
}

/// From `details/<model>/<time>`, where the model may be several folders deep.
fn model_of(folder: &str) -> Option<&str> {
    let model = folder_of(folder);
    model.rsplit_once("/details/").map(|(_, model)| model).or(model.strip_prefix("details/"))
}

/// Windows forbids `|` and `:`, so they arrive as other signs, as escapes or not at all.
fn letters(task: &str) -> String {
    task.replace("%7C", "").replace("%3A", "").chars().filter(|letter| letter.is_alphanumeric()).collect()
}

async fn read(context: Context, results: Option<File>, details: Vec<File>) {
    let mut known = None;
    if let Some(file) = &results {
        known = context
            .attempt(file, ReadResults)
            .await
            .map(|(about, tasks)| (About { path: file.path.clone(), ..about }, tasks));
    }
    let Some((mut about, tasks)) = known.or_else(|| Some((without_results(details.first()?), Vec::new()))) else {
        return;
    };
    let time = results.iter().chain(&details).find_map(|file| time_at_end(file.stem()));
    about.date = time
        .and_then(|time| time.split_once('T'))
        .and_then(|(day, hour)| naming::date(&format!("{day}T{}", hour.replace('-', ":"))));

    let mut tasks = tasks.into_iter().map(|task| Scored { task, rows: None }).collect_vec();
    let mut orders = Vec::new();
    for file in &details {
        let Some((key, _)) = task_and_time(file) else { continue };
        let exact = tasks.iter().position(|scored| scored.task.key == key);
        let altered = || tasks.iter().positions(|scored| letters(&scored.task.key) == letters(key)).exactly_one().ok();
        let index = exact.or_else(altered).unwrap_or_else(|| {
            tasks.push(Scored { task: Task { key: key.to_owned(), ..Task::default() }, rows: None });
            tasks.len() - 1
        });
        orders.push((index, context.attempt(file, ReadDetails { task: tasks[index].task.name().to_owned() })));
    }
    for (index, order) in orders {
        tasks[index].rows = order.await;
    }
    tasks.retain(|scored| scored.rows.is_some() || !scored.task.figures.is_empty());
    context.publish(benchmarks::runs(&about, tasks));
}

fn without_results(details: &File) -> About {
    let time = time_at_end(details.stem()).unwrap_or_default();
    let path = if details.folder().ends_with(time) {
        details.folder().to_owned()
    } else {
        crate::files::join(details.folder(), time)
    };
    let mut about = About { path, ..About::default() };
    naming::set_model(&mut about, model_of(details.folder()).unwrap_or_default());
    about.warnings.push("Without its results file, its scores cannot be checked against lighteval's own.".to_owned());
    about
}
