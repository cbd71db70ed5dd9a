//! Forest plots of the difference within the slices of a tag.

use itertools::Itertools;

use crate::analysis::comparison::{FEWEST_UNITS, Finding, Verdict};
use crate::analysis::filter::Outcome;
use crate::analysis::slices::{self, Slice};
use crate::order::InOrder;
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::{counted, p_value};
use crate::report::screen::{Block, Card, Choice, Control};
use crate::report::table::{Cell, Column, Scale, Table};
use crate::report::text::{Ink, muted, plain, strong};
use crate::run::measure::PROMPT_LENGTH;
use crate::views::View;
use crate::views::controls::slice;
use crate::views::wording::{self, MISSING, allowing_for, opening};

/// Holds the tag whose slices are shown.
const BY: &str = "by";
/// Tags that say little about what an item asks, and are shown first only if there is no other.
const INCIDENTAL: [&str; 5] = ["answer", "answerKey", "gold", "label", PROMPT_LENGTH];
const MOST_REGRESSIONS: usize = 8;
/// A longer forest is folded after its worst slices.
const MOST_UNFOLDED: usize = 15;

pub fn cards(view: &View) -> Vec<Card> {
    let slices = slices::of(view.duel());
    let tags = slices.all.iter().map(|slice| slice.tag.as_str()).dedup().collect_vec();
    let usual = tags.iter().find_or_first(|tag| !INCIDENTAL.contains(tag));
    let Some(&tag) = tags.iter().find(|&&tag| Some(tag) == view.address.get(BY)).or(usual) else {
        return Vec::new();
    };
    let gain = |slice: &Slice| {
        slice.contrast.shown.difference.map_or(f64::INFINITY, |difference| view.study.yardstick.gain(difference))
    };
    let shown = slices
        .all
        .iter()
        .filter(|slice| slice.tag == tag)
        .ordered_by(|a, b| gain(a).total_cmp(&gain(b)))
        .map(|slice| (slice, slice.finding))
        .collect_vec();
    let differing =
        shown.iter().filter(|(_, finding)| [Verdict::Better, Verdict::Worse].contains(&finding.verdict)).count();
    let title = strong(format!("By {tag}"))
        + muted(format!(" · {differing} of {} differ{}", shown.len(), allowing_for(shown[0].1.family)));

    let choices = tags.iter().map(|&name| Choice::new(name, Link::to(BY, name), name == tag)).collect();
    let mut controls: Vec<Control> =
        (tags.len() > 1).then(|| Control::Menu { label: "Tag".to_owned(), choices }).into_iter().collect();
    let all_key = format!("{}slices", key::LIST);
    let folded = shown.len() > MOST_UNFOLDED + 5 && view.address.get(&all_key).is_none();
    controls.extend(folded.then(|| format!("Show all {}", shown.len())).map(|face| Control::Button {
        label: face.clone(),
        face,
        link: Link::to(all_key, "all"),
    }));
    let mut blocks: Vec<Block> = (!controls.is_empty()).then_some(Block::Controls(controls)).into_iter().collect();
    blocks.push(forest(
        view,
        &format!("Slices by {tag}"),
        &shown[..if folded { MOST_UNFOLDED } else { shown.len() }],
        false,
    ));
    let extent = if folded {
        format!("These are the {MOST_UNFOLDED} slices where the candidate fares worst. ")
    } else {
        String::new()
    };
    blocks.push(Block::Caption(
        format!(
            "{extent}A slice's name filters the whole report. Slices of fewer than {FEWEST_UNITS} units get no verdict."
        )
        .into(),
    ));

    let regressions = slices
        .regressions
        .iter()
        .take(MOST_REGRESSIONS)
        .map(|&(index, finding)| (&slices.all[index], finding))
        .collect_vec();
    let summary = format!(
        " · {} worse across all {}{}",
        counted(slices.regressions.len(), "slice"),
        counted(tags.len(), "tag"),
        allowing_for(slices.tested)
    );
    let clearest = (!regressions.is_empty() && tags.len() > 1).then(|| {
        Card::new(
            strong("Clearest regressions") + muted(summary),
            vec![forest(view, "Clearest regressions", &regressions, true)],
        )
    });
    clearest.into_iter().chain([Card::new(title, blocks)]).collect()
}

fn forest(view: &View, name: &str, slices: &[(&Slice, Finding)], with_tag: bool) -> Block {
    let units = view.units;
    let ends =
        slices.iter().filter_map(|(slice, _)| slice.contrast.shown.interval()).flat_map(|(low, high)| [low, high]);
    let values = slices.iter().filter_map(|(slice, _)| slice.contrast.shown.difference);
    let mut columns = vec![Column::words("Slice"), Column::numbers("Items")];
    columns.extend([view.cast.baseline, view.cast.candidate].map(|member| Column::numbers(view.label(member))));
    columns.push(Column::numbers(units.gap_title("Difference")));
    columns
        .push(Column::plot("95% interval", Scale::around(ends.chain(values).map(|end| end * units.factor), Some(0.0))));
    columns.extend([Column::numbers("Adjusted p"), Column::words("Verdict")]);
    let rows = slices.iter().map(|&(Slice { tag, value, contrast, .. }, finding)| {
        let paired = &contrast.shown;
        let label = if with_tag { muted(format!("{tag}: ")) } else { plain("") }
            + plain(value).link(slice(Link::default(), key::FILTER, tag, value));
        let ink = Some(wording::verdict_ink(finding.verdict)).filter(|&ink| ink != Ink::Plain).unwrap_or(Ink::Muted);
        vec![
            label.into(),
            opening(paired.items, slice(view.items(Outcome::Paired), key::LIST, tag, value)),
            units.score_cell(paired.means.map(|means| means.0)),
            units.score_cell(paired.means.map(|means| means.1)),
            paired
                .difference
                .map_or_else(|| muted(MISSING).into(), |difference| Cell::number(difference, units.gap(difference))),
            units.whiskers(paired.difference, paired.interval(), ink, units.difference(paired).text.to_string()),
            finding.p_adjusted.map_or_else(|| muted(MISSING).into(), |p| Cell::number(p, p_value(p))),
            wording::verdict(finding.verdict).into(),
        ]
    });
    Block::Table(Table::new(name, columns, rows))
}
