//! Does confidence mean anything?

mod closeup;
mod diagrams;
mod tables;

use std::rc::Rc;

use itertools::Itertools;

use super::controls::{number_field, options};
use super::diagnosis::{self, MOST_BANDS, percent};
use super::{Content, Tab, View, items, open, wording};
use crate::analysis::calibration::{self, Calibration, Channel, FEWEST_ITEMS};
use crate::analysis::standings;
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::{count, counted, fixed};
use crate::report::screen::{Block, Card, Choice, Control, Width};
use crate::report::text::{muted, strong};
use crate::run::generation::{Topic, read, recorded};
use crate::run::measure;
use crate::stats::calibration::Binning;

pub const TAB: Tab = Tab {
    key: "calibration",
    title: "Calibration",
    applies: |view| channels(view).next().is_some(),
    needs: "log-probabilities or a stated confidence",
    content,
};

const BIN_COUNT: &str = "bins";
const BINNING: &str = "binning";
const DRAWN: &str = "drawn";
const MOST_BINS: usize = 100;
/// Items with a confidence are a distorted sample if their accuracy is this far from that of all items.
const DISTORTION: f64 = 0.05;

const METHOD: [&str; 4] = [
    "From choices, confidence is the largest of the softmax of their log-likelihoods. From log-probabilities, it is the exponential of the mean over the output's tokens. \
     A stated confidence is the one in the file, or else the last that the text names. An item counts once, by its first trial that has a confidence and a verdict, and items are not weighted.",
    "ECE is the mean gap between confidence and accuracy over ten bins of equal mass. The noise floor is the ECE that a perfectly calibrated model would show on these items; \
     a run is called miscalibrated only if its interval stays above 0.",
    "Brier is the mean squared gap between confidence and right or wrong, and also rewards accuracy. It equals miscalibration less discrimination plus uncertainty, by the isotonic fit. \
     AUROC is the chance that a right answer has more confidence than a wrong one.",
    "Temperature scaling is cross-fitted in five folds: each item is rescaled by a temperature that was fitted without it.",
];

/// One run on the channel that is shown.
#[derive(Clone, Copy)]
struct Shown<'a> {
    member: usize,
    channel: Channel,
    figures: &'a Calibration,
}

impl Shown<'_> {
    /// Opens the items whose confidence lies between two ends.
    fn items(&self, view: &View, low: f64, high: f64) -> Link {
        let pairs = [
            (key::SUBJECT, view.name(self.member).to_owned()),
            (key::CHANNEL, self.channel.key().to_owned()),
            (key::CONFIDENCE[0], low.to_string()),
            (key::CONFIDENCE[1], high.to_string()),
        ];
        pairs
            .into_iter()
            .fold(open(items::TAB.key), |link, (name, value)| link.set(format!("{}{name}", key::LIST), value))
    }
}

/// Every run's figures on one channel, the best run first.
struct Measured(Channel, Vec<(usize, Rc<Option<Calibration>>)>);

impl Measured {
    fn of(view: &View, channel: Channel) -> Self {
        let figures = |member| (member, calibration::of(view.study, member, channel));
        Self(channel, standings::order(view.study).into_iter().map(figures).collect())
    }

    fn runs(&self) -> Vec<Shown<'_>> {
        let shown = self.1.iter().filter_map(|(member, figures)| Some((*member, Option::as_ref(figures)?)));
        shown.map(|(member, figures)| Shown { member, channel: self.0, figures }).collect()
    }
}

/// Those that some run has.
fn channels<'a>(view: &'a View) -> impl Iterator<Item = Channel> + 'a {
    Channel::ALL.into_iter().filter(|channel| view.study.members().any(|member| channel.applies(view.study, member)))
}

fn channel(view: &View) -> Option<Channel> {
    channels(view).find_or_first(|channel| Some(channel.key()) == view.address.get(key::CHANNEL))
}

fn content(view: &View) -> Content {
    let channel = channel(view).unwrap_or_default();
    let measured = Measured::of(view, channel);
    let runs = measured.runs();
    let bins = view.address.get(BIN_COUNT).and_then(|bins| bins.parse::<f64>().ok());
    let bins = bins.map_or(diagrams::usual_bins(&runs), |bins| (bins as usize).clamp(2, MOST_BINS));
    let by_width = view.address.get(BINNING) == Some("width");
    let binning = if by_width { Binning::EqualWidth(bins) } else { Binning::EqualMass(bins) };

    let choice = |own: Channel| Choice::new(own.label(), Link::to(key::CHANNEL, own.key()), own == channel);
    let mut controls =
        vec![Control::Switch { label: "Confidence".to_owned(), choices: channels(view).map(choice).collect() }];
    let Some(default) = worst(&runs).or(runs.iter().find_or_first(|run| run.member == view.cast.candidate)) else {
        controls.extend(view.filter_controls());
        let cards = vec![Card::lead("No item with a confidence passes the filter.", Vec::new())];
        return Content { controls, cards, ..Content::default() };
    };
    if runs.iter().any(|run| run.figures.is_summary()) {
        controls.extend(view.filter_controls());
        let blocks = vec![
            Block::Chart(diagrams::diagram(view, &runs, Binning::default())),
            Block::Table(tables::summary(view, &runs)),
            Block::Caption(wording::SUMMARY_ONLY.into()),
        ];
        let cards = vec![Card::lead(finding(view, &runs).unwrap_or_default() + ".", blocks)];
        return Content { controls, cards, ..Content::default() };
    }
    let members = runs.iter().map(|run| run.member).collect_vec();
    let (focus, menu) = view.focus(&members, default.member);
    let focus = runs.iter().find(|run| run.member == focus).unwrap_or(default);
    controls.extend(menu);
    controls.push(number_field("Bins", BIN_COUNT, Some(bins as f64), 1.0, ""));
    let kinds = options(BINNING, view.address.get(BINNING), &[("", "equal mass"), ("width", "equal width")]);
    controls.push(Control::Switch { label: "of".to_owned(), choices: kinds });
    let drawn = options(DRAWN, view.address.get(DRAWN), &[("", "a few runs"), ("all", "all")]);
    controls.extend((runs.len() > MOST_BANDS).then(|| Control::Switch { label: "Draw".to_owned(), choices: drawn }));
    controls.extend(view.filter_controls());

    let mut blocks = view.cautions(&members, channel.label());
    blocks.extend(wording::warnings(cautions(view, &runs)));
    match view.address.get(DRAWN) {
        Some("all") => blocks.push(Block::Chart(diagrams::diagram(view, &runs, binning))),
        _ => blocks.extend(diagrams::of_few(view, &runs, Some(focus.member), binning)),
    }
    blocks
        .push(Block::Caption("Points below the diagonal are overconfident. A point or a bar opens its items.".into()));
    let lead = Card::lead(finding(view, &runs).unwrap_or_default() + ".", blocks).width(Width::TwoThirds);
    let chosen = (by_width || view.address.get(BIN_COUNT).is_some()).then_some(binning);
    let by_run = [tables::summary(view, &runs), tables::scores(view, &runs, chosen)].map(Block::Table);
    let mut cards = vec![lead, closeup::figures(view, focus, diagrams::histogram(view, focus))];
    cards.push(Card::new("By run", by_run.into_iter().chain([diagnosis::method(&METHOD)]).collect()));
    cards.extend(tables::paired(view, &runs));
    cards.extend(closeup::curves(view, focus));
    cards.extend(closeup::coverage(view, &runs, focus));
    cards.extend(closeup::confidently_wrong(view, focus));
    cards.extend(diagnosis::as_recorded(view, Topic::Calibration));
    Content { controls, cards, ..Content::default() }
}

pub fn preview(view: &View) -> Option<Card> {
    let measured = Measured::of(view, channel(view)?);
    let runs = measured.runs();
    if are_too_few(&runs) {
        return None;
    }
    let title = strong("Calibration").link(open(TAB.key)) + muted(format!(" · {}", finding(view, &runs)?));
    let binning = Binning::EqualMass(diagrams::usual_bins(&runs));
    Some(Card::new(title, diagrams::of_few(view, &runs, None, binning)).width(Width::Half))
}

pub fn printed(view: &View) -> Option<Card> {
    let measured = channels(view).map(|channel| Measured::of(view, channel)).collect_vec();
    let title = format!("Calibration: {}", finding(view, &measured.first()?.runs())?);
    let blocks = measured.iter().map(Measured::runs).filter(|runs| !runs.is_empty()).flat_map(|runs| {
        let name = (runs[0].channel != Channel::Choices)
            .then(|| Block::Paragraph(format!("By {}:", runs[0].channel.label()).into()));
        name.into_iter()
            .chain(wording::warnings(cautions(view, &runs)))
            .chain([Block::Table(tables::summary(view, &runs))])
    });
    Some(Card::new(title, blocks.collect()))
}

fn are_too_few(runs: &[Shown]) -> bool {
    runs.iter().all(|run| run.figures.items() < FEWEST_ITEMS)
}

fn worst<'a>(runs: &'a [Shown<'a>]) -> Option<&'a Shown<'a>> {
    runs.iter().filter(|run| run.figures.is_miscalibrated()).max_by(|a, b| a.figures.ece.total_cmp(&b.figures.ece))
}

fn finding(view: &View, runs: &[Shown]) -> Option<String> {
    let first = runs.first()?;
    let by = if first.channel == Channel::Choices { String::new() } else { format!(" by {}", first.channel.label()) };
    let Some(Shown { member, figures, .. }) = worst(runs) else {
        if are_too_few(runs) {
            return Some(format!("Too few items to judge calibration{by}"));
        }
        let subject = if runs.len() == 1 { "Not" } else { "No run is" };
        return Some(format!("{subject} clearly miscalibrated{by} on {}", counted(first.figures.items(), "item")));
    };
    let (name, gap) = (view.name(*member), figures.overconfidence() * 100.0);
    // Gaps of both signs cancel in the mean.
    Some(if figures.overconfidence().abs() < figures.ece / 2.0 {
        format!("{name}'s confidence is off by {:.0} points{by}", figures.ece * 100.0)
    } else {
        let (size, side) = (fixed(gap.abs(), usize::from(gap.abs() < 9.5)), if gap > 0.0 { "over" } else { "under" });
        format!("{name} is {size} points {side}confident{by}")
    })
}

/// One line for all the runs that it applies to.
fn cautions(view: &View, runs: &[Shown]) -> Vec<String> {
    let remarks = runs
        .iter()
        .flat_map(|run| remarks(view, run).into_iter().map(|remark| (remark, view.name(run.member))))
        .collect_vec();
    let line = |remark: &String| {
        let names = remarks.iter().filter(|(own, _)| own == remark).map(|(_, name)| name).collect_vec();
        if names.len() == view.study.members().len() {
            remark.clone()
        } else {
            format!("{}: {remark}", names.iter().join(", "))
        }
    };
    remarks.iter().map(|(remark, _)| remark).unique().map(line).collect()
}

fn remarks(view: &View, run: &Shown) -> Vec<String> {
    let (figures, rows) = (run.figures, &view.study.group.run(run.member).rows);
    let mut remarks = Vec::new();
    if figures.items() < FEWEST_ITEMS {
        let items = counted(figures.items(), "item");
        remarks.push(format!("With only {items}, fewer than {FEWEST_ITEMS}, these figures are mostly noise."));
    }
    if run.channel == Channel::Choices {
        return remarks;
    }
    // Both as the metric has them, item by item, so that only the selection can make them differ.
    let claimed = figures.claims.iter().map(|claim| claim.item as u32).collect_vec();
    let [own, all] = [&claimed, &view.study.items].map(|items| view.study.mean(run.member, items, false));
    if let Some((own, all)) = own.zip(all).filter(|(own, all)| (own - all).abs() >= DISTORTION) {
        remarks.push(format!(
            "The items with a confidence score {}, against {} on all items. They are no fair sample, which distorts calibration.",
            percent(own),
            percent(all)
        ));
    }
    if figures.claims.iter().any(|claim| rows.fact(recorded::ASKED_AGAIN, claim.row).is_some()) {
        remarks.push(
            "The confidence comes from a second generation, which may answer differently from the one that was graded."
                .to_owned(),
        );
    }
    if run.channel == Channel::Verbal {
        let again = figures
            .claims
            .iter()
            .filter_map(|claim| Some((rows.measure(recorded::RIGHT_AGAIN, claim.row)? == 1.0) != claim.right));
        let (known, other) = (again.clone().count(), again.filter(|&differs| differs).count());
        remarks.extend((other > 0).then(|| {
            format!(
                "For {} of {} items, regrading the second generation gives the other verdict.",
                count(other),
                count(known)
            )
        }));
        let misread = |&row: &usize| {
            let (theirs, ours) = (rows.measure(measure::CONFIDENCE, row), rows.measure(read::CONFIDENCE, row));
            ours.is_some_and(|ours| theirs.is_none_or(|theirs| (theirs - ours).abs() > 1e-3))
        };
        let trials = view.study.items.iter().flat_map(|&item| view.study.group.trials(run.member, item as usize));
        let misread = trials.filter(|_| rows.measures.contains_key(measure::CONFIDENCE)).filter(misread).count();
        remarks.extend((misread > 0).then(|| {
            format!("The recorded confidence is used; abreast reads another one in {}.", counted(misread, "text"))
        }));
    }
    remarks
}
