//! Can it not solve the item, or not pick the right sample?

use itertools::Itertools;

use super::diagnosis::{self, MOST_BANDS, percent, percent_cell};
use super::wording::{self, MISSING, opening};
use super::{Content, Tab, View};
use crate::analysis::conduct::{Conduct, Pattern};
use crate::analysis::sampling::{self, Grades, Rate, Sampling};
use crate::analysis::standings;
use crate::report::chart::{Axis, Chart, Point, Series, Shape, Ticks};
use crate::report::number::{count, counted, fixed};
use crate::report::screen::{Block, Card, Width};
use crate::report::table::{Cell, Column, Mark, Scale, Segment, Table};
use crate::report::text::{Ink, dotted, muted, plain, strong};
use crate::run::generation::Topic;

pub const TAB: Tab = Tab {
    key: "sampling",
    title: "Sampling",
    applies: |view| view.study.members().any(|member| sampling::grades(view.study, member).is_some()),
    needs: "several samples an item, each right or wrong",
    content,
};

const METHOD: [&str; 3] = [
    "pass@k is the chance that at least one of k samples is right, and pass^k that all are. Both are unbiased estimates from each item's count of right samples, \
     over the items that have k samples or more. Bands are 95%, by the closed form, with the score's weights and clusters.",
    "Samples with equal answers vote together, and 4, 4.0 and 4 cm are one answer. A tie counts as drawn by lot, so the order of the samples plays no part; a vote that the producer recorded stands as it is.",
    "The coverage gap is the share of items with a right sample that the vote misses: what a perfect picker would gain. Items that no sample solves need a better model, or more samples.",
];

const PATTERNS: [(Pattern, Ink); 3] =
    [(Pattern::Always, Ink::Good), (Pattern::Flaky, Ink::Warning), (Pattern::Never, Ink::Bad)];

type Runs = [(usize, Sampling)];

fn measured(view: &View) -> Vec<(usize, Sampling)> {
    let sampling = |member| Some((member, Option::clone(&sampling::of(view.study, member))?));
    standings::order(view.study).into_iter().filter_map(sampling).collect()
}

/// The candidate, unless its samples measure nothing and another run's do.
fn most_telling<'a>(view: &View, runs: &'a Runs) -> Option<&'a (usize, Sampling)> {
    runs.iter().min_by_key(|(member, run)| (run.measures_nothing(), *member != view.cast.candidate))
}

fn content(view: &View) -> Content {
    let runs = measured(view);
    let Some(default) = most_telling(view, &runs) else {
        let cards = vec![Card::lead("No item with several samples passes the filter.", Vec::new())];
        return Content { controls: view.filter_controls(), cards, ..Content::default() };
    };
    let members = runs.iter().map(|(member, _)| *member).collect_vec();
    let (focus, menu) = view.focus(&members, default.0);
    let (focus, run) = runs.iter().find(|(member, _)| *member == focus).unwrap_or(default);
    let controls = menu.into_iter().chain([view.metric_menu()]).chain(view.filter_controls()).collect();

    let mut blocks = view.cautions(&members, "several graded samples an item");
    blocks.extend(runs.iter().flat_map(|(member, run)| cautions(view, *member, run)));
    blocks.push(Block::Table(patterns(view, &runs)));
    let curve = |name: &str, meaning: &str, of| {
        let title = strong(name) + muted(format!(" · {meaning}"));
        Card::new(title, vec![Block::Chart(chart(view, &runs, name, of))]).width(Width::Half)
    };
    let mut cards = vec![
        Card::lead(finding(view, *focus, run) + ".", blocks),
        curve("pass@k", "at least one of k samples is right", |run| &run.pass_at_k),
        curve("pass^k", "all k samples are right", |run| &run.pass_all_k),
        Card::new("Solving against selecting", blocks_of_table(view, &runs)),
    ];
    cards.extend(diagnosis::as_recorded(view, Topic::Sampling));
    Content { controls, cards, ..Content::default() }
}

fn blocks_of_table(view: &View, runs: &Runs) -> Vec<Block> {
    let caption = "Recorded samples were drawn apart from the graded answer, so their pass@1 is not the run's score. \
                   Without their texts, only the ties that the counts prove are found.";
    let recorded = runs.iter().any(|(_, run)| run.grades == Grades::Recorded).then(|| Block::Caption(caption.into()));
    std::iter::once(Block::Table(table(view, runs))).chain(recorded).chain([diagnosis::method(&METHOD)]).collect()
}

/// For the line above the text of a row that stands for several samples.
pub fn of_item(view: &View, member: usize, item: usize) -> Option<String> {
    sampling::grades(view.study, member).filter(|&grades| grades != Grades::Trials)?;
    let draws = sampling::draws(view.study, member)[item]?;
    let verdict = |name: &str, right: Option<f64>| {
        right.map(|right| {
            format!(
                ", {name} {}",
                if right == 1.0 {
                    "right"
                } else if right == 0.0 {
                    "wrong"
                } else {
                    "by lot"
                }
            )
        })
    };
    let picks = [
        verdict(if draws.tied { "tied vote" } else { "vote" }, draws.vote),
        verdict("self-verification", draws.verified),
    ];
    Some(format!("{} of {} samples right{}", draws.right, draws.samples, picks.into_iter().flatten().join("")))
}

pub fn printed(view: &View) -> Option<Card> {
    let runs = measured(view);
    let (member, run) = most_telling(view, &runs)?;
    let blocks =
        runs.iter().flat_map(|(member, run)| cautions(view, *member, run)).chain([Block::Table(table(view, &runs))]);
    Some(Card::new(format!("Sampling: {}", finding(view, *member, run)), blocks.collect()))
}

fn finding(view: &View, member: usize, run: &Sampling) -> String {
    let (name, never) = (view.name(member), 1.0 - run.solved.value);
    if run.measures_nothing() {
        return format!("{name} gives the same answer in every sample, so its samples measure nothing");
    }
    let picker = if run.majority.is_some() { "the vote" } else { "a single sample" };
    let missed = format!("{picker} misses a right sample on {} of items", percent(run.gap.value));
    let unsolved = format!("no sample is right on {}", percent(never));
    let (gap, solved) = (run.gap.band.unwrap_or((0.0, 1.0)), run.solved.band.unwrap_or((0.0, 1.0)));
    // One is named the limit only if the other's share lies outside its band, and the other way round.
    match () {
        () if run.gap.value + never < 1e-12 => format!("{name} solves every item, and {picker} loses none"),
        () if gap.0 > never && run.gap.value > 1.0 - solved.0 => {
            format!("Selection limits {name}: {missed}, while {unsolved}")
        }
        () if gap.1 < never && run.gap.value < 1.0 - solved.1 => {
            format!("Ability limits {name}: {unsolved} of items, while {missed}")
        }
        () => format!("Neither selection nor ability is clearly the larger limit for {name}: {missed}, and {unsolved}"),
    }
}

fn cautions(view: &View, member: usize, run: &Sampling) -> Vec<Block> {
    let mut remarks = Vec::new();
    if run.measures_nothing() {
        remarks.push("Its samples are identical in their answer on every item, so they measure nothing. Sample at a temperature above 0, with any cache off.".to_owned());
    }
    let cached: usize = run.draws.iter().map(|(_, draws)| draws.cached).sum();
    remarks.extend((cached > 0).then(|| {
        format!("{} came from a cache. A sample that repeats another measures nothing.", counted(cached, "sample"))
    }));
    if run.grades == Grades::Regraded {
        remarks.push("Its samples share one stored grade, so abreast graded each against the target. That reproduces the stored grades of the first samples.".to_owned());
    }
    if let Some(last) = run.pass_at_k.last().filter(|last| last.items < run.draws.len()) {
        let (short, k) = (count(run.draws.len() - last.items), run.pass_at_k.len());
        remarks.push(format!("Items with fewer than {k} graded samples ({short}) drop out of the curves as k grows."));
    }
    let name = view.name(member);
    let mut blocks = wording::warnings(remarks.into_iter().map(|remark| format!("{name}: {remark}"))).collect_vec();
    let disputed = run.count(|draws| draws.dissent);
    blocks.extend((disputed > 0).then(|| {
        let items =
            plain(counted(disputed, "item")).link(view.items_where(member, Conduct::Sampled(Pattern::Disputed)));
        Block::Warning(
            plain(format!("{name}: The recorded grades are used; regrading the texts gives others on ")) + items + ".",
        )
    }));
    blocks
}

fn chart(view: &View, runs: &Runs, name: &str, of: fn(&Sampling) -> &Vec<Rate>) -> Chart {
    let point = |(k, rate): (u32, &Rate)| Point {
        y_ends: rate.band.filter(|_| runs.len() <= MOST_BANDS).map(|(low, high)| (low * 100.0, high * 100.0)),
        note: counted(rate.items, "item"),
        ..Point::at(f64::from(k), rate.value * 100.0)
    };
    let series = runs.iter().map(|(member, run)| {
        let shape = if of(run).len() <= 20 { Shape::LineWithDots } else { Shape::Line };
        Series::new(view.name(*member), view.ink(*member), shape, (1..).zip(of(run)).map(point))
    });
    let (x, y) = (Axis::new("k, samples").ticks(Ticks::Whole), Axis::new(format!("{name}, %")).range(0.0, 100.0));
    Chart { cursor: Some("k".to_owned()), ..Chart::new(name, x, y, series.collect()) }
}

fn tally(view: &View, member: usize, run: &Sampling, pattern: Pattern) -> Cell {
    opening(run.count(|draws| pattern.holds(draws)), view.items_where(member, Conduct::Sampled(pattern)))
}

fn patterns(view: &View, runs: &Runs) -> Table {
    let rows = runs.iter().map(|(member, run)| {
        let segment = |(pattern, ink): (Pattern, Ink)| {
            let (conduct, length) =
                (Conduct::Sampled(pattern), run.count(|draws| pattern.holds(draws)) as f64 / run.draws.len() as f64);
            Segment {
                length,
                ink,
                label: format!("{}: {}", conduct.label(), percent(length)),
                link: Some(view.items_where(*member, conduct)),
            }
        };
        let segments = PATTERNS.map(segment);
        let bar = Cell::number(segments[0].length, segments.iter().map(|segment| &segment.label).join(", "));
        let mut row = vec![
            view.label(*member).into(),
            bar.mark(Mark::Bars(segments.into_iter().filter(|segment| segment.length > 0.0).collect())),
        ];
        row.extend(PATTERNS.map(|(pattern, _)| tally(view, *member, run, pattern)));
        row.push(tally(view, *member, run, Pattern::Identical));
        row
    });
    let mut columns =
        vec![Column::words("Run"), Column::plot("Share of items", Scale { low: 0.0, high: 1.0, reference: None })];
    columns.extend(PATTERNS.map(|(pattern, ink)| Column::numbers(dotted(Conduct::Sampled(pattern).label(), ink))));
    columns.push(Column::numbers(
        plain("identical samples")
            .hint("Items whose samples are one text, or one answer where only counts are recorded"),
    ));
    Table::new("Items by their samples", columns, rows)
}

fn table(view: &View, runs: &Runs) -> Table {
    let cell = |rate: Option<Rate>| {
        let band = rate
            .and_then(|rate| rate.band)
            .map(|(low, high)| muted(format!("[{}, {}]", fixed(low * 100.0, 1), fixed(high * 100.0, 1))));
        percent_cell(rate.map(|rate| rate.value)).detail(band.unwrap_or_default())
    };
    let verified = runs.iter().any(|(_, run)| run.verified.is_some());
    let rows = runs.iter().map(|(member, run)| {
        let (fewest, most) =
            run.draws.iter().map(|(_, draws)| draws.samples).minmax().into_option().unwrap_or_default();
        let samples = if fewest == most { count(most) } else { format!("{fewest}–{most}") };
        let mut row = vec![
            view.label(*member).into(),
            Cell::number(most as f64, samples),
            cell(run.pass_at_k.first().copied()),
            cell(run.majority),
        ];
        row.extend(verified.then(|| cell(run.verified)));
        row.extend([cell(Some(run.solved)), cell(run.majority.filter(|_| !run.measures_nothing()).map(|_| run.gap))]);
        let no_vote = || muted(MISSING).hint("The samples' answers are not known, so they cannot vote").into();
        row.extend(
            [Pattern::Outvoted, Pattern::Tied]
                .map(|pattern| run.majority.map_or_else(no_vote, |_| tally(view, *member, run, pattern))),
        );
        row
    });
    let mut columns = vec![Column::words("Run")];
    columns.extend(["Samples", "pass@1, %", "Majority vote, %"].map(Column::numbers));
    columns.extend(verified.then(|| Column::numbers("Self-verification, %")));
    columns.extend(["Any sample right, %", "Coverage gap, points", "Outvoted", "Tied votes"].map(Column::numbers));
    Table::new("Sampling", columns, rows)
}
