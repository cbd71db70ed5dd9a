//! The files that were dropped, by path, with archives opened into folders.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::source::Packing;
use super::{BlobId, Dropped, Problem, Store, archive};

pub(super) const MOST_FILES: usize = 2_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(pub u32);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct File {
    pub id: FileId,
    pub path: String,
    /// Unpacked.
    pub size: u64,
    pub blob: BlobId,
    /// The bytes of the blob that hold the file.
    pub stored: Range<u64>,
    pub(super) packing: Packing,
}

impl File {
    /// A file that is a whole blob. It gets its id when it enters the tree.
    pub(super) fn whole(path: String, blob: BlobId, size: u64) -> Self {
        Self { id: FileId(0), path, size, blob, stored: 0..size, packing: Packing::Plain }
    }

    pub fn name(&self) -> &str {
        file_name(&self.path)
    }

    pub fn folder(&self) -> &str {
        folder_of(&self.path)
    }

    /// The name without its last extension.
    pub fn stem(&self) -> &str {
        self.name().rsplit_once('.').map_or(self.name(), |(stem, _)| stem)
    }

    /// In any letter case. Extensions are given in lower case, without the first dot.
    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        extensions.iter().any(|extension| {
            let (stem, end) = self.path.as_bytes().split_at(self.path.len().saturating_sub(extension.len()));
            stem.ends_with(b".") && end.eq_ignore_ascii_case(extension.as_bytes())
        })
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Empty for a file that was dropped by itself.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

#[derive(Default)]
pub struct Tree {
    files: Vec<File>,
    by_path: BTreeMap<String, FileId>,
    drops: usize,
    unopened: BTreeMap<u32, FileId>,
    /// Something was made without a file that was not open yet.
    missed: Cell<bool>,
    /// Archives and members that could not be opened.
    pub problems: Vec<Problem>,
}

impl Tree {
    pub fn add(&mut self, store: &dyn Store, dropped: Vec<Dropped>) {
        self.drops += 1;
        let mut files = Vec::new();
        for Dropped { path, size, blob } in dropped {
            archive::unpack(store, File::whole(path, blob, size), &mut files, &mut self.problems);
        }
        if self.files.len() + files.len() > MOST_FILES {
            let message = format!("This drop goes past the limit of {MOST_FILES} files. Drop fewer folders.");
            self.problems.extend(files.first().map(|file| Problem::new(file.folder(), message)));
            return;
        }
        // Two folders called `results` are not one folder. Runs that really are the same are told apart later.
        let clashes = files.iter().any(|file| self.by_path.contains_key(&file.path));
        for mut file in files {
            if clashes {
                file.path = format!("drop {}/{}", self.drops, file.path);
            }
            file.id = FileId(self.files.len() as u32);
            // Of an archive's members with one name, the last counts.
            self.by_path.insert(file.path.clone(), file.id);
            if file.size == Dropped::UNOPENED {
                self.unopened.insert(file.blob.0, file.id);
            }
            self.files.push(file);
        }
    }

    /// True if what was made without a file is now to be made again.
    pub fn opened(&mut self, blob: BlobId, size: u64) -> bool {
        if let Some(id) = self.unopened.remove(&blob.0) {
            let file = &mut self.files[id.0 as usize];
            (file.size, file.stored) = (size, 0..size);
        }
        self.unopened.is_empty() && self.missed.take()
    }

    /// Like `at`, for a file that is read at once, outside a job.
    pub fn open_at(&self, path: &str) -> Option<&File> {
        let file = self.at(path)?;
        let is_open = file.size != Dropped::UNOPENED;
        self.missed.update(|missed| missed || !is_open);
        is_open.then_some(file)
    }

    pub fn misses_a_file(&self) -> bool {
        self.missed.get()
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    pub fn at(&self, path: &str) -> Option<&File> {
        self.by_path.get(path).map(|&id| self.file(id))
    }

    /// The file called `name` in the folder of `file`.
    pub fn beside(&self, file: &File, name: &str) -> Option<&File> {
        self.at(&join(file.folder(), name))
    }

    /// Every file at any depth below `folder`, in path order. The empty folder is the whole tree.
    pub fn under(&self, folder: &str) -> impl Iterator<Item = &File> + use<'_> {
        let prefix = join(folder, "");
        let from_prefix = self.by_path.range(prefix.clone()..);
        from_prefix.take_while(move |(path, _)| path.starts_with(&prefix)).map(|(_, &id)| self.file(id))
    }

    pub fn is_empty(&self) -> bool {
        self.drops == 0
    }
}
