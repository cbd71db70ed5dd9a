//! All listed items by all runs, from the hardest to the easiest.

use itertools::Itertools;

use super::ITEM;
use super::list::{self, List};
use crate::analysis::filter::Outcome;
use crate::analysis::standings;
use crate::report::address::Link;
use crate::report::chart::HeatMap;
use crate::report::number::count;
use crate::report::screen::{Block, Card};
use crate::report::text::{muted, strong};
use crate::views::View;
use crate::views::wording::opening;

const MOST_COLUMNS: usize = 400;

pub fn card(view: &View, list: &List) -> Option<Card> {
    Option::clone(&view.study.once(list.identity, || draw(view, list)))
}

fn draw(view: &View, list: &List) -> Option<Card> {
    let study = view.study;
    let members = standings::order(study).into_iter().filter(|&member| study.has_scores(member)).collect_vec();
    if members.len() < 2 || list.len() < 2 || !list.items().any(|item| study.group.may_pair(item)) {
        return None;
    }
    // Among items of equal difficulty, those that the same runs fail stand together.
    let pattern = |item: usize| {
        members.iter().rev().fold(0.0, |pattern, &member| (pattern + study.value(member, item).unwrap_or(0.0)) / 2.0)
    };
    let order = list
        .items()
        .map(|item| (list::ease(view, item), pattern(item), item))
        .sorted_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let order = order.map(|(.., item)| item as u32).collect_vec();
    let each = order.len().div_ceil(MOST_COLUMNS);
    let columns = order.chunks(each).collect_vec();
    let turn = |value: f64| study.yardstick.gain(value) * view.units.factor;
    let cells = members
        .iter()
        .cartesian_product(&columns)
        .map(|(&member, items)| study.mean(member, items, false).map(turn))
        .collect_vec();
    let ends = study.yardstick.worst().zip(study.yardstick.best()).map(|(worst, best)| (turn(worst), turn(best)));
    let name = |column: usize| count(column * each + 1);
    let map = HeatMap {
        name: "Items by runs".to_owned(),
        x_title: "items, hardest first".to_owned(),
        y_title: "run".to_owned(),
        value_title: view.units.score_title(&format!(
            "{}{}",
            if study.yardstick.higher_is_better { "" } else { "minus " },
            study.yardstick.name
        )),
        columns: (0..columns.len()).map(name).collect(),
        rows: members.iter().map(|&member| view.name(member).to_owned()).collect(),
        range: ends.or_else(|| cells.iter().flatten().copied().minmax().into_option())?,
        values: cells.iter().map(|cell| cell.map_or(f32::NAN, |value| value as f32)).collect(),
        judged: true,
        column_links: columns.iter().map(|items| Link::to(ITEM, study.group.item_address(items[0] as usize))).collect(),
    };
    let mut title = strong("Map");
    for (words, outcome) in [
        (" · every run fails ", Outcome::AllFail),
        (" · the runs disagree on ", Outcome::Disputed),
        (" · every run passes ", Outcome::AllPass),
    ] {
        let number = study.items.iter().filter(|&&item| outcome.holds(view.duel(), item as usize)).count();
        if number > 0 && list.len() == study.items.len() {
            title = title + muted(words) + opening(number, view.items(outcome)).text;
        }
    }
    let grain = if each > 1 { format!("Each column is the mean of {} items. ", count(each)) } else { String::new() };
    Some(Card::new(
        title,
        vec![
            Block::HeatMap(map),
            Block::Caption(
                format!("{grain}A click opens an item. One that every run fails may have a wrong answer key.").into(),
            ),
        ],
    ))
}
