//! What lies around the contents: a version, a length and a checksum, so that each kind of damage has its own message.

use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;

use super::malformed;
use crate::files::{Damage, File, Result, Source};

const VERSION: u8 = 1;
pub const MAGIC: &[u8] = b"abreast\0";
/// The version, the length of what follows the header, and its CRC-32.
const HEADER: usize = 9;
/// The page hands a link's payload to the engine as a file with this extension.
pub const LINK_EXTENSION: &str = "abreast-link";
/// In characters. Chromium takes an address of 2 MB.
pub const LONGEST_LINK: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Medium {
    Link,
    File,
}

impl Medium {
    pub(super) fn of(file: &File) -> Option<Self> {
        [(Self::Link, LINK_EXTENSION), (Self::File, "abreast")]
            .into_iter()
            .find(|(_, extension)| file.has_extension(&[extension]))
            .map(|(medium, _)| medium)
    }

    fn largest_body(self) -> u64 {
        if self == Self::Link { 32 << 20 } else { 1 << 30 }
    }
}

pub(super) fn seal(body: &[u8], medium: Medium) -> Result<Vec<u8>> {
    // Every character of a link counts; a file is large, and mostly numbers that no level packs better.
    let level = if medium == Medium::Link && body.len() < LONGEST_LINK { 19 } else { 3 };
    let packed = zstd::bulk::compress(body, level)?;
    if medium == Medium::File
        && (body.len() as u64 > medium.largest_body() || packed.len() as u64 + 17 > crate::files::LARGEST_PIECE)
    {
        return Err(Damage::new(
            "The report is over the limit of 512 MiB for one file. Leave out the text, or save fewer runs.",
        ));
    }
    let sealed =
        [&[VERSION][..], &(packed.len() as u32).to_le_bytes(), &crc32fast::hash(&packed).to_le_bytes(), &packed]
            .concat();
    Ok(if medium == Medium::Link { BASE64.encode(sealed).into_bytes() } else { [MAGIC, &sealed].concat() })
}

pub(super) fn open(source: &Source) -> Result<Vec<u8>> {
    let medium = Medium::of(source.file).ok_or_else(malformed)?;
    let (bytes, cut_short, damaged);
    let sealed = if medium == Medium::Link {
        cut_short = "The link is cut short, as chat and mail programs do to long ones. Ask for it in a code block, or for the saved report.";
        damaged = "The link is damaged: some of its characters were changed. Ask for it again.";
        if source.file.size > LONGEST_LINK as u64 {
            return Err(Damage(format!(
                "The link is over the limit of {LONGEST_LINK} characters. Ask for the saved report."
            )));
        }
        // A full stop or a bracket of the sentence around a link often comes along, and a cut can fall anywhere.
        let text = source.text()?;
        let payload =
            text.split(|byte| !(byte.is_ascii_alphanumeric() || b"-_".contains(byte))).next().unwrap_or_default();
        bytes = BASE64
            .decode(payload)
            .or_else(|_| BASE64.decode(&payload[..payload.len() / 4 * 4]))
            .map_err(|_| Damage::new(damaged))?;
        &bytes[..]
    } else {
        cut_short = "It is cut short. Copy it again from its source.";
        damaged = "It fails its checksum. Copy it again from its source.";
        bytes = source.bytes(0..source.file.size)?;
        bytes.strip_prefix(MAGIC).ok_or_else(|| Damage::new("It is not a saved abreast report."))?
    };
    let (header, rest) = sealed.split_first_chunk::<HEADER>().ok_or_else(|| Damage::new(cut_short))?;
    let word = |at: usize| u32::from_le_bytes([header[at], header[at + 1], header[at + 2], header[at + 3]]);
    if header[0] > VERSION {
        return Err(Damage(format!(
            "It is in format version {}, and this abreast reads up to {VERSION}. Open it with a newer release.",
            header[0]
        )));
    }
    let packed = rest.get(..word(1) as usize).ok_or_else(|| Damage::new(cut_short))?;
    if header[0] != VERSION || crc32fast::hash(packed) != word(5) {
        return Err(Damage::new(damaged));
    }
    unpack(packed, medium.largest_body())
}

pub(super) fn unpack(packed: &[u8], limit: u64) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    zstd::Decoder::with_buffer(packed)?.take(limit + 1).read_to_end(&mut body).map_err(|_| malformed())?;
    if body.len() as u64 > limit {
        Err(Damage(format!("It unpacks to over the limit of {} MiB.", limit >> 20)))
    } else {
        Ok(body)
    }
}
