//! How a reading hands work to the workers and gets the results back.
//!
//! A reading is plain `async` code on the engine's thread. It orders jobs, each on one file, and awaits them in an
//! order of its own choosing, so the result does not depend on how many workers there are or which is quicker.

use std::any::{Any, type_name};
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use futures::channel::oneshot;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{FORMATS, Recognise};
use crate::files::{Damage, File, FileId, Problem, Result, Source, Store};
use crate::run::Run;
use crate::run::generation::allowance;

pub trait Job: Serialize + DeserializeOwned + 'static {
    type Output: Serialize + DeserializeOwned;
    const URGENCY: Urgency;

    fn run(self, source: &Source) -> Result<Self::Output>;

    /// The bytes of the file's blob that the job will probably read, so that they can be fetched ahead.
    fn wants(&self, file: &File) -> Range<u64> {
        file.stored.clone()
    }
}

/// Cheap files come first, so that a first verdict appears while the rest is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    Recognition,
    /// Small files that hold the scores.
    Scores,
    /// Whole records.
    Records,
    /// What no verdict needs.
    Details,
}

/// A `Job` with its types erased.
pub struct JobKind {
    name: fn() -> &'static str,
    run: fn(&[u8], &Source) -> Result<Vec<u8>>,
}

impl JobKind {
    pub const fn of<J: Job>() -> Self {
        Self { name: type_name::<J>, run: |job, source| encode(&decode::<J>(job)?.run(source)?) }
    }
}

/// Runs the job that an `Order`'s payload describes.
pub fn work(store: &dyn Store, payload: &[u8]) -> Result<Vec<u8>> {
    let ((name, file, allowance), job): ((&str, File, u64), _) = postcard::take_from_bytes(payload).map_err(garbled)?;
    let recognise = JobKind::of::<Recognise>();
    let mut kinds = FORMATS.iter().flat_map(|format| format.jobs).chain([&recognise]);
    let kind = kinds.find(|kind| (kind.name)() == name).ok_or_else(|| garbled(format!("no job {name}")))?;
    let source = Source::new(store, &file);
    let (outcome, skimmed) = allowance::within(allowance, || (kind.run)(job, &source));
    let mut outcome = outcome.map_err(|damage| source.explain(damage))?;
    // At the end, so that a large outcome is not copied to make room.
    outcome.push(skimmed.into());
    Ok(outcome)
}

pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(garbled)
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(garbled)
}

fn garbled(error: impl std::fmt::Display) -> Damage {
    Damage(format!("abreast failed while reading it ({error}). Please report this."))
}

pub type Reply = oneshot::Sender<Result<Vec<u8>>>;

pub struct Order {
    pub file: File,
    pub urgency: Urgency,
    pub wants: Range<u64>,
    pub reply: Reply,
    name: &'static str,
    job: Vec<u8>,
    skims: bool,
}

impl Order {
    /// What `work` takes. One that cannot be encoded is empty, which `work` reports.
    pub fn payload(&self) -> Vec<u8> {
        let read =
            if self.file.is_seekable() { self.wants.end.saturating_sub(self.wants.start) } else { self.file.size };
        let allowance = if self.skims { allowance::before_verdict(read) } else { u64::MAX };
        encode(&(self.name, &self.file, allowance)).map(|head| [&head[..], &self.job].concat()).unwrap_or_default()
    }
}

/// Shared by all readings.
#[derive(Default)]
pub struct Outbox {
    pub orders: RefCell<Vec<Order>>,
    /// Counts the changes to what is published.
    pub edition: Cell<u64>,
    /// Somebody is looking at provisional figures, so they need not wait for the analysis of long texts.
    pub hurries: Cell<bool>,
}

/// What one reading has found so far.
#[derive(Default)]
pub struct Published {
    pub runs: Vec<Rc<Run>>,
    pub problems: Vec<Problem>,
    pub attachments: Vec<Rc<dyn Any>>,
    /// Files of the reading that turned out to be nobody's, or not needed.
    pub disowned: Vec<FileId>,
    pub dismissed: Vec<FileId>,
    /// Texts were passed over, so the reading has to be done again.
    pub skimmed: bool,
    /// It is being done again, and starts from the runs of the first time.
    pub is_second: bool,
}

/// A reading's connection to the engine.
#[derive(Clone)]
pub struct Context {
    pub format: &'static str,
    pub outbox: Rc<Outbox>,
    pub published: Rc<RefCell<Published>>,
}

impl Context {
    /// Orders the job at once, whether or not the result is awaited yet.
    pub fn order<J: Job>(&self, file: &File, job: J) -> impl Future<Output = Result<J::Output>> + use<J> {
        let outcome = encode(&job).map(|bytes| self.send(file, type_name::<J>(), bytes, J::URGENCY, job.wants(file)));
        async move { decode(&outcome?.await?) }
    }

    fn send(
        &self,
        file: &File,
        name: &'static str,
        job: Vec<u8>,
        urgency: Urgency,
        wants: Range<u64>,
    ) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        let (reply, outcome) = oneshot::channel();
        let skims =
            self.outbox.hurries.get() && !self.published.borrow().is_second && self.published.borrow().runs.is_empty();
        self.outbox.orders.borrow_mut().push(Order { file: file.clone(), urgency, wants, reply, name, job, skims });
        let published = self.published.clone();
        async move {
            let mut outcome = outcome.await.map_err(garbled)??;
            published.borrow_mut().skimmed |= outcome.pop() == Some(1);
            Ok(outcome)
        }
    }

    /// Like `order`, but a failure is recorded as the file's problem.
    pub fn attempt<J: Job>(&self, file: &File, job: J) -> impl Future<Output = Option<J::Output>> + use<J> {
        let (outcome, context, path) = (self.order(file, job), self.clone(), file.path.clone());
        async move { outcome.await.map_err(|damage| context.problem(&path, damage)).ok() }
    }

    pub fn problem(&self, path: &str, message: impl ToString) {
        self.published.borrow_mut().problems.push(Problem::new(path, message));
    }

    /// Hands over something that is no run, such as a price list. Its type is one of the model's, and finds it again.
    pub fn attach(&self, attachment: impl Any) {
        self.published.borrow_mut().attachments.push(Rc::new(attachment));
    }

    /// The file is not this format's after all, and counts as unclaimed.
    pub fn disown(&self, file: &File) {
        self.published.borrow_mut().disowned.push(file.id);
    }

    /// The file turned out to be one that no figure needs.
    pub fn dismiss(&self, file: &File) {
        self.published.borrow_mut().dismissed.push(file.id);
    }

    /// Replaces what this reading has published. Until the reading ends, that is shown as provisional.
    pub fn publish(&self, runs: impl IntoIterator<Item = Run>) {
        let skimmed = self.published.borrow().skimmed;
        let signed = runs.into_iter().map(|mut run| {
            if skimmed {
                allowance::forget(&mut run.rows);
            }
            if run.about.format.is_empty() {
                run.about.format = self.format.to_owned();
            }
            if run.about.family.is_empty() {
                run.about.family = self.format.to_owned();
            }
            Rc::new(run)
        });
        self.published.borrow_mut().runs = signed.collect();
        self.outbox.edition.update(|edition| edition + 1);
    }
}
