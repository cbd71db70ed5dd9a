//! Score values as numbers, and the metrics that they and the log's own figures make.

use std::borrow::Cow;
use std::collections::HashMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::header::{Figure, Header, MEAN};
use super::records::Records;
use crate::files::json::Json;
use crate::files::json_stream::JsonStream;
use crate::files::{Result, Source};
use crate::formats::{Job, Urgency};
use crate::run::{Aggregate, Metric, Rows, Run};

pub enum Value {
    Number(f64),
    /// A word outside Inspect's default mapping, which counts it as 0.
    Unmapped,
}

/// Calls `each` with the name and the value of each measure in a score: one, or one for each key or position.
pub fn for_each_measure(scorer: &str, score: Json, mut each: impl FnMut(&str, Value)) {
    let keyed = score.fields().chain(score.items().zip(0..).map(|(value, at)| (Cow::from(at.to_string()), value)));
    let parts = keyed.map(|(key, value)| (Cow::from(format!("{scorer}/{key}")), value));
    for (name, value) in parts.chain([(scorer.into(), score)]) {
        match value.str() {
            Some(word) => each(&name, mapped(&word).map_or(Value::Unmapped, Value::Number)),
            None => value.score().into_iter().for_each(|number| each(&name, Value::Number(number))),
        }
    }
}

fn mapped(word: &str) -> Option<f64> {
    let is_any = |words: [&str; 2]| words.iter().any(|known| word.eq_ignore_ascii_case(known));
    match word {
        "C" => Some(1.0),
        "P" => Some(0.5),
        "I" | "N" => Some(0.0),
        _ if is_any(["yes", "true"]) => Some(1.0),
        _ if is_any(["no", "false"]) => Some(0.0),
        _ => word.trim().parse().ok().filter(|number: &f64| number.is_finite()),
    }
}

/// Inspect's own value for each item under reducers other than the mean, which may be any Python function.
/// Each part has its reducer, if that is named.
#[derive(Default, Serialize, Deserialize)]
pub struct Reductions(Vec<(Option<String>, Rows)>);

impl Reductions {
    pub fn read(stream: &mut JsonStream) -> Result<Self> {
        let mut parts = Vec::new();
        stream.for_each_item(|_, reduction| {
            let reduction = reduction.object().unwrap_or_default();
            let (scorer, reducer) = (reduction.get("scorer").display(), reduction.get("reducer").string());
            if reducer.as_deref() == Some(MEAN) {
                return;
            }
            let mut rows = Rows::default();
            for sample in reduction.get("samples").items() {
                let mut row = rows.push(&sample.get("sample_id").display(), 0);
                for_each_measure(&scorer, sample.get("value"), |name, value| {
                    row.score(name, if let Value::Number(number) = value { number } else { 0.0 });
                });
            }
            parts.push((reducer, rows));
        })?;
        Ok(Self(parts))
    }

    /// Gives every trial of an item the item's reduced value, so that the mean of its trials is that value.
    fn spread(&self, header: &Header, rows: &mut Rows) {
        for (reducer, items) in &self.0 {
            let reducer = reducer.as_ref().unwrap_or(&header.reducer);
            if reducer == MEAN {
                continue;
            }
            let places: HashMap<&str, usize> = (0..items.len()).map(|item| (items.key(item), item)).collect();
            for (measure, values) in &items.scores {
                let column = (0..rows.len()).map(|row| values.get(*places.get(rows.key(row))?)).collect();
                rows.scores.insert(reduced_name(measure, reducer), column);
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadReductions;

impl Job for ReadReductions {
    type Output = Reductions;
    const URGENCY: Urgency = Urgency::Records;

    fn run(self, source: &Source) -> Result<Reductions> {
        Reductions::read(&mut JsonStream::new(source)?)
    }
}

fn reduced_name(measure: &str, reducer: &str) -> String {
    if reducer == MEAN { measure.to_owned() } else { format!("{measure} ({reducer})") }
}

fn measure_of(figure: &Figure, rows: &Rows) -> String {
    let keyed = format!("{}/{}", figure.scorer, figure.name);
    let is_keyed = rows.scores.contains_key(&keyed) || (figure.scorer != figure.name && rows.is_empty());
    if is_keyed { keyed } else { figure.name.clone() }
}

pub fn run(header: &Header, records: &Records, reductions: &Reductions) -> Run {
    let mut about = header.about.clone();
    let mut rows = records.latest();
    let measures: Vec<String> = rows.scores.keys().cloned().collect();
    reductions.spread(header, &mut rows);

    let mut others = Vec::new();
    for (position, figure) in header.figures.iter().enumerate() {
        let measure = measure_of(figure, &rows);
        let name = reduced_name(&measure, &figure.reducer);
        let metric = |name, aggregate| Metric {
            aggregate,
            reported: Some(figure.value),
            per_item: !figure.is_of_means(),
            ..Metric::mean(name)
        };
        if figure.is_mean && (rows.is_empty() || rows.scores.contains_key(&name)) {
            // A task can map words to numbers in its own way, which the log does not spell out.
            let is_certain = !records.unmapped.contains(&measure);
            about.metrics.push(metric(name, if is_certain { Aggregate::Mean } else { Aggregate::Unstated }));
            continue;
        }
        let (name, why) = if figure.is_mean {
            (name, "the log lacks its value for each item")
        } else {
            (format!("{name}: {}", figure.metric), "it is no plain mean of the items")
        };
        if position == 0 && !rows.is_empty() {
            about.warnings.push(format!("Inspect's headline, {name}, can be shown but not compared: {why}."));
            let is_usable = rows.scores.contains_key(&measure) && !records.unmapped.contains(&measure);
            let has_figure = |other: &Figure| other.is_mean && other.is_of_means() && other.name == figure.name;
            if is_usable && !header.figures.iter().any(has_figure) {
                about.metrics.push(Metric::mean(measure));
            }
        }
        others.push(metric(name, Aggregate::Other));
    }
    for measure in measures {
        let is_listed = about.metrics.iter().any(|metric| metric.name == measure);
        match (records.unmapped.contains(&measure), is_listed) {
            (false, true) => {}
            (false, false) => about.metrics.push(Metric::mean(measure)),
            (true, true) => {
                about
                    .warnings
                    .push(format!("{measure} has grades that are no number. They count as 0, as in Inspect."));
            }
            (true, false) => {
                about.warnings.push(format!("{measure} has grades that are no number, so it is not averaged."));
                rows.scores.shift_remove(&measure);
            }
        }
    }
    about.metrics = about.metrics.into_iter().chain(others).unique_by(|metric| metric.name.clone()).collect();
    let mut run = Run::new(about, &rows);
    // A shortfall is told by its count of items, which leaves out the cause.
    if run.shortfall() != run.about.cut_short {
        run.about.warnings.extend(run.about.cut_short.iter().map(|cause| format!("The run did not finish: {cause}.")));
    }
    if run.shortfall().is_none() && (1..header.trials).contains(&run.rows.len()) {
        run.about.cut_short = Some(format!("{} of {} trials", run.rows.len(), header.trials));
    }
    run
}
