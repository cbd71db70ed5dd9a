//! What became of each run and each file, and where runs are renamed and removed.

use itertools::Itertools;

use super::wording::listed;
use super::{Content, FileAccount, Inputs, tables};
use crate::groups::{Cause, Entry};
use crate::order::InOrder;
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::{count, counted};
use crate::report::screen::{Block, Card, Control, Field};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{Ink, Text, code, dotted, muted, plain};

pub const KEY: &str = "files";
pub const TITLE: &str = "Runs and files";
/// Holds the id of the run that is being renamed.
const RENAMING: &str = "list.renaming";
const MOST_LISTED: usize = 300;

pub fn content(inputs: Inputs) -> Content {
    let (lineup, files) = (&inputs.studies.lineup, inputs.files);
    let mut cards = vec![if lineup.groups.is_empty() { nothing(inputs) } else { runs(inputs) }];
    cards.extend(super::languages::editor(inputs));
    cards.extend(tables::cards(inputs));
    cards.extend(left_out(inputs));
    let unneeded = files.unneeded.iter().take(MOST_LISTED).map(|path| vec![code(path).into()]);
    let mut blocks = vec![Block::Table(Table::new("Files that are not needed", vec![Column::words("File")], unneeded))];
    blocks.extend(beyond(files.unneeded.len()));
    let fold = (!files.unneeded.is_empty()).then(|| Block::Fold {
        title: format!("{} that no figure needs", counted(files.unneeded.len(), "file")),
        blocks,
    });
    let format = (!lineup.groups.is_empty()).then(tables::format);
    let blocks = [Some(Block::Paragraph(tally(files, |text| text))), fold, tables::strays(files), format];
    cards.push(Card::new("Files", blocks.into_iter().flatten().collect()));
    Content { cards, ..Content::default() }
}

/// `1,368 read · 12 not needed · 1 damaged`.
pub fn tally(files: &FileAccount, damaged_as: impl Fn(Text) -> Text) -> Text {
    let intact = muted(format!("{} read · {} not needed", count(files.read), count(files.unneeded.len())));
    match files.problems.iter().map(|problem| &problem.path).dedup().count() {
        0 => intact,
        damaged => intact + muted(" · ") + damaged_as(plain(format!("{} damaged", count(damaged))).ink(Ink::Warning)),
    }
}

pub fn restore(entry: &Entry) -> Text {
    plain("Restore").link(Link::without(format!("{}{}", key::REMOVED, entry.id())))
}

fn beyond(total: usize) -> Option<Block> {
    (total > MOST_LISTED).then(|| Block::Caption(format!("And {} more.", count(total - MOST_LISTED)).into()))
}

fn nothing(inputs: Inputs) -> Card {
    if tables::wait_for_answer(inputs.files) {
        return Card::lead("A table can be read in more than one way. Choose below.", Vec::new());
    }
    let title = if inputs.studies.lineup.excluded.is_empty() {
        "No run was found in these files."
    } else {
        "No run can be compared."
    };
    Card::lead(title, vec![advice(inputs.files), tables::format()])
}

pub fn advice(files: &FileAccount) -> Block {
    let formats = listed(&files.formats);
    Block::Paragraph(
        format!(
            "These formats are read, as folders, files or zips: {formats}. Add the folder that your harness wrote."
        )
        .into(),
    )
}

fn runs(inputs: Inputs) -> Card {
    let lineup = &inputs.studies.lineup;
    let placed = lineup.groups.iter().flat_map(|group| group.members.iter().map(move |entry| (entry, &group.label)));
    let sources = placed
        .into_group_map_by(|(entry, _)| entry.id())
        .into_iter()
        .ordered_by_key(|(id, places)| (places[0].0.colour, id.clone()))
        .collect_vec();
    let rows = sources.iter().map(|(id, places)| {
        let (entry, about) = (places[0].0, &places[0].0.run.about);
        let actions = plain("Rename").link(Link::to(RENAMING, id))
            + muted(" · ")
            + plain("Remove").link(Link::to(format!("{}{id}", key::REMOVED), "1"));
        let groups = places.iter().map(|(_, label)| label).join(", ");
        let name =
            Cell::from(dotted(&entry.name, Ink::Series(entry.colour))).detail(about.model.clone().unwrap_or_default());
        vec![name, actions.into(), about.format.as_str().into(), groups.into(), code(&about.path).into()]
    });
    let columns = ["Run", "Change", "Format", "Groups", "Location"].map(Column::words).into();
    let renaming =
        sources.iter().find(|(id, _)| Some(id.as_str()) == inputs.address.get(RENAMING)).map(|(id, places)| {
            let key = format!("{}{id}", key::NAME);
            let value = inputs.address.get(&key).unwrap_or_default().to_owned();
            let field = Field {
                label: "New name".to_owned(),
                key,
                value,
                placeholder: places[0].0.name.clone(),
                ..Field::default()
            };
            let done =
                Control::Button { face: "Done".to_owned(), label: "Done".to_owned(), link: Link::without(RENAMING) };
            Block::Controls(vec![Control::Field(field), done])
        });
    let title = format!("{} in {}.", counted(sources.len(), "run"), counted(lineup.groups.len(), "group"));
    let hint = Block::Caption(
        "Runs of one name on different benchmarks count as one system. Nothing here changes your files.".into(),
    );
    Card::lead(title, renaming.into_iter().chain([Block::Table(Table::new("Runs", columns, rows)), hint]).collect())
}

/// The excluded runs and the damaged files, each with its cause.
pub fn left_out(inputs: Inputs) -> Vec<Card> {
    let excluded = inputs.studies.lineup.excluded.iter().map(|exclusion| {
        let reason = plain(&exclusion.reason)
            + if exclusion.cause == Cause::Removed { plain(" ") + restore(&exclusion.entry) } else { Text::default() };
        (exclusion.entry.id(), reason)
    });
    let damaged = inputs.files.problems.iter().map(|problem| (problem.path.clone(), plain(&problem.message)));
    let card = |title: &str, heads: [&str; 2], rows: Vec<(String, Text)>| {
        let more = beyond(rows.len());
        let rows = rows.into_iter().take(MOST_LISTED).map(|(path, cause)| vec![code(path).into(), cause.into()]);
        let table = Table::new(title, heads.map(Column::words).into(), rows);
        (!table.rows.is_empty()).then(|| Card::new(title, std::iter::once(Block::Table(table)).chain(more).collect()))
    };
    [
        card("Damaged files", ["File", "What is wrong"], damaged.collect()),
        card("Excluded runs", ["Run", "Why"], excluded.collect()),
    ]
    .into_iter()
    .flatten()
    .collect()
}
