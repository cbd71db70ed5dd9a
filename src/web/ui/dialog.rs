//! A modal dialog, and the question that is put before another site is asked for a file.

use leptos::html;
use leptos::prelude::*;

use crate::web::origin;
use crate::web::session::Status;

/// Open for as long as it is on the page.
pub fn dialog(title: String, body: AnyView, footer: AnyView, closed: impl Fn() + 'static) -> AnyView {
    let element = NodeRef::<html::Dialog>::new();
    Effect::new(move |_| element.get().map(|element| element.show_modal()));
    let close = move |_| element.get_untracked().iter().for_each(|element| element.close());
    // The report's shortcuts must not act behind it.
    view! {
        <dialog node_ref=element aria-label=title.clone() on:close=move |_| closed() on:keydown=|event| event.stop_propagation()>
            <header><h2>{title.clone()}</h2><button class="cross" aria-label="Close" on:click=close></button></header>
            <div class="dialog-body">{body}</div>
            <footer>{footer}</footer>
        </dialog>
    }
    .into_any()
}

pub fn foreign_source(status: Status) -> Option<AnyView> {
    let (host, address) = status.foreign.get()?;
    let body = view! {
        <p>"This link names a file on another site. Opening it tells that site your IP address, and nothing of your runs."</p>
        <p class="code passage-body">{address.clone()}</p>
    };
    let decline = move || status.foreign.set(None);
    let accept = move |_| {
        decline();
        origin::fetch(address.clone(), true);
    };
    let footer = view! {
        <button class="button" on:click=move |_| decline()>"Cancel"</button>
        <button class="button primary" on:click=accept>"Open"</button>
    };
    Some(dialog(format!("Open a report from {host}?"), body.into_any(), footer.into_any(), decline))
}
