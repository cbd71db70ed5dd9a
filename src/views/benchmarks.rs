//! How does every run do on every benchmark?

use itertools::Itertools;

use super::checkpoints::{self, Order};
use super::wording::{self, MISSING, Units};
use super::{Content, Inputs, Tab, View, compare, open, overview, rail};
use crate::analysis::cast::{Basis, Cast};
use crate::analysis::comparison::{Comparison, SIGNIFICANCE, Verdict, against_baseline};
use crate::analysis::{Study, standings};
use crate::groups::{Entry, Lookup, find};
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::counted;
use crate::report::screen::{Block, Card, Choice, Control};
use crate::report::table::{Cell, Column, Mark, Scale, Table};
use crate::report::text::{Ink, Style, Text, dotted, muted, plain};
use crate::stats::interval::METHOD_VERSION;

pub const TAB: Tab = Tab {
    key: "benchmarks",
    title: "Benchmarks",
    applies: |view| view.inputs.studies.lineup.groups.len() > 1 || view.study.members().len() > 2,
    needs: "",
    content,
};

const KEPT_APART: &str = "Kept apart";

/// Every system on every group, against one baseline.
pub struct Board<'a> {
    /// One entry for each name, in the chosen order.
    pub systems: Vec<&'a Entry>,
    pub order: Order,
    pub baseline: &'a str,
    basis: Basis,
    pub lanes: Vec<Lane<'a>>,
}

pub struct Lane<'a> {
    pub study: &'a Study,
    pub units: Units,
    /// Empty where the baseline did not run.
    comparisons: Vec<Comparison>,
}

impl Lane<'_> {
    pub fn member(&self, name: &str) -> Option<usize> {
        self.study.members().find(|&member| self.study.name(member) == name)
    }

    pub fn comparison(&self, name: &str) -> Option<&Comparison> {
        self.comparisons.iter().find(|comparison| self.study.name(comparison.candidate) == name)
    }
}

impl<'a> Board<'a> {
    fn of(inputs: Inputs<'a>) -> Self {
        let studies = inputs.studies.on(inputs.address.get(key::BENCHMARK)).collect_vec();
        let mut systems =
            studies.iter().flat_map(|study| &study.group.members).unique_by(|entry| &entry.name).collect_vec();
        let order = checkpoints::arrange(&mut systems, inputs.address);
        let chosen = match inputs.address.get(key::BASELINE).map(|text| find(systems.iter().copied(), text)) {
            Some(Lookup::One(index)) => Some((systems[index].name.as_str(), Basis::Chosen)),
            _ => None,
        };
        // The first group is the largest, so its baseline is likely to have run elsewhere too.
        let default = studies
            .first()
            .map(|study| (study, Cast::of(study, None, None)))
            .map(|(study, cast)| (study.name(cast.baseline), cast.basis));
        let (baseline, basis) = chosen.or(default).unwrap_or(("", Basis::Best));
        let lane = |&study: &&'a Study| {
            let member = study.members().find(|&member| study.name(member) == baseline);
            let own = Cast::of(study, None, None);
            // Where it is the group's own baseline, the verdicts are those of the group's overview.
            let cast = member.map(|member| {
                if member == own.baseline && basis != Basis::Chosen {
                    own
                } else {
                    Cast { baseline: member, basis: Basis::Chosen, ..own }
                }
            });
            Lane {
                study,
                units: Units::of(study),
                comparisons: cast.map(|cast| against_baseline(study, &cast).to_vec()).unwrap_or_default(),
            }
        };
        Self { lanes: studies.iter().map(lane).collect(), systems, order, baseline, basis }
    }

    /// Why a group is split off another, unless the baseline is in it.
    fn reason_apart(&self, lane: &Lane<'a>) -> Option<&'a str> {
        let split = lane.study.group.split.as_ref().filter(|_| lane.member(self.baseline).is_none())?;
        Some(&split.reason)
    }
}

fn content(view: &View) -> Content {
    let board = Board::of(view.inputs);
    let choice = |entry: &&Entry| Choice {
        ink: Some(Ink::Series(entry.colour)),
        ..Choice::new(
            &entry.name,
            Link::to(key::BASELINE, &entry.name).clear(key::CANDIDATE),
            entry.name == board.baseline,
        )
    };
    let mut controls =
        vec![Control::Menu { label: "Baseline".to_owned(), choices: board.systems.iter().map(choice).collect() }];
    controls.extend(checkpoints::controls(&board, view.address));
    controls.extend(view.chips(&view.study.choices.filter, key::FILTER));
    let mut cards = vec![table(view.inputs, &board)];
    cards.extend(checkpoints::cards(&board, view.address));
    cards.extend(kept_apart(view.inputs, &board).map(|table| Card::new(KEPT_APART, vec![table])));
    cards.extend(method(&board));
    Content { controls, cards, ..Content::default() }
}

/// For several benchmarks only: one alone is its own overview.
pub fn printed(inputs: Inputs) -> Option<Card> {
    let board = Board::of(inputs);
    (board.lanes.iter().map(|lane| &lane.study.group.benchmark).unique().count() > 1).then(|| {
        let mut card = table(inputs, &board);
        card.blocks.extend(kept_apart(inputs, &board));
        card
    })
}

fn lane_title(inputs: Inputs, lane: &Lane) -> Text {
    let (group, yardstick) = (&lane.study.group, &lane.study.yardstick);
    let metric =
        format!(" {}{}", lane.units.score_title(&yardstick.name), if yardstick.higher_is_better { "" } else { " ↓" });
    plain(rail::title(group)).link(rail::enter(inputs, group, open(overview::TAB.key)))
        + muted(metric).hint(&rail::facts(group))
}

/// In the main table, each of these groups would add a nearly empty column.
fn kept_apart(inputs: Inputs, board: &Board) -> Option<Block> {
    let apart = board.lanes.iter().filter_map(|lane| Some((lane, board.reason_apart(lane)?)));
    let rows = apart.flat_map(|(lane, reason)| {
        lane.study.group.members.iter().map(move |entry| {
            let run = dotted(&entry.name, Ink::Series(entry.colour));
            vec![lane_title(inputs, lane).into(), run.into(), cell(inputs, board, lane, entry), reason.into()]
        })
    });
    let columns = vec![Column::words("Group"), Column::words("Run"), Column::numbers("Score"), Column::words("Why")];
    let table = Table::new(KEPT_APART, columns, rows).abridged();
    (!table.rows.is_empty()).then_some(Block::Table(table))
}

/// Only where something is compared.
fn method(board: &Board) -> Option<Card> {
    let paired = |lane: &&Lane| lane.comparisons.iter().any(|comparison| comparison.contrast.shown.items > 0);
    let studies = board.lanes.iter().filter(paired).map(|lane| lane.study).collect_vec();
    let mut sentences = vec![format!(
        "We compared each run with {} on the paired items of {}. Intervals are 95% padded bootstrap intervals, or their \
         closed form on large sets (abreast method {METHOD_VERSION}). A difference is marked where its two-sided paired \
         test gives p ≤ {SIGNIFICANCE}, Holm-adjusted within the benchmark; intervals are not adjusted.",
        board.baseline,
        counted(studies.len(), "benchmark"),
    )];
    let mut remark = |words: &str, holds: fn(&Study) -> bool| {
        let names = studies.iter().filter(|study| holds(study)).map(|study| &study.group.benchmark).collect_vec();
        sentences.extend((!names.is_empty()).then(|| format!("{words} for {}.", wording::listed(&names))));
    };
    remark("Subtasks were weighted as in the reported score", |study| study.weights.is_some());
    remark("Items were resampled in clusters", |study| study.clusters.is_some());
    remark("A filtered subset of the items was used", Study::is_filtered);
    let passage =
        Block::Passage { label: "For a methods section".into(), body: sentences.join(" ").into(), copy: true };
    (!studies.is_empty()).then(|| Card::new("Method", vec![passage]))
}

fn table(inputs: Inputs, board: &Board) -> Card {
    let system = |entry: &Entry| {
        dotted(&entry.name, Ink::Series(entry.colour))
            + muted(if entry.name == board.baseline { " baseline" } else { "" })
    };
    let heading = |&(position, entry): &(usize, &Entry)| {
        let moves = (board.order == Order::ByHand).then(|| checkpoints::move_links(board, position));
        system(entry) + moves.unwrap_or_default()
    };
    let (lanes, apart): (Vec<&Lane>, Vec<&Lane>) =
        board.lanes.iter().partition(|lane| board.reason_apart(lane).is_none());
    let is_in = |lanes: &[&Lane], entry: &Entry| lanes.iter().any(|lane| lane.member(&entry.name).is_some());
    let systems = board.systems.iter().copied().enumerate().filter(|(_, entry)| is_in(&lanes, entry)).collect_vec();
    // The longer side runs down the page.
    let mut table = if lanes.len() > systems.len().max(8) {
        let columns =
            std::iter::once(Column::words("Benchmark")).chain(systems.iter().map(heading).map(Column::numbers));
        let rows = lanes.iter().map(|lane| {
            std::iter::once(lane_title(inputs, lane).into())
                .chain(systems.iter().map(|(_, entry)| cell(inputs, board, lane, entry)))
                .collect()
        });
        Table::new("Runs by benchmarks", columns.collect(), rows)
    } else {
        let columns = std::iter::once(Column::words("Run"))
            .chain(lanes.iter().map(|lane| Column::numbers(lane_title(inputs, lane))));
        let row = |own: &(usize, &Entry)| {
            std::iter::once(heading(own).into())
                .chain(lanes.iter().map(|lane| cell(inputs, board, lane, own.1)))
                .collect()
        };
        Table::new("Runs by benchmarks", columns.collect(), systems.iter().map(row))
    };
    if let [only] = lanes[..] {
        draw_intervals(&mut table, only, systems.iter().map(|(_, entry)| *entry));
    }
    let caption = format!(
        "Scores with their 95% intervals. ▲ and ▼ mark runs that are clearly better or worse than {} ({}) on paired items, adjusted within each benchmark. The best score of each benchmark is bold.",
        board.baseline,
        board.basis.phrase()
    );
    let warned = board
        .lanes
        .iter()
        .filter(|lane| lane.study.group.members.iter().any(|entry| entry.run.shortfall().is_some()))
        .map(|lane| rail::title(&lane.study.group))
        .collect_vec();
    let warning = (!warned.is_empty()).then(|| {
        Block::Warning(format!("Some runs are cut short in {}. They are marked ⚠.", wording::listed(&warned)).into())
    });
    let strays = board.systems.iter().filter(|entry| is_in(&apart, entry)).map(|entry| &entry.name).collect_vec();
    let pointer = apart.first().and_then(|lane| {
        let who = if strays.len() > 3 { counted(strays.len(), "run") } else { wording::listed(&strays) };
        let (label, reason) = (&lane.study.group.label, board.reason_apart(lane)?);
        Some(Block::Warning(format!("Kept apart, and listed below: {who}. Group {label}: {reason}").into()))
    });
    let blocks = warning.into_iter().chain(pointer).chain([Block::Table(table), Block::Caption(caption.into())]);
    Card::lead(headline(board), blocks.collect())
}

/// One benchmark leaves room to draw its intervals, in place of the second line of each score.
fn draw_intervals<'a>(table: &mut Table, lane: &Lane, systems: impl Iterator<Item = &'a Entry>) {
    let mut ends = Vec::new();
    for (row, entry) in table.rows.iter_mut().zip(systems) {
        let standing = lane.member(&entry.name).map(|member| standings::standing(lane.study, member));
        let (score, interval) = standing.map_or((None, None), |standing| (standing.score, standing.interval));
        ends.extend(interval.into_iter().flat_map(<[f64; 2]>::from).chain(score));
        let words = std::mem::take(&mut row[1].detail).to_string();
        row.push(lane.units.whiskers(score, interval, Ink::Series(entry.colour), words));
    }
    let scale = Scale::around(ends.into_iter().map(|end| end * lane.units.factor), None);
    table.columns.push(Column::plot("95% interval", scale));
}

fn cell(inputs: Inputs, board: &Board, lane: &Lane, entry: &Entry) -> Cell {
    let study = lane.study;
    let standing = lane.member(&entry.name).map(|member| standings::standing(study, member));
    let Some((standing, score)) = standing.and_then(|standing| Some((standing.clone(), standing.score?))) else {
        return muted(MISSING).into();
    };
    let best = study.members().len() > 1
        && study
            .members()
            .filter_map(|member| standings::score(study, member))
            .all(|other| study.yardstick.gain(other - score) <= 0.0);
    let mut cell =
        Cell::number(score, plain(lane.units.score(score)).style(if best { Style::Strong } else { Style::Regular }));
    cell.detail = muted(standing.interval.map(|ends| lane.units.span(ends)).unwrap_or_default());
    if let Some(comparison) = lane.comparison(&entry.name).filter(|comparison| comparison.contrast.shown.items > 0) {
        let verdict = comparison.finding.verdict;
        let ink = wording::verdict_ink(verdict);
        let sign = [(Verdict::Better, "▲ "), (Verdict::Worse, "▼ "), (Verdict::DependsOnErrors, "? ")]
            .into_iter()
            .find(|(own, _)| *own == verdict);
        cell.mark = sign.map(|_| Mark::Wash { ink, strength: 0.4 });
        let hint = format!(
            "{}{} against {}: {}",
            lane.units.difference(&comparison.contrast.shown).text,
            lane.units.points(),
            board.baseline,
            wording::verdict(verdict)
        );
        let link = rail::enter(inputs, &study.group, open(compare::TAB.key)).set(key::CANDIDATE, &entry.name);
        let link = if Cast::of(study, None, None).baseline == lane.member(board.baseline).unwrap_or(0)
            && board.basis != Basis::Chosen
        {
            link
        } else {
            link.set(key::BASELINE, board.baseline)
        };
        cell.text = (plain(sign.map_or("", |(_, sign)| sign)).ink(ink) + cell.text.link(link)).hint(&hint);
    }
    if let Some(shortfall) = study.group.run(standing.member).shortfall() {
        cell.text = plain("⚠ ").ink(Ink::Warning).hint(&format!("Cut short: {shortfall}")) + cell.text;
    }
    cell
}

fn headline(board: &Board) -> String {
    let verdicts = |name: &str| {
        board
            .lanes
            .iter()
            .filter_map(|lane| lane.comparison(name))
            .map(|comparison| comparison.finding.verdict)
            .filter(|&verdict| verdict != Verdict::NotPaired)
            .collect_vec()
    };
    let tally = |verdicts: &[Verdict], wanted| verdicts.iter().filter(|&&verdict| verdict == wanted).count();
    let records = board
        .systems
        .iter()
        .map(|entry| (entry, verdicts(&entry.name)))
        .filter(|(_, verdicts)| !verdicts.is_empty())
        .collect_vec();
    let net = |verdicts: &[Verdict]| tally(verdicts, Verdict::Better) as i64 - tally(verdicts, Verdict::Worse) as i64;
    let Some((entry, verdicts)) = records.iter().max_by_key(|(_, verdicts)| net(verdicts)) else {
        return format!(
            "{} in {}, with nothing to pair against {}.",
            counted(board.systems.len(), "run"),
            counted(board.lanes.len(), "group"),
            board.baseline
        );
    };
    let (better, worse) = (tally(verdicts, Verdict::Better), tally(verdicts, Verdict::Worse));
    if records.iter().all(|(_, verdicts)| tally(verdicts, Verdict::Better) == 0) {
        let behind = records.iter().filter(|(_, verdicts)| tally(verdicts, Verdict::Worse) > 0).count();
        return match (records.len(), behind) {
            (1, 1) => format!(
                "{} is clearly worse than {} on {worse} of {}, and better on none.",
                entry.name,
                board.baseline,
                counted(verdicts.len(), "benchmark")
            ),
            (_, 0) => format!("No run is clearly better or worse than {} on any benchmark.", board.baseline),
            (others, _) => format!(
                "No run is clearly better than {} on any benchmark; {behind} of {others} {} worse on at least one.",
                board.baseline,
                if behind == 1 { "is" } else { "are" }
            ),
        };
    }
    format!(
        "{} is clearly better than {} on {better} of {}, and worse on {worse}.",
        entry.name,
        board.baseline,
        counted(verdicts.len(), "benchmark")
    )
}
