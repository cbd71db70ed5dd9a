//! The text of a row, for showing and searching.

use itertools::Itertools;

use super::rows::{is_error, variables};
use crate::files::json::{Json, Layout};
use crate::formats::Record;
use crate::run::text::TrialText;

/// How deep sets of assertions are followed.
const DEEPEST_SET: usize = 8;
/// Assertions whose value is what the output should be, or hold.
const EXPECTING: [&str; 7] = ["equals", "contains", "icontains", "starts-with", "similar", "factuality", "levenshtein"];

pub fn describe(record: &Record, text: &mut TrialText) {
    let Some(row) = Json::unchecked(record.bytes).object() else { return };
    text.prompt = prompt(&row.get("prompt").get("raw").display());
    let vars = variables(&row).map(|(name, value)| format!("{name}: {}", readable(value)));
    text.question = row.get("testCase").get("description").string().into_iter().chain(vars).join("\n");
    if text.prompt.is_empty() {
        text.prompt = text.question.clone();
    }
    let expectation = |assertion: Json| {
        let kind = assertion.get("type").display();
        EXPECTING.contains(&kind.as_str()).then(|| format!("{kind}: {}", readable(assertion.get("value"))))
    };
    text.target = row.get("testCase").get("assert").items().filter_map(expectation).join("\n");
    text.output = readable(row.get("response").get("output"));
    let grading = row.get("gradingResult");
    add_failures(grading, 0, text);
    if is_error(&row) {
        text.note("Error", row.get("error").display());
    } else if grading.get("pass").bool() == Some(false) && text.failures.is_empty() {
        text.failures.push(("The test".to_owned(), grading.get("reason").display()));
    } else if grading.get("pass").bool() == Some(true) && !text.failures.is_empty() {
        text.note("Passes all the same", grading.get("reason").display());
    }
}

fn readable(value: Json) -> String {
    if value.is_object() || value.is_array() { value.dumps(Layout::Indented) } else { value.display() }
}

/// A chat prompt is a list of messages, as JSON within the string.
fn prompt(raw: &str) -> String {
    let message = |message: Json| Some(format!("{}: {}", message.get("role").str()?, readable(message.get("content"))));
    let messages: Option<Vec<String>> = Json::unchecked(raw.as_bytes()).items().map(message).collect();
    messages.filter(|messages| !messages.is_empty()).map_or_else(|| raw.to_owned(), |messages| messages.join("\n\n"))
}

/// The members of a set are listed within it, and by newer releases beside it too.
fn add_failures(result: Json, depth: usize, text: &mut TrialText) {
    for component in result.get("componentResults").items().filter(|_| depth < DEEPEST_SET) {
        add_failures(component, depth + 1, text);
        if component.get("pass").bool() == Some(false) {
            let own = component.get("assertion");
            let assertion = if own.is_null() { component.get("metadata").get("assertionSet") } else { own };
            let kind = assertion.get("type").string().unwrap_or_else(|| "assertion".to_owned());
            let label = assertion.get("metric").str().map_or(kind.clone(), |metric| format!("{metric} ({kind})"));
            let failure = (label, component.get("reason").display());
            if !text.failures.contains(&failure) {
                text.failures.push(failure);
            }
        }
    }
}
