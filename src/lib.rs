//! abreast compares LLM evaluation runs. Data flows down this list: a module uses only those above it.
//! `docs/architecture.md` is the map.

pub mod stats;

pub mod report;

pub mod chart;

#[cfg(target_arch = "wasm32")]
pub mod web;
