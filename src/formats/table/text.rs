//! Fetches a row's prompt and output from its table again when they are shown.

use serde::{Deserialize, Serialize};

use super::mapping::Column;
use super::roles::Role;
use super::sheet::Sheet;
use crate::files::json::{self, Json};
use crate::files::{Result, Source};
use crate::formats::jobs::{decode, encode};
use crate::run::Run;
use crate::run::text::{TextRef, TrialText};

/// What a run keeps in order to find its text.
#[derive(Serialize, Deserialize)]
pub struct Layout {
    sheet: Sheet,
    texts: Vec<(usize, Role)>,
}

impl Layout {
    pub fn of(sheet: &Sheet, columns: &[Column]) -> Self {
        let texts = columns.iter().map(|column| column.role).enumerate().filter(|(_, role)| role.is_text());
        Self { sheet: sheet.clone(), texts: texts.collect() }
    }

    pub fn encoded(&self) -> Vec<u8> {
        encode(self).unwrap_or_default()
    }
}

pub fn fetch(source: &Source, run: &Run, records: &[TextRef], each: &mut dyn FnMut(usize, &[u8])) -> Result<()> {
    let Layout { mut sheet, texts } = decode(&run.about.layout)?;
    let wanted = |index| texts.iter().any(|&(column, _)| column == index);
    sheet.pick(source, records, &wanted, &mut |index, cells| {
        let mut text = TrialText::default();
        for &(column, role) in &texts {
            let cell = readable(cells.get(column).text().into_owned());
            match role {
                Role::Question => text.question = cell,
                Role::Prompt => text.prompt = cell,
                Role::Target => text.target = cell,
                Role::Output => text.output = cell,
                _ => text.note(role.label(), cell),
            }
        }
        if text.prompt.is_empty() {
            text.prompt = std::mem::take(&mut text.question);
        }
        each(index, &encode(&text).unwrap_or_default());
    })
}

/// A list of chat messages as a dialogue; anything else as it is.
fn readable(cell: String) -> String {
    let list = Json::unchecked(cell.as_bytes());
    let turns = list.items().map(|message| {
        let content = message.get("content");
        let said = content.string().unwrap_or_else(|| content.dumps(json::Layout::Indented));
        Some(format!("{}: {said}", message.get("role").str()?))
    });
    turns
        .collect::<Option<Vec<String>>>()
        .filter(|turns| !turns.is_empty())
        .map_or(cell.clone(), |turns| turns.join("\n\n"))
}
