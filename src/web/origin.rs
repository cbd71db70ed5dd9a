//! Reports that come with the page: in a link, at an address, inside the file, or from before a reload.

use js_sys::{Array, TypeError};
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, Url};

use super::browser::{self, Note};
use super::input::Listing;
use super::navigation::{self, Origin};
use super::session::{self, Status};
use super::{assets, describe};
use crate::formats::saved::LINK_EXTENSION;

const EMBEDDED: &str = "report.abreast";
const LARGEST_SOURCE: f64 = 2e9;

/// Opens the report that the URL names, now and whenever it names another.
pub fn follow(status: Status) {
    if navigation::origin().is_some() || browser::was_reloaded() {
        open(status, true);
    } else {
        Note::OPEN_REPORT.set("");
        open_embedded();
    }
    navigation::listen(move || {
        session::clear();
        open(status, false);
    });
}

fn open(status: Status, at_start: bool) {
    match (navigation::origin(), Note::OPEN_REPORT.get()) {
        (Some(Origin::Link(payload)), _) => {
            let blob = Blob::new_with_str_sequence(&Array::of1(&payload.into()));
            session::open(std::future::ready(Listing::of(format!("link.{LINK_EXTENSION}"), blob)));
        }
        (Some(Origin::Source(address)), _) => open_source(status, &address),
        (None, Some(id)) => session::restore(id, !at_start),
        (None, None) => open_embedded(),
    }
}

fn open_embedded() {
    if assets::has(EMBEDDED) {
        session::open(async { Listing::of(EMBEDDED.to_owned(), assets::blob(EMBEDDED).await) });
    }
}

fn open_source(status: Status, address: &str) {
    let refuse = |sentence: &str| session::open(std::future::ready(Listing::refused(sentence.to_owned())));
    let url = Url::new_with_base(address, &location().href().unwrap_or_default());
    match url.ok().filter(|url| ["http:", "https:"].contains(&url.protocol().as_str())) {
        _ if assets::is_single_file() => {
            refuse(
                "This one-file copy of abreast fetches nothing. Download the file that “src” names, and drop it here.",
            );
        }
        None => refuse("The “src” in this page's address is not a web address, so nothing was opened."),
        Some(url) if location().origin().is_ok_and(|own| own == url.origin()) => fetch(url.href(), false),
        Some(url) => status.foreign.set(Some((url.host(), url.href()))),
    }
}

/// `foreign` only once the reader has agreed.
pub fn fetch(address: String, foreign: bool) {
    session::open(async move {
        match browser::fetch_source(&address, foreign, LARGEST_SOURCE).await {
            Ok(blob) => Listing::of(file_name(&address), Ok(blob.unchecked_into())),
            Err(error) => Listing::refused(format!("{address} could not be opened: {}.", cause(&error, foreign))),
        }
    });
}

fn file_name(address: &str) -> String {
    let name = address.split(['?', '#']).next().and_then(|path| path.rsplit('/').find(|part| !part.is_empty()));
    let name = name.unwrap_or(address);
    js_sys::decode_uri_component(name).map_or_else(|_| name.to_owned(), String::from)
}

/// The browser does not tell a page why a request failed.
fn cause(error: &JsValue, foreign: bool) -> String {
    match (error.is_instance_of::<TypeError>(), foreign) {
        (true, true) => "either its server does not let other sites read it (CORS: it must send the header \
             Access-Control-Allow-Origin), or it cannot be reached over HTTPS. Download the file and drop it here"
            .to_owned(),
        (true, false) => "the site cannot be reached, or sent the request on to another site".to_owned(),
        (false, _) => describe(error),
    }
}
