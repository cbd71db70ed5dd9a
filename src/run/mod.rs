//! The one model that every reader translates into. A run is one system on one benchmark.

mod about;
pub mod carried;
pub mod columns;
pub mod details;
pub mod generation;
pub mod layers;
pub mod mapping;
pub mod prices;
mod rows;
pub mod secrets;
pub mod steps;
pub mod text;
pub mod tokens;

use std::cmp::Ordering;
use std::ops::Range;

pub use about::{About, Aggregate, Metric, Setting, Subtask};
pub use generation::Generation;
pub use rows::{Named, Row, Rows, ToolCall};

use layers::Layers;

/// The tag that names an item's subtask.
pub const SUBTASK: &str = "subtask";
/// Starts the name of a tag that is a variable of the prompt. However short, its values are text and not for sharing.
pub const VARIABLE: &str = "vars.";

/// Names of the numbers that are measured on a trial but are no score.
pub mod measure {
    /// In bytes, as the file holds it.
    pub const PROMPT_LENGTH: &str = "prompt length";
    pub const SECONDS: &str = "seconds";
    /// Without those that were read from a cache.
    pub const INPUT_TOKENS: &str = "input tokens";
    pub const OUTPUT_TOKENS: &str = "output tokens";
    pub const CACHE_READ_TOKENS: &str = "cache-read tokens";
    pub const CACHE_WRITE_TOKENS: &str = "cache-write tokens";
    /// As the producer reports it. Saved reports hold these names, so they do not change.
    pub const COST: &str = "US dollars";
    /// The part of `COST` that went on judges and simulated users, whose tokens are not counted.
    pub const GRADING_COST: &str = "US dollars for grading";
    pub const TURNS: &str = "turns";
    /// Where the file counts them. Otherwise the trial's calls are counted.
    pub const TOOL_CALLS: &str = "tool calls";
    /// How often the agent was started, retries included.
    pub const ITERATIONS: &str = "iterations";
    /// Iterations that crashed, with and without a retry that finished. Absent where there are none.
    pub const RECOVERED_CRASHES: &str = "recovered crashes";
    pub const TERMINAL_CRASHES: &str = "terminal crashes";
    /// The mean over the output's tokens, in natural logarithms.
    pub const TOKEN_LOGPROB: &str = "mean token log-probability";
    /// From 0 to 1, where the file states one for the answer.
    pub const CONFIDENCE: &str = "confidence";
}

/// Names of the short texts that describe one trial.
pub mod fact {
    /// In the provider's own words.
    pub const FINISH_REASON: &str = "finish reason";
    /// What the grader took from the output. Equal answers vote together.
    pub const ANSWER: &str = "answer";
    /// What a generated answer is graded against, or a hash of it if it is long.
    pub const TARGET: &str = "target";
    /// Present if the reply came from a cache.
    pub const CACHED: &str = "cached";
    /// Run-time notes in the reader's own fixed words, joined by `NOTE_SEPARATOR`.
    pub const NOTES: &str = "notes";
    pub const NOTE_SEPARATOR: &str = "; ";
    /// Present if the reported cost is a floor: with the tokens too, or although they are all there.
    pub const SHORT: &str = "short of";
    pub const SHORT_OF_USAGE: &str = "usage";
    pub const SHORT_OF_COST: &str = "cost";
    /// The kind of limit that stopped the trial, such as `message` or `time`. The trial is scored all the same.
    pub const LIMIT: &str = "limit";
    /// How the trial ended, where the producer tells more than pass or fail: `empty patch`.
    pub const OUTCOME: &str = "outcome";
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    pub about: About,
    /// One row a trial, in the order of item key and trial number.
    pub rows: Rows,
    /// Where each item's rows start, and the end of the last.
    item_starts: Vec<u32>,
    pub layers: Option<Layers>,
}

impl Run {
    /// Rows may come in any order, and several may describe one trial, each with scores of its own.
    pub fn new(mut about: About, rows: &Rows) -> Self {
        let (rows, repeats) = rows.canonical();
        if repeats.equal > 0 {
            about.warnings.push(format!("Trials that are recorded twice count once ({}).", repeats.equal));
        }
        if repeats.conflicting > 0 {
            let count = repeats.conflicting;
            about
                .warnings
                .push(format!("Trials that are recorded twice with different results count as errors ({count})."));
        }
        let starts = (0..rows.len()).filter(|&row| row == 0 || rows.key(row) != rows.key(row - 1));
        let item_starts = starts.chain([rows.len()]).map(|row| row as u32).collect();
        Self { about, rows, item_starts, layers: None }
    }

    pub fn items(&self) -> usize {
        self.item_starts.len().saturating_sub(1)
    }

    /// The rows of an item's trials.
    #[inline]
    pub fn trials(&self, item: usize) -> Range<usize> {
        self.item_starts[item] as usize..self.item_starts[item + 1] as usize
    }

    #[inline]
    pub fn key(&self, item: usize) -> &str {
        self.rows.key(self.item_starts[item] as usize)
    }

    /// A hash of the question itself, or 0 if none is known.
    pub fn content(&self, item: usize) -> u64 {
        self.trials(item).map(|row| self.rows.content(row)).find(|&hash| hash != 0).unwrap_or(0)
    }

    /// A hash of the prompt as it was sent, or 0 if none is known.
    pub fn prompt(&self, item: usize) -> u64 {
        self.rows.prompt(self.item_starts[item] as usize)
    }

    /// Whether a choice is the right one. An item without choices has one sequence of steps, which counts as that.
    pub fn is_gold(&self, item: usize, choice: u32) -> bool {
        let row = self.item_starts[item] as usize;
        self.rows.choices(row).is_empty() || self.rows.gold(row) == Some(choice)
    }

    pub fn metric(&self, name: &str) -> Option<&Metric> {
        self.about.metrics.iter().find(|metric| metric.name == name)
    }

    /// How the run holds less than it should, if it does: `3 of 100 items`.
    pub fn shortfall(&self) -> Option<String> {
        match self.about.planned_items {
            Some(planned) if (1..planned).contains(&self.items()) => {
                Some(format!("{} of {planned} items", self.items()))
            }
            _ => self.about.cut_short.clone(),
        }
    }
}

/// The position of the first of the largest log-likelihoods. Half precision can give NaN, and then there is none.
pub fn likeliest(log_likelihoods: &[f64]) -> Option<usize> {
    let best = log_likelihoods.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let usable = best.is_finite() && !log_likelihoods.iter().any(|value| value.is_nan());
    log_likelihoods.iter().position(|&value| usable && value == best)
}

/// Orders names as people do: `step-2` before `step-10`. Only equal texts are equal.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let words = a.as_chunks().0.iter().zip(b.as_chunks().0);
    let mut shared = 8 * words.take_while(|&(&x, &y)| u64::from_ne_bytes(x) == u64::from_ne_bytes(y)).count();
    shared += a[shared..].iter().zip(&b[shared..]).take_while(|(x, y)| x == y).count();
    let start = shared - a[..shared].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let digits = |text: &[u8]| text[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let by_length = if digits(a) > 0 && digits(b) > 0 { digits(a).cmp(&digits(b)) } else { Ordering::Equal };
    by_length.then_with(|| a.get(shared).cmp(&b.get(shared)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_names_sort_by_size() {
        let names = ["t", "t#2", "t#10", "t#10a", "t#11", "t#100", "u#1"];
        for (index, a) in names.iter().enumerate() {
            assert!(names[index + 1..].iter().all(|b| natural_order(a, b).is_lt() && natural_order(b, a).is_gt()));
        }
    }

    #[test]
    fn records_of_one_trial_merge_and_contradictions_are_errors() {
        let mut rows = Rows::default();
        rows.push("b", 0).score("strict", 1.0);
        rows.push("a", 0).score("strict", 0.0);
        rows.push("b", 0).score("loose", 0.5);
        rows.push("b", 0).score("loose", 0.5);
        rows.push("a", 0).score("strict", 1.0);
        let run = Run::new(About::default(), &rows);
        assert_eq!((run.items(), run.key(0), run.key(1)), (2, "a", "b"));
        assert_eq!((run.rows.score("strict", 1), run.rows.score("loose", 1)), (Some(1.0), Some(0.5)));
        assert!(run.rows.error(0).is_some() && run.rows.error(1).is_none());
        assert_eq!(run.about.warnings.len(), 2);
    }
}
