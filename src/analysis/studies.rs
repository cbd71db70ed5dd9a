//! A study of each group, made when it is first needed.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Choices, Memo, Study};
use crate::groups::Lineup;

pub struct Studies {
    pub lineup: Rc<Lineup>,
    pub choices: Choices,
    pub memo: Rc<Memo>,
    studies: Vec<OnceCell<Study>>,
}

impl Studies {
    pub fn new(lineup: Rc<Lineup>, choices: Choices, memo: Rc<Memo>) -> Self {
        Self { studies: lineup.groups.iter().map(|_| OnceCell::new()).collect(), lineup, choices, memo }
    }

    pub fn of_group(&self, index: usize) -> &Study {
        self.studies[index]
            .get_or_init(|| Study::new(self.lineup.groups[index].clone(), self.choices.clone(), self.memo.clone()))
    }

    /// Those on one benchmark, or all.
    pub fn on<'a>(&'a self, benchmark: Option<&'a str>) -> impl Iterator<Item = &'a Study> {
        let wanted = move |&index: &usize| benchmark.is_none_or(|name| self.lineup.groups[index].benchmark == name);
        (0..self.studies.len()).filter(wanted).map(|index| self.of_group(index))
    }
}
