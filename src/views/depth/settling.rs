//! Prediction depth: the layer from which the top token no longer changes.

use itertools::Itertools;

use super::{averaging_switch, axis_switch, only, over_depth, position, switch};
use crate::analysis::examples::verdict;
use crate::analysis::steps::{self, Steps, settling};
use crate::order::InOrder;
use crate::report::chart::{Axis, Point, Series, Shape};
use crate::report::number::{count, counted, fixed};
use crate::report::screen::{Block, Card, Width};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::muted;
use crate::run::steps::StepKind;
use crate::views::wording::{self, MISSING};
use crate::views::{Content, View};

const WHICH: &str = "depth.steps";

/// How many steps settle at each layer.
struct Counts(Vec<usize>);

impl Counts {
    fn total(&self) -> usize {
        self.0.iter().sum()
    }

    fn blocks(&self) -> usize {
        self.0.len().saturating_sub(1).max(1)
    }

    /// Each relative depth with its share of the steps.
    fn shares(&self) -> impl Iterator<Item = (f64, f64)> {
        let (blocks, total) = (self.blocks() as f64, self.total() as f64);
        self.0.iter().enumerate().map(move |(layer, &steps)| (layer as f64 / blocks, steps as f64 / total))
    }

    fn mean(&self) -> Option<f64> {
        (self.total() > 0).then(|| self.shares().map(|(depth, share)| depth * share).sum())
    }

    fn so_far(&self) -> impl Iterator<Item = (f64, f64)> {
        self.shares().scan(0.0, |settled, (depth, share)| {
            *settled += share;
            Some((depth, *settled))
        })
    }
}

pub fn content(view: &View) -> Content {
    let study = view.study;
    let which = if view.address.get(WHICH) == Some("all") { Steps::All(view.roles.averaging) } else { Steps::First };
    let mut controls = vec![switch(view, "Count", WHICH, &[("first", "First step"), ("all", "All steps")])];
    controls.extend((which != Steps::First).then(|| averaging_switch(view)));
    controls.push(axis_switch(view));
    let read = study.members().filter(|&member| steps::has(study, member, StepKind::Lens)).map(|member| {
        settling(study, member, &study.items, which).map(|counts| (member, Counts(counts))).map_err(|damage| damage.0)
    });
    let (mut runs, problems): (Vec<_>, Vec<_>) = read.partition_result();
    runs.retain(|(_, counts)| counts.total() > 0);

    let means = runs.iter().filter_map(|(member, counts)| Some((view.name(*member), counts.mean()?)));
    let place = |(name, mean): &(&str, f64)| format!("{} in {name}", fixed(*mean, 2));
    let finding = match means.ordered_by(|a, b| a.1.total_cmp(&b.1)).collect_vec().as_slice() {
        [] => return only(controls, "No step passes the filter.".to_owned(), wording::warnings(problems).collect()),
        [one] => format!("On average the prediction settles at depth {}.", place(one)),
        [first, .., last] => {
            format!("On average the prediction settles at depth {}, and at {}.", place(first), place(last))
        }
    };
    let lines = runs.iter().map(|(member, counts)| {
        let point = |(depth, share): (f64, f64)| Point::at(position(view, depth, counts.blocks()), share * 100.0);
        Series::new(view.name(*member), view.ink(*member), Shape::LineWithDots, counts.so_far().map(point))
    });
    let chart = over_depth(view, "Share settled", Axis::new("settled by here, %").range(0.0, 100.0), lines.collect());
    let method = "A step's prediction depth is the lowest layer from which the lens's top token stays the last layer's. \
        That token need not be any of the choices. The first step is the one that picks the answer.";
    let mut blocks = wording::warnings(problems).collect_vec();
    blocks.extend([Block::Chart(chart), Block::Table(table(view, &runs, which)), Block::Caption(method.into())]);
    let mut content = only(controls, finding, blocks);
    content.cards.extend(runs.iter().map(|(member, counts)| histogram(view, *member, counts)));
    content
}

fn histogram(view: &View, member: usize, counts: &Counts) -> Card {
    let half = position(view, 0.5 / counts.blocks() as f64, counts.blocks());
    let bars = counts.shares().zip(&counts.0).map(|((depth, share), &steps)| {
        let x = position(view, depth, counts.blocks());
        Point { x_ends: Some((x - half, x + half)), note: counted(steps, "step"), ..Point::at(x, share * 100.0) }
    });
    let series = Series::new("", view.ink(member), Shape::Bars, bars);
    let mut chart =
        over_depth(view, &format!("Prediction depth of {}", view.name(member)), Axis::new("steps, %"), vec![series]);
    chart.x.range = chart.x.range.map(|(low, high)| (low - half, high + half));
    Card::new(view.label(member), vec![Block::Chart(chart)]).width(Width::Half)
}

fn table(view: &View, runs: &[(usize, Counts)], which: Steps) -> Table {
    let study = view.study;
    let depth = |depth: Option<f64>| depth.map_or_else(|| muted(MISSING).into(), |at| Cell::number(at, fixed(at, 2)));
    let rows = runs.iter().map(|&(member, ref counts)| {
        let median = counts.so_far().find(|&(_, share)| share >= 0.5 - 1e-12).map(|(depth, _)| depth);
        let [right, wrong] = [true, false].map(|wanted| {
            let items =
                study.items.iter().copied().filter(|&item| verdict(study, member, item as usize) == Some(wanted));
            settling(study, member, &items.collect_vec(), which).ok().and_then(|counts| Counts(counts).mean())
        });
        let steps = Cell::number(counts.total() as f64, count(counts.total()));
        [view.label(member).into(), steps].into_iter().chain([counts.mean(), median, right, wrong].map(depth)).collect()
    });
    let figures = ["Steps", "Mean depth", "Median", "Mean when right", "Mean when wrong"].map(Column::numbers);
    Table::new("Prediction depth", std::iter::once(Column::words("Run")).chain(figures).collect(), rows)
}
