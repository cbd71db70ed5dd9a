//! Cases: a question, its expected answer, what the model said and the label.

use std::ops::Range;

use regex_lite::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::METRIC;
use crate::files::json::{Json, fingerprint};
use crate::files::json_stream::JsonStream;
use crate::files::lines::Stretch;
use crate::files::{Damage, File, FileId, Result, Source};
use crate::formats::{Context, Job, Urgency, naming};
use crate::run::text::{TextRef, TrialText};
use crate::run::{About, Generation, Rows, Setting, measure};

/// The compiled size of a contract's pattern, which bounds the cost of matching it.
const LARGEST_PATTERN: usize = 64 << 10;
/// A longer value of the metadata is text, not a tag.
const LONGEST_TAG: usize = 64;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Container {
    List,
    Lines,
    /// A logged run's `run.json`.
    Run,
}

pub fn is_case(json: Json) -> bool {
    let has = |key: &str| json.fields().any(|(name, _)| name == key);
    json.get("inputs").get("prompt").is_string() && has("id") && has("expected") && has("observed")
}

/// What it takes to find a case's calls in a log, and to grade them.
#[derive(Serialize, Deserialize)]
pub struct Question {
    pub id: String,
    pub prompt_length: usize,
    pub prompt_hash: u64,
    pub targets: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Cases {
    pub about: About,
    pub rows: Rows,
    /// Of a logged run only.
    pub questions: Vec<Question>,
    unreadable: usize,
    stopped: Option<Damage>,
}

pub async fn read(context: &Context, file: &File, container: Container) -> Cases {
    let stretches = if container == Container::Lines { Stretch::covering(file) } else { vec![Stretch::WHOLE] };
    let parts: Vec<_> =
        stretches.into_iter().map(|stretch| context.order(file, ReadCases { stretch, container })).collect();
    let mut all = Cases::default();
    for part in parts {
        let part = part.await.unwrap_or_else(|damage| Cases { stopped: Some(damage), ..Cases::default() });
        all.rows.append(&part.rows);
        all = Cases {
            rows: all.rows,
            unreadable: all.unreadable + part.unreadable,
            stopped: all.stopped.or(part.stopped),
            ..part
        };
    }
    let lost = (all.unreadable > 0).then(|| {
        Damage(format!(
            "Records that are no whole case were left out ({}). Copy the file again from its source.",
            all.unreadable
        ))
    });
    if let Some(damage) = all.stopped.clone().or(lost) {
        context.problem(&file.path, damage);
        all.about.cut_short = Some("some cases are unreadable".to_owned());
    }
    all
}

#[derive(Serialize, Deserialize)]
pub struct ReadCases {
    stretch: Stretch,
    container: Container,
}

impl Job for ReadCases {
    type Output = Cases;
    const URGENCY: Urgency = Urgency::Records;

    fn run(self, source: &Source) -> Result<Cases> {
        let mut reader =
            CaseReader { file: source.file.id, container: self.container, pattern: None, out: Cases::default() };
        let outcome = match self.container {
            Container::Lines => self.stretch.for_each_line(source, |offset, line| reader.add(offset, line)),
            Container::List => JsonStream::new(source).and_then(|mut stream| reader.read_list(&mut stream)),
            Container::Run => reader.read_run(source),
        };
        Ok(Cases { stopped: outcome.err(), ..reader.out })
    }

    fn wants(&self, file: &File) -> Range<u64> {
        self.stretch.stored(file)
    }
}

struct CaseReader {
    file: FileId,
    container: Container,
    /// The last contract's pattern, which the next case probably shares. An invalid one matches nothing.
    pattern: Option<(String, Option<Regex>)>,
    out: Cases,
}

impl CaseReader {
    fn read_run(&mut self, source: &Source) -> Result<()> {
        let mut stream = JsonStream::new(source)?;
        stream.enter(b'{')?;
        while let Some(key) = stream.next_field()? {
            if key == "cases" {
                self.read_list(&mut stream)?;
                continue;
            }
            let (_, start) = stream.value()?;
            if key == "run_start" {
                let about = &mut self.out.about;
                super::name(about, &start.get("model").display());
                about.date = naming::date(&start.get("ts").display());
                about.planned_items = start.get("n_cases").whole().map(|count| count as usize);
                about.fingerprint = start.fingerprint();
                about.settings.extend(start.get("evalrx_version").str().map(|version| Setting::new("evalrx", version)));
            }
        }
        Ok(())
    }

    fn read_list(&mut self, stream: &mut JsonStream) -> Result<()> {
        stream.for_each_item(|offset, record| self.add(offset, record.raw()))
    }

    fn add(&mut self, offset: u64, bytes: &[u8]) {
        let record = Json::unchecked(bytes);
        if !record.raw().is_empty() && self.translate(record, TextRef::new(self.file, offset, bytes)).is_none() {
            self.out.unreadable += 1;
        }
    }

    fn translate(&mut self, record: Json, text: TextRef) -> Option<()> {
        let logged = self.container == Container::Run;
        let case = if logged { record.get("case") } else { record }.object()?;
        let (id, metadata) = (case.get("id").scalar()?, case.get("metadata"));
        let (prompt, observed) =
            (case.get("inputs").get("prompt").text().unwrap_or_default(), case.get("observed").text());
        let has_declared_form =
            observed.as_ref().is_some_and(|text| self.meets(metadata.get("output_contract"), text.trim()));
        let prompt_hash = fingerprint(prompt.as_bytes());

        let mut row = self.out.rows.push(&id, 0);
        row.text(text).content(prompt_hash).prompt(prompt_hash).measure(measure::PROMPT_LENGTH, prompt.len() as f64);
        let label = case.get("label").str().unwrap_or_default();
        row.score(
            METRIC,
            ["fail", "pass"].iter().position(|own| label.eq_ignore_ascii_case(own)).map(|score| score as f64),
        );
        if let Some(text) = &observed {
            row.generation(Generation { text, finish_reason: metadata.get("finish_reason").str().as_deref() });
        }
        if has_declared_form {
            row.has_declared_form();
        }
        for tag in case.get("tags").items().filter_map(Json::str).filter(|tag| tag.len() < LONGEST_TAG) {
            row.tag(&tag, "yes");
        }
        for (name, value) in
            metadata.fields().filter(|(name, value)| name != "finish_reason" && value.raw().len() < LONGEST_TAG)
        {
            row.tag(&name, &value.scalar().unwrap_or_default());
        }
        if logged {
            row.tag("split", &record.get("split").display());
            let targets = targets(case.get("expected"));
            self.out.questions.push(Question {
                id: id.into_owned(),
                prompt_length: prompt.len(),
                prompt_hash,
                targets,
            });
        }
        Some(())
    }

    fn meets(&mut self, contract: Json, text: &str) -> bool {
        if text.is_empty() || !contract.is_object() {
            return false;
        }
        if contract.get("kind").display() == "multiple_choice_letter" {
            return contract.get("choices").items().any(|choice| choice.display().trim().eq_ignore_ascii_case(text));
        }
        let Some(pattern) = contract.get("pattern").string() else { return false };
        self.pattern.take_if(|(known, _)| *known != pattern);
        let (_, regex) = self.pattern.get_or_insert_with(|| {
            let regex = RegexBuilder::new(&format!("^(?:{pattern})$")).size_limit(LARGEST_PATTERN).build().ok();
            (pattern, regex)
        });
        regex.as_ref().is_some_and(|regex| regex.is_match(text))
    }
}

/// `expected` is one answer, a list of alternatives, or null.
fn targets(expected: Json) -> Vec<String> {
    expected.items().chain([expected]).filter_map(Json::scalar).map(String::from).collect()
}

pub fn describe(record: Json, text: &mut TrialText) {
    let case = Some(record.get("case")).filter(|case| case.is_object()).unwrap_or(record);
    text.prompt = case.get("inputs").get("prompt").display();
    text.target = targets(case.get("expected")).join(" or ");
    text.output = case.get("observed").display();
}
