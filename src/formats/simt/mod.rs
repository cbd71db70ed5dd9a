//! simt bench: one small record for each attempt of an arm at a task. The first look at a record is all its reading.

mod record;

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Context, Job, JobKind, Probe, Reader, Reading, Record, Survey, Urgency};
use crate::files::json::{Json, Layout, fingerprint};
use crate::files::{Damage, File, FileId, Result, Source, Tree, file_name, folder_of};
use crate::order::InOrder;
use crate::run::details::{Absence, Absent};
use crate::run::text::{TextRef, TrialText};
use crate::run::{About, Metric, Rows, Run, Setting};
use record::{Arm, Attempt, CIRCUMSTANCES, METRICS, Status};

const RUNS: &str = "runs";
const ARM_FILE: &str = ".arm.json";
/// Below `.simt`: where the bench is kept now, and where it was up to 0.6.
const PLACES: [&str; 2] = ["/local/bench", "/bench"];

pub struct Simt;

impl Reader for Simt {
    const NAME: &str = "simt";
    const JOBS: &[JobKind] = &[JobKind::of::<Explain>()];
    type Found = Attempt;

    fn skips(file: &File, _: &Tree) -> bool {
        file.name() == ARM_FILE || file.folder().ends_with(".simt/bench/tasks")
    }

    fn recognise(probe: &Probe) -> Option<Result<Attempt>> {
        let file = probe.source.file;
        let has = |key: &str| probe.fields.0.iter().any(|(name, _)| name == key);
        let placed = || root(file).ends_with("bench/runs") || (file_name(file.folder()) == RUNS && has("resolved"));
        let mine = has("task") && ((has("arm") && has("harness") && has("resolved")) || placed());
        (mine && file.has_extension(&["json"]) && !file.name().starts_with('.')).then_some(())?;
        Some(probe.text().and_then(|text| read(&text, file.id)))
    }

    fn plan(found: Vec<(File, Attempt)>, survey: &Survey) -> Vec<Reading> {
        let mut roots: BTreeMap<String, Vec<(File, Attempt)>> = BTreeMap::new();
        for (file, attempt) in found {
            roots.entry(root(&file).to_owned()).or_default().push((file, attempt));
        }
        let moved = |root: &str| {
            root.strip_suffix(".simt/bench/runs").map(|project| format!("{project}.simt/local/bench/runs"))
        };
        let superseding: HashSet<String> =
            roots.keys().filter_map(|root| moved(root)).filter(|new| roots.contains_key(new)).collect();
        let reading = |(root, records): (String, Vec<(File, Attempt)>)| {
            let ids = records.iter().map(|(file, _)| file.id).collect_vec();
            if moved(&root).is_some_and(|new| superseding.contains(&new)) {
                return Reading { unneeded: ids, ..Reading::new([], |_| async {}) };
            }
            let (strays, unneeded) = neighbours(&root, &records, survey);
            let files = ids.into_iter().chain(strays.iter().map(|file| file.id)).collect_vec();
            let supersedes = superseding.contains(&root);
            let read = Reading::new(files, move |context| publish(context, root, records, strays, supersedes));
            Reading { unneeded, variant: supersedes.to_string(), ..read }
        };
        roots.into_iter().map(reading).collect()
    }

    fn describe(record: &Record, text: &mut TrialText) {
        let record = Json::unchecked(record.bytes);
        for (label, key) in
            [("Changed files", "diff"), ("Tests that now pass", "f2pPassed"), ("Skills", "skills"), ("Agent", "agent")]
        {
            let value = record.get(key);
            let is_blank = |value: Json| value.is_null() || (value.is_array() && value.items().next().is_none());
            let blank =
                if value.is_object() { value.fields().all(|(_, part)| is_blank(part)) } else { is_blank(value) };
            if !blank {
                text.note(label, value.dumps(Layout::CompactSorted));
            }
        }
    }
}

fn read(text: &[u8], file: FileId) -> Result<Attempt> {
    let wrong = |what: &str| {
        Damage(format!("It is no record of an attempt: {what}. Run that attempt again, or delete the file."))
    };
    let record = Json::parse(text)?.object().ok_or_else(|| wrong("it is not a JSON object"))?;
    record.get("task").scalar().ok_or_else(|| wrong("it names no task"))?;
    Attempt::read(&record, TextRef::new(file, 0, text)).map_err(|field| wrong(&field))
}

/// Records lie in `runs/` or one folder down. That folder may have been renamed, or not dropped at all.
fn root(file: &File) -> &str {
    if file_name(file.folder()) == RUNS { file.folder() } else { folder_of(file.folder()) }
}

/// The folder whose runs a price list in `folder` is for. Either place's list serves the other's runs too.
pub(super) fn priced_folder(folder: &str) -> &str {
    PLACES
        .iter()
        .filter_map(|place| folder.strip_suffix(place))
        .find(|home| file_name(home) == ".simt")
        .unwrap_or(folder)
}

/// What else lies among the records: files that should have been records, and those that no figure needs.
fn neighbours(root: &str, records: &[(File, Attempt)], survey: &Survey) -> (Vec<File>, Vec<FileId>) {
    let known: HashSet<FileId> = records.iter().map(|(file, _)| file.id).collect();
    let folders: HashSet<&str> = records.iter().map(|(file, _)| file.folder()).collect();
    let others = survey.tree.under(root).filter(|file| !known.contains(&file.id) && !survey.claimed.contains(&file.id));
    // A folder that the user put together may hold other formats' files.
    let own = others.filter(|file| {
        survey.tree.beside(file, ARM_FILE).is_some()
            || (file_name(root) == RUNS && file.folder() != root && folders.contains(file.folder()))
            || root.ends_with("bench/runs")
    });
    let (strays, unneeded): (Vec<&File>, Vec<&File>) = own
        .partition(|file| file.has_extension(&["json"]) && !file.name().starts_with('.') && self::root(file) == root);
    (strays.into_iter().cloned().collect(), unneeded.iter().map(|file| file.id).collect())
}

/// Says what is wrong with a file that lies among the records and is none.
#[derive(Serialize, Deserialize)]
struct Explain;

impl Job for Explain {
    /// One with so few fields that only its place shows what it is.
    type Output = Attempt;
    const URGENCY: Urgency = Urgency::Scores;

    fn run(self, source: &Source) -> Result<Attempt> {
        read(&source.text()?, source.file.id)
    }
}

async fn publish(
    context: Context,
    root: String,
    mut records: Vec<(File, Attempt)>,
    strays: Vec<File>,
    supersedes: bool,
) {
    let explained = strays.iter().map(|file| context.attempt(file, Explain)).collect_vec();
    let mut corrupt = Vec::new();
    for (file, attempt) in strays.into_iter().zip(explained) {
        match attempt.await {
            Some(attempt) => records.push((file, attempt)),
            None => corrupt.push(file),
        }
    }
    let mut arms: BTreeMap<&Arm, (Vec<&Attempt>, Vec<Absence>)> = BTreeMap::new();
    records.iter().for_each(|(_, attempt)| arms.entry(&attempt.arm).or_default().0.push(attempt));
    // A folder holds one repetition of one arm, and a record is named after its task.
    let by_folder = records.iter().into_group_map_by(|(file, _)| file.folder());
    let mut unowned = 0;
    for file in &corrupt {
        let mut owners =
            by_folder.get(file.folder()).into_iter().flatten().map(|(_, attempt)| (&attempt.arm, attempt.trial));
        if let Ok((arm, trial)) = owners.all_equal_value() {
            arms.entry(arm).or_default().1.push(Absence { key: file.stem().to_owned(), trial, cause: Absent::Corrupt });
        } else {
            unowned += 1;
        }
    }
    context.publish(arms.into_iter().map(|(arm, (attempts, absences))| {
        let lost = absences.len() + unowned;
        let mut run = run(arm, &attempts, absences);
        run.about.cut_short = (lost > 0).then(|| format!("{lost} of the records cannot be read"));
        run.about.path = if root.is_empty() { RUNS.to_owned() } else { root.clone() };
        let older = "The older records in .simt/bench are left out, as simt leaves them out. Add that folder alone to see them.";
        run.about.warnings.extend(supersedes.then(|| older.to_owned()));
        run
    }));
}

fn run(arm: &Arm, attempts: &[&Attempt], mut absences: Vec<Absence>) -> Run {
    let mut rows = Rows::default();
    for attempt in attempts {
        match attempt.status {
            Status::Planned => {
                absences.push(Absence { key: attempt.task.clone(), trial: attempt.trial, cause: Absent::Planned })
            }
            _ => attempt.fill(rows.push(&attempt.task, attempt.trial)),
        }
    }
    let parts = [&arm.harness, &arm.model, &arm.name, &arm.experiment];
    let mut about = About {
        system: parts.iter().filter(|part| !part.is_empty()).join(" · "),
        model: Some(arm.model.clone()).filter(|model| !["", "default"].contains(&model.as_str())),
        name: Some(arm.name.clone()),
        benchmark: "simt bench".to_owned(),
        protocol: arm.protocol(),
        prompt_is_treatment: true,
        metrics: METRICS.map(|(name, _)| Metric { range: Some((0.0, 1.0)), ..Metric::mean(name) }).into(),
        ..About::default()
    };
    let stated = CIRCUMSTANCES.iter().enumerate().map(|(index, name)| {
        let values = attempts.iter().map(|attempt| &attempt.circumstances[index]).filter(|value| !value.is_empty());
        Setting::new(*name, values.unique().ordered().join(", "))
    });
    let stated = stated.filter(|setting| !setting.value.is_empty()).collect_vec();
    about.settings =
        stated.iter().filter(|setting| CIRCUMSTANCES[..2].contains(&setting.name.as_str())).cloned().collect();
    about.details.private.setup = vec![("Experiment".to_owned(), arm.protocol().into_iter().chain(stated).collect())];
    about.details.meanings = METRICS.map(|(name, meaning)| Setting::new(name, meaning)).into();
    let billed = [&arm.model, &arm.harness].into_iter().filter(|name| !name.is_empty());
    about.details.billed_as = billed.map(|name| super::naming::without_folders(name).to_owned()).collect();
    about.details.absences = absences;
    if rows.is_empty() {
        about.excluded = Some(format!("All its records are only planned ({}).", attempts.len()));
    } else if !arm.measured {
        let solved = rows.scores.get(METRICS[0].0).map_or(0.0, |scores| scores.values().sum());
        about.excluded = Some(format!(
            "It checks the grader and is no arm: {solved} of its {} attempts count as solved.",
            rows.len()
        ));
    }
    let mut run = Run::new(about, &rows);
    // Records carry no date or id, so a copy is known by what it measured.
    let measured =
        run.rows.measures.values().flat_map(|column| column.values()).flat_map(f64::to_le_bytes).collect_vec();
    run.about.fingerprint = if measured.is_empty() { 0 } else { fingerprint(&measured) };
    run
}
