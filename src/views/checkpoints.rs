//! How do the scores move across checkpoints?

use std::sync::LazyLock;

use itertools::Itertools;
use regex_lite::Regex;

use super::benchmarks::{Board, Lane};
use super::controls::options;
use super::rail;
use crate::analysis::standings;
use crate::groups::Entry;
use crate::order::PutInOrder;
use crate::report::address::{Address, Link};
use crate::report::chart::{Axis, Chart, Guide, Height, Point, Series, Shape, Ticks};
use crate::report::screen::{Block, Card, Choice, Control, Width};
use crate::report::text::{Ink, Text, muted, plain, strong};
use crate::run::natural_order;

const ORDER: &str = "order";
/// The names in the order set by hand, one a line.
const SEQUENCE: &str = "sequence";
const CURVES: &str = "curves";
const MOST_CHARTS: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Step,
    Date,
    Name,
    ByHand,
}

const ORDERS: [(Order, &str, &str); 4] = [
    (Order::Step, "step", "step"),
    (Order::Date, "date", "date"),
    (Order::Name, "name", "name"),
    (Order::ByHand, "hand", "by hand"),
];

/// The training step in a run's name, revision or path: `step143000`, `checkpoint-500`, `iter_2k`.
fn step(entry: &Entry) -> Option<f64> {
    static STEP: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?i)(?:step|checkpoint|ckpt|iter|iteration|epoch)s?[-_ =]?(\d+(?:\.\d+)?)(k\b|k_)?").ok()
    });
    let about = &entry.run.about;
    let mut places =
        std::iter::once(&entry.name).chain(about.variant.iter().map(|setting| &setting.value)).chain([&about.path]);
    let found = places.find_map(|place| STEP.as_ref()?.captures_iter(place).last())?;
    Some(found[1].parse::<f64>().ok()? * if found.get(2).is_some() { 1000.0 } else { 1.0 })
}

fn is_possible(order: Order, systems: &[&Entry]) -> bool {
    match order {
        // Two runs at one step are two series, not one.
        Order::Step => {
            systems.iter().all(|entry| step(entry).is_some())
                && systems.iter().map(|entry| step(entry).map(f64::to_bits)).all_unique()
        }
        Order::Date => systems.iter().all(|entry| entry.run.about.date.is_some()),
        Order::Name | Order::ByHand => true,
    }
}

/// Sorts the systems as the address asks, or else by the best evidence of their sequence.
pub fn arrange(systems: &mut [&Entry], address: &Address) -> Order {
    let possible = ORDERS.iter().filter(|(order, ..)| is_possible(*order, systems)).collect_vec();
    let order = possible
        .iter()
        .find(|(_, key, _)| Some(*key) == address.get(ORDER))
        .or(possible.first())
        .map_or(Order::Name, |(order, ..)| *order);
    let sequence = address.get(SEQUENCE).unwrap_or_default().lines().collect_vec();
    systems.order_by(|a, b| natural_order(&a.name, &b.name));
    match order {
        Order::Step => systems.order_by(|a, b| step(a).unwrap_or(0.0).total_cmp(&step(b).unwrap_or(0.0))),
        Order::Date => systems.order_by_key(|entry| entry.run.about.date),
        Order::ByHand => {
            systems.order_by_key(|entry| sequence.iter().position(|name| *name == entry.name).unwrap_or(usize::MAX))
        }
        Order::Name => {}
    }
    order
}

fn sequence(names: &[&Entry]) -> Link {
    Link::to(ORDER, "hand").set(SEQUENCE, names.iter().map(|entry| &entry.name).join("\n"))
}

pub fn move_links(board: &Board, position: usize) -> Text {
    let neighbours = [
        ("↑", "Move earlier", position.checked_sub(1)),
        ("↓", "Move later", Some(position + 1).filter(|&next| next < board.systems.len())),
    ];
    neighbours.into_iter().filter_map(|(arrow, hint, other)| Some((arrow, hint, other?))).fold(
        Text::default(),
        |text, (arrow, hint, other)| {
            let mut systems = board.systems.clone();
            systems.swap(position, other);
            text + "  " + plain(arrow).hint(hint).link(sequence(&systems))
        },
    )
}

pub fn controls(board: &Board, address: &Address) -> Vec<Control> {
    let choice = |&(order, key, label): &(Order, &str, &str)| {
        Choice::new(
            label,
            if order == Order::ByHand { sequence(&board.systems) } else { Link::to(ORDER, key) },
            order == board.order,
        )
    };
    let choices = ORDERS.iter().filter(|(order, ..)| is_possible(*order, &board.systems)).map(choice).collect();
    let curves = options(CURVES, address.get(CURVES), &[("score", "scores"), ("gap", "gaps to the baseline")]);
    let curves = curved(board).next().map(|_| Control::Switch { label: "Curves".to_owned(), choices: curves });
    std::iter::once(Control::Menu { label: "Order".to_owned(), choices }).chain(curves).collect()
}

fn curved<'a, 'b>(board: &'b Board<'a>) -> impl Iterator<Item = &'b Lane<'a>> {
    board.lanes.iter().filter(|lane| lane.study.members().len() > 2)
}

pub fn cards(board: &Board, address: &Address) -> Vec<Card> {
    let gaps = address.get(CURVES) == Some("gap");
    let lanes = curved(board).take(MOST_CHARTS).collect_vec();
    let width = match lanes.len() {
        1 => Width::Full,
        2 | 4 => Width::Half,
        _ => Width::Third,
    };
    let card = |lane: &&Lane| {
        let (chart, paired) = chart(board, lane, gaps);
        let band = muted(" · paired band").hint("The 95% interval of each gap to the baseline, whose line is dashed");
        let band = if paired { band } else { Text::default() };
        let chart = Chart { height: if width == Width::Third { Height::Short } else { Height::Regular }, ..chart };
        Card::new(strong(rail::title(&lane.study.group)) + band, vec![Block::Chart(chart)]).width(width)
    };
    lanes.iter().map(card).collect()
}

/// The band is the paired interval of each gap, so where it clears the baseline's line the two differ.
fn chart(board: &Board, lane: &Lane, gaps: bool) -> (Chart, bool) {
    let (study, factor) = (lane.study, lane.units.factor);
    let level = lane
        .member(board.baseline)
        .filter(|&member| study.has_scores(member))
        .and_then(|member| standings::score(study, member));
    let gaps = gaps && level.is_some();
    let systems = board.systems.iter().filter(|entry| lane.member(&entry.name).is_some()).collect_vec();
    let names = systems.iter().map(|entry| entry.name.clone()).collect_vec();
    // Charts share a cursor only where one x means one run.
    let cursor = if board.order == Order::Step { "step".to_owned() } else { names.join("\n") };
    let points = systems.iter().enumerate().filter_map(|(position, entry)| {
        let standing = standings::standing(study, lane.member(&entry.name)?);
        let paired = lane.comparison(&entry.name).map(|comparison| &comparison.contrast.shown);
        let gap = if entry.name == board.baseline { Some(0.0) } else { paired.and_then(|paired| paired.difference) };
        let value = if gaps { gap? } else { standing.score? };
        let around = |(low, high): (f64, f64)| Some((value + low - gap?, value + high - gap?));
        let ends = if level.is_some() {
            paired.and_then(|paired| around(paired.interval()?)).unwrap_or((value, value)).into()
        } else {
            standing.interval
        };
        let x = step(entry).filter(|_| board.order == Order::Step).unwrap_or(position as f64);
        Some(Point {
            y_ends: ends.map(|(low, high)| (low * factor, high * factor)),
            note: entry.name.clone(),
            ..Point::at(x, value * factor)
        })
    });
    let x = match board.order {
        Order::Step => Axis::new("step").ticks(Ticks::Whole),
        _ => Axis::new("run").ticks(Ticks::Named(names)),
    };
    let y = if gaps {
        lane.units.gap_title(&format!("gap in {}", study.yardstick.name))
    } else {
        lane.units.score_title(&study.yardstick.name)
    };
    let chart = Chart::new(
        format!("{} across runs", study.group.benchmark),
        x,
        Axis::new(y),
        vec![Series::new("", Ink::Plain, Shape::LineWithDots, points)],
    );
    let guides = level.map(|level| Guide::Horizontal(if gaps { 0.0 } else { level * factor })).into_iter().collect();
    (Chart { guides, cursor: Some(cursor), ..chart }, level.is_some())
}
