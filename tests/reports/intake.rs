//! Drops as the page makes them: several, in any order, and cancelled.

use std::path::Path;
use std::rc::Rc;

use crate::views::table;
use abreast::engine::{self, Engine, Export, Phase};
use abreast::files::{BlobId, Dropped, Store};
use abreast::report::address::Address;
use serde_json::json;

use crate::memory::Memory;
use crate::support::*;

struct Page {
    store: Rc<Memory>,
    engine: Engine,
    waiting: Vec<engine::Job>,
}

impl Page {
    fn new() -> Self {
        let store = Rc::new(Memory::default());
        Self { engine: Engine::new(store.clone()), store, waiting: Vec::new() }
    }

    fn drop(&mut self, folder: &str, wanted: impl Fn(&str) -> bool) {
        let folder = fixture(folder);
        let dropped = files(&folder)
            .filter(|(path, _)| wanted(path))
            .map(|(path, file)| self.store.dropped(&path, &std::fs::read(file).unwrap()));
        self.engine.add(dropped.collect());
    }

    /// Returns the blob and size of each file that `is_late`.
    fn drop_unopened(&mut self, folder: &Path, is_late: impl Fn(&str) -> bool) -> Vec<(BlobId, u64)> {
        let mut late = Vec::new();
        let dropped = files(folder).map(|(path, file)| {
            let (blob, size) = self.store.keep(&mut std::fs::File::open(file).unwrap()).unwrap();
            late.extend(is_late(&path).then_some((blob, size)));
            Dropped { size: if is_late(&path) { Dropped::UNOPENED } else { size }, path, blob }
        });
        self.engine.add(dropped.collect());
        assert!(!late.is_empty());
        late
    }

    /// Works until the phase is reached. Within an urgency the latest job goes first, which no front end would choose.
    fn work_until(&mut self, phase: Phase) {
        while self.engine.progress().phase != phase {
            self.waiting.extend(self.engine.take_jobs());
            self.waiting.sort_by_key(|job| (std::cmp::Reverse(job.urgency), job.id));
            let job = self.waiting.pop().unwrap();
            self.engine.finish(job.id, engine::work(&*self.store, &job.payload));
        }
    }
}

#[test]
fn the_first_verdict_comes_from_the_small_files_and_holds() {
    let mut page = Page::new();
    page.drop("evalmetry/models/main", |path| !path.contains("smollm2"));
    page.work_until(Phase::Provisional);
    let progress = page.engine.progress();
    let first = json(&mut page.engine, "");
    page.work_until(Phase::Complete);
    let last = json(&mut page.engine, "");
    assert_eq!(first["groups"][0]["comparisons"], last["groups"][0]["comparisons"]);
    assert_eq!(first["groups"][0]["runs"][0]["curves"], json!([]));
    assert!(progress.done_bytes * 3 < page.engine.progress().done_bytes);
}

#[test]
fn parquet_files_may_be_opened_after_reading_has_begun() {
    for folder in ["evalmetry/models/main", "lighteval/scripted"].map(fixture) {
        let mut page = Page::new();
        let late = page.drop_unopened(&folder, |path| Dropped::may_open_late(path) && !Dropped::may_open_last(path));
        for (blob, size) in late {
            while let jobs @ [_, ..] = page.engine.take_jobs().as_slice() {
                jobs.iter().for_each(|job| page.engine.finish(job.id, engine::work(&*page.store, &job.payload)));
            }
            assert_ne!(page.engine.progress().phase, Phase::Complete);
            page.engine.opened(blob, size);
        }
        page.work_until(Phase::Complete);
        assert_eq!(json(&mut page.engine, ""), report(&[folder], ""));
    }
}

#[test]
fn files_that_open_last_hold_up_only_what_needs_them() {
    let folder = fixture("evalmetry/models/main/gpt2");
    let lens = Address::parse("view=depth&depth=lens&item=minibench_capitals%230");
    let saved =
        |engine: &mut Engine| engine.export(&Address::parse("share.text=yes"), Export::Saved).map(|file| file.bytes);
    for asks_for_lens in [true, false] {
        let mut page = Page::new();
        let last = page.drop_unopened(&folder, Dropped::may_open_last);
        page.work_until(Phase::Complete);
        assert_eq!(json(&mut page.engine, ""), report(&[&folder], ""));
        if asks_for_lens {
            page.engine.screen(&lens);
        } else {
            assert_mentions(&saved(&mut page.engine).unwrap_err(), "still being read");
        }
        for (blob, size) in last {
            assert_eq!(page.engine.progress().phase, Phase::Provisional);
            page.engine.opened(blob, size);
        }
        assert_eq!(page.engine.progress().phase, Phase::Complete);
        assert_eq!(table(&page.engine.screen(&lens), "Lens of gpt2").columns[1].title.to_string(), "1 ␣Paris");
        assert_eq!(saved(&mut page.engine).unwrap(), saved(&mut engine(&[&folder])).unwrap());
    }
}

#[test]
fn long_texts_are_analysed_after_the_first_verdict() {
    let row = |row: usize| {
        let output = format!("{}\nAnswer: 4\nConfidence: {}%", "Some working. ".repeat(600), 50 + row % 50);
        json!({ "run": format!("r{}", row % 2), "item": row / 2, "correct": !row.is_multiple_of(3), "output": output })
            .to_string()
            + "\n"
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("outputs.jsonl");
    std::fs::write(&path, (0..200).map(row).collect::<String>()).unwrap();
    let mut page = Page::new();
    page.engine.hurry();
    let (blob, size) = page.store.keep(&mut std::fs::File::open(&path).unwrap()).unwrap();
    page.engine.add(vec![Dropped { path: "outputs.jsonl".to_owned(), size, blob }]);
    page.work_until(Phase::Provisional);
    let first = json(&mut page.engine, "");
    page.work_until(Phase::Complete);
    let last = json(&mut page.engine, "");
    assert_eq!(first["groups"][0]["comparisons"], last["groups"][0]["comparisons"]);
    let channels = |report: &serde_json::Value| list(&report["groups"][0]["runs"][0]["calibration"]).len();
    assert_eq!((channels(&first), channels(&last)), (0, 1));
    assert_eq!(last, report(&[path], ""));
}

#[test]
fn the_rehearsal_gets_as_far_as_a_comparison() {
    let screen = engine::rehearse();
    assert_eq!(screen.rail[0].entries[0].members.len(), 3);
}

#[test]
fn a_later_drop_completes_an_earlier_one() {
    let mut page = Page::new();
    for wanted in ["results_", "samples_"] {
        page.drop("lm-eval/models", |path| path.contains(wanted));
        page.work_until(Phase::Complete);
    }
    assert_eq!(json(&mut page.engine, ""), report(&[fixture("lm-eval/models")], ""));
}

#[test]
fn the_same_run_twice_counts_once_and_the_fuller_copy_is_kept() {
    let mut page = Page::new();
    page.drop("evalmetry/models/main", |path| !path.contains("samples"));
    page.drop("evalmetry/models/main", |_| true);
    page.work_until(Phase::Complete);
    let ours = json(&mut page.engine, "");
    assert_eq!(
        (list(&ours["groups"]).len(), list(&ours["groups"][0]["runs"]).len(), list(&ours["excluded"]).len()),
        (1, 3, 3)
    );
    assert_mentions(&with(&ours["excluded"], "path", "main/gpt2")["reason"], "same run as drop 2/main/gpt2");
}

#[test]
fn cancelling_forgets_what_is_unfinished_and_keeps_the_rest() {
    let mut page = Page::new();
    page.drop("harness/tiny", |_| true);
    page.work_until(Phase::Complete);
    let before = json(&mut page.engine, "");
    page.drop("evalmetry/models/main", |_| true);
    page.work_until(Phase::Provisional);
    page.engine.cancel();
    assert_eq!((page.engine.progress().phase, json(&mut page.engine, "")), (Phase::Complete, before));
    page.drop("lm-eval/chat", |_| true);
    page.work_until(Phase::Complete);
    assert!(!json(&mut page.engine, "").to_string().contains("main/"));
}

#[test]
fn a_run_can_be_renamed_and_removed() {
    let ours = report(&[fixture("evalmetry/models/main")], "name.main/gpt2=distilgpt2&removed.main/smollm2=1");
    let names: Vec<_> = list(&ours["groups"][0]["runs"]).iter().map(|run| &run["name"]).collect();
    assert_eq!(names, ["distilgpt2", "distilgpt2 #2"]);
    assert_eq!(ours["excluded"][0]["path"], "main/smollm2");
}

#[test]
fn a_zip_reads_like_its_folder() {
    let scratch = Scratch::new();
    let folder = fixture("evalmetry/models/main");
    let zipped = report(&[scratch.zip(&folder, "runs.zip")], "").to_string();
    assert_eq!(zipped.replace("runs.zip/", ""), report(&[folder], "").to_string());
}
