//! How many items went which way.

use itertools::Itertools;

use crate::analysis::comparison::{Pair, Paired};
use crate::analysis::detail::{self, TwoByTwo};
use crate::analysis::filter::Outcome;
use crate::order::InOrder;
use crate::report::chart::{Axis, Chart, Guide, Point, Series, Shape};
use crate::report::number::{count, counted};
use crate::report::screen::{Block, Card, Figure, Width};
use crate::report::table::{Cell, Column, Mark, Table};
use crate::report::text::{Ink, dotted, muted, strong};
use crate::views::wording::opening;
use crate::views::{View, items};

const MOST_DOTS: usize = 3_000;

pub fn card(view: &View, paired: &Paired) -> Card {
    let duel = view.duel();
    let counts = [
        ("Better", paired.better, Outcome::Better),
        ("Worse", paired.worse, Outcome::Worse),
        ("Same", paired.same, Outcome::Same),
    ];
    let mut blocks = vec![Block::Figures(
        counts.map(|(label, number, outcome)| Figure::new(label, opening(number, view.items(outcome)).text, "")).into(),
    )];
    let trials = detail::trial_table(duel);
    if let Some(table) = detail::item_table(duel) {
        blocks.push(two_by_two(view, "Items", table, |number, outcome| opening(number, view.items(outcome))));
        let (fixed, regressed) = (count(table.only_candidate), count(table.only_baseline));
        let rule = if trials.is_some() { " An item is right if all its trials are." } else { "" };
        blocks.push(Block::Caption(
            format!("Rows are the baseline, columns the candidate: {fixed} fixed, {regressed} regressed.{rule}").into(),
        ));
    }
    blocks.extend(trials.map(|table| Block::Fold {
        title: "Trials, matched by number".to_owned(),
        blocks: vec![two_by_two(view, "Trials", table, |number, _| count(number).into())],
    }));
    Card::new("Item by item", blocks).width(Width::Third)
}

fn two_by_two(view: &View, name: &str, table: TwoByTwo, cell: impl Fn(usize, Outcome) -> Cell) -> Block {
    let washed = |number, outcome, ink| {
        if number > 0 { cell(number, outcome).mark(Mark::Wash { ink, strength: 0.6 }) } else { cell(number, outcome) }
    };
    let side =
        |member, result: &str| dotted(result, view.ink(member)).hint(&format!("{} is {result}", view.name(member)));
    let rows = [
        vec![
            side(view.cast.baseline, "right").into(),
            cell(table.both, Outcome::BothRight),
            washed(table.only_baseline, Outcome::Regressed, Ink::Bad),
        ],
        vec![
            side(view.cast.baseline, "wrong").into(),
            washed(table.only_candidate, Outcome::Fixed, Ink::Good),
            cell(table.neither, Outcome::BothWrong),
        ],
    ];
    let heads = ["right", "wrong"].map(|result| Column::numbers(side(view.cast.candidate, result)));
    Block::Table(
        Table::new(
            format!("{name}, right and wrong"),
            std::iter::once(Column::words(name)).chain(heads).collect(),
            rows,
        )
        .grid(),
    )
}

/// For scores that are more than right and wrong. Items with the same two scores share a dot.
pub fn scatter(view: &View) -> Option<Card> {
    let (study, units) = (view.study, view.units);
    if study.yardstick.binary && !detail::has_trials(view.duel()) {
        return None;
    }
    let place = |pair: &Pair| (pair.baseline.to_bits(), pair.candidate.to_bits());
    let pairs = view.duel().pairs(&study.items, study.treatment()).ordered_by_key(place).collect_vec();
    let dots = pairs.chunk_by(|a, b| place(a) == place(b)).collect_vec();
    let every = dots.len().div_ceil(MOST_DOTS).max(1);
    let point = |same: &&[Pair]| Point {
        note: if same.len() == 1 { study.group.key(same[0].item).to_owned() } else { counted(same.len(), "item") },
        link: Some(items::opened(view, same[0].item)),
        ..Point::at(same[0].baseline * units.factor, same[0].candidate * units.factor)
    };
    let series = [("better", Ink::Good, Some(true)), ("worse", Ink::Bad, Some(false)), ("same", Ink::Muted, None)].map(
        |(name, ink, side)| {
            let side_of =
                |pair: Pair| (pair.difference() != 0.0).then(|| study.yardstick.gain(pair.difference()) > 0.0);
            Series::new(
                name,
                ink,
                Shape::Dots,
                dots.iter().step_by(every).filter(|same| side_of(same[0]) == side).map(point),
            )
        },
    );
    let [x, y] =
        [view.cast.baseline, view.cast.candidate].map(|member| Axis::new(units.score_title(view.name(member))));
    let chart = Chart { guides: vec![Guide::Diagonal], ..Chart::new("Each item's two scores", x, y, series.into()) };
    let thinned = if every > 1 { format!(" One dot in {every} is drawn.") } else { String::new() };
    let caption =
        Block::Caption(format!("Items with the same two scores share a dot. A dot opens its item.{thinned}").into());
    Some(Card::new(
        strong("Each item's two scores") + muted(format!(" · {}", study.yardstick.name)),
        vec![Block::Chart(chart), caption],
    ))
}
