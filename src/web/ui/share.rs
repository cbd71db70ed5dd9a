//! The Share dialog: the link, what is in it, and the files that can go instead.

use std::net::IpAddr;

use leptos::prelude::*;
use web_sys::{FocusEvent, HtmlInputElement, Url};

use super::block::{self, copy_button};
use super::dialog::dialog;
use crate::engine::{Export, Phase};
use crate::web::browser::Note;
use crate::web::navigation::{self, History};
use crate::web::session::{self, Status};

pub fn share(status: Status, open: RwSignal<bool>) -> AnyView {
    status.shared.set(None);
    Effect::new(|| session::want_link(navigation::address()));
    // A drop changes the report behind the dialog, and so outdates the link.
    Effect::new(move || {
        if status.stage.get() != Phase::Complete {
            open.set(false);
        }
    });
    on_cleanup(|| navigation::go(untrack(navigation::view), History::Replace));
    let here = page_of(&location().href().unwrap_or_default()).unwrap_or_default();
    let reach = Url::new(&here).ok().and_then(|url| reach(&url));
    let hosted = RwSignal::new(reach.and_then(|_| Note::HOSTED_COPY.get()).unwrap_or_default());
    // A link that was made for other ticks must never be copied.
    let current = Memo::new(move |_| {
        let shared = status.shared.read();
        let (_, shared) = shared.as_ref().filter(|(address, _)| *address == navigation::address())?;
        Some(shared.fragment.clone())
    });
    let link = Memo::new(move |_| {
        let fragment = current.get().flatten()?;
        Some(format!("{}#{fragment}", hosted_page(&hosted.read()).as_ref().unwrap_or(&here)))
    });
    let cards = Memo::new(move |_| status.shared.read().iter().map(|(_, shared)| shared.card.clone()).collect());
    let placeholder = move || if current.read().is_some() { "None can be made; see below" } else { "Updating…" };
    let select = |event: FocusEvent| event_target::<HtmlInputElement>(&event).select();
    let body = view! {
        <Show when=move || status.shared.read().is_some() fallback=|| view! { <p class="muted" role="status">"Packing the report…"</p> }>
            <div class="wide">
                <div class="control">
                    <label class="label" for="shared-link">"Link"</label>
                    <span class="field">
                        <input
                            id="shared-link"
                            readonly
                            placeholder=placeholder
                            prop:value=move || link.get().unwrap_or_default()
                            on:focus=select
                        />
                    </span>
                </div>
                {copy_button("button primary", link.into())}
            </div>
            {reach.map(|reach| hosted_copy(reach, hosted))}
        </Show>
        {block::cards(cards)}
    };
    let footer = view! {
        <p class="caption">"Or send a file:"</p>
        <button class="button" on:click=|_| session::export(Export::Saved)>"Saved report (.abreast)"</button>
        <button class="button" on:click=move |_| session::export_page(status)>"HTML file, works offline"</button>
    };
    dialog("Share this report".to_owned(), body.into_any(), footer.into_any(), move || open.set(false))
}

fn hosted_copy(reach: &'static str, hosted: RwSignal<String>) -> AnyView {
    let state = move || match hosted_page(&hosted.read()) {
        Some(page) => format!("Anyone who can reach {page} can open this link."),
        None if hosted.read().trim().is_empty() => format!("{reach} Send a file, or name a hosted copy of abreast."),
        None => format!("{reach} The address of a hosted copy starts with https://."),
    };
    let change = move |event| {
        hosted.set(event_target_value(&event));
        Note::HOSTED_COPY.set(&hosted.read());
    };
    view! {
        <div class="warning">
            <p aria-live="polite">{state}</p>
            <div class="wide">
                <label class="control">
                    <span class="label">"Hosted copy"</span>
                    <span class="field">
                        <input type="url" placeholder="https://you.github.io/abreast/" value=hosted.get_untracked() on:input=change />
                    </span>
                </label>
            </div>
        </div>
    }
    .into_any()
}

/// Without its query, fragment or password.
fn page_of(address: &str) -> Option<String> {
    let url = Url::new(address).ok()?;
    Some(format!("{}//{}{}", url.protocol(), url.host(), url.pathname()))
}

fn hosted_page(typed: &str) -> Option<String> {
    page_of(typed).filter(|page| page.starts_with("https://") || page.starts_with("http://"))
}

/// Who can open a link to this page, if not everyone.
fn reach(page: &Url) -> Option<&'static str> {
    const COMPUTER: &str = "This page is served from your own computer, so the link opens only here.";
    const NETWORK: &str = "This page is on a private network, so the link opens only inside it.";
    let host = page.hostname();
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        _ if page.protocol() == "file:" => {
            Some("This page is a file, so the link shows its path and opens only where that file is.")
        }
        Ok(ip) if ip.is_loopback() || ip.is_unspecified() => Some(COMPUTER),
        Ok(IpAddr::V4(ip)) if ip.is_private() => Some(NETWORK),
        Err(_) if host == "localhost" || host.ends_with(".localhost") => Some(COMPUTER),
        Err(_) if !host.contains('.') || host.ends_with(".local") => Some(NETWORK),
        _ => None,
    }
}
