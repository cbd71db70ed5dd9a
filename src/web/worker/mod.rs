//! Inside a worker. Whether it holds the engine or reads depends only on what it is asked.

mod prefetch;
mod store;

use std::collections::VecDeque;
use std::rc::Rc;

use futures::StreamExt;
use futures::channel::mpsc;
use futures::future::OptionFuture;
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Blob, DedicatedWorkerGlobalScope, MessageEvent};

use self::prefetch::Prefetch;
use self::store::BlobStore;
use super::message::{self, Parcel, Reply, Request};
use crate::engine::{self, Download, Engine, Export, Job};
use crate::export::exhibit::Exhibit;
use crate::export::page;
use crate::files::Dropped;
use crate::report::table::Table;

/// Taking in more at once would hold up the page's thread. The rest go with later replies, which these bring about.
const JOBS_IN_A_REPLY: usize = 2000;

type Batch = (Vec<(Job, Blob)>, Option<Prefetch>);

pub fn start() {
    super::throw_on_panic();
    let (batches, mut waiting) = mpsc::unbounded::<Batch>();
    spawn_local(async move {
        while let Some(batch) = waiting.next().await {
            post(&work(batch).await);
        }
    });

    let store = Rc::new(BlobStore::default());
    let mut host =
        Host { engine: Engine::new(store.clone()), store, arriving: Vec::new(), unsent: VecDeque::new(), batches };
    host.engine.hurry();
    let listener = Closure::<dyn FnMut(MessageEvent)>::new(move |event| {
        let (request, attached) = message::unpack(&event);
        host.answer(request, attached).iter().for_each(post);
    });
    scope().set_onmessage(Some(listener.into_js_value().unchecked_ref()));
}

struct Host {
    engine: Engine,
    store: Rc<BlobStore>,
    /// The parts of a drop that have come so far.
    arriving: Vec<Dropped>,
    unsent: VecDeque<Job>,
    batches: mpsc::UnboundedSender<Batch>,
}

impl Host {
    /// `Work` is answered later, when it is done.
    fn answer(&mut self, request: Request, attached: Vec<JsValue>) -> Option<Parcel> {
        let blobs = attached.iter().map(|blob| blob.clone().unchecked_into::<Blob>());
        Some(match request {
            Request::Add { files, last } => {
                for ((path, id), blob) in files.into_iter().zip(blobs) {
                    let size = if blob.is_null() { Dropped::UNOPENED } else { self.store.insert(id, blob) };
                    self.arriving.push(Dropped { path, size, blob: id });
                }
                if last {
                    self.engine.add(std::mem::take(&mut self.arriving));
                }
                self.progressed()
            }
            Request::Opened(ids) => {
                for (id, blob) in ids.into_iter().zip(blobs) {
                    self.engine.opened(id, self.store.insert(id, blob));
                }
                self.progressed()
            }
            Request::Rehearse => message::pack(&Reply::Screen(engine::rehearse(), self.engine.progress()), []),
            Request::Finish(ids) => {
                for (id, outcome) in ids.into_iter().zip(&attached) {
                    self.engine.finish(id, message::detach_outcome(outcome));
                }
                self.progressed()
            }
            Request::Cancel => {
                self.arriving.clear();
                self.unsent.clear();
                self.engine.cancel();
                self.progressed()
            }
            Request::Screen(address) => {
                message::pack(&Reply::Screen(self.engine.screen(&address), self.engine.progress()), [])
            }
            Request::Rows(address, range) => message::pack(&Reply::Rows(self.engine.rows(&address, range)), []),
            Request::Export(address, kind) => download(self.engine.export(&address, kind)),
            Request::Exhibit(exhibit) => download(file_of(&exhibit)),
            Request::List(address, list, notation) => {
                let rows = self.engine.rows(&address, 0..list.length).into_iter().map(|row| row.cells);
                download(file_of(&Exhibit::Table(Table::new(list.name, list.columns, rows), notation)))
            }
            Request::Page(address) => download(self.engine.export(&address, Export::Saved).and_then(|saved| {
                let bytes = page::with_report(&Uint8Array::new(&attached[0]).to_vec(), &saved.bytes)?.into_bytes();
                Ok(Download { name: "abreast-report.html".to_owned(), mime: "text/html".to_owned(), bytes })
            })),
            Request::Share(address) => message::pack(&Reply::Shared(self.engine.share(&address)), []),
            Request::Work(jobs) => {
                // The browser fetches these bytes while the batch before this one is being decoded.
                let jobs: Vec<(Job, Blob)> = jobs.into_iter().zip(blobs).collect();
                let prefetch = Prefetch::start(&jobs);
                self.batches.unbounded_send((jobs, prefetch)).unwrap_throw();
                return None;
            }
        })
    }

    fn progressed(&mut self) -> Parcel {
        self.unsent.extend(self.engine.take_jobs());
        let jobs = self.unsent.drain(..self.unsent.len().min(JOBS_IN_A_REPLY)).collect();
        let (kept, blobs): (Vec<_>, Vec<_>) = self.store.take_kept().into_iter().unzip();
        let reply = Reply::Progressed { progress: self.engine.progress(), jobs, kept };
        message::pack(&reply, blobs.into_iter().map(JsValue::from))
    }
}

fn file_of(exhibit: &Exhibit) -> Result<Download, String> {
    let (name, mime) = exhibit.file();
    Ok(Download { name, mime: mime.to_owned(), bytes: exhibit.bytes()? })
}

fn download(file: Result<Download, String>) -> Parcel {
    match file {
        Ok(Download { name, mime, bytes }) => message::pack(&Reply::Download { name, mime }, [message::buffer(&bytes)]),
        Err(cause) => message::pack(&Reply::Refused(cause), []),
    }
}

async fn work((jobs, prefetch): Batch) -> Parcel {
    let fetched = OptionFuture::from(prefetch.map(Prefetch::bytes)).await.flatten().unwrap_or_default();
    let outcomes = jobs.into_iter().enumerate().map(|(index, (job, blob))| {
        message::attach_outcome(engine::work(
            &BlobStore::for_job(&job, blob, fetched.get(index).cloned()),
            &job.payload,
        ))
    });
    let parcel = message::pack(&Reply::Worked, outcomes);
    fetched.first().into_iter().for_each(prefetch::recycle);
    parcel
}

fn post(parcel: &Parcel) {
    scope().post_message_with_transfer(&parcel.content, &parcel.transfer).unwrap_throw();
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}
