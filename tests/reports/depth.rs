//! The Depth view against pandas and against evalmetry's own prediction depths.

use std::collections::HashMap;
use std::fs;

use abreast::report::chart::{Chart, HeatMap};
use abreast::report::screen::{Block, Screen};
use serde_json::json;

use crate::support::*;
use crate::views::{blocks, screen, table};

fn expected(file: &str) -> Vec<HashMap<String, String>> {
    read_csv(&fixture("evalmetry/expected/_runs/models/main").join(file))
}

/// The rows of one kind, each with its part, its two indices and its value.
fn derived(what: &str) -> Vec<(String, usize, usize, f64)> {
    let rows = expected("depth.csv").into_iter().filter(|row| row["what"] == what);
    let parsed = |row: HashMap<String, String>| {
        (
            row["part"].clone(),
            row["row"].parse().unwrap(),
            row["column"].parse().unwrap(),
            row["value"].parse().unwrap(),
        )
    };
    let rows: Vec<_> = rows.map(parsed).collect();
    assert!(rows.len() > 10, "{what}");
    rows
}

fn charts(screen: &Screen) -> impl Iterator<Item = &Chart> {
    blocks(screen).filter_map(|block| if let Block::Chart(chart) = block { Some(chart) } else { None })
}

fn heat_map<'a>(screen: &'a Screen, run: &str) -> &'a HeatMap {
    let mut maps = blocks(screen).filter_map(|block| if let Block::HeatMap(map) = block { Some(map) } else { None });
    maps.find(|map| map.name.ends_with(&format!(" of {run}"))).unwrap()
}

#[test]
fn split_curves_match_pandas() {
    let mut engine = engine(&[fixture("evalmetry/models/main")]);
    for split in ["verdict", "choice", "step", "tag.subtask"] {
        let shown = screen(&mut engine, &format!("view=depth&depth.split={split}&depth.run=gpt2&depth.axis=layer"));
        for (part, layer, _, value) in derived(split) {
            let mut lines =
                charts(&shown).filter(|chart| chart.y.title == "target_rank").flat_map(|chart| &chart.series);
            let point = &lines.find(|line| line.name == part).unwrap().points[layer];
            assert_eq!(point.x, layer as f64);
            assert_close(&json!(point.y), value, 1e-5);
        }
    }
}

#[test]
fn the_paired_difference_meets_the_deeper_model_at_the_same_relative_depth() {
    let mut engine = engine(&[fixture("evalmetry/models/main")]);
    let shown = screen(&mut engine, "view=depth&depth=difference&baseline=distilgpt2&candidate=gpt2");
    for (signal, index, _, value) in derived("difference") {
        let point = &charts(&shown).find(|chart| chart.name.ends_with(&signal)).unwrap().series[0].points[index];
        assert_close(&json!(point.y), value, 1e-5);
        assert!(point.y_ends.is_some_and(|(low, high)| low < value && value < high));
    }
    let other_vocabulary = screen(&mut engine, "view=depth&depth=difference&baseline=smollm2&candidate=gpt2");
    let names: Vec<&str> = charts(&other_vocabulary).map(|chart| chart.name.as_str()).collect();
    assert_eq!(names, ["difference in target_percentile", "difference in cos"]);
}

#[test]
fn languages_that_do_not_align_keep_their_curves_and_have_no_difference() {
    let mut engine = engine(&["identity/en", "shuffled"].map(|run| fixture("evalmetry/languages").join(run)));
    let address = "view=depth&multilingual=en=polyquiz_en,de=shufquiz_de";
    assert_eq!(charts(&screen(&mut engine, address)).map(|chart| chart.series.len()).collect::<Vec<_>>(), [2; 4]);
    assert_eq!(charts(&screen(&mut engine, &format!("{address}&depth=difference"))).count(), 0);
    assert_eq!(charts(&screen(&mut engine, &format!("{address}&depth=difference&assume-aligned=1"))).count(), 4);
}

#[test]
fn prediction_depths_are_the_references() {
    let mut engine = engine(&[fixture("evalmetry/models/main/gpt2")]);
    let steps = expected("gpt2/prediction_depth.csv");
    for (address, first_only, gold_only) in
        [("", true, true), ("depth.steps=all", false, true), ("depth.steps=all&rows=all", false, false)]
    {
        let counted = steps
            .iter()
            .filter(|step| (!first_only || step["step"] == "0") && (!gold_only || step["is_target_choice"] == "True"));
        let layers: Vec<usize> = counted.map(|step| step["settled_layer"].parse().unwrap()).collect();
        let shown = screen(&mut engine, &format!("view=depth&depth=settling&{address}"));
        let bars = &charts(&shown).last().unwrap().series[0].points;
        assert_eq!(bars.len(), 13);
        for (layer, bar) in bars.iter().enumerate() {
            let share = layers.iter().filter(|&&own| own == layer).count() as f64 / layers.len() as f64;
            assert_close(&json!(bar.y), share * 100.0, 1e-12);
        }
    }
}

#[test]
fn heat_maps_match_pandas_and_a_filter_reads_no_file_again() {
    let scratch = Scratch::new();
    let runs = scratch.copy(&fixture("evalmetry/models/main"), "main");
    let mut engine = engine(&[&runs]);
    let addresses = ["similarity", "heads"].map(|part| format!("view=depth&depth={part}&candidate=gpt2"));
    addresses.iter().for_each(|address| drop(screen(&mut engine, address)));
    fs::remove_dir_all(runs).unwrap();

    let filtered = format!("{}&filter.tag.subtask=minibench_sums", addresses[0]);
    for (what, address) in [("similarity", &filtered), ("heads", &addresses[1])] {
        let shown = screen(&mut engine, address);
        for (run, row, column, value) in derived(what) {
            let map = heat_map(&shown, &run);
            assert_close(&json!(map.values[row * map.columns.len() + column]), value, 1e-5);
        }
    }
    let unread = screen(&mut engine, "view=depth&depth=settling");
    assert_mentions(&format!("{:?}", unread.cards[0]), "gpt2/signals/part-0000.parquet: It could not be read");
}

#[test]
fn the_lens_grid_opens_only_the_shard_that_holds_its_item() {
    let scratch = Scratch::new();
    let run = scratch.copy(&fixture("evalmetry/models/main/gpt2"), "gpt2");
    let mut engine = engine(&[&run]);
    fs::remove_file(run.join("signals/part-0001.parquet")).unwrap();
    let shown = screen(&mut engine, "view=depth&depth=lens&item=minibench_capitals%230");
    let grid = table(&shown, "Lens of gpt2");
    // As pandas prints this item's rows, from the last layer down.
    let top: Vec<String> =
        grid.rows[..4].iter().map(|row| format!("{} {} {}", row[0].text, row[1].text, row[1].detail)).collect();
    assert_eq!(top, ["12 ␣the rank 4", "11 ␣France rank 1", "10 ␣France rank 1", "9 ␣now rank 51"]);
    assert_eq!((grid.rows.len(), grid.columns[1].title.to_string().as_str()), (13, "1 ␣Paris"));
}
