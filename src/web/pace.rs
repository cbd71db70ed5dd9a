//! Spreads the drawing of a screen over several tasks, so that the page answers in between.

use std::cell::Cell;
use std::time::Duration;

use leptos::prelude::*;

/// Laying out what was drawn takes about as long again, and a task of 50 ms is felt.
const TURN_MS: f64 = 15.0;

thread_local! {
    /// `None` while no screen is being drawn.
    static TURN_ENDS_MS: Cell<Option<f64>> = const { Cell::new(None) };
    static SOME_WAIT: Cell<bool> = const { Cell::new(false) };
    static NEXT_TURN: ArcTrigger = ArcTrigger::new();
}

/// Paces whatever is about to be drawn, and calls `done` when all of it is there.
pub fn start(done: fn()) {
    let is_running = TURN_ENDS_MS.replace(Some(js_sys::Date::now() + TURN_MS)).is_some();
    if !is_running {
        // Leptos draws in microtasks, which all run before a timer does.
        set_timeout(move || end_turn(done), Duration::ZERO);
    }
}

fn end_turn(done: fn()) {
    TURN_ENDS_MS.set(None);
    if SOME_WAIT.take() {
        start(done);
        NEXT_TURN.with(ArcTrigger::notify);
    } else {
        done();
    }
}

/// Draws once, in the first turn that has time left.
pub fn in_turn(draw: impl Fn() -> Option<AnyView> + Send + 'static) -> impl IntoView {
    move || {
        if TURN_ENDS_MS.get().is_some_and(|end| js_sys::Date::now() > end) {
            SOME_WAIT.set(true);
            NEXT_TURN.with(ArcTrigger::track);
            return None;
        }
        untrack(&draw)
    }
}
