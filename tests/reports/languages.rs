//! Languages beyond evalmetry's scenarios: lm-eval runs, mappings as people save them, and the views.

use std::fs;
use std::path::PathBuf;

use abreast::analysis::calibration::{Channel, brier_difference};
use abreast::analysis::comparison::Duel;
use abreast::report::address::{Address, Link};
use abreast::report::screen::Block;
use serde_json::{Value, json};

use crate::support::*;
use crate::synthetic::{STAMP, mean, write_tasks};
use crate::views::{blocks, long_list, screen, table};

const THREE: &str = "multilingual=en=polyquiz_en,de=polyquiz_de,ko=polyquiz_ko";
const SHUFFLED: &str = "multilingual=en=polyquiz_en,de=shufquiz_de";

fn folder(name: &str) -> PathBuf {
    fixture("evalmetry/languages").join(name)
}

fn shuffled_with(mapping: PathBuf) -> [PathBuf; 3] {
    [folder("identity/en"), folder("shuffled"), mapping]
}

#[test]
fn one_lm_eval_run_of_three_languages_compares_as_evalmetrys_three_runs_do() {
    let [ours, evalmetrys] = [fixture("lm-eval/languages"), folder("identity")].map(|runs| report(&[runs], THREE));
    for part in ["pairing", "buckets", "comparisons"] {
        assert_eq!(ours["groups"][0][part], evalmetrys["groups"][0][part], "{part}");
    }
    // By the reference's table of documents, Korean is right on 14 of the 38 aligned items and English on 27.
    let korean = with(&ours["groups"][0]["comparisons"], "candidate", "ko");
    assert_close(&korean["difference"], (14.0 - 27.0) / 38.0, 1e-12);
    assert_eq!((&korean["baseline"], &korean["verdict"]), (&json!("en"), &json!("worse")));
    let options = ["--baseline=en", "--multilingual=en=polyquiz_en,ko=polyquiz_ko"];
    let (code, printed, _) = abreast("gate", &[fixture("lm-eval/languages")], &options);
    assert_eq!(code, 1);
    assert_mentions(&printed, "violated");
}

#[test]
fn languages_that_are_subtasks_of_one_benchmark_keep_their_own_weighted_scores() {
    let scratch = Scratch::new();
    let [many, few, none] = [vec![1.0; 30], vec![1.0; 10], vec![0.0; 10]];
    let tasks = [("x_en_a", &many[..]), ("x_en_b", &few[..]), ("x_de_a", &many[..]), ("x_de_b", &none[..])];
    let runs = write_tasks(&scratch, "m", "acc", &tasks, |file| {
        file["group_subtasks"] =
            json!({ "x": ["x_en", "x_de"], "x_en": ["x_en_a", "x_en_b"], "x_de": ["x_de_a", "x_de_b"] });
        for (group, parts) in [("x_en", [1.0, 1.0]), ("x_de", [1.0, 0.0]), ("x", [1.0, 0.5])] {
            file["results"][group] = json!({ "acc,none": mean(&parts) });
        }
    });
    let group = &report(&[&runs], "multilingual=en=x_en,de=x_de")["groups"][0];
    assert_eq!((&group["runs"][1]["reported"], &group["pairing"]["paired"]), (&json!(0.5), &json!(40)));
    assert_close(&group["runs"][1]["score"], 0.5, 1e-12);
    assert_close(&group["comparisons"][0]["difference"], -0.5, 1e-12);
    assert_mentions(&format!("{:?}", screen(&mut engine(&[runs]), "").rail), "en=x_en,de=x_de");
}

#[test]
fn ninety_percent_of_the_answer_keys_is_enough_and_fewer_is_not() {
    for (changed, aligned, items) in [(2, true, 18), (3, false, 0)] {
        let scratch = Scratch::new();
        let runs = write_tasks(&scratch, "m", "acc", &[("q_en", &[1.0; 20]), ("q_de", &[0.0; 20])], |_| {});
        edit_lines(&scratch.path(&format!("runs/m/samples_q_de_{STAMP}.jsonl")), |records| {
            records[..changed].iter_mut().for_each(|record| record["target"] = json!("another"));
        });
        let mut engine = engine(&[runs]);
        let group = &json(&mut engine, "multilingual=q_en,q_de&errors=worst")["groups"][0];
        assert_eq!(
            (&group["pairing"]["alignment"]["aligned"], &group["comparisons"][0]["items"]),
            (&json!(aligned), &json!(items))
        );
        assert_eq!(group["runs"][1]["items"], 20, "a score counts every item");
        let assumed = &json(&mut engine, "multilingual=q_en,q_de&assume-aligned=1")["groups"][0];
        assert_eq!(assumed["comparisons"][0]["items"], if aligned { 18 } else { 20 });
    }
}

#[test]
fn refused_items_stay_out_of_the_paired_brier_score() {
    let mut engine = engine(&[folder("identity")]);
    for (pairing, items) in [("", Some(38)), ("&pair-on=position", None)] {
        let address = Address::parse(&format!("{THREE}{pairing}"));
        let duel = Duel { study: engine.inputs(&address).studies.of_group(0), baseline: 0, candidate: 2 };
        assert_eq!(brier_difference(duel, Channel::Choices).map(|(_, items)| items), items);
    }
}

#[test]
fn a_contradictory_declaration_is_refused() {
    let mut engine = engine(&[folder("identity")]);
    for (address, words) in [
        ("multilingual=en=polyquiz_en", "Only one"),
        ("multilingual=en=polyquiz_en,en=polyquiz_de", "en is declared twice"),
        ("multilingual=en=polyquiz_en,de=polyquiz_en", "polyquiz_en is declared twice"),
        (&format!("{THREE}&pair-strict=1&pair-on=position"), "never goes by position"),
        (&format!("{THREE}&pair-mapping=0123"), "not among the files"),
    ] {
        assert_mentions(&engine.refusal(&Address::parse(address)).unwrap(), words);
        assert_mentions(&format!("{:?}", screen(&mut engine, &format!("view=pairing&{address}")).cards), words);
    }
}

#[test]
fn a_dropped_mapping_is_known_by_its_columns_however_it_was_saved() {
    let clean = fs::read_to_string(folder("mappings/clean.csv")).unwrap();
    let excel = format!("\u{feff}Our mapping\r\n\r\n{};;\r\n", clean.replace(',', ";").replace("doc_id", "Doc ID"));
    let utf16 = format!("\u{feff}{}", clean.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let listed = clean.replace("a|b|c|d", r#""[""a"", ""b"", ""c"", ""d""]""#);
    for (name, bytes) in [("m.CSV", excel.into_bytes()), ("m.tsv", utf16), ("scores.csv", listed.into_bytes())] {
        let scratch = Scratch::new();
        let ours = report(&shuffled_with(scratch.write(name, &bytes)), SHUFFLED);
        let pairing = &ours["groups"][0]["pairing"];
        assert_eq!((&pairing["source"], &pairing["alignment"]["agree"]), (&json!("mapping"), &json!(40)), "{name}");
    }
}

#[test]
fn a_bad_mapping_row_is_named_by_number_and_changes_nothing() {
    let without = report(&[folder("identity/en"), folder("shuffled")], SHUFFLED);
    for (name, row, words) in [
        ("clean.csv", "en,polyquiz_en_geo,three,q,,", "Row 6 has the doc_id three"),
        ("clean.csv", "en,polyquiz_en_geo,3, ,,", "Row 6 has no canonical_doc_id"),
        ("clean.csv", "en,polyquiz_en_geo,3,q,a,b,c,d", "Row 6 has more cells"),
        ("clean.jsonl", r#"{"language": "en""#, "Row 6 is not one whole JSON object"),
    ] {
        let (scratch, text) = (Scratch::new(), fs::read_to_string(folder("mappings").join(name)).unwrap());
        let mut lines: Vec<&str> = text.lines().collect();
        lines.splice(4..4, ["", row]);
        let paths = shuffled_with(scratch.write(name, lines.join("\n")));
        let ours = report(&paths, SHUFFLED);
        assert_mentions(&with(&ours["problems"], "path", name)["message"], words);
        assert_eq!(ours["groups"], without["groups"]);
        let options = [&format!("--{SHUFFLED}"), "--pair-mapping", paths[2].to_str().unwrap()];
        let (code, printed, complaint) = abreast("report", &paths[..2], &options);
        assert_eq!((code, printed.as_str()), (2, ""));
        assert_mentions(&complaint, words);
    }
}

#[test]
fn of_several_mappings_none_is_guessed_and_one_that_fits_nothing_is_named() {
    let several = &report(&shuffled_with(folder("mappings")), SHUFFLED)["groups"][0];
    assert_mentions(&several["warnings"], "Several mappings fit");
    assert_eq!(several["comparisons"][0]["difference"], Value::Null);
    let messy = &report(&shuffled_with(folder("mappings/messy.csv")), SHUFFLED)["groups"][0];
    assert_mentions(&messy["warnings"], "name no document here. The first is shufquiz_de_geo#");
    let unfit = &report(&shuffled_with(folder("mappings/answers.csv")), SHUFFLED)["groups"][0];
    assert_mentions(&unfit["warnings"], "answers.csv");
    assert_eq!(unfit["pairing"]["source"], "field");
}

#[test]
fn every_count_in_pairing_and_examples_opens_that_many_items() {
    let mut engine = engine(&shuffled_with(folder("mappings/messy.csv")));
    let mut counts = Vec::new();
    for view in ["pairing", "examples"] {
        let address = Address::parse(&format!("{SHUFFLED}&view={view}"));
        let shown = engine.screen(&address);
        let texts = blocks(&shown).flat_map(|block| match block {
            Block::Table(table) => table.rows.iter().flatten().map(|cell| &cell.text).collect(),
            Block::Figures(figures) => figures.iter().map(|figure| &figure.value).collect(),
            _ => Vec::new(),
        });
        let linked: Vec<(usize, Link)> =
            texts.filter_map(|text| Some((text.to_string().parse().ok()?, text.0[0].link.clone()?))).collect();
        for (count, link) in linked {
            assert_eq!(long_list(&engine.screen(&address.follow(&link))).length, count, "{link:?}");
            counts.push(count);
        }
    }
    // The reference's figures: matched, agreeing, disagreeing, unverifiable and refused; and its pools.
    assert_eq!((&counts[..5], &counts[counts.len() - 3..]), (&[36, 33, 1, 2, 3][..], &[11, 11, 11][..]));
}

#[test]
fn a_refused_item_says_so_and_each_language_shows_its_own_choices() {
    let mut engine = engine(&shuffled_with(folder("mappings/messy.csv")));
    let shown = screen(&mut engine, &format!("{SHUFFLED}&view=items&item=q-geo-4"));
    assert_mentions(&format!("{:?}", shown.cards[1]), "Refused: its answer keys disagree");
    let accepted = format!("{:?}", screen(&mut engine, &format!("{SHUFFLED}&view=items&item=q-geo-10")).cards[1]);
    assert!(accepted.contains("Warsaw") && accepted.contains("Warschau") && !accepted.contains("Refused"));
}

#[test]
fn pairing_by_id_counts_other_content_other_prompts_and_other_answer_keys() {
    let scratch = Scratch::new();
    let runs = ["a", "b"].map(|model| write_tasks(&scratch, model, "acc", &[("q", &[1.0; 20])], |_| {}));
    edit_lines(&scratch.path(&format!("runs/b/samples_q_{STAMP}.jsonl")), |records| {
        records[0]["doc"]["question"] = json!("Another question");
        records[1..3].iter_mut().for_each(|record| record["arguments"]["gen_args_0"]["arg_0"] = json!("Reworded"));
        records[3..6].iter_mut().for_each(|record| record["target"] = json!("another"));
    });
    let mut engine = engine(&runs);
    for (set, length) in [("matched", 19), ("other_content", 2), ("other_prompt", 2), ("disagree", 3)] {
        assert_eq!(long_list(&screen(&mut engine, &format!("view=items&list.set={set}"))).length, length, "{set}");
    }
    assert_eq!(table(&screen(&mut engine, "view=pairing"), "Answer keys that differ").rows.len(), 3);
    assert_eq!(json(&mut engine, "")["groups"][0]["buckets"]["all_correct"], 17, "reworded items are no examples");
}

#[test]
fn a_seed_fixes_the_sample_and_a_larger_sample_keeps_it() {
    let mut engine = engine(&[fixture("evalmetry/models/main")]);
    let mut drawn = |address: &str| -> Vec<String> {
        screen(&mut engine, &format!("view=examples&{address}")).cards[1..]
            .iter()
            .map(|card| card.title.to_string())
            .collect()
    };
    let (first, larger) = (drawn(""), drawn("examples=5"));
    assert_eq!((first.len(), larger.len(), drawn("examples=0").len()), (9, 15, 0), "one pool is empty");
    assert!(first.iter().all(|example| larger.contains(example)));
    assert_eq!(first, drawn("draw=1234"));
    assert_ne!(first, drawn("draw=1235"));
}
