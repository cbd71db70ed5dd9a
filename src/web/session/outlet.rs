//! What leaves the session: downloads, links, and the copy that a reload restores.

use std::rc::Rc;

use js_sys::Array;
use leptos::prelude::*;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

use super::crew::{Asked, Crew};
use super::shelf::{self, Label};
use super::state::{Session, later};
use crate::engine::{Export, Phase};
use crate::web::browser::Note;
use crate::web::message::Request;
use crate::web::{describe, download, navigation};

/// Saving a large report holds up the engine, so it waits until the reader has left the page alone for this long.
const IDLE_MS: f64 = 6000.0;

/// What is to become of a file from the engine.
#[derive(PartialEq)]
pub enum Purpose {
    Download,
    /// It is an SVG, to be downloaded as a PNG.
    Raster,
    Shelf(Label),
}

/// How far the report is from being in the browser's storage.
#[derive(Default)]
pub enum Keeping {
    #[default]
    Done,
    WhenComplete,
    WhenIdle(Label),
}

impl Session {
    pub fn ask_for_file(&mut self, purpose: Purpose, request: &Request, attached: Vec<JsValue>) {
        if let Some(crew) = &mut self.crew {
            crew.ask(Asked::File(purpose), request, attached);
        }
    }

    pub(super) fn deliver(&self, purpose: Purpose, file: Result<(String, String, JsValue), String>) {
        let status = self.status;
        match (purpose, file) {
            (Purpose::Shelf(label), Ok((name, _, bytes))) => {
                if let Ok(blob) = Blob::new_with_buffer_source_sequence(&Array::of1(&bytes)) {
                    shelf::keep(status, label, false, &[Rc::new(vec![(name, blob.into())])]);
                }
            }
            (Purpose::Shelf(_), Err(cause)) => status.notify(format!("A reload will not restore this report. {cause}")),
            (_, Err(cause)) => status.notify(format!("The file could not be made. {cause}")),
            (purpose, Ok((name, mime, bytes))) => spawn_local(async move {
                let saved = match purpose {
                    Purpose::Raster => download::save_as_png(&name, &bytes).await,
                    _ => download::save(&name, &mime, &bytes),
                };
                if let Err(error) = saved {
                    status.notify(format!("{name} could not be saved: {}", describe(&error)));
                }
            }),
        }
    }

    /// One at a time, so a burst of ticks costs one more.
    pub(super) fn ask_for_link(&mut self) {
        let idle = |crew: &&mut Crew| !crew.asked.iter().any(|asked| matches!(asked, Asked::Link(_)));
        if let Some(crew) = self.crew.as_mut().filter(idle)
            && let Some(address) = self.wanted_link.take()
        {
            crew.ask(Asked::Link(address.clone()), &Request::Share(address), Vec::new());
        }
    }

    pub(super) fn keep(&mut self, stage: Phase) {
        let ready = stage == Phase::Complete && self.crew.as_ref().is_some_and(Crew::has_every_file);
        let Some(screen) = self.status.screen.get_untracked().filter(|_| ready) else { return };
        match std::mem::take(&mut self.keeping) {
            Keeping::WhenComplete => {
                let label = Label::of(&self.drops, &screen);
                // A report that the URL names is restored from the URL.
                if navigation::origin().is_none() {
                    Note::OPEN_REPORT.set(&label.id);
                }
                if shelf::is_small(&self.drops) {
                    shelf::keep(self.status, label, self.whole, &self.drops);
                } else {
                    self.keeping = Keeping::WhenIdle(label);
                    self.active_at_ms = js_sys::Date::now();
                    later(IDLE_MS, Self::keep_if_idle);
                }
            }
            other => self.keeping = other,
        }
    }

    fn keep_if_idle(&mut self) {
        let busy = self.crew.as_ref().is_some_and(|crew| !crew.asked.is_empty());
        let ready = !busy && self.status.stage.get_untracked() == Phase::Complete;
        match std::mem::take(&mut self.keeping) {
            Keeping::WhenIdle(label) if ready && js_sys::Date::now() - self.active_at_ms >= IDLE_MS => {
                self.ask_for_file(
                    Purpose::Shelf(label),
                    &Request::Export(self.address.clone(), Export::Saved),
                    Vec::new(),
                );
            }
            waiting @ Keeping::WhenIdle(_) => {
                self.keeping = waiting;
                later(IDLE_MS / 6.0, Self::keep_if_idle);
            }
            other => self.keeping = other,
        }
    }
}
