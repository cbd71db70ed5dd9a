//! An interactive chart. The canvas is drawn once; the cursor, read-out and selection are elements above it.

use leptos::html;
use leptos::prelude::*;
use web_sys::{KeyboardEvent, PointerEvent};

use super::canvas::{self, Surroundings, pixels};
use super::control::significant;
use super::reactive::part;
use super::text::{dot, name};
use super::{block, downloads, legend, table};
use crate::chart::frame::{Frame, Viewing};
use crate::chart::pen::Spot;
use crate::chart::plot::Plot;
use crate::chart::readout::{Entry, Pick, Readout, Sight};
use crate::chart::values;
use crate::export::exhibit::Exhibit;
use crate::report::address::Link;
use crate::report::chart::{Chart, Height};
use crate::web::navigation::{self, History};
use crate::web::session::change;

/// A shorter drag is a click.
const SHORTEST_DRAG: f64 = 8.0;
/// A flatter selection zooms the x axis alone.
const FLATTEST_BOX: f64 = 24.0;
const CROWD: usize = 12;
const KEYS: &str = "Arrow keys read the values, Enter opens a point, plus zooms in and 0 resets.";

#[derive(Clone, Copy)]
struct State {
    chart: Memo<Chart>,
    viewing: RwSignal<Viewing>,
    frame: Memo<Frame>,
    stage: NodeRef<html::Div>,
    pick: RwSignal<Option<Pick>>,
    /// From where to where the pointer has been dragged.
    drag: RwSignal<Option<(Spot, Spot)>>,
    cursor: RwSignal<Option<(String, f64)>>,
}

pub fn chart(chart: Memo<Chart>) -> AnyView {
    let stage = NodeRef::new();
    let (viewing, spotlight) = (RwSignal::new(Viewing::default()), RwSignal::new(None::<String>));
    let width = canvas::width_of(stage);
    let frame = Memo::new(move |_| Frame::of(&chart.read(), &viewing.read(), width.get()));
    let cursor = expect_context::<Surroundings>().cursor;
    let state = State { chart, viewing, frame, stage, pick: RwSignal::new(None), drag: RwSignal::new(None), cursor };

    let axes = part(chart, |chart| (chart.x.title.clone(), chart.y.title.clone()));
    Effect::watch(move || axes.get(), move |_, _, _| state.zoom(None, None), false);
    // In a crowd, the series under the pointer comes forward.
    let spotlit = Memo::new(move |_| {
        let chart = chart.read();
        let picked = state.pick.get().filter(|_| chart.series.len() > CROWD).and_then(|pick| pick.find(&chart));
        spotlight.get().or(picked.map(|(series, _)| series.name.clone()).filter(|name| !name.is_empty()))
    });
    let picture = canvas::canvas(
        move || frame.read().size,
        move |surface, theme| {
            let spotlight = spotlit.get();
            Plot {
                chart: &chart.read(),
                viewing: &viewing.read(),
                frame: &frame.read(),
                theme,
                spotlight: spotlight.as_deref(),
            }
            .draw(&mut surface.backend)
        },
    );
    let has_handle = part(chart, |chart| chart.handle.is_some());
    let data = move || table::table(part(chart, values::of_chart));
    view! {
        <figure class="chart" class:strip=move || chart.read().height == Height::Strip>
            {downloads::of_picture(move || Exhibit::Chart(chart.get(), viewing.get()))}
            {legend::legend(chart, viewing, spotlight)}
            <div class="picture">
                <div
                    class="stage"
                    class:linked=move || state.link().is_some()
                    node_ref=stage
                    tabindex="0"
                    role="application"
                    aria-roledescription="chart"
                    aria-label=move || format!("{}. {KEYS}", chart.read().name)
                    on:pointerdown=move |event| state.press(&event)
                    on:pointermove=move |event| state.point(&event)
                    on:pointerup=move |event| state.release(&event)
                    on:pointercancel=move |_| state.drag.set(None)
                    on:pointerleave=move |event| if event.pointer_type() != "touch" { state.choose(None) }
                    on:blur=move |_| state.choose(None)
                    on:dblclick=move |_| state.zoom(None, None)
                    on:keydown=move |event| state.key(&event)
                >
                    {picture}
                    <div aria-live=move || if state.pick.read().is_some() { "polite" } else { "off" }>{move || state.overlay()}</div>
                    {move || state.selection()}
                </div>
                <Show when=move || has_handle.get()>{handle(state)}</Show>
                <Show when=move || viewing.read().x.is_some()>
                    <button class="button reset" on:click=move |_| state.zoom(None, None)>"Reset zoom"</button>
                </Show>
            </div>
            {block::fold("Data as a table".into(), data)}
        </figure>
    }
    .into_any()
}

impl State {
    fn sight<T>(self, look: impl FnOnce(&Sight) -> T) -> T {
        look(&Sight { chart: &self.chart.read(), viewing: &self.viewing.read(), frame: &self.frame.read() })
    }

    fn link(self) -> Option<Link> {
        self.pick.get()?.find(&self.chart.read())?.1.link.clone()
    }

    fn open(self) {
        self.link().iter().for_each(|link| navigation::follow(link, History::Push));
    }

    fn choose(self, pick: Option<Pick>) {
        // Removing a focused chart blurs it.
        let Some(chart) = self.chart.try_read() else { return };
        change(self.pick, pick);
        change(self.cursor, chart.cursor.clone().zip(pick.and_then(|pick| Some(pick.find(&chart)?.1.x))));
    }

    fn zoom(self, x: Option<(f64, f64)>, y: Option<(f64, f64)>) {
        self.viewing.update(|viewing| (viewing.x, viewing.y) = (x, y));
    }

    fn press(self, event: &PointerEvent) {
        if event.button() == 0 {
            let spot = canvas::spot_of(event, self.stage);
            canvas::capture_pointer(event);
            self.drag.set(Some((spot, spot)));
        }
    }

    fn point(self, event: &PointerEvent) {
        let spot = canvas::spot_of(event, self.stage);
        // A finger reads values; only a mouse or a pen selects.
        let selects = event.pointer_type() != "touch" && self.chart.read().height != Height::Strip;
        if let Some((from, _)) = self.drag.get().filter(|_| selects) {
            self.drag.set(Some((from, spot)));
        }
        self.choose(if self.selected().is_some() { None } else { self.sight(|sight| sight.nearest(spot)) });
    }

    fn release(self, event: &PointerEvent) {
        let (selected, pressed) = (self.selected(), self.drag.write().take().is_some());
        if let Some((from, to)) = selected {
            let Frame { x, y, .. } = self.frame.get();
            let whole_height = (to.1 - from.1).abs() >= y.length();
            self.zoom(
                Some(x.between(from.0, to.0)),
                if whole_height { self.viewing.get().y } else { Some(y.between(from.1, to.1)) },
            );
        } else if pressed {
            // A first tap shows the read-out, and a second opens the point.
            let under = self.sight(|sight| sight.nearest(canvas::spot_of(event, self.stage)));
            if under == self.pick.get() { self.open() } else { self.choose(under) }
        }
    }

    /// The corners of the box that a drag has marked.
    fn selected(self) -> Option<(Spot, Spot)> {
        let (from, to) = self.drag.get()?;
        let Frame { x, y, .. } = *self.frame.read();
        let (left, right) = (x.confine(from.0.min(to.0)), x.confine(from.0.max(to.0)));
        let (top, bottom) = (y.confine(from.1.min(to.1)), y.confine(from.1.max(to.1)));
        let (bottom, top) = if bottom - top < FLATTEST_BOX { y.ends } else { (bottom, top) };
        (right - left >= SHORTEST_DRAG).then_some(((left, top), (right, bottom)))
    }

    fn key(self, event: &KeyboardEvent) {
        if event.ctrl_key() || event.meta_key() || event.alt_key() {
            return;
        }
        let x = self.frame.read().x;
        let step = |next: &dyn Fn(&Sight, Pick) -> Option<Pick>| {
            self.choose(self.sight(|sight| match self.pick.get().filter(|pick| sight.read(*pick).is_some()) {
                Some(pick) => next(sight, pick).or(Some(pick)),
                None => sight.nearest_to_x(x.low),
            }));
        };
        match event.key().as_str() {
            key @ ("ArrowLeft" | "ArrowRight") => step(&|sight, pick| sight.along(pick, key == "ArrowRight")),
            key @ ("ArrowUp" | "ArrowDown") => step(&|sight, pick| sight.across(pick, key == "ArrowDown")),
            "Enter" => self.open(),
            "Escape" => self.choose(None),
            "+" | "=" => {
                let picked = self.pick.get().and_then(|pick| self.sight(|sight| sight.read(pick)));
                let centre = picked.map_or((x.ends.0 + x.ends.1) / 2.0, |readout| readout.spot.0);
                self.zoom(Some(x.between(centre - x.length() / 4.0, centre + x.length() / 4.0)), None);
            }
            "0" | "-" => self.zoom(None, None),
            _ => return,
        }
        event.prevent_default();
    }

    /// The read-out of this chart's own pick, else of the cursor that it shares.
    fn overlay(self) -> Option<AnyView> {
        let own = self.pick.get();
        let shared = || self.cursor.get().filter(|(name, _)| self.chart.read().cursor.as_ref() == Some(name));
        let pick = own.or_else(|| shared().and_then(|(_, x)| self.sight(|sight| sight.nearest_to_x(x))))?;
        let Readout { title, spot, entries, left_out, note } = self.sight(|sight| sight.read(pick))?;
        let Frame { size, y, .. } = *self.frame.read();
        let several = entries.len() > 1 && own.is_some();
        let ring = |entry: &Entry| view! { <span class="ring" style:left=pixels(entry.spot.0) style:top=pixels(entry.spot.1)>{dot(entry.ink)}</span> };
        let rings = entries.iter().filter(|entry| entry.picked || left_out == 0).map(ring).collect_view();
        let line = |entry: Entry| view! { <p class:picked=entry.picked && several>{dot(entry.ink)}{name(entry.name)}<span>{entry.value}</span></p> };
        let content = view! {
            <p class="muted">{title}</p>
            {entries.into_iter().map(line).collect_view()}
            <p class="muted">{(left_out > 0).then(|| format!("and {left_out} more"))}</p>
            <p class="muted">{own.map(|_| note)}</p>
        };
        let cursor = view! { <span class="cursor" style:left=pixels(spot.0) style:top=pixels(y.ends.1) style:height=pixels(y.length())></span> };
        Some((cursor, rings, canvas::tooltip(spot, size, content.into_any())).into_any())
    }

    fn selection(self) -> Option<AnyView> {
        let ((left, top), (right, bottom)) = self.selected()?;
        let (width, height) = (pixels(right - left), pixels(bottom - top));
        Some(view! { <span class="selection" style:left=pixels(left) style:top=pixels(top) style:width=width style:height=height></span> }.into_any())
    }
}

fn handle(State { chart, frame, stage, .. }: State) -> AnyView {
    let given = part(chart, |chart| chart.handle.as_ref().map_or(0.0, |handle| handle.x));
    // The line follows the pointer at once; the figures follow as fast as the engine can.
    let (x, held) = (RwSignal::new(given.get_untracked()), RwSignal::new(false));
    Effect::new(move || {
        let given = given.get();
        if !held.get_untracked() {
            x.set(given);
        }
    });
    let move_to = move |pixel: f64| {
        let ruler = frame.read().x;
        let text = significant(ruler.value(ruler.confine(pixel)), 4);
        x.set(text.parse().unwrap_or(ruler.low));
        if let Some(handle) = chart.get().handle {
            navigation::follow(&Link::to(handle.key, text), History::Replace);
        }
    };
    let on_key = move |event: KeyboardEvent| {
        let ruler = frame.read().x;
        let share = match event.key().as_str() {
            "ArrowLeft" | "ArrowDown" => -0.01,
            "ArrowRight" | "ArrowUp" => 0.01,
            "Home" => -1.0,
            "End" => 1.0,
            _ => return,
        };
        event.prevent_default();
        move_to(ruler.pixel(x.get()) + share * ruler.length());
    };
    view! {
        <div
            class="handle"
            role="slider"
            tabindex="0"
            hidden=move || !frame.read().x.holds(x.get())
            aria-label=move || chart.read().x.title.clone()
            aria-valuemin=move || frame.read().x.low
            aria-valuemax=move || frame.read().x.high
            aria-valuenow=x
            style:left=move || pixels(frame.read().x.pixel(x.get()))
            style:top=move || pixels(frame.read().y.ends.1)
            style:height=move || pixels(frame.read().y.length())
            on:pointerdown=move |event| {
                canvas::capture_pointer(&event);
                held.set(true);
            }
            on:pointermove=move |event| if held.get() { move_to(canvas::spot_of(&event, stage).0) }
            on:lostpointercapture=move |_| held.set(false)
            on:keydown=on_key
        ></div>
    }
    .into_any()
}
