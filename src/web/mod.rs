//! The page, the workers and the messages between them.
//!
//! One worker holds the engine, and a pool of others run its reading jobs. The page's `session` passes jobs and
//! outcomes between them without looking inside, and `ui` draws the screens that the engine sends.

mod assets;
mod browser;
mod download;
mod input;
mod message;
mod navigation;
mod origin;
mod pace;
mod session;
pub mod ui;
pub mod worker;

use wasm_bindgen::{JsCast, JsValue};

/// What a JavaScript exception says.
fn describe(error: &JsValue) -> String {
    match error.dyn_ref::<js_sys::Error>() {
        Some(error) => error.message().into(),
        None => format!("{error:?}"),
    }
}

/// Turns a panic into an exception that carries its message, instead of a bare `unreachable`.
fn throw_on_panic() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}
