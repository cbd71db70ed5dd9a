//! `abreast report`, as a script would call it.

use serde_json::{Value, json};

use crate::support::*;
use crate::synthetic::*;

#[test]
fn options_reach_the_report() {
    let options = [
        "--format",
        "json",
        "--reference",
        "distil",
        "--candidate",
        "smollm2",
        "--metric",
        "acc_norm",
        "--margin",
        "0.1",
        "--cluster",
        "subtask",
        "--seed",
        "7",
    ];
    let (code, output, _) = abreast("report", &[fixture("evalmetry/models/main")], &options);
    let report: Value = serde_json::from_str(&output).unwrap();
    let group = &report["groups"][0];
    assert_eq!((code, &report["schema"], &report["method"]["seed"]), (0, &json!("abreast.report/1"), &json!(7)));
    assert_eq!(
        [&group["baseline"], &group["metric"], &group["margin"]],
        [&json!("distilgpt2"), &json!("acc_norm"), &json!(0.1)]
    );
    assert_eq!((list(&group["comparisons"]).len(), &group["comparisons"][0]["units"]), (1, &json!(3)));
    assert_eq!(with(&group["runs"], "name", "gpt2")["path"], "main/gpt2");
}

#[test]
fn the_grouping_is_printed_before_any_figure() {
    for format in ["text", "markdown"] {
        let (_, output, _) = abreast("report", &[fixture("evalmetry/models")], &["--format", format]);
        let first_score = output.find("74.2").unwrap();
        assert!(
            ["did not finish", "limit 8 against all items"]
                .iter()
                .all(|reason| output.find(reason).unwrap() < first_score)
        );
    }
}

#[test]
fn nothing_to_read_exits_2_and_says_why() {
    let scratch = Scratch::new();
    let (code, output, _) = abreast("report", &[scratch.write("notes.txt", "hello")], &["--format", "json"]);
    assert_eq!(code, 2);
    assert_mentions(&serde_json::from_str::<Value>(&output).unwrap()["problems"][0]["message"], "lm-eval");
    for (path, options, words) in [
        (scratch.path("absent"), &[][..], "absent cannot be read"),
        (fixture("lm-eval/chat"), &["--benchmark", "mmlu"], "There are: minibench_capitals, minigen"),
    ] {
        let (code, _, errors) = abreast("report", &[path], options);
        assert_eq!(code, 2);
        assert_mentions(&errors, words);
    }
}

#[test]
fn a_name_cannot_command_the_terminal_or_become_markup() {
    let scratch = Scratch::new();
    write_tasks(&scratch, "a", "acc", &[("sums", &[1.0; 12])], |results| {
        results["config"]["model_args"] = json!({ "pretrained": "\u{1b}[2J<img src=x>|`b`" })
    });
    let printed = |format| abreast("report", &[scratch.path("runs")], &["--format", format]).1;
    assert_mentions(&printed("text"), "\u{fffd}[2J<img src=x>");
    assert_mentions(&printed("markdown"), r"&lt;img src=x&gt;\|\`b\`");
    assert!(!printed("json").contains('\u{1b}'));
}
