//! Files in memory, read on one thread. The fuzzer uses this too.

use std::cell::RefCell;
use std::io::{self, Read};

use abreast::engine::{self, Engine};
use abreast::files::{BlobId, Dropped, Store};

#[derive(Default)]
pub struct Memory(pub RefCell<Vec<Vec<u8>>>);

impl Store for Memory {
    fn read_at(&self, blob: BlobId, offset: u64, into: &mut [u8]) -> io::Result<()> {
        self.0.borrow()[blob.0 as usize].get(offset as usize..).unwrap_or_default().read_exact(into)
    }

    fn keep(&self, bytes: &mut dyn Read) -> io::Result<(BlobId, u64)> {
        let mut blob = Vec::new();
        let size = bytes.read_to_end(&mut blob)?;
        self.0.borrow_mut().push(blob);
        Ok((BlobId(self.0.borrow().len() as u32 - 1), size as u64))
    }
}

impl Memory {
    pub fn dropped(&self, path: &str, mut bytes: &[u8]) -> Dropped {
        let (blob, size) = self.keep(&mut bytes).unwrap();
        Dropped { path: path.to_owned(), size, blob }
    }

    /// Does the jobs that are waiting, but not those that they bring up. False if there were none.
    pub fn work(&self, engine: &mut Engine) -> bool {
        let jobs = engine.take_jobs();
        jobs.iter().for_each(|job| engine.finish(job.id, engine::work(self, &job.payload)));
        !jobs.is_empty()
    }
}
