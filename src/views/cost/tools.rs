//! Which tools were called, how often they worked and how long they took.

use itertools::Itertools;

use crate::analysis::tools::{self, Calls, SlowCall};
use crate::report::address::Link;
use crate::report::number::{count, counted};
use crate::report::screen::{Block, Card, Choice, Control};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{Text, code, muted, plain, strong};
use crate::run::text::Speaker;
use crate::views::amounts::{cell, count_cell, percent, seconds};
use crate::views::{View, trials};

/// Holds the run whose calls are shown, unless all are.
const CALLER: &str = "tools-of";
/// The kinds of pick: trials that call a tool, and those in which it fails. No name means any tool.
const CALLING: &str = "calling";
const FAILING: &str = "failing";
const MOST_TOOLS: usize = 60;
const MOST_SEQUENCES: usize = 3;

pub fn cards(view: &View) -> Vec<Card> {
    let study = view.study;
    let callers = study.members().filter(|&member| study.group.run(member).rows.has_calls()).collect_vec();
    let chosen = callers.iter().copied().find(|&member| Some(view.name(member)) == view.address.get(CALLER));
    let used = tools::of(study, &chosen.map_or(callers.clone(), |member| vec![member]));
    if callers.is_empty() {
        return Vec::new();
    }
    let choice = |&member: &usize| Choice {
        ink: Some(view.ink(member)),
        ..Choice::new(view.name(member), Link::to(CALLER, view.name(member)), Some(member) == chosen)
    };
    let choices = std::iter::once(Choice::new("all runs", Link::without(CALLER), chosen.is_none()))
        .chain(callers.iter().map(choice))
        .collect();
    let mut blocks = Vec::from_iter(
        (callers.len() > 1).then(|| Block::Controls(vec![Control::Menu { label: "Calls of".to_owned(), choices }])),
    );
    let row = |label: Text, tool: &str, calls: &Calls| {
        vec![
            label.into(),
            view.picking(calls.calls, chosen, CALLING, tool),
            cell(Some(calls.calls as f64 / used.all.calls as f64).filter(|share| share.is_finite()), percent),
            view.picking(calls.failed, chosen, FAILING, tool),
            count_cell(calls.calls - calls.succeeded - calls.failed),
            cell(calls.success_rate(), percent),
            cell(calls.mean_seconds(), seconds),
            cell(calls.seconds, seconds),
        ]
    };
    let rows = used.by_tool.iter().take(MOST_TOOLS).map(|(tool, calls)| row(plain(tool), tool, calls));
    let titles = ["Calls", "Share", "Failed", "Unknown", "Success", "Mean time", "Total time"];
    let columns = std::iter::once(Column::words("Tool")).chain(titles.map(Column::numbers)).collect();
    blocks.push(Block::Table(Table::new(
        "Calls by tool",
        columns,
        rows.chain([row(strong("All tools"), "", &used.all)]),
    )));
    let Calls { calls, succeeded, failed, .. } = used.all;
    let overall = (succeeded + failed < calls).then(|| {
        format!(
            " Of all {}, {} are known to have succeeded.",
            counted(calls, "call"),
            percent(succeeded as f64 / calls as f64)
        )
    });
    blocks.push(Block::Caption(
        format!(
            "Success is over the calls whose outcome is known.{} Errored trials are included.",
            overall.unwrap_or_default()
        )
        .into(),
    ));
    let (sequences, times) = &used.commonest;
    let named = sequences
        .iter()
        .take(MOST_SEQUENCES)
        .map(|tools| code(tools.join(" → ")))
        .reduce(|text, next| text + ", tied with " + next);
    blocks.extend(named.map(|named| {
        Block::Paragraph(plain("The commonest sequence is ") + named + format!(", seen {}.", counted(*times, "time")))
    }));
    let title = strong("Tool use") + muted(format!(" · {} of {} failed", count(failed), counted(calls, "call")));
    [Some(Card::new(title, blocks)), picked(view), slowest(view, &used.slowest)].into_iter().flatten().collect()
}

fn slowest(view: &View, calls: &[SlowCall]) -> Option<Card> {
    let row = |call: &SlowCall| {
        let mut arguments = String::new();
        view.study.memo.text.read(view.study.group.run(call.member), &[call.row], &mut |_, text| {
            let mut made = text.transcript.iter().filter(|turn| matches!(turn.speaker, Speaker::Call { .. }));
            let own = made.nth(call.position).filter(|turn| turn.speaker == Speaker::Call { tool: call.tool.clone() });
            arguments = own.map(|turn| turn.text.chars().take(80).collect()).unwrap_or_default();
        });
        let tool = Cell::from(plain(&call.tool)).detail(code(arguments));
        vec![
            tool,
            cell(Some(call.seconds), seconds),
            view.item_link(call.member, call.item).into(),
            view.label(call.member).into(),
        ]
    };
    let columns = vec![Column::words("Call"), Column::numbers("Time"), Column::words("Item"), Column::words("Run")];
    let table = Table::new("The slowest calls", columns, calls.iter().map(row));
    (!calls.is_empty()).then(|| Card::new("The slowest calls", vec![Block::Table(table)]))
}

fn picked(view: &View) -> Option<Card> {
    let pick = view.picked().filter(|pick| [CALLING, FAILING].contains(&pick.kind))?;
    let wanted = |trial: &trials::Trial| {
        let mut calls = view.study.group.run(trial.member).rows.calls(trial.row);
        calls.any(|(tool, call)| {
            ["", tool].contains(&pick.value) && (pick.kind == CALLING || call.succeeded == Some(false))
        })
    };
    let tool = if pick.value.is_empty() { "a tool" } else { pick.value };
    let what =
        if pick.kind == CALLING { format!("Trials that call {tool}") } else { format!("Trials in which {tool} fails") };
    Some(trials::card(
        view,
        trials::titled(view, what, pick.member),
        &view.trials(pick.member).filter(wanted).collect_vec(),
        true,
    ))
}
