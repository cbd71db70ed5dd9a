//! Which fair sample of items should go into the write-up?

use itertools::Itertools;

use super::controls::number_field;
use super::pairing::capitalised;
use super::wording::{MISSING, opening};
use super::{Content, Inputs, Tab, View, depth, items, rail};
use crate::analysis::examples::{Answer, Bucket, Example, judged, pools, sample};
use crate::analysis::sets::Set;
use crate::order::InOrder;
use crate::report::address::Link;
use crate::report::choices::{self, key};
use crate::report::document::markdown;
use crate::report::number::{count, counted, fixed};
use crate::report::screen::{Block, Card, Control};
use crate::report::table::{Cell, Column, Mark, Scale, Segment, Table};
use crate::report::text::{Ink, Text, muted, plain, strong};

pub(super) const TAB: Tab = Tab {
    key: "examples",
    title: "Examples",
    applies: |view| {
        let columns = || view.study.group.members.iter().flat_map(|entry| entry.run.rows.scores.values());
        columns().any(|column| column.values().all(|value| value == 0.0 || value == 1.0))
    },
    needs: "a metric that marks items right or wrong",
    content,
};

/// The end of a prompt holds its question; what comes before is mostly the few-shot examples.
const LONGEST_PROMPT: usize = 400;
const LONGEST_ANSWER: usize = 200;

fn content(view: &View) -> Content {
    let draw = choices::draw(view.address);
    let redraw = Link::to(key::DRAW, draw.seed.wrapping_add(1).to_string());
    let mut controls = vec![
        view.baseline_menu("Reference"),
        view.metric_menu(),
        number_field("From each bucket", key::EXAMPLES, Some(draw.size as f64), 1.0, ""),
        number_field("Seed", key::DRAW, Some(draw.seed as f64), 1.0, ""),
        Control::Button { face: "Redraw".to_owned(), label: "Redraw".to_owned(), link: redraw },
    ];
    controls.extend(view.filter_controls());
    let mut cards = cards(view);
    if cards.len() > 1 {
        let text = Block::Passage { label: "Markdown".into(), body: markdown(&cards).into(), copy: true };
        cards[0].blocks.push(Block::Fold { title: "Copy as Markdown".to_owned(), blocks: vec![text] });
    }
    Content { controls, cards, ..Content::default() }
}

/// The examples of every group.
pub fn document(inputs: Inputs) -> Vec<Card> {
    let studies = inputs.studies.on(inputs.address.get(key::BENCHMARK));
    let of_group = studies.flat_map(|study| {
        let mut cards = cards(&View::new(inputs, study));
        let finding = std::mem::replace(&mut cards[0].title, rail::title(&study.group).into());
        cards[0].blocks.insert(0, Block::Paragraph(finding));
        cards
    });
    of_group.collect()
}

fn cards(view: &View) -> Vec<Card> {
    let (study, reference) = (view.study, view.cast.baseline);
    let pools = pools(study, reference);
    let Some(pools) = &*pools else {
        let title = format!("{} does not mark {}'s items right or wrong.", study.yardstick.name, view.name(reference));
        return vec![Card::lead(title, vec![Block::Paragraph("Examples need a metric that does.".into())])];
    };
    let sizes = pools.each_ref().map(Vec::len);
    let examples = sample(study, reference, choices::draw(view.address));
    let blocks = vec![Block::Table(buckets(view, sizes, &examples)), Block::Caption(method(view, sizes).into())];
    let lead = Card::lead(headline(view, sizes), blocks);
    std::iter::once(lead).chain(examples.iter().map(|example| card(view, example))).collect()
}

fn headline(view: &View, sizes: [usize; 5]) -> String {
    let (name, eligible) = (view.name(view.cast.baseline), sizes.iter().sum());
    let [alone_right, alone_wrong, all_right, ..] = sizes.map(count);
    match eligible {
        0 => "No item is eligible as an example.".to_owned(),
        _ if judged(view.study).count() == 1 => {
            format!("{name} is right on {all_right} of {}.", counted(eligible, "item"))
        }
        _ => format!(
            "Of {}, {name} alone is right on {alone_right}, and alone wrong on {alone_wrong}.",
            counted(eligible, "eligible item")
        ),
    }
}

fn title(view: &View, bucket: Bucket) -> String {
    capitalised(Set::Bucket(bucket).label()).replace("the reference", view.name(view.cast.baseline))
}

fn buckets(view: &View, sizes: [usize; 5], examples: &[Example]) -> Table {
    // One run fills only the buckets of "every run".
    let alone = judged(view.study).count() == 1;
    let rows = Bucket::ALL.into_iter().zip(sizes).filter(|&(_, size)| size > 0 || !alone).map(|(bucket, size)| {
        let link = view.set(Set::Bucket(bucket), None);
        let ink = if bucket == Bucket::Mixed { Ink::Muted } else { view.ink(view.cast.baseline) };
        let bar = Segment { length: size as f64, ink, label: title(view, bucket), link: Some(link.clone()) };
        let drawn = examples.iter().filter(|example| example.bucket == bucket).count();
        vec![
            title(view, bucket).into(),
            opening(size, link),
            Cell::default().mark(Mark::Bars(vec![bar])),
            if bucket == Bucket::Mixed { muted("never").into() } else { Cell::number(drawn as f64, count(drawn)) },
        ]
    });
    let scale = Scale { low: 0.0, high: sizes.into_iter().fold(1, usize::max) as f64, reference: None };
    let columns =
        vec![Column::words("Bucket"), Column::numbers("Pool"), Column::plot("", scale), Column::numbers("Drawn")];
    Table::new("Buckets", columns, rows)
}

fn method(view: &View, sizes: [usize; 5]) -> String {
    let (study, draw) = (view.study, choices::draw(view.address));
    let translations = study.group.translations.as_ref();
    let rule = match translations {
        Some(_) => " and is paired across the languages",
        None if study.group.varies_prompt() => "",
        None => ", and no sign that their prompts differ",
    };
    let pairing = translations.map(|found| format!(" {} {}", found.method(), found.finding())).unwrap_or_default();
    let has_depths = study.members().any(|member| study.group.run(member).layers.is_some());
    format!(
        "Up to {} drawn at random from each bucket, with seed {}. The sample shows what each bucket is like, not how \
         often it occurs. The reference is {} ({}). An item is eligible if it has a verdict on {} in every run{rule}. \
         That holds for {} of {}{}.{pairing}{}",
        count(draw.size),
        draw.seed,
        view.name(view.cast.baseline),
        view.cast.basis.phrase(),
        study.yardstick.name,
        count(sizes.iter().sum()),
        counted(study.items.len(), "item"),
        if study.is_filtered() { " that pass the filter" } else { "" },
        if has_depths { " Settle depth is where the top token of the answer's first step stops changing." } else { "" },
    )
}

fn tail(text: &str) -> String {
    let start = text.char_indices().rev().nth(LONGEST_PROMPT - 1).map_or(0, |(start, _)| start);
    format!("{}{}", if start > 0 { "…" } else { "" }, &text[start..])
}

fn start(text: &str) -> String {
    let end = text.char_indices().nth(LONGEST_ANSWER).map_or(text.len(), |(end, _)| end);
    format!("{}{}", text[..end].trim(), if end < text.len() { "…" } else { "" })
}

fn card(view: &View, example: &Example) -> Card {
    let answers = example.answers.iter().ordered_by_key(|answer| answer.member != view.cast.baseline).collect_vec();
    let with_text = answers.iter().filter(|answer| !answer.text.prompt.is_empty());
    let asked = with_text.unique_by(|answer| (&answer.text.prompt, &answer.text.choices)).collect_vec();
    let question = |answer: &Answer, label: Text| {
        let mut blocks = vec![Block::Passage { label, body: tail(&answer.text.prompt).into(), copy: false }];
        let choices = answer.text.choices.iter().map(|choice| start(choice)).join(" · ");
        blocks.extend((!choices.is_empty()).then(|| Block::Paragraph(muted("Choices: ") + choices)));
        blocks
    };
    let mut blocks = match asked.as_slice() {
        [] => Vec::new(),
        [only] => question(only, Text::default()),
        several => vec![Block::Columns(several.iter().map(|one| question(one, view.label(one.member))).collect())],
    };

    let has_depths = answers.iter().any(|answer| answer.settle_depth.is_some());
    let rows = answers.iter().map(|answer| {
        let verdict = if answer.right { plain("✓ right").ink(Ink::Good) } else { plain("✗ wrong").ink(Ink::Bad) };
        let texts = [&answer.predicted, &answer.text.target].map(|text| Cell::from(start(text)));
        let mut row = [view.label(answer.member).into(), verdict.into()].into_iter().chain(texts).collect_vec();
        row.extend(has_depths.then(|| match answer.settle_depth {
            Some(at) => Cell::number(at, plain(fixed(at, 2)).link(depth::lens_of(view, example.item))),
            None => muted(MISSING).into(),
        }));
        row
    });
    let mut columns = Vec::from(["Run", "Verdict", "Answer", "Target"].map(Column::words));
    columns.extend(has_depths.then(|| Column::numbers("Settles at depth")));
    let key = view.study.group.key(example.item);
    blocks.push(Block::Table(Table::new(format!("Answers to {key}"), columns, rows).abridged()));
    let heading =
        strong(title(view, example.bucket)) + muted(" · ") + plain(key).link(items::opened(view, example.item));
    Card::new(heading, blocks)
}
