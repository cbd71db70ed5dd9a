//! Plain tables from anybody's harness, among the files that no other format has claimed.
//!
//! `sheet` turns a file into rows, `look` samples them, `mapping` gives the columns their roles, `fill` reads all
//! rows, `review` asks what is still open, `places` names the result, and `runs` makes runs of it.

mod direction;
mod doubt;
mod fill;
mod look;
mod mapping;
mod parts;
mod places;
mod reading;
mod reasons;
mod repeats;
mod review;
mod roles;
mod runs;
mod sheet;
mod text;
mod values;

use std::collections::HashSet;

use itertools::Itertools;

pub use doubt::{Answer, Doubt, column_key, option};
pub use mapping::Column;
pub use roles::Role;

use super::jobs::decode;
use super::{JobKind, Probe, Reader, Reading, Record, Survey};
use crate::files::{File, Result, Source};
use crate::run::Run;
use crate::run::text::{TextRef, TrialText};

pub struct Tables;

/// How one table was understood.
pub struct Mapping {
    pub path: String,
    /// Empty unless the file is a workbook.
    pub sheet: String,
    pub columns: Vec<Column>,
    /// The start of each cell of the first rows.
    pub preview: Vec<Vec<String>>,
    pub doubts: Vec<Doubt>,
    /// Why it holds no runs, other than a doubt.
    pub refusal: Option<String>,
}

impl Mapping {
    /// Why no run is made of it.
    pub fn obstacle(&self) -> Option<String> {
        self.refusal.clone().or_else(|| self.doubts.iter().find(|doubt| doubt.blocks).map(Doubt::message))
    }
}

/// The paths of tables in other producers' folders, which are read only on request.
pub struct Strays(pub Vec<String>);

impl Reader for Tables {
    const NAME: &str = "plain tables";
    const JOBS: &[JobKind] = &[JobKind::of::<look::Look>(), JobKind::of::<fill::Fill>()];
    type Found = ();

    fn recognise(_: &Probe) -> Option<Result<()>> {
        None
    }

    fn plan(_: Vec<(File, ())>, survey: &Survey) -> Vec<Reading> {
        // A producer's folder has tables of its own, derived from its runs, which only look like further runs.
        let producers: HashSet<&str> = survey.produced.iter().filter_map(|&id| root(survey.tree.file(id))).collect();
        let (files, strays): (Vec<&File>, Vec<&File>) =
            survey.unclaimed().filter(|file| sheet::may_hold_table(file)).partition(|file| {
                root(file).is_none_or(|root| !producers.contains(root))
                    || survey.options.contains_key(&format!("{}{}", option::INCLUDE, file.path))
            });
        let strays = strays.into_iter().map(|file| file.path.clone()).collect_vec();
        let mut readings = Vec::new();
        if !strays.is_empty() {
            let variant = strays.join("\n");
            readings
                .push(Reading { variant, ..Reading::new([], |context| async move { context.attach(Strays(strays)) }) });
        }
        if !files.is_empty() {
            let mut options = survey.options.clone();
            options.retain(|key, _| option::ALL.iter().any(|prefix| key.starts_with(prefix)));
            let (files, alone) = (files.into_iter().cloned().collect_vec(), survey.produced.is_empty());
            let (ids, variant) = (files.iter().map(|file| file.id).collect_vec(), format!("{alone} {options:?}"));
            readings.push(Reading {
                variant,
                ..Reading::new(ids, move |context| reading::read(context, files, options, alone))
            });
        }
        readings
    }

    fn fetch(source: &Source, run: &Run, records: &[TextRef], each: &mut dyn FnMut(usize, &[u8])) -> Result<()> {
        text::fetch(source, run, records, each)
    }

    fn describe(record: &Record, text: &mut TrialText) {
        *text = decode(record.bytes).unwrap_or_default();
    }
}

/// The folder or archive that was handed over, unless the file came by itself.
fn root(file: &File) -> Option<&str> {
    file.path.split_once('/').map(|(root, _)| root)
}
