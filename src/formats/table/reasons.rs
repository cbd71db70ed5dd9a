//! A message beside a failing score: the trial did not finish, or it did and this is why it failed.

use serde::{Deserialize, Serialize};

use super::doubt::{Answer, Doubt};
use super::mapping::Column;
use super::roles::Role;

/// How the rows with a score in one column go with the column of errors.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Messages {
    failing_with: usize,
    failing_without: usize,
    passing_with: usize,
}

impl Messages {
    pub fn add(&mut self, fails: bool, has_message: bool) {
        self.failing_with += usize::from(fails && has_message);
        self.failing_without += usize::from(fails && !has_message);
        self.passing_with += usize::from(!fails && has_message);
    }

    /// Taking these for errors would leave a run with nothing but passes.
    pub fn are_reasons(self) -> bool {
        self.could_be_reasons() && self.failing_without == 0
    }

    fn could_be_reasons(self) -> bool {
        self.passing_with == 0 && self.failing_with > self.failing_without
    }
}

/// The column of errors, unless the reader has said that it is one.
pub fn open_column(columns: &[Column]) -> Option<&Column> {
    columns.iter().find(|column| column.role == Role::Error && !column.chosen)
}

pub fn doubt(columns: &[Column], messages: impl Iterator<Item = Messages>) -> Option<Doubt> {
    let name = open_column(columns)?.name.as_str();
    let messages = messages.filter(|each| each.could_be_reasons()).min_by_key(|each| each.failing_without)?;
    let answers = vec![
        Answer::roles("They are failures", &[name], Role::Ignore),
        Answer::roles("They did not finish", &[name], Role::Error),
    ];
    Some(if messages.are_reasons() {
        let question =
            format!("Exactly the failing rows have something under {name}, so they count as failures, not as errors.");
        Doubt::passing(question, answers)
    } else {
        let question = format!(
            "Most failing rows have something under {name}. They could be failures, or trials that did not finish."
        );
        Doubt::blocking(question, answers)
    })
}
