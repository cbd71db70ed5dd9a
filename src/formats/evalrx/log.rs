//! The log of a run's first stage: its analyzers' results, and every call of the model.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::cases::Question;
use super::results::{Analysis, Analyzer};
use crate::files::json::{Json, fingerprint};
use crate::files::json_stream::JsonStream;
use crate::files::{Result, Source};
use crate::formats::{Job, Urgency};
use crate::run::Rows;
use crate::run::generation::{is_right, read, recorded, stated_confidence};
use crate::run::text::{TextRef, TrialText};

#[derive(Serialize, Deserialize)]
pub struct ReadLog(pub Vec<Question>);

#[derive(Serialize, Deserialize)]
pub struct Log {
    /// Each analyzer's, from the last cycle that ran it.
    pub analyses: Vec<Analysis>,
    pub calls: Rows,
}

/// One analyzer's generations in one cycle, by the position of their case.
#[derive(Default)]
struct Calls {
    cycle: u64,
    by_case: BTreeMap<usize, Vec<Call>>,
}

struct Call {
    record: TextRef,
    /// Kept only if it is a sample or states a confidence.
    output: Option<String>,
}

impl Job for ReadLog {
    type Output = Log;
    const URGENCY: Urgency = Urgency::Records;

    fn run(self, source: &Source) -> Result<Log> {
        let index = Index::of(&self.0);
        let mut analyses = BTreeMap::new();
        let mut calls: BTreeMap<Analyzer, Calls> = BTreeMap::new();
        let mut stream = JsonStream::new(source)?;
        stream.enter(b'{')?;
        while let Some(key) = stream.next_field()? {
            stream.for_each_item(|offset, item| match key.as_str() {
                "probe" => {
                    let found = item.get("results").fields().filter_map(|(_, result)| Analysis::of(result));
                    analyses.extend(found.map(|analysis| (analysis.analyzer, analysis)));
                }
                "model_calls" => {
                    add_call(&mut calls, &index, item, TextRef::new(source.file.id, offset, item.raw()));
                }
                _ => {}
            })?;
        }
        let mut rows = Rows::default();
        for (analyzer, (case, calls)) in
            calls.iter().flat_map(|(analyzer, calls)| calls.by_case.iter().map(move |case| (analyzer, case)))
        {
            let (question, outputs) =
                (&self.0[*case], calls.iter().filter_map(|call| call.output.as_deref()).collect_vec());
            let mut row = rows.push(&question.id, 0);
            for call in calls {
                row.text(call.record);
            }
            if let (Analyzer::Calibration, [.., output]) = (analyzer, &outputs[..]) {
                let right = (!question.targets.is_empty()).then(|| f64::from(is_right(output, &question.targets)));
                row.measure(read::CONFIDENCE, stated_confidence(output)).measure(recorded::RIGHT_AGAIN, right);
            } else {
                row.samples(&outputs, &question.targets);
            }
        }
        Ok(Log { analyses: analyses.into_values().collect(), calls: rows })
    }
}

fn add_call(calls: &mut BTreeMap<Analyzer, Calls>, index: &Index, call: Json, record: TextRef) -> Option<()> {
    let call = call.object()?;
    let (analyzer, output) = (Analyzer::named(&call.get("analyzer").str()?)?, call.get("output").string()?);
    let (own, cycle) = (calls.entry(analyzer).or_default(), call.get("cycle").whole().unwrap_or(0));
    if cycle > own.cycle {
        *own = Calls { cycle, ..Calls::default() };
    }
    let id = call.get("case_id").scalar();
    let case = match &id {
        Some(id) => *index.by_id.get(id.as_ref())?,
        None => index.extended_by(&call.get("inputs").get("prompt").str()?)?,
    };
    let is_used = analyzer == Analyzer::Calibration || (analyzer == Analyzer::Coverage && id.is_some());
    own.by_case.entry(case).or_default().push(Call { record, output: is_used.then_some(output) });
    Some(())
}

/// Finds a call's case.
struct Index<'a> {
    by_id: HashMap<&'a str, usize>,
    /// None where several cases have one prompt.
    by_prompt: HashMap<u64, Option<usize>>,
    lengths: HashSet<usize>,
}

impl<'a> Index<'a> {
    fn of(questions: &'a [Question]) -> Self {
        let mut by_prompt = HashMap::new();
        for (case, question) in questions.iter().enumerate() {
            by_prompt.entry(question.prompt_hash).and_modify(|known| *known = None).or_insert(Some(case));
        }
        Self {
            by_id: questions.iter().enumerate().map(|(case, question)| (question.id.as_str(), case)).collect(),
            by_prompt,
            lengths: questions.iter().map(|question| question.prompt_length).collect(),
        }
    }

    /// A call that adds to a case's prompt, after a blank line, has no case id.
    fn extended_by(&self, prompt: &str) -> Option<usize> {
        let prompt = prompt.as_bytes();
        let ends = memchr::memrchr_iter(b'\n', prompt).filter(|end| self.lengths.contains(end));
        *ends.filter_map(|end| self.by_prompt.get(&fingerprint(&prompt[..end]))).next()?
    }
}

pub fn describe(call: Json, text: &mut TrialText) {
    let label = match Analyzer::named(&call.get("analyzer").display()) {
        Some(Analyzer::Calibration) => "Asked for its confidence".to_owned(),
        Some(Analyzer::Coverage) if call.get("case_id").is_null() => "Self-verification".to_owned(),
        Some(Analyzer::Coverage) => {
            format!("Sample {}", text.notes.iter().filter(|(label, _)| label.starts_with("Sample")).count() + 1)
        }
        _ if call.get("case_id").is_null() => "Continuation".to_owned(),
        _ => "Generated again".to_owned(),
    };
    text.note(label, call.get("output").display());
}
