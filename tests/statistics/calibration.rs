use abreast::stats::calibration::{
    Binning, bins, brier, brier_parts, ece, ece_uncertainty, isotonic, log_loss, risk_coverage,
    temperature_for_choices, temperature_for_confidence,
};
use abreast::stats::interval::Resampling;

use crate::assert_near;
use crate::scenarios::{Dice, expit};

const HOW: Resampling = Resampling { seed: 0, resamples: 1999 };

/// A model whose stated log-odds are `temperature` times the true ones.
fn model(n: usize, temperature: f64) -> (Vec<f64>, Vec<bool>) {
    let mut dice = Dice::new(5);
    let item = |_| {
        let log_odds = dice.normal(0.8, 1.2);
        (expit(temperature * log_odds), dice.uniform() < expit(log_odds))
    };
    (0..n).map(item).unzip()
}

#[test]
fn equal_mass_bins_keep_ties_together() {
    let counts = |confidence: &[f64], number| -> Vec<usize> {
        bins(confidence, &vec![true; confidence.len()], Binning::EqualMass(number))
            .iter()
            .map(|bin| bin.count)
            .collect()
    };
    assert_eq!(counts(&model(100, 1.0).0, 10), [10; 10]);
    assert_eq!(counts(&[0.9, 0.1, 0.9, 0.9, 0.2, 0.9, 0.9, 1.0], 4), [2, 5, 1]);
    assert_eq!(counts(&[0.3, f64::NAN, 0.4, 1.5, -0.0], 10), [1, 1, 1]);
}

#[test]
fn the_noise_floor_is_the_mean_ece_of_redrawn_outcomes() {
    // Four fair coins miss two heads by 0.75 on average.
    assert_near(ece_uncertainty(&[0.5; 4], &[true; 4], HOW).noise_floor, 0.75 / 4.0, 1e-12);
    let mut dice = Dice::new(1);
    for confidence in [model(100, 1.0).0, [vec![0.6; 600], vec![0.99; 600]].concat()] {
        let mut redraw = || confidence.iter().map(|&p| dice.uniform() < p).collect::<Vec<_>>();
        let mean = (0..500).map(|_| ece(&bins(&confidence, &redraw(), Binning::default()))).sum::<f64>() / 500.0;
        assert_near(ece_uncertainty(&confidence, &redraw(), HOW).noise_floor, mean, 0.08 * mean);
    }
}

#[test]
fn the_normal_limit_continues_the_real_bootstrap() {
    // The method changes past 1,000 items. For so overconfident a model, the bootstrap sets the allowance.
    let (confidence, correct) = model(1001, 6.0);
    let allowance = |n: usize| {
        let (confidence, correct) = (&confidence[..n], &correct[..n]);
        ece(&bins(confidence, correct, Binning::default())) - ece_uncertainty(confidence, correct, HOW).lower
    };
    assert_near(allowance(1001), allowance(1000), 0.04 * allowance(1000));
}

#[test]
fn an_overconfident_model_is_found_out() {
    let (confidence, correct) = model(3000, 2.5);
    let found = ece_uncertainty(&confidence, &correct, HOW);
    assert!(found.lower > 0.05 && found.upper > found.lower);
    let share_outside = |(confidence, correct): (Vec<f64>, Vec<bool>)| {
        let curve = isotonic(&confidence, &correct, Resampling { resamples: 399, ..HOW });
        assert!(curve.len() == 100 && curve.is_sorted_by_key(|point| point.accuracy));
        curve.iter().filter(|point| !(point.band.0..=point.band.1).contains(&point.accuracy)).count()
    };
    assert!(share_outside((confidence, correct)) > 60);
    assert!(share_outside(model(3000, 1.0)) < 20);
}

#[test]
fn the_brier_parts_add_up() {
    // The isotonic fit is 0, 1/2, 1/2, 1, whose score is 1/8; the stated confidences score 1/5.
    let parts = brier_parts(&[0.2, 0.4, 0.6, 0.8], &[false, true, false, true]);
    assert_near(parts.reliability, 0.2 - 0.125, 1e-15);
    assert_eq!((parts.resolution, parts.uncertainty), (0.125, 0.25));
    let (confidence, correct) = model(500, 2.0);
    let parts = brier_parts(&confidence, &correct);
    assert_near(parts.reliability - parts.resolution + parts.uncertainty, brier(&confidence, &correct), 1e-15);
}

#[test]
fn log_loss_stays_finite() {
    assert_near(log_loss(&[0.5, 0.75], &[true, false]), 1.5 * 2f64.ln(), 1e-15);
    assert_near(log_loss(&[1.0], &[false]), 52.0 * 2f64.ln(), 1e-12);
}

#[test]
fn each_coverage_point_is_what_its_threshold_gives() {
    let stated = ([0.9, 0.5, 0.9, 0.7].to_vec(), [true, false, false, true].to_vec());
    for ((confidence, correct), points) in [(stated, 3), (model(1234, 1.0), 200)] {
        let curve = risk_coverage(&confidence, &correct);
        assert_eq!((curve.len(), curve[points - 1].coverage), (points, 1.0));
        for point in curve {
            let answered: Vec<usize> = (0..correct.len()).filter(|&item| confidence[item] >= point.threshold).collect();
            let right = answered.iter().filter(|&&item| correct[item]).count();
            assert_eq!((point.answered, point.accuracy), (answered.len(), right as f64 / answered.len() as f64));
        }
    }
}

#[test]
fn temperature_scaling_recovers_the_temperature() {
    let (confidence, correct) = model(4000, 2.0);
    let scaled = temperature_for_confidence(&confidence, &correct, HOW).unwrap();
    assert_near(scaled.temperature, 2.0, 0.15);
    assert_eq!(ece_uncertainty(&scaled.confidence, &correct, HOW).lower, 0.0);

    let mut dice = Dice::new(2);
    let question = |_| {
        let logits = [(); 4].map(|()| dice.normal(-20.0, 1.5));
        // The largest logit after Gumbel noise is a draw from their softmax.
        let noisy = logits.map(|logit| logit - (-dice.uniform().ln()).ln());
        (logits.map(|logit| 3.0 * logit), (0..4).max_by(|&a, &b| noisy[a].total_cmp(&noisy[b])).unwrap())
    };
    let (choices, gold): (Vec<[f64; 4]>, Vec<usize>) = (0..3000).map(question).unzip();
    let scaled = temperature_for_choices(&choices, &gold, HOW).unwrap();
    assert_near(scaled.temperature, 3.0, 0.2);
    let correct: Vec<bool> =
        choices.iter().zip(&gold).map(|(all, &gold)| all.iter().all(|&x| x <= all[gold])).collect();
    assert_eq!(ece_uncertainty(&scaled.confidence, &correct, HOW).lower, 0.0);
    assert_eq!(temperature_for_choices(&choices[..10], &[4; 10], HOW), None);
}

#[test]
fn the_order_of_items_changes_nothing() {
    let figures = |confidence: &[f64], correct: &[bool]| {
        (
            ece_uncertainty(confidence, correct, HOW),
            brier_parts(confidence, correct),
            isotonic(confidence, correct, HOW),
        )
    };
    let (mut confidence, mut correct) = model(60, 1.5);
    let (before, mut scaled) =
        (figures(&confidence, &correct), temperature_for_confidence(&confidence, &correct, HOW).unwrap());
    confidence.reverse();
    correct.reverse();
    scaled.confidence.reverse();
    assert_eq!(figures(&confidence, &correct), before);
    assert_eq!(temperature_for_confidence(&confidence, &correct, HOW), Some(scaled));
}

#[test]
fn no_items_give_no_figures() {
    assert!(brier(&[], &[]).is_nan() && ece(&[]).is_nan() && brier_parts(&[], &[]).reliability.is_nan());
    assert!(isotonic(&[], &[], HOW).is_empty() && risk_coverage(&[], &[]).is_empty());
    assert_eq!(ece_uncertainty(&[], &[], HOW).lower, 0.0);
}
