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

use crate::engine::Job;
use crate::files::BlobId;
use crate::order::PutInOrder;

/// A job that wants more than this reads it piece by piece.
const LARGEST: u64 = 32 << 20;
/// Smaller reads gain nothing from a reused buffer. Buffers are multiples of this, so that they fit again.
const LARGE: u32 = 1 << 20;
/// Members of an archive that lie this near one another are fetched as one slice, with what is between them.
const WIDEST_GAP: u64 = 64 << 10;
const MOST_SPARE_BUFFERS: usize = 2;

thread_local! {
    static SPARE: RefCell<Vec<ArrayBuffer>> = const { RefCell::new(Vec::new()) };
}

/// The bytes of a batch of jobs, end to end.
pub struct Prefetch {
    /// Which of them are each job's.
    places: Vec<Range<u32>>,
    /// Gives a `Uint8Array`.
    bytes: JsFuture,
}

impl Prefetch {
    pub fn start(jobs: &[(Job, Blob)]) -> Option<Self> {
        let mut spans: Vec<(BlobId, &Blob, Range<u64>)> = Vec::new();
        let mut before_last = 0;
        let mut places = Vec::new();
        for (job, blob) in jobs {
            let (start, end) = (job.wants.start, job.wants.end.min(blob.size() as u64));
            if end <= start || end - start > LARGEST {
                places.push(0..0);
                continue;
            }
            match spans.last_mut() {
                Some((id, _, span)) if *id == job.blob && (span.start..=span.end + WIDEST_GAP).contains(&start) => {
                    span.end = span.end.max(end);
                }
                last => {
                    before_last += last.map_or(0, |(_, _, span)| span.end - span.start);
                    spans.push((job.blob, blob, start..end));
                }
            }
            let at = before_last + start - spans.last()?.2.start;
            places.push(at as u32..(at + end - start) as u32);
        }
        let parts: Vec<Blob> = spans.iter().map(|(_, blob, span)| slice(blob, span).ok()).collect::<Option<_>>()?;
        // Each read sets up a pipe from the browser's process, which costs more than a small file's bytes do.
        let whole = match parts.as_slice() {
            [] => return None,
            [only] => only.clone(),
            several => Blob::new_with_blob_sequence(&several.iter().collect::<Array>()).ok()?,
        };
        Some(Self { places, bytes: future_to_promise(read(whole)).into() })
    }

    /// Each job's bytes. A failure is ignored: the job's own read then meets the error and reports it.
    pub async fn bytes(self) -> Option<Vec<Uint8Array>> {
        let all: Uint8Array = self.bytes.await.ok()?.unchecked_into();
        let is_whole = self.places.iter().map(|place| place.end).max() == Some(all.length());
        is_whole.then(|| self.places.iter().map(|place| all.subarray(place.start, place.end)).collect())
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
