//! One module for each question that is asked of a group.

pub mod all_pairs;
pub mod attempts;
pub mod calibration;
pub mod cast;
pub mod comparison;
pub mod conduct;
pub mod cost;
pub mod depth;
pub mod detail;
pub mod endings;
pub mod examples;
pub mod filter;
pub mod gate;
pub mod sampling;
pub mod sets;
pub mod slices;
pub mod standings;
pub mod steps;
pub mod suites;
pub mod tools;

mod memo;
mod scores;
mod studies;
mod study;
mod weights;

pub use memo::Memo;
pub use scores::{ItemScore, Yardstick};
pub use studies::Studies;
pub use study::{Choices, Clustering, Study, Treatment};
