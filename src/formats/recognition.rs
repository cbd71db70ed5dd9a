//! The first look at a JSON file, which decides whose it is. Names are free, so this goes by content.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{FORMATS, Job, Urgency};
use crate::files::json::{Json, Object};
use crate::files::{File, Result, Source};

pub struct Probe<'a> {
    pub source: Source<'a>,
    /// The start of the text; all of it for most files.
    pub head: &'a [u8],
    /// The fields of the object that the head starts with. The last may be cut short.
    pub fields: Object<'a>,
}

impl Probe<'_> {
    /// The whole text, which is read only if the head is not all of it.
    pub fn text(&self) -> Result<Cow<'_, [u8]>> {
        Ok(if self.is_whole() { Cow::Borrowed(self.head) } else { Cow::Owned(self.source.text()?) })
    }

    pub fn is_whole(&self) -> bool {
        (self.head.len() as u64) < head_size(self.source.file)
    }
}

/// A document can name itself late, after a long list of results; one line of JSON Lines is enough.
fn head_size(file: &File) -> u64 {
    if file.has_extension(&["json"]) { 4 << 20 } else { 256 << 10 }
}

#[derive(Serialize, Deserialize)]
pub struct Recognise;

#[derive(Clone, Serialize, Deserialize)]
pub struct Recognition {
    /// A position in `FORMATS`.
    pub format: usize,
    #[serde(with = "serde_bytes")]
    pub found: Vec<u8>,
}

impl Recognise {
    pub fn applies_to(file: &File) -> bool {
        file.has_extension(&["json", "jsonl", "ndjson", "csv", "tsv"])
    }
}

impl Job for Recognise {
    type Output = Option<Recognition>;
    const URGENCY: Urgency = Urgency::Recognition;

    fn run(self, source: &Source) -> Result<Self::Output> {
        let head = source.head(head_size(source.file))?;
        let probe = Probe { source: *source, head: &head, fields: Object(Json::unchecked(&head).fields().collect()) };
        for (format, reader) in FORMATS.iter().enumerate() {
            if let Some(found) = (reader.recognise)(&probe) {
                return Ok(Some(Recognition { format, found: found? }));
            }
        }
        // Nobody's file may be a run that is too damaged to recognise, which must not pass in silence.
        let first_line = head.trim_ascii_start().split(|&byte| byte == b'\n').next().unwrap_or_default();
        // Of a longer file only the first byte can be judged, since the head ends anywhere.
        let may_be_json =
            Json::unchecked(&head).raw().first().is_some_and(|byte| b"{[\"-0123456789tfnNI".contains(byte));
        if (probe.is_whole() || !may_be_json)
            && !source.file.has_extension(&["csv", "tsv"])
            && Json::parse(first_line).is_err()
        {
            Json::parse(&head)?;
        }
        Ok(None)
    }

    fn wants(&self, file: &File) -> Range<u64> {
        file.stored.start..file.stored.end.min(file.stored.start + head_size(file))
    }
}
