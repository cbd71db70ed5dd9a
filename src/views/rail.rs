//! The grouping, which stands beside every view: what is compared, what was left out, and why.

use itertools::Itertools;

use super::wording::{MISSING, Units};
use super::{Inputs, View, benchmarks, files, languages, open, overview};
use crate::analysis::standings;
use crate::groups::{Cause, Group};
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::{count, counted};
use crate::report::screen::{RailEntry, RailSection};
use crate::report::text::{Ink, Text, dotted, muted, plain};
use crate::run::Setting;

/// With more groups than this, only the open one lists its runs.
const MOST_UNFOLDED: usize = 4;
const MOST_EXCLUSIONS: usize = 8;

pub fn summary(inputs: Inputs) -> String {
    let lineup = &inputs.studies.lineup;
    let grouped = lineup.entries().map(|entry| entry.id()).unique().count();
    let found = lineup
        .entries()
        .chain(lineup.excluded.iter().map(|exclusion| &exclusion.entry))
        .map(|entry| entry.id())
        .unique()
        .count();
    let mut parts = vec![format!("{} found", counted(found, "run"))];
    parts.extend((grouped > 0).then(|| format!("{} in {}", count(grouped), counted(lineup.groups.len(), "group"))));
    parts.extend((found > grouped).then(|| format!("{} excluded", count(found - grouped))));
    parts.join(" · ")
}

pub fn title(group: &Group) -> String {
    format!("{} · {}", group.label, group.benchmark)
}

/// `14,042 items · 5-shot · 4 runs`.
pub fn facts(group: &Group) -> String {
    let items = if group.items() == 0 { "totals only".to_owned() } else { counted(group.items(), "item") };
    let stated = group.members.iter().flat_map(|entry| &entry.run.about.protocol);
    let shots =
        stated.filter(|setting| setting.name == Setting::SHOTS).map(|setting| setting.phrase()).all_equal_value().ok();
    let subset = group.members.iter().map(|entry| entry.run.about.subset.clone()).all_equal_value().ok().flatten();
    [Some(items), shots, subset, Some(counted(group.members.len(), "run"))].into_iter().flatten().join(" · ")
}

/// Leads to a group, and lets go of the choices that mean nothing there.
pub fn enter(inputs: Inputs, group: &Group, from: Link) -> Link {
    let mut link = from.set(key::GROUP, &group.label).clear_under(key::FILTER).clear(key::CLUSTER);
    let absent =
        |role: &&str| inputs.address.get(role).is_some_and(|name| group.members.iter().all(|entry| entry.name != name));
    for role in [key::BASELINE, key::CANDIDATE].into_iter().filter(absent) {
        link = link.clear(role);
    }
    let has_metric = |name: &str| group.members.iter().any(|entry| entry.run.metric(name).is_some());
    if inputs.address.get(key::METRIC).is_some_and(has_metric) {
        link
    } else {
        link.clear(key::METRIC).clear(key::MARGIN)
    }
}

pub fn sections(inputs: Inputs, view: Option<&View>, tab: Option<&str>) -> Vec<RailSection> {
    let lineup = &inputs.studies.lineup;
    let group_tab = tab.filter(|&tab| tab != benchmarks::TAB.key);
    let groups = lineup.groups.iter().enumerate().map(|(index, group)| {
        let current = group_tab.is_some() && view.is_some_and(|view| view.study.group.label == group.label);
        let destination = open(group_tab.unwrap_or(overview::TAB.key));
        RailEntry {
            title: title(group).into(),
            link: Some(if current { destination } else { enter(inputs, group, destination) }),
            current,
            notes: std::iter::once(muted(facts(group))).chain(separation(group)).collect(),
            members: if current || lineup.groups.len() <= MOST_UNFOLDED { members(inputs, index) } else { Vec::new() },
        }
    });
    let excluded = lineup.excluded.iter().take(MOST_EXCLUSIONS).map(|exclusion| {
        let restore = (exclusion.cause == Cause::Removed).then(|| files::restore(&exclusion.entry));
        let notes = std::iter::once(muted(&exclusion.reason)).chain(restore).collect();
        RailEntry { title: plain(&exclusion.entry.name).hint(&exclusion.entry.id()), notes, ..RailEntry::default() }
    });
    let hidden = lineup.excluded.len().saturating_sub(MOST_EXCLUSIONS);
    let more = (hidden > 0).then(|| RailEntry {
        notes: vec![plain(format!("and {} more", count(hidden))).link(open(files::KEY))],
        ..RailEntry::default()
    });
    let account = RailEntry {
        notes: vec![files::tally(inputs.files, |text| text.link(open(files::KEY)))],
        ..RailEntry::default()
    };
    let sections = [
        ("Comparable groups", groups.collect()),
        ("Excluded", excluded.chain(more).collect()),
        ("Files", vec![account]),
    ];
    sections
        .into_iter()
        .filter(|(_, entries): &(_, Vec<_>)| !entries.is_empty())
        .map(|(title, entries)| RailSection { title: title.to_owned(), entries })
        .chain(languages::rail(inputs))
        .collect()
}

fn members(inputs: Inputs, group: usize) -> Vec<(Text, String)> {
    let study = inputs.studies.of_group(group);
    let units = Units::of(study);
    let member = |member: usize| {
        let score = standings::score(study, member).map_or(MISSING.to_owned(), |score| units.score(score));
        (dotted(study.name(member), Ink::Series(study.group.members[member].colour)), score)
    };
    standings::order(study).into_iter().map(member).collect()
}

fn separation(group: &Group) -> Vec<Text> {
    let shared = format!("{}{}", key::SHARED, group.benchmark);
    if group.shared_only {
        let apart = Link::without(shared).clear(key::ALL_SHARED).set(key::GROUP, &group.benchmark);
        let warning = if group.members.iter().map(|entry| &entry.run.about.family).all_equal() {
            "⚠ Different runs, on the items that they share."
        } else {
            "⚠ Unverified: different producers, matched by item id alone."
        };
        return vec![plain(warning).ink(Ink::Warning), plain("Separate them again").link(apart)];
    }
    let Some(split) = &group.split else { return Vec::new() };
    let join = Link::to(format!("{}{}", key::SHARED, split.benchmark), "1").set(key::GROUP, &split.benchmark);
    let offer = (split.shared > 0).then(|| plain(format!("Compare on the {} shared", count(split.shared))).link(join));
    std::iter::once(plain(format!("⚠ {}", split.reason)).ink(Ink::Warning)).chain(offer).collect()
}
