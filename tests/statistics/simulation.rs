//! Seeded simulations of coverage and false alarms. The full form prints the tables of `docs/statistics.md`.

use abreast::analysis::cost::ratio_interval;
use abreast::stats::calibration::ece_uncertainty;
use abreast::stats::interval::{Resampling, Sample, Unit};
use abreast::stats::multiplicity::holm;

use crate::items;
use crate::scenarios::{DIFFERENCES, Dice, SCORES, Scenario, expit};
use crate::{difference, difference_p, score};

struct Plan {
    sizes: &'static [usize],
    data_sets: usize,
    resamples: u32,
    /// How many items go into a scenario's true mean.
    truth_items: usize,
    /// How many Monte Carlo standard errors a cell may miss its limit by. The mean of all cells gets none.
    slack: f64,
}

const QUICK: Plan = Plan { sizes: &[10, 44, 200], data_sets: 100, resamples: 399, truth_items: 40_000, slack: 2.0 };
const FULL: Plan =
    Plan { sizes: &[10, 20, 44, 100, 200, 500], data_sets: 2000, resamples: 1999, truth_items: 4_000_000, slack: 0.0 };

impl Plan {
    /// Prints and returns, for each size, the share of data sets for which the trial made for that size says yes.
    fn row<F: FnMut(&mut Dice, Resampling) -> bool>(&self, name: &str, trial: impl Fn(usize) -> F) -> Vec<f64> {
        let share = |&n: &usize| {
            let (mut dice, mut trial) = (Dice::new(n as u64), trial(n));
            let resampling = Resampling { resamples: self.resamples, ..Resampling::default() };
            (0..self.data_sets).filter(|_| trial(&mut dice, resampling)).count() as f64 / self.data_sets as f64
        };
        let shares: Vec<f64> = self.sizes.iter().map(share).collect();
        let cells: Vec<String> = shares.iter().map(|share| format!("{:.1}", 100.0 * share)).collect();
        println!("| {name} | {} |", cells.join(" | "));
        shares
    }

    fn assert_at_most(&self, limit: f64, rates: &[f64]) {
        let error = (limit * (1.0 - limit) / self.data_sets as f64).sqrt();
        assert!(rates.iter().all(|&rate| rate <= limit + self.slack * error), "a rate is above {limit}: {rates:?}");
        assert!(rates.iter().sum::<f64>() <= limit * rates.len() as f64, "the mean is above {limit}: {rates:?}");
    }

    fn misses(&self, name: &str, scenario: Scenario, interval: fn(&[Unit], Resampling) -> (f64, f64)) -> Vec<f64> {
        let covered = self.row(name, |n| {
            let mut dice = Dice::new(0);
            let units = (0..self.truth_items / n).flat_map(|_| scenario(&mut dice, n));
            let (sum, weight) = units.fold((0.0, 0.0), |(sum, weight), unit| (sum + unit.sum, weight + unit.weight));
            move |dice, resampling| {
                let (low, high) = interval(&scenario(dice, n), resampling);
                (low..=high).contains(&(sum / weight))
            }
        });
        covered.iter().map(|share| 1.0 - share).collect()
    }

    fn coverage(&self) {
        let of_difference = |units: &[Unit], how| difference(units, Some(1.0), how).unwrap().interval.unwrap();
        let of_score = |units: &[Unit], how| score(units, Some((0.0, 1.0)), how).unwrap().interval.unwrap();
        let differences = DIFFERENCES.iter().flat_map(|&(name, scenario)| self.misses(name, scenario, of_difference));
        let scores = SCORES.iter().flat_map(|&(name, scenario)| self.misses(name, scenario, of_score));
        self.assert_at_most(0.07, &differences.chain(scores).collect::<Vec<_>>());
    }

    /// Costs are log-normal. A failure costs `dearer` times as much, and a runaway 20 times.
    fn cost_misses(&self, name: &str, rate: f64, spread: f64, dearer: f64, runaways: f64) -> Vec<f64> {
        let truth = libm::exp(spread * spread / 2.0) * (rate + (1.0 - rate) * dearer) * (1.0 + 19.0 * runaways) / rate;
        let item = move |dice: &mut Dice, item: usize| {
            let (success, usual) = (dice.chance(rate), libm::exp(dice.normal(0.0, spread)));
            (item, usual * (success + (1.0 - success) * dearer) * (1.0 + 19.0 * dice.chance(runaways)), success)
        };
        let sample = |values: &[(usize, f64)]| Sample::new(&items(values.iter().map(|&(_, value)| value)));
        let covered = self.row(name, |n| {
            move |dice: &mut Dice, _| {
                // Without a success there is no figure to judge.
                let mut intervals = std::iter::repeat_with(|| {
                    ratio_interval(&(0..n).map(|number| item(dice, number)).collect::<Vec<_>>(), sample)
                });
                intervals.find_map(|interval| interval).is_some_and(|(low, high)| (low..=high).contains(&truth))
            }
        });
        covered.iter().map(|share| 1.0 - share).collect()
    }

    fn cost_coverage(&self) {
        let misses = [
            self.cost_misses("50% succeed", 0.5, 0.5, 1.0, 0.0),
            self.cost_misses("10% succeed", 0.1, 0.5, 1.0, 0.0),
            self.cost_misses("99% succeed, nearly equal costs", 0.99, 0.02, 1.0, 0.0),
            self.cost_misses("95% succeed, a failure costs 3 times", 0.95, 0.3, 3.0, 0.0),
            self.cost_misses("90% succeed, a failure costs 5 times", 0.9, 0.3, 5.0, 0.0),
            self.cost_misses("90% succeed, widely spread costs", 0.9, 1.5, 1.0, 0.0),
        ];
        self.assert_at_most(0.07, &misses.concat());
        self.assert_at_most(0.15, &self.cost_misses("60% succeed, 2% run away to 20 times", 0.6, 0.5, 1.0, 0.02));
    }

    fn false_verdicts(&self) {
        let any_verdict = |n: usize, ease: f64, trials: fn(&mut Dice, f64) -> f64| {
            move |dice: &mut Dice, _| {
                let chances: Vec<f64> = (0..n).map(|_| expit(dice.normal(ease, 1.5))).collect();
                let runs: Vec<Vec<f64>> = (0..8).map(|_| chances.iter().map(|&p| trials(dice, p)).collect()).collect();
                let p_value = |(a, b): (usize, usize)| {
                    let units = items(runs[a].iter().zip(&runs[b]).map(|(a, b)| a - b));
                    difference_p(&units, Some(1.0), Resampling::default()).unwrap()
                };
                let pairs = (0..8).flat_map(|a| (0..a).map(move |b| (a, b)));
                holm(&pairs.map(p_value).collect::<Vec<_>>()).iter().any(|&p| p <= 0.05)
            }
        };
        let rates = [
            self.row("8 tied runs, binary", |n| any_verdict(n, 0.0, Dice::chance)),
            self.row("8 tied runs near the ceiling", |n| any_verdict(n, 4.0, Dice::chance)),
            self.row("8 tied runs, 5 trials", |n| any_verdict(n, 0.0, Dice::five_trials)),
        ];
        self.assert_at_most(0.06, &rates.concat());
    }

    fn false_miscalibration(&self) {
        let flagged = |n: usize, stated: fn(&mut Dice) -> f64| {
            move |dice: &mut Dice, resampling| {
                let confidence: Vec<f64> = (0..n).map(|_| stated(dice)).collect();
                let correct: Vec<bool> = confidence.iter().map(|&p| dice.uniform() < p).collect();
                ece_uncertainty(&confidence, &correct, resampling).lower > 0.0
            }
        };
        let rates = [
            self.row("Calibrated, confidence from 25% to 100%", |n| flagged(n, |dice| 0.25 + 0.75 * dice.uniform())),
            self.row("Calibrated, nearly certain", |n| flagged(n, |dice| expit(dice.normal(4.0, 1.5)))),
            self.row("Calibrated, states 70%, 80% or 90%", |n| {
                flagged(n, |dice| (7.0 + 3.0 * dice.uniform()).floor() / 10.0)
            }),
        ];
        self.assert_at_most(0.06, &rates.concat());
    }
}

#[test]
fn intervals_cover() {
    QUICK.coverage();
}

#[test]
fn the_interval_of_the_cost_of_a_success_covers() {
    QUICK.cost_coverage();
}

#[test]
fn tied_runs_rarely_get_a_verdict() {
    QUICK.false_verdicts();
}

#[test]
fn a_calibrated_model_is_rarely_called_miscalibrated() {
    Plan { sizes: &[44, 1200], data_sets: 250, ..QUICK }.false_miscalibration();
}

#[test]
#[ignore = "takes minutes even in a release build"]
fn full_coverage() {
    FULL.coverage();
    FULL.cost_coverage();
}

#[test]
#[ignore = "needs a release build"]
fn full_false_alarms() {
    FULL.false_verdicts();
    Plan { sizes: &[20, 100, 500, 1200, 14_042], resamples: 9999, ..FULL }.false_miscalibration();
}
