//! Ways in which a regression could pass the gate, or a report could mislead without a word.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;
use crate::synthetic::*;

/// Writes `runs/<name>.csv`. `cells` gives what follows each item's id.
fn table(scratch: &Scratch, name: &str, columns: &str, items: usize, cells: impl Fn(usize) -> &'static str) {
    let rows: String = (0..items).map(|item| format!("{item},{}\n", cells(item))).collect();
    scratch.write(&format!("runs/{name}.csv"), format!("id,{columns}\n{rows}"));
}

#[track_caller]
fn assert_gate(scratch: &Scratch, options: &[&str], code: i32, words: &str) {
    let (exit, output, errors) = abreast("gate", &[scratch.path("runs")], options);
    assert_eq!(exit, code, "{output}{errors}");
    assert_mentions(&(output + &errors), words);
}

fn first_group(scratch: &Scratch, address: &str) -> Value {
    report(&[scratch.path("runs")], address)["groups"][0].clone()
}

/// One invocation of lm-eval on one task, all right, put into `runs/<folder>/` beside earlier ones.
fn invocation(scratch: &Scratch, folder: &str, model: &str, task: &str, hour: u32) {
    let own = Scratch::new();
    let run = write_tasks(&own, model, "acc", &[(task, &[1.0; 400])], |results| {
        results["date"] = json!(1_767_225_600 + hour * 3600);
    });
    for (_, file) in files(&run) {
        let name = file.file_name().unwrap().to_str().unwrap().replace("T00", &format!("T{hour:02}"));
        scratch.write(&format!("runs/{folder}/{name}"), fs::read(file).unwrap());
    }
}

#[test]
fn unscored_trials_are_counted_shown_and_held_against_the_candidate() {
    let scratch = Scratch::new();
    write_run(&scratch, "old", &[1.0; 400]);
    let new = write_run(&scratch, "new", &verdicts(400, 0, 100)[1]);
    edit_lines(&samples(&new), |records| records[..100].iter_mut().for_each(|record| record["acc"] = Value::Null));
    let group = first_group(&scratch, "");
    assert_eq!(["old", "new"].map(|name| with(&group["runs"], "name", name)["unscored"].clone()), [0, 100]);
    assert_mentions(&group["warnings"], "new: Trials with no value of acc are left out of the score (100 of 400)");
    let printed = abreast("report", &[scratch.path("runs")], &[]).1;
    assert_mentions(&printed, "100.0 100 unscored, reported 75.0");
    assert_mentions(&printed, "differs: trials without a score are left out here");
    assert_gate(&scratch, &["--baseline", "old", "--fail-on", "worse"], 1, "100 of 400");
}

#[test]
fn a_metric_that_applies_to_the_same_items_in_both_runs_passes() {
    let scratch = Scratch::new();
    for name in ["base", "cand"] {
        table(&scratch, name, "acc,f1", 400, |item| if item < 100 { "1," } else { "1,1" });
    }
    assert_gate(&scratch, &["--baseline", "base", "--metric", "f1"], 0, "the same in every run");
}

#[test]
fn a_benchmark_that_the_baseline_ran_twice_is_not_skipped() {
    let scratch = Scratch::new();
    for (model, task, hour) in [("base", "gsm", 1), ("base", "mmlu", 2), ("base", "mmlu", 3), ("cand", "gsm", 4)] {
        invocation(&scratch, model, model, task, hour);
    }
    assert_gate(&scratch, &["--baseline", "base", "--candidate", "cand"], 2, "On mmlu");
    assert_gate(&scratch, &["--baseline", "base", "--benchmark", "gsm"], 0, "| met |");
}

#[test]
fn the_runs_of_one_model_in_one_folder_are_one_baseline() {
    let scratch = Scratch::new();
    for (folder, task, hour) in [("before", "gsm", 1), ("before", "mmlu", 2), ("after", "gsm", 3)] {
        invocation(&scratch, folder, "m", task, hour);
    }
    assert_gate(&scratch, &["--baseline", "m (before)", "--candidate", "after"], 1, "no run on this benchmark");
}

#[test]
fn the_gate_goes_by_the_primary_metric_of_the_baseline() {
    let scratch = Scratch::new();
    table(&scratch, "base", "acc,f1", 400, |_| "1,1");
    table(&scratch, "cand", "acc,f1", 400, |item| if item < 100 { "0,1" } else { "1,1" });
    table(&scratch, "other", "f1", 400, |_| "1");
    assert_gate(&scratch, &["--baseline", "base", "--candidate", "cand"], 1, "| violated |");
    assert_gate(&scratch, &["--baseline", "base", "--candidate", "other"], 1, "No items pair on acc");
    assert_mentions(&first_group(&scratch, "")["warnings"], "acc is missing in other, so f1 is used");
}

#[test]
fn a_choice_that_would_decide_nothing_is_bad_input() {
    let scratch = Scratch::new();
    table(&scratch, "base", "acc,f1,cat", 400, |item| if item < 100 { "1,1,safety" } else { "0,1,other" });
    table(&scratch, "cand", "acc,f1,cat", 400, |item| if item < 100 { "1,0,safety" } else { "0,1,other" });
    for (option, value, code, words) in [
        ("--metric", "F1", 1, "| violated |"),
        ("--metric", "f2", 2, "There are: acc, f1"),
        ("--filter", "cat=Safety", 2, "No item has cat Safety"),
        ("--filter", "cat=other", 0, "| 300 |"),
        ("--cluster", "kat", 2, "no tag kat"),
        ("--margin", "2", 2, "would tolerate any drop"),
    ] {
        assert_gate(&scratch, &["--baseline", "base", option, value], code, words);
    }
    let group = first_group(&scratch, "margin=2");
    assert_eq!(group["margin"], 0.02);
    assert_mentions(&group["warnings"], "would tolerate any drop");
}

#[test]
fn a_third_run_does_not_narrow_the_items_that_are_gated() {
    let scratch = Scratch::new();
    table(&scratch, "base", "score", 1000, |_| "1");
    table(&scratch, "cand", "score", 1000, |item| if item < 700 { "1" } else { "0" });
    table(&scratch, "smoke", "score", 200, |_| "1");
    let options = ["--baseline", "base", "--candidate", "cand", "--compare-shared"];
    assert_gate(&scratch, &options, 1, "| 1,000 | 0 | 300 |");
}

#[test]
fn gaps_in_a_metric_without_a_worst_value_fail_the_lenient_gate() {
    let scratch = Scratch::new();
    table(&scratch, "base", "rating", 400, |item| ["2", "5"][item % 2]);
    table(&scratch, "cand", "rating", 400, |item| if item < 12 { ["2", "5"][item % 2] } else { "error" });
    assert_gate(&scratch, &["--baseline", "base", "--fail-on", "worse"], 1, "no worst value");
    assert_gate(&scratch, &["--baseline", "base", "--fail-on", "worse", "--errors", "drop"], 0, "| 12 |");
    assert_gate(&scratch, &["--baseline", "cand", "--fail-on", "worse"], 0, "| 12 |");
}

#[test]
fn without_dates_a_name_can_mark_the_baseline() {
    for (names, baseline) in
        [(["after", "before"], "before"), (["base-new", "base-old"], "base-old"), (["a", "bold"], "a")]
    {
        let scratch = Scratch::new();
        for (name, score) in names.into_iter().zip(["0", "1"]) {
            table(&scratch, name, "score", 20, |_| score);
        }
        assert_eq!(first_group(&scratch, "")["baseline"], baseline);
    }
}

#[test]
fn a_saved_report_keeps_its_choices_unless_an_option_overrules_them() {
    let scratch = Scratch::new();
    table(&scratch, "base", "acc,f1", 20, |_| "1,1");
    table(&scratch, "cand", "acc,f1", 20, |_| "1,0");
    let (runs, file) = ([scratch.path("runs")], scratch.path("x.abreast"));
    let pack = |options: &[&str]| abreast("pack", &runs, &[options, &["--output", file.to_str().unwrap()]].concat()).0;
    assert_eq!((pack(&["--benchmark", "table"]), file.exists()), (2, false));
    assert_eq!(pack(&["--metric", "f1", "--baseline", "cand"]), 0);
    for (options, metric) in [(&["--format", "json"][..], "f1"), (&["--format", "json", "--metric", "acc"], "acc")] {
        let report: Value = serde_json::from_str(&abreast("report", &[&file], options).1).unwrap();
        assert_eq!([&report["groups"][0]["metric"], &report["groups"][0]["baseline"]], [metric, "cand"]);
    }
}

#[cfg(unix)]
#[test]
fn a_dead_link_is_a_damaged_file_and_costs_only_itself() {
    let scratch = Scratch::new();
    for model in ["old", "new"] {
        write_run(&scratch, model, &[1.0; 400]);
    }
    for (target, link) in [("gone.json", "runs/c.json"), ("self", "runs/self"), ("..", "runs/old/up")] {
        std::os::unix::fs::symlink(target, scratch.path(link)).unwrap();
    }
    let report = report(&[scratch.path("runs")], "");
    let damaged: Vec<_> = list(&report["problems"]).iter().map(|problem| problem["path"].clone()).collect();
    assert_eq!(damaged, ["runs/c.json", "runs/self"]);
    assert_eq!(list(&report["groups"][0]["runs"]).len(), 2);
    assert_gate(&scratch, &["--baseline", "old"], 1, "runs/c.json");
}

#[test]
fn reports_mask_keys_and_local_paths() {
    let scratch = Scratch::new();
    let rows = |model: &str| -> String {
        let score = |item| if item == 5 { "Error 401 sk-proj-Ab12Cd34Ef56" } else { "1" };
        (0..30).map(|item| format!("{model},{item},{}\n", score(item))).collect()
    };
    let text = format!("model,id,correct\n{}{}", rows("local /home/alice/q"), rows("local /home/bob/q"));
    scratch.write("runs/t.csv", text);
    for format in ["text", "markdown", "json"] {
        let printed = abreast("report", &[scratch.path("runs")], &["--format", format]).1;
        assert_mentions(&printed, "runs/t.csv");
        assert!(!printed.contains("Ab12Cd34") && !printed.contains("/home/"), "{printed}");
    }
    let group = first_group(&scratch, "");
    assert_ne!(group["runs"][0]["name"], group["runs"][1]["name"]);
}
