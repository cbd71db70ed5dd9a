//! One attempt, from its own `task.json` or from its row in `run.json`.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::setup::{self, Setup};
use crate::files::json::{Json, Object};
use crate::formats::naming;
use crate::run::details::{Criterion, Grade};
use crate::run::prices::TOKENS;
use crate::run::text::TextRef;
use crate::run::{Row, fact, measure};

pub const PASS: &str = "pass";
pub const SCORE: &str = "weighted score";
pub const SIMILARITY: &str = "reference similarity";
pub const EFFICIENCY: &str = "command efficiency";

/// Parts of an attempt's time that 0.12 records, in milliseconds.
const TIMINGS: [(&str, &str); 6] = [
    ("setup_ms", "seconds of setup"),
    ("startup_ms", "seconds of start-up"),
    ("generation_ms", "seconds of generation"),
    ("tool_ms", "seconds in tools"),
    ("teardown_ms", "seconds of teardown"),
    ("grading_ms", "seconds of grading"),
];

#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub variant: String,
    pub task: String,
    pub replicate: Option<u32>,
    pub status: String,
    pub model: String,
    pub started: Option<i64>,
    pub seconds: Option<f64>,
    pub suite: Option<String>,
    pub setup: Setup,
    /// Only a `task.json` has these.
    pub grading: Option<Grading>,
    error: String,
    tags: Vec<String>,
    scores: [Option<f64>; 3],
    tokens: [Option<f64>; 4],
    spend: Spend,
    timings: [Option<f64>; 6],
    iterations: Vec<Iteration>,
    out_of_turns: bool,
    over_expected_turns: bool,
    text: TextRef,
}

#[derive(Serialize, Deserialize)]
pub struct Grading {
    /// Each with its description.
    pub criteria: Vec<(Criterion, String)>,
    pub grades: Vec<Grade>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Spend {
    agent: Option<f64>,
    judges: Option<f64>,
    /// Only `run.json` puts a price on a simulated user.
    simulator: Option<f64>,
    simulated: bool,
    /// A turn used tokens and has no cost.
    unpriced: bool,
}

#[derive(Serialize, Deserialize)]
struct Iteration {
    /// A retry after a crash repeats the number.
    number: String,
    crashed: bool,
    seconds: Option<f64>,
    turns: Option<f64>,
    commands: Option<f64>,
    calls: Vec<(String, Option<bool>, Option<f32>)>,
}

/// Timeouts and broken budgets are failures. `ERROR` and `BUILD_FAILED` are no verdict, nor is an unknown status.
pub fn is_error(status: &str) -> bool {
    let failures = ["FAILURE", "TIMEOUT", "MAX_TURNS_EXHAUSTED", "TOKEN_BUDGET_EXCEEDED", "COST_BUDGET_EXCEEDED"];
    !["SUCCESS", "NOT_GRADED"].contains(&status) && !failures.contains(&status)
}

fn amount(value: Json) -> Option<f64> {
    value.number().filter(|number| number.is_finite() && *number >= 0.0)
}

fn sum(values: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    values.into_iter().flatten().reduce(|a, b| a + b)
}

/// Under its present name or its old one.
pub fn iterations<'a>(record: &Object<'a>) -> impl Iterator<Item = Object<'a>> + use<'a> {
    let list = if record.get("iterations").is_array() { record.get("iterations") } else { record.get("turns") };
    list.items().filter_map(Json::object)
}

/// The turns taken and those expected, if it took more. Here a turn is a command or the final reply.
pub fn overage(record: &Object, iterations: &[Object]) -> Option<(u64, u64)> {
    let stated = record.get("expected_turns_overage");
    stated.at(0).whole().zip(stated.at(1).whole()).or_else(|| {
        let limits = record.get("task_config").get("resolved").get("run_limits");
        let expected = limits.get("expected_turns").whole().filter(|&expected| expected > 0)?;
        let replied =
            iterations.iter().any(|turn| !turn.get("result_summary").get("result").display().trim().is_empty());
        let commands: usize = iterations.iter().map(|turn| turn.get("commands").items().count()).sum();
        Some((commands as u64 + u64::from(replied), expected)).filter(|&(taken, _)| taken > expected)
    })
}

/// `input` names the uncached input tokens.
fn tokens(usage: &Object, input: &str) -> [Option<f64>; 4] {
    [input, "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"].map(|key| amount(usage.get(key)))
}

fn any_tokens(tokens: [Option<f64>; 4]) -> bool {
    sum(tokens).is_some_and(|total| total > 0.0)
}

impl Iteration {
    fn read(iteration: &Object) -> Self {
        let call = |command: Json| {
            let command = command.object().unwrap_or_default();
            let succeeded = match command.get("result_status").display().as_str() {
                "success" => Some(true),
                "error" => Some(false),
                _ => None,
            };
            let seconds = amount(command.get("duration_ms")).map(|ms| (ms / 1000.0) as f32);
            (command.get("tool_name").display(), succeeded, seconds)
        };
        let calls = iteration.get("commands").items().map(call).collect_vec();
        let listed = iteration.get("commands").is_array().then_some(calls.len() as f64);
        Self {
            number: iteration.get("iteration").display(),
            crashed: iteration.get("crashed").bool() == Some(true),
            seconds: amount(iteration.get("duration_seconds")),
            turns: amount(iteration.get("assistant_turn_count")),
            commands: listed.or(amount(iteration.get("command_count"))),
            calls,
        }
    }
}

impl Attempt {
    pub fn of_row(row: &Object, text: TextRef) -> Self {
        let task = row.get("task_id").display();
        let [total, agent, judges, simulator] =
            ["total_cost_usd", "agent_cost_usd", "judge_cost_usd", "simulator_cost_usd"]
                .map(|key| amount(row.get(key)));
        Self {
            variant: row.get("variant_id").text().map_or("default".to_owned(), Into::into),
            suite: task.split_once('/').map(|(suite, _)| suite.to_owned()),
            task,
            replicate: row.get("replicate_index").whole().map(|index| index as u32),
            status: row.get("status").display(),
            model: row.get("model_used").display(),
            started: None,
            seconds: amount(row.get("duration")),
            setup: setup::of(row, row.get("installed_tools")),
            grading: None,
            error: row.get("error_message").display(),
            tags: row.get("tags").items().map(Json::display).collect(),
            scores: ["weighted_score", "reference_similarity", "commands_efficiency"].map(|key| row.get(key).number()),
            tokens: tokens(row, "input_tokens"),
            spend: Spend {
                // Before 0.12 the total is the agent's alone.
                agent: agent.or(total.filter(|_| judges.or(simulator).is_none())),
                judges,
                simulator,
                simulated: false,
                unpriced: row.get("cost_complete").bool() == Some(false),
            },
            timings: TIMINGS.map(|(key, _)| amount(row.get(key))),
            iterations: iterations(row).map(|iteration| Iteration::read(&iteration)).collect(),
            out_of_turns: row.get("max_turns_exhausted").bool() == Some(true),
            over_expected_turns: overage(row, &[]).is_some(),
            text,
        }
    }

    pub fn of_task_file(record: &Object, replicate: Option<u32>, text: TextRef) -> Self {
        let config = record.get("task_config").get("resolved").object().unwrap_or_default();
        let results = record.get("success_criteria_results").items().filter_map(Json::object).collect_vec();
        let turns = iterations(record).collect_vec();
        let usage = record.get("total_token_usage").object().unwrap_or_default();
        // Beside `uncached_input_tokens`, `input_tokens` includes the cache.
        let input = if usage.get("uncached_input_tokens").is_null() { "input_tokens" } else { "uncached_input_tokens" };
        let mut usages = turns.iter().filter_map(|turn| turn.get("token_usage").object());
        let unpriced = usages.any(|usage| any_tokens(tokens(&usage, input)) && usage.get("total_cost_usd").is_null());
        let judged = ["success_criteria_results", "post_failure_criteria_results"].map(|key| record.get(key).items());
        let similarity = results.iter().find(|result| result.get("criterion_type").display() == "reference_comparison");
        let iterations = turns.iter().map(Iteration::read).collect_vec();
        let grading = Grading {
            criteria: config.get("success_criteria").items().map(criterion).collect(),
            grades: results.iter().map(grade).collect(),
        };
        Self {
            replicate,
            status: record.get("final_status").display(),
            started: record.get("started_at").str().and_then(|date| naming::date(&date)),
            seconds: amount(record.get("duration_seconds")),
            suite: config.get("suite_id").string(),
            setup: setup::of(record, record.get("environment_info").get("installed_tools")),
            grading: Some(grading),
            tags: config.get("tags").items().map(Json::display).collect(),
            scores: [
                record.get("weighted_score").number(),
                similarity.and_then(|result| result.get("score").number()),
                record.get("commands_efficiency").number(),
            ],
            tokens: tokens(&usage, input),
            spend: Spend {
                agent: amount(usage.get("total_cost_usd")),
                judges: sum(judged
                    .into_iter()
                    .flatten()
                    .map(|result| amount(result.get("token_usage").get("total_cost_usd")))),
                simulator: None,
                simulated: record
                    .get("simulation")
                    .get("simulator_output_tokens")
                    .number()
                    .is_some_and(|count| count > 0.0),
                unpriced,
            },
            iterations,
            over_expected_turns: overage(record, &turns).is_some(),
            ..Self::of_row(&named_alike(record), text)
        }
    }

    /// Takes what only `run.json` has from this attempt's row there.
    pub fn complete(&mut self, row: &Self) {
        self.spend.simulator = row.spend.simulator;
        self.timings = std::array::from_fn(|index| self.timings[index].or(row.timings[index]));
    }

    pub fn fill(&self, mut row: Row) {
        let status = self.status.to_lowercase().replace('_', " ");
        row.text(self.text).fact(fact::OUTCOME, &status).tag("suite", self.suite.as_deref().unwrap_or_default());
        for tag in &self.tags {
            match tag.split_once(':') {
                Some((name, value)) => row.tag(name.trim(), value.trim()),
                None => row.tag(tag, "yes"),
            };
        }
        let errored = is_error(&self.status);
        if errored {
            // Its weighted score of 0 stands for no score.
            row.error(if self.error.is_empty() { &status } else { &self.error });
        } else if self.status != "NOT_GRADED" {
            row.score(PASS, f64::from(self.status == "SUCCESS")).score(SCORE, self.scores[0]);
        }
        row.score(SIMILARITY, self.scores[1]).score(EFFICIENCY, self.scores[2]);
        self.fill_spend(&mut row, errored);
        self.fill_work(&mut row);
        let notes =
            [(self.out_of_turns, "ran out of turns"), (self.over_expected_turns, "took more turns than expected")];
        row.fact(
            fact::NOTES,
            &notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| note).join(fact::NOTE_SEPARATOR),
        );
    }

    fn fill_spend(&self, row: &mut Row, errored: bool) {
        let Spend { agent, judges, simulator, simulated, unpriced } = self.spend;
        for (name, count) in TOKENS.into_iter().zip(self.tokens) {
            row.measure(name, count);
        }
        // An error before the agent's first reply costs nothing.
        let agent = agent.or((errored && !any_tokens(self.tokens) && !unpriced).then_some(0.0));
        row.measure(measure::COST, sum([agent, judges, simulator]))
            .measure(measure::GRADING_COST, sum([judges, simulator]));
        // A timeout loses the usage of the turn that it cuts off.
        if self.status == "TIMEOUT" || (simulated && simulator.is_none()) {
            row.fact(fact::SHORT, fact::SHORT_OF_USAGE);
        } else if unpriced || agent.is_none() {
            row.fact(fact::SHORT, fact::SHORT_OF_COST);
        }
    }

    fn fill_work(&self, row: &mut Row) {
        row.measure(measure::SECONDS, self.seconds.filter(|&seconds| seconds > 0.0));
        let total = |pick: fn(&Iteration) -> Option<f64>| sum(self.iterations.iter().map(pick));
        row.measure(measure::TURNS, total(|iteration| iteration.turns));
        row.measure(measure::TOOL_CALLS, total(|iteration| iteration.commands));
        let (count, working) = (self.iterations.len() as f64, total(|iteration| iteration.seconds));
        row.measure(measure::ITERATIONS, count).measure("seconds of agent work", working);
        row.measure("seconds an iteration", working.map(|seconds| seconds / count));
        for ((_, name), milliseconds) in TIMINGS.iter().zip(self.timings) {
            row.measure(name, milliseconds.map(|milliseconds| milliseconds / 1000.0));
        }
        let mut crashes = [0.0; 2];
        for tries in self.iterations.chunk_by(|a, b| a.number == b.number) {
            let crashed = tries.iter().filter(|iteration| iteration.crashed).count();
            crashes[usize::from(crashed == tries.len())] += crashed as f64;
        }
        for (name, count) in [measure::RECOVERED_CRASHES, measure::TERMINAL_CRASHES].into_iter().zip(crashes) {
            row.measure(name, Some(count).filter(|&count| count > 0.0));
        }
        for (index, iteration) in self.iterations.iter().enumerate() {
            for (tool, succeeded, seconds) in &iteration.calls {
                row.call_in(index as u16, tool, *succeeded, *seconds);
            }
        }
    }
}

/// The fields that a `task.json` and a row name alike, which spares reading the large ones twice.
fn named_alike<'a>(record: &Object<'a>) -> Object<'a> {
    let alike =
        ["task_id", "variant_id", "model_used", "error_message", "max_turns_exhausted", "setup_ms", "grading_ms"];
    Object(record.0.iter().filter(|(name, _)| alike.contains(&&**name)).cloned().collect())
}

fn criterion(declared: Json) -> (Criterion, String) {
    let thresholds = declared.get("suite_thresholds").fields();
    // A minimum that is no number can never be reached.
    let thresholds = thresholds.map(|(name, least)| (name.into_owned(), least.number().unwrap_or(f64::INFINITY)));
    (
        Criterion { kind: declared.get("type").display(), thresholds: thresholds.collect() },
        declared.get("description").display(),
    )
}

fn grade(result: &Object) -> Grade {
    Grade {
        score: result.get("score").number().filter(|score| score.is_finite()).unwrap_or(0.0),
        broken: !result.get("error").is_null(),
        labels: result.get("expected_label").string().zip(result.get("observed_label").string()),
    }
}
