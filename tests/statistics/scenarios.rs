//! Synthetic evaluations whose true difference is known.

use abreast::stats::interval::Unit;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    pub fn chance(&mut self, p: f64) -> f64 {
        f64::from(self.uniform() < p)
    }

    pub fn normal(&mut self, mean: f64, sd: f64) -> f64 {
        let radius = (-2.0 * libm::log(1.0 - self.uniform())).sqrt();
        mean + sd * radius * libm::cos(std::f64::consts::TAU * self.uniform())
    }

    pub fn five_trials(&mut self, p: f64) -> f64 {
        (0..5).map(|_| self.chance(p)).sum::<f64>() / 5.0
    }

    /// One binary pair's difference.
    pub fn pair(&mut self, wins: f64, losses: f64) -> f64 {
        let at = self.uniform();
        f64::from(at < wins) - f64::from(at >= 1.0 - losses)
    }
}

pub fn expit(x: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-x))
}

fn trials(dice: &mut Dice, mean: f64, shift: f64, broken: f64) -> f64 {
    let ease = dice.normal(mean, 1.5);
    let candidate = expit(dice.normal(ease + shift, 0.5)) * dice.chance(1.0 - broken);
    dice.five_trials(candidate) - dice.five_trials(expit(ease))
}

fn smooth(dice: &mut Dice, shift: f64, noise: f64, broken: f64) -> f64 {
    let ease = dice.normal(0.8, 1.0);
    expit(dice.normal(ease + shift, noise)) * dice.chance(1.0 - broken) - expit(ease)
}

fn each(n: usize, mut value: impl FnMut() -> f64) -> Vec<Unit> {
    crate::items((0..n).map(|_| value()))
}

/// Two subtasks that weigh the same: a small one of at most 5 items, and the rest.
fn subtasks(n: usize, mut value: impl FnMut(bool) -> f64) -> Vec<Unit> {
    let small = (n / 5).min(5);
    let unit = |item| {
        let weight = 1.0 / if item < small { small } else { n - small } as f64;
        Unit { sum: weight * value(item < small), weight }
    };
    (0..n).map(unit).collect()
}

fn lognormal_weights(dice: &mut Dice, n: usize, value: fn(&mut Dice) -> f64) -> Vec<Unit> {
    let unit = |_| {
        let weight = libm::exp(dice.normal(0.0, 1.0));
        Unit { sum: weight * value(dice), weight }
    };
    (0..n).map(unit).collect()
}

/// Binary items in clusters that differ in their gap, or that break as a whole.
fn clusters(dice: &mut Dice, n: usize, unequal: bool, gap_sd: f64, broken: f64) -> Vec<Unit> {
    let count = (n / 5).clamp(8, 30);
    let shares: Vec<f64> = (0..count).map(|at| if unequal { 1.0 / (at + 1) as f64 } else { 1.0 }).collect();
    let spare = (n - count) as f64 / shares.iter().sum::<f64>();
    let unit = |share: &f64| {
        let (size, ease) = (1.0 + (share * spare).round(), dice.normal(1.0, 1.0));
        let candidate = expit(dice.normal(ease + 0.3, gap_sd)) * dice.chance(1.0 - broken);
        let mut item = |_| {
            let luck = dice.uniform();
            f64::from(luck < candidate) - f64::from(luck < expit(ease))
        };
        Unit { sum: (0..size as usize).map(&mut item).sum(), weight: size }
    };
    shares.iter().map(unit).collect()
}

/// Clusters of unequal size whose items are all won, all lost or all tied.
fn all_or_nothing(dice: &mut Dice, n: usize, wins: f64, losses: f64) -> Vec<Unit> {
    let whole = |Unit { weight, .. }| Unit { sum: weight * dice.pair(wins, losses), weight };
    clusters(&mut Dice::new(0), n, true, 0.0, 0.0).into_iter().map(whole).collect()
}

/// Draws the units of `n` items.
pub type Scenario = fn(&mut Dice, usize) -> Vec<Unit>;

pub const DIFFERENCES: &[(&str, Scenario)] = &[
    ("Binary, 25% won, 15% lost", |dice, n| each(n, || dice.pair(0.25, 0.15))),
    ("Binary, 20% won, 20% lost", |dice, n| each(n, || dice.pair(0.2, 0.2))),
    ("Binary, 6% won, 2% lost", |dice, n| each(n, || dice.pair(0.06, 0.02))),
    ("Binary, 60% won, 2% lost", |dice, n| each(n, || dice.pair(0.6, 0.02))),
    ("Near the ceiling, 3% won, 0.2% lost", |dice, n| each(n, || dice.pair(0.03, 0.002))),
    ("Near the ceiling, 15% lost", |dice, n| each(n, || dice.pair(0.0, 0.15))),
    ("5 trials", |dice, n| each(n, || trials(dice, 0.0, 0.4, 0.0))),
    ("5 trials near the ceiling, 5% break", |dice, n| each(n, || trials(dice, 4.0, 0.0, 0.05))),
    ("Continuous", |dice, n| each(n, || smooth(dice, 0.3, 1.0, 0.0))),
    ("Continuous, tight, 5% fall to 0", |dice, n| each(n, || smooth(dice, 0.0, 0.2, 0.05))),
    ("Two subtasks, 25% won, 15% lost", |dice, n| subtasks(n, |_| dice.pair(0.25, 0.15))),
    ("Two subtasks, 15% lost", |dice, n| subtasks(n, |_| dice.pair(0.0, 0.15))),
    ("Two subtasks, the small one 30% lost", |dice, n| {
        subtasks(n, |small| dice.pair(0.0, [0.01, 0.3][small as usize]))
    }),
    ("Two subtasks, the small one 60% lost", |dice, n| {
        subtasks(n, |small| dice.pair(0.0, [0.01, 0.6][small as usize]))
    }),
    ("Log-normal weights, 5% lost", |dice, n| lognormal_weights(dice, n, |dice| dice.pair(0.0, 0.05))),
    ("Log-normal weights, 25% won, 15% lost", |dice, n| lognormal_weights(dice, n, |dice| dice.pair(0.25, 0.15))),
    ("Equal clusters", |dice, n| clusters(dice, n, false, 0.8, 0.0)),
    ("Equal clusters, 10% break", |dice, n| clusters(dice, n, false, 0.2, 0.1)),
    ("Unequal clusters", |dice, n| clusters(dice, n, true, 0.8, 0.0)),
    ("Unequal clusters, 10% break", |dice, n| clusters(dice, n, true, 0.2, 0.1)),
    ("Unequal clusters, 25% won and 15% lost whole", |dice, n| all_or_nothing(dice, n, 0.25, 0.15)),
    ("Unequal clusters, 30% lost whole", |dice, n| all_or_nothing(dice, n, 0.0, 0.3)),
];

pub const SCORES: &[(&str, Scenario)] = &[
    ("One run, 60% right", |dice, n| each(n, || dice.chance(0.6))),
    ("One run, 97% right", |dice, n| each(n, || dice.chance(0.97))),
    ("One run, two subtasks, 90% right", |dice, n| subtasks(n, |_| dice.chance(0.9))),
];
