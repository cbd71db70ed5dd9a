//! Lists the files of a drop or a picker, each with its relative path.

use futures::future::join_all;
use js_sys::{Array, AsyncIterator, IteratorNext, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, DataTransfer, File, FileList, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry};

use super::{assets, describe};
use crate::files::Dropped;

/// Chromium blocks the page for a moment as it opens each file, and joins all that are ready into one task.
const OPENED_AT_ONCE: usize = 32;
const MANY_SHARDS: usize = 8;

// In web-sys, `getAsFileSystemHandle` is still marked unstable.
#[wasm_bindgen]
extern "C" {
    type Item;
    #[wasm_bindgen(method, catch, js_name = getAsFileSystemHandle)]
    fn handle(this: &Item) -> Result<Promise, JsValue>;

    type Handle;
    #[wasm_bindgen(method, getter)]
    fn kind(this: &Handle) -> String;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Handle) -> String;
    #[wasm_bindgen(method, js_name = getFile)]
    fn file(this: &Handle) -> Promise;
    #[wasm_bindgen(method)]
    fn values(this: &Handle) -> AsyncIterator;
}

/// A file or a folder that is still to be opened.
pub struct Unopened {
    pub path: String,
    is_file: bool,
    way: Way,
}

enum Way {
    Entry(FileSystemEntry),
    /// Chromium opens no entry for a page that was itself opened from a file, but it does open handles.
    Handle(Promise),
}

impl Unopened {
    fn entry(entry: FileSystemEntry) -> Self {
        let path = entry.full_path().trim_start_matches('/').to_owned();
        Self { path, is_file: entry.is_file(), way: Way::Entry(entry) }
    }

    /// A file, or what is inside a folder.
    pub async fn open(&self) -> (Listing, Vec<Self>) {
        let opened = match &self.way {
            Way::Entry(entry) => open_entry(&self.path, entry).await,
            Way::Handle(handle) => open_handle(&self.path, handle).await,
        };
        opened.unwrap_or_else(|error| (Listing::refusal(&self.path, &error), Vec::new()))
    }
}

#[derive(Default)]
pub struct Listing {
    pub files: Vec<(String, Blob)>,
    /// Files that reading can start without.
    pub late: Vec<Unopened>,
    /// A sentence for each thing that the browser would not open.
    pub refused: Vec<String>,
}

impl Listing {
    pub fn of(path: String, opened: Result<Blob, JsValue>) -> Self {
        match opened {
            Ok(blob) => Self { files: vec![(path, blob)], ..Self::default() },
            Err(error) => Self::refusal(&path, &error),
        }
    }

    fn refusal(path: &str, error: &JsValue) -> Self {
        Self::refused(format!("{path} is left out, because the browser could not open it: {}", describe(error)))
    }

    pub fn refused(sentence: String) -> Self {
        Self { refused: vec![sentence], ..Self::default() }
    }

    fn merge(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().fold(Self::default(), |mut all, part| {
            all.files.extend(part.files);
            all.refused.extend(part.refused);
            all
        })
    }
}

pub fn picked(list: &FileList) -> Listing {
    Listing::merge((0..list.length()).filter_map(|index| list.get(index)).map(loose))
}

pub async fn example() -> Listing {
    Listing::of("example.zip".to_owned(), assets::blob("example.zip").await)
}

/// The items are taken at once, since the browser empties `transfer` when the event ends.
pub fn dropped(transfer: &DataTransfer) -> impl Future<Output = Listing> + use<> {
    let items = transfer.items();
    let from_file = leptos::prelude::location().protocol().is_ok_and(|protocol| protocol == "file:");
    let (mut parts, mut entries) = (Vec::new(), Vec::new());
    for item in (0..items.length()).filter_map(|index| items.get(index)) {
        match item.webkit_get_as_entry() {
            Ok(Some(entry)) if entry.is_directory() => {
                entries.push(match from_file.then(|| item.unchecked_ref::<Item>().handle()) {
                    Some(Ok(handle)) => Unopened { path: entry.name(), is_file: false, way: Way::Handle(handle) },
                    _ => Unopened::entry(entry),
                })
            }
            _ => parts.extend(item.get_as_file().ok().flatten().map(loose)),
        }
    }
    async move {
        let mut late = Vec::new();
        while !entries.is_empty() {
            let some = entries.split_off(entries.len().saturating_sub(OPENED_AT_ONCE));
            for (part, mut inside) in join_all(some.iter().map(Unopened::open)).await {
                parts.push(part);
                // Scores are in the tables of few shards, and a first verdict needs those.
                if inside.len() > MANY_SHARDS {
                    late.extend(inside.extract_if(.., |one| one.is_file && Dropped::may_open_late(&one.path)));
                }
                entries.extend(inside);
            }
        }
        let last: Vec<Unopened> = late.extract_if(.., |one| Dropped::may_open_last(&one.path)).collect();
        late.extend(last);
        Listing { late, ..Listing::merge(parts) }
    }
}

fn loose(file: File) -> Listing {
    let in_folder = Reflect::get(&file, &"webkitRelativePath".into()).ok().and_then(|path| path.as_string());
    Listing::of(in_folder.filter(|path| !path.is_empty()).unwrap_or_else(|| file.name()), Ok(file.into()))
}

async fn open_handle(path: &str, handle: &Promise) -> Result<(Listing, Vec<Unopened>), JsValue> {
    let handle = JsFuture::from(handle.clone()).await?;
    if handle.is_null() {
        return Err(js_sys::Error::new("it is protected; use “Choose a folder” instead").into());
    }
    let handle: Handle = handle.unchecked_into();
    if handle.kind() == "file" {
        let file = JsFuture::from(handle.file()).await.map(JsCast::unchecked_into);
        return Ok((Listing::of(path.to_owned(), file), Vec::new()));
    }
    let (children, mut inside) = (handle.values(), Vec::new());
    loop {
        let next: IteratorNext = JsFuture::from(children.next()?).await?.unchecked_into();
        if next.done() {
            return Ok((Listing::default(), inside));
        }
        let child: Handle = next.value().unchecked_into();
        let (path, is_file) = (format!("{path}/{}", child.name()), child.kind() == "file");
        inside.push(Unopened { path, is_file, way: Way::Handle(Promise::resolve(&JsValue::from(child))) });
    }
}

async fn open_entry(path: &str, entry: &FileSystemEntry) -> Result<(Listing, Vec<Unopened>), JsValue> {
    if entry.is_file() {
        let entry: &FileSystemFileEntry = entry.unchecked_ref();
        let file = Promise::new(&mut |done, failed| entry.file_with_callback_and_callback(&done, &failed));
        return Ok((Listing::of(path.to_owned(), JsFuture::from(file).await.map(JsCast::unchecked_into)), Vec::new()));
    }
    let reader = entry.unchecked_ref::<FileSystemDirectoryEntry>().create_reader();
    let mut inside = Vec::new();
    // Chromium hands out a folder's entries 100 at a time, and an empty list at the end.
    loop {
        let entries = Promise::new(&mut |done, failed| {
            if let Err(error) = reader.read_entries_with_callback_and_callback(&done, &failed) {
                let _ = failed.call1(&JsValue::NULL, &error);
            }
        });
        let entries: Array = JsFuture::from(entries).await?.unchecked_into();
        if entries.length() == 0 {
            return Ok((Listing::default(), inside));
        }
        inside.extend(entries.iter().map(JsCast::unchecked_into).map(Unopened::entry));
    }
}
