//! The release decision: every candidate, on every benchmark of the baseline, within the tolerance.

use std::rc::Rc;

use itertools::Itertools;

use super::cast::Cast;
use super::comparison::{Comparison, Paired, Tolerance, Verdict, against_baseline};
use super::{Choices, Clustering, Studies, Study, filter, scores};
use crate::files::Problem;
use crate::groups::{Cause, Entry, Group, Lookup, extends, find};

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
    /// Unreadable files, any of which could have been a run of the baseline or of a candidate.
    pub unread: Vec<Problem>,
}

pub struct Check {
    pub candidate: String,
    pub benchmark: String,
    /// The comparison and the study that it was made in, or why there was none.
    pub outcome: Result<(Rc<Study>, Comparison), String>,
    pub passed: bool,
}

impl Check {
    /// The comparison, if it passed only because it is too small for a verdict.
    pub fn untested(&self) -> Option<&Paired> {
        let (_, comparison) = self.outcome.as_ref().ok()?;
        (self.passed && comparison.finding.verdict == Verdict::TooFew).then_some(&comparison.contrast.shown)
    }
}

pub struct Terms<'a> {
    pub baseline: &'a str,
    /// All other runs by default.
    pub candidate: Option<&'a str>,
    /// All of the baseline's by default.
    pub benchmark: Option<&'a str>,
    pub fail_on: FailOn,
}

impl Gate {
    /// The error says why the terms name no single baseline or candidate, or which choice would decide nothing.
    pub fn of(studies: &Studies, problems: &[Problem], terms: &Terms) -> Result<Self, String> {
        let lineup = &studies.lineup;
        let groups = lineup
            .groups
            .iter()
            .filter(|group| terms.benchmark.is_none_or(|name| group.benchmark == name))
            .collect_vec();
        let entries: Vec<&Entry> = groups.iter().flat_map(|group| &group.members).collect();
        let all = || entries.iter().map(|entry| &entry.name).unique().join(", ");
        let baseline = one_name(&entries, terms.baseline)?
            .ok_or_else(|| format!("No run is called {}. The runs are: {}.", terms.baseline, all()))?;
        check_namesakes(&groups, baseline)?;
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

        let (mut checks, mut gated) = (Vec::new(), Vec::new());
        for &group in &groups {
            let Some(base) = member(group, baseline) else { continue };
            let mut whole = None;
            let outcomes = candidates.iter().map(|&name| {
                let other = member(group, name).ok_or_else(|| why_absent(&groups, group, name))?;
                // A third run must not narrow the items that these two are compared on.
                let study = if group.shared_only && group.members.len() > 2 {
                    study_of(studies, Rc::new(group.only(&[base, other])), baseline)
                } else {
                    whole.get_or_insert_with(|| study_of(studies, group.clone(), baseline)).clone()
                };
                gated.push(study.clone());
                compare(&study, baseline, name).map(|comparison| (study, comparison))
            });
            let refused =
                excluded.iter().map(|exclusion| (exclusion.entry.name.as_str(), Err(exclusion.reason.clone())));
            checks.extend(candidates.iter().copied().zip(outcomes).chain(refused).map(|(name, outcome)| {
                let passed = outcome
                    .as_ref()
                    .is_ok_and(|(study, comparison)| passes(study, baseline, comparison, terms.fail_on));
                Check { candidate: name.to_owned(), benchmark: group.benchmark.clone(), outcome, passed }
            }));
        }
        check_choices(&studies.choices, &gated)?;
        // What is wrong within a run shows in that run's own check.
        let within_a_run = |problem: &Problem| {
            entries.iter().any(|entry| {
                problem
                    .path
                    .strip_prefix(&entry.run.about.path)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            })
        };
        let unread = problems.iter().filter(|problem| !within_a_run(problem)).cloned().collect();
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

fn member(group: &Group, name: &str) -> Option<usize> {
    group.members.iter().position(|entry| entry.name == name)
}

/// A baseline that ran a benchmark twice has longer names there, and the benchmark must not be skipped for that.
fn check_namesakes(groups: &[&Rc<Group>], baseline: &str) -> Result<(), String> {
    let benchmarks_of = |name: &str| {
        groups.iter().filter(|group| member(group, name).is_some()).map(|group| &group.benchmark).collect_vec()
    };
    let covered = benchmarks_of(baseline);
    // One that meets the baseline on some benchmark is another system.
    let is_stray = |name: &&String| {
        extends(name, baseline) && !benchmarks_of(name).iter().any(|benchmark| covered.contains(benchmark))
    };
    for group in groups {
        let strays = group.members.iter().map(|entry| &entry.name).filter(is_stray).join(", ");
        if !strays.is_empty() {
            return Err(format!(
                "On {}, {baseline} may stand for: {strays}. Keep one run of it there, or gate one benchmark at a time with --benchmark.",
                group.benchmark
            ));
        }
    }
    Ok(())
}

/// By default the gate goes by the baseline's primary metric, whatever the other runs lack.
fn study_of(studies: &Studies, group: Rc<Group>, baseline: &str) -> Rc<Study> {
    let mut choices = studies.choices.clone();
    let absent = choices.metric.take_if(|asked| scores::metric_called(&group, asked).is_none());
    let primary = member(&group, baseline).and_then(|member| group.run(member).about.metrics.first());
    choices.metric = choices.metric.or(primary.map(|metric| metric.name.clone()));
    let mut study = Study::new(group, choices, studies.memo.clone());
    study.warnings.extend(absent.map(|asked| format!("There is no metric {asked} here, so the primary one is used.")));
    Rc::new(study)
}

/// A report passes over a choice that does not apply, with a warning. An exit code has no room for one.
fn check_choices(choices: &Choices, gated: &[Rc<Study>]) -> Result<(), String> {
    let nowhere =
        |applies: &dyn Fn(&Group) -> bool| !gated.is_empty() && !gated.iter().any(|study| applies(&study.group));
    if let Some(asked) = &choices.metric
        && nowhere(&|group| scores::metric_called(group, asked).is_some())
    {
        let known = gated.iter().flat_map(|study| study.metrics()).unique().join(", ");
        return Err(format!("There is no metric {asked} to gate on. There are: {known}."));
    }
    for (tag, value) in &choices.filter.tags {
        if nowhere(&|group| filter::slice(group, tag, value).is_some()) {
            return Err(format!("No item has {tag} {value}. Check the spelling and the letter case of --filter."));
        }
    }
    if let Clustering::By(tag) = &choices.clustering
        && nowhere(&|group| group.records(tag))
    {
        return Err(format!(
            "There is no tag {tag} to cluster by. Check the spelling and the letter case of --cluster."
        ));
    }
    let refusal = gated.iter().find_map(|study| study.yardstick.refuses_margin(choices.margin?));
    refusal.map_or(Ok(()), Err)
}

fn why_absent(groups: &[&Rc<Group>], group: &Group, candidate: &str) -> String {
    let elsewhere =
        groups.iter().find(|other| other.benchmark == group.benchmark && member(other, candidate).is_some());
    elsewhere.map_or("It has no run on this benchmark.".to_owned(), |other| {
        let split = other.split.as_ref().or(group.split.as_ref());
        format!(
            "It is in group {}, the baseline in {}. {}",
            other.label,
            group.label,
            split.map_or("", |split| &split.reason)
        )
    })
}

fn compare(study: &Study, baseline: &str, candidate: &str) -> Result<Comparison, String> {
    let cast = Cast::of(study, Some(baseline), Some(candidate));
    for (role, member) in [("It", cast.candidate), ("The baseline", cast.baseline)] {
        if let Some(shortfall) = study.group.run(member).shortfall() {
            return Err(format!("{role} is cut short ({shortfall})."));
        }
    }
    let comparisons = against_baseline(study, &cast);
    let comparison = comparisons
        .iter()
        .find(|comparison| comparison.candidate == cast.candidate && comparison.finding.verdict != Verdict::NotPaired);
    comparison.cloned().ok_or_else(|| format!("No items pair on {}.", study.yardstick.name))
}

fn passes(study: &Study, baseline: &str, comparison: &Comparison, fail_on: FailOn) -> bool {
    // Unless a treatment was chosen, a candidate that is worse once its errors count is worse.
    let open = study.choices.errors.is_none();
    let verdicts = &comparison.finding.by_treatment[..if open { 2 } else { 1 }];
    // With no worst value to stand in for them, the candidate's gaps could hide any drop.
    let lacks = |base: usize, item: usize| {
        study.score(base, item).scored > 0 && !study.score(comparison.candidate, item).is_whole()
    };
    let may_hide_a_drop = open
        && study.yardstick.worst().is_none()
        && member(&study.group, baseline)
            .is_some_and(|base| study.items.iter().any(|&item| lacks(base, item as usize)));
    match comparison.tolerance {
        Tolerance::Met => true,
        Tolerance::Violated => false,
        Tolerance::Unknown => fail_on == FailOn::Worse && !verdicts.contains(&Verdict::Worse) && !may_hide_a_drop,
    }
}
