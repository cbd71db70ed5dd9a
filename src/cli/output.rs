//! `--output`: files, written whole or not at all, and never over an input.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Fails if a file that would be replaced is among those that are read.
pub fn check(files: impl IntoIterator<Item = PathBuf>, inputs: &[PathBuf]) -> Result<(), String> {
    let inputs: Vec<PathBuf> = inputs.iter().filter_map(|path| fs::canonicalize(path).ok()).collect();
    let is_input =
        |path: &PathBuf| fs::canonicalize(path).is_ok_and(|real| inputs.iter().any(|input| real.starts_with(input)));
    match files.into_iter().find(is_input) {
        Some(path) => {
            Err(format!("{} is among the inputs, and is not replaced. Give an --output outside them.", path.display()))
        }
        None => Ok(()),
    }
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
