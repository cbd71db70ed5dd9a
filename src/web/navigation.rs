//! The address of the view, kept in the URL fragment.

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, MouseEvent};

use crate::report::address::{Address, Link};

thread_local! {
    static ADDRESS: ArcRwSignal<Address> = ArcRwSignal::new(in_location());
}

#[derive(Clone, Copy, PartialEq)]
pub enum History {
    Push,
    /// For the many small steps of typing or dragging.
    Replace,
}

pub fn listen() {
    window_event_listener(ev::hashchange, |_| ADDRESS.with(|address| address.set(in_location())));
    // The browser would follow these links itself, but it scrolls to the top for an empty fragment.
    window_event_listener(ev::click, |event| {
        if let Some(href) = clicked_fragment(&event) {
            event.prevent_default();
            go(Address::parse(&href), History::Push);
        }
    });
}

/// Tracked.
pub fn address() -> Address {
    ADDRESS.with(Get::get)
}

/// Where `link` leads from the address of the moment.
pub fn href(link: Link) -> impl Fn() -> String + Clone + Send + Sync {
    move || ADDRESS.with(|address| address.with(|address| format!("#{}", address.follow(&link))))
}

pub fn follow(link: &Link, history: History) {
    go(untrack(address).follow(link), history);
}

pub fn go(to: Address, history: History) {
    if to == untrack(address) {
        return;
    }
    let url = format!("#{to}");
    // Safari refuses rapid changes. The view moves on regardless, and the URL catches up at the next.
    let _ = window().history().and_then(|entries| match history {
        History::Push => entries.push_state_with_url(&JsValue::NULL, "", Some(&url)),
        History::Replace => entries.replace_state_with_url(&JsValue::NULL, "", Some(&url)),
    });
    ADDRESS.with(|address| address.set(to));
}

fn in_location() -> Address {
    Address::parse(&window().location().hash().unwrap_or_default())
}

fn clicked_fragment(event: &MouseEvent) -> Option<String> {
    if event.ctrl_key() || event.meta_key() || event.shift_key() || event.alt_key() {
        return None;
    }
    event.target()?.dyn_into::<Element>().ok()?.closest("a[href^='#']").ok()??.get_attribute("href")
}
