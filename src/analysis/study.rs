//! A group under the reader's choices: the metric, the items that pass the filter, their weights and their clusters.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use itertools::Itertools;

use super::cost::Pricing;
use super::filter::Filter;
use super::scores::{self, ItemScore, Yardstick};
use super::{Memo, memo, weights};
use crate::groups::{Group, tags};
use crate::run::Aggregate;
use crate::run::carried::{self, Carried};
use crate::run::columns::Labels;
use crate::stats::interval::{Resampling, Sample, Unit};

/// The default tolerable drop, as a share of a bounded metric's range.
const DEFAULT_MARGIN: f64 = 0.02;

/// Every choice that changes a figure, except which run is the baseline.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choices {
    pub metric: Option<String>,
    /// By metric: the ends of its range, and whether higher is better.
    pub ranges: BTreeMap<String, (Option<f64>, Option<f64>)>,
    pub directions: BTreeMap<String, bool>,
    /// In the metric's own units.
    pub margin: Option<f64>,
    pub clustering: Clustering,
    /// With none, a verdict stands only if both treatments give it.
    pub errors: Option<Treatment>,
    pub resampling: Resampling,
    pub filter: Filter,
    pub pricing: Pricing,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Clustering {
    /// By the tag that the data says is a shared source, if any.
    #[default]
    Declared,
    None,
    By(String),
}

/// What becomes of errored trials, missing scores and items that only one run has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Treatment {
    #[default]
    Drop,
    Worst,
}

pub struct Clusters {
    pub tag: String,
    pub count: usize,
    /// For each item. One without the tag is a cluster by itself.
    pub of_item: Vec<u32>,
}

pub struct Study {
    pub group: Rc<Group>,
    pub choices: Choices,
    pub yardstick: Yardstick,
    /// For each member, by item. Empty where the metric has no item scores that may be averaged.
    scores: Vec<Vec<ItemScore>>,
    /// For each member, whether all of those are whole.
    whole: Vec<bool>,
    /// Each member's score over all items, whatever the filter. The default baseline goes by it.
    pub whole_scores: Vec<Option<f64>>,
    pub weights: Option<Vec<f64>>,
    pub clusters: Option<Clusters>,
    /// The items that pass the filter, in order.
    pub items: Vec<u32>,
    pub warnings: Vec<String>,
    pub memo: Rc<Memo>,
    results: RefCell<HashMap<(TypeId, u64), Rc<dyn Any>>>,
}

impl Study {
    pub fn new(group: Rc<Group>, mut choices: Choices, memo: Rc<Memo>) -> Self {
        let mut warnings = Vec::new();
        let yardstick = Yardstick::choose(&group, &choices, &mut warnings);
        if yardstick.worst().is_none() && choices.errors.take_if(|errors| *errors == Treatment::Worst).is_some() {
            warnings.push(format!(
                "{} has no worst value, so errors are left out. Set its range to score them as the worst.",
                yardstick.name
            ));
        }
        if let Some(refusal) = choices.margin.and_then(|margin| yardstick.refuses_margin(margin)) {
            warnings.push(format!("{refusal} The default is used."));
            choices.margin = None;
        }
        let members = 0..group.members.len();
        let scores = members.clone().map(|member| scores::item_scores(&group, member, &yardstick.name));
        let scores = scores
            .map(|scores| if scores.iter().any(|score| score.is_tried()) { scores } else { Vec::new() })
            .collect();
        let (weights, unweighted) =
            weights::of(&group, &yardstick.name).map_or_else(|why| (None, Some(why)), |weights| (weights, None));
        let clusters = clusters(&group, &choices.clustering, &mut warnings);
        let items = (0..group.items() as u32).collect();
        let mut study = Self {
            group,
            choices,
            yardstick,
            scores,
            whole: Vec::new(),
            whole_scores: Vec::new(),
            weights,
            clusters,
            items,
            warnings,
            memo,
            results: RefCell::default(),
        };

        // What is no mean in one run is none in any, even where a mean happens to reproduce it.
        if members.clone().any(|member| study.is_no_mean(member)) {
            study.scores.iter_mut().for_each(Vec::clear);
            study.warnings.push(format!(
                "{} is no mean of item scores. The producer's figure is shown, without an interval or a verdict.",
                study.yardstick.name
            ));
        } else {
            study.warnings.extend(unweighted);
        }
        let is_whole = |scores: &Vec<ItemScore>| !scores.is_empty() && scores.iter().all(|score| score.is_whole());
        study.whole = study.scores.iter().map(is_whole).collect();
        study.whole_scores =
            members.map(|member| study.mean(member, &study.items, true).or_else(|| study.reported(member))).collect();
        let (items, remarks) = study.choices.filter.apply(&study, &study.items);
        study.items = items;
        study.warnings.extend(remarks);
        let unscored = study.unscored_warnings();
        study.warnings.extend(unscored);
        if study.choices.filter.selects_by_result() {
            study.warnings.push("These items were picked by their results, so the gaps and verdicts on them say nothing about the runs. They are a selected subset.".to_owned());
        }
        study
    }

    /// Whether the producer's figure is something other than a mean of the member's item scores.
    fn is_no_mean(&self, member: usize) -> bool {
        let (run, name) = (self.group.run(member), &self.yardstick.name);
        if !self.group.shared_only {
            let means = [true, false].map(|weighted| self.mean(member, &self.items, weighted));
            return scores::is_no_mean(run, &self.yardstick, &means.into_iter().flatten().collect_vec());
        }
        // That figure is of all the run's items, and not of those that it shares.
        let alone = || {
            let choices = Choices { metric: Some(name.clone()), filter: Filter::default(), ..self.choices.clone() };
            Self::new(Rc::new(self.group.alone(member)), choices, self.memo.clone())
        };
        let is_in_doubt = run.metric(name).is_some_and(|metric| metric.aggregate != Aggregate::Mean);
        is_in_doubt && self.has_scores(member) && !alone().has_scores(0)
    }

    /// The member's trials that pass the filter and finished without a score.
    pub fn unscored(&self, member: usize) -> usize {
        self.items.iter().map(|&item| self.score(member, item as usize).unscored() as usize).sum()
    }

    fn unscored_warnings(&self) -> Vec<String> {
        let metric = &self.yardstick.name;
        let fate = if self.treatment() == Treatment::Worst { "score the worst" } else { "are left out of the score" };
        let warning = |who: &str, member: usize| {
            let (unscored, trials) = (self.unscored(member), self.trials(member).count());
            format!("{who}: Trials with no value of {metric} {fate} ({unscored} of {trials}).")
        };
        let affected = self.members().filter(|&member| self.unscored(member) > 0).collect_vec();
        let alike = |&item: &u32| {
            self.members()
                .map(|member| self.score(member, item as usize))
                .map(|own| (own.trials, own.unscored()))
                .all_equal()
        };
        if affected.len() > 1 && self.items.iter().all(alike) {
            return vec![warning("Each run", 0) + " They are the same in every run, so it may not apply to them."];
        }
        affected.into_iter().map(|member| warning(self.name(member), member)).collect()
    }

    pub fn members(&self) -> std::ops::Range<usize> {
        0..self.group.members.len()
    }

    pub fn name(&self, member: usize) -> &str {
        &self.group.members[member].name
    }

    pub fn metrics(&self) -> Vec<&str> {
        scores::metric_names(&self.group)
    }

    /// Whether the subtasks' own figures say more than that every item counts once.
    pub fn is_weighted_on_any_metric(&self) -> bool {
        self.metrics().into_iter().any(|metric| weights::of(&self.group, metric) != Ok(None))
    }

    pub fn is_filtered(&self) -> bool {
        self.items.len() < self.group.items()
    }

    /// How many of the items that pass the filter the member has.
    pub fn held_by(&self, member: usize) -> usize {
        self.items.iter().filter(|&&item| self.group.place(member, item as usize).is_some()).count()
    }

    /// The item and row of each of the member's trials that passes the filter.
    pub fn trials(&self, member: usize) -> impl Iterator<Item = (usize, usize)> {
        let rows = move |item: usize| self.group.trials(member, item).map(move |row| (item, row));
        self.items.iter().flat_map(move |&item| rows(item as usize))
    }

    /// Each of a tag's labels, with those of its items that pass the filter.
    pub fn split<'a>(&self, labels: &'a Labels) -> Vec<(&'a str, Vec<u32>)> {
        let mut slices = labels.names().map(|name| (name, Vec::new())).collect_vec();
        for (code, item) in self.items.iter().filter_map(|&item| Some((labels.code(item as usize)?, item))) {
            slices[code].1.push(item);
        }
        slices
    }

    /// The member's own numbers for those of the group's items that it holds.
    pub fn places(&self, member: usize, items: &[u32]) -> Vec<usize> {
        items.iter().filter_map(|&item| self.group.place(member, item as usize)).collect()
    }

    /// What a link says of the member's curves and calibration, if that is of the items that pass the filter.
    pub fn summaries(&self, member: usize) -> Option<&Carried> {
        let carried = self.group.run(member).about.carried.as_deref()?;
        (carried.selection == carried::selection(&self.places(member, &self.items))).then_some(carried)
    }

    /// Whether the member has item scores that can be paired.
    #[inline]
    pub fn has_scores(&self, member: usize) -> bool {
        !self.scores[member].is_empty()
    }

    /// By item, if the member has a score for every trial of every item.
    pub(super) fn scores_if_whole(&self, member: usize) -> Option<&[ItemScore]> {
        self.whole[member].then_some(&self.scores[member])
    }

    #[inline]
    pub fn score(&self, member: usize, item: usize) -> ItemScore {
        self.scores[member].get(item).copied().unwrap_or_default()
    }

    /// The member's score on an item that it ran, under the treatment in force.
    #[inline]
    pub fn value(&self, member: usize, item: usize) -> Option<f64> {
        let score = self.score(member, item);
        score.treated(self.treatment(), &self.yardstick).filter(|_| score.trials > 0)
    }

    #[inline]
    pub fn treatment(&self) -> Treatment {
        self.choices.errors.unwrap_or_default()
    }

    /// The producer's own figure. It is for all items, whatever the filter.
    pub fn reported(&self, member: usize) -> Option<f64> {
        self.group.run(member).metric(&self.yardstick.name)?.reported
    }

    #[inline]
    pub fn weight(&self, item: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[item])
    }

    /// The tolerable drop. An unbounded metric has none until the reader gives one.
    pub fn margin(&self) -> Option<f64> {
        self.choices.margin.or(self.yardstick.width().map(|width| width * DEFAULT_MARGIN))
    }

    pub fn mean(&self, member: usize, items: &[u32], weighted: bool) -> Option<f64> {
        let values = items.iter().filter_map(|&item| {
            Some((self.value(member, item as usize)?, if weighted { self.weight(item as usize) } else { 1.0 }))
        });
        let (sum, weight) =
            values.fold((0.0, 0.0), |(sum, total), (value, weight)| (sum + value * weight, total + weight));
        (weight > 0.0).then(|| sum / weight)
    }

    /// What is resampled: each item's value, weighted, and summed by cluster.
    pub fn units(&self, values: impl Iterator<Item = (usize, f64)>) -> Vec<Unit> {
        let weighted =
            values.map(|(item, value)| (item, Unit { sum: value * self.weight(item), weight: self.weight(item) }));
        let Some(clusters) = &self.clusters else { return weighted.map(|(_, unit)| unit).collect() };
        let mut units = vec![Unit { sum: 0.0, weight: 0.0 }; clusters.count];
        for (item, unit) in weighted {
            let cluster = &mut units[clusters.of_item[item] as usize];
            *cluster = Unit { sum: cluster.sum + unit.sum, weight: cluster.weight + unit.weight };
        }
        units.retain(|unit| unit.weight > 0.0);
        units
    }

    pub fn sample(&self, units: &[Unit]) -> Sample {
        if self.weights.is_some() { Sample::new(units).weighted() } else { Sample::new(units) }
    }

    /// Computes a result once for each type and `key`. It lasts until a choice or the data changes.
    pub fn once<T: 'static>(&self, key: impl std::hash::Hash, compute: impl FnOnce() -> T) -> Rc<T> {
        let key = (TypeId::of::<T>(), memo::key(key));
        let known = self.results.borrow().get(&key).cloned();
        known.and_then(|result| result.downcast().ok()).unwrap_or_else(|| {
            let result = Rc::new(compute());
            self.results.borrow_mut().insert(key, result.clone());
            result
        })
    }
}

fn clusters(group: &Group, clustering: &Clustering, warnings: &mut Vec<String>) -> Option<Clusters> {
    let declared = || group.members.iter().find_map(|entry| entry.run.about.cluster.as_ref());
    let tag = match clustering {
        Clustering::None => return None,
        Clustering::By(tag) if group.records(tag) => tag,
        Clustering::By(tag) => {
            warnings.push(format!("There is no tag {tag} here to cluster by."));
            declared()?
        }
        Clustering::Declared => declared()?,
    };
    let labels = tags::recorded(group, tag);
    let mut unused = labels.names().len()..;
    let of_item =
        (0..group.items()).map(|item| labels.code(item).or_else(|| unused.next()).unwrap_or(0) as u32).collect();
    (unused.start < group.items()).then(|| Clusters { tag: tag.clone(), count: unused.start, of_item })
}
