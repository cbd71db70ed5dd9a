//! Runs of different producers that share item ids.

use serde_json::json;

use super::*;

/// An Inspect log of the same model that passes the first two of the HELM run's four `test` instances.
fn inspect_log(scratch: &Scratch) -> PathBuf {
    let sample = |item| json!({ "id": format!("id{item}"), "epoch": 1, "input": "Put otherwise", "scores": { "match": { "value": item < 2 } } });
    let eval = json!({ "task": "my_sums", "model": "synthetic/strong" });
    scratch.write(
        "log.json",
        json!({ "status": "success", "eval": eval, "samples": (0..4).map(sample).collect_vec() }).to_string(),
    )
}

#[test]
fn they_are_compared_on_request_only_and_labelled_as_unverified() {
    let scratch = Scratch::new();
    let paths = [inspect_log(&scratch), fixture("helm/runs/v1/sums-level=easy,model=synthetic_strong")];
    let mut engine = engine(&paths);
    assert!(list(&json(&mut engine, "")["groups"]).iter().all(|group| list(&group["runs"]).len() == 1));

    let screen = engine.screen(&Address::default());
    let notes = screen.rail[0].entries.iter().flat_map(|entry| &entry.notes);
    let offer = notes.filter(|note| note.to_string() == "Compare on the 4 shared").exactly_one().unwrap();
    let address = Address::default().follow(offer.0[0].link.as_ref().unwrap()).to_string();
    assert_mentions(&shown(&mut engine, &address), "Unverified: different producers");
    let (_, printed, _) = abreast("report", &paths, &["--compare-shared", "--format", "json"]);
    for report in [json(&mut engine, &address), serde_json::from_str(&printed).unwrap()] {
        let group = with(&report["groups"], "benchmark", "my_sums");
        assert_eq!(with(&group["runs"], "name", "strong")["score"], 0.5);
        assert_eq!(with(&group["runs"], "name", "strong (HELM)")["score"], 0.875);
        assert_eq!(group["comparisons"][0]["items"], 4);
        assert_mentions(&group["warnings"], "its exact_match stands for match");
        assert_mentions(&group["warnings"], "matched by id alone, which is unverified");
    }
}
