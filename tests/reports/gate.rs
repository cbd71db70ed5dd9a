//! The gate passes only what was compared and is within the tolerance.

use std::fs;

use serde_json::json;

use crate::support::*;
use crate::synthetic::*;

/// A baseline `old` and a candidate `new` that is as good on enough items to pass.
fn release() -> Scratch {
    let scratch = Scratch::new();
    for model in ["old", "new"] {
        write_run(&scratch, model, &[1.0; 400]);
    }
    scratch
}

fn gate(scratch: &Scratch, options: &[&str]) -> (i32, String) {
    let (code, output, errors) = abreast("gate", &[scratch.path("runs")], &[&["--baseline", "old"], options].concat());
    (code, output + &errors)
}

#[test]
fn the_exit_code_follows_the_tolerance() {
    for (items, losses, options, code, words) in [
        (400, 0, &[][..], 0, "| met |"),
        (400, 60, &[], 1, "| violated |"),
        (400, 60, &["--margin", "0.25"], 0, "| met |"),
        (40, 0, &[], 1, "| unknown |"),
        (40, 0, &["--fail-on", "worse"], 0, "| unknown |"),
        (9, 9, &["--fail-on", "worse"], 0, "## Gate passed UNTESTED"),
        (9, 9, &["--fail-on", "worse"], 0, "⚠ **new on sums was not tested, and is worse on 9 of 9 items.**"),
        (10, 10, &["--fail-on", "worse"], 1, "| violated |"),
        (100, 10, &["--fail-on", "worse", "--margin", "0.1"], 1, "worse"),
    ] {
        let scratch = Scratch::new();
        let [before, after] = verdicts(items, 0, losses);
        write_run(&scratch, "old", &before);
        write_run(&scratch, "new", &after);
        let (exit, summary) = gate(&scratch, options);
        assert_eq!(exit, code, "{summary}");
        assert_mentions(&summary, words);
    }
}

#[test]
fn a_candidate_that_was_never_compared_fails_however_lenient_the_terms() {
    let results = |scratch: &Scratch| scratch.path(&format!("runs/new/results_{STAMP}.json"));
    type Spoil<'a> = &'a dyn Fn(&Scratch);
    let spoilers: [(&str, Spoil); 7] = [
        ("no candidate", &|scratch| fs::remove_dir_all(scratch.path("runs/new")).unwrap()),
        ("cut short (399 of 400", &|scratch| {
            edit_lines(&samples(&scratch.path("runs/new")), |records| records.truncate(399))
        }),
        ("The baseline is cut short", &|scratch| {
            edit_lines(&samples(&scratch.path("runs/old")), |records| records.truncate(399))
        }),
        ("No items pair", &|scratch| fs::remove_file(samples(&scratch.path("runs/new"))).unwrap()),
        ("It is in group", &|scratch| {
            edit_json(&results(scratch), |file| file["chat_template"] = json!("{{ messages }}"))
        }),
        ("no run on this benchmark", &|scratch| {
            drop(write_tasks(scratch, "old", "acc", &[("sums", &[1.0; 400]), ("extra", &[1.0; 400])], |_| {}))
        }),
        ("did not finish", &|scratch| drop(scratch.copy(&fixture("evalmetry/models/edited/unfinished"), "runs/retry"))),
    ];
    for (words, spoil) in spoilers {
        let scratch = release();
        spoil(&scratch);
        let (code, summary) = gate(&scratch, &["--margin", "0.99", "--errors", "drop", "--fail-on", "worse"]);
        assert_eq!(code, 1, "{words}: {summary}");
        assert_mentions(&summary, words);
        assert_mentions(&summary, "never compared");
    }
}

#[test]
fn an_unreadable_file_fails_the_gate_even_if_the_candidate_is_named() {
    let scratch = release();
    scratch.write("runs/third/results.json", "{\"manifest\": {\"model_id\": \"third\", ");
    assert_eq!(
        [
            gate(&scratch, &[]).0,
            gate(&scratch, &["--candidate", "new"]).0,
            gate(&scratch, &["--candidate", "absent"]).0
        ],
        [1, 1, 1]
    );
}

#[test]
fn a_baseline_that_names_no_run_or_several_is_bad_input() {
    let scratch = release();
    write_run(&scratch, "newer", &[1.0; 400]);
    for (baseline, words) in [("nobody", "No run is called nobody"), ("ne", "Several runs match ne")] {
        let (code, _, errors) = abreast("gate", &[scratch.path("runs")], &["--baseline", baseline]);
        assert_eq!(code, 2);
        assert_mentions(&errors, words);
    }
    assert_eq!(abreast("gate", &[scratch.path("runs")], &[]).0, 2);
}
