//! The text of a sample record, for showing and searching.

use itertools::Itertools;

use super::records::{argument, log_likelihoods, requests};
use crate::files::json::Json;
use crate::formats::Record;
use crate::run::text::TrialText;

/// Where data sets usually keep the question.
const QUESTION_FIELDS: [&str; 10] =
    ["question", "Question", "query", "problem", "input", "prompt", "goal", "sentence", "ctx", "context"];

pub fn describe(record: &Record, text: &mut TrialText) {
    let Some(fields) = Json::unchecked(record.bytes).object() else { return };
    let requests: Vec<Json> = requests(fields.get("arguments")).collect();
    let contexts: Vec<Json> = requests.iter().map(|&request| argument(request, 0)).collect();
    text.prompt = contexts.first().map(|&context| prompt(context)).unwrap_or_default();
    let doc = fields.get("doc").object().unwrap_or_default();
    let start = QUESTION_FIELDS.iter().find_map(|name| {
        text.prompt.rfind(doc.get(name).str().as_deref().map(str::trim).filter(|question| !question.is_empty())?)
    });
    text.question = text.prompt[start.unwrap_or(text.prompt.len())..].to_owned();
    text.target = fields.get("target").display().trim().to_owned();

    let choices = log_likelihoods(&fields).len();
    if choices > 0 {
        let choice = |(request, context): (&Json, &Json)| {
            let continuation = argument(*request, 1).display();
            if contexts[..choices.min(contexts.len())].iter().all_equal() {
                return continuation.trim().to_owned();
            }
            // The choice lies in the context, on its last line.
            format!("{}{continuation}", context.display().lines().last().unwrap_or_default())
        };
        text.choices = requests.iter().zip(&contexts).take(choices).map(choice).collect();
        if let Some(gold) = record.run.rows.gold(record.row).and_then(|gold| text.choices.get(gold as usize)) {
            text.target = gold.clone();
        }
    } else if requests.first().is_some_and(|&request| argument(request, 1).is_object()) {
        let mut responses = fields.get("resps").at(0).items().map(Json::display);
        text.output = responses.next().unwrap_or_default();
        for (response, number) in responses.zip(2..) {
            text.note(format!("Sample {number}"), response);
        }
        let filter = fields.get("filter").display();
        if !["", "none"].contains(&filter.as_str()) {
            text.note(format!("Answer by {filter}"), fields.get("filtered_resps").at(0).display());
        }
    }
}

/// With a chat API the context is a list that holds the messages as one JSON string.
fn prompt(context: Json) -> String {
    let Some(messages) = context.at(0).str() else { return context.display() };
    let turns = Json::unchecked(messages.as_bytes()).items();
    let transcript =
        turns.map(|turn| format!("{}: {}", turn.get("role").display(), turn.get("content").display())).join("\n\n");
    if transcript.is_empty() { messages.into_owned() } else { transcript }
}
