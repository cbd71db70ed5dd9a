//! Styled text and inks. Characters only ever become text nodes.

use std::collections::HashMap;

use leptos::prelude::*;

use super::direction;
use crate::chart::palette::{Marker, Rgb, Theme};
use crate::report::text::{Ink, Span, Style, Text};
use crate::web::navigation;

/// What stands for a long name that differs from others only before its end.
#[derive(Clone, Copy)]
pub struct Stems(pub Memo<HashMap<String, String>>);

pub fn text(text: Text) -> AnyView {
    text.0.into_iter().map(|one| span(one, IntoAny::into_any)).collect_view().into_any()
}

/// abreast's own words, with users' names and ids among them.
pub fn sentence(text: Text) -> AnyView {
    text.0.into_iter().map(|one| span(one, isolated)).collect_view().into_any()
}

fn isolated(words: String) -> AnyView {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for stretch in direction::stretches(&words) {
        pieces.push(view! { {words[done..stretch.start].to_owned()}<bdi>{words[stretch.clone()].to_owned()}</bdi> });
        done = stretch.end;
    }
    if pieces.is_empty() { words.into_any() } else { (pieces, words[done..].to_owned()).into_any() }
}

/// A CSS colour that follows the theme.
pub fn colour(ink: Ink) -> String {
    themed(|theme| theme.colour(ink))
}

pub fn fill(ink: Ink) -> String {
    themed(|theme| theme.fill(ink))
}

pub fn themed(colour: impl Fn(Theme) -> Rgb) -> String {
    let [light, dark] = [Theme::Light, Theme::Dark].map(colour).map(|(r, g, b)| format!("#{r:02x}{g:02x}{b:02x}"));
    format!("light-dark({light},{dark})")
}

/// The marker that stands for a run.
pub fn dot(ink: Ink) -> AnyView {
    let class = match Marker::of(ink) {
        Marker::Circle => "dot",
        Marker::Square => "dot square",
        Marker::Diamond => "dot diamond",
        Marker::Up => "dot up",
        Marker::Down => "dot down",
    };
    view! { <span class=class style=("--ink", colour(ink))></span> }.into_any()
}

/// Isolated, so that a name written from right to left does not reorder what is around it. Where room is short it
/// loses its start, since the names of checkpoints differ at the end.
pub fn name(name: String) -> AnyView {
    let stem = use_context::<Stems>().and_then(|stems| stems.0.read().get(&name).cloned());
    let whole = stem.is_some().then(|| name.clone());
    view! { <span class="name" title=whole><bdi>{stem.unwrap_or(name)}</bdi></span> }.into_any()
}

fn span(Span { text, ink, style, link, hint }: Span, characters: fn(String) -> AnyView) -> AnyView {
    let inked = match ink {
        Ink::Plain => "",
        Ink::Muted => "muted",
        Ink::Good => "good",
        Ink::Bad => "bad",
        Ink::Warning => "caution",
        Ink::Series(_) => "series",
    };
    let class = match style {
        Style::Regular => inked.to_owned(),
        Style::Strong => format!("strong {inked}"),
        Style::Code => format!("code {inked}"),
        Style::Highlight => "highlight".to_owned(),
        Style::Dotted => "dotted".to_owned(),
    };
    let styled = match style {
        Style::Dotted => {
            let hint = hint.unwrap_or_else(|| text.clone());
            view! { <span class=class title=hint>{dot(ink)}{name(text)}</span> }.into_any()
        }
        Style::Highlight => view! { <span class=class title=hint style=("--ink", fill(ink))>{text}</span> }.into_any(),
        _ if class.is_empty() && hint.is_none() => characters(text),
        _ => view! { <span class=class title=hint style=("--ink", colour(ink))>{characters(text)}</span> }.into_any(),
    };
    match link {
        Some(link) => view! { <a href=navigation::href(link)>{styled}</a> }.into_any(),
        None => styled,
    }
}
