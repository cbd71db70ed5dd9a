//! The report as one document, for the terminal and for Markdown. The grouping comes before any figure.

use super::{
    Inputs, View, attempts, benchmarks, calibration, compare, cost, depth, endings, files, overview, pairing, rail,
    sampling, suites,
};
use crate::analysis::comparison::against_baseline;
use crate::report::choices::key;
use crate::report::screen::{Block, Card};
use crate::report::table::{Column, Table};
use crate::report::text::plain;

pub fn cards(inputs: Inputs) -> Vec<Card> {
    let groups = inputs.studies.lineup.groups.iter().map(|group| {
        let split = group.split.as_ref().map_or("", |split| &split.reason);
        vec![rail::title(group).into(), rail::facts(group).into(), split.into()]
    });
    let grouping = Table::new("Groups", ["Group", "Holds", "Apart because"].map(Column::words).into(), groups);
    let mut blocks = vec![Block::Paragraph(plain("Files: ") + files::tally(inputs.files, |text| text))];
    blocks.push(if grouping.rows.is_empty() { files::advice(inputs.files) } else { Block::Table(grouping) });
    let mut cards = vec![Card::lead(rail::summary(inputs), blocks)];
    cards.extend(files::left_out(inputs));
    cards.extend(super::tables::printed(inputs));
    cards.extend(benchmarks::printed(inputs));
    for study in inputs.studies.on(inputs.address.get(key::BENCHMARK)) {
        let view = View::new(inputs, study);
        let mut lead = overview::standings(&view);
        lead.blocks.insert(0, Block::Paragraph(std::mem::replace(&mut lead.title, rail::title(&study.group).into())));
        let comparisons = against_baseline(study, &view.cast);
        let named = comparisons.iter().filter(|comparison| {
            comparison.candidate == view.cast.candidate && (comparisons.len() == 1 || view.cast.candidate_chosen)
        });
        let tolerances = named.filter(|comparison| comparison.contrast.shown.items > 0);
        lead.blocks.extend(tolerances.map(|comparison| {
            Block::Paragraph(
                plain(format!("{}: ", view.name(comparison.candidate)))
                    + compare::tolerance_sentence(&view, comparison),
            )
        }));
        cards.push(lead);
        let agents = attempts::printed(&view).into_iter().chain(cost::printed(&view)).chain(suites::printed(&view));
        cards.extend(agents.map(on_one_line));
        cards.extend(
            [
                pairing::printed(&view),
                calibration::printed(&view),
                depth::printed(&view),
                endings::printed(&view),
                sampling::printed(&view),
                overview::settings(&view, &study.members().collect::<Vec<_>>()),
            ]
            .into_iter()
            .flatten(),
        );
    }
    cards
}

/// A printed cell has no second line, so what the page shows there goes in brackets.
fn on_one_line(mut card: Card) -> Card {
    let tables =
        card.blocks.iter_mut().filter_map(|block| if let Block::Table(table) = block { Some(table) } else { None });
    for cell in tables.flat_map(|table| table.rows.iter_mut().flatten()).filter(|cell| !cell.detail.is_empty()) {
        cell.detail = plain("(") + std::mem::take(&mut cell.detail) + ")";
    }
    card
}
