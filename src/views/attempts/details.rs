//! What was never run, the means of every metric and measure, and how the agent was set up.

use itertools::Itertools;

use super::{by_run, members, width};
use crate::analysis::attempts::{self, absences};
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::{brief, count};
use crate::report::screen::{Block, Card};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{Text, code, muted, plain, strong};
use crate::run::details::Absent;
use crate::run::prices::TOKENS;
use crate::run::{Setting, measure};
use crate::views::amounts::{cell, count_cell, percent};
use crate::views::wording::MISSING;
use crate::views::{View, files, open, overview};

const MOST_NAMED: usize = 12;

/// The reader's explanation of a metric, if it gives one.
pub fn meaning<'a>(view: &View<'a>, metric: &str) -> Option<&'a str> {
    let mut meanings = view.study.group.members.iter().flat_map(|entry| &entry.run.about.details.meanings);
    meanings.find(|meaning| meaning.name == metric).map(|meaning| meaning.value.as_str())
}

fn some_of(names: impl Iterator<Item = Text>, total: usize) -> Text {
    let more = total.checked_sub(MOST_NAMED).filter(|&more| more > 0).map(|more| format!(" and {} more", count(more)));
    names.take(MOST_NAMED).reduce(|text, name| text + ", " + name).unwrap_or_default() + muted(more.unwrap_or_default())
}

/// Each way in which an attempt has no result, besides an error.
pub fn absent(view: &View) -> Option<Card> {
    let (study, group) = (view.study, &view.study.group);
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    for member in members(view) {
        let mut add = |why: Text, number: usize, which: Text| {
            rows.extend(
                (number > 0).then(|| vec![view.label(member).into(), why.into(), count_cell(number), which.into()]),
            );
        };
        let absences = absences(study, member);
        let causes = [
            (Absent::Planned, plain("planned, not run")),
            (Absent::Corrupt, plain("corrupt record").link(open(files::KEY))),
            (Absent::Missing, plain("missing").hint("There is no record of this item and repetition")),
        ];
        for (cause, why) in causes {
            let cells = absences.iter().filter(|absence| absence.cause == cause).collect_vec();
            let names = cells.iter().map(|absence| {
                let name = group.item_at(&absence.key).map_or(plain(&absence.key), |item| view.item_link(member, item));
                name + muted(format!(" #{}", absence.trial.wrapping_add(1)))
            });
            add(why, cells.len(), some_of(names, cells.len()));
        }
        let clear = if study.is_filtered() {
            plain("Clear the filter").link(Link::default().clear_under(key::FILTER))
        } else {
            plain("Items that not all runs have")
        };
        add(plain("filtered out"), attempts::of(study, member).filtered, clear);
        let skipped = &group.run(member).about.details.private.skipped;
        add(
            plain("task skipped"),
            skipped.len(),
            some_of(skipped.iter().map(|task| code(&task.name) + muted(format!(" ({})", task.value))), skipped.len()),
        );
    }
    let columns = vec![
        Column::words("Run"),
        Column::words("Why"),
        Column::numbers("Count"),
        Column::words("Which, with the repetition"),
    ];
    let table = Table::new("Attempts without a result", columns, rows);
    let title = strong("Without a result") + muted(" · in no rate or cost");
    (!table.rows.is_empty()).then(|| Card::new(title, vec![Block::Table(table)]).width(width(view)))
}

pub fn metrics(view: &View) -> Option<Card> {
    let (study, members) = (view.study, members(view));
    let row = |metric: &str| {
        let cells = members.iter().map(|&member| {
            let [finished, all] = attempts::metric_means(study, member, metric);
            // Whether a metric that only some items have would have applied to an errored attempt is unknown.
            let rows = &study.group.run(member).rows;
            let universal =
                study.trials(member).all(|(_, row)| rows.error(row).is_some() || rows.score(metric, row).is_some());
            let all = all
                .filter(|&all| universal && Some(all) != finished)
                .map(|all| format!("{} with errors as 0", percent(all)));
            cell(finished, percent).detail(all.unwrap_or_default())
        });
        (plain(metric).link(open(overview::TAB.key).set(key::METRIC, metric)), cells.collect_vec())
    };
    let rows = study
        .metrics()
        .into_iter()
        .map(row)
        .filter(|(_, cells)| cells.iter().any(|cell| cell.value.is_some()))
        .collect_vec();
    (!rows.is_empty()).then_some(())?;
    let meanings = study
        .metrics()
        .into_iter()
        .filter_map(|metric| Some(Block::Caption(strong(format!("{metric}: ")) + meaning(view, metric)?)));
    let blocks =
        std::iter::once(Block::Table(by_run(view, "Means of all metrics", "Metric", rows))).chain(meanings).collect();
    Some(Card::new(strong("Metrics") + muted(" · means over items"), blocks).width(width(view)))
}

pub fn measures(view: &View) -> Option<Card> {
    let (study, members) = (view.study, members(view));
    let elsewhere = |name: &str| TOKENS.contains(&name) || super::CRASHES.contains(&name) || name == measure::COST;
    let names = members.iter().flat_map(|&member| study.group.run(member).rows.measures.keys()).unique();
    let row = |name: &String| {
        let cells = members.iter().map(|&member| {
            let Some((mean, known)) = attempts::measure_mean(study, member, name) else { return muted(MISSING).into() };
            let total = attempts::of(study, member).attempts.total();
            let basis =
                if known < total { format!(", over {} of {}", count(known), count(total)) } else { String::new() };
            cell(Some(mean), brief).detail(format!("{} in all{basis}", brief(mean * known as f64)))
        });
        (plain(name), cells.collect())
    };
    let rows = names.filter(|name| !elsewhere(name)).map(row).collect_vec();
    let table = by_run(view, "Generation metrics", "Measure", rows);
    let title = strong("Generation") + muted(" · means over attempts, errored ones too");
    (!table.rows.is_empty()).then(|| Card::new(title, vec![Block::Table(table)]).width(width(view)))
}

pub fn setup(view: &View) -> Option<Card> {
    let members = members(view);
    let sections = |member: usize| &view.study.group.run(member).about.details.private.setup;
    let fold = |title: &String| {
        let of = |member| {
            sections(member).iter().filter(|(name, _)| name == title).flat_map(|(_, settings)| settings).collect_vec()
        };
        let settings: Vec<Vec<&Setting>> = members.iter().map(|&member| of(member)).collect();
        let row = |name: &String| {
            let value = |own: &Vec<&Setting>| {
                own.iter().find(|setting| setting.name == *name).map(|setting| setting.value.clone())
            };
            let values = settings.iter().map(value).collect_vec();
            let label = if values.iter().all_equal() { plain(name) } else { strong(name) + muted(" · differs") };
            (label, values.into_iter().map(|value| value.map_or(muted(MISSING), plain).into()).collect())
        };
        let mut table = by_run(
            view,
            title,
            "Setting",
            settings.iter().flatten().map(|setting| &setting.name).unique().map(row).collect(),
        );
        table.columns = table.columns.into_iter().map(|column| Column::words(column.title)).collect();
        (!table.rows.is_empty()).then(|| Block::Fold { title: title.clone(), blocks: vec![Block::Table(table)] })
    };
    let titles = members.iter().flat_map(|&member| sections(member)).map(|(title, _)| title).unique();
    let blocks = titles.filter_map(fold).collect_vec();
    (!blocks.is_empty()).then(|| Card::new("Setup", blocks))
}
