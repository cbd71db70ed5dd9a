//! EleutherAI's lm-evaluation-harness, from 0.3 on. A run is a results file and the samples files with its stamp.

pub(super) mod gold;
pub(super) mod records;
mod results;
pub(super) mod tasks;
pub(super) mod text;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::Itertools;
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::{Context, JobKind, Probe, Reader, Reading, Record, Survey, naming};
use crate::files::json::{Json, fingerprint};
use crate::files::lines::Stretch;
use crate::files::{File, Result, Tree, file_name};
use crate::run::secrets::{names_secret, without_keys};
use crate::run::text::TrialText;
use crate::run::{About, Rows, Setting};
use records::{Dialect, ReadRecords};
use results::Results;
use tasks::{Task, Tasks};

pub struct LmEval;

#[derive(Serialize, Deserialize)]
pub enum Found {
    Results(Box<Results>),
    /// Samples under a name without a stamp, as 0.4.2 wrote them.
    Samples,
}

impl Reader for LmEval {
    const NAME: &str = "lm-eval";
    const JOBS: &[JobKind] = &[JobKind::of::<ReadRecords>()];
    type Found = Found;

    fn skips(file: &File, _: &Tree) -> bool {
        stamped_task(file).is_some()
    }

    fn recognise(probe: &Probe) -> Option<Result<Found>> {
        if Results::recognise(&probe.fields) {
            return Some(
                probe.text().and_then(|text| Ok(Found::Results(Box::new(Results::read(Json::parse(&text)?)?)))),
            );
        }
        let head = Json::unchecked(probe.head);
        records::is_record(if head.is_array() { head.at(0) } else { head }).then_some(Ok(Found::Samples))
    }

    fn plan(found: Vec<(File, Found)>, survey: &Survey) -> Vec<Reading> {
        let mut samples: Vec<File> = survey.unclaimed().filter(|file| stamped_task(file).is_some()).cloned().collect();
        let mut invocations = Vec::new();
        for (file, found) in found {
            match found {
                Found::Results(results) => {
                    invocations.push(Invocation { file: Some(file), results: *results, samples: Vec::new() })
                }
                Found::Samples => samples.push(file),
            }
        }
        let mut orphans: BTreeMap<(String, String), Vec<(String, File)>> = BTreeMap::new();
        // Stamped samples go with results of their stamp, or with unstamped ones in their folder. No others need asking.
        let results = invocations.iter().filter_map(|invocation| invocation.file.as_ref());
        let by_mark = results.map(|file| stamp(file).unwrap_or(file.folder()).to_owned()).zip(0..).into_group_map();
        for file in samples {
            let asked: Vec<usize> = match stamped_task(&file).and(stamp(&file)) {
                Some(own) => {
                    [own, file.folder()].iter().filter_map(|&mark| by_mark.get(mark)).flatten().copied().collect()
                }
                None => (0..invocations.len()).collect(),
            };
            let owners = asked.into_iter().filter_map(|index| Some((invocations[index].claim(&file)?, index)));
            match owners.min() {
                Some(((_, task), index)) => invocations[index].samples.push((task, file)),
                None => {
                    let key = (file.folder().to_owned(), stamp(&file).unwrap_or(file.stem()).to_owned());
                    let task = stamped_task(&file).unwrap_or_else(|| unstamped_task(file.stem(), &invocations));
                    orphans.entry(key).or_default().push((task.to_owned(), file));
                }
            }
        }
        let without_results: Vec<_> =
            orphans.into_values().map(|samples| Invocation::of_samples(samples, &invocations)).collect();
        invocations.into_iter().chain(without_results).map(Invocation::reading).collect()
    }

    fn describe(record: &Record, text: &mut TrialText) {
        text::describe(record, text);
    }
}

/// `2025-09-09T13-31-53.431753`, with no fraction when that is zero.
fn stamp(file: &File) -> Option<&str> {
    static STAMP: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(\.\d{6})?").ok());
    Some(STAMP.as_ref()?.find_iter(file.name()).last()?.as_str())
}

/// The task in `samples_<task>_<stamp>.jsonl`. Builds of June 2024 wrote `.json`.
fn stamped_task(file: &File) -> Option<&str> {
    let rest = file.name().strip_prefix("samples_").filter(|_| file.has_extension(&["jsonl", "json"]))?;
    rest[..rest.rfind(stamp(file)?)?].strip_suffix('_')
}

/// The task in 0.4.2's `<model_args>_<task>`, where `=` and `/` are `__`. The arguments can hold paths and keys, and
/// nothing marks their end, so unless another run has the task this errs towards too little of it.
fn unstamped_task<'a>(stem: &'a str, others: &[Invocation]) -> &'a str {
    let Some((before, tail)) = stem.rsplit_once("__") else { return stem.trim_start_matches('_') };
    let mut endings = tail.match_indices('_').map(|(at, _)| &tail[at + 1..]);
    let known = endings.clone().find(|task| others.iter().any(|other| other.results.tasks.get(task).is_some()));
    let argument = before.rsplit(',').next().unwrap_or(before);
    let ends_in_key = names_secret(argument.split("__").next().unwrap_or(argument)) || without_keys(tail) != tail;
    known.or_else(|| if ends_in_key { endings.next_back() } else { endings.next() }).unwrap_or(tail)
}

/// The model among the arguments in such a name.
fn unstamped_model(arguments: &str) -> Option<String> {
    let value = |name: &str| arguments.split(',').find_map(|argument| argument.strip_prefix(name)?.strip_prefix("__"));
    tasks::MODEL_ARGUMENTS.into_iter().find_map(value).map(|model| model.trim_end_matches('_').replace("__", "/"))
}

/// One call of lm-eval.
struct Invocation {
    file: Option<File>,
    results: Results,
    /// With the task of each.
    samples: Vec<(String, File)>,
}

impl Invocation {
    /// If the samples can be this invocation's: how loose the match is, and their task.
    fn claim(&self, samples: &File) -> Option<(u8, String)> {
        let file = self.file.as_ref()?;
        let beside = file.folder() == samples.folder();
        let Some(task) = stamped_task(samples) else {
            // 0.4.2 lets several models write into one folder, and each overwrites the results of the last.
            let task = samples.stem().strip_prefix(&self.results.samples_prefix)?.strip_prefix('_')?;
            return (beside && self.results.tasks.get(task).is_some()).then(|| (0, task.to_owned()));
        };
        self.results.tasks.get(task)?;
        let looseness = match (stamp(file), stamp(samples)?) {
            (Some(own), theirs) if own == theirs && beside => 0,
            // Dropped apart. Microseconds do not repeat by chance.
            (Some(own), theirs) if own == theirs && own.contains('.') => 1,
            // A renamed results file: the stamp is when the run ended, in a zone that is not recorded.
            (None, theirs) if beside && self.results.ended_at(stamp_date(theirs)?) => 2,
            _ => return None,
        };
        Some((looseness, task.to_owned()))
    }

    /// Samples name neither their model nor their group. Their path and the other results files stand in.
    fn of_samples(samples: Vec<(String, File)>, others: &[Self]) -> Self {
        let (first_task, first) = &samples[0];
        let mut about = About { date: stamp(first).and_then(stamp_date), ..About::default() };
        let arguments = first.stem().strip_suffix(first_task.as_str()).filter(|rest| rest.contains("__"));
        match (arguments.and_then(unstamped_model), file_name(first.folder())) {
            (Some(model), _) => naming::set_model(&mut about, &model),
            (None, "") => about.name = Some(stamp(first).unwrap_or(first_task).to_owned()),
            (None, folder) => naming::set_model(&mut about, &folder.replace("__", "/")),
        }
        // Otherwise the file's name would be used to tell two runs apart.
        let hash = arguments.map(|arguments| naming::brief_hash(fingerprint(arguments.as_bytes())));
        about.variant.extend(hash.map(|hash| Setting::new("arguments", hash)));
        about.fingerprint = fingerprint(
            samples.iter().map(|(_, file)| format!("{} {}", file.name(), file.size)).collect::<String>().as_bytes(),
        );
        about.warnings.push(
            "It has no results file, so its settings are unknown and nothing shows whether it is whole.".to_owned(),
        );
        let mut tasks = Tasks::default();
        for (task, _) in &samples {
            let mut child = task.as_str();
            tasks.add(Task::named(child));
            let family = others.iter().map(|other| &other.results.tasks).find(|tasks| tasks.parent(child).is_some());
            while let Some(parent) =
                family.and_then(|family| family.parent(child)).filter(|parent| !parent.figures.is_empty())
            {
                if !tasks.adopt(&parent.name, child) {
                    break;
                }
                child = &parent.name;
            }
        }
        Self { file: None, results: Results { about, tasks, ..Results::default() }, samples }
    }

    fn reading(self) -> Reading {
        let files: Vec<_> =
            self.file.iter().chain(self.samples.iter().map(|(_, file)| file)).map(|file| file.id).collect();
        let variant = self.results.tasks.benchmarks().iter().map(|task| task.name.as_str()).collect();
        Reading { variant, ..Reading::new(files, |context| self.read(context)) }
    }

    async fn read(self, context: Context) {
        let Self { file, results, samples } = self;
        let mut about = results.about;
        about.path =
            file.as_ref().or(samples.first().map(|(_, file)| file)).map(|file| file.path.clone()).unwrap_or_default();
        let ordered: Vec<_> = samples
            .iter()
            .map(|(task, file)| {
                let filters = results.tasks.get(task).map(|task| task.filters.clone()).unwrap_or_default();
                // Up to 0.4.5 only a record's place in the whole file tells its filter, and 0.4.2 wrote one list.
                let in_parts = stamp(file).is_some()
                    && file.has_extension(&["jsonl"])
                    && (results.names_filters || filters.len() == 1);
                let stretches = if in_parts { Stretch::covering(file) } else { vec![Stretch::WHOLE] };
                (task, file, records::read(&context, file, stretches, Dialect::Logged { task: task.clone(), filters }))
            })
            .collect();
        let mut rows = Rows::default();
        let mut damaged = Vec::new();
        for (task, file, reading) in ordered {
            let before = rows.len();
            let (is_intact, count) = (reading.await.append_to(&mut rows), rows.len() - before);
            // The filters follow one another, so a file can have every item and still end early.
            let planned = results.tasks.get(task).and_then(|task| Some((task.planned?, task.filters.len())));
            let lacking = planned.filter(|&(items, filters)| (items..items.saturating_mul(filters)).contains(&count));
            if let Some((items, filters)) = lacking.filter(|_| is_intact) {
                let held = format!("It holds {count} records for {items} items under {filters} filters");
                context.problem(&file.path, format!("{held}. Copy it again from its source."));
            }
            if !is_intact || lacking.is_some() {
                damaged.push(task.clone());
            }
        }
        let runs = results.tasks.runs(&about, &rows, &damaged);
        for run in runs.iter().filter(|run| run.about.cut_short.as_deref() != Some(tasks::UNREADABLE)) {
            if let Some(shortfall) = run.shortfall() {
                context.problem(
                    &about.path,
                    format!(
                        "Its samples of {} hold only {shortfall}. Add the whole samples files.",
                        run.about.benchmark
                    ),
                );
            }
        }
        context.publish(runs);
    }
}

fn stamp_date(stamp: &str) -> Option<i64> {
    let (day, time) = stamp.split_once('T')?;
    naming::date(&format!("{day}T{}", time.replace('-', ":")))
}
