//! What holds for every format, and what the formats' own tests share.

mod containers;
mod helm;
mod inspect;
mod producers;
mod promptfoo;
mod swe_bench;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use abreast::engine::Engine;
use abreast::report::address::Address;
use abreast::run::Run;
use itertools::Itertools;
use serde_json::Value;

use crate::support::*;

/// A report's figures, one line a run, without the names that come from files.
fn figures(report: &Value) -> String {
    let number = |value: &Value| value.as_f64().map_or("none".to_owned(), |number| format!("{number:.6}"));
    let group = |group: &Value| {
        let runs = list(&group["runs"]).iter().map(|run| {
            let (score, reported) = (number(&run["score"]), number(&run["reported"]));
            format!("  {} items, {} errors, score {score}, reported {reported}", run["items"], run["errors"])
        });
        format!("{} by {}\n{}", group["benchmark"], group["metric"], runs.sorted().join("\n"))
    };
    let left_out =
        format!("{} excluded, {} problems", list(&report["excluded"]).len(), list(&report["problems"]).len());
    list(&report["groups"]).iter().map(group).sorted().chain([left_out]).join("\n")
}

/// Checks a folder against its snapshot, then zipped, then under other names. Files of the `free` extensions can be
/// called anything; the others are known by their names.
#[track_caller]
fn check(folder: &str, free: &[&str]) {
    let original = fixture(folder);
    let expected = figures(&report(&[&original], ""));
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(folder.replace('/', "-"), expected);
    });
    let scratch = Scratch::new();
    assert_eq!(figures(&report(&[scratch.zip(&original, "packed.zip")], "")), expected, "zipped");
    let renamed = scratch.copy(&original, "résultats (2)");
    for (number, (name, file)) in files(&renamed).collect_vec().into_iter().rev().enumerate() {
        if let Some(extension) = free.iter().find(|extension| name.ends_with(**extension)) {
            fs::rename(&file, file.with_file_name(format!("Copy {number}{}", extension.to_uppercase()))).unwrap();
        }
    }
    assert_eq!(figures(&report(&[renamed], "")), expected, "under other names");
}

#[test]
fn evalmetry_reads_alike_in_any_wrapping() {
    check("evalmetry/models/generative", &[]);
}

#[test]
fn lm_eval_reads_alike_in_any_wrapping() {
    check("lm-eval/models/openai-community__gpt2", &[]);
}

#[test]
fn the_harness_reads_alike_in_any_wrapping() {
    check("harness/tiny/runs", &[".json"]);
}

#[test]
fn the_other_formats_read_alike_in_any_wrapping() {
    check("lighteval/scripted", &[]);
    check("evalrx/results-alpha", &[".json"]);
    check("simt/main", &[]);
    check("coder-eval/0.12.16-experiment", &[]);
}

#[test]
fn each_producer_enables_the_views_that_the_docs_list() {
    let docs = fs::read_to_string(fixture("../docs/formats.md")).unwrap();
    let everywhere = ["Benchmarks", "Overview", "Compare", "Items", "Examples", "Pairing", "Runs and files"];
    for (producer, folder, address) in [
        ("evalmetry", "evalmetry/models/main", ""),
        ("evalmetry", "evalmetry/models/generative", ""),
        ("lm-eval", "lm-eval/models", "group=minibench"),
        ("lm-eval", "lm-eval/models", "group=minivote"),
        ("Paired comparison harness", "harness/tiny", ""),
        ("Inspect", "inspect/agent", ""),
        ("Inspect", "inspect/quiz", ""),
        ("promptfoo", "promptfoo/repeat", ""),
        ("HELM", "helm/runs", ""),
        ("SWE-bench", "swe-bench/runs", ""),
        ("lighteval", "lighteval/scripted", ""),
        ("Plain tables", "tables/long.csv", ""),
        ("evalrx", "evalrx/results-alpha", ""),
        ("simt", "simt/main", ""),
        ("coder-eval", "coder-eval/0.12.16-experiment", ""),
    ] {
        let listed = docs.lines().find(|line| line.starts_with(&format!("| [{producer}]"))).unwrap();
        let tabs = engine(&[fixture(folder)]).screen(&Address::parse(address)).tabs;
        for tab in tabs.iter().filter(|tab| !everywhere.contains(&tab.label.as_str())) {
            assert_mentions(&listed, &tab.label);
        }
    }
}

/// A plain copy of a gzipped fixture.
fn unpacked(scratch: &Scratch, packed: &Path, name: &str) -> PathBuf {
    let mut text = Vec::new();
    flate2::read::GzDecoder::new(fs::File::open(packed).unwrap()).read_to_end(&mut text).unwrap();
    scratch.write(name, text)
}

/// The runs of the first group, in the order of their names.
fn runs(engine: &mut Engine) -> Vec<Run> {
    let address = Address::default();
    engine.inputs(&address).studies.lineup.groups[0].members.iter().map(|entry| Run::clone(&entry.run)).collect()
}

/// Every text on the screen, each on a line of its own.
fn shown(engine: &mut Engine, address: &str) -> String {
    fn collect(value: &Value, lines: &mut Vec<String>) {
        match value {
            Value::Array(spans)
                if spans.first().is_some_and(|span| span["ink"].is_string() && span["text"].is_string()) =>
            {
                lines.push(spans.iter().filter_map(|span| span["text"].as_str()).collect());
            }
            Value::String(text) => lines.push(text.clone()),
            Value::Array(values) => values.iter().for_each(|value| collect(value, lines)),
            Value::Object(fields) => fields.values().for_each(|value| collect(value, lines)),
            _ => {}
        }
    }
    let mut lines = Vec::new();
    collect(&serde_json::to_value(engine.screen(&Address::parse(address))).unwrap(), &mut lines);
    lines.join("\n")
}

/// The address of a metric, whose name may hold any character.
fn by_metric(metric: &str) -> String {
    form_urlencoded::Serializer::new(String::new()).append_pair("metric", metric).finish()
}

/// Neither the report nor anything that describes a run or labels its rows holds one of the secrets.
#[track_caller]
fn assert_keeps_secret(path: &Path, secrets: &[&str]) {
    let mut engine = engine(&[path]);
    let mut told = json(&mut engine, "").to_string();
    for Run { about, rows, .. } in runs(&mut engine) {
        told += &format!("{about:?} {:?} {:?}", rows.tags, rows.facts);
        told.extend((0..rows.len()).filter_map(|row| rows.error(row)));
    }
    for secret in secrets {
        assert!(!told.contains(secret), "{secret} in {told}");
    }
}

/// Each file or folder that `expected/headline.json` names, with its figures: the fixtures, and the corpus if it is there.
fn headlines(format: &str) -> Vec<(PathBuf, Value)> {
    let roots = [Some(fixture(format)), corpus(format)].into_iter().flatten();
    let of_root = |root: PathBuf| {
        let Value::Object(entries) = read_json(&root.join("expected/headline.json")) else { panic!("no headlines") };
        entries.into_iter().map(move |(path, figures)| (root.join(path), figures))
    };
    roots.filter(|root| root.join("expected").exists()).flat_map(of_root).collect()
}

#[test]
fn a_long_file_of_zeros_among_runs_is_damaged() {
    let scratch = Scratch::new();
    let runs = scratch.copy(&fixture("harness/tiny/runs"), "runs");
    scratch.write("runs/zeros.jsonl", vec![0; 519_000]);
    assert_mentions(&with(&report(&[runs], "")["problems"], "path", "runs/zeros.jsonl")["message"], "not valid JSON");
}

#[test]
fn only_formats_that_hold_runs_are_listed() {
    let listed = ["lm-eval", "plain tables", "prices.json", "language mapping", ""];
    assert_eq!(listed.map(|name| abreast::formats::RUN_FORMATS.contains(&name)), [true, true, false, false, false]);
}
