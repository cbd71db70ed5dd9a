//! HELM. A folder is one scenario run by one model. Each split and perturbation in it is a benchmark of its own, as
//! HELM reports them apart.

mod requests;
mod spec;
mod stats;

use std::collections::BTreeMap;

use futures::future::OptionFuture;
use itertools::Itertools;

use super::{Context, JobKind, Probe, Reader, Reading, Record, Survey};
use crate::files::json::Json;
use crate::files::{File, Result, Tree, folder_of, join};
use crate::order::InOrder;
use crate::run::text::TrialText;
use crate::run::{Rows, Run};
use requests::ReadRequests;
use spec::Spec;
use stats::{ReadInstances, ReadTotals, Totals};

const SPEC: &str = "run_spec.json";
const READ: [&str; 3] = ["stats.json", "per_instance_stats.json", "scenario_state.json"];
/// Lighter views of the files that are read.
const UNNEEDED: [&str; 4] = ["scenario.json", "instances.json", "display_predictions.json", "display_requests.json"];
/// What `helm-summarize` writes into the suite's folder, besides `groups/`.
const SUMMARIES: [&str; 8] = [
    "runs.json",
    "run_specs.json",
    "runs_to_run_suites.json",
    "summary.json",
    "schema.json",
    "groups.json",
    "groups_metadata.json",
    "costs.json",
];
/// The part that takes the scenario's bare name.
const MAIN_PART: &str = "test";

pub struct Helm;

/// Rows by the part of the scenario that they belong to.
type Parts = BTreeMap<String, Rows>;

impl Reader for Helm {
    const NAME: &str = "HELM";
    const JOBS: &[JobKind] =
        &[JobKind::of::<ReadTotals>(), JobKind::of::<ReadInstances>(), JobKind::of::<ReadRequests>()];
    type Found = Spec;

    fn skips(file: &File, tree: &Tree) -> bool {
        (READ.contains(&file.name()) || UNNEEDED.contains(&file.name())) && tree.beside(file, SPEC).is_some()
    }

    fn recognise(probe: &Probe) -> Option<Result<Spec>> {
        let is_spec = ["adapter_spec", "scenario_spec"].iter().all(|name| probe.fields.get(name).is_object());
        is_spec.then(|| Ok(Spec::read(Json::parse(&probe.text()?)?)))
    }

    fn plan(found: Vec<(File, Spec)>, survey: &Survey) -> Vec<Reading> {
        let tree = survey.tree;
        let suites = found.iter().map(|(file, _)| folder_of(file.folder())).unique();
        let summaries = suites.flat_map(|suite| {
            SUMMARIES
                .iter()
                .filter_map(move |name| tree.at(&join(suite, name)))
                .chain(tree.under(&join(suite, "groups")))
        });
        let summaries = Reading { unneeded: summaries.map(|file| file.id).collect(), ..Reading::new([], |_| async {}) };
        let reading = |(file, mut spec): (File, Spec)| {
            spec.about.path = if file.folder().is_empty() { file.path.clone() } else { file.folder().to_owned() };
            let files = READ.map(|name| tree.beside(&file, name).cloned());
            let ids = files.iter().flatten().chain([&file]).map(|file| file.id).collect_vec();
            let unneeded = UNNEEDED.iter().filter_map(|name| tree.beside(&file, name)).map(|file| file.id).collect();
            Reading { unneeded, ..Reading::new(ids, |context| read(context, spec, files)) }
        };
        // `stats.json` alone is too common a name to be taken for HELM's.
        let orphans =
            survey.unclaimed().filter(|file| READ[1..].contains(&file.name()) && tree.beside(file, SPEC).is_none());
        let orphans = orphans.unique_by(|file| file.folder().to_owned()).map(|file| without_spec(file, tree));
        found.into_iter().map(reading).chain(orphans).chain([summaries]).collect()
    }

    fn describe(record: &Record, text: &mut TrialText) {
        requests::describe(record, text);
    }
}

fn without_spec(file: &File, tree: &Tree) -> Reading {
    let (path, parts) = (file.path.clone(), READ.iter().chain(&UNNEEDED).filter_map(|name| tree.beside(file, name)));
    let report = |context: Context| async move {
        context
            .problem(&path, format!("It is part of a HELM run whose {SPEC} is missing. Add the run's whole folder."));
    };
    Reading { unneeded: parts.map(|part| part.id).collect(), ..Reading::new([file.id], report) }
}

async fn read(context: Context, spec: Spec, [totals, instances, requests]: [Option<File>; 3]) {
    let Spec { one_token, weighs_choices, .. } = spec;
    let totals = OptionFuture::from(totals.map(|file| context.attempt(&file, ReadTotals)));
    let instances = OptionFuture::from(instances.map(|file| context.attempt(&file, ReadInstances { one_token })));
    let requests = requests.map(|file| context.attempt(&file, ReadRequests { one_token, weighs_choices }));
    let (totals, mut parts) =
        (totals.await.flatten().unwrap_or_default(), instances.await.flatten().unwrap_or_default());
    context.publish(runs(&spec, &totals, &parts));
    if let Some(mut requests) = OptionFuture::from(requests).await.flatten() {
        for (part, scores) in &mut parts {
            // The requests come first, so that the provider's own finish reason stands.
            let mut rows = requests.remove(part).unwrap_or_default();
            rows.append(scores);
            *scores = rows;
        }
        context.publish(runs(&spec, &totals, &parts));
    }
}

fn runs(spec: &Spec, totals: &Totals, parts: &Parts) -> Vec<Run> {
    let no_rows = Rows::default();
    let names = if parts.is_empty() { totals.parts() } else { parts.keys().map(String::as_str).collect() };
    if names.is_empty() {
        let mut about = spec.about.clone();
        about.excluded = Some("The run has no stats.json or per_instance_stats.json that can be read.".to_owned());
        return vec![Run::new(about, &no_rows)];
    }
    let run = |part: &str| {
        let (mut about, rows) = (spec.about.clone(), parts.get(part).unwrap_or(&no_rows));
        if part != MAIN_PART {
            about.benchmark = format!("{} ({part})", about.benchmark);
        }
        about.fingerprint = totals.fingerprint;
        about.planned_items = totals.instances(part);
        about.metrics = totals.metrics(part, rows, spec);
        Run::new(about, rows)
    };
    names.into_iter().map(run).collect()
}

/// `test`, or `test, typos prob=0.05`.
fn part_name(split: Json, perturbation: Json) -> String {
    const NO_PARAMETERS: [&str; 5] = ["name", "robustness", "fairness", "computed_on", "seed"];
    let parameters = perturbation.fields().filter(|(name, _)| !NO_PARAMETERS.contains(&name.as_ref()));
    let parameters = parameters.filter_map(|(name, value)| {
        value.scalar().filter(|value| !value.contains(['/', '\\'])).map(|value| format!(" {name}={value}"))
    });
    let split = split.string().unwrap_or_else(|| MAIN_PART.to_owned());
    match perturbation.get("name").str() {
        Some(name) => format!("{split}, {name}{}", parameters.ordered().join("")),
        None => split,
    }
}

/// An instance is perturbed once for each seed.
fn item_key(id: Json, perturbation: Json) -> String {
    match perturbation.get("seed").whole() {
        Some(seed @ 1..) => format!("{}#{seed}", id.display()),
        _ => id.display(),
    }
}
