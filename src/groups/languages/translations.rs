//! One model's runs in several languages, lined up: what was matched, on what evidence, and what was not.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::declaration::{Declaration, Language};
use super::matching::{self, Matching, Reason, Side, Source};
use crate::files::file_name;
use crate::groups::alignment::{Alignment, Answers, Gold, THRESHOLD};
use crate::groups::pairing::ABSENT;
use crate::order::InOrder;
use crate::run::columns::Strings;
use crate::run::mapping::{self, Mapping};
use crate::run::{Subtask, natural_order};

/// One item of one language's run.
#[derive(Debug)]
pub struct Document {
    /// What its translations are looked for by.
    pub key: Option<String>,
    pub excluded: Option<Reason>,
    pub gold: Option<Gold>,
    /// Its number in the group.
    pub item: usize,
}

#[derive(Debug)]
pub struct Translations {
    pub declaration: Declaration,
    /// Each member's.
    pub languages: Vec<Language>,
    pub source: Source,
    /// What else the reader could pair on: identity fields, and mappings by id and path.
    pub fields: Vec<String>,
    pub mappings: Vec<(String, String)>,
    /// For each member, by its own number of each item.
    pub documents: Vec<Vec<Document>>,
    pub alignment: Alignment,
    /// For each of the group's items that is in every language.
    pub(in crate::groups) answers: Vec<Option<Answers>>,
    pub(in crate::groups) keys: Strings,
    /// Each member's tree, under names that the languages share.
    pub(in crate::groups) subtasks: Vec<Vec<Subtask>>,
}

impl Translations {
    /// With each side's own number for each of the group's items.
    pub(super) fn of(sides: &[Side], declaration: &Declaration, mappings: &[&Mapping]) -> (Self, Vec<Vec<u32>>) {
        let Matching { source, matches, fields, fitting } = matching::of(sides, declaration, mappings);
        // A document without a key, or that shares it within its run, is an item by itself, under its own key.
        let mut holders: BTreeMap<_, Vec<(usize, usize)>> = BTreeMap::new();
        for (member, found) in matches.iter().enumerate() {
            for (place, one) in found.iter().enumerate() {
                let shared = one.key.as_deref().filter(|_| one.excluded != Some(Reason::ManyToOne));
                let key = shared.map_or((sides[member].run.key(place), Some(member)), |key| (key, None));
                holders.entry(key).or_default().push((member, place));
            }
        }
        let holders = holders.into_iter().ordered_by(|a, b| natural_order(a.0.0, b.0.0)).collect_vec();
        let with_items = sides.iter().filter(|side| side.run.items() > 0).count().max(2);

        let blank = |_| Document { key: None, excluded: None, gold: None, item: 0 };
        let mut documents = matches.iter().map(|found| found.iter().map(blank).collect_vec()).collect_vec();
        let mut places = vec![vec![ABSENT; holders.len()]; sides.len()];
        let (mut keys, mut answers) = (Strings::default(), Vec::new());
        for (item, ((key, _), holders)) in holders.iter().enumerate() {
            let matched = holders.len() == with_items;
            for &(member, place) in holders {
                let one = &matches[member][place];
                places[member][item] = place as u32;
                documents[member][place] = Document {
                    key: one.key.clone(),
                    excluded: one.excluded.or((!matched).then_some(Reason::NotInEveryLanguage)),
                    gold: Gold::of(sides[member].run, place, one.row.filter(|_| matched)),
                    item,
                };
            }
            let golds = holders.iter().map(|&(member, place)| documents[member][place].gold.as_ref());
            answers.push(matched.then(|| Answers::of(golds)));
            keys.push(key);
        }
        let translations = Self {
            declaration: declaration.clone(),
            languages: sides.iter().map(|side| side.language.clone()).collect(),
            source,
            fields,
            mappings: fitting.iter().map(|mapping| (mapping.id().to_owned(), mapping.path.clone())).collect(),
            documents,
            alignment: Alignment::of(&answers, declaration.assume_aligned),
            answers,
            keys,
            subtasks: sides.iter().map(shared_tree).collect(),
        };
        (translations, places)
    }

    /// The items that every language has, refused or not.
    pub fn matched(&self) -> usize {
        self.answers.iter().flatten().count()
    }

    /// How the documents were matched, as a sentence.
    pub fn method(&self) -> String {
        match &self.source {
            Source::Mapping(mapping) => format!(
                "Matched through the mapping {} (SHA-256 {}), which is taken as given.",
                file_name(&mapping.path),
                mapping::id(&mapping.sha256)
            ),
            Source::Field(field) => format!("Matched on the field {field}, so the order of documents plays no part."),
            Source::Position => {
                "Matched by position, which trusts that every language lists its documents in one order.".to_owned()
            }
            Source::None => {
                "No field identifies a document in every language, and strict pairing does not go by position."
                    .to_owned()
            }
            Source::Undecided(question) => question.clone(),
        }
    }

    /// What the answer keys say about the matching, as a sentence.
    pub fn finding(&self) -> String {
        let Alignment { agree, disagree, unverifiable, asserted } = self.alignment;
        let evidence = self.alignment.rate().map_or("No answer key could be checked".to_owned(), |rate| {
            // Rounded down, so that a rate below the threshold never reads as the threshold.
            let percent = libm::floor(rate * 1000.0 + 1e-9) / 10.0;
            format!("The answer keys agree on {agree} of {} items ({percent}%)", agree + disagree)
        });
        match disagree + unverifiable {
            _ if self.matched() == 0 => "No item is in every language, so nothing is paired.".to_owned(),
            _ if asserted => format!("{evidence}. All are paired only because you said that they are aligned."),
            _ if !self.alignment.is_aligned() => format!(
                "{evidence}. Pairing takes {}%, so only unpaired scores and curves are shown.",
                THRESHOLD * 100.0
            ),
            0 => format!("{evidence}."),
            refused => format!(
                "{evidence}. Those that disagree or cannot be checked ({refused}) are left out of every paired figure."
            ),
        }
    }

    pub(super) fn cautions(&self) -> Vec<String> {
        let mut cautions = Vec::new();
        if !matches!(self.source, Source::Mapping(_) | Source::Field(_)) {
            cautions.push(self.method());
        }
        let Alignment { agree, disagree, unverifiable, .. } = self.alignment;
        if agree == 0 || disagree + unverifiable > 0 {
            cautions.push(self.finding());
        }
        let matched = self.documents.iter().flatten().filter(|document| document.excluded.is_none());
        if agree > 1 && matched.filter_map(|document| document.gold.as_ref()).all_equal() {
            cautions.push("Every item has the same answer key, so their agreement proves nothing.".to_owned());
        }
        let stray = self.source.mapping().and_then(|mapping| mapping.first_stray.as_ref());
        cautions
            .extend(stray.map(|row| format!("Some rows of the mapping name no document here. The first is {row}.")));
        let unmatched = self.documents.iter().flatten().filter(|document| document.excluded.is_some()).count();
        if unmatched > 0 && self.matched() > 0 {
            cautions.push(format!(
                "Documents that are not matched in every language ({unmatched}) count in the scores, but in no paired figure."
            ));
        }
        cautions
    }
}

/// `quiz_ko_geo` is `geo` in every language.
pub(in crate::groups) fn shared_name<'a>(subtask: &'a str, language: &Language) -> &'a str {
    subtask.strip_prefix(&language.task).map_or(subtask, |rest| rest.trim_start_matches(['_', '-']))
}

fn shared_tree(side: &Side) -> Vec<Subtask> {
    let rename = |own: &Subtask| Subtask { name: shared_name(&own.name, side.language).to_owned(), ..own.clone() };
    side.run.about.subtasks.iter().map(rename).collect()
}
