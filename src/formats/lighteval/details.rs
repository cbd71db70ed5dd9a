//! `details_<task>_<time>.parquet`: one row an item, nested from 0.11 and flat before.

use std::collections::HashMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::files::cells::Cell;
use crate::files::json::fingerprint;
use crate::files::parquet::{Leaf, LeafRow, Parquet};
use crate::files::{Damage, Result, Source};
use crate::formats::jobs::encode;
use crate::formats::{Job, Urgency};
use crate::order::InOrder;
use crate::run::text::{TextRef, TrialText};
use crate::run::{Generation, Rows, SUBTASK, measure};

#[derive(Clone, Copy)]
enum Field {
    Question,
    Choices,
    GoldIndex,
    Gold,
    Prompt,
    MessageRoles,
    MessageTexts,
    Outputs,
    Processed,
    Reasonings,
    /// Not text, so they are left out when text is read.
    Id,
    LogLikelihoods,
    InputTokens,
    OutputTokens,
}

/// For each `Field`, its leaf in the nested layout and in the flat one.
const LEAVES: [[&str; 2]; 14] = [
    ["doc.query", "example"],
    ["doc.choices", "choices"],
    ["doc.gold_index", "gold_index"],
    ["", "gold"],
    ["model_response.input", "full_prompt"],
    ["model_response.input.role", "full_prompt.role"],
    ["model_response.input.content", "full_prompt.content"],
    ["model_response.text", "predictions"],
    ["model_response.text_post_processed", ""],
    ["model_response.reasonings", ""],
    ["doc.id", ""],
    ["model_response.logprobs", "predictions"],
    ["model_response.input_tokens", "input_tokens"],
    ["model_response.output_tokens", "cont_tokens"],
];

/// Which leaves are read, and where each field is among them.
struct Layout {
    is_flat: bool,
    leaves: Vec<usize>,
    fields: Vec<Option<usize>>,
    scores: Vec<(String, usize)>,
    tags: Vec<(String, usize)>,
}

impl Layout {
    fn of(all: &[Leaf], text_only: bool) -> Result<Self> {
        let find = |name: &str| all.iter().position(|leaf| leaf.name == name);
        let is_flat = find("doc.query").is_none();
        if is_flat && find("example").is_none() {
            return Err(Damage::new(
                "It is named like lighteval's details, but has no column `doc` or `example`. Rename it to read it as a table.",
            ));
        }
        let mut leaves = Vec::new();
        let mut take = |leaf: usize| {
            leaves.push(leaf);
            leaves.len() - 1
        };
        let names = &LEAVES[..if text_only { Field::Id as usize } else { LEAVES.len() }];
        let fields = names.iter().map(|names| find(names[usize::from(is_flat)]).map(&mut take)).collect();
        let mut under = |prefix: &str| {
            let single = all.iter().enumerate().filter(|(_, leaf)| !leaf.is_list && !text_only);
            single
                .filter_map(|(index, leaf)| Some((leaf.name.strip_prefix(prefix)?.to_owned(), take(index))))
                .collect_vec()
        };
        let [scores, tags] =
            if is_flat { ["metrics.", "specifics."] } else { ["metric.", "doc.specific."] }.map(&mut under);
        Ok(Self { is_flat, leaves, fields, scores, tags })
    }
}

#[derive(Clone, Copy)]
struct Item<'a> {
    layout: &'a Layout,
    row: LeafRow<'a>,
}

impl<'a> Item<'a> {
    fn cells(self, field: Field) -> impl Iterator<Item = Cell<'a>> {
        self.layout.fields[field as usize].into_iter().flat_map(move |leaf| self.row.list(leaf))
    }

    fn texts(self, field: Field) -> impl Iterator<Item = &'a str> {
        self.cells(field).filter_map(|cell| if let Cell::Text(text) = cell { Some(text) } else { None })
    }

    fn text(self, field: Field) -> &'a str {
        self.texts(field).next().unwrap_or_default()
    }

    fn golds(self) -> impl Iterator<Item = usize> {
        self.cells(Field::GoldIndex).filter_map(Cell::number).filter(|&index| index >= 0.0).map(|index| index as usize)
    }

    fn prompt(self) -> String {
        let messages = self.texts(Field::MessageRoles).zip(self.texts(Field::MessageTexts));
        self.text(Field::Prompt).to_owned() + &messages.map(|(role, text)| format!("{role}: {text}")).join("\n\n")
    }

    /// In the flat layout each is followed by whether the choice is the greedy one.
    fn log_likelihoods(self) -> Vec<f64> {
        let all = self.cells(Field::LogLikelihoods).map(|cell| cell.number().unwrap_or(f64::NAN));
        let all = all.step_by(if self.layout.is_flat { 2 } else { 1 }).collect_vec();
        if all.len() > 1 && all.len() == self.cells(Field::Choices).count() && self.is_choice() {
            all
        } else {
            Vec::new()
        }
    }

    fn is_choice(self) -> bool {
        self.texts(Field::Outputs).next().is_none()
    }

    fn targets(self) -> Vec<&'a str> {
        let choices = self.texts(Field::Choices).collect_vec();
        let chosen = self.golds().filter_map(|index| choices.get(index).copied());
        self.texts(Field::Gold).filter(|gold| !gold.is_empty()).chain(chosen).unique().collect()
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadDetails {
    /// With its subset, which starts each item's key.
    pub task: String,
}

impl Job for ReadDetails {
    type Output = Rows;
    const URGENCY: Urgency = Urgency::Records;

    fn run(self, source: &Source) -> Result<Rows> {
        let parquet = Parquet::open(*source)?;
        let layout = Layout::of(&parquet.leaves(), false)?;
        let mut rows = Rows::default();
        let mut seen: HashMap<String, u32> = HashMap::new();
        parquet.scan(&layout.leaves, 0, &mut |leaves| {
            let item = Item { layout: &layout, row: leaves };
            let question = item.text(Field::Question);
            // Some tasks shuffle their choices anew for each run.
            let choices = item.texts(Field::Choices).filter(|_| item.is_choice()).ordered();
            let content = fingerprint(std::iter::once(question).chain(choices).join("\0").as_bytes());
            // Rows are shuffled, so without an id only the text can stand for the item.
            let id = item.cells(Field::Id).next().map(Cell::text).filter(|id| !id.is_empty());
            let key = format!("{}#{}", self.task, id.clone().unwrap_or_else(|| format!("{content:016x}").into()));
            let earlier = *seen.entry(key.clone()).and_modify(|count| *count += 1).or_insert(0);
            // An id comes up again with each few-shot seed. A text comes up again if the data set has it twice.
            let mut row = match earlier {
                1.. if id.is_none() => rows.push(&format!("{key}-{}", earlier + 1), 0),
                trial => rows.push(&key, trial),
            };
            row.content(content).tag(SUBTASK, &self.task);
            row.text(TextRef { file: source.file.id, offset: leaves.number, length: 0 });
            let prompt = item.prompt();
            if !prompt.is_empty() {
                row.prompt(fingerprint(prompt.as_bytes())).measure(measure::PROMPT_LENGTH, prompt.len() as f64);
            }
            for (name, leaf) in &layout.scores {
                row.score(name, leaves.first(*leaf).number());
            }
            for (name, leaf) in &layout.tags {
                row.tag(name, &leaves.first(*leaf).text());
            }
            // A backend that does not tell its tokens leaves the lists empty.
            let tokens = |field| {
                Some(item.cells(field).filter(|cell| !cell.is_blank()).count() as f64).filter(|&count| count > 0.0)
            };
            if item.is_choice() {
                row.choices(&item.log_likelihoods()).gold(item.golds().exactly_one().ok().map(|gold| gold as u32));
            } else {
                row.generation(Generation { text: item.text(Field::Outputs), ..Generation::default() });
                row.samples(&item.texts(Field::Outputs).collect_vec(), &item.targets());
                row.measure(measure::OUTPUT_TOKENS, tokens(Field::OutputTokens));
            }
            row.measure(measure::INPUT_TOKENS, tokens(Field::InputTokens));
            Ok(true)
        })?;
        part_splits(&mut rows);
        Ok(rows)
    }
}

/// Ids start again in each of a task's splits, so one id with different questions is different items.
fn part_splits(rows: &mut Rows) {
    if (0..rows.len()).all(|row| rows.trial(row) == 0) {
        return;
    }
    let mut labels = vec![(String::new(), 0); rows.len()];
    for (key, namesakes) in (0..rows.len()).into_group_map_by(|&row| rows.key(row)) {
        let questions = namesakes.into_iter().into_group_map_by(|&row| rows.content(row));
        for (content, trials) in &questions {
            let key = if questions.len() > 1 { format!("{key}-{content:016x}") } else { key.to_owned() };
            trials.iter().zip(0..).for_each(|(&row, trial)| labels[row] = (key.clone(), trial));
        }
    }
    rows.relabel(|row| (&labels[row].0, labels[row].1));
}

pub fn fetch(source: &Source, records: &[TextRef], each: &mut dyn FnMut(usize, &[u8])) -> Result<()> {
    let parquet = Parquet::open(*source)?;
    let layout = Layout::of(&parquet.leaves(), true)?;
    let mut waiting = records.iter().enumerate().peekable();
    parquet.scan(&layout.leaves, records.first().map_or(0, |record| record.offset), &mut |row| {
        while let Some((index, _)) = waiting.next_if(|(_, record)| record.offset == row.number) {
            each(index, &encode(&describe(Item { layout: &layout, row }))?);
        }
        Ok(waiting.peek().is_some())
    })
}

fn describe(item: Item) -> TrialText {
    let question = item.text(Field::Question).to_owned();
    let mut text = TrialText {
        prompt: Some(item.prompt()).filter(|prompt| !prompt.is_empty()).unwrap_or(question.clone()),
        question,
        choices: item.texts(Field::Choices).filter(|_| item.is_choice()).map(str::to_owned).collect(),
        target: item.targets().join("\n"),
        output: item.text(Field::Outputs).to_owned(),
        ..TrialText::default()
    };
    text.note("Reasoning", item.text(Field::Reasonings));
    if item.text(Field::Processed) != text.output {
        text.note("As graded", item.text(Field::Processed));
    }
    for (index, sample) in item.texts(Field::Outputs).enumerate().skip(1) {
        text.note(format!("Sample {}", index + 1), sample);
    }
    text
}
