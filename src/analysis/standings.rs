//! Each run's score, and the ranks that the paired comparisons leave possible.

use std::rc::Rc;

use itertools::Itertools;

use super::all_pairs::all_pairs;
use super::comparison::Verdict;
use super::scores::reproduces;
use super::{Study, Treatment};
use crate::order::InOrder;
use crate::stats::multiplicity::rank_intervals;

#[derive(Clone, Debug)]
pub struct Standing {
    pub member: usize,
    pub score: Option<f64>,
    pub interval: Option<(f64, f64)>,
    /// The items behind the score.
    pub items: usize,
    /// In trials.
    pub errors: usize,
    /// Trials that finished without a score.
    pub unscored: usize,
    /// Why the producer's figure is another, where it is.
    pub discrepancy: Option<&'static str>,
}

/// The score alone, which is far cheaper than its interval.
pub fn score(study: &Study, member: usize) -> Option<f64> {
    if study.is_filtered() {
        *study.once(("score", member), || study.mean(member, &study.items, true))
    } else {
        study.whole_scores[member]
    }
}

/// The members, best first.
pub fn order(study: &Study) -> Vec<usize> {
    let merits: Vec<f64> = study
        .members()
        .map(|member| score(study, member).map_or(f64::NEG_INFINITY, |score| study.yardstick.gain(score)))
        .collect();
    study.members().ordered_by(|&a, &b| merits[b].total_cmp(&merits[a])).collect()
}

pub fn standing(study: &Study, member: usize) -> Rc<Standing> {
    study.once(member, || {
        let items = || study.items.iter().map(|&item| item as usize);
        let values = || items().filter_map(|item| Some((item, study.value(member, item)?)));
        let estimate =
            study.memo.score(&study.sample(&study.units(values())), study.yardstick.range, study.choices.resampling);
        let rows = &study.group.run(member).rows;
        let errors =
            items().flat_map(|item| study.group.trials(member, item)).filter(|&row| rows.error(row).is_some()).count();
        let (score, unscored) = (score(study, member), study.unscored(member));
        let differs = score.zip(study.reported(member)).is_some_and(|(ours, reported)| !reproduces(ours, reported));
        let discrepancy = differs.then(|| match study.treatment() {
            _ if study.is_filtered() || study.group.shared_only => "it is for all items",
            _ if study.group.run(member).shortfall().is_some() => "the files hold only some of the items",
            Treatment::Drop if errors > 0 => "errored trials are left out here",
            Treatment::Worst if errors > 0 => "errored trials score the worst here",
            Treatment::Drop if unscored > 0 => "trials without a score are left out here",
            Treatment::Worst if unscored > 0 => "trials without a score count as the worst here",
            _ => "its items do not give that figure",
        });
        Standing {
            member,
            score,
            interval: estimate.and_then(|estimate| estimate.interval),
            items: values().count(),
            errors,
            unscored,
            discrepancy,
        }
    })
}

/// For each member that can be paired, the best and the worst rank among those that can.
pub fn ranks(study: &Study) -> Vec<Option<(usize, usize)>> {
    let ranked: Vec<usize> = study.members().filter(|&member| study.has_scores(member)).collect();
    let pairs = all_pairs(study);
    let both_ways = (0..ranked.len()).cartesian_product(0..ranked.len());
    let wins: Vec<(usize, usize)> =
        both_ways.filter(|&(a, b)| a != b && pairs.finding(ranked[b], ranked[a]).verdict == Verdict::Better).collect();
    let intervals = rank_intervals(ranked.len(), &wins);
    study.members().map(|member| ranked.binary_search(&member).ok().map(|position| intervals[position])).collect()
}
