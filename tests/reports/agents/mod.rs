//! Agent benchmarks: simt and coder-eval against their own reports, prices, and the views of cost, attempts and suites.

mod coder_eval;
mod coder_eval_faults;
mod other_formats;
mod prices;
mod simt;
mod simt_faults;

use abreast::engine::Engine;
use abreast::report::address::{Address, Link};
use abreast::report::screen::{Block, Screen};
use abreast::report::table::{Cell, Table};
use serde_json::Value;

use crate::support::*;

#[track_caller]
fn same(ours: Option<f64>, expected: &Value) {
    match expected.as_f64() {
        Some(expected) => assert_close(&ours.into(), expected, 1e-9),
        None => assert_eq!(ours, None),
    }
}

/// The run of this name, in whichever group it is.
#[track_caller]
fn run<'a>(report: &'a Value, name: &str) -> &'a Value {
    let runs = || list(&report["groups"]).iter().flat_map(|group| list(&group["runs"]));
    let names = || runs().map(|run| &run["name"]).collect::<Vec<_>>();
    runs().find(|run| run["name"] == name).unwrap_or_else(|| panic!("no {name} among {:?}", names()))
}

/// A screen with its address, so that its links can be followed.
struct Page {
    address: Address,
    screen: Screen,
}

impl Page {
    fn open(engine: &mut Engine, address: &str) -> Self {
        Self { address: Address::parse(address), screen: engine.screen(&Address::parse(address)) }
    }

    fn follow(&self, engine: &mut Engine, link: &Link) -> Self {
        Self::open(engine, &self.address.follow(link).to_string())
    }

    fn blocks(&self) -> impl Iterator<Item = &Block> {
        let blocks = self.screen.cards.iter().flat_map(|card| &card.blocks);
        blocks.flat_map(
            |block| if let Block::Fold { blocks, .. } = block { &blocks[..] } else { std::slice::from_ref(block) },
        )
    }

    fn tables(&self) -> impl Iterator<Item = &Table> {
        self.blocks().filter_map(|block| if let Block::Table(table) = block { Some(table) } else { None })
    }

    #[track_caller]
    fn table(&self, name: &str) -> &Table {
        self.tables().find(|table| table.name == name).unwrap_or_else(|| panic!("no table {name}"))
    }

    #[track_caller]
    fn cell(&self, table: &str, row: &str, column: &str) -> &Cell {
        let table = self.table(table);
        let column = table.columns.iter().position(|own| own.title.to_string() == column).unwrap();
        &table.rows.iter().find(|cells| cells[0].text.to_string() == row).unwrap()[column]
    }

    /// `text (detail)`.
    #[track_caller]
    fn read(&self, table: &str, row: &str, column: &str) -> String {
        words(self.cell(table, row, column))
    }

    fn lines(&self, table: &str) -> Vec<String> {
        self.table(table).rows.iter().map(|row| row.iter().map(words).collect::<Vec<_>>().join(" | ")).collect()
    }

    /// The cards' titles and sentences.
    fn prose(&self) -> String {
        let sentences = self.blocks().filter_map(|block| match block {
            Block::Paragraph(text)
            | Block::Caption(text)
            | Block::Warning(text)
            | Block::Passage { body: text, .. } => Some(text),
            _ => None,
        });
        self.screen.cards.iter().map(|card| &card.title).chain(sentences).map(|text| format!("{text}\n")).collect()
    }
}

fn words(cell: &Cell) -> String {
    if cell.detail.is_empty() { cell.text.to_string() } else { format!("{} ({})", cell.text, cell.detail) }
}
