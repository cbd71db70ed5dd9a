//! One screen of the report. Views build it natively; the page, the terminal and the exports only render it.

use serde::{Deserialize, Serialize};

use super::address::{Address, Link};
use super::chart::{Chart, HeatMap};
use super::table::{LongList, Table};
use super::text::{Ink, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    /// `8 runs found · 6 in 2 groups · 2 excluded`.
    pub summary: String,
    /// Groups, exclusions and files: what stands before any figure.
    pub rail: Vec<RailSection>,
    /// The names of all grouped runs.
    pub runs: Vec<String>,
    pub tabs: Vec<Choice>,
    pub controls: Vec<Control>,
    pub cards: Vec<Card>,
    /// Keys that follow a link while no field has the focus.
    pub shortcuts: Vec<(char, Link)>,
    /// The view at which the one saved report among the files was saved.
    pub saved_view: Option<Address>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RailSection {
    pub title: String,
    pub entries: Vec<RailEntry>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RailEntry {
    pub title: Text,
    pub link: Option<Link>,
    pub current: bool,
    /// Small lines under the title.
    pub notes: Vec<Text>,
    /// A name on the left and a figure on the right.
    pub members: Vec<(Text, String)>,
}

/// A tab, an entry of a menu or one side of a switch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub label: String,
    pub ink: Option<Ink>,
    pub link: Link,
    pub current: bool,
}

impl Choice {
    pub fn new(label: impl Into<String>, link: Link, current: bool) -> Self {
        Self { label: label.into(), ink: None, link, current }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Control {
    /// A drop-down beside its label. With no current choice it shows the label itself, like `+ Filter items`.
    Menu {
        label: String,
        choices: Vec<Choice>,
    },
    /// A few choices side by side.
    Switch {
        label: String,
        choices: Vec<Choice>,
    },
    Field(Field),
    /// `label` is for screen readers where `face` is only a symbol.
    Button {
        face: String,
        label: String,
        link: Link,
    },
    /// A choice in force, with a cross that follows `remove`.
    Chip {
        label: String,
        remove: Link,
    },
}

/// Typed text that goes into the address under `key`. An empty field clears the key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub label: String,
    pub key: String,
    pub value: String,
    pub placeholder: String,
    /// Shown after the field, such as `points`.
    pub unit: String,
    pub kind: FieldKind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum FieldKind {
    #[default]
    Words,
    /// Applies while the reader types.
    Search,
    /// The field shows the address's number times `scale`: 2 points for 0.02.
    Number { scale: f64 },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub title: Text,
    /// The title is the screen's finding: large, and announced to screen readers.
    pub lead: bool,
    pub width: Width,
    pub blocks: Vec<Block>,
}

impl Card {
    pub fn new(title: impl Into<Text>, blocks: Vec<Block>) -> Self {
        Self { title: title.into(), blocks, ..Self::default() }
    }

    pub fn lead(title: impl Into<Text>, blocks: Vec<Block>) -> Self {
        Self { lead: true, ..Self::new(title, blocks) }
    }

    pub fn width(self, width: Width) -> Self {
        Self { width, ..self }
    }
}

/// A card's share of a row on a wide screen. Cards grow to fill a row that is left short.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Width {
    #[default]
    Full,
    TwoThirds,
    Half,
    Third,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Block {
    Paragraph(Text),
    /// Small print: a method, a caveat, a hint.
    Caption(Text),
    /// Something to know before trusting the figures.
    Warning(Text),
    Controls(Vec<Control>),
    Figures(Vec<Figure>),
    Table(Table),
    LongList(LongList),
    Chart(Chart),
    HeatMap(HeatMap),
    /// Text with its line breaks kept, such as a prompt. A long one scrolls.
    Passage {
        label: Text,
        body: Text,
        copy: bool,
    },
    /// Side by side, scrolling sideways when there are many.
    Columns(Vec<Vec<Block>>),
    /// Closed until the reader opens it.
    Fold {
        title: String,
        blocks: Vec<Block>,
    },
}

/// A number with its name above and a remark below.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub label: String,
    pub value: Text,
    pub remark: Text,
}

impl Figure {
    pub fn new(label: impl Into<String>, value: impl Into<Text>, remark: impl Into<Text>) -> Self {
        Self { label: label.into(), value: value.into(), remark: remark.into() }
    }
}
