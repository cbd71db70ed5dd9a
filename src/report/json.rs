//! The JSON report, which outside scripts rely on. Scores are in the metric's own units, and unknown is `null`.

use serde::Serialize;
use serde_json::Value;

use super::choices::Roles;
use super::diagnosis::Diagnosis;
use super::masking::Mask;
use super::pairing::{Buckets, Pairing, buckets};
use super::usage::Usage;
use crate::analysis::cast::Cast;
use crate::analysis::comparison::{Comparison, Tolerance, Verdict, against_baseline};
use crate::analysis::depth::{self, Averaging};
use crate::analysis::{Studies, Study, standings};
use crate::files::Problem;
use crate::run::secrets::{masked_name, without_keys_or_paths};
use crate::stats::interval::METHOD_VERSION;

#[derive(Serialize)]
pub struct Report {
    schema: &'static str,
    method: Method,
    groups: Vec<Group>,
    excluded: Vec<Excluded>,
    problems: Vec<Problem>,
}

#[derive(Serialize)]
struct Method {
    version: u32,
    seed: u64,
    resamples: u32,
}

#[derive(Serialize)]
struct Excluded {
    path: String,
    reason: String,
}

#[derive(Serialize)]
struct Group {
    label: String,
    benchmark: String,
    metric: String,
    higher_is_better: bool,
    metrics: Vec<String>,
    items: Option<usize>,
    weighted: bool,
    cluster: Option<String>,
    margin: Option<f64>,
    baseline: String,
    warnings: Vec<String>,
    runs: Vec<Run>,
    comparisons: Vec<Compared>,
    pairing: Pairing,
    buckets: Option<Buckets>,
}

#[derive(Serialize)]
struct Run {
    name: String,
    model: Option<String>,
    path: String,
    format: String,
    items: Option<usize>,
    errors: usize,
    unscored: usize,
    score: Option<f64>,
    interval: Option<(f64, f64)>,
    reported: Option<f64>,
    rank: Option<(usize, usize)>,
    #[serde(flatten)]
    diagnosis: Diagnosis,
    curves: Vec<Curve>,
    #[serde(flatten)]
    usage: Usage,
}

#[derive(Serialize)]
struct Curve {
    signal: &'static str,
    over: &'static str,
    depth: Vec<f64>,
    value: Vec<f64>,
    band: Vec<Option<(f64, f64)>>,
    items: Vec<usize>,
    rows: Vec<u64>,
}

#[derive(Serialize)]
struct Compared {
    baseline: String,
    candidate: String,
    items: usize,
    units: usize,
    difference: Option<f64>,
    interval: Option<(f64, f64)>,
    p_value: Option<f64>,
    p_adjusted: Option<f64>,
    family: usize,
    better: usize,
    worse: usize,
    same: usize,
    verdict: Verdict,
    tolerance: Tolerance,
    smallest_margin: Option<f64>,
}

impl Report {
    pub fn new(studies: &Studies, roles: &Roles, problems: &[Problem]) -> Self {
        let excluded = studies.lineup.excluded.iter().map(|exclusion| Excluded {
            path: exclusion.entry.run.about.path.clone(),
            reason: exclusion.reason.clone(),
        });
        let resampling = studies.choices.resampling;
        Self {
            schema: "abreast.report/1",
            method: Method { version: METHOD_VERSION, seed: resampling.seed, resamples: resampling.resamples },
            groups: studies.on(roles.benchmark.as_deref()).map(|study| group(study, roles)).collect(),
            excluded: excluded.collect(),
            problems: problems.to_vec(),
        }
    }

    /// As text that is fit to leave this device.
    pub fn printed(&self) -> String {
        let mut report = serde_json::to_value(self).unwrap_or_default();
        mask(&mut report);
        format!("{report:#}\n")
    }
}

/// A `path` starts at what the reader gave, and scripts find runs by it, so it loses only its keys.
pub fn mask(value: &mut Value) {
    match value {
        Value::String(text) => *text = without_keys_or_paths(text),
        Value::Array(values) => values.iter_mut().for_each(mask),
        Value::Object(fields) => {
            let field = |(name, mut value): (String, Value)| {
                match &mut value {
                    Value::String(path) if name.ends_with("path") => path.mask(),
                    other => mask(other),
                }
                (masked_name(&name), value)
            };
            *fields = std::mem::take(fields).into_iter().map(field).collect();
        }
        _ => {}
    }
}

/// All that a reader of a group's figures should know first.
pub fn warnings(study: &Study, cast: &Cast) -> Vec<String> {
    let split = study.group.split.iter().map(|split| &split.reason);
    split.chain(&study.group.warnings).chain(&study.warnings).chain(&cast.warnings).cloned().collect()
}

fn group(study: &Study, roles: &Roles) -> Group {
    let cast = roles.cast(study);
    let ranks = standings::ranks(study);
    let names = study.members().map(|member| masked_name(study.name(member))).collect::<Vec<_>>();
    let comparisons = against_baseline(study, &cast);
    let wanted =
        comparisons.iter().filter(|comparison| !cast.candidate_chosen || comparison.candidate == cast.candidate);
    // A run that has only totals still says how many items they cover.
    let planned = study.group.members.iter().filter_map(|entry| entry.run.about.planned_items).max();
    Group {
        label: study.group.label.clone(),
        benchmark: study.group.benchmark.clone(),
        metric: study.yardstick.name.clone(),
        higher_is_better: study.yardstick.higher_is_better,
        metrics: study.metrics().into_iter().map(str::to_owned).collect(),
        items: if study.group.items() == 0 { planned } else { Some(study.items.len()) },
        weighted: study.weights.is_some(),
        cluster: study.clusters.as_ref().map(|clusters| clusters.tag.clone()),
        margin: study.margin(),
        baseline: names[cast.baseline].clone(),
        warnings: warnings(study, &cast).into_iter().chain(depth::cautions(study)).collect(),
        runs: study
            .members()
            .map(|member| run(study, member, &names[member], ranks[member], roles.averaging))
            .collect(),
        comparisons: wanted.map(|comparison| compared(&names, &cast, comparison)).collect(),
        pairing: Pairing::of(&study.group),
        buckets: buckets(study, cast.baseline),
    }
}

fn run(study: &Study, member: usize, name: &str, rank: Option<(usize, usize)>, averaging: Averaging) -> Run {
    let about = &study.group.run(member).about;
    let standing = standings::standing(study, member);
    Run {
        name: name.to_owned(),
        model: about.model.clone(),
        path: about.path.clone(),
        format: about.format.clone(),
        items: (study.group.run(member).items() > 0).then(|| study.held_by(member)),
        errors: standing.errors,
        unscored: standing.unscored,
        score: standing.score,
        interval: standing.interval,
        reported: study.reported(member),
        rank,
        diagnosis: Diagnosis::of(study, member),
        curves: depth::curves(study, member, averaging).iter().map(curve).collect(),
        usage: Usage::of(study, member),
    }
}

fn curve(curve: &depth::Curve) -> Curve {
    let points = || curve.points.iter();
    Curve {
        signal: curve.signal.name(),
        over: if curve.averaging == Averaging::AllRows { "all_rows" } else { "gold_by_item" },
        depth: points().map(|point| point.depth).collect(),
        value: points().map(|point| point.value).collect(),
        band: points().map(|point| point.band).collect(),
        items: points().map(|point| point.items).collect(),
        rows: points().map(|point| point.rows).collect(),
    }
}

fn compared(names: &[String], cast: &Cast, comparison: &Comparison) -> Compared {
    let paired = &comparison.contrast.shown;
    Compared {
        baseline: names[cast.baseline].clone(),
        candidate: names[comparison.candidate].clone(),
        items: paired.items,
        units: paired.units,
        difference: paired.difference,
        interval: paired.interval(),
        p_value: paired.p_value,
        p_adjusted: comparison.finding.p_adjusted,
        family: comparison.finding.family,
        better: paired.better,
        worse: paired.worse,
        same: paired.same,
        verdict: comparison.finding.verdict,
        tolerance: comparison.tolerance,
        smallest_margin: comparison.smallest_margin,
    }
}
