//! The engine's files, as blobs that are read by range.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io::{self, Read};

use js_sys::{Array, Uint8Array};
use wasm_bindgen::JsValue;
use web_sys::{Blob, FileReaderSync};

use super::prefetch::slice;
use crate::engine::Job;
use crate::files::{BlobId, Store};

/// The page numbers the dropped files from zero.
const FIRST_KEPT_ID: u32 = 1 << 31;
const KEPT_CHUNK: u64 = 8 << 20;
/// Each read is a round trip to the browser's process, so a small one fetches what follows it too.
const SMALLEST_READ: u64 = 64 << 10;
/// While reads follow one another, each fetches twice as much as the last, up to this.
const LONGEST_READ_AHEAD: u64 = 8 << 20;

#[derive(Default)]
pub struct BlobStore {
    blobs: RefCell<HashMap<u32, Blob>>,
    kept_count: Cell<u32>,
    /// Kept blobs that the page has not heard of.
    newly_kept: RefCell<Vec<(BlobId, Blob)>>,
    prefetched: Option<Stretch>,
    last_read: RefCell<Option<Stretch>>,
}

/// Bytes that have been fetched, and stay outside wasm's memory until they are asked for.
struct Stretch {
    blob: BlobId,
    start: u64,
    bytes: Uint8Array,
}

impl Stretch {
    fn leads_to(&self, blob: BlobId, offset: u64) -> bool {
        blob == self.blob && (self.start..=self.start + u64::from(self.bytes.length())).contains(&offset)
    }

    /// False if the bytes are not all here.
    fn copy(&self, blob: BlobId, offset: u64, into: &mut [u8]) -> bool {
        let end = offset.saturating_add(into.len() as u64);
        let held = blob.0 == self.blob.0 && offset >= self.start && end - self.start <= u64::from(self.bytes.length());
        if held {
            self.bytes.subarray((offset - self.start) as u32, (end - self.start) as u32).copy_to(into);
        }
        held
    }
}

impl BlobStore {
    /// `prefetched` is what the job wants of its blob.
    pub fn for_job(job: &Job, blob: Blob, prefetched: Option<Uint8Array>) -> Self {
        let prefetched = prefetched.map(|bytes| Stretch { blob: job.blob, start: job.wants.start, bytes });
        Self { prefetched, blobs: HashMap::from([(job.blob.0, blob)]).into(), ..Self::default() }
    }

    /// Returns its size.
    pub fn insert(&self, id: BlobId, blob: Blob) -> u64 {
        let size = blob.size() as u64;
        self.blobs.borrow_mut().insert(id.0, blob);
        size
    }

    pub fn take_kept(&self) -> Vec<(BlobId, Blob)> {
        self.newly_kept.take()
    }

    fn fetch(&self, id: BlobId, start: u64, length: u64) -> Result<Stretch, JsValue> {
        let blobs = self.blobs.borrow();
        let blob = blobs.get(&id.0).ok_or_else(|| js_sys::Error::new("it is not open"))?;
        let bytes =
            FileReaderSync::new()?.read_as_array_buffer(&slice(blob, &(start..start.saturating_add(length)))?)?;
        Ok(Stretch { blob: id, start, bytes: Uint8Array::new(&bytes) })
    }
}

impl Store for BlobStore {
    fn read_at(&self, blob: BlobId, offset: u64, into: &mut [u8]) -> io::Result<()> {
        let mut last_read = self.last_read.borrow_mut();
        if into.is_empty() || self.prefetched.iter().chain(&*last_read).any(|held| held.copy(blob, offset, into)) {
            return Ok(());
        }
        let followed = last_read.take().filter(|last| last.leads_to(blob, offset));
        let ahead =
            followed.map_or(0, |last| 2 * u64::from(last.bytes.length())).clamp(SMALLEST_READ, LONGEST_READ_AHEAD);
        let fetched = self.fetch(blob, offset, ahead.max(into.len() as u64)).map_err(|error| {
            let cause = crate::web::describe(&error);
            io::Error::other(format!("the browser cannot read it; if it has moved or changed, add it again ({cause})"))
        })?;
        if last_read.insert(fetched).copy(blob, offset, into) {
            Ok(())
        } else {
            Err(io::ErrorKind::UnexpectedEof.into())
        }
    }

    fn keep(&self, bytes: &mut dyn Read) -> io::Result<(BlobId, u64)> {
        let refused =
            |error| io::Error::other(format!("the browser has no room for it ({})", crate::web::describe(&error)));
        let (parts, mut chunk) = (Array::new(), Vec::new());
        while bytes.take(KEPT_CHUNK).read_to_end(&mut chunk)? > 0 {
            let part = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(&chunk[..]))).map_err(refused)?;
            parts.push(&part);
            chunk.clear();
        }
        let blob = Blob::new_with_blob_sequence(&parts).map_err(refused)?;
        let id = BlobId(FIRST_KEPT_ID + self.kept_count.get());
        self.kept_count.update(|count| count + 1);
        self.newly_kept.borrow_mut().push((id, blob.clone()));
        Ok((id, self.insert(id, blob)))
    }
}
