//! The editor in which the reader says which task is which language.

use itertools::Itertools;

use super::wording::listed;
use super::{Inputs, open, pairing};
use crate::groups::languages::{Language, codes_in, suggestion};
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::screen::{Block, Card, Choice, Control, Field, RailEntry, RailSection};
use crate::report::text::{Ink, muted, plain};

/// Other languages make other groups, so what was chosen within the old ones is let go.
fn declare(languages: &[&Language]) -> Link {
    let roles = [key::GROUP, key::BENCHMARK, key::BASELINE, key::CANDIDATE, key::ASSUME_ALIGNED];
    let link = roles.into_iter().fold(open(pairing::TAB.key).clear_under(key::FILTER), Link::clear);
    if languages.is_empty() {
        [key::LANGUAGES, key::PAIR_ON, key::PAIR_STRICT, key::PAIR_MAPPING].into_iter().fold(link, Link::clear)
    } else {
        link.set(key::LANGUAGES, Language::spell(languages.iter().copied()))
    }
}

fn declared(inputs: Inputs) -> Vec<Language> {
    Language::list(inputs.address.get(key::LANGUAGES).unwrap_or_default())
}

/// What the names of the tasks suggest, in words, with the link that declares it.
fn offer(inputs: Inputs) -> Option<(String, Link)> {
    let languages = suggestion(&inputs.studies.lineup.tasks).filter(|_| declared(inputs).is_empty())?;
    let labels = languages.iter().map(|language| &language.label).collect_vec();
    let names = if labels.len() > 4 { format!("{} languages", labels.len()) } else { listed(&labels) };
    Some((format!("Compare {names}"), declare(&languages.iter().collect_vec())))
}

/// There could be languages to declare.
pub fn are_possible(inputs: Inputs) -> bool {
    let lineup = &inputs.studies.lineup;
    lineup.tasks.len() > 1 || !declared(inputs).is_empty() || lineup.objection.is_some()
}

pub fn editor(inputs: Inputs) -> Option<Card> {
    let (lineup, declared) = (&inputs.studies.lineup, declared(inputs));
    if !are_possible(inputs) {
        return None;
    }
    let chips = declared.iter().map(|language| Control::Chip {
        label: format!("{}: {}", language.label, language.task),
        remove: declare(&declared.iter().filter(|other| *other != language).collect_vec()),
    });
    let undeclared = lineup.tasks.iter().filter(|task| declared.iter().all(|language| language.task != **task));
    let additions = undeclared.map(|task| {
        let code = codes_in(task).map(|(code, _)| code).find(|code| declared.iter().all(|other| other.label != *code));
        let added = Language { label: code.unwrap_or(task).to_owned(), task: task.clone() };
        Choice::new(task, declare(&declared.iter().chain([&added]).collect_vec()), false)
    });
    let mut controls = chips.collect_vec();
    let choices = additions.collect_vec();
    controls.extend((!choices.is_empty()).then(|| Control::Menu { label: "+ Add a language".to_owned(), choices }));
    let button = |(face, link): (String, Link)| Control::Button { label: face.clone(), face, link };
    controls.extend(offer(inputs).map(button));
    let undo = !declared.is_empty() || lineup.objection.is_some();
    controls.extend(undo.then(|| button(("Compare models instead".to_owned(), declare(&[])))));
    let typed = Field {
        label: "Languages".to_owned(),
        key: key::LANGUAGES.to_owned(),
        value: inputs.address.get(key::LANGUAGES).unwrap_or_default().to_owned(),
        placeholder: "en=task_en,ko=task_ko".to_owned(),
        ..Field::default()
    };
    controls.push(Control::Field(typed));

    let purpose = "Say which tasks are translations of each other, to compare each model with itself across them. \
        The first is the baseline. Runs of other tasks are left out meanwhile.";
    let mut blocks = vec![Block::Paragraph(muted(purpose)), Block::Controls(controls)];
    blocks.extend(lineup.objection.as_deref().map(|objection| Block::Warning(objection.into())));
    Some(Card::new("Across languages", blocks))
}

/// Beside every view: that languages could be compared, or why those that are declared are not.
pub fn rail(inputs: Inputs) -> Option<RailSection> {
    let notes = match (&inputs.studies.lineup.objection, offer(inputs)) {
        (Some(objection), _) => {
            vec![plain(format!("⚠ {objection}")).ink(Ink::Warning), plain("Edit").link(open(pairing::TAB.key))]
        }
        (None, Some((words, link))) => vec![muted("Some tasks look like translations."), plain(words).link(link)],
        (None, None) => return None,
    };
    Some(RailSection { title: "Languages".to_owned(), entries: vec![RailEntry { notes, ..RailEntry::default() }] })
}
