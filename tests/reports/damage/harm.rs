//! The ways in which one file is damaged.

use abreast::files::json::Json;
use itertools::Itertools;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Harm {
    Empty,
    /// Ends within a line.
    Cut,
    /// Ends with a whole line, too early.
    LinesLost,
    /// The rest is zeros, as after a crash of the machine.
    Zeros,
    Flip,
    Missing,
    /// Can no longer be read, at once or after the first look at it.
    Vanishes,
    /// One score is replaced by this.
    Score(&'static str),
    /// One record gets the id of another.
    SameId,
    LineTwice,
}

pub const HARMS: [Harm; 13] = [
    Harm::Empty,
    Harm::Cut,
    Harm::LinesLost,
    Harm::Zeros,
    Harm::Flip,
    Harm::Missing,
    Harm::Vanishes,
    Harm::Score("NaN"),
    Harm::Score("null"),
    Harm::Score("\"x\""),
    Harm::Score("{}"),
    Harm::SameId,
    Harm::LineTwice,
];

/// The names of the fields in a format's records.
#[derive(Clone, Copy)]
pub struct Fields {
    pub id: &'static str,
    pub score: &'static str,
}

impl Harm {
    /// The file's bytes afterwards, and where they were touched. `None` if it has nothing to damage in this way.
    pub fn apply(self, path: &str, bytes: &[u8], fields: Fields, random: &mut ChaCha8Rng) -> Option<(Vec<u8>, usize)> {
        let body = bytes.trim_ascii_end().len();
        let by_lines = [".jsonl", ".csv", ".tsv"].iter().any(|extension| path.ends_with(extension));
        let line_ends = memchr::memchr_iter(b'\n', &bytes[..body]).filter(|_| by_lines).collect_vec();
        let mut pick = |count: usize| (count > 0).then(|| random.random_range(0..count));
        let replaced = |(start, old): (usize, &[u8]), new: &[u8]| {
            ([&bytes[..start], new, &bytes[start + old.len()..]].concat(), start)
        };
        Some(match self {
            Self::Missing | Self::Vanishes => (bytes.to_vec(), pick(2)?),
            Self::Empty => (Vec::new(), 0),
            Self::Cut | Self::Zeros => {
                let within_line = |&at: &usize| !bytes[at - 1..=at].iter().any(|byte| b"\r\n".contains(byte));
                let at = (1 + pick(body.saturating_sub(1))?..body).find(within_line)?;
                let zeros = vec![0; if self == Self::Zeros { bytes.len() - at } else { 0 }];
                ([&bytes[..at], &zeros].concat(), at)
            }
            Self::LinesLost => {
                let end = line_ends[pick(line_ends.len())?];
                (bytes[..=end].to_vec(), end)
            }
            Self::LineTwice => {
                let (start, end) = line_ends.iter().tuple_windows().nth(pick(line_ends.len().saturating_sub(1))?)?;
                ([&bytes[..*end], &bytes[*start..]].concat(), *start)
            }
            Self::Flip => {
                let (at, bit) = (pick(body)?, pick(8)?);
                replaced((at, &bytes[at..=at]), &[bytes[at] ^ 1 << bit])
            }
            Self::Score(value) => {
                let scores = values(bytes, fields.score);
                replaced(scores[pick(scores.len())?], value.as_bytes())
            }
            Self::SameId => {
                let ids = values(bytes, fields.id);
                let pairs = ids.into_iter().tuple_windows().filter(|(a, b)| a.1 != b.1).collect_vec();
                let (first, second) = pairs[pick(pairs.len())?];
                replaced(second, first.1)
            }
        })
    }
}

/// The position and the text of each value of a field, at any depth of JSON text.
fn values<'a>(bytes: &'a [u8], field: &str) -> Vec<(usize, &'a [u8])> {
    let name = format!("\"{field}\":");
    let value = |at: usize| {
        let rest = bytes[at + name.len()..].trim_ascii_start();
        let length = Json::unchecked(&[b"[", rest].concat()).at(0).raw().len();
        (bytes.len() - rest.len(), &rest[..length])
    };
    memchr::memmem::find_iter(bytes, name.as_bytes()).map(value).collect()
}
