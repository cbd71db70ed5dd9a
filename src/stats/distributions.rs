//! The normal and Student distributions on `libm`. statrs and rand_distr call the platform's `exp` and `ln` once
//! any crate in the build turns on num-traits' `std` feature, so their last digits would differ between platforms.

use std::f64::consts::{PI, SQRT_2};

use libm::{erfc, exp, lgamma, log, log1p};

/// The 97.5th percentile of the standard normal distribution.
pub const Z_95: f64 = 1.959_963_984_540_054;

pub fn square(x: f64) -> f64 {
    x * x
}

pub fn normal_cdf(z: f64) -> f64 {
    0.5 * erfc(-z / SQRT_2)
}

/// For `0 < p < 1`.
pub fn normal_quantile(p: f64) -> f64 {
    if p >= 0.5 {
        return if p == 0.5 { 0.0 } else { -normal_quantile(1.0 - p) };
    }
    // Abramowitz and Stegun 26.2.22 is good to 0.003, and each Halley step triples the digits.
    let t = (-2.0 * log(p)).sqrt();
    let mut z = (2.30753 + 0.27061 * t) / (1.0 + t * (0.99229 + 0.04481 * t)) - t;
    for _ in 0..3 {
        let step = (normal_cdf(z) - p) * (2.0 * PI).sqrt() * exp(0.5 * z * z);
        z -= step / (1.0 + 0.5 * z * step);
    }
    z
}

/// P(|T| >= |t|).
pub fn student_two_sided(t: f64, df: f64) -> f64 {
    let ratio = t * t / df;
    if ratio == 0.0 {
        return 1.0;
    }
    if ratio.is_infinite() {
        return 0.0;
    }
    let a = df / 2.0;
    let (x, rest) = (1.0 / (1.0 + ratio), ratio / (1.0 + ratio));
    let front = exp(0.5 * log(rest) - a * log1p(ratio) - ln_beta_half(a));
    if x < (a + 1.0) / (a + 2.5) {
        front * beta_fraction(a, 0.5, x) / a
    } else {
        1.0 - 2.0 * front * beta_fraction(0.5, a, rest)
    }
}

/// For `0.5 < p < 1`.
pub fn student_quantile(p: f64, df: f64) -> f64 {
    let z = normal_quantile(p);
    let s = z * z;
    // Abramowitz and Stegun 26.7.5, which is exact to rounding from 1,000 degrees of freedom.
    let terms = [
        (s + 1.0) / 4.0,
        ((5.0 * s + 16.0) * s + 3.0) / 96.0,
        (((3.0 * s + 19.0) * s + 17.0) * s - 15.0) / 384.0,
        ((((79.0 * s + 776.0) * s + 1482.0) * s - 1920.0) * s - 945.0) / 92160.0,
    ];
    let mut t = z * (1.0 + terms.iter().rev().fold(0.0, |sum, term| (sum + term) / df));
    if df < 1000.0 {
        for _ in 0..50 {
            let density = exp(-0.5 * (df + 1.0) * log1p(t * t / df) - ln_beta_half(df / 2.0)) / df.sqrt();
            let step = (0.5 * student_two_sided(t, df) - (1.0 - p)) / density;
            t += step;
            if step.abs() < 1e-9 * t {
                break;
            }
        }
    }
    t
}

/// ln B(a, 1/2). The series avoids subtracting two huge log-gammas.
fn ln_beta_half(a: f64) -> f64 {
    let gamma_ratio =
        if a < 200.0 { lgamma(a + 0.5) - lgamma(a) } else { 0.5 * log(a) - 0.125 / a + 1.0 / (192.0 * a * a * a) };
    0.5 * log(PI) - gamma_ratio
}

/// The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method.
fn beta_fraction(a: f64, b: f64, x: f64) -> f64 {
    let away_from_zero = |value: f64| if value.abs() < 1e-300 { 1e-300 } else { value };
    let mut c = 1.0;
    let mut d = 1.0 / away_from_zero(1.0 - (a + b) * x / (a + 1.0));
    let mut fraction = d;
    for m in (1..2000).map(f64::from) {
        let even = m * (b - m) * x / ((a + 2.0 * m - 1.0) * (a + 2.0 * m));
        let odd = -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0));
        for term in [even, odd] {
            d = 1.0 / away_from_zero(1.0 + term * d);
            c = away_from_zero(1.0 + term / c);
            fraction *= c * d;
        }
        if (c * d - 1.0).abs() < 1e-15 {
            break;
        }
    }
    fraction
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn student_matches_scipy() {
        // Degrees of freedom, t, then `2 * t.sf` and `t.ppf(0.975)` from scipy 1.17.1.
        for (df, t, p, critical) in [
            (1.0, 30.0, 0.02121280481107085, 12.706204736174694),
            (1.5, 0.01, 0.9931854896629201, 6.016663104427929),
            (7.3, 2.5, 0.03965023466560043, 2.345066736547703),
            (399.0, 1.7, 0.08991023125794395, 1.965927295920882),
            (999.0, 12.0, 4.34310390771633e-31, 1.9623414611334493),
            (1000.0, 1.9, 0.05772055870570448, 1.9623390808264083),
            (14041.0, 0.3, 0.7641815966386062, 1.9601329520111468),
            (1000000.0, 1.8, 0.07186093949968342, 1.959966356814107),
            (1000000.0, 30.0, 1.2020094233664118e-197, 1.959966356814107),
        ] {
            assert!((student_two_sided(t, df) / p - 1.0).abs() < 1e-9, "{df} {t}");
            assert!((student_quantile(0.975, df) / critical - 1.0).abs() < 1e-10, "{df}");
        }
    }

    #[test]
    fn the_normal_quantile_inverts_the_distribution() {
        assert!((normal_quantile(0.975) - Z_95).abs() < 1e-14);
        for p in [1e-7, 0.001, 0.3, 0.499_999, 0.8] {
            assert!((normal_cdf(normal_quantile(p)) / p - 1.0).abs() < 1e-13);
        }
    }
}
