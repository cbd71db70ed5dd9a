//! The bar at the top: the summary, progress, and what can be done with the whole report.

use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{FocusEvent, HtmlElement, KeyboardEvent, Node};

use super::intake;
use crate::engine::Export;
use crate::export::evalmetry::Output;
use crate::web::session::{self, Stage, Status};

type Entries = &'static [(&'static str, fn())];

const ADD: Entries = &[
    ("Folder…", intake::choose_folder),
    ("Files or archives…", intake::choose_files),
    ("Start over", session::start_over),
];
const EXPORT: Entries = &[
    ("JSON", || session::export(Export::Json)),
    ("Markdown", || session::export(Export::Markdown)),
    ("comparison.parquet", || session::export(Export::Table(Output::Comparison))),
    ("examples.parquet", || session::export(Export::Table(Output::Examples))),
    ("examples.md", || session::export(Export::Table(Output::ExamplesText))),
    ("pairing.parquet", || session::export(Export::Table(Output::Pairing))),
    ("pairing.json", || session::export(Export::Table(Output::PairingSummary))),
];

pub fn header(status: Status) -> impl IntoView {
    let summary = move || status.screen.with(|screen| screen.as_ref().map(|screen| screen.summary.clone()));
    let has_screen = move || status.screen.with(Option::is_some);
    // A provisional report would look final in a file.
    let unfinished = Signal::derive(move || status.stage.get().is_reading());
    view! {
        <header class="top">
            <h1>"abreast"</h1>
            <p class="summary">{summary}</p>
            <Show when=move || has_screen() && unfinished.get()>{intake::progress(status)}</Show>
            <Show when=move || has_screen() || status.stage.get() == Stage::Failed>
                <div class="actions">{menu("Add runs", ADD, false.into())} {menu("Export", EXPORT, unfinished)}</div>
            </Show>
        </header>
    }
}

fn menu(label: &'static str, entries: Entries, disabled: Signal<bool>) -> AnyView {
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
    let entry = move |&(name, act): &(&'static str, fn())| {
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
                class="button caret"
                node_ref=button
                disabled=disabled
                aria-haspopup="menu"
                aria-expanded=move || open.get().to_string()
                on:click=move |_| if open.get_untracked() { close() } else { open.set(true) }
            >
                {label}
            </button>
            <Show when=move || open.get()>
                <div role="menu" aria-label=label node_ref=list>{entries.iter().map(entry).collect_view()}</div>
            </Show>
        </div>
    }
    .into_any()
}

fn focus(element: Option<web_sys::Element>) {
    let _ = element.map(|element| element.unchecked_into::<HtmlElement>().focus());
}
