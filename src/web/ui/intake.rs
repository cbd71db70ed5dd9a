//! The ways in: the landing screen, the pickers, and a drop anywhere on the page.

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{DragEvent, Event, HtmlElement, HtmlInputElement};

use crate::formats::RUN_FORMATS;
use crate::report::number;
use crate::web::session::{self, Status};
use crate::web::{assets, input};

const FILES_ID: &str = "add-files";
const FOLDER_ID: &str = "add-folder";

pub fn landing(status: Status) -> AnyView {
    let invitation = || {
        view! {
            <p class="drop-title">"Drop run folders, files or archives here"</p>
            <p class="muted">"Add them as your evaluation tool wrote them, several at once."</p>
            <div class="controls">
                <button class="button primary" on:click=|_| choose_folder()>"Choose a folder"</button>
                <button class="button" on:click=|_| choose_files()>"Choose files"</button>
                <button class="button" hidden=!assets::has("example.zip") on:click=|_| session::add(input::example())>"Try an example"</button>
            </div>
        }
    };
    view! {
        <main class="landing">
            <h2>"Is one run really better?"</h2>
            <p class="pitch">
                "abreast compares LLM evaluation runs item by item. It shows which may be compared, which is better, "
                "where, and why."
            </p>
            <div class="drop-zone">
                <div class="emblem" aria-hidden="true"><i></i><i></i><i></i></div>
                <Show when=move || status.stage.get().is_reading() fallback=invitation>
                    <p class="drop-title">"Reading your runs"</p>
                    {progress(status)}
                </Show>
            </div>
            {super::recent::recent(status)}
            <dl class="facts">
                <div>
                    <dt>"Nothing is uploaded"</dt>
                    <dd>"Your files are read in this tab, on this device. There is no server and no account."</dd>
                </div>
                <div>
                    <dt>"What it reads"</dt>
                    <dd>"Result folders and logs, loose or in an archive, from: " {RUN_FORMATS.join(", ")} "."</dd>
                </div>
                <div>
                    <dt>"The example"</dt>
                    <dd>
                        "Real runs of three small models on generated questions, and a scripted agent experiment "
                        "for which no model was called."
                    </dd>
                </div>
            </dl>
        </main>
    }
    .into_any()
}

pub fn progress(status: Status) -> impl IntoView {
    let share = move || status.bytes.with(|&(done, total)| done as f64 / total.max(1) as f64);
    let amount = move || match status.bytes.get() {
        (_, 0) => "Listing files".to_owned(),
        (done, total) => {
            let megabytes = |bytes| number::fixed(bytes as f64 / 1e6, usize::from(total < 10_000_000));
            format!("{} of {} MB", megabytes(done), megabytes(total))
        }
    };
    view! {
        <div class="progress">
            <progress aria-label="Reading" value=share></progress>
            <span>{amount}</span>
            <button class="button" on:click=|_| session::cancel()>"Cancel"</button>
        </div>
    }
}

/// Present in every state.
pub fn inputs() -> impl IntoView {
    // Entering a child comes before leaving its parent, so the count is zero only outside the window.
    let depth = RwSignal::new(0_u32);
    let on_files = |act: fn(RwSignal<u32>, &DragEvent)| {
        move |event: DragEvent| {
            if event.data_transfer().is_some_and(|transfer| transfer.types().includes(&"Files".into(), 0)) {
                event.prevent_default();
                act(depth, &event);
            }
        }
    };
    window_event_listener(ev::dragenter, on_files(|depth, _| depth.update(|depth| *depth += 1)));
    window_event_listener(ev::dragleave, on_files(|depth, _| depth.update(|depth| *depth = depth.saturating_sub(1))));
    window_event_listener(ev::dragover, on_files(|_, _| {}));
    window_event_listener(
        ev::drop,
        on_files(|depth, event| {
            depth.set(0);
            event.data_transfer().iter().for_each(|transfer| session::add(input::dropped(transfer)));
        }),
    );
    view! {
        <input id=FILES_ID type="file" multiple hidden on:change=take_picked />
        <input id=FOLDER_ID type="file" multiple hidden prop:webkitdirectory=true on:change=take_picked />
        <div class="drop-veil" hidden=move || depth.get() == 0><p>"Drop to add these runs"</p></div>
    }
}

pub fn choose_files() {
    open_picker(FILES_ID);
}

pub fn choose_folder() {
    open_picker(FOLDER_ID);
}

fn open_picker(id: &str) {
    if let Some(input) = document().get_element_by_id(id) {
        input.unchecked_into::<HtmlElement>().click();
    }
}

fn take_picked(event: Event) {
    let picker: HtmlInputElement = event_target(&event);
    if let Some(files) = picker.files() {
        session::add(std::future::ready(input::picked(&files)));
    }
    // Otherwise choosing the same files again would be no change.
    picker.set_value("");
}
