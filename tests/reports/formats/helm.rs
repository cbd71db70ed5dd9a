use abreast::run::{fact, measure};
use serde_json::json;

use super::*;

const WEAK: &str = "helm/runs/v1/sums-level=easy,model=synthetic_weak";

#[test]
fn reads_alike_in_any_wrapping() {
    check("helm/runs", &[]);
}

#[test]
fn splits_and_perturbations_are_reported_apart() {
    let report = report(&[fixture("helm/runs")], "");
    // Of the weak model's trials, 5 of 8, 0 of 2 and 0 of 4 are right.
    for (part, items, score) in [("", 4, 0.625), (" (valid)", 1, 0.0), (" (test, typos prob=0.05)", 2, 0.0)] {
        let group = with(&report["groups"], "benchmark", &format!("sums:level=easy{part}"));
        let run = with(&group["runs"], "model", "synthetic/weak");
        assert_eq!((&run["items"], &run["score"], &run["reported"]), (&json!(items), &json!(score), &json!(score)));
    }
    let main = with(&report["groups"], "benchmark", "sums:level=easy");
    assert_eq!(main["metrics"], json!(["exact_match", "quasi_exact_match", "ece_10_bin"]));
}

#[test]
fn a_one_letter_reply_is_not_cut_off_and_certainty_without_logprobs_is_no_confidence() {
    let mut engine = engine(&[fixture(WEAK)]);
    let rows = runs(&mut engine).remove(0).rows;
    assert_eq!((rows.fact(fact::FINISH_REASON, 0), rows.measure(measure::INPUT_TOKENS, 0)), (None, Some(20.0)));
    assert_eq!(
        [abreast::run::generation::recorded::PROBABILITY, measure::TOKEN_LOGPROB].map(|name| rows.measure(name, 0)),
        [None, None]
    );
    let screen = shown(&mut engine, "view=items&group=sums:level%3Deasy&item=id1");
    assert_mentions(&screen, "What is 1 + 2?");
    assert_mentions(&screen, "Chosen option\n4");
}

#[test]
fn a_run_without_instances_has_only_its_totals() {
    let scratch = Scratch::new();
    let run = scratch.copy(&fixture(WEAK), "run");
    fs::remove_file(run.join("per_instance_stats.json")).unwrap();
    let report = report(&[run], "");
    let group = with(&report["groups"], "benchmark", "sums:level=easy");
    assert_eq!((&group["items"], &group["runs"][0]["score"]), (&json!(4), &json!(0.625)));
    assert_mentions(&group["warnings"], "only totals");
}

#[test]
fn every_run_of_the_corpus_gives_its_stats_from_its_items() {
    for (path, expected) in headlines("helm") {
        let mut engine = engine(&[&path]);
        let mut checked = 0;
        for stat in list(&expected["stats"]) {
            let (name, figure) = (stat["name"].as_str().unwrap(), stat["mean"].as_f64().unwrap());
            let report = json(&mut engine, &format!("resamples=999&{}", by_metric(name)));
            assert_eq!(report["problems"], json!([]));
            let is_split = |group: &&Value| {
                group["benchmark"].as_str().unwrap().ends_with("(valid)") == (stat["split"] == "valid")
            };
            let group = list(&report["groups"]).iter().find(is_split).unwrap();
            if group["metric"] == name {
                assert_close(&group["runs"][0]["score"], figure, 1e-9);
                let is_explained = group["warnings"].to_string().contains("is no mean of item scores");
                assert_eq!(is_explained, name.starts_with("bbq_") || name.starts_with("ece_"), "{name}");
                checked += usize::from(!is_explained);
            }
        }
        assert!(checked > 0, "{}", path.display());
    }
}

#[test]
fn a_run_without_its_spec_is_a_problem() {
    let scratch = Scratch::new();
    let run = scratch.copy(&fixture(WEAK), "run");
    fs::remove_file(run.join("run_spec.json")).unwrap();
    let report = report(&[run], "");
    assert_eq!(list(&report["problems"]).len(), 1);
    assert_mentions(&report["problems"][0]["message"], "run_spec.json is missing");
}

#[test]
fn directions_are_those_of_helms_schemas() {
    for (metric, higher) in [
        ("medec_error_flag_accuracy", true),
        ("edit_distance", true),
        ("longest_common_prefix_length", false),
        ("mer_score", false),
        ("equalized_odds_difference", false),
        ("error_rate", false),
    ] {
        let scratch = Scratch::new();
        let run = scratch.copy(&fixture(WEAK), "run");
        for (_, file) in files(&run) {
            fs::write(&file, fs::read_to_string(&file).unwrap().replace("quasi_exact_match", metric)).unwrap();
        }
        let group = &report(&[run], &by_metric(metric))["groups"][0];
        assert_eq!((&group["metric"], &group["higher_is_better"]), (&json!(metric), &json!(higher)));
    }
}
