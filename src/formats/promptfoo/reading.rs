//! The jobs that stream a results file, and what it says besides its rows.

use std::ops::Range;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::columns::Totals;
use super::rows::{MOST_COLUMNS, Table};
use crate::files::json::Json;
use crate::files::json_stream::JsonStream;
use crate::files::lines::Stretch;
use crate::files::{Damage, File, Result, Source};
use crate::formats::naming::{self, SAMPLING};
use crate::formats::{Context, Job, Urgency};
use crate::run::Setting;
use crate::run::text::TextRef;

/// A longer description is text, not a name.
const LONGEST_DESCRIPTION: usize = 80;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Shape {
    /// The whole object, or its list of rows.
    Document,
    /// A row on each line.
    Lines,
}

/// One file.
#[derive(Default, Serialize, Deserialize)]
pub struct Eval {
    pub path: String,
    pub header: Header,
    pub table: Table,
    /// Why reading stopped early.
    pub stopped: Option<Damage>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Header {
    pub description: Option<String>,
    pub date: Option<i64>,
    pub version: Option<String>,
    pub repeat: Option<u64>,
    /// By `promptIdx`.
    pub totals: Vec<Totals>,
    /// By a provider's label, or its id if it has none.
    pub sampling: Vec<(String, Vec<Setting>)>,
}

/// Orders the file's jobs at once. The future gives `None` if no row could be read.
pub fn read(context: &Context, file: &File, shape: Shape) -> LocalBoxFuture<'static, Option<Eval>> {
    let parts = match shape {
        Shape::Document => vec![context.order(file, ReadDocument).boxed_local()],
        Shape::Lines => Stretch::covering(file)
            .into_iter()
            .map(|part| context.order(file, ReadLines(part)).boxed_local())
            .collect_vec(),
    };
    let (context, path) = (context.clone(), file.path.clone());
    async move {
        let mut eval = Eval { path, ..Eval::default() };
        for part in parts {
            let part = part.await.unwrap_or_else(|damage| Eval { stopped: Some(damage), ..Eval::default() });
            eval.table.append(part.table);
            (eval.header, eval.stopped) = (part.header, eval.stopped.or(part.stopped));
        }
        if eval.table.columns.len() > MOST_COLUMNS {
            let message = format!("It is over the limit of {MOST_COLUMNS} providers times prompts. Split the eval.");
            context.problem(&eval.path, message);
            return None;
        }
        let broken = eval.table.broken;
        let broken = (broken > 0).then(|| {
            Damage(format!("Rows that are not whole were left out ({broken}). Copy the file again from its source."))
        });
        eval.stopped = eval.stopped.or(broken);
        match &eval.stopped {
            Some(damage) => context.problem(&eval.path, damage),
            None if eval.table.rows.is_empty() => context.problem(&eval.path, "It holds no results."),
            None => {}
        }
        (!eval.table.rows.is_empty()).then_some(eval)
    }
    .boxed_local()
}

#[derive(Serialize, Deserialize)]
pub struct ReadLines(Stretch);

impl Job for ReadLines {
    type Output = Eval;
    const URGENCY: Urgency = Urgency::Records;

    fn run(self, source: &Source) -> Result<Eval> {
        let mut eval = Eval::default();
        self.0.for_each_line(source, |offset, line| {
            if !line.trim_ascii().is_empty() {
                eval.table.add(Json::unchecked(line), TextRef::new(source.file.id, offset, line));
            }
        })?;
        Ok(eval)
    }

    fn wants(&self, file: &File) -> Range<u64> {
        self.0.stored(file)
    }
}

/// Holds one row, test or column at a time. The parts of the document may come in any order.
#[derive(Serialize, Deserialize)]
pub struct ReadDocument;

impl Job for ReadDocument {
    type Output = Eval;
    const URGENCY: Urgency = Urgency::Records;

    fn run(self, source: &Source) -> Result<Eval> {
        let mut eval = Eval::default();
        eval.stopped = read_document(source, &mut eval).err();
        Ok(eval)
    }
}

fn read_document(source: &Source, eval: &mut Eval) -> Result<()> {
    let stream = &mut JsonStream::new(source)?;
    if !stream.enter(b'{')? {
        return read_rows(stream, source, &mut eval.table);
    }
    while let Some(name) = stream.next_field()? {
        match name.as_str() {
            "results" if stream.enter(b'{')? => read_results(stream, source, eval)?,
            "config" if stream.enter(b'{')? => read_config(stream, &mut eval.header)?,
            "metadata" => eval.header.version = stream.value()?.1.get("promptfooVersion").string(),
            "runtimeOptions" => eval.header.repeat = stream.value()?.1.get("repeat").whole(),
            _ => stream.skip()?,
        }
    }
    Ok(())
}

fn read_results(stream: &mut JsonStream, source: &Source, eval: &mut Eval) -> Result<()> {
    let Eval { header, table, .. } = eval;
    while let Some(name) = stream.next_field()? {
        match name.as_str() {
            "results" => read_rows(stream, source, table)?,
            "prompts" => stream.for_each_item(|_, column| header.totals.push(Totals::read(column.get("metrics"))))?,
            "timestamp" => header.date = naming::date(&stream.value()?.1.display()),
            _ => stream.skip()?,
        }
    }
    Ok(())
}

fn read_rows(stream: &mut JsonStream, source: &Source, table: &mut Table) -> Result<()> {
    stream.for_each_item(|offset, row| table.add(row, TextRef::new(source.file.id, offset, row.raw())))
}

/// The rest of `config` holds keys, addresses and paths.
fn read_config(stream: &mut JsonStream, header: &mut Header) -> Result<()> {
    while let Some(name) = stream.next_field()? {
        match name.as_str() {
            "description" => {
                let description = stream.value()?.1.string().unwrap_or_default();
                let line = description.trim().lines().next();
                header.description = line.map(|line| line.chars().take(LONGEST_DESCRIPTION).collect());
            }
            "providers" => stream.for_each_item(|_, provider| {
                let name = provider.get("label").string().unwrap_or_else(|| provider.get("id").display());
                header.sampling.push((name, naming::settings(provider.get("config"), &SAMPLING).collect()));
            })?,
            _ => stream.skip()?,
        }
    }
    Ok(())
}
