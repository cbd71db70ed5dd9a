//! Where a table has two readings: the question, and the read options that answer it.

use itertools::Itertools;

use super::Role;

/// The keys of the read options for tables. Those that end in a full stop are followed by a column's name.
pub mod option {
    pub const COLUMN: &str = "column.";
    /// `point` or `comma`.
    pub const DECIMAL: &str = "decimal.";
    /// `percent` or `plain`.
    pub const UNIT: &str = "unit.";
    /// `higher` or `lower`, after a metric's name.
    pub const BETTER: &str = "better.";
    /// `run` or `benchmark`: what a file's name says, where its folder says the other.
    pub const FILE_NAMES: &str = "file-names";
    /// Followed by the path of a table within another producer's folder, which is read all the same.
    pub const INCLUDE: &str = "table.";
    pub const ALL: [&str; 6] = [COLUMN, DECIMAL, UNIT, BETTER, FILE_NAMES, INCLUDE];
}

#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub question: String,
    pub answers: Vec<Answer>,
    /// No run is made of the table until it is answered.
    pub blocks: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub label: String,
    /// Keys under `read.`, with their values.
    pub options: Vec<(String, String)>,
}

/// Options go by the column's name, so one choice serves every file that has the column.
pub fn column_key(prefix: &str, column: &str) -> String {
    format!("{prefix}{}", column.trim().to_lowercase())
}

impl Answer {
    pub fn new(label: &str, key: String, value: &str) -> Self {
        Self { label: label.to_owned(), options: vec![(key, value.to_owned())] }
    }

    pub fn roles(label: &str, columns: &[&str], role: Role) -> Self {
        let options = columns.iter().map(|column| (column_key(option::COLUMN, column), role.key().to_owned()));
        Self { label: label.to_owned(), options: options.collect() }
    }

    /// As the command line takes it.
    fn arguments(&self) -> String {
        let argument = |(key, value): &(String, String)| {
            let (flag, words) = match key.split_once('.') {
                Some((flag, column)) => (flag, format!("{value}={column}")),
                None => (key.as_str(), value.clone()),
            };
            let is_plain = words.chars().all(|letter| letter.is_alphanumeric() || "=-_.".contains(letter));
            if is_plain { format!("--{flag} {words}") } else { format!("--{flag} '{}'", words.replace('\'', r"'\''")) }
        };
        self.options.iter().map(argument).join(" ")
    }
}

impl Doubt {
    pub fn blocking(question: String, answers: Vec<Answer>) -> Self {
        Self { question, answers, blocks: true }
    }

    pub fn passing(question: String, answers: Vec<Answer>) -> Self {
        Self { question, answers, blocks: false }
    }

    /// The question with the ways to answer it, for a problem or a warning.
    pub fn message(&self) -> String {
        let ways = self.answers.iter().map(Answer::arguments).join(" or ");
        format!("{} Choose under Runs and files, or with {ways}.", self.question)
    }
}
