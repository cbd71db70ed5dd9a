//! Unbiased estimates for `k` tries at an item that passed `c` of its `n` trials. With `k > n` there is none: NaN.

/// The chance that at least one of `k` tries passes: `1 - C(n - c, k) / C(n, k)`.
pub fn pass_at_k(n: usize, c: usize, k: usize) -> f64 {
    n.checked_sub(c).map_or(f64::NAN, |failed| 1.0 - pass_all_k(n, failed, k))
}

/// The chance that all `k` tries pass: `C(c, k) / C(n, k)`.
pub fn pass_all_k(n: usize, c: usize, k: usize) -> f64 {
    if k > n || c > n {
        return f64::NAN;
    }
    (0..k.min(c + 1)).map(|tried| (c - tried) as f64 / (n - tried) as f64).product()
}
