//! What the Calibration, Endings and Sampling views share.

use itertools::Itertools;

use super::wording::{self, MISSING, listed};
use super::{View, items, open};
use crate::analysis::conduct::Conduct;
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::json::warnings;
use crate::report::number::fixed;
use crate::report::screen::{Block, Card, Choice, Control};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{muted, strong};
use crate::run::generation::Topic;

/// Holds the run that a view looks at closely.
const FOCUS: &str = "focus";
/// With more runs than this, bands would hide the lines.
pub const MOST_BANDS: usize = 6;

impl View<'_> {
    /// Adds what a run did to the filter whose keys start with `prefix`.
    pub(super) fn did(&self, link: Link, prefix: &str, member: usize, conduct: Conduct) -> Link {
        link.set(format!("{prefix}{}{}", key::CONDUCT, self.name(member)), conduct.key())
    }

    /// Opens the items on which a run did this.
    pub(super) fn items_where(&self, member: usize, conduct: Conduct) -> Link {
        let link = open(items::TAB.key).set(format!("{}{}", key::LIST, key::SUBJECT), self.name(member));
        self.did(link, key::LIST, member, conduct)
    }

    /// Of the runs that have the data, the one that the reader chose, or else `default`; and the menu to change it.
    pub(super) fn focus(&self, members: &[usize], default: usize) -> (usize, Option<Control>) {
        let chosen = members.iter().copied().find(|&member| Some(self.name(member)) == self.address.get(FOCUS));
        let focus = chosen.unwrap_or(default);
        let choice = |&member: &usize| Choice {
            ink: Some(self.ink(member)),
            ..Choice::new(self.name(member), Link::to(FOCUS, self.name(member)), member == focus)
        };
        let menu = Control::Menu { label: "Close up".to_owned(), choices: members.iter().map(choice).collect() };
        (focus, (members.len() > 1).then_some(menu))
    }

    /// The group's warnings, and which of its runs are not among `members` for want of `data`.
    pub(super) fn cautions(&self, members: &[usize], data: &str) -> Vec<Block> {
        let absent = self.study.members().filter(|member| !members.contains(member));
        let names = absent.map(|member| self.name(member)).collect_vec();
        let absent = (!names.is_empty()).then(|| format!("Not shown, for want of {data}: {}.", listed(&names)));
        wording::warnings(warnings(self.study, &self.cast).into_iter().chain(absent)).collect()
    }
}

/// `0.613` as `61%`. What is neither none nor all never reads as either.
pub fn percent(share: f64) -> String {
    let near_an_end = (share > 0.0 && share < 0.01) || (share > 0.99 && share < 1.0);
    if near_an_end {
        format!("{}%", fixed((share * 100.0).clamp(0.1, 99.9), 1))
    } else {
        format!("{:.0}%", share * 100.0)
    }
}

pub fn percent_cell(share: impl Into<Option<f64>>) -> Cell {
    share.into().map_or_else(|| muted(MISSING).into(), |share| Cell::number(share, fixed(share * 100.0, 1)))
}

pub fn method(paragraphs: &[&str]) -> Block {
    Block::Fold {
        title: "Method".to_owned(),
        blocks: paragraphs.iter().map(|&text| Block::Paragraph(text.into())).collect(),
    }
}

/// The totals that the runs' producers recorded.
pub fn as_recorded(view: &View, topic: Topic) -> Option<Card> {
    let findings = |member: usize| {
        view.study
            .group
            .run(member)
            .about
            .findings
            .iter()
            .filter(move |(own, _)| *own == topic)
            .map(|(_, finding)| finding)
    };
    let members = view.study.members().filter(|&member| findings(member).next().is_some()).collect_vec();
    let names = members.iter().flat_map(|&member| findings(member)).map(|finding| finding.name.as_str()).unique();
    let rows = names.map(|name| {
        let value = |&member: &usize| {
            findings(member).find(|finding| finding.name == name).map_or(MISSING, |finding| &finding.value).into()
        };
        std::iter::once(name.into()).chain(members.iter().map(value)).collect()
    });
    let columns = std::iter::once(Column::words("Finding"))
        .chain(members.iter().map(|&member| Column::numbers(view.label(member))));
    let table = Block::Table(Table::new("Recorded findings", columns.collect(), rows));
    let title =
        strong("As recorded") + muted(" · the producer's own totals, by its definitions and whatever the filter");
    (!members.is_empty())
        .then(|| Card::new(title, vec![Block::Fold { title: "Totals".to_owned(), blocks: vec![table] }]))
}
