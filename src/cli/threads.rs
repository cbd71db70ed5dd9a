//! Does the engine's jobs on threads, the most urgent first.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use super::disk::Disk;
use crate::engine::{self, Engine, Job};

pub fn finish_reading(engine: &mut Engine, disk: &Disk, threads: Option<usize>) {
    let threads = threads.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
    let (give, given) = mpsc::channel::<Job>();
    let (report, outcomes) = mpsc::channel();
    let given = Mutex::new(given);
    let next = || given.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
    thread::scope(|scope| {
        for report in std::iter::repeat_n(report, threads) {
            scope.spawn(move || {
                while let Some(job) = next() {
                    // As a worker that dies in the page does, a library that panics on a file costs only that file.
                    let outcome = catch_unwind(AssertUnwindSafe(|| engine::work(disk, &job.payload)));
                    report
                        .send((
                            job.id,
                            outcome
                                .unwrap_or_else(|_| Err("It is damaged in a way that stopped its reader.".to_owned())),
                        ))
                        .ok();
                }
            });
        }
        let give = give;
        let (mut waiting, mut out) = (BTreeMap::new(), 0);
        loop {
            waiting.extend(engine.take_jobs().into_iter().map(|job| ((job.urgency, job.id), job)));
            // Enough to keep the threads busy while the engine merges, and few enough for urgent jobs to overtake.
            while out < threads * 16
                && let Some((_, job)) = waiting.pop_first()
            {
                out += usize::from(give.send(job).is_ok());
            }
            let Some((id, outcome)) = (out > 0).then(|| outcomes.recv().ok()).flatten() else { break };
            out -= 1;
            engine.finish(id, outcome);
        }
    });
}
