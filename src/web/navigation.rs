//! The address of the view, kept in the URL fragment.
//!
//! The two differ at the edges. The fragment also says where the report comes from, which can take many thousands of
//! characters and stays out of the address. The address also holds the Share dialog's ticks, which stay out of the
//! fragment, so that no link can arrive with text ticked.

use std::cell::RefCell;

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, MouseEvent};

use crate::report::address::{Address, Link};
use crate::report::choices::key;

thread_local! {
    static ADDRESS: ArcRwSignal<Address> = ArcRwSignal::new(bare(&in_location()));
    static ORIGIN: RefCell<Option<Origin>> = RefCell::new(Origin::of(&in_location()));
}

#[derive(Clone, Copy, PartialEq)]
pub enum History {
    Push,
    /// For the many small steps of typing or dragging.
    Replace,
}

/// Where the fragment says that the report comes from.
#[derive(Clone, PartialEq)]
pub enum Origin {
    /// With its payload.
    Link(String),
    /// With its address.
    Source(String),
}

impl Origin {
    fn of(fragment: &Address) -> Option<Self> {
        let value = |key| fragment.get(key).map(str::to_owned);
        value(key::PAYLOAD).map(Self::Link).or_else(|| value(key::SOURCE).map(Self::Source))
    }

    fn pair(&self) -> String {
        let (key, value) = match self {
            Self::Link(payload) => (key::PAYLOAD, payload),
            Self::Source(address) => (key::SOURCE, address),
        };
        Address::default().follow(&Link::to(key, value)).to_string()
    }
}

pub fn listen(on_new_origin: impl Fn() + 'static) {
    window_event_listener(ev::hashchange, move |_| {
        let fragment = in_location();
        let is_new = ORIGIN.replace(Origin::of(&fragment)) != origin();
        ADDRESS.with(|address| address.set(bare(&fragment)));
        if is_new {
            on_new_origin();
        }
    });
    // The browser would follow these links itself, but it scrolls to the top for an empty fragment.
    window_event_listener(ev::click, |event| {
        if event.ctrl_key() || event.meta_key() || event.shift_key() || event.alt_key() {
            complete_href(&event);
        } else if let Some((_, to)) = link_under(&event) {
            event.prevent_default();
            go(to, History::Push);
        }
    });
    window_event_listener(ev::auxclick, |event| complete_href(&event));
    window_event_listener(ev::contextmenu, |event| complete_href(&event));
}

/// Tracked.
pub fn address() -> Address {
    ADDRESS.with(Get::get)
}

/// The address without the Share dialog's ticks. Tracked.
pub fn view() -> Address {
    bare(&address())
}

pub fn origin() -> Option<Origin> {
    ORIGIN.with_borrow(Clone::clone)
}

/// For when the URL no longer describes the report. Back returns to what it did describe.
pub fn leave_origin() -> bool {
    let had_one = ORIGIN.take().is_some();
    if had_one {
        write(&untrack(view), History::Push);
    }
    had_one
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
    if bare(&to) != untrack(view) {
        write(&bare(&to), history);
    }
    ADDRESS.with(|address| address.set(to));
}

fn write(view: &Address, history: History) {
    let url = fragment(view);
    // Safari refuses rapid changes. The view moves on regardless, and the URL catches up at the next.
    let _ = window().history().and_then(|entries| match history {
        History::Push => entries.push_state_with_url(&JsValue::NULL, "", Some(&url)),
        History::Replace => entries.replace_state_with_url(&JsValue::NULL, "", Some(&url)),
    });
}

fn fragment(view: &Address) -> String {
    match (view.to_string(), origin()) {
        (view, None) => format!("#{view}"),
        (view, Some(origin)) if view.is_empty() => format!("#{}", origin.pair()),
        (view, Some(origin)) => format!("#{view}&{}", origin.pair()),
    }
}

/// Only the choices of the view.
pub fn bare(address: &Address) -> Address {
    without_origin(address).follow(&Link::default().clear_under(key::SHARE))
}

fn without_origin(address: &Address) -> Address {
    address.follow(&Link::without(key::PAYLOAD).clear(key::SOURCE))
}

fn in_location() -> Address {
    Address::parse(&window().location().hash().unwrap_or_default())
}

fn link_under(event: &MouseEvent) -> Option<(Element, Address)> {
    let anchor = event.target()?.dyn_into::<Element>().ok()?.closest("a[href^='#']").ok()??;
    let to = without_origin(&Address::parse(&anchor.get_attribute("href")?));
    Some((anchor, to))
}

/// A link that is about to be copied, or opened in another tab, must bring the report along.
fn complete_href(event: &MouseEvent) {
    if let Some((anchor, to)) = link_under(event) {
        let _ = anchor.set_attribute("href", &fragment(&to));
    }
}
