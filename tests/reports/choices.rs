//! Verdicts, tolerances and pairing, on runs whose differences are known.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;
use crate::synthetic::*;

fn compared(items: usize, wins: usize, losses: usize, address: &str) -> Value {
    let scratch = Scratch::new();
    let [before, after] = verdicts(items, wins, losses);
    report(&[write_run(&scratch, "a", &before), write_run(&scratch, "b", &after)], address)["groups"][0]["comparisons"]
        [0]
    .clone()
}

#[test]
fn intervals_are_the_methods_exact_values() {
    for (items, wins, losses, ends) in
        [(20, 0, 0, [-0.1364, 0.1364]), (44, 9, 2, [0.0, 0.3043]), (100, 12, 3, [0.0098, 0.1667])]
    {
        let comparison = compared(items, wins, losses, "");
        assert_close(&comparison["interval"][0], ends[0], 0.0001);
        assert_close(&comparison["interval"][1], ends[1], 0.0001);
    }
}

#[test]
fn verdicts_and_tolerances_follow_the_counts_the_direction_and_the_margin() {
    for (items, wins, losses, address, expected) in [
        (5, 0, 0, "margin=1", ["too-few", "unknown"]),
        (9, 9, 0, "", ["too-few", "unknown"]),
        (100, 0, 0, "", ["unclear", "unknown"]),
        (100, 0, 0, "margin=0.05", ["unclear", "met"]),
        (200, 0, 0, "", ["unclear", "met"]),
        (100, 12, 3, "", ["better", "met"]),
        (100, 0, 30, "", ["worse", "violated"]),
        (100, 30, 0, "better.acc=lower", ["worse", "violated"]),
        (100, 0, 30, "better.acc=lower", ["better", "met"]),
    ] {
        let comparison = compared(items, wins, losses, address);
        assert_eq!([&comparison["verdict"], &comparison["tolerance"]], expected, "{items} {wins} {losses} {address}");
    }
}

#[test]
fn a_baseline_that_was_picked_for_being_best_takes_the_family_of_all_pairs() {
    let mut engine = engine(&[fixture("evalmetry/models/main"), fixture("evalmetry/models/scoring-only")]);
    let mut family = |address| json(&mut engine, address)["groups"][0]["comparisons"][0]["family"].clone();
    assert_eq!([family(""), family("baseline=smollm2")], [6, 3]);
}

/// The family of all pairs counts bits where it can, and must not differ from going through the items.
#[test]
fn all_pairs_has_the_digits_of_each_pair_by_itself() {
    use abreast::analysis::comparison::{Duel, Effort, judge};
    let scratch = Scratch::new();
    let rows = (0..5usize).flat_map(|run| {
        // The second and third have errors, the fourth lacks items, and the last has partial credit.
        (0..if run == 3 { 130 } else { 150 }).map(move |item: usize| {
            let score = if (run, item) == (4, 7) { 0.5 } else { f64::from((item * item + run * item) % 11 < 4 + run) };
            let error = if [1, 2].contains(&run) && item.is_multiple_of(9 * run) { "timeout" } else { "" };
            format!("m{run},q{item},{score},{error},{}\n", ["a", "b", "b"][item % 3])
        })
    });
    let mut engine =
        engine(&[scratch.write("scores.csv", format!("model,id,score,error,subject\n{}", String::from_iter(rows)))]);
    for address in ["", "errors=worst", "errors=drop", "better.score=lower", "filter.tag.subject=b", "high.score=2"] {
        let address = abreast::report::address::Address::parse(address);
        let study = engine.inputs(&address).studies.of_group(0);
        let duels =
            (0..5).flat_map(|candidate| (0..candidate).map(move |baseline| Duel { study, baseline, candidate }));
        let contrasts = Vec::from_iter(duels.clone().map(|duel| duel.contrast(&study.items, Effort::Interval)));
        assert!(contrasts.iter().any(|contrast| contrast.other.is_some()));
        let pairs = abreast::analysis::all_pairs::all_pairs(study);
        for ((duel, contrast), finding) in duels.zip(&contrasts).zip(judge(study, &Vec::from_iter(&contrasts))) {
            assert_eq!(pairs.finding(duel.baseline, duel.candidate), finding, "{address}");
            assert_eq!(pairs.difference(duel.baseline, duel.candidate), contrast.shown.difference, "{address}");
        }
    }
}

/// A large family stops drawing early, and takes the closed form of varied scores from their moments.
#[test]
fn a_large_family_has_the_adjusted_p_values_of_drawing_in_full() {
    use abreast::analysis::comparison::{Duel, Effort, Verdict, judge};
    // The step between runs sets how many pairs are clear, and so how often the family is drawn again.
    for (runs, items, step, tolerance) in
        [(16usize, 60, 0.002, 0.0), (16, 60, 0.03, 0.0), (9, 200, 0.1, 0.0), (4, 2500, 0.008, 1e-9)]
    {
        let scratch = Scratch::new();
        let rows = (0..runs * items).map(|row| {
            let score = ((row * row) as f64).sin().abs() * 0.2 + step * (row / items) as f64;
            format!("m{},q{},{score},{}\n", row / items, row % items, if row % 301 == 7 { "timeout" } else { "" })
        });
        let mut engine =
            engine(&[scratch.write("scores.csv", format!("model,id,score,error\n{}", String::from_iter(rows)))]);
        let address = abreast::report::address::Address::parse("resamples=1999");
        let study = engine.inputs(&address).studies.of_group(0);
        let duels = study
            .members()
            .flat_map(|candidate| (0..candidate).map(move |baseline| Duel { study, baseline, candidate }));
        let contrasts = Vec::from_iter(duels.clone().map(|duel| duel.contrast(&study.items, Effort::Interval)));
        let in_full = judge(study, &Vec::from_iter(&contrasts));
        assert_eq!(in_full.iter().any(|finding| finding.verdict == Verdict::Better), step > 0.002);
        for (duel, expected) in duels.zip(in_full) {
            let found = abreast::analysis::all_pairs::all_pairs(study).finding(duel.baseline, duel.candidate);
            let (p, exact) = (found.p_adjusted.unwrap(), expected.p_adjusted.unwrap());
            assert!((p - exact).abs() <= tolerance * exact, "{runs} runs: {p} for {exact}");
            assert_eq!(found.by_treatment, expected.by_treatment);
        }
    }
}

#[test]
fn a_median_is_not_averaged_when_split_runs_are_compared_on_what_they_share() {
    for (reported, verdict) in [(Some(1.0), "not-paired"), (None, "unclear")] {
        let scratch = Scratch::new();
        for (model, items) in [("a", 60), ("b", 30)] {
            write_tasks(&scratch, model, "turns", &[("sums", &[1.0, 1.0, 7.0].repeat(items / 3))], |results| {
                reported.into_iter().for_each(|median| results["results"]["sums"]["turns,none"] = json!(median));
            });
        }
        let group = &report(&[scratch.path("runs")], "shared=1")["groups"][0];
        assert_eq!(group["comparisons"][0]["verdict"], verdict);
        assert_eq!(group["runs"][0]["score"], reported.unwrap_or(3.0));
    }
}

#[test]
fn the_gap_that_weighted_items_can_detect_lies_outside_their_interval() {
    let scratch = Scratch::new();
    for model in ["a", "b"] {
        write_tasks(&scratch, model, "acc", &[("small", &[1.0; 20]), ("large", &[0.0; 400])], |results| {
            results["results"]["all"] = json!({ "acc,none": 0.5 });
            results["group_subtasks"]["all"] = json!(["small", "large"]);
        });
    }
    let (mut engine, address) = (engine(&[scratch.path("runs")]), Default::default());
    let reach = json(&mut engine, "")["groups"][0]["comparisons"][0]["interval"][1].as_f64().unwrap();
    let study = engine.inputs(&address).studies.of_group(0);
    let plan =
        abreast::analysis::detail::plan(abreast::analysis::comparison::Duel { study, baseline: 0, candidate: 1 });
    assert!(study.weights.is_some() && plan.unwrap().detectable > reach);
}

#[test]
fn of_two_runs_the_earlier_is_the_baseline() {
    let scratch = Scratch::new();
    for (model, date) in [("a", 2000), ("b", 1000)] {
        write_tasks(&scratch, model, "acc", &[("sums", &[1.0; 12])], |results| results["date"] = json!(date));
    }
    assert_eq!(report(&[scratch.path("runs")], "")["groups"][0]["baseline"], "b");
}

#[test]
fn one_id_with_other_content_does_not_pair_and_another_prompt_does() {
    let scratch = Scratch::new();
    write_run(&scratch, "a", &[1.0; 50]);
    edit_lines(&samples(&write_run(&scratch, "b", &[1.0; 50])), |records| {
        records[..3].iter_mut().for_each(|record| record["doc"]["question"] = json!("Something else"));
        records[10..14].iter_mut().for_each(|record| record["arguments"]["gen_args_0"]["arg_0"] = json!("Think hard."));
    });
    let group = &report(&[scratch.path("runs")], "")["groups"][0];
    assert_eq!(group["comparisons"][0]["items"], 47);
    assert_mentions(&group["warnings"], "not paired (3)");
    assert_mentions(&group["warnings"], "prompt differs between runs for 4");
}

#[test]
fn a_run_that_lacks_items_stays_in_its_group_down_to_four_fifths() {
    for (kept, groups) in [(80, 1), (79, 2)] {
        let scratch = Scratch::new();
        let mut engine = engine(&[write_run(&scratch, "a", &[1.0; 100]), write_run(&scratch, "b", &vec![1.0; kept])]);
        assert_eq!(list(&json(&mut engine, "")["groups"]).len(), groups);
        assert_eq!(json(&mut engine, "shared=1")["groups"][0]["comparisons"][0]["items"], kept);
        if groups == 1 {
            assert_eq!(json(&mut engine, "")["groups"][0]["comparisons"][0]["verdict"], "depends-on-errors");
        }
    }
}

#[test]
fn an_unbounded_metric_has_no_tolerance_until_it_is_given_one() {
    let scratch = Scratch::new();
    for (model, shift) in [("a", 0.0), ("b", 0.5), ("c", 0.0)] {
        let scores: Vec<f64> = (0..200).map(|item| f64::from(item) + shift).collect();
        write_tasks(&scratch, model, "reward", &[("sums", &scores)], |_| {});
    }
    let mut engine = engine(&[scratch.path("runs")]);
    let open = &json(&mut engine, "baseline=a")["groups"][0]["comparisons"];
    assert_eq!(
        [&open[0]["verdict"], &open[0]["tolerance"], &open[1]["interval"]],
        [&json!("better"), &json!("unknown"), &Value::Null]
    );
    assert_eq!(json(&mut engine, "baseline=a&margin=1")["groups"][0]["comparisons"][0]["tolerance"], "met");
}

fn figures(report: &Value) -> Value {
    let group = &report["groups"][0];
    json!([
        list(&group["runs"]).iter().map(|run| [&run["score"], &run["interval"]]).collect::<Vec<_>>(),
        group["comparisons"]
    ])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn swapping_flips_the_sign_and_order_and_threads_change_nothing(
        pairs in prop::collection::vec((0..=7u8, 0..=7u8), 10..40),
        continuous in any::<bool>(),
        turn in 1..9usize,
    ) {
        let scratch = Scratch::new();
        let score = |value: u8| if continuous { (f64::from(value) / 7.0).sqrt() } else { f64::from(value % 2) };
        let (before, after): (Vec<f64>, Vec<f64>) = pairs.iter().map(|&(a, b)| (score(a), score(b))).unzip();
        let (a, b) = (write_run(&scratch, "a", &before), write_run(&scratch, "b", &after));
        let forward = report(&[&a, &b], "baseline=a&resamples=199");
        let [one, other] = [&forward, &report(&[&a, &b], "baseline=b&resamples=199")].map(|report| report["groups"][0]["comparisons"][0].clone());
        let negated = |value: &Value| json!(0.0 - value.as_f64().unwrap());
        prop_assert_eq!(&one["interval"], &json!([negated(&other["interval"][1]), negated(&other["interval"][0])]));
        prop_assert_eq!((&one["difference"], &one["p_value"], &one["better"]), (&negated(&other["difference"]), &other["p_value"], &other["worse"]));

        edit_lines(&samples(&b), |records| records.rotate_left(turn));
        edit_lines(&samples(&a), |records| records.reverse());
        let mut shuffled = abreast::cli::read(&[b, a], Some(turn)).unwrap();
        prop_assert_eq!(figures(&json(&mut shuffled, "baseline=a&resamples=199")), figures(&forward));
    }
}
