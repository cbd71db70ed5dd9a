//! Files and choices in, views out: all that the page's workers and the command line call.

mod intake;
mod rehearsal;
mod text;

use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::analysis::gate::{FailOn, Gate, Terms};
use crate::analysis::{Memo, Studies};
use crate::files::{BlobId, Dropped, Problem, Store};
use crate::formats::saved::{self, Medium};
use crate::groups::{Arrangement, Lineup};
use crate::report::address::Address;
use crate::report::choices::{self, Roles, key};
use crate::report::document;
use crate::report::json::Report;
use crate::report::masking::Mask;
use crate::report::screen::{Card, Screen};
use crate::report::table::ListRow;
use crate::share::{self, Parts};
use crate::views::{self, FileAccount, Inputs};
use crate::{export, formats};
use intake::Intake;
pub use rehearsal::rehearse;

const STILL_READING: &str = "The files are still being read. Share the report once it is complete.";

/// Work on one file, which any worker can do by itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub id: u64,
    /// Lower comes first, and then the lower id.
    pub urgency: u8,
    pub path: String,
    pub blob: BlobId,
    /// The bytes of the blob that it will probably read.
    pub wants: Range<u64>,
    #[serde(with = "serde_bytes")]
    pub payload: Vec<u8>,
}

/// Does a job. The outcome goes to `Engine::finish`.
pub fn work(store: &dyn Store, payload: &[u8]) -> Result<Vec<u8>, String> {
    formats::work(store, payload).map_err(|damage| damage.0)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    #[default]
    Empty,
    Reading,
    /// There is something to compare, while more is read.
    Provisional,
    Complete,
    /// No run could be read.
    Failed,
}

impl Phase {
    /// The value of the page's `<body data-state>`.
    pub fn name(self) -> &'static str {
        ["empty", "reading", "provisional", "complete", "failed"][self as usize]
    }

    pub fn is_reading(self) -> bool {
        matches!(self, Self::Reading | Self::Provisional)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    pub phase: Phase,
    pub done_bytes: u64,
    pub total_bytes: u64,
    /// Changes when the screen would.
    pub edition: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Export {
    Json,
    Markdown,
    Text,
    /// The `.abreast` file.
    Saved,
    /// One of the files for notebooks.
    Table(export::evalmetry::Output),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Download {
    pub name: String,
    pub mime: String,
    pub bytes: Vec<u8>,
}

/// A link, and the account of what is in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shared {
    /// `None` if it would be too long.
    pub fragment: Option<String>,
    pub card: Card,
}

pub struct Engine {
    intake: Intake,
    memo: Rc<Memo>,
    analysed: Option<Analysed>,
}

/// What was last asked for, kept for as long as the files and the choices stay the same.
struct Analysed {
    edition: u64,
    arrangement: Arrangement,
    files: Rc<FileAccount>,
    studies: Studies,
}

// Methods that make screens and files are not inlined: a browser would optimise them along with the worker's busy loop.
impl Engine {
    pub fn new(store: Rc<dyn Store>) -> Self {
        let intake = Intake::new(store.clone());
        let files = Rc::new(text::Files { store, tree: intake.tree.clone() });
        let memo = Rc::new(Memo::new(files.clone(), files));
        Self { intake, memo, analysed: None }
    }

    /// One drop. It adds to what is there.
    pub fn add(&mut self, files: Vec<Dropped>) {
        self.intake.add(files);
    }

    /// The size of a file that was added as `Dropped::UNOPENED`. Once the report needs it, it is provisional until then.
    pub fn opened(&mut self, blob: BlobId, size: u64) {
        self.intake.opened(blob, size);
    }

    /// For a front end that shows provisional screens: files that are mostly generated text are read for their
    /// scores first, and then again for the text.
    pub fn hurry(&mut self) {
        self.intake.hurry();
    }

    /// What belongs to the next drop but could not be opened.
    pub fn add_problems(&mut self, problems: Vec<Problem>) {
        self.intake.tree.borrow_mut().problems.extend(problems);
    }

    /// Takes up the address's read options, as every call with an address does.
    pub fn read_as(&mut self, address: &Address) {
        self.intake.set_options(choices::read_options(address));
    }

    /// The jobs that have come up since the last call. Finishing one may bring up more, and so may a new address.
    pub fn take_jobs(&mut self) -> Vec<Job> {
        self.intake.take_jobs()
    }

    pub fn finish(&mut self, id: u64, outcome: Result<Vec<u8>, String>) {
        self.intake.finish(id, outcome);
    }

    /// Forgets the reading that is unfinished. What was finished stays.
    pub fn cancel(&mut self) {
        self.intake.cancel();
    }

    pub fn progress(&self) -> Progress {
        self.intake.progress()
    }

    #[inline(never)]
    pub fn screen(&mut self, address: &Address) -> Screen {
        self.read_as(address);
        let fresh = self.analysed.as_ref().is_none_or(|analysed| analysed.edition != self.progress().edition);
        let inputs = self.inputs(address);
        // `complete` promises the whole report, and the other views then open at once.
        if fresh && !inputs.provisional {
            report(inputs);
        }
        views::screen(inputs).masked()
    }

    /// Rows of the screen's long list.
    #[inline(never)]
    pub fn rows(&mut self, address: &Address, range: Range<usize>) -> Vec<ListRow> {
        views::rows(self.inputs(address), range).masked()
    }

    #[inline(never)]
    pub fn export(&mut self, address: &Address, kind: Export) -> Result<Download, String> {
        let inputs = self.inputs(address);
        let (extension, mime, text) = match kind {
            Export::Json => ("json", "application/json", report(inputs).printed()),
            Export::Table(output) => {
                let (name, mime) = (output.name().to_owned(), output.mime().to_owned());
                return Ok(Download { name, mime, bytes: output.bytes(inputs) });
            }
            Export::Saved => {
                let (inputs, plain) = self.shareable(address)?;
                let contents =
                    share::contents(inputs, plain, &Parts::of(address, Medium::File)).map_err(|damage| damage.0)?;
                // Its text may have turned out to need a file that is not open yet.
                if self.progress().phase == Phase::Provisional {
                    return Err(STILL_READING.to_owned());
                }
                let (name, mime) = ("report.abreast".to_owned(), "application/octet-stream".to_owned());
                return Ok(Download {
                    name,
                    mime,
                    bytes: saved::write(&contents, Medium::File).map_err(|damage| damage.0)?,
                });
            }
            Export::Markdown => ("md", "text/markdown", document::markdown(&views::printed::cards(inputs))),
            Export::Text => ("txt", "text/plain", document::terminal(&views::printed::cards(inputs))),
        };
        Ok(Download { name: format!("abreast-report.{extension}"), mime: mime.to_owned(), bytes: text.into_bytes() })
    }

    #[inline(never)]
    pub fn share(&mut self, address: &Address) -> Shared {
        match self.shareable(address).and_then(|(inputs, plain)| share::link(inputs, &plain).map_err(|damage| damage.0))
        {
            Ok((fragment, card)) => {
                Shared { fragment: (fragment.len() <= saved::LONGEST_LINK).then_some(fragment), card: card.masked() }
            }
            Err(message) => Shared { fragment: None, card: Card::new(message, Vec::new()) },
        }
    }

    /// The report once it is complete, and its runs in their own groups.
    fn shareable<'a>(&'a mut self, address: &'a Address) -> Result<(Inputs<'a>, Rc<Lineup>), String> {
        self.read_as(address);
        let Arrangement { removed, names, .. } = choices::arrangement(address);
        let plain =
            Rc::new(Lineup::new(&self.intake.runs(), &[], &Arrangement { removed, names, ..Arrangement::default() }));
        let inputs = self.inputs(address);
        if inputs.provisional {
            return Err(STILL_READING.to_owned());
        }
        Ok((inputs, plain))
    }

    /// Why the address asks for something that is not there, if it does.
    pub fn refusal(&mut self, address: &Address) -> Option<String> {
        let lineup = &self.inputs(address).studies.lineup;
        if let Some(question) = lineup.open_question() {
            return Some(question.to_owned());
        }
        let groups = &lineup.groups;
        let asked = address
            .get(key::BENCHMARK)
            .filter(|asked| !groups.is_empty() && groups.iter().all(|group| group.benchmark != *asked))?;
        let known: std::collections::BTreeSet<&str> = groups.iter().map(|group| group.benchmark.as_str()).collect();
        Some(format!("No run is on the benchmark {asked}. There are: {}.", Vec::from_iter(known).join(", ")))
    }

    /// Whether the gate is passed, and its summary. The error says why the address is no basis for one.
    pub fn gate(&mut self, address: &Address, fail_on: FailOn) -> Result<(bool, Card), String> {
        let inputs = self.inputs(address);
        let terms = Terms {
            baseline: address.get(key::BASELINE).unwrap_or_default(),
            candidate: address.get(key::CANDIDATE),
            benchmark: address.get(key::BENCHMARK),
            fail_on,
        };
        let gate = Gate::of(inputs.studies, &inputs.files.problems, &terms)?;
        Ok((gate.passed(), views::gate::card(inputs, &gate)))
    }

    /// The analyses behind the views, for this address.
    pub fn inputs<'a>(&'a mut self, address: &'a Address) -> Inputs<'a> {
        self.read_as(address);
        let Progress { edition, phase, .. } = self.progress();
        let (arrangement, mut choices) = (choices::arrangement(address), choices::choices(address));
        choices.pricing.lists = self.intake.attached();
        let analysed = match self.analysed.take().filter(|last| last.edition == edition) {
            Some(last) if last.arrangement == arrangement && last.studies.choices == choices => last,
            last => {
                if last.as_ref().is_none_or(|last| last.arrangement != arrangement) {
                    self.memo.forget_searches();
                }
                let files = last.as_ref().map_or_else(|| Rc::new(self.intake.account()), |last| last.files.clone());
                let lineup = last.filter(|last| last.arrangement == arrangement).map(|last| last.studies.lineup);
                let mappings = Vec::from_iter(files.attached());
                let lineup =
                    lineup.unwrap_or_else(|| Rc::new(Lineup::new(&self.intake.runs(), &mappings, &arrangement)));
                Analysed { edition, arrangement, files, studies: Studies::new(lineup, choices, self.memo.clone()) }
            }
        };
        let analysed = self.analysed.insert(analysed);
        Inputs { address, studies: &analysed.studies, files: &analysed.files, provisional: phase.is_reading() }
    }
}

fn report(inputs: Inputs) -> Report {
    Report::new(inputs.studies, &Roles::of(inputs.address), &inputs.files.problems)
}
