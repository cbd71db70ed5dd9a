//! Patches from the predictions, and failed tests from the instance reports.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::files::json::Json;
use crate::files::json_stream::JsonStream;
use crate::files::lines::Stretch;
use crate::files::{Result, Source};
use crate::formats::{Job, Record, Urgency};
use crate::run::Rows;
use crate::run::text::{TextRef, TrialText};

#[derive(Serialize, Deserialize)]
pub struct ReadPredictions;

impl Job for ReadPredictions {
    /// With the number of lines that are no whole prediction.
    type Output = (Rows, usize);
    const URGENCY: Urgency = Urgency::Records;

    /// They are JSON Lines, a list, or an object by instance id.
    fn run(self, source: &Source) -> Result<Self::Output> {
        let mut rows = Rows::default();
        let mut add = |name: Option<String>, offset: u64, record: &[u8]| {
            if let Some(id) = Json::unchecked(record).get("instance_id").string().or(name) {
                rows.push(&id, 0).text(TextRef::new(source.file.id, offset, record));
            }
        };
        if !source.file.has_extension(&["json"]) {
            let mut broken = 0;
            Stretch::WHOLE.for_each_line(source, |offset, line| {
                broken += usize::from(!line.trim_ascii().is_empty() && Json::parse(line).is_err());
                add(None, offset, line);
            })?;
            return Ok((rows, broken));
        }
        let mut stream = JsonStream::new(source)?;
        if !stream.enter(b'{')? {
            stream.for_each_item(|offset, record| add(None, offset, record.raw()))?;
            return Ok((rows, 0));
        }
        while let Some(id) = stream.next_field()? {
            let (offset, record) = stream.value()?;
            add(record.is_object().then_some(id), offset, record.raw());
        }
        Ok((rows, 0))
    }
}

pub fn describe(record: &Record, text: &mut TrialText) {
    let fields = Json::unchecked(record.bytes);
    if let Some(patch) = fields.get("model_patch").string() {
        text.output = patch;
    }
    let report = fields.get(record.run.rows.key(record.row));
    if report.get("patch_successfully_applied").bool() == Some(false) {
        text.failures.push(("The patch".to_owned(), "It does not apply.".to_owned()));
    }
    for (group, label) in [("FAIL_TO_PASS", "Tests that still fail"), ("PASS_TO_PASS", "Tests that the patch breaks")] {
        let failed = report.get("tests_status").get(group).get("failure").items().map(Json::display).join("\n");
        text.failures.extend((!failed.is_empty()).then(|| (label.to_owned(), failed)));
    }
}
