//! An attempt's prompt, reply, reasons, iterations and commands, as text.

use itertools::Itertools;

use super::attempt::{self, iterations};
use crate::files::json::{Json, Layout, Object};
use crate::run::text::{Speaker, TrialText, Turn};

const DEFAULT_THRESHOLD: f64 = 0.9;

pub fn describe(record: &Object, text: &mut TrialText) {
    let turns = iterations(record).collect_vec();
    let first = |key| turns.iter().find_map(|turn| turn.get(key).string()).unwrap_or_default();
    // What was sent starts with the name of a sandbox, which is new for each attempt.
    text.prompt =
        record.get("task_config").get("resolved").get("initial_prompt").string().unwrap_or_else(|| first("user_input"));
    text.output = turns
        .iter()
        .rev()
        .map(|turn| turn.get("agent_output").display())
        .find(|reply| !reply.is_empty())
        .unwrap_or_default();

    let results = record.get("success_criteria_results").items().filter_map(Json::object).collect_vec();
    let status = record.get("final_status").string().unwrap_or_else(|| record.get("status").display());
    // An error is shown from the row itself.
    let stopped = record.get("error_message").string().filter(|_| !attempt::is_error(&status));
    text.failures.extend(stopped.map(|message| ("stopped".to_owned(), message)));
    text.failures.extend(results.iter().filter(|result| fails(result)).map(|result| (name(result), reason(result))));
    let mut scores = results.iter().map(|result| {
        let score = result.get("score").number().unwrap_or(f64::NAN);
        format!("{} {score:.2}  {}", if fails(result) { "✗" } else { "✓" }, name(result))
    });
    text.note("Criteria", scores.join("\n"));
    if let Some((taken, expected)) = attempt::overage(record, &turns) {
        text.note("More turns than expected", format!("{taken} for {expected}, counting commands and the final reply"));
    }

    let mut say = |speaker, words: String| text.transcript.push(Turn { speaker, text: words });
    for (index, turn) in turns.iter().enumerate() {
        let seconds =
            turn.get("duration_seconds").number().map(|seconds| format!(", {seconds:.1} s")).unwrap_or_default();
        let crash = (turn.get("crashed").bool() == Some(true))
            .then(|| format!(". It crashed: {}", turn.get("crash_reason").display()));
        say(
            Speaker::System,
            format!("Iteration {} of {}{seconds}{}", index + 1, turns.len(), crash.unwrap_or_default()),
        );
        let [asked, replied] =
            ["user_input", "agent_output"].map(|key| turn.get(key).string().filter(|words| !words.is_empty()));
        // The first is the prompt, and a retry repeats it.
        if let Some(asked) = asked.filter(|asked| *asked != first("user_input")) {
            say(Speaker::User, asked);
        }
        for command in turn.get("commands").items() {
            let (tool, status) = (
                command.get("tool_name").display(),
                command.get("result_status").string().unwrap_or("unknown".to_owned()),
            );
            say(Speaker::Call { tool: tool.clone() }, command.get("parameters").dumps(Layout::CompactSorted));
            let time = command.get("duration_ms").number().map(|ms| format!(", {ms:.0} ms")).unwrap_or_default();
            let result = command.get("error_message").string().or(command.get("result_summary").string());
            let result = result.map(|result| format!(": {result}")).unwrap_or_default();
            say(Speaker::Tool { tool, failed: status == "error" }, format!("{status}{time}{result}"));
        }
        if let Some(replied) = replied {
            say(Speaker::Model, replied);
        }
    }
}

fn fails(result: &Object) -> bool {
    let least = result.get("pass_threshold").number().unwrap_or(DEFAULT_THRESHOLD);
    let falls_short = !result.get("error").is_null() || result.get("score").number().is_none_or(|score| score < least);
    falls_short && result.get("gating").bool() != Some(false)
}

fn name(result: &Object) -> String {
    result.get("description").string().unwrap_or_else(|| result.get("criterion_type").display())
}

fn reason(result: &Object) -> String {
    let stated = ["error", "details"].iter().map(|key| result.get(key).display()).find(|text| !text.is_empty());
    stated.unwrap_or_else(|| format!("score {}", result.get("score").display()))
}
