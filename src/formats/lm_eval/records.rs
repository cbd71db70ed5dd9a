//! Sample records: one for each document and filter.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::gold::{self, Readings};
use crate::files::json::{Json, Layout, Object, fingerprint};
use crate::files::json_stream::JsonStream;
use crate::files::lines::Stretch;
use crate::files::{Damage, File, FileId, Result, Source};
use crate::formats::{Context, Job, Urgency};
use crate::order::PutInOrder;
use crate::run::generation::recorded;
use crate::run::text::TextRef;
use crate::run::{Generation, Row, Rows, SUBTASK, fact, measure};

/// Perplexities are no means of item scores, but the log-likelihood behind them is, so it can be compared.
pub const LOG_LIKELIHOOD: &str = "log-likelihood";
/// The tag of questions that are asked about one long text.
pub const PASSAGE: &str = "passage";

/// Before 0.4.7 a record does not list its metrics; they are whatever is not one of these.
const FIXED_FIELDS: [&str; 12] = [
    "doc_id",
    "doc",
    "target",
    "arguments",
    "resps",
    "filtered_resps",
    "filter",
    "metrics",
    "doc_hash",
    "prompt_hash",
    "target_hash",
    "task_name",
];

pub fn is_record(json: Json) -> bool {
    json.get("doc_id").whole().is_some() && json.get("doc").is_object() && !json.get("arguments").is_null()
}

pub fn item_key(task: &str, doc_id: impl std::fmt::Display) -> String {
    format!("{task}#{doc_id}")
}

pub fn task_of(key: &str) -> &str {
    key.rsplit_once('#').map_or(key, |(task, _)| task)
}

pub fn metric_name<'a>(metric: &'a str, filter: &str) -> Cow<'a, str> {
    if filter == "none" { metric.into() } else { format!("{metric},{filter}").into() }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Dialect {
    /// lm-eval's own files: one task a file, and from 0.4.5 a target that is always a string.
    Logged { task: String, filters: Vec<String> },
    /// The evaluator's records as they are in memory, with `task_name` added.
    Native,
}

#[derive(Serialize, Deserialize)]
pub struct ReadRecords {
    stretch: Stretch,
    dialect: Dialect,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Records {
    rows: Rows,
    golds: Vec<Readings>,
    lines: usize,
    /// Counted from 1.
    bad_lines: Vec<usize>,
    /// Why reading stopped early.
    stopped: Option<Damage>,
}

impl Records {
    /// False if any record was lost.
    pub fn append_to(mut self, rows: &mut Rows) -> bool {
        gold::settle(&mut self.rows, &self.golds);
        if rows.is_empty() {
            *rows = self.rows;
        } else {
            rows.append(&self.rows);
        }
        self.bad_lines.is_empty() && self.stopped.is_none()
    }
}

/// Orders the stretches of a samples file at once; the future joins them and reports what was lost.
pub fn read(
    context: &Context,
    file: &File,
    stretches: Vec<Stretch>,
    dialect: Dialect,
) -> impl Future<Output = Records> + use<> {
    let order = |stretch| context.order(file, ReadRecords { stretch, dialect: dialect.clone() });
    let parts: Vec<_> = stretches.into_iter().map(order).collect();
    let (context, path) = (context.clone(), file.path.clone());
    async move {
        let mut all = Records::default();
        for part in parts {
            let part = part.await.unwrap_or_else(|damage| Records { stopped: Some(damage), ..Records::default() });
            all.rows.append(&part.rows);
            all.golds.extend(part.golds);
            all.bad_lines.extend(part.bad_lines.iter().map(|line| all.lines + line));
            all.lines += part.lines;
            all.stopped = all.stopped.or(part.stopped);
        }
        match (&all.stopped, all.bad_lines.as_slice()) {
            (Some(damage), _) => context.problem(&path, damage),
            (None, []) => {}
            (None, [line]) => context.problem(
                &path,
                format!("Line {line} is not a whole record, and was left out. Copy the file again from its source."),
            ),
            (None, [line, more @ ..]) => {
                context.problem(&path, format!("Line {line} and {} more are not whole records, and were left out. Copy the file again from its source.", more.len()));
            }
        }
        all
    }
}

impl Job for ReadRecords {
    type Output = Records;
    const URGENCY: Urgency = Urgency::Records;

    fn run(self, source: &Source) -> Result<Records> {
        let mut reader = RecordReader {
            dialect: &self.dialect,
            file: source.file.id,
            seen: HashMap::new(),
            out: Records::default(),
        };
        let whole = self.stretch == Stretch::WHOLE;
        if whole && Json::unchecked(&source.head(16)?).is_array() {
            reader.out.stopped = reader.read_list(source).err();
        } else {
            self.stretch.for_each_line(source, |offset, line| reader.add(offset, line))?;
        }
        if whole && reader.out.rows.is_empty() {
            return Err(reader
                .out
                .stopped
                .unwrap_or(Damage::new("It holds no whole sample record. Copy it again from its source.")));
        }
        Ok(reader.out)
    }

    fn wants(&self, file: &File) -> Range<u64> {
        self.stretch.stored(file)
    }
}

struct RecordReader<'a> {
    dialect: &'a Dialect,
    file: FileId,
    /// How many records without a filter's name each document has had.
    seen: HashMap<u64, usize>,
    out: Records,
}

impl RecordReader<'_> {
    fn read_list(&mut self, source: &Source) -> Result<()> {
        let mut stream = JsonStream::new(source)?;
        stream.enter(b'[')?;
        while stream.has_member()? {
            let (offset, record) = stream.value()?;
            self.add(offset, record.raw());
        }
        Ok(())
    }

    fn add(&mut self, offset: u64, line: &[u8]) {
        self.out.lines += 1;
        let json = Json::unchecked(line);
        if !json.raw().is_empty()
            && json.object().and_then(|record| self.translate(&record, TextRef::new(self.file, offset, line))).is_none()
        {
            self.out.bad_lines.push(self.out.lines);
        }
    }

    fn translate(&mut self, record: &Object, text: TextRef) -> Option<()> {
        let doc_id = record.get("doc_id").whole()?;
        let (task, filters) = match self.dialect {
            Dialect::Logged { task, filters } => (Cow::from(task), filters.as_slice()),
            Dialect::Native => (record.get("task_name").str()?, &[][..]),
        };
        let filter = record.get("filter").str().unwrap_or_else(|| {
            let nth = *self.seen.entry(doc_id).and_modify(|count| *count += 1).or_default();
            let unnamed = || if nth == 0 { "none".into() } else { format!("filter {}", nth + 1).into() };
            filters.get(nth).or(filters.last()).map_or_else(unnamed, Cow::from)
        });
        let mut row = self.out.rows.push(&item_key(&task, doc_id), 0);
        row.text(text).tag(SUBTASK, &task);
        add_tags(&mut row, record.get("doc"));

        let context = requests(record.get("arguments")).next().map(|request| argument(request, 0)).unwrap_or_default();
        row.measure(measure::PROMPT_LENGTH, context.raw().len().saturating_sub(2) as f64);
        // 0.4.2 has no hashes. Made as later versions make them, its items pair with theirs.
        row.content(hash(record.get("doc_hash"), || record.get("doc").dumps(Layout::Indented)));
        row.prompt(hash(record.get("prompt_hash"), || context.display()));

        let choices = log_likelihoods(record);
        row.choices(&choices);
        if choices.is_empty() {
            add_target(&mut row, record.get("target"));
            add_generation(&mut row, record, &filter);
        }
        let listed: Vec<_> = record.get("metrics").items().filter_map(Json::str).collect();
        let is_metric = |name: &Cow<str>| {
            if listed.is_empty() { !FIXED_FIELDS.contains(&name.as_ref()) } else { listed.contains(name) }
        };
        for (name, value) in record.0.iter().filter(|(name, _)| is_metric(name)) {
            let (name, value) = match name.as_ref() {
                "perplexity" => (LOG_LIKELIHOOD, value.number()),
                "word_perplexity" | "byte_perplexity" | "bits_per_byte" if record.get("perplexity").is_null() => {
                    (LOG_LIKELIHOOD, value.at(0).number())
                }
                "brier_score" => ("brier_score", brier_term(*value)),
                name if listed.is_empty() => (name, value.score()),
                name => (name, value.score().or_else(|| printed_score(&value.str()?))),
            };
            row.score(&metric_name(name, &filter), value);
        }
        self.out.golds.push(Readings::of(record, choices.len(), matches!(self.dialect, Dialect::Native)));
        Some(())
    }
}

/// Targets are only ever tested for equality, so a hash can stand for a long one.
fn add_target(row: &mut Row, target: Json) {
    match target.text().as_deref().map(str::trim) {
        Some(long) if long.len() > 64 => row.fact(fact::TARGET, &format!("hash {:016x}", fingerprint(long.as_bytes()))),
        short => row.fact(fact::TARGET, short.unwrap_or_default()),
    };
}

/// No finish reason is recorded. Of several repeats the first stands for the row, and none has a grade of its own.
fn add_generation(row: &mut Row, record: &Object, filter: &str) {
    if !requests(record.get("arguments")).next().is_some_and(|request| argument(request, 1).is_object()) {
        return;
    }
    let texts: Vec<_> = record.get("resps").at(0).items().filter_map(Json::str).collect();
    let Some(text) = texts.first() else { return };
    let target = record.get("target");
    let targets: Vec<_> = target.items().chain([target]).filter_map(Json::scalar).collect();
    row.generation(Generation { text, ..Generation::default() }).samples(&texts, &targets);
    match record.get("filtered_resps").at(0).str().filter(|_| filter != "none").as_deref() {
        Some("[invalid]") => row.fact(recorded::UNANSWERED, "yes"),
        answer => row.fact(fact::ANSWER, answer.unwrap_or_default()),
    };
}

fn add_tags(row: &mut Row, doc: Json) {
    for (name, value) in doc.fields() {
        match (name.as_ref(), value.raw().len()) {
            ("passage" | "article" | "story" | "context" | "paragraph", 200..) if value.is_string() => {
                row.tag(PASSAGE, &format!("{:016x}", value.fingerprint()));
            }
            (SUBTASK | PASSAGE, _) => {}
            // A long value is text, unless it is an id such as a SHA-256.
            (name, 64..) if !name.ends_with("id") => {}
            (name, _) => drop(value.scalar().map(|value| row.tag(name, &value))),
        }
    }
}

/// The first 64 bits of a recorded SHA-256, or of the one that lm-eval would have recorded.
fn hash(recorded: Json, hashed_text: impl FnOnce() -> String) -> u64 {
    match recorded.str() {
        Some(hex) => hex
            .get(..16)
            .and_then(|start| u64::from_str_radix(start, 16).ok())
            .unwrap_or_else(|| fingerprint(hex.as_bytes())),
        None => Sha256::digest(hashed_text()).first_chunk().map_or(0, |&start| u64::from_be_bytes(start)),
    }
}

/// A list of lists in memory and up to 0.4.2; later an object with the keys `gen_args_0`, `gen_args_1`, ...
pub fn requests(arguments: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    let mut numbered: Vec<_> = arguments.fields().collect();
    // A tool that sorts keys puts `gen_args_10` before `gen_args_2`.
    numbered.order_by(|a, b| (a.0.len(), &a.0).cmp(&(b.0.len(), &b.0)));
    numbered.into_iter().map(|(_, request)| request).chain(arguments.items())
}

pub fn argument(request: Json<'_>, index: usize) -> Json<'_> {
    if request.is_array() { request.at(index) } else { request.get(["arg_0", "arg_1"][index]) }
}

/// One for each choice; none unless the record is multiple choice. From 0.4.3 the numbers are strings.
pub fn log_likelihoods(record: &Object) -> Vec<f64> {
    let number = |response: Json| {
        let (value, greedy) = (response.at(0), response.at(1));
        greedy.scalar().filter(|flag| ["true", "false", "True", "False"].contains(&flag.as_ref()))?;
        value.number().or_else(|| value.str()?.parse().ok())
    };
    let mut values: Vec<f64> =
        record.get("filtered_resps").items().map(number).collect::<Option<_>>().unwrap_or_default();
    // The second half asks for the same choices without the question.
    if !record.get("acc_mutual_info").is_null() {
        values.truncate(values.len() / 2);
    }
    if values.len() < 2 { Vec::new() } else { values }
}

/// Earlier versions write most of numpy's numbers and booleans as strings.
fn printed_score(text: &str) -> Option<f64> {
    ["False", "True"].iter().position(|&word| word == text).map(|score| score as f64).or_else(|| text.parse().ok())
}

/// The item's share of the Brier score, which is recorded as `[gold, "[0.1 0.9]"]`.
fn brier_term(recorded: Json) -> Option<f64> {
    let Some(gold) = recorded.at(0).whole() else { return recorded.number() };
    let printed = recorded.at(1).text()?;
    let terms = printed.split(['[', ']', ',', ' ', '\n']).filter(|part| !part.is_empty()).zip(0..);
    terms
        .map(|(probability, choice)| Some((probability.parse::<f64>().ok()? - f64::from(choice == gold)).powi(2)))
        .sum()
}
