//! A classification criterion: its confusion matrix, and each label's precision, recall and F1.

use std::fmt;

use itertools::Itertools;

use super::Sitting;
use crate::analysis::suites::{Aggregate, Classification};
use crate::order::InOrder;
use crate::report::number::{count, fixed};
use crate::report::screen::{Block, Card, Figure, Width};
use crate::report::table::{Cell, Column, Mark, Table};
use crate::report::text::{Ink, muted, strong};
use crate::run::details::Grade;
use crate::views::View;
use crate::views::amounts::{cell, count_cell};
use crate::views::trials::Pick;

/// The kind of pick. Its value is the criterion's position and the two labels, as JSON.
const CELL: &str = "confusion";
/// With more labels the matrix is too wide to read, and only its largest confusions are listed.
const MOST_LABELS: usize = 30;

/// A cell of a confusion matrix: the criterion's position, the expected label and the observed one.
pub struct Picked((usize, String, String));

impl Picked {
    pub fn of(pick: &Pick) -> Option<Self> {
        serde_json::from_str(pick.value).ok().filter(|_| pick.kind == CELL).map(Self)
    }

    pub fn holds(&self, grades: &[Grade]) -> bool {
        let (position, expected, observed) = &self.0;
        grades
            .get(*position)
            .and_then(|grade| grade.labels.as_ref())
            .is_some_and(|own| (&own.0, &own.1) == (expected, observed))
    }
}

impl fmt::Display for Picked {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Expected {}, observed {}", self.0.1, self.0.2)
    }
}

pub(super) fn cards(view: &View, sitting: &Sitting) -> Vec<Card> {
    let card = |(position, criterion): (usize, &Aggregate)| {
        let found = criterion.classification.as_ref()?;
        let metric = |name: &str| criterion.metrics.get(name).map(|&value| fixed(value, 3)).unwrap_or_default();
        let unexpected = found.labels.iter().any(|label| label.support == 0);
        let expected_only =
            unexpected.then(|| format!("{} over the expected labels", fixed(found.macro_f1_of_expected, 3)));
        let figures = vec![
            Figure::new("Accuracy", metric("accuracy"), "also micro F1"),
            Figure::new("Macro F1", metric("macro_f1"), expected_only.unwrap_or_default()),
            Figure::new("Weighted F1", metric("weighted_f1"), "by support"),
        ];
        let rows = found.labels.iter().map(|label| {
            let shares =
                [label.precision, label.recall, label.f1].map(|value| cell(Some(value), |value| fixed(value, 3)));
            std::iter::once(label.label.as_str().into()).chain(shares).chain([count_cell(label.support)]).collect()
        });
        let columns = std::iter::once(Column::words("Label"))
            .chain(["Precision", "Recall", "F1", "Support"].map(Column::numbers));
        let mut blocks = vec![Block::Figures(figures), Block::Table(confusion(view, sitting.member, position, found))];
        blocks.push(Block::Table(Table::new("Precision, recall and F1 by label", columns.collect(), rows)));
        let caption = "A label that no row expects has an F1 of 0 and pulls down the macro F1 that the gate uses.";
        blocks.extend(unexpected.then(|| Block::Caption(caption.into())));
        Some(
            Card::new(strong(sitting.criterion_name(position)) + muted(" · ") + view.label(sitting.member), blocks)
                .width(Width::Half),
        )
    };
    sitting.result.criteria.iter().enumerate().filter_map(card).collect()
}

fn confusion(view: &View, member: usize, position: usize, found: &Classification) -> Table {
    let opening = |expected: &String, observed: &String, number: usize| {
        view.picking(number, Some(member), CELL, &serde_json::json!([position, expected, observed]).to_string())
    };
    if found.labels.len() > MOST_LABELS {
        let cells = found
            .confusion
            .iter()
            .flat_map(|(expected, row)| row.iter().map(move |(observed, &number)| (expected, observed, number)));
        let largest = cells
            .filter(|(expected, observed, _)| expected != observed)
            .ordered_by_key(|cell| std::cmp::Reverse(cell.2));
        let rows = largest.take(MOST_LABELS).map(|(expected, observed, number)| {
            vec![expected.as_str().into(), observed.as_str().into(), opening(expected, observed, number)]
        });
        let columns = vec![Column::words("Expected"), Column::words("Observed"), Column::numbers("Rows")];
        return Table::new(format!("The largest confusions among {} labels", count(found.labels.len())), columns, rows);
    }
    // Labels that nothing expects come last, which keeps the diagonal straight.
    let observed =
        found.labels.iter().ordered_by_key(|label| label.support == 0).map(|label| &label.label).collect_vec();
    let rows = found.confusion.iter().map(|(expected, row)| {
        let support: usize = row.values().sum();
        let cells = observed.iter().map(|&observed| {
            let Some(&number) = row.get(observed) else { return Cell::number(0.0, muted("0")) };
            let ink = if observed == expected { Ink::Good } else { Ink::Bad };
            opening(expected, observed, number).mark(Mark::Wash { ink, strength: number as f64 / support as f64 })
        });
        std::iter::once(expected.as_str().into()).chain(cells).collect()
    });
    let columns = std::iter::once(Column::words("Expected\u{a0}↓ observed\u{a0}→"))
        .chain(observed.iter().map(|label| Column::numbers(label.as_str())));
    Table::new("Confusion matrix", columns.collect(), rows).grid()
}
