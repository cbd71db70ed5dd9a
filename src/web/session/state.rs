//! The session's state, and how each event changes it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::channel::oneshot;
use futures::future::AbortHandle;
use itertools::Itertools;
use leptos::prelude::*;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;

use super::crew::{Asked, Crew, Files, Ticket};
use super::late::open_late;
use super::outlet::Keeping;
use super::remote::{News, Remote};
use super::status::{Rows, Status, change};
use super::update;
use crate::engine::{Phase, Progress};
use crate::formats::Urgency;
use crate::report::address::Address;
use crate::report::screen::Screen;
use crate::web::assets::WorkerCode;
use crate::web::input::Listing;
use crate::web::message::{Reply, Request};
use crate::web::navigation::{self, History};
use crate::web::{describe, pace};

/// A provisional screen stands for this many times what it took to make, so that reading keeps most of the machine.
const REST_FACTOR: f64 = 6.0;
const SHORTEST_REST_MS: f64 = 4000.0;
/// The browser paints a screen after it is drawn, and takes five times as long if the readers have started again.
const PAINTING_MS: f64 = 30.0;
/// Without a graphics card, a bar that moves in every frame takes a sixth of two cores from the readers.
const PROGRESS_EVERY_MS: f64 = 250.0;

pub struct Session {
    pub status: Status,
    code: Option<WorkerCode>,
    pub crew: Option<Crew>,
    /// Rehearses until the first drop. Workers share their compiled code, so the crew gains and never waits.
    understudy: Option<Remote>,
    /// No worker can be started, and a notice says why.
    broken: bool,
    /// Kept to be replayed to a new engine.
    pub drops: Vec<Files>,
    /// No drop is a stand-in for files that were too large to keep.
    pub whole: bool,
    /// A report came with the page, so having no files is a failure.
    pub promised: bool,
    pub keeping: Keeping,
    /// When the reader last did something.
    pub active_at_ms: f64,
    /// The last drop may still bring the view at which it was saved.
    pub adopts_view: bool,
    /// Drops whose folders are still being listed, by revision.
    expected: BTreeMap<u64, AbortHandle>,
    revision: u64,
    /// The engine has died since the last drop.
    has_died: bool,
    /// A screen that killed the engine twice, and is not asked for again.
    fatal: Option<Ticket>,
    pub address: Address,
    pub wanted_rows: Option<(u64, Range<usize>)>,
    pub wanted_link: Option<Address>,
    shown: Option<Shown>,
    asked_at_ms: f64,
    progress_drawn_at_ms: f64,
    resting: bool,
    paints_first_screen: bool,
    /// Those who wait to open files, and whether those files open last.
    held_back: Vec<(bool, oneshot::Sender<()>)>,
}

struct Shown {
    ticket: Ticket,
    progress: Progress,
    drawn: bool,
}

impl Session {
    pub fn new(status: Status) -> Self {
        Self {
            status,
            code: None,
            crew: None,
            understudy: None,
            broken: false,
            drops: Vec::new(),
            whole: true,
            promised: false,
            keeping: Keeping::Done,
            active_at_ms: 0.0,
            adopts_view: false,
            wanted_link: None,
            expected: BTreeMap::new(),
            revision: 0,
            has_died: false,
            fatal: None,
            address: Address::default(),
            wanted_rows: None,
            shown: None,
            asked_at_ms: 0.0,
            progress_drawn_at_ms: 0.0,
            resting: false,
            paints_first_screen: false,
            held_back: Vec::new(),
        }
    }

    pub fn loaded(&mut self, code: Result<WorkerCode, JsValue>) {
        match code {
            Ok(code) => self.code = Some(code),
            Err(error) => self.give_up(&describe(&error)),
        }
        self.replace_crew();
        if let Some(code) = self.code.as_ref().filter(|_| self.stage() == Phase::Empty) {
            let hear = |news| update(|session| session.hear_understudy(news)).unwrap_or_default();
            self.understudy = Remote::start(code, hear).ok().inspect(|remote| remote.send(&Request::Rehearse, []));
        }
    }

    fn hear_understudy(&mut self, news: News) {
        self.understudy = None;
        if let News::Reply(Reply::Screen(screen, _), _) = news {
            self.status.rehearsal.set(Some(Arc::new(screen)));
        }
    }

    pub fn expect_drop(&mut self, listing: AbortHandle) -> u64 {
        self.understudy = None;
        self.revision += 1;
        self.expected.insert(self.revision, listing);
        self.revision
    }

    pub fn add(&mut self, number: u64, Listing { files, late, refused }: Listing) {
        self.arrived(number);
        let open = files.into_iter().map(|(path, blob)| (path, OnceCell::from(blob)));
        let files: Files = Rc::new(open.chain(late.iter().map(|file| (file.path.clone(), OnceCell::new()))).collect());
        spawn_local(open_late(Rc::downgrade(&files), late));
        if files.is_empty() && refused.is_empty() {
            self.status
                .notify("That held no files. Add a folder of runs, its files, or an archive of them.".to_owned());
        }
        refused.into_iter().for_each(|sentence| self.status.notify(sentence));
        if !files.is_empty() {
            self.push(files);
            // The single file holds its own report.
            let is_embedded = self.promised && navigation::origin().is_none();
            self.keeping = if is_embedded { Keeping::Done } else { Keeping::WhenComplete };
            self.adopts_view = true;
        }
    }

    pub fn arrived(&mut self, number: u64) {
        self.expected.remove(&number);
        self.revision += 1;
    }

    pub fn push(&mut self, files: Files) {
        self.crew.iter_mut().for_each(|crew| crew.add(files.clone()));
        self.drops.push(files);
        self.has_died = false;
    }

    pub fn cancel(&mut self) {
        self.stop_listing();
        // What is left is not what was added.
        (self.promised, self.keeping) = (false, Keeping::Done);
        match &mut self.crew {
            Some(crew) => crew.cancel(),
            None => self.drops.clear(),
        }
    }

    pub fn start_over(&mut self) {
        self.stop_listing();
        self.drops.clear();
        self.shown = None;
        self.status.screen.set(None);
        self.status.notices.set(Vec::new());
        self.status.foreign.set(None);
        (self.has_died, self.promised, self.whole, self.keeping) = (false, false, true, Keeping::Done);
        self.replace_crew();
    }

    /// Sends what can be sent, and publishes where things stand.
    pub fn advance(&mut self) {
        let has_figures = self.progress().is_some_and(|now| now.phase == Phase::Provisional);
        let reads_scores = || self.crew.iter().any(|crew| crew.pool.in_hand().contains(&(Urgency::Scores as u8)));
        let first_screen_is_due = self.paints_first_screen
            || (has_figures || reads_scores()) && self.stage() == Phase::Reading && !self.is_fatal();
        if let Some(Err(error)) = self.crew.as_mut().map(|crew| crew.advance(first_screen_is_due)) {
            self.give_up(&describe(&error));
        }
        self.ask_for_screen();
        self.ask_for_rows();
        self.ask_for_link();
        self.wake_openers();

        let stage = self.stage();
        self.keep(stage);
        if stage == Phase::Empty && self.shown.take().is_some() {
            self.status.screen.set(None);
        }
        let in_sight = self.shown.as_ref().is_none_or(|shown| shown.drawn && shown.ticket.address == self.address);
        change(self.status.waiting, !in_sight && !self.is_fatal());
        let bytes = self.progress().map_or((0, 0), |now| (now.done_bytes, now.total_bytes));
        if bytes.0 == 0 || bytes.0 == bytes.1 || js_sys::Date::now() - self.progress_drawn_at_ms > PROGRESS_EVERY_MS {
            self.progress_drawn_at_ms = js_sys::Date::now();
            change(self.status.bytes, bytes);
        }
        change(self.status.stage, stage);
    }

    /// Is answered once the workers are at nothing that the first screen waits for. For files that open `last`, that
    /// holds for any screen.
    pub fn turn_to_open(&mut self, last: bool) -> oneshot::Receiver<()> {
        let (wake, woken) = oneshot::channel();
        self.held_back.push((last, wake));
        woken
    }

    fn wake_openers(&mut self) {
        let busy = self.crew.as_ref().is_some_and(Crew::is_busy);
        let (first, drawing) = (self.stage() == Phase::Reading, self.shown.as_ref().is_some_and(|shown| !shown.drawn));
        let waits = |last: bool| if last { busy || drawing } else { busy && first };
        self.held_back
            .extract_if(.., |(last, _)| !waits(*last))
            .for_each(|(_, wake)| wake.send(()).unwrap_or_default());
    }

    fn ticket(&self) -> Ticket {
        Ticket { address: self.address.clone(), revision: self.revision }
    }

    fn is_fatal(&self) -> bool {
        self.fatal.as_ref().is_some_and(|fatal| *fatal == self.ticket())
    }

    /// The engine's progress, once it knows of every drop.
    fn progress(&self) -> Option<&Progress> {
        self.crew.as_ref().filter(|crew| self.expected.is_empty() && !crew.is_behind())?.progress.as_ref()
    }

    /// What the reader can see: the engine's phase counts only when its screen has been drawn.
    fn stage(&self) -> Phase {
        if self.drops.is_empty() && self.expected.is_empty() {
            return if self.promised { Phase::Failed } else { Phase::Empty };
        }
        let shown = self.shown.as_ref().filter(|shown| shown.ticket.revision == self.revision);
        match (self.progress().map(|now| &now.phase), shown.map(|shown| (&shown.progress.phase, shown.drawn))) {
            _ if self.broken => Phase::Failed,
            (Some(Phase::Empty), _) => Phase::Empty,
            (Some(Phase::Complete | Phase::Failed), _) if self.is_fatal() => Phase::Failed,
            (None, _) | (_, None | Some((Phase::Empty | Phase::Reading, _))) => Phase::Reading,
            (_, Some((_, false))) => self.status.stage.get_untracked(),
            (_, Some((Phase::Provisional, _))) => Phase::Provisional,
            (_, Some((Phase::Complete, _))) => Phase::Complete,
            (_, Some((Phase::Failed, _))) => Phase::Failed,
        }
    }

    /// Only one screen is asked for at a time, so a burst of changes costs one more.
    fn ask_for_screen(&mut self) {
        let Some(now) = self.progress() else { return };
        let ticket = self.ticket();
        let due = match (&now.phase, &self.shown) {
            (Phase::Empty, _) | (Phase::Reading, None) => false,
            (Phase::Reading, Some(shown)) => shown.ticket.address != ticket.address,
            (_, None) => true,
            (_, Some(shown)) if shown.ticket != ticket || shown.progress.phase != now.phase => true,
            (phase, Some(shown)) => {
                shown.progress.edition != now.edition && !(self.resting && *phase == Phase::Provisional)
            }
        };
        let allowed = due && !self.is_fatal();
        let idle = |crew: &&mut Crew| !crew.asked.iter().any(|asked| matches!(asked, Asked::Screen(_)));
        if let Some(crew) = self.crew.as_mut().filter(|_| allowed).filter(idle) {
            crew.ask(Asked::Screen(ticket), &Request::Screen(self.address.clone()), Vec::new());
            self.asked_at_ms = js_sys::Date::now();
        }
    }

    fn ask_for_rows(&mut self) {
        let idle = |crew: &&mut Crew| !crew.asked.iter().any(|asked| matches!(asked, Asked::Rows { .. }));
        if let (Some(crew), Some(shown)) = (self.crew.as_mut().filter(idle), &self.shown)
            && let Some((identity, range)) = self.wanted_rows.take()
        {
            let asked = Asked::Rows { identity, start: range.start };
            crew.ask(asked, &Request::Rows(shown.ticket.address.clone(), range), Vec::new());
        }
    }

    fn hear_reader(&mut self, seat: usize, news: News) {
        if let Some(crew) = &mut self.crew
            && let Some((ids, outcomes)) = crew.pool.receive(seat, news)
        {
            crew.ask(Asked::Continue, &Request::Finish(ids), outcomes);
        }
    }

    fn hear_engine(&mut self, news: News) {
        let Some(crew) = &mut self.crew else { return };
        let asked = crew.asked.pop_front();
        let (reply, attached) = match news {
            News::Reply(reply, attached) => (reply, attached),
            News::Died(cause) => return self.recover(asked, &cause),
        };
        match (reply, asked) {
            (Reply::Progressed { progress, jobs, kept }, asked) => {
                // A cancellation that leaves nothing is a fresh start.
                if asked == Some(Asked::Cancel) && progress.phase == Phase::Empty && !crew.is_behind() {
                    self.drops.clear();
                    return self.replace_crew();
                }
                crew.progressed(progress, jobs, kept.into_iter().zip(attached));
            }
            (Reply::Screen(screen, progress), Some(Asked::Screen(ticket))) => {
                // The address's read options may have brought up jobs, which come with the reply to this.
                if crew.progress.replace(progress) != Some(progress) {
                    crew.ask(Asked::Continue, &Request::Finish(Vec::new()), Vec::new());
                }
                if ticket == self.ticket() && !self.adopt_view(&screen, progress.phase) {
                    self.show(screen, Shown { ticket, progress, drawn: false });
                }
            }
            (Reply::Rows(rows), Some(Asked::Rows { identity, start })) => {
                self.status.rows.set(Rows { identity, start, rows });
            }
            (Reply::Download { name, mime }, Some(Asked::File(purpose))) => {
                self.deliver(purpose, Ok((name, mime, attached[0].clone())));
            }
            (Reply::Refused(cause), Some(Asked::File(purpose))) => self.deliver(purpose, Err(cause)),
            (Reply::Shared(shared), Some(Asked::Link(address))) => self.status.shared.set(Some((address, shared))),
            _ => {}
        }
    }

    /// Whether the page moves on to the view at which the report was saved, instead of showing `screen`.
    fn adopt_view(&mut self, screen: &Screen, phase: Phase) -> bool {
        let wanted = self.adopts_view && self.address == Address::default();
        self.adopts_view &= phase != Phase::Complete && screen.saved_view.is_none();
        let saved = screen.saved_view.as_ref().map(navigation::bare);
        let Some(view) = saved.filter(|view| wanted && *view != self.address) else { return false };
        self.address = view.clone();
        // Navigating calls back into the session, which is in use until this event ends.
        spawn_local(async { navigation::go(view, History::Replace) });
        true
    }

    fn show(&mut self, screen: Screen, shown: Shown) {
        if shown.progress.phase == Phase::Provisional && !self.resting {
            self.resting = true;
            let rest_ms = ((js_sys::Date::now() - self.asked_at_ms) * REST_FACTOR).max(SHORTEST_REST_MS);
            later(rest_ms, |session| session.resting = false);
        }
        self.shown = Some(shown);
        self.status.screen.set(Some(Arc::new(screen)));
        pace::start_then(|| update(Self::has_drawn).unwrap_or_default());
    }

    fn has_drawn(&mut self) {
        self.shown.iter_mut().for_each(|shown| shown.drawn = true);
        if self.status.stage.get_untracked() == Phase::Reading {
            self.paints_first_screen = true;
            later(PAINTING_MS, |session| session.paints_first_screen = false);
        }
    }

    /// Starts a new engine and replays the drops. At a second death, what the engine was doing is given up.
    fn recover(&mut self, doing: Option<Asked>, cause: &str) {
        let again = std::mem::replace(&mut self.has_died, true);
        let outcome = match doing {
            None if again => return self.give_up(cause),
            Some(Asked::Screen(ticket)) if again => {
                self.fatal = Some(Ticket { revision: self.revision + 1, ..ticket });
                "This view cannot be shown; go back, or choose another."
            }
            Some(Asked::Add | Asked::Continue) if again => {
                self.drops.pop();
                "The files that were added last are left out; try adding fewer at a time."
            }
            _ => "It was started again, with the same files.",
        };
        self.status.notify(format!("The worker that holds the report stopped ({cause}). {outcome}"));
        self.revision += 1;
        self.replace_crew();
    }

    fn replace_crew(&mut self) {
        let Some(code) = &self.code else { return };
        let from_engine = |news| update(|session| session.hear_engine(news)).unwrap_or_default();
        let from_reader = |seat, news| update(|session| session.hear_reader(seat, news)).unwrap_or_default();
        self.crew = None;
        match Crew::start(code, from_engine, from_reader) {
            Ok(mut crew) => {
                self.drops.iter().for_each(|files| crew.add(files.clone()));
                (self.crew, self.broken) = (Some(crew), false);
            }
            Err(error) => self.give_up(&describe(&error)),
        }
    }

    fn give_up(&mut self, cause: &str) {
        (self.crew, self.broken) = (None, true);
        self.status.notify(format!("abreast cannot start its workers ({cause}). Reload the page to try again."));
    }

    fn stop_listing(&mut self) {
        std::mem::take(&mut self.expected).values().for_each(AbortHandle::abort);
        self.revision += 1;
    }
}

pub(super) fn later(milliseconds: f64, event: fn(&mut Session)) {
    set_timeout(move || update(event).unwrap_or_default(), Duration::from_millis(milliseconds as u64));
}
