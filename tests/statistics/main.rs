//! `abreast::stats` against reference answers, its own closed form, its symmetries and simulated data.
#![cfg(test)]

mod calibration;
mod intervals;
mod scenarios;
mod simulation;
mod vectors;

use abreast::stats::interval::{Estimate, Resampling, Sample, Unit};

fn difference(units: &[Unit], range: Option<f64>, resampling: Resampling) -> Option<Estimate> {
    Sample::new(units).difference(range, resampling)
}

fn difference_p(units: &[Unit], range: Option<f64>, resampling: Resampling) -> Option<f64> {
    Sample::new(units).difference_p(range, resampling, 1.0)
}

fn score(units: &[Unit], range: Option<(f64, f64)>, resampling: Resampling) -> Option<Estimate> {
    Sample::new(units).score(range, resampling)
}

fn items(values: impl IntoIterator<Item = f64>) -> Vec<Unit> {
    values.into_iter().map(|sum| Unit { sum, weight: 1.0 }).collect()
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

#[track_caller]
fn assert_ends(actual: (f64, f64), expected: (f64, f64), tolerance: f64) {
    assert_near(actual.0, expected.0, tolerance);
    assert_near(actual.1, expected.1, tolerance);
}
