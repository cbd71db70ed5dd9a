//! What must stay behind, and what travels only when it is ticked.

use super::*;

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

/// Everything in the link and in the saved report.
pub fn shared(engine: &mut abreast::engine::Engine, choices: &str) -> [String; 2] {
    use base64::Engine;
    let address = Address::parse(choices);
    let fragment = engine.share(&address).fragment.unwrap();
    let link = base64::prelude::BASE64_URL_SAFE_NO_PAD.decode(fragment.rsplit_once("r=").unwrap().1).unwrap();
    [link, engine.export(&address, Export::Saved).unwrap().bytes].map(|bytes| unpacked(&bytes))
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

/// A copy in which each JSON document is edited.
pub fn edited_copy(from: &Path, scratch: &Scratch, name: &str, edit: impl Fn(&mut Value)) -> PathBuf {
    let copy = scratch.copy(from, name);
    for (_, file) in files(&copy) {
        let Ok(text) = fs::read_to_string(&file) else { continue };
        let Ok(mut documents) =
            serde_json::Deserializer::from_str(&text).into_iter::<Value>().collect::<Result<Vec<_>, _>>()
        else {
            continue;
        };
        documents.iter_mut().for_each(&edit);
        fs::write(file, documents.iter().map(|document| format!("{document}\n")).collect::<String>()).unwrap();
    }
    copy
}

#[test]
fn planted_text_travels_only_when_ticked_and_keys_and_paths_never() {
    let (table, mut with_text) = (Scratch::new(), 0);
    let rows = (0..24).map(|row| {
        format!("m{},What of plantedwords {}?,{},Answer plantedwords {KEY}\n", row % 2, row / 2, row % 3 / 2)
    });
    let csv = table.write("planteduser/scores.csv", format!("run,question,score,output\n{}", rows.collect::<String>()));
    for path in every_producer().into_iter().chain([csv.parent().unwrap().to_owned()]) {
        let scratch = Scratch::new();
        let mut engine = engine(&[edited_copy(&path, &scratch, "planteduser", |document| plant(document, ""))]);
        for choices in ["", "share.text=yes"] {
            for shared in shared(&mut engine, choices) {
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
