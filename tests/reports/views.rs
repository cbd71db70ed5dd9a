//! What the screens say and where their links lead.

use abreast::engine::Engine;
use abreast::report::address::{Address, Link};
use abreast::report::screen::{Block, Card, Screen};
use abreast::report::table::{LongList, Table};
use serde_json::json;

use crate::support::*;
use crate::synthetic::*;

pub fn blocks(screen: &Screen) -> impl Iterator<Item = &Block> {
    screen.cards.iter().flat_map(|card| &card.blocks)
}

pub fn table<'a>(screen: &'a Screen, name: &str) -> &'a Table {
    blocks(screen)
        .find_map(|block| if let Block::Table(table) = block { (table.name == name).then_some(table) } else { None })
        .unwrap()
}

pub fn long_list(screen: &Screen) -> &LongList {
    blocks(screen).find_map(|block| if let Block::LongList(list) = block { Some(list) } else { None }).unwrap()
}

fn card<'a>(screen: &'a Screen, title: &str) -> &'a Card {
    screen.cards.iter().find(|card| card.title.to_string().starts_with(title)).unwrap()
}

pub fn screen(engine: &mut Engine, address: &str) -> Screen {
    engine.screen(&Address::parse(address))
}

#[test]
fn every_count_opens_that_many_items() {
    let mut engine = engine(&[fixture("harness/many-groups")]);
    let mut checked = 0;
    for address in ["baseline=base", "view=compare&baseline=base&candidate=flaky&errors=worst&by=language"] {
        let (address, shown) = (Address::parse(address), screen(&mut engine, address));
        let tables =
            blocks(&shown).filter_map(|block| if let Block::Table(table) = block { Some(table) } else { None });
        // The count of errors is in trials.
        let cells = tables
            .flat_map(|table| table.rows.iter().flat_map(|row| row.iter().zip(&table.columns)))
            .filter(|(_, column)| column.title.to_string() != "Errors");
        for (count, link) in cells
            .filter_map(|(cell, _)| Some((cell.text.to_string().parse::<usize>().ok()?, cell.text.0[0].link.clone()?)))
        {
            assert_eq!(long_list(&engine.screen(&address.follow(&link))).length, count, "{link:?}");
            checked += 1;
        }
    }
    assert!(checked >= 10, "{checked}");
}

#[test]
fn a_comparison_has_one_interval_in_every_view() {
    let mut engine = engine(&[fixture("evalmetry/models/main")]);
    let ends = &json(&mut engine, "candidate=distilgpt2")["groups"][0]["comparisons"][0]["interval"];
    let [low, high] = [0, 1].map(|end| format!("{:.1}", ends[end].as_f64().unwrap() * 100.0).replace('-', "−"));
    assert_mentions(&format!("{:?}", screen(&mut engine, "")), &format!("[{low}, {high}]"));
    assert_mentions(&format!("{:?}", screen(&mut engine, "view=benchmarks")), &format!("[{low}, {high}]"));
    assert_mentions(
        &screen(&mut engine, "view=compare&candidate=distilgpt2").cards[0].title,
        &format!("from {low} to {high}"),
    );
}

#[test]
fn a_regression_within_one_slice_is_surfaced() {
    let scratch = Scratch::new();
    // Odd items lose 30 and even ones win 30, so nothing shows overall.
    write_run(&scratch, "a", &(0..200).map(|item| f64::from(item % 2 == 1 || item >= 60)).collect::<Vec<_>>());
    write_run(&scratch, "b", &(0..200).map(|item| f64::from(item % 2 == 0 || item >= 60)).collect::<Vec<_>>());
    let shown = screen(&mut engine(&[scratch.path("runs")]), "view=compare");
    assert_mentions(&shown.cards[0].title, "No clear difference");
    let rows = &table(&shown, "Clearest regressions").rows;
    assert_eq!(
        (rows.len(), rows[0][0].text.to_string(), rows[0][4].text.to_string()),
        (1, "parity: odd".to_owned(), "−30.0".to_owned())
    );
}

#[test]
fn items_are_searched_opened_and_stepped_through() {
    let scratch = Scratch::new();
    let [before, after] = verdicts(40, 2, 3);
    let mut engine = engine(&[write_run(&scratch, "a", &before), write_run(&scratch, "b", &after)]);
    let mut keys = |address: &str| {
        engine.rows(&Address::parse(address), 0..5).iter().map(|row| row.cells[0].text.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(keys("list.outcome=worse"), ["sums#2", "sums#3", "sums#4"]);
    assert_eq!(keys("filter.text=WHAT IS 17"), ["sums#17"]);
    assert_eq!(keys("filter.text=is [23]9 \\%2B&filter.regex=1"), ["sums#29", "sums#39"]);
    assert_eq!(json(&mut engine, "filter.text=what is 1")["groups"][0]["items"], json!(11));

    let shown = screen(&mut engine, "view=items&item=sums%233");
    let item = format!("{:?}", card(&shown, "sums#3"));
    assert_mentions(&item, "What is 3 + 1?");
    assert_mentions(&item, r#"text: "4", ink: Warning, style: Highlight"#);
    assert_eq!(shown.shortcuts, [('k', Link::to("item", "sums#2")), ('j', Link::to("item", "sums#4"))]);
}

#[test]
fn checkpoints_are_ordered_by_step_or_by_hand() {
    let scratch = Scratch::new();
    for model in ["run-step1k", "run-step200", "run-step30"] {
        write_run(&scratch, model, &[1.0; 12]);
    }
    let mut engine = engine(&[scratch.path("runs")]);
    let mut order = |address| {
        table(&screen(&mut engine, address), "Runs by benchmarks")
            .rows
            .iter()
            .map(|row| row[0].text.0[0].text.clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(order("view=benchmarks"), ["run-step30", "run-step200", "run-step1k"]);
    assert_eq!(
        order("view=benchmarks&order=hand&sequence=run-step200%0Arun-step1k"),
        ["run-step200", "run-step1k", "run-step30"]
    );
}

#[test]
fn signals_that_depend_on_the_vocabulary_never_share_an_axis() {
    let shown = screen(&mut engine(&[fixture("evalmetry/models/main")]), "view=depth");
    let series = |signal: &str| -> Vec<usize> {
        blocks(&shown)
            .filter_map(|block| {
                if let Block::Chart(chart) = block {
                    (chart.y.title == signal).then_some(chart.series.len())
                } else {
                    None
                }
            })
            .collect()
    };
    assert_eq!(
        ["lens_prob", "target_rank", "target_percentile", "cos"].map(series),
        [vec![2, 1], vec![2, 1], vec![3], vec![3]]
    );
}

#[test]
fn every_tab_of_every_group_draws_also_when_the_filter_leaves_nothing() {
    let mut engine =
        engine(&["evalmetry/models", "lm-eval/models", "lm-eval/results-only", "harness/tiny"].map(fixture));
    for group in list(&json(&mut engine, "")["groups"]) {
        for filter in ["", "&filter.from=7&filter.to=6&method=1"] {
            let address = Address::parse(&format!("group={}{filter}", group["label"].as_str().unwrap()));
            for tab in engine.screen(&address).tabs {
                assert!(engine.screen(&address.follow(&tab.link)).cards[0].lead, "{} of {}", tab.label, group["label"]);
            }
        }
    }
}

fn chart_sizes(screen: &Screen, name: &str) -> Vec<usize> {
    let chart = blocks(screen).find_map(|block| match block {
        Block::Chart(chart) if chart.name == name => Some(chart),
        _ => None,
    });
    chart.unwrap().series.iter().map(|series| series.points.len()).collect()
}

#[test]
fn few_items_get_few_bins_unless_the_reader_chooses() {
    let mut engine = engine(&[fixture("evalmetry/models/main")]);
    let mut sizes = |address| chart_sizes(&screen(&mut engine, address), "Reliability diagram");
    assert_eq!(["", "view=calibration", "view=calibration&bins=10"].map(&mut sizes), [[5; 3], [5; 3], [10; 3]]);
}

#[test]
fn a_run_under_another_protocol_is_listed_apart_with_the_reason() {
    let scratch = Scratch::new();
    let [low, high] = verdicts(60, 30, 0);
    for (model, scores, shots) in [("step1", &low, 0), ("step2", &high, 5), ("step3", &high, 0)] {
        write_tasks(&scratch, model, "acc", &[("sums", scores), ("more", scores)], |results| {
            results["n-shot"] = json!({ "sums": shots, "more": shots });
        });
    }
    let mut engine = engine(&[scratch.path("runs")]);
    let shown = screen(&mut engine, "view=benchmarks&baseline=step3");
    let main = table(&shown, "Runs by benchmarks");
    assert_eq!((main.rows.len(), main.columns.len()), (2, 3));
    let apart = &table(&shown, "Kept apart").rows;
    assert_eq!(apart.iter().map(|row| row[1].text.to_string()).collect::<Vec<_>>(), ["step2", "step2"]);
    assert_mentions(&apart[0][3].text, "5-shot against 0-shot");
    assert_mentions(&shown.cards[0].title, "step1 is clearly worse than step3 on 2 of 2 benchmarks");
    assert_mentions(&format!("{:?}", card(&shown, "Method")), "with step3 on the paired items of 2 benchmarks");
    assert_mentions(&format!("{:?}", screen(&mut engine, "").cards[0]), "5-shot against 0-shot");
}
