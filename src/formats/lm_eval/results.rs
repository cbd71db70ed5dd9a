//! The results file: the model, its settings and what was run.

use serde::{Deserialize, Serialize};

use super::tasks::{self, Tasks};
use crate::files::json::{Json, Object};
use crate::files::{Damage, Result};
use crate::formats::naming::{self, short_hash};
use crate::run::{About, Setting};

const MOST_TASKS: usize = 20_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Results {
    pub about: About,
    pub tasks: Tasks,
    /// What 0.4.2 puts before the task in the names of samples files.
    pub samples_prefix: String,
    /// Whether the version is one whose records are sure to name their filter.
    pub names_filters: bool,
    /// In microseconds since 1970.
    pub ended: Option<i64>,
}

impl Results {
    pub fn recognise(fields: &Object) -> bool {
        let rows_of_figures = fields.get("results").fields().next().is_some_and(|(_, row)| row.is_object());
        let config = fields.get("config");
        rows_of_figures
            && (fields.get("group_subtasks").is_object()
                || fields.get("versions").is_object() && !config.get("model").is_null())
    }

    pub fn read(file: Json) -> Result<Self> {
        let top = file.object().unwrap_or_default();
        if ["results", "group_subtasks"].iter().any(|key| top.get(key).fields().count() > MOST_TASKS) {
            return Err(Damage(format!("It is over the limit of {MOST_TASKS} tasks. Run fewer at a time.")));
        }
        let config = top.get("config").object().unwrap_or_default();
        let mut about = About { fingerprint: file.fingerprint(), family: tasks::FAMILY.to_owned(), ..About::default() };
        let arguments = tasks::model_arguments(config.get("model_args"));
        let argument = |name: &str| arguments.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone());
        // Without a model among its arguments lm-eval invents a name, which differs from run to run.
        let named = tasks::MODEL_ARGUMENTS.into_iter().find_map(argument);
        naming::set_model(
            &mut about,
            &named.or_else(|| top.get("model_name").string()).unwrap_or_else(|| config.get("model").display()),
        );
        tasks::describe_model(&mut about, &arguments);
        let started = top.get("date").number();
        about.date = started.map(|seconds| (seconds * 1e6) as i64);
        let took = top.get("total_evaluation_time_seconds").scalar().and_then(|seconds| seconds.parse::<f64>().ok());

        about
            .protocol
            .push(tasks::chat_template(top.get("chat_template").str().is_some_and(|template| !template.is_empty())));
        let plain = [
            ("back end", config.get("model")),
            ("batch size", config.get("batch_size")),
            ("random seed", config.get("random_seed")),
            ("few-shot seed", config.get("fewshot_seed")),
            ("few-shot as turns", top.get("fewshot_as_multiturn")),
            ("lm-eval", top.get("lm_eval_version")),
        ];
        about.settings.extend(plain.iter().filter_map(|(name, value)| Some(Setting::new(*name, value.scalar()?))));
        let hashed = [
            ("commit", config.get("model_sha")),
            ("template", top.get("chat_template_sha")),
            ("system prompt", top.get("system_instruction_sha")),
        ];
        let hashes = hashed.iter().filter_map(|(name, hash)| Some((name, hash.str().filter(|hash| !hash.is_empty())?)));
        about.settings.extend(hashes.map(|(name, hash)| Setting::new(*name, short_hash(&hash))));
        about.subset = config.get("limit").number().map(|limit| format!("limit {limit}"));

        Ok(Self {
            about,
            tasks: read_tasks(&top, &config),
            samples_prefix: config.get("model_args").display().replace(['/', '='], "__"),
            names_filters: !top.get("lm_eval_version").is_null(),
            ended: started.zip(took).map(|(started, took)| ((started + took) * 1e6) as i64),
        })
    }

    /// Whether the run ended at this local time, in some time zone. Zones differ by multiples of 15 minutes.
    pub fn ended_at(&self, local: i64) -> bool {
        const MINUTE: i64 = 60_000_000;
        self.ended.is_some_and(|ended| {
            let gap = local.saturating_sub(ended).saturating_abs();
            gap < 15 * 60 * MINUTE && (gap + MINUTE) % (15 * MINUTE) < 2 * MINUTE
        })
    }
}

fn read_tasks(top: &Object, config: &Object) -> Tasks {
    let mut tasks = Tasks::from_results(top.get("results"));
    for (group, children) in top.get("group_subtasks").fields() {
        for child in children.items().filter_map(Json::str) {
            tasks.adopt(&group, &child);
        }
    }
    let [configs, shots, counts, directions, versions] =
        ["configs", "n-shot", "n-samples", "higher_is_better", "versions"]
            .map(|key| top.get(key).object().unwrap_or_default());
    for task in tasks.iter_mut() {
        let name = task.name.as_str();
        let own = configs.get(name).object().unwrap_or_default();
        task.shots = shots
            .get(name)
            .whole()
            .or_else(|| own.get("num_fewshot").whole())
            .or_else(|| config.get("num_fewshot").whole());
        let [original, effective] = ["original", "effective"].map(|key| counts.get(name).get(key).whole());
        task.planned = effective.map(|count| count as usize).or(task.planned);
        task.limited = original.zip(effective).map(|(original, effective)| effective < original);
        task.filters = own.get("filter_list").items().filter_map(|filter| filter.get("name").string()).collect();
        if task.filters.is_empty() && !own.0.is_empty() {
            task.filters.push("none".to_owned());
        }
        for metric in own.get("metric_list").items() {
            let name = metric.get("metric").display();
            task.directions.extend(metric.get("higher_is_better").bool().map(|higher| (name.clone(), higher)));
            task.aggregations
                .extend(metric.get("aggregation").string().map(|aggregation| (name, aggregation == "mean")));
        }
        task.directions.extend(
            directions.get(name).fields().filter_map(|(metric, higher)| Some((metric.into_owned(), higher.bool()?))),
        );
        let generation = own.get("generation_kwargs");
        let settings = ["temperature", "top_p", "do_sample", "max_gen_toks"].map(|key| (key, generation.get(key)));
        let repeats = Some(own.get("repeats")).filter(|repeats| repeats.whole() != Some(1)).unwrap_or_default();
        let settings = settings.into_iter().chain([("repeats", repeats), ("task version", versions.get(name))]);
        task.settings = settings.filter_map(|(name, value)| Some(Setting::new(name, value.scalar()?))).collect();
    }
    tasks
}
