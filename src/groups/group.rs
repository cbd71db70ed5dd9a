//! Comparable runs, with their items lined up.

use std::cell::OnceCell;
use std::ops::Range;

use itertools::Itertools;

use super::Entry;
use super::alignment::{Answers, Gold};
use super::languages::{Reason, Translations, shared_name};
use super::pairing::{self, ABSENT, Evidence};
use super::tags::Tags;
use crate::order::PutInOrder;
use crate::run::{Run, SUBTASK, Subtask, natural_order};

/// Why a group is not part of an earlier one on the same benchmark, or with the same item ids.
#[derive(Clone, Debug)]
pub struct Split {
    pub reason: String,
    /// How many items the two could still be compared on.
    pub shared: usize,
    /// The benchmark under which they would be. Another producer may have another name for it.
    pub benchmark: String,
}

/// Items are numbered over the union of the members' items, in key order.
#[derive(Debug)]
pub struct Group {
    pub label: String,
    pub benchmark: String,
    /// In the order of their names, or of their languages as declared.
    pub members: Vec<Entry>,
    pub split: Option<Split>,
    /// Groups that were joined on request, and are compared only on the items that all their runs hold.
    pub shared_only: bool,
    pub evidence: Evidence,
    pub warnings: Vec<String>,
    /// Where the members are one model in several languages.
    pub translations: Option<Translations>,
    overruled: Vec<String>,
    /// For each member, its own number for each of the group's items.
    places: Vec<Vec<u32>>,
    /// By item, for runs that are not languages.
    matched: Vec<bool>,
    tags: OnceCell<Tags>,
}

impl Group {
    /// `overruled` lists the differences that the reader chose to compare across.
    pub(super) fn new(label: String, mut members: Vec<Entry>, split: Option<Split>, overruled: &[String]) -> Self {
        members.order_by(|a, b| natural_order(&a.name, &b.name));
        let runs: Vec<&Run> = members.iter().map(|entry| &*entry.run).collect();
        let mut places = pairing::align(&runs);
        let shared_only = !overruled.is_empty();
        let holders = || places.iter().zip(&runs).filter(|(_, run)| run.items() > 0);
        let mut matched: Vec<bool> =
            (0..places[0].len()).map(|item| holders().all(|(places, _)| places[item] != ABSENT)).collect();
        if shared_only {
            let kept = |places: &Vec<u32>| {
                places.iter().zip(&matched).filter_map(|(&place, &kept)| kept.then_some(place)).collect()
            };
            places = places.iter().map(kept).collect();
            matched.retain(|&kept| kept);
        }
        let benchmark = runs[0].about.benchmark.clone();
        let mut group = Self {
            label,
            benchmark,
            members,
            split,
            shared_only,
            evidence: Evidence::default(),
            warnings: Vec::new(),
            translations: None,
            overruled: overruled.to_vec(),
            places,
            matched,
            tags: OnceCell::new(),
        };
        group.evidence = group.weigh_evidence();
        if shared_only {
            let count = group.items();
            group.warnings.push(format!(
                "Compared on request, on the {count} items that all share, although the runs differ. {}",
                overruled.join(" ")
            ));
        }
        group.warnings.extend(group.cautions());
        group
    }

    pub(super) fn of_languages(
        label: String,
        benchmark: String,
        members: Vec<Entry>,
        translations: Translations,
        places: Vec<Vec<u32>>,
        warnings: Vec<String>,
    ) -> Self {
        let mut group = Self {
            label,
            benchmark,
            members,
            split: None,
            shared_only: false,
            evidence: Evidence { in_all: translations.matched(), ..Evidence::default() },
            warnings,
            translations: Some(translations),
            overruled: Vec::new(),
            places,
            matched: Vec::new(),
            tags: OnceCell::new(),
        };
        group.warnings.extend(group.cautions());
        group
    }

    /// A joined group as it would be with these members alone, who may share more items than all do.
    pub fn only(&self, members: &[usize]) -> Self {
        let members = members.iter().map(|&member| self.members[member].clone()).collect();
        Self::new(self.label.clone(), members, self.split.clone(), &self.overruled)
    }

    /// One member with all its items.
    pub fn alone(&self, member: usize) -> Self {
        Self::new(self.label.clone(), vec![self.members[member].clone()], None, &[])
    }

    /// Whether any run's files hold the tag.
    pub fn records(&self, tag: &str) -> bool {
        self.members.iter().any(|entry| entry.run.rows.tags.contains_key(tag))
    }

    pub fn items(&self) -> usize {
        self.places[0].len()
    }

    #[inline]
    pub fn run(&self, member: usize) -> &Run {
        &self.members[member].run
    }

    /// The member's own number for one of the group's items.
    #[inline]
    pub fn place(&self, member: usize, item: usize) -> Option<usize> {
        Some(self.places[member][item]).filter(|&place| place != ABSENT).map(|place| place as usize)
    }

    /// The rows of the member's trials of an item. Empty if it lacks the item.
    #[inline]
    pub fn trials(&self, member: usize, item: usize) -> Range<usize> {
        self.place(member, item).map_or(0..0, |place| self.run(member).trials(place))
    }

    /// The runs that hold an item, each with its own number for it.
    pub fn holders(&self, item: usize) -> impl Iterator<Item = (&Run, usize)> {
        (0..self.members.len()).filter_map(move |member| Some((self.run(member), self.place(member, item)?)))
    }

    pub fn key(&self, item: usize) -> &str {
        match &self.translations {
            Some(translations) => translations.keys.get(item),
            None => self.holders(item).next().map_or("", |(run, place)| run.key(place)),
        }
    }

    /// Whether the runs that hold an item were asked one question. No paired figure may use an item that fails this.
    #[inline]
    pub fn may_pair(&self, item: usize) -> bool {
        self.translations.as_ref().is_none_or(|translations| {
            translations.answers[item].is_some_and(|answers| translations.alignment.accepts(answers))
        })
    }

    /// Whether every run that has items holds this one.
    pub fn is_matched(&self, item: usize) -> bool {
        match &self.translations {
            Some(translations) => translations.answers[item].is_some(),
            None => self.matched[item],
        }
    }

    /// Why an item that the member holds is not matched in every run.
    pub fn exclusion(&self, member: usize, item: usize) -> Option<Reason> {
        let place = self.place(member, item).filter(|_| !self.is_matched(item))?;
        if let Some(translations) = &self.translations {
            return translations.documents[member][place].excluded;
        }
        let mut neighbours = [item.wrapping_sub(1), item + 1].into_iter().filter(|&other| other < self.items());
        let has_namesake = neighbours.any(|other| self.key(other) == self.key(item));
        Some(if has_namesake { Reason::OtherContent } else { Reason::NotInEveryRun })
    }

    pub fn gold(&self, member: usize, item: usize) -> Option<Gold> {
        let place = self.place(member, item)?;
        match &self.translations {
            Some(translations) => translations.documents[member][place].gold.clone(),
            None => Gold::of(self.run(member), place, None),
        }
    }

    /// How the runs' answer keys for a matched item compare.
    pub fn answers(&self, item: usize) -> Option<Answers> {
        match &self.translations {
            Some(translations) => translations.answers[item],
            None => self.is_matched(item).then(|| {
                let golds = self.holders(item).map(|(run, place)| Gold::of(run, place, None)).collect_vec();
                Answers::of(golds.iter().map(Option::as_ref))
            }),
        }
    }

    pub fn prompts_differ(&self, item: usize) -> bool {
        !self.holders(item).map(|(run, place)| run.prompt(place)).filter(|&hash| hash != 0).all_equal()
    }

    /// Whether the prompts are meant to differ.
    pub fn varies_prompt(&self) -> bool {
        self.translations.is_some() || self.members.iter().all(|entry| entry.run.about.prompt_is_treatment)
    }

    /// The member's tree, under the names that the group's `SUBTASK` tag has.
    pub fn subtasks(&self, member: usize) -> &[Subtask] {
        self.translations
            .as_ref()
            .map_or(&self.run(member).about.subtasks, |translations| &translations.subtasks[member])
    }

    /// One of a member's labels as the group has it. Languages name their subtasks after themselves.
    pub(super) fn shared_label<'a>(&self, member: usize, tag: &str, label: &'a str) -> &'a str {
        let translations = self.translations.as_ref().filter(|_| tag == SUBTASK);
        translations.map_or(label, |translations| shared_name(label, &translations.languages[member]))
    }

    /// The key, made unique where it stands for different content in different runs.
    pub fn item_address(&self, item: usize) -> String {
        let earlier = (0..item).rev().take_while(|&other| self.key(other) == self.key(item)).count();
        if earlier == 0 { self.key(item).to_owned() } else { format!("{}~{}", self.key(item), earlier + 1) }
    }

    pub fn item_at(&self, address: &str) -> Option<usize> {
        let first_with = |key: &str| {
            let (mut low, mut high) = (0, self.items());
            while low < high {
                let middle = low.midpoint(high);
                if natural_order(self.key(middle), key).is_lt() { low = middle + 1 } else { high = middle }
            }
            low
        };
        let numbered = address
            .rsplit_once('~')
            .and_then(|(key, number)| first_with(key).checked_add(number.parse::<usize>().ok()?.checked_sub(1)?));
        [Some(first_with(address)), numbered]
            .into_iter()
            .flatten()
            .find(|&item| item < self.items() && self.item_address(item) == address)
    }

    pub fn tags(&self) -> &Tags {
        self.tags.get_or_init(|| Tags::of(self))
    }
}
