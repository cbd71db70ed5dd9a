//! The page's end of the workers: what has been dropped, what is being read, and which screen to ask for.

mod crew;
mod late;
mod outlet;
mod pool;
mod remote;
pub mod shelf;
mod state;
mod status;

use std::cell::RefCell;
use std::ops::Range;

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

pub use self::outlet::Purpose;
pub use self::shelf::Recent;
use self::state::Session;
pub use self::status::{Status, change};
use super::assets::{self, WorkerCode};
use super::browser::Note;
use super::describe;
use super::input::Listing;
use super::message::Request;
use super::navigation::{self, History};
use crate::engine::{Export, Phase};
use crate::export::exhibit::{Exhibit, Notation};
use crate::report::address::Address;
use crate::report::table::LongList;

const WITHOUT_TEXT: &str = "The files were too large to keep, so this is a saved report of them, without prompts, outputs \
                            or other text. For those, start over and add the files again.";

thread_local! {
    static SESSION: RefCell<Option<Session>> = const { RefCell::new(None) };
}

/// Fetches and starts the workers, so that they are ready by the first drop.
pub fn start(status: Status) {
    SESSION.set(Some(Session::new(status)));
    spawn_local(async {
        let code = WorkerCode::load().await;
        update(|session| session.loaded(code));
    });
    let active = || {
        SESSION.with_borrow_mut(|session| {
            session.iter_mut().for_each(|session| session.active_at_ms = js_sys::Date::now())
        })
    };
    window_event_listener(ev::pointermove, move |_| active());
    window_event_listener(ev::pointerdown, move |_| active());
    window_event_listener(ev::keydown, move |_| active());
    window_event_listener(ev::wheel, move |_| active());
}

/// Adds a drop. The page counts as reading from now on, while `listing` may still be walking folders.
pub fn add(listing: impl Future<Output = Listing> + 'static) {
    navigation::leave_origin();
    update(|session| {
        // A link that failed is no part of what comes next.
        if std::mem::take(&mut session.promised) && session.status.stage.get_untracked() == Phase::Failed {
            session.start_over();
        }
    });
    expect(listing, Session::add);
}

/// Like `add`, for the report that comes with the page.
pub fn open(listing: impl Future<Output = Listing> + 'static) {
    expect(listing, Session::add);
    update(|session| session.promised = true);
}

/// Opens a report that the browser has kept. After a reload the URL already has the view, so it is not `chosen`.
pub fn restore(id: String, chosen: bool) {
    navigation::leave_origin();
    Note::OPEN_REPORT.set(&id);
    expect(async move { shelf::take(&id).await }, move |session, number, kept| {
        session.arrived(number);
        session.promised = false;
        match kept {
            Ok((whole, drops)) => {
                drops.into_iter().for_each(|files| session.push(files));
                (session.whole, session.adopts_view) = (whole, chosen);
                if !whole {
                    session.status.notify(WITHOUT_TEXT.to_owned());
                }
            }
            Err(cause) => {
                Note::OPEN_REPORT.set("");
                session.status.notify(format!("The report could not be restored: {cause}. Add its files again."));
            }
        }
    });
}

fn expect<T>(coming: impl Future<Output = T> + 'static, take: impl FnOnce(&mut Session, u64, T) + 'static) {
    let (coming, handle) = futures::future::abortable(coming);
    let Some(number) = update(|session| session.expect_drop(handle)) else { return };
    spawn_local(async move {
        if let Ok(come) = coming.await {
            update(|session| take(session, number, come));
        }
    });
}

pub fn cancel() {
    update(Session::cancel);
}

pub fn clear() {
    update(Session::start_over);
}

pub fn start_over() {
    clear();
    Note::OPEN_REPORT.set("");
    let history = if navigation::leave_origin() { History::Replace } else { History::Push };
    navigation::go(Address::default(), history);
}

pub fn show(address: Address) {
    update(|session| session.address = address);
}

/// Has `Status::rows` filled with these rows of the long list in sight.
pub fn want_rows(identity: u64, range: Range<usize>) {
    update(|session| session.wanted_rows = Some((identity, range)));
}

/// Has `Status::shared` filled for this address, with its ticks.
pub fn want_link(address: Address) {
    update(|session| session.wanted_link = Some(address));
}

pub fn export(kind: Export) {
    download(&Request::Export(untrack(navigation::address), kind));
}

pub fn export_list(list: LongList, notation: Notation) {
    download(&Request::List(untrack(navigation::view), list, notation));
}

pub fn export_exhibit(exhibit: Exhibit, purpose: Purpose) {
    update(|session| session.ask_for_file(purpose, &Request::Exhibit(exhibit), Vec::new()));
}

/// The page itself, with the report inside.
pub fn export_page(status: Status) {
    let request = Request::Page(untrack(navigation::address));
    spawn_local(async move {
        match assets::single_file().await {
            Ok(page) => {
                update(|session| session.ask_for_file(Purpose::Download, &request, vec![page])).unwrap_or_default()
            }
            Err(error) => status.notify(format!("The HTML file could not be made: {}", describe(&error))),
        }
    });
}

fn download(request: &Request) {
    update(|session| session.ask_for_file(Purpose::Download, request, Vec::new()));
}

/// Every event changes the session, and then lets it do what has become possible.
fn update<T>(event: impl FnOnce(&mut Session) -> T) -> Option<T> {
    SESSION.with_borrow_mut(|session| {
        let session = session.as_mut()?;
        let outcome = event(session);
        session.advance();
        Some(outcome)
    })
}
