//! A table of single trials, and the links by which a count opens the trials behind it.

use std::collections::HashMap;

use itertools::Itertools;

use super::amounts::{self, amount, cell, dollars};
use super::wording::{MISSING, opening};
use super::{View, items};
use crate::analysis::attempts::{self, Ending};
use crate::analysis::cost::{Meter, Origin, Quantity, Trials};
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::{brief, count, counted};
use crate::report::screen::{Block, Card};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{Ink, Text, muted, plain, strong};
use crate::run::{fact, measure};

/// What is picked, as its kind and value, and of which run. They are let go when another view is opened.
const KIND: &str = "list.pick";
const VALUE: &str = "list.picked";
const RUN: &str = "list.of";
const PAGE: &str = "list.page";
const PAGE_LENGTH: usize = 25;
const MOST_METRICS: usize = 6;
const MOST_REASONS: usize = 3;
const LONGEST_REASON: usize = 240;

#[derive(Clone, Copy)]
pub struct Trial {
    pub member: usize,
    pub item: usize,
    pub row: usize,
}

pub struct Pick<'a> {
    pub kind: &'a str,
    pub value: &'a str,
    /// With none, all runs.
    pub member: Option<usize>,
}

impl<'a> View<'a> {
    pub(super) fn pick(&self, member: Option<usize>, kind: &str, value: &str) -> Link {
        let link = Link::to(KIND, kind).set(VALUE, value).clear(PAGE);
        member.map_or(link.clone().clear(RUN), |member| link.set(RUN, self.name(member)))
    }

    /// A count that opens its trials.
    pub(super) fn picking(&self, number: usize, member: Option<usize>, kind: &str, value: &str) -> Cell {
        opening(number, self.pick(member, kind, value))
    }

    pub(super) fn picked(&self) -> Option<Pick<'a>> {
        let member = self.study.members().find(|&member| Some(self.name(member)) == self.address.get(RUN));
        Some(Pick { kind: self.address.get(KIND)?, value: self.address.get(VALUE).unwrap_or_default(), member })
    }

    /// Of one run or all, by item and then run.
    pub(super) fn trials(&self, member: Option<usize>) -> impl Iterator<Item = Trial> + use<'a> {
        let study = self.study;
        let members = member.map_or(study.members(), |member| member..member + 1);
        let cells = study.items.iter().map(|&item| item as usize).cartesian_product(members);
        cells.flat_map(move |(item, member)| {
            study.group.trials(member, item).map(move |row| Trial { member, item, row })
        })
    }

    /// The item's key, which opens it with this run's answer in sight.
    pub(super) fn item_link(&self, member: usize, item: usize) -> Text {
        let link = items::opened(self, item);
        let shown = [self.cast.baseline, self.cast.candidate].contains(&member);
        let link = if shown { link } else { link.set(key::CANDIDATE, self.name(member)) };
        plain(self.study.group.key(item)).link(link)
    }
}

pub fn unpick() -> Link {
    Link::without(KIND).clear(VALUE).clear(RUN).clear(PAGE)
}

pub fn ending_ink(ending: Ending) -> Ink {
    [Ink::Good, Ink::Bad, Ink::Warning, Ink::Muted][ending as usize]
}

/// One page of `trials`. `picked` adds the way back to what was shown before.
pub fn card(view: &View, title: Text, trials: &[Trial], picked: bool) -> Card {
    let pages = trials.len().div_ceil(PAGE_LENGTH).max(1);
    let page = view.address.get(PAGE).and_then(|page| page.parse().ok()).unwrap_or(1).clamp(1, pages);
    let shown = trials.chunks(PAGE_LENGTH).nth(page - 1).unwrap_or_default();
    let mut title = title + muted(format!(" · {}", counted(trials.len(), "trial")));
    if pages > 1 {
        title = title + muted(format!(" · page {} of {}", count(page), count(pages)));
    }
    let turn = |label, to: usize| (1..=pages).contains(&to).then(|| (label, Link::to(PAGE, to.to_string())));
    for (label, link) in
        [turn("previous", page - 1), turn("next", page + 1), picked.then(|| ("clear", unpick()))].into_iter().flatten()
    {
        title = title + muted(" · ") + plain(label).link(link);
    }
    Card::new(
        title,
        vec![if shown.is_empty() {
            Block::Caption("There are none.".into())
        } else {
            Block::Table(table(view, shown))
        }],
    )
}

/// The title for what a pick opened.
pub fn titled(view: &View, what: impl Into<String>, member: Option<usize>) -> Text {
    strong(what) + member.map(|member| muted(" · ") + view.label(member)).unwrap_or_default()
}

fn table(view: &View, trials: &[Trial]) -> Table {
    let (study, reasons) = (view.study, reasons(view, trials));
    let run = |trial: &Trial| study.group.run(trial.member);
    let meter = |trial: &Trial| Meter::new(study, trial.member, Trials::All);
    let mut columns: Vec<(Column, Vec<Cell>)> = Vec::new();
    // A column with nothing in it is left out.
    let mut add = |column: Column, cell: &dyn Fn(&Trial) -> Option<Cell>| {
        let cells = trials.iter().map(cell).collect_vec();
        if cells.iter().any(Option::is_some) {
            columns
                .push((column, cells.into_iter().map(|cell| cell.unwrap_or_else(|| muted(MISSING).into())).collect()));
        }
    };
    add(Column::words("Item"), &|trial| {
        let rows = &run(trial).rows;
        let number = format!("trial {}", rows.trial(trial.row).wrapping_add(1));
        let mut tags =
            rows.tags.iter().filter_map(|(name, labels)| Some(format!("{name}: {}", labels.get(trial.row)?)));
        Some(Cell::from(view.item_link(trial.member, trial.item).hint(&tags.join(" · "))).detail(number))
    });
    add(Column::words("Run"), &|trial| Some(view.label(trial.member).into()));
    add(Column::words("Status"), &|trial| {
        let status =
            plain(run(trial).rows.fact(fact::OUTCOME, trial.row)?).ink(ending_ink(Ending::of(run(trial), trial.row)));
        Some(Cell::from(status).detail(attempts::notes(run(trial), trial.row).join(", ")))
    });
    add(Column::words("Why it failed"), &|trial| {
        let error = run(trial).rows.error(trial.row).map(str::to_owned);
        error.or_else(|| reasons.get(&(trial.member, trial.row)).cloned()).map(Cell::from)
    });
    // A status says what the primary metric would.
    let with_status = trials.iter().all(|trial| run(trial).rows.fact(fact::OUTCOME, trial.row).is_some());
    for metric in study.metrics().into_iter().skip(with_status.into()).take(MOST_METRICS) {
        add(Column::numbers(metric), &|trial| {
            let rows = &run(trial).rows;
            Some(cell(Some(rows.score(metric, trial.row).filter(|_| rows.error(trial.row).is_none())?), brief))
        });
    }
    add(Column::numbers("Cost"), &|trial| {
        let cost = meter(trial).cost(trial.row)?;
        let origin = if cost.origin == Origin::Priced { "priced" } else { "reported" };
        Some(Cell::number(cost.dollars, amounts::at_least(cost.short, dollars(cost.dollars))).detail(origin))
    });
    for quantity in Quantity::ALL.into_iter().skip(1) {
        add(Column::numbers(amounts::title(quantity)), &|trial| {
            let iterations = run(trial)
                .rows
                .measure(measure::ITERATIONS, trial.row)
                .filter(|&count| count > 1.0 && quantity == Quantity::Turns);
            let value = cell(Some(meter(trial).of_trial(quantity, trial.row)?), |value| amount(quantity, value));
            Some(value.detail(iterations.map(|count| format!("{count} iterations")).unwrap_or_default()))
        });
    }
    let rows =
        (0..trials.len()).map(|index| columns.iter().map(|(_, cells)| cells[index].clone()).collect()).collect_vec();
    Table::new("Trials", columns.into_iter().map(|(column, _)| column).collect(), rows)
}

/// By member and row, from the files.
fn reasons(view: &View, trials: &[Trial]) -> HashMap<(usize, usize), String> {
    let mut reasons = HashMap::new();
    let failed = trials.iter().filter(|trial| {
        let run = view.study.group.run(trial.member);
        attempts::applies(run) && Ending::of(run, trial.row) == Ending::Failed
    });
    for (member, rows) in failed.map(|trial| (trial.member, trial.row)).into_group_map() {
        view.study.memo.text.read(view.study.group.run(member), &rows, &mut |row, text| {
            let brief = |(check, why): &(String, String)| {
                format!("{check}: {}", why.chars().take(LONGEST_REASON).collect::<String>())
            };
            let why = text.failures.iter().take(MOST_REASONS).map(brief).join(" · ");
            reasons.extend((!why.is_empty()).then_some(((member, row), why)));
        });
    }
    reasons
}
