//! Lists the members of archives, so that the tree can treat an archive as a folder.

use std::io::BufReader;

use zip::CompressionMethod;

use super::source::{Compression, Packing};
use super::{Damage, File, Problem, Result, Source, Store, file_name};

const DEEPEST_NESTING: usize = 4;
/// Text packs about tenfold and deflate cannot pass 1,032; far beyond that, a large member is a bomb.
const GREATEST_EXPANSION: u64 = 2_000;
const ALWAYS_ALLOWED: u64 = 64 << 20;

/// Adds `file` to `files`, or its members if it is an archive.
pub(super) fn unpack(store: &dyn Store, file: File, files: &mut Vec<File>, problems: &mut Vec<Problem>) {
    let mut waiting = vec![(file, 0)];
    while let Some((file, depth)) = waiting.pop() {
        if is_clutter(&file.path) {
            continue;
        }
        match members(store, &file, depth, problems) {
            Ok(None) => files.push(file),
            Ok(Some(members)) => waiting.extend(members.into_iter().rev().map(|member| (member, depth + 1))),
            Err(damage) => problems.push(Problem::new(&file.path, Source::new(store, &file).explain(damage))),
        }
    }
}

/// What macOS and Windows add to folders and zips. `._x.json` looks like data and is none.
fn is_clutter(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with("._")
        || [".DS_Store", "Thumbs.db"].contains(&name)
        || path.split('/').any(|part| part == "__MACOSX")
}

fn members(store: &dyn Store, file: &File, depth: usize, problems: &mut Vec<Problem>) -> Result<Option<Vec<File>>> {
    if !file.has_extension(&["zip"]) {
        return Ok(None);
    }
    if depth >= DEEPEST_NESTING {
        return Err(Damage(format!("Archives are opened {DEEPEST_NESTING} deep at most. Unpack it first.")));
    }
    zip_members(store, &seekable(store, file)?, problems).map(Some)
}

/// The same file where it can be read by range.
fn seekable(store: &dyn Store, file: &File) -> Result<File> {
    if file.is_seekable() {
        return Ok(file.clone());
    }
    let (blob, size) = store.keep(&mut Source::new(store, file).stream()?)?;
    Ok(File::whole(file.path.clone(), blob, size))
}

fn zip_members(store: &dyn Store, file: &File, problems: &mut Vec<Problem>) -> Result<Vec<File>> {
    let bytes = BufReader::with_capacity(256 << 10, Source::new(store, file).stored_bytes());
    let archive = zip::ZipArchive::new(bytes).map_err(broken_zip)?;
    let mut members = Vec::new();
    let mut refused = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index).map_err(broken_zip)?;
        if !entry.is_file() {
            continue;
        }
        let name = entry.name().map_err(broken_zip)?;
        let parts = name.split(['/', '\\']).filter(|part| !["", "."].contains(part));
        let path = parts.fold(file.path.clone(), |path, part| format!("{path}/{part}"));
        let compression = match entry.compression() {
            _ if entry.encrypted() => Err("is encrypted. Unpack it with its password and drop the folder".to_owned()),
            _ if entry.size() > ALWAYS_ALLOWED.max(entry.compressed_size().saturating_mul(GREATEST_EXPANSION)) => {
                Err(format!("would unpack to over {GREATEST_EXPANSION} times its size, which is past the limit"))
            }
            CompressionMethod::STORE => Ok(Compression::None),
            CompressionMethod::DEFLATE => Ok(Compression::Deflate),
            CompressionMethod::ZSTD => Ok(Compression::Zstd),
            _ => Err("is packed with neither deflate nor zstd. Unpack it and drop the folder".to_owned()),
        };
        match compression {
            Ok(compression) => {
                let start = file.stored.start.saturating_add(entry.header_start()).min(file.stored.end);
                let packed = entry.compressed_size();
                // The local header's own length is known only once it is read; this is enough for nearly all.
                let end = start.saturating_add(packed).saturating_add(name.len() as u64 + 256).min(file.stored.end);
                let packing = Packing::Zipped { compression, packed, crc: entry.crc32() };
                members.push(File { path, size: entry.size(), stored: start..end, packing, ..file.clone() });
            }
            Err(reason) => refused.push((name.into_owned(), reason)),
        }
    }
    if let Some(((name, reason), others)) = refused.split_first() {
        let others = if others.is_empty() { String::new() } else { format!(" {} more were left out.", others.len()) };
        problems.push(Problem::new(&file.path, format!("Its file {name} {reason}.{others}")));
    }
    Ok(members)
}

fn broken_zip(error: zip::result::ZipError) -> Damage {
    Damage(format!("It is not a whole zip archive ({error}). It may be cut short: download or pack it again."))
}
