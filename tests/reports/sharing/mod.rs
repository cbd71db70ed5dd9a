//! Links and saved reports: the same figures, within their sizes.

mod keys;
mod privacy;

use std::fs;
use std::path::{Path, PathBuf};

use abreast::engine::{Engine, Export};
use abreast::report::address::Address;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;
use crate::synthetic::*;

const MAIN: &str = "evalmetry/models/main";
const LANGUAGES: &str = "multilingual=en%3Dpolyquiz_en,de%3Dpolyquiz_de,ko%3Dpolyquiz_ko";

/// The engine that a reader of the link has, and the address at which it opens.
fn through_link(engine: &mut Engine, address: &str, scratch: &Scratch) -> (Engine, String) {
    let fragment = engine.share(&Address::parse(address)).fragment.unwrap();
    let (view, payload) = fragment.rsplit_once("r=").unwrap();
    (crate::support::engine(&[scratch.write("link.abreast-link", payload)]), view.to_owned())
}

fn saved(engine: &mut Engine, address: &str, scratch: &Scratch) -> PathBuf {
    scratch.write("report.abreast", engine.export(&Address::parse(address), Export::Saved).unwrap().bytes)
}

fn strip(value: &mut Value, fields: &[&str]) {
    match value {
        Value::Object(object) => {
            object.retain(|name, _| !fields.contains(&name.as_str()));
            object.values_mut().for_each(|value| strip(value, fields));
        }
        Value::Array(values) => values.iter_mut().for_each(|value| strip(value, fields)),
        _ => {}
    }
}

/// The groups, without the fields of that name.
fn groups_without(report: &Value, fields: &[&str]) -> Value {
    let mut groups = report["groups"].clone();
    strip(&mut groups, fields);
    groups
        .as_array_mut()
        .unwrap()
        .sort_by_key(|group| (group["benchmark"].to_string(), group["runs"][0]["name"].to_string()));
    groups
}

/// Says where two reports first differ by more than the tolerance.
#[track_caller]
fn assert_alike(ours: &Value, theirs: &Value, tolerance: f64, place: &str) {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) if ours.len() == theirs.len() => {
            ours.iter()
                .for_each(|(name, value)| assert_alike(value, &theirs[name], tolerance, &format!("{place}/{name}")));
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            ours.iter()
                .zip(theirs)
                .enumerate()
                .for_each(|(index, (ours, theirs))| assert_alike(ours, theirs, tolerance, &format!("{place}/{index}")));
        }
        _ => {
            let close = ours
                .as_f64()
                .zip(theirs.as_f64())
                .is_some_and(|(ours, theirs)| (ours - theirs).abs() <= tolerance * theirs.abs().max(1e-3));
            assert!(close || ours == theirs, "{place}: {ours} is not {theirs}");
        }
    }
}

fn every_producer() -> Vec<PathBuf> {
    let producers = [
        "lm-eval/models",
        "evalmetry/models",
        "harness",
        "inspect",
        "promptfoo",
        "helm",
        "swe-bench",
        "lighteval",
        "simt",
        "coder-eval",
        "evalrx",
    ];
    producers.map(fixture).into()
}

#[test]
fn every_producers_figures_survive_a_saved_report_and_a_link() {
    for path in every_producer() {
        let (scratch, mut original) = (Scratch::new(), engine(&[&path]));
        let before = json(&mut original, "");
        let after = report(&[saved(&mut original, "", &scratch)], "");
        let moved = ["path", "label", "warnings"];
        assert_alike(
            &groups_without(&after, &moved),
            &groups_without(&before, &moved),
            0.0,
            &format!("saved {}", path.display()),
        );

        let (mut reader, view) = through_link(&mut original, "", &scratch);
        let (linked, summaries) = (json(&mut reader, &view), ["path", "label", "warnings", "curves", "calibration"]);
        assert_alike(
            &groups_without(&linked, &summaries),
            &groups_without(&before, &summaries),
            0.0,
            &format!("linked {}", path.display()),
        );
        let rounded = ["path", "label", "warnings", "band"];
        assert_alike(
            &groups_without(&linked, &rounded),
            &groups_without(&before, &rounded),
            1e-4,
            &format!("summaries {}", path.display()),
        );
    }
}

#[test]
fn the_reader_of_a_link_recomputes_the_authors_digits_and_every_tab_draws() {
    let (scratch, mut original) = (Scratch::new(), engine(&[fixture(MAIN)]));
    assert!(original.share(&Address::default()).fragment.unwrap().len() < 3_900);
    let (mut reader, _) = through_link(&mut original, "", &scratch);
    for choices in ["baseline=gpt2&metric=acc_norm&margin=0.1", "filter.tag.subtask=minibench_sums", "cluster=subtask"]
    {
        assert_eq!(
            json(&mut reader, choices)["groups"][0]["comparisons"],
            json(&mut original, choices)["groups"][0]["comparisons"]
        );
    }
    // A summary is of all items, and must not pass for that of a slice.
    let sliced = &json(&mut reader, "filter.tag.subtask=minibench_sums")["groups"][0]["runs"][0];
    assert_eq!((&sliced["curves"], &sliced["calibration"]), (&json!([]), &json!([])));
    let tabs = reader.screen(&Address::default()).tabs;
    assert!(["Calibration", "Depth"].iter().all(|title| tabs.iter().any(|tab| tab.label == *title)));
    tabs.iter().for_each(|tab| assert!(reader.screen(&Address::default().follow(&tab.link)).cards[0].lead));
}

#[test]
fn a_saved_report_draws_the_same_depth_views_and_with_text_the_same_items() {
    let (scratch, mut original) = (Scratch::new(), engine(&[fixture(MAIN)]));
    let depth = [
        "",
        "&depth=difference",
        "&depth=settling",
        "&depth.split=step",
        "&depth.split=choice&filter.tag.subtask=minibench_sums",
    ]
    .map(|part| format!("view=depth{part}"));
    let with_text = ["view=depth&depth=lens", "view=items&filter.text=france", "view=examples"].map(str::to_owned);
    for (choices, addresses) in [("", &depth[..]), ("share.text=yes", &with_text[..])] {
        let mut reader = engine(&[saved(&mut original, choices, &scratch)]);
        for address in addresses.iter().map(|address| Address::parse(address)) {
            let [ours, theirs] =
                [&mut reader, &mut original].map(|engine| serde_json::to_value(engine.screen(&address).cards).unwrap());
            assert_alike(&ours, &theirs, 1e-6, &address.to_string());
        }
        let heads = Address::parse("view=depth&depth=heads");
        assert_eq!(reader.screen(&heads).cards[0].title, original.screen(&heads).cards[0].title);
    }
}

#[test]
fn languages_stay_paired_in_a_link() {
    for path in ["evalmetry/languages/identity", "lm-eval/languages"] {
        let (scratch, mut original) = (Scratch::new(), engine(&[fixture(path)]));
        let (mut reader, view) = through_link(&mut original, LANGUAGES, &scratch);
        let [ours, theirs] =
            [json(&mut reader, &view), json(&mut original, LANGUAGES)].map(|report| report["groups"][0].clone());
        assert_eq!(
            (&ours["comparisons"], &ours["pairing"]["alignment"], &ours["pairing"]["source"]),
            (&theirs["comparisons"], &theirs["pairing"]["alignment"], &json!("field"))
        );
    }
}

#[test]
fn a_search_travels_as_the_items_that_it_kept_and_not_as_its_words() {
    let (scratch, mut original) = (Scratch::new(), engine(&[fixture(MAIN)]));
    let address = "filter.text=capital&name.main/gpt2=mine&removed.main/smollm2=1&baseline=distilgpt2";
    let (mut reader, view) = through_link(&mut original, address, &scratch);
    assert!(!view.contains("capital") && !view.contains("main"), "{view}");
    let [ours, theirs] = [json(&mut reader, &view), json(&mut original, address)];
    assert_eq!(
        (&ours["groups"][0]["comparisons"], &ours["groups"][0]["items"]),
        (&theirs["groups"][0]["comparisons"], &json!(40))
    );
    assert_mentions(&ours["excluded"][0]["reason"], "author removed");
}

#[test]
fn a_new_run_pairs_with_a_saved_baseline_by_hash() {
    let scratch = Scratch::new();
    let (old, new) = (write_run(&scratch, "old", &[1.0; 400]), write_run(&scratch, "new", &[1.0; 400]));
    let file = scratch.path("baseline.abreast");
    assert_eq!(abreast("pack", &[old], &["--output", file.to_str().unwrap()]).0, 0);
    assert_eq!(abreast("gate", &[&file, &new], &["--baseline", "old"]).0, 0);
    let (code, _, errors) = abreast("pack", &[&file], &["--output", file.to_str().unwrap()]);
    assert_eq!(code, 2);
    assert_mentions(&errors, "is not replaced");
}

#[test]
fn runs_count_once_beside_their_own_saved_report() {
    let scratch = Scratch::new();
    let rows = (0..36).map(|row| format!("m{},q{},{}\n", row % 3, row / 3, row % 5 / 3));
    let table = scratch.write("scores.csv", format!("model,id,correct\n{}", String::from_iter(rows)));
    let sources = [MAIN, "promptfoo/echo", "simt/main", "coder-eval/0.12.16-experiment"].map(fixture);
    for path in sources.into_iter().chain([table]) {
        let mut original = engine(&[&path]);
        let both = report(&[saved(&mut original, "", &scratch), path.clone()], "");
        let runs =
            |report: &Value| list(&report["groups"]).iter().map(|group| list(&group["runs"]).len()).sum::<usize>();
        assert_eq!(runs(&both), runs(&json(&mut original, "")), "{}", path.display());
    }
}

#[test]
fn a_link_keeps_the_weights_of_a_metric_that_is_not_the_primary_one() {
    let scratch = Scratch::new();
    // Of 12 subtasks, the n-th has n items and one of them right. `acc` goes by size, and `other` by subtask.
    let tasks = Vec::from_iter(
        (1..=12).map(|size| (format!("t{size}"), Vec::from_iter((0..size).map(|item| f64::from(item == 0))))),
    );
    let equally = mean(&Vec::from_iter(tasks.iter().map(|(_, scores)| mean(scores))));
    let borrowed = Vec::from_iter(tasks.iter().map(|(name, scores)| (name.as_str(), &scores[..])));
    let run = write_tasks(&scratch, "model", "acc", &borrowed, |results| {
        tasks.iter().for_each(|(name, scores)| results["results"][name]["other,none"] = json!(mean(scores)));
        results["results"]["all"] = json!({ "acc,none": 12.0 / 78.0, "other,none": equally });
        results["group_subtasks"]["all"] = Value::from_iter(tasks.iter().map(|(name, _)| name.as_str()));
    });
    for (_, file) in files(&run).filter(|(name, _)| name.ends_with(".jsonl")) {
        edit_lines(&file, |records| {
            for record in records {
                (record["metrics"], record["other"]) = (json!(["acc", "other"]), record["acc"].clone());
            }
        });
    }
    let (mut reader, _) = through_link(&mut engine(&[run]), "", &scratch);
    assert_close(&json(&mut reader, "metric=other")["groups"][0]["runs"][0]["score"], equally, 1e-12);
}

#[test]
fn a_link_stays_under_20_000_characters_if_the_slices_by_prompt_length_are_all_that_is_in_the_way() {
    let scratch = Scratch::new();
    // With 1,230 random scores the link takes about 18,700 characters, and 6,000 random lengths in five bins about 2,300.
    let random = |item: usize| abreast::files::json::fingerprint(&item.to_le_bytes());
    let scores = Vec::from_iter(
        (0..6_000).map(|item| if item < 1_230 { (random(item) >> 12) as f64 / 2f64.powi(52) } else { 0.0 }),
    );
    let run = write_run(&scratch, "model", &scores);
    edit_lines(&samples(&run), |records| {
        for (item, record) in records.iter_mut().enumerate() {
            record["arguments"]["gen_args_0"]["arg_0"] = json!("x".repeat(1 + random(item) as usize % 50));
        }
    });
    let mut engine = engine(&[run]);
    let [short, whole] = ["", "share.tag.prompt length=yes"].map(|address| engine.share(&Address::parse(address)));
    assert_mentions(&format!("{:?}", short.card), r#"Set("share.tag.prompt length", "yes")"#);
    let lengths = [short, whole].map(|shared| shared.fragment.unwrap().len());
    assert!(lengths[0] <= 19_900 && lengths[1] > 19_900, "{lengths:?}");
}

fn problem(scratch: &Scratch, name: &str, bytes: &[u8]) -> String {
    let report = report(&[scratch.write(name, bytes)], "");
    assert_eq!(report["groups"], json!([]));
    report["problems"][0]["message"].as_str().unwrap().to_owned()
}

#[test]
fn each_kind_of_damage_has_its_message() {
    let (scratch, link, file) = (
        Scratch::new(),
        fs::read(fixture("saved/v1.abreast-link")).unwrap(),
        fs::read(fixture("saved/v1.abreast")).unwrap(),
    );
    for end in [3, 13, 1000, 1001, 1002, link.len() - 1] {
        assert_mentions(&problem(&scratch, "a.abreast-link", &link[..end]), "link is cut short");
    }
    assert_mentions(
        &problem(&scratch, "a.abreast-link", &[&link[..500], b"xyz", &link[503..]].concat()),
        "characters were changed",
    );
    assert_mentions(&problem(&scratch, "a.abreast-link", &link.repeat(1_000_000 / link.len() + 1)), "over the limit");
    assert_mentions(&problem(&scratch, "a.abreast", &file[..file.len() - 1]), "cut short");
    assert_mentions(&problem(&scratch, "a.abreast", &[&file[..8], &[2], &file[9..]].concat()), "format version 2");
    assert_mentions(&problem(&scratch, "a.abreast", b"PK"), "not a saved abreast report");
    assert_ne!(report(&[scratch.write("a.abreast-link", [&link[..], b")."].concat())], "")["groups"], json!([]));
}

/// The frozen files must open in every release, with the figures of the runs that they were made from.
#[test]
fn version_1_opens() {
    let sources = ["evalmetry/models/generative", "harness/many-groups", "coder-eval", "simt"].map(fixture);
    let moved = ["path", "label", "warnings", "band"];
    let expected = groups_without(&report(&sources, ""), &moved);
    for (name, tolerance) in [("saved/v1.abreast", 0.0), ("saved/v1.abreast-link", 1e-4)] {
        assert_alike(&groups_without(&report(&[fixture(name)], ""), &moved), &expected, tolerance, name);
    }
    let screen = engine(&[fixture("saved/v1.abreast")]).screen(&Address::parse("view=items&group=capgen"));
    assert_mentions(&format!("{screen:?}"), "The capital of France is");
    assert_eq!(screen.saved_view, Some(Address::parse("view=compare")));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Behind a valid checksum, which only someone who means it can produce.
    #[test]
    fn changed_contents_give_a_report_or_a_problem(changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        let scratch = Scratch::new();
        let file = engine(&[fixture("harness/tiny/runs")]).export(&Address::default(), Export::Saved).unwrap().bytes;
        let mut body = zstd::decode_all(&file[17..]).unwrap();
        changes.iter().for_each(|(place, byte)| *place.get_mut(&mut body) = *byte);
        let packed = zstd::encode_all(&body[..], 1).unwrap();
        let sealed = [&file[..9], &(packed.len() as u32).to_le_bytes(), &crc32fast::hash(&packed).to_le_bytes(), &packed].concat();
        let report = report(&[scratch.write("a.abreast", sealed)], "");
        prop_assert!(["groups", "excluded", "problems"].iter().any(|field| !list(&report[field]).is_empty()));
    }
}
