//! What the page and its workers say to each other: postcard bytes, with blobs and buffers attached.

use std::ops::Range;

use js_sys::{Array, ArrayBuffer, Uint8Array};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::{JsCast, JsValue, UnwrapThrowExt};
use web_sys::MessageEvent;

use crate::engine::{Export, Job, Progress, Shared};
use crate::export::exhibit::{Exhibit, Notation};
use crate::files::BlobId;
use crate::report::address::Address;
use crate::report::screen::Screen;
use crate::report::table::{ListRow, LongList};

/// Each request gets one reply, in order.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Attached: a blob for each path, or null if it is not open yet. A drop comes in parts, and is added at the `last`.
    Add {
        files: Vec<(String, BlobId)>,
        last: bool,
    },
    /// Attached: the blobs that were missing.
    Opened(Vec<BlobId>),
    /// Nothing has been added yet, so there is time to get ready.
    Rehearse,
    /// Attached: the outcome of each job.
    Finish(Vec<u64>),
    Cancel,
    Screen(Address),
    Rows(Address, Range<usize>),
    Export(Address, Export),
    Exhibit(Exhibit),
    /// All the rows of the screen's long list.
    List(Address, LongList, Notation),
    /// Attached: the single-file page that the report is to go into.
    Page(Address),
    Share(Address),
    /// For a reader. Attached: each job's blob.
    Work(Vec<Job>),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// Attached: the blobs that the engine has `kept`.
    Progressed {
        progress: Progress,
        jobs: Vec<Job>,
        kept: Vec<BlobId>,
    },
    Screen(Screen, Progress),
    Rows(Vec<ListRow>),
    /// Attached: the bytes.
    Download {
        name: String,
        mime: String,
    },
    /// Why there is no download.
    Refused(String),
    Shared(Shared),
    /// Attached: the outcome of each job.
    Worked,
}

/// A message ready to post. Its buffers move to the receiver instead of being copied.
pub struct Parcel {
    pub content: Array,
    pub transfer: Array,
}

pub fn pack(message: &impl Serialize, attached: impl IntoIterator<Item = JsValue>) -> Parcel {
    let head = buffer(&postcard::to_stdvec(message).expect_throw("a message cannot be encoded"));
    let content: Array = [head].into_iter().chain(attached).collect();
    Parcel { transfer: content.iter().filter(JsValue::is_instance_of::<ArrayBuffer>).collect(), content }
}

/// Both ends are built from the same source, so a message that does not decode is a bug.
pub fn unpack<T: DeserializeOwned>(event: &MessageEvent) -> (T, Vec<JsValue>) {
    let content: Array = event.data().unchecked_into();
    let message = postcard::from_bytes(&Uint8Array::new(&content.get(0)).to_vec());
    (message.expect_throw("a message cannot be decoded"), content.iter().skip(1).collect())
}

pub fn buffer(bytes: &[u8]) -> JsValue {
    Uint8Array::from(bytes).buffer().into()
}

/// A buffer, or a string for a failure, so that the page can pass it on unread.
pub fn attach_outcome(outcome: Result<Vec<u8>, String>) -> JsValue {
    outcome.map_or_else(JsValue::from, |bytes| buffer(&bytes))
}

pub fn detach_outcome(attached: &JsValue) -> Result<Vec<u8>, String> {
    attached.as_string().map_or_else(|| Ok(Uint8Array::new(attached).to_vec()), Err)
}
