//! The bar at the top: the summary, progress, and what can be done with the whole report.

use leptos::prelude::*;

use super::menu::{entry, menu};
use super::{intake, share};
use crate::engine::{Export, Phase};
use crate::export::evalmetry::Output;
use crate::web::session::{self, Status};

pub fn header(status: Status) -> impl IntoView {
    let summary = move || status.screen.with(|screen| screen.as_ref().map(|screen| screen.summary.clone()));
    let has_screen = move || status.screen.with(Option::is_some);
    view! {
        <header class="top">
            <h1>"abreast"</h1>
            <p class="summary">{summary}</p>
            <Show when=move || has_screen() && status.stage.get().is_reading()>{intake::progress(status)}</Show>
            <Show when=move || has_screen() || status.stage.get() == Phase::Failed>{actions(status)}</Show>
        </header>
    }
}

fn actions(status: Status) -> AnyView {
    let add = vec![
        entry("Folder…", intake::choose_folder),
        entry("Files or archives…", intake::choose_files),
        entry("Start over", session::start_over),
    ];
    let export = vec![
        entry("JSON", || session::export(Export::Json)),
        entry("Markdown", || session::export(Export::Markdown)),
        entry("Saved report", || session::export(Export::Saved)),
        entry("HTML file", move || session::export_page(status)),
        // Once the menu has gone from the page.
        entry("Print or PDF…", || request_animation_frame(|| drop(window().print()))),
        entry("Depth curves (Parquet)", || session::export(Export::Table(Output::Comparison))),
        entry("Examples (Parquet)", || session::export(Export::Table(Output::Examples))),
        entry("Examples (text)", || session::export(Export::Table(Output::ExamplesText))),
        entry("Pairing (Parquet)", || session::export(Export::Table(Output::Pairing))),
        entry("Pairing summary", || session::export(Export::Table(Output::PairingSummary))),
    ];
    let sharing = RwSignal::new(false);
    let incomplete = move || status.stage.get() != Phase::Complete;
    view! {
        <div class="actions">
            {menu("Add runs", None, add, false.into())}
            {menu("Export", None, export, status.unfinished())}
            <button class="button primary" aria-haspopup="dialog" disabled=incomplete on:click=move |_| sharing.set(true)>"Share"</button>
        </div>
        <Show when=move || sharing.get()>{untrack(|| share::share(status, sharing))}</Show>
    }
    .into_any()
}
