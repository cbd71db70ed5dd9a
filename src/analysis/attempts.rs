//! How an agent's attempts ended, and which were never made. A pass is the best value of the run's primary metric.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use serde::Serialize;

use super::Study;
use super::cost::mean;
use crate::run::details::{Absence, Absent};
use crate::run::{Run, fact, measure};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Passed,
    Failed,
    Errored,
    Ungraded,
}

impl Ending {
    pub const ALL: [Self; 4] = [Self::Passed, Self::Failed, Self::Errored, Self::Ungraded];

    pub fn of(run: &Run, row: usize) -> Self {
        match run.about.metrics.first().and_then(|metric| run.rows.score(&metric.name, row)) {
            _ if run.rows.error(row).is_some() => Self::Errored,
            None => Self::Ungraded,
            Some(1.0) => Self::Passed,
            Some(_) => Self::Failed,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub errored: usize,
    pub ungraded: usize,
}

impl Tally {
    pub fn of(endings: impl Iterator<Item = Ending>) -> Self {
        let mut counts = [0; 4];
        endings.for_each(|ending| counts[ending as usize] += 1);
        let [passed, failed, errored, ungraded] = counts;
        Self { passed, failed, errored, ungraded }
    }

    pub fn count(self, ending: Ending) -> usize {
        [self.passed, self.failed, self.errored, self.ungraded][ending as usize]
    }

    pub fn finished(self) -> usize {
        self.passed + self.failed
    }

    /// With the errors, as failures.
    pub fn graded(self) -> usize {
        self.finished() + self.errored
    }

    pub fn total(self) -> usize {
        self.graded() + self.ungraded
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Attempts {
    #[serde(flatten)]
    pub attempts: Tally,
    /// Each item by the worst of its attempts, so that it passes only if all of them do.
    pub items: Tally,
    /// By the producer's word for how an attempt ended.
    pub statuses: BTreeMap<String, usize>,
    /// How many attempts have each run-time note.
    pub notes: BTreeMap<String, usize>,
    pub recovered_crashes: usize,
    pub terminal_crashes: usize,
    /// Attempts that the item filter leaves out.
    pub filtered: usize,
}

pub fn applies(run: &Run) -> bool {
    run.rows.facts.contains_key(fact::OUTCOME)
}

pub fn notes(run: &Run, row: usize) -> impl Iterator<Item = &str> {
    run.rows.fact(fact::NOTES, row).into_iter().flat_map(|notes| notes.split(fact::NOTE_SEPARATOR))
}

pub fn of(study: &Study, member: usize) -> Rc<Attempts> {
    study.once(member, || {
        let run = study.group.run(member);
        let rows = || study.trials(member).map(|(_, row)| row);
        let worst = |&item: &u32| {
            let endings = study.group.trials(member, item as usize).map(|row| Ending::of(run, row));
            endings.max_by_key(|&ending| (ending != Ending::Ungraded, ending))
        };
        let counts = |texts: &mut dyn Iterator<Item = &str>| {
            let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
            texts.for_each(|text| *counts.entry(text).or_default() += 1);
            counts.into_iter().map(|(text, count)| (text.to_owned(), count)).collect()
        };
        let total = |name| rows().filter_map(|row| run.rows.measure(name, row)).sum::<f64>() as usize;
        Attempts {
            attempts: Tally::of(rows().map(|row| Ending::of(run, row))),
            items: Tally::of(study.items.iter().filter_map(worst)),
            statuses: counts(&mut rows().filter_map(|row| run.rows.fact(fact::OUTCOME, row))),
            notes: counts(&mut rows().flat_map(|row| notes(run, row))),
            recovered_crashes: total(measure::RECOVERED_CRASHES),
            terminal_crashes: total(measure::TERMINAL_CRASHES),
            filtered: run.rows.len() - rows().count(),
        }
    })
}

/// A run with more trial numbers than this does not number its repetitions, and has no grid of cells to fill.
const MOST_REPETITIONS: usize = 100;

/// What the files declare absent, and then each item and repetition that has no record at all. Filters play no part.
pub fn absences(study: &Study, member: usize) -> Rc<Vec<Absence>> {
    study.once(member, || {
        let (group, run) = (&study.group, study.group.run(member));
        let mut absences = run.about.details.absences.clone();
        let declared: HashSet<(&str, u32)> =
            run.about.details.absences.iter().map(|absence| (absence.key.as_str(), absence.trial)).collect();
        let recorded = (0..run.rows.len()).map(|row| run.rows.trial(row));
        let trials: BTreeSet<u32> = recorded.chain(declared.iter().map(|&(_, trial)| trial)).collect();
        for item in (0..group.items()).filter(|_| trials.len() <= MOST_REPETITIONS) {
            let key = group.key(item);
            let lacks = |&&trial: &&u32| {
                !group.trials(member, item).any(|row| run.rows.trial(row) == trial) && !declared.contains(&(key, trial))
            };
            absences.extend(trials.iter().filter(lacks).map(|&trial| Absence {
                key: key.to_owned(),
                trial,
                cause: Absent::Missing,
            }));
        }
        absences
    })
}

/// A metric's mean over items, with errored attempts left out and with them as 0.
pub fn metric_means(study: &Study, member: usize, metric: &str) -> [Option<f64>; 2] {
    let rows = &study.group.run(member).rows;
    [None, Some(0.0)].map(|errored| {
        let score = |row| if rows.error(row).is_some() { errored } else { rows.score(metric, row) };
        mean(study.items.iter().filter_map(|&item| mean(study.group.trials(member, item as usize).filter_map(score))))
    })
}

/// A measure's mean over the attempts that have it, and their number.
pub fn measure_mean(study: &Study, member: usize, name: &str) -> Option<(f64, usize)> {
    let column = study.group.run(member).rows.measures.get(name)?;
    let values = || study.trials(member).filter_map(|(_, row)| column.get(row));
    Some((mean(values())?, values().count()))
}
