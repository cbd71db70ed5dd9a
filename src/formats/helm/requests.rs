//! `scenario_state.json`: each instance with its request and its result.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Parts, item_key, part_name};
use crate::files::json::{Json, Object, fingerprint};
use crate::files::json_stream::JsonStream;
use crate::files::{Result, Source};
use crate::formats::{Job, Record, Urgency};
use crate::run::text::{TextRef, TrialText};
use crate::run::{Generation, fact, measure};

#[derive(Serialize, Deserialize)]
pub struct ReadRequests {
    pub one_token: bool,
    pub weighs_choices: bool,
}

impl Job for ReadRequests {
    type Output = Parts;
    const URGENCY: Urgency = Urgency::Records;

    fn run(self, source: &Source) -> Result<Parts> {
        let (mut parts, mut stream) = (Parts::new(), JsonStream::new(source)?);
        stream.enter(b'{')?;
        while let Some(name) = stream.next_field()? {
            if name != "request_states" {
                stream.skip()?;
                continue;
            }
            stream.for_each_item(|offset, state| {
                let text = TextRef::new(source.file.id, offset, state.raw());
                self.add(&mut parts, &state.object().unwrap_or_default(), text);
            })?;
        }
        Ok(parts)
    }
}

impl ReadRequests {
    fn add(&self, parts: &mut Parts, state: &Object, text: TextRef) {
        let instance = state.get("instance").object().unwrap_or_default();
        // The separate methods make a request for each option, and the first stands for all.
        let is_further = state.get("reference_index").whole().is_some_and(|option| option > 0)
            || state.get("request_mode").display() == "calibration";
        if instance.get("id").is_null() || is_further {
            return;
        }
        let perturbation = instance.get("perturbation");
        let rows = parts.entry(part_name(instance.get("split"), perturbation)).or_default();
        let trial = state.get("train_trial_index").whole().unwrap_or(0) as u32;
        let mut row = rows.push(&item_key(instance.get("id"), perturbation), trial);
        let (prompt, result) = (prompt(state), state.get("result"));
        row.text(text).content(fingerprint(instance.get("input").get("text").display().as_bytes()));
        row.prompt(fingerprint(prompt.as_bytes())).measure(measure::PROMPT_LENGTH, prompt.len() as f64);
        if result.get("success").bool() == Some(false) {
            row.error("The request failed.");
        }
        let completion = result.get("completions").at(0);
        let Some(output) = completion.get("text").str().filter(|_| !self.weighs_choices) else { return };
        let reason = completion.get("finish_reason").get("reason").str();
        let reason = reason.filter(|reason| reason != "unknown" && !(self.one_token && reason == "length"));
        row.generation(Generation { text: &output, finish_reason: reason.as_deref() });
        if !state.get("output_mapping").get(output.trim()).is_null() {
            row.has_declared_form().fact(fact::ANSWER, output.trim());
        }
        let logprobs = completion.get("tokens").items().filter_map(|token| token.get("logprob").number()).collect_vec();
        // Providers without log-probabilities give 0 throughout.
        if logprobs.iter().any(|&logprob| logprob != 0.0) {
            row.measure(measure::TOKEN_LOGPROB, logprobs.iter().sum::<f64>() / logprobs.len() as f64);
        }
    }
}

fn prompt(state: &Object) -> String {
    let request = state.get("request");
    let message = |message: Json| format!("{}: {}", message.get("role").display(), message.get("content").display());
    let text = request.get("prompt").string().filter(|prompt| !prompt.is_empty());
    text.unwrap_or_else(|| request.get("messages").items().map(message).join("\n\n"))
}

pub fn describe(record: &Record, text: &mut TrialText) {
    let Some(state) = Json::unchecked(record.bytes).object() else { return };
    let (instance, mapping) = (state.get("instance"), state.get("output_mapping"));
    (text.question, text.prompt) = (instance.get("input").get("text").display(), prompt(&state));
    let wording = |reference: Json| reference.get("output").get("text").display();
    let is_correct = |reference: &Json| reference.get("tags").items().any(|tag| tag.display() == "correct");
    text.target = instance.get("references").items().filter(is_correct).map(wording).join("\n");
    if !state.get("reference_index").is_null() {
        text.choices = instance.get("references").items().map(wording).collect();
        return;
    }
    text.choices = mapping.fields().map(|(letter, option)| format!("{letter}) {}", option.display())).collect();
    let mut completions = state.get("result").get("completions").items().map(|reply| reply.get("text").display());
    text.output = completions.next().unwrap_or_default();
    text.note("Chosen option", mapping.get(text.output.trim()).display());
    for (completion, number) in completions.zip(2..) {
        text.note(format!("Sample {number}"), completion);
    }
    text.note("Error", state.get("result").get("error").display());
}
