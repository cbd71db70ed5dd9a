use abreast::stats::classic::percentile;
use abreast::stats::interval::{Estimate, Method, Resampling, Sample, Unit, band, closed_form_difference, p_of_varied};
use abreast::stats::multiplicity::rank_intervals;
use abreast::stats::planning::{detectable_gap, units_needed, units_to_rule_out, variance_split};

use crate::scenarios::{DIFFERENCES, Dice};
use crate::{assert_ends, assert_near, items};
use crate::{difference, difference_p, score};

const FEW: Resampling = Resampling { seed: 7, resamples: 399 };

fn binary(n: usize, wins: usize, losses: usize) -> Vec<Unit> {
    items((0..n).map(|item| f64::from(item < wins) - f64::from(item >= n - losses)))
}

fn bounded(units: &[Unit]) -> Estimate {
    difference(units, Some(1.0), Resampling::default()).unwrap()
}

fn ends(estimate: Option<Estimate>) -> (f64, f64) {
    estimate.unwrap().interval.unwrap()
}

#[test]
fn binary_pairs_have_their_exact_intervals() {
    for (n, wins, losses, expected) in [
        (20, 0, 0, (-0.1364, 0.1364)),
        (44, 0, 0, (-0.0652, 0.0652)),
        (44, 9, 2, (0.0, 0.3043)),
        (100, 12, 3, (0.0098, 0.1667)),
        (14_042, 859, 817, (-0.0027, 0.0087)),
    ] {
        let estimate = bounded(&binary(n, wins, losses));
        assert_eq!((estimate.method, estimate.units), (Method::Exact, n));
        assert_eq!(estimate.value, (wins - losses) as f64 / n as f64);
        assert_ends(estimate.interval.unwrap(), expected, 0.00005);
    }
}

#[test]
fn the_exact_distribution_equals_plain_convolution() {
    // Among them: no zeros, so that every other total is impossible; and a grid with gaps.
    for steps in [vec![0, 1, 1, 2, 1, 1], vec![0, 2], vec![0, 0, 0, 0, 0, 3, 10, 4], vec![0, 4, 4, 4, 1]] {
        for n in [11, 60, 250] {
            let values: Vec<usize> = steps.iter().copied().cycle().take(n).collect();
            let mut masses = vec![1.0];
            for _ in 0..n {
                let mut next = vec![0.0; masses.len() + 10];
                for step in 0..=10 {
                    let share = values.iter().filter(|&&value| value == step).count() as f64 / n as f64;
                    masses.iter().enumerate().for_each(|(total, mass)| next[total + step] += mass * share);
                }
                masses = next;
            }
            let at_most = |total: usize| masses[..=total].iter().sum::<f64>();
            let end = |level| (0..).find(|&total| at_most(total) >= level).unwrap() as f64 / n as f64 * 0.1 - 0.2;
            let exact = percentile(&items(values.iter().map(|&value| value as f64 * 0.1 - 0.2)), FEW).unwrap();
            assert_ends(exact.interval, (end(0.025), end(0.975)), 1e-12);
            assert_near(exact.no_gain_share, at_most(2 * n), 1e-11);
        }
    }
}

#[test]
fn sampling_agrees_with_the_exact_distribution() {
    // Nudging one value off the grid forces sampling: by index, by binomial counts, and by both.
    for (n, wins, losses) in [(60, 14, 6), (5000, 530, 480), (400, 30, 18), (75, 6, 2)] {
        let mut units = binary(n, wins, losses);
        let exact = bounded(&units);
        units[0].sum -= 1e-7;
        let sampled = bounded(&units);
        assert_eq!(sampled.method, Method::Sampled);
        let (low, high) = exact.interval.unwrap();
        assert_ends(sampled.interval.unwrap(), (low, high), 1.01 / n as f64 + 0.02 * (high - low));
        assert_near(sampled.p_value.unwrap(), exact.p_value.unwrap(), 0.02);
    }
}

#[test]
fn the_closed_form_is_the_t_interval_on_the_padded_values() {
    // Padded, these are 1, 0, 0, 1, -1: mean 0.2 and variance 0.7. With 2 degrees of freedom, t has a closed form.
    let estimate = closed_form_difference(&binary(3, 1, 0), Some(1.0)).unwrap();
    let t = 0.2 / (0.7f64 / 5.0).sqrt();
    assert_near(estimate.p_value.unwrap(), 1.0 - t / (2.0 + t * t).sqrt(), 1e-12);
    assert_eq!(estimate.interval, Some((-1.0, 1.0)));

    // 6 of 10 right pads to 7 of 12, and t(0.975, 9) = 2.2621571628.
    let half = 2.262_157_162_8 * (7.0 * 5.0 / 12.0 / (12.0 * 11.0f64)).sqrt();
    let expected = (7.0 / 12.0 - half, 7.0 / 12.0 + half);
    assert_ends(band(10, 0.6, 2.4, (0.0, 1.0), Some((0.0, 1.0))).unwrap(), expected, 1e-9);
    let from_moments = band(100, 0.09, 15.0 - 0.81, (-1.0, 1.0), Some((-1.0, 1.0))).unwrap();
    assert_ends(ends(closed_form_difference(&binary(100, 12, 3), Some(1.0))), from_moments, 1e-12);
}

#[test]
fn the_bootstrap_approaches_the_closed_form() {
    for (name, scenario) in
        DIFFERENCES.iter().filter(|(name, _)| !name.contains("subtasks") && !name.contains("Unequal"))
    {
        let units = scenario(&mut Dice::new(1), 400);
        let (low, high) = ends(closed_form_difference(&units, Some(1.0)));
        let drawn = ends(difference(&units, Some(1.0), Resampling { seed: 0, resamples: 1999 }));
        assert!((drawn.0 - low).abs().max((drawn.1 - high).abs()) < 0.15 * (high - low), "{name}");
    }
}

#[test]
fn rounding_does_not_make_differences_on_a_grid_pass_for_varied() {
    let on_grid =
        |noise: f64| Vec::from_iter((0..9000).map(|item| f64::from(item % 101 - 49) / 100.0 + f64::from(item) * noise));
    let method = |differences: &[f64]| difference(&items(differences.to_vec()), Some(1.0), FEW).unwrap();
    assert_eq!((method(&on_grid(1e-16)).method, p_of_varied(&on_grid(1e-16), Some(1.0))), (Method::Exact, None));
    let (varied, sorted) = (p_of_varied(&on_grid(1e-6), Some(1.0)).unwrap(), method(&on_grid(1e-6)));
    assert_eq!(sorted.method, Method::ClosedForm);
    assert!((varied / sorted.p_value.unwrap() - 1.0).abs() < 1e-10);
}

#[test]
fn swapping_the_runs_only_flips_the_sign_and_order_changes_nothing() {
    let symmetric = items([0.123_456, -0.123_456, 0.777_123, -0.777_123, 0.0]);
    let drawn = DIFFERENCES.iter().flat_map(|(_, scenario)| [10, 37, 150].map(|n| scenario(&mut Dice::new(3), n)));
    for (mut units, range) in drawn.chain([symmetric]).flat_map(|units| [(units.clone(), Some(1.0)), (units, None)]) {
        let estimate = difference(&units, range, FEW).unwrap();
        assert_eq!(difference_p(&units, range, FEW), estimate.p_value);
        let level = score(&units, None, FEW);
        units.rotate_left(3);
        units.reverse();
        assert_eq!(difference(&units, range, FEW), Some(estimate));
        assert_eq!(score(&units, None, FEW), level);
        units.iter_mut().for_each(|unit| unit.sum = -unit.sum);
        let interval = estimate.interval.map(|(low, high)| (-high, -low));
        assert_eq!(difference(&units, range, FEW), Some(Estimate { value: -estimate.value, interval, ..estimate }));
    }
}

#[test]
fn the_interval_leaves_out_zero_exactly_when_p_is_small() {
    for n in [10, 20, 44, 300] {
        for (wins, losses) in (0..=n.min(40)).flat_map(|wins| (0..=wins.min(n - wins)).map(move |lost| (wins, lost))) {
            let estimate = bounded(&binary(n, wins, losses));
            assert_eq!(estimate.interval.unwrap().0 > 0.0, estimate.p_value.unwrap() <= 0.05, "{n} {wins} {losses}");
        }
    }
}

#[test]
fn a_few_identical_items_never_rule_out_two_points() {
    for n in [2, 5, 20, 100] {
        for seed in 0..3 {
            assert!(ends(difference(&binary(n, 0, 0), Some(1.0), Resampling { seed, ..FEW })).0 < -0.02);
        }
        assert_eq!(bounded(&binary(n, 0, 0)).p_value, Some(1.0));
    }
    assert!(bounded(&binary(150, 0, 0)).interval.unwrap().0 >= -0.02);
}

#[test]
fn small_p_values_survive_a_large_family() {
    assert!(bounded(&binary(2000, 300, 100)).p_value.unwrap() < 1e-20);
}

#[test]
fn degenerate_input_gets_no_interval() {
    assert_eq!(difference(&[], Some(1.0), FEW), None);
    assert_eq!(score(&[], None, FEW), None);
    assert_eq!(difference(&binary(30, 0, 0), None, FEW).unwrap().interval, None);
    assert_eq!(score(&items([0.1; 30]), None, FEW).unwrap().interval, None);
    for units in [items([0.5]), items([0.5, f64::NAN]), items([0.5, f64::INFINITY]), items([1e308, -1e308, 1.0])] {
        let estimate = difference(&units, None, FEW).unwrap();
        assert_eq!((estimate.interval, estimate.p_value), (None, None));
        assert_eq!(score(&units, Some((0.0, 1.0)), FEW).unwrap().interval, None);
    }
    assert!(
        difference(&items([0.123_456, 0.7]), None, Resampling { seed: 0, resamples: 0 }).unwrap().interval.is_some()
    );
}

#[test]
fn a_range_that_is_too_small_is_widened() {
    let units = items([3.0, -5.0, 4.0, 4.0]);
    assert_eq!(difference(&units, Some(1.0), FEW), difference(&units, Some(5.0), FEW));
}

#[test]
fn very_many_distinct_units_take_the_closed_form() {
    let mut dice = Dice::new(1);
    let units = items((0..50_001).map(|_| dice.uniform() - 0.5));
    assert_eq!(bounded(&units).method, Method::ClosedForm);
    assert_eq!(Some(bounded(&units)), closed_form_difference(&units, Some(1.0)));
    let counts = [(1.0, 50_000), (-1.0, 49_000), (0.0, 901_000)].map(|(sum, count)| (Unit { sum, weight: 1.0 }, count));
    let million = Sample::from_counts(counts);
    assert_eq!(million.difference(Some(1.0), FEW).unwrap().method, Method::Exact);
    let exact = million.difference(Some(1.0), Resampling::default());
    assert_ends(ends(exact), ends(million.closed_form_difference(Some(1.0))), 2e-6);
}

#[test]
fn item_weights_have_no_scale() {
    let quiet = |heavy: f64, light: f64| {
        [vec![Unit { sum: 0.0, weight: heavy }; 5], vec![Unit { sum: 0.0, weight: light }; 200]].concat()
    };
    let fractions = ends(closed_form_difference(&quiet(0.2, 0.005), Some(1.0)));
    assert_ends(ends(Sample::new(&quiet(40.0, 1.0)).weighted().closed_form_difference(Some(1.0))), fractions, 1e-12);
    // Five quiet items that carry half the weight cannot rule out 20 points.
    assert!(fractions.0 < -0.2);
    let halved: Vec<Unit> = binary(44, 9, 2).iter().map(|unit| Unit { sum: unit.sum / 2.0, weight: 0.5 }).collect();
    assert_eq!(bounded(&halved), bounded(&binary(44, 9, 2)));
}

#[test]
fn a_few_clusters_are_enumerated() {
    let units = [(-1.0, 2.0), (3.0, 4.0), (0.5, 1.0), (0.5, 1.0), (0.0, 3.0)].map(|(sum, weight)| Unit { sum, weight });
    let ratio = |draw: usize| {
        let picked = [1, 5, 25, 125, 625].map(|place| units[draw / place % 5]);
        picked.iter().map(|unit| unit.sum).sum::<f64>() / picked.iter().map(|unit| unit.weight).sum::<f64>()
    };
    let mut every_draw: Vec<f64> = (0..3125).map(ratio).collect();
    every_draw.sort_by(f64::total_cmp);
    let found = percentile(&units, FEW).unwrap();
    assert!(found.exact);
    assert_ends(found.interval, (every_draw[78], every_draw[3046]), 1e-10);
    assert_eq!(found.no_gain_share, every_draw.partition_point(|&value| value <= 0.0) as f64 / 3125.0);
}

#[test]
fn ranks_follow_the_clear_wins() {
    assert_eq!(rank_intervals(4, &[(0, 2), (0, 3), (1, 3)]), [(1, 2), (1, 3), (2, 4), (3, 4)]);
}

#[test]
fn planning_inverts_the_intervals() {
    // t(0.975, 99) = 1.984216952 and t(0.8, 99) = 0.845267424.
    assert_near(detectable_gap(100, 0.4, 1.0).unwrap(), (1.984_216_952 + 0.845_267_424) * 18f64.sqrt() / 100.0, 1e-6);
    assert_eq!(detectable_gap(1, 0.4, 1.0), None);
    assert_eq!(units_needed(0.02, 0.4, 1.0), Some(3200));
    assert!(detectable_gap(3200, 0.4, 1.0).unwrap() <= 0.02 && detectable_gap(3100, 0.4, 1.0).unwrap() > 0.02);
    assert_eq!(units_needed(0.0, 0.4, 1.0), None);

    let enough = units_to_rule_out(0.02, 0.0, 0.0, 1.0).unwrap() as usize;
    let bad_end = |n| ends(closed_form_difference(&binary(n, 0, 0), Some(1.0))).0;
    assert!(bad_end(enough) >= -0.02 && bad_end(enough - 1) < -0.02);
    assert_eq!(units_to_rule_out(0.02, -0.02, 0.1, 1.0), None);

    let parts =
        |variance, noise| (variance_split(variance, noise).between_items, variance_split(variance, noise).within_items);
    assert_eq!([parts(0.5, 0.125), parts(0.5, 0.75)], [(0.375, 0.125), (0.0, 0.5)]);
}
