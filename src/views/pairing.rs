//! What was matched with what, on what evidence, and what was not?

use itertools::Itertools;

use super::controls::options;
use super::wording::{self, MISSING, opening};
use super::{Content, Tab, View, items, languages, open};
use crate::analysis::sets::Set;
use crate::files::file_name;
use crate::groups::alignment::Answers;
use crate::groups::languages::{MappingUse, POSITION, Reason, Source, Translations};
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::{count, counted};
use crate::report::screen::{Block, Card, Choice, Control, Figure, Width};
use crate::report::table::{Cell, Column, Mark, Scale, Segment, Table};
use crate::report::text::{Ink, Text, code, muted, plain};

pub(super) const TAB: Tab = Tab {
    key: "pairing",
    title: "Pairing",
    applies: |view| {
        let group = &view.study.group;
        runs_with_items(view) > 1 || group.translations.is_some() || languages::are_possible(view.inputs)
    },
    needs: "",
    content,
};

pub const LIMITS_OF_TRANSLATIONS: &str = "A field or a mapping is taken at its word: nothing here checks that two \
    documents say the same thing. Agreeing answer keys do not prove it either, as unrelated questions agree by chance, \
    and they do not show that the languages are equally hard or that their metrics are comparable.";
const LIMITS_OF_IDS: &str = "A hash shows that two runs had the same record, not that its answer key is right or that \
    they were graded alike. Where a run has no hash, its items are matched by id alone, and nothing shows that an id \
    means the same question in it.";
const MOST_LISTED: usize = 12;

impl View<'_> {
    /// Opens the items of a set, or those of them that one run holds.
    pub(super) fn set(&self, set: Set, holder: Option<usize>) -> Link {
        let link = open(items::TAB.key).set(format!("{}{}", key::LIST, key::SET), set.key());
        holder
            .into_iter()
            .fold(link, |link, member| link.set(format!("{}{}", key::LIST, key::HOLDER), self.name(member)))
    }
}

/// Pairing is a fact about all items, so no filter applies to it.
fn members_of(view: &View, set: Set, holder: Option<usize>) -> impl Iterator<Item = usize> {
    (0..view.study.group.items()).filter(move |&item| set.holds(view.study, item, holder, view.cast.baseline))
}

fn size(view: &View, set: Set, holder: Option<usize>) -> usize {
    *view.study.once(("set", set.key(), holder), || members_of(view, set, holder).count())
}

fn link(view: &View, set: Set, holder: Option<usize>) -> Link {
    view.set(set, holder).clear_under(key::FILTER)
}

fn cell(view: &View, set: Set, holder: Option<usize>) -> Cell {
    opening(size(view, set, holder), link(view, set, holder))
}

fn runs_with_items(view: &View) -> usize {
    view.study.group.members.iter().filter(|entry| entry.run.items() > 0).count()
}

fn content(view: &View) -> Content {
    let translations = view.study.group.translations.as_ref();
    let mut cards = vec![lead(view)];
    cards.extend(languages::editor(view.inputs));
    if runs_with_items(view) < 2 {
        return Content { cards, ..Content::default() };
    }
    cards.push(Card::new("Coverage by run", vec![Block::Table(coverage(view))]));
    cards.extend(disagreements(view));
    cards.extend(translations.and_then(|translations| translations.source.mapping()).map(mapping));
    let limits = if translations.is_some() { LIMITS_OF_TRANSLATIONS } else { LIMITS_OF_IDS };
    cards.push(Card::new("What a pairing does not prove", vec![Block::Paragraph(limits.into())]).width(Width::Half));
    let controls = translations.map(|translations| controls(view, translations)).unwrap_or_default();
    Content { controls, cards, ..Content::default() }
}

/// For languages only: ordinary groups say what their pairing rests on in one sentence of the overview.
pub(super) fn printed(view: &View) -> Option<Card> {
    view.study.group.translations.as_ref()?;
    let blocks = vec![Block::Table(coverage(view)), Block::Caption(LIMITS_OF_TRANSLATIONS.into())];
    Some(Card::new(format!("Pairing: {}", headline(view)), blocks))
}

fn controls(view: &View, translations: &Translations) -> Vec<Control> {
    let declaration = &translations.declaration;
    // An assertion is about one matching, and does not carry over to another.
    let anew =
        || Link::without(key::PAIR_ON).clear(key::PAIR_MAPPING).clear(key::PAIR_STRICT).clear(key::ASSUME_ALIGNED);
    let open = declaration.pair_on.is_none() && declaration.mapping.is_none();
    let mut choices = vec![
        Choice::new("the best evidence", anew(), open && !declaration.strict),
        Choice::new("the best evidence, never position", anew().set(key::PAIR_STRICT, "1"), open && declaration.strict),
    ];
    let on = |label: String, value: &str| {
        Choice::new(label, anew().set(key::PAIR_ON, value), declaration.pair_on.as_deref() == Some(value))
    };
    choices.extend(translations.fields.iter().map(|field| on(format!("field {field}"), field)));
    choices.extend(translations.mappings.iter().map(|(id, path)| {
        let current = declaration.mapping.as_ref() == Some(id);
        Choice::new(format!("mapping {}", file_name(path)), anew().set(key::PAIR_MAPPING, id), current)
    }));
    choices.push(on(POSITION.to_owned(), POSITION));
    let mut controls = vec![Control::Menu { label: "Pair on".to_owned(), choices }];
    let alignment = translations.alignment;
    if translations.matched() > 0 && (alignment.asserted || !alignment.is_aligned()) {
        let ways = [("", "must agree"), ("1", "assume aligned")];
        let choices = options(key::ASSUME_ALIGNED, view.address.get(key::ASSUME_ALIGNED), &ways);
        controls.push(Control::Switch { label: "Answer keys".to_owned(), choices });
    }
    controls
}

fn headline(view: &View) -> String {
    let group = &view.study.group;
    let (paired, all) = (size(view, Set::Paired, None), group.items());
    let share = if paired == all {
        format!("All {}", counted(all, "item"))
    } else if group.members.iter().all(|entry| entry.run.items() < all) {
        // The total would count a question once for each run that has it unmatched.
        counted(paired, "item")
    } else {
        format!("{} of {}", count(paired), counted(all, "item"))
    };
    let Some(translations) = &group.translations else {
        return match runs_with_items(view) {
            0 => "These runs have only totals, so nothing can be paired.".to_owned(),
            1 => "Only one run here has items, so there is nothing to pair.".to_owned(),
            runs if group.evidence.verified == paired => format!("{share} pair across {runs} runs, by id and hash."),
            runs => format!("{share} pair across {runs} runs, by id."),
        };
    };
    match &translations.source {
        Source::Undecided(_) => "Choose what to pair the languages on.".to_owned(),
        _ if translations.matched() == 0 => "No item pairs across the languages.".to_owned(),
        _ if paired == 0 => "These tasks do not line up as translations, so no item is paired.".to_owned(),
        Source::Field(field) => format!("{share} pair across the languages, on {field}."),
        Source::Mapping(_) => format!("{share} pair across the languages, through the mapping."),
        Source::Position | Source::None => format!("{share} pair across the languages, by position."),
    }
}

fn lead(view: &View) -> Card {
    let group = &view.study.group;
    let mut blocks = Vec::new();
    let mut said = Vec::new();
    let mut shown = vec![Set::Matched];
    match &group.translations {
        Some(translations) => {
            said = vec![translations.method(), translations.finding()];
            blocks.push(Block::Paragraph(said.join(" ").into()));
            shown.extend([Set::Answers(Answers::Agree), Set::Answers(Answers::Disagree)]);
        }
        None => shown.extend([Set::Verified, Set::OtherPrompt, Set::Excluded(Reason::OtherContent)]),
    }
    let others = [Answers::Agree, Answers::Disagree, Answers::Unverifiable, Answers::Unknown].map(Set::Answers);
    // Most formats record no answer key, which is worth saying only where some item has one.
    let has_keys = size(view, others[3], None) < size(view, Set::Matched, None) || group.translations.is_some();
    shown.extend(others.into_iter().filter(|&set| has_keys && size(view, set, None) > 0));
    shown.extend(group.translations.as_ref().map(|_| Set::Refused));
    if size(view, Set::Matched, None) > 0 && runs_with_items(view) > 1 {
        let figure = |set: Set| Figure::new(set.label(), cell(view, set, None).text, Text::default());
        blocks.push(Block::Figures(shown.into_iter().unique_by(|set| set.key()).map(figure).collect()));
    }
    blocks.extend(wording::warnings(group.warnings.iter().filter(|warning| !said.contains(warning)).cloned()));
    blocks.extend(group.translations.as_ref().and_then(advice).map(|advice| Block::Caption(advice.into())));
    Card::lead(headline(view), blocks)
}

fn advice(translations: &Translations) -> Option<&'static str> {
    let doubtful = !translations.alignment.is_aligned() || matches!(translations.source, Source::Position);
    (doubtful && translations.source.mapping().is_none()).then_some(
        "If the translation reordered documents or choices, add a mapping: a CSV or JSON Lines file with the columns \
         language, task_name, doc_id and canonical_doc_id, and optionally canonical_choice_ids or canonical_answer_id.",
    )
}

fn coverage(view: &View) -> Table {
    let reasons = Set::all().filter(|set| matches!(set, Set::Refused | Set::Excluded(_)));
    let parts = std::iter::once(Set::Paired).chain(reasons.filter(|&set| size(view, set, None) > 0)).collect_vec();
    let most = view.study.members().map(|member| view.study.group.run(member).items()).max().unwrap_or(0);
    let mut columns = vec![Column::words("Run"), Column::numbers("Items")];
    columns.push(Column::plot("", Scale { low: 0.0, high: most.max(1) as f64, reference: None }));
    columns.extend(parts.iter().map(|set| Column::numbers(capitalised(set.label()))));
    let row = |member: usize| {
        let segment = |&set: &Set| Segment {
            length: size(view, set, Some(member)) as f64,
            ink: match set {
                Set::Paired => view.ink(member),
                Set::Refused => Ink::Bad,
                _ => Ink::Muted,
            },
            label: set.label().to_owned(),
            link: Some(link(view, set, Some(member))),
        };
        let bars = Mark::Bars(parts.iter().map(segment).filter(|segment| segment.length > 0.0).collect());
        let task = view.study.group.translations.as_ref().map(|translations| &translations.languages[member].task);
        let name = Cell::from(view.label(member)).detail(task.cloned().unwrap_or_default());
        let mut row = vec![name, cell(view, Set::Held, Some(member)), Cell::default().mark(bars)];
        row.extend(parts.iter().map(|&set| cell(view, set, Some(member))));
        row
    };
    Table::new("Coverage by run", columns, view.study.members().map(row))
}

pub(super) fn capitalised(words: &str) -> String {
    let (first, rest) = words.split_at(words.ceil_char_boundary(1));
    first.to_uppercase() + rest
}

/// Each run's answer key for the first items on which they do not agree.
fn disagreements(view: &View) -> Option<Card> {
    let group = &view.study.group;
    let sets = [Answers::Disagree, Answers::Unverifiable].map(Set::Answers);
    let total: usize = sets.iter().map(|&set| size(view, set, None)).sum();
    let listed = sets.iter().flat_map(|&set| members_of(view, set, None).map(move |item| (set, item)));
    let rows = listed.take(MOST_LISTED.min(total)).map(|(set, item)| {
        let keys = view.study.members().map(|member| match group.gold(member, item) {
            Some(gold) => Cell::from(code(gold.value)).detail(gold.kind.replace('_', " ")),
            None => muted(MISSING).into(),
        });
        let opened = link(view, set, None).set(items::ITEM, group.item_address(item));
        [plain(group.key(item)).link(opened).into(), set.label().into()].into_iter().chain(keys).collect()
    });
    let mut columns = vec![Column::words("Item"), Column::words("Why")];
    columns.extend(view.study.members().map(|member| Column::words(view.label(member))));
    let extent =
        if total > MOST_LISTED { format!("The first {MOST_LISTED} of {}. ", count(total)) } else { String::new() };
    let caption = format!("{extent}Choices count from 0. These are findings about the data set, not about the model.");
    let blocks =
        vec![Block::Table(Table::new("Answer keys that differ", columns, rows)), Block::Caption(caption.into())];
    (total > 0).then(|| Card::new("Answer keys that differ", blocks))
}

fn mapping(mapping: &MappingUse) -> Card {
    let mut counts = vec![
        ("Rows".to_owned(), mapping.rows),
        ("Rows in an undeclared language".to_owned(), mapping.rows_outside),
        ("Documents with several rows".to_owned(), mapping.duplicates),
    ];
    let unknown = mapping.without_document.iter();
    counts.extend(unknown.map(|(label, number)| (format!("Documents that no {label} run has"), *number)));
    let rows = counts.into_iter().map(|(what, number)| vec![what.into(), Cell::number(number as f64, count(number))]);
    let table =
        Table::new("The mapping", vec![Column::words(file_name(&mapping.path)), Column::numbers("Count")], rows);
    let hash = Block::Passage { label: "SHA-256".into(), body: code(&mapping.sha256), copy: true };
    Card::new("The mapping", vec![Block::Table(table), hash]).width(Width::Half)
}

/// Why an item of a language group is in no paired figure, if it is in none.
pub(super) fn refusal(view: &View, item: usize) -> Option<Block> {
    let group = &view.study.group;
    let alignment = group.translations.as_ref().filter(|_| !group.may_pair(item))?.alignment;
    let words = match group.answers(item) {
        Some(_) if !alignment.is_aligned() => "Refused: too few answer keys agree across these languages".to_owned(),
        Some(answers) => format!("Refused: its {}", Set::Answers(answers).label()),
        None => {
            let reasons = view.study.members().filter_map(|member| group.exclusion(member, item)).unique();
            format!("Not matched: {}", reasons.map(|reason| Set::Excluded(reason).label()).join("; "))
        }
    };
    Some(Block::Warning(plain(format!("{words}. It is in no paired figure. ")) + plain("Pairing").link(open(TAB.key))))
}
