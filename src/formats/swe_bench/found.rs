//! The kinds of file, known by their content: `results.json` and `report.json` are names that many tools use.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::files::json::Json;
use crate::files::{Damage, Result};
use crate::formats::Probe;
use crate::order::InOrder;

#[derive(Serialize, Deserialize)]
pub enum Found {
    /// A run report, or the results of a submission.
    Lists(Lists),
    Instance(Instance),
    /// The size of the subset, from a submission's counts by repository or year.
    Total(usize),
    Predictions {
        model: String,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Lists {
    /// Instance ids by the name of their list, without its `_ids`.
    lists: BTreeMap<String, BTreeSet<String>>,
    /// The size of the subset, which only a run report states.
    pub total: Option<usize>,
    pub fingerprint: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Instance {
    pub id: String,
    pub resolved: bool,
    /// Of its text.
    pub length: u32,
}

impl Lists {
    fn read(file: Json) -> Result<Self> {
        let total = file.get("total_instances").whole().map(|total| total as usize);
        // A run report also lists Docker's leftover containers and images.
        let lists = file.fields().filter(|(name, list)| list.is_array() && (total.is_none() || name.ends_with("_ids")));
        let lists = lists.map(|(name, list)| {
            (name.trim_end_matches("_ids").to_owned(), list.items().filter_map(Json::string).collect())
        });
        let read = Self { lists: lists.collect(), total, fingerprint: file.fingerprint() };
        match (read.lists.get("resolved").map(BTreeSet::len), file.get("resolved_instances").whole()) {
            (None, _) => Err(Damage::new("Its resolved instances are no list. Copy it again from its source.")),
            (Some(listed), Some(counted)) if listed as u64 != counted => Err(Damage(format!(
                "It counts {counted} resolved instances and lists {listed}. Copy it again from its source."
            ))),
            _ => Ok(read),
        }
    }

    pub fn has(&self, list: &str) -> bool {
        self.lists.contains_key(list)
    }

    pub fn holds(&self, list: &str, id: &str) -> bool {
        self.lists.get(list).is_some_and(|ids| ids.contains(id))
    }

    /// Every instance of the data set that is named, in order.
    pub fn ids(&self) -> Vec<&str> {
        let named = |skipped: &str| {
            let lists = self.lists.iter().filter(|(name, _)| *name != skipped);
            lists.flat_map(|(_, ids)| ids).map(String::as_str).ordered().dedup().collect_vec()
        };
        let all = named("");
        // Predictions can be for instances outside the data set, which are in no other list.
        if self.total.is_some_and(|total| all.len() > total) { named("submitted") } else { all }
    }

    /// All instances of the subset, if the file names them all.
    pub fn subset(&self) -> Option<Vec<&str>> {
        Some(self.ids()).filter(|ids| Some(ids.len()) == self.total)
    }
}

pub fn recognise(probe: &Probe) -> Option<Result<Found>> {
    let fields = &probe.fields;
    let has = |wanted: &str| fields.0.iter().any(|(name, _)| name == wanted);
    let whole = |read: fn(Json, usize) -> Result<Found>| {
        Some(probe.text().and_then(|text| read(Json::parse(&text)?, text.len())))
    };
    let is_report = fields.get("total_instances").whole().is_some() && has("resolved_ids");
    if is_report || (has("resolved") && ["no_generation", "no_logs"].iter().any(|name| fields.get(name).is_array())) {
        return whole(|file, _| Lists::read(file).map(Found::Lists));
    }
    let head = Json::unchecked(probe.head);
    let first = fields.0.first().map(|&(_, value)| value).unwrap_or_default();
    if fields.0.len() == 1 && first.get("patch_exists").bool().is_some() && first.get("resolved").bool().is_some() {
        return whole(|file, length| {
            let (id, report) = file.fields().next().unwrap_or_default();
            let resolved = report.get("resolved").bool() == Some(true);
            Ok(Found::Instance(Instance { id: id.into_owned(), resolved, length: length as u32 }))
        });
    }
    if probe.source.file.stem().starts_with("resolved_by_") {
        let total = fields.0.iter().try_fold(0u64, |sum, (_, group)| sum.checked_add(group.get("total").whole()?));
        // The groups before a cut would add up to too few.
        return total
            .filter(|&total| total > 0)
            .map(|total| Json::parse(&probe.text()?).map(|_| Found::Total(total as usize)));
    }
    // With a score of its own, a list of predictions is a table.
    let is_prediction = |record: &Json| {
        let names = record.fields().map(|(name, _)| name).collect_vec();
        let has = |wanted: &str| names.iter().any(|name| name == wanted);
        has("model_patch") && (has("instance_id") || has("model_name_or_path")) && !has("resolved") && !has("score")
    };
    let prediction = [head, head.at(0), first].into_iter().find(is_prediction)?;
    Some(Ok(Found::Predictions { model: prediction.get("model_name_or_path").display() }))
}
