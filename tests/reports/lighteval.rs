//! lighteval, against its own figures.

use std::fs;
use std::path::{Path, PathBuf};

use abreast::run::measure;
use serde_json::{Value, json};

use crate::support::*;
use crate::tables::with_item;

fn find(root: &Path, parts: [&str; 2]) -> PathBuf {
    files(root).find(|(name, _)| parts.iter().all(|part| name.contains(part))).unwrap().1
}

fn assert_headlines(root: &Path, handed_over: &Path) {
    let report = report(&[handed_over], "");
    assert_eq!((&report["problems"], &report["excluded"]), (&json!([]), &json!([])));
    let runs =
        || list(&report["groups"]).iter().flat_map(|group| list(&group["runs"]).iter().map(move |run| (group, run)));
    assert_eq!(runs().filter(|(_, run)| !run["reported"].is_null()).count(), 6);
    for headline in read_json(&root.join("expected/headline.json")).as_object().unwrap().values() {
        for (task, metric) in [("sums:choice", "acc"), ("sums:open", "em")] {
            let figures =
                headline["results"].as_object().unwrap().iter().find(|(key, _)| key.contains(task)).unwrap().1;
            let (group, run) =
                runs().find(|(group, run)| group["benchmark"] == task && run["model"] == headline["model"]).unwrap();
            assert_eq!(
                [&group["metric"], &run["items"], &run["reported"]],
                [&json!(metric), &json!(60), &figures[metric]]
            );
            assert_close(&run["score"], figures[metric].as_f64().unwrap(), 1e-12);
        }
    }
}

#[test]
fn both_layouts_reproduce_their_headlines_loose_or_zipped() {
    let (root, scratch) = (fixture("lighteval"), Scratch::new());
    assert_headlines(&root, &root);
    assert_headlines(&root, &scratch.zip(&root, "artifact.zip"));
}

#[test]
fn the_corpus_reproduces_its_headlines() {
    corpus("lighteval").inspect(|root| assert_headlines(root, root));
}

#[test]
fn a_zero_that_averaging_invented_is_no_metric() {
    let report = report(&[fixture("lighteval/scripted")], "metric=acc");
    assert_eq!(with(&report["groups"], "benchmark", "sums:open")["metric"], "em");
}

#[test]
fn an_item_has_its_text_choices_and_tokens() {
    // As pyarrow reads the first row of each file.
    let question = "Question: What is 1627 + 1742?\nAnswer:";
    let mut nested = engine(&[fixture("lighteval/scripted")]);
    with_item(&mut nested, "sums:choice", "large", "sums:choice#38", |run, row, text| {
        assert_eq!((text.prompt.as_str(), text.choices.join(",")), (question, " 3369, 3469, 3370, 3379".to_owned()));
        assert_eq!((run.rows.choices(row)[1], run.rows.gold(row)), (-3.8583806497520756, Some(0)));
        assert_eq!((run.rows.tag("difficulty", row), run.about.choice_metric.as_deref()), (Some("hard"), Some("acc")));
    });
    with_item(&mut nested, "sums:open", "large", "sums:open#38", |run, row, text| {
        assert_eq!([text.output, text.target], ["3369", "3369"]);
        let tokens = [measure::INPUT_TOKENS, measure::OUTPUT_TOKENS].map(|name| run.rows.measure(name, row));
        assert_eq!(tokens, [Some(question.len() as f64), Some(4.0)]);
    });
    let mut flat = engine(&[fixture("lighteval/scripted-older-release")]);
    let key = |task: &str, text: &str| format!("{task}#{:016x}", abreast::files::json::fingerprint(text.as_bytes()));
    with_item(&mut flat, "sums:open", "dummy", &key("sums:open", question), |run, row, text| {
        assert_eq!([text.output, text.target], ["random baseline", "3369"]);
        assert_eq!(run.rows.measure(measure::OUTPUT_TOKENS, row), None);
    });
    let choice = key("sums:choice", &[question, " 3369", " 3370", " 3379", " 3469"].join("\0"));
    with_item(&mut flat, "sums:choice", "dummy", &choice, |run, row, _| {
        assert_eq!(run.rows.choices(row)[..2], [-0.13436424411240122, -0.8474337369372327]);
    });
}

#[test]
fn either_half_of_a_run_is_read_by_itself() {
    let large = |report: &Value| {
        with(
            &with(&report["groups"], "benchmark", report["groups"][0]["benchmark"].as_str().unwrap())["runs"],
            "name",
            "large",
        )
        .clone()
    };
    let results = report(&[fixture("lighteval/scripted/results")], "");
    assert_eq!([&large(&results)["items"], &large(&results)["reported"]], [&Value::Null, &json!(0.8)]);
    assert_mentions(&results["groups"][0]["warnings"], "--save-details");
    let details = large(&report(&[fixture("lighteval/scripted/details")], ""));
    assert_close(&details["score"], 0.8, 1e-12);
    assert!(details["reported"].is_null());
}

#[test]
fn a_renamed_results_file_keeps_its_details_and_a_damaged_one_costs_one_task() {
    let scratch = Scratch::new();
    let root = scratch.copy(&fixture("lighteval/scripted"), "out");
    let results = find(&root, ["large", ".json"]);
    fs::rename(&results, results.with_file_name("final.json")).unwrap();
    fs::write(find(&root, ["large", "open"]), "PAR1").unwrap();
    let report = report(&[root], "");
    let large = with(&with(&report["groups"], "benchmark", "sums:choice")["runs"], "name", "large");
    assert_eq!([&large["items"], &large["reported"]], [&json!(60), &json!(0.8)]);
    assert_eq!(list(&report["problems"]).len(), 1);
}

#[test]
fn subsets_with_the_same_metric_are_one_benchmark_and_no_key_travels() {
    // The small model's choice task stands in for a second subset of the large one.
    let scratch = Scratch::new();
    let (from, time) = (fixture("lighteval/scripted"), "2027-01-02T06-57-08.658663");
    for (model, subset) in [("large", "a"), ("small", "b")] {
        scratch.copy(
            &find(&from, [model, "choice"]),
            &format!("out/details/m/{time}/details_sums_{subset}_0_{time}.parquet"),
        );
    }
    let (a, b) = (0.8, 26.0 / 60.0);
    let results = json!({
        "config_general": { "lighteval_sha": "?", "model_name": "m", "model_config": { "api_key": "sk-secret" } },
        "results": {
            "sums:a|0": { "acc": a, "bleu": 30 },
            "sums:b|0": { "acc": b, "bleu": 10 },
            "sums:_average|0": { "acc": (a + b) / 2.0, "bleu": 20 },
        },
    });
    scratch.write(&format!("out/results/m/results_{time}.json"), results.to_string());
    let mut engine = engine(&[scratch.path("out")]);
    let report = crate::support::json(&mut engine, "");
    let run = &with(&report["groups"], "benchmark", "sums")["runs"][0];
    assert_eq!(run["items"], 120);
    assert_close(&run["score"], (a + b) / 2.0, 1e-12);
    assert!(!report.to_string().contains("sk-secret"));
    let bleu = &crate::support::json(&mut engine, "metric=bleu")["groups"][0]["runs"][0];
    assert_eq!([&bleu["reported"], &bleu["interval"]], [&json!(20.0), &Value::Null]);
}

#[test]
fn one_id_in_two_splits_is_two_items() {
    let run = &report(&[fixture("lighteval/two-splits")], "")["groups"][0]["runs"][0];
    assert_eq!(run["items"], 4);
    assert_close(&run["score"], 0.75, 1e-12);
}
