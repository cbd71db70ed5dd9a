//! Each signal's mean at each depth, whole or split.

use itertools::Itertools;

use super::{TAB, any, averaging_switch, axis_switch, blocks, over_depth, position, with_layers};
use crate::analysis::depth::{self, Averaging, Curve, CurvePoint, Part, Split};
use crate::analysis::standings;
use crate::order::InOrder;
use crate::report::address::Link;
use crate::report::chart::{Axis, Chart, Point, Series, Shape};
use crate::report::choices::key;
use crate::report::number::{brief, count, counted, fixed};
use crate::report::screen::{Block, Card, Choice, Control, Width};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{Ink, dotted, muted, strong};
use crate::run::layers::Signal;
use crate::run::steps::StepKind;
use crate::views::controls::{options, slice};
use crate::views::wording::{self, MISSING, opening};
use crate::views::{Content, View, items, open};

const SPLIT: &str = "depth.split";
/// The run that is split into many parts.
const RUN: &str = "depth.run";
/// With more curves than this on one chart, bands would hide the lines.
const MOST_BANDS: usize = 8;

/// A signal's title, and how to read it.
pub fn about(signal: Signal) -> (&'static str, &'static str) {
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

/// A run, or a part of one, as it is drawn in every chart.
#[derive(Clone)]
struct Line {
    member: usize,
    name: String,
    ink: Ink,
    shape: Shape,
    curves: Vec<Curve>,
    /// Opens its items, where they are not all.
    items: Option<Link>,
}

impl Line {
    fn curve(&self, signal: Signal) -> Option<&Curve> {
        self.curves.iter().find(|curve| curve.signal == signal)
    }
}

/// The curves that may share one chart.
type Panel<'a> = Vec<(&'a Line, &'a Curve)>;

fn whole(view: &View) -> Vec<Line> {
    let line = |member: usize| Line {
        member,
        name: view.name(member).to_owned(),
        ink: view.ink(member),
        shape: Shape::Line,
        curves: depth::curves(view.study, member, view.roles.averaging).to_vec(),
        items: None,
    };
    standings::order(view.study).into_iter().map(line).filter(|line| !line.curves.is_empty()).collect()
}

/// Each with its value in the address, and its label.
fn splits(view: &View) -> Vec<(Split, String, String)> {
    let has_choices = with_layers(view).iter().any(|&member| view.study.group.run(member).rows.has_choices());
    let fixed = [
        (view.study.yardstick.binary, Split::Verdict, "verdict", "right and wrong"),
        (has_choices, Split::Choice, "choice", "gold and other choices"),
        (any(view, StepKind::Lens), Split::Step, "step", "step"),
    ];
    let fixed =
        fixed.into_iter().filter(|split| split.0).map(|(_, split, value, label)| (split, value.into(), label.into()));
    let tags = view.study.group.tags().slices.keys();
    fixed.chain(tags.map(|tag| (Split::Tag(tag.clone()), format!("{}{tag}", key::TAG), tag.clone()))).collect()
}

/// Two parts are drawn for every run, solid and dashed. Many are drawn for one run, in colours of their own.
fn split_lines(view: &View, split: &Split, controls: &mut Vec<Control>, remarks: &mut Vec<String>) -> Vec<Line> {
    let (study, in_two) = (view.study, matches!(split, Split::Verdict | Split::Choice));
    let mut members = with_layers(view);
    if !in_two {
        let named = members.iter().find(|&&member| Some(view.name(member)) == view.address.get(RUN));
        let chosen = named.or(members.first()).copied();
        let choice =
            |&member: &usize| Choice::new(view.name(member), Link::to(RUN, view.name(member)), Some(member) == chosen);
        controls.push(Control::Menu { label: "of".to_owned(), choices: members.iter().map(choice).collect() });
        members = Vec::from_iter(chosen);
    }
    let mut lines = Vec::new();
    for member in members {
        let list = open(items::TAB.key).set(format!("{}{}", key::LIST, key::SUBJECT), view.name(member));
        let line = |part: &Part| Line {
            member,
            name: if in_two { format!("{} ({})", view.name(member), part.label) } else { part.label.clone() },
            ink: if in_two { view.ink(member) } else { Ink::Series(part.number as u32) },
            shape: if in_two && part.number == 1 { Shape::Dashed } else { Shape::Line },
            curves: part.curves.clone(),
            items: match split {
                Split::Verdict => [study.yardstick.best(), study.yardstick.worst()][part.number].map(|score| {
                    key::SCORE
                        .iter()
                        .fold(list.clone(), |link, end| link.set(format!("{}{end}", key::LIST), score.to_string()))
                }),
                Split::Tag(tag) => Some(slice(list.clone(), key::LIST, tag, &part.label)),
                Split::Choice | Split::Step => None,
            },
        };
        match &*depth::parts(study, member, split, view.roles.averaging) {
            Ok(parts) => lines.extend(parts.iter().map(line)),
            Err(damage) => remarks.push(damage.to_string()),
        }
    }
    lines
}

fn panels(lines: &[Line]) -> Vec<Panel<'_>> {
    let curves = lines.iter().flat_map(|line| line.curves.iter().map(move |curve| (line, curve)));
    let by_scale = curves.into_group_map_by(|&(_, curve)| (curve.signal, &curve.scale));
    by_scale
        .into_iter()
        .ordered_by_key(|&((signal, scale), ref panel)| (signal, std::cmp::Reverse(panel.len()), scale))
        .map(|(_, panel)| panel)
        .collect()
}

pub fn content(view: &View) -> Content {
    let (splits, asked) = (splits(view), view.address.get(SPLIT));
    let ways = splits.iter().map(|(_, value, label)| (value.as_str(), label.as_str()));
    let choices = options(SPLIT, asked, &std::iter::once(("", "nothing")).chain(ways).collect_vec());
    let mut controls = vec![Control::Menu { label: "Split by".to_owned(), choices }];
    let mut lines = whole(view);
    let mut remarks = depth::cautions(view.study).into_iter().chain(coverage(view, &lines)).collect_vec();
    if let Some((split, ..)) = splits.iter().find(|(_, value, _)| Some(value.as_str()) == asked) {
        lines = split_lines(view, split, &mut controls, &mut remarks);
    }
    controls.extend([averaging_switch(view), axis_switch(view)]);
    let panels = panels(&lines);
    let mut blocks = vec![Block::Paragraph(muted(match view.roles.averaging {
        Averaging::GoldByItem => {
            "Means over the gold choice of each item, and then over items, with 95% bands. Depth runs from the embeddings (0) to the output (1)."
        }
        Averaging::AllRows => {
            "Means over all rows, as evalmetry reports them: wrong choices count too, and long choices weigh more."
        }
    }))];
    blocks.extend(wording::warnings(remarks));
    blocks.extend(summary(view, &lines).map(Block::Table));
    let charts = panels.iter().map(|panel| {
        let (signal, (definition, vocabulary)) = (panel[0].1.signal, &panel[0].1.scale);
        let others = || panels.iter().map(|other| other[0].1).filter(|other| other.signal == signal);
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
        cards: std::iter::once(Card::lead(headline(&lines), blocks)).chain(charts).collect(),
        ..Content::default()
    }
}

pub fn preview(view: &View) -> Option<Card> {
    // The first of the charts that show the most runs.
    let lines = whole(view);
    let panel = panels(&lines).into_iter().rev().max_by_key(Vec::len)?;
    let title = strong("Depth").link(open(TAB.key)) + muted(format!(" · {}", about(panel[0].1.signal).0));
    Some(Card::new(title, vec![Block::Chart(chart(view, &panel))]).width(Width::Half))
}

pub fn printed(view: &View) -> Option<Card> {
    let lines = whole(view);
    let table = Block::Table(summary(view, &lines)?);
    Some(Card::new(
        format!("Depth: {}", headline(&lines)),
        wording::warnings(depth::cautions(view.study)).chain([table]).collect(),
    ))
}

fn chart(view: &View, panel: &Panel) -> Chart {
    let signal = panel[0].1.signal;
    let point = |line: &Line, point: &CurvePoint| Point {
        y_ends: point
            .band
            .filter(|_| panel.len() <= MOST_BANDS)
            .map(|(low, high)| (if signal == Signal::Cos { low } else { low.max(0.0) }, high)),
        note: format!("{} {}", if signal.is_on_layers() { "layer" } else { "block" }, point.index),
        ..Point::at(position(view, point.depth, blocks(view, line.member)), point.value)
    };
    let series = panel.iter().map(|(line, curve)| {
        Series::new(&line.name, line.ink, line.shape, curve.points.iter().map(|own| point(line, own)))
    });
    let y =
        if signal == Signal::LensProb { Axis::new(signal.name()).range(0.0, 1.0) } else { Axis::new(signal.name()) };
    over_depth(view, about(signal).0, y, series.collect())
}

/// The answer counts as found once its mean rank is within this share of the vocabulary, and stays there.
const FOUND_WITHIN: f64 = 0.01;

fn found_at(curve: &Curve) -> Option<f64> {
    curve.points.iter().rev().take_while(|point| point.value <= FOUND_WITHIN).last().map(|point| point.depth)
}

fn headline(lines: &[Line]) -> String {
    let gold = lines.iter().filter_map(|line| {
        let curve = line.curve(Signal::TargetPercentile).filter(|curve| curve.averaging == Averaging::GoldByItem)?;
        Some((&line.name, found_at(curve)?))
    });
    let found = gold.ordered_by(|a, b| a.1.total_cmp(&b.1)).collect_vec();
    let place = |&(name, depth): &(&String, f64)| format!("{} in {name}", fixed(depth, 2));
    let signals = lines.iter().flat_map(|line| &line.curves).map(|curve| curve.signal).unique().count();
    match found.as_slice() {
        [] if lines.is_empty() => "No item with layer signals passes the filter.".to_owned(),
        [] => format!("{}, layer by layer.", counted(signals, "signal")),
        [only] => format!("The answer reaches the top 1% of tokens at depth {}.", place(only)),
        [first, .., last] => {
            format!("The answer reaches the top 1% of tokens at depth {}, and at {}.", place(first), place(last))
        }
    }
}

fn covered(curve: &Curve) -> usize {
    curve.points.iter().map(|point| point.items).max().unwrap_or(0)
}

fn summary(view: &View, lines: &[Line]) -> Option<Table> {
    let number = |value: Option<f64>, text: fn(f64) -> String| {
        value.map_or_else(|| muted(MISSING).into(), |value| Cell::number(value, text(value)))
    };
    let rows = lines.iter().map(|line| {
        let layers = view.study.group.run(line.member).layers.as_ref();
        let sizes = [layers.map(|layers| layers.blocks as u64), layers.and_then(|layers| layers.vocabulary)];
        let items = line.curves.iter().map(covered).max().unwrap_or(0);
        let mut row = vec![dotted(&line.name, line.ink).into()];
        row.push(
            line.items.clone().map_or_else(|| Cell::number(items as f64, count(items)), |link| opening(items, link)),
        );
        row.extend(sizes.map(|size| number(size.map(|size| size as f64), |size| count(size as usize))));
        row.push(number(line.curve(Signal::TargetPercentile).and_then(found_at), |depth| fixed(depth, 2)));
        row.extend([Signal::LensProb, Signal::TargetRank].map(|signal| {
            number(line.curve(signal).and_then(|curve| curve.points.last()).map(|point| point.value), brief)
        }));
        row
    });
    let figures = [
        "Items",
        "Blocks",
        "Vocabulary",
        "In the top 1% from depth",
        "Last layer's lens_prob",
        "Last layer's target_rank",
    ]
    .map(Column::numbers);
    (!lines.is_empty())
        .then(|| Table::new("Depth", std::iter::once(Column::words("Run")).chain(figures).collect(), rows))
}

/// Curves that rest on fewer items than the scores, or on other rows than were asked for.
fn coverage(view: &View, lines: &[Line]) -> Vec<String> {
    let curves = lines.iter().flat_map(|line| line.curves.iter().map(move |curve| (line, curve)));
    let remarks = curves.filter(|(_, curve)| curve.signal != Signal::ValueNorm).filter_map(|(line, curve)| {
        let held =
            view.study.items.iter().filter(|&&item| view.study.group.place(line.member, item as usize).is_some());
        let (name, held, covered) = (&line.name, held.count(), covered(curve));
        if curve.averaging != view.roles.averaging {
            return Some(format!("{name}: no gold choice is known, so all rows are averaged."));
        }
        (covered < held)
            .then(|| format!("{name}: some curves cover only {} of {}.", count(covered), counted(held, "item")))
    });
    remarks.unique().collect()
}
