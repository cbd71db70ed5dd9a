//! The fragment of a link: the view, and then the report.

use std::rc::Rc;

use super::{Parts, contents, dialog};
use crate::files::Result;
use crate::formats::saved::{self, Contents, Medium};
use crate::groups::Lineup;
use crate::report::choices::key;
use crate::report::screen::Card;
use crate::run::measure::PROMPT_LENGTH;
use crate::views::Inputs;

/// Past this many characters some chat and issue programs cut a link. It leaves 100 of 20,000 for the site's address.
pub(super) const COMFORTABLE: usize = 19_900;

/// The fragment, and the account of what is in it. `plain` is as for `contents`.
pub fn link(inputs: Inputs, plain: &Rc<Lineup>) -> Result<(String, Card)> {
    let attempt = |parts: Parts| -> Result<(String, Contents, Parts)> {
        let mut contents = contents(inputs, plain.clone(), &parts)?;
        let view = std::mem::take(&mut contents.view).0;
        let payload = String::from_iter(saved::write(&contents, Medium::Link)?.into_iter().map(char::from));
        // The payload comes last, so that a link which is cut short is always found out.
        Ok((format!("{view}{}{}={payload}", if view.is_empty() { "" } else { "&" }, key::PAYLOAD), contents, parts))
    };
    let mut chosen = attempt(Parts::of(inputs.address, Medium::Link))?;
    // The slices by prompt length are in nobody's files, and cost about two bits an item.
    let is_named =
        inputs.address.under("").any(|(name, value)| name.ends_with(PROMPT_LENGTH) || value == PROMPT_LENGTH);
    let most_saved = plain.groups.iter().map(|group| group.items() / 2).sum::<usize>();
    if !is_named && (COMFORTABLE + 1..=COMFORTABLE + most_saved).contains(&chosen.0.len()) {
        let mut parts = chosen.2.clone();
        parts.tags_left_out.insert(PROMPT_LENGTH.to_owned());
        chosen = Some(attempt(parts)?).filter(|(fragment, ..)| fragment.len() <= COMFORTABLE).unwrap_or(chosen);
    }
    let (fragment, contents, parts) = chosen;
    let card = dialog::card(plain, &parts, &contents, fragment.len());
    Ok((fragment, card))
}
