//! What a column can stand for, and the names by which that is usually told.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::values;
use crate::run::measure;

/// What a column without a title is called, before its number. pandas calls it the same.
pub const UNNAMED: &str = "unnamed";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    Run,
    Item,
    Trial,
    Benchmark,
    Score,
    /// The scores of the run that the column is named after.
    RunScore,
    /// The name of the metric that the row's score is on.
    Metric,
    Error,
    Confidence,
    Cost,
    InputTokens,
    OutputTokens,
    Tokens,
    Seconds,
    Milliseconds,
    FinishReason,
    Question,
    Prompt,
    Output,
    Answer,
    Target,
    Tag,
    Ignore,
}

/// Each role's key in options, its label, and its usual names, of which the earlier wins.
#[rustfmt::skip]
const ROLES: [(Role, &str, &str, &str); 23] = [
    (Role::Run, "run", "Run", "run, run name, model, model name, model id, system, system name, agent, checkpoint, \
        experiment, variant, method, run id, llm, provider"),
    (Role::Item, "item", "Item", "item, item id, question id, instance id, sample id, example id, doc id, case id, \
        problem id, task id, test id, prompt id, query id, qid, id, uid, uuid, test case, case, instance, test name, \
        idx, index"),
    (Role::Trial, "trial", "Trial", "trial, trial id, repeat, repetition, rep, attempt, epoch, seed, rollout"),
    (Role::Benchmark, "benchmark", "Benchmark", "benchmark, dataset, suite, eval, task, task name"),
    (Role::Score, "score", "Score", "score, correct, is correct, pass, passed, success, resolved, solved, accuracy, \
        acc, exact match, em, reward, grade, verdict, result, outcome, correctness, acc norm, f1, f1 score, rating, \
        points, value, bleu, chrf, rouge, rouge l, precision, recall, loss, wer, cer, status"),
    (Role::RunScore, "run-score", "Scores of one run", ""),
    (Role::Metric, "metric", "Name of the metric", "metric, metric name, scorer, stat"),
    (Role::Error, "error", "Error", "error, error message, exception"),
    (Role::Confidence, "confidence", "Confidence", "confidence, conf, probability, prob"),
    (Role::Cost, "cost", "Cost in US dollars", "cost, cost usd, total cost, total cost usd, usd"),
    (Role::InputTokens, "input-tokens", "Input tokens", "input tokens, prompt tokens, tokens in"),
    (Role::OutputTokens, "output-tokens", "Output tokens", "output tokens, completion tokens, tokens out, \
        generated tokens"),
    (Role::Tokens, "tokens", "Tokens in all", "tokens, total tokens, token count, num tokens, n tokens"),
    (Role::Seconds, "seconds", "Time in seconds", "seconds, latency s, latency sec, latency seconds, duration s, \
        duration sec, duration seconds, time s, time sec, time seconds, elapsed s, elapsed seconds, latency, duration, \
        elapsed, runtime, time"),
    (Role::Milliseconds, "milliseconds", "Time in milliseconds", "latency ms, duration ms, time ms, elapsed ms, ms"),
    (Role::FinishReason, "finish-reason", "Finish reason", "finish reason, stop reason"),
    (Role::Question, "question", "Question", "question, problem, query"),
    (Role::Prompt, "prompt", "Prompt", "prompt, input, instruction, messages"),
    (Role::Output, "output", "Output", "output, response, completion, generation, model output, model response, reply"),
    (Role::Answer, "answer", "Extracted answer", "prediction, pred, predicted, extracted answer, model answer, \
        predicted answer"),
    (Role::Target, "target", "Target", "target, expected, expected output, expected answer, gold, gold answer, \
        reference, ground truth, correct answer, label, answer"),
    (Role::Tag, "tag", "Tag", "difficulty, level, category, subject, topic, domain, language, lang, split, subset, \
        subtask, type, group, source, year, length, temperature, top p, shots, step, version"),
    (Role::Ignore, "ignore", "Not used", "timestamp, date, created at, row, index level 0"),
];

const PERCENT: [&str; 3] = ["%", "percent", "pct"];

impl Role {
    pub fn all() -> impl Iterator<Item = Self> {
        ROLES.iter().map(|&(role, ..)| role)
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::all().find(|role| role.key().eq_ignore_ascii_case(key))
    }

    pub fn key(self) -> &'static str {
        ROLES[self as usize].1
    }

    pub fn label(self) -> &'static str {
        ROLES[self as usize].2
    }

    pub fn usual_names(self) -> impl Iterator<Item = &'static str> {
        ROLES[self as usize].3.split(", ").filter(|name| !name.is_empty())
    }

    /// Whether the role is for one column only. Several columns may together name the run or the item.
    pub fn is_single(self) -> bool {
        !matches!(self, Self::Run | Self::Item | Self::Tag | Self::Ignore) && !self.is_score()
    }

    pub fn is_score(self) -> bool {
        matches!(self, Self::Score | Self::RunScore)
    }

    pub(super) fn is_numeric(self) -> bool {
        self.is_score() || self.measure().is_some()
    }

    pub(super) fn is_text(self) -> bool {
        matches!(self, Self::Question | Self::Prompt | Self::Output | Self::Answer | Self::Target)
    }

    /// Whether it says something of one run's attempt, which a row of many runs cannot.
    pub(super) fn is_about_attempt(self) -> bool {
        self.measure().is_some() || matches!(self, Self::Error | Self::FinishReason | Self::Output | Self::Answer)
    }

    /// The measure's name, and what a value is divided by.
    pub(super) fn measure(self) -> Option<(&'static str, f64)> {
        Some(match self {
            Self::Confidence => (measure::CONFIDENCE, 1.0),
            Self::Cost => (measure::COST, 1.0),
            Self::InputTokens => (measure::INPUT_TOKENS, 1.0),
            Self::OutputTokens => (measure::OUTPUT_TOKENS, 1.0),
            Self::Tokens => ("tokens", 1.0),
            Self::Seconds => (measure::SECONDS, 1.0),
            Self::Milliseconds => (measure::SECONDS, 1000.0),
            _ => return None,
        })
    }
}

/// `itemId`, `Item-ID` and `ITEM_ID` are all `itemid`. A mark of percent is dropped.
pub fn squeezed(name: &str) -> String {
    let name = name.to_lowercase();
    name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !PERCENT.contains(word)).join("")
}

pub fn says_percent(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains('%') || name.split(|letter: char| !letter.is_alphanumeric()).any(|word| PERCENT.contains(&word))
}

/// Whether a column is named like an item's id, and not like a mere number of the row.
pub fn is_id(name: &str) -> bool {
    matches!(usual(name), Some((Role::Item, _))) && !["idx", "index", "uid", "uuid"].contains(&squeezed(name).as_str())
}

/// `ok` under `status` says that the trial ran, which is a score only if nothing else is.
pub fn is_status(name: &str) -> bool {
    squeezed(name) == "status"
}

fn spells(usual: &str, squeezed: &str) -> bool {
    usual.bytes().filter(|&byte| byte != b' ').eq(squeezed.bytes())
}

/// The role that a name usually has, and its rank among that role's names.
pub fn usual(name: &str) -> Option<(Role, usize)> {
    let exactly = |name: &str| {
        let name = squeezed(name);
        Role::all().find_map(|role| Some((role, role.usual_names().position(|usual| spells(usual, &name))?)))
    };
    // Of a field within a JSON object, `metrics.f1` is a score and `usage.prompt_tokens` is known by its last part.
    let nested = || match name.rsplit_once('.')? {
        (outer, _) if holds_scores(outer) => Some((Role::Score, 1000)),
        (_, inner) => exactly(inner).map(|(role, rank)| (role, rank + 100)),
    };
    let unnamed = || name.to_lowercase().starts_with(UNNAMED).then_some((Role::Ignore, 0));
    exactly(name).or_else(nested).or_else(unnamed)
}

fn holds_scores(outer: &str) -> bool {
    ["score", "scores", "metric", "metrics"].contains(&squeezed(outer).as_str())
}

/// What a score column's metric is called, alike in every file however it is spelt there.
pub fn metric_name(column: &str) -> String {
    let inner = column.split_once('.').filter(|(outer, _)| holds_scores(outer)).map_or(column, |(_, inner)| inner);
    inner.to_lowercase()
}

/// For telling a header from a row, in which `pass` and `error` are values.
pub fn header_role(text: &str) -> Option<Role> {
    (text.len() <= 40 && values::word(text.trim()).is_none()).then(|| usual(text)).flatten().map(|(role, _)| role)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_is_in_the_order_of_the_roles_and_no_name_has_two() {
        assert!(Role::all().enumerate().all(|(index, role)| role as usize == index));
        assert!(Role::all().flat_map(Role::usual_names).map(squeezed).all_unique());
    }
}
