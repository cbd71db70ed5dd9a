//! One read-only tree over dropped folders and archives, read by byte range.

mod archive;
pub mod cells;
pub mod json;
mod json_extent;
pub mod json_stream;
pub mod lines;
pub mod parquet;
mod source;
mod tree;

use std::io::{self, Read};

use serde::{Deserialize, Serialize};

pub use source::Source;
pub use tree::{File, FileId, Tree, file_name, folder_of, join};

/// Where the bytes are: the browser's blobs, or the file system.
pub trait Store {
    /// Fills all of `into`, or fails.
    fn read_at(&self, blob: BlobId, offset: u64, into: &mut [u8]) -> io::Result<()>;

    /// Keeps an unpacked archive outside of memory, so that it can be read by range. Returns its size too.
    fn keep(&self, bytes: &mut dyn Read) -> io::Result<(BlobId, u64)>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BlobId(pub u32);

/// A file as it was handed to us. The path starts with the name of the dropped folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dropped {
    pub path: String,
    pub size: u64,
    pub blob: BlobId,
}

impl Dropped {
    /// The size of a file that is still being opened. No job gets the file before `Tree::opened` has its size.
    pub const UNOPENED: u64 = u64::MAX;

    /// Whether a drop can be planned before this file is open. Browsers take their time over each file, and Parquet
    /// shards come by the thousand and are known by their paths alone.
    pub fn may_open_late(path: &str) -> bool {
        path.contains('/') && path.ends_with(".parquet")
    }

    /// Whether such a file can wait until the workers are idle. evalmetry's `steps/` only give a lens its titles.
    pub fn may_open_last(path: &str) -> bool {
        file_name(folder_of(path)) == "steps"
    }
}

/// What is wrong with a file, as a sentence for the person who dropped it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct Damage(pub String);

pub type Result<T> = std::result::Result<T, Damage>;

impl Damage {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl From<io::Error> for Damage {
    fn from(error: io::Error) -> Self {
        match error.downcast::<Self>() {
            Ok(damage) => damage,
            Err(error) => Self(format!("It could not be read ({error}). Copy it again from its source.")),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Problem {
    pub path: String,
    pub message: String,
}

impl Problem {
    pub fn new(path: &str, message: impl ToString) -> Self {
        Self { path: path.to_owned(), message: message.to_string() }
    }
}

/// The most that is held in memory at once: one JSON document, line or Parquet column.
pub const LARGEST_PIECE: u64 = 512 << 20;

/// Several times what a browser's memory holds.
const MOST_ROWS: u64 = 50_000_000;

/// Refuses a table of this many rows, if they are too many.
pub fn check_rows(rows: u64) -> Result<()> {
    if rows <= MOST_ROWS {
        return Ok(());
    }
    Err(Damage(format!("It is over the limit of {} million rows. Split it by benchmark.", MOST_ROWS / 1_000_000)))
}

pub fn too_large(what: &str) -> Damage {
    Damage(format!("{what} is over the limit of {} MiB.", LARGEST_PIECE >> 20))
}
