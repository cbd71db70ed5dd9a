//! A chart's legend: a click hides a series, a double click shows it alone, and pointing brings it forward.

use itertools::Itertools;
use leptos::prelude::*;

use super::reactive::part;
use super::text::{self, colour, dot};
use crate::chart::frame::Viewing;
use crate::chart::plot::{dashes, is_line};
use crate::report::chart::{Chart, Height, Shape};
use crate::report::text::Ink;

/// Of more entries than these, and a few besides, the rest come on request.
const FIRST_ENTRIES: usize = 8;

pub fn legend(chart: Memo<Chart>, viewing: RwSignal<Viewing>, spotlight: RwSignal<Option<String>>) -> impl IntoView {
    let entries = part(chart, |chart| {
        let named = chart.series.iter().filter(|series| !series.name.is_empty()).unique_by(|series| &series.name);
        let entries: Vec<_> = named.map(|series| (series.name.clone(), series.ink, series.shape)).collect();
        if chart.height == Height::Strip && entries.len() == 1 { Vec::new() } else { entries }
    });
    let entry = move |(name, ink, shape): (String, Ink, Shape)| {
        let name = StoredValue::new(name);
        let shown = move || !viewing.read().hidden.contains(&name.read_value());
        let toggle = move |_| {
            spotlight.set(None);
            match shown() {
                true => viewing.write().hidden.push(name.get_value()),
                false => viewing.write().hidden.retain(|hidden| *hidden != *name.read_value()),
            }
        };
        let isolate = move |_| {
            let others: Vec<_> =
                entries.get().into_iter().map(|entry| entry.0).filter(|other| *other != *name.read_value()).collect();
            viewing.update(|viewing| viewing.hidden = if viewing.hidden == others { Vec::new() } else { others });
        };
        let stroke = is_line(shape).then(|| {
            let pattern = Some(dashes(shape, ink).iter().map(|length| length / 2.0).join(" ")).filter(|pattern| !pattern.is_empty());
            view! { <svg width="24" height="2"><path d="M0 1H24" stroke-dasharray=pattern style:stroke=colour(ink) /></svg> }
        });
        view! {
            <button
                title="Click to hide or show; double-click to show alone"
                aria-pressed=move || shown().to_string()
                on:click=toggle
                on:dblclick=isolate
                on:pointerenter=move |_| spotlight.set(shown().then(|| name.get_value()))
                on:pointerleave=move |_| spotlight.set(None)
            >
                <span class="swatch" aria-hidden="true">{stroke}{(shape != Shape::Dashed).then(|| dot(ink))}</span>
                {text::name(name.get_value())}
            </button>
        }
    };
    let all = RwSignal::new(false);
    let foldable = part(entries, |entries| Some(entries.len().saturating_sub(FIRST_ENTRIES)).filter(|more| *more > 4));
    let listed = move || {
        let mut listed = entries.get();
        listed.truncate(if all.get() || foldable.get().is_none() { usize::MAX } else { FIRST_ENTRIES });
        listed
    };
    view! {
        <div class="legend" role="group" aria-label="Series">
            <For each=listed key=|entry| format!("{entry:?}") children=entry />
            <Show when=move || foldable.get().is_some()>
                <button class="quiet" on:click=move |_| all.update(|all| *all ^= true)>
                    {move || if all.get() { "Show fewer".to_owned() } else { format!("{} more", foldable.get().unwrap_or(0)) }}
                </button>
            </Show>
        </div>
    }
}
