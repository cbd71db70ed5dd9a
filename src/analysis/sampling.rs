//! With several samples an item: can the model not solve it, or not pick the right sample?

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;

use super::endings::Mean;
use super::{Study, Treatment};
use crate::order::InOrder;
use crate::run::generation::{Pool, Vote, ballot, read, recorded};
use crate::run::{Rows, fact};
use crate::stats::interval::band;
use crate::stats::trials::{pass_all_k, pass_at_k};

/// The curves stop here.
const LARGEST_K: usize = 256;
/// Regraded samples are used only if regrading gives the stored grade this often.
const LEAST_AGREEMENT: f64 = 0.95;
/// The vote is reported only if this share of the items has a known one.
const LEAST_VOTED: f64 = 0.9;

/// Where the samples' grades come from, by preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Grades {
    /// The producer's counts for each item.
    Recorded,
    /// Each trial has a stored grade.
    Trials,
    /// The samples share one stored grade, and abreast has graded each.
    Regraded,
}

/// One item's samples.
#[derive(Clone, Copy, Debug, Default)]
pub struct Draws {
    pub samples: usize,
    pub right: usize,
    /// The chance that a majority vote is right.
    pub vote: Option<f64>,
    pub tied: bool,
    /// All samples are one text, or at most one of them was not served from a cache.
    pub identical: bool,
    pub cached: usize,
    pub verified: Option<f64>,
    /// Regrading the texts finds another number of right samples than was recorded.
    pub dissent: bool,
}

impl Draws {
    pub fn is_flaky(&self) -> bool {
        (1..self.samples).contains(&self.right)
    }

    /// A sample was right, and the vote is not sure to be.
    pub fn is_outvoted(&self) -> bool {
        self.right > 0 && self.vote.is_some_and(|vote| vote < 1.0)
    }
}

pub fn grades(study: &Study, member: usize) -> Option<Grades> {
    *study.once(member, || {
        let run = study.group.run(member);
        let has_several = |pool: &Pool| {
            run.rows.measures.get(pool.samples).is_some_and(|column| column.values().any(|count| count > 1.0))
        };
        if has_several(&Pool::RECORDED) {
            Some(Grades::Recorded)
        } else if run.rows.len() > run.items() {
            (study.yardstick.judges_trials() && study.has_scores(member)).then_some(Grades::Trials)
        } else {
            (has_several(&Pool::REGRADED) && regrading_holds(&run.rows)).then_some(Grades::Regraded)
        }
    })
}

/// Whether our grade of the first sample reproduces one of the stored metrics, its passes as well as its failures.
fn regrading_holds(rows: &Rows) -> bool {
    let Some(ours) = rows.measures.get(Pool::FIRST) else { return false };
    rows.scores.values().any(|stored| {
        let mut agreement = [Mean::default(); 2];
        for (ours, stored) in (0..rows.len()).filter_map(|row| ours.get(row).zip(stored.get(row))) {
            agreement[usize::from(stored > 0.0)].add(Some(f64::from(ours == stored)));
        }
        agreement[1].count > 0 && agreement.iter().all(|side| side.value().is_none_or(|share| share >= LEAST_AGREEMENT))
    })
}

/// By item of the group, whatever the filter. Empty if the member has no repeated samples.
pub fn draws(study: &Study, member: usize) -> Rc<Vec<Option<Draws>>> {
    study.once(member, || {
        let Some(grades) = grades(study, member) else { return Vec::new() };
        let rows = &study.group.run(member).rows;
        // Each of the grader's answers is normalised once.
        let mut known = HashMap::new();
        let number = |answer: &str| {
            let next = known.len();
            *known.entry(ballot(answer)).or_insert(next)
        };
        let ballots =
            rows.facts.get(fact::ANSWER).into_iter().flat_map(|answers| answers.names()).map(number).collect_vec();
        let of_item = |item| {
            let mut trials = study.group.trials(member, item);
            match grades {
                Grades::Trials => of_trials(study, rows, trials, &ballots),
                Grades::Recorded => of_pool(rows, trials.next()?, &Pool::RECORDED),
                Grades::Regraded => of_pool(rows, trials.next()?, &Pool::REGRADED),
            }
        };
        (0..study.group.items()).map(of_item).collect()
    })
}

fn of_pool(rows: &Rows, row: usize, pool: &Pool) -> Option<Draws> {
    let measure = |name| rows.measure(name, row);
    let (samples, right) = (measure(pool.samples)?, measure(pool.right)?);
    // Without the texts, a tie shows only where the other answers cannot all have had fewer votes.
    let forced = measure(pool.lead)
        .zip(measure(pool.distinct))
        .is_some_and(|(lead, distinct)| distinct > 1.0 && samples - lead > (distinct - 1.0) * (lead - 1.0));
    (samples >= 1.0 && (0.0..=samples).contains(&right)).then(|| Draws {
        samples: samples as usize,
        right: right as usize,
        vote: measure(pool.vote),
        tied: measure(Pool::LEADERS).map_or(forced, |leaders| leaders > 1.0),
        identical: samples > 1.0 && measure(pool.distinct) == Some(1.0),
        cached: 0,
        verified: measure(recorded::VERIFIED),
        dissent: measure(Pool::REGRADED.right).is_some_and(|ours| ours != right),
    })
}

fn of_trials(study: &Study, rows: &Rows, trials: Range<usize>, ballots: &[usize]) -> Option<Draws> {
    let grade = |row| match rows.score(&study.yardstick.name, row).filter(|_| rows.error(row).is_none()) {
        Some(score) => Some((row, Some(score) == study.yardstick.best())),
        None => (study.treatment() == Treatment::Worst && rows.error(row).is_some()).then_some((row, false)),
    };
    let graded = Some(trials.filter_map(grade).collect_vec()).filter(|graded| !graded.is_empty())?;
    let codes = |name: &str| {
        let column = rows.facts.get(name);
        graded.iter().map(move |&(row, right)| (column.and_then(|column| column.code(row)), right))
    };
    // A wrong sample without an answer abstains. A right one had an answer that is not known here, so the vote is not.
    let vote = |name: &str, number: &dyn Fn(usize) -> usize| {
        let complete = codes(name).all(|(code, right)| code.is_some() || !right);
        let cast = codes(name).filter_map(|(code, right)| Some((number(code?), right)));
        (complete && rows.facts.contains_key(name)).then(|| Vote::of(cast))
    };
    let vote = vote(fact::ANSWER, &|code| ballots[code]).or_else(|| vote(read::ANSWER, &|code| code));
    let cached = codes(fact::CACHED).filter(|(code, _)| code.is_some()).count();
    let (samples, right) = (graded.len(), graded.iter().filter(|(_, right)| *right).count());
    let one_text =
        codes(read::TEXT).all(|(code, _)| code.is_some()) && codes(read::TEXT).map(|(code, _)| code).all_equal();
    let copies = cached + 1 >= samples && codes(read::TEXT).all(|(code, _)| code.is_none());
    Some(Draws {
        samples,
        right,
        vote: vote.map(|vote| vote.right),
        tied: vote.is_some_and(|vote| vote.leaders > 1),
        identical: samples > 1 && (one_text || copies),
        cached,
        ..Draws::default()
    })
}

/// A mean over items, weighted and clustered as the score is.
#[derive(Clone, Copy, Debug)]
pub struct Rate {
    pub value: f64,
    /// 95%, by the closed form.
    pub band: Option<(f64, f64)>,
    pub items: usize,
}

fn rate(study: &Study, values: impl Iterator<Item = (usize, f64)>) -> Option<Rate> {
    let mut items = 0;
    let units = study.units(values.inspect(|_| items += 1));
    let weight = Some(units.iter().map(|unit| unit.weight).sum::<f64>()).filter(|&weight| weight > 0.0)?;
    let value = units.iter().map(|unit| unit.sum).sum::<f64>() / weight;
    let scale = units.len() as f64 / weight;
    let squares = units.iter().map(|unit| ((unit.sum - value * unit.weight) * scale).powi(2)).sum();
    Some(Rate { value, band: band(units.len(), value, squares, (0.0, 1.0), Some((0.0, 1.0))), items })
}

#[derive(Clone, Debug)]
pub struct Sampling {
    pub grades: Grades,
    /// Those that pass the filter.
    pub draws: Vec<(usize, Draws)>,
    /// For k = 1, 2, ..., each over the items that have k samples, for as long as half of them do.
    pub pass_at_k: Vec<Rate>,
    pub pass_all_k: Vec<Rate>,
    /// Some sample is right.
    pub solved: Rate,
    /// An item whose vote is unknown counts as one sample drawn by lot.
    pub majority: Option<Rate>,
    /// What a perfect picker would gain over the vote, or over one sample where there is no vote.
    pub gap: Rate,
    pub verified: Option<Rate>,
}

impl Sampling {
    pub fn count(&self, holds: impl Fn(&Draws) -> bool) -> usize {
        self.draws.iter().filter(|(_, draws)| holds(draws)).count()
    }

    /// Every item that has several samples has the same one each time.
    pub fn measures_nothing(&self) -> bool {
        self.count(|draws| draws.identical) == self.count(|draws| draws.samples > 1)
    }
}

pub fn of(study: &Study, member: usize) -> Rc<Option<Sampling>> {
    study.once(member, || {
        let (grades, all) = (grades(study, member)?, self::draws(study, member));
        let draws = study.items.iter().filter_map(|&item| Some((item as usize, all[item as usize]?))).collect_vec();
        let typical = draws
            .iter()
            .map(|(_, draws)| draws.samples)
            .ordered()
            .nth(draws.len() / 2)
            .filter(|&samples| samples > 1)?;
        let mean = |value: &mut dyn FnMut(&Draws) -> Option<f64>| {
            rate(study, draws.iter().filter_map(|(item, draws)| Some((*item, value(draws)?))))
        };
        let curve = |estimate: fn(usize, usize, usize) -> f64| {
            let point = |k| {
                let mut known: HashMap<_, _, foldhash::fast::FixedState> = HashMap::default();
                mean(&mut |&Draws { samples, right, .. }| {
                    (samples >= k)
                        .then(|| *known.entry((samples, right)).or_insert_with(|| estimate(samples, right, k)))
                })
            };
            (1..=typical.min(LARGEST_K)).filter_map(point).collect_vec()
        };
        let votes = draws.iter().filter(|(_, draws)| draws.vote.is_some()).count();
        let voted = votes as f64 >= LEAST_VOTED * draws.len() as f64;
        let picked = |draws: &Draws| draws.vote.filter(|_| voted).unwrap_or(draws.right as f64 / draws.samples as f64);
        Some(Sampling {
            grades,
            pass_at_k: curve(pass_at_k),
            pass_all_k: curve(pass_all_k),
            solved: mean(&mut |draws| Some(f64::from(draws.right > 0)))?,
            majority: mean(&mut |draws| voted.then(|| picked(draws))),
            gap: mean(&mut |draws| Some(f64::from(draws.right > 0) - picked(draws)))?,
            verified: mean(&mut |draws| draws.verified),
            draws,
        })
    })
}
