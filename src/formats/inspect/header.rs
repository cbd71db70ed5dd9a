//! What a log says of its run as a whole.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::files::json::{Json, Object, fingerprint};
use crate::files::{Result, Source};
use crate::formats::naming::{self, SAMPLING};
use crate::formats::{Job, Urgency};
use crate::order::PutInOrder;
use crate::run::{About, Setting};

pub const MEAN: &str = "mean";
const LIMITS: [&str; 6] = ["epochs", "message_limit", "token_limit", "time_limit", "working_limit", "cost_limit"];
/// What tasks call their number of examples.
const SHOTS: [&str; 4] = ["fewshot", "few_shot", "num_fewshot", "shots"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    pub about: About,
    /// The headline comes first.
    pub figures: Vec<Figure>,
    /// The reducer that is meant where none is named.
    pub reducer: String,
    /// The fewest trials that a whole log holds, or 0 if it does not say.
    pub trials: usize,
}

/// One of the log's own results.
#[derive(Clone, Serialize, Deserialize)]
pub struct Figure {
    pub scorer: String,
    /// The scorer again, or a key of its object.
    pub name: String,
    /// What turned the epochs of an item into one value.
    pub reducer: String,
    /// What turned the items' values into one.
    pub metric: String,
    /// Whether that is their plain mean.
    pub is_mean: bool,
    pub value: f64,
}

impl Figure {
    pub fn is_of_means(&self) -> bool {
        self.reducer == MEAN
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadHeader;

impl Job for ReadHeader {
    type Output = Header;
    const URGENCY: Urgency = Urgency::Scores;

    fn run(self, source: &Source) -> Result<Header> {
        Ok(Header::read(&Json::parse(&source.text()?)?.object().unwrap_or_default()))
    }
}

impl Header {
    pub fn read(log: &Object) -> Self {
        let (eval, results) = (log.get("eval").object().unwrap_or_default(), log.get("results"));
        let config = eval.get("config");
        let reducer = config.get("epochs_reducer").items().exactly_one().map_or(MEAN.to_owned(), Json::display);
        // A task outside a package can be named `path/file.py@task`.
        let task = eval.get("task").display();
        let task = if task.contains('@') { naming::last_part(&task) } else { naming::without_folders(&task) };
        let mut about = About { benchmark: task.to_owned(), ..About::default() };
        naming::set_model(&mut about, &eval.get("model").display());
        about.date = naming::date(&eval.get("created").display());
        // `inspect score` keeps the ids of the log that it scores again.
        let identity = [eval.get("run_id"), eval.get("task_id"), eval.get("created"), results.get("scores")];
        about.fingerprint = fingerprint(identity.map(|part| part.fingerprint().to_le_bytes()).as_flattened());
        about.planned_items = Some(eval.get("dataset").get("sample_ids").items().count()).filter(|&count| count > 0);
        about.subset = match config.get("limit") {
            limit if limit.is_array() => Some(format!("samples {}", limit.items().map(Json::display).join(" to "))),
            limit => limit.whole().map(|limit| format!("limit {limit}")),
        };
        about.cut_short = match log.get("status").display().as_str() {
            "success" => None,
            "cancelled" => Some("it was cancelled".to_owned()),
            "error" => Some("it stopped with an error".to_owned()),
            _ => Some("it was killed, or is still running".to_owned()),
        };

        if log.get("invalidated").bool() == Some(true) {
            about.warnings.push("Some of its samples are marked as invalidated. They still count.".to_owned());
        }
        let mut metrics = results.get("scores").items().flat_map(|score| score.get("metrics").fields());
        about.cluster = metrics.find_map(|(_, metric)| metric.get("params").get("cluster").string());
        add_settings(&mut about, &eval, log.get("plan"));
        // Early stopping skips trials on purpose.
        let trials = if results.get("early_stopping").is_object() { "completed_samples" } else { "total_samples" };
        let trials = results.get(trials).whole().unwrap_or(0) as usize;
        Self { about, figures: figures(results, &reducer), reducer, trials }
    }

    /// Without the figures that need the reductions.
    pub fn of_means(&self) -> Self {
        Self { figures: self.figures.iter().filter(|figure| figure.is_of_means()).cloned().collect(), ..self.clone() }
    }
}

fn add_settings(about: &mut About, eval: &Object, plan: Json) {
    let arguments = eval.get("task_args");
    let shots = SHOTS.iter().find_map(|name| arguments.get(name).whole());
    about.protocol.extend(shots.map(|shots| Setting::new(Setting::SHOTS, shots)));
    about.protocol.extend(eval.get("task_version").scalar().map(|version| Setting::new("task version", version)));
    about.variant.extend(naming::settings(eval.get("model_generate_config"), &SAMPLING));

    let steps = || plan.get("steps").items();
    let solvers = steps().map(|step| step.get("solver").display().rsplit(['/', '\\']).take(1).collect::<String>());
    let prompts = steps().fold(0, |hash: u64, step| hash.rotate_left(1) ^ step.get("params").fingerprint());
    let planned = naming::settings(plan.get("config"), &SAMPLING);
    about.settings = planned.filter(|setting| about.variant.iter().all(|own| own.name != setting.name)).collect();
    about.settings.extend(naming::settings(eval.get("config"), &LIMITS));
    about.settings.push(Setting::new("solvers", { solvers }.join(", ")));
    about.settings.push(Setting::new("solver arguments", naming::brief_hash(prompts)));
    // Any text among the arguments may be a key, a path or a prompt.
    for (name, value) in arguments.fields().filter(|(_, value)| !value.is_null()) {
        let shown = if value.score().is_some() { value.display() } else { naming::brief_hash(value.fingerprint()) };
        about.settings.push(Setting::new(format!("task {name}"), shown));
    }
    about.settings.extend(eval.get("packages").get("inspect_ai").str().map(|version| Setting::new("Inspect", version)));
}

/// `all` is the overall figure of `grouped`, which can wrap any metric, and can be the mean of the groups instead.
fn is_mean(metric: &str, parameters: Json) -> bool {
    let is_plain = |name: &str| ["accuracy", MEAN].contains(&name.trim_start_matches("inspect_ai/"));
    let is_over_items = parameters.get("all").display() != "groups";
    let wrapped = parameters.get("metric").get("name").str();
    is_plain(metric) || (metric == "all" && is_over_items && wrapped.is_none_or(|name| is_plain(&name)))
}

fn figures(results: Json, default_reducer: &str) -> Vec<Figure> {
    let is_spread = |metric: &str| {
        let metric = metric.trim_end_matches(|letter: char| letter.is_ascii_digit());
        metric.ends_with("stderr") || ["std", "var", "bootstrap_std"].contains(&metric)
    };
    let mut figures = Vec::new();
    for score in results.get("scores").items() {
        let name = score.get("name").display();
        let scorer = score.get("scorer").string().unwrap_or_else(|| name.clone());
        let reducer = score.get("reducer").string().unwrap_or_else(|| default_reducer.to_owned());
        for (metric, fields) in score.get("metrics").fields().filter(|(metric, _)| !is_spread(metric)) {
            let Some(value) = fields.get("value").number().filter(|value| value.is_finite()) else { continue };
            let (scorer, name, reducer) = (scorer.clone(), name.clone(), reducer.clone());
            let is_mean = is_mean(&metric, fields.get("params"));
            figures.push(Figure { scorer, name, reducer, metric: metric.into_owned(), is_mean, value });
        }
    }
    let headline = results.get("headline");
    figures.order_by_key(|figure| {
        let parts = [&figure.scorer, &figure.name, &figure.reducer, &figure.metric];
        let mut named = ["scorer", "score", "reducer", "metric"].into_iter().zip(parts);
        named.any(|(key, own)| headline.get(key).str().is_some_and(|named| named != **own))
    });
    figures
}
