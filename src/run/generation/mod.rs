//! What is kept of a generated text while it is at hand, since the text itself stays in its file.
//!
//! Every scanner here is linear in the text: it jumps to a rare letter and does a bounded amount of work there.

pub mod allowance;
mod answer;
mod confidence;
mod ending;
mod matching;
mod repetition;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use confidence::stated_confidence;
pub use ending::{Ending, Finish, Look};
pub use matching::{ballot, is_right};

use super::{Row, fact};
use crate::files::json::fingerprint;
use crate::order::InOrder;

/// Names of what abreast reads in a text.
pub mod read {
    /// A fact: the name of a `Look`.
    pub const LOOK: &str = "look of the text";
    /// Facts: hashes, which tell equal texts and equal answers.
    pub const TEXT: &str = "output hash";
    pub const ANSWER: &str = "answer hash";
    /// Measures.
    pub const LENGTH: &str = "characters";
    pub const CONFIDENCE: &str = "confidence in the text";
}

/// Names of what a producer found out about a generation.
pub mod recorded {
    /// A fact: the key of an `Ending`.
    pub const ENDING: &str = "recorded ending";
    /// A fact, present if the task's own extractor found no answer.
    pub const UNANSWERED: &str = "no answer found";
    /// A fact, present if the confidence comes from another generation than the one that was graded.
    pub const ASKED_AGAIN: &str = "asked again";
    /// Measures, 1 or 0: whether that generation is right, a continuation recovered, or the model picked a right sample.
    pub const RIGHT_AGAIN: &str = "right when asked again";
    pub const RECOVERED: &str = "recovered by continuation";
    pub const VERIFIED: &str = "right by self-verification";
    /// A measure: the probability of the answer, as the producer works it out from log-probabilities.
    pub const PROBABILITY: &str = "probability";
}

/// Names of the measures that sum up several samples which share one row.
pub struct Pool {
    pub samples: &'static str,
    pub right: &'static str,
    pub distinct: &'static str,
    /// The votes of the answer that has the most.
    pub lead: &'static str,
    /// Whether that answer is right; a fraction where several tie.
    pub vote: &'static str,
}

impl Pool {
    pub const RECORDED: Self = Self {
        samples: "graded samples",
        right: "right samples",
        distinct: "distinct answers",
        lead: "votes for the winner",
        vote: "right by vote",
    };
    pub const REGRADED: Self = Self {
        samples: "samples regraded",
        right: "right as regraded",
        distinct: "distinct answers as regraded",
        lead: "votes for the winner as regraded",
        vote: "right by vote as regraded",
    };
    /// Of the regraded samples: how many answers share the lead, and whether the first sample is right.
    pub const LEADERS: &str = "answers in the lead";
    pub const FIRST: &str = "first sample right as regraded";
}

/// Whether a measure only feeds the analyses, and means little beside one text.
pub fn is_tally(name: &str) -> bool {
    let pools = [Pool::RECORDED, Pool::REGRADED]
        .into_iter()
        .flat_map(|pool| [pool.samples, pool.right, pool.distinct, pool.lead, pool.vote]);
    pools
        .chain([Pool::LEADERS, Pool::FIRST, recorded::VERIFIED, recorded::RECOVERED, recorded::RIGHT_AGAIN])
        .any(|own| own == name)
}

/// What a producer's recorded finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Topic {
    Endings,
    Calibration,
    Sampling,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Generation<'a> {
    pub text: &'a str,
    pub finish_reason: Option<&'a str>,
}

impl Row<'_> {
    pub fn generation(&mut self, generation: Generation) -> &mut Self {
        self.fact(fact::FINISH_REASON, generation.finish_reason.unwrap_or_default());
        if !allowance::spend(generation.text.len()) {
            return self;
        }
        let text = generation.text.trim();
        let tag = answer::tag(text);
        if let Some(answer) = tag.map(|tag| tag.answer).or_else(|| answer::bare(text)) {
            self.fact(read::ANSWER, &hash(&ballot(answer)));
        }
        self.fact(read::LOOK, Look::of(text, tag).name())
            .fact(read::TEXT, &hash(text))
            .measure(read::LENGTH, generation.text.chars().count() as f64)
            .measure(read::CONFIDENCE, stated_confidence(text))
    }

    /// After `generation`: the task declares a form for the whole output, such as one letter, and the text has it.
    pub fn has_declared_form(&mut self) -> &mut Self {
        self.fact(read::LOOK, Look::Formed.name())
    }

    /// Several samples that have no grades of their own, graded here against any of the `targets`.
    pub fn samples(&mut self, texts: &[impl AsRef<str>], targets: &[impl AsRef<str>]) -> &mut Self {
        if texts.len() < 2 || targets.is_empty() || !texts.iter().all(|text| allowance::spend(text.as_ref().len())) {
            return self;
        }
        let graded = |text: &str| (ballot(answer::of(text).answer), is_right(text, targets));
        let samples = texts.iter().map(|text| graded(text.as_ref())).collect_vec();
        let vote = Vote::of(samples.iter().filter(|(answer, _)| !answer.is_empty()).cloned());
        self.measure(Pool::REGRADED.samples, samples.len() as f64)
            .measure(Pool::REGRADED.right, samples.iter().filter(|(_, right)| *right).count() as f64)
            .measure(Pool::REGRADED.distinct, samples.iter().unique_by(|(answer, _)| answer).count() as f64)
            .measure(Pool::REGRADED.lead, vote.lead as f64)
            .measure(Pool::REGRADED.vote, vote.right)
            .measure(Pool::LEADERS, vote.leaders as f64)
            .measure(Pool::FIRST, f64::from(samples[0].1))
    }
}

fn hash(text: &str) -> String {
    fingerprint(text.as_bytes()).to_string()
}

/// A majority vote that does not depend on the order of the samples.
#[derive(Clone, Copy, Debug, Default)]
pub struct Vote {
    /// The chance that the winner is right, with a tie drawn by lot.
    pub right: f64,
    pub lead: usize,
    pub leaders: usize,
}

impl Vote {
    /// Each ballot is an answer and whether its sample is right.
    pub fn of<T: Ord>(ballots: impl Iterator<Item = (T, bool)>) -> Self {
        let ballots = ballots.ordered().collect_vec();
        let leaders = ballots.chunk_by(|a, b| a.0 == b.0).max_set_by_key(|bloc| bloc.len());
        let Some(lead) = leaders.first().map(|bloc| bloc.len()) else { return Self::default() };
        let right = leaders.iter().copied().flatten().filter(|(_, right)| *right).count();
        Self { right: right as f64 / (lead * leaders.len()) as f64, lead, leaders: leaders.len() }
    }
}

/// Where `word`, in any letter case, starts, from the last place to the first. Its letter at `rare` is searched for.
fn mentions<'a>(text: &'a str, word: &'static str, rare: usize) -> impl Iterator<Item = usize> + 'a {
    let (bytes, letter) = (text.as_bytes(), word.as_bytes()[rare]);
    memchr::memrchr2_iter(letter, letter.to_ascii_uppercase(), bytes).filter_map(move |at| {
        let start = at.checked_sub(rare)?;
        bytes.get(start..start + word.len())?.eq_ignore_ascii_case(word.as_bytes()).then_some(start)
    })
}

fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// What follows `prefix`, in any letter case.
fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Like `after`, for a whole word.
fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    after(text, word).filter(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// Skips spaces, and the marks of Markdown and JSON.
fn undecorated(text: &str) -> &str {
    text.trim_start_matches([' ', '\t', '*', '_', '"', '\'', '`'])
}
