use std::io::Write;

use abreast::engine::{self, Phase};
use abreast::files::{BlobId, Dropped, Store};
use abreast::run::{fact, measure};
use serde_json::json;

use super::*;

fn only_file(folder: &str) -> PathBuf {
    files(&fixture(folder)).next().unwrap().1
}

/// The `.json` log, with null for the NaN that serde cannot read.
fn edited_log(scratch: &Scratch, name: &str, edit: impl FnOnce(&mut Value)) -> PathBuf {
    let log = unpacked(scratch, &only_file("inspect/json"), name);
    fs::write(&log, fs::read_to_string(&log).unwrap().replace(": NaN", ": null")).unwrap();
    edit_json(&log, edit);
    log
}

fn samples(log: &mut Value) -> impl Iterator<Item = &mut Value> {
    log["samples"].as_array_mut().unwrap().iter_mut()
}

#[test]
fn reads_alike_in_any_wrapping() {
    check("inspect/agent", &[".eval"]);
    check("inspect/unfinished", &[".eval"]);
    check("inspect/json", &[".json.gz"]);
}

#[test]
fn every_log_gives_each_of_its_own_figures_from_its_items() {
    for (path, expected) in headlines("inspect") {
        println!("{}", path.display());
        let mut engine = engine(&[&path]);
        let report = json(&mut engine, "resamples=999");
        assert_eq!(report["problems"], json!([]));
        if list(&report["groups"]).is_empty() {
            assert_eq!(expected["scores"], json!([]));
            assert_mentions(&report["excluded"], "It holds no scores.");
            continue;
        }
        let (run, whole) = (&report["groups"][0]["runs"][0], runs(&mut engine).remove(0));
        assert_eq!((&json!(whole.items()), &run["errors"]), (&expected["items"], &expected["errors"]));
        assert_eq!(whole.rows.len(), expected["records"]);
        if let Some(stops) = expected["max_tokens_stops"].as_u64() {
            let cut =
                (0..whole.rows.len()).filter(|&row| whole.rows.fact(fact::FINISH_REASON, row) == Some("max_tokens"));
            assert_eq!(cut.count() as u64, stops);
        }
        let usage = &expected["usage"][expected["model"].as_str().unwrap()];
        if expected["status"] == "success"
            && whole.items() > 0
            && whole.rows.measures.contains_key(measure::OUTPUT_TOKENS)
        {
            assert_close(&usage["output_tokens"], whole.rows.measures[measure::OUTPUT_TOKENS].values().sum(), 0.0);
        }
        for (position, score) in list(&expected["scores"]).iter().enumerate() {
            let [scorer, key] = ["scorer", "name"].map(|field| score[field].as_str().unwrap());
            let mut name = if scorer == key { key.to_owned() } else { format!("{scorer}/{key}") };
            name.extend(
                score["reducer"].as_str().filter(|&reducer| reducer != "mean").map(|reducer| format!(" ({reducer})")),
            );
            let figure = score["metrics"]["accuracy"].as_f64().or(score["metrics"]["mean"].as_f64()).unwrap();
            let address = Address::parse(&by_metric(&name));
            let study = engine.inputs(&address).studies.of_group(0);
            assert_eq!((&study.yardstick.name, study.reported(0)), (&name, Some(figure)));
            if whole.items() > 0 {
                assert_close(&json!(study.mean(0, &study.items, true)), figure, 1e-9);
            }
            assert!(position > 0 || report["groups"][0]["metric"] == name);
        }
    }
}

#[test]
fn every_trial_of_the_corpus_has_the_number_that_inspect_gives_it() {
    let Some(root) = corpus("inspect") else { return };
    let by_log = read_csv(&root.join("expected/items.csv")).into_iter().into_group_map_by(|row| row["log"].clone());
    for (path, log) in headlines("inspect").into_iter().filter(|(path, _)| path.starts_with(&root)) {
        let scored = by_log.get(&log["log"].to_string()).into_iter().flatten().filter(|row| !row["scorer"].is_empty());
        let Some(scored) = Some(scored.collect_vec()).filter(|scored| !scored.is_empty()) else { continue };
        let rows = runs(&mut engine(&[&path])).remove(0).rows;
        for expected in scored {
            let is_it = |&row: &usize| {
                rows.key(row) == expected["id"] && (rows.trial(row) + 1).to_string() == expected["epoch"]
            };
            let name = [&expected["scorer"], &expected["key"]].into_iter().filter(|part| !part.is_empty()).join("/");
            assert_eq!(
                rows.score(&name, (0..rows.len()).find(is_it).unwrap()),
                expected["number"].parse().ok(),
                "{expected:?}"
            );
        }
    }
}

struct OneFile(Vec<u8>);

impl Store for OneFile {
    fn read_at(&self, _: BlobId, offset: u64, into: &mut [u8]) -> std::io::Result<()> {
        (&self.0[offset as usize..]).read_exact(into)
    }

    fn keep(&self, _: &mut dyn Read) -> std::io::Result<(BlobId, u64)> {
        panic!("an .eval is read in place");
    }
}

#[test]
fn the_scores_are_shown_before_any_sample_is_read() {
    let store = std::rc::Rc::new(OneFile(fs::read(only_file("inspect/arithmetic")).unwrap()));
    let mut engine = Engine::new(store.clone());
    engine.add(vec![Dropped { path: "log.eval".to_owned(), size: store.0.len() as u64, blob: BlobId(0) }]);
    let mut read = Vec::new();
    while engine.progress().phase == Phase::Reading {
        for job in engine.take_jobs() {
            engine.finish(job.id, engine::work(&*store, &job.payload));
            read.push(job.path);
        }
    }
    assert_eq!(engine.progress().phase, Phase::Provisional);
    assert!(read.iter().all(|path| !path.contains("samples/")), "{read:?}");
    let run = &json(&mut engine, "")["groups"][0]["runs"][0];
    assert_close(&run["score"], run["reported"].as_f64().unwrap(), 1e-9);
}

#[test]
fn a_headline_under_another_reducer_is_the_primary_metric_or_says_why_not() {
    let scratch = Scratch::new();
    let by_max = |log: &mut Value| log["results"]["headline"]["reducer"] = json!("max");
    let group = &report(&[edited_log(&scratch, "max.json", by_max)], "")["groups"][0];
    assert_eq!(group["metric"], "graded (max)");
    assert_close(&group["runs"][0]["score"], 0.75, 1e-9);
    assert!(group["runs"][0]["interval"].is_array());

    let lacking = edited_log(&scratch, "lacking.json", |log| {
        by_max(log);
        log["reductions"] = Value::Null;
    });
    let group = &report(&[lacking], "")["groups"][0];
    assert_eq!(group["metric"], "graded");
    assert_mentions(&group["warnings"], "Inspect's headline, graded (max), can be shown but not compared");
}

#[test]
fn a_reduced_score_is_not_taken_for_the_verdict_of_each_trial() {
    let mut engine = engine(&[fixture("inspect/json")]);
    let mut sampling = |metric| json(&mut engine, &by_metric(metric))["groups"][0]["runs"][0]["sampling"].clone();
    // Inspect's own mean and pass_at_2 of `match`.
    list(&sampling("match")["pass_at_k"])
        .iter()
        .zip_eq([0.55, 0.7])
        .for_each(|(ours, own)| assert_close(ours, own, 1e-9));
    assert!(sampling("match (max)").is_null());
}

#[test]
fn a_sample_that_hit_a_limit_counts_as_cut_off() {
    let mut engine = engine(&[only_file("inspect/agent")]);
    let rows = runs(&mut engine).remove(0).rows;
    let limited = (0..rows.len()).filter(|&row| rows.fact(fact::LIMIT, row).is_some()).count();
    assert!(limited > 0);
    assert_eq!(json(&mut engine, "")["groups"][0]["runs"][0]["endings"]["truncated"], limited);
}

#[test]
fn a_grouped_metric_gives_its_overall_figure_and_its_clusters() {
    let scratch = Scratch::new();
    let log = edited_log(&scratch, "log.json", |log| {
        log["results"]["headline"]["metric"] = json!("all");
        log["results"]["scores"][0]["metrics"] = json!({ "add": { "value": 0.5 }, "all": { "value": 0.575 }, "stderr": { "value": 0.1, "params": { "cluster": "sheet" } } });
    });
    let group = &report(&[log], "")["groups"][0];
    assert_eq!(
        (&group["metric"], &group["runs"][0]["reported"], &group["cluster"]),
        (&json!("graded"), &json!(0.575), &json!("sheet"))
    );
}

#[test]
fn an_unfinished_log_says_how_it_ended() {
    let warnings = &report(&[fixture("inspect/unfinished")], "")["groups"][0]["warnings"];
    for cause in [
        "cancelled: The run did not finish: it was cancelled",
        "it stopped with an error",
        "it was killed",
        "8 of 12 items",
    ] {
        assert_mentions(warnings, cause);
    }
}

#[test]
fn grades_under_a_mapping_of_the_tasks_own_get_no_verdict() {
    let scratch = Scratch::new();
    let log = edited_log(&scratch, "log.json", |log| {
        let right = samples(log).filter(|sample| sample["scores"]["graded"]["value"] == "C");
        right.for_each(|sample| sample["scores"]["graded"]["value"] = json!("GOOD"));
    });
    let group = &report(&[log], "")["groups"][0];
    assert_close(&group["runs"][0]["score"], 0.575, 1e-9);
    assert!(group["runs"][0]["interval"].is_null());
    assert_mentions(&group["warnings"], "grades that are no number");
}

#[test]
fn one_id_with_another_input_does_not_pair_and_a_summary_pairs_with_a_sample() {
    let scratch = Scratch::new();
    let log = edited_log(&scratch, "log.json", |log| {
        samples(log).filter(|sample| sample["id"] == "q003").for_each(|sample| sample["input"] = json!("Another"));
    });
    let report = report(&[log, only_file("inspect/arithmetic")], "shared=1");
    assert_eq!(report["groups"][0]["comparisons"][0]["items"], 9);
}

#[test]
fn a_retry_replaces_the_earlier_log() {
    let scratch = Scratch::new();
    let first = edited_log(&scratch, "b.json", |_| {});
    let retry = edited_log(&scratch, "a.json", |log| log["eval"]["created"] = json!("2027-01-03T00:00:00+00:00"));
    let report = report(&[first, retry], "");
    assert_eq!(list(&report["groups"][0]["runs"]).len(), 1);
    assert_eq!(report["excluded"], json!([{ "path": "b.json", "reason": "It was retried, and a.json replaces it." }]));
}

#[test]
fn of_repeated_members_and_summaries_the_last_counts() {
    let scratch = Scratch::new();
    let sample = |grade| json!({ "id": "a/b\nc", "epoch": 1, "input": "?", "scores": { "s": { "value": grade } } });
    let mut archive = zip::ZipWriter::new(fs::File::create(scratch.path("log.eval")).unwrap());
    for (name, content) in [
        ("_journal/start.json", json!({ "eval": { "task": "t", "model": "m" } })),
        ("_journal/summaries/10.json", json!([{ "id": 1, "epoch": 1, "scores": { "s": { "value": "yes" } } }])),
        (
            "_journal/summaries/2.json",
            json!([{ "id": 1, "epoch": 1, "scores": { "s": { "value": "I" } } }, sample("I")]),
        ),
        ("samples/a/b\nc_epoch_1.json", sample("I")),
        ("samples/a/b\nc_epoch_9.json", sample("C")),
    ] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.to_string().as_bytes()).unwrap();
    }
    archive.finish().unwrap();
    // The writer refuses to repeat a name.
    let mut bytes = fs::read(scratch.path("log.eval")).unwrap();
    memchr::memmem::find_iter(&bytes.clone(), b"epoch_9").for_each(|at| bytes[at + 6] = b'1');
    let run = &report(&[scratch.write("log.eval", bytes)], "")["groups"][0]["runs"][0];
    assert_eq!((&run["items"], &run["errors"], &run["score"]), (&json!(2), &json!(0), &json!(1.0)));
}

#[test]
fn a_log_that_is_cut_short_keeps_its_whole_samples() {
    let scratch = Scratch::new();
    let text = fs::read(unpacked(&scratch, &only_file("inspect/json"), "log.json")).unwrap();
    let report = report(&[scratch.write("log.json", &text[..text.len() / 4])], "");
    assert_mentions(&report["problems"], "It is cut short");
    assert_mentions(&report["groups"][0]["warnings"], "cut short");
}

#[test]
fn transcripts_stand_side_by_side_and_a_chunked_log_has_the_same() {
    let address = "view=items&item=task+0%2Fa";
    let both = shown(&mut engine(&[fixture("inspect/agent")]), address);
    assert!(both.matches("→ Calls lookup\nsheet: sheet-500").count() >= 2, "{both}");
    assert_mentions(&both, "← lookup returns\ntotal = 34");

    let [mut whole, mut chunked] = ["inspect/agent", "inspect/chunked"].map(|folder| engine(&[only_file(folder)]));
    let mut failures = 0;
    for item in 0..12 {
        let [whole, chunked] =
            [&mut whole, &mut chunked].map(|engine| shown(engine, &format!("view=items&item=task+{item}%2Fa")));
        let item = |screen: &str| screen[screen.find("Find the total").unwrap()..].to_owned();
        assert_eq!(item(&whole), item(&chunked));
        failures += whole.matches("✗ lookup fails\nNo worksheet named totals").count();
    }
    let rows = runs(&mut chunked).remove(0).rows;
    let calls = (0..rows.len()).flat_map(|row| rows.calls(row)).map(|(_, call)| call).collect_vec();
    assert!(failures > 0 && calls.iter().filter(|call| call.succeeded == Some(false)).count() == failures);
    assert!(calls.iter().all(|call| call.succeeded.is_none() || call.seconds.is_some()));
    assert!((0..rows.len()).any(|row| rows.fact(fact::LIMIT, row) == Some("message")));
}

#[test]
fn the_alternatives_to_the_answers_letter_weigh_the_choices() {
    let rows = runs(&mut engine(&[fixture("inspect/quiz")])).remove(0).rows;
    // The first sample's `top_logprobs`, and its tokens' -0.001, -0.0001 and -0.0998.
    let logged = [-0.0997642508124258, -3.2707035553940043, -3.4630754480414603, -3.74070718463974];
    rows.choices(0).iter().zip_eq(logged).for_each(|(ours, logged)| assert_close(&json!(ours), logged, 1e-12));
    assert_eq!(rows.gold(0), Some(0));
    assert_close(&json!(rows.measure(measure::TOKEN_LOGPROB, 0)), (logged[0] - 0.0011) / 3.0, 1e-12);
}

#[test]
fn graders_are_left_out_of_the_usage() {
    let scratch = Scratch::new();
    let log = edited_log(&scratch, "log.json", |log| {
        samples(log).for_each(|sample| sample["model_usage"]["openai/judge"] = json!({ "output_tokens": 1000 }));
    });
    let rows = runs(&mut engine(&[log])).remove(0).rows;
    assert_eq!(rows.measures[measure::OUTPUT_TOKENS].values().sum::<f64>(), 1854.0);
}

#[test]
fn keys_and_paths_stay_in_the_log() {
    let scratch = Scratch::new();
    let log = edited_log(&scratch, "log.json", |log| {
        let planted = json!({ "api_key": "sk-planted", "seed": "sk-planted", "file": "/home/ada/data.csv" });
        for field in ["model_args", "task_args", "model_generate_config", "metadata", "dataset"] {
            log["eval"][field] = planted.clone();
        }
        log["eval"]["model"] = json!("vllm//home/ada/models/final");
        log["plan"] = json!({ "config": planted, "steps": [{ "solver": "/home/ada/solve", "params": planted }] });
        log["status"] = json!("error");
        log["error"] =
            json!({ "message": "OSError('/home/ada/x: sk-planted')", "traceback": "File \"/home/ada/x.py\"" });
        log["samples"][0]["error"] = log["error"].clone();
        log["samples"][0]["scores"] = json!({});
    });
    assert_keeps_secret(&log, &["sk-planted", "/home", "ada/"]);
    assert_mentions(&shown(&mut engine(&[log]), "view=items&item=q000"), "The sample failed with OSError.");
}

#[test]
fn a_log_that_lacks_an_epoch_is_not_whole_unless_it_stopped_early() {
    let scratch = Scratch::new();
    for early in [false, true] {
        let log = edited_log(&scratch, "log.json", |log| {
            log["samples"].as_array_mut().unwrap().retain(|sample| sample["epoch"] == 1);
            if early {
                (log["results"]["early_stopping"], log["results"]["completed_samples"]) = (json!({}), json!(10));
            }
        });
        let warnings = report(&[log], "")["groups"][0]["warnings"].to_string();
        assert_eq!(warnings.contains("cut short (10 of 20 trials)"), !early, "{warnings}");
    }
}

#[test]
fn a_task_is_named_by_its_file_or_its_package() {
    let scratch = Scratch::new();
    for (task, name) in
        [("/home/alice/evals/sums.py@sums", "sums.py@sums"), ("inspect_evals/gsm8k", "inspect_evals/gsm8k")]
    {
        let log = edited_log(&scratch, "log.json", |log| log["eval"]["task"] = json!(task));
        assert_eq!(report(&[log], "")["groups"][0]["benchmark"], name);
    }
}

#[test]
fn a_grouped_figure_that_is_no_mean_of_the_items_is_not_taken_for_one() {
    let scratch = Scratch::new();
    let wrapping = |name: &str| json!({ "metric": { "type": "metric", "name": name, "params": {} } });
    for (params, is_mean) in
        [(json!({ "all": "groups" }), false), (wrapping("f1"), false), (wrapping("accuracy"), true)]
    {
        let log = edited_log(&scratch, "log.json", |log| {
            log["results"]["headline"]["metric"] = json!("all");
            log["results"]["scores"][0]["metrics"] = json!({ "all": { "value": 0.575, "params": params } });
        });
        let group = &report(&[log], "")["groups"][0];
        assert_eq!(group["runs"][0]["reported"] == 0.575, is_mean);
        assert_eq!(group["warnings"].to_string().contains("can be shown but not compared"), !is_mean);
    }
}

#[test]
fn a_sample_that_was_scored_despite_its_error_counts() {
    let scratch = Scratch::new();
    let log = edited_log(&scratch, "log.json", |log| {
        for sample in samples(log).filter(|sample| sample["scores"]["graded"]["value"] == "I") {
            sample["error"] = json!({ "message": "RuntimeError('the sandbox is gone')" });
        }
    });
    assert!(fs::read_to_string(&log).unwrap().contains("the sandbox is gone"));
    assert_close(&report(&[log], "")["groups"][0]["runs"][0]["score"], 0.575, 1e-12);
}
