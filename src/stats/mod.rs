//! Numbers in, numbers out. `docs/statistics.md` explains the methods.
//!
//! Every platform gives the same digits: transcendental functions come from `libm`, random numbers are
//! fixed-width, and values are summed in a canonical order.

mod bootstrap;
pub mod calibration;
pub mod classic;
mod distributions;
pub mod interval;
mod lattice;
pub mod multiplicity;
pub mod planning;
mod random;
pub mod trials;
