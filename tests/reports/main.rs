//! Files in, reports out: the engine and the command line against the producers' own answers.
#![cfg(not(target_arch = "wasm32"))]
#![allow(clippy::unwrap_used)]

mod support;

mod evalmetry;
