//! How plain tables were understood, and where their columns get other roles.

use itertools::Itertools;

use super::{FileAccount, Inputs, View, files, open};
use crate::formats::table::{Answer, Doubt, Mapping, Role, Strays, column_key, option};
use crate::order::InOrder;
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::counted;
use crate::report::screen::{Block, Card, Choice, Control};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{Text, code, muted, plain, strong};

const MOST_CARDS: usize = 20;
const MOST_COLUMNS: usize = 100;
const MOST_STRAYS: usize = 100;
const EXAMPLE: &str = "run,item,score\nbefore,q1,0\nafter,q1,1";

fn read_key(option: &str) -> String {
    format!("{}{option}", key::READ)
}

/// Tables with the same columns share their options, and so a card. Those that need an answer come first.
fn alike(files: &FileAccount) -> Vec<Vec<&Mapping>> {
    let shape =
        |table: &Mapping| table.columns.iter().map(|column| (column.name.clone(), column.role.key())).collect_vec();
    let sets = files.attached::<Mapping>().into_group_map_by(|table| (shape(table), table.obstacle())).into_values();
    let urgency = |table: &Mapping| (table.refusal.is_some(), table.obstacle().is_none(), place(table));
    sets.sorted_by_cached_key(|set| urgency(set[0])).collect()
}

fn place(table: &Mapping) -> String {
    if table.sheet.is_empty() { table.path.clone() } else { format!("{} · {}", table.path, table.sheet) }
}

fn title(set: &[&Mapping]) -> String {
    match set.len() - 1 {
        0 => format!("Columns of {}", place(set[0])),
        more => format!("Columns of {} and {} like it", place(set[0]), counted(more, "table")),
    }
}

pub fn wait_for_answer(files: &FileAccount) -> bool {
    files.attached::<Mapping>().flat_map(|table| &table.doubts).any(|doubt| doubt.blocks)
}

pub fn cards(inputs: Inputs) -> Vec<Card> {
    let mut cards = alike(inputs.files).iter().take(MOST_CARDS).map(|set| card(set)).collect_vec();
    let chosen = inputs.address.under(key::READ).filter(|(key, _)| option::ALL.iter().any(|own| key.starts_with(own)));
    let chips = chosen.map(|(key, value)| {
        let label = match key.strip_prefix(option::INCLUDE) {
            Some(path) => format!("Also read {path}"),
            None => format!("{}: {value}", key.replacen('.', " ", 1)),
        };
        Control::Chip { label, remove: Link::without(read_key(key)) }
    });
    let chips = chips.collect_vec();
    if let Some(first) = cards.first_mut().filter(|_| !chips.is_empty()) {
        first
            .blocks
            .extend([Block::Caption("Your choices, which hold for every table:".into()), Block::Controls(chips)]);
    }
    cards
}

fn card(set: &[&Mapping]) -> Card {
    let table = set[0];
    let mut blocks = vec![match &table.refusal {
        Some(refusal) => Block::Warning(refusal.as_str().into()),
        None => Block::Paragraph(summary(table)),
    }];
    let doubts = set.iter().flat_map(|table| &table.doubts).unique_by(|doubt| &doubt.question);
    blocks.extend(doubts.ordered_by_key(|doubt| !doubt.blocks).flat_map(question));

    let shown = &table.columns[..table.columns.len().min(MOST_COLUMNS)];
    let dimmed = |text: &str, role| if role == Role::Ignore { muted(text) } else { plain(text) };
    let roles = shown.iter().map(|column| {
        Cell::from(if column.role == Role::Ignore { muted(column.role.label()) } else { strong(column.role.label()) })
    });
    let rows = table.preview.iter().map(|row| {
        let cells = shown.iter().zip(row.iter().map(String::as_str).chain(std::iter::repeat("")));
        cells.map(|(column, text)| dimmed(text, column.role).into()).collect()
    });
    let titles = shown.iter().map(|column| Column::words(column.name.as_str())).collect();
    blocks.push(Block::Table(Table::new("Roles and first rows", titles, std::iter::once(roles.collect()).chain(rows))));
    blocks.push(Block::Caption("Give a column another role:".into()));
    blocks.push(Block::Controls((0..shown.len()).map(|column| role_menu(table, column)).collect()));
    Card::new(title(set), blocks)
}

fn question(doubt: &Doubt) -> [Block; 2] {
    let button = |answer: &Answer| Control::Button {
        face: answer.label.clone(),
        label: answer.label.clone(),
        link: answer.options.iter().fold(Link::default(), |link, (key, value)| link.set(read_key(key), value)),
    };
    let asked = plain(&doubt.question);
    [
        if doubt.blocks { Block::Warning(asked + " Choose one to go on.") } else { Block::Paragraph(asked) },
        Block::Controls(doubt.answers.iter().map(button).collect()),
    ]
}

fn role_menu(table: &Mapping, index: usize) -> Control {
    let column = &table.columns[index];
    let key_of = |name: &str| read_key(&column_key(option::COLUMN, name));
    let choice = |role: Role| {
        let rivals = table.columns.iter().filter(|other| other.chosen && other.role == role && role.is_single());
        let link = rivals.fold(Link::to(key::VIEW, files::KEY), |link, rival| link.clear(key_of(&rival.name)));
        Choice::new(role.label(), link.set(key_of(&column.name), role.key()), role == column.role)
    };
    Control::Menu { label: column.name.clone(), choices: Role::all().map(choice).collect() }
}

/// `Runs come from model, items come from id, scores from correct.`
fn summary(table: &Mapping) -> Text {
    let named = |role: Role| {
        let names = table.columns.iter().filter(|column| column.role == role).map(|column| column.name.as_str());
        Some(names.take(8).join(", ")).filter(|names| !names.is_empty())
    };
    let runs = match (named(Role::Run), named(Role::RunScore)) {
        (Some(names), _) => plain("Runs come from ") + code(names),
        (None, Some(_)) => plain("Each column of scores is a run"),
        (None, None) => plain("The table is one run"),
    };
    let items = [Role::Item, Role::Question, Role::Prompt].into_iter().find_map(named).unwrap_or_default();
    let scores = named(Role::Score).map(|names| plain(", scores from ") + code(names)).unwrap_or_default();
    runs + ", items come from " + code(items) + scores + "."
}

/// For the Overview of a group whose runs came from tables.
pub fn pointer(view: &View) -> Option<Block> {
    let members = &view.study.group.members;
    let is_used = |table: &&Mapping| members.iter().any(|entry| entry.run.about.path == table.path);
    let table = view.inputs.files.attached::<Mapping>().filter(|table| table.obstacle().is_none()).find(is_used)?;
    let check = plain("Check or change the columns").link(open(files::KEY));
    Some(Block::Caption(plain("Read from a plain table. ") + summary(table) + " " + check))
}

/// The roles in a line for each kind of table, since a printed report has no menus.
pub fn printed(inputs: Inputs) -> Option<Card> {
    let sets = alike(inputs.files).into_iter().filter(|set| set[0].refusal.is_none()).take(MOST_CARDS);
    let lines = sets.map(|set| {
        let columns = set[0].columns.iter().take(MOST_COLUMNS);
        let roles = columns.map(|column| format!("{}={}", column.role.key(), column.name)).join(", ");
        Block::Paragraph(format!("{}: {roles}.", title(&set)).into())
    });
    let mut blocks = lines.collect_vec();
    if let Some(Strays(paths)) = inputs.files.attached().next() {
        let (files, first) = (counted(paths.len(), "file"), &paths[0]);
        let told =
            format!("In a harness's folder, and not read as tables: {files}. To read one, give --table {first}.");
        blocks.push(Block::Paragraph(told.into()));
    }
    let is_stuck = inputs.studies.lineup.groups.is_empty();
    blocks.extend(is_stuck.then(|| {
        Block::Paragraph(
            "Results of any other harness can be given as a table of run, item and score: see docs/tables.md.".into(),
        )
    }));
    (!blocks.is_empty()).then(|| Card::new("Tables", blocks))
}

/// Tables within producers' folders, each of which can be read after all.
pub fn strays(files: &FileAccount) -> Option<Block> {
    let paths = &files.attached::<Strays>().next()?.0;
    let rows = paths.iter().take(MOST_STRAYS).map(|path| {
        let include = Link::to(read_key(&format!("{}{path}", option::INCLUDE)), "1");
        vec![code(path).into(), plain("Read as a table").link(include).into()]
    });
    let why = "Beside a harness's own results, a table is usually made from them, and would count them twice.";
    Some(Block::Fold {
        title: format!("{} in a harness's folder, not read as tables", counted(paths.len(), "file")),
        blocks: vec![
            Block::Paragraph(why.into()),
            Block::Table(Table::new("Tables that are not read", ["File", "Change"].map(Column::words).into(), rows)),
        ],
    })
}

/// What a table has to look like.
pub fn format() -> Block {
    let roles = Role::all().filter(|role| role.usual_names().next().is_some() && *role != Role::Ignore);
    let rows = roles.map(|role| vec![role.label().into(), code(role.usual_names().take(6).join(", ")).into()]);
    let rules = "Any harness's results can be added as CSV, TSV, xlsx, JSON, JSON Lines, Parquet or Arrow, with a row for \
        each item. Only an item and a score are needed: runs may also have a file or a column each.";
    Block::Fold {
        title: "The format of a plain table".to_owned(),
        blocks: vec![
            Block::Paragraph(rules.into()),
            Block::Passage { label: "Example".into(), body: EXAMPLE.into(), copy: true },
            Block::Table(Table::new("Column names", ["Role", "Usual names"].map(Column::words).into(), rows)),
        ],
    }
}
