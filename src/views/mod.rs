//! One module for each view. A view turns a study into cards, and leads with the sentence that states its finding.

mod amounts;
mod attempts;
mod benchmarks;
mod calibration;
mod checkpoints;
mod compare;
mod controls;
mod cost;
mod depth;
mod diagnosis;
mod endings;
pub mod examples;
mod files;
pub mod gate;
mod items;
mod languages;
mod matrix;
mod overview;
pub mod pairing;
pub mod printed;
mod rail;
mod sampling;
mod suites;
mod tables;
mod trials;
mod wording;

use std::any::Any;
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;

use crate::analysis::cast::Cast;
use crate::analysis::comparison::Duel;
use crate::analysis::{Studies, Study};
use crate::files::Problem;
use crate::formats::saved::SavedView;
use crate::report::address::{Address, Link};
use crate::report::choices::{Roles, key};
use crate::report::screen::{Card, Choice, Control, Screen};
use crate::report::table::ListRow;
use crate::report::text::{Ink, Text, dotted};
use wording::Units;

/// Everything that views draw on.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub address: &'a Address,
    pub studies: &'a Studies,
    pub files: &'a FileAccount,
    /// Files are still being read.
    pub provisional: bool,
}

/// What became of the dropped files.
#[derive(Clone, Debug, Default)]
pub struct FileAccount {
    pub read: usize,
    pub unneeded: Vec<String>,
    pub problems: Vec<Problem>,
    /// The names of the formats that can be read.
    pub formats: Vec<&'static str>,
    pub attachments: Vec<Rc<dyn Any>>,
}

impl FileAccount {
    /// Of several saved reports, none has the say.
    pub fn saved_view(&self) -> Option<Address> {
        self.attached::<SavedView>().exactly_one().ok().map(|view| Address::parse(&view.0))
    }

    /// What the readers attached of one type.
    pub fn attached<T: Any>(&self) -> impl Iterator<Item = &T> {
        self.attachments.iter().filter_map(|attachment| attachment.downcast_ref())
    }
}

/// One group, as the address asks for it.
pub struct View<'a> {
    inputs: Inputs<'a>,
    address: &'a Address,
    study: &'a Study,
    roles: Roles,
    cast: Cast,
    units: Units,
}

#[derive(Default)]
struct Content {
    controls: Vec<Control>,
    cards: Vec<Card>,
    shortcuts: Vec<(char, Link)>,
}

struct Tab {
    key: &'static str,
    title: &'static str,
    /// A view with no data has no tab.
    applies: fn(&View) -> bool,
    /// What it would take, for the line that says so.
    needs: &'static str,
    content: fn(&View) -> Content,
}

const TABS: &[Tab] = &[
    benchmarks::TAB,
    overview::TAB,
    compare::TAB,
    items::TAB,
    examples::TAB,
    pairing::TAB,
    calibration::TAB,
    depth::TAB,
    endings::TAB,
    sampling::TAB,
    attempts::TAB,
    cost::TAB,
    suites::TAB,
];

impl<'a> View<'a> {
    fn new(inputs: Inputs<'a>, study: &'a Study) -> Self {
        let roles = Roles::of(inputs.address);
        Self { inputs, address: inputs.address, study, cast: roles.cast(study), roles, units: Units::of(study) }
    }

    /// The group that the address names by its label or its benchmark, or else the first. None if nothing could be grouped.
    fn current(inputs: Inputs<'a>) -> Option<Self> {
        let groups = &inputs.studies.lineup.groups;
        let asked = inputs.address.get(key::GROUP).or(inputs.address.get(key::BENCHMARK));
        let by_label = groups.iter().position(|group| Some(group.label.as_str()) == asked);
        let by_benchmark = || groups.iter().position(|group| Some(group.benchmark.as_str()) == asked);
        (!groups.is_empty())
            .then(|| Self::new(inputs, inputs.studies.of_group(by_label.or_else(by_benchmark).unwrap_or(0))))
    }

    fn duel(&self) -> Duel<'a> {
        Duel { study: self.study, baseline: self.cast.baseline, candidate: self.cast.candidate }
    }

    fn name(&self, member: usize) -> &'a str {
        self.study.name(member)
    }

    fn ink(&self, member: usize) -> Ink {
        Ink::Series(self.study.group.members[member].colour)
    }

    /// A run's name after its coloured dot.
    fn label(&self, member: usize) -> Text {
        dotted(self.name(member), self.ink(member))
    }
}

/// Opens a view afresh: what was selected within the last one is let go.
fn open(view: &str) -> Link {
    Link::to(key::VIEW, view).clear_under(key::LIST).clear(items::ITEM)
}

pub fn screen(inputs: Inputs) -> Screen {
    let view = View::current(inputs);
    let tabs: Vec<&Tab> = TABS.iter().filter(|tab| view.as_ref().is_some_and(|view| (tab.applies)(view))).collect();
    let named = |key| tabs.iter().find(|tab| Some(tab.key) == key);
    let asked = inputs.address.get(key::VIEW);
    let current = named(asked).or_else(|| named(Some(overview::TAB.key))).filter(|_| asked != Some(files::KEY));
    let Content { controls, cards, shortcuts } =
        current.zip(view.as_ref()).map_or_else(|| files::content(inputs), |(tab, view)| (tab.content)(view));
    let shown = current.map(|tab| tab.key);
    let choices = tabs.iter().map(|tab| Choice::new(tab.title, open(tab.key), Some(tab.key) == shown));
    Screen {
        summary: rail::summary(inputs),
        rail: rail::sections(inputs, view.as_ref(), shown),
        runs: inputs.studies.lineup.entries().map(|entry| &entry.name).unique().cloned().collect(),
        tabs: choices.chain([Choice::new(files::TITLE, open(files::KEY), shown.is_none())]).collect(),
        controls,
        cards,
        shortcuts,
        saved_view: inputs.files.saved_view(),
    }
}

/// Rows of the long list that the screen for the same inputs holds.
pub fn rows(inputs: Inputs, range: Range<usize>) -> Vec<ListRow> {
    View::current(inputs).map(|view| items::rows(&view, range)).unwrap_or_default()
}
