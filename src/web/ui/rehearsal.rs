//! Draws a made-up screen and takes it away again before it is painted. The browser has then compiled the code and
//! found the fonts, which is most of what a first report's drawing would take.

use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::HtmlElement;

use crate::engine::Phase;
use crate::report::screen::Screen;
use crate::web::session::Status;

/// Effects set off one another, each in a microtask. This many let a chart measure itself and draw.
const MICROTASKS: usize = 30;

pub fn when_asked(status: Status) {
    let Some(owner) = Owner::current() else { return };
    Effect::new(move |_| status.rehearsal.get().map(|screen| step(owner.clone(), status, screen, 0)));
}

/// One card each time, so that no step holds the page up for long.
fn step(owner: Owner, status: Status, whole: Arc<Screen>, cards: usize) {
    if status.stage.get_untracked() != Phase::Empty || cards > whole.cards.len() {
        return;
    }
    let screen =
        Arc::new(Screen { cards: whole.cards[cards.saturating_sub(1)..cards].to_vec(), ..Screen::clone(&whole) });
    spawn_local(async move {
        draw(&owner, status, screen).await;
        set_timeout(move || step(owner, status, whole, cards + 1), Duration::ZERO);
    });
}

async fn draw(owner: &Owner, status: Status, screen: Arc<Screen>) -> Option<()> {
    let stage: HtmlElement = document().create_element("div").ok()?.unchecked_into();
    stage.set_inert(true);
    document().body()?.append_child(&stage).ok()?;
    let report = move || super::report(Memo::new_with_compare(move |_| screen.clone(), |_, _| false), status);
    let mounted = owner.with(|| leptos::mount::mount_to(stage.clone(), report));
    for _ in 0..MICROTASKS {
        JsFuture::from(js_sys::Promise::resolve(&JsValue::NULL)).await.ok();
    }
    // Asking for a size makes the browser lay it out.
    stage.offset_height();
    drop(mounted);
    stage.remove();
    Some(())
}
