//! The paired difference of two runs' curves.

use itertools::Itertools;

use super::curves::about;
use super::{axis_switch, blocks, only, over_depth, position, run_menus};
use crate::analysis::depth::{CurvePoint, Difference, differences};
use crate::report::chart::{Axis, Chart, Guide, Point, Series, Shape};
use crate::report::number::{counted, decimals_for, fixed, signed};
use crate::report::screen::{Block, Card, Width};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{muted, plain, strong};
use crate::views::wording::MISSING;
use crate::views::{Content, View};

pub fn content(view: &View) -> Content {
    let members = [view.cast.baseline, view.cast.candidate];
    let ([baseline, candidate], depths) = (members.map(|one| view.name(one)), members.map(|one| blocks(view, one)));
    let controls = run_menus(view).into_iter().chain([axis_switch(view)]).collect();
    let differences = differences(view.duel());
    if differences.is_empty() {
        let why = "It takes items that pair, with a signal that both runs have on one scale.";
        let finding = format!("{candidate} and {baseline} have no paired curves.");
        return only(controls, finding, vec![Block::Paragraph(why.into())]);
    }
    let finding = match differences.iter().filter_map(|one| Some((one, widest(one)?))).next() {
        Some((one, point)) => format!(
            "In {}, {candidate} differs most from {baseline} at depth {}: {}.",
            one.signal.name(),
            fixed(point.depth, 2),
            gap(point.value)
        ),
        None => format!("No curve of {candidate} is clearly apart from {baseline}'s."),
    };
    let mut method = format!(
        "{candidate} minus {baseline} on the gold choice of each item that pairs, averaged over items. The 95% bands \
         hold for each depth by itself, so among many depths a few will miss zero by chance."
    );
    if depths[0] != depths[1] {
        method += " The deeper model's values are interpolated to the other's relative depths.";
    }
    let shallower = depths[0].min(depths[1]);
    let charts = differences.iter().map(|one| {
        let point = |point: &CurvePoint| Point {
            y_ends: point.band,
            note: counted(point.items, "item"),
            ..Point::at(position(view, point.depth, shallower), point.value)
        };
        let name = format!("{candidate} − {baseline}");
        let series = Series::new(name, view.ink(members[1]), Shape::Line, one.points.iter().map(point));
        let title = format!("difference in {}", one.signal.name());
        let chart =
            Chart { guides: vec![Guide::Horizontal(0.0)], ..over_depth(view, &title, Axis::new(&title), vec![series]) };
        let heading = strong(one.signal.name()) + muted(format!(" · {}", about(one.signal).0));
        Card::new(heading, vec![Block::Chart(chart)]).width(Width::Half)
    });
    let mut content = only(controls, finding, vec![Block::Paragraph(muted(method)), Block::Table(table(&differences))]);
    content.cards.extend(charts);
    content
}

fn gap(value: f64) -> String {
    signed(value, decimals_for(value))
}

fn is_clear(point: &&CurvePoint) -> bool {
    point.band.is_some_and(|(low, high)| low > 0.0 || high < 0.0)
}

/// The largest of the gaps whose band misses zero.
fn widest(difference: &Difference) -> Option<&CurvePoint> {
    difference.points.iter().filter(is_clear).max_by(|a, b| a.value.abs().total_cmp(&b.value.abs()))
}

fn table(differences: &[Difference]) -> Table {
    let rows = differences.iter().map(|one| {
        let items = one.points.iter().map(|point| point.items).max().unwrap_or(0);
        let clear = format!("{} of {}", one.points.iter().filter(is_clear).count(), one.points.len());
        let largest = widest(one).map_or([muted(MISSING).into(), muted(MISSING).into()], |point| {
            let band = point.band.map(|(low, high)| format!(" [{}, {}]", gap(low), gap(high))).unwrap_or_default();
            [
                Cell::number(point.value, plain(gap(point.value)) + muted(band)),
                Cell::number(point.depth, fixed(point.depth, 2)),
            ]
        });
        [one.signal.name().into(), counted(items, "item").into(), clear.into()].into_iter().chain(largest).collect_vec()
    });
    let figures = ["Paired", "Depths apart", "Largest clear gap", "At depth"].map(Column::numbers);
    Table::new("Differences", std::iter::once(Column::words("Signal")).chain(figures).collect(), rows)
}
