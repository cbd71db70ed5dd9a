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

#[test]
#[cfg(unix)]
fn an_output_replaces_no_input_and_nothing_but_a_plain_file() {
    let scratch = Scratch::new();
    let run = write_run(&scratch, "a", &[1.0; 12]);
    let named = |name: &str| scratch.path(name).to_str().unwrap().to_owned();
    assert_eq!(abreast("pack", &[&run], &["--output", &named("kept.abreast")]).0, 0);
    std::os::unix::fs::symlink(named("kept.abreast"), run.join("linked.abreast")).unwrap();
    std::os::unix::fs::symlink(scratch.write("other.txt", "mine"), named("link.abreast")).unwrap();
    scratch.write("priced/pairing.json", r#"{ "in": 1, "out": 2 }"#);
    scratch.write("blocked/pairing.json/inner", "");
    let contents = || {
        Vec::from_iter(files(run.ancestors().nth(2).unwrap()).map(|(name, file)| (name, std::fs::read(file).unwrap())))
    };
    let before = contents();
    for (command, options, words) in [
        ("pack", &["--output", &named("kept.abreast")][..], "is among the inputs"),
        ("report", &["--output", &named("priced"), "--prices", &named("priced/pairing.json")], "is among the inputs"),
        ("pack", &["--output", &named("link.abreast")], "a link"),
        ("report", &["--output", &named("blocked")], "is a folder"),
        ("report", &["--output", &named("other.txt")], "cannot be written"),
    ] {
        let (code, _, errors) = abreast(command, &[&run], options);
        assert_eq!(code, 2);
        assert_mentions(&errors, words);
        assert!(contents() == before, "{options:?}");
    }
}

#[test]
fn a_saved_report_that_is_cut_short_is_not_embedded() {
    let scratch = Scratch::new();
    let cut = scratch.write("cut.abreast", &std::fs::read(fixture("saved/v1.abreast")).unwrap()[..1000]);
    let [page, output] = [scratch.write("abreast.html", ""), scratch.path("out.html")];
    let (code, _, errors) =
        abreast("embed", &[cut], &["--page", page.to_str().unwrap(), "--output", output.to_str().unwrap()]);
    assert_eq!((code, output.exists()), (2, false));
    assert_mentions(&errors, "cut short");
}
