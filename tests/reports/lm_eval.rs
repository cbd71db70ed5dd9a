//! lm-eval in every version, against its reported scores and figures computed from its samples in Python.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::*;
use crate::synthetic::*;

/// Each set of runs with the folder of its answers.
fn sets() -> Vec<(PathBuf, PathBuf)> {
    let own = ["models", "languages", "chat", "results-only", "versions"]
        .map(|name| (fixture("lm-eval").join(name), fixture("lm-eval/expected").join(name)));
    let public = ["gemma3-gsm8k", "gemma3-mmlu-pro-plus", "math-perturbed", "pythia-0.3-format"];
    let public = public.iter().filter_map(|name| {
        corpus(&format!("lm-eval/public/{name}")).zip(corpus(&format!("lm-eval/expected/public-{name}")))
    });
    own.into_iter().chain(public).collect()
}

fn metric(row: &std::collections::HashMap<String, String>) -> String {
    if ["", "none"].contains(&row["filter"].as_str()) {
        row["metric"].clone()
    } else {
        format!("{},{}", row["metric"], row["filter"])
    }
}

/// The group of a task, filtered to it where it is a subtask.
fn task_group(engine: &mut abreast::engine::Engine, task: &str, choices: &[(&str, &str)]) -> Value {
    let address = |extra: &[(&str, &str)]| {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(choices).extend_pairs(extra).finish()
    };
    let own = json(engine, &address(&[("benchmark", task)]));
    if let Some(group) = own["groups"].get(0) {
        return group.clone();
    }
    let filtered = json(engine, &address(&[("filter.tag.subtask", task)]));
    list(&filtered["groups"])
        .iter()
        .find(|group| task.starts_with(group["benchmark"].as_str().unwrap()))
        .unwrap()
        .clone()
}

fn run_at<'a>(group: &'a Value, path: &str) -> &'a Value {
    list(&group["runs"])
        .iter()
        .find(|run| path.ends_with(run["path"].as_str().unwrap()))
        .unwrap_or_else(|| panic!("no {path} in {group}"))
}

fn expected(folder: &Path, name: &str) -> Vec<std::collections::HashMap<String, String>> {
    if folder.join(name).exists() { read_csv(&folder.join(name)) } else { Vec::new() }
}

#[test]
fn scores_are_the_reported_ones_or_the_mean_of_the_records_that_are_there() {
    let mut checked = 0;
    for (runs, answers) in sets() {
        let mut engine = engine(&[runs]);
        for row in expected(&answers, "scores.csv") {
            let records: usize = row["n_records"].parse().unwrap_or(0);
            let group = task_group(&mut engine, &row["task"], &[("metric", &metric(&row))]);
            let run = run_at(&group, &row["run"]);
            if group["benchmark"] == row["task"] {
                assert_close(&run["reported"], row["reported"].parse().unwrap(), 1e-12);
            }
            if row["metric"].contains("perplexity") || row["metric"] == "bits_per_byte" || run["items"].is_null() {
                assert_eq!((&run["interval"], &run["score"]), (&Value::Null, &run["reported"]));
            } else if records > 0 {
                assert_eq!(run["items"], records, "{row:?}");
                assert_close(&run["score"], row["plain_mean"].parse().unwrap(), 1e-12);
                checked += 1;
            }
        }
    }
    assert!(checked > 70, "{checked}");
}

#[test]
fn pairs_have_the_expected_two_by_two_tables() {
    let mut checked = 0;
    for (runs, answers) in sets() {
        let mut engine = engine(&[runs]);
        for row in expected(&answers, "pairs.csv") {
            let first = task_group(&mut engine, &row["task"], &[]);
            let [a, b] = ["run_a", "run_b"].map(|side| run_at(&first, &row[side])["name"].as_str().unwrap());
            let group = task_group(&mut engine, &row["task"], &[("metric", &metric(&row)), ("baseline", a)]);
            let comparison = with(&group["comparisons"], "candidate", b);
            assert_eq!(
                ["items", "worse", "better"].map(|field| comparison[field].to_string()),
                ["shared", "only_a", "only_b"].map(|field| row[field].clone())
            );
            checked += 1;
        }
    }
    assert!(checked > 30);
}

#[test]
fn calibration_matches() {
    let mut checked = 0;
    for (runs, answers) in sets() {
        let mut engine = engine(&[runs]);
        for row in expected(&answers, "calibration.csv") {
            let group = task_group(&mut engine, &row["task"], &[]);
            let ours = with(&run_at(&group, &row["run"])["calibration"], "channel", "choices");
            for (field, column) in [
                ("items", "n"),
                ("accuracy", "accuracy"),
                ("confidence", "mean_confidence"),
                ("ece_equal_width", "ece_10_equal_width"),
                ("brier", "brier"),
            ] {
                assert_close(&ours[field], row[column].parse().unwrap(), 1e-9);
            }
            checked += 1;
        }
    }
    assert!(checked > 20);
}

#[test]
fn records_without_hashes_pair_with_later_ones_by_the_same_hashes() {
    let mut engine = engine(&[fixture("lm-eval/versions")]);
    let address = Default::default();
    for group in &engine.inputs(&address).studies.lineup.groups {
        assert_eq!(
            (group.members.len(), group.evidence.verified, group.evidence.same_prompt),
            (2, group.items(), group.items())
        );
    }
}

#[test]
fn a_perplexity_gets_no_verdict_but_its_log_likelihood_does() {
    let mut engine = engine(&[fixture("lm-eval/models")]);
    let group = task_group(&mut engine, "minippl", &[]);
    assert_eq!((&group["higher_is_better"], &group["baseline"]), (&json!(false), &json!("gpt2")));
    assert!(
        list(&group["comparisons"])
            .iter()
            .all(|comparison| comparison["verdict"] == "not-paired" && comparison["interval"].is_null())
    );
    // lm-eval's perplexity is exp(-mean).
    let cloze = task_group(&mut engine, "minicloze", &[("metric", "log-likelihood")]);
    assert_close(&with(&cloze["runs"], "name", "gpt2")["score"], -6.7862894907824f64.ln(), 1e-9);
}

#[test]
fn a_median_is_not_resampled_as_a_mean() {
    let scratch = Scratch::new();
    for model in ["a", "b"] {
        let scores: Vec<f64> = (0..21).map(|item| f64::from(item * item)).collect();
        write_tasks(&scratch, model, "latency", &[("sums", &scores)], |results| {
            results["results"]["sums"]["latency,none"] = json!(100.0)
        });
    }
    let group = &report(&[scratch.path("runs")], "")["groups"][0];
    assert_eq!(
        (&group["runs"][0]["score"], &group["comparisons"][0]["verdict"]),
        (&json!(100.0), &json!("not-paired"))
    );
}

#[test]
fn samples_without_results_join_the_group_of_their_tasks() {
    let scratch = Scratch::new();
    let models = scratch.copy(&fixture("lm-eval/models"), "models");
    fs::remove_file(models.join("openai-community__gpt2/results_2027-01-02T06-52-52.666935.json")).unwrap();
    let ours = report(&[models], "benchmark=minibench");
    let run = with(&ours["groups"][0]["runs"], "model", "openai-community/gpt2");
    assert_close(&run["score"], 0.7416666666666667, 1e-12);
    assert_eq!((list(&ours["groups"][0]["runs"]).len(), &run["reported"]), (3, &Value::Null));
    assert_mentions(&ours["groups"][0]["warnings"], "no results file");
}

#[test]
fn a_half_written_line_and_an_lfs_pointer_are_named_and_the_run_is_not_whole() {
    let scratch = Scratch::new();
    let torn = samples(&write_run(&scratch, "torn", &[1.0; 50]));
    let text = fs::read(&torn).unwrap();
    fs::write(torn, &text[..text.len() - 40]).unwrap();
    fs::write(
        samples(&write_run(&scratch, "pointer", &[1.0; 50])),
        "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n",
    )
    .unwrap();
    let ours = report(&[scratch.path("runs")], "");
    assert_mentions(&ours["problems"][0]["message"], "Git LFS pointer");
    assert_mentions(&ours["problems"][1]["message"], "Line 50");
    assert_eq!(with(&ours["groups"][0]["runs"], "name", "torn")["items"], 49);
    assert_mentions(&ours["groups"][0]["warnings"], "cut short (49 of 50 items)");
}

#[test]
fn a_file_that_is_read_in_stretches_loses_and_repeats_no_line() {
    let scratch = Scratch::new();
    let scores: Vec<f64> = (0..900).map(|item| f64::from(item % 3 == 0)).collect();
    let run = write_run(&scratch, "long", &scores);
    // About 18 MB, with one line far longer than what is read ahead, and a separator that is no line end.
    edit_lines(&samples(&run), |records| {
        for (index, record) in records.iter_mut().enumerate() {
            record["doc"]["padding"] =
                json!("\"x\u{2028}\\ ".repeat(if index == 450 { 100_000 } else { 2_000 + index % 7 }));
            (record["doc_hash"], record["prompt_hash"]) = (json!(format!("{:064x}", index)), json!("1"));
        }
    });
    let ours = report(&[run], "");
    assert_eq!(
        (&ours["groups"][0]["items"], &ours["groups"][0]["warnings"], &ours["problems"]),
        (&json!(900), &json!([]), &json!([]))
    );
    assert_close(&ours["groups"][0]["runs"][0]["score"], 1.0 / 3.0, 1e-12);
}

/// `top` holds `inner` (two tasks, by size) and a third task, and counts the two equally.
fn nested(scratch: &Scratch, model: &str, top: impl Fn(f64, f64) -> f64) -> f64 {
    let ones = |right: usize, size: usize| (0..size).map(|item| f64::from(item < right)).collect::<Vec<_>>();
    let reported = top(15.0 / 40.0, 0.8);
    write_tasks(scratch, model, "acc", &[("x", &ones(9, 10)), ("y", &ones(6, 30)), ("z", &ones(4, 5))], |results| {
        results["group_subtasks"] = json!({ "top": ["inner", "z"], "inner": ["x", "y"] });
        results["results"]["inner"] = json!({ "acc,none": 15.0 / 40.0 });
        results["results"]["top"] = json!({ "acc,none": reported });
    });
    reported
}

#[test]
fn subtasks_are_weighted_as_reported_at_each_level() {
    let scratch = Scratch::new();
    let reported = nested(&scratch, "a", f64::midpoint);
    let mut engine = engine(&[scratch.path("runs")]);
    assert_close(&json(&mut engine, "")["groups"][0]["runs"][0]["score"], reported, 1e-12);
    // Even items: 8 of 20 in `inner` at 1/80 each, and 2 of 3 in `z` at 1/10 each.
    assert_close(
        &json(&mut engine, "filter.tag.parity=even")["groups"][0]["runs"][0]["score"],
        (8.0 / 80.0 + 0.2) / (20.0 / 80.0 + 0.3),
        1e-12,
    );
}

#[test]
fn every_item_counts_once_where_runs_disagree_or_no_weighting_fits() {
    let by_size = |inner: f64, z: f64| (inner * 40.0 + z * 5.0) / 45.0;
    for (other, warning) in [
        (&by_size as &dyn Fn(f64, f64) -> f64, "weight the subtasks of top differently"),
        (&|_, _| 0.123, "No weighting"),
    ] {
        let scratch = Scratch::new();
        nested(&scratch, "a", f64::midpoint);
        nested(&scratch, "b", other);
        let group = &report(&[scratch.path("runs")], "")["groups"][0];
        assert_close(&group["runs"][0]["score"], 19.0 / 45.0, 1e-12);
        assert_mentions(&group["warnings"], warning);
    }
}

#[test]
fn a_target_of_digits_is_read_the_way_that_the_verdicts_bear_out() {
    let scratch = Scratch::new();
    let run = write_run(&scratch, "a", &[1.0, 0.0, 1.0, 0.0]);
    // The choices are 2, 0 and 1, and the first is always picked with probability 0.5.
    edit_lines(&samples(&run), |records| {
        for (record, target) in records.iter_mut().zip(["2", "0", "2", "1"]) {
            let requests: BTreeMap<_, _> = [" 2", " 0", " 1"]
                .iter()
                .zip(0..)
                .map(|(choice, index)| (format!("gen_args_{index}"), json!({ "arg_0": "Q", "arg_1": choice })))
                .collect();
            (record["target"], record["arguments"]) = (json!(target), json!(requests));
            record["filtered_resps"] =
                json!([0.5f64, 0.3, 0.2].map(|share| [share.ln().to_string(), "False".to_owned()]));
        }
    });
    let terms = [0.25 + 0.09 + 0.04, 0.25 + 0.49 + 0.04, 0.25 + 0.09 + 0.04, 0.25 + 0.09 + 0.64];
    assert_close(&report(&[run], "")["groups"][0]["runs"][0]["calibration"][0]["brier"], mean(&terms), 1e-12);
}

#[test]
fn keys_and_local_paths_in_the_model_arguments_are_not_repeated() {
    let scratch = Scratch::new();
    for (folder, size) in [("a", 1), ("b", 2)] {
        let arguments =
            format!("pretrained=/home/someone/{folder}/final,api_key=sk-planted{size},base_url=http://internal:{size}");
        write_tasks(&scratch, folder, "acc", &[("sums", &[1.0; 12])], |results| {
            results["config"]["model_args"] = json!(arguments)
        });
    }
    for format in ["text", "markdown", "json"] {
        let (_, output, _) = abreast("report", &[scratch.path("runs")], &["--format", format]);
        assert_mentions(&output, "final (in a)");
        assert!(["planted", "someone", "internal"].iter().all(|secret| !output.contains(secret)), "{output}");
    }
}

#[test]
fn early_samples_without_results_are_not_named_by_their_arguments() {
    let scratch = Scratch::new();
    let samples =
        fixture("lm-eval/versions/0.4.2/pretrained__openai-community__gpt2,dtype__float32_minibench_sums.jsonl");
    for name in [
        "pretrained____home__alice__gpt2,token__hf_Ab12Cd34Ef56Gh78,dtype__float32_mini_sums",
        "pretrained____home__alice__gpt2,dtype__float16_mini_sums",
        "pretrained____home__alice__gpt2,token__hf_Ab12Cd34Ef56Gh78_capitals",
    ] {
        scratch.copy(&samples, &format!("old/{name}.jsonl"));
    }
    let ours = report(&[scratch.path("old")], "");
    for (benchmark, count) in [("mini_sums", 2), ("capitals", 1)] {
        let runs = list(&with(&ours["groups"], "benchmark", benchmark)["runs"]);
        assert_eq!(runs.len(), count);
        for name in runs.iter().map(|run| run["name"].as_str().unwrap()) {
            assert!(name.starts_with("gpt2") && !name.contains("alice") && !name.contains("Ab12"), "{name}");
        }
    }
}

#[test]
fn an_early_run_without_one_of_its_subtasks_is_not_whole() {
    let scratch = Scratch::new();
    let run = scratch.copy(&fixture("lm-eval/versions/0.4.2"), "run");
    fs::remove_file(run.join("pretrained__openai-community__gpt2,dtype__float32_minibench_sums.jsonl")).unwrap();
    let ours = report(&[run], "");
    let warnings = |benchmark| with(&ours["groups"], "benchmark", benchmark)["warnings"].to_string();
    assert_mentions(&warnings("minibench"), "cut short (2 of 3 subtasks, without minibench_sums)");
    assert!(!warnings("capgen").contains("cut short"));
    assert_mentions(&ours["problems"], "minibench_sums");
}

#[test]
fn run_names_differ_without_user_names_or_windows_folders() {
    for arguments in [
        ["pretrained=/home/alice/final", r"pretrained=C:\Users\bobby\final"],
        [r"pretrained=m,lora_local_path=D:\Users\alice\one", r"pretrained=m,lora_local_path=\\nas\bobby\two"],
    ] {
        let scratch = Scratch::new();
        for (folder, arguments) in ["a", "b"].into_iter().zip(arguments) {
            write_tasks(&scratch, folder, "acc", &[("sums", &[1.0; 4])], |results| {
                results["config"]["model_args"] = json!(arguments)
            });
        }
        let ours = report(&[scratch.path("runs")], "");
        assert_ne!(ours["groups"][0]["runs"][0]["name"], ours["groups"][0]["runs"][1]["name"]);
        assert_eq!(list(&ours["groups"][0]["runs"]).len(), 2);
        assert!(["alice", "bobby"].iter().all(|user| !ours.to_string().contains(user)), "{ours}");
    }
}

#[test]
fn an_unweighted_group_of_groups_is_the_mean_of_all_its_tasks() {
    let scratch = Scratch::new();
    let reported = nested(&scratch, "a", |_, z| (0.9 + 0.2 + z) / 3.0);
    let group = &report(&[scratch.path("runs")], "")["groups"][0];
    assert_close(&group["runs"][0]["score"], reported, 1e-12);
    assert_eq!(group["warnings"], json!([]));
}

#[test]
fn numpys_values_count_where_they_are_written_as_strings() {
    let scratch = Scratch::new();
    let run = write_run(&scratch, "a", &[1.0, 0.0, 0.5, 0.0]);
    edit_lines(&samples(&run), |records| {
        records.iter_mut().zip(["True", "False", "0.5"]).for_each(|(record, text)| record["acc"] = json!(text));
    });
    let run = &report(&[run], "")["groups"][0]["runs"][0];
    assert_eq!((&run["score"], &run["unscored"]), (&json!(0.375), &json!(0)));
}
