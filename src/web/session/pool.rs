//! The reading workers and their queue. It lives on the page so that they stay busy while the engine computes.

use std::collections::{BTreeMap, VecDeque};

use wasm_bindgen::JsValue;
use web_sys::Blob;

use super::remote::{News, Remote};
use crate::engine::Job;
use crate::formats::Urgency;
use crate::web::assets::WorkerCode;
use crate::web::message::{self, Request};

const MOST_READERS: usize = 8;
/// One batch is decoded while the bytes of the next are fetched.
const BATCHES_IN_FLIGHT: usize = 2;
const BATCH_BYTES: u64 = 16 << 20;
const BATCH_JOBS: usize = 128;
/// A queue of fewer jobs and bytes is done sooner than a screen is.
const LONG_QUEUE: (usize, u64) = (64, 4 << 20);

struct Task {
    job: Job,
    blob: Blob,
    /// It was in a batch that killed a reader, so it now runs alone.
    suspect: bool,
}

struct Reader {
    remote: Remote,
    batches: VecDeque<Vec<Task>>,
}

/// Job ids, and their outcomes as attachments.
pub type Finished = (Vec<u64>, Vec<JsValue>);

pub struct Pool {
    code: WorkerCode,
    hear: fn(usize, News),
    /// A reader that has ended is started again when there is work for it.
    readers: Vec<Option<Reader>>,
    queue: BTreeMap<(u8, u64), Task>,
}

impl Pool {
    pub fn start(code: WorkerCode, hear: fn(usize, News)) -> Result<Self, JsValue> {
        let cores = leptos::prelude::window().navigator().hardware_concurrency() as usize;
        let mut pool = Self { code, hear, readers: Vec::new(), queue: BTreeMap::new() };
        for seat in 0..cores.clamp(1, MOST_READERS) {
            pool.readers.push(Some(pool.start_reader(seat)?));
        }
        Ok(pool)
    }

    pub fn add(&mut self, job: Job, blob: Blob) {
        self.enqueue(Task { job, blob, suspect: false });
    }

    /// The urgency of each job that a reader has.
    pub fn in_hand(&self) -> impl Iterator<Item = u8> {
        self.readers.iter().flatten().flat_map(|reader| &reader.batches).flatten().map(|task| task.job.urgency)
    }

    pub fn cancel(&mut self) {
        self.queue.clear();
        for seat in &mut self.readers {
            seat.take_if(|reader| !reader.batches.is_empty());
        }
    }

    /// Takes a reader's news, and returns the jobs that it settles.
    pub fn receive(&mut self, seat: usize, news: News) -> Option<Finished> {
        match news {
            News::Reply(_, outcomes) => {
                let batch = self.readers[seat].as_mut()?.batches.pop_front()?;
                Some((batch.iter().map(|task| task.job.id).collect(), outcomes))
            }
            News::Died(cause) => {
                let mut batches = self.readers[seat].take()?.batches;
                let fatal = batches.pop_front()?;
                batches.into_iter().flatten().for_each(|task| self.enqueue(task));
                if let [Task { job, suspect: true, .. }] = &fatal[..] {
                    let failure = format!("Reading it stopped a worker twice ({cause}). Please report this.");
                    return Some((vec![job.id], vec![message::attach_outcome(Err(failure))]));
                }
                fatal.into_iter().for_each(|task| self.enqueue(Task { suspect: true, ..task }));
                None
            }
        }
    }

    /// Hands out work, to idle readers first. Bulk work leaves `spared_cores` alone.
    pub fn dispatch(&mut self, spared_cores: usize) -> Result<(), JsValue> {
        let bytes =
            || self.queue.values().map(|task| task.job.wants.end.saturating_sub(task.job.wants.start)).sum::<u64>();
        let makes_way = spared_cores > 0 && (self.queue.len() > LONG_QUEUE.0 || bytes() > LONG_QUEUE.1);
        for load in 0..BATCHES_IN_FLIGHT {
            for seat in 0..self.readers.len() {
                let Some((_, next)) = self.queue.first_key_value() else { return Ok(()) };
                if makes_way && seat < spared_cores && next.job.urgency > Urgency::Scores as u8 {
                    continue;
                }
                let held = || self.readers[seat].iter().flat_map(|reader| &reader.batches);
                let crowds_suspect = load > 0 && held().flatten().chain([next]).any(|task| task.suspect);
                if held().count() != load || crowds_suspect {
                    continue;
                }
                let mut reader = self.readers[seat].take().map_or_else(|| self.start_reader(seat), Ok)?;
                let batch = self.next_batch();
                let jobs = batch.iter().map(|task| task.job.clone()).collect();
                reader.remote.send(&Request::Work(jobs), batch.iter().map(|task| task.blob.clone().into()));
                reader.batches.push_back(batch);
                self.readers[seat] = Some(reader);
            }
        }
        Ok(())
    }

    fn start_reader(&self, seat: usize) -> Result<Reader, JsValue> {
        let hear = self.hear;
        Ok(Reader { remote: Remote::start(&self.code, move |news| hear(seat, news))?, batches: VecDeque::new() })
    }

    fn enqueue(&mut self, task: Task) {
        self.queue.insert((task.job.urgency, task.job.id), task);
    }

    /// Small jobs of one urgency travel together, but a short queue is spread over all the readers.
    fn next_batch(&mut self) -> Vec<Task> {
        let most = (self.queue.len() / (self.readers.len() * BATCHES_IN_FLIGHT)).clamp(1, BATCH_JOBS);
        let (mut batch, mut bytes) = (Vec::<Task>::new(), 0);
        while let Some(next) = self.queue.first_entry() {
            let Task { job, suspect, .. } = next.get();
            bytes += job.wants.end.saturating_sub(job.wants.start);
            let joins = |first: &Task| {
                batch.len() < most
                    && bytes <= BATCH_BYTES
                    && first.job.urgency == job.urgency
                    && !first.suspect
                    && !suspect
            };
            if !batch.first().is_none_or(joins) {
                break;
            }
            batch.push(next.remove());
        }
        batch
    }
}
