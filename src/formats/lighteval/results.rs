//! `results_<time>.json`: the model, and each task's figures.

use serde::{Deserialize, Serialize};

use crate::files::json::{Json, fingerprint};
use crate::files::{Result, Source};
use crate::formats::naming::{self, short_hash};
use crate::formats::{Job, Urgency};
use crate::run::{About, Setting};

/// `name:subset|fewshot`, with `suite|` before it up to 0.12.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Task {
    pub key: String,
    pub figures: Vec<(String, f64)>,
    pub declared: Vec<Declared>,
    pub planned: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Declared {
    pub name: String,
    pub higher_is_better: bool,
    pub is_mean: bool,
}

impl Task {
    fn without_shots(&self) -> &str {
        self.key.rsplit_once('|').filter(|_| self.shots().is_some()).map_or(&self.key, |(rest, _)| rest)
    }

    pub fn shots(&self) -> Option<u32> {
        self.key.rsplit_once('|')?.1.parse().ok()
    }

    pub fn suite(&self) -> Option<&str> {
        self.without_shots().split_once('|').map(|(suite, _)| suite)
    }

    /// With its subset.
    pub fn name(&self) -> &str {
        self.without_shots().rsplit('|').next().unwrap_or_default()
    }

    /// Without its subset.
    pub fn family(&self) -> &str {
        self.name().split(':').next().unwrap_or_default()
    }

    pub fn is_average(&self) -> bool {
        self.name().ends_with(":_average")
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadResults;

impl Job for ReadResults {
    type Output = (About, Vec<Task>);
    const URGENCY: Urgency = Urgency::Scores;

    fn run(self, source: &Source) -> Result<Self::Output> {
        let text = source.text()?;
        let file = Json::parse(&text)?.object().unwrap_or_default();
        let configs = file.get("config_tasks").object().unwrap_or_default();
        let about = About { fingerprint: fingerprint(&text), ..describe(file.get("config_general")) };
        let tasks = file.get("results").fields().filter(|(key, _)| key != "all").map(|(key, figures)| {
            let figures = figures.fields().filter(|(name, _)| !name.ends_with("_stderr"));
            let figures = figures.filter_map(|(name, value)| Some((name.into_owned(), value.number()?)));
            let mut task = Task { key: key.into_owned(), figures: figures.collect(), ..Task::default() };
            let config = Some(configs.get(&task.key)).filter(|config| !config.is_null());
            let config = config.unwrap_or_else(|| configs.get(task.without_shots()));
            task.declared =
                config.get("metrics").items().chain(config.get("metric").items()).flat_map(declared).collect();
            task.planned =
                config.get("effective_num_docs").whole().filter(|_| about.subset.is_none()).map(|count| count as usize);
            task
        });
        let tasks = tasks.collect();
        Ok((about, tasks))
    }
}

/// A grouping lists several names, and has its other fields by name.
fn declared(metric: Json) -> Vec<Declared> {
    let names = metric.get("metric_name");
    let one = |name: String| {
        let field =
            |key| Some(metric.get(key)).filter(|value| !value.is_object()).unwrap_or(metric.get(key).get(&name));
        let (higher, function) = (field("higher_is_better").bool(), field("corpus_level_fn").display());
        Declared { higher_is_better: higher.unwrap_or(true), is_mean: function == "mean", name }
    };
    names.string().into_iter().chain(names.items().filter_map(Json::string)).map(one).collect()
}

/// Takes only listed settings: a model's configuration can hold server addresses and API keys.
fn describe(general: Json) -> About {
    let mut about = About::default();
    let model = general.get("model_config");
    naming::set_model(&mut about, &general.get("model_name").display());
    about.subset = general.get("max_samples").whole().map(|limit| format!("limit {limit}"));
    if let Some(revision) = model.get("revision").str().filter(|revision| revision != "main") {
        about
            .variant
            .push(Setting::new("revision", if revision.len() == 40 { short_hash(&revision) } else { &revision }));
    }
    let dtype = model.get("dtype").scalar().or(general.get("model_dtype").scalar());
    about.variant.extend(dtype.map(|dtype| Setting::new("dtype", dtype)));
    for name in ["temperature", "top_p", "top_k", "max_new_tokens", "repetition_penalty", "seed"] {
        let value =
            [model, general].into_iter().find_map(|holder| holder.get("generation_parameters").get(name).number());
        about.settings.extend(value.map(|value| Setting::new(name, value)));
    }
    let system_prompt = model.get("system_prompt").str().map(|text| format!("{:016x}", fingerprint(text.as_bytes())));
    about.settings.extend(system_prompt.map(|hash| Setting::new("system prompt", short_hash(&hash))));
    about
}
