//! One item: what was asked, and what each run answered.

use std::ops::Range;

use itertools::Itertools;
use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::{DiffOp, DiffTag, DiffableStr};

use super::{list, transcript};
use crate::analysis::calibration::probabilities;
use crate::analysis::steps;
use crate::report::number::{brief, fixed};
use crate::report::screen::Block;
use crate::report::table::{Cell, Column, Mark, Table};
use crate::report::text::{Ink, Style, Text, muted, plain, strong};
use crate::run::text::TrialText;
use crate::run::{fact, generation, likeliest, measure};
use crate::views::{View, depth, endings, pairing, sampling};

/// Beyond these, an item would take longer to read from the files than anyone will look at it.
const MOST_RUNS: usize = 12;
const MOST_TRIALS: usize = 10;
/// A word diff takes time with the square of the length.
const LONGEST_DIFF: usize = 12_000;

const NO_TEXT: &str =
    "These runs came without prompts or outputs. A shared report holds them only if its author ticked Text.";

#[derive(PartialEq)]
pub enum Extent {
    TwoRuns,
    AllRuns,
}

struct Answer {
    member: usize,
    /// Each trial's row and text.
    trials: Vec<(usize, TrialText)>,
}

pub fn blocks(view: &View, item: usize, extent: Extent) -> Vec<Block> {
    let group = &view.study.group;
    let members = list::members(view);
    let shown = &members[..members.len().min(if extent == Extent::TwoRuns { 2 } else { MOST_RUNS })];
    let answers = shown.iter().map(|&member| answer(view, member, item)).collect_vec();

    let tags = group
        .tags()
        .slices
        .iter()
        .filter_map(|(tag, labels)| Some(format!("{tag}: {}", labels.get(item)?)))
        .join(" · ");
    let mut blocks: Vec<Block> = (!tags.is_empty()).then(|| Block::Caption(tags.into())).into_iter().collect();
    blocks.extend(pairing::refusal(view, item));
    if !list::has_text(view) {
        blocks.push(Block::Caption(NO_TEXT.into()));
    }
    if group.translations.is_some() {
        // Each language has its own question, and may order its choices in its own way.
        let held = answers.chunks(1).filter(|one| !one[0].trials.is_empty());
        let own = |one: &[Answer]| [vec![Block::Paragraph(view.label(one[0].member))], asked(view, item, one)].concat();
        blocks.push(Block::Columns(held.map(own).collect()));
    } else {
        blocks.extend(asked(view, item, &answers));
    }

    let outputs = answers
        .iter()
        .take(2)
        .map(|answer| answer.trials.first().map_or("", |(_, text)| text.output.as_str()))
        .collect_tuple();
    let mut marked = outputs.and_then(|(before, after)| diff(before, after)).into_iter().flatten();
    blocks.push(Block::Columns(answers.iter().map(|answer| column(view, item, answer, marked.next())).collect()));
    if shown.iter().any(|&member| steps::has_tokens(view.study, member)) {
        blocks.push(Block::Caption(plain("Follow it through the layers").link(depth::lens_of(view, item))));
    }
    if extent == Extent::AllRuns && shown.len() < members.len() {
        blocks.push(Block::Caption(
            format!(
                "{} more runs are not shown. Choose one as the candidate to see its answer.",
                members.len() - shown.len()
            )
            .into(),
        ));
    }
    blocks
}

/// The question, its choices and its target, once for all these runs.
fn asked(view: &View, item: usize, answers: &[Answer]) -> Vec<Block> {
    let firsts = || answers.iter().filter_map(|answer| Some((answer.member, &answer.trials.first()?.1)));
    let passage = |label: Text, body: &str| Block::Passage { label, body: body.into(), copy: false };

    let mut blocks = Vec::new();
    let prompts =
        firsts().filter(|(_, text)| !text.prompt.is_empty()).unique_by(|(_, text)| &text.prompt).collect_vec();
    if let Some((_, text)) = prompts.first() {
        let partial = !text.question.is_empty() && text.question != text.prompt;
        blocks.push(if partial {
            passage("Question".into(), &text.question)
        } else {
            passage("Prompt".into(), &text.prompt)
        });
        if partial || prompts.len() > 1 {
            let each = prompts.iter().map(|&(member, text)| {
                vec![passage(if prompts.len() > 1 { view.label(member) } else { Text::default() }, &text.prompt)]
            });
            let title = if prompts.len() > 1 { "The prompts, which differ" } else { "The whole prompt" };
            blocks.push(Block::Fold { title: title.to_owned(), blocks: vec![Block::Columns(each.collect())] });
        }
    }
    let choices = choices(view, item, answers);
    let target = firsts().map(|(_, text)| &text.target).find(|target| !target.is_empty());
    blocks.extend(
        target
            .filter(|_| !choices.as_ref().is_some_and(|(_, has_gold)| *has_gold))
            .map(|target| passage("Target".into(), target)),
    );
    blocks.extend(choices.map(|(table, _)| Block::Table(table)));
    blocks
}

fn answer(view: &View, member: usize, item: usize) -> Answer {
    let rows = view.study.group.trials(member, item).take(MOST_TRIALS).collect_vec();
    let mut trials = rows.iter().map(|&row| (row, TrialText::default())).collect_vec();
    view.study.memo.text.read(view.study.group.run(member), &rows, &mut |row, text| trials[row - rows[0]].1 = text);
    Answer { member, trials }
}

/// Each run's probability for each choice, and whether the gold one is known.
fn choices(view: &View, item: usize, answers: &[Answer]) -> Option<(Table, bool)> {
    let group = &view.study.group;
    let first_rows = || {
        answers.iter().filter_map(|answer| {
            Some((answer.member, &group.run(answer.member).rows, group.trials(answer.member, item).next()?))
        })
    };
    let weighed =
        first_rows().filter_map(|(member, rows, row)| Some((member, probabilities(rows.choices(row))?))).collect_vec();
    let gold = first_rows().find_map(|(_, rows, row)| rows.gold(row)).map(|gold| gold as usize);
    let texts = answers
        .iter()
        .flat_map(|answer| &answer.trials)
        .map(|(_, text)| &text.choices[..])
        .find(|choices| !choices.is_empty())
        .unwrap_or_default();
    let count = weighed.iter().map(|(_, shares)| shares.len()).chain([texts.len()]).max().filter(|&count| count > 0)?;
    let rows =
        (0..count).map(|choice| {
            let text = texts.get(choice).cloned().unwrap_or_else(|| format!("choice {}", choice + 1));
            let label =
                if gold == Some(choice) { strong(text) + plain("  ✓ target").ink(Ink::Good) } else { plain(text) };
            let cells =
                weighed.iter().map(|(member, shares)| {
                    let Some(&share) = shares.get(choice) else { return Cell::default() };
                    let text = plain(format!("{}%", fixed(share * 100.0, 1)))
                        .style(if likeliest(shares) == Some(choice) { Style::Strong } else { Style::Regular });
                    Cell::number(share, text).mark(Mark::Wash { ink: view.ink(*member), strength: share })
                });
            std::iter::once(label.into()).chain(cells).collect()
        });
    let columns = std::iter::once(Column::words("Choice"))
        .chain(weighed.iter().map(|(member, _)| Column::numbers(view.label(*member))))
        .collect();
    Some((Table::new("Choices and their probabilities", columns, rows), gold.is_some()))
}

/// The two outputs, with the words that only one of them has marked.
fn diff(before: &str, after: &str) -> Option<[Text; 2]> {
    if before.is_empty() || after.is_empty() || before.len() + after.len() > LONGEST_DIFF {
        return None;
    }
    let [old, new] = [before, after].map(DiffableStr::tokenize_words);
    // The crate's shortcuts would bring all its algorithms into the download.
    let mut changes = Compact::new(Replace::new(Capture::new()), &old[..], &new[..]);
    myers::diff_deadline_raw(&mut changes, &old[..], 0..old.len(), &new[..], 0..new.len(), None).ok()?;
    let changes = changes.into_inner().into_inner().into_ops();
    let side = |words: &[&str], range: fn(&DiffOp) -> Range<usize>| {
        changes.iter().filter(|change| !range(change).is_empty()).fold(Text::default(), |text, change| {
            let stretch = plain(words[range(change)].concat());
            text + if change.tag() == DiffTag::Equal {
                stretch
            } else {
                stretch.style(Style::Highlight).ink(Ink::Warning)
            }
        })
    };
    Some([side(&old, DiffOp::old_range), side(&new, DiffOp::new_range)])
}

/// `marked` stands for the first trial's output.
fn column(view: &View, item: usize, answer: &Answer, mut marked: Option<Text>) -> Vec<Block> {
    let (member, yardstick) = (answer.member, &view.study.yardstick);
    let rows = &view.study.group.run(member).rows;
    let total = view.study.group.trials(member, item).len();
    let mut blocks = vec![Block::Paragraph(
        view.label(member)
            + "  "
            + if total == 0 { muted("lacks this item") } else { list::outcome(view, member, item) },
    )];
    for (number, (row, text)) in answer.trials.iter().enumerate() {
        let scores = rows
            .scores
            .iter()
            .filter(|(name, _)| total > 1 || **name != yardstick.name)
            .filter(|(name, _)| view.study.group.run(member).metric(name).is_some_and(|metric| !metric.per_item))
            .filter_map(|(name, column)| Some(format!("{name} {}", brief(column.get(*row)?))));
        let measures = rows
            .measures
            .iter()
            .filter(|(name, _)| *name != measure::PROMPT_LENGTH && !generation::is_tally(name))
            .filter_map(|(name, column)| {
                // The Cost view may price the tokens instead.
                let origin = if name == measure::COST { " as reported" } else { "" };
                Some(format!("{} {name}{origin}", brief(column.get(*row)?)))
            });
        let ending = [fact::OUTCOME, fact::FINISH_REASON, fact::LIMIT]
            .into_iter()
            .filter_map(|name| Some(format!("{name}: {}", rows.fact(name, *row)?)));
        let trial = (total > 1).then(|| format!("Trial {}", number + 1));
        let facts = trial
            .into_iter()
            .chain(scores)
            .chain(measures)
            .chain(ending)
            .chain(endings::of_trial(view, member, *row))
            .chain(sampling::of_item(view, member, item))
            .join(" · ");
        let body = marked.take().unwrap_or_else(|| plain(&text.output));
        match (body.is_empty(), facts.is_empty()) {
            (false, _) => blocks.push(Block::Passage { label: muted(facts), body, copy: false }),
            (true, false) => blocks.push(Block::Caption(facts.into())),
            (true, true) => {}
        }
        blocks.extend(rows.error(*row).map(|error| Block::Warning(error.into())));
        blocks.extend(text.failures.iter().map(|(check, reason)| Block::Passage {
            label: plain(format!("✗ {check}")).ink(Ink::Bad),
            body: reason.as_str().into(),
            copy: false,
        }));
        if !text.transcript.is_empty() {
            let title = format!("Transcript · {}", transcript::summary(&text.transcript));
            let turns = transcript::blocks(&text.transcript);
            // The first trials of the runs stand open, side by side.
            if number == 0 {
                blocks.extend(std::iter::once(Block::Caption(title.into())).chain(turns));
            } else {
                blocks.push(Block::Fold { title, blocks: turns });
            }
        }
        blocks.extend(text.notes.iter().map(|(label, note)| Block::Passage {
            label: muted(label),
            body: note.as_str().into(),
            copy: false,
        }));
    }
    blocks.extend(
        (total > MOST_TRIALS).then(|| Block::Caption(format!("The first {MOST_TRIALS} of {total} trials.").into())),
    );
    blocks
}
