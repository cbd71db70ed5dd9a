//! Tables with a second reading that would give a plausible wrong number. The expected values can be summed by eye.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::*;
use crate::tables::{assert_refused, of_csv, read_as, scores};

fn folder(scratch: &Scratch, files: &[(&str, &str)]) -> PathBuf {
    for (name, text) in files {
        scratch.write(&format!("runs/{name}"), text);
    }
    scratch.path("runs")
}

fn of_files(files: &[(&str, &str)], address: &str) -> Value {
    read_as(&folder(&Scratch::new(), files), address)
}

#[test]
fn a_sample_number_counts_trials_and_another_second_id_is_asked_about() {
    // The tasks' means are 1/2, 1 and 0; the sample numbers' are 2/3 and 0.
    let report = of_csv("task_id,sample_id,passed\nt/0,0,1\nt/0,1,0\nt/1,0,1\nt/2,0,0\nt/2,1,0\n", "");
    assert_eq!((&report["groups"][0]["items"], scores(&report)), (&json!(3), json!({ "table/results": 0.5 })));
    let rows = (0..300).map(|row| format!("t{},s{},1\n", row / 2, row % 2)).collect::<String>();
    assert_refused(&of_csv(&format!("task_id,sample_id,passed\n{rows}"), ""), &["differ in task_id"]);
}

#[test]
fn the_words_of_a_name_tell_which_end_is_better_or_a_warning_says_what_is_assumed() {
    let reading = |name: &str, value: &str, address: &str| {
        let group = &of_csv(&format!("id,{name}\n1,{value}\n"), address)["groups"][0];
        (group["higher_is_better"].as_bool().unwrap(), group["warnings"].to_string().contains("taken as better"))
    };
    for name in ["eval_loss", "evalLoss", "Toxicity score", "hallucinated", "mae", "is_wrong", "failed", "error_rate"] {
        assert_eq!(reading(name, "1", ""), (false, false), "{name}");
    }
    for name in ["glossary", "no_errors", "toxicity_accuracy"] {
        assert_eq!(reading(name, "1", ""), (true, true), "{name}");
    }
    for name in ["f1", "pass@1", "rouge2", "judge_score"] {
        assert_eq!(reading(name, "1", ""), (true, false), "{name}");
    }
    assert_eq!(reading("perplexity", "9", "read.column.perplexity=score"), (false, false));
    assert_eq!(reading("hallucination", "pass", ""), (true, false));
    assert_eq!(reading("a_loss,b_loss", "0.5,0.25", ""), (false, false));
    assert_eq!(reading("loss", "1", "read.better.loss=higher"), (true, false));

    let scratch = Scratch::new();
    let path = scratch.write("a.csv", "id,Drift\n1,0.5\n");
    let (_, output, _) = abreast("report", &[&path], &["--better", "lower=Drift", "--format", "json"]);
    assert_eq!(serde_json::from_str::<Value>(&output).unwrap()["groups"][0]["higher_is_better"], false);
    assert_mentions(&abreast("report", &[&path], &["--better", "lower=draft"]).1, "no table has that metric");
}

#[test]
fn a_table_that_fails_to_be_a_run_fails_the_gate() {
    let good = "id,score\n".to_owned() + &(0..400).map(|id| format!("{id},{}\n", id % 2)).collect::<String>();
    let gate = |name: &str, text: &str| {
        let scratch = Scratch::new();
        let runs = folder(&scratch, &[("base.csv", &good), ("v2-old.csv", &good), (name, text)]);
        abreast("gate", &[runs], &["--baseline", "base"]).0
    };
    assert_eq!(gate("notes.csv", "id,remark\n1,slow\n"), 0);
    for text in ["id,score\n", "id,grade\n1,good\n", "a,b\n", ""] {
        assert_eq!(gate("v2.csv", text), 1, "{text}");
    }
    let scratch = Scratch::new();
    let runs = folder(&scratch, &[("base.csv", &good), ("v2-old.csv", &good), ("v2.csv", "id,score\n")]);
    assert_ne!(abreast("gate", &[runs], &["--baseline", "base", "--candidate", "v2"]).0, 0);
    let same_header = of_files(&[("a.csv", "id,mark\n1,1\n"), ("b.csv", "id,mark\n1,good\n")], "");
    assert_eq!(same_header["problems"][0]["path"], "runs/b.csv");
    let empty = of_files(&[("a.json", r#"[{"id": 1, "score": 1}]"#), ("b.json", "[]\n")], "");
    assert_eq!(empty["problems"][0]["path"], "runs/b.json");
    assert_eq!(scores(&of_csv("id,grade\n1,P\n2,P\n3,P\n4,F\n", "")), json!({ "table/results": 0.75 }));
}

#[test]
fn the_reason_for_a_failure_is_no_error() {
    let outcome = |text: &str, address: &str| {
        let run = &of_csv(text, &format!("errors=drop&{address}"))["groups"][0]["runs"][0];
        (run["score"].as_f64().unwrap(), run["errors"].as_u64().unwrap())
    };
    let reasons = "id,passed,error\n1,True,\n2,False,AssertionError\n3,False,KeyError\n4,True,\n5,,rate limit\n";
    assert_eq!(outcome(reasons, ""), (0.5, 1));
    assert_eq!(outcome(reasons, "read.column.error=error"), (1.0, 3));
    let most = format!("{reasons}6,False,\n");
    assert_refused(&of_csv(&most, ""), &["--column ignore=error or --column error=error"]);
    assert_eq!(outcome(&format!("{most}7,False,\n"), ""), (0.5, 3));
}

#[test]
fn a_run_in_several_files_is_on_several_benchmarks_or_was_run_again() {
    let [a0, a1, b0, b1] = ["a,1,0", "a,1,1", "b,1,0", "b,1,1"].map(|row| format!("model,id,score\n{row}\n"));
    for names in [["a/x", "a/y", "b/x", "b/y"], ["a_x", "a_y", "b_x", "b_y"], ["x/a", "y/a", "x/b", "y/b"]] {
        let [ax, ay, bx, by] = names.map(|name| format!("{name}.csv"));
        let report = of_files(&[(&ax, &a0), (&ay, &a1), (&bx, &b1), (&by, &b0)], "");
        assert_eq!(scores(&report), json!({ "x/a": 0.0, "y/a": 1.0, "x/b": 1.0, "y/b": 0.0 }), "{names:?}");
    }
    let (one, other) = ("model,id,score\na,1,0\nb,1,1\n", "model,id,score\na,2,0\nb,2,1\n");
    let shape = |files: &[(&str, &str)], address: &str| {
        Vec::from_iter(list(&of_files(files, address)["groups"]).iter().map(|group| list(&group["runs"]).len()))
    };
    assert_eq!(shape(&[("before.csv", one), ("after.csv", one)], ""), [4]);
    assert_eq!(shape(&[("x.csv", one), ("y.csv", other)], ""), [2, 2]);
    let open = [("x.csv", one), ("y.csv", one)];
    assert_refused(&of_files(&open, ""), &["--file-names run or --file-names benchmark"]);
    assert_refused(&of_files(&[("x.csv", &a0), ("y.csv", &a1)], ""), &["--file-names"]);
    assert_eq!(shape(&open, "read.file-names=run"), [4]);
    assert_eq!(shape(&open, "read.file-names=benchmark"), [2, 2]);
}

#[test]
fn a_score_that_never_varies_is_not_the_primary_one() {
    let (a, b) = ("id,success,em\n1,True,1\n2,True,1\n", "id,success,em\n1,True,0\n2,True,0\n");
    assert_eq!(scores(&of_files(&[("a.csv", a), ("b.csv", b)], "")), json!({ "table/a": 1.0, "table/b": 0.0 }));
}

#[test]
fn a_column_of_errors_in_a_wide_table_is_a_run() {
    let scratch = Scratch::new();
    let path = scratch.write("wide.csv", "id,base,cand\n1,1,error\n2,0,timeout\n");
    assert_eq!(with(&read_as(&path, "")["groups"][0]["runs"], "name", "cand")["errors"], 2);
    assert_eq!(abreast("gate", &[&path], &["--baseline", "base"]).0, 1);
}

#[test]
fn a_copy_counts_once_and_equal_scores_do_not_make_one() {
    let counts = |report: &Value| (list(&report["groups"][0]["runs"]).len(), list(&report["excluded"]).len());
    let (named, plain) = ("model,id,score\na,1,1\na,2,0\n", "id,score\n1,1\n2,0\n");
    assert_eq!(counts(&of_files(&[("a.csv", named), ("copy/a.csv", named)], "")), (1, 1));
    let scratch = Scratch::new();
    let (runs, saved) = (folder(&scratch, &[("a.csv", plain), ("b.csv", plain)]), scratch.path("saved.abreast"));
    assert_eq!(counts(&read_as(&runs, "")), (2, 0));
    assert_eq!(abreast("pack", &[&runs], &["--output", saved.to_str().unwrap()]).0, 0);
    assert_eq!(counts(&report(&[runs, saved], "")), (2, 2));
}

#[test]
fn an_item_may_be_called_sum() {
    let report = of_csv("id,score\nsort,1\nsum,0\nmean,1\nzip,1\nTotal,3\n", "");
    assert_eq!(scores(&report), json!({ "table/results": 0.75 }));
}
