//! Cards and the blocks in them.

use leptos::prelude::*;
use web_sys::HtmlDetailsElement;

use super::reactive::{keyed, lasting, part};
use super::text::{sentence, text};
use super::{chart, control, heat_map, long_list, table};
use crate::report::screen::{Block, Card, Figure, Width};
use crate::report::text::Text;

pub fn cards(cards: Memo<Vec<Card>>) -> AnyView {
    keyed(cards, |card| format!("{} {}", card.lead, card.blocks.iter().find_map(stateful_kind).unwrap_or("")), card)
}

fn card(card: Memo<Card>) -> AnyView {
    let title = part(card, |card| card.title.clone());
    let class = move || match card.read().width {
        Width::Full => "card",
        Width::TwoThirds => "card two-thirds",
        Width::Half => "card half",
        Width::Third => "card third",
    };
    let lead = card.read_untracked().lead;
    view! {
        <section class=class>
            <Show when=move || !title.read().is_empty()><h2 class:lead=lead>{move || sentence(title.get())}</h2></Show>
            {blocks(part(card, |card| card.blocks.clone()))}
        </section>
    }
    .into_any()
}

fn blocks(blocks: Memo<Vec<Block>>) -> AnyView {
    keyed(blocks, |block| stateful_kind(block).unwrap_or("").to_owned(), block)
}

/// Names the kinds of block that hold something of the reader's, such as a sort order or the focus.
fn stateful_kind(block: &Block) -> Option<&'static str> {
    match block {
        Block::Controls(_) => Some("controls"),
        Block::Table(_) => Some("table"),
        Block::LongList(_) => Some("list"),
        Block::Chart(_) => Some("chart"),
        Block::HeatMap(_) => Some("map"),
        Block::Columns(_) => Some("columns"),
        Block::Fold { .. } => Some("fold"),
        Block::Paragraph(_) | Block::Caption(_) | Block::Warning(_) | Block::Figures(_) | Block::Passage { .. } => None,
    }
}

fn block(block: Memo<Block>) -> AnyView {
    macro_rules! content {
        ($first:expr, $variant:pat => $content:expr) => {
            lasting(block, $first, |now| if let $variant = now { Some($content.clone()) } else { None })
        };
    }
    match block.get_untracked() {
        Block::Controls(first) => control::controls(content!(first, Block::Controls(now) => now)),
        Block::Table(first) => table::table(content!(first, Block::Table(now) => now)),
        Block::LongList(first) => long_list::long_list(content!(first, Block::LongList(now) => now)),
        Block::Chart(first) => chart::chart(content!(first, Block::Chart(now) => now)),
        Block::HeatMap(first) => heat_map::heat_map(content!(first, Block::HeatMap(now) => now)),
        Block::Columns(first) => {
            let column = |column| view! { <div>{blocks(column)}</div> }.into_any();
            let columns = keyed(content!(first, Block::Columns(now) => now), |_| String::new(), column);
            view! { <div class="columns">{columns}</div> }.into_any()
        }
        Block::Fold { title, blocks: first } => {
            let inside = content!(first, Block::Fold { blocks, .. } => blocks);
            fold(content!(title, Block::Fold { title, .. } => title).into(), move || blocks(inside))
        }
        _ => (move || prose(block.get())).into_any(),
    }
}

/// Its content is made only while it is open.
pub fn fold(title: Signal<String>, content: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    let open = RwSignal::new(false);
    view! {
        <details on:toggle=move |event| open.set(event_target::<HtmlDetailsElement>(&event).open())>
            <summary>{title}</summary>
            <div class="folded">{move || open.get().then(&content)}</div>
        </details>
    }
    .into_any()
}

/// The blocks that are only text.
fn prose(block: Block) -> AnyView {
    let paragraph = |class: &'static str, words| view! { <p class=class>{sentence(words)}</p> }.into_any();
    match block {
        Block::Paragraph(words) => paragraph("paragraph", words),
        Block::Caption(words) => paragraph("caption", words),
        Block::Warning(words) => paragraph("warning", words),
        Block::Figures(all) => {
            view! { <dl class="figures">{all.into_iter().map(figure).collect_view()}</dl> }.into_any()
        }
        Block::Passage { label, body, copy } => passage(label, body, copy),
        _ => ().into_any(),
    }
}

fn figure(Figure { label, value, remark }: Figure) -> impl IntoView {
    view! { <div><dt>{label}</dt><dd class="value">{text(value)}</dd><dd>{sentence(remark)}</dd></div> }
}

fn passage(label: Text, body: Text, copy: bool) -> AnyView {
    let button = copy.then(|| copy_button("quiet", Signal::stored(Some(body.to_string()))));
    view! {
        <div class="passage">
            <div class="passage-label"><span>{sentence(label)}</span>{button}</div>
            <div class="passage-body" dir="auto" tabindex="0">{text(body)}</div>
        </div>
    }
    .into_any()
}

/// Disabled while there is nothing to copy.
pub fn copy_button(class: &'static str, characters: Signal<Option<String>>) -> AnyView {
    let face = RwSignal::new("Copy");
    Effect::watch(move || characters.track(), move |(), _, _| face.set("Copy"), false);
    let copy = move |_| {
        // A page served over plain HTTP has no clipboard.
        let allowed = characters.get().filter(|_| window().is_secure_context());
        let written = allowed.map(|characters| window().navigator().clipboard().write_text(&characters));
        wasm_bindgen_futures::spawn_local(async move {
            let copied = match written {
                Some(written) => wasm_bindgen_futures::JsFuture::from(written).await.is_ok(),
                None => false,
            };
            face.try_set(if copied { "Copied" } else { "Select the text to copy it" });
        });
    };
    let nothing = move || characters.read().is_none();
    view! { <button class=class aria-live="polite" disabled=nothing on:click=copy>{face}</button> }.into_any()
}
