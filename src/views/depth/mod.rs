//! Where in the network does the answer form?

mod curves;
mod difference;
mod grids;
mod lens;
mod settling;

use itertools::Itertools;

pub use curves::{preview, printed};

use super::controls::options;
use super::wording::SUMMARY_ONLY;
use super::{Content, Tab, View, items, open};
use crate::analysis::steps;
use crate::report::address::Link;
use crate::report::chart::{Axis, Chart, Series, Ticks};
use crate::report::choices::key;
use crate::report::screen::{Block, Card, Control};
use crate::run::steps::StepKind;

pub const TAB: Tab = Tab {
    key: "depth",
    title: "Depth",
    applies: |view| view.study.members().any(|member| has_curves(view, member)),
    needs: "signals from the model's layers",
    content,
};

const SHOWN: &str = "depth";
const AXIS: &str = "depth.axis";
const LENS: &str = "lens";

/// One of the things that the view can show. All but the first two read the files when they are opened.
struct Part {
    key: &'static str,
    title: &'static str,
    applies: fn(&View) -> bool,
    content: fn(&View) -> Content,
}

const PARTS: [Part; 6] = [
    Part { key: "curves", title: "Curves", applies: |_| true, content: curves::content },
    Part {
        key: "difference",
        title: "Difference",
        applies: |view| with_layers(view).len() > 1,
        content: difference::content,
    },
    Part {
        key: "settling",
        title: "Prediction depth",
        applies: |view| any(view, StepKind::Lens),
        content: settling::content,
    },
    Part {
        key: "similarity",
        title: "Similarity",
        applies: |view| any(view, StepKind::Similarity),
        content: grids::similarity,
    },
    Part { key: "heads", title: "Heads", applies: |view| any(view, StepKind::Heads), content: grids::heads },
    Part {
        key: LENS,
        title: "Lens",
        applies: |view| view.study.members().any(|member| steps::has_tokens(view.study, member)),
        content: lens::content,
    },
];

fn content(view: &View) -> Content {
    if with_layers(view).is_empty() {
        // Only summaries, which none of the view's controls can change.
        let mut content = Content { controls: view.filter_controls(), ..curves::content(view) };
        content.cards[0].blocks.push(Block::Caption(SUMMARY_ONLY.into()));
        return content;
    }
    let parts = PARTS.iter().filter(|part| (part.applies)(view)).collect_vec();
    let asked = view.address.get(SHOWN);
    let mut content = (parts.iter().find(|part| Some(part.key) == asked).unwrap_or(&parts[0]).content)(view);
    let choices = options(SHOWN, asked, &parts.iter().map(|part| (part.key, part.title)).collect_vec());
    content.controls.insert(0, Control::Switch { label: "Show".to_owned(), choices });
    content.controls.extend(view.filter_controls());
    content
}

/// Opens one item's lens grid.
pub fn lens_of(view: &View, item: usize) -> Link {
    open(TAB.key).set(SHOWN, LENS).set(items::ITEM, view.study.group.item_address(item))
}

fn with_layers(view: &View) -> Vec<usize> {
    view.study.members().filter(|&member| has_sums(view, member)).collect()
}

fn has_sums(view: &View, member: usize) -> bool {
    view.study.group.run(member).layers.as_ref().is_some_and(|layers| !layers.signals.is_empty())
}

fn has_curves(view: &View, member: usize) -> bool {
    has_sums(view, member) || view.study.summaries(member).is_some_and(|carried| !carried.curves.is_empty())
}

fn any(view: &View, kind: StepKind) -> bool {
    view.study.members().any(|member| steps::has(view.study, member, kind))
}

fn blocks(view: &View, member: usize) -> usize {
    view.study.group.run(member).layers.as_ref().map_or(0, |layers| layers.blocks)
}

/// The baseline and the candidate, with others in the place of those that lack these steps.
fn two_runs(view: &View, kind: StepKind) -> Vec<usize> {
    let preferred = [view.cast.baseline, view.cast.candidate].into_iter().chain(view.study.members()).unique();
    preferred.filter(|&member| steps::has(view.study, member, kind)).take(2).collect()
}

fn run_menus(view: &View) -> Vec<Control> {
    let several = view.study.members().len() > 1;
    if several { vec![view.candidate_menu("Candidate"), view.baseline_menu("against")] } else { Vec::new() }
}

fn switch(view: &View, label: &str, key: &str, ways: &[(&str, &str)]) -> Control {
    Control::Switch { label: label.to_owned(), choices: options(key, view.address.get(key), ways) }
}

fn axis_switch(view: &View) -> Control {
    switch(view, "Axis", AXIS, &[("relative", "Relative depth"), ("layer", "Layer")])
}

fn averaging_switch(view: &View) -> Control {
    switch(view, "Average over", key::AVERAGING, &[("gold", "Gold choices"), ("all", "All rows")])
}

fn by_layer(view: &View) -> bool {
    view.address.get(AXIS) == Some("layer")
}

/// Where a relative depth of a model of so many blocks lies on the axis in force. A block lies between two layers.
fn position(view: &View, depth: f64, blocks: usize) -> f64 {
    if by_layer(view) { (depth * blocks as f64 * 2.0).round() / 2.0 } else { depth }
}

/// A chart over depth. They all share one cursor.
fn over_depth(view: &View, name: &str, y: Axis, series: Vec<Series>) -> Chart {
    let x = if by_layer(view) {
        let deepest = view.study.members().map(|member| blocks(view, member)).fold(1, usize::max);
        Axis::new("layer").range(0.0, deepest as f64).ticks(Ticks::Whole)
    } else {
        Axis::new("relative depth").range(0.0, 1.0)
    };
    Chart { cursor: Some(TAB.key.to_owned()), ..Chart::new(name, x, y, series) }
}

fn only(controls: Vec<Control>, finding: String, blocks: Vec<Block>) -> Content {
    Content { controls, cards: vec![Card::lead(finding, blocks)], ..Content::default() }
}
