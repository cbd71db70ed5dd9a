//! How does every run do on every benchmark?

use itertools::Itertools;

use super::checkpoints::{self, Order};
use super::wording::{self, MISSING, Units};
use super::{Content, Inputs, Tab, View, compare, open, overview, rail};
use crate::analysis::cast::{Basis, Cast};
use crate::analysis::comparison::{Comparison, Verdict, against_baseline};
use crate::analysis::{Study, standings};
use crate::groups::{Entry, Lookup, find};
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::counted;
use crate::report::screen::{Block, Card, Choice, Control};
use crate::report::table::{Cell, Column, Mark, Table};
use crate::report::text::{Ink, Style, Text, dotted, muted, plain};

pub const TAB: Tab = Tab {
    key: "benchmarks",
    title: "Benchmarks",
    applies: |view| view.inputs.studies.lineup.groups.len() > 1 || view.study.members().len() > 2,
    needs: "",
    content,
};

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
    let cards = std::iter::once(table(view.inputs, &board)).chain(checkpoints::cards(&board, view.address)).collect();
    Content { controls, cards, ..Content::default() }
}

/// For several benchmarks only: one alone is its own overview.
pub fn printed(inputs: Inputs) -> Option<Card> {
    let board = Board::of(inputs);
    (board.lanes.iter().map(|lane| &lane.study.group.benchmark).unique().count() > 1).then(|| table(inputs, &board))
}

fn table(inputs: Inputs, board: &Board) -> Card {
    let system = |entry: &Entry| {
        dotted(&entry.name, Ink::Series(entry.colour))
            + muted(if entry.name == board.baseline { " baseline" } else { "" })
    };
    let lane = |lane: &Lane| {
        let (group, yardstick) = (&lane.study.group, &lane.study.yardstick);
        let metric = format!(
            " {}{}",
            lane.units.score_title(&yardstick.name),
            if yardstick.higher_is_better { "" } else { " ↓" }
        );
        plain(rail::title(group)).link(rail::enter(inputs, group, open(overview::TAB.key)))
            + muted(metric).hint(&rail::facts(group))
    };
    let reorder = |position: usize| {
        if board.order == Order::ByHand { checkpoints::move_links(board, position) } else { Text::default() }
    };
    // The longer side runs down the page.
    let table = if board.lanes.len() > board.systems.len().max(8) {
        let columns = std::iter::once(Column::words("Benchmark")).chain(
            board
                .systems
                .iter()
                .enumerate()
                .map(|(position, entry)| Column::numbers(system(entry) + reorder(position))),
        );
        let rows = board.lanes.iter().map(|own| {
            std::iter::once(lane(own).into())
                .chain(board.systems.iter().map(|entry| cell(inputs, board, own, entry)))
                .collect()
        });
        Table::new("Runs by benchmarks", columns.collect(), rows)
    } else {
        let columns =
            std::iter::once(Column::words("Run")).chain(board.lanes.iter().map(|own| Column::numbers(lane(own))));
        let row = |(position, entry): (usize, &&Entry)| {
            std::iter::once((system(entry) + reorder(position)).into())
                .chain(board.lanes.iter().map(|own| cell(inputs, board, own, entry)))
                .collect()
        };
        Table::new("Runs by benchmarks", columns.collect(), board.systems.iter().enumerate().map(row))
    };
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
    Card::lead(
        headline(board),
        warning.into_iter().chain([Block::Table(table), Block::Caption(caption.into())]).collect(),
    )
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
    if records.len() > 1 && records.iter().all(|(_, verdicts)| tally(verdicts, Verdict::Better) == 0) {
        return format!("No run is clearly better than {} on any benchmark.", board.baseline);
    }
    format!(
        "{} is clearly better than {} on {better} of {}, and worse on {worse}.",
        entry.name,
        board.baseline,
        counted(verdicts.len(), "benchmark")
    )
}
