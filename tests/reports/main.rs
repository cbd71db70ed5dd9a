//! Files in, reports out: the engine and the command line against the producers' own answers.
#![cfg(not(target_arch = "wasm32"))]
#![allow(clippy::unwrap_used)]

mod memory;
mod support;

mod agents;
mod architecture;
mod choices;
mod command_line;
mod damage;
mod depth;
mod diagnosis;
mod evalmetry;
mod evalrx;
mod formats;
mod gate;
mod gate_holes;
mod generations;
mod harness;
mod intake;
mod languages;
mod lighteval;
mod lm_eval;
mod parquet_columns;
mod scenarios;
mod sharing;
mod synthetic;
mod table_readings;
mod tables;
mod views;
