//! lm-eval's tree of groups and tasks, with their figures, and how it becomes one run for each benchmark.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::records::{LOG_LIKELIHOOD, PASSAGE, metric_name, task_of};
use crate::files::json::Json;
use crate::formats::naming::{last_part, short_hash};
use crate::order::InOrder;
use crate::run::{About, Aggregate, Metric, Named, Rows, Run, SUBTASK, Setting, Subtask};

/// Whatever runs lm-eval's evaluator numbers and hashes its items alike.
pub const FAMILY: &str = "lm-eval";

/// Those that name the model, in order of preference.
pub const MODEL_ARGUMENTS: [&str; 6] = ["peft", "delta", "pretrained", "model", "path", "engine"];
pub const UNREADABLE: &str = "some of its records are unreadable";

/// In order of preference as the primary metric. Each is a plain mean of item scores.
const ACCURACIES: [&str; 5] = ["acc", "exact_match", "acc_norm", "acc_bytes", "acc_mutual_info"];
const LOWER_IS_BETTER: [&str; 8] =
    ["perplexity", "ppl", "word_perplexity", "byte_perplexity", "bits_per_byte", "brier_score", "ter", "wer"];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Task {
    pub name: String,
    pub children: Vec<String>,
    /// By our name for the metric, which includes the filter.
    pub figures: Vec<(String, f64)>,
    pub planned: Option<usize>,
    /// Whether a limit left items out, where the file says.
    pub limited: Option<bool>,
    pub shots: Option<u64>,
    /// The primary one first.
    pub filters: Vec<String>,
    /// Whether higher is better, by metric.
    pub directions: Vec<(String, bool)>,
    /// Whether it is declared a mean, by metric.
    pub aggregations: Vec<(String, bool)>,
    pub primary: Option<String>,
    pub settings: Vec<Setting>,
}

impl Task {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tasks {
    tasks: Named<Task>,
    parents: Named<String>,
}

impl Tasks {
    /// From the `results` block. Its keys are `<metric>,<filter>`, or only the metric up to 0.3.
    pub fn from_results(results: Json) -> Self {
        let mut tasks = Self::default();
        for (name, row) in results.fields() {
            let figures = row.fields().filter_map(|(key, value)| {
                let (metric, filter) = key.split_once(',').unwrap_or((&key, "none"));
                let is_figure = !metric.ends_with("_stderr") && !["sample_len", "samples"].contains(&metric);
                Some((metric_name(metric, filter).into_owned(), value.number().filter(|_| is_figure)?))
            });
            let planned = row.get("sample_len").whole().map(|count| count as usize);
            tasks.add(Task { figures: figures.collect(), planned, ..Task::named(&name) });
        }
        tasks
    }

    pub fn add(&mut self, task: Task) {
        self.tasks.entry(task.name.clone()).or_insert(task);
    }

    pub fn get(&self, name: &str) -> Option<&Task> {
        self.tasks.get(name)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Task> {
        self.tasks.values_mut()
    }

    pub fn remove(&mut self, unwanted: impl Fn(&Task) -> bool) {
        self.tasks.retain(|_, task| !unwanted(task));
    }

    pub fn parent(&self, child: &str) -> Option<&Task> {
        self.get(self.parents.get(child)?)
    }

    /// Puts `child` into `group`, unless it is in one already or that would close a circle.
    pub fn adopt(&mut self, group: &str, child: &str) -> bool {
        let mut ancestors = std::iter::successors(Some(group), |name| self.parents.get(*name).map(String::as_str));
        if self.parents.contains_key(child) || ancestors.any(|ancestor| ancestor == child) {
            return false;
        }
        self.add(Task::named(child));
        self.parents.insert(child.to_owned(), group.to_owned());
        self.tasks.entry(group.to_owned()).or_insert_with(|| Task::named(group)).children.push(child.to_owned());
        true
    }

    /// The top of the tree. A group that aggregates nothing only bundles benchmarks, so its children stand alone.
    pub fn benchmarks(&self) -> Vec<&Task> {
        let has_figures = self.tasks.values().any(|task| !task.figures.is_empty());
        let bundles = |task: &Task| has_figures && task.figures.is_empty() && !task.children.is_empty();
        let stands_alone =
            |task: &&Task| std::iter::successors(self.parent(&task.name), |task| self.parent(&task.name)).all(bundles);
        self.tasks.values().filter(|task| !bundles(task)).filter(stands_alone).collect()
    }

    /// `task` and all below it, parents first, each with its parent's position.
    fn tree<'a>(&'a self, task: &'a Task) -> Vec<(&'a Task, Option<usize>)> {
        let mut tree = vec![(task, None)];
        let mut next = 0;
        while let Some(&(task, _)) = tree.get(next) {
            tree.extend(task.children.iter().ordered().filter_map(|child| Some((self.get(child)?, Some(next)))));
            next += 1;
        }
        tree
    }

    /// One run for each benchmark. `damaged` names the tasks some of whose records could not be read.
    pub fn runs(&self, about: &About, rows: &Rows, damaged: &[String]) -> Vec<Run> {
        let mut by_task: HashMap<&str, Vec<usize>> = HashMap::new();
        for (task, positions) in &(0..rows.len()).chunk_by(|&row| task_of(rows.key(row))) {
            by_task.entry(task).or_default().extend(positions);
        }
        let runs = self.benchmarks().into_iter().map(|benchmark| {
            let tree = self.tree(benchmark);
            let leaves: Vec<&Task> =
                tree.iter().map(|&(task, _)| task).filter(|task| task.children.is_empty()).collect();
            let positions = leaves.iter().filter_map(|task| by_task.get(task.name.as_str())).flatten().copied();
            let mut own = Rows::default();
            let whole = positions.clone().count() == rows.len();
            if !whole {
                own.append_some(rows, positions);
            }
            let mut run = Run::new(about.clone(), if whole { rows } else { &own });
            describe_benchmark(&mut run, &tree, &leaves);
            if leaves.iter().any(|task| damaged.contains(&task.name)) {
                run.about.cut_short = Some(UNREADABLE.to_owned());
            } else if !run.rows.is_empty() {
                let missing = missing_subtasks(&leaves, |task| by_task.contains_key(task));
                run.about.cut_short = missing.or(run.about.cut_short.take());
            }
            run
        });
        runs.collect()
    }
}

/// Early versions do not count their items, so only this shows that a whole file is gone.
fn missing_subtasks(leaves: &[&Task], has_rows: impl Fn(&str) -> bool) -> Option<String> {
    const MOST_NAMED: usize = 3;
    let missing = leaves.iter().filter(|task| task.planned != Some(0) && !has_rows(&task.name)).collect_vec();
    let names = missing.iter().take(MOST_NAMED).map(|task| &task.name).join(", ");
    let more = if missing.len() > MOST_NAMED { " and others" } else { "" };
    let present = leaves.len() - missing.len();
    (!missing.is_empty()).then(|| format!("{present} of {} subtasks, without {names}{more}", leaves.len()))
}

fn describe_benchmark(run: &mut Run, tree: &[(&Task, Option<usize>)], leaves: &[&Task]) {
    let (about, benchmark) = (&mut run.about, tree[0].0);
    about.benchmark = benchmark.name.clone();
    about.planned_items = leaves.iter().map(|task| task.planned).try_fold(0usize, |sum, count| sum.checked_add(count?));
    match leaves.iter().map(|task| task.limited).collect::<Option<Vec<bool>>>() {
        Some(limited) if limited.contains(&true) => {
            about.subset = about.subset.take().or(Some("a chosen subset".to_owned()))
        }
        Some(_) => about.subset = None,
        None => {}
    }
    let shots: BTreeSet<u64> = leaves.iter().filter_map(|task| task.shots).collect();
    if !shots.is_empty() {
        about.protocol.insert(0, Setting::new(Setting::SHOTS, shots.iter().join("/")));
    }
    about.settings.extend(leaves.iter().flat_map(|task| &task.settings).unique_by(|setting| &setting.name).cloned());
    if tree.len() > 1 {
        let subtask = |&(task, parent): &(&Task, Option<usize>)| Subtask {
            name: task.name.clone(),
            parent,
            items: task.planned.filter(|_| task.children.is_empty()),
            reported: task.figures.clone(),
        };
        about.subtasks = tree.iter().map(subtask).collect();
    } else {
        run.rows.tags.shift_remove(SUBTASK);
    }
    about.cluster = run.rows.tags.contains_key(PASSAGE).then(|| PASSAGE.to_owned());
    about.metrics = metrics(benchmark, leaves, &run.rows);
    about.choice_metric = about.metrics.iter().map(|metric| metric.name.clone()).find(|name| bare(name) == "acc");
    if !about.metrics.is_empty() && about.metrics.iter().all(|metric| bare(&metric.name) == "bypass") {
        about.excluded = Some("It was run with --predict_only, so nothing was scored.".to_owned());
    }
}

fn metrics(benchmark: &Task, leaves: &[&Task], rows: &Rows) -> Vec<Metric> {
    let names = benchmark.figures.iter().map(|(name, _)| name).chain(rows.scores.keys()).unique();
    let declared = |name: &str, pick: fn(&Task) -> &Vec<(String, bool)>| {
        leaves.iter().flat_map(|task| pick(task)).find(|(metric, _)| metric == bare(name)).map(|&(_, value)| value)
    };
    let metrics = names.map(|name| {
        let known_mean = ACCURACIES.contains(&bare(name)) || [LOG_LIKELIHOOD, "brier_score"].contains(&bare(name));
        let aggregate = match declared(name, |task| &task.aggregations) {
            _ if !known_mean && !rows.is_empty() && !rows.scores.contains_key(name) => Aggregate::Other,
            Some(true) => Aggregate::Mean,
            None if known_mean => Aggregate::Mean,
            _ => Aggregate::Unstated,
        };
        Metric {
            name: name.clone(),
            higher_is_better: declared(name, |task| &task.directions).unwrap_or(!LOWER_IS_BETTER.contains(&bare(name))),
            // Summed over the choices, a Brier score reaches 2.
            range: (bare(name) == "brier_score").then_some((0.0, 2.0)),
            aggregate,
            per_item: false,
            reported: benchmark
                .figures
                .iter()
                .find(|(figure, _)| figure == name)
                .map(|&(_, value)| value)
                .filter(|value| value.is_finite()),
        }
    });
    let filters = leaves.first().map_or(&[][..], |task| &task.filters);
    let preference = |metric: &Metric| {
        let filter = metric.name.split_once(',').map_or("none", |(_, filter)| filter);
        (
            benchmark.primary.as_ref() != Some(&metric.name),
            filters.iter().position(|name| name == filter).unwrap_or(usize::MAX),
            ACCURACIES.iter().position(|&name| name == bare(&metric.name)).unwrap_or(usize::MAX),
        )
    };
    metrics.ordered_by_key(preference).collect()
}

/// Without the filter.
pub fn bare(metric: &str) -> &str {
    metric.split(',').next().unwrap_or(metric)
}

pub fn chat_template(used: bool) -> Setting {
    Setting::new("chat template", if used { "on" } else { "off" })
}

/// `model_args`, which is `k=v,k=v` or, from 0.4.13, an object.
pub fn model_arguments(arguments: Json) -> Vec<(String, String)> {
    match arguments.str() {
        Some(text) => text
            .split(',')
            .filter_map(|pair| pair.split_once('='))
            .map(|(key, value)| (key.trim().into(), value.trim().into()))
            .collect(),
        None => arguments
            .fields()
            .filter_map(|(key, value)| Some((key.into_owned(), value.scalar()?.into_owned())))
            .collect(),
    }
}

/// Takes only listed arguments: the others can be server addresses and API keys.
pub fn describe_model(about: &mut About, arguments: &[(String, String)]) {
    for (key, value) in arguments {
        match key.as_str() {
            "revision" if value.len() == 40 => about.variant.push(Setting::new(key, short_hash(value))),
            "revision" if value != "main" => about.variant.push(Setting::new(key, value)),
            "dtype" | "quantization" | "load_in_4bit" | "load_in_8bit" | "enable_thinking" => {
                about.variant.push(Setting::new(key, value))
            }
            "gguf_file" | "lora_local_path" | "subfolder" => about.variant.push(Setting::new(key, last_part(value))),
            "add_bos_token" | "max_length" | "max_model_len" => about.settings.push(Setting::new(key, value)),
            _ => {}
        }
    }
}
