//! Every deterministic figure of simt's reports. Its intervals come from another method, and are not compared.

use std::path::{Path, PathBuf};

use abreast::analysis::attempts::{absences, metric_means};
use abreast::analysis::comparison::Duel;
use abreast::analysis::cost::{self, Meter, Origin, Quantity, Spending, Trials};
use abreast::analysis::{Study, detail, standings};
use abreast::groups::Entry;
use abreast::run::details::Absent;
use serde_json::json;

use super::*;

const PROJECTS: [&str; 4] = ["main", "labels", "legacy-v1", "verdicts"];

fn home() -> PathBuf {
    corpus("simt").unwrap_or_else(|| fixture("simt"))
}

/// Each report of the present version, with an engine that has read the same files.
fn each_report(mut check: impl FnMut(&mut Engine, &Value, &str)) {
    for project in PROJECTS {
        let root = home().join(project);
        let mut priced = engine(&[&root]);
        for entry in std::fs::read_dir(home().join("expected").join(project)).unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_name().unwrap().to_str().unwrap();
            if !name.ends_with(".json") || name.starts_with("simt-0.6.2") || read_json(&path)["report"].is_null() {
                continue;
            }
            println!("{project}/{name}");
            let report = &read_json(&path)["report"];
            if name == "no-prices.json" {
                check(&mut engine(&[root.join(".simt/local/bench/runs")]), report, name);
            } else {
                check(&mut priced, report, name);
            }
        }
    }
}

fn is_arm(entry: &Entry, arm: &Value) -> bool {
    let (about, harness) = (&entry.run.about, arm["harness"].as_str().unwrap());
    arm["arm"] == about.name.as_deref().unwrap()
        && about.protocol[0].value == if harness.is_empty() { "unnamed" } else { harness }
}

fn with_arm(engine: &mut Engine, address: &str, arm: &Value, check: impl FnOnce(&Study, usize)) {
    let address = Address::parse(address);
    let studies = engine.inputs(&address).studies;
    let found = studies
        .on(None)
        .find_map(|study| Some((study, study.group.members.iter().position(|entry| is_arm(entry, arm))?)));
    match found {
        Some((study, member)) => check(study, member),
        None => assert_eq!(arm["harness"], "gold"),
    }
}

/// simt prices a record without usage at $0, where it is unknown. `simt_faults` tests these two arms.
fn lacks_usage(arm: &Value) -> bool {
    arm["harness"] == "" || (arm["harness"] == "claude" && arm["arm"] == "brief")
}

fn whole(spending: &Spending, amount: Option<f64>) -> Option<f64> {
    amount.filter(|_| !spending.is_partial())
}

fn check_arm(study: &Study, member: usize, arm: &Value) {
    let meter = Meter::new(study, member, Trials::Finished);
    let spending = meter.spending();
    assert_eq!(
        json!([standings::standing(study, member).items, spending.trials()]),
        json!([arm["tasks"], arm["runs"]]),
        "{arm}"
    );
    same(standings::score(study, member), &arm["R"]);
    same(metric_means(study, member, "Q")[0], &arm["Q"]);
    if lacks_usage(arm) {
        return;
    }
    same(whole(&spending, spending.per_item), &arm["C"]);
    same(whole(&spending, spending.per_success()), &arm["CPI"]);
    if !arm["turns"].is_null() {
        same(meter.level(Quantity::Turns).map(|level| level.mean), &arm["turns"]);
        same(meter.level(Quantity::ToolCalls).map(|level| level.mean), &arm["toolCalls"]);
        same(spending.cache_hit, &arm["cacheHitRatio"]);
    }
}

#[test]
fn arms_and_strata_match() {
    let mut checked = 0;
    each_report(|engine, report, _| {
        for arm in list(&report["arms"]).iter().chain(list(&report["strata"])) {
            let stratum = arm["stratum"].as_str().map(|stratum| format!("filter.tag.stratum={stratum}"));
            with_arm(engine, &stratum.unwrap_or_default(), arm, |study, member| check_arm(study, member, arm));
            checked += 1;
        }
    });
    assert!(checked > 200, "{checked}");
}

#[test]
fn each_attempt_matches() {
    for project in PROJECTS {
        let mut engine = engine(&[home().join(project)]);
        for line in std::fs::read_to_string(home().join("expected").join(project).join("rows.jsonl")).unwrap().lines() {
            let attempt: Value = serde_json::from_str(line).unwrap();
            with_arm(&mut engine, "", &attempt, |study, member| {
                let (rows, item) =
                    (&study.group.run(member).rows, study.group.item_at(attempt["task"].as_str().unwrap()).unwrap());
                let row = study.group.trials(member, item).find(|&row| attempt["rep"] == rows.trial(row) + 1).unwrap();
                same(rows.score("R", row), &attempt["R"]);
                same(rows.score("Q", row), &attempt["Q"]);
                let cost = Meter::new(study, member, Trials::All).cost(row);
                if lacks_usage(&attempt) && attempt["C"] == 0 {
                    return assert_eq!(cost, None);
                }
                same(cost.map(|cost| cost.dollars), &attempt["C"]);
                let origin =
                    cost.map_or("missing", |cost| if cost.origin == Origin::Priced { "priced" } else { "reported" });
                assert_eq!(attempt["costSource"], origin);
            });
        }
    }
}

#[test]
fn comparisons_match() {
    let mut checked = 0;
    each_report(|engine, report, name| {
        let expected = &report["comparison"];
        // With no shared task there is nothing to compare, which `simt_faults` tests.
        if expected.is_null() || expected["pairedTasks"] == 0 {
            return;
        }
        let arms = ["baseline", "candidate"].map(|role| with(&report["arms"], "arm", expected[role].as_str().unwrap()));
        let lineup = engine.inputs(&Address::default()).studies.lineup.clone();
        let others = lineup.entries().filter(|entry| !arms.iter().any(|arm| is_arm(entry, arm)));
        let alone =
            others.fold(Link::to("shared", "1"), |link, entry| link.set(format!("removed.{}", entry.id()), "1"));
        let address = Address::default().follow(&alone);
        let study = engine.inputs(&address).studies.of_group(0);
        let [baseline, candidate] =
            arms.map(|arm| study.group.members.iter().position(|entry| is_arm(entry, arm)).unwrap());
        let duel = Duel { study, baseline, candidate };
        check_usage(duel, expected, name);
        let paired = duel.contrast(&study.items, abreast::analysis::comparison::Effort::Interval).shown;
        let signs = &expected["rTest"];
        assert_eq!(
            json!([paired.items, paired.better, paired.worse, paired.same]),
            json!([signs["n"], signs["plus"], signs["minus"], signs["zero"]])
        );
        same(paired.difference, &expected["deltas"]["R"]);
        same(Some(detail::other_tests(duel).sign.p), &signs["pValue"]);
        let names = [baseline, candidate].map(|member| study.name(member).to_owned());
        let by_quality = alone.set("metric", "Q").set("baseline", &names[0]).set("candidate", &names[1]);
        let ours = json(engine, &Address::default().follow(&by_quality).to_string());
        same(ours["groups"][0]["comparisons"][0]["difference"].as_f64(), &expected["deltas"]["Q"]);
        checked += 1;
    });
    assert!(checked >= 15, "{checked}");
}

fn check_usage(duel: Duel, expected: &Value, name: &str) {
    let (usage, deltas) = (cost::paired(duel, Trials::Finished), &expected["deltas"]);
    let ratio = |quantity| usage.ratios.iter().find(|ratio| ratio.quantity == quantity);
    let gap =
        |quantity| ratio(quantity).filter(|ratio| ratio.unknown.is_empty()).map(|ratio| ratio.means.1 - ratio.means.0);
    assert_eq!(expected["pairedTasks"], usage.items);
    for (quantity, key) in [(Quantity::Dollars, "C"), (Quantity::Turns, "turns"), (Quantity::ToolCalls, "toolCalls")] {
        same(gap(quantity), &deltas[key]);
    }
    let [before, after] = &usage.spending;
    let per_success = whole(before, before.per_success()).zip(whole(after, after.per_success()));
    same(per_success.map(|(before, after)| after - before), &deltas["CPI"]);
    same(per_success.map(|(before, after)| after / before), &deltas["cpiRatio"]);
    same(after.cache_hit.zip(before.cache_hit).map(|(after, before)| after - before), &deltas["cacheHitRatio"]);
    let (dollars, wilcoxon) = (ratio(Quantity::Dollars).unwrap(), &expected["wilcoxon"]);
    assert_eq!(wilcoxon["n"], dollars.items, "{name}");
    let Some(ours) = dollars.wilcoxon else { return assert_eq!(wilcoxon["nonZero"], 0) };
    assert_eq!(wilcoxon["nonZero"], ours.non_zero);
    same(Some(ours.statistic), &wilcoxon["statistic"]);
    // Above 20 differences simt takes the normal curve, to within 1.5e-7 in each tail.
    let p = if ours.non_zero > 20 { ours.p_normal } else { ours.p_exact.unwrap() };
    assert_close(&wilcoxon["pValue"], p, 3e-7);
}

#[test]
fn errored_planned_and_corrupt_records_are_counted_apart() {
    let (mut engine, expected) = (engine(&[home().join("main")]), read_json(&home().join("expected/main/all.json")));
    let (ours, expected) = (json(&mut engine, ""), &expected["report"]);
    let runs = list(&ours["groups"]).iter().flat_map(|group| list(&group["runs"]));
    assert_eq!(expected["excluded"], runs.map(|run| run["errors"].as_u64().unwrap()).sum::<u64>());
    for error in list(&expected["exclusions"]) {
        with_arm(&mut engine, "", error, |study, member| {
            let (rows, item) =
                (&study.group.run(member).rows, study.group.item_at(error["task"].as_str().unwrap()).unwrap());
            let row = study.group.trials(member, item).find(|&row| error["rep"] == rows.trial(row) + 1).unwrap();
            assert_eq!(error["error"], rows.error(row).unwrap());
        });
    }
    let address = Address::default();
    let studies = engine.inputs(&address).studies;
    let all =
        || studies.on(None).flat_map(|study| study.members().flat_map(move |member| absences(study, member).to_vec()));
    assert_eq!(expected["notRun"], all().filter(|absence| absence.cause == Absent::Planned).count());
    let corrupt: Vec<String> =
        all().filter(|absence| absence.cause == Absent::Corrupt).map(|absence| absence.key).collect();
    assert_eq!(corrupt, ["cd424e42a8", "aa36434ef2"]);
    assert_eq!(list(&ours["problems"]).len(), 2);
    for (problem, warning) in list(&ours["problems"]).iter().zip(list(&expected["warnings"])) {
        assert_mentions(warning, problem["path"].as_str().unwrap().strip_prefix("main/").unwrap());
    }
}

#[test]
fn the_project_the_bench_folder_and_the_runs_folder_give_the_same_scores() {
    let scores = |path: &Path| {
        let report = report(&[path], "");
        let runs = list(&report["groups"]).iter().flat_map(|group| list(&group["runs"]));
        (
            runs.map(|run| json!([run["name"], run["score"], run["errors"]])).collect::<Vec<_>>(),
            list(&report["problems"]).len(),
        )
    };
    let scratch = Scratch::new();
    for project in ["main", "labels"] {
        let (root, bench) = (fixture("simt").join(project), ".simt/local/bench");
        for path in [root.join(bench), root.join(bench).join("runs"), scratch.zip(&root, "bench.zip")] {
            assert_eq!(scores(&path), scores(&root), "{path:?}");
        }
    }
}
