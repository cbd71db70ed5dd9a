//! Plain tables, against pandas's means and sums that can be done by eye.

use std::fs;
use std::path::{Path, PathBuf};

use abreast::engine::Engine;
use abreast::report::address::Address;
use abreast::run::text::TrialText;
use abreast::run::{Run, fact, measure};
use serde_json::{Value, json};

use crate::support::*;

const LONG: [&str; 10] = [
    "long.csv",
    "long.tsv",
    "german.csv",
    "utf-16.tsv",
    "long.json",
    "long.jsonl",
    "long.xlsx",
    "long.parquet",
    "long.feather",
    "long.arrows",
];

fn table(name: &str) -> PathBuf {
    fixture("tables").join(name)
}

pub fn read_as(path: &Path, address: &str) -> Value {
    let mut engine = abreast::cli::read_as(&[path.to_owned()], Some(2), &Address::parse(address)).unwrap();
    crate::support::json(&mut engine, address)
}

pub fn of_csv(text: &str, address: &str) -> Value {
    read_as(&Scratch::new().write("results.csv", text), address)
}

/// Each run's score by `benchmark/name`.
pub fn scores(report: &Value) -> Value {
    let runs =
        list(&report["groups"]).iter().flat_map(|group| list(&group["runs"]).iter().map(move |run| (group, run)));
    runs.map(|(group, run)| {
        (format!("{}/{}", group["benchmark"].as_str().unwrap(), run["name"].as_str().unwrap()), run["score"].clone())
    })
    .collect()
}

#[track_caller]
pub fn assert_refused(report: &Value, words: &[&str]) {
    assert_eq!(report["groups"], json!([]));
    words.iter().for_each(|words| assert_mentions(&report["problems"][0]["message"].as_str().unwrap(), words));
}

/// Calls `check` with a run, the row of one of its items, and that row's text.
pub fn with_item(engine: &mut Engine, benchmark: &str, name: &str, key: &str, check: impl Fn(&Run, usize, TrialText)) {
    let address = Address::default();
    let inputs = engine.inputs(&address);
    let study = inputs.studies.on(Some(benchmark)).next().unwrap();
    let run = study.group.run(study.members().find(|&member| study.name(member) == name).unwrap());
    let row = (0..run.rows.len()).find(|&row| run.rows.key(row) == key).unwrap();
    let (mut alone, mut among_all) = (None, None);
    study.memo.text.read(run, &[row], &mut |_, text| alone = Some(text));
    study.memo.text.read(run, &Vec::from_iter(0..run.rows.len()), &mut |at, text| {
        among_all = among_all.take().or((at == row).then_some(text));
    });
    assert_eq!(alone, among_all);
    check(run, row, alone.unwrap());
}

#[test]
fn every_format_gives_the_means_of_pandas_loose_or_zipped() {
    let (expected, scratch) = (read_json(&table("expected.json")), Scratch::new());
    for name in LONG.into_iter().chain(["wide.csv", "sheets.xlsx"]) {
        for path in [table(name), scratch.zip(&table(name), "packed.zip")] {
            let mut engine = engine(&[path]);
            for (metric, address) in
                [("correct", ""), ("f1", "metric=f1")].into_iter().take(1 + usize::from(LONG.contains(&name)))
            {
                let report = crate::support::json(&mut engine, address);
                assert_eq!((&report["problems"], &report["groups"][0]["items"]), (&json!([]), &json!(12)), "{name}");
                for model in ["small", "large"] {
                    let run = with(&report["groups"][0]["runs"], "name", model);
                    assert_close(&run["score"], expected[metric][model].as_f64().unwrap(), 1e-12);
                }
            }
        }
    }
}

#[test]
fn every_format_gives_a_rows_text_and_measures() {
    let rows = read_csv(&table("long.csv"));
    let source = rows.iter().find(|row| row["model"] == "large" && row["id"] == "010").unwrap();
    let number = |column: &str| source[column].parse::<f64>().unwrap();
    for name in LONG {
        with_item(&mut engine(&[table(name)]), "table", "large", "010", |run, row, text| {
            assert_eq!(
                [&text.prompt, &text.output, &text.target],
                ["prompt", "output", "target"].map(|key| &source[key]),
                "{name}"
            );
            let measures = [measure::CONFIDENCE, measure::COST, measure::OUTPUT_TOKENS, measure::SECONDS];
            let expected =
                [number("confidence"), number("cost"), number("output_tokens"), number("latency_ms") / 1000.0];
            for (measure, expected) in measures.into_iter().zip(expected) {
                assert_close(&run.rows.measure(measure, row).into(), expected, 1e-12);
            }
            assert_eq!(run.rows.fact(fact::FINISH_REASON, row), Some(source["finish_reason"].as_str()));
            assert_eq!((run.rows.tag("subject", row), run.rows.tags.len()), (Some("géométrie"), 1), "{name}");
        });
    }
}

#[test]
fn a_table_as_people_save_it_reads_like_a_clean_one() {
    let messy = "Results of March, final;;\r\n\r\n;;\r\n MODEL ;Item ID;Score\r\na;1;TRUE\r\n;;\r\na;2; fail \r\na;3;50 %\r\n\
        a;4;\r\nb;1;yes\r\nb;2;Pass\r\nb;3;25,0%\r\nb;4;N/A\r\nb;Total;2,25\r\nWritten by hand\r\n";
    let report = of_csv(messy, "errors=drop");
    assert_eq!(scores(&report), json!({ "table/a": 0.5, "table/b": 0.75 }));
    assert_mentions(&report["groups"][0]["warnings"], "Rows of totals are left out (1, the first at row 14)");
}

#[test]
fn spellings_of_a_name_are_one_run_unless_both_answer_an_item() {
    let report = of_csv("run,item,score\nBase.,1,1\nbase,2,1\nbase,3,0\nBASE,4,0\n", "");
    assert_eq!(scores(&report), json!({ "table/base": 0.5 }));
    assert_eq!(scores(&of_csv("run,item,score\nA,1,1\na,1,0\n", "")), json!({ "table/A": 1.0, "table/a": 0.0 }));
}

#[test]
fn text_is_found_again_in_a_file_too_large_to_read_from_its_start() {
    let filler = "x".repeat(100 << 10);
    let rows = (0..90).map(|item| format!("{item},1,{filler},reply {item}\r\n"));
    let scratch = Scratch::new();
    let path = scratch.write("big.csv", "\u{feff}id,score,log,output\r\n".to_owned() + &rows.collect::<String>());
    with_item(&mut engine(&[path]), "table", "big", "88", |_, _, text| assert_eq!(text.output, "reply 88"));
}

#[test]
fn numbers_with_two_readings_are_asked_about() {
    let thousands = "run;item;score\na;1;1,234\na;2;2,000\n";
    assert_refused(
        &of_csv(thousands, ""),
        &["column score", "1,234", "--decimal point=score or --decimal comma=score"],
    );
    assert_eq!(scores(&of_csv(thousands, "read.decimal.score=point")), json!({ "table/a": 1617.0 }));
    assert_close(&scores(&of_csv(thousands, "read.decimal.score=comma"))["table/a"], 1.617, 1e-12);
    assert_close(&scores(&of_csv(&format!("{thousands}a;3;0,066\n"), ""))["table/a"], 1.1, 1e-12);

    let mixed = "run,item,score\na,1,50%\na,2,1\n";
    assert_refused(&of_csv(mixed, ""), &["column score", "--unit percent=score"]);
    assert_eq!(scores(&of_csv(mixed, "read.unit.score=plain")), json!({ "table/a": 0.75 }));
    assert_eq!(scores(&of_csv(mixed, "read.unit.score=percent")), json!({ "table/a": 0.255 }));
    assert_eq!(scores(&of_csv("run,item,Accuracy (%)\na,1,50\na,2,100\n", "")), json!({ "table/a": 0.75 }));
}

#[test]
fn a_confidence_beyond_1_waits_for_an_answer_without_holding_up_the_scores() {
    let scratch = Scratch::new();
    let path = scratch.write("a.csv", "item,correct,confidence\n1,1,80\n2,0,40\n");
    with_item(
        &mut engine(&[scratch.write("b.csv", "item,correct,confidence,output\n1,1,80,x\n")]),
        "table",
        "b",
        "1",
        |run, row, _| {
            assert_eq!(run.rows.measure(measure::CONFIDENCE, row), None);
        },
    );
    assert_mentions(&read_as(&path, "")["groups"][0]["warnings"], "--unit percent=confidence");
}

#[test]
fn a_column_that_could_be_the_score_or_a_tag_is_asked_about() {
    let scratch = Scratch::new();
    let path = scratch.write("judged.csv", "model,id,stars,pages\na,1,4,10\na,2,5,30\n");
    assert_refused(&read_as(&path, ""), &["stars, pages", "--column score=stars"]);
    let (code, output, _) = abreast("report", &[&path], &["--column", "score=Stars", "--format", "json"]);
    assert_eq!((code, scores(&serde_json::from_str(&output).unwrap())), (0, json!({ "table/a": 4.5 })));
    let (_, output, _) = abreast("report", &[&path], &["--column", "score=stars", "--column", "item=nr"]);
    assert_mentions(&output, "A role was given to nr");
    assert_eq!(abreast("report", &[&path], &["--column", "grade=stars"]).0, 2);
}

#[test]
fn unnamed_columns_are_runs_unless_they_are_made_metrics() {
    let wide = "id,first,second\n1,1,0\n2,1,1\n";
    let report = of_csv(wide, "");
    assert_eq!(scores(&report), json!({ "table/first": 1.0, "table/second": 0.5 }));
    assert_mentions(&report["groups"][0]["warnings"], "--column score=first --column score=second");
    let as_metrics = "read.column.first=score&read.column.second=score&metric=second";
    assert_eq!(scores(&of_csv(wide, as_metrics)), json!({ "table/results": 0.5 }));
}

#[test]
fn repeated_rows_are_trials_unless_a_column_tells_them_apart() {
    // The items' means are 1/2 and 1; the rows' mean is 2/3.
    let report = of_csv("run,item,score\na,1,1\na,2,1\na,1,0\n", "");
    assert_eq!(scores(&report), json!({ "table/a": 0.75 }));
    assert_mentions(&report["groups"][0]["warnings"], "further trials");
    assert_eq!(scores(&of_csv("model,run,item,score\na,1,1,1\na,1,2,1\na,2,1,0\n", "")), json!({ "table/a": 0.75 }));

    let styles = "model,style,item,score\na,terse,1,1\na,chatty,1,0\n";
    assert_refused(&of_csv(styles, ""), &["differ in style", "--column run=model --column run=style"]);
    let apart = of_csv(styles, "read.column.model=run&read.column.style=run");
    assert_eq!(scores(&apart), json!({ "table/a · terse": 1.0, "table/a · chatty": 0.0 }));
}

#[test]
fn columns_may_name_the_benchmark_the_metric_and_an_error() {
    let text = "model,task,doc_id,metric,value,error\n\
        a,x,1,acc,1,\na,x,1,f1,0.5,\na,x,2,acc,0,\na,x,2,f1,1,\na,y,1,acc,1,\na,y,2,acc,0,rate limit\n";
    let report = of_csv(text, "errors=drop");
    assert_eq!(scores(&report), json!({ "x/a": 0.5, "y/a": 1.0 }));
    assert_eq!(with(&report["groups"], "benchmark", "y")["runs"][0]["errors"], 1);
    assert_eq!(scores(&of_csv(text, "metric=f1"))["x/a"], 0.75);
}

#[test]
fn rows_of_one_metric_each_join_unless_they_contradict_one_another() {
    let text = "run,item,trial,question,metric,value\n\
        a,1,0,one,acc,1\na,2,0,two,acc,0\na,3,0,three,acc,1\na,4,0,four,acc,1\n\
        a,2,0,two,f1,0.25\na,1,0,one,f1,0.75\na,3,0,three,f1,1\na,4,0,another,f1,1\n\
        a,1,0,one,acc,1\na,3,0,three,acc,0\n";
    let report = of_csv(text, "errors=drop&metric=f1");
    assert_eq!((&scores(&report)["table/a"], &report["groups"][0]["runs"][0]["errors"]), (&json!(0.5), &json!(2)));
    assert_mentions(&report["groups"][0]["warnings"], "recorded twice count once (1)");
}

#[test]
fn files_and_folders_name_the_runs() {
    let scratch = Scratch::new();
    let write = |name: &str, score: u8| scratch.write(name, format!("id,score\n1,{score}\n2,1\n"));
    write("flat/a.csv", 0);
    write("flat/b.csv", 1);
    scratch.write("flat/summary.csv", "model,accuracy\na,0.5\nb,1\n");
    scratch.write("flat/mapping.csv", "language,task_name,doc_id,canonical_doc_id\nen,t,0,x\n");
    write("deep/a/results.csv", 0);
    write("deep/b/results.csv", 1);
    for folder in ["flat", "deep"] {
        let report = read_as(&scratch.path(folder), "");
        assert_eq!((scores(&report), &report["problems"]), (json!({ "table/a": 0.5, "table/b": 1.0 }), &json!([])));
    }
    ["grid/a/x.csv", "grid/a/y.csv", "grid/b/x.csv"].iter().for_each(|name| drop(write(name, 1)));
    assert_refused(&read_as(&scratch.path("grid"), ""), &["--file-names run or --file-names benchmark"]);
    let by = |role: &str| scores(&read_as(&scratch.path("grid"), &format!("read.file-names={role}")));
    assert_eq!(by("benchmark"), json!({ "x/a": 1.0, "y/a": 1.0, "x/b": 1.0 }));
    assert_eq!(by("run"), json!({ "a/x": 1.0, "a/y": 1.0, "b/x": 1.0 }));
}

#[test]
fn items_pair_by_their_question_without_ids_and_never_by_position() {
    let report = of_csv("run,question,pass\na,Why?,1\na,How?,0\nb,How?,0\nb,Why?,1\n", "");
    assert_eq!(report["groups"][0]["comparisons"][0]["same"], 2);
    assert_refused(&of_csv("run,pass\na,1\nb,0\n", ""), &["No column names the item", "Its columns are: run, pass."]);
}

#[test]
fn damage_is_named_with_its_row() {
    assert_refused(&of_csv("run,item,score\na,1,1\na,2,0,5\n", ""), &["Line 3 has 4 cells"]);
    assert_refused(&of_csv("run,item,output,score\na,1,\"so,1\na,2,x,0\n", ""), &["quote", "line 2"]);
    assert_refused(&of_csv("run,item,score\na,1,1\n,2,0\n", ""), &["Row 3 has nothing under run"]);
    let report = of_csv("run,item,score\na,1,1\na,2,0\na,3,maybe\n", "errors=drop");
    assert_eq!(scores(&report), json!({ "table/a": 0.5 }));
    // Warnings are shared, and a cell may hold anything.
    assert_mentions(&report["groups"][0]["warnings"], "count as missing (1, the first in row 4)");
    assert!(!report.to_string().contains("maybe"));
    let scratch = Scratch::new();
    for name in ["long.xlsx", "long.parquet", "long.feather", "long.arrows", "long.json"] {
        let bytes = fs::read(table(name)).unwrap();
        let report = read_as(&scratch.write(name, &bytes[..bytes.len() / 2]), "");
        assert_eq!((&report["groups"], &report["problems"][0]["path"]), (&json!([]), &json!(name)));
    }
}

#[test]
fn a_json_field_that_comes_up_late_is_read_and_long_ids_keep_their_digits() {
    let lines = (0..5_001u64).map(|index| format!("{{\"id\": {}, \"scores\": {{\"mine\": 1}}}}\n", (1 << 60) + index));
    let text = lines.collect::<String>() + "{\"id\": 1, \"scores\": {\"mine\": 0}, \"error\": \"timeout\"}\n";
    let report = read_as(&Scratch::new().write("late.jsonl", text), "errors=drop");
    let group = &report["groups"][0];
    assert_eq!(
        [&group["metric"], &group["items"], &group["runs"][0]["errors"]],
        [&json!("mine"), &json!(5_002), &json!(1)]
    );
}

#[test]
fn a_table_in_a_producers_folder_is_read_only_on_request() {
    let scratch = Scratch::new();
    let folder = scratch.copy(&fixture("lighteval/scripted"), "out");
    let alone = read_as(&folder, "");
    scratch.write("out/expected/items.csv", "run,item,score\nbogus,1,1\n");
    scratch.write("out/prices.csv", "model,input,output\nm,1,2\n");
    assert_eq!(read_as(&folder, ""), alone);
    let (_, output, _) = abreast("report", &[&folder], &["--table", "out/expected/items.csv", "--format", "json"]);
    assert_eq!(scores(&serde_json::from_str(&output).unwrap())["table/bogus"], 1.0);

    let display = scratch.write("results.csv", "question,[m] direct,Status,Score,Named Scores\nWhy?,So.,PASS,1,\n");
    assert_eq!(report(&[&folder, &display], "")["groups"], alone["groups"]);
    let namesakes = ["a/t.csv", "b/t.csv"].into_iter().zip(["id,score\n1,1\n", "id,mark\n1,good\n"]);
    let namesakes = Vec::from_iter(namesakes.map(|(name, text)| scratch.write(name, text)));
    assert_eq!(report(&namesakes, "")["problems"][0]["path"], "b/t.csv");
    assert_refused(&read_as(&display, ""), &["for display"]);
}

#[test]
fn a_file_that_nothing_recognises_points_to_the_table_format() {
    let scratch = Scratch::new();
    let path = scratch.write("settings.json", "{\"a\": 1}");
    let (code, output, _) = abreast("report", &[&path], &[]);
    assert_eq!(code, 2);
    ["none of the formats", "docs/tables.md"].iter().for_each(|words| assert_mentions(&output, words));
    assert_mentions(&format!("{:?}", engine(&[path]).screen(&Address::default())), "run,item,score");
}

#[test]
fn other_options_read_only_the_tables_again() {
    let mut engine = engine(&[table("long.csv"), fixture("lighteval/scripted")]);
    engine.screen(&Address::parse("metric=f1"));
    assert!(engine.take_jobs().is_empty());
    engine.screen(&Address::parse("read.column.f1=tag"));
    assert_eq!(Vec::from_iter(engine.take_jobs().into_iter().map(|job| job.path)), ["long.csv"]);
}
