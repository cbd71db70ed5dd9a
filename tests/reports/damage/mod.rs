//! Damages one file at a time of every reader's fixtures, and holds the result against that of the whole files.
//! The damage is seeded. `ABREAST_DAMAGE_ROUNDS=50` tries that many times as much.

mod harm;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::rc::Rc;

use abreast::engine::Engine;
use abreast::files::json::Json;
use abreast::report::address::Address;
use abreast::run::Run;
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::memory::Memory;
use crate::support::*;
use harm::{Fields, HARMS, Harm};

/// Of many files of one kind, so many are damaged in a round.
const FILES_A_ROUND: usize = 6;
const ADDRESS: &str = "resamples=100";

type Files = BTreeMap<String, Vec<u8>>;

struct Case {
    files: Files,
    fields: Fields,
    /// The files state how many records there are, so that a clean loss of some can be noticed.
    counted: bool,
}

impl Case {
    fn of(path: &str, id: &'static str, score: &'static str) -> Self {
        let files = files(&fixture(path)).map(|(path, file)| (path, fs::read(file).unwrap())).collect();
        Self { files, fields: Fields { id, score }, counted: true }
    }

    fn opaque(path: &str) -> Self {
        Self::of(path, "none", "none")
    }

    fn only(mut self, wanted: impl Fn(&str) -> bool) -> Self {
        self.files.retain(|path, _| wanted(path));
        self
    }

    fn uncounted(self) -> Self {
        Self { counted: false, ..self }
    }

    /// Takes the files out of their zip or gzip, so that the damage lies behind the checksum.
    fn unpacked(self) -> Self {
        let mut files = Files::new();
        for (path, bytes) in &self.files {
            let (stem, extension) = path.rsplit_once('.').unwrap();
            if extension == "gz" {
                flate2::read::GzDecoder::new(&bytes[..]).read_to_end(files.entry(stem.into()).or_default()).unwrap();
                continue;
            }
            let (store, mut tree) = (Memory::default(), abreast::files::Tree::default());
            tree.add(&store, vec![store.dropped(path, bytes)]);
            for file in tree.under("") {
                let bytes = abreast::files::Source::new(&store, file).bytes(0..file.size).unwrap();
                files.insert(file.path.replacen(path, stem, 1), bytes);
            }
        }
        Self { files, ..self }
    }

    fn check(&self) {
        let mut whole = Outcome::of(&self.files, None);
        assert!(whole.runs.len() > 1, "{:?} holds no run", self.files.keys());
        let rounds = std::env::var("ABREAST_DAMAGE_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
        let (mut faults, mut noticed) = (Vec::new(), 0);
        for round in 0..rounds {
            let mut random = ChaCha8Rng::seed_from_u64(round);
            let mut paths = self.files.keys().collect_vec();
            paths.shuffle(&mut random);
            // Files of a kind differ in their digits and folders, or lie in a folder of many.
            let kinds = paths.into_iter().unique_by(|path| path.rsplit('/').next().unwrap().chars().take(5).join(""));
            for (path, harm) in kinds.take(FILES_A_ROUND).cartesian_product(HARMS) {
                let Some((bytes, at)) = harm.apply(path, &self.files[path], self.fields, &mut random) else { continue };
                let (mut files, detectable) = (self.files.clone(), self.shows(harm, path, &bytes));
                files.insert(path.clone(), bytes);
                files.retain(|own, _| harm != Harm::Missing || own != path);
                let mut damaged = Outcome::of(&files, (harm == Harm::Vanishes).then_some((path, at)));
                noticed += usize::from(damaged.problems != whole.problems);
                let fault = damaged.fault(&mut whole, harm, path, detectable);
                faults.extend(fault.map(|fault| format!("round {round}, {path}, {harm:?} at {at}: {fault}")));
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
        assert!(noticed > 0);
    }

    /// Whether anything in the files could show the damage.
    fn shows(&self, harm: Harm, path: &str, damaged: &[u8]) -> bool {
        let is_any = |extensions: &[&str]| extensions.iter().any(|extension| path.ends_with(extension));
        let is_valid = |text: &[u8]| text.trim_ascii().is_empty() || Json::parse(text).is_ok();
        match harm {
            Harm::Flip if is_any(&[".json"]) => !is_valid(damaged),
            Harm::Flip if is_any(&[".jsonl"]) => !damaged.split(|&byte| byte == b'\n').all(is_valid),
            Harm::Flip => is_any(&[".zip", ".eval", ".gz", ".xlsx", ".abreast", ".abreast-link"]),
            // A last line without its end is usual, so only one that lacks cells stands out.
            Harm::Cut if is_any(&[".csv", ".tsv"]) => {
                let delimiter = if path.ends_with(".tsv") { b'\t' } else { b',' };
                let reader = csv::ReaderBuilder::new()
                    .delimiter(delimiter)
                    .has_headers(false)
                    .flexible(true)
                    .from_reader(damaged);
                let widths = reader.into_byte_records().map(|record| record.unwrap().len()).collect_vec();
                (2..widths[0]).contains(&widths[widths.len() - 1])
            }
            // Zeros are how a tar ends.
            Harm::Zeros => !is_any(&[".tar"]),
            // simt itself takes an attempt without a verdict for a failure.
            Harm::Score("null") => !path.contains(".simt/"),
            Harm::Missing | Harm::LinesLost | Harm::SameId => self.counted,
            _ => true,
        }
    }
}

/// A run's value of each metric on each trial.
type Scores = BTreeSet<(String, String, u32, u64)>;

struct Outcome {
    engine: Engine,
    runs: Vec<(Rc<Run>, Scores)>,
    problems: BTreeSet<(String, String)>,
    /// Warnings and exclusions, and the runs whose score is not the producer's or leaves out trials.
    remarks: BTreeSet<String>,
}

impl Outcome {
    /// `vanishing` is a file that is gone after so many rounds of jobs.
    fn of(files: &Files, vanishing: Option<(&String, usize)>) -> Self {
        let store = Rc::new(Memory::default());
        let mut engine = Engine::new(store.clone());
        let mut dropped = files.iter().map(|(path, bytes)| store.dropped(path, bytes)).collect_vec();
        dropped.push(store.dropped("bystander.csv", b"benchmark,item,score\nbystander,a,1\nbystander,b,0\n"));
        engine.add(dropped);
        for round in 0.. {
            if let Some((path, _)) = vanishing.filter(|&(_, when)| when == round) {
                store.0.borrow_mut()[files.keys().position(|own| own == path).unwrap()].clear();
            }
            if !store.work(&mut engine) {
                break;
            }
        }
        let report = json(&mut engine, ADDRESS);
        assert_eq!(with(&report["groups"], "benchmark", "bystander")["runs"][0]["score"], 0.5);
        let address = Address::parse(ADDRESS);
        let groups = &engine.inputs(&address).studies.lineup.groups;
        let runs = groups
            .iter()
            .flat_map(|group| &group.members)
            .map(|entry| (entry.run.clone(), scores(&entry.run)))
            .collect();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let problems =
            list(&report["problems"]).iter().map(|problem| (text(&problem["path"]), text(&problem["message"])));
        Self { engine, runs, problems: problems.collect(), remarks: remarks(&report) }
    }

    /// What is wrong with this outcome of damaged files.
    fn fault(&mut self, whole: &mut Self, harm: Harm, path: &str, detectable: bool) -> Option<String> {
        let is_in = |runs: &[(_, Scores)], scores: &Scores| runs.iter().any(|(_, theirs)| theirs == scores);
        let changed = self.runs.iter().filter(|(_, scores)| !is_in(&whole.runs, scores)).collect_vec();
        let is_lost = whole.runs.iter().any(|(_, scores)| !is_in(&self.runs, scores));
        if !detectable || (changed.is_empty() && (!is_lost || harm == Harm::Missing)) {
            return None;
        }
        let mut problems = self.problems.difference(&whole.problems);
        let is_named = problems.any(|(own, _)| own.starts_with(path) || path.starts_with(own));
        let is_broken = matches!(harm, Harm::Empty | Harm::Cut | Harm::Zeros | Harm::Vanishes);
        if is_broken && !is_named {
            return Some(format!("no problem names it: {:?}", self.problems));
        }
        // What happened to another metric than the primary one is told when that metric is chosen.
        let mut metrics = changed.iter().flat_map(|(run, _)| run.rows.scores.keys()).unique();
        let is_told_under = |metric: &String| {
            let address = form_urlencoded::Serializer::new(ADDRESS.to_owned()).append_pair("metric", metric).finish();
            !remarks(&json(&mut self.engine, &address)).is_subset(&remarks(&json(&mut whole.engine, &address)))
        };
        if !is_named && self.remarks.is_subset(&whole.remarks) && !metrics.any(is_told_under) {
            return Some("the scores changed in silence".to_owned());
        }
        // Records that have lost their results file are runs of their own, with a warning that says so.
        let is_told = |warning: &str| warning.contains("results file") || warning.contains("denominator is unknown");
        let is_orphan = |run: &Run| run.about.warnings.iter().any(|warning| is_told(warning));
        for (run, scores) in changed.into_iter().filter(|(run, scores)| !scores.is_empty() && !is_orphan(run)) {
            let original = whole.runs.iter().find(|(_, theirs)| scores.is_subset(theirs));
            let name = format!("{} {} on {}", run.about.path, run.about.system, run.about.benchmark);
            match original {
                None if is_broken => return Some(format!("{name} has scores that the whole files do not give")),
                Some((original, _))
                    if run.rows.len() < original.rows.len() && run.shortfall().is_none() && harm != Harm::SameId =>
                {
                    return Some(format!(
                        "{name} has {} of {} trials and passes for whole",
                        run.rows.len(),
                        original.rows.len()
                    ));
                }
                _ => {}
            }
        }
        None
    }
}

fn scores(run: &Run) -> Scores {
    let rows = &run.rows;
    let finished = (0..rows.len()).filter(|&row| rows.error(row).is_none());
    let score = |(row, metric): (usize, &String)| {
        Some((metric.clone(), rows.key(row).to_owned(), rows.trial(row), rows.score(metric, row)?.to_bits()))
    };
    finished.cartesian_product(rows.scores.keys()).filter_map(score).collect()
}

fn remarks(report: &Value) -> BTreeSet<String> {
    let mut remarks: BTreeSet<String> = list(&report["excluded"]).iter().map(Value::to_string).collect();
    for group in list(&report["groups"]) {
        remarks.extend(list(&group["warnings"]).iter().map(Value::to_string));
        for run in list(&group["runs"]) {
            let gap = run["score"].as_f64().zip(run["reported"].as_f64()).map(|(ours, theirs)| ours - theirs);
            let gap = gap.filter(|gap| gap.abs() > 1e-6);
            if gap.is_some() || run["errors"] != 0 {
                remarks.insert(format!("{} has {} errors and differs by {gap:?}", run["path"], run["errors"]));
            }
        }
    }
    remarks
}

#[test]
fn evalmetry() {
    Case::of("evalmetry/models/numeric-target", "doc_id", "acc").check();
}

#[test]
fn lm_eval() {
    Case::of("lm-eval/chat", "doc_id", "acc").check();
    Case::of("lm-eval/versions/0.4.2", "doc_id", "acc").uncounted().check();
}

#[test]
fn harness() {
    Case::of("harness/tiny", "case_id", "verdict")
        .only(|path| path.ends_with("s.json") || path.ends_with("a.json"))
        .check();
}

#[test]
fn inspect() {
    let killed = |path: &str| path.contains("jByz");
    Case::opaque("inspect/unfinished").only(killed).check();
    Case::of("inspect/unfinished", "id", "value").only(killed).unpacked().check();
    Case::of("inspect/agent", "id", "value").only(|path| path.contains("Rzju")).unpacked().check();
    Case::of("inspect/json", "id", "value").unpacked().check();
}

#[test]
fn promptfoo() {
    Case::of("promptfoo/echo", "testIdx", "success").check();
    Case::of("promptfoo/repeat", "testIdx", "success")
        .only(|path| path.contains("jsonl"))
        .unpacked()
        .uncounted()
        .check();
}

#[test]
fn helm() {
    Case::of("helm/runs", "instance_id", "mean").check();
}

#[test]
fn swe_bench() {
    Case::of("swe-bench/runs", "instance_id", "resolved_ids").check();
    Case::of("swe-bench/runs/logs", "instance_id", "resolved").uncounted().check();
    Case::of("swe-bench/synthetic-agent", "instance_id", "resolved").check();
    let without_total = |path: &str| !path.contains("resolved_by");
    Case::of("swe-bench/synthetic-agent", "instance_id", "resolved").only(without_total).uncounted().check();
}

#[test]
fn lighteval() {
    Case::of("lighteval/scripted", "none", "acc").only(|path| path.contains("small")).check();
    Case::of("lighteval/scripted-older-release", "none", "acc").check();
}

#[test]
fn evalrx() {
    Case::of("evalrx/results-alpha", "id", "label").check();
    Case::of("evalrx/run-logged.zip", "id", "label").unpacked().check();
}

#[test]
fn simt() {
    Case::of("simt/legacy-v1", "task", "resolved").uncounted().check();
}

#[test]
fn coder_eval() {
    Case::of("coder-eval/0.12.16-all-errors-suite", "task_id", "final_status").check();
    let experiment = || Case::of("coder-eval/0.12.16-experiment", "task_id", "final_status");
    experiment().only(|path| path.contains("csv-export")).uncounted().check();
    Case { fields: Fields { id: "task_id", score: "status" }, ..experiment() }
        .only(|path| path.ends_with("run.json"))
        .check();
}

#[test]
fn tables() {
    for extension in ["csv", "tsv", "json", "jsonl", "parquet", "xlsx", "feather", "arrows"] {
        Case::of(&format!("tables/long.{extension}"), "id", "correct").uncounted().check();
    }
    Case::opaque("tables/wide.csv").uncounted().check();
}

#[test]
fn saved_reports_and_links() {
    Case::opaque("saved").only(|path| path.ends_with("abreast")).check();
    Case::opaque("saved").only(|path| path.ends_with("link")).check();
}

#[test]
fn archives() {
    for name in ["python-deflate.zip", "python-zstd-frames.zip", "zip64.zip", "gnu.tar.gz", "pax.tar.zst"] {
        Case::opaque(&format!("containers/{name}")).check();
    }
    Case::opaque("containers/gnu.tar.gz").unpacked().check();
}

#[test]
fn text_is_not_taken_from_a_file_that_was_rewritten() {
    let scratch = Scratch::new();
    let file = scratch.write("run.csv", "item,score,output\nq1,1,first\n");
    let mut engine = engine(&[&file]);
    fs::write(&file, "item,score,output\nq1,1,other\n").unwrap();
    fs::File::options().write(true).open(&file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let screen = serde_json::to_string(&engine.screen(&Address::parse("view=items&item=q1"))).unwrap();
    assert_mentions(&screen, "has changed or gone");
}

#[test]
fn a_tar_that_ends_between_two_members_is_not_whole() {
    let mut archive = tar::Builder::new(Vec::new());
    let (mut header, table) = (tar::Header::new_gnu(), "item,score\nq1,1\n");
    header.set_size(table.len() as u64);
    archive.append_data(&mut header, "run.csv", table.as_bytes()).unwrap();
    let (whole, scratch) = (archive.into_inner().unwrap(), Scratch::new());
    assert_eq!(report(&[scratch.write("whole.tar", &whole)], "")["groups"][0]["items"], 1);
    assert_mentions(&report(&[scratch.write("cut.tar", &whole[..1024])], "")["problems"], "not a whole tar archive");
}

#[test]
fn a_large_json_table_that_is_cut_short_is_not_passed_over() {
    let scratch = Scratch::new();
    scratch.write("runs/a.json", r#"[{"item": "q1", "score": 1}]"#);
    scratch.write("runs/b.json", format!(r#"[{{"item": "q1", "score": 1, "output": "{}"#, "x".repeat(5 << 20)));
    let problems = &report(&[scratch.path("runs")], "")["problems"];
    assert_mentions(&with(problems, "path", "runs/b.json")["message"], "cut short");
}

#[test]
fn the_command_line_tells_of_a_table_that_it_left_in_a_harnesss_folder() {
    let scratch = Scratch::new();
    let folder = scratch.copy(&fixture("promptfoo/echo"), "runs");
    scratch.write("runs/mine.csv", "item,score\nq1,1\n");
    assert_mentions(&abreast("report", &[folder], &[]).1, "--table runs/mine.csv");
}

#[test]
fn too_many_columns_tasks_or_levels_are_refused_by_name() {
    let row = |index| format!(r#"{{"promptIdx": {index}, "testIdx": 0, "success": true}}"#);
    let tasks = (0..20_001).map(|task| format!(r#""t{task}": {{}}"#)).join(",");
    let nested = "[".repeat(201) + &"]".repeat(201);
    let scratch = Scratch::new();
    for (name, text, limit) in [
        ("columns.jsonl", (0..2_001).map(row).join("\n"), "limit of 2000 providers"),
        ("tasks.json", format!(r#"{{"results": {{{tasks}}}, "group_subtasks": {{}}}}"#), "limit of 20000 tasks"),
        (
            "deep.json",
            format!(r#"{{"results": {{"t": {{"x": {nested}}}}}, "group_subtasks": {{}}}}"#),
            "recursion limit",
        ),
    ] {
        assert_mentions(&report(&[scratch.write(name, text)], "")["problems"], limit);
    }
}

#[test]
fn an_inspect_log_without_its_header_is_no_table() {
    let mut log = Case::opaque("inspect/unfinished").only(|path| path.contains("jByz")).unpacked();
    log.files.retain(|path, _| !path.ends_with("start.json"));
    let outcome = Outcome::of(&log.files, None);
    assert_eq!(outcome.runs.len(), 1, "only the bystander is a run");
    assert_mentions(&outcome.problems.iter().exactly_one().unwrap().1, "header cannot be read");
}

#[test]
fn a_comment_in_json_lines_is_no_lost_row() {
    let scratch = Scratch::new();
    for (line, problems) in [("# made by a script", 0), (r#"{"item": "q2", "sc"#, 1)] {
        let file = scratch.write("run.jsonl", format!("{{\"item\": \"q1\", \"score\": 1}}\n{line}"));
        assert_eq!(list(&report(&[file], "")["problems"]).len(), problems);
    }
}

#[test]
fn too_many_runs_or_rows_are_refused() {
    let scratch = Scratch::new();
    let runs = (0..2_001).map(|run| format!("r{run},q,{}", run % 2)).join("\n");
    let ours = report(&[scratch.write("runs.csv", format!("run,item,score\n{runs}\n"))], "");
    assert_eq!((list(&ours["groups"]).len(), list(&ours["excluded"]).len()), (0, 2_001));
    assert_mentions(&ours["excluded"][0]["reason"], "limit of 2000 runs");
    assert_mentions(&report(&[fixture("limits/endless.parquet")], "")["problems"], "limit of 50 million rows");
}
