//! What the tests share: finding fixtures, reading them as the command line does, and editing copies of them.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use abreast::engine::{Engine, Export};
use abreast::report::address::Address;
use serde_json::Value;
use tempfile::TempDir;

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(path)
}

/// A folder of the whole corpus, which holds other people's files and is there only if `ABREAST_CORPUS` names it.
pub fn corpus(path: &str) -> Option<PathBuf> {
    Some(Path::new(&std::env::var_os("ABREAST_CORPUS")?).join(path))
}

pub fn engine(paths: &[impl AsRef<Path>]) -> Engine {
    abreast::cli::read(&paths.iter().map(|path| path.as_ref().to_owned()).collect::<Vec<_>>(), Some(2)).unwrap()
}

/// The JSON report for an address such as `baseline=gpt2&metric=acc`.
pub fn json(engine: &mut Engine, address: &str) -> Value {
    serde_json::from_slice(&engine.export(&Address::parse(address), Export::Json).unwrap().bytes).unwrap()
}

pub fn report(paths: &[impl AsRef<Path>], address: &str) -> Value {
    json(&mut engine(paths), address)
}

/// The exit code, standard output and standard error of the real program.
pub fn abreast(command: &str, paths: &[impl AsRef<Path>], options: &[&str]) -> (i32, String, String) {
    let paths = paths.iter().map(AsRef::as_ref);
    let output = Command::new(env!("CARGO_BIN_EXE_abreast")).arg(command).args(paths).args(options).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

/// The one element whose `field` is `wanted`.
#[track_caller]
pub fn with<'a>(values: &'a Value, field: &str, wanted: &str) -> &'a Value {
    let found: Vec<_> = list(values).iter().filter(|value| value[field] == wanted).collect();
    assert_eq!(
        found.len(),
        1,
        "{field} {wanted} among {:?}",
        list(values).iter().map(|value| &value[field]).collect::<Vec<_>>()
    );
    found[0]
}

#[track_caller]
pub fn assert_close(ours: &Value, expected: f64, tolerance: f64) {
    let close = ours.as_f64().is_some_and(|ours| (ours - expected).abs() <= tolerance * expected.abs().max(1.0));
    assert!(close, "{ours} is not {expected}");
}

#[track_caller]
pub fn assert_mentions(value: &impl ToString, words: &str) {
    let text = value.to_string();
    assert!(text.contains(words), "no {words:?} in {text}");
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

pub fn read_csv(path: &Path) -> Vec<HashMap<String, String>> {
    csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect()
}

/// The files under `root`, by their paths from its parent.
pub fn files(root: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let entries = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().map(Result::unwrap);
    let paths = entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    paths.map(move |path| (path.strip_prefix(root.parent().unwrap()).unwrap().to_str().unwrap().to_owned(), path))
}

/// A folder that is removed after the test.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    /// Copies a file or a folder, and calls the copy `name`.
    pub fn copy(&self, from: &Path, name: &str) -> PathBuf {
        for (path, file) in files(from) {
            self.write(&path.replacen(from.file_name().unwrap().to_str().unwrap(), name, 1), fs::read(file).unwrap());
        }
        self.path(name)
    }

    /// Packs a file or a folder as a deflated zip.
    pub fn zip(&self, from: &Path, name: &str) -> PathBuf {
        let mut archive = zip::ZipWriter::new(fs::File::create(self.path(name)).unwrap());
        for (path, file) in files(from) {
            let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::DEFLATE);
            archive.start_file(path, options).unwrap();
            archive.write_all(&fs::read(file).unwrap()).unwrap();
        }
        archive.finish().unwrap();
        self.path(name)
    }
}

pub fn edit_json(path: &Path, edit: impl FnOnce(&mut Value)) {
    let mut value = read_json(path);
    edit(&mut value);
    fs::write(path, value.to_string()).unwrap();
}

/// Edits the records of a JSON Lines file.
pub fn edit_lines(path: &Path, edit: impl FnOnce(&mut Vec<Value>)) {
    let mut records: Vec<Value> =
        fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    edit(&mut records);
    fs::write(path, records.iter().map(|record| format!("{record}\n")).collect::<String>()).unwrap();
}
