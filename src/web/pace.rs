//! Spreads the drawing of a screen over several tasks, so that the page answers in between.

use std::cell::Cell;
use std::time::Duration;

use leptos::prelude::*;

/// Laying out what was drawn can take twice as long again, and a task of 50 ms is felt.
const TURN_MS: f64 = 10.0;
/// Most screens take no more. After these, each turn waits for a frame, or one frame would have to lay out many turns.
const TURNS_WITHOUT_A_FRAME: usize = 3;
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

thread_local! {
    /// `None` outside the turns.
    static TURN_ENDS_MS: Cell<Option<f64>> = const { Cell::new(None) };
    static TURNS_TAKEN: Cell<usize> = const { Cell::new(0) };
    static SOME_WAIT: Cell<bool> = const { Cell::new(false) };
    static WHEN_DONE: Cell<Option<fn()>> = const { Cell::new(None) };
    static NEXT_TURN: ArcTrigger = ArcTrigger::new();
}

/// Paces whatever is about to be drawn.
pub fn start() {
    // Nobody waits for a hidden tab to answer, and its timers come a second apart.
    let length = if document().hidden() { f64::INFINITY } else { TURN_MS };
    let is_running = TURN_ENDS_MS.replace(Some(js_sys::Date::now() + length)).is_some();
    if !is_running {
        // Leptos draws in microtasks, which all run before a timer does.
        set_timeout(end_turn, Duration::ZERO);
    }
}

/// Like `start`, and calls `done` when all of it is there.
pub fn start_then(done: fn()) {
    WHEN_DONE.set(Some(done));
    start();
}

/// Draws at once all that waits.
pub fn hurry() {
    start();
    TURN_ENDS_MS.set(Some(f64::INFINITY));
    NEXT_TURN.with(ArcTrigger::notify);
}

fn end_turn() {
    TURN_ENDS_MS.set(None);
    TURNS_TAKEN.set(TURNS_TAKEN.get() + 1);
    if !SOME_WAIT.get() {
        TURNS_TAKEN.set(0);
        WHEN_DONE.take().into_iter().for_each(|done| done());
    } else if TURNS_TAKEN.get() < TURNS_WITHOUT_A_FRAME {
        next_turn();
    } else {
        let taken = TURNS_TAKEN.get();
        let go_on = move || (TURNS_TAKEN.get() == taken).then(next_turn).unwrap_or_default();
        request_animation_frame(move || set_timeout(go_on, Duration::ZERO));
        // The tab may be hidden before the frame comes.
        set_timeout(go_on, LONGEST_PAUSE);
    }
}

fn next_turn() {
    if SOME_WAIT.take() {
        start();
        NEXT_TURN.with(ArcTrigger::notify);
    }
}

/// Whether this turn is used up. If so, the effect or memo that asks runs again in the next.
pub fn must_wait() -> bool {
    TURN_ENDS_MS.get().is_some_and(|end| js_sys::Date::now() > end) && waits_for_next_turn()
}

/// Like `must_wait`, however much of the turn is left. A turn without an end has no next one.
pub fn waits_for_next_turn() -> bool {
    let is_running = TURN_ENDS_MS.get().is_some_and(f64::is_finite);
    if is_running {
        SOME_WAIT.set(true);
        NEXT_TURN.with(ArcTrigger::track);
    }
    is_running
}

/// Draws once, in the first turn that has time left.
pub fn in_turn(draw: impl Fn() -> Option<AnyView> + Send + 'static) -> impl IntoView {
    move || if must_wait() { None } else { untrack(&draw) }
}
