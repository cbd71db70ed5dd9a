//! Opens the last files of a drop while the first are being read.

use std::cell::OnceCell;
use std::rc::Weak;

use futures::future::{OptionFuture, join_all};
use web_sys::Blob;

use super::update;
use crate::files::Dropped;
use crate::web::input::Unopened;

/// Each blocks the page until the browser answers, which is slow while it also serves the readers.
const OPENED_AT_ONCE: usize = 16;

/// Stops once nobody holds the drop.
pub async fn open_late(files: Weak<Vec<(String, OnceCell<Blob>)>>, late: Vec<Unopened>) {
    let mut left = late.len();
    for some in late.chunks(OPENED_AT_ONCE) {
        // Opening a file keeps the browser busy for longer than reading it does.
        OptionFuture::from(update(|session| session.turn_to_open(Dropped::may_open_last(&some[0].path)))).await;
        let opened = join_all(some.iter().map(Unopened::open)).await;
        let Some(files) = files.upgrade() else { return };
        let mut refused = Vec::new();
        for ((mut listing, _), (_, place)) in opened.into_iter().zip(&files[files.len() - left..]) {
            // Its reader will call an empty one damaged, so the report does not pass for whole.
            if let Some(blob) = listing.files.pop().map(|(_, blob)| blob).or_else(|| Blob::new().ok()) {
                place.get_or_init(|| blob);
            }
            refused.append(&mut listing.refused);
        }
        left -= some.len();
        update(|session| refused.into_iter().for_each(|sentence| session.status.notify(sentence)));
    }
}
