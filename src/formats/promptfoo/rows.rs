//! A row: one column's answer to one repeat of a test.

use serde::{Deserialize, Serialize};

use super::columns::Column;
use crate::files::json::{Json, Object, fingerprint};
use crate::run::text::TextRef;
use crate::run::{Generation, Row, Rows, VARIABLE, fact, measure};

pub const PASS: &str = "pass";
pub const SCORE: &str = "score";
/// The `failureReason` of an error; 1 is a failed assertion.
const ERROR: u64 = 2;
/// A longer variable is the question, not a category.
const LONGEST_VARIABLE: usize = 40;
/// Rows are no longer taken once a table has more, and it is refused.
pub const MOST_COLUMNS: usize = 2_000;

/// The rows of all columns. They have no keys yet, since it takes all of them to tell tests from repeats.
#[derive(Default, Serialize, Deserialize)]
pub struct Table {
    pub rows: Rows,
    /// For each row.
    pub marks: Vec<Mark>,
    pub columns: Vec<Column>,
    pub broken: usize,
}

/// What a row is known by. A hash of 0 stands for nothing.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Mark {
    /// A position in `Table::columns`.
    pub column: usize,
    /// promptfoo's own random id.
    pub id: u64,
    pub test_index: Option<u64>,
    pub repeat_group: u64,
    pub vars: u64,
    pub description: u64,
    pub assertions: u64,
}

impl Table {
    pub fn add(&mut self, record: Json, text: TextRef) {
        let Some(record) = record.object().filter(|record| record.get("success").bool().is_some()) else {
            self.broken += 1;
            return;
        };
        let test = record.get("testCase").object().unwrap_or_default();
        let hash = |value: Json| if value.is_null() { 0 } else { value.fingerprint() };
        // A sum, because the order of the variables means nothing.
        let vars = variables(&record).fold(0, |sum: u64, (name, value)| {
            sum.wrapping_add(fingerprint(
                [fingerprint(name.as_bytes()), value.fingerprint()].map(u64::to_le_bytes).as_flattened(),
            ))
        });
        if self.columns.len() > MOST_COLUMNS {
            return;
        }
        let column = self.place(Column::of(&record));
        self.marks.push(Mark {
            column,
            id: hash(record.get("id")),
            test_index: record.get("testIdx").whole(),
            repeat_group: hash(record.get("repeatGroupId")),
            vars,
            description: hash(test.get("description")),
            assertions: hash(test.get("assert")),
        });
        let mut row = self.rows.push("", 0);
        row.text(text).content(vars);
        if let Some(prompt) = record.get("prompt").get("raw").str() {
            row.prompt(fingerprint(prompt.as_bytes())).measure(measure::PROMPT_LENGTH, prompt.len() as f64);
        }
        add_tags(&mut row, &record, &test);
        add_result(&mut row, &record);
        add_usage(&mut row, &record);
    }

    fn place(&mut self, column: Column) -> usize {
        self.columns.iter().position(|known| known.is(&column)).unwrap_or_else(|| {
            self.columns.push(column);
            self.columns.len() - 1
        })
    }

    pub fn append(&mut self, other: Self) {
        if self.rows.is_empty() && self.broken == 0 {
            *self = other;
            return;
        }
        let places: Vec<usize> = other.columns.into_iter().map(|column| self.place(column)).collect();
        self.marks.extend(other.marks.iter().map(|mark| Mark { column: places[mark.column], ..*mark }));
        self.rows.append(&other.rows);
        self.broken += other.broken;
    }
}

/// As the test states them. The row's own `vars` can also hold what a column stored or made up while it ran.
pub fn variables<'a>(record: &Object<'a>) -> impl Iterator<Item = (std::borrow::Cow<'a, str>, Json<'a>)> + use<'a> {
    let stated = record.get("testCase").get("vars");
    let vars = if stated.fields().next().is_some() { stated } else { record.get("vars") };
    vars.fields().filter(|(name, _)| !name.starts_with('_') && name != "sessionId")
}

pub fn is_error(record: &Object) -> bool {
    // Files of 2024 have no reason, and a failed assertion fills `error` too.
    let is_ungraded = || !record.get("error").is_null() && record.get("gradingResult").is_null();
    record.get("failureReason").whole().map_or_else(is_ungraded, |reason| reason == ERROR)
}

/// The metric of a named score, which may be named like one of the two that every row has.
pub fn named_metric(name: &str) -> String {
    if [PASS, SCORE].contains(&name) { format!("named {name}") } else { name.to_owned() }
}

fn add_tags(row: &mut Row, record: &Object, test: &Object) {
    // The row's own `metadata` also has what the provider added, such as headers and session ids.
    let metadata = if test.0.is_empty() { record.get("metadata") } else { test.get("metadata") };
    for (name, value) in metadata.fields().filter(|(name, _)| !name.starts_with('_')) {
        row.tag(&name, &value.scalar().unwrap_or_default());
    }
    let short = variables(record).filter(|(_, value)| value.raw().len() <= LONGEST_VARIABLE);
    for (name, value) in short.filter(|(name, _)| metadata.get(name).is_null()) {
        row.tag(&format!("{VARIABLE}{name}"), &value.scalar().unwrap_or_default());
    }
}

fn add_result(row: &mut Row, record: &Object) {
    if is_error(record) {
        // The message can hold addresses and keys, so it stays in the file like other text.
        row.error("The provider or a grader failed.");
        return;
    }
    row.score(PASS, record.get("success").score()).score(SCORE, record.get("score").number());
    for (name, value) in record.get("namedScores").fields() {
        row.score(&named_metric(&name), value.number());
    }
    let response = record.get("response");
    if let Some(text) = response.get("output").text().filter(|text| text != "[output stripped]") {
        row.generation(Generation { text: &text, finish_reason: response.get("finishReason").str().as_deref() });
    }
    let logprobs = response.get("logProbs").items().filter_map(Json::number);
    let (sum, count) = logprobs.fold((0.0, 0.0), |(sum, count), logprob| (sum + logprob, count + 1.0));
    row.measure(measure::TOKEN_LOGPROB, sum / count);
}

fn add_usage(row: &mut Row, record: &Object) {
    let response = record.get("response");
    // A reply from promptfoo's cache took no time and no tokens now, and what it once took is unknown.
    if response.get("cached").bool() == Some(true) {
        row.fact(fact::CACHED, "yes");
        return;
    }
    // promptfoo writes 0 for a cost or a count that it does not know.
    let known = |value: Json| value.number().filter(|&number| number > 0.0);
    row.measure(measure::COST, known(record.get("cost")));
    row.measure(measure::SECONDS, record.get("latencyMs").number().map(|milliseconds| milliseconds / 1000.0));
    let usage = response.get("tokenUsage");
    let Some(prompt) = known(usage.get("prompt")) else { return };
    let [read, written] = ["cacheReadInputTokens", "cacheCreationInputTokens"]
        .map(|name| known(usage.get("completionDetails").get(name)));
    row.measure(measure::INPUT_TOKENS, (prompt - read.unwrap_or(0.0) - written.unwrap_or(0.0)).max(0.0));
    row.measure(measure::OUTPUT_TOKENS, usage.get("completion").number());
    row.measure(measure::CACHE_READ_TOKENS, read).measure(measure::CACHE_WRITE_TOKENS, written);
}
