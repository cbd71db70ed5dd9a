//! One trial. A summary, a whole sample and the shell of a chunked one have the same fields, or fewer.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;

use itertools::Itertools;

use super::messages::{self, Resolve};
use super::records::Records;
use super::scores::{Value, for_each_measure};
use crate::files::json::{Json, Object, fingerprint};
use crate::formats::Record;
use crate::run::text::{Speaker, TextRef, TrialText};
use crate::run::{Generation, Row, fact, measure};

/// The file of a chunked sample that holds all but its sequences.
pub const SHELL: &str = "sample.json";

pub struct Sample<'a> {
    fields: Object<'a>,
    beside: &'a dyn Fn(&str) -> Option<Vec<u8>>,
    /// A chunked sample's messages and attachments, in pieces that are read when needed.
    messages: OnceCell<Vec<Vec<u8>>>,
    attachments: OnceCell<HashMap<String, String>>,
}

impl<'a> Sample<'a> {
    /// `None` unless the record is whole and has an id.
    pub fn new(record: Json<'a>, beside: &'a dyn Fn(&str) -> Option<Vec<u8>>) -> Option<Self> {
        let fields = record.object().filter(|fields| !fields.get("id").is_null())?;
        Some(Self { fields, beside, messages: OnceCell::new(), attachments: OnceCell::new() })
    }

    fn is_chunked(&self) -> bool {
        !self.fields.get("message_refs").is_null()
    }

    /// The pieces of a sequence. Each is named by the position of its first member.
    fn pieces(&self, sequence: &str) -> Vec<Vec<u8>> {
        let mut start = 0;
        let next = || {
            let piece = (self.beside)(&format!("{sequence}/{start}.json"))?;
            let length = Json::unchecked(&piece).items().count();
            start += length;
            (length > 0).then_some(piece)
        };
        if self.is_chunked() { std::iter::from_fn(next).collect() } else { Vec::new() }
    }

    fn messages(&self) -> Vec<Object<'_>> {
        let pieces = self.messages.get_or_init(|| self.pieces("messages"));
        let pool = members(pieces).collect_vec();
        let range = |ends: Json| pool.get(ends.at(0).whole()? as usize..ends.at(1).whole()? as usize);
        let pooled = self.fields.get("message_refs").items().filter_map(range).flatten().copied();
        pooled.chain(self.fields.get("messages").items()).filter_map(Json::object).collect()
    }

    /// Long text is kept once, and `attachment://KEY` stands for it.
    fn resolve(&self, text: Json) -> String {
        let text = text.display();
        let Some(key) = text.strip_prefix("attachment://") else { return text };
        let attachments = self.attachments.get_or_init(|| {
            let pieces = self.pieces("attachments");
            let numbered = members(&pieces).zip(0..).map(|(text, at): (_, u32)| (at.to_string(), text.display()));
            let named = self.fields.get("attachments").fields().map(|(key, text)| (key.into_owned(), text.display()));
            numbered.chain(named).collect()
        });
        attachments.get(key).cloned().unwrap_or(text)
    }

    fn choice(&self) -> Json<'a> {
        self.fields.get("output").get("choices").at(0)
    }

    fn output(&self, resolve: Resolve) -> String {
        messages::text(self.choice().get("message").get("content"), resolve)
    }

    /// A bare string in summaries, else an object with this field.
    fn brief(&self, name: &str, field: &str) -> Option<Cow<'a, str>> {
        let value = self.fields.get(name);
        if value.is_object() { Some(value.get(field).text().unwrap_or_default()) } else { value.text() }
    }

    fn answer(&self) -> Option<Cow<'a, str>> {
        self.fields.get("scores").fields().find_map(|(_, score)| score.get("answer").str())
    }

    pub fn add_to(&self, records: &mut Records, model: &str, text: TextRef) {
        let (fields, resolve): (_, Resolve) = (&self.fields, &|text| self.resolve(text));
        let epoch = fields.get("epoch").whole().unwrap_or(1).saturating_sub(1);
        let mut row = records.rows.push(&fields.get("id").display(), epoch as u32);
        let question = messages::question(fields.get("input"), resolve);
        row.text(text).content(fingerprint(question.as_bytes())).measure(measure::PROMPT_LENGTH, question.len() as f64);
        for (scorer, score) in fields.get("scores").fields() {
            for_each_measure(&scorer, score.get("value"), |name, value| match value {
                Value::Number(number) => drop(row.score(name, number)),
                Value::Unmapped => {
                    row.score(name, 0.0);
                    records.unmapped.insert(name.to_owned());
                }
            });
        }
        let metadata = self.is_chunked().then(|| (self.beside)("metadata.json")).flatten();
        for (name, value) in metadata.as_deref().map_or(fields.get("metadata"), Json::unchecked).fields() {
            // A summary has a sentence in place of a large value.
            if let Some(value) = value.scalar().filter(|value| !value.starts_with("Key removed from summary")) {
                row.tag(&name, &value);
            }
        }
        let error = self.brief("error", "message");
        if error.is_some() && fields.get("scores").fields().next().is_some() {
            // Inspect counts such a score, which is what `score_on_error` is for.
            row.fact(fact::NOTES, "scored despite an error");
        } else if let Some(error) = error {
            // The message can hold paths and keys, so it stays in the file like other text.
            let kind =
                error.split_once('(').map(|(kind, _)| kind).filter(|kind| kind.chars().all(char::is_alphanumeric));
            row.error(&format!("The sample failed{}.", kind.map(|kind| format!(" with {kind}")).unwrap_or_default()));
        }
        row.fact(fact::LIMIT, &self.brief("limit", "type").unwrap_or_default());
        row.fact(fact::ANSWER, &self.answer().unwrap_or_default());
        row.measure(measure::SECONDS, fields.get("total_time").number());
        row.measure(measure::TURNS, fields.get("turn_count").number());
        self.add_usage(&mut row, model);
        self.add_conversation(&mut row, resolve);
    }

    /// Without the graders: other models are left out, and a grader of the same model is taken off.
    fn add_usage(&self, row: &mut Row, model: &str) {
        let by_model = self.fields.get("model_usage");
        let is_alone = by_model.fields().count() == 1;
        let grader = if is_alone { self.fields.get("role_usage").get("grader") } else { Json::default() };
        let usage = by_model.get(model).object().unwrap_or_default();
        for (name, field) in [
            (measure::INPUT_TOKENS, "input_tokens"),
            (measure::OUTPUT_TOKENS, "output_tokens"),
            (measure::CACHE_READ_TOKENS, "input_tokens_cache_read"),
            (measure::CACHE_WRITE_TOKENS, "input_tokens_cache_write"),
            (measure::COST, "total_cost"),
        ] {
            row.measure(name, usage.get(field).number().map(|all| all - grader.get(field).number().unwrap_or(0.0)));
        }
    }

    /// What summaries leave out.
    fn add_conversation(&self, row: &mut Row, resolve: Resolve) {
        let conversation = self.messages();
        let (prompt, rest) = messages::split(&conversation);
        if !prompt.is_empty() {
            row.prompt(fingerprint(messages::prompt(prompt, resolve).as_bytes()));
        }
        self.add_calls(row, rest);
        let choice = self.choice();
        if choice.is_null() {
            return;
        }
        let finish_reason = choice.get("stop_reason").str().filter(|reason| reason != "unknown");
        row.generation(Generation { text: &self.output(resolve), finish_reason: finish_reason.as_deref() });
        let tokens = choice.get("logprobs").get("content").items().collect_vec();
        let sum: Option<f64> = tokens.iter().map(|token| token.get("logprob").number()).sum();
        row.measure(measure::TOKEN_LOGPROB, sum.map(|sum| sum / tokens.len() as f64));
        self.add_choices(row, &tokens);
    }

    fn add_calls(&self, row: &mut Row, conversation: &[Object]) {
        let calls = conversation.iter().flat_map(|message| message.get("tool_calls").items()).collect_vec();
        if calls.is_empty() {
            return;
        }
        let results = conversation.iter().filter(|message| messages::has_role(message, "tool"));
        let succeeded: HashMap<_, _> =
            results.map(|result| (result.get("tool_call_id").raw(), result.get("error").is_null())).collect();
        let pieces = self.pieces("events");
        let events = self.fields.get("events").items().chain(members(&pieces));
        let seconds: HashMap<_, _> = events
            .filter(|event| event.get("event").raw() == b"\"tool\"")
            .filter_map(|event| Some((event.get("id").raw(), event.get("working_time").number()? as f32)))
            .collect();
        for call in calls {
            let id = call.get("id").raw();
            row.call(&call.get("function").display(), succeeded.get(id).copied(), seconds.get(id).copied());
        }
    }

    /// In a multiple-choice sample, the alternatives to the answer's letter weigh the choices.
    fn add_choices(&self, row: &mut Row, tokens: &[Json]) -> Option<()> {
        let count = self.fields.get("choices").items().count();
        let position = |text: &str| {
            let letter = text.trim().chars().exactly_one().ok()?;
            ('A'..='Z').take(count).position(|known| known == letter)
        };
        let choice_of = |token: Json| position(&token.get("token").str()?);
        let answer = position(&self.answer()?)?;
        let token = tokens.iter().rfind(|&&token| choice_of(token) == Some(answer))?;
        let mut probabilities = vec![0.0; count];
        for alternative in token.get("top_logprobs").items() {
            if let Some((choice, logprob)) = choice_of(alternative).zip(alternative.get("logprob").number()) {
                probabilities[choice] += libm::exp(logprob);
            }
        }
        // One alternative would make every answer certain.
        (token.get("top_logprobs").items().count() > 1 && probabilities[answer] > 0.0).then_some(())?;
        let gold = self.fields.get("target").str().and_then(|target| position(&target));
        row.choices(&probabilities.into_iter().map(libm::log).collect_vec()).gold(gold.map(|gold| gold as u32));
        Some(())
    }
}

fn members(pieces: &[Vec<u8>]) -> impl Iterator<Item = Json<'_>> {
    pieces.iter().flat_map(|piece| Json::unchecked(piece).items())
}

pub fn describe(record: &Record, text: &mut TrialText) {
    let Some(sample) = Sample::new(Json::unchecked(record.bytes), record.beside) else { return };
    let (fields, resolve): (_, Resolve) = (&sample.fields, &|text| sample.resolve(text));
    let conversation = sample.messages();
    let (prompt, rest) = messages::split(&conversation);
    let question = messages::question(fields.get("input"), resolve);
    text.prompt = if prompt.is_empty() { question.clone() } else { messages::prompt(prompt, resolve) };
    // A question that is cut for its hash is better read in the prompt.
    if text.prompt.contains(&question) && question.chars().count() < messages::SUMMARY_LENGTH {
        text.question = question;
    }
    let choices = fields.get("choices").items().zip('A'..='Z');
    text.choices = choices.map(|(choice, letter)| format!("{letter}) {}", choice.display())).collect();
    let target = fields.get("target");
    text.target = if target.is_array() { target.items().map(Json::display).join("\n") } else { target.display() };
    text.output = sample.output(resolve);
    text.transcript = messages::turns(rest, resolve);
    // A single reply is the output, and only its reasoning is left to show.
    if let [thoughts @ .., reply] = text.transcript.as_slice()
        && reply.text == text.output
        && thoughts.iter().all(|turn| turn.speaker == Speaker::Reasoning)
    {
        text.transcript.pop();
    }
    for (scorer, score) in fields.get("scores").fields() {
        for (label, field) in [("Answer by", "answer"), ("Explanation by", "explanation")] {
            let note = resolve(score.get(field));
            if !note.trim().eq_ignore_ascii_case(text.output.trim()) {
                text.note(format!("{label} {scorer}"), note);
            }
        }
    }
    text.note("Error", sample.brief("error", "message").unwrap_or_default());
}
