//! The list of items: its order, and any stretch of its rows.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;

use super::ITEM;
use crate::analysis::filter::Filter;
use crate::files::json::fingerprint;
use crate::report::address::Link;
use crate::report::table::{Cell, Column, ListRow, LongList, Mark};
use crate::report::text::{Ink, Text, muted, plain};
use crate::views::View;
use crate::views::wording::MISSING;

pub const SORT: &str = "sort";
pub const SORTS: [(&str, &str); 5] = [
    ("regression", "worst regression first"),
    ("gain", "largest gain first"),
    ("hard", "hardest first"),
    ("easy", "easiest first"),
    ("id", "by id"),
];
const FIRST_ROWS: usize = 24;
const LONGEST_EXCERPT: usize = 140;

pub struct List {
    order: Vec<u32>,
    pub identity: u64,
}

impl List {
    pub fn of(view: &View, filter: &Filter) -> Rc<Self> {
        let (study, duel) = (view.study, view.duel());
        let sort = view.address.get(SORT).unwrap_or(SORTS[0].0);
        let question = format!("{filter:?} {sort} {} {}", duel.baseline, duel.candidate);
        study.once(&question, || {
            let gain =
                |item| duel.pair(item, study.treatment()).map_or(0.0, |pair| study.yardstick.gain(pair.difference()));
            let key = |item: usize| match sort {
                "id" => 0.0,
                "gain" => -gain(item),
                "hard" => ease(view, item),
                "easy" => -ease(view, item),
                _ => gain(item),
            };
            // Adding zero makes -0 and 0 one value.
            let mut keyed = filter
                .apply(study, &study.items)
                .0
                .into_iter()
                .map(|item| (key(item as usize) + 0.0, item))
                .collect_vec();
            keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
            let names = study.members().map(|member| study.name(member)).join(" ");
            let identity = format!(
                "{question} {:?} {} {} {names} {}",
                study.choices,
                study.group.label,
                keyed.len(),
                view.inputs.provisional
            );
            Self {
                order: keyed.into_iter().map(|(_, item)| item).collect(),
                identity: fingerprint(identity.as_bytes()),
            }
        })
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn item(&self, position: usize) -> Option<usize> {
        self.order.get(position).map(|&item| item as usize)
    }

    pub fn items(&self) -> impl Iterator<Item = usize> {
        self.order.iter().map(|&item| item as usize)
    }

    /// With no item named, the first is open.
    pub fn position_of_open_item(&self, view: &View) -> Option<usize> {
        let open = view.address.get(ITEM).and_then(|address| view.study.group.item_at(address));
        self.items().position(|item| open.is_none_or(|open| open == item))
    }

    pub fn block(&self, view: &View, selected: Option<usize>) -> LongList {
        let mut columns = vec![Column::words("Item")];
        columns.extend(has_text(view).then(|| Column::words("Question")));
        columns.extend(members(view).into_iter().map(|member| Column::numbers(view.label(member))));
        LongList {
            name: "Items".to_owned(),
            identity: self.identity,
            columns,
            length: self.len(),
            selected,
            first_rows: self.rows(view, 0..FIRST_ROWS),
        }
    }

    pub fn rows(&self, view: &View, range: Range<usize>) -> Vec<ListRow> {
        let items = range.map_while(|position| self.item(position)).collect_vec();
        let (group, members) = (&view.study.group, members(view));
        let mut excerpts = has_text(view).then(|| excerpts(view, &items)).into_iter().flatten();
        let row = |&item: &usize| {
            let scores = members.iter().map(|&member| score(view, member, item));
            let cells =
                std::iter::once(group.key(item).into()).chain(excerpts.next().map(Cell::from)).chain(scores).collect();
            ListRow { cells, link: Link::to(ITEM, group.item_address(item)) }
        };
        items.iter().map(row).collect()
    }
}

/// The mean gain of all runs on an item.
pub fn ease(view: &View, item: usize) -> f64 {
    let study = view.study;
    let (sum, count) = study
        .members()
        .filter_map(|member| study.value(member, item))
        .fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    if count > 0.0 { study.yardstick.gain(sum / count) } else { f64::INFINITY }
}

/// The baseline and the candidate first.
pub fn members(view: &View) -> Vec<usize> {
    let all = [view.cast.baseline, view.cast.candidate].into_iter().chain(view.study.members()).unique();
    all.filter(|&member| view.study.group.run(member).items() > 0).collect()
}

pub fn has_text(view: &View) -> bool {
    view.study.members().any(|member| view.study.group.run(member).rows.has_text())
}

/// The start of each item's question, from the first run that has its text.
pub fn excerpts(view: &View, items: &[usize]) -> Vec<String> {
    let group = &view.study.group;
    let mut excerpts = vec![String::new(); items.len()];
    let first_text = |item| {
        view.study.members().find_map(|member| {
            Some((member, group.trials(member, item).find(|&row| !group.run(member).rows.texts(row).is_empty())?))
        })
    };
    let wanted = items
        .iter()
        .enumerate()
        .filter_map(|(position, &item)| first_text(item).map(|(member, row)| (member, (row, position))));
    for (member, places) in wanted.into_group_map() {
        let positions: HashMap<usize, usize> = places.iter().copied().collect();
        view.study.memo.text.read(
            group.run(member),
            &places.iter().map(|&(row, _)| row).collect_vec(),
            &mut |row, text| {
                let asked =
                    [text.question, text.prompt].into_iter().find(|asked| !asked.is_empty()).unwrap_or_default();
                if let Some(&position) = positions.get(&row) {
                    excerpts[position] = asked[..asked.floor_char_boundary(2 * LONGEST_EXCERPT)]
                        .split_whitespace()
                        .join(" ")
                        .chars()
                        .take(LONGEST_EXCERPT)
                        .collect();
                }
            },
        );
    }
    excerpts
}

/// A mark for one verdict, a count for several, or else the value.
pub fn outcome(view: &View, member: usize, item: usize) -> Text {
    let (score, yardstick) = (view.study.score(member, item), &view.study.yardstick);
    let Some(value) = score.value() else {
        return if score.errors > 0 { plain("error").ink(Ink::Warning) } else { muted(MISSING) };
    };
    let text = match (yardstick.binary, score.trials) {
        (true, 1) if Some(value) == yardstick.best() => plain("✓").ink(Ink::Good),
        (true, 1) => plain("✗").ink(Ink::Bad),
        (true, _) => plain(format!("{:.0}/{}", value * f64::from(score.scored), score.scored)),
        (false, _) => plain(view.units.score(value)),
    };
    if score.errors > 0 {
        text + plain(" ⚠").ink(Ink::Warning).hint(&format!("{} of {} trials errored", score.errors, score.trials))
    } else {
        text
    }
}

fn score(view: &View, member: usize, item: usize) -> Cell {
    let (value, yardstick) = (view.study.score(member, item).value(), &view.study.yardstick);
    let merit = value
        .zip(yardstick.worst().zip(yardstick.width()))
        .map(|(value, (worst, width))| (value - worst).abs() / width);
    let mark = merit
        .map(|merit| Mark::Wash { ink: if merit < 0.5 { Ink::Bad } else { Ink::Good }, strength: (merit - 0.5).abs() });
    Cell { text: outcome(view, member, item), value, mark, ..Cell::default() }
}
