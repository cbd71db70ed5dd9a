//! `--output`: the tables for notebooks, written whole or not at all, and never over an input.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::engine::{Engine, Export};
use crate::export::evalmetry::Output;
use crate::report::address::Address;

/// Fails if a file that would be replaced is among those that are read.
pub fn check(folder: &Path, inputs: &[PathBuf]) -> Result<(), String> {
    let inputs: Vec<PathBuf> = inputs.iter().filter_map(|path| fs::canonicalize(path).ok()).collect();
    let is_input =
        |path: &PathBuf| fs::canonicalize(path).is_ok_and(|real| inputs.iter().any(|input| real.starts_with(input)));
    match Output::ALL.iter().map(|output| folder.join(output.name())).find(is_input) {
        Some(path) => Err(format!(
            "{} is among the inputs, and is not replaced. Give an --output folder outside them.",
            path.display()
        )),
        None => Ok(()),
    }
}

/// All five are written, even when empty, so that none is left over from an earlier report.
pub fn write(engine: &mut Engine, address: &Address, folder: &Path) -> Result<(), String> {
    let mut write_all = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let mut written = Vec::new();
        for output in Output::ALL {
            // Opened like any file, so that it gets the usual permissions and not a temporary file's.
            let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
            file.write_all(&engine.export(address, Export::Table(output)).bytes)?;
            file.as_file().sync_all()?;
            written.push((file, folder.join(output.name())));
        }
        written.into_iter().try_for_each(|(file, path)| file.persist(path).map(drop).map_err(|failure| failure.error))
    };
    write_all().map_err(|error| format!("{} cannot be written to: {error}.", folder.display()))
}
