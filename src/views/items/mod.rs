//! What did each run answer?

mod item;
mod list;
mod map;
mod transcript;

use std::ops::Range;

use super::controls::{number_field, options};
use super::wording;
use super::{Content, Tab, View, open};
use crate::analysis::detail;
use crate::analysis::filter::{Filter, Outcome};
use crate::report::address::Link;
use crate::report::choices::{self, key};
use crate::report::json::warnings;
use crate::report::number::{count, counted};
use crate::report::screen::{Block, Card, Control, Field, FieldKind};
use crate::report::table::ListRow;
use crate::report::text::{Text, muted, plain, strong};
pub use list::excerpts;
use list::{List, SORT, SORTS};

pub const TAB: Tab = Tab {
    key: "items",
    title: "Items",
    applies: |view| view.study.group.items() > 0,
    needs: "per-item records",
    content,
};

/// Holds the key of the item that is open.
pub const ITEM: &str = "item";

fn in_list(name: &str) -> String {
    format!("{}{name}", key::LIST)
}

impl View<'_> {
    /// Opens the items with this outcome.
    pub(super) fn items(&self, outcome: Outcome) -> Link {
        open(TAB.key).set(in_list(key::OUTCOME), outcome.key())
    }

    /// The filter that narrows only the list, about the runs that the controls name.
    fn list_filter(&self) -> Filter {
        let filter = choices::filter(self.address, key::LIST);
        let [subject, against] =
            [self.cast.candidate, self.cast.baseline].map(|member| Some(self.name(member).to_owned()));
        Filter { subject: filter.subject.clone().or(subject), against, ..filter }
    }
}

/// Opens one item.
pub fn opened(view: &View, item: usize) -> Link {
    open(TAB.key).set(ITEM, view.study.group.item_address(item))
}

pub fn rows(view: &View, range: Range<usize>) -> Vec<ListRow> {
    List::of(view, &view.list_filter()).rows(view, range)
}

fn content(view: &View) -> Content {
    let (study, filter) = (view.study, view.list_filter());
    let list = List::of(view, &filter);
    let position = list.position_of_open_item(view);
    let several = study.members().len() > 1;

    let mut controls =
        if several { vec![view.candidate_menu("Candidate"), view.baseline_menu("against")] } else { Vec::new() };
    controls.push(view.metric_menu());
    let [text, regex] = [key::TEXT, key::REGEX].map(|name| format!("{}{name}", key::FILTER));
    let search = Field {
        label: "Search".to_owned(),
        value: view.address.get(&text).unwrap_or_default().to_owned(),
        key: text,
        placeholder: "id, question or answer".to_owned(),
        kind: FieldKind::Search,
        ..Field::default()
    };
    controls.push(Control::Field(search));
    controls.push(Control::Switch {
        label: "as".to_owned(),
        choices: options(&regex, view.address.get(&regex), &[("", "text"), ("1", "regex")]),
    });
    controls.extend(view.filter_controls());

    let mut blocks = vec![Block::Controls(list_controls(view, &filter))];
    blocks.extend(wording::warnings(warnings(study, &view.cast)));
    blocks.push(Block::LongList(list.block(view, position)));
    let mut content =
        Content { controls, cards: vec![Card::lead(headline(view, &list), blocks)], ..Content::default() };
    let open_item = view.address.get(ITEM).and_then(|address| study.group.item_at(address)).or_else(|| list.item(0));
    if let Some(item) = open_item {
        let (steps, shortcuts) = steps(view, &list, position);
        let title = strong(study.group.key(item)) + steps;
        content.cards.push(Card::new(title, item::blocks(view, item, item::Extent::AllRuns)));
        content.shortcuts = shortcuts;
    }
    content.cards.extend(map::card(view, &list));
    content
}

fn headline(view: &View, list: &List) -> String {
    let (study, total) = (view.study, view.study.items.len());
    let all_fail = study.once("all fail", || {
        study.items.iter().filter(|&&item| Outcome::AllFail.holds(view.duel(), item as usize)).count()
    });
    match list.len() {
        0 => "No item passes the filters.".to_owned(),
        shown if shown < total => format!("{} of {}.", count(shown), counted(total, "item")),
        _ if study.members().len() > 1 && study.yardstick.binary => match *all_fail {
            0 => format!("{}, and none that every run fails.", counted(total, "item")),
            failed => format!("{}, of which every run fails {}.", counted(total, "item"), count(failed)),
        },
        _ => format!("{}.", counted(total, "item")),
    }
}

fn list_controls(view: &View, filter: &Filter) -> Vec<Control> {
    let verdicts = [Outcome::Regressed, Outcome::Fixed, Outcome::BothRight, Outcome::BothWrong];
    let alone = [Outcome::Errors, Outcome::AllFail, Outcome::AllPass];
    let offered = Outcome::ALL.iter().filter(|(outcome, ..)| {
        (view.study.yardstick.binary || !verdicts.contains(outcome))
            && (view.study.members().len() > 1 || alone.contains(outcome))
    });
    let outcomes: Vec<(&str, &str)> =
        std::iter::once(("", "all")).chain(offered.map(|&(_, key, label)| (key, label))).collect();
    let menu = |label: &str, key: &str, choices| Control::Menu {
        label: label.to_owned(),
        choices: options(key, view.address.get(key), choices),
    };
    let mut controls = vec![menu("Show", &in_list(key::OUTCOME), &outcomes), menu("Sort", SORT, &SORTS)];
    // Of single verdicts, a range says no more than the menu.
    if !view.study.yardstick.binary || filter.score != (None, None) || detail::has_trials(view.duel()) {
        let (factor, unit) = (view.units.factor, if view.units.is_percent() { "%" } else { "" });
        let from = format!("{} scores from", filter.subject.as_deref().unwrap_or_default());
        controls.push(number_field(&from, in_list(key::SCORE[0]), filter.score.0, factor, ""));
        controls.push(number_field("to", in_list(key::SCORE[1]), filter.score.1, factor, unit));
    }
    controls.extend(view.chips(&Filter { outcome: None, score: (None, None), ..filter.clone() }, key::LIST));
    if filter.selects_by_result() || !filter.tags.is_empty() || filter.set.is_some() {
        let roles = [(key::SUBJECT, filter.subject.as_deref()), (key::AGAINST, filter.against.as_deref())]
            .into_iter()
            .filter_map(|(key, name)| Some((key, name?)));
        let link = view
            .address
            .under(key::LIST)
            .chain(roles)
            .fold(Link::default().clear_under(key::LIST), |link, (name, value)| {
                link.set(format!("{}{name}", key::FILTER), value)
            });
        let face = "Apply to the whole report".to_owned();
        controls.push(Control::Button { label: face.clone(), face, link });
    }
    controls
}

/// Where the open item stands in the list, with the ways to its neighbours.
fn steps(view: &View, list: &List, position: Option<usize>) -> (Text, Vec<(char, Link)>) {
    let to = |position: Option<usize>| Some(Link::to(ITEM, view.study.group.item_address(list.item(position?)?)));
    let (previous, next) = (to(position.and_then(|at| at.checked_sub(1))), to(Some(position.map_or(0, |at| at + 1))));
    let mut text = muted(
        position
            .map_or(" · not in this list".to_owned(), |at| format!(" · {} of {}", count(at + 1), count(list.len()))),
    );
    let mut shortcuts = Vec::new();
    for (shortcut, label, link) in [('k', "previous (k)", previous), ('j', "next (j)", next)] {
        if let Some(link) = link {
            text = text + muted(" · ") + plain(label).link(link.clone());
            shortcuts.push((shortcut, link));
        }
    }
    (text, shortcuts)
}

/// The items on which the candidate is worse, one at a time.
pub fn regressions(view: &View) -> Option<(Card, Vec<(char, Link)>)> {
    let list = List::of(view, &Filter { outcome: Some(Outcome::Worse), ..view.list_filter() });
    let position = list.position_of_open_item(view).unwrap_or(0);
    let item = list.item(position)?;
    let (steps, shortcuts) = steps(view, &list, Some(position));
    let title = strong("Regressions").link(view.items(Outcome::Worse))
        + muted(format!(" · {}", view.study.group.key(item)))
        + steps;
    Some((Card::new(title, item::blocks(view, item, item::Extent::TwoRuns)), shortcuts))
}
