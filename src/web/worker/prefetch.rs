//! Fetches the bytes of a batch of jobs in the background, before the jobs ask for them.
//!
//! Measured in Chromium: reads that overlap are quicker than `FileReaderSync`, and a large read into a buffer that is
//! used again takes half the time of one into a new buffer, whose every page must first be faulted in.

use std::cell::RefCell;
use std::ops::Range;

use js_sys::{Array, ArrayBuffer, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, future_to_promise};
use web_sys::{Blob, ReadableStreamByobReader, ReadableStreamReadResult};

use crate::order::PutInOrder;

/// A job that wants more than this reads it piece by piece.
const LARGEST: u64 = 32 << 20;
/// Smaller reads gain nothing from a reused buffer. Buffers are multiples of this, so that they fit again.
const LARGE: u32 = 1 << 20;
const MOST_SPARE_BUFFERS: usize = 2;

thread_local! {
    static SPARE: RefCell<Vec<ArrayBuffer>> = const { RefCell::new(Vec::new()) };
}

/// The bytes of a batch of jobs, end to end.
pub struct Prefetch {
    /// How many of them are each job's.
    lengths: Vec<u32>,
    /// Gives a `Uint8Array`.
    bytes: JsFuture,
}

impl Prefetch {
    pub fn start<'a>(wanted: impl Iterator<Item = (&'a Blob, &'a Range<u64>)>) -> Option<Self> {
        let part = |(blob, range): (&Blob, &Range<u64>)| {
            (!range.is_empty() && range.end - range.start <= LARGEST).then(|| slice(blob, range).ok()).flatten()
        };
        let parts: Vec<Option<Blob>> = wanted.map(part).collect();
        // Each read sets up a pipe from the browser's process, which costs more than a small file's bytes do.
        let whole = match parts.as_slice() {
            [only] => only.clone()?,
            several => Blob::new_with_blob_sequence(&several.iter().flatten().collect::<Array>()).ok()?,
        };
        let lengths = parts.iter().map(|part| part.as_ref().map_or(0, |part| part.size() as u32)).collect();
        Some(Self { lengths, bytes: future_to_promise(read(whole)).into() })
    }

    /// Each job's bytes. A failure is ignored: the job's own read then meets the error and reports it.
    pub async fn bytes(self) -> Option<Vec<Uint8Array>> {
        let all: Uint8Array = self.bytes.await.ok()?.unchecked_into();
        let mut end = 0;
        let parts = self.lengths.iter().map(|length| {
            end += length;
            all.subarray(end - length, end)
        });
        Some(parts.collect()).filter(|_| end == all.length())
    }
}

/// Takes back the buffer behind one of the parts that `Prefetch::bytes` gave.
pub fn recycle(bytes: &Uint8Array) {
    SPARE.with_borrow_mut(|spare| {
        if bytes.buffer().byte_length() >= LARGE {
            spare.push(bytes.buffer());
            spare.order_by_key(|buffer| std::cmp::Reverse(buffer.byte_length()));
            spare.truncate(MOST_SPARE_BUFFERS);
        }
    });
}

/// Making a slice is itself a call to the browser's process, which a whole file can do without.
pub fn slice(blob: &Blob, range: &Range<u64>) -> Result<Blob, JsValue> {
    if range.start == 0 && range.end as f64 >= blob.size() {
        return Ok(blob.clone());
    }
    blob.slice_with_f64_and_f64(range.start as f64, range.end as f64)
}

async fn read(blob: Blob) -> Result<JsValue, JsValue> {
    let length = blob.size() as u32;
    // Not every browser's blobs can be read into a given buffer.
    let Some(Ok(reader)) = (length >= LARGE).then(|| ReadableStreamByobReader::new(&blob.stream())) else {
        return Ok(Uint8Array::new(&JsFuture::from(blob.array_buffer()).await?).into());
    };
    let spare = SPARE.with_borrow_mut(|spare| spare.pop_if(|buffer| buffer.byte_length() > length));
    // With room to spare, the last read can find the end of the stream, and any error that comes with it.
    let mut buffer = spare.unwrap_or_else(|| ArrayBuffer::new((length + 1).next_multiple_of(LARGE)));
    let mut filled = 0;
    loop {
        let room = Uint8Array::new_with_byte_offset(&buffer, filled);
        let result: ReadableStreamReadResult =
            JsFuture::from(reader.read_with_array_buffer_view(&room)).await?.unchecked_into();
        let part: Uint8Array = result.get_value().dyn_into()?;
        // Each read moves the memory into a new buffer object.
        buffer = part.buffer();
        filled += part.length();
        if result.get_done() == Some(true) {
            return Ok(Uint8Array::new_with_byte_offset_and_length(&buffer, 0, filled).into());
        }
    }
}
