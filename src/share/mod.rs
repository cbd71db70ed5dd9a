//! What may leave this device in a link or a saved report. Each run is built anew from a list of allowed fields.

mod aliases;
mod dialog;
mod labels;
mod layers;
mod link;
mod rows;
mod selection;

use std::collections::BTreeSet;
use std::rc::Rc;

use itertools::Itertools;

use crate::analysis::{Choices, Studies};
use crate::files::{Result, file_name};
use crate::formats::saved::blocks::Writer;
use crate::formats::saved::{Contents, Medium, SavedView};
use crate::groups::{Cause, Entry, Lineup, Lookup, find};
use crate::report::address::{Address, Link};
use crate::report::choices::{Roles, key};
use crate::run::details::Private;
use crate::run::mapping::Mapping;
use crate::run::prices::PriceList;
use crate::run::secrets::{masked_name, without_keys_or_paths as masked};
use crate::run::{About, Rows, Run, Setting};
use crate::views::Inputs;
use aliases::Aliases;
pub use link::link;
use selection::Selection;

/// Settings that describe the model or the benchmark. The rest are the provider's or the machine's, and never travel.
const SETTINGS: [&str; 5] = ["commit", "architecture", "blocks", "vocabulary", "task version"];

/// What the sharer has chosen.
#[derive(Clone, Debug)]
pub struct Parts {
    pub medium: Medium,
    /// Prompts, outputs, transcripts, error messages, free-text tags, ids made from content and lens tokens.
    pub text: bool,
    pub calibration: bool,
    pub curves: bool,
    /// Tokens, cost, time, tool calls, endings and stated confidence.
    pub usage: bool,
    pub tags_left_out: BTreeSet<String>,
}

impl Parts {
    pub fn of(address: &Address, medium: Medium) -> Self {
        let choice = |name: &str| address.get(&format!("{}{name}", key::SHARE));
        let [calibration, curves, usage] = ["calibration", "curves", "usage"].map(|name| choice(name) != Some("no"));
        let tags_left_out = address
            .under(&format!("{}{}", key::SHARE, key::TAG))
            .filter(|&(_, choice)| choice != "yes")
            .map(|(tag, _)| tag.to_owned())
            .collect();
        Self { medium, text: choice("text") == Some("yes"), calibration, curves, usage, tags_left_out }
    }
}

/// One act of sharing.
struct Cleaner<'a> {
    /// The report as its author sees it.
    inputs: Inputs<'a>,
    parts: &'a Parts,
    aliases: Aliases,
    selection: Option<Selection>,
    /// Whether the choices of each item travel, or only a summary of their calibration.
    with_choices: bool,
}

/// `plain` holds the same runs as `inputs`, in their own groups: neither joined on request nor by language.
pub fn contents(inputs: Inputs, plain: Rc<Lineup>, parts: &Parts) -> Result<Contents> {
    let address = inputs.address;
    let unfiltered = Studies::new(plain.clone(), Choices::default(), inputs.studies.memo.clone());
    // Languages are aligned by their choices.
    let with_choices = parts.medium == Medium::File || address.get(key::LANGUAGES).is_some();
    let mut cleaner =
        Cleaner { inputs, parts, aliases: Aliases::new(&plain, parts.text), selection: None, with_choices };
    cleaner.selection = Selection::of(inputs, &plain, parts, with_choices);

    let mut contents = Contents { view: SavedView(cleaner.address().to_string()), ..Contents::default() };
    for study in unfiltered.on(None) {
        let weighted = study.is_weighted_on_any_metric();
        for (member, entry) in study.group.members.iter().enumerate() {
            let mut writer = Writer::default();
            let rows = cleaner.rows(study, member, &mut writer)?;
            let mut about = cleaner.about(entry, weighted);
            let layers = cleaner.layers(study, member, &mut writer)?;
            let mut carried = writer.finish()?;
            cleaner.summarise(entry, Roles::of(address).averaging, &mut carried);
            about.carried = Some(carried.into());
            contents.prices.extend(prices(inputs, entry, &about.path).filter(|_| parts.usage));
            let mut run = Run::new(about, &rows);
            run.layers = layers;
            contents.runs.push(run);
        }
    }
    contents.prices = contents.prices.into_iter().unique_by(|list| (list.path.clone(), list.scope.clone())).collect();
    for exclusion in plain.excluded.iter().filter(|exclusion| exclusion.cause != Cause::Duplicate) {
        let reason = if exclusion.cause == Cause::Removed {
            "The report's author removed it.".to_owned()
        } else {
            masked(&exclusion.reason)
        };
        let about = About { path: place(&exclusion.entry.name), excluded: Some(reason), ..About::default() };
        contents.runs.push(Run::new(about, &Rows::default()));
    }
    contents.damaged = inputs.files.problems.iter().map(|problem| place(file_name(&problem.path))).unique().collect();
    let mappings = inputs.files.attached::<Mapping>().filter(|_| with_choices);
    contents.mappings =
        mappings.map(|mapping| Mapping { path: place(file_name(&mapping.path)), ..mapping.clone() }).collect();
    Ok(contents)
}

/// A name as the last part of a path.
fn place(name: &str) -> String {
    masked_name(name).replace('/', "_")
}

/// The lists that price a run, for that run alone, since their folders are local paths.
fn prices<'a>(inputs: Inputs<'a>, entry: &'a Entry, path: &'a str) -> impl Iterator<Item = PriceList> + 'a {
    let lists = inputs.files.attached::<PriceList>().filter(|list| list.covers(&entry.run.about.path));
    lists.enumerate().map(|(index, list)| {
        let name = format!("{}{}", "_".repeat(index), place(file_name(&list.path)));
        let entries =
            list.entries.iter().map(|(name, entry)| (masked_name(name), entry.clone().map_err(|fault| masked(&fault))));
        PriceList { path: name, scope: Some(path.to_owned()), rank: list.rank, entries: entries.collect() }
    })
}

/// Every stored text that came from a run's files and gets no stand-in. Columns are renamed in the same way.
fn mask(about: &mut About) {
    let details = &mut about.details;
    let mut names = vec![&mut about.family, &mut about.benchmark];
    let optional = [&mut about.name, &mut about.model, &mut about.subset, &mut about.cluster, &mut about.choice_metric];
    names.extend(optional.into_iter().flatten().chain(&mut details.billed_as));
    let settings = [&mut about.variant, &mut about.protocol, &mut about.settings, &mut details.meanings];
    let settings = settings.into_iter().flatten().chain(about.findings.iter_mut().map(|(_, finding)| finding));
    names.extend(settings.flat_map(|setting| [&mut setting.name, &mut setting.value]));
    names.extend(about.metrics.iter_mut().map(|metric| &mut metric.name));
    for subtask in &mut about.subtasks {
        names.push(&mut subtask.name);
        names.extend(subtask.reported.iter_mut().map(|(metric, _)| metric));
    }
    for suite in &mut details.suites {
        names.extend([&mut suite.name, &mut suite.metric]);
        for criterion in &mut suite.criteria {
            names.push(&mut criterion.kind);
            names.extend(criterion.thresholds.iter_mut().map(|(aggregate, _)| aggregate));
        }
    }
    for name in names {
        *name = masked_name(name);
    }
    for sentence in about.warnings.iter_mut().chain(&mut about.excluded).chain(&mut about.cut_short) {
        *sentence = masked(sentence);
    }
}

/// The address under the names that travel.
fn renamed(address: &Address) -> Address {
    let filters = [key::FILTER, key::LIST].into_iter().cartesian_product([key::TAG, key::CONDUCT]);
    let others = [key::LOW, key::HIGH, key::BETTER, key::SHARED].into_iter().chain(key::PRICES).map(str::to_owned);
    let prefixes = filters.map(|(filter, part)| format!("{filter}{part}")).chain(others).collect_vec();
    let link = address.under("").fold(Link::default(), |link, (name, value)| {
        let prefix = prefixes.iter().find(|prefix| name.starts_with(prefix.as_str())).map_or("", String::as_str);
        // A search is held against masked text.
        let is_search = prefix.is_empty() && name.ends_with(key::TEXT);
        let value = if is_search { masked(value) } else { masked_name(value) };
        link.set(format!("{prefix}{}", masked_name(&name[prefix.len()..])), value)
    });
    Address::default().follow(&link)
}

impl Cleaner<'_> {
    fn about(&mut self, entry: &Entry, weighted: bool) -> About {
        let own = &entry.run.about;
        let mut about = own.clone();
        (about.path, about.name) = (place(&entry.name), Some(entry.name.clone()));
        about.system = if own.system.is_empty() { String::new() } else { self.aliases.of(&own.system) };
        about.settings.retain(|setting| SETTINGS.contains(&setting.name.as_str()));
        for setting in about.variant.iter_mut().filter(|setting| setting.name == Setting::FOLDER) {
            setting.value = self.aliases.of(&setting.value);
        }
        mask(&mut about);
        about.details.private = Private::default();
        about
            .details
            .absences
            .iter_mut()
            .for_each(|absence| absence.key = self.aliases.key(own, &absence.key).into_owned());
        let grades = about
            .details
            .suites
            .iter_mut()
            .flat_map(|suite| &mut suite.trials)
            .flat_map(|trial| trial.grades.iter_mut().flatten());
        for label in
            grades.filter_map(|grade| grade.labels.as_mut()).flat_map(|(expected, observed)| [expected, observed])
        {
            *label =
                if self.parts.text || labels::is_short(label) { masked_name(label) } else { self.aliases.of(label) };
        }
        if self.parts.medium == Medium::Link {
            // Its hashes are replaced by small numbers, which must not be held against real ones.
            about.family = format!("{} in a link", about.family.trim_end_matches(" in a link"));
            // The subtasks' own figures only tell how they are weighted, and by size is the default.
            let needed = weighted || self.with_choices;
            about.subtasks.iter_mut().filter(|_| !needed).for_each(|subtask| subtask.reported.clear());
        }
        about
    }

    /// The view, without the choices that are carried out by now or that would give text away.
    fn address(&self) -> Address {
        let address = self.inputs.address;
        let mut link = [key::REMOVED, key::NAME, key::READ, key::SHARE]
            .into_iter()
            .fold(Link::without(key::PAYLOAD).clear(key::SOURCE), Link::clear_under);
        if let Some(selection) = &self.selection {
            link = selection.in_place_of_filter(link);
        }
        if !self.parts.text {
            let private = address.under(key::LIST).filter(|(name, _)| {
                *name != key::OUTCOME && ![key::SUBJECT, key::SCORE[0], key::SCORE[1]].contains(name)
            });
            link = private.fold(link, |link, (name, _)| link.clear(format!("{}{name}", key::LIST)));
        }
        // Runs were named as they were typed, perhaps by a folder; and an item's key may have an alias.
        for role in [key::BASELINE, key::CANDIDATE] {
            let entries = self.inputs.studies.lineup.entries().unique_by(|entry| &entry.name).collect_vec();
            link = match address.get(role).map(|text| find(entries.iter().copied(), text)) {
                Some(Lookup::One(index)) => link.set(role, &entries[index].name),
                _ => link.clear(role),
            };
        }
        let aliased = address.under("").filter_map(|(name, value)| Some((name, self.aliases.replaced(value)?)));
        renamed(&address.follow(&aliased.fold(link, |link, (name, alias)| link.set(name, alias))))
    }
}
