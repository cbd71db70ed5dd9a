//! The reports that this browser has kept, on the landing screen.

use leptos::prelude::*;

use crate::web::session::{self, Recent, Status, shelf};

pub fn recent(status: Status) -> impl IntoView {
    shelf::list(status);
    let entry = move |Recent { label, when, whole }: Recent| {
        let id = StoredValue::new(label.id);
        view! {
            <li>
                <button class="reopen" on:click=move |_| session::restore(id.get_value(), true)>
                    <bdi>{label.title}</bdi>
                    <span class="caption">{(!whole).then_some("without text · ")}{when}</span>
                </button>
                <button class="quiet" on:click=move |_| shelf::forget(status, id.get_value())>"Forget"</button>
            </li>
        }
    };
    view! {
        <Show when=move || !status.recent.read().is_empty() && !status.stage.get().is_reading()>
            <section class="recent">
                <h3>"Recent reports"</h3>
                <ul>{move || status.recent.get().into_iter().map(entry).collect_view()}</ul>
                <p class="caption">"Copies of their files are kept in this browser, on this device."</p>
            </section>
        </Show>
    }
}
