use abreast::stats::calibration::{Binning, auroc, bins, brier, ece};
use abreast::stats::classic::{cluster_t, mcnemar, paired_t, sign_test, tango, wilcoxon};
use abreast::stats::interval::Unit;
use abreast::stats::multiplicity::holm;
use abreast::stats::trials::{pass_all_k, pass_at_k};
use serde_json::Value;

use crate::{assert_ends, assert_near};

fn cases(key: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(include_str!("../../fixtures/statistics/vectors.json")).unwrap();
    let cases = all[key].as_array().unwrap().clone();
    assert!(!cases.is_empty());
    cases
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

fn count(number: &Value) -> u64 {
    number.as_u64().unwrap()
}

#[track_caller]
fn assert_matches(actual: impl Into<Option<f64>>, expected: &Value) {
    match (actual.into(), expected.as_f64()) {
        (Some(actual), Some(expected)) => assert_near(actual, expected, 1e-9 * expected.abs()),
        (actual, expected) => assert_eq!(actual, expected),
    }
}

#[track_caller]
fn assert_interval(actual: (f64, f64), expected: &Value) {
    assert_ends(actual, (numbers(expected)[0], numbers(expected)[1]), 1e-9);
}

#[test]
fn sign_and_mcnemar_tests() {
    for case in cases("sign_mcnemar") {
        let (wins, losses) = (count(&case["b"]), count(&case["c"]));
        assert_matches(sign_test(wins, losses).p, &case["p_exact"]);
        assert_matches(sign_test(wins, losses).log10_p, &case["log10_p_exact"]);
        assert_matches(mcnemar(wins, losses).map(|test| test.chi2), &case["chi2"]);
        assert_matches(mcnemar(wins, losses).map(|test| test.p), &case["p_chi2"]);
    }
}

#[test]
fn wilcoxon_test() {
    for case in cases("wilcoxon") {
        let test = wilcoxon(&numbers(&case["differences"]));
        assert_eq!(test.map_or(0, |test| test.non_zero as u64), count(&case["non_zero"]));
        if let Some(test) = test {
            assert_matches(test.statistic, &case["statistic"]);
            assert_matches(test.p_exact, &case["p_exact"]);
            assert_matches(test.p_normal, &case["p_normal"]);
        }
    }
}

#[test]
fn holm_adjustment() {
    for case in cases("multiplicity") {
        let adjusted = holm(&numbers(&case["p"]));
        assert_eq!(adjusted.len(), numbers(&case["holm"]).len());
        adjusted.iter().enumerate().for_each(|(index, &p)| assert_matches(p, &case["holm"][index]));
    }
}

#[test]
fn tango_interval() {
    for case in cases("paired_proportions").iter().filter(|case| case["confidence"] == 0.95) {
        let cells = ["only_candidate", "only_baseline", "both", "neither"].map(|key| count(&case[key]));
        assert_interval(tango(cells[0], cells[1], cells.iter().sum()).unwrap(), &case["tango"]);
    }
}

#[test]
fn cluster_robust_t() {
    for case in cases("cluster_robust_mean") {
        let differences = numbers(&case["differences"]);
        let mut units = vec![Unit { sum: 0.0, weight: 0.0 }; differences.len()];
        for (difference, cluster) in differences.iter().zip(numbers(&case["clusters"])) {
            units[cluster as usize].sum += difference;
            units[cluster as usize].weight += 1.0;
        }
        let test = cluster_t(&units).unwrap();
        assert_matches(test.p, &case["p"]);
        assert_interval(test.interval, &case["interval_95"]);
    }
}

#[test]
fn paired_t_test() {
    for case in cases("t_tests") {
        let pairs = numbers(&case["candidate"]).into_iter().zip(numbers(&case["baseline"]));
        let test = paired_t(&pairs.map(|(candidate, baseline)| candidate - baseline).collect::<Vec<_>>()).unwrap();
        assert_matches(test.t, &case["paired_t"]);
        assert_matches(test.p, &case["paired_p"]);
        assert_interval(test.interval, &case["paired_interval_95"]);
    }
    assert_eq!(paired_t(&[0.1; 7]), None);
}

#[test]
fn calibration_figures() {
    for case in cases("calibration") {
        let confidence = numbers(&case["confidence"]);
        let correct: Vec<bool> = numbers(&case["correct"]).iter().map(|&outcome| outcome == 1.0).collect();
        assert_matches(brier(&confidence, &correct), &case["brier"]);
        assert_matches(auroc(&confidence, &correct), &case["auroc"]);
        for binned in case["binned"].as_array().unwrap() {
            let bins = bins(&confidence, &correct, Binning::EqualWidth(count(&binned["bins"]) as usize));
            let filled: Vec<f64> = numbers(&binned["counts"]).into_iter().filter(|&count| count > 0.0).collect();
            assert_eq!(bins.iter().map(|bin| bin.count as f64).collect::<Vec<_>>(), filled);
            assert_near(ece(&bins), binned["ece"].as_f64().unwrap(), 1e-12);
        }
    }
}

#[test]
fn pass_at_k_and_all_k() {
    for case in cases("pass_at_k") {
        let [n, c, k] = ["n", "c", "k"].map(|key| count(&case[key]) as usize);
        assert_matches(pass_at_k(n, c, k), &case["pass_at_k"]);
        assert_matches(pass_all_k(n, c, k), &case["pass_all_k"]);
    }
    assert!(pass_at_k(3, 1, 4).is_nan() && pass_all_k(3, 4, 1).is_nan());
}
