//! Heat maps: every layer against every other, and value norms by block and head.

use itertools::Itertools;

use super::{only, run_menus, two_runs};
use crate::analysis::steps::grid;
use crate::report::chart::HeatMap;
use crate::report::number::{brief, counted, fixed};
use crate::report::screen::{Block, Card, Width};
use crate::report::text::muted;
use crate::run::steps::{Grid, StepKind};
use crate::views::{Content, View, wording};

struct Sort {
    kind: StepKind,
    /// Of the columns, the rows and the values.
    titles: [&'static str; 3],
    method: &'static str,
    finding: fn(&str, &Grid) -> Option<String>,
}

pub fn similarity(view: &View) -> Content {
    let finding = |name: &str, grid: &Grid| {
        // The first and last blocks are nearly always the lowest, which says nothing about a model.
        let inner = (1..grid.rows.saturating_sub(2))
            .filter_map(|layer| Some((layer, grid.means[layer * grid.columns + layer + 1]?)));
        let (layer, cos) = inner.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let between = format!("between layers {layer} and {}", layer + 1);
        Some(format!("Its outer blocks aside, {name} changes most {between}: cosine {}.", fixed(cos, 2)))
    };
    let method = "The cosine between the residual stream at two layers, averaged over each item's gold choice and then \
        over items. A strong square along the diagonal is a stretch of layers that changes little.";
    content(view, &Sort { kind: StepKind::Similarity, titles: ["layer", "layer", "cosine"], method, finding })
}

pub fn heads(view: &View) -> Content {
    let finding = |name: &str, grid: &Grid| {
        let cells = grid.means.iter().enumerate().rev().filter_map(|(cell, mean)| Some((cell, (*mean)?)));
        let (cell, norm) = cells.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let (block, head) = (cell / grid.columns, cell % grid.columns);
        Some(format!("{name}'s value norms peak at {} in block {block}, head {head}.", brief(norm)))
    };
    let method = "The norm of each head's attention values, averaged over each item's gold choice and then over items. \
        The items are a sample that is balanced between right and wrong answers. Heads that share their values repeat.";
    content(view, &Sort { kind: StepKind::Heads, titles: ["head", "block", "value norm"], method, finding })
}

fn content(view: &View, sort: &Sort) -> Content {
    let read = |member| grid(view.study, member, sort.kind).map(|grid| (member, grid)).map_err(|damage| damage.0);
    let (mut grids, mut problems): (Vec<_>, Vec<_>) =
        two_runs(view, sort.kind).into_iter().map(read).partition_result();
    let is_saved = |&(member, _): &(usize, Grid)| view.study.group.run(member).about.carried.is_some();
    if view.study.is_filtered() && grids.iter().any(is_saved) {
        problems.push("A saved report holds these maps for all items, whatever the filter.".to_owned());
    }
    grids.retain(|(_, grid)| grid.items > 0);
    let finding = match grids.last() {
        Some((member, grid)) => (sort.finding)(view.name(*member), grid).unwrap_or(format!("Mean {}.", sort.titles[2])),
        None => "No item with these signals passes the filter.".to_owned(),
    };
    let blocks = std::iter::once(Block::Paragraph(muted(sort.method))).chain(wording::warnings(problems)).collect();
    // One scale, so that a colour means the same in both maps.
    let values = grids.iter().flat_map(|(_, grid)| grid.means.iter().flatten().copied());
    let range =
        values.fold((0.0, f64::MIN_POSITIVE), |(low, high): (f64, f64), value| (low.min(value), high.max(value)));
    let mut content = only(run_menus(view), finding, blocks);
    content.cards.extend(grids.iter().map(|(member, grid)| {
        let [x_title, y_title, value_title] = sort.titles.map(str::to_owned);
        let numbers = |count: usize| (0..count).map(|index| index.to_string()).collect();
        let map = HeatMap {
            name: format!("{value_title} of {}", view.name(*member)),
            x_title,
            y_title,
            value_title,
            columns: numbers(grid.columns),
            rows: numbers(grid.rows),
            values: grid.means.iter().map(|mean| mean.map_or(f32::NAN, |mean| mean as f32)).collect(),
            range,
            judged: false,
            column_links: Vec::new(),
        };
        let basis =
            format!(" · {}{}", if grid.sampled { "an even sample of " } else { "" }, counted(grid.items, "item"));
        Card::new(view.label(*member) + muted(basis), vec![Block::HeatMap(map)]).width(Width::Half)
    }));
    content
}
