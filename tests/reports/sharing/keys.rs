//! Keys in names, paths, settings and messages: on no screen and in no export.

use abreast::export::evalmetry::Output;
use abreast::export::exhibit::{Exhibit, Notation};
use abreast::report::screen::Block;

use super::privacy::{edited_copy, shared};
use super::*;

/// What every planted key holds. It is known by its start, by what precedes it, or by the address around it.
const SECRET: &str = "Planted0123456789";
const MODELS: [&str; 7] =
    ["model", "model_id", "model_name", "model_used", "model_name_or_path", "pretrained", "label"];

/// Puts a key into every message and provider setting, and changes every name of a model.
fn plant(value: &mut Value, name: &str, model: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) if text.is_empty() => {}
        Value::String(text) if ["error", "message", "traceback", "error_message", "reason"].contains(&name) => {
            *text += &format!(" with Bearer {SECRET}")
        }
        Value::String(text) if name == "model_args" => *text += &format!(",revision=sk-{SECRET},token={SECRET}"),
        Value::String(text) if MODELS.contains(&name) => *text = model(text),
        Value::Array(values) => values.iter_mut().for_each(|value| plant(value, name, model)),
        Value::Object(fields) => {
            for (own, value) in fields {
                plant(value, if (name, own.as_str()) == ("provider", "id") { "model" } else { own }, model);
            }
        }
        _ => {}
    }
}

/// Every producer's files and a table, in a folder of this name, with their models renamed.
fn inputs(folder: &str, model: &dyn Fn(&str) -> String) -> impl Iterator<Item = (Scratch, Engine)> {
    let rows = (0..24).map(|row| {
        let name = model(["a", "b"][row % 2]);
        format!("{name},q{},{},topic sk-{SECRET}{},api_key={SECRET}\n", row / 2, row % 3 / 2, row / 12)
    });
    let table = Scratch::new();
    table.write(&format!("{folder}/scores.csv"), format!("model,id,score,subject,note\n{}", String::from_iter(rows)));
    let copies = every_producer().into_iter().map(move |path| {
        let scratch = Scratch::new();
        edited_copy(&path, &scratch, folder, |document| plant(document, "", model));
        scratch
    });
    copies.chain([table]).map(move |scratch| {
        scratch.write(&format!("{folder}/broken/api_key__{SECRET}.json"), "{\"results\": {");
        let engine = engine(&[scratch.path(folder)]);
        (scratch, engine)
    })
}

/// The screen as the page gets it, without the addresses, and each of its tables as a file.
fn shown(engine: &mut Engine, address: &Address) -> String {
    let screen = engine.screen(address);
    let mut drawn = json!({ "groups": [screen, engine.rows(address, 0..500)] });
    strip(&mut drawn, &["link", "remove", "key"]);
    let tables = screen.cards.iter().flat_map(|card| &card.blocks).filter_map(|block| match block {
        Block::Table(table) => Some(table),
        _ => None,
    });
    let files = tables.flat_map(|table| {
        [Notation::Csv, Notation::Markdown, Notation::Latex].map(|notation| Exhibit::Table(table.clone(), notation))
    });
    files.fold(drawn.to_string(), |all, file| all + &String::from_utf8(file.bytes().unwrap()).unwrap())
}

fn exported(engine: &mut Engine, kinds: impl IntoIterator<Item = Export>) -> String {
    let files = kinds.into_iter().map(|kind| engine.export(&Address::default(), kind).unwrap().bytes);
    files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}

#[track_caller]
fn assert_lacks(text: &str, word: &str) {
    let around = |at: usize| &text[text.floor_char_boundary(at.saturating_sub(200))..text.floor_char_boundary(at + 40)];
    assert_eq!(text.find(word).map(around), None);
}

#[test]
fn no_view_and_no_export_shows_a_key() {
    let model = |name: &str| match name.len() % 3 {
        0 => format!("{name} sk-{SECRET}"),
        1 => format!("https://example.org/{name}?api_key={SECRET}"),
        _ => format!("https://me:{SECRET}@example.org/{name}"),
    };
    for (_scratch, mut engine) in inputs(&format!("sk-{SECRET}"), &model) {
        let kinds = [Export::Json, Export::Markdown, Export::Text].into_iter().chain(Output::ALL.map(Export::Table));
        let mut all = exported(&mut engine, kinds) + &shared(&mut engine, "share.text=yes").concat();
        all += &format!("{:?}", engine.share(&Address::parse("share.text=yes")).card);
        let report = json(&mut engine, "");
        assert_ne!(report["groups"], json!([]));
        for group in list(&report["groups"]) {
            let address = Address::parse(&format!("group={}", group["label"].as_str().unwrap()));
            for tab in engine.screen(&address).tabs {
                all += &shown(&mut engine, &address.follow(&tab.link));
            }
            for row in engine.rows(&Address::parse(&format!("{address}&view=items&list.outcome=errors")), 0..1) {
                all += &shown(&mut engine, &Address::parse(&format!("{address}&view=items")).follow(&row.link));
            }
        }
        assert_lacks(&all, SECRET);
        assert_mentions(&all, "[masked]");
    }
}

#[test]
fn a_model_at_a_relative_path_travels_as_its_last_part() {
    let model = |name: &str| format!("{}/annslaptop/{}", ["../ckpt", "."][name.len() % 2], name.replace('/', "-"));
    for (_scratch, mut engine) in inputs("runs", &model) {
        let all = exported(&mut engine, [Export::Json, Export::Markdown]) + &shared(&mut engine, "").concat();
        assert_lacks(&all.replace("in annslaptop", ""), "annslaptop");
    }
}

#[test]
fn the_command_line_complains_without_the_key() {
    let scratch = Scratch::new();
    let (code, _, errors) = abreast("report", &[scratch.path(&format!("sk-{SECRET}"))], &[]);
    assert_eq!(code, 2);
    assert_mentions(&errors, "/[masked] cannot be read");
}
