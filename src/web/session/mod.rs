//! The page's end of the workers: what has been dropped, what is being read, and which screen to ask for.

mod crew;
mod pool;
mod remote;
mod state;
mod status;

use std::cell::RefCell;
use std::ops::Range;

use wasm_bindgen_futures::spawn_local;

use self::state::Session;
pub use self::status::{Stage, Status, change};
use super::assets::WorkerCode;
use super::input::Listing;
use super::navigation::{self, History};
use crate::engine::Export;
use crate::report::address::Address;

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
}

/// Adds a drop. The page counts as reading from now on, while `listing` may still be walking folders.
pub fn add(listing: impl Future<Output = Listing> + 'static) {
    let (listing, handle) = futures::future::abortable(listing);
    let Some(number) = update(|session| session.expect_drop(handle)) else { return };
    spawn_local(async move {
        if let Ok(listing) = listing.await {
            update(|session| session.add(number, listing));
        }
    });
}

pub fn cancel() {
    update(Session::cancel);
}

pub fn start_over() {
    update(Session::start_over);
    navigation::go(Address::default(), History::Push);
}

pub fn show(address: Address) {
    update(|session| session.address = address);
}

/// Has `Status::rows` filled with these rows of the long list in sight.
pub fn want_rows(identity: u64, range: Range<usize>) {
    update(|session| session.wanted_rows = Some((identity, range)));
}

pub fn export(kind: Export) {
    update(|session| session.export(kind));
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
