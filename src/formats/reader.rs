//! What a format has to provide.

use std::collections::{BTreeMap, HashSet};

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::jobs::{decode, encode};
use super::{Context, JobKind, Probe};
use crate::files::{File, FileId, Result, Source, Store, Tree};
use crate::run::Run;
use crate::run::steps::{Step, StepRequest};
use crate::run::text::{TextRef, TrialText};

pub trait Reader {
    const NAME: &str;
    /// Every job that its readings order.
    const JOBS: &[JobKind];
    /// For a format whose runs have layer signals.
    const STEPS: Option<ReadSteps> = None;
    /// False for files that only go with runs, such as a price list.
    const MAKES_RUNS: bool = true;
    /// What a first look at a file tells.
    type Found: Serialize + DeserializeOwned;

    /// Whether the path alone shows that a JSON file belongs to this format, so that nobody need look inside.
    fn skips(_file: &File, _tree: &Tree) -> bool {
        false
    }

    /// Looks at a JSON or JSON Lines file, on a worker. `None` is "not mine"; an error is "mine, but damaged".
    fn recognise(probe: &Probe) -> Option<Result<Self::Found>>;

    /// Sorts what was found, which comes in path order, into independent readings. It is asked again after each drop.
    fn plan(found: Vec<(File, Self::Found)>, survey: &Survey) -> Vec<Reading>;

    /// Calls `each` with the position in `records`, which rise, and the bytes of each. They are ranges of the text,
    /// unless the format has another way to point into its files.
    fn fetch(source: &Source, _run: &Run, records: &[TextRef], each: &mut dyn FnMut(usize, &[u8])) -> Result<()> {
        source.text_pieces(&records.iter().map(TextRef::range).collect::<Vec<_>>(), each)
    }

    /// Adds what one of a trial's records says to its text.
    fn describe(record: &Record, text: &mut TrialText);
}

/// Reads single steps on demand, on the engine's thread.
pub type ReadSteps = fn(&Run, StepRequest, &Tree, &dyn Store, &mut dyn FnMut(&Step)) -> Result<()>;

/// The bytes that one of a row's `TextRef`s points at.
pub struct Record<'a> {
    pub bytes: &'a [u8],
    pub run: &'a Run,
    pub row: usize,
    /// The text of another file, by its path from the folder of the record's own.
    pub beside: &'a dyn Fn(&str) -> Option<Vec<u8>>,
}

/// The tree, as the formats before this one left it.
pub struct Survey<'a> {
    pub tree: &'a Tree,
    pub claimed: &'a HashSet<FileId>,
    /// Those of them that a producer of runs has claimed.
    pub produced: &'a [FileId],
    /// A reading that uses one of these puts it into its variant.
    pub options: &'a ReadOptions,
}

/// The choices that change how files are read: the address's keys under `read.`, without that prefix.
pub type ReadOptions = BTreeMap<String, String>;

impl<'a> Survey<'a> {
    pub fn unclaimed(&self) -> impl Iterator<Item = &'a File> {
        self.tree.under("").filter(|file| !self.claimed.contains(&file.id))
    }
}

/// The work that turns some files into runs. It is done once, and again only if its files or its variant change.
pub struct Reading {
    pub files: Vec<FileId>,
    /// Files that belong with these but that no figure needs.
    pub unneeded: Vec<FileId>,
    /// Anything besides the files that the result depends on.
    pub variant: String,
    pub start: Box<dyn FnOnce(Context) -> LocalBoxFuture<'static, ()>>,
}

impl Reading {
    pub fn new<F: Future<Output = ()> + 'static>(
        files: impl IntoIterator<Item = FileId>,
        read: impl FnOnce(Context) -> F + 'static,
    ) -> Self {
        let start = Box::new(|context| read(context).boxed_local());
        Self { files: files.into_iter().collect(), unneeded: Vec::new(), variant: String::new(), start }
    }
}

type Fetch = fn(&Source, &Run, &[TextRef], &mut dyn FnMut(usize, &[u8])) -> Result<()>;

/// A file, with its reader's `Found` encoded.
type Recognised<'a> = (&'a File, &'a [u8]);

/// A `Reader` with its types erased, so that formats fit in one list.
pub struct Format {
    pub name: &'static str,
    pub makes_runs: bool,
    pub(super) jobs: &'static [JobKind],
    pub skips: fn(&File, &Tree) -> bool,
    pub(super) recognise: fn(&Probe) -> Option<Result<Vec<u8>>>,
    pub plan: fn(&[Recognised], &Survey) -> Vec<Reading>,
    pub fetch: Fetch,
    pub describe: fn(&Record, &mut TrialText),
    pub steps: Option<ReadSteps>,
}

impl Format {
    pub const fn of<R: Reader>() -> Self {
        Self {
            name: R::NAME,
            makes_runs: R::MAKES_RUNS,
            jobs: R::JOBS,
            skips: R::skips,
            recognise: |probe| Some(R::recognise(probe)?.and_then(|found| encode(&found))),
            plan: |found, survey| {
                let decoded = found.iter().filter_map(|&(file, bytes)| Some((file.clone(), decode(bytes).ok()?)));
                R::plan(decoded.collect(), survey)
            },
            fetch: R::fetch,
            describe: R::describe,
            steps: R::STEPS,
        }
    }
}
