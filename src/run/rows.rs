//! The trials of a run, as columns. Readers fill them in any order, in parts, on any worker.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::columns::{Labels, Lists, Numbers, Strings, set_at};
use super::natural_order;
use super::secrets::without_keys;
use super::text::TextRef;

/// By name, in the order of first use.
pub type Named<T> = IndexMap<String, T, foldhash::fast::FixedState>;

/// A longer value is text, not a tag.
const LONGEST_TAG: usize = 120;
/// Columns are dense, so records that each bring a field of their own must not each get one.
const MOST_COLUMNS: usize = 256;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rows {
    keys: Strings,
    trials: Vec<u32>,
    contents: Vec<u64>,
    prompts: Vec<u64>,
    errors: Labels,
    texts: Lists<TextRef>,
    choices: Lists<f64>,
    golds: Vec<Option<u32>>,
    calls: Lists<ToolCall>,
    tools: Labels,
    /// By metric.
    pub scores: Named<Numbers>,
    /// By a name from `run::measure`.
    pub measures: Named<Numbers>,
    /// Facts about the item, such as its subject.
    pub tags: Named<Labels>,
    /// By a name from `run::fact`.
    pub facts: Named<Labels>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    tool: u32,
    /// Calls follow one another only within one start of the agent.
    pub iteration: u16,
    pub succeeded: Option<bool>,
    pub seconds: Option<f32>,
}

/// How many trials were recorded more than once.
#[derive(Default)]
pub(super) struct Repeats {
    pub equal: usize,
    pub conflicting: usize,
}

impl Rows {
    /// Starts the record of one trial of the item `key`.
    pub fn push(&mut self, key: &str, trial: u32) -> Row<'_> {
        self.keys.push(key);
        self.trials.push(trial);
        self.edit(self.len() - 1)
    }

    /// Goes back to a row. Text, choices and calls can be added to the last row only.
    pub fn edit(&mut self, row: usize) -> Row<'_> {
        Row { rows: self, row }
    }

    pub fn append(&mut self, other: &Self) {
        self.append_some(other, 0..other.len());
    }

    pub fn append_some(&mut self, other: &Self, rows: impl IntoIterator<Item = usize>) {
        let rows: Vec<usize> = rows.into_iter().collect();
        self.gather(other, &rows.chunks(1).collect::<Vec<_>>());
    }

    /// Replaces every row's key and trial number, for files that show them only once all rows are known.
    pub fn relabel<'a>(&mut self, label: impl Fn(usize) -> (&'a str, u32)) {
        self.keys = Strings::default();
        for (row, trial) in self.trials.iter_mut().enumerate() {
            let (key, number) = label(row);
            self.keys.push(key);
            *trial = number;
        }
    }

    /// Makes the hashes of content and prompts unknown.
    pub fn forget_hashes(&mut self) {
        self.contents.clear();
        self.prompts.clear();
    }

    /// Gives every trial what `items`, which has one row for each item, says about its item.
    pub fn join(&mut self, items: &Self) {
        let by_key: HashMap<&str, usize> = (0..items.len()).map(|row| (items.key(row), row)).collect();
        let (trials, records): (Vec<u32>, Vec<usize>) =
            (0..self.len()).filter_map(|row| Some((self.trials[row], *by_key.get(self.key(row))?))).unzip();
        let first = self.len();
        self.append_some(items, records);
        self.trials[first..].copy_from_slice(&trials);
    }

    /// Sorted, with one row a trial.
    pub(super) fn canonical(&self) -> (Self, Repeats) {
        let compare =
            |&a: &usize, &b: &usize| natural_order(self.key(a), self.key(b)).then(self.trials[a].cmp(&self.trials[b]));
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.sort_by(compare);
        let trials: Vec<&[usize]> =
            order.chunk_by(|&a, &b| self.trials[a] == self.trials[b] && self.key(a) == self.key(b)).collect();
        let mut sorted = Self::default();
        sorted.gather(self, &trials);
        let mut repeats = Repeats::default();
        for (row, records) in trials.iter().enumerate().filter(|(_, records)| records.len() > 1) {
            let mut repeated = false;
            let mut conflict = records.iter().any(|&record| ![0, sorted.content(row)].contains(&self.content(record)));
            for column in self.scores.values() {
                let values: Vec<f64> = records.iter().filter_map(|&record| column.get(record)).collect();
                repeated |= values.len() > 1;
                conflict |= values.iter().any(|&value| value != values[0]);
            }
            if conflict {
                sorted.edit(row).error("Recorded more than once, with different results.");
            }
            repeats.conflicting += usize::from(conflict);
            repeats.equal += usize::from(repeated && !conflict);
        }
        (sorted, repeats)
    }

    /// Adds one row for each list of records in `from`, with the first value that they have in each column.
    pub fn gather(&mut self, from: &Self, trials: &[&[usize]]) {
        let first = self.len();
        for records in trials {
            let mut row = self.push(from.key(records[0]), from.trials[records[0]]);
            for &text in records.iter().flat_map(|&record| from.texts(record)) {
                row.text(text);
            }
            for (tool, call) in records.iter().flat_map(|&record| from.calls(record)) {
                row.call_in(call.iteration, tool, call.succeeded, call.seconds);
            }
            // In reverse, so that the first record has the last word.
            for &record in records.iter().rev() {
                row.content(from.content(record)).prompt(from.prompt(record));
                if let Some(error) = from.error(record) {
                    row.error(error);
                }
            }
            row.choices(from.choices(records[0])).gold(from.gold(records[0]));
        }
        for (into, columns) in [(&mut self.scores, &from.scores), (&mut self.measures, &from.measures)] {
            for (name, column) in columns {
                let mut values = first_values(first, trials, |record| column.get(record)).peekable();
                if let Some(into) = values.peek().and_then(|_| column_named(into, name)) {
                    values.for_each(|(row, value)| into.set(row, value));
                }
            }
        }
        for (into, columns) in [(&mut self.tags, &from.tags), (&mut self.facts, &from.facts)] {
            for (name, column) in columns {
                let mut codes = first_values(first, trials, |record| column.code(record)).peekable();
                if let Some(into) = codes.peek().and_then(|_| column_named(into, name)) {
                    let mut recoded = vec![None; column.names().len()];
                    for (row, code) in codes {
                        let code = *recoded[code].get_or_insert_with(|| into.declare(column.name(code)));
                        into.set_code(row, code);
                    }
                }
            }
        }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn key(&self, row: usize) -> &str {
        self.keys.get(row)
    }

    pub fn trial(&self, row: usize) -> u32 {
        self.trials[row]
    }

    pub fn content(&self, row: usize) -> u64 {
        self.contents.get(row).copied().unwrap_or(0)
    }

    pub fn prompt(&self, row: usize) -> u64 {
        self.prompts.get(row).copied().unwrap_or(0)
    }

    pub fn error(&self, row: usize) -> Option<&str> {
        self.errors.get(row)
    }

    pub fn texts(&self, row: usize) -> &[TextRef] {
        self.texts.get(row)
    }

    pub fn has_text(&self) -> bool {
        !self.texts.is_empty()
    }

    /// The log-likelihood of each choice.
    pub fn choices(&self, row: usize) -> &[f64] {
        self.choices.get(row)
    }

    pub fn has_choices(&self) -> bool {
        !self.choices.is_empty()
    }

    /// The position of the right choice.
    pub fn gold(&self, row: usize) -> Option<u32> {
        self.golds.get(row).copied().flatten()
    }

    pub fn score(&self, metric: &str, row: usize) -> Option<f64> {
        self.scores.get(metric)?.get(row)
    }

    pub fn measure(&self, name: &str, row: usize) -> Option<f64> {
        self.measures.get(name)?.get(row)
    }

    /// In order, each with the name of its tool.
    pub fn calls(&self, row: usize) -> impl Iterator<Item = (&str, ToolCall)> {
        self.calls.get(row).iter().map(|&call| (self.tools.name(call.tool as usize), call))
    }

    pub fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    pub fn fact(&self, name: &str, row: usize) -> Option<&str> {
        self.facts.get(name)?.get(row)
    }

    pub fn tag(&self, name: &str, row: usize) -> Option<&str> {
        self.tags.get(name)?.get(row)
    }
}

fn first_values<T>(
    first: usize,
    trials: &[&[usize]],
    value: impl Fn(usize) -> Option<T>,
) -> impl Iterator<Item = (usize, T)> {
    (first..)
        .zip(trials)
        .filter_map(move |(row, records)| Some((row, records.iter().find_map(|&record| value(record))?)))
}

fn column_named<'a, T: Default>(columns: &'a mut Named<T>, name: &str) -> Option<&'a mut T> {
    let index = match columns.get_index_of(name) {
        Some(index) => index,
        None if columns.len() < MOST_COLUMNS => columns.insert_full(name.to_owned(), T::default()).0,
        None => return None,
    };
    Some(&mut columns[index])
}

/// One row, being filled. Numbers may be given as an `Option`; `None` and NaN leave the value missing.
pub struct Row<'a> {
    rows: &'a mut Rows,
    row: usize,
}

impl Row<'_> {
    pub fn score(&mut self, metric: &str, value: impl Into<Option<f64>>) -> &mut Self {
        set_number(&mut self.rows.scores, metric, self.row, value.into());
        self
    }

    pub fn measure(&mut self, name: &str, value: impl Into<Option<f64>>) -> &mut Self {
        set_number(&mut self.rows.measures, name, self.row, value.into());
        self
    }

    pub fn trial(&mut self, trial: u32) -> &mut Self {
        self.rows.trials[self.row] = trial;
        self
    }

    /// Blank and long values are passed over, here and in `fact`.
    pub fn tag(&mut self, name: &str, value: &str) -> &mut Self {
        set_label(&mut self.rows.tags, name, self.row, value);
        self
    }

    pub fn fact(&mut self, name: &str, value: &str) -> &mut Self {
        set_label(&mut self.rows.facts, name, self.row, value);
        self
    }

    /// The trial's next call of a tool.
    pub fn call(&mut self, tool: &str, succeeded: Option<bool>, seconds: Option<f32>) -> &mut Self {
        self.call_in(0, tool, succeeded, seconds)
    }

    pub fn call_in(&mut self, iteration: u16, tool: &str, succeeded: Option<bool>, seconds: Option<f32>) -> &mut Self {
        let tool = self.rows.tools.declare(tool) as u32;
        self.rows.calls.extend(self.row, &[ToolCall { tool, iteration, succeeded, seconds }]);
        self
    }

    /// A hash of the question. Two items with one key and different hashes do not pair.
    pub fn content(&mut self, hash: u64) -> &mut Self {
        if hash != 0 {
            set_at(&mut self.rows.contents, self.row, hash, 0);
        }
        self
    }

    /// A hash of the prompt as it was sent.
    pub fn prompt(&mut self, hash: u64) -> &mut Self {
        if hash != 0 {
            set_at(&mut self.rows.prompts, self.row, hash, 0);
        }
        self
    }

    /// The trial did not finish. Any score that it has is not used.
    pub fn error(&mut self, message: &str) -> &mut Self {
        let message = without_keys(&message[..message.floor_char_boundary(1_000)]);
        self.rows.errors.set(self.row, &message[..message.floor_char_boundary(200)]);
        self
    }

    pub fn text(&mut self, record: TextRef) -> &mut Self {
        self.rows.texts.extend(self.row, &[record]);
        self
    }

    pub fn choices(&mut self, log_likelihoods: &[f64]) -> &mut Self {
        self.rows.choices.extend(self.row, log_likelihoods);
        self
    }

    pub fn gold(&mut self, choice: Option<u32>) -> &mut Self {
        if choice.is_some() || self.row < self.rows.golds.len() {
            set_at(&mut self.rows.golds, self.row, choice, None);
        }
        self
    }
}

fn set_number(columns: &mut Named<Numbers>, name: &str, row: usize, value: Option<f64>) {
    if let Some(value) = value.filter(|value| value.is_finite())
        && let Some(column) = column_named(columns, name)
    {
        column.set(row, value);
    }
}

fn set_label(columns: &mut Named<Labels>, name: &str, row: usize, value: &str) {
    if !value.trim().is_empty()
        && value.len() <= LONGEST_TAG
        && let Some(column) = column_named(columns, name)
    {
        column.set(row, value);
    }
}
