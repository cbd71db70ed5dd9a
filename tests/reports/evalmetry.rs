//! evalmetry's scenarios: its own answers where they are right, and a test for each fault where they are not.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::*;

fn run_folder(name: &str) -> PathBuf {
    fixture("evalmetry/models").join(name)
}

fn scenario_paths(scenario: &str) -> Vec<PathBuf> {
    let options = read_json(&fixture(&format!("evalmetry/expected/{scenario}/options.json")));
    list(&options["paths"]).iter().map(|path| fixture("evalmetry").join(path.as_str().unwrap())).collect()
}

fn scenario(name: &str, address: &str) -> Value {
    report(&scenario_paths(name), address)
}

fn scenarios() -> Vec<String> {
    let names = fs::read_dir(fixture("evalmetry/expected"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<String> = names.filter(|name| name.starts_with("models-")).collect();
    assert_eq!(names.len(), 12);
    names
}

/// Our group and run for one of evalmetry's paths, which start higher up.
fn located<'a>(report: &'a Value, path: &str) -> (&'a Value, &'a Value) {
    let mut runs =
        list(&report["groups"]).iter().flat_map(|group| list(&group["runs"]).iter().map(move |run| (group, run)));
    runs.find(|(_, run)| path.ends_with(&format!("/{}", run["path"].as_str().unwrap())))
        .unwrap_or_else(|| panic!("no run {path}"))
}

fn sizes(report: &Value) -> Vec<usize> {
    list(&report["groups"]).iter().map(|group| list(&group["runs"]).len()).collect()
}

#[test]
fn groups_and_scores_match_the_reference() {
    let regrouped = ["models-fewshot", "models-custom-moved", "models-screening", "models-reducer-tie"];
    for name in scenarios() {
        let expected = read_json(&fixture(&format!("evalmetry/expected/{name}/partition.json")));
        // The reference prefers acc_norm.
        let ours = scenario(&name, "metric=acc_norm");
        assert_eq!(ours["problems"], json!([]), "{name}");
        assert_eq!(sizes(&ours).iter().sum::<usize>() + list(&ours["excluded"]).len(), expected["n_found"], "{name}");
        for group in list(&expected["groups"]) {
            for run in list(&group["runs"]) {
                let (our_group, our_run) = located(&ours, run["path"].as_str().unwrap());
                assert_eq!((&our_group["benchmark"], &our_run["model"]), (&group["tasks"][0], &run["model_id"]));
                if !regrouped.contains(&name.as_str()) {
                    assert_eq!(list(&our_group["runs"]).len(), list(&group["runs"]).len(), "{name}");
                }
                if group["tasks"][0] != "capgen" {
                    assert_eq!(our_group["items"], group["n_documents"], "{name}");
                    assert_close(&our_run["score"], run["score"].as_f64().unwrap(), 1e-7);
                }
            }
        }
    }
}

#[test]
fn all_rows_curves_match_the_reference() {
    let mut checked = 0;
    for name in scenarios().iter().filter(|name| *name != "models-scoring-only") {
        let ours = scenario(name, "rows=all");
        for row in read_csv(&fixture(&format!("evalmetry/expected/{name}/comparison.csv"))) {
            let curve = with(&located(&ours, &row["run_path"]).1["curves"], "signal", &row["signal"]);
            let index: usize = row["layer_index"].parse().unwrap();
            assert_close(&curve["value"][index], row["value"].parse().unwrap(), 1e-5);
            assert_close(&curve["depth"][index], row["relative_depth"].parse().unwrap(), 1e-12);
            assert_eq!(curve["rows"][index].to_string(), row["n_rows"]);
            checked += 1;
        }
    }
    assert!(checked > 1000);
}

#[test]
fn default_curves_are_means_over_gold_choices_by_item() {
    for folder in [
        "main/distilgpt2",
        "main/gpt2",
        "main/smollm2",
        "generative/gpt2",
        "custom/gpt2",
        "limit/distilgpt2-limit8",
        "fewshot/distilgpt2-1shot",
    ] {
        let ours = report(&[run_folder(folder)], "");
        for row in read_csv(&fixture(&format!("evalmetry/expected/_runs/models/{folder}/gold_curves.csv"))) {
            let curve = with(&ours["groups"][0]["runs"][0]["curves"], "signal", &row["signal"]);
            let index: usize = row["layer_index"].parse().unwrap();
            assert_close(&curve["value"][index], row["document_mean"].parse().unwrap(), 1e-6);
            assert_eq!(curve["items"][index].to_string(), row["n_documents"]);
        }
    }
}

#[test]
fn wins_and_losses_follow_from_the_references_verdicts() {
    let verdicts = read_csv(&fixture("evalmetry/expected/models-main/documents.csv"));
    let right = |run: &str| -> Vec<bool> {
        verdicts.iter().filter(|row| row["run_path"].ends_with(run)).map(|row| row["is_correct"] == "True").collect()
    };
    let pairs: Vec<_> = right("/distilgpt2").into_iter().zip(right("/gpt2")).collect();
    let count = |wanted| pairs.iter().filter(|&&pair| pair == wanted).count();
    let ours = scenario("models-main", "baseline=distilgpt2");
    let comparison = with(&ours["groups"][0]["comparisons"], "candidate", "gpt2");
    assert_eq!(
        (&comparison["better"], &comparison["worse"]),
        (&json!(count((false, true))), &json!(count((true, false))))
    );
    assert_eq!((&comparison["items"], &comparison["verdict"]), (&json!(120), &json!("better")));
}

#[test]
fn f1_f2_another_shot_count_is_split_off_and_named() {
    let ours = scenario("models-fewshot", "");
    assert_eq!(sizes(&ours), [3, 1]);
    assert_eq!(ours["groups"][1]["runs"][0]["name"], "distilgpt2 (1-shot)");
    assert_mentions(&ours["groups"][1]["warnings"], "1-shot against 0-shot");

    let joined = scenario("models-fewshot", "shared=1");
    assert_eq!((sizes(&joined), &joined["groups"][0]["items"]), (vec![4], &json!(120)));
    assert_mentions(&joined["groups"][0]["warnings"], "Compared on request");
    assert_mentions(&joined["groups"][0]["warnings"], "prompt differs between runs for 120");
}

#[test]
fn f6_f7_filters_are_metrics_and_not_items() {
    let mut engine = engine(&scenario_paths("models-generative"));
    for (address, metric, score) in [
        ("", "exact_match,strict-match", 0.25),
        ("metric=exact_match,flexible-extract", "exact_match,flexible-extract", 0.75),
    ] {
        let group = &json(&mut engine, address)["groups"][0];
        assert_eq!((&group["items"], &group["metric"]), (&json!(24), &json!(metric)));
        assert_close(&with(&group["runs"], "name", "gpt2")["score"], score, 1e-12);
    }
    let main = &scenario("models-main", "")["groups"][0];
    assert_eq!(main["metric"], "acc");
    assert_close(&with(&main["runs"], "name", "distilgpt2")["score"], 73.0 / 120.0, 1e-12);
}

#[test]
fn f9_reducers_restrict_curves_and_exclude_no_run() {
    let ours = scenario("models-screening", "");
    assert_eq!(sizes(&ours), [5, 2, 2, 1]);
    assert_mentions(&with(&ours["excluded"], "path", "edited/old-schema")["reason"], "schema 0.3");
    assert_mentions(&with(&ours["excluded"], "path", "edited/unfinished")["reason"], "did not finish");
    assert_mentions(&ours["groups"][3]["warnings"], "limit 8");
    let tie = scenario("models-reducer-tie", "");
    assert_eq!(sizes(&tie), [2]);
    assert_mentions(&tie["groups"][0]["warnings"], "cos has different definitions");
}

#[test]
fn f11_a_numeric_text_target_is_a_choice_and_not_a_position() {
    // Brier needs the gold choice; here it is derived from the documents' own answers.
    let records = fs::read_to_string(run_folder("numeric-target/distilgpt2/samples.jsonl")).unwrap();
    let terms = records.lines().map(|line| {
        let record: Value = serde_json::from_str(line).unwrap();
        let weights: Vec<f64> =
            list(&record["filtered_resps"]).iter().map(|response| response[0].as_f64().unwrap().exp()).collect();
        let golds = list(&record["doc"]["choices"]).iter().map(|choice| f64::from(*choice == record["doc"]["answer"]));
        weights
            .iter()
            .zip(golds)
            .map(|(weight, gold)| (weight / weights.iter().sum::<f64>() - gold).powi(2))
            .sum::<f64>()
    });
    let run = &scenario("models-numeric-target", "")["groups"][0]["runs"][0];
    assert_close(&run["calibration"][0]["brier"], terms.sum::<f64>() / 16.0, 1e-9);
    assert_eq!(with(&run["curves"], "signal", "target_rank")["items"][0], 16);
}

#[test]
fn f13_a_custom_benchmark_is_known_by_its_content() {
    assert_eq!(sizes(&scenario("models-custom-moved", "")), [3]);
    let scratch = Scratch::new();
    let changed = scratch.copy(&run_folder("custom/gpt2"), "changed");
    edit_json(&changed.join("results.json"), |file| {
        file["manifest"]["benchmarks"]["files"]["bundle/errquiz.yaml"] = json!("0123")
    });
    let ours = report(&[run_folder("custom"), changed], "");
    assert_eq!(sizes(&ours), [2, 1]);
    assert_mentions(&ours["groups"][1]["warnings"], "benchmark files");
}

#[test]
fn f14_the_best_run_respects_direction_and_nan_is_no_score() {
    let scratch = Scratch::new();
    for (name, perplexity) in [("a", "NaN"), ("b", "90.5"), ("c", "20.5")] {
        let manifest =
            format!(r#"{{"completed": true, "schema_version": "0.4", "model_id": "{name}", "tasks": ["wiki"]}}"#);
        scratch.write(
            &format!("runs/{name}/results.json"),
            format!(r#"{{"manifest": {manifest}, "results": {{"wiki": {{"word_perplexity,none": {perplexity}}}}}}}"#),
        );
    }
    let group = &report(&[scratch.path("runs")], "")["groups"][0];
    assert_eq!((&group["baseline"], &group["runs"][0]["score"]), (&json!("c"), &Value::Null));
}

#[test]
fn f15_the_baseline_is_chosen_group_by_group() {
    let ours = report(&[run_folder("main"), run_folder("limit")], "baseline=SmolLM2");
    assert_eq!(ours["groups"][0]["baseline"], "SmolLM2-135M-Instruct");
    assert_mentions(&ours["groups"][1]["warnings"], "No run here is called SmolLM2");
}

#[test]
fn f16_a_fractional_score_is_a_score() {
    let scratch = Scratch::new();
    let run = scratch.copy(&run_folder("numeric-target/distilgpt2"), "run");
    edit_lines(&run.join("samples.jsonl"), |records| records.iter_mut().for_each(|record| record["acc"] = json!(0.97)));
    edit_json(&run.join("results.json"), |file| file["results"]["mininum"]["acc,none"] = json!(0.97));
    let ours = &report(&[run], "")["groups"][0]["runs"][0];
    assert_close(&ours["score"], 0.97, 1e-12);
    assert_eq!(ours["calibration"], json!([]));
}

#[test]
fn f17_a_foreign_results_file_is_no_unfinished_run() {
    let scratch = Scratch::new();
    scratch.write("list/results.json", "[1, 2]");
    let ours = report(&[scratch.path("list"), fixture("lm-eval/versions/0.4.2"), run_folder("main")], "");
    assert_eq!(ours["excluded"], json!([]));
    assert_eq!(list(&ours["problems"]).len(), 1);
    assert_eq!(ours["problems"][0]["path"], "list/results.json");
    assert_eq!(located(&ours, "/0.4.2/results.json").1["format"], "lm-eval");
}

#[test]
fn a_crashed_run_is_excluded_and_a_run_without_samples_keeps_its_verdicts() {
    let scratch = Scratch::new();
    let runs = scratch.copy(&run_folder("main"), "main");
    fs::remove_file(runs.join("distilgpt2/results.json")).unwrap();
    fs::remove_file(runs.join("gpt2/samples.jsonl")).unwrap();
    let (ours, whole) = (report(&[runs], ""), scenario("models-main", ""));
    assert_mentions(&with(&ours["excluded"], "path", "main/distilgpt2")["reason"], "did not finish");
    let [without, with_samples] = [&ours, &whole].map(|report| with(&report["groups"][0]["runs"], "name", "gpt2"));
    assert_eq!((&without["score"], &without["curves"]), (&with_samples["score"], &with_samples["curves"]));
    assert_mentions(&ours["groups"][0]["warnings"], "Without samples.jsonl");
}

#[test]
fn a_repeated_shard_counts_once_and_a_damaged_or_missing_one_is_named() {
    let scratch = Scratch::new();
    let run = scratch.copy(&run_folder("main/gpt2"), "gpt2");
    let whole = report(&[&run], "rows=all");
    fs::copy(run.join("signals/part-0000.parquet"), run.join("signals/part-0007.parquet")).unwrap();
    assert_eq!(report(&[&run], "rows=all"), whole);

    fs::remove_file(run.join("signals/part-0001.parquet")).unwrap();
    let shard = fs::read(run.join("similarity/part-0000.parquet")).unwrap();
    fs::write(run.join("similarity/part-0000.parquet"), &shard[..shard.len() / 2]).unwrap();
    let ours = report(&[&run], "");
    assert_mentions(&with(&ours["problems"], "path", "gpt2/signals/part-0001.parquet")["message"], "missing");
    assert_mentions(
        &with(&ours["problems"], "path", "gpt2/similarity/part-0000.parquet")["message"],
        "not a whole Parquet file",
    );
    assert_eq!(ours["groups"][0]["runs"][0]["score"], whole["groups"][0]["runs"][0]["score"]);
}
