//! Lists the members of archives, so that the tree can treat an archive as a folder.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, BufReader, Read};

use zip::CompressionMethod;

use super::source::{Compression, Packing};
use super::tree::MOST_FILES;
use super::{Damage, File, Problem, Result, Source, Store, file_name};

const DEEPEST_NESTING: usize = 4;
/// Text packs about tenfold and deflate cannot pass 1,032; far beyond that, a large member is a bomb.
const GREATEST_EXPANSION: u64 = 2_000;
/// Lower, because a stream is not read in place but written out.
const GREATEST_STREAM_EXPANSION: u64 = 500;
const ALWAYS_ALLOWED: u64 = 64 << 20;
/// What a member is taken to weigh at least, so that empty ones cannot multiply without end.
const LEAST_MEMBER: u64 = 1 << 10;
const TAR_BLOCK: u64 = 512;
/// Documents that happen to be packed, and have readers of their own.
const DOCUMENTS: [&str; 5] = ["xlsx", "xlsm", "xlsb", "ods", "abreast"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Zip,
    Tar,
    Gzip,
    Zstd,
}

impl Kind {
    /// The first bytes decide, since browsers and CI services rename and unpack what they hand over. Inside a folder
    /// only files that are named like archives are looked at.
    fn of(source: &Source) -> Result<Option<Self>> {
        let file = source.file;
        let names: [(_, &[_]); 4] = [
            (Self::Zip, &["zip", "eval"]),
            (Self::Tar, &["tar"]),
            (Self::Gzip, &["gz", "tgz"]),
            (Self::Zstd, &["zst", "tzst"]),
        ];
        let named = names.into_iter().find(|(_, extensions)| file.has_extension(extensions)).map(|(kind, _)| kind);
        if named.is_none() && (!file.folder().is_empty() || file.has_extension(&DOCUMENTS)) {
            return Ok(None);
        }
        Ok(Self::by_content(source)?.or(named))
    }

    fn by_content(source: &Source) -> Result<Option<Self>> {
        Ok(match source.bytes(0..source.file.size.min(263))?.as_slice() {
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Zstd),
            head if matches!(head.get(257..), Some(b"ustar\0" | b"ustar ")) => Some(Self::Tar),
            _ => None,
        })
    }
}

/// Adds `file` to `files`, or its members if it is an archive.
pub(super) fn unpack(store: &dyn Store, file: File, files: &mut Vec<File>, problems: &mut Vec<Problem>) {
    let mut unpacker = Unpacker { store, problems, allowance: allowed(file.size, GREATEST_EXPANSION) };
    let mut waiting = vec![(file, 0)];
    while let Some((file, depth)) = waiting.pop() {
        if is_clutter(&file.path) {
            continue;
        }
        match unpacker.members(&file, depth) {
            Ok(None) => files.push(file),
            Ok(Some(members)) => waiting.extend(members.into_iter().rev().map(|member| (member, depth + 1))),
            Err(damage) => unpacker.problems.push(Problem::new(&file.path, Source::new(store, &file).explain(damage))),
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

fn allowed(packed: u64, expansion: u64) -> u64 {
    ALWAYS_ALLOWED.max(packed.saturating_mul(expansion))
}

fn past_the_limit(expansion: u64) -> String {
    format!("would unpack to over {expansion} times its size, which is past the limit. Unpack it and drop the folder")
}

fn member_path(archive: &File, name: &str) -> String {
    let parts = name.split(['/', '\\']).filter(|part| !["", "."].contains(part));
    parts.fold(archive.path.clone(), |path, part| path + "/" + part)
}

/// Opens one dropped file, and the archives within it.
struct Unpacker<'a> {
    store: &'a dyn Store,
    problems: &'a mut Vec<Problem>,
    /// The bytes that may still come out of it. Nested or overlapping members can each be modest and still be a bomb.
    allowance: u64,
}

impl Unpacker<'_> {
    fn members(&mut self, file: &File, depth: usize) -> Result<Option<Vec<File>>> {
        Kind::of(&Source::new(self.store, file))?.map(|kind| self.open(file, kind, depth)).transpose()
    }

    // Out of the loop over all files, which a browser would otherwise spend long on optimising.
    #[inline(never)]
    fn open(&mut self, file: &File, kind: Kind, depth: usize) -> Result<Vec<File>> {
        if depth >= DEEPEST_NESTING {
            return Err(Damage(format!("Archives are opened {DEEPEST_NESTING} deep at most. Unpack it first.")));
        }
        match kind {
            Kind::Zip => self.zip_members(&self.seekable(file)?),
            Kind::Tar => self.tar_members(&self.seekable(file)?),
            Kind::Gzip | Kind::Zstd => self.stream_members(file, kind),
        }
    }

    /// The same file where it can be read by range.
    fn seekable(&self, file: &File) -> Result<File> {
        if file.is_seekable() {
            return Ok(file.clone());
        }
        let (blob, size) = self.store.keep(&mut Source::new(self.store, file).stream()?)?;
        Ok(File::whole(file.path.clone(), blob, size))
    }

    /// False if the allowance does not cover it.
    fn spend(&mut self, size: u64) -> bool {
        self.allowance.checked_sub(size.max(LEAST_MEMBER)).map(|left| self.allowance = left).is_some()
    }

    /// The members of a packed tar, or the one file that the stream holds.
    fn stream_members(&mut self, file: &File, kind: Kind) -> Result<Vec<File>> {
        let taken = Cell::new(0);
        let packed = Counted { bytes: Source::new(self.store, file).stream()?, count: &taken };
        let unpacked: Box<dyn Read> = match kind {
            Kind::Gzip => Box::new(flate2::read::MultiGzDecoder::new(packed)),
            _ => Box::new(zstd::Decoder::new(packed)?),
        };
        let (blob, size) =
            self.store.keep(&mut Guarded { unpacked, taken: &taken, given: 0, allowance: &mut self.allowance })?;
        let whole = File::whole(file.path.clone(), blob, size);
        if Kind::by_content(&Source::new(self.store, &whole))? == Some(Kind::Tar) {
            return self.tar_members(&whole);
        }
        let inner = file.path.rsplit_once('.').filter(|_| file.has_extension(&["gz", "tgz", "zst", "tzst"]));
        Ok(vec![File { path: inner.map_or(file.path.as_str(), |(inner, _)| inner).to_owned(), ..whole }])
    }

    fn tar_members(&mut self, file: &File) -> Result<Vec<File>> {
        let mut archive = tar::Archive::new(Source::new(self.store, file).stored_bytes());
        let mut members: Vec<File> = Vec::new();
        let mut places: HashMap<String, usize> = HashMap::new();
        let mut end = 0;
        // The library's messages quote the bytes that it stumbled on.
        let broken = |_| not_whole("tar archive");
        for entry in archive.entries_with_seek().map_err(broken)? {
            let entry = entry.map_err(broken)?;
            let path_of = |name: &[u8]| member_path(file, &String::from_utf8_lossy(name));
            let (path, size) = (path_of(&entry.path_bytes()), entry.size());
            let start = file.stored.start.saturating_add(entry.raw_file_position());
            end = entry.raw_file_position().saturating_add(size);
            if !self.spend(0) {
                return Err(Damage(format!("It {}.", past_the_limit(GREATEST_EXPANSION))));
            }
            within_limit(members.len())?;
            match entry.header().entry_type() {
                tar::EntryType::Regular if start.saturating_add(size) > file.stored.end => {
                    return Err(not_whole("tar archive"));
                }
                tar::EntryType::Regular => {
                    places.insert(path.clone(), members.len());
                    members.push(File { path, size, stored: start..start + size, ..file.clone() })
                }
                // Of files that are hard links to one another, tar holds the bytes once.
                tar::EntryType::Link => {
                    let target = path_of(&entry.link_name_bytes().unwrap_or_default());
                    if let Some(&place) = places.get(&target) {
                        places.insert(path.clone(), place);
                        members.push(File { path, ..members[place].clone() });
                    }
                }
                tar::EntryType::GNUSparse => {
                    // Its size counts the holes, which take no room.
                    end = entry.raw_file_position();
                    let message = "It is packed as a sparse file. Unpack its archive and drop the folder.";
                    self.problems.push(Problem::new(&path, message));
                }
                _ => {}
            }
        }
        // Only its closing block of zeros tells a whole archive from one that is cut between two members.
        if file.size.saturating_sub(end) < TAR_BLOCK { Err(not_whole("tar archive")) } else { Ok(members) }
    }

    fn zip_members(&mut self, file: &File) -> Result<Vec<File>> {
        let broken = |error: zip::result::ZipError| not_whole(&format!("zip archive ({error})"));
        let bytes = BufReader::with_capacity(256 << 10, Source::new(self.store, file).stored_bytes());
        let archive = zip::ZipArchive::new(bytes).map_err(broken)?;
        let mut members = Vec::new();
        let mut refused = Vec::new();
        within_limit(archive.len())?;
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index).map_err(broken)?;
            if !entry.is_file() {
                continue;
            }
            let name = entry.name().map_err(broken)?;
            let (size, packed) = (entry.size(), entry.compressed_size());
            let compression = match entry.compression() {
                _ if entry.encrypted() => {
                    Err("is encrypted. Unpack it with its password and drop the folder".to_owned())
                }
                _ if size > allowed(packed, GREATEST_EXPANSION) || !self.spend(size) => {
                    Err(past_the_limit(GREATEST_EXPANSION))
                }
                CompressionMethod::STORE => Ok(Compression::None),
                CompressionMethod::DEFLATE => Ok(Compression::Deflate),
                CompressionMethod::ZSTD => Ok(Compression::Zstd),
                _ => Err("is packed with neither deflate nor zstd. Unpack it and drop the folder".to_owned()),
            };
            match compression {
                Ok(compression) => {
                    let start = file.stored.start.saturating_add(entry.header_start()).min(file.stored.end);
                    // The local header's own length is known only once it is read; this is enough for nearly all.
                    let end = start.saturating_add(packed).saturating_add(name.len() as u64 + 256).min(file.stored.end);
                    let packing = Packing::Zipped { compression, packed, crc: entry.crc32() };
                    members.push(File { path: member_path(file, &name), size, stored: start..end, packing, ..*file });
                }
                Err(reason) => refused.push((name.into_owned(), reason)),
            }
        }
        if let Some(((name, reason), others)) = refused.split_first() {
            let others =
                if others.is_empty() { String::new() } else { format!(" {} more were left out.", others.len()) };
            self.problems.push(Problem::new(&file.path, format!("Its file {name} {reason}.{others}")));
        }
        Ok(members)
    }
}

fn within_limit(members: usize) -> Result<()> {
    if members > MOST_FILES {
        return Err(Damage(format!("It is over the limit of {MOST_FILES} files. Pack fewer folders.")));
    }
    Ok(())
}

fn not_whole(what: &str) -> Damage {
    Damage(format!("It is not a whole {what}. It may be cut short: download or pack it again."))
}

struct Counted<'a, R> {
    bytes: R,
    count: &'a Cell<u64>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(into).inspect(|&length| self.count.update(|count| count + length as u64))
    }
}

/// A stream does not declare its size, so it is stopped as soon as it grows too fast.
struct Guarded<'a> {
    unpacked: Box<dyn Read + 'a>,
    taken: &'a Cell<u64>,
    given: u64,
    allowance: &'a mut u64,
}

impl Read for Guarded<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let broken = |error| io::Error::other(not_whole(&format!("compressed file ({error})")));
        let length = self.unpacked.read(into).map_err(broken)?;
        self.given += length as u64;
        *self.allowance = self.allowance.saturating_sub(length as u64);
        if *self.allowance == 0 || self.given > allowed(self.taken.get(), GREATEST_STREAM_EXPANSION) {
            return Err(io::Error::other(Damage(format!("It {}.", past_the_limit(GREATEST_STREAM_EXPANSION)))));
        }
        Ok(length)
    }
}
