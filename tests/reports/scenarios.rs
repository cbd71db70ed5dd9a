//! evalmetry's scenarios through the command line: pairing, buckets and the files for notebooks.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use parquet::file::reader::SerializedFileReader;
use parquet::record::Field;
use serde_json::{Value, json};

use crate::support::*;

type Record = HashMap<String, String>;

/// Where the reference is wrong. Each has its own test.
const FAULTY: [&str; 4] = ["lang-two-ids-conflict", "lang-generative-unrelated", "lang-partial", "lang-repeated-label"];

struct Outcome {
    code: i32,
    report: Value,
    complaint: String,
    output: Scratch,
}

impl Outcome {
    fn group(&self) -> &Value {
        &self.report["groups"][0]
    }

    /// Cells are spelt as in the reference's CSV files.
    fn table(&self, name: &str) -> Vec<Record> {
        let file = SerializedFileReader::new(fs::File::open(self.output.path(&format!("{name}.parquet"))).unwrap());
        let cell = |field: &Field| match field {
            Field::Null => String::new(),
            Field::Str(text) => text.clone(),
            Field::Bool(flag) => if *flag { "True" } else { "False" }.to_owned(),
            Field::Long(number) => number.to_string(),
            Field::Double(number) => format!("{number:?}"),
            other => panic!("evalmetry has no column like {other:?}"),
        };
        let rows = file.unwrap().into_iter().map(Result::unwrap);
        rows.map(|row| row.get_column_iter().map(|(name, field)| (name.clone(), cell(field))).collect()).collect()
    }
}

fn expected(scenario: &str, file: &str) -> std::path::PathBuf {
    fixture(&format!("evalmetry/expected/{scenario}/{file}"))
}

fn run(scenario: &str, more: &[&str]) -> Outcome {
    let (options, output) = (read_json(&expected(scenario, "options.json")), Scratch::new());
    let located = |path: &Value| fixture("evalmetry").join(path.as_str().unwrap());
    let mut words = vec!["--format=json".to_owned(), format!("--output={}", output.path("").display())];
    for name in ["multilingual", "reference", "pair_on", "pair_mapping", "pair_strict", "assume_aligned"] {
        let option = format!("--{}", name.replace('_', "-"));
        match &options[name] {
            path @ Value::String(_) if name == "pair_mapping" => {
                words.push(format!("{option}={}", located(path).display()))
            }
            Value::String(value) => words.push(format!("{option}={value}")),
            Value::Bool(true) => words.push(option),
            _ => {}
        }
    }
    let words: Vec<&str> = words.iter().map(String::as_str).chain(more.iter().copied()).collect();
    let (code, printed, complaint) =
        abreast("report", &list(&options["paths"]).iter().map(located).collect::<Vec<_>>(), &words);
    Outcome { code, report: serde_json::from_str(&printed).unwrap_or_default(), complaint, output }
}

fn scenarios(prefix: &str) -> Vec<String> {
    let folders = fs::read_dir(fixture("evalmetry/expected")).unwrap();
    let names = folders.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.starts_with(prefix)).collect()
}

/// Our paths start at what was given, and the reference's at its working folder.
fn same_path(ours: &str, theirs: &str) -> bool {
    Path::new(theirs).ends_with(ours)
}

#[track_caller]
fn assert_same_record(ours: &Record, theirs: &Record, except: &[&str]) {
    for (column, value) in theirs.iter().filter(|(column, _)| !except.contains(&column.as_str())) {
        let same = match column.as_str() {
            "run_path" => same_path(&ours[column], value),
            "value" | "relative_depth" => {
                let [ours, theirs] = [&ours[column], value].map(|number| number.parse::<f64>().unwrap());
                (ours - theirs).abs() <= 1e-5 * theirs.abs()
            }
            "predicted" | "target" => ours[column].trim() == value.trim(),
            _ => ours[column] == *value,
        };
        assert!(same, "{column}: {ours:?} against {theirs:?}");
    }
}

fn assert_same_table(scenario: &str, outcome: &Outcome, name: &str) {
    let (ours, theirs) = (outcome.table(name), read_csv(&expected(scenario, &format!("{name}.csv"))));
    assert_eq!(ours.len(), theirs.len(), "{scenario} {name}");
    ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_same_record(ours, theirs, &[]));
}

/// Needs a run that drew every item, so that the pools can be read off the examples.
fn assert_same_examples(scenario: &str, outcome: &Outcome) {
    let (ours, theirs) = (outcome.table("examples"), &read_json(&expected(scenario, "buckets.json"))[0]);
    assert_eq!(outcome.group()["buckets"], theirs["pool_sizes"], "{scenario}");
    for (bucket, pool) in theirs["pools"].as_object().unwrap().iter().filter(|(bucket, _)| *bucket != "mixed") {
        let drawn = ours.iter().filter(|row| row["category"] == *bucket && row["is_reference"] == "True");
        let mut drawn: Vec<&String> = drawn.map(|row| &row["document"]).collect();
        drawn.sort();
        assert_eq!(json!(drawn), *pool, "{scenario} {bucket}");
    }
    let sampled = expected(scenario, "examples.csv");
    for theirs in if sampled.exists() { read_csv(&sampled) } else { Vec::new() } {
        let row = ours.iter().find(|row| row["document"] == theirs["document"] && row["series"] == theirs["series"]);
        // F11 gives the reference the wrong target here, and F12 another step's settle depth everywhere.
        let target = if scenario == "models-numeric-target" { "target" } else { "" };
        let blocks = if scenario == "models-scoring-only" { "n_blocks" } else { "" };
        assert_same_record(row.unwrap(), &theirs, &["settle_depth", target, blocks]);
    }
}

#[test]
fn all_forty_scenarios_are_here() {
    assert_eq!(["models-", "lang-", "error-"].map(|prefix| scenarios(prefix).len()), [12, 22, 6]);
}

#[test]
fn language_scenarios_match_the_reference() {
    let paired = scenarios("lang-").into_iter().filter(|name| expected(name, "pairing.json").exists());
    let sound: Vec<String> = paired.filter(|name| !FAULTY.contains(&name.as_str())).collect();
    assert_eq!(sound.len(), 16);
    for name in &sound {
        let outcome = run(name, &["--examples-per-category=100"]);
        assert_eq!((outcome.code, &outcome.report["problems"]), (0, &json!([])), "{name}: {}", outcome.complaint);
        assert_same_table(name, &outcome, "pairing");
        assert_same_table(name, &outcome, "comparison");
        assert_same_examples(name, &outcome);

        let partition = read_json(&expected(name, "partition.json"));
        assert_eq!(list(&outcome.report["excluded"]).len(), list(&partition["excluded"]).len(), "{name}");
        let runs = [outcome.group(), &partition["groups"][0]].map(|group| list(&group["runs"]));
        assert_eq!(runs[0].len(), runs[1].len(), "{name}");
        // The reference's headline is acc_norm (F7); its verdicts, which the buckets have checked, are acc.
        runs[0].iter().zip(runs[1]).for_each(|(ours, theirs)| assert_eq!(ours["name"], theirs["series"]));
        runs[0].iter().for_each(|run| assert_close(&run["score"], run["reported"].as_f64().unwrap(), 1e-9));

        let theirs = &read_json(&expected(name, "pairing.json"))["groups"][0];
        assert_holds(&read_json(&outcome.output.path("pairing.json"))["groups"][0], theirs, name);
        let pairing = &outcome.group()["pairing"];
        assert_eq!((&pairing["source"], &pairing["paired"]), (&theirs["source"], &theirs["paired_documents"]));
        for count in ["agree", "disagree", "unverifiable", "aligned"] {
            assert_eq!(pairing["alignment"][count], theirs["alignment"][count], "{name} {count}");
        }
        // What is refused or unmatched is in no paired figure, even when errors are scored as the worst.
        let eligible = &read_json(&expected(name, "buckets.json"))[0]["n_eligible"];
        for comparison in list(&outcome.group()["comparisons"]) {
            assert_eq!(comparison["items"], *eligible, "{name}");
            assert_eq!(comparison["verdict"] == "not-paired", *eligible == 0, "{name}");
            assert_ne!(comparison["verdict"], "depends-on-errors", "{name}");
        }
    }
}

/// Ours has each of their fields, with the same value.
fn assert_holds(ours: &Value, theirs: &Value, place: &str) {
    match theirs {
        Value::Object(fields) if !fields.is_empty() => {
            fields.iter().for_each(|(key, value)| assert_holds(&ours[key], value, &format!("{place}.{key}")))
        }
        Value::String(path) if place.ends_with("path") => assert!(same_path(ours.as_str().unwrap(), path), "{place}"),
        _ => assert_eq!(ours, theirs, "{place}"),
    }
}

#[test]
fn model_scenarios_have_the_references_pools() {
    // These four are grouped otherwise, by F2, F9 and F13.
    let regrouped = ["models-fewshot", "models-screening", "models-reducer-tie", "models-custom-moved"];
    for name in scenarios("models-").iter().filter(|name| !regrouped.contains(&name.as_str())) {
        let buckets = read_json(&expected(name, "buckets.json"));
        let reference =
            format!("--baseline={}", buckets[0]["reference_path"].as_str().unwrap().rsplit('/').next().unwrap());
        let mut options = vec!["--examples-per-category=100"];
        options.extend((name != "models-reference").then_some(reference.as_str()));
        options.extend((name == "models-custom").then_some("--metric=acc"));
        assert_same_examples(name, &run(name, &options));
    }
    assert_eq!(run("models-custom", &[]).group()["buckets"], Value::Null, "a Brier score is no verdict");
    let main = &read_json(&expected("models-main", "buckets.json"))[0]["pool_sizes"];
    assert_eq!(
        run("models-fewshot", &[]).group()["buckets"],
        *main,
        "F2: one odd run leaves the others their examples"
    );
    let joined = run("models-fewshot", &["--compare-shared"]);
    assert_eq!(joined.group()["buckets"], read_json(&expected("models-fewshot", "buckets.json"))[0]["pool_sizes"]);
}

#[test]
fn missing_and_undeclared_languages_are_named_and_never_assumed() {
    assert_mentions(&run("lang-missing", &[]).group()["warnings"], "no run for ko");
    let nothing = run("lang-nothing", &[]);
    assert_eq!((&nothing.report["groups"], nothing.table("pairing").len()), (&json!([]), 0));
    assert_mentions(&with(&nothing.report["excluded"], "path", "en")["reason"], "Only one of the declared");
    assert_mentions(&with(&nothing.report["excluded"], "path", "unrelated/de")["reason"], "none of the declared");
    let undeclared = run("lang-undeclared", &[]);
    let theirs = read_json(&expected("lang-undeclared", "buckets.json"));
    assert_eq!(list(&undeclared.report["groups"]).len(), 3);
    for (ours, theirs) in list(&undeclared.report["groups"]).iter().zip(list(&theirs)) {
        assert_eq!((&ours["buckets"], &ours["pairing"]["source"]), (&theirs["pool_sizes"], &json!("id")));
    }
}

#[test]
fn what_cannot_be_decided_exits_2_and_writes_nothing() {
    for (name, words) in [
        ("error-custom-multilingual", "custom benchmark"),
        ("error-pair-on", "These do: sample_id"),
        ("error-two-ids", "row, sample_id"),
    ] {
        let outcome = run(name, &[]);
        assert_eq!((outcome.code, files(&outcome.output.path("")).count()), (2, 0), "{name}");
        assert_mentions(&outcome.complaint, words);
    }
}

#[test]
fn f15_a_reference_is_looked_for_in_each_group_by_its_exact_name_first() {
    assert_eq!(run("error-reference-ambiguous", &[]).group()["baseline"], "gpt2");
    let other = run("error-reference-other-group", &[]);
    assert_eq!((other.code, &other.group()["baseline"]), (0, &json!("SmolLM2-135M-Instruct")));
}

#[test]
fn f3_fields_are_compared_by_how_they_pair() {
    let agreeing = run("error-two-ids-agree", &[]);
    assert_eq!((agreeing.code, &agreeing.group()["pairing"]["alignment"]["agree"]), (0, &json!(16)));
    let conflicting = run("lang-two-ids-conflict", &[]);
    assert_eq!(conflicting.code, 2);
    assert_mentions(&conflicting.complaint, "pair them differently");
    assert_same_table("lang-two-ids-conflict", &run("lang-two-ids-conflict", &["--pair-on=row"]), "pairing");
}

#[test]
fn f4_generated_answers_align_by_their_targets() {
    let outcome = run("lang-generative-unrelated", &[]);
    // The reference gives the right answer once the tables' gold marks are edited out.
    let theirs = read_csv(&expected("lang-generative-targets", "pairing.csv"));
    assert_eq!(outcome.table("pairing").len(), theirs.len());
    outcome
        .table("pairing")
        .iter()
        .zip(&theirs)
        .for_each(|(ours, theirs)| assert_same_record(ours, theirs, &["run_path"]));
    assert_eq!(outcome.group()["comparisons"][0]["verdict"], "not-paired");
}

#[test]
fn f8_a_shorter_run_still_pairs_on_its_field() {
    let partial = run("lang-partial", &[]);
    let pairing = &partial.group()["pairing"];
    assert_eq!(
        (&pairing["field"], &pairing["paired"], &pairing["alignment"]["agree"]),
        (&json!("sample_id"), &json!(20), &json!(20))
    );
    assert_mentions(&partial.group()["warnings"], "en 40, ko 20");
    let repeated = run("lang-repeated-label", &[]);
    let names: Vec<&Value> = list(&repeated.group()["runs"]).iter().map(|run| &run["name"]).collect();
    assert_eq!(json!(names), json!(["en", "de", "ko (ko)", "ko (ko-limit10)"]));
    assert_eq!(repeated.group()["pairing"]["source"], "field");
    for name in ["lang-partial", "lang-repeated-label"] {
        assert_same_table(name, &run(name, &["--pair-on=position"]), "pairing");
    }
}

#[test]
fn f5_the_table_keeps_the_all_rows_mean_with_the_gold_mean_beside_it() {
    let ours = run("models-main", &[]).table("comparison");
    let own = |run: &str, theirs: &Record| {
        let mut rows =
            ours.iter().filter(|row| row["signal"] == theirs["signal"] && row["layer_index"] == theirs["layer_index"]);
        rows.find(|row| row["run_name"] == run).unwrap()
    };
    for theirs in read_csv(&expected("models-main", "comparison.csv")) {
        assert_same_record(own(&theirs["run_name"], &theirs), &theirs, &[]);
    }
    for theirs in read_csv(&expected("_runs/models/main/gpt2", "gold_curves.csv")) {
        let gold: f64 = own("gpt2", &theirs)["gold_value"].parse().unwrap();
        assert_close(&json!(gold), theirs["document_mean"].parse().unwrap(), 1e-6);
    }
}

#[test]
fn f12_an_items_settle_depth_is_that_of_its_first_step() {
    for (scenario, folder) in [("models-main", "main"), ("models-generative", "generative")] {
        let steps = read_csv(&expected(&format!("_runs/models/{folder}/gpt2"), "prediction_depth.csv"));
        let ours = run(scenario, &["--examples-per-category=100"]).table("examples");
        let mut other_than_last = 0;
        for row in ours.iter().filter(|row| row["model"].ends_with("/gpt2")) {
            let is_own = |step: &&Record| ["task_name", "doc_id"].iter().all(|&key| step[key] == row[key]);
            let gold: Vec<&Record> =
                steps.iter().filter(is_own).filter(|step| step["is_target_choice"] == "True").collect();
            assert_eq!(row["settle_depth"], gold.iter().find(|step| step["step"] == "0").unwrap()["depth"]);
            other_than_last += usize::from(row["settle_depth"] != gold.last().unwrap()["depth"]);
        }
        assert!(other_than_last > 0, "{scenario}");
    }
}

#[test]
fn output_never_replaces_an_input() {
    let scratch = Scratch::new();
    let runs = scratch.copy(&fixture("evalmetry/models/limit"), "runs");
    let precious = scratch.write("runs/out/pairing.json", "{}");
    let (code, _, complaint) = abreast("report", &[&runs], &["--output", scratch.path("runs/out").to_str().unwrap()]);
    assert_mentions(&complaint, "among the inputs");
    assert_eq!(
        (code, fs::read_to_string(precious).unwrap().as_str(), files(&scratch.path("runs/out")).count()),
        (2, "{}", 1)
    );
    for _ in 0..2 {
        assert_eq!(abreast("report", &[&runs], &["--output", scratch.path("out").to_str().unwrap()]).0, 0);
        assert_eq!(files(&scratch.path("out")).count(), 5);
    }
    let examples = fs::read_to_string(scratch.path("out/examples.md")).unwrap();
    assert_eq!(examples.matches("\n### ").count(), 6, "three each from the right and the wrong");
    assert_mentions(&examples, "seed 1234");
}
