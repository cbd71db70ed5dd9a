//! A run's rows in their stored form. Nothing is rounded.

use indexmap::IndexSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::symbols::{History, Symbols};
use super::{Medium, malformed};
use crate::files::{Damage, FileId, Result};
use crate::order::InOrder;
use crate::run::Rows;
use crate::run::text::TextRef;

/// A column with more different numbers than this keeps them in row order, without a dictionary.
const MOST_LEVELS: usize = 4_096;

#[derive(Serialize, Deserialize)]
pub struct StoredRows {
    rows: u32,
    keys: Keys,
    /// 1 where a row starts the next item.
    starts: Symbols,
    trials: Symbols,
    contents: Words,
    prompts: Words,
    errors: Labels,
    /// One more than the position of the gold choice, and of the text.
    golds: Symbols,
    texts: Symbols,
    choices: (Symbols, Words),
    scores: Vec<(String, Words)>,
    measures: Vec<(String, Words)>,
    tags: Vec<(String, Labels)>,
    facts: Vec<(String, Labels)>,
    calls: Option<Calls>,
}

#[derive(Serialize, Deserialize)]
struct Calls {
    counts: Symbols,
    tools: Labels,
    /// The iteration times three, plus 0 for unknown, 1 for failed or 2 for succeeded.
    outcomes: Symbols,
    seconds: Words,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Keys {
    /// A text alone, or a text followed by so many consecutive numbers from a first one.
    Listed(Vec<(String, Option<(u32, u32)>)>),
    /// The same as the n-th list so far.
    Repeated(u32),
}

/// 64-bit values: hashes, or the bits of numbers.
#[derive(Serialize, Deserialize)]
enum Words {
    Levels(Planes, Symbols),
    Plain(Planes),
}

/// All first bytes, then all second bytes, and so on, which puts like with like for the compressor.
#[derive(Serialize, Deserialize)]
pub struct Planes(#[serde(with = "serde_bytes")] Vec<u8>);

impl Planes {
    pub fn of<const N: usize>(words: &[[u8; N]]) -> Self {
        let mut bytes = Vec::with_capacity(N * words.len());
        (0..N).for_each(|plane| bytes.extend(words.iter().map(|word| word[plane])));
        Self(bytes)
    }

    pub fn words<const N: usize>(&self) -> impl ExactSizeIterator<Item = [u8; N]> {
        let count = self.0.len() / N;
        (0..count).map(move |index| std::array::from_fn(|plane| self.0[plane * count + index]))
    }
}

/// The names, unless they are those of the last column of the same name, and one more than each row's position in them.
#[derive(Serialize, Deserialize)]
struct Labels(Option<Vec<String>>, Symbols);

/// What both directions remember of the columns so far.
#[derive(Default)]
struct Memory {
    history: History,
    keys: Vec<Keys>,
    names: std::collections::HashMap<String, Vec<String>>,
}

#[derive(Default)]
pub struct Packer(Memory);

impl Packer {
    pub fn rows(&mut self, rows: &Rows) -> StoredRows {
        let all = || 0..rows.len();
        let starts_item = |row: usize| row == 0 || rows.key(row) != rows.key(row - 1);
        let calls = all().flat_map(|row| rows.calls(row)).collect_vec();
        let mut stored = StoredRows {
            rows: rows.len() as u32,
            keys: self.keys(all().filter(|&row| starts_item(row)).map(|row| rows.key(row))),
            starts: self.symbols("starts", all().map(|row| starts_item(row).into())),
            trials: self.symbols("trials", all().map(|row| rows.trial(row).min(u32::MAX - 1))),
            contents: self.words("contents", all().map(|row| rows.content(row))),
            prompts: self.words("prompts", all().map(|row| rows.prompt(row))),
            errors: self.labels("errors", all().map(|row| rows.error(row))),
            golds: self.symbols("golds", all().map(|row| rows.gold(row).map_or(0, |gold| gold + 1))),
            texts: self
                .symbols("texts", all().map(|row| rows.texts(row).first().map_or(0, |text| text.offset as u32 + 1))),
            choices: (
                self.symbols("choice counts", all().map(|row| rows.choices(row).len() as u32)),
                self.words("choices", all().flat_map(|row| rows.choices(row)).map(|value| value.to_bits())),
            ),
            scores: Vec::new(),
            measures: Vec::new(),
            tags: Vec::new(),
            facts: Vec::new(),
            calls: None,
        };
        for (into, columns) in [(&mut stored.scores, &rows.scores), (&mut stored.measures, &rows.measures)] {
            into.extend(
                columns
                    .iter()
                    .map(|(name, column)| (name.clone(), self.words(name, all().map(|row| bits(column.get(row)))))),
            );
        }
        for (into, columns) in [(&mut stored.tags, &rows.tags), (&mut stored.facts, &rows.facts)] {
            into.extend(
                columns
                    .iter()
                    .map(|(name, column)| (name.clone(), self.labels(name, all().map(|row| column.get(row))))),
            );
        }
        stored.calls = (!calls.is_empty()).then(|| Calls {
            counts: self.symbols("call counts", all().map(|row| rows.calls(row).count() as u32)),
            tools: self.labels("tools", calls.iter().map(|&(tool, _)| Some(tool))),
            outcomes: self.symbols(
                "calls",
                calls.iter().map(|(_, call)| {
                    u32::from(call.iteration) * 3 + call.succeeded.map_or(0, |succeeded| 1 + u32::from(succeeded))
                }),
            ),
            seconds: self.words("call seconds", calls.iter().map(|(_, call)| bits(call.seconds.map(f64::from)))),
        });
        stored
    }

    pub fn symbols(&mut self, name: &str, values: impl Iterator<Item = u32>) -> Symbols {
        self.0.history.pack(name, values.collect())
    }

    fn keys<'a>(&mut self, keys: impl Iterator<Item = &'a str>) -> Keys {
        let mut listed: Vec<(String, Option<(u32, u32)>)> = Vec::new();
        for key in keys {
            let (stem, digits) = key.split_at(key.trim_end_matches(|character: char| character.is_ascii_digit()).len());
            let number = digits.parse::<u32>().ok().filter(|number| number.to_string() == digits);
            match (listed.last_mut(), number) {
                (Some((last, Some((first, count)))), Some(number))
                    if last == stem && first.checked_add(*count) == Some(number) =>
                {
                    *count += 1
                }
                (_, Some(number)) => listed.push((stem.to_owned(), Some((number, 1)))),
                (_, None) => listed.push((key.to_owned(), None)),
            }
        }
        let listed = Keys::Listed(listed);
        self.0
            .keys
            .iter()
            .position(|earlier| *earlier == listed)
            .map(|index| Keys::Repeated(index as u32))
            .unwrap_or_else(|| {
                self.0.keys.push(listed.clone());
                listed
            })
    }

    fn words(&mut self, name: &str, values: impl Iterator<Item = u64>) -> Words {
        let values = values.collect_vec();
        let levels = values.iter().copied().unique().take(MOST_LEVELS + 1).ordered().collect_vec();
        let planes = |words: &[u64]| Planes::of(&words.iter().map(|word| word.to_le_bytes()).collect_vec());
        if levels.len() > MOST_LEVELS.min(values.len() / 2 + 1) {
            return Words::Plain(planes(&values));
        }
        Words::Levels(
            planes(&levels),
            self.symbols(name, values.iter().map(|value| levels.partition_point(|level| level < value) as u32)),
        )
    }

    fn labels<'a>(&mut self, name: &str, labels: impl Iterator<Item = Option<&'a str>>) -> Labels {
        let mut names: IndexSet<&str> = IndexSet::new();
        let codes = labels.map(|label| label.map_or(0, |label| names.insert_full(label).0 as u32 + 1)).collect_vec();
        let names = names.into_iter().map(str::to_owned).collect_vec();
        let repeated = self.0.names.insert(name.to_owned(), names.clone()).is_some_and(|last| last == names);
        Labels((!repeated).then_some(names), self.symbols(name, codes.into_iter()))
    }
}

/// Every NaN is the same one, whichever platform made it.
fn bits(value: Option<f64>) -> u64 {
    value.map_or(u64::MAX, f64::to_bits)
}

pub struct Unpacker {
    memory: Memory,
    /// A few bytes can claim any number of equal values.
    cells_left: usize,
}

impl Unpacker {
    pub fn new(medium: Medium) -> Self {
        Self { memory: Memory::default(), cells_left: if medium == Medium::Link { 60_000_000 } else { 600_000_000 } }
    }

    /// In the order in which `Packer::rows` went through the columns.
    pub fn rows(&mut self, stored: &StoredRows) -> Result<Rows> {
        let count = stored.rows as usize;
        self.spend(count.saturating_mul(16))?;
        let mut keys = self.keys(&stored.keys)?;
        let starts = self.symbols("starts", &stored.starts, count)?;
        let trials = self.symbols("trials", &stored.trials, count)?;
        let (contents, prompts) =
            (self.words("contents", &stored.contents, count)?, self.words("prompts", &stored.prompts, count)?);
        let (messages, errors) = self.labels("errors", &stored.errors, count)?;
        let (golds, texts) =
            (self.symbols("golds", &stored.golds, count)?, self.symbols("texts", &stored.texts, count)?);
        let choice_counts = self.symbols("choice counts", &stored.choices.0, count)?;
        let mut choices =
            self.words("choices", &stored.choices.1, total(&choice_counts))?.into_iter().map(f64::from_bits);

        let (mut rows, mut key) = (Rows::default(), String::new());
        for index in 0..count {
            if starts[index] == 1 {
                key = keys.next().ok_or_else(malformed)?;
            }
            let own = choices.by_ref().take(choice_counts[index] as usize).collect_vec();
            let gold = golds[index].checked_sub(1).filter(|&gold| own.is_empty() || (gold as usize) < own.len());
            let mut row = rows.push(&key, trials[index]);
            row.content(contents[index]).prompt(prompts[index]).choices(&own).gold(gold);
            if let Some(message) = label(&messages, errors[index]) {
                row.error(message);
            }
            if let Some(number) = texts[index].checked_sub(1) {
                row.text(TextRef { file: FileId(0), offset: number.into(), length: 0 });
            }
        }
        for (into, columns) in [(&mut rows.scores, &stored.scores), (&mut rows.measures, &stored.measures)] {
            for (name, words) in columns {
                into.insert(
                    name.clone(),
                    self.words(name, words, count)?.into_iter().map(|word| Some(f64::from_bits(word))).collect(),
                );
            }
        }
        for (into, columns) in [(&mut rows.tags, &stored.tags), (&mut rows.facts, &stored.facts)] {
            for (name, labels) in columns {
                let ((names, codes), column) =
                    (self.labels(name, labels, count)?, into.entry(name.clone()).or_default());
                (0..count)
                    .filter_map(|row| Some((row, label(&names, codes[row])?)))
                    .for_each(|(row, label)| column.set(row, label));
            }
        }
        stored.calls.iter().try_for_each(|calls| self.calls(calls, &mut rows))?;
        Ok(rows)
    }

    fn calls(&mut self, stored: &Calls, rows: &mut Rows) -> Result<()> {
        let counts = self.symbols("call counts", &stored.counts, rows.len())?;
        let (names, tools) = self.labels("tools", &stored.tools, total(&counts))?;
        let (outcomes, seconds) = (
            self.symbols("calls", &stored.outcomes, tools.len())?,
            self.words("call seconds", &stored.seconds, tools.len())?,
        );
        let owners = counts.iter().enumerate().flat_map(|(row, &count)| std::iter::repeat_n(row, count as usize));
        for (row, tool, outcome, seconds) in itertools::izip!(owners, tools, outcomes, seconds) {
            let (succeeded, seconds) = (
                (outcome % 3 > 0).then_some(outcome % 3 == 2),
                Some(f64::from_bits(seconds) as f32).filter(|seconds| !seconds.is_nan()),
            );
            rows.edit(row).call_in((outcome / 3) as u16, label(&names, tool).unwrap_or_default(), succeeded, seconds);
        }
        Ok(())
    }

    pub fn spend(&mut self, cells: usize) -> Result<()> {
        self.cells_left = self
            .cells_left
            .checked_sub(cells)
            .ok_or_else(|| Damage::new("It claims more values than the limit allows."))?;
        Ok(())
    }

    pub fn symbols(&mut self, name: &str, symbols: &Symbols, count: usize) -> Result<Vec<u32>> {
        self.spend(count)?;
        Ok(self.memory.history.unpack(name, symbols, count))
    }

    fn keys(&mut self, keys: &Keys) -> Result<impl Iterator<Item = String> + use<>> {
        let listed = match keys {
            Keys::Repeated(index) => self.memory.keys.get(*index as usize),
            Keys::Listed(_) => {
                self.memory.keys.push(keys.clone());
                Some(keys)
            }
        };
        let Some(Keys::Listed(listed)) = listed.cloned() else { return Err(malformed()) };
        // A long text is paid for each time that it is repeated.
        listed.iter().try_for_each(|(stem, numbers)| {
            self.spend((stem.len() / 32).saturating_mul(numbers.map_or(1, |(_, count)| count as usize)))
        })?;
        Ok(listed.into_iter().flat_map(|(stem, numbers)| {
            let (first, count) = numbers.unwrap_or((0, 1));
            (u64::from(first)..)
                .take(count as usize)
                .map(move |number| if numbers.is_some() { format!("{stem}{number}") } else { stem.clone() })
        }))
    }

    fn words(&mut self, name: &str, words: &Words, count: usize) -> Result<Vec<u64>> {
        let (Words::Levels(planes, _) | Words::Plain(planes)) = words;
        let stored = planes.words().map(u64::from_le_bytes).collect_vec();
        match words {
            Words::Plain(_) => Some(stored).filter(|stored| stored.len() == count),
            Words::Levels(_, symbols) => self
                .symbols(name, symbols, count)?
                .into_iter()
                .map(|level| stored.get(level as usize).copied())
                .collect(),
        }
        .ok_or_else(malformed)
    }

    fn labels(&mut self, name: &str, Labels(names, codes): &Labels, count: usize) -> Result<(Vec<String>, Vec<u32>)> {
        let known = self.memory.names.entry(name.to_owned()).or_default();
        names.iter().for_each(|names| known.clone_from(names));
        Ok((known.clone(), self.symbols(name, codes, count)?))
    }
}

fn label(names: &[String], code: u32) -> Option<&str> {
    names.get(code.checked_sub(1)? as usize).map(String::as_str)
}

fn total(counts: &[u32]) -> usize {
    counts.iter().fold(0, |total, &count| total.saturating_add(count as usize))
}
