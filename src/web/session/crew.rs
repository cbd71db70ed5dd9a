//! The engine's worker and its readers, with all that the page remembers on their behalf.

use std::cell::OnceCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use wasm_bindgen::{JsCast, JsValue};
use web_sys::Blob;

use super::outlet::Purpose;
use super::pool::Pool;
use super::remote::{News, Remote};
use crate::engine::{Job, Progress};
use crate::files::{BlobId, Dropped};
use crate::report::address::Address;
use crate::web::assets::WorkerCode;
use crate::web::message::Request;

/// Posting a file takes the page thread a moment, so a large drop goes in parts.
const FILES_IN_A_PART: usize = 1000;
/// One for the engine, and one for the page and the browser.
const CORES_FOR_A_SCREEN: usize = 2;

/// A drop's paths and blobs. Those that open late come last, and are filled in from first to last.
pub type Files = Rc<Vec<(String, OnceCell<Blob>)>>;

pub fn open_files(drops: &[Files]) -> impl Iterator<Item = (&String, &Blob)> {
    drops.iter().flat_map(|files| files.iter()).filter_map(|(path, blob)| Some((path, blob.get()?)))
}

/// A request that the engine has not answered yet.
#[derive(PartialEq)]
pub enum Asked {
    Add,
    /// To read on, with outcomes or with files that have opened.
    Continue,
    Cancel,
    Screen(Ticket),
    Rows {
        identity: u64,
        start: usize,
    },
    File(Purpose),
    Link(Address),
}

/// What a screen was asked for.
#[derive(Clone, PartialEq)]
pub struct Ticket {
    pub address: Address,
    /// The session's count of drops and cancellations. A screen of an earlier revision is stale.
    pub revision: u64,
}

pub struct Crew {
    engine: Remote,
    pub pool: Pool,
    pub asked: VecDeque<Asked>,
    /// As of the engine's last reply.
    pub progress: Option<Progress>,
    /// Drops that the engine has yet to get, and how much of the first it has.
    unsent: VecDeque<Files>,
    sent_of_first: usize,
    /// Files that the engine knows only by their paths, with their places in their drop. Each list is of one part of a
    /// drop, and none is empty.
    unopened: Vec<(Files, VecDeque<(BlobId, usize)>)>,
    blobs: HashMap<u32, Blob>,
    next_blob: u32,
}

impl Crew {
    pub fn start(code: &WorkerCode, from_engine: fn(News), from_reader: fn(usize, News)) -> Result<Self, JsValue> {
        Ok(Self {
            engine: Remote::start(code, from_engine)?,
            pool: Pool::start(code.clone(), from_reader)?,
            asked: VecDeque::new(),
            progress: None,
            unsent: VecDeque::new(),
            sent_of_first: 0,
            unopened: Vec::new(),
            blobs: HashMap::new(),
            next_blob: 0,
        })
    }

    pub fn ask(&mut self, asked: Asked, request: &Request, attached: Vec<JsValue>) {
        self.asked.push_back(asked);
        self.engine.send(request, attached);
    }

    pub fn add(&mut self, files: Files) {
        self.unsent.push_back(files);
    }

    /// The engine has not yet answered for a drop or a cancellation, so `progress` is out of date.
    pub fn is_behind(&self) -> bool {
        !self.unsent.is_empty() || self.asked.iter().any(|asked| matches!(asked, Asked::Add | Asked::Cancel))
    }

    pub fn is_busy(&self) -> bool {
        !self.asked.is_empty() || self.pool.in_hand().next().is_some()
    }

    pub fn has_every_file(&self) -> bool {
        self.unopened.is_empty()
    }

    pub fn cancel(&mut self) {
        self.unsent.clear();
        self.sent_of_first = 0;
        self.pool.cancel();
        self.ask(Asked::Cancel, &Request::Cancel, Vec::new());
    }

    pub fn progressed(&mut self, progress: Progress, jobs: Vec<Job>, kept: impl Iterator<Item = (BlobId, JsValue)>) {
        self.progress = Some(progress);
        self.blobs.extend(kept.map(|(id, blob)| (id.0, blob.unchecked_into())));
        if !self.asked.contains(&Asked::Cancel) {
            for job in jobs {
                // The engine knows only the blobs that it was sent or has kept.
                let blob = self.blobs[&job.blob.0].clone();
                self.pool.add(job, blob);
            }
        }
    }

    /// Sends whatever can be sent now.
    pub fn advance(&mut self, first_screen_is_due: bool) -> Result<(), JsValue> {
        if let Some(files) = self.unsent.front().filter(|_| !self.asked.contains(&Asked::Add)).cloned() {
            let (mut named, mut attached, mut unopened) = (Vec::new(), Vec::new(), VecDeque::new());
            for (place, (path, blob)) in files.iter().enumerate().skip(self.sent_of_first).take(FILES_IN_A_PART) {
                let id = BlobId(self.next_blob);
                self.next_blob += 1;
                match blob.get() {
                    Some(blob) => drop(self.blobs.insert(id.0, blob.clone())),
                    None => unopened.push_back((id, place)),
                }
                named.push((path.clone(), id));
                attached.push(blob.get().map_or(JsValue::NULL, JsValue::from));
            }
            self.unopened.extend((!unopened.is_empty()).then(|| (files.clone(), unopened)));
            self.sent_of_first += named.len();
            let last = self.sent_of_first == files.len();
            if last {
                self.unsent.pop_front();
                self.sent_of_first = 0;
            }
            self.ask(Asked::Add, &Request::Add { files: named, last }, attached);
        }
        if self.unsent.is_empty() {
            self.send_opened();
        }
        // The page waits for the browser as it opens each file, and for long if the browser has to wait for a core.
        let mut next = self.unopened.iter().map(|(files, part)| &files[part[0].1].0);
        let cores_for_opening = usize::from(next.any(|path| !Dropped::may_open_last(path)));
        self.pool.dispatch(if first_screen_is_due { CORES_FOR_A_SCREEN } else { cores_for_opening })
    }

    fn send_opened(&mut self) {
        let mut parts = self.unopened.iter_mut();
        let Some((files, part)) = parts.find(|(files, part)| files[part[0].1].1.get().is_some()) else { return };
        let opened = part.iter().map_while(|&(id, place)| Some((id, files[place].1.get()?.clone())));
        let (ids, blobs): (Vec<BlobId>, Vec<Blob>) = opened.unzip();
        part.drain(..ids.len());
        self.unopened.retain(|(_, part)| !part.is_empty());
        self.blobs.extend(ids.iter().map(|id| id.0).zip(blobs.iter().cloned()));
        self.ask(Asked::Continue, &Request::Opened(ids), blobs.into_iter().map(JsValue::from).collect());
    }
}
