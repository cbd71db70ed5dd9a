//! How did an agent's attempts end, and why? Which were never made?

mod details;

use std::collections::BTreeMap;

use itertools::Itertools;

pub use details::meaning;

use super::amounts::{percent, rate, whole};
use super::trials::{self, Trial, ending_ink};
use super::{Content, Tab, View, wording};
use crate::analysis::attempts::{self, Attempts, Ending, Tally};
use crate::analysis::standings;
use crate::order::InOrder;
use crate::report::json::warnings;
use crate::report::number::{count, counted};
use crate::report::screen::{Block, Card, Width};
use crate::report::table::{Cell, Column, Mark, Scale, Segment, Table};
use crate::report::text::{Text, muted, plain, strong};
use crate::run::{fact, measure};

pub const TAB: Tab = Tab {
    key: "attempts",
    title: "Attempts",
    applies: |view| view.study.members().any(|member| attempts::applies(view.study.group.run(member))),
    needs: "an agent benchmark",
    content,
};

/// The kinds of pick.
const ENDING: &str = "ending";
const STATUS: &str = "status";
const NOTE: &str = "note";
const CRASH: &str = "crash";
pub const ENDINGS: [&str; 4] = ["Passed", "Failed", "Errored", "Ungraded"];
const CRASHES: [&str; 2] = [measure::RECOVERED_CRASHES, measure::TERMINAL_CRASHES];

fn content(view: &View) -> Content {
    let mut lead = summary(view);
    lead.blocks.splice(0..0, wording::warnings(warnings(view.study, &view.cast)));
    let mut cards = vec![lead, statuses(view)];
    cards.extend(details::absent(view));
    cards.push(list(view));
    cards.extend([details::metrics(view), details::measures(view)].into_iter().flatten());
    cards.extend(details::setup(view));
    Content { controls: view.filter_controls(), cards, ..Content::default() }
}

pub fn printed(view: &View) -> Vec<Card> {
    let summary = (TAB.applies)(view).then(|| Card::new("Attempts", summary(view).blocks));
    summary.into_iter().chain((TAB.applies)(view).then(|| details::absent(view)).flatten()).collect()
}

fn members(view: &View) -> Vec<usize> {
    standings::order(view.study).into_iter().filter(|&member| attempts::applies(view.study.group.run(member))).collect()
}

/// Half a row has room for the columns of two runs.
fn width(view: &View) -> Width {
    if view.study.members().len() <= 2 { Width::Half } else { Width::Full }
}

/// A table with a column for each run.
fn by_run(view: &View, name: &str, first: &str, rows: Vec<(Text, Vec<Cell>)>) -> Table {
    let runs = members(view).into_iter().map(|member| Column::numbers(view.label(member)));
    let rows = rows.into_iter().map(|(label, cells)| std::iter::once(label.into()).chain(cells).collect());
    Table::new(name, std::iter::once(Column::words(first)).chain(runs).collect(), rows)
}

fn summary(view: &View) -> Card {
    let (study, members) = (view.study, members(view));
    let ending = |trial: Trial| Ending::of(study.group.run(trial.member), trial.row);
    let all = Tally::of(members.iter().flat_map(|&member| view.trials(Some(member))).map(ending));
    let endings =
        Ending::ALL.into_iter().filter(|&ending| ending != Ending::Ungraded || all.ungraded > 0).collect_vec();
    let mut columns =
        vec![Column::words("Run"), Column::plot("Attempts, %", Scale { low: 0.0, high: 100.0, reference: None })];
    columns.extend(endings.iter().map(|&ending| Column::numbers(ENDINGS[ending as usize])));
    columns.extend(
        ["Pass rate, errors left out", "Pass rate, errors as failures", "Error share", "Items that always pass"]
            .map(Column::numbers),
    );
    let row = |label: Text, member: Option<usize>, tally: Tally, items: Option<Tally>| {
        let segment = |&ending: &Ending| Segment {
            length: 100.0 * tally.count(ending) as f64 / tally.total().max(1) as f64,
            ink: ending_ink(ending),
            label: format!("{} {}", count(tally.count(ending)), ENDINGS[ending as usize].to_lowercase()),
            link: Some(view.pick(member, ENDING, ENDINGS[ending as usize])),
        };
        let bar = Cell::from(endings.iter().map(|ending| whole(segment(ending).length)).join(" / "))
            .mark(Mark::Bars(endings.iter().map(segment).collect()));
        let mut row = vec![Cell::from(label).detail(counted(tally.total(), "attempt")), bar];
        row.extend(
            endings.iter().map(|&ending| view.picking(tally.count(ending), member, ENDING, ENDINGS[ending as usize])),
        );
        row.extend([
            rate(tally.passed, tally.finished()),
            rate(tally.passed, tally.graded()),
            rate(tally.errored, tally.graded()),
        ]);
        row.push(items.map(|items| rate(items.passed, items.graded())).unwrap_or_default());
        row
    };
    let rows = members.iter().map(|&member| {
        let attempts = attempts::of(study, member);
        row(view.label(member), Some(member), attempts.attempts, Some(attempts.items))
    });
    let rows = rows.chain((members.len() > 1).then(|| row(strong("All runs"), None, all, None)));
    let caption = "These rates count attempts, each over the denominator below it. Scores and verdicts count items, each by the mean of its attempts, so they differ where items have unequal numbers of attempts.";
    Card::lead(
        headline(all),
        vec![Block::Table(Table::new("Attempts by run", columns, rows)), Block::Caption(caption.into())],
    )
}

fn headline(all: Tally) -> String {
    let share = |of: usize| percent(all.passed as f64 / of as f64);
    let passed = format!("{} of {} passed", count(all.passed), counted(all.graded(), "attempt"));
    match (all.graded(), all.finished(), all.errored) {
        (0, ..) => format!("{} ran without grading.", counted(all.total(), "attempt")),
        (graded, 0, _) => format!("No attempt finished: all {} errored.", count(graded)),
        (graded, _, 0) => format!("{passed}: {}.", share(graded)),
        (graded, finished, errored) => {
            format!("{passed}: {}, or {} without the {} that errored.", share(graded), share(finished), count(errored))
        }
    }
}

fn statuses(view: &View) -> Card {
    let runs = members(view).into_iter().map(|member| (member, attempts::of(view.study, member))).collect_vec();
    let mut rows = Vec::new();
    type Counts = fn(&Attempts) -> &BTreeMap<String, usize>;
    for (kind, counts) in [(STATUS, (|attempts| &attempts.statuses) as Counts), (NOTE, |attempts| &attempts.notes)] {
        let of = |attempts: &Attempts, name: &String| counts(attempts).get(name).copied().unwrap_or(0);
        let names = runs.iter().flat_map(|(_, attempts)| counts(attempts).keys()).ordered().dedup();
        for name in names.ordered_by_key(|name| {
            std::cmp::Reverse(runs.iter().map(|(_, attempts)| of(attempts, name)).sum::<usize>())
        }) {
            let cells =
                runs.iter().map(|(member, attempts)| view.picking(of(attempts, name), Some(*member), kind, name));
            rows.push((if kind == NOTE { muted("note: ") + plain(name) } else { plain(name) }, cells.collect()));
        }
    }
    let crashes = |attempts: &Attempts| [attempts.recovered_crashes, attempts.terminal_crashes];
    let crashed = runs.iter().any(|(_, attempts)| crashes(attempts) != [0, 0]);
    for (index, name) in CRASHES.into_iter().enumerate().filter(|_| crashed) {
        let cells =
            runs.iter().map(|(member, attempts)| view.picking(crashes(attempts)[index], Some(*member), CRASH, name));
        rows.push((muted("note: ") + name, cells.collect()));
    }
    let mut blocks = vec![Block::Table(by_run(view, "Statuses and run-time notes", "Status", rows))];
    let caption =
        "Crashes count the partial iterations that crashed. One is recovered if a retry of that iteration finished.";
    blocks.extend(crashed.then(|| Block::Caption(caption.into())));
    Card::new("How attempts ended", blocks).width(width(view))
}

fn list(view: &View) -> Card {
    let Some(pick) = view.picked().filter(|pick| [ENDING, STATUS, NOTE, CRASH].contains(&pick.kind)) else {
        return trials::card(view, strong("All attempts"), &view.trials(None).collect_vec(), false);
    };
    let wanted = |trial: &Trial| {
        let run = view.study.group.run(trial.member);
        match pick.kind {
            ENDING => ENDINGS[Ending::of(run, trial.row) as usize] == pick.value,
            STATUS => run.rows.fact(fact::OUTCOME, trial.row) == Some(pick.value),
            NOTE => attempts::notes(run, trial.row).contains(&pick.value),
            _ => run.rows.measure(pick.value, trial.row).is_some(),
        }
    };
    let title = trials::titled(view, format!("Attempts: {}", pick.value.to_lowercase()), pick.member);
    trials::card(view, title, &view.trials(pick.member).filter(wanted).collect_vec(), true)
}
