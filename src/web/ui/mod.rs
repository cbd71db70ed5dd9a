//! Draws a `Screen`. Nothing here knows what a view means, and nothing here computes a figure.

mod block;
mod canvas;
mod chart;
mod control;
mod dialog;
mod direction;
mod downloads;
mod header;
mod heat_map;
mod intake;
mod legend;
mod long_list;
mod mark;
mod menu;
mod rail;
mod reactive;
mod recent;
mod rehearsal;
mod share;
mod table;
mod text;

use std::sync::Arc;

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, KeyboardEvent};

use self::reactive::{keyed, part};
use super::navigation::{self, History};
use super::origin;
use super::session::{self, Status};
use crate::chart::names;
use crate::engine::Phase;
use crate::report::screen::{Block, Choice, Screen};
use crate::report::text::Style;

pub fn start() {
    super::throw_on_panic();
    leptos::mount::mount_to_body(page);
}

fn page() -> impl IntoView {
    let status = Status::default();
    provide_context(status);
    canvas::provide_surroundings();
    session::start(status);
    origin::follow(status);
    rehearsal::when_asked(status);
    // Immediate, so that a script which has just dropped files or followed a link never sees the old state.
    let mirrors = [
        ImmediateEffect::new(|| session::show(navigation::view())),
        ImmediateEffect::new(move || {
            let stage = status.stage.get();
            let _ = document().body().map(|body| body.set_attribute("data-state", stage.name()));
        }),
    ];
    StoredValue::new(mirrors);

    let screen = Memo::new_with_compare(
        move |_| status.screen.get().unwrap_or_default(),
        |old, new| !old.zip(new).is_some_and(|(old, new)| Arc::ptr_eq(old, new)),
    );
    provide_context(text::Stems(part(part(screen, |screen| screen.runs.clone()), |runs| names::stems(runs))));
    let has_screen = Memo::new(move |_| status.screen.with(Option::is_some));
    let body = move || match has_screen.get() {
        true => report(screen, status),
        false => intake::landing(status),
    };
    view! {
        <button class="button skip" hidden=move || !has_screen.get() on:click=|_| focus_open_tab()>"Skip to the view"</button>
        {header::header(status)}
        {notices(status)}
        {body}
        {intake::inputs()}
        {move || dialog::foreign_source(status)}
        <p class="unseen" role="status">{move || announcement(status)}</p>
    }
}

fn report(screen: Memo<Arc<Screen>>, status: Status) -> AnyView {
    let tabs = part(screen, |screen| screen.tabs.clone());
    let open_tab = part(tabs, |tabs| tabs.iter().find(|tab| tab.current).map(|tab| tab.label.clone()));
    // A new tab starts afresh; within one, whatever the reader has opened, sorted or hidden stays.
    let cards = move || {
        open_tab.get();
        if status.stage.get_untracked() != Phase::Empty {
            // Scrolling at once would lay out the old view, which is about to go.
            request_animation_frame(|| window().scroll_to_with_x_and_y(0.0, 0.0));
        }
        block::cards(part(screen, |screen| screen.cards.clone()))
    };
    // A link that leads to another tab goes with its view, and would take the focus along.
    let recover_focus = || {
        if document().active_element().is_none_or(|active| active.tag_name() == "BODY") {
            focus_open_tab();
        }
    };
    let drawn_tab =
        Memo::new(move |last| status.waiting.get().then(|| last.cloned()).flatten().unwrap_or_else(|| open_tab.get()));
    Effect::watch(move || drawn_tab.get(), move |_, _, _| request_animation_frame(recover_focus), false);
    let keys = window_event_listener(ev::keydown, move |event| follow_shortcut(&event, screen));
    on_cleanup(move || keys.remove());
    view! {
        <div class="report">
            {rail::rail(part(screen, |screen| screen.rail.clone()))}
            <main aria-busy=move || status.waiting.get().to_string()>
                <nav class="tabs" aria-label="Views">{keyed(tabs, |tab| tab.label.clone(), tab)}</nav>
                <div class="content">
                    <Show when=move || status.stage.get().is_reading()>
                        <p class="provisional">
                            <strong>"Provisional. "</strong>
                            "Files are still being read, so groups and figures may change."
                        </p>
                    </Show>
                    {control::controls(part(screen, |screen| screen.controls.clone()))}
                    <div class="cards">{cards}</div>
                </div>
            </main>
        </div>
    }
    .into_any()
}

fn focus_open_tab() {
    menu::focus(document().query_selector(".tabs [aria-current]").ok().flatten());
}

fn tab(choice: Memo<Choice>) -> AnyView {
    let href = move || navigation::href(choice.get().link)();
    let current = move || choice.read().current.then_some("page");
    let anchor = NodeRef::<leptos::html::A>::new();
    // On a narrow screen the tabs scroll, and the open one stays in sight.
    Effect::new(move |_| {
        let anchor = anchor.get().filter(|_| choice.read().current)?;
        let bar = anchor.parent_element()?;
        bar.set_scroll_left(anchor.offset_left() - (bar.client_width() - anchor.offset_width()) / 2);
        Some(())
    });
    view! { <a node_ref=anchor href=href aria-current=current>{move || choice.get().label}</a> }.into_any()
}

fn notices(status: Status) -> impl IntoView {
    let notice = move |(index, sentence): (usize, String)| {
        let dismiss = move |_| status.notices.update(|notices| drop(notices.remove(index)));
        view! {
            <div class="notice">
                <p>{sentence}</p>
                <button class="cross" aria-label="Dismiss" on:click=dismiss></button>
            </div>
        }
    };
    view! {
        <div class="notices" role="alert">
            {move || status.notices.get().into_iter().enumerate().map(notice).collect_view()}
        </div>
    }
}

/// Progress and findings, for screen readers.
fn announcement(status: Status) -> String {
    let finding = status.screen.with(|screen| {
        let lead = screen.as_ref()?.cards.iter().find(|card| card.lead)?;
        // A paragraph that opens in bold is a second verdict, such as that on the tolerance.
        Some(match lead.blocks.first() {
            Some(Block::Paragraph(more)) if more.0.first().is_some_and(|span| span.style == Style::Strong) => {
                format!("{} {more}", lead.title)
            }
            _ => lead.title.to_string(),
        })
    });
    match status.stage.get() {
        Phase::Empty => String::new(),
        Phase::Reading => "Reading files.".to_owned(),
        Phase::Provisional => format!("Provisional: {}", finding.unwrap_or_default()),
        Phase::Complete | Phase::Failed => finding.unwrap_or_default(),
    }
}

fn follow_shortcut(event: &KeyboardEvent, screen: Memo<Arc<Screen>>) {
    let in_field = event.target().and_then(|target| target.dyn_into::<Element>().ok()?.matches("input, select").ok());
    if in_field == Some(true) || event.ctrl_key() || event.meta_key() || event.alt_key() {
        return;
    }
    let screen = screen.get_untracked();
    if let Some((_, link)) = screen.shortcuts.iter().find(|(key, _)| event.key() == key.to_string()) {
        event.prevent_default();
        navigation::follow(link, History::Push);
    }
}
