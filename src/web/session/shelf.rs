//! Keeps reports in the browser's storage, through `www/shelf.js`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use js_sys::{Array, Reflect};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

use super::Status;
use super::crew::{Files, open_files};
use crate::report::screen::Screen;
use crate::web::describe;

/// Up to here the files themselves are kept. The browser copies them, which takes the page no time to speak of.
const MOST_BYTES: f64 = 64e6;
const MOST_FILES: usize = 500;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch)]
    async fn shelve(id: &str, title: &str, whole: bool, drops: Array) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch)]
    async fn shelved() -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch)]
    async fn unshelve(id: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = forget)]
    async fn remove(id: &str) -> Result<JsValue, JsValue>;
}

#[derive(Clone, PartialEq)]
pub struct Label {
    pub id: String,
    pub title: String,
}

#[derive(Clone, PartialEq)]
pub struct Recent {
    pub label: Label,
    pub when: String,
    /// Else only a saved report without text was kept.
    pub whole: bool,
}

impl Label {
    /// The same files get the same id, and so are listed once.
    pub fn of(drops: &[Files], screen: &Screen) -> Self {
        let mut hasher = DefaultHasher::new();
        let files = || open_files(drops);
        let changed_key = "lastModified".into();
        for (path, blob) in files() {
            let changed = Reflect::get(blob, &changed_key).ok().and_then(|time| time.as_f64());
            // What was fetched has no date, so the report itself tells two of one size apart.
            (path, blob.size().to_bits(), changed.map(f64::to_bits)).hash(&mut hasher);
        }
        let entries = screen.rail.iter().take(1).flat_map(|section| &section.entries);
        for (name, figure) in entries.flat_map(|entry| &entry.members) {
            (name.to_string(), figure).hash(&mut hasher);
        }
        let first = files().next().and_then(|(path, _)| path.split('/').next()).unwrap_or_default();
        Self { id: format!("{:x}", hasher.finish()), title: format!("{first}: {}", screen.summary) }
    }
}

pub fn is_small(drops: &[Files]) -> bool {
    let files = || open_files(drops);
    files().count() <= MOST_FILES && files().map(|(_, blob)| blob.size()).sum::<f64>() <= MOST_BYTES
}

pub fn keep(status: Status, label: Label, whole: bool, drops: &[Files]) {
    let pairs = |files| open_files(files).map(|(path, blob)| Array::of2(&path.into(), blob)).collect::<Array>();
    let drops = drops.chunks(1).map(pairs).collect();
    spawn_local(async move {
        match shelve(&label.id, &label.title, whole, drops).await {
            Ok(_) => list(status),
            Err(_) => status.notify(
                "The browser's storage is full or blocked, so a reload will not restore this report.".to_owned(),
            ),
        }
    });
}

/// Whether it is whole, and its drops.
pub async fn take(id: &str) -> Result<(bool, Vec<Files>), String> {
    let kept = array(unshelve(id).await.map_err(|error| describe(&error))?);
    let file = |pair: Array| (pair.get(0).as_string().unwrap_or_default(), pair.get(1).unchecked_into::<Blob>().into());
    let drops = array(kept.get(1)).into_iter().map(|files| Rc::new(array(files).iter().map(array).map(file).collect()));
    Ok((kept.get(0).is_truthy(), drops.collect()))
}

/// Fills `Status::recent`. A blocked storage lists nothing.
pub fn list(status: Status) {
    let recent = |row: Array| {
        let text = |index| row.get(index).as_string().unwrap_or_default();
        Recent { label: Label { id: text(0), title: text(1) }, when: text(2), whole: row.get(3).is_truthy() }
    };
    spawn_local(async move {
        let rows = shelved().await.map(array).unwrap_or_default();
        status.recent.set(rows.iter().map(array).map(recent).collect());
    });
}

pub fn forget(status: Status, id: String) {
    spawn_local(async move {
        if let Err(error) = remove(&id).await {
            status.notify(format!("The report could not be forgotten: {}", describe(&error)));
        }
        list(status);
    });
}

fn array(value: JsValue) -> Array {
    value.unchecked_into()
}
