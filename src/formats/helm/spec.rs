//! `run_spec.json`: what was run, and how.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::files::json::Json;
use crate::formats::naming::{self, SAMPLING};
use crate::run::{About, Setting};

#[derive(Serialize, Deserialize)]
pub struct Spec {
    pub about: About,
    pub method: String,
    /// The reply is one letter, so every reply ends with `length` without being cut short.
    pub one_token: bool,
    /// Nothing is generated: each request scores a text that is given.
    pub weighs_choices: bool,
}

impl Spec {
    pub fn read(spec: Json) -> Self {
        let adapter = spec.get("adapter_spec");
        let method = adapter.get("method").display();
        let mut about = About { benchmark: benchmark(&spec.get("name").display()), ..About::default() };
        naming::set_model(&mut about, &adapter.get("model").display());
        about.protocol.push(Setting::new("method", &method));
        about
            .protocol
            .extend(adapter.get("max_train_instances").whole().map(|shots| Setting::new(Setting::SHOTS, shots)));
        about.settings.extend(naming::settings(adapter, &SAMPLING));
        about.settings.extend(naming::settings(adapter, &["max_eval_instances", "num_train_trials", "num_outputs"]));
        let weighs_choices = method.starts_with("multiple_choice_separate") || method == "language_modeling";
        Self { about, one_token: adapter.get("max_tokens").whole() == Some(1), weighs_choices, method }
    }
}

/// The run's name without its model, and with paths cut to their last part.
fn benchmark(run_name: &str) -> String {
    let (scenario, arguments) = run_name.split_once(':').unwrap_or((run_name, ""));
    let arguments = arguments.split(',').filter_map(|argument| argument.split_once('='));
    let own = arguments.filter(|(name, _)| !["model", "model_deployment"].contains(name));
    let own = own.map(|(name, value)| format!("{name}={}", naming::last_part(value))).join(",");
    if own.is_empty() { scenario.to_owned() } else { format!("{scenario}:{own}") }
}
