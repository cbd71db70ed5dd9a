//! From dropped files to runs: recognises the files, plans the readings and drives them as their jobs finish.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use futures::FutureExt;
use futures::executor::LocalPool;
use futures::future::RemoteHandle;
use futures::task::LocalSpawnExt;
use itertools::Itertools;

use super::{Job, Phase, Progress};
use crate::files::{BlobId, Damage, Dropped, File, FileId, Problem, Store, Tree};
use crate::formats::{
    Context, FORMATS, Order, Outbox, Published, ReadOptions, Reading, Recognise, Recognition, Reply, Survey,
};
use crate::order::{InOrder, PutInOrder};
use crate::run::Run;
use crate::views::FileAccount;

/// What a job is taken to cost at least, in bytes, so that progress moves for small files too.
const LEAST_WORK: u64 = 32 << 10;

pub struct Intake {
    store: Rc<dyn Store>,
    pub tree: Rc<RefCell<Tree>>,
    pool: LocalPool,
    outbox: Rc<Outbox>,
    /// Jobs that are out, with where their outcome goes and their size.
    running: HashMap<u64, (Reply, u64)>,
    /// Orders on files that are not open yet, by blob.
    parked: HashMap<BlobId, Vec<Order>>,
    next_job: u64,
    done_bytes: u64,
    total_bytes: u64,
    /// Files that have been looked at, or need not be.
    seen: HashSet<FileId>,
    looks: Vec<Task>,
    recognised: Rc<RefCell<BTreeMap<FileId, Recognition>>>,
    /// Whether the readings are still to be planned for the last drop.
    unplanned: bool,
    options: ReadOptions,
    /// By format, files and variant.
    readings: BTreeMap<(usize, Vec<FileId>, String), Task>,
    unneeded: HashSet<FileId>,
    /// Files whose reading was cancelled. They are as good as never dropped.
    abandoned: HashSet<FileId>,
}

/// Dropping a task stops it.
struct Task {
    published: Rc<RefCell<Published>>,
    done: Rc<Cell<bool>>,
    unneeded: Vec<FileId>,
    _handle: Option<RemoteHandle<()>>,
}

impl Task {
    /// It has its scores, and has to be done again for the texts that it passed over.
    fn is_skimmed(&self) -> bool {
        self.done.get() && self.published.borrow().skimmed
    }
}

impl Intake {
    pub fn new(store: Rc<dyn Store>) -> Self {
        Self {
            store,
            tree: Rc::default(),
            pool: LocalPool::new(),
            outbox: Rc::default(),
            running: HashMap::new(),
            parked: HashMap::new(),
            next_job: 0,
            done_bytes: 0,
            total_bytes: 0,
            seen: HashSet::new(),
            looks: Vec::new(),
            recognised: Rc::default(),
            unplanned: false,
            options: ReadOptions::new(),
            readings: BTreeMap::new(),
            unneeded: HashSet::new(),
            abandoned: HashSet::new(),
        }
    }

    pub fn add(&mut self, files: Vec<Dropped>) {
        if !self.is_busy() {
            (self.done_bytes, self.total_bytes) = (0, 0);
        }
        self.tree.borrow_mut().add(&*self.store, files);
        let tree = self.tree.borrow();
        let new = tree.under("").filter(|file| self.seen.insert(file.id));
        let worth_a_look: Vec<File> = new
            .filter(|file| Recognise::applies_to(file) && !FORMATS.iter().any(|format| (format.skips)(file, &tree)))
            .cloned()
            .collect();
        drop(tree);
        let recognised = self.recognised.clone();
        let look = self.spawn("", Published::default(), |context| async move {
            let looks = worth_a_look.iter().map(|file| context.attempt(file, Recognise)).collect_vec();
            for (file, look) in worth_a_look.iter().zip(looks) {
                let found = look.await.flatten();
                recognised.borrow_mut().extend(found.map(|found| (file.id, found)));
            }
        });
        self.looks.push(look);
        self.unplanned = true;
        self.advance();
    }

    pub fn opened(&mut self, blob: BlobId, size: u64) {
        if self.tree.borrow_mut().opened(blob, size) {
            self.outbox.edition.update(|edition| edition + 1);
        }
        self.outbox.orders.borrow_mut().extend(self.parked.remove(&blob).into_iter().flatten());
    }

    pub fn hurry(&mut self) {
        self.outbox.hurries.set(true);
    }

    /// Other options plan the readings again, and those whose variant changes start afresh.
    pub fn set_options(&mut self, options: ReadOptions) {
        if options == self.options {
            return;
        }
        self.options = options;
        if !self.is_busy() {
            (self.done_bytes, self.total_bytes) = (0, 0);
        }
        self.unplanned = true;
        self.advance();
    }

    fn spawn<F: Future<Output = ()> + 'static>(
        &self,
        format: &'static str,
        so_far: Published,
        start: impl FnOnce(Context) -> F,
    ) -> Task {
        let (published, done) = (Rc::new(RefCell::new(so_far)), Rc::new(Cell::new(false)));
        let (finished, outbox) = (done.clone(), self.outbox.clone());
        let work =
            start(Context { format, outbox: self.outbox.clone(), published: published.clone() }).map(move |()| {
                finished.set(true);
                outbox.edition.update(|edition| edition + 1);
            });
        Task { published, done, unneeded: Vec::new(), _handle: self.pool.spawner().spawn_local_with_handle(work).ok() }
    }

    fn advance(&mut self) {
        self.pool.run_until_stalled();
        // Second readings wait for all first ones, and so for the verdict.
        let again = self.readings.values().all(|task| task.done.get()) && self.readings.values().any(Task::is_skimmed);
        if (self.unplanned || again) && self.looks.iter().all(|look| look.done.get()) {
            self.unplanned = false;
            self.plan();
            self.pool.run_until_stalled();
        }
    }

    /// Asks every format about all files, old and new, since a later drop can complete an earlier one's run.
    fn plan(&mut self) {
        let tree = self.tree.clone();
        let tree = tree.borrow();
        let recognised = self.recognised.clone();
        let recognised = recognised.borrow();
        let mut claimed = self.abandoned.clone();
        let mut produced = Vec::new();
        let mut earlier = std::mem::take(&mut self.readings);
        self.unneeded.clear();
        for (index, format) in FORMATS.iter().enumerate() {
            let own = recognised.iter().filter(|(id, found)| found.format == index && !claimed.contains(id));
            let found = own
                .map(|(&id, found)| (tree.file(id), found.found.as_slice()))
                .ordered_by_key(|(file, _)| &file.path)
                .collect_vec();
            for Reading { files, unneeded, variant, start } in (format.plan)(
                &found,
                &Survey { tree: &tree, claimed: &claimed, produced: &produced, options: &self.options },
            ) {
                claimed.extend(files.iter().chain(&unneeded));
                produced.extend(files.iter().filter(|_| format.makes_runs));
                self.unneeded.extend(&unneeded);
                let key = (index, files, variant);
                let task = match earlier.remove(&key) {
                    Some(first) if first.is_skimmed() => {
                        let Published { runs, problems, .. } = first.published.take();
                        self.spawn(
                            format.name,
                            Published { runs, problems, is_second: true, ..Published::default() },
                            start,
                        )
                    }
                    Some(task) => task,
                    None => self.spawn(format.name, Published::default(), start),
                };
                self.readings.insert(key, Task { unneeded, ..task });
            }
        }
        self.outbox.edition.update(|edition| edition + 1);
    }

    pub fn take_jobs(&mut self) -> Vec<Job> {
        let (tree, mut jobs) = (self.tree.borrow(), Vec::new());
        let mut orders = self.outbox.orders.take();
        // An archive's small members go in the order in which they lie, so that many can be fetched in one read.
        orders.order_by_key(|Order { file, wants, .. }| {
            (wants.start > 0 && wants.end.saturating_sub(wants.start) < LEAST_WORK)
                .then_some((file.blob.0, wants.start))
        });
        for mut order in orders.into_iter().filter(|order| !order.reply.is_canceled()) {
            if order.file.size == Dropped::UNOPENED {
                order.file = tree.file(order.file.id).clone();
                order.wants.end = order.wants.end.min(order.file.size);
            }
            if order.file.size == Dropped::UNOPENED {
                self.parked.entry(order.file.blob).or_default().push(order);
                continue;
            }
            let (payload, Order { file, urgency, wants, reply, .. }) = (order.payload(), order);
            let size = wants.end.saturating_sub(wants.start).max(LEAST_WORK);
            self.next_job += 1;
            self.total_bytes += size;
            self.running.insert(self.next_job, (reply, size));
            let (id, urgency) = (self.next_job, urgency as u8);
            jobs.push(Job { id, urgency, path: file.path, blob: file.blob, wants, payload });
        }
        jobs
    }

    pub fn finish(&mut self, id: u64, outcome: Result<Vec<u8>, String>) {
        if let Some((reply, size)) = self.running.remove(&id) {
            self.done_bytes += size;
            // Nobody waits for the job of a reading that was replaced.
            if reply.send(outcome.map_err(Damage)).is_ok() {
                self.advance();
            }
        }
    }

    pub fn cancel(&mut self) {
        let unfinished = self.readings.extract_if(.., |_, task| !task.done.get() || task.is_skimmed());
        self.abandoned.extend(unfinished.flat_map(|((_, files, _), task)| [files, task.unneeded]).flatten());
        self.parked.clear();
        if std::mem::take(&mut self.unplanned) {
            let read: HashSet<FileId> = self.read_files().collect();
            self.abandoned.extend(self.seen.iter().filter(|id| !read.contains(id) && !self.unneeded.contains(id)));
        }
        self.looks.retain(|look| look.done.get());
        self.outbox.orders.take();
        self.pool.run_until_stalled();
        self.running.clear();
        self.outbox.edition.update(|edition| edition + 1);
    }

    fn is_busy(&self) -> bool {
        self.unplanned || self.tree.borrow().misses_a_file() || self.readings.values().any(|task| !task.done.get())
    }

    pub fn runs(&self) -> Vec<Rc<Run>> {
        self.readings.values().flat_map(|task| task.published.borrow().runs.clone()).collect()
    }

    /// What the readings have attached of one type.
    pub fn attached<T: Clone + 'static>(&self) -> Vec<T> {
        let all = self.readings.values().flat_map(|task| task.published.borrow().attachments.clone());
        all.filter_map(|attachment| attachment.downcast_ref().cloned()).collect()
    }

    pub fn progress(&self) -> Progress {
        let has_runs = |task: &Task| !task.published.borrow().runs.is_empty();
        let phase = if self.is_busy() {
            let comparable = || {
                !self
                    .runs()
                    .iter()
                    .filter(|run| run.items() > 0 && run.about.excluded.is_none())
                    .map(|run| &run.about.benchmark)
                    .all_unique()
            };
            let all_published = || self.readings.values().all(|task| task.done.get() || has_runs(task));
            if !self.unplanned && (comparable() || all_published()) { Phase::Provisional } else { Phase::Reading }
        } else if self.readings.values().any(has_runs) {
            Phase::Complete
        } else if self.tree.borrow().is_empty() || (!self.abandoned.is_empty() && self.account().problems.is_empty()) {
            Phase::Empty
        } else {
            Phase::Failed
        };
        Progress {
            phase,
            done_bytes: self.done_bytes,
            total_bytes: self.total_bytes,
            edition: self.outbox.edition.get(),
        }
    }

    fn read_files(&self) -> impl Iterator<Item = FileId> {
        self.readings.keys().flat_map(|(_, files, _)| files).copied()
    }

    pub fn account(&self) -> FileAccount {
        let tree = self.tree.borrow();
        let mut read: HashSet<FileId> = self.read_files().collect();
        let mut unneeded = self.unneeded.clone();
        for published in self.readings.values().map(|task| task.published.borrow()) {
            for id in published.disowned.iter().chain(&published.dismissed) {
                read.remove(id);
            }
            unneeded.extend(&published.dismissed);
        }
        let mut problems = tree.problems.clone();
        // A format that claimed a file knows better what is wrong with it than the first look did.
        let unclaimed = |problem: &&Problem| {
            tree.at(&problem.path).is_none_or(|file| !read.contains(&file.id) && !unneeded.contains(&file.id))
        };
        for look in &self.looks {
            problems.extend(look.published.borrow().problems.iter().filter(unclaimed).cloned());
        }
        for ((_, files, _), task) in &self.readings {
            let published = task.published.borrow();
            problems.extend(published.problems.iter().cloned());
            let barren = task.done.get()
                && published.runs.is_empty()
                && published.problems.is_empty()
                && published.attachments.is_empty();
            problems.extend(
                files
                    .last()
                    .filter(|id| barren && read.contains(id))
                    .map(|&id| Problem::new(&tree.file(id).path, "It holds no run.")),
            );
        }
        let mut account = FileAccount { formats: crate::formats::RUN_FORMATS.to_vec(), ..FileAccount::default() };
        let damaged: HashSet<String> = problems.iter().map(|problem| problem.path.clone()).collect();
        for file in tree.under("").filter(|file| !damaged.contains(&file.path) && !self.abandoned.contains(&file.id)) {
            // A file that was handed over by itself, or that is named like results, was meant to be read.
            let meant = file.folder().is_empty() || file.name() == "results.json";
            if read.contains(&file.id) {
                account.read += 1;
            } else if meant && !self.unplanned && !unneeded.contains(&file.id) {
                problems.push(Problem::new(
                    &file.path,
                    format!("It is in none of the formats that are read: {}.", account.formats.join(", ")),
                ));
            } else {
                account.unneeded.push(file.path.clone());
            }
        }
        account.attachments =
            self.readings.values().flat_map(|task| task.published.borrow().attachments.clone()).collect();
        account.problems = problems.into_iter().ordered().dedup().collect();
        account
    }
}
