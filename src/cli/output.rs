//! `--output`: files, written whole or not at all, and never over an input.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Fails if something is in a file's place that must not be replaced: an input, or anything but a plain file.
pub fn check(files: impl IntoIterator<Item = PathBuf>, inputs: &[PathBuf]) -> Result<(), String> {
    let existing: Vec<_> =
        files.into_iter().filter_map(|path| Some((fs::symlink_metadata(&path).ok()?, path))).collect();
    if existing.is_empty() {
        return Ok(());
    }
    // A link within an input leads to further inputs.
    let entries = inputs.iter().flat_map(|input| WalkDir::new(input).follow_links(true)).flatten();
    let starts = entries.filter(|entry| entry.depth() == 0 || entry.path_is_symlink());
    let starts: Vec<PathBuf> = starts.filter_map(|entry| fs::canonicalize(entry.path()).ok()).collect();
    for (metadata, path) in existing {
        if fs::canonicalize(&path).is_ok_and(|real| starts.iter().any(|start| real.starts_with(start))) {
            let path = path.display();
            return Err(format!("{path} is among the inputs, and is not replaced. Give an --output outside them."));
        } else if !metadata.is_file() {
            let path = path.display();
            return Err(format!("{path} is a folder, a link or a device, and is not replaced. Give another --output."));
        }
    }
    Ok(())
}

/// No file is replaced until all are written.
pub fn write(files: &[(PathBuf, Vec<u8>)]) -> Result<(), String> {
    let failed = |path: &Path, error: io::Error| format!("{} cannot be written: {error}.", path.display());
    let prepare = |path: &Path, bytes: &[u8]| {
        let folder = path.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder)?;
        // Opened like any file, so that it gets the usual permissions and not a temporary file's.
        let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_all().map(|()| file)
    };
    let written: Vec<_> = files
        .iter()
        .map(|(path, bytes)| prepare(path, bytes).map_err(|error| failed(path, error)))
        .collect::<Result<_, _>>()?;
    written
        .into_iter()
        .zip(files)
        .try_for_each(|(file, (path, _))| file.persist(path).map(drop).map_err(|failure| failed(path, failure.error)))
}
