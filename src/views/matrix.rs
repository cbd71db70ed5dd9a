//! Every run against every other.

use itertools::Itertools;

use super::wording::{self, allowing_for};
use super::{View, compare, open, overview};
use crate::analysis::all_pairs::all_pairs;
use crate::analysis::comparison::{Finding, Verdict};
use crate::analysis::standings;
use crate::report::chart::HeatMap;
use crate::report::choices::key;
use crate::report::screen::{Block, Card};
use crate::report::table::{Cell, Column, Mark, Table};
use crate::report::text::{Ink, muted, plain, strong};

/// With more runs than this the cells have no room for figures.
const MOST_WITH_FIGURES: usize = 14;

pub fn card(view: &View) -> Option<Card> {
    let (study, units) = (view.study, view.units);
    let order = standings::order(study).into_iter().filter(|&member| study.has_scores(member)).collect_vec();
    if order.len() < 3 {
        return None;
    }
    let pairs = all_pairs(study);
    let cells = || {
        order
            .iter()
            .cartesian_product(&order)
            .map(|(&row, &column)| (row != column).then(|| (pairs.difference(column, row), pairs.finding(column, row))))
    };
    let clear = cells().flatten().filter(|(_, finding)| finding.verdict == Verdict::Better).count();
    let largest = cells().flatten().filter_map(|(difference, _)| difference).fold(f64::MIN_POSITIVE, f64::max);
    let family = pairs.finding(order[0], order[1]).family;

    let (figure, reading) = if order.len() <= MOST_WITH_FIGURES {
        let row = |&row: &usize| {
            let against = order.iter().map(|&column| {
                let Some(difference) = (row != column).then(|| pairs.difference(column, row)).flatten() else {
                    return Cell::default();
                };
                let verdict = pairs.finding(column, row).verdict;
                let link =
                    open(compare::TAB.key).set(key::CANDIDATE, view.name(row)).set(key::BASELINE, view.name(column));
                let sign = match verdict {
                    Verdict::Better => "▲ ",
                    Verdict::Worse => "▼ ",
                    _ => "",
                };
                let hint = format!("{} against {}: {}", view.name(row), view.name(column), wording::verdict(verdict));
                let text = plain(format!("{sign}{}", units.gap(difference))).ink(if sign.is_empty() {
                    Ink::Muted
                } else {
                    Ink::Plain
                });
                let cell = Cell::number(difference, text.hint(&hint).link(link));
                if sign.is_empty() {
                    cell
                } else {
                    cell.mark(Mark::Wash {
                        ink: wording::verdict_ink(verdict),
                        strength: 0.3 + 0.7 * difference.abs() / largest,
                    })
                }
            });
            std::iter::once(view.label(row).into()).chain(against).collect()
        };
        let columns = std::iter::once(Column::words("Run"))
            .chain(order.iter().map(|&member| Column::numbers(view.label(member))))
            .collect();
        (Block::Table(Table::new("All pairs", columns, order.iter().map(row)).grid()), "▲ and ▼ mark the clear ones.")
    } else {
        let names = order.iter().map(|&member| view.name(member).to_owned()).collect_vec();
        let gain = |(difference, finding): (Option<f64>, _)| {
            difference.filter(|_| is_clear(finding)).map(|difference| study.yardstick.gain(difference) * units.factor)
        };
        let map = HeatMap {
            name: "All pairs".to_owned(),
            x_title: "against".to_owned(),
            y_title: "run".to_owned(),
            value_title: units.gap_title("clear gain"),
            columns: names.clone(),
            rows: names,
            values: cells().map(|cell| cell.and_then(gain).map_or(f32::NAN, |gain| gain as f32)).collect(),
            range: (-largest * units.factor, largest * units.factor),
            judged: true,
            column_links: order
                .iter()
                .map(|&member| open(overview::TAB.key).set(key::BASELINE, view.name(member)))
                .collect(),
        };
        (Block::HeatMap(map), "Pairs with no clear difference are blank. A click makes that column's run the baseline.")
    };
    let title = strong("All pairs")
        + muted(format!(" · {clear} of {} differ{}", order.len() * (order.len() - 1) / 2, allowing_for(family)));
    let caption = format!(
        "Each cell is its row's run against its column's{}. {reading}",
        if units.is_percent() { ", in points" } else { "" }
    );
    Some(Card::new(title, vec![figure, Block::Caption(caption.into())]))
}

fn is_clear(finding: Finding) -> bool {
    [Verdict::Better, Verdict::Worse].contains(&finding.verdict)
}
