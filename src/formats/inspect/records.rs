//! The jobs that read summaries and samples.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::header::Header;
use super::sample::{SHELL, Sample};
use super::scores::Reductions;
use crate::files::json::{Json, Object};
use crate::files::json_stream::JsonStream;
use crate::files::{Damage, File, Problem, Result, Source, join};
use crate::formats::{Job, Urgency};
use crate::order::InOrder;
use crate::run::Rows;
use crate::run::text::TextRef;

/// Samples are small and many, so a job takes as many as lie in this stretch of the archive.
const BATCH: u64 = 1 << 20;
/// What a `.json` log shares with an archive's header.
const HEADER_FIELDS: [&str; 5] = ["status", "eval", "plan", "results", "invalidated"];

#[derive(Default, Serialize, Deserialize)]
pub struct Records {
    pub rows: Rows,
    /// The measures that have grades outside Inspect's default mapping.
    pub unmapped: BTreeSet<String>,
}

impl Records {
    pub fn append(&mut self, later: Self) {
        self.rows.append(&later.rows);
        self.unmapped.extend(later.unmapped);
    }

    /// The last record of each trial: a sample replaces its summary, and a second attempt the first.
    pub fn latest(&self) -> Rows {
        let last: HashMap<_, _> =
            (0..self.rows.len()).map(|row| ((self.rows.key(row), self.rows.trial(row)), row)).collect();
        let mut rows = Rows::default();
        rows.append_some(&self.rows, last.into_values().ordered());
        rows
    }

    fn read_list(&mut self, stream: &mut JsonStream, source: &Source, model: &str) -> Result<()> {
        let mut broken = 0;
        stream.for_each_item(|offset, record| {
            let text = TextRef::new(source.file.id, offset, record.raw());
            let added = Sample::new(record, &|_| None).map(|sample| sample.add_to(self, model, text));
            broken += usize::from(added.is_none());
        })?;
        if broken > 0 {
            return Err(Damage(format!("Some samples are not valid JSON ({broken}). Copy it again from its source.")));
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadSummaries {
    pub model: String,
}

impl Job for ReadSummaries {
    type Output = Records;
    const URGENCY: Urgency = Urgency::Scores;

    fn run(self, source: &Source) -> Result<Records> {
        let mut records = Records::default();
        records.read_list(&mut JsonStream::new(source)?, source, &self.model)?;
        Ok(records)
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadSamples {
    model: String,
    /// Each sample's file, with the pieces of its folder if it is chunked.
    samples: Vec<(File, Vec<File>)>,
}

impl ReadSamples {
    /// Jobs for all the files under `samples/`, which come in path order, each with a file to order it on.
    pub fn covering(files: Vec<File>, model: &str) -> Vec<(File, Self)> {
        let pieces = |shell: &File| {
            let folder = join(shell.folder(), "");
            let after = &files[files.partition_point(|file| file.path < folder)..];
            after.iter().take_while(|file| file.path.starts_with(&folder)).cloned().collect_vec()
        };
        let ends_in_epoch = |name: &str| name.rsplit_once("_epoch_").is_some_and(|(_, end)| end.parse::<u32>().is_ok());
        let samples = files.iter().filter_map(|file| match file.name() {
            SHELL if ends_in_epoch(file.folder()) => Some((file.clone(), pieces(file))),
            _ => ends_in_epoch(file.stem()).then(|| (file.clone(), Vec::new())),
        });
        let place = |(file, _): &(File, _)| (file.blob.0, file.stored.start / BATCH);
        let batches = samples.ordered_by_key(|(file, _)| (file.blob.0, file.stored.start)).chunk_by(place);
        let job = |samples: Vec<(File, _)>| (samples[0].0.clone(), Self { model: model.to_owned(), samples });
        batches.into_iter().map(|(_, samples)| job(samples.collect())).collect()
    }

    fn read(&self, source: &Source, pieces: &[File], records: &mut Records) -> Result<()> {
        // Loose files are out of a job's reach.
        if pieces.iter().any(|piece| piece.blob != source.file.blob) {
            return Err(Damage::new("It is chunked and unpacked, so only its summary is used. Drop the .eval itself."));
        }
        let text = source.text()?;
        let beside = |name: &str| {
            let path = join(source.file.folder(), name);
            source.neighbour(pieces.iter().find(|piece| piece.path == path)?).text().ok()
        };
        let sample = Sample::new(Json::unchecked(&text), &beside).ok_or_else(|| {
            Damage::new("It is not a whole sample, so only its summary is used. Copy the log again from its source.")
        })?;
        sample.add_to(records, &self.model, TextRef::new(source.file.id, 0, &text));
        Ok(())
    }
}

impl Job for ReadSamples {
    type Output = (Records, Vec<Problem>);
    const URGENCY: Urgency = Urgency::Details;

    fn run(self, source: &Source) -> Result<Self::Output> {
        let (mut records, mut problems) = (Records::default(), Vec::new());
        for (file, pieces) in &self.samples {
            let outcome = self.read(&source.neighbour(file), pieces, &mut records);
            problems.extend(outcome.err().map(|damage| Problem::new(&file.path, damage)));
        }
        Ok((records, problems))
    }

    fn wants(&self, first: &File) -> Range<u64> {
        let files = self.samples.iter().flat_map(|(file, pieces)| pieces.iter().chain([file]));
        let end = files.filter(|file| file.blob == first.blob).map(|file| file.stored.end).max();
        first.stored.start..end.unwrap_or(first.stored.end)
    }
}

/// A whole `.json` log, one sample at a time.
#[derive(Serialize, Deserialize)]
pub struct ReadDocument {
    pub model: String,
}

impl Job for ReadDocument {
    /// What was read, and why reading stopped early.
    type Output = (Header, Records, Reductions, Option<Damage>);
    const URGENCY: Urgency = Urgency::Records;

    fn run(self, source: &Source) -> Result<Self::Output> {
        let (mut header, mut records, mut reductions) = (Vec::new(), Records::default(), Reductions::default());
        let mut stream = JsonStream::new(source)?;
        let mut walk = || {
            stream.enter(b'{')?;
            while let Some(name) = stream.next_field()? {
                match name.as_str() {
                    "samples" => records.read_list(&mut stream, source, &self.model)?,
                    "reductions" => reductions = Reductions::read(&mut stream)?,
                    known if HEADER_FIELDS.contains(&known) => header.push((name, stream.value()?.1.raw().to_vec())),
                    _ => stream.skip()?,
                }
            }
            Ok(())
        };
        let stopped: Option<Damage> = walk().err();
        let header = Object(header.iter().map(|(name, value)| (name.into(), Json::unchecked(value))).collect());
        match stopped {
            Some(damage) if records.rows.is_empty() || header.get("eval").is_null() => Err(damage),
            stopped => Ok((Header::read(&header), records, reductions, stopped)),
        }
    }
}
