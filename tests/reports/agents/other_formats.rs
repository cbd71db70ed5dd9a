//! The Cost view on formats that are no agent benchmarks.

use serde_json::json;

use super::*;

#[test]
fn inspects_transcripts_give_tool_use_and_its_tokens_can_be_priced() {
    let mut engine = engine(&[fixture("inspect/agent")]);
    let page = Page::open(&mut engine, "view=cost&tools-of=scripted-small");
    assert_mentions(&page.prose(), "No cost is known. Add a prices.json");
    // Counted with Python in the log's messages: 55 calls, of which 31 have an error, 17 a result and 7 neither.
    assert_mentions(&page.lines("Calls by tool")[0], "lookup | 55 | 100.0% | 31 | 7 | 35.4%");
    let typed = [("in", 1), ("out", 10), ("cache-read", 100)]
        .map(|(kind, rate)| format!("price.{kind}.mockllm/scripted-small={rate}"));
    let report = json(&mut engine, &typed.join("&"));
    // The tokens are those in the log's header.
    assert_close(&run(&report, "scripted-small")["cost"]["total_usd"], (10170.0 + 18660.0 + 35200.0) / 1e6, 1e-12);
    assert_eq!(run(&report, "scripted-large")["cost"]["total_usd"], Value::Null);
}

#[test]
fn promptfoos_totals_match_and_a_floor_is_not_called_the_cheapest() {
    let mut engine = engine(&[fixture("promptfoo/repeat/results.json.gz")]);
    let report = json(&mut engine, "");
    // From the file's own `prompts[].metrics`.
    let cost = &run(&report, "scripted-large · steps")["cost"];
    assert_close(&cost["total_usd"], 0.009447, 1e-12);
    assert_close(&cost["per_success_usd"], 0.009447 / 32.0, 1e-12);
    assert_eq!(run(&report, "scripted-small · steps")["cost"]["partial"], json!(true));
    let prose = Page::open(&mut engine, "view=cost").prose();
    assert_mentions(
        &prose,
        "A success costs $0.000101 with scripted-large · direct and $0.000295 with scripted-large · steps. For 2 runs only a floor",
    );
    assert_mentions(&prose, "no other run scores better for less: scripted-large · direct.");
}

#[test]
fn the_verdict_is_on_the_typical_ratio_without_zeros_whatever_one_runaway_does() {
    let scratch = Scratch::new();
    for (arm, task) in ["a", "b"].into_iter().flat_map(|arm| (0..201).map(move |task| (arm, task))) {
        let cost = match (arm, task) {
            ("a", _) => 1.0,
            (_, 0) => 0.0,
            (_, 1) => 256.0,
            _ => 0.5,
        };
        let record =
            json!({ "task": format!("t{task}"), "arm": arm, "harness": "h", "resolved": true, "costUsd": cost });
        scratch.write(&format!("runs/{arm}/{task}.json"), record.to_string());
    }
    let page = Page::open(&mut engine(&[scratch.path("runs")]), "view=compare&baseline=a");
    let read = |column| page.read("Paired usage", "Cost", column);
    // The mean is 355.5 / 201, and the geometric mean 2 to the power of (8 − 199) / 200.
    assert_eq!(
        [read("Items"), read("b"), read("Verdict")],
        ["201 (1 without a ratio)", "$1.77", "▼ less (less on 200, more on 1)"]
    );
    assert!(read("Typical ratio").starts_with("0.52× (["));
}
