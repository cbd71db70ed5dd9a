//! Where in the network does the answer form?

use itertools::Itertools;

use super::controls::options;
use super::wording::{self, MISSING};
use super::{Content, Tab, View, open};
use crate::analysis::depth::{self, Averaging, Curve, CurvePoint};
use crate::analysis::standings;
use crate::report::chart::{Axis, Chart, Point, Series, Shape};
use crate::report::choices::key;
use crate::report::number::{brief, count, counted, fixed};
use crate::report::screen::{Block, Card, Control, Width};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{muted, strong};
use crate::run::layers::Signal;

pub const TAB: Tab = Tab {
    key: "depth",
    title: "Depth",
    applies: |view| view.study.members().any(|member| view.study.group.run(member).layers.is_some()),
    needs: "signals from the model's layers",
    content,
};

/// With more curves than this on one chart, bands would hide the lines.
const MOST_BANDS: usize = 8;

/// A signal's title, and how to read it.
fn about(signal: Signal) -> (&'static str, &'static str) {
    match signal {
        Signal::LensProb => (
            "top-token probability",
            "How sure each layer is of its own top token, which need not be the answer. Layer 0 usually echoes the input.",
        ),
        Signal::TargetPercentile => (
            "the answer's rank as a share of the vocabulary",
            "Lower is better. This one compares across vocabularies.",
        ),
        Signal::TargetRank => ("the answer's rank", "0 means that the layer's top token is the answer's."),
        Signal::Cos => (
            "similarity of neighbouring layers",
            "Low where a block changes the residual stream most. The first and last blocks are normally lowest.",
        ),
        Signal::ValueNorm => (
            "norm of the attention values",
            "From a sample that is balanced between right and wrong answers, not from the whole benchmark.",
        ),
    }
}

/// The curves that may share one chart.
type Panel = Vec<(usize, Curve)>;

fn panels(view: &View) -> Vec<Panel> {
    let curves = standings::order(view.study).into_iter().flat_map(|member| {
        depth::curves(view.study, member, view.roles.averaging)
            .iter()
            .map(|curve| (member, curve.clone()))
            .collect_vec()
    });
    let by_scale = curves.into_group_map_by(|(_, curve)| (curve.signal, curve.scale.clone()));
    by_scale
        .into_iter()
        .sorted_by_key(|((signal, scale), panel)| (*signal, std::cmp::Reverse(panel.len()), scale.clone()))
        .map(|(_, panel)| panel)
        .collect()
}

fn content(view: &View) -> Content {
    let panels = panels(view);
    let averaging =
        options(key::AVERAGING, view.address.get(key::AVERAGING), &[("gold", "Gold choices"), ("all", "All rows")]);
    let mut controls = vec![Control::Switch { label: "Average over".to_owned(), choices: averaging }];
    controls.extend(view.filter_controls());
    let mut blocks = vec![Block::Paragraph(muted(match view.roles.averaging {
        Averaging::GoldByItem => {
            "Means over the gold choice of each item, and then over items, with 95% bands. Depth runs from the embeddings (0) to the output (1)."
        }
        Averaging::AllRows => {
            "Means over all rows, as evalmetry reports them: wrong choices count too, and long choices weigh more."
        }
    }))];
    blocks.extend(wording::warnings(depth::cautions(view.study).into_iter().chain(coverage(view, &panels))));
    blocks.extend(summary(view, &panels).map(Block::Table));
    let charts = panels.iter().map(|panel| {
        let (signal, (definition, vocabulary)) = (panel[0].1.signal, &panel[0].1.scale);
        let others = || panels.iter().map(|other| &other[0].1).filter(|other| other.signal == signal);
        let vocabulary = vocabulary
            .filter(|_| others().any(|other| other.scale.1 != *vocabulary))
            .map(|size| format!(" · {} tokens", count(size as usize)));
        let definition = others().any(|other| other.scale.0 != *definition).then(|| format!(" · {definition}"));
        let title = strong(signal.name())
            + muted(format!(
                " · {}{}{}",
                about(signal).0,
                vocabulary.unwrap_or_default(),
                definition.unwrap_or_default()
            ));
        Card::new(title, vec![Block::Chart(chart(view, panel)), Block::Caption(about(signal).1.into())])
            .width(Width::Half)
    });
    Content {
        controls,
        cards: std::iter::once(Card::lead(headline(view, &panels), blocks)).chain(charts).collect(),
        ..Content::default()
    }
}

pub fn preview(view: &View) -> Option<Card> {
    // The first of the charts that show the most runs.
    let panel = panels(view).into_iter().rev().max_by_key(Vec::len)?;
    let title = strong("Depth").link(open(TAB.key)) + muted(format!(" · {}", about(panel[0].1.signal).0));
    Some(Card::new(title, vec![Block::Chart(chart(view, &panel))]).width(Width::Half))
}

pub fn printed(view: &View) -> Option<Card> {
    let panels = panels(view);
    let table = Block::Table(summary(view, &panels)?);
    Some(Card::new(
        format!("Depth: {}", headline(view, &panels)),
        wording::warnings(depth::cautions(view.study)).chain([table]).collect(),
    ))
}

fn chart(view: &View, panel: &Panel) -> Chart {
    let signal = panel[0].1.signal;
    let point = |point: &CurvePoint| Point {
        y_ends: point
            .band
            .filter(|_| panel.len() <= MOST_BANDS)
            .map(|(low, high)| (if signal == Signal::Cos { low } else { low.max(0.0) }, high)),
        note: format!("{} {}", if signal.is_on_layers() { "layer" } else { "block" }, point.index),
        ..Point::at(point.depth, point.value)
    };
    let series = panel.iter().map(|(member, curve)| {
        Series::new(view.name(*member), view.ink(*member), Shape::Line, curve.points.iter().map(point))
    });
    let y =
        if signal == Signal::LensProb { Axis::new(signal.name()).range(0.0, 1.0) } else { Axis::new(signal.name()) };
    Chart {
        cursor: Some("depth".to_owned()),
        ..Chart::new(about(signal).0, Axis::new("relative depth").range(0.0, 1.0), y, series.collect())
    }
}

/// The answer counts as found once its mean rank is within this share of the vocabulary, and stays there.
const FOUND_WITHIN: f64 = 0.01;

fn found_at(curve: &Curve) -> Option<f64> {
    curve.points.iter().rev().take_while(|point| point.value <= FOUND_WITHIN).last().map(|point| point.depth)
}

fn curves_of(panels: &[Panel], signal: Signal) -> impl Iterator<Item = &(usize, Curve)> {
    panels.iter().flatten().filter(move |(_, curve)| curve.signal == signal)
}

fn headline(view: &View, panels: &[Panel]) -> String {
    let gold =
        curves_of(panels, Signal::TargetPercentile).filter(|(_, curve)| curve.averaging == Averaging::GoldByItem);
    let found = gold
        .filter_map(|(member, curve)| Some((*member, found_at(curve)?)))
        .sorted_by(|a, b| a.1.total_cmp(&b.1))
        .collect_vec();
    let place = |&(member, depth): &(usize, f64)| format!("{} in {}", fixed(depth, 2), view.name(member));
    match found.as_slice() {
        [] if panels.is_empty() => "No item with layer signals passes the filter.".to_owned(),
        [] => format!(
            "{}, layer by layer.",
            counted(panels.iter().map(|panel| panel[0].1.signal).dedup().count(), "signal")
        ),
        [only] => format!("The answer reaches the top 1% of tokens at depth {}.", place(only)),
        [first, .., last] => {
            format!("The answer reaches the top 1% of tokens at depth {}, and at {}.", place(first), place(last))
        }
    }
}

fn summary(view: &View, panels: &[Panel]) -> Option<Table> {
    let members = panels.iter().flatten().map(|(member, _)| *member).unique().collect_vec();
    let signals = [Signal::LensProb, Signal::TargetRank];
    let number = |value: Option<f64>, text: fn(f64) -> String| {
        value.map_or_else(|| muted(MISSING).into(), |value| Cell::number(value, text(value)))
    };
    let rows =
        members.iter().map(|&member| {
            let curve = |signal| curves_of(panels, signal).find(|(other, _)| *other == member).map(|(_, curve)| curve);
            let layers = view.study.group.run(member).layers.as_ref();
            let sizes = [
                layers.map(|layers| layers.blocks as f64),
                layers.and_then(|layers| layers.vocabulary).map(|size| size as f64),
            ];
            let mut row = vec![view.label(member).into()];
            row.extend(sizes.map(|size| number(size, |size| count(size as usize))));
            row.push(number(curve(Signal::TargetPercentile).and_then(found_at), |depth| fixed(depth, 2)));
            row.extend(signals.map(|signal| {
                number(curve(signal).and_then(|curve| curve.points.last()).map(|point| point.value), brief)
            }));
            row
        });
    let figures =
        ["Blocks", "Vocabulary", "In the top 1% from depth", "Last layer's lens_prob", "Last layer's target_rank"]
            .map(Column::numbers);
    (!members.is_empty())
        .then(|| Table::new("Depth", std::iter::once(Column::words("Run")).chain(figures).collect(), rows))
}

/// Curves that rest on fewer items than the scores, or on other rows than were asked for.
fn coverage(view: &View, panels: &[Panel]) -> Vec<String> {
    let curves = panels.iter().flatten().filter(|(_, curve)| curve.signal != Signal::ValueNorm);
    let remarks = curves.filter_map(|(member, curve)| {
        let held =
            view.study.items.iter().filter(|&&item| view.study.group.place(*member, item as usize).is_some()).count();
        let covered = curve.points.iter().map(|point| point.items).max()?;
        if curve.averaging != view.roles.averaging {
            return Some(format!("{}: no gold choice is known, so all rows are averaged.", view.name(*member)));
        }
        (covered < held).then(|| {
            format!("{}: some curves cover only {} of {}.", view.name(*member), count(covered), counted(held, "item"))
        })
    });
    remarks.unique().collect()
}
