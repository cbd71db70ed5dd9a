//! The paired comparison harness. Its reference scores unfinished trials as failures and resamples by case.

use abreast::analysis::comparison::Duel;
use abreast::analysis::{detail, slices};
use abreast::report::address::Address;
use abreast::report::choices::Roles;
use serde_json::{Value, json};

use crate::support::*;

const COMPARISONS: [(&str, &str, &str); 5] = [
    ("robustness", "prompt-v1", "prompt-v2"),
    ("many-groups", "base", "better"),
    ("many-groups", "base", "flaky"),
    ("tiny", "a", "b"),
    ("tiny", "c", "a"),
];

/// The reference rounds to four decimals.
#[track_caller]
fn assert_rounds_to(ours: f64, expected: &Value) {
    assert_close(expected, ours, 0.000051);
}

#[test]
fn every_deterministic_figure_matches_with_errors_scored_as_failures() {
    for (study, baseline, candidate) in COMPARISONS {
        let answer = |kind: &str| {
            read_json(&fixture(&format!("harness/expected/{study}/{baseline}-vs-{candidate}.{kind}.json")))
        };
        let (expected, changes) = (answer("comparison"), answer("changes"));
        let mut engine = engine(&[fixture("harness").join(study)]);
        let address = Address::parse(&format!("baseline={baseline}&candidate={candidate}&errors=worst"));
        let study = engine.inputs(&address).studies.of_group(0);
        let cast = Roles::of(&address).cast(study);
        let duel = Duel { study, baseline: cast.baseline, candidate: cast.candidate };

        let check = |paired: &abreast::analysis::comparison::Paired, expected: &Value| {
            assert_eq!(
                json!([paired.items, paired.better, paired.worse, paired.same]),
                json!(["cases", "better", "worse", "same"].map(|field| &expected[field]))
            );
            assert_rounds_to(paired.means.unwrap().0, &expected["baseline"]);
            assert_rounds_to(paired.means.unwrap().1, &expected["candidate"]);
            assert_rounds_to(paired.difference.unwrap(), &expected["difference"]);
        };
        let overall = &expected["overall"];
        let paired = duel.contrast(&study.items, abreast::analysis::comparison::Effort::Interval).shown;
        check(&paired, overall);
        assert_eq!(paired.units, overall["source_groups"]);
        for (tag, values) in expected["slices"].as_object().unwrap() {
            for (value, summary) in values.as_object().unwrap() {
                check(
                    &slices::of(duel)
                        .all
                        .iter()
                        .find(|slice| slice.tag == *tag && slice.value == *value)
                        .unwrap()
                        .contrast
                        .shown,
                    summary,
                );
            }
        }

        let items = detail::item_table(duel).unwrap();
        let trials = detail::trial_table(duel).unwrap_or(items);
        let counts = json!({ "both_pass": trials.both, "only_baseline": trials.only_baseline, "only_candidate": trials.only_candidate, "neither": trials.neither });
        assert_eq!(counts, expected["trial_pairs"]);
        let changed = |kind: &str| list(&changes["cases"]).iter().filter(|case| case["change"] == kind).count();
        assert_eq!((items.only_candidate, items.only_baseline), (changed("fixed"), changed("regressed")));

        // The reference samples 2,000 times from another stream, except with few sources.
        let tests = detail::other_tests(duel);
        let (by_item, by_source) = (tests.by_item.unwrap(), tests.by_cluster.or(tests.by_item).unwrap());
        let by_trial = tests.by_trial.unwrap_or(by_item);
        for (ours, field) in
            [(by_item, "interval_95"), (by_trial, "trial_level_interval_95"), (by_source, "source_cluster_interval_95")]
        {
            let tolerance = if ours.exact { 0.000051 } else { 0.016 };
            assert_close(&overall[field][0], ours.interval.0, tolerance);
            assert_close(&overall[field][1], ours.interval.1, tolerance);
        }
        assert_eq!(by_source.exact, !overall["source_no_gain_share"].is_null());
        if by_source.exact {
            assert_rounds_to(by_source.no_gain_share, &overall["source_no_gain_share"]);
        }
    }
}

#[test]
fn unfinished_trials_are_counted_and_keep_the_verdict_open() {
    let mut engine = engine(&[fixture("harness/many-groups")]);
    let mut verdict = |errors: &str| {
        json(&mut engine, &format!("baseline=base&candidate=flaky&cluster=item&errors={errors}"))["groups"][0]["comparisons"][0]["verdict"].clone()
    };
    assert_eq!([verdict(""), verdict("drop"), verdict("worst")], ["depends-on-errors", "unclear", "worse"]);
    // Of 192 trials each, 188 and 111 finished.
    let runs = &json(&mut engine, "")["groups"][0]["runs"];
    assert_eq!(["base", "flaky"].map(|name| with(runs, "name", name)["errors"].clone()), [4, 81]);
}

#[test]
fn variants_of_one_source_are_one_unit_unless_the_case_file_is_absent() {
    let group = &report(&[fixture("harness/robustness")], "")["groups"][0];
    assert_eq!(
        (&group["cluster"], &group["comparisons"][0]["units"], &group["comparisons"][0]["verdict"]),
        (&json!("source"), &json!(9), &json!("too-few"))
    );
    assert_eq!(group["warnings"], json!([]));
    let bare = &report(&[fixture("harness/robustness/runs")], "")["groups"][0];
    assert_eq!(bare["comparisons"][0]["units"], 44);
    assert_mentions(&bare["warnings"], "Without its case file");
}

#[test]
fn untagged_cases_and_splits_are_slices() {
    let mut engine = engine(&[fixture("harness/many-groups")]);
    let mut items = |filter: &str| json(&mut engine, filter)["groups"][0]["items"].clone();
    assert_eq!([items("filter.tag.language=(untagged)"), items("filter.tag.split=held_out")], [64 - 53, 17]);
}

#[test]
fn another_case_set_task_or_grader_splits_and_another_version_or_trial_count_does_not() {
    for (field, value, reason) in [
        ("/case_set/sha256", json!("0000"), Some("case set")),
        ("/task/version", json!("2"), Some("task")),
        ("/graders/0/version", json!("2"), Some("graders")),
        ("/harness_version", json!("3"), None),
    ] {
        let scratch = Scratch::new();
        let study = scratch.copy(&fixture("harness/tiny"), "tiny");
        edit_json(&study.join("runs/c.json"), |file| *file["manifest"].pointer_mut(field).unwrap() = value);
        let groups = &report(&[study], "")["groups"];
        assert_eq!(list(groups).len(), 1 + usize::from(reason.is_some()), "{field}");
        assert_mentions(&groups[0]["warnings"], "from 1 to 2 trials");
        reason.inspect(|reason| assert_mentions(&groups[1]["warnings"][0], reason));
    }
}

#[test]
fn an_edited_case_file_is_not_used() {
    let ours = report(&[fixture("harness/tiny/runs"), fixture("harness/tiny/cases-edited.json")], "");
    assert_mentions(&with(&ours["problems"], "path", "cases-edited.json")["message"], "hash differs");
}
