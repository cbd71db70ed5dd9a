//! `results.json`: the manifest and lm-eval's results.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::files::json::{Json, Object, fingerprint};
use crate::formats::lm_eval::records::metric_name;
use crate::formats::lm_eval::tasks::{self, Task, Tasks};
use crate::formats::naming::{self, short_hash};
use crate::order::InOrder;
use crate::run::{About, Setting};

const SCHEMA: &str = "0.4";
/// Far above any model's depth. The curves' memory grows with it.
const MOST_BLOCKS: u64 = 2_048;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub about: About,
    pub tasks: Tasks,
    /// Lines in `samples.jsonl`: documents times filters.
    pub records: usize,
    pub blocks: usize,
    pub vocabulary: Option<u64>,
    /// The version of each definition of a signal.
    pub reducers: Vec<(String, String)>,
    /// Relative to the run's folder.
    pub listed_files: Vec<String>,
    /// For each task, the metric whose value 1 sets `is_correct`.
    graded_by: Vec<(String, String)>,
}

impl Manifest {
    pub fn recognise(fields: &Object) -> bool {
        let manifest = fields.get("manifest");
        ["model_id", "doc_id_set_hash", "attn_index_convention", "reducers"]
            .iter()
            .any(|key| !manifest.get(key).is_null())
    }

    pub fn read(file: Json) -> Self {
        let manifest = file.get("manifest").object().unwrap_or_default();
        let reducers: Vec<_> = manifest
            .get("reducers")
            .items()
            .map(|reducer| (reducer.get("name").display(), reducer.get("version").display()))
            .collect();
        let mut about = describe_run(&manifest);
        about.fingerprint = file.fingerprint();
        about.settings.extend(reducers.iter().map(|(name, version)| Setting::new(name, format!("version {version}"))));
        let mut tasks = read_tasks(&manifest, file.get("results"));
        let protocols = manifest.get("benchmarks").get("protocols");
        let graded_by = tasks.iter_mut().filter_map(|task| {
            let filter = task.filters.first().map_or("none", String::as_str);
            let declared = protocols.get(&task.name).get("correctness_metric").string();
            let usual = ["acc", "exact_match", "acc_norm", "em", "f1"].map(str::to_owned);
            let mut names = declared.into_iter().chain(usual).map(|metric| metric_name(&metric, filter).into_owned());
            Some((task.name.clone(), names.find(|name| task.figures.iter().any(|(figure, _)| figure == name))?))
        });
        Self {
            about,
            graded_by: graded_by.collect(),
            tasks,
            records: manifest.get("n_documents").whole().unwrap_or(0) as usize,
            blocks: manifest.get("n_blocks").whole().filter(|&blocks| blocks <= MOST_BLOCKS).unwrap_or(0) as usize,
            vocabulary: manifest.get("vocab_size").whole().filter(|&size| size > 0),
            reducers,
            listed_files: file.get("signal_files").items().filter_map(Json::string).collect(),
        }
    }

    pub fn graded_by(&self) -> Vec<(String, String)> {
        self.graded_by.clone()
    }
}

fn describe_run(manifest: &Object) -> About {
    let mut about = About { family: tasks::FAMILY.to_owned(), ..About::default() };
    naming::set_model(&mut about, &manifest.get("model_id").display());
    tasks::describe_model(&mut about, &tasks::model_arguments(manifest.get("model_args")));
    about.date = manifest.get("started_at").str().and_then(|text| naming::date(&text));
    about.subset = manifest.get("limit").number().filter(|&limit| limit > 0.0).map(|limit| format!("limit {limit}"));
    let schema = manifest.get("schema_version").display();
    about.excluded = if manifest.get("completed").bool() != Some(true) {
        Some("The run did not finish: its manifest is not marked completed.".to_owned())
    } else {
        (schema != SCHEMA).then(|| {
            format!(
                "It has schema {}; only schema {SCHEMA} is read.",
                if schema.is_empty() { "unknown" } else { &schema }
            )
        })
    };

    let prompts = manifest.get("prompt_protocol");
    let template = prompts.get("apply_chat_template");
    about.protocol.push(tasks::chat_template(template.bool().unwrap_or(template.is_string())));
    // Where a custom benchmark lay, and which packages read it, says nothing about what it is.
    let custom = manifest.get("benchmarks");
    if !custom.get("files").is_null() {
        let contents = custom.get("files").fields().map(|(_, hash)| hash.display()).ordered().join(" ");
        about.protocol.push(Setting::new(
            Setting::BENCHMARK_FILES,
            short_hash(&format!("{:016x}", fingerprint(contents.as_bytes()))),
        ));
        about.protocol.push(Setting::new(
            "grading rules",
            short_hash(&format!("{:016x}", custom.get("protocols").fingerprint())),
        ));
    }

    let commit = manifest.get("revision").str().filter(|revision| revision != "unknown");
    about.settings.extend(commit.map(|commit| Setting::new("commit", short_hash(&commit))));
    let instruction = Some(prompts.get("system_instruction")).filter(|instruction| instruction.is_string());
    about.settings.extend(
        instruction.map(|text| Setting::new("system prompt", short_hash(&format!("{:016x}", text.fingerprint())))),
    );
    let plain = [
        ("architecture", "model_type"),
        ("blocks", "n_blocks"),
        ("vocabulary", "vocab_size"),
        ("batch size", "batch_size"),
        ("seed", "seed"),
        ("evalmetry", "tool_version"),
        ("lm-eval", "lm_eval_version"),
    ];
    let known = plain.iter().filter_map(|(name, key)| Some((name, manifest.get(key).scalar()?)));
    about.settings.extend(
        known
            .filter(|(name, value)| **name != "blocks" || value != "0")
            .map(|(name, value)| Setting::new(*name, value)),
    );
    about
}

fn read_tasks(manifest: &Object, results: Json) -> Tasks {
    let mut tasks = Tasks::from_results(results);
    let [used, available] =
        ["filters_used", "filters_available"].map(|key| manifest.get(key).object().unwrap_or_default());
    let typed: Vec<String> = manifest.get("tasks").items().filter_map(Json::string).collect();
    let is_leaf = |name: &str| !used.get(name).is_null();
    let (leaves, groups): (Vec<String>, Vec<String>) =
        results.fields().map(|(name, _)| name.into_owned()).partition(|name| is_leaf(name));

    // Nothing records which subtask belongs to which group, but lm-eval names subtasks after their groups.
    let (outer, inner): (Vec<&String>, Vec<&String>) = groups.iter().partition(|name| typed.contains(name));
    let aggregates = |name: &&&String| tasks.get(name).is_some_and(|task| !task.figures.is_empty());
    let only = outer
        .iter()
        .filter(aggregates)
        .exactly_one()
        .ok()
        .filter(|_| typed.iter().filter(|name| !is_leaf(name)).count() == 1)
        .copied();
    let has_totals: Vec<&String> = outer.iter().chain(&inner).filter(aggregates).copied().collect();
    for name in leaves.iter().chain(inner.iter().copied()).filter(|name| !typed.contains(name)) {
        let prefixes = has_totals
            .iter()
            .filter(|group| name.strip_prefix(group.as_str()).is_some_and(|rest| rest.starts_with(['_', '-'])));
        if let Some(group) = prefixes.max_by_key(|group| group.len()).copied().or(only) {
            tasks.adopt(group, name);
        }
    }
    // MMLU's `mmlu_stem` is a group whose members' names do not show it. Its figures are in its parent's already.
    tasks.remove(|task| !used.0.is_empty() && !is_leaf(&task.name) && task.children.is_empty());

    let protocols = manifest.get("benchmarks").get("protocols");
    for task in tasks.iter_mut() {
        describe_task(task, &used, &available, protocols.get(&task.name));
        task.shots = Some(manifest.get("num_fewshot").whole().unwrap_or(0));
    }
    tasks
}

fn describe_task(task: &mut Task, used: &Object, available: &Object, protocol: Json) {
    let filters = std::iter::once(used.get(&task.name)).chain(available.get(&task.name).items());
    task.filters = filters.filter_map(Json::string).unique().collect();
    if let Some(metric) = protocol.get("primary_metric").string() {
        task.primary =
            Some(metric_name(&metric, protocol.get("primary_filter").str().as_deref().unwrap_or("none")).into_owned());
        task.directions.extend(protocol.get("higher_is_better").bool().map(|higher| (metric, higher)));
    }
}
