//! Reads a trial's text, and its single steps, from its files when they are wanted.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;

use itertools::Itertools;

use crate::files::{Result, Source, Store, Tree};
use crate::formats::saved::blocks;
use crate::formats::{FORMATS, Record};
use crate::order::InOrder;
use crate::run::Run;
use crate::run::secrets::without_keys;
use crate::run::steps::{Step, StepRequest, StepSource};
use crate::run::text::{TextSource, TrialText};

/// How many trials' text is held at once.
const BATCH: usize = 20_000;

pub struct Files {
    pub store: Rc<dyn Store>,
    pub tree: Rc<RefCell<Tree>>,
}

impl StepSource for Files {
    fn read(&self, run: &Run, request: StepRequest, each: &mut dyn FnMut(&Step)) -> Result<()> {
        if let Some(carried) = &run.about.carried {
            return blocks::read_steps(carried, run, request, each);
        }
        let read = FORMATS.iter().find(|format| format.name == run.about.format).and_then(|format| format.steps);
        read.map_or(Ok(()), |read| read(run, request, &self.tree.borrow(), &*self.store, each))
    }
}

impl TextSource for Files {
    fn read(&self, run: &Run, rows: &[usize], each: &mut dyn FnMut(usize, TrialText)) {
        let mut masked = |row, mut text: TrialText| {
            text.edit(|part| {
                if let Cow::Owned(masked) = without_keys(part) {
                    *part = masked;
                }
            });
            each(row, text);
        };
        match &run.about.carried {
            Some(carried) => blocks::read_text(carried, run, rows, &mut masked),
            None => self.read_records(run, rows, &mut masked),
        }
    }
}

impl Files {
    fn read_records(&self, run: &Run, rows: &[usize], each: &mut dyn FnMut(usize, TrialText)) {
        let Some(format) = FORMATS.iter().find(|format| format.name == run.about.format) else { return };
        let tree = self.tree.borrow();
        let rows = rows
            .iter()
            .copied()
            .filter(|&row| !run.rows.texts(row).is_empty())
            .ordered_by_key(|&row| run.rows.texts(row)[0])
            .collect_vec();
        for batch in rows.chunks(BATCH) {
            let records = batch
                .iter()
                .enumerate()
                .flat_map(|(slot, &row)| run.rows.texts(row).iter().map(move |&record| (record, slot)));
            let records = records.ordered().collect_vec();
            // A trial is handed over with its last record, so that few are held at a time.
            let mut waiting = batch.iter().map(|&row| (run.rows.texts(row).len(), TrialText::default())).collect_vec();
            for in_file in records.chunk_by(|a, b| a.0.file == b.0.file) {
                let file = tree.file(in_file[0].0.file);
                let wanted = in_file.iter().map(|&(record, _)| record).collect_vec();
                let beside = |name: &str| Source::new(&*self.store, tree.beside(file, name)?).text().ok();
                let outcome = (format.fetch)(&Source::new(&*self.store, file), run, &wanted, &mut |index, bytes| {
                    let slot = in_file[index].1;
                    let (left, text) = &mut waiting[slot];
                    (format.describe)(&Record { bytes, run, row: batch[slot], beside: &beside }, text);
                    *left -= 1;
                    if *left == 0 {
                        each(batch[slot], std::mem::take(text));
                    }
                });
                if outcome.is_err() {
                    let message = format!("{} has changed or gone since it was dropped. Drop it again.", file.path);
                    in_file.iter().for_each(|&(_, slot)| waiting[slot].1.note("The text cannot be read", &message));
                }
            }
            batch.iter().zip(waiting).filter(|(_, (left, _))| *left > 0).for_each(|(&row, (_, text))| each(row, text));
        }
    }
}
