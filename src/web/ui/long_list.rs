//! A list of any length, of which only the rows in sight exist.

use std::ops::Range;

use leptos::html;
use leptos::prelude::*;
use unicode_width::UnicodeWidthStr;
use wasm_bindgen::JsCast;
use web_sys::{Element, MouseEvent};

use super::reactive::part;
use super::text::{self, text};
use super::{downloads, mark};
use crate::report::table::{Cell, Column, ColumnKind, ListRow, LongList};
use crate::web::navigation::{self, History};
use crate::web::pace;
use crate::web::session::{self, Status};

const BODY_HEIGHT: f64 = 416.0;
/// Browsers lay out nothing taller than about 33 million device pixels. A longer list scrolls faster than its bar.
const TALLEST: f64 = 8e6;
/// Rows drawn, and rows fetched, beyond each edge.
const DRAWN_AHEAD: usize = 6;
const FETCHED_AHEAD: usize = 60;

#[derive(Clone, Copy, PartialEq)]
struct Extent {
    length: usize,
    row_height: f64,
}

impl Extent {
    fn height(self) -> f64 {
        (self.length as f64 * self.row_height).min(TALLEST)
    }

    /// Pixels of the list that pass for each pixel of scrolling.
    fn pace(self) -> f64 {
        ((self.length as f64 * self.row_height - BODY_HEIGHT) / (TALLEST - BODY_HEIGHT)).max(1.0)
    }

    fn rows(self, scrolled: f64, ahead: usize) -> Range<usize> {
        let top = scrolled * self.pace();
        let end = (((top + BODY_HEIGHT) / self.row_height).ceil() as usize + ahead).min(self.length);
        ((top / self.row_height) as usize).saturating_sub(ahead).min(end)..end
    }

    fn top_of(self, row: usize, scrolled: f64) -> f64 {
        row as f64 * self.row_height - scrolled * (self.pace() - 1.0)
    }

    /// The least scrolling that has all of `row` in sight.
    fn reveal(self, row: usize, scrolled: f64) -> f64 {
        let top = row as f64 * self.row_height;
        scrolled.max(((top + self.row_height - BODY_HEIGHT) / self.pace()).ceil()).min((top / self.pace()).floor())
    }
}

pub fn long_list(list: Memo<LongList>) -> AnyView {
    let fetched = expect_context::<Status>().rows;
    let scroller = NodeRef::<html::Div>::new();
    let scrolled = RwSignal::new(0.0);
    let (identity, selected) = (part(list, |list| list.identity), part(list, |list| list.selected));
    let columns = part(list, |list| list.columns.clone());
    let extent = part(list, |list| {
        let detailed = list.first_rows.iter().flat_map(|row| &row.cells).any(|cell| !cell.detail.is_empty());
        Extent { length: list.length, row_height: if detailed { 46.0 } else { 32.0 } }
    });
    let drawn = Memo::new(move |_| extent.get().rows(scrolled.get(), DRAWN_AHEAD));

    Effect::new(move |last: Option<u64>| {
        let (identity, selected) = (identity.get(), selected.get());
        if let Some(scroller) = scroller.get() {
            let from = if last == Some(identity) { scrolled.get_untracked() } else { 0.0 };
            let to = selected.map_or(from, |row| extent.get_untracked().reveal(row, from));
            scroller.scroll_to_with_x_and_y(f64::from(scroller.scroll_left()), to);
            scrolled.set(to);
        }
        identity
    });
    // The rows last asked for. Asking again only for others cannot loop, whatever the engine answers.
    Effect::new(move |asked: Option<(u64, Range<usize>)>| {
        let (identity, extent) = (identity.get(), extent.get());
        let asked =
            asked.filter(|(of, _)| *of == identity).map_or(0..list.read_untracked().first_rows.len(), |(_, rows)| rows);
        let near = extent.rows(scrolled.get(), FETCHED_AHEAD / 3);
        if asked.start <= near.start && near.end <= asked.end {
            return (identity, asked);
        }
        let wanted = extent.rows(scrolled.get(), FETCHED_AHEAD);
        session::want_rows(identity, wanted.clone());
        (identity, wanted)
    });

    let row = move |index: usize| {
        let content = Memo::new(move |_| {
            let (list, fetched) = (list.read(), fetched.read());
            let later =
                || fetched.rows.get(index.checked_sub(fetched.start)?).filter(|_| fetched.identity == list.identity);
            list.first_rows.get(index).or_else(later).cloned()
        });
        let follow = move |event: MouseEvent| {
            let on_link = event.target().and_then(|target| target.unchecked_into::<Element>().closest("a").ok()?);
            if let (None, Some(row)) = (on_link, content.get_untracked()) {
                navigation::follow(&row.link, History::Push);
            }
        };
        let current = move || (selected.get() == Some(index)).then_some("true");
        view! {
            <div class="row" role="row" aria-rowindex=index + 2 aria-current=current on:click=follow>
                {move || content.get().map_or_else(|| view! { <div role="cell" class="muted">"…"</div> }.into_any(), |row| cells(row, &columns.read()))}
            </div>
        }
    };
    let title = |column: Column| {
        let hint = column.title.to_string();
        view! { <div role="columnheader" class=mark::class(&column.kind) title=hint>{text(column.title)}{mark::ticks(&column.kind)}</div> }
    };
    let layout = part(list, layout);
    let pixels = |length: f64| format!("{length:.0}px");
    view! {
        {downloads::of_table(move |notation| session::export_list(list.get(), notation))}
        <div
            class="long-list"
            role="table"
            tabindex="0"
            node_ref=scroller
            aria-label=move || list.read().name.clone()
            aria-rowcount=move || extent.get().length + 1
            style=("--columns", move || layout.get().0)
            style=("--figures", move || columns.read().iter().filter(|column| column.kind != ColumnKind::Words).count().to_string())
            style=("--least-width", move || pixels(layout.read().1))
            style=("--row-height", move || pixels(extent.get().row_height))
            style=("--body-height", pixels(BODY_HEIGHT))
            on:scroll=move |event| scrolled.set(f64::from(event_target::<Element>(&event).scroll_top()))
        >
            <div class="row titles" role="row" aria-rowindex="1">{move || columns.get().into_iter().map(title).collect_view()}</div>
            <div class="rows" role="rowgroup" style:height=move || pixels(extent.get().height())>
                <div style:top=move || pixels(extent.get().top_of(drawn.get().start, scrolled.get()))>
                    <For each=move || drawn.get() key=|index| *index children=move |index| pace::in_turn(move || Some(row(index).into_any())) />
                </div>
            </div>
        </div>
    }
    .into_any()
}

fn cells(ListRow { cells, link }: ListRow, columns: &[Column]) -> AnyView {
    let name = cells.first().map(|cell| format!("Open {}", cell.text));
    let mut opener = Some(view! { <a class="opener" href=navigation::href(link) aria-label=name></a> });
    let cell = |(cell, column): (Cell, &Column)| {
        // Ids, like the names of runs, differ at the end.
        let content = match opener {
            Some(_) => text::name(cell.text.to_string()),
            None => mark::content(cell.clone(), &column.kind),
        };
        view! {
            <div role="cell" class=mark::class(&column.kind) style:background=mark::wash(&cell)>
                {opener.take()}{content}
            </div>
        }
    };
    cells.into_iter().zip(columns).map(cell).collect_view().into_any()
}

/// The grid's columns and their least total width. They come from the first rows, and so hold still while scrolling.
fn layout(list: &LongList) -> (String, f64) {
    let size = |(index, column): (usize, &Column)| {
        let cells = list.first_rows.iter().filter_map(|row| row.cells.get(index));
        let letters = cells.flat_map(|cell| [&cell.text, &cell.detail]).map(|text| text.to_string().width()).max();
        let letters = (letters.unwrap_or(0) + 2).max((column.title.to_string().width() + 3).min(20));
        match column.kind {
            ColumnKind::Plot(_) => (160.0, 4),
            _ if letters > 28 => (if index == 0 { 170.0 } else { 220.0 }, 12),
            _ => (letters as f64 * 7.6 + 16.0, 1),
        }
    };
    let sizes: Vec<(f64, u8)> = list.columns.iter().enumerate().map(size).collect();
    let tracks: Vec<String> = sizes.iter().map(|(least, share)| format!("minmax({least:.0}px,{share}fr)")).collect();
    (tracks.join(" "), sizes.iter().map(|(least, _)| least.round()).sum())
}
