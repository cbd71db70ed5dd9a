//! A table that sorts by any column.

use std::cmp::Ordering;

use leptos::prelude::*;

use super::reactive::{keyed, part};
use super::text::text;
use super::{downloads, mark};
use crate::export::exhibit::Exhibit;
use crate::order::PutInOrder;
use crate::report::number;
use crate::report::table::{Cell, Column, ColumnKind, Table};
use crate::report::text::{Span, Style, Text};
use crate::web::pace;
use crate::web::session::{self, Purpose};

/// More rows than this come on request, so that no table stalls the page.
const ROWS_AT_A_TIME: usize = 100;
/// Rows are drawn in bands, between which the page can answer.
const CELLS_IN_A_BAND: usize = 80;
/// An abridged table starts with this many rows, unless it has hardly more.
const ROWS_ABRIDGED: usize = 10;
/// A title of up to this many characters stays on one line.
const LONGEST_BRIEF_TITLE: usize = 12;
/// A matrix with more columns than this has its titles upright.
const MOST_LEVEL_TITLES: usize = 7;
/// Text longer than this may wrap.
const LONGEST_UNBROKEN: usize = 36;

#[derive(Clone, Copy, PartialEq)]
struct Order {
    column: usize,
    descending: bool,
}

pub fn table(table: Memo<Table>) -> AnyView {
    let order = RwSignal::new(None::<Order>);
    let asked = RwSignal::new(None::<usize>);
    let abridged = part(table, |table| table.abridged && table.rows.len() > ROWS_ABRIDGED + 5);
    let limit = Memo::new(move |_| asked.get().unwrap_or(if abridged.get() { ROWS_ABRIDGED } else { ROWS_AT_A_TIME }));
    let columns = part(table, |table| table.columns.clone());
    let sortable = part(table, |table| table.rows.len() > 2 && !table.grid);
    let width = part(columns, Vec::len);
    Effect::watch(move || width.get(), move |_, _, _| order.set(None), false);

    let titles = move || {
        let title = |(index, column)| title(index, column, sortable.get().then_some(order));
        columns.get().into_iter().enumerate().map(title).collect_view()
    };
    let bands = part(table, move |table| {
        let mut rows = sorted(&table.rows, order.get().filter(|_| sortable.get()));
        rows.truncate(limit.get());
        let band = |rows: &[&Vec<Cell>]| (table.columns.clone(), rows.iter().copied().cloned().collect());
        rows.chunks(CELLS_IN_A_BAND.div_ceil(table.columns.len().max(1))).map(band).collect()
    });
    let rows = keyed(bands, |_| String::new(), band);
    let left_out = move || table.read().rows.len().saturating_sub(limit.get());
    let show_more = move |_| {
        pace::start();
        asked.set(Some((limit.get() * 2).max(ROWS_AT_A_TIME)));
    };
    let name = move || table.read().name.clone();
    let grid = move || table.read().grid;
    let export = move |notation| {
        let whole = table.get();
        let rows = sorted(&whole.rows, order.get().filter(|_| sortable.get())).into_iter().cloned().collect();
        session::export_exhibit(Exhibit::Table(Table { rows, ..whole }, notation), Purpose::Download);
    };
    view! {
        {downloads::of_table(export)}
        <div class="table" tabindex="0" role="group" aria-label=name>
            <table class:grid=grid class:upright=move || { grid() && width.get() > MOST_LEVEL_TITLES } aria-label=name>
                <thead><tr>{titles}</tr></thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
        <Show when=move || left_out() != 0>
            <button class="quiet" on:click=show_more>
                {move || format!("Show more ({} left)", number::counted(left_out(), "row"))}
            </button>
        </Show>
    }
    .into_any()
}

fn title(index: usize, column: Column, order: Option<RwSignal<Option<Order>>>) -> AnyView {
    let class = mark::class(&column.kind);
    let ticks = mark::ticks(&column.kind);
    if column.title.is_empty() {
        return view! { <td class=class>{ticks}</td> }.into_any();
    }
    let name = column.title.to_string();
    let descending = move || order?.get().filter(|order| order.column == index).map(|order| order.descending);
    // Figures start with the largest, words with A; the third click restores the view's own order.
    let first = column.kind != ColumnKind::Words;
    let button = order.map(|order| {
        let turn = move |_| {
            pace::start();
            let next = descending().map_or(Some(first), |now| (now == first).then_some(!first));
            order.set(next.map(|descending| Order { column: index, descending }));
        };
        view! { <button class="sort" aria-label=format!("Sort by {name}") on:click=turn></button> }
    });
    let title_class = if name.chars().count() <= LONGEST_BRIEF_TITLE { "title brief" } else { "title" };
    let state = move || descending().map(|descending| if descending { "descending" } else { "ascending" });
    view! {
        <th class=class scope="col" aria-sort=state aria-label=name>
            {button}<span class=title_class>{text(column.title)}</span>{ticks}
        </th>
    }
    .into_any()
}

fn band(band: Memo<(Vec<Column>, Vec<Vec<Cell>>)>) -> AnyView {
    (move || band.with(|(columns, rows)| rows.iter().map(|cells| row(cells, columns)).collect_view())).into_any()
}

fn row(cells: &[Cell], columns: &[Column]) -> AnyView {
    let cell = |(index, (cell, column)): (usize, (&Cell, &Column))| {
        let length = |text: &Text| {
            // A run's name stays on one line for longer.
            let weight = |span: &Span| if span.style == Style::Dotted { span.text.len() / 2 } else { span.text.len() };
            text.0.iter().map(weight).sum::<usize>()
        };
        let long = column.kind == ColumnKind::Words && length(&cell.text).max(length(&cell.detail)) > LONGEST_UNBROKEN;
        let class = if long { "words long" } else { mark::class(&column.kind) };
        let (wash, content) = (mark::wash(cell), mark::content(cell.clone(), &column.kind));
        match index {
            0 => view! { <th class=class scope="row" style:background=wash>{content}</th> }.into_any(),
            _ => view! { <td class=class style:background=wash>{content}</td> }.into_any(),
        }
    };
    view! { <tr>{cells.iter().zip(columns).enumerate().map(cell).collect_view()}</tr> }.into_any()
}

/// Cells with no value come last in either direction.
fn sorted(rows: &[Vec<Cell>], order: Option<Order>) -> Vec<&Vec<Cell>> {
    let mut rows: Vec<_> = rows.iter().collect();
    let Some(Order { column, descending }) = order else { return rows };
    let turned = |ordering: Ordering| if descending { ordering.reverse() } else { ordering };
    let value = |row: &[Cell]| row.get(column)?.value.filter(|value| !value.is_nan());
    if rows.iter().any(|row| value(row).is_some()) {
        rows.order_by(|a, b| match (value(a), value(b)) {
            (Some(a), Some(b)) => turned(a.total_cmp(&b)),
            (a, b) => b.is_some().cmp(&a.is_some()),
        });
    } else {
        // Numeric, so that `step-200` comes before `step-1000`.
        let options = js_sys::Object::new();
        let _ = js_sys::Reflect::set(&options, &"numeric".into(), &true.into());
        let compare = js_sys::Intl::Collator::new(&js_sys::Array::new(), &options).compare();
        let words = |row: &[Cell]| row.get(column).map(|cell| cell.text.to_string()).unwrap_or_default().into();
        rows.order_by(|a, b| {
            let sign = compare.call2(&options, &words(a), &words(b)).ok().and_then(|sign| sign.as_f64());
            turned((sign.unwrap_or(0.0) as i32).cmp(&0))
        });
    }
    rows
}
