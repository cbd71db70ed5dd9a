//! Drawings of charts, for any plotters back end, and the geometry that makes them interactive.

mod axes;
pub mod frame;
pub mod heat;
pub mod key;
pub mod names;
pub mod palette;
pub mod pen;
pub mod plot;
pub mod readout;
pub mod ruler;
pub mod values;

#[cfg(test)]
#[cfg(not(target_arch = "wasm32"))]
mod tests;
