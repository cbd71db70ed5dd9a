//! A column as a run: its name, and promptfoo's own figures for it.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::reading::Eval;
use super::rows::{PASS, SCORE, named_metric};
use crate::files::json::{Json, Object, fingerprint};
use crate::formats::naming::brief_hash;
use crate::order::InOrder;
use crate::run::{About, Aggregate, Metric, Rows, Run, Setting};

/// A longer label is the prompt itself.
const LONGEST_LABEL: usize = 40;

#[derive(Serialize, Deserialize)]
pub struct Column {
    /// `promptIdx`, which old files lack.
    index: Option<u64>,
    provider_id: String,
    /// The label, or else the id.
    provider: String,
    /// Fit to be shown.
    prompt: String,
}

impl Column {
    pub fn of(record: &Object) -> Self {
        let (provider, prompt) = (record.get("provider"), record.get("prompt"));
        let provider_id = provider.get("id").display();
        Self {
            index: record.get("promptIdx").whole(),
            provider: provider.get("label").string().filter(|label| !label.is_empty()).unwrap_or(provider_id.clone()),
            provider_id,
            prompt: prompt_name(&prompt.get("label").display(), prompt.get("label") == prompt.get("raw")),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.index == other.index
            && (self.index.is_some() || (&self.provider, &self.prompt) == (&other.provider, &other.prompt))
    }
}

/// A prompt that was given no label is labelled with its text, after the path of its file if it has one.
fn prompt_name(label: &str, is_text: bool) -> String {
    let hashed = brief_hash(fingerprint(label.as_bytes()));
    let (start, text) = label.split_once(": ").unwrap_or((label, ""));
    let file = start.rsplit(['/', '\\']).next().filter(|name| name.contains('.') && !name.contains([' ', '{']));
    match file.filter(|name| !is_text && name.len() <= LONGEST_LABEL && !name.ends_with('.')) {
        Some(file) if text.is_empty() => file.to_owned(),
        // One file can hold several prompts.
        Some(file) => format!("{file} {hashed}"),
        None if is_text || label.len() > LONGEST_LABEL || label.contains(['{', '\n']) => format!("prompt {hashed}"),
        None => label.to_owned(),
    }
}

/// A provider can be an address with a key in it, a command line or the path of a script.
fn provider_name(id: &str) -> String {
    let (kind, rest) = id.split_once(':').unwrap_or(("", id));
    let is_path =
        rest.starts_with(['/', '.', '~']) || rest.contains('\\') || ["python", "golang", "ruby"].contains(&kind);
    if kind == "exec" || (kind != "file" && id.contains("://")) {
        format!("{kind} {}", brief_hash(fingerprint(id.as_bytes())))
    } else if is_path || rest.contains(":/") {
        rest.rsplit(['/', '\\']).take(1).collect()
    } else {
        id.to_owned()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Totals {
    rows: Option<f64>,
    /// By metric.
    figures: Vec<(String, f64)>,
    /// Formulas over the named totals, which have no value in a row.
    derived: Vec<(String, f64)>,
}

impl Totals {
    /// Errors count in the denominator, as they do on promptfoo's command line.
    pub fn read(metrics: Json) -> Self {
        let counts = ["testPassCount", "testFailCount", "testErrorCount"].map(|name| metrics.get(name).number());
        let rows = counts.into_iter().flatten().reduce(|a, b| a + b);
        let mean = |name: &str, sum: Option<f64>| Some((name.to_owned(), sum? / rows?));
        let figures = [mean(PASS, counts[0]), mean(SCORE, metrics.get("score").number())];
        let mut totals = Self { rows, figures: figures.into_iter().flatten().collect(), derived: Vec::new() };
        for (name, sum) in metrics.get("namedScores").fields() {
            let Some(sum) = sum.number() else { continue };
            match ["namedScoreWeights", "namedScoresCount"].iter().find_map(|all| metrics.get(all).get(&name).number())
            {
                Some(weight) => totals.figures.push((named_metric(&name), sum / weight)),
                None => totals.derived.push((named_metric(&name), sum)),
            }
        }
        totals.figures.retain(|(_, figure)| figure.is_finite());
        totals
    }
}

pub fn runs(eval: &Eval, benchmark: &str, warnings: &[String]) -> Vec<Run> {
    let (table, header) = (&eval.table, &eval.header);
    let has_one_prompt = table.columns.iter().map(|column| &column.prompt).all_equal();
    let name = |column: &Column| {
        let provider = provider_name(&column.provider);
        if has_one_prompt { provider } else { format!("{provider} · {}", column.prompt) }
    };
    let namesakes = table.columns.iter().counts_by(name);
    let mut rows_by_column = (0..table.marks.len()).into_group_map_by(|&row| table.marks[row].column);
    let run = |(place, column): (usize, &Column)| {
        let own = rows_by_column.remove(&place).unwrap_or_default();
        let number = column.index.unwrap_or(place as u64).saturating_add(1);
        let name = if namesakes[&name(column)] > 1 { format!("{} #{number}", name(column)) } else { name(column) };
        let mut about = About {
            path: eval.path.clone(),
            system: name.clone(),
            name: Some(name),
            model: Some(provider_name(&column.provider_id)),
            benchmark: benchmark.to_owned(),
            date: header.date,
            fingerprint: own.iter().fold(0, |sum: u64, &row| sum.wrapping_add(table.marks[row].id)),
            prompt_is_treatment: true,
            warnings: warnings.to_vec(),
            ..About::default()
        };
        let prompt = column.prompt.strip_prefix("prompt ").unwrap_or(&column.prompt);
        about.settings.push(Setting::new("prompt", prompt));
        let sampling = header.sampling.iter().filter(|(provider, _)| *provider == column.provider).exactly_one();
        about.settings.extend(sampling.into_iter().flat_map(|(_, settings)| settings).cloned());
        about.settings.extend(header.version.iter().map(|version| Setting::new("promptfoo", version)));
        let totals = column.index.and_then(|index| header.totals.get(usize::try_from(index).ok()?));
        let planned = totals.and_then(|totals| totals.rows).filter(|&planned| planned > own.len() as f64);
        about.cut_short = planned.map(|planned| format!("{} of {planned} trials", own.len()));
        if totals.is_none() && eval.stopped.is_some() {
            about.cut_short = Some("its file is damaged".to_owned());
        }
        let mut rows = Rows::default();
        rows.append_some(&table.rows, own);
        about.metrics = metrics(&rows, totals);
        if totals.is_some() && (0..rows.len()).any(|row| rows.error(row).is_some()) {
            about.warnings.push("promptfoo's own figure counts its errored trials as failures. Score errors as the worst to get that figure.".to_owned());
        }
        Run::new(about, &rows)
    };
    table.columns.iter().enumerate().map(run).collect()
}

fn metrics(rows: &Rows, totals: Option<&Totals>) -> Vec<Metric> {
    let mean = |name: &str| {
        let figure = totals.and_then(|totals| totals.figures.iter().find(|(own, _)| own == name));
        let range = (name == PASS).then_some((0.0, 1.0));
        Metric { range, reported: figure.map(|&(_, figure)| figure), ..Metric::mean(name) }
    };
    let names = [PASS, SCORE].into_iter().chain(rows.scores.keys().map(String::as_str).ordered()).unique();
    let derived = totals.iter().flat_map(|totals| &totals.derived).filter(|(name, _)| !rows.scores.contains_key(name));
    let derived = derived.map(|(name, figure)| Metric {
        aggregate: Aggregate::Other,
        reported: Some(*figure),
        ..Metric::mean(name)
    });
    names.map(mean).chain(derived).collect()
}
