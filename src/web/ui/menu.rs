//! A button that opens a list of actions.

use std::sync::Arc;

use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{FocusEvent, HtmlElement, KeyboardEvent, Node};

pub type Entry = (&'static str, Arc<dyn Fn() + Send + Sync>);

pub fn entry(name: &'static str, act: impl Fn() + Send + Sync + 'static) -> Entry {
    (name, Arc::new(act))
}

/// The button shows `label`, unless it has a `symbol`, which is a class of the style sheet.
pub fn menu(label: &'static str, symbol: Option<&'static str>, entries: Vec<Entry>, disabled: Signal<bool>) -> AnyView {
    let open = RwSignal::new(false);
    let (whole, button, list) =
        (NodeRef::<html::Div>::new(), NodeRef::<html::Button>::new(), NodeRef::<html::Div>::new());
    let close = move || {
        open.set(false);
        let _ = button.get_untracked().map(|button| button.focus());
    };
    Effect::new(move || focus(list.get().and_then(|list| list.first_element_child())));
    let on_key = move |event: KeyboardEvent| {
        let (Some(list), Some(active)) =
            (list.get_untracked().filter(|_| open.get_untracked()), document().active_element())
        else {
            return;
        };
        match event.key().as_str() {
            "Escape" => close(),
            "ArrowDown" => focus(active.next_element_sibling().or(list.first_element_child())),
            "ArrowUp" => focus(active.previous_element_sibling().or(list.last_element_child())),
            "Home" => focus(list.first_element_child()),
            "End" => focus(list.last_element_child()),
            _ => return,
        }
        event.prevent_default();
    };
    let on_leave = move |event: FocusEvent| {
        let next = event.related_target().map(JsCast::unchecked_into::<Node>);
        if whole.try_get_untracked().flatten().is_some_and(|whole| !whole.contains(next.as_ref())) {
            open.set(false);
        }
    };
    let entry = move |(name, act): Entry| {
        let choose = move |_| {
            close();
            act();
        };
        view! { <button role="menuitem" tabindex="-1" on:click=choose>{name}</button> }
    };
    // Safari gives a clicked button no focus, which would close the menu before the click lands.
    view! {
        <div class="menu" node_ref=whole on:keydown=on_key on:focusout=on_leave on:mousedown=|event| event.prevent_default()>
            <button
                class=symbol.unwrap_or("button caret")
                aria-label=symbol.map(|_| label)
                title=symbol.map(|_| label)
                node_ref=button
                disabled=disabled
                aria-haspopup="menu"
                aria-expanded=move || open.get().to_string()
                on:click=move |_| if open.get_untracked() { close() } else { open.set(true) }
            >
                {symbol.is_none().then_some(label)}
            </button>
            <Show when=move || open.get()>
                <div role="menu" aria-label=label node_ref=list>{entries.iter().cloned().map(entry).collect_view()}</div>
            </Show>
        </div>
    }
    .into_any()
}

pub fn focus(element: Option<web_sys::Element>) {
    let _ = element.map(|element| element.unchecked_into::<HtmlElement>().focus());
}
