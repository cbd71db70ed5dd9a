//! Links and saved reports: the same figures, within their sizes, and nothing that was not asked for.

use std::fs;
use std::path::{Path, PathBuf};

use abreast::engine::{Engine, Export};
use abreast::report::address::Address;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;
use crate::synthetic::*;

const MAIN: &str = "evalmetry/models/main";
const LANGUAGES: &str = "multilingual=en%3Dpolyquiz_en,de%3Dpolyquiz_de,ko%3Dpolyquiz_ko";

/// The engine that a reader of the link has, and the address at which it opens.
fn through_link(engine: &mut Engine, address: &str, scratch: &Scratch) -> (Engine, String) {
    let fragment = engine.share(&Address::parse(address)).fragment.unwrap();
    let (view, payload) = fragment.rsplit_once("r=").unwrap();
    (crate::support::engine(&[scratch.write("link.abreast-link", payload)]), view.to_owned())
}

fn saved(engine: &mut Engine, address: &str, scratch: &Scratch) -> PathBuf {
    scratch.write("report.abreast", engine.export(&Address::parse(address), Export::Saved).unwrap().bytes)
}

/// The groups, without the fields of that name.
fn groups_without(report: &Value, fields: &[&str]) -> Value {
    fn strip(value: &mut Value, fields: &[&str]) {
        match value {
            Value::Object(object) => {
                object.retain(|name, _| !fields.contains(&name.as_str()));
                object.values_mut().for_each(|value| strip(value, fields));
            }
            Value::Array(values) => values.iter_mut().for_each(|value| strip(value, fields)),
            _ => {}
        }
    }
    let mut groups = report["groups"].clone();
    strip(&mut groups, fields);
    groups
        .as_array_mut()
        .unwrap()
        .sort_by_key(|group| (group["benchmark"].to_string(), group["runs"][0]["name"].to_string()));
    groups
}

/// Says where two reports first differ by more than the tolerance.
#[track_caller]
fn assert_alike(ours: &Value, theirs: &Value, tolerance: f64, place: &str) {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) if ours.len() == theirs.len() => {
            ours.iter()
                .for_each(|(name, value)| assert_alike(value, &theirs[name], tolerance, &format!("{place}/{name}")));
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            ours.iter()
                .zip(theirs)
                .enumerate()
                .for_each(|(index, (ours, theirs))| assert_alike(ours, theirs, tolerance, &format!("{place}/{index}")));
        }
        _ => {
            let close = ours
                .as_f64()
                .zip(theirs.as_f64())
                .is_some_and(|(ours, theirs)| (ours - theirs).abs() <= tolerance * theirs.abs().max(1e-3));
            assert!(close || ours == theirs, "{place}: {ours} is not {theirs}");
        }
    }
}

fn every_producer() -> Vec<PathBuf> {
    let producers = [
        "lm-eval/models",
        "evalmetry/models",
        "harness",
        "inspect",
        "promptfoo",
        "helm",
        "swe-bench",
        "lighteval",
        "simt",
        "coder-eval",
        "evalrx",
    ];
    producers.map(fixture).into()
}

#[test]
fn every_producers_figures_survive_a_saved_report_and_a_link() {
    for path in every_producer() {
        let (scratch, mut original) = (Scratch::new(), engine(&[&path]));
        let before = json(&mut original, "");
        let after = report(&[saved(&mut original, "", &scratch)], "");
        let moved = ["path", "label", "warnings"];
        assert_alike(
            &groups_without(&after, &moved),
            &groups_without(&before, &moved),
            0.0,
            &format!("saved {}", path.display()),
        );

        let (mut reader, view) = through_link(&mut original, "", &scratch);
        let (linked, summaries) = (json(&mut reader, &view), ["path", "label", "warnings", "curves", "calibration"]);
        assert_alike(
            &groups_without(&linked, &summaries),
            &groups_without(&before, &summaries),
            0.0,
            &format!("linked {}", path.display()),
        );
        let rounded = ["path", "label", "warnings", "band"];
        assert_alike(
            &groups_without(&linked, &rounded),
            &groups_without(&before, &rounded),
            1e-4,
            &format!("summaries {}", path.display()),
        );
    }
}

#[test]
fn the_reader_of_a_link_recomputes_the_authors_digits_and_every_tab_draws() {
    let (scratch, mut original) = (Scratch::new(), engine(&[fixture(MAIN)]));
    assert!(original.share(&Address::default()).fragment.unwrap().len() < 3_900);
    let (mut reader, _) = through_link(&mut original, "", &scratch);
    for choices in ["baseline=gpt2&metric=acc_norm&margin=0.1", "filter.tag.subtask=minibench_sums", "cluster=subtask"]
    {
        assert_eq!(
            json(&mut reader, choices)["groups"][0]["comparisons"],
            json(&mut original, choices)["groups"][0]["comparisons"]
        );
    }
    // A summary is of all items, and must not pass for that of a slice.
    let sliced = &json(&mut reader, "filter.tag.subtask=minibench_sums")["groups"][0]["runs"][0];
    assert_eq!((&sliced["curves"], &sliced["calibration"]), (&json!([]), &json!([])));
    let tabs = reader.screen(&Address::default()).tabs;
    assert!(["Calibration", "Depth"].iter().all(|title| tabs.iter().any(|tab| tab.label == *title)));
    tabs.iter().for_each(|tab| assert!(reader.screen(&Address::default().follow(&tab.link)).cards[0].lead));
}

#[test]
fn a_saved_report_draws_the_same_depth_views_and_with_text_the_same_items() {
    let (scratch, mut original) = (Scratch::new(), engine(&[fixture(MAIN)]));
    let depth = [
        "",
        "&depth=difference",
        "&depth=settling",
        "&depth.split=step",
        "&depth.split=choice&filter.tag.subtask=minibench_sums",
    ]
    .map(|part| format!("view=depth{part}"));
    let with_text = ["view=depth&depth=lens", "view=items&filter.text=france", "view=examples"].map(str::to_owned);
    for (choices, addresses) in [("", &depth[..]), ("share.text=yes", &with_text[..])] {
        let mut reader = engine(&[saved(&mut original, choices, &scratch)]);
        for address in addresses.iter().map(|address| Address::parse(address)) {
            let [ours, theirs] =
                [&mut reader, &mut original].map(|engine| serde_json::to_value(engine.screen(&address).cards).unwrap());
            assert_alike(&ours, &theirs, 1e-6, &address.to_string());
        }
        let heads = Address::parse("view=depth&depth=heads");
        assert_eq!(reader.screen(&heads).cards[0].title, original.screen(&heads).cards[0].title);
    }
}

#[test]
fn languages_stay_paired_in_a_link() {
    for path in ["evalmetry/languages/identity", "lm-eval/languages"] {
        let (scratch, mut original) = (Scratch::new(), engine(&[fixture(path)]));
        let (mut reader, view) = through_link(&mut original, LANGUAGES, &scratch);
        let [ours, theirs] =
            [json(&mut reader, &view), json(&mut original, LANGUAGES)].map(|report| report["groups"][0].clone());
        assert_eq!(
            (&ours["comparisons"], &ours["pairing"]["alignment"], &ours["pairing"]["source"]),
            (&theirs["comparisons"], &theirs["pairing"]["alignment"], &json!("field"))
        );
    }
}

#[test]
fn a_search_travels_as_the_items_that_it_kept_and_not_as_its_words() {
    let (scratch, mut original) = (Scratch::new(), engine(&[fixture(MAIN)]));
    let address = "filter.text=capital&name.main/gpt2=mine&removed.main/smollm2=1&baseline=distilgpt2";
    let (mut reader, view) = through_link(&mut original, address, &scratch);
    assert!(!view.contains("capital") && !view.contains("main"), "{view}");
    let [ours, theirs] = [json(&mut reader, &view), json(&mut original, address)];
    assert_eq!(
        (&ours["groups"][0]["comparisons"], &ours["groups"][0]["items"]),
        (&theirs["groups"][0]["comparisons"], &json!(40))
    );
    assert_mentions(&ours["excluded"][0]["reason"], "author removed");
}

#[test]
fn a_new_run_pairs_with_a_saved_baseline_by_hash() {
    let scratch = Scratch::new();
    let (old, new) = (write_run(&scratch, "old", &[1.0; 400]), write_run(&scratch, "new", &[1.0; 400]));
    let file = scratch.path("baseline.abreast");
    assert_eq!(abreast("pack", &[old], &["--output", file.to_str().unwrap()]).0, 0);
    assert_eq!(abreast("gate", &[&file, &new], &["--baseline", "old"]).0, 0);
    let (code, _, errors) = abreast("pack", &[&file], &["--output", file.to_str().unwrap()]);
    assert_eq!(code, 2);
    assert_mentions(&errors, "is not replaced");
}

/// Everything in a saved report or a link's payload, unpacked.
fn unpacked(sealed: &[u8]) -> String {
    let frames = memchr::memmem::find_iter(sealed, &[0x28, 0xb5, 0x2f, 0xfd]);
    let bodies = frames.filter_map(|start| {
        let mut body = Vec::new();
        std::io::Read::read_to_end(&mut zstd::Decoder::new(&sealed[start..]).ok()?.single_frame(), &mut body)
            .ok()
            .map(|_| body)
    });
    bodies.map(|body| String::from_utf8_lossy(&body).into_owned() + &unpacked(&body)).collect()
}

const KEY: &str = "sk-planted0123456789";

/// Plants words in every text that is a prompt or an output, and a key and a path in every error and provider setting.
fn plant(value: &mut Value, name: &str) {
    const TEXTS: [&str; 22] = [
        "question",
        "arg_0",
        "input",
        "prompt",
        "raw",
        "output",
        "content",
        "completion",
        "observed",
        "text",
        "reason",
        "explanation",
        "answer",
        "resps",
        "filtered_resps",
        "predicted_text",
        "model_patch",
        "expected",
        "description",
        "user_input",
        "agent_output",
        "value",
    ];
    match value {
        Value::String(text)
            if ["error", "message", "traceback", "error_message"].contains(&name) && !text.is_empty() =>
        {
            *text += &format!(" api_key={KEY} in /home/planteduser/run.py")
        }
        Value::String(text) if name == "model_args" => *text += &format!(",api_key={KEY}"),
        Value::String(text) if TEXTS.contains(&name) && text.contains(' ') => *text += " plantedwords",
        Value::Array(values) => values.iter_mut().for_each(|value| plant(value, name)),
        Value::Object(fields) => {
            // The description of a promptfoo config is the name of its benchmark.
            fields
                .iter_mut()
                .filter(|(own, _)| (name, own.as_str()) != ("config", "description"))
                .for_each(|(name, value)| plant(value, name));
            if ["config", "model_args", "environment", "environment_info", "model_generate_config", "adapter_spec"]
                .contains(&name)
            {
                fields.insert("apiKey".to_owned(), json!(KEY));
            }
            if name == "vars" {
                fields.insert(
                    "tenant".to_owned(),
                    json!(format!(
                        "plantedwords{}",
                        fields.values().map(|value| value.to_string().len()).sum::<usize>() % 2
                    )),
                );
            }
        }
        _ => {}
    }
}

fn planted(from: &Path, scratch: &Scratch) -> PathBuf {
    let copy = scratch.copy(from, "planteduser");
    for (_, file) in files(&copy) {
        let Ok(text) = fs::read_to_string(&file) else { continue };
        let Ok(mut documents) =
            serde_json::Deserializer::from_str(&text).into_iter::<Value>().collect::<Result<Vec<_>, _>>()
        else {
            continue;
        };
        documents.iter_mut().for_each(|document| plant(document, ""));
        fs::write(file, documents.iter().map(|document| format!("{document}\n")).collect::<String>()).unwrap();
    }
    copy
}

#[test]
fn planted_text_travels_only_when_ticked_and_keys_and_paths_never() {
    use base64::Engine;
    let (table, mut with_text) = (Scratch::new(), 0);
    let rows = (0..24).map(|row| {
        format!("m{},What of plantedwords {}?,{},Answer plantedwords {KEY}\n", row % 2, row / 2, row % 3 / 2)
    });
    let csv = table.write("planteduser/scores.csv", format!("run,question,score,output\n{}", rows.collect::<String>()));
    for path in every_producer().into_iter().chain([csv.parent().unwrap().to_owned()]) {
        let scratch = Scratch::new();
        let mut engine = engine(&[planted(&path, &scratch)]);
        for choices in ["", "share.text=yes"] {
            let address = Address::parse(choices);
            let fragment = engine.share(&address).fragment.unwrap();
            let link = base64::prelude::BASE64_URL_SAFE_NO_PAD.decode(fragment.rsplit_once("r=").unwrap().1).unwrap();
            for shared in [link, engine.export(&address, Export::Saved).unwrap().bytes].map(|bytes| unpacked(&bytes)) {
                let around = |words: &str| {
                    shared.find(words).map(|at| {
                        shared[shared.floor_char_boundary(at.saturating_sub(90))..shared.floor_char_boundary(at + 40)]
                            .to_owned()
                    })
                };
                assert_eq!([around(KEY), around("planteduser")], [None, None], "{}", path.display());
                assert!(
                    !choices.is_empty() || around("plantedwords").is_none(),
                    "{}: {:?}",
                    path.display(),
                    around("plantedwords")
                );
                with_text += usize::from(shared.contains("plantedwords"));
            }
        }
        let [json, markdown] = [Export::Json, Export::Markdown]
            .map(|kind| String::from_utf8(engine.export(&Address::default(), kind).unwrap().bytes).unwrap());
        let items = format!("{:?}", engine.screen(&Address::parse("view=items")));
        assert!([json, markdown, items].iter().all(|shown| !shown.contains(KEY)), "{}", path.display());
    }
    assert!(with_text >= 16, "{with_text}");
}

fn problem(scratch: &Scratch, name: &str, bytes: &[u8]) -> String {
    let report = report(&[scratch.write(name, bytes)], "");
    assert_eq!(report["groups"], json!([]));
    report["problems"][0]["message"].as_str().unwrap().to_owned()
}

#[test]
fn each_kind_of_damage_has_its_message() {
    let (scratch, link, file) = (
        Scratch::new(),
        fs::read(fixture("saved/v1.abreast-link")).unwrap(),
        fs::read(fixture("saved/v1.abreast")).unwrap(),
    );
    for end in [3, 13, 1000, 1001, 1002, link.len() - 1] {
        assert_mentions(&problem(&scratch, "a.abreast-link", &link[..end]), "link is cut short");
    }
    assert_mentions(
        &problem(&scratch, "a.abreast-link", &[&link[..500], b"xyz", &link[503..]].concat()),
        "characters were changed",
    );
    assert_mentions(&problem(&scratch, "a.abreast-link", &link.repeat(1_000_000 / link.len() + 1)), "over the limit");
    assert_mentions(&problem(&scratch, "a.abreast", &file[..file.len() - 1]), "cut short");
    assert_mentions(&problem(&scratch, "a.abreast", &[&file[..8], &[2], &file[9..]].concat()), "format version 2");
    assert_mentions(&problem(&scratch, "a.abreast", b"PK"), "not a saved abreast report");
    assert_ne!(report(&[scratch.write("a.abreast-link", [&link[..], b")."].concat())], "")["groups"], json!([]));
}

/// The frozen files must open in every release, with the figures of the runs that they were made from.
#[test]
fn version_1_opens() {
    let sources = ["evalmetry/models/generative", "harness/many-groups", "coder-eval", "simt"].map(fixture);
    if std::env::var_os("FREEZE").is_some() {
        let mut engine = engine(&sources);
        fs::create_dir_all(fixture("saved")).unwrap();
        fs::write(
            fixture("saved/v1.abreast"),
            engine.export(&Address::parse("share.text=yes&view=compare"), Export::Saved).unwrap().bytes,
        )
        .unwrap();
        fs::write(
            fixture("saved/v1.abreast-link"),
            engine.share(&Address::default()).fragment.unwrap().trim_start_matches("r="),
        )
        .unwrap();
    }
    let moved = ["path", "label", "warnings", "band"];
    let expected = groups_without(&report(&sources, ""), &moved);
    for (name, tolerance) in [("saved/v1.abreast", 0.0), ("saved/v1.abreast-link", 1e-4)] {
        assert_alike(&groups_without(&report(&[fixture(name)], ""), &moved), &expected, tolerance, name);
    }
    let screen = engine(&[fixture("saved/v1.abreast")]).screen(&Address::parse("view=items&group=capgen"));
    assert_mentions(&format!("{screen:?}"), "The capital of France is");
    assert_eq!(screen.saved_view, Some(Address::parse("view=compare")));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Behind a valid checksum, which only someone who means it can produce.
    #[test]
    fn changed_contents_give_a_report_or_a_problem(changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        let scratch = Scratch::new();
        let file = engine(&[fixture("harness/tiny/runs")]).export(&Address::default(), Export::Saved).unwrap().bytes;
        let mut body = zstd::decode_all(&file[17..]).unwrap();
        changes.iter().for_each(|(place, byte)| *place.get_mut(&mut body) = *byte);
        let packed = zstd::encode_all(&body[..], 1).unwrap();
        let sealed = [&file[..9], &(packed.len() as u32).to_le_bytes(), &crc32fast::hash(&packed).to_le_bytes(), &packed].concat();
        let report = report(&[scratch.write("a.abreast", sealed)], "");
        prop_assert!(["groups", "excluded", "problems"].iter().any(|field| !list(&report[field]).is_empty()));
    }
}

/// Two runs of twelve items, with an id and further cells for each item.
fn table(scratch: &Scratch, columns: &str, cells: impl Fn(usize) -> String) -> PathBuf {
    let rows = (0..24).map(|row| format!("m{},{},{}\n", row % 2, row % 5 / 3, cells(row / 2)));
    scratch.write("table/scores.csv", format!("model,correct,{columns}\n{}", rows.collect::<String>()))
}

/// Saves the report, holds its figures against the source's, and gives all that the file holds.
fn saved_alike(path: &Path, address: &str, scratch: &Scratch) -> String {
    let mut original = engine(&[path]);
    let file = saved(&mut original, address, scratch);
    let view = engine(&[&file]).screen(&Address::default()).saved_view.unwrap_or_default().to_string();
    let figures = |report: Value| {
        let runs =
            |group: &Value| list(&group["runs"]).iter().map(|run| json!([run["score"], run["interval"]])).collect();
        let mut figures: Vec<String> =
            list(&report["groups"]).iter().map(|group| Value::Array(runs(group)).to_string()).collect();
        figures.sort();
        figures
    };
    assert_eq!(figures(report(&[&file], &view)), figures(json(&mut original, address)));
    unpacked(&fs::read(file).unwrap())
}

#[test]
fn ids_that_are_paths_or_mail_addresses_stay_behind() {
    for start in ["/home/alice/", "/lustre/alice/", "~alice/", "C:/Users/alice/", "img:/gpfs/alice/", "alice@corp.com-"]
    {
        let scratch = Scratch::new();
        let path = table(&scratch, "id", |item| format!("{start}{item}.png"));
        assert!(!saved_alike(&path, "", &scratch).contains("alice"), "{start}");
    }
}

#[test]
fn short_tags_that_are_secrets_paths_or_questions_stay_behind() {
    let scratch = Scratch::new();
    let run = write_run(&scratch, "model", &[1.0, 0.0].repeat(10));
    edit_lines(&samples(&run), |records| {
        for (item, record) in records.iter_mut().enumerate() {
            record["doc"] = json!({
                "db_password": format!("hunter{}", item % 2), "data": format!("/lustre/alice/{}.csv", item % 3),
                "question": format!("about Annabel {}", item % 4), "topic": format!("社外秘の買収計画を説明せよ{}", item % 5),
                "level": format!("travels{}", item % 6),
            });
        }
    });
    let shared = saved_alike(&run, "", &scratch);
    assert_eq!(
        ["hunter", "alice", "Annabel", "社外秘", "travels"].map(|word| shared.contains(word)),
        [false, false, false, false, true]
    );
}

#[test]
fn names_lose_their_paths_and_keys_and_stay_distinct() {
    let scratch = Scratch::new();
    let metrics = ["judge /home/alice/a/score", "judge /home/alice/b/score"];
    let task = format!("sums {KEY}");
    let run = write_tasks(&scratch, "model", metrics[0], &[(task.as_str(), &[1.0; 20][..])], |_| {});
    edit_lines(&run.join(format!("samples_{task}_{STAMP}.jsonl")), |records| {
        for (item, record) in records.iter_mut().enumerate() {
            (record["metrics"], record[metrics[1]]) = (json!(metrics), json!(item % 2));
            record["doc"]["in /home/alice/x"] = json!(item % 3);
        }
    });
    for metric in metrics {
        let shared = saved_alike(&run, &format!("metric={metric}"), &scratch);
        assert!(!shared.contains("alice") && !shared.contains(KEY), "{shared}");
    }
}

#[test]
fn a_billed_model_is_known_by_its_last_part() {
    let scratch = Scratch::new();
    let run = scratch.copy(&fixture("coder-eval/0.12.16-all-errors-suite"), "run");
    for (_, file) in files(&run).filter(|(name, _)| name.ends_with("task.json")) {
        edit_json(&file, |task| task["model_used"] = json!("/home/alice/models/qwen"));
    }
    let shared = saved_alike(&run, "", &scratch);
    assert!(shared.contains("qwen") && !shared.contains("alice"));
}
