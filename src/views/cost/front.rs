//! Score against spending, with the Pareto front.

use itertools::Itertools;

use crate::analysis::cost::{Quantity, pareto_front};
use crate::analysis::standings;
use crate::report::chart::{Axis, Chart, Point, Series, Shape, Ticks};
use crate::report::screen::Block;
use crate::report::text::Ink;
use crate::views::View;
use crate::views::wording::listed;

/// Runs further apart than this factor get a logarithmic axis.
const WIDE: f64 = 20.0;

pub fn blocks(view: &View, quantity: Quantity) -> Vec<Block> {
    let (study, factor) = (view.study, view.units.factor);
    let placed = study.members().filter_map(|member| {
        let standing = standings::standing(study, member);
        Some((member, view.meter(member).level(quantity)?, standing.score?, standing.interval))
    });
    let runs = placed.collect_vec();
    if runs.len() < 2 {
        return Vec::new();
    }
    // A floor could lie anywhere to the right, so it has no claim to the front.
    let (floors, whole): (Vec<_>, Vec<_>) = runs.iter().copied().partition(|(_, level, ..)| level.partial);
    let merits = whole.iter().map(|(_, level, score, _)| (level.mean, study.yardstick.gain(*score))).collect_vec();
    let front = pareto_front(&merits).into_iter().map(|index| whole[index]).collect_vec();
    let line = front.iter().map(|(_, level, score, _)| Point::at(level.mean, score * factor));
    let mut series =
        Vec::from_iter((front.len() > 1).then(|| Series::new("Pareto front", Ink::Muted, Shape::Dashed, line)));
    let (low, high) = runs.iter().map(|(_, level, ..)| level.mean).minmax().into_option().unwrap_or_default();
    let logarithmic = low > 0.0 && high > low * WIDE;
    series.extend(runs.iter().map(|&(member, level, score, interval)| {
        let point = Point {
            x_ends: level.interval.map(|(from, to)| (if logarithmic { from.max(low / WIDE) } else { from }, to)),
            y_ends: interval.map(|(from, to)| (from * factor, to * factor)),
            note: if level.partial { "at least this cost" } else { "" }.to_owned(),
            ..Point::at(level.mean, score * factor)
        };
        Series::new(view.name(member), view.ink(member), Shape::Dots, [point])
    }));
    let unit = match quantity {
        Quantity::Dollars => "US dollars",
        Quantity::Tokens => "tokens",
        Quantity::Seconds => "seconds",
        Quantity::Turns => "turns",
        Quantity::ToolCalls => "tool calls",
    };
    let x = Axis::new(format!("{unit} an item")).ticks(if logarithmic { Ticks::Logarithmic } else { Ticks::Linear });
    let chart = Chart::new(
        format!("Score against {unit}"),
        x,
        Axis::new(view.units.score_title(&study.yardstick.name)),
        series,
    );
    let names = |runs: &[(usize, _, _, _)]| listed(&runs.iter().map(|run| view.name(run.0)).collect_vec());
    let sentences = [
        (whole.len() > 1).then(|| {
            format!(
                "On the Pareto front, where no other run scores better for less: {}. It goes by the estimates alone.",
                names(&front)
            )
        }),
        (!floors.is_empty())
            .then(|| format!("Left off the front, since only a floor of the cost is known: {}.", names(&floors))),
    ];
    vec![Block::Chart(chart), Block::Caption(sentences.into_iter().flatten().join(" ").into())]
}
