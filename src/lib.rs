//! abreast compares LLM evaluation runs. Data flows down this list: a module uses only those above it.
//! `docs/architecture.md` is the map.

pub mod order;

pub mod stats;

pub mod files;

pub mod run;

pub mod formats;

pub mod groups;

pub mod analysis;

pub mod report;

pub mod views;

pub mod chart;

pub mod export;

pub mod share;

pub mod engine;

#[cfg(not(target_arch = "wasm32"))]
pub mod cli;

#[cfg(target_arch = "wasm32")]
pub mod web;
