//! Price lists: dropped, given on the command line, and typed.

use std::path::PathBuf;

use serde_json::json;

use super::*;

/// One attempt that reports $7 for a million tokens in, two million out and four million from the cache.
fn bench(scratch: &Scratch, name: &str, prices: Option<&str>) -> PathBuf {
    let usage = json!({ "input": 1e6, "output": 2e6, "cacheRead": 4e6 });
    let record = json!({ "task": "t", "arm": name, "harness": "h", "model": "m", "resolved": true, "usage": usage, "costUsd": 7 });
    scratch.write(&format!("{name}/runs/r/t.json"), record.to_string());
    prices.map(|prices| scratch.write(&format!("{name}/prices.json"), prices));
    scratch.path(name)
}

fn total(report: &Value, name: &str) -> Option<f64> {
    run(report, name)["cost"]["total_usd"].as_f64()
}

#[test]
fn an_entry_is_found_by_model_then_harness_then_default() {
    let lists = [
        (r#"{"default": {"in": 1}, "h": {"in": 2}, "m": {"input": 3, "output": 10, "cacheRead": 0.5}}"#, 25.0),
        (r#"{"default": {"in": 1}, "h": {"in": 2}}"#, 2.0),
        (r#"{"updated": "May", "default": {"in": 1}, "other": {"in": 2}}"#, 1.0),
        (r#"{"other": {"in": 2}}"#, 7.0),
        (r#"{"in": 4, "out": 1}"#, 6.0),
    ];
    for (prices, expected) in lists {
        let scratch = Scratch::new();
        assert_eq!(total(&report(&[bench(&scratch, "a", Some(prices))], ""), "a"), Some(expected), "{prices}");
    }
}

#[test]
fn a_bad_price_is_named_and_leaves_costs_unknown_but_not_the_scores() {
    let lists = [
        (r#"{"in": -3, "out": 15}"#, r#""in" is -3"#),
        (r#"{"m": {"in": "3", "out": 15}}"#, r#""in" of m is "3""#),
        (r#"{"m": {"in": 3, "outt": 15}}"#, r#""outt" of m is no known price"#),
        (r#"{"in": 3, "input": 4}"#, "given twice"),
        (r#"{"in": NaN}"#, "is NaN"),
        (r#"{"m": 3}"#, "holds no price"),
        ("[3, 15]", "holds no price"),
        (r#"{"in": 3,"#, "not valid JSON"),
    ];
    for (prices, words) in lists {
        let scratch = Scratch::new();
        let report = report(&[bench(&scratch, "a", Some(prices))], "");
        assert_eq!((total(&report, "a"), &run(&report, "a")["score"]), (None, &json!(1.0)), "{prices}");
        assert_mentions(&with(&report["problems"], "path", "a/prices.json")["message"].as_str().unwrap(), words);
    }
    let (code, output, _) = abreast("report", &[fixture("simt/bad-prices")], &["--format", "json"]);
    assert_eq!((code, total(&serde_json::from_str(&output).unwrap(), "bare")), (0, None));
}

#[test]
fn a_bad_entry_spoils_only_what_it_prices() {
    let scratch = Scratch::new();
    let report = report(&[bench(&scratch, "a", Some(r#"{"other": {"in": -1}, "m": {"in": 2}}"#))], "");
    assert_eq!((total(&report, "a"), list(&report["problems"]).len()), (Some(2.0), 1));
}

#[test]
fn a_list_prices_the_runs_beside_it_and_one_given_by_itself_prices_all() {
    let scratch = Scratch::new();
    let paths = [bench(&scratch, "a", Some(r#"{"in": 2}"#)), bench(&scratch, "ab", None)];
    let totals = |report: &Value| ["a", "ab"].map(|name| total(report, name).unwrap());
    assert_eq!(totals(&report(&paths, "")), [2.0, 7.0]);
    let own = scratch.write("prices.json", r#"{"in": 5}"#);
    assert_eq!(totals(&report(&[&paths[0], &paths[1], &own], "")), [5.0, 5.0]);
    let given = scratch.write("a/rates.txt", r#"{"out": 4}"#);
    let (_, output, _) =
        abreast("report", &[&paths[0], &paths[1], &own], &["--format", "json", "--prices", given.to_str().unwrap()]);
    assert_eq!(totals(&serde_json::from_str(&output).unwrap()), [8.0, 8.0]);
    let (code, _, errors) = abreast("report", &paths, &["--prices", "nowhere.json"]);
    assert_eq!(code, 2);
    assert_mentions(&errors, "nowhere.json");
}

#[test]
fn a_count_of_tokens_is_not_taken_for_prices() {
    let scratch = Scratch::new();
    let path = bench(&scratch, "a", None);
    scratch.write("a/usage.json", r#"{"input": 120, "output": 30}"#);
    assert_eq!(total(&report(&[path], ""), "a"), Some(7.0));
}

#[test]
fn typed_prices_overrule_the_list_and_mend_a_bad_one() {
    let scratch = Scratch::new();
    let mut listed = engine(&[bench(&scratch, "a", Some(r#"{"in": 1, "out": 1}"#))]);
    assert_eq!(
        ["", "price.out.m=10", "price.out.m=-1"].map(|address| total(&json(&mut listed, address), "a")),
        [Some(3.0), Some(21.0), None]
    );
    assert_mentions(&Page::open(&mut listed, "view=cost").prose(), "cache read tokens are counted as free");
    assert_mentions(
        &Page::open(&mut listed, "view=cost&price.out.m=x").prose(),
        "A price that you typed for m is not a number",
    );
    let mut bad = engine(&[bench(&scratch, "b", Some(r#"{"in": -1}"#))]);
    // Until every kind of token that it used has a price, the reported cost stands.
    let typed = ["price.in.m=1", "price.in.m=1&price.out.m=2&price.cache-read.m=0.25"];
    assert_eq!(typed.map(|address| total(&json(&mut bad, address), "b")), [Some(7.0), Some(6.0)]);
}
