use abreast::run::{fact, measure};
use serde_json::json;

use super::*;

const REPEAT: &str = "promptfoo/repeat/results.json.gz";
const OLDER: &str = "promptfoo/older-release/results.json.gz";

fn edited(scratch: &Scratch, from: &str, name: &str, edit: impl FnOnce(&mut Value)) -> PathBuf {
    let file = unpacked(scratch, &fixture(from), name);
    edit_json(&file, edit);
    file
}

fn rows(file: &mut Value) -> &mut Vec<Value> {
    file["results"]["results"].as_array_mut().unwrap()
}

#[test]
fn reads_alike_in_any_wrapping() {
    check("promptfoo/repeat", &[".json.gz", ".jsonl.gz"]);
    check("promptfoo/echo", &[".json"]);
}

#[test]
fn every_column_gives_promptfoos_totals_from_its_items() {
    for (path, expected) in headlines("promptfoo") {
        let mut engine = engine(&[&path]);
        let all = runs(&mut engine);
        assert_eq!(all.len(), list(&expected["columns"]).len());
        for column in list(&expected["columns"]) {
            let number = |value: &Value| value.as_f64().unwrap();
            let name = format!("{} · {}", column["provider"].as_str().unwrap(), column["prompt"].as_str().unwrap());
            let member = all.iter().position(|run| all.len() == 1 || run.about.system == name).unwrap();
            let (run, trials) = (&all[member], number(&expected["items"]) * number(&expected["repeat"]));
            assert_eq!((json!(run.items()), run.rows.len() as f64), (expected["items"].clone(), trials));
            // Its command line counts errors as failures.
            for (metric, total) in [("pass", "testPassCount"), ("score", "score")] {
                let report = json(&mut engine, &format!("errors=worst&resamples=999&metric={metric}"));
                let ours = &report["groups"][0]["runs"][member];
                assert_close(&ours["score"], number(&column[total]) / trials, 1e-9);
                assert_close(&ours["reported"], number(&column[total]) / trials, 1e-9);
                assert_eq!(ours["errors"], column["testErrorCount"]);
            }
            for (name, weight) in column["namedScoreWeights"].as_object().unwrap() {
                let values = run.rows.scores[name].values().collect_vec();
                let figure = number(&column["namedScores"][name]) / number(weight);
                assert_close(&json!(values.iter().sum::<f64>() / values.len() as f64), figure, 1e-9);
                assert_close(&json!(run.metric(name).unwrap().reported), figure, 1e-9);
            }
            let total = |name| run.rows.measures.get(name).map_or(0.0, |column| column.values().sum());
            assert_close(&column["cost"], total(measure::COST), 1e-12);
            assert_close(&column["totalTokens"], total(measure::INPUT_TOKENS) + total(measure::OUTPUT_TOKENS), 0.0);
        }
    }
}

#[test]
fn the_page_says_why_a_column_with_errors_differs_and_derived_metrics_are_only_shown() {
    let mut engine = engine(&[fixture(REPEAT)]);
    assert_mentions(&shown(&mut engine, ""), "errored trials are left out here");
    let report = json(&mut engine, "metric=CorrectPerFormat");
    assert_mentions(&report["groups"][0]["warnings"], "counts its errored trials as failures");
    let run = with(&report["groups"][0]["runs"], "name", "scripted-small · direct");
    assert_close(&run["score"], 57.0 / 43.0, 1e-9);
    assert!(run["interval"].is_null());
}

#[test]
fn two_files_pair_by_content_whatever_their_order_and_description() {
    let scratch = Scratch::new();
    let after = edited(&scratch, OLDER, "after.json", |file| {
        file["config"]["description"] = json!("After the change");
        file["results"]["timestamp"] = json!("2027-02-01T00:00:00Z");
        for row in rows(file) {
            row["testIdx"] = json!(23 - row["testIdx"].as_u64().unwrap());
            row["id"] = json!(format!("new {}", row["id"]));
            row["provider"]["label"] = json!(format!("new {}", row["provider"]["label"].as_str().unwrap()));
            if row["vars"]["answer"] == "80" {
                row["testCase"]["assert"] = json!([]);
            }
        }
    });
    let report =
        report(&[fixture(OLDER), after], "baseline=scripted-large+·+direct&candidate=new+scripted-large+·+direct");
    let group = with(&report["groups"], "benchmark", "Scripted arithmetic, 2 prompts x 2 providers");
    assert_eq!((list(&group["runs"]).len(), &group["comparisons"][0]["same"]), (8, &json!(8)));
    assert_mentions(&group["warnings"], "assertions of some tests differ between the files (1)");
}

#[test]
fn a_large_file_is_read_with_its_parts_in_any_order() {
    let scratch = Scratch::new();
    let turned = edited(&scratch, OLDER, "turned.json", |file| {
        file["config"]["tests"] = json!(vec!["x".repeat(1 << 20); 9]);
        file["results"].as_object_mut().unwrap().sort_keys();
        let prompts = file["results"].as_object_mut().unwrap().shift_remove("prompts").unwrap();
        file["results"]["prompts"] = prompts;
        file.as_object_mut().unwrap().sort_keys();
    });
    assert_eq!(figures(&report(&[&turned], "")), figures(&report(&[fixture(OLDER)], "")));
    assert_mentions(&shown(&mut engine(&[turned]), "view=items"), "End with ANSWER");
}

#[test]
fn the_list_of_rows_alone_is_read() {
    let scratch = Scratch::new();
    let run =
        runs(&mut engine(&[edited(&scratch, OLDER, "rows.json", |file| *file = file["results"]["results"].take())]))
            .remove(0);
    assert_eq!((run.items(), run.rows.len()), (8, 24));
}

#[test]
fn tests_with_the_same_variables_or_none_stay_apart() {
    let scratch = Scratch::new();
    for (name, vars) in [("same.json", json!({ "a": 1 })), ("stripped.json", json!({}))] {
        let file = edited(&scratch, OLDER, name, |file| {
            for row in rows(file) {
                (row["vars"], row["testCase"]["vars"]) = (vars.clone(), vars.clone());
                if vars == json!({}) {
                    row["testCase"]["description"] = Value::Null;
                }
            }
        });
        let run = runs(&mut engine(&[file])).remove(0);
        assert_eq!((run.items(), run.rows.len()), (8, 24), "{name}");
    }
}

#[test]
fn a_file_of_2024_tells_errors_from_failures_without_a_reason() {
    let scratch = Scratch::new();
    let old = edited(&scratch, OLDER, "old.json", |file| {
        rows(file).iter_mut().for_each(|row| drop(row.as_object_mut().unwrap().remove("failureReason")));
    });
    assert_eq!(figures(&report(&[old], "")), figures(&report(&[fixture(OLDER)], "")));
}

#[test]
fn cached_replies_have_no_time_or_tokens() {
    let scratch = Scratch::new();
    let cached = edited(&scratch, OLDER, "cached.json", |file| {
        rows(file).iter_mut().for_each(|row| row["response"]["cached"] = json!(true));
    });
    let rows = runs(&mut engine(&[cached])).remove(0).rows;
    assert!(rows.fact(fact::CACHED, 0).is_some());
    assert_eq!([measure::SECONDS, measure::INPUT_TOKENS].map(|name| rows.measure(name, 0)), [None, None]);
}

#[test]
fn failed_assertions_are_shown_once_with_their_reasons() {
    let screen = shown(&mut engine(&[fixture("promptfoo/echo")]), "view=items&filter.text=word%3A+red");
    assert_eq!(screen.matches("✗ contains\nExpected output to contain \"blue\"").count(), 1, "{screen}");
    assert_mentions(&screen, "Passes all the same");
}

#[test]
fn a_file_that_is_cut_short_keeps_its_whole_rows_and_says_so() {
    let scratch = Scratch::new();
    for (from, name) in [(REPEAT, "cut.json"), ("promptfoo/repeat/results.jsonl.gz", "cut.jsonl")] {
        let text = fs::read(unpacked(&scratch, &fixture(from), name)).unwrap();
        let report = report(&[scratch.write(name, &text[..text.len() / 2])], "");
        assert_mentions(&report["problems"], "again from its source");
        assert_mentions(&report["groups"][0]["warnings"], "cut short");
    }
}

#[test]
fn keys_paths_and_prompts_stay_in_the_file() {
    let scratch = Scratch::new();
    let ids = [
        "https://host.example/v1?key=sk-planted",
        "file:///home/ada/provider.py",
        "exec: /home/ada/run --key sk-planted",
        "python:/home/ada/p.py",
    ];
    let labels = [
        "/home/ada/prompts/short.txt: Reply in secret",
        "Reply in secret to {{q}}",
        "file:///home/ada/p.py:make",
        "C:\\Users\\ada\\p.txt",
    ];
    let file = edited(&scratch, OLDER, "planted.json", |file| {
        file["config"]["basePath"] = json!("/home/ada/project");
        file["config"]["env"] = json!({ "OPENAI_API_KEY": "sk-planted" });
        file["config"]["providers"] =
            json!([{ "id": ids[0], "config": { "apiKey": "sk-planted", "temperature": 0.25 } }]);
        for row in rows(file) {
            let column = row["promptIdx"].as_u64().unwrap() as usize;
            row["provider"] = json!({ "id": ids[column], "label": "" });
            row["prompt"]["label"] = json!(labels[column]);
            row["error"] = json!("Error: sk-planted at /home/ada/provider.py:3");
            row["metadata"]["authorization"] = json!("sk-planted");
        }
    });
    assert_keeps_secret(&file, &["sk-planted", "/home", "ada", "host.example", "in secret"]);
    let settings = runs(&mut engine(&[file])).into_iter().flat_map(|run| run.about.settings).collect_vec();
    assert!(settings.iter().any(|setting| setting.phrase() == "temperature 0.25"));
}
