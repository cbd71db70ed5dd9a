//! Seeded draws that are the same on every platform.

use libm::{exp, lgamma, log, log1p};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::from_rng(&mut ChaCha8Rng::seed_from_u64(seed)))
    }

    /// Strictly between 0 and 1.
    pub fn uniform(&mut self) -> f64 {
        ((self.0.next_u64() >> 12) as i64 as f64 + 0.5) / (1u64 << 52) as f64
    }

    /// Two independent indices below `len`, each uniform to within `len` parts in 2^32.
    #[inline]
    pub fn indices(&mut self, len: usize) -> [usize; 2] {
        let bits = self.0.next_u64();
        let index = |half: u64| ((half * len as u64) >> 32) as usize;
        [index(bits >> 32), index(bits & 0xffff_ffff)]
    }

    /// Two independent standard normal values, by the polar method.
    pub fn normals(&mut self) -> [f64; 2] {
        loop {
            let (x, y) = (2.0 * self.uniform() - 1.0, 2.0 * self.uniform() - 1.0);
            let radius = x * x + y * y;
            if radius < 1.0 {
                let scale = (-2.0 * log(radius) / radius).sqrt();
                return [x * scale, y * scale];
            }
        }
    }

    pub fn binomial(&mut self, trials: u64, p: f64) -> u64 {
        if p > 0.5 {
            trials - self.binomial(trials, 1.0 - p)
        } else if trials as f64 * p < 10.0 {
            self.binomial_by_inversion(trials, p)
        } else {
            self.binomial_by_rejection(trials as f64, p)
        }
    }

    fn binomial_by_inversion(&mut self, trials: u64, p: f64) -> u64 {
        let mut mass = exp(trials as f64 * log1p(-p));
        let mut left = self.uniform();
        let mut successes = 0;
        while left > mass && successes < trials {
            left -= mass;
            mass *= (trials - successes) as f64 / (successes + 1) as f64 * p / (1.0 - p);
            successes += 1;
        }
        successes
    }

    /// Hörmann's transformed rejection (BTRS), for `p <= 0.5` and `n p >= 10`.
    fn binomial_by_rejection(&mut self, n: f64, p: f64) -> u64 {
        let sd = (n * p * (1.0 - p)).sqrt();
        let b = 1.15 + 2.53 * sd;
        let a = -0.0873 + 0.0248 * b + 0.01 * p;
        loop {
            let (u, v) = (self.uniform() - 0.5, self.uniform());
            let edge = 0.5 - u.abs();
            let k = ((2.0 * a / edge + b) * u + n * p + 0.5).floor();
            if k < 0.0 || k > n {
                continue;
            }
            if edge >= 0.07 && v <= 0.92 - 4.2 / b {
                return k as u64;
            }
            let mode = ((n + 1.0) * p).floor();
            let ln_ways = |k: f64| -lgamma(k + 1.0) - lgamma(n - k + 1.0);
            let ln_mass_ratio = ln_ways(k) - ln_ways(mode) + (k - mode) * log(p / (1.0 - p));
            if log(v * (2.83 + 5.1 / b) * sd / (a / (edge * edge) + b)) <= ln_mass_ratio {
                return k as u64;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn binomial_draws_follow_the_binomial_distribution() {
        const DRAWS: usize = 50_000;
        for (trials, p) in [(12, 0.3), (5000, 0.001), (21, 0.5), (400, 0.93), (14_000, 0.2)] {
            let mut random = Random::new(trials);
            let mut seen = vec![0.0; trials as usize + 1];
            (0..DRAWS).for_each(|_| seen[random.binomial(trials, p) as usize] += 1.0 / DRAWS as f64);
            let (n, mut gap) = (trials as f64, 0.0);
            for (k, share) in (0..).map(f64::from).zip(seen) {
                let ways = lgamma(n + 1.0) - lgamma(k + 1.0) - lgamma(n - k + 1.0);
                gap += share - exp(ways + k * log(p) + (n - k) * log1p(-p));
                // Kolmogorov's 1% critical value.
                assert!(f64::abs(gap) < 1.63 / (DRAWS as f64).sqrt(), "{trials} trials at {p}");
            }
        }
    }
}
