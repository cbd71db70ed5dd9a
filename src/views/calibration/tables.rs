//! The runs' calibration side by side.

use itertools::Itertools;

use super::Shown;
use crate::analysis::calibration::{self, Channel};
use crate::analysis::comparison::Duel;
use crate::report::number::{count, fixed, signed};
use crate::report::screen::{Block, Card};
use crate::report::table::{Cell, Column, Mark, Scale, Table};
use crate::report::text::{Ink, muted, plain, strong};
use crate::stats::calibration::{Binning, ece};
use crate::views::View;
use crate::views::diagnosis::percent_cell;
use crate::views::wording::{self, MISSING, allowing_for, opening};

fn figure(value: impl Into<Option<f64>>) -> Cell {
    value.into().map_or_else(|| muted(MISSING).into(), |value| Cell::number(value, fixed(value, 3)))
}

pub fn summary(view: &View, runs: &[Shown]) -> Table {
    let rows = runs.iter().map(|shown @ Shown { member, figures: run, .. }| {
        let ends = (run.uncertainty.lower, run.uncertainty.upper);
        let items = opening(run.items(), shown.items(view, 0.0, 1.0));
        let interval = Mark::Interval { value: run.ece, ends: Some(ends), ink: view.ink(*member) };
        vec![
            view.label(*member).into(),
            if run.missing > 0 { items.detail(muted(format!("({} without)", count(run.missing)))) } else { items },
            percent_cell(run.accuracy),
            percent_cell(run.mean_confidence),
            Cell::number(run.overconfidence(), signed(run.overconfidence() * 100.0, 1)),
            Cell::number(run.ece, strong(fixed(run.ece, 3))),
            Cell::number(run.ece, format!("[{}, {}]", fixed(ends.0, 3), fixed(ends.1, 3))).mark(interval),
            figure(run.uncertainty.noise_floor),
            if run.is_miscalibrated() { strong("miscalibrated").ink(Ink::Bad) } else { plain("within noise") }.into(),
        ]
    });
    let mut columns = vec![Column::words("Run")];
    columns.extend(["Items", "Accuracy, %", "Confidence, %", "Overconfidence", "ECE"].map(Column::numbers));
    columns.push(Column::plot(
        "95% interval",
        Scale::around(runs.iter().map(|run| run.figures.uncertainty.upper), Some(0.0)),
    ));
    columns.extend([Column::numbers("Noise floor"), Column::words("Verdict")]);
    Table::new("Calibration", columns, rows)
}

pub fn scores(view: &View, runs: &[Shown], binning: Option<Binning>) -> Table {
    // The default bins have their ECE in the summary, so other tools' default stands here.
    let binning =
        binning.filter(|&chosen| chosen != Binning::default()).unwrap_or(Binning::EqualWidth(calibration::BINS));
    let has_choices = runs.iter().any(|run| run.channel == Channel::Choices);
    let rows = runs.iter().filter_map(|run| {
        let scores = calibration::scores(view.study, run.member, run.channel);
        let scores = Option::as_ref(&scores)?;
        let parts = [scores.parts.reliability, scores.parts.resolution, scores.parts.uncertainty];
        let mut row = vec![view.label(run.member).into(), figure(run.figures.brier_top)];
        row.extend(parts.map(figure));
        row.extend(has_choices.then(|| figure(run.figures.brier)));
        row.extend([figure(scores.log_loss), figure(scores.auroc), figure(ece(&run.figures.binned(binning)))]);
        Some(row)
    });
    let binned = match binning {
        Binning::EqualMass(bins) => format!("ECE, {bins} bins of equal mass"),
        Binning::EqualWidth(bins) => format!("ECE, {bins} bins of equal width"),
    };
    let mut columns = vec![Column::words("Run")];
    columns
        .extend(["Brier", "=\u{a0}miscalibration", "−\u{a0}discrimination", "+\u{a0}uncertainty"].map(Column::numbers));
    columns.extend(has_choices.then(|| Column::numbers("Brier over all choices")));
    columns.extend(["Log loss", "AUROC", &binned].map(Column::numbers));
    Table::new("Scores of confidence", columns, rows).abridged()
}

/// Each other run's Brier score against the baseline's.
pub fn paired(view: &View, runs: &[Shown]) -> Option<Card> {
    let (study, baseline) = (view.study, view.cast.baseline);
    let others = runs.iter().filter(|run| run.member != baseline).filter_map(|run| {
        let (estimate, items) =
            (*calibration::brier_difference(Duel { study, baseline, candidate: run.member }, run.channel))?;
        Some((run.member, estimate, items))
    });
    let others = Some(others.collect_vec()).filter(|others| !others.is_empty())?;
    let (verdicts, tests) =
        calibration::brier_verdicts(others.iter().map(|&(_, estimate, items)| (estimate, items)), view.cast.basis);
    let rows = others.iter().zip(verdicts).map(|(&(member, estimate, items), verdict)| {
        let ends = estimate
            .interval
            .map_or(MISSING.to_owned(), |(low, high)| format!("[{}, {}]", signed(low, 3), signed(high, 3)));
        vec![
            view.label(member).into(),
            Cell::number(items as f64, count(items)),
            Cell::number(estimate.value, signed(estimate.value, 3)),
            Cell::number(estimate.value, ends).mark(Mark::Interval {
                value: estimate.value,
                ends: estimate.interval,
                ink: view.ink(member),
            }),
            wording::verdict(verdict).into(),
        ]
    });
    let ends = others.iter().filter_map(|(_, estimate, _)| estimate.interval).flat_map(|(low, high)| [low, high]);
    let columns = vec![
        Column::words("Run"),
        Column::numbers("Items"),
        Column::numbers("Difference"),
        Column::plot("95% interval", Scale::around(ends, Some(0.0))),
        Column::words("Verdict"),
    ];
    let caption = format!(
        "Paired by item{}. Lower is better. Brier also rewards accuracy, so a better score need not mean better calibration.",
        allowing_for(tests)
    );
    let mut blocks = vec![Block::Controls(vec![view.baseline_menu("Baseline")])];
    blocks.extend([
        Block::Table(Table::new("Paired Brier scores", columns, rows).abridged()),
        Block::Caption(caption.into()),
    ]);
    Some(Card::new(strong("Brier score") + muted(format!(" · against {}", view.name(baseline))), blocks))
}
