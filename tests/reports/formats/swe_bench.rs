use serde_json::json;

use super::*;

#[test]
fn reads_alike_in_any_wrapping() {
    check("swe-bench/runs", &[".jsonl"]);
    check("swe-bench/synthetic-agent", &[".jsonl"]);
}

#[test]
fn a_rate_is_over_all_instances_and_a_pilot_says_so() {
    let mut engine = engine(&[fixture("swe-bench/runs")]);
    for (metric, scores) in [("resolved", [0.5, 0.2]), ("resolved+of+submitted", [0.5, 0.5])] {
        let group = &json(&mut engine, &format!("metric={metric}"))["groups"][0];
        for (run, score) in list(&group["runs"]).iter().zip_eq(scores) {
            assert_eq!((&run["items"], &run["score"], &run["reported"]), (&json!(10), &json!(score), &json!(score)));
        }
        assert_mentions(&group["warnings"], "pilot.one: It submitted 4 of 10 instances");
    }
    assert_eq!(json(&mut engine, "cluster=repository")["groups"][0]["comparisons"][0]["units"], 2);
    let screen = shown(&mut engine, "view=items&item=acme__widgets-4");
    assert_mentions(&screen, "+turns = 3");
    assert_mentions(&screen, "✗ Tests that still fail\ntest_spin");
}

#[test]
fn a_submission_is_scored_only_when_its_denominator_is_known() {
    let scratch = Scratch::new();
    let submission = scratch.copy(&fixture("swe-bench/synthetic-agent"), "agent");
    let other = fixture("swe-bench/runs/synthetic__full.one.json");
    let check = |paths: &[&PathBuf], items: Option<usize>, warning: &str| {
        let group = &report(paths, "")["groups"][0];
        let run = with(&group["runs"], "name", "agent");
        assert_eq!((&run["items"], &run["score"]), (&json!(items), &json!(0.3)));
        assert_mentions(&group["warnings"], warning);
    };
    check(&[&submission], Some(10), "[]");
    fs::remove_file(submission.join("all_preds.jsonl")).unwrap();
    check(&[&submission], None, "does not list the instances that it failed");
    check(&[&submission, &other], Some(10), "");
    fs::remove_file(submission.join("results/resolved_by_repo.json")).unwrap();
    check(&[&submission, &other], Some(10), "Its denominator is not stated");
    let alone = report(&[&submission], "");
    assert_eq!(alone["groups"], json!([]));
    assert_mentions(&alone["excluded"], "Its denominator is unknown: it lists 3 resolved");
}

#[test]
fn instance_reports_or_predictions_alone_say_what_is_missing() {
    let group = &report(&[fixture("swe-bench/runs/logs")], "")["groups"][0];
    assert_eq!((&group["runs"][0]["items"], &group["runs"][0]["reported"]), (&json!(2), &Value::Null));
    assert_mentions(&group["warnings"], "Its denominator is unknown");
    assert_mentions(
        &report(&[fixture("swe-bench/runs/predictions.jsonl")], "")["problems"],
        "predictions but no scores",
    );
}

#[test]
fn every_report_of_the_corpus_gives_its_rate_from_its_items() {
    for (path, expected) in headlines("swe-bench") {
        let count = |names: [&str; 2]| names.iter().find_map(|name| expected[name].as_f64()).unwrap();
        let (resolved, total) = (count(["resolved_instances", "resolved"]), count(["total_instances", "total"]));
        let mut report = report(&[&path], "");
        if path.is_dir() {
            assert_mentions(&report["groups"][0]["warnings"], "does not list the instances that it failed");
            report =
                super::report(&[&path, &corpus("swe-bench/public/run-reports/bo-1-eval-report.json").unwrap()], "");
        }
        let name = path.file_name().unwrap().to_str().unwrap();
        let run = with(&report["groups"][0]["runs"], "path", name);
        assert_close(&run["items"], total, 0.0);
        assert_close(&run["score"], resolved / total, 1e-12);
    }
}

#[test]
fn dockers_leftovers_are_no_instances() {
    let scratch = Scratch::new();
    let file = scratch.copy(&fixture("swe-bench/runs/synthetic__full.one.json"), "full.json");
    edit_json(&file, |report| {
        report["unstopped_containers"] = json!(["sweb.eval.acme__widgets-1.one"]);
        report["unremoved_images"] = json!(["sweb.eval.x86_64.acme__widgets-1:latest"]);
    });
    let run = &report(&[file], "")["groups"][0]["runs"][0];
    assert_eq!((&run["items"], &run["score"]), (&json!(10), &json!(0.5)));
}
