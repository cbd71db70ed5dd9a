//! Where simt's own report is wrong or misleading.

use serde_json::json;

use super::*;

fn project(name: &str) -> Engine {
    engine(&[fixture("simt").join(name)])
}

const BARE: &str = "bare (harness claude)";
const CURRENT: &str = "current (harness claude)";

fn record(task: usize, arm: &str, resolved: bool) -> Value {
    json!({ "task": format!("t{task}"), "arm": arm, "harness": "h", "resolved": resolved })
}

fn write(scratch: &Scratch, folder: &str, record: &Value) {
    scratch.write(&format!("{folder}/{}.json", record["task"].as_str().unwrap()), record.to_string());
}

#[test]
fn the_sign_test_does_not_underflow() {
    let scratch = Scratch::new();
    for task in 0..1080 {
        write(&scratch, "runs/a", &record(task, "a", task < 520));
        write(&scratch, "runs/b", &record(task, "b", task >= 520));
    }
    let page = Page::open(&mut engine(&[scratch.path("runs")]), "view=compare&method=1");
    // 2 P[X ≤ 520] for X binomial(1080, ½) is 0.2353.
    assert_eq!(page.read("Other tests", "Exact sign test", "p, not adjusted"), "0.235");
}

#[test]
fn a_handful_of_tasks_earns_no_verdict_and_no_interval_of_zero_width() {
    let mut engine = project("verdicts");
    for (baseline, candidate) in [("base", "same-five"), ("never", "never-too"), ("always-five", "never")] {
        let report = json(&mut engine, &format!("baseline={baseline}&candidate={candidate}"));
        let compared = with(&report["groups"][0]["comparisons"], "candidate", candidate);
        assert_eq!((&compared["verdict"], &compared["tolerance"]), (&json!("too-few"), &json!("unknown")));
        assert!(
            compared["interval"][1].as_f64().unwrap() - compared["interval"][0].as_f64().unwrap() > 0.5,
            "{compared}"
        );
    }
}

#[test]
fn arms_with_no_shared_task_have_no_difference() {
    let report = json(&mut project("verdicts"), "shared=1");
    let holds = |group: &Value, name: &str| list(&group["runs"]).iter().any(|run| run["name"] == name);
    assert!(list(&report["groups"]).iter().any(|group| holds(group, "four")));
    assert!(!list(&report["groups"]).iter().any(|group| holds(group, "four") && holds(group, "last-only")));
}

#[test]
fn compare_shows_paired_means_the_cost_test_and_what_the_bound_is() {
    let page =
        Page::open(&mut project("main"), &format!("view=compare&baseline={CURRENT}&candidate=kernel&spent=finished"));
    // simt prints 71.5% for the baseline, over all its tasks, beside a gap of +2.4.
    assert_mentions(&page.prose(), &format!("On the 21 items that pair, kernel scores 71.4% and {CURRENT} 69.0%"));
    assert_mentions(&page.prose(), "3 items dropped out");
    assert_mentions(&page.prose(), "better on 6 items, worse on 5, p = 1.000");
    assert_mentions(&page.prose(), "one-sided 97.5%");
    assert_eq!(page.read("Paired usage", "Cost", "Wilcoxon p"), "< 0.0001 (W = 0)");
    assert_eq!(page.read("Paired usage", "Cost", "Verdict"), "▼ less (less on 21, more on 0)");
    assert_eq!(page.read("Paired usage", "Cost a success", "Typical ratio"), "0.65×");
}

#[test]
fn what_errored_attempts_spent_is_counted_and_errors_are_also_shown_as_failures() {
    let mut engine = project("main");
    let report = json(&mut engine, "");
    // The errored record's tokens at the listed prices.
    let errored = (16314.0 * 3.0 + 3592.0 * 3.75 + 100990.0 * 0.3 + 4351.0 * 15.0) / 1e6;
    let expected = read_json(&fixture("simt/expected/main/all.json"));
    let rows = std::fs::read_to_string(fixture("simt/expected/main/rows.jsonl")).unwrap();
    let rows = rows.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let finished: f64 = rows
        .filter(|row| row["harness"] == "claude" && row["arm"] == "bare")
        .map(|row| row["C"].as_f64().unwrap())
        .sum();
    let (cost, successes) =
        (&run(&report, BARE)["cost"], finished / expected["report"]["arms"][0]["CPI"].as_f64().unwrap());
    assert_close(&cost["errored_usd"], errored, 1e-12);
    assert_close(&cost["total_usd"], finished + errored, 1e-12);
    assert_close(&cost["per_success_usd"], (finished + errored) / successes, 1e-9);
    let page = Page::open(&mut engine, "view=attempts");
    assert_eq!(page.read("Attempts by run", "kernel", "Pass rate, errors left out"), "72.5% (29 of 40)");
    assert_eq!(page.read("Attempts by run", "kernel", "Pass rate, errors as failures"), "69.0% (29 of 42)");
}

#[test]
fn planned_corrupt_missing_and_filtered_attempts_are_each_listed() {
    let mut engine = project("main");
    let lines = Page::open(&mut engine, "view=attempts").lines("Attempts without a result");
    assert!(lines.contains(&"kernel | planned, not run | 2 | 6088ad7c16 #2, dc12b0cf5e #2".to_owned()), "{lines:#?}");
    assert!(lines.contains(&format!("{BARE} | corrupt record | 1 | cd424e42a8 #3")), "{lines:#?}");
    // 24 tasks twice, less 40 measured, 2 errored and 2 planned.
    assert_mentions(&lines.join("\n"), "kernel | missing | 4 |");
    assert_eq!(lines.len(), 3);
    let filtered = Page::open(&mut engine, "view=attempts&filter.tag.stratum=large").lines("Attempts without a result");
    assert_mentions(&filtered.join("\n"), &format!("{BARE} | filtered out | 54 |"));
}

#[test]
fn a_record_without_usage_has_no_cost_even_with_prices() {
    let report = json(&mut project("labels"), "");
    let cost = &run(&report, "brief")["cost"];
    assert_eq!(
        json!([cost["priced"], cost["missing"], cost["partial"], cost["per_item_usd"]]),
        json!([5, 1, true, null])
    );
    assert_eq!(run(&report, "default")["cost"]["total_usd"], Value::Null);
}

#[test]
fn a_missing_cost_leaves_a_floor_without_an_interval_and_names_the_task() {
    let mut engine = project("main");
    assert_eq!(run(&json(&mut engine, ""), "brief")["cost"]["per_success_usd"], Value::Null);
    let lineup = engine.inputs(&Address::default()).studies.lineup.clone();
    let others = lineup.entries().filter(|entry| !["kernel", "brief"].contains(&entry.name.as_str()));
    let alone = others.fold(Link::to("shared", "1"), |link, entry| link.set(format!("removed.{}", entry.id()), "1"));
    let page = Page::open(&mut engine, "view=cost&spent=finished").follow(&mut engine, &alone);
    let per_success = page.cell("Cost by run", "brief", "Cost a success");
    assert!(per_success.text.to_string().starts_with("at least $") && per_success.detail.is_empty(), "{per_success:?}");
    assert_eq!(page.read("Paired usage", "Cost", "Items"), "6");
    assert_mentions(&page.prose(), "Cost leaves out 1 item where one run's is unknown: ");
    assert_mentions(&page.prose(), "Compared on request");
}

#[test]
fn cost_per_success_is_undefined_with_no_success() {
    let mut engine = project("verdicts");
    assert_eq!(
        Page::open(&mut engine, "view=cost").read("Cost by run", "never", "Cost a success"),
        "undefined (no success)"
    );
    let report = json(&mut engine, "");
    let cost = &run(&report, "never")["cost"];
    assert!(cost["total_usd"].as_f64().unwrap() > 0.0 && cost["per_success_usd"].is_null());
}

#[test]
fn harness_model_and_experiment_keep_arms_apart_and_grader_checks_are_no_arms() {
    let report = json(&mut project("main"), "");
    let names = |group: &Value| list(&group["runs"]).iter().map(|run| run["name"].clone()).collect::<Vec<_>>();
    let groups: Vec<_> = list(&report["groups"]).iter().map(names).collect();
    assert_eq!(
        json!(groups),
        json!([[BARE, CURRENT, "kernel"], ["bare (harness codex)", "current (harness codex)"], ["brief"]])
    );
    assert_mentions(&report["groups"][1]["warnings"], "harness codex against harness claude");
    assert_mentions(&report["excluded"][0]["reason"], "checks the grader and is no arm: 4 of its 4");
    let labels = json(&mut project("labels"), "");
    assert_mentions(&labels["groups"][1]["warnings"], "experiment rules-v2 against experiment pilot");
}

#[test]
fn an_arms_name_may_hold_a_bar() {
    let scratch = Scratch::new();
    ["a|b", "a|c"]
        .iter()
        .enumerate()
        .for_each(|(index, arm)| write(&scratch, &format!("runs/{index}"), &record(0, arm, index == 0)));
    let report = report(&[scratch.path("runs")], "");
    assert_eq!(json!([run(&report, "a|b")["score"], run(&report, "a|c")["score"]]), json!([1.0, 0.0]));
}

#[test]
fn the_floor_of_q_is_explained() {
    let page = Page::open(&mut project("verdicts"), "metric=Q");
    assert_eq!(page.read("Scores", "never-too", "Q, %"), "50.0");
    assert_mentions(&page.prose(), "it scores 50%: that, not 0, is the floor");
}

#[test]
fn old_records_get_the_present_cost_per_success_and_give_way_to_new_ones() {
    let old = read_json(&fixture("simt/expected/legacy-v1/simt-0.6.2-bare-vs-kernel.json"));
    let (old, report) = (&old["report"]["arms"][0], json(&mut project("legacy-v1"), ""));
    let bare = run(&report, "bare");
    same(bare["score"].as_f64(), &old["R"]);
    same(bare["cost"]["per_item_usd"].as_f64(), &old["C"]);
    // 0.6.2 also divided by Q.
    same(bare["cost"]["per_success_usd"].as_f64().map(|cost| cost / old["Q"].as_f64().unwrap()), &old["CPI"]);

    let scratch = Scratch::new();
    let root = scratch.copy(&fixture("simt/legacy-v1"), "project");
    let mut new = record(0, "new", true);
    new["usage"] = json!({ "input": 1_000_000, "output": 0 });
    write(&scratch, "project/.simt/local/bench/runs/r", &new);
    let report = crate::support::report(&[root], "");
    assert_eq!(list(&report["groups"]).len(), 1);
    assert_eq!(run(&report, "new")["cost"]["total_usd"], 3.0);
    assert_mentions(&report["groups"][0]["warnings"], "older records");
}

#[test]
fn a_record_with_a_field_of_the_wrong_type_is_named_and_costs_nothing_else() {
    let scratch = Scratch::new();
    write(&scratch, "runs/r", &record(0, "a", true));
    for (task, field, value) in
        [(1, "resolved", json!("false")), (2, "usage", json!({ "input": -5 })), (3, "rep", json!("two"))]
    {
        let mut wrong = record(task, "a", true);
        wrong[field] = value;
        write(&scratch, "runs/r", &wrong);
    }
    let report = report(&[scratch.path("runs")], "");
    assert_eq!(run(&report, "a")["items"], 1);
    assert_eq!(list(&report["problems"]).len(), 3);
    list(&report["problems"])
        .iter()
        .zip(["resolved", "input", "rep"])
        .for_each(|(problem, field)| assert_mentions(&problem["message"], field));
}
