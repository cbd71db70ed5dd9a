//! Chat messages as text.

use itertools::Itertools;

use crate::files::json::{Json, Layout, Object};
use crate::run::text::{Speaker, Turn};

/// The characters of each text in the input that a summary keeps.
pub const SUMMARY_LENGTH: usize = 5_120;

/// Gives the text of a string, which may stand for an attachment.
pub type Resolve<'a> = &'a dyn Fn(Json) -> String;

pub fn has_role(message: &Object, role: &str) -> bool {
    message.get("role").str().is_some_and(|own| own == role)
}

/// The texts of a message's content without its reasoning. Media are named as summaries name them: `(Image)`.
fn texts(content: Json, resolve: Resolve) -> Vec<String> {
    let part = |part: Json| match part.get("type").display().as_str() {
        "text" => Some(resolve(part.get("text"))),
        "reasoning" => None,
        kind => kind.split_at_checked(1).map(|(first, rest)| format!("({}{rest})", first.to_uppercase())),
    };
    if content.is_string() { vec![resolve(content)] } else { content.items().filter_map(part).collect() }
}

pub fn text(content: Json, resolve: Resolve) -> String {
    texts(content, resolve).join("\n")
}

/// A sample's input without system messages, cut so that it is the same in the sample and in its summary.
pub fn question(input: Json, resolve: Resolve) -> String {
    let asked = input.items().filter(|message| message.get("role").display() != "system");
    let contents = asked.map(|message| message.get("content")).chain(input.is_string().then_some(input));
    let cut = |mut text: String| {
        text.truncate(text.char_indices().nth(SUMMARY_LENGTH).map_or(text.len(), |(at, _)| at));
        text
    };
    contents.flat_map(|content| texts(content, resolve)).map(cut).join("\n\n")
}

/// What the model was given, and all from its first reply on. Few-shot replies are part of the input.
pub fn split<'a, 'b>(messages: &'a [Object<'b>]) -> (&'a [Object<'b>], &'a [Object<'b>]) {
    let is_reply = |message: &Object| has_role(message, "assistant") && message.get("source").display() != "input";
    let is_generated = |message: &Object| message.get("source").display() == "generate";
    let first = messages.iter().position(is_generated).or_else(|| messages.iter().position(is_reply));
    messages.split_at(first.unwrap_or(messages.len()))
}

pub fn prompt(messages: &[Object], resolve: Resolve) -> String {
    let body = |message: &Object| text(message.get("content"), resolve);
    match messages {
        [only] => body(only),
        _ => {
            messages.iter().map(|message| format!("{}: {}", message.get("role").display(), body(message))).join("\n\n")
        }
    }
}

pub fn turns(messages: &[Object], resolve: Resolve) -> Vec<Turn> {
    let mut turns = Vec::new();
    for message in messages {
        let (content, error) = (message.get("content"), message.get("error"));
        for part in content.items() {
            // What a provider redacts is left as an encrypted string.
            let thought = part.get(if part.get("redacted").bool() == Some(true) { "summary" } else { "reasoning" });
            turns.extend(thought.is_string().then(|| Turn { speaker: Speaker::Reasoning, text: resolve(thought) }));
        }
        let speaker = match message.get("role").display().as_str() {
            "system" => Speaker::System,
            "assistant" => Speaker::Model,
            "tool" => Speaker::Tool { tool: message.get("function").display(), failed: !error.is_null() },
            _ => Speaker::User,
        };
        let said = [resolve(error.get("message")), text(content, resolve)];
        let text = said.iter().filter(|text| !text.is_empty()).dedup().join("\n");
        if speaker != Speaker::Model || !text.is_empty() {
            turns.push(Turn { speaker, text });
        }
        for call in message.get("tool_calls").items() {
            // Code and commands are read better with their own line breaks than as JSON.
            let shown = |value: Json| if value.is_string() { resolve(value) } else { value.dumps(Layout::Indented) };
            let text =
                call.get("arguments").fields().map(|(name, value)| format!("{name}: {}", shown(value))).join("\n");
            turns.push(Turn { speaker: Speaker::Call { tool: call.get("function").display() }, text });
        }
    }
    turns
}
