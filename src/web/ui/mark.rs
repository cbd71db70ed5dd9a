//! The inside of a table's cells and column titles, with their small drawings.

use leptos::prelude::*;

use super::text::{colour, dot, fill, text};
use crate::chart::ruler::{Ruler, Tick};
use crate::report::chart::Ticks;
use crate::report::table::{Cell, ColumnKind, Mark, Scale, Segment};
use crate::web::navigation;

pub fn class(kind: &ColumnKind) -> &'static str {
    match kind {
        ColumnKind::Words => "words",
        ColumnKind::Numbers => "numbers",
        ColumnKind::Plot(_) => "plot",
    }
}

/// The background of a cell.
pub fn wash(cell: &Cell) -> Option<String> {
    let Some(Mark::Wash { ink, strength }) = cell.mark else { return None };
    // At full strength, text on it still has enough contrast.
    Some(format!("color-mix(in srgb, {} {:.0}%, transparent)", fill(ink), strength.clamp(0.0, 1.0) * 26.0))
}

pub fn content(cell: Cell, kind: &ColumnKind) -> AnyView {
    match kind {
        ColumnKind::Plot(scale) => drawing(cell, scale),
        _ if cell.detail.is_empty() => text(cell.text),
        _ => view! { {text(cell.text)}<small>{text(cell.detail)}</small> }.into_any(),
    }
}

/// The tick labels of a plot column.
pub fn ticks(kind: &ColumnKind) -> Option<AnyView> {
    let ColumnKind::Plot(scale) = kind else { return None };
    let ruler = ruler(scale);
    let label = |tick: Tick| view! { <span style:left=percent(ruler.pixel(tick.value))>{tick.label}</span> };
    let labels = ruler.ticks(&Ticks::Linear, 17.0).into_iter().map(label).collect_view();
    Some(view! { <div class="ticks" aria-hidden="true">{labels}</div> }.into_any())
}

/// Its pixels are per cent of the column.
fn ruler(scale: &Scale) -> Ruler {
    Ruler::linear(scale.low, scale.high, (0.0, 100.0))
}

fn percent(share: f64) -> String {
    format!("{share:.2}%")
}

fn drawing(cell: Cell, scale: &Scale) -> AnyView {
    let ruler = ruler(scale);
    let place = |value| ruler.confine(ruler.pixel(value));
    let stretch = |from: f64, to: f64| (percent(place(from)), percent(place(to) - place(from)));
    let readout = cell.text.to_string();
    let marks = match cell.mark {
        Some(Mark::Interval { value, ends, ink }) if value.is_finite() => {
            let whisker = ends.filter(|(low, high)| low <= high).map(|(low, high)| {
                let (left, width) = stretch(low, high);
                view! { <span class="whisker" style:left=left style:width=width style=("--ink", colour(ink))></span> }
            });
            view! {
                {whisker}
                <span class="estimate" style:left=percent(place(value))>{dot(ink)}</span>
                <span class="unseen">{readout.clone()}</span>
            }
            .into_any()
        }
        Some(Mark::Bars(segments)) => {
            let mut end = 0.0;
            let segment = |Segment { length, ink, label, link }| {
                let (left, width) = stretch(end, end + length);
                end += length;
                let name = link.is_some().then(|| label.clone());
                let href = move || link.clone().map(|link| navigation::href(link)());
                view! { <a class="segment" href=href title=label aria-label=name style:left=left style:width=width style=("--ink", fill(ink))></a> }
            };
            let segments = segments.into_iter().filter(|segment| segment.length > 0.0).map(segment).collect_view();
            view! { {segments}<span class="unseen">{readout.clone()}</span> }.into_any()
        }
        _ => view! { <span class="muted">{text(cell.text)}</span> }.into_any(),
    };
    let reference =
        scale.reference.map(|value| view! { <span class="reference" style:left=percent(place(value))></span> });
    view! { <div class="track" title=readout>{reference}{marks}</div> }.into_any()
}
