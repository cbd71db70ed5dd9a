//! One run's confidence: its curve, what rescaling or abstaining would give, and its worst mistakes.

use itertools::Itertools;

use super::Shown;
use super::diagrams::unit_square;
use crate::analysis::calibration::{self, Rescaled};
use crate::analysis::conduct::Conduct;
use crate::order::InOrder;
use crate::report::chart::{Axis, Chart, Handle, Point, Series, Shape};
use crate::report::choices::key;
use crate::report::number::{brief, count, counted, fixed};
use crate::report::screen::{Block, Card, Figure, Width};
use crate::report::table::{Column, Table};
use crate::report::text::{Ink, Text, muted, plain, strong};
use crate::stats::calibration::{Bin, CoveragePoint, IsotonicPoint, ece};
use crate::views::controls::number_field;
use crate::views::diagnosis::{percent, percent_cell};
use crate::views::wording::MISSING;
use crate::views::{View, items};

/// Holds the share of items that are answered, in percent.
const COVERAGE: &str = "coverage";
const DEFAULT_COVERAGE: f64 = 70.0;
/// A wrong answer with this confidence or more is confidently wrong.
const CONFIDENT: f64 = 0.8;
/// A temperature above this leaves nothing of the confidence.
const FLATTENING: f64 = 100.0;
const MOST_MISTAKES: usize = 10;

fn title(name: &str, finding: String) -> Text {
    strong(name) + muted(format!(" · {finding}"))
}

pub fn figures(view: &View, run: &Shown, histogram: Chart) -> Card {
    let (own, uncertainty) = (run.figures, run.figures.uncertainty);
    let auroc = calibration::scores(view.study, run.member, run.channel).iter().find_map(|scores| scores.auroc);
    let interval = format!("95% from {} to {}", fixed(uncertainty.lower, 3), fixed(uncertainty.upper, 3));
    let figures = vec![
        Figure::new("Confidence", percent(own.mean_confidence), "on average"),
        Figure::new("Accuracy", percent(own.accuracy), format!("on {}", counted(own.items(), "item"))),
        Figure::new("ECE", fixed(own.ece, 3), interval),
        Figure::new("Noise floor", fixed(uncertainty.noise_floor, 3), "if it were calibrated"),
        Figure::new("AUROC", auroc.map_or(MISSING.to_owned(), |auroc| fixed(auroc, 3)), "0.5 is chance"),
        Figure::new("Left out", count(own.missing), "no confidence or no verdict"),
    ];
    Card::new(view.label(run.member), vec![Block::Figures(figures), Block::Chart(histogram)]).width(Width::Third)
}

pub fn curves(view: &View, run: &Shown) -> Vec<Card> {
    let closeup = calibration::closeup(view.study, run.member, run.channel);
    let Some(closeup) = closeup.as_ref() else { return Vec::new() };
    let rescaled = closeup.rescaled.as_ref().map(|rescaled| temperature(view, run, rescaled));
    std::iter::once(isotonic(view, run, &closeup.isotonic)).chain(rescaled).collect()
}

fn isotonic(view: &View, run: &Shown, points: &[IsotonicPoint]) -> Card {
    let fitted =
        points.iter().map(|at| Point { note: counted(at.count, "item"), ..Point::at(at.confidence, at.accuracy) });
    let calibrated = points.iter().map(|at| Point { y_ends: Some(at.band), ..Point::at(at.confidence, at.confidence) });
    let series = vec![
        Series::new("if calibrated", Ink::Muted, Shape::Dashed, calibrated),
        Series::new(view.name(run.member), view.ink(run.member), Shape::Line, fitted),
    ];
    let outside: usize =
        points.iter().filter(|at| !(at.band.0..=at.band.1).contains(&at.accuracy)).map(|at| at.count).sum();
    let finding = format!("outside the band for {} of items", percent(outside as f64 / run.figures.items() as f64));
    let caption = "The rising curve that fits best, with no bins to choose. At any one point, a calibrated model's curve lies in the band 95 times in 100.";
    let blocks = vec![Block::Chart(unit_square("Isotonic curve", series)), Block::Caption(caption.into())];
    Card::new(title("Isotonic curve", finding), blocks).width(Width::Half)
}

fn temperature(view: &View, run: &Shown, rescaled: &Rescaled) -> Card {
    let point = |bin: &Bin| Point { note: counted(bin.count, "item"), ..Point::at(bin.confidence, bin.accuracy) };
    let series = vec![
        Series::new("as it is", Ink::Muted, Shape::Dashed, run.figures.bins.iter().map(point)),
        Series::new("rescaled", view.ink(run.member), Shape::LineWithDots, rescaled.bins.iter().map(point)),
    ];
    let change = |before: f64, after: f64| format!("from {} to {}", fixed(before, 3), fixed(after, 3));
    let log_loss = calibration::scores(view.study, run.member, run.channel)
        .iter()
        .map(|scores| change(scores.log_loss, rescaled.log_loss))
        .join("");
    let caption = format!(
        "At a temperature of {}, Brier goes {} and log loss {log_loss}. The answers, and so the accuracy, stay the same.{}",
        brief(rescaled.temperature),
        change(run.figures.brier_top, rescaled.brier),
        if rescaled.temperature > FLATTENING {
            " So high a temperature gives all items about the same confidence."
        } else {
            ""
        }
    );
    let blocks = vec![
        Block::Chart(unit_square("Reliability after temperature scaling", series)),
        Block::Caption(caption.into()),
    ];
    let finding = format!("ECE would go {}", change(run.figures.ece, ece(&rescaled.bins)));
    Card::new(title("Temperature scaling", finding), blocks).width(Width::Half)
}

/// What answering only the most confident items gives.
pub fn coverage(view: &View, runs: &[Shown], focus: &Shown) -> Option<Card> {
    let asked = view.address.get(COVERAGE).and_then(|share| share.parse().ok()).filter(|share: &f64| share.is_finite());
    let distance = |at: &&CoveragePoint| (at.coverage * 100.0 - asked.unwrap_or(DEFAULT_COVERAGE)).abs();
    let scores = |run: &Shown| calibration::scores(view.study, run.member, run.channel);
    let chosen = *Option::as_ref(&scores(focus))?.coverage.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    let point = |at: &CoveragePoint| Point {
        note: format!("confidence from {}", fixed(at.threshold, 3)),
        ..Point::at(at.coverage * 100.0, (1.0 - at.accuracy) * 100.0)
    };
    let line = |run: &Shown| {
        Series::new(
            view.name(run.member),
            view.ink(run.member),
            Shape::Line,
            scores(run).iter().flat_map(|scores| &scores.coverage).map(point),
        )
    };
    let (x, y) = (Axis::new("items answered, %").range(0.0, 100.0), Axis::new("wrong among them, %"));
    let chart = Chart {
        handle: Some(Handle { key: COVERAGE.to_owned(), x: chosen.coverage * 100.0 }),
        ..Chart::new("Risk against coverage", x, y, runs.iter().map(line).collect())
    };
    let finding = format!(
        "{} can answer {} of items at {} accuracy",
        view.name(focus.member),
        percent(chosen.coverage),
        percent(chosen.accuracy)
    );
    let caption = plain("That is ")
        + plain(counted(chosen.answered, "item")).link(focus.items(view, chosen.threshold, 1.0))
        + format!(
            ", at a confidence of {} or more. Drag the line to move the threshold. One picked here will do a little worse on new items.",
            fixed(chosen.threshold, 3)
        );
    let field = number_field("Answer", COVERAGE, Some((chosen.coverage * 100.0).round()), 1.0, "% of items");
    let blocks = vec![Block::Chart(chart), Block::Controls(vec![field]), Block::Caption(caption)];
    Some(Card::new(title("Abstaining", finding), blocks))
}

pub fn confidently_wrong(view: &View, run: &Shown) -> Option<Card> {
    let mistakes = run.figures.claims.iter().filter(|claim| !claim.right && claim.confidence >= CONFIDENT);
    let mistakes = mistakes.ordered_by(|a, b| b.confidence.total_cmp(&a.confidence)).collect_vec();
    let shown = mistakes.iter().take(MOST_MISTAKES).map(|claim| claim.item).collect_vec();
    let all = view.did(run.items(view, CONFIDENT, 1.0), key::LIST, run.member, Conduct::Wrong);
    let rows = mistakes.iter().zip(items::excerpts(view, &shown)).map(|(claim, question)| {
        let group = &view.study.group;
        let link = all.clone().set(items::ITEM, group.item_address(claim.item));
        vec![plain(group.key(claim.item)).link(link).into(), question.into(), percent_cell(claim.confidence)]
    });
    let columns = vec![Column::words("Item"), Column::words("Question"), Column::numbers("Confidence, %")];
    let table = Table::new("Confidently wrong", columns, rows);
    let title = title("Confidently wrong", format!("{} misses ", view.name(run.member)))
        + plain(counted(mistakes.len(), "item")).link(all)
        + muted(format!(" at {} or more", percent(CONFIDENT)));
    (!mistakes.is_empty()).then(|| Card::new(title, vec![Block::Table(table)]))
}
