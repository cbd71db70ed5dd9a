//! Who leads this group, and what differs in the runs' settings?

use itertools::Itertools;

use super::wording::{self, MISSING, allowing_for, listed, opening};
use super::{Content, TABS, Tab, View, attempts, benchmarks, calibration, compare, depth, files, matrix, open, rail};
use crate::analysis::all_pairs::all_pairs;
use crate::analysis::comparison::{Comparison, Verdict, against_baseline};
use crate::analysis::filter::Outcome;
use crate::analysis::standings::{self, Standing};
use crate::groups::Evidence;
use crate::report::choices::key;
use crate::report::json::warnings;
use crate::report::number::{count, counted};
use crate::report::screen::{Block, Card, Width};
use crate::report::table::{Cell, Column, Scale, Table};
use crate::report::text::{Ink, Style, Text, muted, plain};
use crate::run::Setting;

pub const TAB: Tab = Tab { key: "overview", title: "Overview", applies: |_| true, needs: "", content };

/// With more runs than this, the table of settings has a row for each run instead of a column.
const MOST_COLUMNS: usize = 6;
const MOST_SIBLINGS: usize = 3;

fn content(view: &View) -> Content {
    let mut controls = vec![view.metric_menu()];
    controls.extend((view.study.members().len() > 1).then(|| view.baseline_menu("Baseline")));
    controls.extend(view.filter_controls());
    let mut lead = standings(view);
    let damaged = view.inputs.files.problems.iter().map(|problem| &problem.path).dedup().count();
    if let Some(first) = view.inputs.files.problems.first() {
        let details =
            plain(if damaged > 1 { format!("All {} damaged files", count(damaged)) } else { "Details".to_owned() })
                .link(open(files::KEY));
        lead.blocks.insert(1, Block::Warning(plain(format!("{}: {} ", first.path, first.message)) + details));
    }
    lead.blocks.extend(surroundings(view));
    lead.blocks.extend(super::tables::pointer(view));
    let absent = TABS
        .iter()
        .filter(|tab| !tab.needs.is_empty() && !(tab.applies)(view))
        .map(|tab| format!("{} needs {}.", tab.title, tab.needs))
        .join(" ");
    let members = view.study.members().collect_vec();
    let previews = calibration::preview(view).into_iter().chain(depth::preview(view)).collect_vec();
    // A chart alone in its row is stretched flat, so a table of about its height joins it.
    let is_upright = |table: &Table| table.rows.len() >= 4 && table.columns.len() <= 4;
    let fits_beside = |card: &Card| matches!(&card.blocks[..], [Block::Table(table)] if is_upright(table));
    let settings = settings(view, &members)
        .map(|card| if previews.len() == 1 && fits_beside(&card) { card.width(Width::Half) } else { card });
    let mut cards = std::iter::once(lead).chain(previews).chain(settings).chain(matrix::card(view)).collect_vec();
    if let Some(last) = cards.last_mut().filter(|_| !absent.is_empty() && !view.inputs.provisional) {
        last.blocks.push(Block::Caption(format!("Other views: {absent}").into()));
    }
    Content { controls, cards, ..Content::default() }
}

/// What this group leaves out. The rail has it too, but perhaps out of sight.
fn surroundings(view: &View) -> Option<Block> {
    let (own, groups) = (&view.study.group, &view.inputs.studies.lineup.groups);
    let siblings = groups.iter().filter(|group| group.benchmark == own.benchmark && group.label != own.label);
    let apart = siblings.take(MOST_SIBLINGS).map(|group| {
        let link = plain(format!("{} in group {}", counted(group.members.len(), "run"), group.label));
        let reason = group.split.as_ref().or(own.split.as_ref()).map_or("", |split| &split.reason);
        plain("Kept apart: ") + link.link(rail::enter(view.inputs, group, open(TAB.key))) + format!(". {reason} ")
    });
    let total = groups.iter().map(|group| &group.benchmark).unique().count();
    let all =
        (total > 1).then(|| plain(format!("See the {total} benchmarks side by side")).link(open(benchmarks::TAB.key)));
    apart.chain(all).reduce(|text, more| text + more).map(Block::Caption)
}

pub fn standings(view: &View) -> Card {
    let (study, units) = (view.study, view.units);
    let order = standings::order(study);
    let ranks = standings::ranks(study);
    let standings = order.iter().map(|&member| standings::standing(study, member)).collect_vec();
    let comparisons = against_baseline(study, &view.cast);
    let compared = !comparisons.is_empty();

    let ends = standings.iter().flat_map(|standing| {
        [standing.score, standing.interval.map(|ends| ends.0), standing.interval.map(|ends| ends.1)]
    });
    let mut columns = vec![Column::words("Run")];
    columns.extend(
        compared.then(|| Column::numbers(plain("Rank").hint("The ranks that the paired comparisons leave possible"))),
    );
    columns.push(Column::numbers(units.score_title(&study.yardstick.name)));
    columns.push(Column::plot("95% interval", Scale::around(ends.flatten().map(|end| end * units.factor), None)));
    if compared {
        let baseline = Some(view.name(view.cast.baseline)).filter(|name| name.chars().count() <= 14);
        let gap = Column::numbers(units.gap_title(&format!("vs {}", baseline.unwrap_or("baseline"))));
        columns.extend([gap, Column::words("Verdict"), Column::numbers("Better"), Column::numbers("Worse")]);
    }
    columns.push(Column::numbers("Errors"));

    let rows = standings.iter().map(|standing| {
        let member = standing.member;
        let mut row = vec![view.label(member).hint(&study.group.run(member).about.path).into()];
        row.extend(compared.then(|| ranks[member].map_or_else(|| muted(MISSING).into(), rank)));
        row.push(score(view, standing));
        row.push(units.whiskers(
            standing.score,
            standing.interval,
            view.ink(member),
            standing.interval.map_or(MISSING.to_owned(), |ends| units.span(ends)),
        ));
        if compared {
            row.extend(against(view, comparisons.iter().find(|comparison| comparison.candidate == member)));
        }
        let errors = view.items(Outcome::Errors).set(format!("{}{}", key::LIST, key::SUBJECT), view.name(member));
        row.push(if study.group.run(member).items() == 0 {
            muted(MISSING).into()
        } else {
            opening(standing.errors, errors)
        });
        row
    });

    let mut blocks = vec![Block::Paragraph(muted(basis(view)))];
    blocks.extend(wording::warnings(warnings(study, &view.cast)));
    blocks.push(Block::Table(Table::new("Scores", columns, rows)));
    blocks.push(Block::Caption(
        method(view, &comparisons, &standings.iter().map(|standing| &**standing).collect_vec()).into(),
    ));
    Card::lead(headline(view, &order, &ranks, &comparisons), blocks)
}

fn rank((best, worst): (usize, usize)) -> Cell {
    Cell::number((best + worst) as f64 / 2.0, if best == worst { best.to_string() } else { format!("{best}–{worst}") })
}

fn score(view: &View, standing: &Standing) -> Cell {
    let mut cell = view.units.score_cell(standing.score);
    cell.text = cell.text.style(Style::Strong);
    let unscored = (standing.unscored > 0).then(|| {
        muted(format!("{} unscored", count(standing.unscored)))
            .hint("Trials that finished without a value of this metric")
    });
    let reported = standing.discrepancy.zip(view.study.reported(standing.member));
    let reported = reported.map(|(why, reported)| muted(format!("reported {}", view.units.score(reported))).hint(why));
    let remarks = unscored.into_iter().chain(reported).reduce(|first, second| first + muted(", ") + second);
    cell.detail(remarks.unwrap_or_default())
}

fn against(view: &View, comparison: Option<&Comparison>) -> [Cell; 4] {
    let Some(comparison) = comparison else {
        return [Cell::default(), muted("baseline").into(), Cell::default(), Cell::default()];
    };
    let (paired, name) = (&comparison.contrast.shown, view.name(comparison.candidate));
    let counted = |number, outcome| {
        if paired.items == 0 { Cell::default() } else { opening(number, view.items(outcome).set(key::CANDIDATE, name)) }
    };
    let verdict = wording::finding(comparison.finding);
    let verdict =
        if paired.items == 0 { verdict } else { verdict.link(open(compare::TAB.key).set(key::CANDIDATE, name)) };
    [
        view.units.difference(paired),
        verdict.into(),
        counted(paired.better, Outcome::Better),
        counted(paired.worse, Outcome::Worse),
    ]
}

fn headline(view: &View, order: &[usize], ranks: &[Option<(usize, usize)>], comparisons: &[Comparison]) -> String {
    let study = view.study;
    let (first, metric) = (view.name(order[0]), &study.yardstick.name);
    let Some(score) = standings::score(study, order[0]) else {
        return if study.is_filtered() {
            "No scored item passes the filter.".to_owned()
        } else {
            format!("No run has a value of {metric}.")
        };
    };
    let ranked = order.iter().filter_map(|&member| Some((member, ranks[member]?))).collect_vec();
    match (comparisons, ranked.as_slice()) {
        ([], _) => format!("{first} scores {} on {}.", view.units.score_in_words(score), study.group.benchmark),
        (_, [] | [_]) => format!(
            "{first} has the best {metric}, {}. Without paired items there is no verdict.",
            view.units.score_in_words(score)
        ),
        ([only], _) => compare::verdict_sentence(view, only),
        (_, [(leader, (1, 1)), rest @ ..]) => {
            let pairs = all_pairs(study);
            let close =
                rest.iter().tuple_windows().find(|((a, _), (b, _))| pairs.finding(*a, *b).verdict == Verdict::Unclear);
            let second = match close {
                Some(((a, _), (b, _))) if rest.len() <= 4 => {
                    format!(" {} and {} are too close to call.", view.name(*a), view.name(*b))
                }
                None if rest.iter().all(|(_, (best, worst))| best == worst) => {
                    " Every place in the order is clear.".to_owned()
                }
                _ => String::new(),
            };
            format!(
                "{} leads{}.{second}",
                view.name(*leader),
                if *leader == order[0] { "" } else { " on the items that pair" }
            )
        }
        _ => match ranked
            .iter()
            .filter(|(_, (best, _))| *best == 1)
            .map(|(member, _)| view.name(*member))
            .collect_vec()
            .as_slice()
        {
            [only] => format!("{only} is ahead, but not clearly of every other run."),
            names @ ([_, _] | [_, _, _]) => format!("{} are too close to call for first place.", listed(names)),
            names => format!("No clear leader: {} of {} runs could be first.", names.len(), ranked.len()),
        },
    }
}

/// What the runs have in common, and how that is known.
fn basis(view: &View) -> String {
    let (study, group) = (view.study, &view.study.group);
    let Evidence { in_all, verified, same_prompt, .. } = group.evidence;
    let runs = study.members().filter(|&member| group.run(member).items() > 0).count();
    let mut words = match runs {
        0 => "These are the producer's own totals. Items, such as lm-eval's --log_samples, would give intervals and verdicts.".to_owned(),
        1 => format!("One run answered {}.", counted(group.items(), "item")),
        _ if let Some(translations) = &group.translations => format!("One model in {runs} runs across languages, which share {}. {}", counted(in_all, "item"), translations.method()),
        _ => {
            let shared = if in_all == group.items() { format!("answered the same {}", counted(in_all, "item")) } else { format!("share {} of {}", count(in_all), counted(group.items(), "item")) };
            let evidence = match (verified == in_all, same_prompt == in_all) {
                (true, true) => " with identical prompts, paired by id and checked by hash",
                (true, false) => ", paired by id and checked by hash",
                _ if view.inputs.provisional => ", paired by id; their hashes are still being read",
                _ => ", paired by id alone",
            };
            format!("{runs} runs {shared}{evidence}.")
        }
    };
    if study.is_filtered() {
        words += &format!(" The filter keeps {}.", count(study.items.len()));
    }
    words
}

fn method(view: &View, comparisons: &[Comparison], standings: &[&Standing]) -> String {
    let study = view.study;
    let mut sentences = Vec::new();
    if let Some(first) = comparisons.first() {
        sentences.push(format!("Baseline: {}, {}.", view.name(view.cast.baseline), view.cast.basis.phrase()));
        sentences.extend(
            (first.finding.family > 1)
                .then(|| format!("Verdicts hold{}; intervals are not adjusted.", allowing_for(first.finding.family))),
        );
    }
    sentences.extend((!study.yardstick.higher_is_better).then(|| format!("Lower {} is better.", study.yardstick.name)));
    let metric = &study.yardstick.name;
    sentences.extend(attempts::meaning(view, metric).map(|meaning| format!("{metric}: {meaning}")));
    sentences.extend(study.weights.is_some().then(|| "Subtasks are weighted as the producer weights them.".to_owned()));
    sentences.extend(
        study.clusters.as_ref().map(|clusters| {
            format!("Items are resampled by {} ({}).", clusters.tag, counted(clusters.count, "cluster"))
        }),
    );
    let causes = standings.iter().filter_map(|standing| standing.discrepancy).unique();
    sentences.extend(causes.map(|cause| format!("The reported figure differs: {cause}.")));
    sentences.join(" ")
}

/// The settings in which these members differ.
pub fn settings(view: &View, members: &[usize]) -> Option<Card> {
    let stated = |member: usize| {
        let about = &view.study.group.run(member).about;
        let listed = about
            .protocol
            .iter()
            .chain(&about.variant)
            .chain(&about.settings)
            .filter(|setting| setting.name != Setting::FOLDER)
            .cloned();
        let general =
            [("model", about.model.clone()), ("format", Some(about.format.clone())), ("subset", about.subset.clone())];
        general.into_iter().filter_map(|(name, value)| Some(Setting::new(name, value?))).chain(listed).collect_vec()
    };
    let stated = members.iter().map(|&member| stated(member)).collect_vec();
    let values = |name: &str| {
        stated
            .iter()
            .map(|settings| settings.iter().find(|setting| setting.name == name).map(|setting| setting.value.as_str()))
            .collect_vec()
    };
    let names = stated.iter().flatten().map(|setting| setting.name.as_str()).unique();
    let run_names = members.iter().map(|&member| Some(view.name(member))).collect_vec();
    let tells = |(_, values): &(&str, Vec<Option<&str>>)| !values.iter().all_equal() && *values != run_names;
    let differing = names.map(|name| (name, values(name))).filter(tells).collect_vec();
    let cell = |value: Option<&str>| {
        Cell::from(value.map_or_else(|| plain(MISSING).ink(Ink::Muted).hint("Not recorded"), plain))
    };
    let with =
        |first: Text, rest: &mut dyn Iterator<Item = Cell>| std::iter::once(first.into()).chain(rest).collect_vec();
    let (columns, rows): (Vec<Text>, Vec<_>) = if members.len() <= MOST_COLUMNS {
        let rows = differing.iter().map(|(name, values)| with(plain(*name), &mut values.iter().copied().map(cell)));
        (
            std::iter::once("Setting".into()).chain(members.iter().map(|&member| view.label(member))).collect(),
            rows.collect(),
        )
    } else {
        let rows = members.iter().enumerate().map(|(index, &member)| {
            with(view.label(member), &mut differing.iter().map(|(_, values)| cell(values[index])))
        });
        (std::iter::once("Run").chain(differing.iter().map(|(name, _)| *name)).map(plain).collect(), rows.collect())
    };
    let table = Table::new("Settings that differ", columns.into_iter().map(Column::words).collect(), rows);
    let table = if members.len() > MOST_COLUMNS { table.abridged() } else { table };
    (!differing.is_empty()).then(|| Card::new("What differs between these runs", vec![Block::Table(table)]))
}
