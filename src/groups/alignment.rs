//! Whether runs agree on which answer is right. Translations of one question should.

use itertools::Itertools;

use crate::run::mapping::MappingRow;
use crate::run::{Run, fact};

/// The share of answer keys that must agree for languages to count as translations of one set.
pub const THRESHOLD: f64 = 0.9;
const INVALID: &str = "invalid";

/// What says which answer is right, in one run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gold {
    pub kind: &'static str,
    pub value: String,
}

impl Gold {
    pub(super) fn of(run: &Run, item: usize, mapped: Option<&MappingRow>) -> Option<Self> {
        let row = run.trials(item).start;
        let choices = run.rows.choices(row).len();
        let ids = mapped.map_or(&[][..], |mapped| &mapped.choice_ids);
        let (kind, value) = match (run.rows.gold(row), mapped.and_then(|mapped| mapped.answer_id.as_ref())) {
            (Some(gold), _) if ids.is_empty() => ("choice", gold.to_string()),
            (Some(gold), _) => match ids.get(gold as usize).filter(|_| ids.len() == choices && ids.iter().all_unique())
            {
                Some(id) => ("choice_id", id.clone()),
                None => (INVALID, "canonical_choice_ids_do_not_match_choices".to_owned()),
            },
            (None, _) if choices > 0 => return None,
            (None, Some(id)) => ("answer_id", id.clone()),
            (None, None) => ("target", run.rows.fact(fact::TARGET, row)?.to_owned()),
        };
        Some(Self { kind, value })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Answers {
    Agree,
    Disagree,
    /// The evidence is of different kinds, or the mapping's choice ids do not fit.
    Unverifiable,
    /// Some run does not say which answer is right.
    Unknown,
}

impl Answers {
    pub(super) fn of<'a>(golds: impl Iterator<Item = Option<&'a Gold>>) -> Self {
        match golds.collect::<Option<Vec<_>>>() {
            None => Self::Unknown,
            Some(golds) if golds.iter().any(|gold| gold.kind == INVALID || gold.kind != golds[0].kind) => {
                Self::Unverifiable
            }
            Some(golds) if golds.iter().all_equal() => Self::Agree,
            Some(_) => Self::Disagree,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Alignment {
    pub agree: usize,
    pub disagree: usize,
    pub unverifiable: usize,
    /// The evidence falls short, and the reader vouches for the pairing.
    pub asserted: bool,
}

impl Alignment {
    pub(super) fn of(answers: &[Option<Answers>], assumed: bool) -> Self {
        let count = |wanted| answers.iter().filter(|&&answer| answer == Some(wanted)).count();
        let [agree, disagree, unverifiable] = [Answers::Agree, Answers::Disagree, Answers::Unverifiable].map(count);
        let evidence = Self { agree, disagree, unverifiable, asserted: false };
        Self { asserted: assumed && !evidence.is_aligned(), ..evidence }
    }

    /// Of the answer keys that could be checked.
    pub fn rate(self) -> Option<f64> {
        (self.agree + self.disagree > 0).then(|| self.agree as f64 / (self.agree + self.disagree) as f64)
    }

    pub fn is_aligned(self) -> bool {
        self.asserted || self.rate().is_some_and(|rate| rate >= THRESHOLD)
    }

    /// Whether a matched item with these answers counts as one question.
    pub fn accepts(self, answers: Answers) -> bool {
        self.asserted || (self.is_aligned() && [Answers::Agree, Answers::Unknown].contains(&answers))
    }
}
