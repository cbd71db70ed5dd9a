//! Reads all rows of a table into one part for each run and benchmark.

use std::borrow::Cow;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::direction;
use super::mapping::{Column, having, item_columns};
use super::parts::{Part, join_spellings};
use super::reasons::{self, Messages};
use super::repeats::{self, Repeats};
use super::roles::{self, Role};
use super::sheet::{Place, Sheet};
use super::values::{self, Value};
use crate::files::cells::{Cell, Cells};
use crate::files::json::fingerprint;
use crate::files::{Damage, FileId, Result, Source, check_rows};
use crate::formats::{Job, Urgency};
use crate::run::columns::Labels;
use crate::run::text::TextRef;
use crate::run::{Generation, fact, measure};

const MOST_PARTS: usize = 20_000;
const MOST_METRICS: usize = 200;
const LONGEST_MESSAGE: usize = 1_000;
/// What people call the row under a table.
const TOTALS: [&str; 8] = ["total", "totals", "grand total", "sum", "average", "avg", "mean", "overall"];

#[derive(Serialize, Deserialize)]
pub struct Fill {
    pub sheet: Sheet,
    pub columns: Vec<Column>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Filled {
    pub parts: Vec<Part>,
    /// For each column.
    pub tallies: Vec<Tally>,
    pub repeats: Repeats,
    pub warnings: Vec<String>,
    /// The last line that was a row and cannot be read.
    pub lost_line: Option<u64>,
    /// Fields came up that the first look did not see.
    pub has_more_columns: bool,
}

/// What was met in a column of numbers.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    pub ambiguous: Option<String>,
    pub unreadable: usize,
    pub first_unreadable: Option<u64>,
    pub has_percent_signs: bool,
    /// Of the numbers without a percent sign, as written.
    pub largest_bare: f64,
    pub messages: Messages,
}

impl Job for Fill {
    type Output = Filled;
    const URGENCY: Urgency = Urgency::Records;

    fn run(mut self, source: &Source) -> Result<Filled> {
        let mut filler = Filler::new(&self.columns, source.file.id);
        let wanted = |index: usize| self.columns.get(index).is_some_and(|column| column.role != Role::Ignore);
        let flaws = self.sheet.scan(source, &wanted, &mut |place, cells| filler.add(place, cells).map(|()| true))?;
        let mut filled =
            Filled { has_more_columns: self.sheet.columns.len() > self.columns.len(), ..Filled::default() };
        filled.lost_line = flaws.unreadable.last().copied().filter(|_| flaws.has_lost_rows);
        let left_out = [
            ("Lines that are no whole row", &flaws.unreadable),
            ("Rows that name no item", &filler.unnamed),
            ("Rows of totals", &filler.totals),
        ];
        filled.warnings.extend(left_out.iter().filter_map(|(what, numbers)| {
            Some(format!("{what} are left out ({}, the first at row {}).", numbers.len(), numbers.first()?))
        }));
        filled.warnings.extend(flaws.first_not_utf8.map(|line| {
            format!("Line {line} is not UTF-8, so some letters are lost and ids may not pair. Save the file as UTF-8.")
        }));
        filler.settle_messages();
        filled.parts = join_spellings(filler.parts.into_values().collect(), &mut filled.warnings);
        for part in &mut filled.parts {
            repeats::number(part, filler.single[Role::Trial as usize].is_some(), &mut filled.repeats);
            part.join_metrics(&filler.metrics);
        }
        filled.tallies = filler.tallies;
        Ok(filled)
    }
}

struct Filler<'a> {
    columns: &'a [Column],
    file: FileId,
    /// By role, the first column that has it.
    single: Vec<Option<usize>>,
    runs: Vec<usize>,
    items: Vec<usize>,
    /// The score columns of each run that a row speaks of, with what they add to the run's name.
    scorings: Vec<(&'a str, Vec<usize>)>,
    /// For each column, the name of its metric or tag.
    names: Vec<String>,
    in_percent: Vec<bool>,
    has_text: bool,
    parts: IndexMap<String, Part, foldhash::fast::FixedState>,
    trials: Labels,
    metrics: Labels,
    tallies: Vec<Tally>,
    unnamed: Vec<u64>,
    totals: Vec<u64>,
    part_key: String,
    values: Vec<Value>,
    /// For each column.
    lower_is_better: Vec<bool>,
    /// The part, row and text of each message beside a score, until it is known whether they are errors.
    messages: Vec<(usize, usize, usize)>,
    message_texts: Labels,
    /// The last item had no digit, so `sum` could be an item like it.
    items_are_words: bool,
}

fn joined<'a>(cells: &'a Cells, columns: &[usize]) -> Cow<'a, str> {
    match columns {
        [column] => cells.get(*column).trimmed(),
        _ => {
            columns.iter().map(|&column| cells.get(column).trimmed()).filter(|text| !text.is_empty()).join(" · ").into()
        }
    }
}

impl<'a> Filler<'a> {
    fn new(columns: &'a [Column], file: FileId) -> Self {
        let scores = having(columns, Role::Score).collect_vec();
        let wide = having(columns, Role::RunScore).map(|column| (columns[column].name.as_str(), vec![column]));
        let name = |column: &Column| match column.role {
            Role::RunScore => "score".to_owned(),
            _ => roles::metric_name(&column.name),
        };
        Self {
            columns,
            file,
            single: Role::all().map(|role| having(columns, role).next()).collect(),
            runs: having(columns, Role::Run).collect(),
            items: item_columns(columns),
            scorings: (!scores.is_empty()).then_some(("", scores)).into_iter().chain(wide).collect(),
            names: columns.iter().map(name).collect(),
            in_percent: columns.iter().map(Column::divides_by_100).collect(),
            has_text: columns.iter().any(|column| column.role.is_text()),
            parts: IndexMap::default(),
            trials: Labels::default(),
            metrics: Labels::default(),
            tallies: vec![Tally::default(); columns.len()],
            unnamed: Vec::new(),
            totals: Vec::new(),
            part_key: String::new(),
            values: vec![Value::Missing; columns.len()],
            lower_is_better: columns.iter().map(|column| direction::of_column(column) == Some(false)).collect(),
            messages: Vec::new(),
            message_texts: Labels::default(),
            items_are_words: true,
        }
    }

    fn settle_messages(&mut self) {
        let is_open = reasons::open_column(self.columns).is_some();
        if !(is_open && self.tallies.iter().any(|tally| tally.messages.are_reasons())) {
            for &(part, row, text) in &self.messages {
                self.parts[part].rows.edit(row).error(self.message_texts.name(text));
            }
        }
    }

    /// An item may be called `sum` or `mean`, as a function is. It then has a verdict, where a total has a number.
    fn is_total(&self, item: &str, cells: &Cells) -> bool {
        let is_verdict = |&column: &usize| match values::read(cells.get(column), self.columns[column].mark) {
            Value::Number(number) => self.items_are_words && (number == 0.0 || number == 1.0),
            value => matches!(value, Value::Verdict(_)),
        };
        TOTALS.iter().any(|total| total.eq_ignore_ascii_case(item.trim_end_matches(':')))
            && !self.scorings.iter().flat_map(|(_, scores)| scores).all(is_verdict)
    }

    /// Reads the row's numbers into `values`, each as a `Number` if it is one.
    fn read_numbers(&mut self, place: Place, cells: &Cells) -> Result<()> {
        for (index, column) in self.columns.iter().enumerate().filter(|(_, column)| column.role.is_numeric()) {
            let (cell, tally) = (cells.get(index), &mut self.tallies[index]);
            let value = values::read(cell, column.mark);
            self.values[index] = match value {
                Value::Verdict(right) => Value::Number(right.into()),
                Value::Share(share) => {
                    tally.has_percent_signs = true;
                    Value::Number(share)
                }
                Value::Number(number) => {
                    tally.largest_bare = tally.largest_bare.max(number);
                    Value::Number(if self.in_percent[index] { number / 100.0 } else { number })
                }
                Value::Ambiguous => {
                    tally.ambiguous.get_or_insert_with(|| cell.trimmed().into_owned());
                    value
                }
                Value::Unreadable if cell.trimmed().contains('\n') => {
                    let (name, row) = (&column.name, place.number);
                    return Err(Damage(format!(
                        "In row {row}, {name} runs over several lines. Look for an open quote."
                    )));
                }
                Value::Unreadable => {
                    tally.unreadable += 1;
                    tally.first_unreadable.get_or_insert(place.number);
                    value
                }
                Value::Missing | Value::Failed => value,
            };
        }
        Ok(())
    }

    fn add(&mut self, place: Place, cells: &Cells) -> Result<()> {
        check_rows(place.number)?;
        let (item, run) = (joined(cells, &self.items), joined(cells, &self.runs));
        if item.is_empty() || self.is_total(&item, cells) {
            if item.is_empty() { &mut self.unnamed } else { &mut self.totals }.push(place.number);
            return Ok(());
        }
        self.items_are_words = !item.bytes().any(|byte| byte.is_ascii_digit());
        self.read_numbers(place, cells)?;
        let cell = |role: Role| self.single[role as usize].map_or(Cell::EMPTY, |column| cells.get(column));
        let (benchmark, metric) = (cell(Role::Benchmark).trimmed(), cell(Role::Metric).trimmed());
        let blank = [(Role::Run, &run), (Role::Benchmark, &benchmark), (Role::Metric, &metric)]
            .into_iter()
            .find_map(|(role, name)| self.single[role as usize].filter(|_| name.is_empty()));
        if let Some(column) = blank {
            let (name, row) = (&self.columns[column].name, place.number);
            return Err(Damage(format!(
                "Row {row} has nothing under {name}. Fill it in every row, without merged cells."
            )));
        }
        let hashed;
        let key = if self.single[Role::Item as usize].is_some() {
            &*item
        } else {
            hashed = format!("{:016x}", hash(&item));
            &hashed
        };
        let trial = trial(cell(Role::Trial), &mut self.trials);
        let metric_code = self.single[Role::Metric as usize].map(|_| self.metrics.declare(&metric) as u32);
        if self.parts.len() > MOST_PARTS || self.metrics.names().len() > MOST_METRICS {
            return Err(Damage(format!(
                "It is over the limit of {MOST_PARTS} runs or {MOST_METRICS} metrics. Check which columns name them."
            )));
        }
        let message = self.single[Role::Error as usize].map(|column| cells.get(column)).filter(|&cell| is_error(cell));
        // A bare `timeout` says itself that the trial did not finish.
        let could_be_reason = message.is_some_and(|cell| values::read(cell, None) != Value::Failed);
        for (suffix, scores) in &self.scorings {
            self.part_key.clear();
            self.part_key.extend([&run, "\0", suffix, "\0", &benchmark]);
            let part = self.parts.get_index_of(&self.part_key).unwrap_or_else(|| {
                let run = [&run, *suffix].into_iter().filter(|name| !name.is_empty()).join(" · ");
                let part = Part { run, benchmark: benchmark.to_string(), ..Part::default() };
                self.parts.insert_full(self.part_key.clone(), part).0
            });
            let (at, part) = ((part, self.parts[part].rows.len()), &mut self.parts[part]);
            part.metrics.extend(metric_code.map(|code| (code, None)));
            let mut row = part.rows.push(key, trial);
            for (position, &column) in scores.iter().enumerate() {
                match self.values[column] {
                    Value::Number(score) => {
                        let fails = if self.lower_is_better[column] { score > 0.0 } else { score < 1.0 };
                        if could_be_reason || message.is_none() {
                            self.tallies[column].messages.add(fails, could_be_reason);
                        }
                        match part.metrics.last_mut().filter(|_| position == 0) {
                            Some((_, own)) => *own = Some(score),
                            None => drop(row.score(&self.names[column], score)),
                        }
                    }
                    Value::Failed => drop(row.error(&cells.get(column).trimmed())),
                    _ => {}
                }
            }
            if let Some(text) = message.map(Cell::trimmed) {
                if could_be_reason && scores.iter().any(|&column| matches!(self.values[column], Value::Number(_))) {
                    let text = self.message_texts.declare(&text[..text.floor_char_boundary(LONGEST_MESSAGE)]);
                    self.messages.push((at.0, at.1, text));
                } else {
                    row.error(&text);
                }
            }
            if self.has_text {
                row.text(TextRef { file: self.file, offset: place.offset, length: place.length });
            }
            let finish_reason = cell(Role::FinishReason).trimmed();
            for (index, column) in self.columns.iter().enumerate() {
                let text = || cells.get(index).trimmed();
                match (column.role, column.role.measure(), self.values[index]) {
                    (_, Some((name, divisor)), Value::Number(number)) => row.measure(name, number / divisor),
                    (Role::Tag, ..) => row.tag(&self.names[index], &text()),
                    (Role::Answer, ..) => row.fact(fact::ANSWER, &text()),
                    (Role::FinishReason, ..) => row.fact(fact::FINISH_REASON, &finish_reason),
                    (Role::Question, ..) => row.content(hash(&text())),
                    (Role::Prompt, ..) if !text().is_empty() => {
                        row.prompt(hash(&text())).measure(measure::PROMPT_LENGTH, text().len() as f64)
                    }
                    (Role::Output, ..) => row.generation(Generation {
                        text: &cells.get(index).text(),
                        finish_reason: Some(&*finish_reason).filter(|reason| !reason.is_empty()),
                    }),
                    _ => &mut row,
                };
            }
        }
        Ok(())
    }
}

/// The same whichever way lines end, and 0, which is unknown, for no text.
fn hash(text: &str) -> u64 {
    match text {
        "" => 0,
        _ if memchr::memchr(b'\r', text.as_bytes()).is_some() => fingerprint(text.replace("\r\n", "\n").as_bytes()),
        _ => fingerprint(text.as_bytes()),
    }
}

/// A column of errors may hold messages, or only say whether there was one.
fn is_error(cell: Cell) -> bool {
    let is_no = matches!(values::read(cell, None), Value::Missing | Value::Number(0.0));
    !is_no && !["false", "no", "n", "ok", "{}", "[]"].iter().any(|word| word.eq_ignore_ascii_case(&cell.trimmed()))
}

/// Trials that are named, not numbered, count down from the top, where no number is.
fn trial(cell: Cell, names: &mut Labels) -> u32 {
    let name = cell.trimmed();
    if name.is_empty() { 0 } else { name.parse().unwrap_or_else(|_| u32::MAX - names.declare(&name) as u32) }
}
