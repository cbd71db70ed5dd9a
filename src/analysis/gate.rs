//! The release decision: every candidate, on every benchmark of the baseline, within the tolerance.

use itertools::Itertools;

use super::Study;
use super::cast::Cast;
use super::comparison::{Comparison, Tolerance, Verdict, against_baseline};
use crate::files::Problem;
use crate::groups::{Cause, Entry, Lineup, Lookup, find};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FailOn {
    /// Only a tolerance that is met passes.
    #[default]
    Unknown,
    /// For suites too small to rule anything out: an unknown tolerance passes unless the candidate is worse.
    Worse,
}

pub struct Gate {
    pub baseline: String,
    pub checks: Vec<Check>,
    /// Unreadable files, any of which could have been a candidate.
    pub unread: Vec<Problem>,
}

pub struct Check {
    pub candidate: String,
    pub benchmark: String,
    /// A position among the studies and the comparison there, or why there was none.
    pub outcome: Result<(usize, Comparison), String>,
    pub passed: bool,
}

pub struct Terms<'a> {
    pub baseline: &'a str,
    /// All other runs by default.
    pub candidate: Option<&'a str>,
    pub fail_on: FailOn,
}

impl Gate {
    /// The error says why the terms name no single baseline or candidate.
    pub fn of(lineup: &Lineup, studies: &[&Study], problems: &[Problem], terms: &Terms) -> Result<Self, String> {
        let entries: Vec<&Entry> = studies.iter().flat_map(|study| &study.group.members).collect();
        let all = || entries.iter().map(|entry| &entry.name).unique().join(", ");
        let baseline = one_name(&entries, terms.baseline)?
            .ok_or_else(|| format!("No run is called {}. The runs are: {}.", terms.baseline, all()))?;
        let unusable: Vec<_> = lineup.excluded.iter().filter(|exclusion| exclusion.cause == Cause::Unusable).collect();
        let (mut candidates, mut excluded): (Vec<&str>, Vec<_>) =
            (entries.iter().map(|entry| entry.name.as_str()).unique().collect(), unusable.clone());
        if let Some(text) = terms.candidate {
            // An excluded run of that name must not let a near namesake pass in its place.
            let everyone: Vec<&Entry> =
                entries.iter().copied().chain(unusable.iter().map(|exclusion| &exclusion.entry)).collect();
            let name = one_name(&everyone, text)?.unwrap_or(text);
            excluded.retain(|exclusion| exclusion.entry.name == name);
            candidates = if excluded.is_empty() { vec![name] } else { Vec::new() };
        }
        candidates.retain(|&name| name != baseline);

        let mut checks = Vec::new();
        for (index, study) in
            studies.iter().enumerate().filter(|(_, study)| study.members().any(|member| study.name(member) == baseline))
        {
            let benchmark = &study.group.benchmark;
            let outcomes = candidates.iter().map(|&name| (name, compare(studies, index, baseline, name)));
            let refused =
                excluded.iter().map(|exclusion| (exclusion.entry.name.as_str(), Err(exclusion.reason.clone())));
            checks.extend(outcomes.chain(refused).map(|(name, outcome)| {
                let passed = outcome.as_ref().is_ok_and(|(_, comparison)| passes(comparison, terms.fail_on, study));
                Check { candidate: name.to_owned(), benchmark: benchmark.clone(), outcome, passed }
            }));
        }
        // What is wrong within a run shows in that run's own check.
        let within_a_run = |problem: &Problem| {
            entries.iter().any(|entry| {
                problem
                    .path
                    .strip_prefix(&entry.run.about.path)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            })
        };
        let unread =
            problems.iter().filter(|problem| terms.candidate.is_none() && !within_a_run(problem)).cloned().collect();
        Ok(Self { baseline: baseline.to_owned(), checks, unread })
    }

    pub fn passed(&self) -> bool {
        !self.checks.is_empty() && self.checks.iter().all(|check| check.passed) && self.unread.is_empty()
    }
}

/// One system may be a run in each of several groups.
fn one_name<'a>(entries: &[&'a Entry], text: &str) -> Result<Option<&'a str>, String> {
    let matches = match find(entries.iter().copied(), text) {
        Lookup::None => Vec::new(),
        Lookup::One(index) => vec![index],
        Lookup::Several(several) => several,
    };
    let names: Vec<&str> = matches.iter().map(|&index| entries[index].name.as_str()).unique().collect();
    if names.len() > 1 {
        Err(format!("Several runs match {text}: {}. Give one of these names.", names.join(", ")))
    } else {
        Ok(names.first().copied())
    }
}

fn compare(studies: &[&Study], index: usize, baseline: &str, candidate: &str) -> Result<(usize, Comparison), String> {
    let study = studies[index];
    let holds = |study: &Study| study.members().find(|&member| study.name(member) == candidate);
    let Some(member) = holds(study) else {
        let elsewhere =
            studies.iter().find(|other| other.group.benchmark == study.group.benchmark && holds(other).is_some());
        return Err(elsewhere.map_or("It has no run on this benchmark.".to_owned(), |other| {
            let split = other.group.split.as_ref().or(study.group.split.as_ref());
            format!(
                "It is in group {}, the baseline in {}. {}",
                other.group.label,
                study.group.label,
                split.map_or("", |split| &split.reason)
            )
        }));
    };
    let cast = Cast::of(study, Some(baseline), None);
    for (role, member) in [("It", member), ("The baseline", cast.baseline)] {
        if let Some(shortfall) = study.group.run(member).shortfall() {
            return Err(format!("{role} is cut short ({shortfall})."));
        }
    }
    let comparisons = against_baseline(study, &cast);
    let comparison = comparisons
        .iter()
        .find(|comparison| comparison.candidate == member && comparison.finding.verdict != Verdict::NotPaired);
    comparison
        .map(|comparison| (index, comparison.clone()))
        .ok_or_else(|| format!("No items pair on {}.", study.yardstick.name))
}

fn passes(comparison: &Comparison, fail_on: FailOn, study: &Study) -> bool {
    // Unless a treatment was chosen, a candidate that is worse once its errors count is worse.
    let verdicts = &comparison.finding.by_treatment[..if study.choices.errors.is_some() { 1 } else { 2 }];
    match comparison.tolerance {
        Tolerance::Met => true,
        Tolerance::Violated => false,
        Tolerance::Unknown => fail_on == FailOn::Worse && !verdicts.contains(&Verdict::Worse),
    }
}
