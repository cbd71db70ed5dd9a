//! Buckets of items by who got them right, and a fair sample from each.

use std::rc::Rc;

use itertools::Itertools;

use super::{Study, steps};
use crate::files::json::fingerprint;
use crate::order::InOrder;
use crate::run::likeliest;
use crate::run::text::TrialText;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bucket {
    OnlyReferenceRight,
    OnlyReferenceWrong,
    AllRight,
    AllWrong,
    /// The other runs disagree among themselves. It is counted, and never sampled.
    Mixed,
}

impl Bucket {
    pub const ALL: [Self; 5] =
        [Self::OnlyReferenceRight, Self::OnlyReferenceWrong, Self::AllRight, Self::AllWrong, Self::Mixed];

    pub fn key(self) -> &'static str {
        match self {
            Self::OnlyReferenceRight => "reference_only_correct",
            Self::OnlyReferenceWrong => "reference_only_wrong",
            Self::AllRight => "all_correct",
            Self::AllWrong => "all_wrong",
            Self::Mixed => "mixed",
        }
    }

    /// `None` for an item that is not eligible.
    pub fn of(study: &Study, reference: usize, item: usize) -> Option<Self> {
        let own = verdict(study, reference, item).filter(|_| is_comparable(study, item))?;
        let (mut right, mut wrong) = (false, false);
        for member in judged(study).filter(|&member| member != reference) {
            *(if verdict(study, member, item)? { &mut right } else { &mut wrong }) = true;
        }
        Some(match (own, right, wrong) {
            (_, true, true) => Self::Mixed,
            (true, _, true) => Self::OnlyReferenceRight,
            (false, true, _) => Self::OnlyReferenceWrong,
            (true, ..) => Self::AllRight,
            (false, ..) => Self::AllWrong,
        })
    }
}

/// The runs that take part.
pub fn judged(study: &Study) -> impl Iterator<Item = usize> {
    study.members().filter(|&member| study.has_scores(member))
}

/// With several trials an item is right if every one of them is. An error is no verdict.
pub fn verdict(study: &Study, member: usize, item: usize) -> Option<bool> {
    let score = study.score(member, item);
    (study.yardstick.binary && score.is_whole()).then(|| score.value() == study.yardstick.best())
}

/// Whether the runs were asked the same thing, in so far as they were meant to be.
fn is_comparable(study: &Study, item: usize) -> bool {
    let group = &study.group;
    group.may_pair(item) && (group.varies_prompt() || !group.prompts_differ(item))
}

/// The items of each of `Bucket::ALL`. `None` if the metric gives no verdicts.
pub fn pools(study: &Study, reference: usize) -> Rc<Option<[Vec<u32>; 5]>> {
    study.once(reference, || {
        (study.yardstick.binary && study.has_scores(reference)).then_some(())?;
        let mut pools: [Vec<u32>; 5] = Default::default();
        for &item in &study.items {
            if let Some(bucket) = Bucket::of(study, reference, item as usize) {
                pools[bucket as usize].push(item);
            }
        }
        Some(pools)
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Draw {
    pub seed: u64,
    /// From each bucket.
    pub size: usize,
}

impl Draw {
    pub const DEFAULT: Self = Self { seed: 1234, size: 3 };
    /// Each example is read from the files of every run.
    pub const LARGEST: usize = 100;
}

pub struct Example {
    pub bucket: Bucket,
    pub item: usize,
    /// One for each run that takes part.
    pub answers: Vec<Answer>,
}

pub struct Answer {
    pub member: usize,
    pub right: bool,
    pub text: TrialText,
    /// The likeliest choice, or what was graded of the output.
    pub predicted: String,
    pub settle_depth: Option<f64>,
}

/// By bucket, and then in the order of the items.
pub fn sample(study: &Study, reference: usize, draw: Draw) -> Rc<Vec<Example>> {
    study.once((reference, draw), || {
        let pools = pools(study, reference);
        let pools = Bucket::ALL.into_iter().zip(pools.iter().flatten()).filter(|(bucket, _)| *bucket != Bucket::Mixed);
        // Each item draws its own lot, so a larger sample or a filter keeps the items that were drawn before.
        let lot = |item: usize| fingerprint(format!("{} {}", draw.seed, study.group.key(item)).as_bytes());
        let drawn = pools.flat_map(|(bucket, pool)| {
            let lots = pool.iter().map(|&item| (lot(item as usize), item as usize)).k_smallest(draw.size);
            lots.map(|(_, item)| item).ordered().map(move |item| Example { bucket, item, answers: Vec::new() })
        });
        let mut examples = drawn.collect_vec();
        let items = examples.iter().map(|example| example.item).collect_vec();
        for member in judged(study) {
            examples
                .iter_mut()
                .zip(answers(study, member, &items))
                .for_each(|(example, one)| example.answers.push(one));
        }
        examples
    })
}

/// Of the first trial whose verdict is the item's.
fn answers(study: &Study, member: usize, items: &[usize]) -> Vec<Answer> {
    let (run, metric) = (study.group.run(member), &study.yardstick.name);
    let telling = |&item: &usize| {
        let trials = study.group.trials(member, item);
        trials.clone().find(|&row| run.rows.score(metric, row) != study.yardstick.best()).unwrap_or(trials.start)
    };
    let rows = items.iter().map(telling).collect_vec();
    let mut texts = vec![TrialText::default(); items.len()];
    study.memo.text.read(run, &rows, &mut |row, text| {
        if let Some(position) = rows.iter().position(|&own| own == row) {
            texts[position] = text;
        }
    });
    let answer = |(&item, row, text, settle_depth): (&usize, usize, TrialText, Option<f64>)| {
        let choice = picked(run.rows.choices(row), &text.choices, metric)
            .map(|choice| text.choices.get(choice).cloned().unwrap_or_else(|| format!("choice {}", choice + 1)));
        let filter = metric.split_once(',').map(|(_, filter)| filter);
        let extracted = text.notes.iter().find(|(label, _)| filter.is_some_and(|filter| label.ends_with(filter)));
        let predicted = choice.unwrap_or_else(|| extracted.map_or(&text.output, |(_, answer)| answer).clone());
        Answer { member, right: verdict(study, member, item) == Some(true), text, predicted, settle_depth }
    };
    itertools::izip!(items, rows, texts, steps::settle_depths(study, member, items)).map(answer).collect()
}

/// The choice that the metric grades. Two of them weigh a log-likelihood by the length of its choice.
fn picked(log_likelihoods: &[f64], choices: &[String], metric: &str) -> Option<usize> {
    let length: fn(&String) -> usize = match metric.split(',').next() {
        Some("acc_norm") => |choice| choice.chars().count(),
        Some("acc_bytes") => String::len,
        _ => return likeliest(log_likelihoods),
    };
    likeliest(&log_likelihoods.iter().zip(choices).map(|(value, choice)| value / length(choice) as f64).collect_vec())
}
