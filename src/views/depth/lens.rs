//! One item through the logit lens: each layer's top token at each step, for two runs.

use itertools::Itertools;

use super::{blocks, lens_of, only, run_menus, switch, two_runs};
use crate::analysis::examples::verdict;
use crate::analysis::steps::{of_items, settled_layer};
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::{count, counted, fixed};
use crate::report::screen::{Block, Card, Choice, Control, Field, Width};
use crate::report::table::{Cell, Column, Mark, Table};
use crate::report::text::{Ink, Style, Text, code, plain, strong};
use crate::run::likeliest;
use crate::run::steps::{Detail, Step, StepKind};
use crate::run::tokens::Spelling;
use crate::views::{Content, View, items};

const FOLLOWED: &str = "depth.choice";
const STEPS_SHOWN: usize = 8;

/// Holds the first step in sight. As a list's key, it is let go with the item.
fn first_step_key() -> String {
    format!("{}step", key::LIST)
}

pub fn content(view: &View) -> Content {
    let (study, members) = (view.study, two_runs(view, StepKind::Lens));
    let mut controls = run_menus(view);
    let asked = view.address.get(items::ITEM);
    let listed = || study.items.iter().map(|&item| item as usize);
    let disputed = || listed().find(|&item| !members.iter().filter_map(|&one| verdict(study, one, item)).all_equal());
    let item = asked.map_or_else(|| disputed().or(listed().next()), |address| study.group.item_at(address));
    controls.push(Control::Field(Field {
        label: "Item".to_owned(),
        key: items::ITEM.to_owned(),
        value: asked.map(str::to_owned).or(item.map(|item| study.group.item_address(item))).unwrap_or_default(),
        ..Field::default()
    }));
    let Some(item) = item else {
        let finding =
            asked.map_or("No item passes the filter.".to_owned(), |id| format!("There is no item {id} here."));
        return only(controls, finding, Vec::new());
    };
    let neighbours = [
        ('k', "‹", "Previous item", listed().rfind(|&other| other < item)),
        ('j', "›", "Next item", listed().find(|&other| other > item)),
    ];
    let mut shortcuts = Vec::new();
    for (shortcut, face, label, other) in neighbours {
        if let Some(link) = other.map(|other| lens_of(view, other)) {
            controls.push(Control::Button { face: face.to_owned(), label: label.to_owned(), link: link.clone() });
            shortcuts.push((shortcut, link));
        }
    }
    if members.iter().any(|&member| study.group.run(member).rows.has_choices()) {
        controls.push(switch(view, "Follow", FOLLOWED, &[("gold", "Target"), ("own", "Each run's answer")]));
    }

    let traces = members.iter().map(|&member| trace(view, member, item)).collect_vec();
    let longest = traces.iter().map(|trace| trace.steps.len()).max().unwrap_or(0);
    let first = view.address.get(&first_step_key()).and_then(|step| step.parse().ok()).filter(|&step| step < longest);
    let first = first.unwrap_or(0);
    let pages = (0..longest).step_by(STEPS_SHOWN).map(|start| {
        let label = format!("{} to {}", start + 1, (start + STEPS_SHOWN).min(longest));
        Choice::new(label, Link::to(first_step_key(), start.to_string()), start == first)
    });
    controls
        .extend((longest > STEPS_SHOWN).then(|| Control::Menu { label: "Steps".to_owned(), choices: pages.collect() }));

    let settled = traces.iter().filter_map(|trace| {
        let layer = settled_layer(trace.steps.first()?)?;
        Some(format!("at layer {layer} of {} in {}", blocks(view, trace.member), view.name(trace.member)))
    });
    let finding = match settled.collect_vec().join(", and ") {
        places if places.is_empty() => "This item has no lens signals.".to_owned(),
        places => format!("The first token settles {places}."),
    };
    let method = "Each cell is a layer's top token, shaded by its probability, and green where it is the step's own \
        token. Below it is the rank of the step's token, with 0 the top. From the bold cell on, the top token stays.";
    let mut lead = vec![Block::Paragraph(plain(study.group.key(item)).link(items::opened(view, item)))];
    lead.extend(crate::views::pairing::refusal(view, item));
    lead.push(Block::Caption(method.into()));
    let mut content = Content { shortcuts, ..only(controls, finding, lead) };
    content.cards.extend(traces.iter().map(|trace| card(view, item, trace, first)));
    content
}

/// One run's steps on the choice that is followed.
struct Trace {
    member: usize,
    steps: Vec<Step>,
    spelling: Spelling,
    problem: Option<String>,
}

fn trace(view: &View, member: usize, item: usize) -> Trace {
    let group = &view.study.group;
    let (rows, row) = (&group.run(member).rows, group.trials(member, item).next());
    let own = row.and_then(|row| likeliest(rows.choices(row))).map(|choice| choice as u32);
    let gold = row.and_then(|row| rows.gold(row)).filter(|_| view.address.get(FOLLOWED) != Some("own"));
    let read = of_items(view.study, member, &[item], Detail::Words);
    let problem = read.as_ref().err().map(ToString::to_string);
    let mut steps = read.unwrap_or_default();
    let tokens = steps.iter().flat_map(|step| step.lens.iter().map(|lens| &lens.token).chain([&step.token]));
    let spelling = Spelling::of(tokens.map(String::as_str));
    steps.retain(|step| step.choice == gold.or(own).unwrap_or(0));
    Trace { member, steps, spelling, problem }
}

fn card(view: &View, item: usize, trace: &Trace, first: usize) -> Card {
    let (study, member) = (view.study, trace.member);
    let mut blocks: Vec<Block> = trace.problem.iter().map(|problem| Block::Warning(problem.as_str().into())).collect();
    let rows = study.group.trials(member, item).take(1).collect_vec();
    study.memo.text.read(study.group.run(member), &rows, &mut |_, text| {
        let asked = if text.question.is_empty() { text.prompt } else { text.question };
        blocks.push(Block::Passage { label: Text::default(), body: asked.into(), copy: false });
    });
    let steps = trace.steps.iter().skip(first).take(STEPS_SHOWN).collect_vec();
    blocks.push(if steps.is_empty() {
        Block::Caption(format!("It has {} here.", counted(trace.steps.len(), "step")).into())
    } else {
        Block::Table(table(view, trace, &steps))
    });
    let outcome = match verdict(study, member, item) {
        Some(true) => plain("  ✓ right").ink(Ink::Good),
        Some(false) => plain("  ✗ wrong").ink(Ink::Bad),
        None => Text::default(),
    };
    Card::new(view.label(member) + outcome, blocks).width(Width::Half)
}

fn table(view: &View, trace: &Trace, steps: &[&Step]) -> Table {
    let settled = steps.iter().map(|step| settled_layer(step)).collect_vec();
    let cell = |step: &Step, layer: usize, settled: Option<usize>| {
        let Some(lens) = step.lens.get(layer).filter(|lens| lens.token_id.is_some()) else { return Cell::default() };
        let [probability, _, rank] = lens.values;
        let is_own = rank.map_or(!step.token.is_empty() && lens.token == step.token, |rank| rank == 0.0);
        let style = if settled == Some(layer) { Style::Strong } else { Style::Code };
        let hint = probability.map_or(String::new(), |probability| format!("probability {}", fixed(probability, 3)));
        let ink = if is_own { Ink::Good } else { Ink::Muted };
        Cell::from(plain(trace.spelling.readable(&lens.token)).style(style).hint(&hint))
            .detail(rank.map(|rank| format!("rank {}", count(rank as usize))).unwrap_or_default())
            .mark(Mark::Wash { ink, strength: probability.unwrap_or(0.0) })
    };
    // The output is on top, where the eye starts.
    let rows = (0..=blocks(view, trace.member)).rev().map(|layer| {
        let cells = steps.iter().zip(&settled).map(|(step, &settled)| cell(step, layer, settled));
        std::iter::once(Cell::number(layer as f64, layer.to_string())).chain(cells).collect()
    });
    let titles = steps.iter().map(|step| {
        Column::words(
            strong(format!("{} ", step.number.saturating_add(1))) + code(trace.spelling.readable(&step.token)),
        )
    });
    let columns = std::iter::once(Column::words("Layer")).chain(titles).collect();
    Table::new(format!("Lens of {}", view.name(trace.member)), columns, rows)
}
