//! The file system as a store.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::SystemTime;

use itertools::Itertools;
use walkdir::WalkDir;

use crate::files::{BlobId, Damage, Dropped, Problem, Store};

#[derive(Clone, Default)]
pub struct Disk(Arc<RwLock<Vec<Blob>>>);

enum Blob {
    /// Opened for each read, since there can be more files than a process may hold open.
    /// The time is that of its last change, when it was listed.
    Path(PathBuf, Option<SystemTime>),
    /// A temporary file without a name, which the system removes however the program ends.
    Unpacked(Mutex<fs::File>),
}

impl Disk {
    fn register(&self, blob: Blob) -> BlobId {
        let mut blobs = self.0.write().unwrap_or_else(PoisonError::into_inner);
        blobs.push(blob);
        BlobId(blobs.len() as u32 - 1)
    }

    /// Every file under the paths, named as if the paths had been dropped on the page, and the entries that cannot be opened.
    pub fn gather(&self, paths: &[PathBuf]) -> Result<(Vec<Dropped>, Vec<Problem>), String> {
        let real = paths
            .iter()
            .map(|path| fs::canonicalize(path).map(|real| (path, real)).map_err(|error| cannot_read(path, &error)));
        let real: Vec<_> = real.collect::<Result<_, _>>()?;
        let inside_another = |own: &Path| real.iter().any(|(_, other)| other != own && own.starts_with(other));
        let roots = real.iter().filter(|(_, real)| !inside_another(real)).unique_by(|(_, real)| real).collect_vec();
        // A link is called what the user called it; `.` and `..` are called what they stand for.
        let spelt = |(given, real): &(&PathBuf, PathBuf)| {
            std::path::absolute(given)
                .ok()
                .filter(|path| path.components().all(|part| part != Component::ParentDir))
                .unwrap_or(real.clone())
        };
        let (mut dropped, mut problems) = (Vec::new(), Vec::new());
        for ((root, _), name) in roots.iter().zip(distinct_names(&roots.iter().map(|root| spelt(root)).collect_vec())) {
            let named = |path: &Path| {
                let below = path.strip_prefix(root).unwrap_or(path).iter().map(|part| part.to_string_lossy());
                std::iter::once(name.as_str().into()).chain(below).join("/")
            };
            for entry in WalkDir::new(root).follow_links(true).sort_by_file_name() {
                match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
                    Ok((metadata, path)) if metadata.is_file() => dropped.push(Dropped {
                        path: named(&path),
                        size: metadata.len(),
                        blob: self.register(Blob::Path(path, metadata.modified().ok())),
                    }),
                    Ok(_) => {}
                    // Without a cause it is a link back up the tree, which holds nothing that is not read anyway.
                    Err(error) => problems.extend(error.io_error().map(|cause| {
                        let message =
                            format!("It cannot be opened: {cause}. Restore it, or remove it if it is a dead link.");
                        Problem::new(&named(error.path().unwrap_or(root)), message)
                    })),
                }
            }
        }
        Ok((dropped, problems))
    }
}

pub fn cannot_read(path: &Path, error: &io::Error) -> String {
    format!("{} cannot be read: {error}.", path.display())
}

/// The last part of each path, with as many parts before it as it takes to tell them apart.
fn distinct_names(paths: &[PathBuf]) -> Vec<String> {
    let parts = |path: &PathBuf| {
        path.components()
            .filter(|part| matches!(part, Component::Normal(_)))
            .map(|part| part.as_os_str().to_string_lossy().into_owned())
            .collect_vec()
    };
    let paths = paths.iter().map(parts).collect_vec();
    let tails =
        |depth: usize| paths.iter().map(|parts| parts[parts.len().saturating_sub(depth)..].join("/")).collect_vec();
    let deepest = paths.iter().map(Vec::len).max().unwrap_or(1);
    (1..deepest)
        .map(tails)
        .find(|names| names.iter().collect::<HashSet<_>>().len() == names.len())
        .unwrap_or_else(|| tails(deepest))
}

impl Store for Disk {
    fn read_at(&self, blob: BlobId, offset: u64, into: &mut [u8]) -> io::Result<()> {
        let mut read = |mut file: &fs::File| file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(into));
        match &self.0.read().unwrap_or_else(PoisonError::into_inner)[blob.0 as usize] {
            Blob::Path(path, changed) => {
                let file = fs::File::open(path)?;
                let outcome = read(&file);
                // Parts of two versions of a file would make a run that never was. Browsers refuse this too.
                if file.metadata()?.modified().ok() != *changed {
                    return Err(io::Error::other(Damage::new(
                        "It changed while it was being read. Try again once it is written.",
                    )));
                }
                outcome
            }
            Blob::Unpacked(file) => read(&file.lock().unwrap_or_else(PoisonError::into_inner)),
        }
    }

    fn keep(&self, bytes: &mut dyn Read) -> io::Result<(BlobId, u64)> {
        let mut file = tempfile::tempfile()?;
        let size = io::copy(bytes, &mut file)?;
        Ok((self.register(Blob::Unpacked(Mutex::new(file))), size))
    }
}
