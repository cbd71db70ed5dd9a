//! The report as plain data: what the front ends draw, print and send back.

pub mod address;
pub mod chart;
pub mod choices;
mod diagnosis;
pub mod document;
pub mod json;
pub mod masking;
pub mod number;
mod pairing;
pub mod screen;
pub mod table;
pub mod text;
mod usage;
