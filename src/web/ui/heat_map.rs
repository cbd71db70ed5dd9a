//! A heat map with its read-out and colour key.

use leptos::prelude::*;
use web_sys::{KeyboardEvent, MouseEvent};

use super::canvas::{self, pixels};
use super::reactive::part;
use super::text::{name, themed};
use super::{block, downloads, table};
use crate::chart::heat::{self, Place};
use crate::chart::values;
use crate::export::exhibit::Exhibit;
use crate::report::chart::HeatMap;
use crate::report::number;
use crate::web::navigation::{self, History};
use crate::web::session::change;

pub fn heat_map(map: Memo<HeatMap>) -> AnyView {
    let stage = NodeRef::new();
    let width = canvas::width_of(stage);
    let frame = Memo::new(move |_| heat::frame(&map.read(), width.get()));
    let place = RwSignal::new(None::<Place>);
    let link = move || map.read().column_links.get(place.get()?.column).cloned();
    let open = move || link().iter().for_each(|link| navigation::follow(link, History::Push));
    let point = move |event: &MouseEvent| {
        change(place, heat::place_at(&map.read(), &frame.read(), canvas::spot_of(event, stage)));
    };
    let on_key = move |event: KeyboardEvent| {
        let (down, right) = match event.key().as_str() {
            "ArrowUp" => (-1, 0),
            "ArrowDown" => (1, 0),
            "ArrowLeft" => (0, -1),
            "ArrowRight" => (0, 1),
            "Enter" => return open(),
            _ => return,
        };
        event.prevent_default();
        let step = |from: usize, by, count: usize| from.saturating_add_signed(by).min(count.saturating_sub(1));
        let map = map.read();
        let moved = |Place { row, column }| Place {
            row: step(row, down, map.rows.len()),
            column: step(column, right, map.columns.len()),
        };
        place.set(Some(place.get().map(moved).unwrap_or_default()));
    };
    let leave = move || {
        place.try_set(None);
    };
    let overlay = move || {
        let (place, map, frame) = (place.get()?, map.read(), frame.read());
        let (left, top) = heat::corner(&frame, place);
        let (right, bottom) = heat::corner(&frame, Place { row: place.row + 1, column: place.column + 1 });
        let line = |title: &str, value: &str| view! { <p><span class="muted">{title.to_owned()}</span>{name(value.to_owned())}</p> };
        let value = heat::value(&map, place).map_or_else(|| "no value".to_owned(), number::brief);
        let (row, column) = (map.rows.get(place.row)?, map.columns.get(place.column)?);
        let content = (line(&map.y_title, row), line(&map.x_title, column), line(&map.value_title, &value));
        Some(view! {
            <span class="outline" style:left=pixels(left) style:top=pixels(top) style:width=pixels(right - left) style:height=pixels(bottom - top)></span>
            {canvas::tooltip(((left + right) / 2.0, (top + bottom) / 2.0), frame.size, content.into_any())}
        })
    };
    let picture = canvas::canvas(
        move || frame.read().size,
        move |surface, theme| {
            let (map, frame) = (map.read(), frame.read());
            surface.fill(heat::patches(&map, &frame, theme));
            heat::draw_axes(&mut surface.backend, &map, &frame, theme)
        },
    );
    view! {
        <figure class="chart">
            {downloads::of_picture(move || Exhibit::HeatMap(map.get()))}
            {move || key(&map.read())}
            <div class="picture">
                <div
                    class="stage"
                    class:linked=move || link().is_some()
                    node_ref=stage
                    tabindex="0"
                    role="application"
                    aria-roledescription="heat map"
                    aria-label=move || format!("{}. Arrow keys read the values.", map.read().name)
                    on:pointermove=move |event| point(&event)
                    on:click=move |event| {
                        point(&event);
                        open();
                    }
                    on:pointerleave=move |_| leave()
                    on:blur=move |_| leave()
                    on:keydown=on_key
                >
                    {picture}
                    <div aria-live="polite">{overlay}</div>
                </div>
            </div>
            {block::fold("Data as a table".into(), move || table::table(part(map, values::of_heat_map)))}
        </figure>
    }
    .into_any()
}

fn key(map: &HeatMap) -> AnyView {
    let stops = [0.0, 0.5, 1.0].map(|share| themed(|theme| theme.heat(share, map.judged))).join(",");
    view! {
        <p class="colour-key">
            <span>{map.value_title.clone()}</span>
            <span>{number::brief(map.range.0)}</span>
            <span class="ramp" style:background=format!("linear-gradient(to right,{stops})")></span>
            <span>{number::brief(map.range.1)}</span>
        </p>
    }
    .into_any()
}
