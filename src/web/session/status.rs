//! What the session tells the page.

use std::sync::Arc;

use leptos::prelude::*;

use super::shelf::Recent;
use crate::engine::{Phase, Shared};
use crate::report::address::Address;
use crate::report::screen::Screen;
use crate::report::table::ListRow;

/// A stretch of a long list.
#[derive(Clone, Default, PartialEq)]
pub struct Rows {
    pub identity: u64,
    pub start: usize,
    pub rows: Vec<ListRow>,
}

#[derive(Clone, Copy, Default)]
pub struct Status {
    /// The phase that the reader can see, which lags the engine's.
    pub stage: RwSignal<Phase>,
    /// Bytes read, and bytes to read.
    pub bytes: RwSignal<(u64, u64)>,
    pub screen: RwSignal<Option<Arc<Screen>>>,
    /// A screen that is not for showing.
    pub rehearsal: RwSignal<Option<Arc<Screen>>>,
    /// The screen in sight is not yet the one that the address names.
    pub waiting: RwSignal<bool>,
    pub rows: RwSignal<Rows>,
    /// What went wrong outside the engine, until the reader dismisses it.
    pub notices: RwSignal<Vec<String>>,
    /// The last link, and the address that it was made for.
    pub shared: RwSignal<Option<(Address, Shared)>>,
    pub recent: RwSignal<Vec<Recent>>,
    /// The host and the address of a file on another site, while the reader is asked whether to fetch it.
    pub foreign: RwSignal<Option<(String, String)>>,
}

impl Status {
    /// A provisional report would look final in a file.
    pub fn unfinished(self) -> Signal<bool> {
        Signal::derive(move || self.stage.get().is_reading())
    }

    pub fn notify(self, sentence: String) {
        self.notices.update(|notices| {
            if !notices.contains(&sentence) {
                notices.push(sentence);
            }
        });
    }
}

/// Sets a signal without waking its readers for nothing.
pub fn change<T: PartialEq + Send + Sync + 'static>(signal: RwSignal<T>, value: T) {
    if signal.with_untracked(|old| *old != value) {
        signal.set(value);
    }
}
