//! Does confidence mean anything?

use itertools::Itertools;

use super::wording::MISSING;
use super::{Content, Tab, View, items, open};
use crate::analysis::calibration::{self, BINS, Calibration};
use crate::analysis::standings;
use crate::report::chart::{Axis, Chart, Guide, Point, Series, Shape};
use crate::report::choices::key;
use crate::report::number::{count, counted, fixed, signed};
use crate::report::screen::{Block, Card, Width};
use crate::report::table::{Cell, Column, Mark, Scale, Table};
use crate::report::text::{Ink, muted, plain, strong};
use crate::stats::calibration::Bin;
use crate::stats::interval::band;

pub const TAB: Tab = Tab {
    key: "calibration",
    title: "Calibration",
    applies: |view| view.study.members().any(|member| calibration::applies(view.study, member)),
    needs: "the log-likelihoods of multiple choices",
    content,
};

/// With more runs than this, bands would hide the lines.
const MOST_BANDS: usize = 6;

fn measured(view: &View) -> Vec<(usize, Calibration)> {
    standings::order(view.study)
        .into_iter()
        .filter_map(|member| Some((member, Option::clone(&calibration::of(view.study, member))?)))
        .collect()
}

fn content(view: &View) -> Content {
    let runs = measured(view);
    let method = format!(
        "Confidence is the softmax of the choices' log-likelihoods, at its largest. ECE is the mean gap between confidence and accuracy over {BINS} bins of equal mass. \
         The noise floor is the ECE that a perfectly calibrated model would show on these items; a run is called miscalibrated only if its interval stays above 0. \
         Brier is summed over all choices, and also rewards accuracy."
    );
    let reading = "Points below the diagonal are overconfident. A point opens its items.";
    let diagram =
        Card::new("Reliability diagram", vec![Block::Chart(diagram(view, &runs)), Block::Caption(reading.into())]);
    let figures = Card::new(
        "By run",
        vec![
            Block::Table(table(view, &runs)),
            Block::Fold { title: "Method".to_owned(), blocks: vec![Block::Paragraph(method.into())] },
        ],
    );
    let lead = Card {
        lead: true,
        title: finding(view, &runs)
            .map_or("No item with a confidence passes the filter.".to_owned(), |finding| finding + ".")
            .into(),
        ..diagram
    };
    Content { controls: view.filter_controls(), cards: vec![lead, figures], ..Content::default() }
}

pub fn preview(view: &View) -> Option<Card> {
    let runs = measured(view);
    let title = strong("Calibration").link(open(TAB.key)) + muted(format!(" · {}", finding(view, &runs)?));
    Some(Card::new(title, vec![Block::Chart(diagram(view, &runs))]).width(Width::Half))
}

pub fn printed(view: &View) -> Option<Card> {
    let runs = measured(view);
    Some(Card::new(format!("Calibration: {}", finding(view, &runs)?), vec![Block::Table(table(view, &runs))]))
}

fn finding(view: &View, runs: &[(usize, Calibration)]) -> Option<String> {
    let (_, first) = runs.first()?;
    let worst = runs.iter().filter(|(_, run)| run.is_miscalibrated()).max_by(|a, b| a.1.ece.total_cmp(&b.1.ece));
    Some(match worst {
        None => format!(
            "{} clearly miscalibrated on {}",
            if runs.len() == 1 { "Not" } else { "No run is" },
            counted(first.items, "item")
        ),
        // Gaps of both signs cancel in the mean.
        Some((member, run)) if run.overconfidence().abs() < run.ece / 2.0 => {
            format!("{}'s confidence is off by {:.0} points", view.name(*member), run.ece * 100.0)
        }
        Some((member, run)) => {
            let gap = run.overconfidence() * 100.0;
            format!(
                "{} is {} points {}confident",
                view.name(*member),
                fixed(gap.abs(), usize::from(gap.abs() < 9.5)),
                if gap > 0.0 { "over" } else { "under" }
            )
        }
    })
}

fn diagram(view: &View, runs: &[(usize, Calibration)]) -> Chart {
    let series = runs.iter().map(|(member, run)| {
        let point = |bin: &Bin| {
            let list = |name: &str| format!("{}{name}", key::LIST);
            let link = open(items::TAB.key).set(list(key::SUBJECT), view.name(*member));
            let squares = bin.count as f64 * bin.accuracy * (1.0 - bin.accuracy);
            Point {
                y_ends: band(bin.count, bin.accuracy, squares, (0.0, 1.0), Some((0.0, 1.0)))
                    .filter(|_| runs.len() <= MOST_BANDS),
                note: counted(bin.count, "item"),
                link: Some(
                    link.set(list(key::CONFIDENCE[0]), bin.low.to_string())
                        .set(list(key::CONFIDENCE[1]), bin.high.to_string()),
                ),
                ..Point::at(bin.confidence, bin.accuracy)
            }
        };
        Series::new(view.name(*member), view.ink(*member), Shape::LineWithDots, run.bins.iter().map(point))
    });
    let chart = Chart::new(
        "Reliability diagram",
        Axis::new("confidence").range(0.0, 1.0),
        Axis::new("accuracy").range(0.0, 1.0),
        series.collect(),
    );
    Chart { guides: vec![Guide::Diagonal], ..chart }
}

fn table(view: &View, runs: &[(usize, Calibration)]) -> Table {
    let figure = |value: f64| Cell::number(value, fixed(value, 3));
    let percent = |value: f64| Cell::number(value, fixed(value * 100.0, 1));
    let rows = runs.iter().map(|(member, run)| {
        let ends = (run.uncertainty.lower, run.uncertainty.upper);
        let items = Cell::number(run.items as f64, count(run.items));
        vec![
            view.label(*member).into(),
            if run.missing > 0 { items.detail(muted(format!("{} without", count(run.missing)))) } else { items },
            percent(run.accuracy),
            percent(run.mean_confidence),
            Cell::number(run.overconfidence(), signed(run.overconfidence() * 100.0, 1)),
            Cell::number(
                run.ece,
                strong(fixed(run.ece, 3)).hint(&format!("{} with bins of equal width", fixed(run.ece_equal_width, 3))),
            ),
            Cell::number(run.ece, format!("[{}, {}]", fixed(ends.0, 3), fixed(ends.1, 3))).mark(Mark::Interval {
                value: run.ece,
                ends: Some(ends),
                ink: view.ink(*member),
            }),
            figure(run.uncertainty.noise_floor),
            run.brier.map_or_else(|| muted(MISSING).hint("Some items have no known gold choice").into(), figure),
            if run.is_miscalibrated() { strong("miscalibrated").ink(Ink::Bad) } else { plain("within noise") }.into(),
        ]
    });
    let mut columns = vec![Column::words("Run")];
    columns.extend(["Items", "Accuracy, %", "Confidence, %", "Overconfidence", "ECE"].map(Column::numbers));
    columns.push(Column::plot(
        "95% interval",
        Scale::around(runs.iter().map(|(_, run)| run.uncertainty.upper), Some(0.0)),
    ));
    columns.extend([Column::numbers("Noise floor"), Column::numbers("Brier"), Column::words("Verdict")]);
    Table::new("Calibration", columns, rows.collect_vec())
}
