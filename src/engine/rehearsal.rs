//! A run through the engine on made-up scores, whose report is thrown away.
//!
//! A browser compiles each function when it is first called. Rehearsing while the landing screen waits takes that out of
//! the time to a first verdict.

use std::io::{self, Read};
use std::rc::Rc;

use super::{Engine, work};
use crate::files::{BlobId, Dropped, Store};
use crate::report::address::Address;
use crate::report::screen::Screen;

/// Enough for the busiest functions to be compiled a second time, with optimisation.
const ITEMS: usize = 2_500;

struct Table(String);

impl Store for Table {
    fn read_at(&self, _: BlobId, offset: u64, into: &mut [u8]) -> io::Result<()> {
        self.0.as_bytes().get(offset as usize..).unwrap_or_default().read_exact(into)
    }

    fn keep(&self, _: &mut dyn Read) -> io::Result<(BlobId, u64)> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

pub fn rehearse() -> Screen {
    let row = |row: usize| {
        let (run, item, right) = (row % 3, row / 3, row % 7 < 4);
        let (tag, confidence) = (item % 4, 0.3 + (row % 13) as f64 / 20.0);
        format!(
            "{{\"run\":\"r{run}\",\"item\":\"q{item}\",\"subject\":\"s{tag}\",\"correct\":{right},\
             \"confidence\":{confidence},\"output\":\"Answer: {tag}\"}}\n"
        )
    };
    let table = Rc::new(Table((0..3 * ITEMS).map(row).collect()));
    let mut engine = Engine::new(table.clone());
    engine.add(vec![Dropped { path: "scores.jsonl".to_owned(), size: table.0.len() as u64, blob: BlobId(0) }]);
    while let jobs @ [_, ..] = engine.take_jobs().as_slice() {
        jobs.iter().for_each(|job| engine.finish(job.id, work(&*table, &job.payload)));
    }
    engine.screen(&Address::default())
}
