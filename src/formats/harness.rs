//! The paired comparison harness: one run record for each system, and a case set with the tags and the text.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::naming::{self, short_hash};
use super::{Context, Job, JobKind, Probe, Reader, Reading, Record, Survey, Urgency};
use crate::files::json::{Json, Layout, Object};
use crate::files::{File, Result, Source};
use crate::run::text::{TextRef, TrialText};
use crate::run::{About, Generation, Metric, Rows, Run, Setting, measure};

const METRIC: &str = "pass";
/// The tag that names the case which a variant was derived from.
const SOURCE: &str = "source";

pub struct Harness;

#[derive(Serialize, Deserialize)]
pub enum Found {
    Run {
        case_set: CaseSet,
    },
    Cases(CaseSet),
    /// A finished comparison, or a recording of ungraded outputs.
    Byproduct,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CaseSet {
    name: String,
    hash: String,
}

impl Reader for Harness {
    const NAME: &str = "paired comparison harness";
    const JOBS: &[JobKind] = &[JobKind::of::<ReadRun>(), JobKind::of::<ReadCases>()];
    type Found = Found;

    fn recognise(probe: &Probe) -> Option<Result<Found>> {
        let has = |key: &str| !probe.fields.get(key).is_null();
        let manifest = probe.fields.get("manifest");
        if !manifest.get("harness_version").is_null() {
            let case_set = CaseSet {
                name: manifest.get("case_set").get("name").display(),
                hash: manifest.get("case_set").get("sha256").display(),
            };
            return Some(Ok(Found::Run { case_set }));
        }
        if has("name") && has("task") && !probe.fields.get("cases").at(0).get("id").is_null() {
            return Some(probe.text().and_then(|text| {
                let digest = Sha256::digest(Json::parse(&text)?.dumps(Layout::CompactSorted));
                let hash = digest.iter().map(|byte| format!("{byte:02x}")).collect();
                Ok(Found::Cases(CaseSet { name: probe.fields.get("name").display(), hash }))
            }));
        }
        (has("comparison_version") || has("case_set_sha256")).then_some(Ok(Found::Byproduct))
    }

    fn plan(found: Vec<(File, Found)>, _: &Survey) -> Vec<Reading> {
        let case_files = || {
            found
                .iter()
                .filter_map(|(file, found)| if let Found::Cases(set) = found { Some((file, set)) } else { None })
        };
        let runs = || {
            found.iter().filter_map(
                |(file, found)| if let Found::Run { case_set } = found { Some((file, case_set)) } else { None },
            )
        };
        let mut readings = Vec::new();
        for (file, wanted) in runs() {
            let (file, cases) =
                (file.clone(), case_files().find(|(_, set)| set.hash == wanted.hash).map(|(file, _)| file.clone()));
            readings.push(Reading::new(
                [Some(file.id), cases.as_ref().map(|file| file.id)].into_iter().flatten(),
                |context| read(context, file, cases),
            ));
        }
        for (file, set) in case_files().filter(|(_, set)| runs().all(|(_, wanted)| wanted.hash != set.hash)) {
            let lacks_cases = |wanted: &CaseSet| case_files().all(|(_, set)| set.hash != wanted.hash);
            if runs().any(|(_, wanted)| wanted.name == set.name && lacks_cases(wanted)) {
                let (path, message) = (
                    file.path.clone(),
                    "It is not the case set that the runs used: its hash differs, so its tags and text are not used.",
                );
                readings.push(Reading::new([file.id], move |context| async move { context.problem(&path, message) }));
            }
        }
        readings.push(Reading {
            unneeded: found.iter().map(|(file, _)| file.id).collect(),
            ..Reading::new([], |_| async {})
        });
        readings
    }

    fn describe(record: &Record, text: &mut TrialText) {
        let Some(fields) = Json::unchecked(record.bytes).object() else { return };
        let readable = |key: &str| {
            fields.get(key).string().unwrap_or_else(|| {
                if fields.get(key).is_null() { String::new() } else { fields.get(key).dumps(Layout::Indented) }
            })
        };
        if fields.get("verdict").is_null() {
            (text.prompt, text.target) = (readable("input"), readable("expected"));
        } else {
            text.output = readable("output");
            if fields.get("verdict").display() == "fail" {
                text.note(format!("Failed {}", fields.get("check").display()), readable("reason"));
            }
        }
    }
}

async fn read(context: Context, file: File, cases: Option<File>) {
    let (record, cases) = (context.attempt(&file, ReadRun), cases.map(|file| context.attempt(&file, ReadCases)));
    let Some((mut about, mut rows)) = record.await else { return };
    match futures::future::OptionFuture::from(cases).await.flatten() {
        Some(cases) => rows.join(&cases),
        None => about
            .warnings
            .push("Without its case file it has no tags, and variants of one case count as independent.".to_owned()),
    }
    about.path = file.path.clone();
    // Systems often share a name and differ in prompt or version; the file's name is what people tell them by.
    about.name = Some(file.stem().to_owned());
    context.publish([Run::new(about, &rows)]);
}

#[derive(Serialize, Deserialize)]
struct ReadRun;

impl Job for ReadRun {
    type Output = (About, Rows);
    const URGENCY: Urgency = Urgency::Scores;

    fn run(self, source: &Source) -> Result<Self::Output> {
        let text = source.text()?;
        let file = Json::parse(&text)?.object().unwrap_or_default();
        let manifest = file.get("manifest").object().unwrap_or_default();
        let replayed = manifest.get("system").get("mode").display() == "replay";
        let mut rows = Rows::default();
        for record in file.get("results").items() {
            let result = record.object().unwrap_or_default();
            let Some(id) = result.get("case_id").scalar() else { continue };
            let mut row = rows.push(&id, result.get("trial").whole().unwrap_or(0) as u32);
            row.text(TextRef::within(source.file.id, &text, record.raw()));
            row.tag("split", &result.get("split").display()).tag("class", &result.get("class").display());
            if let Some(text) = result.get("output").str() {
                row.generation(Generation { text: &text, ..Generation::default() });
            }
            // In a replay `latency_s` is the replay's own time.
            row.measure(
                measure::SECONDS,
                if replayed { result.get("metadata").get("recorded_latency_s") } else { result.get("latency_s") }
                    .number(),
            );
            match result.get("verdict").display().as_str() {
                "pass" => row.score(METRIC, 1.0),
                "fail" => row.score(METRIC, 0.0),
                _ => row.error(result.get("reason").str().as_deref().unwrap_or("The trial did not finish.")),
            };
        }
        let total = |key: &str| {
            file.get("summary").fields().filter_map(|(_, split)| split.get(key).number()).reduce(|a, b| a + b)
        };
        let mut about = describe_run(&manifest);
        about.fingerprint = file.get("manifest").fingerprint() ^ file.get("summary").fingerprint();
        about.planned_items = total("cases").map(|cases| cases as usize);
        about.cut_short = total("trials")
            .filter(|&trials| trials > rows.len() as f64)
            .map(|trials| format!("{} of {trials} trials", rows.len()));
        let reported = total("pass")
            .zip(total("trials"))
            .map(|(passed, trials)| passed / trials)
            .filter(|share| share.is_finite());
        about.metrics.push(Metric { range: Some((0.0, 1.0)), reported, ..Metric::mean(METRIC) });
        Ok((about, rows))
    }
}

fn describe_run(manifest: &Object) -> About {
    let (system, case_set, task) = (manifest.get("system"), manifest.get("case_set"), manifest.get("task"));
    let mut about = About {
        benchmark: case_set.get("name").display(),
        prompt_is_treatment: true,
        cluster: Some(SOURCE.to_owned()),
        ..About::default()
    };
    naming::set_model(&mut about, &system.get("model").string().unwrap_or_else(|| system.get("name").display()));
    about.date = manifest.get("started_at").str().and_then(|text| naming::date(&text));
    let versioned = |part: Json| format!("{} {}", part.get("name").display(), part.get("version").display());
    about.protocol = vec![
        Setting::new("case set", short_hash(&case_set.get("sha256").display())),
        Setting::new("task", format!("{} {}", versioned(task), short_hash(&task.get("sha256").display()))),
        Setting::new("graders", manifest.get("graders").items().map(versioned).join(", ")),
    ];
    let splits: Vec<String> = manifest.get("splits").items().map(Json::display).collect();
    about.subset = splits.iter().exactly_one().ok().map(|split| format!("{split} cases only"));
    let settings = system
        .fields()
        .map(|(name, value)| (format!("system {name}"), value))
        .chain([("harness".to_owned(), manifest.get("harness_version"))]);
    // A prompt can be a name or the text itself, and text does not belong in settings.
    let brief = |value: Json| {
        value
            .scalar()
            .filter(|text| text.len() <= 40)
            .map_or_else(|| short_hash(&format!("{:016x}", value.fingerprint())).to_owned(), Into::into)
    };
    about.settings =
        settings.filter(|(_, value)| !value.is_null()).map(|(name, value)| Setting::new(name, brief(value))).collect();
    about
}

#[derive(Serialize, Deserialize)]
struct ReadCases;

impl Job for ReadCases {
    type Output = Rows;
    const URGENCY: Urgency = Urgency::Scores;

    fn run(self, source: &Source) -> Result<Rows> {
        let text = source.text()?;
        let mut rows = Rows::default();
        for record in Json::parse(&text)?.get("cases").items() {
            let case = record.object().unwrap_or_default();
            let id = case.get("id").display();
            let mut row = rows.push(&id, 0);
            row.text(TextRef::within(source.file.id, &text, record.raw()));
            row.content(case.get("input").fingerprint())
                .measure(measure::PROMPT_LENGTH, case.get("input").display().len() as f64);
            // A case that was derived from none is its own source, which its variants name.
            row.tag(SOURCE, &id);
            for (name, value) in case.get("tags").fields() {
                row.tag(&name, &value.display());
            }
        }
        Ok(rows)
    }
}
