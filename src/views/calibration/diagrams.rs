//! The reliability diagram, and the histogram of confidence.

use itertools::Itertools;

use super::{Shown, worst};
use crate::analysis::calibration::BINS;
use crate::report::chart::{Axis, Chart, Guide, Height, Point, Series, Shape};
use crate::report::number::counted;
use crate::report::screen::Block;
use crate::stats::calibration::{Bin, Binning};
use crate::stats::interval::band;
use crate::views::View;
use crate::views::diagnosis::{MOST_BANDS, percent};

const HISTOGRAM_BINS: usize = 20;
/// With fewer items in a bin, the line shows mostly chance.
const FEWEST_IN_A_BIN: usize = 25;

/// How many bins of equal mass are drawn unless the reader chooses. The ECE keeps its own.
pub fn usual_bins(runs: &[Shown]) -> usize {
    let items = runs.iter().map(|run| run.figures.items()).max().unwrap_or(0);
    if items < BINS * FEWEST_IN_A_BIN { BINS / 2 } else { BINS }
}

/// Of a crowd, only the best run, the baseline, the worst calibrated and `focus`, with a caption that says so.
pub fn of_few(view: &View, runs: &[Shown], focus: Option<usize>, binning: Binning) -> Vec<Block> {
    if runs.len() <= MOST_BANDS {
        return vec![Block::Chart(diagram(view, runs, binning))];
    }
    let notable = [runs.first(), worst(runs)].into_iter().flatten().map(|run| run.member);
    let notable = notable.chain([view.cast.baseline]).chain(focus).collect_vec();
    let few = runs.iter().filter(|run| notable.contains(&run.member)).copied().collect_vec();
    let caption = format!("Of {} runs, only the best, the baseline and those named above are drawn.", runs.len());
    vec![Block::Chart(diagram(view, &few, binning)), Block::Caption(caption.into())]
}

pub fn unit_square(name: &str, series: Vec<Series>) -> Chart {
    let chart =
        Chart::new(name, Axis::new("confidence").range(0.0, 1.0), Axis::new("accuracy").range(0.0, 1.0), series);
    Chart { guides: vec![Guide::Diagonal], ..chart }
}

pub fn diagram(view: &View, runs: &[Shown], binning: Binning) -> Chart {
    let series = runs.iter().map(|run| {
        let point = |bin: Bin| {
            let squares = bin.count as f64 * bin.accuracy * (1.0 - bin.accuracy);
            Point {
                y_ends: band(bin.count, bin.accuracy, squares, (0.0, 1.0), Some((0.0, 1.0)))
                    .filter(|_| runs.len() <= MOST_BANDS),
                note: counted(bin.count, "item"),
                link: (!run.figures.is_summary()).then(|| run.items(view, bin.low, bin.high)),
                ..Point::at(bin.confidence, bin.accuracy)
            }
        };
        Series::new(
            view.name(run.member),
            view.ink(run.member),
            Shape::LineWithDots,
            run.figures.binned(binning).into_iter().map(point),
        )
    });
    unit_square("Reliability diagram", series.collect())
}

pub fn histogram(view: &View, run: &Shown) -> Chart {
    let width = 1.0 / HISTOGRAM_BINS as f64;
    let bar = |bin: Bin| {
        let left = (bin.confidence / width + 1e-9).floor().min(HISTOGRAM_BINS as f64 - 1.0) * width;
        Point {
            x_ends: Some((left, left + width)),
            note: format!("{} right", percent(bin.accuracy)),
            link: Some(run.items(view, bin.low, bin.high)),
            ..Point::at(left + width / 2.0, bin.count as f64)
        }
    };
    let bars = run.figures.binned(Binning::EqualWidth(HISTOGRAM_BINS)).into_iter().map(bar);
    let series = Series::new("", view.ink(run.member), Shape::Bars, bars);
    let x = Axis::new("confidence").range(0.0, 1.0);
    Chart { height: Height::Short, ..Chart::new("Histogram of confidence", x, Axis::new("items"), vec![series]) }
}
