//! Did each criterion meet its threshold?

mod labels;

use itertools::Itertools;

use super::amounts::{cell, count_cell, percent, rate};
use super::attempts::ENDINGS;
use super::trials::{self, Trial};
use super::wording::{self, MISSING, listed};
use super::{Content, Tab, View};
use crate::analysis::attempts::Ending;
use crate::analysis::suites::{self, Aggregate, Check, SuiteResult};
use crate::order::InOrder;
use crate::report::json::warnings;
use crate::report::number::{count, counted, fixed};
use crate::report::screen::{Block, Card, Choice, Control};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{Ink, Text, muted, plain, strong};
use crate::run::details::{Grade, Suite};

pub const TAB: Tab = Tab {
    key: "suites",
    title: "Suites",
    applies: |view| view.study.group.members.iter().any(|entry| !entry.run.about.details.suites.is_empty()),
    needs: "criteria with thresholds",
    content,
};

/// Holds the name of the suite that is shown.
const SUITE: &str = "suite";
/// The kinds of pick: rows by ending, and those without a result for the criterion at a position.
const ENDING: &str = "rows";
const EXCLUDED: &str = "excluded";

/// One run on one suite.
struct Sitting<'a> {
    member: usize,
    suite: &'a Suite,
    descriptions: &'a [String],
    result: SuiteResult,
}

impl Sitting<'_> {
    fn criterion_name(&self, position: usize) -> String {
        let described = self.descriptions.get(position).filter(|text| !text.is_empty());
        described.unwrap_or(&self.suite.criteria[position].kind).clone()
    }

    /// Each row with its grades.
    fn rows(&self) -> impl Iterator<Item = (Trial, &[Grade])> {
        self.result.members.iter().map(|&(item, position)| {
            let graded = &self.suite.trials[position];
            (Trial { member: self.member, item, row: graded.row }, graded.grades.as_deref().unwrap_or_default())
        })
    }
}

/// By suite and then run.
fn sittings<'a>(view: &View<'a>) -> Vec<Sitting<'a>> {
    let study = view.study;
    let of_run = |member| {
        let details = &study.group.run(member).about.details;
        let results = suites::of(study, member).to_vec().into_iter().zip(&details.suites).enumerate();
        results.map(move |(index, (result, suite))| Sitting {
            member,
            suite,
            descriptions: details.private.criteria.get(index).map_or(&[], Vec::as_slice),
            result,
        })
    };
    study.members().flat_map(of_run).ordered_by_key(|sitting| &sitting.suite.name).collect()
}

fn content(view: &View) -> Content {
    let all = sittings(view);
    let names = all.iter().map(|sitting| sitting.suite.name.as_str()).dedup().collect_vec();
    let failing =
        all.iter().find(|sitting| sitting.result.passed == Some(false)).map(|sitting| sitting.suite.name.as_str());
    let Some(name) =
        view.address.get(SUITE).filter(|asked| names.contains(asked)).or(failing).or(names.first().copied())
    else {
        return Content::default();
    };
    let shown = all.iter().filter(|sitting| sitting.suite.name == name).collect_vec();
    let choices = names.iter().map(|&own| Choice::new(own, trials::unpick().set(SUITE, own), own == name)).collect();
    let mut controls = vec![Control::Menu { label: "Suite".to_owned(), choices }];
    if shown.len() > 2 {
        controls.extend([view.candidate_menu("Labels of"), view.baseline_menu("and")]);
    }
    controls.extend(view.filter_controls());
    let mut lead = gates(view, &all);
    lead.blocks.splice(0..0, wording::warnings(warnings(view.study, &view.cast)));
    let mut cards = vec![lead];
    cards.extend([thresholds(view, &shown), criteria(view, &shown)].into_iter().flatten());
    let paired = shown
        .iter()
        .filter(|sitting| shown.len() <= 2 || [view.cast.baseline, view.cast.candidate].contains(&sitting.member));
    cards.extend(paired.flat_map(|sitting| labels::cards(view, sitting)));
    // What a count opens comes right after the card that holds the count.
    let place = match view.picked().map(|pick| pick.kind) {
        Some(ENDING) => 1,
        Some(EXCLUDED) => cards.len().min(3),
        _ => cards.len(),
    };
    cards.insert(place, rows(view, &shown));
    Content { controls, cards, ..Content::default() }
}

pub fn printed(view: &View) -> Vec<Card> {
    let all = sittings(view);
    let mut cards = Vec::from_iter((!all.is_empty()).then(|| Card::new("Suites", gates(view, &all).blocks)));
    let by_suite = all.chunk_by(|a, b| a.suite.name == b.suite.name);
    cards.extend(by_suite.filter_map(|sittings| thresholds(view, &sittings.iter().collect_vec())));
    cards
}

fn mark(passed: bool, words: impl std::fmt::Display) -> Text {
    if passed { plain(format!("✓ {words}")).ink(Ink::Good) } else { strong(format!("✗ {words}")).ink(Ink::Bad) }
}

fn gates(view: &View, all: &[Sitting]) -> Card {
    let row = |sitting: &Sitting| {
        let (result, tally) = (&sitting.result, sitting.result.rows);
        let (checks, met) = (result.checks().count(), result.checks().filter(|check| check.passed).count());
        let gate = match result.passed {
            None if result.unread > 0 => Cell::from(muted("unknown"))
                .detail(format!("the criteria of {} were not given", counted(result.unread, "row"))),
            None => Cell::from(muted("unknown")).detail("no row is graded"),
            Some(_) if checks == 0 => muted("no thresholds").into(),
            Some(passed) => Cell::from(mark(passed, if passed { "passed" } else { "failed" }))
                .detail(format!("{met} of {} met", counted(checks, "threshold"))),
        };
        let name = plain(&result.name).link(trials::unpick().set(SUITE, &result.name));
        let mut row = vec![name.into(), view.label(sitting.member).into(), gate, count_cell(tally.total())];
        row.extend([Ending::Passed, Ending::Failed, Ending::Errored].map(|ending| {
            let link = view.pick(Some(sitting.member), ENDING, ENDINGS[ending as usize]).set(SUITE, &result.name);
            wording::opening(tally.count(ending), link)
        }));
        row.extend([
            rate(tally.passed, tally.graded()),
            rate(tally.passed, tally.finished()),
            cell(result.score, percent),
        ]);
        row
    };
    let titles = [
        "Rows",
        "Passed",
        "Failed",
        "Errored",
        "Pass rate, errors as failures",
        "Pass rate, errors left out",
        "Mean score, errors as 0",
    ];
    let columns = ["Suite", "Run", "Gate"].map(Column::words).into_iter().chain(titles.map(Column::numbers)).collect();
    let filtered = if view.study.is_filtered() { " These gates are on the filtered rows only." } else { "" };
    let caption = format!(
        "Every repetition of an item is a row. A gate is passed if each threshold's metric exists and is at least its minimum; it makes no allowance for chance.{filtered}"
    );
    let blocks =
        vec![Block::Table(Table::new("Suite gates", columns, all.iter().map(row))), Block::Caption(caption.into())];
    Card::lead(headline(view, all), blocks)
}

fn headline(view: &View, all: &[Sitting]) -> String {
    let gated =
        all.iter().filter(|sitting| sitting.result.passed.is_some() && sitting.result.checks().next().is_some());
    let (passed, failed): (Vec<&Sitting>, Vec<&Sitting>) =
        gated.partition(|sitting| sitting.result.passed == Some(true));
    let unknown = all.iter().filter(|sitting| sitting.result.passed.is_none()).count();
    let suites = all.iter().map(|sitting| &sitting.suite.name).dedup().collect_vec();
    let who = |sittings: &[&Sitting], [one, many]: [&str; 2]| {
        let names = sittings.iter().map(|sitting| view.name(sitting.member)).collect_vec();
        format!("{} {}", listed(&names), if names.len() == 1 { one } else { many })
    };
    match (&suites[..], passed.len(), failed.len()) {
        (_, 0, 0) if unknown > 0 => "No gate can be judged from these rows.".to_owned(),
        (_, 0, 0) => "No suite has a threshold.".to_owned(),
        ([suite], 1..=3, 0) => format!("{} the gate of {suite}.", who(&passed, ["passes", "pass"])),
        ([suite], 0, 1..=3) => format!("{} the gate of {suite}.", who(&failed, ["fails", "fail"])),
        ([suite], 1..=3, 1..=3) => {
            format!("{} the gate of {suite}; {} it.", who(&passed, ["passes", "pass"]), who(&failed, ["fails", "fail"]))
        }
        (_, passed, failed) => format!("{} of {} passed.", count(passed), counted(passed + failed + unknown, "gate")),
    }
}

/// A value that misses its minimum never rounds up to it.
fn checked(check: &Check) -> Cell {
    let Some(value) = check.value else { return mark(false, "missing").into() };
    let decimals =
        (3..9).find(|&decimals| check.passed || fixed(value, decimals) != fixed(check.minimum, decimals)).unwrap_or(9);
    Cell::number(value, mark(check.passed, fixed(value, decimals)))
}

fn thresholds(view: &View, shown: &[&Sitting]) -> Option<Card> {
    let judged = shown.iter().filter(|sitting| sitting.result.passed.is_some()).collect_vec();
    let checks = |sitting: &Sitting| {
        let criteria = sitting.result.criteria.iter().enumerate();
        let each =
            criteria.flat_map(|(position, criterion)| criterion.checks.iter().map(move |check| (position, check)));
        each.map(|(position, check)| {
            (
                (position, sitting.criterion_name(position), check.metric.clone(), check.minimum.to_string()),
                checked(check),
            )
        })
        .collect_vec()
    };
    let by_run = judged.iter().map(|sitting| checks(sitting)).collect_vec();
    let rows = by_run.iter().flatten().map(|(key, _)| key).unique().map(|key| {
        let cells = by_run.iter().map(|checks| {
            checks.iter().find(|(own, _)| own == key).map_or(muted(MISSING).into(), |(_, cell)| cell.clone())
        });
        [&key.1, &key.2, &key.3].map(|text| Cell::from(text.as_str())).into_iter().chain(cells).collect()
    });
    let mut columns = vec![Column::words("Criterion"), Column::words("Metric"), Column::numbers("At least")];
    columns.extend(judged.iter().map(|sitting| Column::numbers(view.label(sitting.member))));
    let table = Table::new("Threshold checks", columns, rows);
    let title = strong("Thresholds") + muted(format!(" · {}", shown.first()?.suite.name));
    (!table.rows.is_empty()).then(|| Card::new(title, vec![Block::Table(table)]))
}

fn criteria(view: &View, shown: &[&Sitting]) -> Option<Card> {
    let decimal = |value: Option<f64>| cell(value, |value| fixed(value, 3));
    let results = |criterion: &Aggregate| criterion.metrics.get("count").copied().unwrap_or(0.0);
    let mut rows = Vec::new();
    for sitting in shown {
        let (member, criteria) = (sitting.member, &sitting.result.criteria);
        for (position, criterion) in criteria.iter().enumerate() {
            let metric = |name: &str| criterion.metrics.get(name).copied();
            let mut row = vec![
                Cell::from(sitting.criterion_name(position)).detail(criterion.kind.as_str()),
                view.label(member).into(),
                count_cell(results(criterion) as usize),
                view.picking(criterion.excluded, Some(member), EXCLUDED, &position.to_string()),
                count_cell(criterion.broken),
                cell(metric("completion_rate"), percent),
            ];
            row.extend(["mean", "median", "std", "min", "max"].map(|name| decimal(metric(name))));
            rows.push((position, row));
        }
        for kind in criteria.iter().map(|criterion| &criterion.kind).duplicates() {
            let own = || criteria.iter().filter(|criterion| criterion.kind == *kind);
            let total: f64 = own().map(results).sum();
            let sum: f64 =
                own().filter_map(|criterion| Some(criterion.metrics.get("mean")? * results(criterion))).sum();
            let mut row = vec![
                format!("All {kind}").into(),
                view.label(member).into(),
                count_cell(total as usize),
                Cell::default(),
            ];
            row.extend([
                count_cell(own().map(|criterion| criterion.broken).sum()),
                Cell::default(),
                decimal((total > 0.0).then(|| sum / total)),
            ]);
            row.resize(11, Cell::default());
            rows.push((usize::MAX, row));
        }
    }
    let titles = ["Results", "Rows excluded", "Checker errors", "Completion", "Mean", "Median", "Std", "Min", "Max"];
    let columns = ["Criterion", "Run"].map(Column::words).into_iter().chain(titles.map(Column::numbers)).collect();
    let table =
        Table::new("Criteria", columns, rows.into_iter().ordered_by_key(|(position, _)| *position).map(|(_, row)| row));
    let caption = "A row that errored before grading is excluded here, so a good mean can hide a low completion. Std is the population's.";
    (!table.rows.is_empty()).then(|| Card::new("Criteria", vec![Block::Table(table), Block::Caption(caption.into())]))
}

/// The rows that were picked, or else those that failed or errored.
fn rows(view: &View, shown: &[&Sitting]) -> Card {
    let pick = view.picked();
    let member = pick.as_ref().and_then(|pick| pick.member);
    let ending = |trial: &Trial| Ending::of(view.study.group.run(trial.member), trial.row);
    let cell = pick.as_ref().and_then(labels::Picked::of);
    let wanted = |(trial, grades): &(Trial, &[Grade])| match (&pick, &cell) {
        (_, Some(cell)) => cell.holds(grades),
        (Some(pick), _) if pick.kind == ENDING => ENDINGS[ending(trial) as usize] == pick.value,
        (Some(pick), _) if pick.kind == EXCLUDED => {
            pick.value.parse().is_ok_and(|position: usize| grades.len() <= position)
        }
        _ => [Ending::Failed, Ending::Errored].contains(&ending(trial)),
    };
    let what = match (&pick, &cell) {
        (_, Some(cell)) => cell.to_string(),
        (Some(pick), _) if pick.kind == ENDING => format!("{} rows", pick.value),
        (Some(pick), _) if pick.kind == EXCLUDED => "Excluded rows".to_owned(),
        _ => "Failed and errored rows".to_owned(),
    };
    let sittings = shown.iter().filter(|sitting| member.is_none_or(|member| member == sitting.member));
    let found = sittings.flat_map(|sitting| sitting.rows()).filter(wanted).map(|(trial, _)| trial).collect_vec();
    trials::card(view, trials::titled(view, what, member), &found, pick.is_some())
}
