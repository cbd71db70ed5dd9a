//! Where coder-eval's own reports are wrong or misleading, and what its folders may hold.

use serde_json::json;

use super::*;

const EXPERIMENT: &str = "coder-eval/0.12.16-experiment";

fn experiment() -> Engine {
    engine(&[fixture(EXPERIMENT)])
}

#[test]
fn each_rate_names_its_denominator_and_goes_by_status() {
    let page = Page::open(&mut experiment(), "view=attempts");
    assert_mentions(&page.prose(), "41 of 72 attempts passed: 56.9%, or 61.2% without the 5 that errored.");
    let read = |run, column| page.read("Attempts by run", run, column);
    assert_eq!(read("baseline", "Pass rate, errors as failures"), "30.6% (11 of 36)");
    assert_eq!(read("baseline", "Items that always pass"), "11.1% (2 of 18)");
    // One attempt keeps a score of 1 although it broke its budget.
    assert_eq!(read("candidate", "Passed"), "30");
    let errors = Page::open(&mut engine(&[fixture("coder-eval/0.8.2-all-errors-suite")]), "view=attempts");
    assert_mentions(&errors.prose(), "1 of 3 attempts passed: 33.3%, or 100.0% without the 2 that errored.");
}

#[test]
fn variants_are_paired_by_task_and_replicates_are_not_items() {
    let report = json(&mut experiment(), "errors=worst&metric=weighted+score");
    let compared = &report["groups"][0]["comparisons"][0];
    assert_eq!(
        json!([compared["baseline"], compared["units"], compared["verdict"]]),
        json!(["baseline", 18, "better"])
    );
    let figures = read_json(&fixture("coder-eval/expected/0.12.16-experiment/figures.json"));
    same(compared["difference"].as_f64().map(|gap| -gap), &figures["paired_first_minus_second"]["mean_diff"]);
}

#[test]
fn errored_replicates_keep_their_time_and_tokens_are_not_summed_over_replicates() {
    let page = Page::open(&mut experiment(), "view=cost&usage=Time&filter.text=ticket-triage/t07");
    // Its two attempts took 23.33 and 16.46 s, and 27,208 and 39,839 tokens.
    assert_eq!(page.read("Cost by run", "baseline", "Time an item"), "19.9 s");
    assert_eq!(page.read("Paired usage", "Tokens", "baseline"), "33,524");
}

#[test]
fn a_total_with_costs_missing_is_a_floor_in_both_versions() {
    for path in [EXPERIMENT, "coder-eval/0.8.2-experiment.zip"] {
        let mut engine = engine(&[fixture(path)]);
        let page = Page::open(&mut engine, "view=cost");
        assert_mentions(
            &page.prose(),
            "72 trials cost at least $6.99, of which $0.305 went on errors. The cost is missing or incomplete for 2.",
        );
        let link = page.cell("Cost by run", "candidate", "Trials' costs").text.0.last().unwrap().link.clone().unwrap();
        let missing = page.follow(&mut engine, &link).lines("Trials");
        assert!(
            missing.len() == 2 && missing[0].starts_with("dedupe-list") && missing[1].contains("timeout"),
            "{missing:?}"
        );
        let report = json(&mut engine, "");
        assert_eq!(
            json!(["baseline", "candidate"].map(|name| &run(&report, name)["cost"]["partial"])),
            json!([false, true])
        );
    }
}

#[test]
fn prices_fill_in_a_missing_cost_but_not_what_a_timeout_lost() {
    let typed =
        ["in", "out", "cache-write", "cache-read"].map(|kind| format!("price.{kind}.scripted-large=1")).join("&");
    let report = json(&mut experiment(), &typed);
    let cost = &run(&report, "candidate")["cost"];
    // Its 2,872,294 tokens.
    assert_close(&cost["total_usd"], 2.872294, 1e-12);
    assert_eq!(json!([cost["priced"], cost["reported"], cost["missing"], cost["partial"]]), json!([34, 1, 1, true]));
}

#[test]
fn both_macro_f1s_and_both_command_success_rates_are_shown() {
    let mut engine = experiment();
    let suites = Page::open(&mut engine, "view=suites");
    let figures = suites
        .blocks()
        .find_map(|block| if let Block::Figures(figures) = block { Some(figures) } else { None })
        .unwrap();
    assert_eq!(format!("{}, {}", figures[1].value, figures[1].remark), "0.234, 0.390 over the expected labels");
    let cost = Page::open(&mut engine, "view=cost");
    assert_eq!(cost.read("Calls by tool", "All tools", "Success"), "84.9%");
    assert_mentions(&cost.prose(), "Of all 199 calls, 81.9% are known to have succeeded");
    assert_eq!(
        cost.lines("Tokens")[1].split(" | ").skip(1).take(5).collect::<Vec<_>>(),
        ["284,690", "52,705", "181,532", "2,048,684", "2,567,611 (73,360 a trial)"]
    );
    assert_mentions(&cost.lines("The slowest calls")[0], r#"Read ({"file_path":"label.txt"}) | 5.39 s"#);
}

#[test]
fn a_confusion_cell_opens_its_rows_and_a_row_opens_its_commands() {
    let mut engine = experiment();
    let page = Page::open(&mut engine, "view=suites");
    assert_mentions(&page.prose(), "candidate passes the gate of ticket-triage; baseline fails it.");
    let link = page.cell("Confusion matrix", "billing", "bug").text.0[0].link.clone().unwrap();
    let rows = page.follow(&mut engine, &link);
    assert_eq!(rows.lines("Trials").len(), 3);
    rows.lines("Trials").iter().for_each(|line| assert_mentions(line, "observed='bug', expected='billing'"));
    let item = rows.follow(&mut engine, rows.table("Trials").rows[0][0].text.0[0].link.as_ref().unwrap());
    let shown = serde_json::to_string(&item.screen.cards).unwrap();
    ["Iteration 1 of 1", "label.txt", "[ref t04]"].iter().for_each(|words| assert_mentions(&shown, words));
}

#[test]
fn every_count_of_attempts_opens_that_many() {
    let (mut engine, mut checked) = (experiment(), 0);
    for view in ["view=attempts", "view=suites"] {
        let page = Page::open(&mut engine, view);
        // Crashes count iterations.
        let rows =
            page.tables().flat_map(|table| &table.rows).filter(|row| !row[0].text.to_string().contains("crashes"));
        for (count, link) in rows
            .flatten()
            .filter_map(|cell| Some((cell.text.to_string().parse::<usize>().ok()?, cell.text.0[0].link.clone()?)))
        {
            assert_mentions(&page.follow(&mut engine, &link).prose(), &format!(" · {count} trial"));
            checked += 1;
        }
    }
    assert!(checked > 30, "{checked}");
}

#[test]
fn a_missing_metric_fails_its_threshold() {
    let page = Page::open(&mut engine(&[fixture("coder-eval/0.12.16-all-errors-suite")]), "view=suites");
    assert_mentions(&page.prose(), "fails the gate of all-errors");
    assert!(page.lines("Threshold checks").iter().all(|line| line.ends_with("✗ missing")));
    assert_eq!(page.lines("Threshold checks").len(), 3);
}

#[test]
fn an_ungraded_run_has_costs_and_no_score() {
    let mut engine = engine(&[fixture("coder-eval/0.12.16-ungraded")]);
    let report = json(&mut engine, "");
    let only = &report["groups"][0]["runs"][0];
    assert!(only["score"].is_null() && only["cost"]["total_usd"].is_f64() && only["cost"]["per_success_usd"].is_null());
    assert_mentions(&Page::open(&mut engine, "view=attempts").prose(), "2 attempts ran without grading.");
}

#[test]
fn run_json_alone_and_task_files_alone_give_the_same_figures() {
    let figures = |report: &Value| {
        ["baseline", "candidate"]
            .map(|name| run(report, name))
            .map(|run| json!([run["score"], run["cost"], run["attempts"]]))
    };
    let whole = figures(&json(&mut experiment(), ""));
    let summary = report(&[fixture(EXPERIMENT).join("run.json")], "");
    assert_eq!(figures(&summary), whole);
    // Its thresholds are in the task files.
    assert_eq!(run(&summary, "baseline")["suites"][0]["passed"], Value::Null);
    assert_eq!(figures(&report(&["baseline", "candidate"].map(|name| fixture(EXPERIMENT).join(name)), "")), whole);
}

#[test]
fn artifacts_are_not_read_but_a_run_below_an_artifacts_folder_is() {
    let scratch = Scratch::new();
    let path = scratch.copy(&fixture("coder-eval/0.12.16-ungraded"), "ci/42/artifacts/run");
    scratch.copy(&path, "ci/42/artifacts/latest");
    let attempt = "ci/42/artifacts/run/default/dedupe-list/00";
    scratch.copy(&fixture("coder-eval/0.8.2-all-errors-suite"), &format!("{attempt}/artifacts/inner"));
    for name in ["artifacts/task.json", "artifacts/prices.json", "artifacts/scores.csv", ".git/broken.json"] {
        scratch.write(&format!("{attempt}/{name}"), "{ not JSON");
    }
    scratch.write("ci/42/artifacts/run/experiment.json", r#"{"experiment_id": "e", "variant_ids": ["default"]}"#);
    let mut engine = engine(&[scratch.path("ci")]);
    let report = json(&mut engine, "");
    assert_eq!(json!([report["problems"], report["excluded"], list(&report["groups"]).len()]), json!([[], [], 1]));
    assert_eq!(report["groups"][0]["runs"][0]["path"], "ci/42/artifacts/run");
    assert!(report["groups"][0]["runs"][0]["tools"]["Read"]["calls"].as_u64().unwrap() > 0);
    assert!(engine.inputs(&Address::default()).files.unneeded.contains(&format!("{attempt}/artifacts/task.json")));
}

#[test]
fn setup_is_shown_and_only_its_short_settings_are_public() {
    let scratch = Scratch::new();
    let path = scratch.copy(&fixture("coder-eval/0.12.16-ungraded"), "run");
    edit_json(&path.join("default/dedupe-list/00/task.json"), |task| {
        let servers = json!({ "search": { "env": { "TOKEN": "hush" } } });
        task["sdk_options"] = json!({ "max_turns": 7, "system_prompt": "Be brief.", "mcp_servers": servers });
        task["environment_info"]["installed_tools"] = json!({ "ruff": "1.2" });
    });
    let mut engine = engine(&[path]);
    let page = Page::open(&mut engine, "view=attempts");
    let agent = page.lines("Agent settings").join("\n");
    ["permission mode | acceptEdits", "max turns | 7", "system prompt | Be brief.", "mcp servers | search"]
        .iter()
        .for_each(|line| assert_mentions(&agent, line));
    assert_eq!(page.lines("Installed tools"), ["ruff | 1.2"]);
    assert_mentions(&page.lines("Environment").join("\n"), "pydantic | 2.14.4");
    let mut about = engine.inputs(&Address::default()).studies.lineup.groups[0].run(0).about.clone();
    assert!(!json!(about).to_string().contains("hush"));
    about.details.private = Default::default();
    assert!(["Be brief", "pydantic", "ruff"].iter().all(|words| !json!(about).to_string().contains(words)));
}

#[test]
fn judges_and_simulated_users_are_in_the_bill_also_when_tokens_are_priced() {
    let row = json!({
        "task_id": "t", "variant_id": "v", "status": "BUILD_FAILED", "model_used": "m", "input_tokens": 1e6, "output_tokens": 0,
        "agent_cost_usd": 2, "judge_cost_usd": 0.5, "simulator_cost_usd": 0.25, "total_cost_usd": 2.75,
    });
    let scratch = Scratch::new();
    let mut engine = engine(&[
        scratch.write("run.json", json!({ "task_results": [row], "framework_version": "0.12.16" }).to_string())
    ]);
    for (address, total) in [("", 2.75), ("price.in.m=10", 10.75)] {
        let report = json(&mut engine, address);
        assert_eq!(json!([run(&report, "v")["errors"], run(&report, "v")["cost"]["errored_usd"]]), json!([1, total]));
    }
}
