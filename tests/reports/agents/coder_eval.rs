//! Every deterministic figure of coder-eval's reports, recomputed from `run.json` and the `task.json` files.

use std::path::PathBuf;

use abreast::analysis::attempts::{self, Ending, Tally};
use abreast::analysis::comparison::Duel;
use abreast::analysis::cost::{Meter, Quantity, Trials};
use abreast::analysis::{Study, detail, suites, tools};
use abreast::run::{fact, measure};
use serde_json::json;

use super::*;

const RUNS: [&str; 5] = [
    "0.8.2-experiment",
    "0.12.16-experiment",
    "0.8.2-all-errors-suite",
    "0.12.16-all-errors-suite",
    "0.12.16-ungraded",
];
const SCORE: &str = "weighted score";

/// With the producer's treatment of errors in its mean scores: as 0.
fn each_run(mut check: impl FnMut(&Study, PathBuf)) {
    let home = corpus("coder-eval").unwrap_or_else(|| fixture("coder-eval"));
    for name in RUNS {
        println!("{name}");
        let path = [home.join(name), home.join(format!("{name}.zip"))].into_iter().find(|path| path.exists()).unwrap();
        let (mut engine, address) = (engine(&[path]), Address::parse("metric=weighted+score&errors=worst"));
        let inputs = engine.inputs(&address);
        assert_eq!((inputs.studies.lineup.groups.len(), &inputs.files.problems[..]), (1, &[][..]));
        check(inputs.studies.of_group(0), home.join("expected").join(name));
    }
}

fn variant(study: &Study, member: usize) -> &str {
    &study.group.run(member).about.system
}

/// A report in Markdown.
struct Printed(String);

impl Printed {
    /// What follows `**label**:`.
    fn after(&self, label: &str) -> Option<&str> {
        Some(self.0.split_once(&format!("**{label}**:"))?.1.lines().next()?.trim())
    }

    /// The numbers there must be these, to the digits printed. Says whether the line is there.
    #[track_caller]
    fn holds(&self, label: &str, ours: &[f64]) -> bool {
        let Some(line) = self.after(label) else { return false };
        let line = line.replace(',', "");
        let printed: Vec<&str> = line
            .split(|letter: char| !letter.is_ascii_digit() && letter != '.')
            .filter(|word| !word.is_empty())
            .collect();
        for (index, ours) in ours.iter().enumerate() {
            assert!(rounds_to(*ours, printed[index]), "{label}: {ours} for {line}");
        }
        true
    }

    /// The rows of the table under a heading, by column.
    fn table(&self, heading: &str) -> Vec<std::collections::HashMap<&str, &str>> {
        let Some((_, rest)) = self.0.split_once(&format!("## {heading}\n")) else { return Vec::new() };
        let lines = rest.lines().skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|'));
        let rows: Vec<Vec<&str>> =
            lines.map(|line| line.trim_matches('|').split('|').map(str::trim).collect()).collect();
        rows[2..].iter().map(|row| rows[0].iter().copied().zip(row.iter().copied()).collect()).collect()
    }
}

fn rounds_to(ours: f64, printed: &str) -> bool {
    let decimals = printed.split_once('.').map_or(0, |(_, digits)| digits.len());
    printed.parse().is_ok_and(|printed: f64| (ours - printed).abs() <= 0.5001 / 10f64.powi(decimals as i32))
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The totals of tokens, cost and commands, which the run's report and each variant's have alike.
fn check_totals(study: &Study, members: &[usize], printed: &Printed) {
    let spendings: Vec<_> = members.iter().map(|&member| Meter::new(study, member, Trials::All).spending()).collect();
    let [input, output, written, read] =
        [0, 1, 2, 3].map(|kind| spendings.iter().filter_map(|spending| spending.tokens[kind]).sum::<f64>());
    let (tokens, known) =
        (input + output + written + read, spendings.iter().map(|spending| spending.trials_with_tokens).sum::<usize>());
    let usage = Printed(printed.0.split_once("## Token Usage").unwrap().1.to_owned());
    assert!(usage.holds("Total Tokens", &[tokens, input, output]) && usage.holds("Cache Tokens", &[written, read]));
    assert!(usage.holds("Avg Tokens/Task", &[(tokens / known as f64).floor()]));
    assert!(usage.holds("Total Cost", &[spendings.iter().filter_map(|spending| spending.total).sum()]));
    let gaps: usize = spendings.iter().map(|spending| spending.missing + spending.short).sum();
    if printed.after("coder_eval") == Some("0.12.16") {
        let marked = usage
            .after("Total Cost")
            .unwrap()
            .split_once("floor — ")
            .map_or("0", |(_, rest)| rest.split(' ').next().unwrap());
        assert_eq!(gaps.to_string(), marked);
    }
    let used = tools::of(study, members);
    assert!(
        usage.holds("Total Commands", &[used.all.calls as f64])
            && usage.holds("Success Rate", &[used.all.succeeded as f64])
    );
    assert!(usage.holds("Average Command Time", &[used.all.mean_seconds().unwrap() * 1000.0]));
    assert!(usage.holds("Total Command Time", &[used.all.seconds.unwrap()]));
    let by_tool = usage.table("Commands by Tool");
    assert_eq!(by_tool.len(), used.by_tool.len());
    for (tool, calls) in &used.by_tool {
        assert!(by_tool.iter().any(|row| row["Tool"] == tool && row["Count"] == calls.calls.to_string()), "{tool}");
    }
    let slowest = usage.table("Slowest Commands");
    assert_eq!(slowest.len(), used.slowest.len());
    for (ours, row) in used.slowest.iter().zip(slowest) {
        assert!(
            ours.tool == row["Tool"] && rounds_to(ours.seconds * 1000.0, row["Duration"].trim_end_matches("ms")),
            "{ours:?}"
        );
    }
    let sequences: Vec<String> = used.commonest.0.iter().map(|tools| format!("`{}`", tools.join(" → "))).collect();
    assert!(
        usage
            .after("Most Common Pattern")
            .map_or(sequences.is_empty(), |pattern| sequences.iter().any(|ours| ours == pattern)),
        "{sequences:?}"
    );
}

#[test]
fn the_run_report_matches() {
    each_run(|study, expected| {
        let printed = Printed(std::fs::read_to_string(expected.join("run.md")).unwrap());
        let members: Vec<usize> = study.members().collect();
        check_totals(study, &members, &printed);
        let trials = || {
            members.iter().flat_map(|&member| study.trials(member).map(move |(_, row)| (study.group.run(member), row)))
        };
        let all = Tally::of(trials().map(|(run, row)| Ending::of(run, row)));
        let counts =
            [("Total Tasks", all.total()), ("Succeeded", all.passed), ("Failed", all.failed), ("Errors", all.errored)];
        assert!(counts.iter().all(|&(label, count)| printed.holds(label, &[count as f64])));
        assert_eq!(printed.holds("Not Graded", &[all.ungraded as f64]), all.ungraded > 0);
        let summary = Printed(printed.0.split_once("## Task Details").unwrap().0.to_owned());
        let share = |part: usize, of: usize| [100.0 * part as f64 / of as f64];
        if all.graded() > 0 {
            assert!(
                summary.holds("Success Rate", &share(all.passed, all.finished()))
                    || summary.holds("Pass Rate", &share(all.passed, all.graded()))
            );
            summary.holds("Error Share", &share(all.errored, all.graded()));
            let scores: Vec<f64> = trials().map(|(run, row)| run.rows.score(SCORE, row).unwrap_or(0.0)).collect();
            assert!(summary.holds("Avg Reliability Score", &[mean(&scores)]));
        }
        let measured = |name| trials().filter_map(|(run, row)| run.rows.measure(name, row)).collect::<Vec<f64>>();
        let latency = [mean(&measured(measure::SECONDS))];
        assert!(summary.holds("Avg Generation Latency", &latency) || summary.holds("Avg End-to-end Latency", &latency));
        summary.holds("Avg Agent Wall", &[mean(&measured("seconds of agent work"))]);
        assert!(summary.holds("Total Assistant Turns", &[measured(measure::TURNS).iter().sum()]));
        let similar: Vec<f64> = trials().filter_map(|(run, row)| run.rows.score("reference similarity", row)).collect();
        assert_eq!(summary.holds("Avg Ground Truth Similarity", &[mean(&similar)]), !similar.is_empty());
        for (theirs, ours) in
            [("expected_turns exceeded", "took more turns than expected"), ("max_turns exhausted", "ran out of turns")]
        {
            let noted = members.iter().filter_map(|&member| attempts::of(study, member).notes.get(ours).copied());
            assert_eq!(noted.sum::<usize>(), printed.0.matches(theirs).count(), "{theirs}");
        }
        check_rows(study, &printed);
    });
}

/// The report names no variant or replicate, so each of its rows must be that of another attempt at its task.
fn check_rows(study: &Study, printed: &Printed) {
    for heading in ["Task Details", "Generation Metrics", "Token Usage"] {
        let mut left: Vec<_> = study
            .members()
            .flat_map(|member| study.trials(member).map(move |(item, row)| (member, item, row)))
            .collect();
        for line in printed.table(heading) {
            let fits = |&(member, item, row): &(usize, usize, usize)| {
                let (rows, meter) = (&study.group.run(member).rows, Meter::new(study, member, Trials::All));
                let agrees = |(&column, &cell): (&&str, &&str)| {
                    let ours = match column {
                        "Task ID" => return cell == study.group.key(item),
                        "Status" => {
                            return Some(cell.to_lowercase().replace('_', " ").as_str())
                                == rows.fact(fact::OUTCOME, row);
                        }
                        "Reliability Score" => rows.score(SCORE, row),
                        "Latency" | "Latency (end-to-end)" | "Total Latency" | "Total Latency (end-to-end)" => {
                            rows.measure(measure::SECONDS, row)
                        }
                        "Similarity" => rows.score("reference similarity", row),
                        "Cmd Efficiency" => rows.score("command efficiency", row).map(|share| share * 100.0),
                        "Turns" => rows.measure(measure::ITERATIONS, row),
                        "Asst Turns" => rows.measure(measure::TURNS, row),
                        "Avg Turn Latency" => rows.measure("seconds an iteration", row),
                        "Input (uncached)" => rows.measure(measure::INPUT_TOKENS, row),
                        "Output" => rows.measure(measure::OUTPUT_TOKENS, row),
                        "Cache Write" => rows.measure(measure::CACHE_WRITE_TOKENS, row),
                        "Cache Read" => rows.measure(measure::CACHE_READ_TOKENS, row),
                        "Total" => meter.of_trial(Quantity::Tokens, row),
                        "Cost" => meter.cost(row).map(|cost| cost.dollars),
                        _ => return true,
                    };
                    let number = cell.split(['s', '%']).next().unwrap().replace([',', '$'], "");
                    // It prints 0 for some of what is unknown.
                    ours.map_or(cell == "N/A" || rounds_to(0.0, &number), |ours| rounds_to(ours, &number))
                };
                line.iter().all(agrees)
            };
            left.remove(left.iter().position(fits).unwrap_or_else(|| panic!("{heading}: {line:?}")));
        }
        assert!(heading == "Token Usage" || left.is_empty(), "{heading}");
    }
}

#[test]
fn the_experiment_and_its_variants_match() {
    each_run(|study, expected| {
        let (experiment, figures) =
            (read_json(&expected.join("experiment.json")), read_json(&expected.join("figures.json")));
        for member in study.members() {
            let (name, rows) = (variant(study, member), &study.group.run(member).rows);
            check_totals(
                study,
                &[member],
                &Printed(std::fs::read_to_string(expected.join(name).join("variant.md")).unwrap()),
            );
            let (theirs, ours) =
                (read_json(&expected.join(name).join("variant.json")), attempts::of(study, member).items);
            let counts = ["tasks_run", "tasks_succeeded", "tasks_failed", "tasks_error"].map(|key| &theirs[key]);
            assert_eq!(json!([ours.total(), ours.passed, ours.failed, ours.errored]), json!(counts));
            if ours.graded() == 0 {
                continue;
            }
            same(study.whole_scores[member], &theirs["average_score"]);
            for task in list(&experiment["task_summaries"]) {
                let (id, result) =
                    (task["task_id"].as_str().unwrap(), with(&task["variant_results"], "variant_id", name));
                let trials = || study.group.trials(member, study.group.item_at(id).unwrap());
                same(study.value(member, study.group.item_at(id).unwrap()), &result["weighted_score"]);
                let scores: Vec<f64> = trials().map(|row| rows.score(SCORE, row).unwrap_or(0.0)).collect();
                let listed =
                    list(&experiment["per_replicate_scores"][name][id]).iter().map(|score| score.as_f64().unwrap());
                assert_eq!(scores, listed.collect::<Vec<_>>());
                let meter = Meter::new(study, member, Trials::All);
                same(
                    trials().filter_map(|row| meter.of_trial(Quantity::Tokens, row)).reduce(|a, b| a + b),
                    &result["total_tokens"],
                );
                let finished = trials().filter(|&row| rows.error(row).is_none());
                same(
                    Some(finished.filter_map(|row| meter.of_trial(Quantity::Seconds, row)).sum()),
                    &result["duration_seconds"],
                );
            }
        }
        let all = || study.members().map(|member| attempts::of(study, member));
        let crashes =
            [all().map(|own| own.recovered_crashes).sum::<usize>(), all().map(|own| own.terminal_crashes).sum()];
        assert_eq!(
            json!(crashes),
            json!([figures["crashed_partials"]["recovered"], figures["crashed_partials"]["terminal"]])
        );
        let calls = &tools::of(study, &study.members().collect::<Vec<_>>()).all;
        same(calls.success_rate().map(|rate| rate * 100.0), &figures["command_statistics"]["success_rate"]);
        if study.members().len() == 2 {
            let duel = Duel { study, baseline: 1, candidate: 0 };
            let (ours, scipy) = (detail::other_tests(duel).paired_t.unwrap(), &figures["scipy_cross_check"]);
            same(Some(ours.p), &scipy["paired_t_p"]);
            same(Some(ours.interval.0), &scipy["paired_t_95"][0]);
            same(Some(ours.interval.1), &scipy["paired_t_95"][1]);
            let paired = duel.contrast(&study.items, abreast::analysis::comparison::Effort::Interval).shown;
            let wins = |name| {
                list(&experiment["task_summaries"])
                    .iter()
                    .filter(|task| task["best_variant"] == name && task["is_tie"] == false)
                    .count()
            };
            assert_eq!((paired.better, paired.worse), (wins("baseline"), wins("candidate")));
        }
    });
}

#[test]
fn suites_match() {
    let mut checked = 0;
    each_run(|study, expected| {
        for member in study.members() {
            for (index, ours) in suites::of(study, member).iter().enumerate() {
                let theirs = read_json(&expected.join(variant(study, member)).join(&ours.name).join("suite.json"));
                let counts =
                    ["rows_total", "rows_passed", "rows_failed", "rows_error", "passed"].map(|key| &theirs[key]);
                assert_eq!(
                    json!([ours.rows.total(), ours.rows.passed, ours.rows.failed, ours.rows.errored, ours.passed]),
                    json!(counts)
                );
                same(Some(ours.rows.passed as f64 / ours.rows.graded() as f64), &theirs["pass_rate"]);
                same(ours.score, &theirs["average_weighted_score"]);
                assert_eq!(ours.criteria.len(), list(&theirs["criterion_aggregates"]).len());
                ours.criteria
                    .iter()
                    .zip(list(&theirs["criterion_aggregates"]))
                    .for_each(|(ours, theirs)| check_criterion(ours, theirs));
                for kind in list(&theirs["criterion_stats"]) {
                    let ours = ours.criteria.iter().find(|criterion| kind["criterion_type"] == criterion.kind).unwrap();
                    same(Some(ours.metrics["mean"]), &kind["average_score"]);
                    assert_eq!(kind["error_count"], ours.broken);
                }
                let run = study.group.run(member);
                let failed = run.about.details.suites[index]
                    .trials
                    .iter()
                    .filter(|trial| Ending::of(run, trial.row) != Ending::Passed);
                assert_eq!(failed.count(), list(&theirs["failed_samples"]).len());
                list(&theirs["failed_samples"]).iter().for_each(|sample| check_sample(study, member, sample));
                checked += 1;
            }
        }
    });
    assert_eq!(checked, 6);
}

fn check_criterion(ours: &suites::Aggregate, theirs: &Value) {
    assert_eq!(json!([ours.kind, ours.excluded]), json!([theirs["criterion_type"], theirs["rows_excluded"]]));
    assert_eq!(ours.metrics.len(), theirs["metrics"].as_object().unwrap().len());
    ours.metrics.iter().for_each(|(name, &value)| same(Some(value), &theirs["metrics"][name]));
    assert_eq!(ours.checks.len(), list(&theirs["threshold_checks"]).len());
    for (ours, theirs) in ours.checks.iter().zip(list(&theirs["threshold_checks"])) {
        assert_eq!(json!([ours.metric, ours.passed]), json!([theirs["metric"], theirs["passed"]]));
        same(Some(ours.minimum), &theirs["min_value"]);
        same(ours.value, &theirs["actual_value"]);
    }
    let Some(found) = &ours.classification else { return assert!(theirs["details"]["confusion"].is_null()) };
    let cells = found.confusion.iter().flat_map(|(expected, row)| {
        row.iter().map(move |(observed, count)| json!({ "expected": expected, "observed": observed, "count": count }))
    });
    assert_eq!(cells.collect::<Vec<_>>(), list(&theirs["details"]["confusion"]));
    for label in &found.labels {
        assert_eq!(with(&theirs["details"]["per_label"], "label", &label.label)["support"], label.support);
    }
}

fn check_sample(study: &Study, member: usize, sample: &Value) {
    let (run, item) = (study.group.run(member), study.group.item_at(sample["task_id"].as_str().unwrap()).unwrap());
    let row = study.group.trials(member, item).find(|&row| sample["replicate_index"] == run.rows.trial(row)).unwrap();
    assert_eq!(json!(run.rows.error(row)), sample["error_message"]);
    let mut reasons = Vec::new();
    study.memo.text.read(run, &[row], &mut |_, text| reasons.extend(text.failures.into_iter().map(|(_, why)| why)));
    assert_eq!(json!(reasons), sample["failure_reasons"]);
}
