//! A canvas that follows its width, the theme and the screen's density, and the read-out that floats over it.

use leptos::prelude::*;
use leptos::{ev, html};
use plotters_canvas::CanvasBackend;
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, Element, HtmlCanvasElement, MouseEvent, ResizeObserver};

use crate::chart::palette::Theme;
use crate::chart::pen::{Drawn, Spot, UNITS};

#[derive(Clone, Copy)]
pub struct Surroundings {
    theme: RwSignal<Theme>,
    density: RwSignal<f64>,
    /// The name of a shared cursor, and its x.
    pub cursor: RwSignal<Option<(String, f64)>>,
}

pub fn provide_surroundings() {
    let (theme, density) = (RwSignal::new(Theme::Light), RwSignal::new(window().device_pixel_ratio()));
    if let Ok(Some(dark)) = window().match_media("(prefers-color-scheme: dark)") {
        let query = dark.clone();
        let follow = move || theme.set(if query.matches() { Theme::Dark } else { Theme::Light });
        follow();
        // Paper is light, whatever the screen.
        window_event_listener(ev::beforeprint, move |_| theme.set(Theme::Light));
        let restore = follow.clone();
        window_event_listener(ev::afterprint, move |_| restore());
        dark.set_onchange(Some(Closure::<dyn Fn()>::new(follow).into_js_value().unchecked_ref()));
        // A query that nothing refers to may be collected, and its listener with it.
        StoredValue::new_local(dark);
    }
    window_event_listener(ev::resize, move |_| crate::web::session::change(density, window().device_pixel_ratio()));
    provide_context(Surroundings { theme, density, cursor: RwSignal::new(None) });
}

/// The width of `stage`; zero until it is on the page.
pub fn width_of(stage: NodeRef<html::Div>) -> Memo<f64> {
    let width = RwSignal::new(0.0);
    Effect::new(move |_| {
        let stage = stage.get()?;
        let element = stage.clone();
        let measure = move || {
            width.try_set(f64::from(element.client_width()));
        };
        measure();
        // Resizing the canvas inside the observer's own call would be reported as a loop.
        let listener = Closure::<dyn Fn()>::new(move || request_animation_frame(measure.clone()));
        let observer = ResizeObserver::new(listener.as_ref().unchecked_ref()).ok()?;
        observer.observe(&stage);
        Some(Watch { observer, _listener: listener })
    });
    Memo::new(move |_| width.get())
}

struct Watch {
    observer: ResizeObserver,
    _listener: Closure<dyn Fn()>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.observer.disconnect();
    }
}

/// Draws again whenever something that `size` or `draw` reads has changed.
pub fn canvas(
    size: impl Fn() -> (f64, f64) + Copy + Send + Sync + 'static,
    draw: impl Fn(&mut CanvasBackend, Theme) -> Drawn<CanvasBackend> + 'static,
) -> impl IntoView {
    let Surroundings { theme, density, .. } = expect_context();
    let canvas = NodeRef::<html::Canvas>::new();
    Effect::new(move || {
        let backend = canvas.get().filter(|_| size().0 > 0.0).and_then(|canvas| prepare(canvas, size(), density.get()));
        if let Some(Err(error)) = backend.map(|mut backend| draw(&mut backend, theme.get())) {
            leptos::logging::error!("a chart could not be drawn: {error}");
        }
    });
    view! { <canvas node_ref=canvas aria-hidden="true" style:height=move || pixels(size().1)></canvas> }
}

fn prepare(canvas: HtmlCanvasElement, (width, height): (f64, f64), density: f64) -> Option<CanvasBackend> {
    canvas.set_width((width * density).round() as u32);
    canvas.set_height((height * density).round() as u32);
    let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
    context.scale(density / UNITS, density / UNITS).ok()?;
    context.set_line_join("round");
    CanvasBackend::with_canvas_object(canvas)
}

pub fn pixels(length: f64) -> String {
    format!("{length:.1}px")
}

/// Where the pointer is within `stage`.
pub fn spot_of(event: &MouseEvent, stage: NodeRef<html::Div>) -> Spot {
    let Some(bounds) = stage.get_untracked().map(|stage| stage.get_bounding_client_rect()) else { return (0.0, 0.0) };
    (f64::from(event.client_x()) - bounds.left(), f64::from(event.client_y()) - bounds.top())
}

pub fn capture_pointer(event: &web_sys::PointerEvent) {
    let _ = event_target::<Element>(event).set_pointer_capture(event.pointer_id());
}

/// A read-out beside `spot`, on the side that has more room.
pub fn tooltip((x, y): Spot, (width, height): (f64, f64), content: AnyView) -> impl IntoView {
    // Shifting by the spot's own share of the height keeps the box inside the picture.
    let shift = format!("0 -{:.0}%", (y / height * 100.0).clamp(0.0, 100.0));
    let on_left = x > width / 2.0;
    view! {
        <div
            class="readout"
            style:top=pixels(y)
            style:translate=shift
            style:left=(!on_left).then(|| pixels(x + 14.0))
            style:right=on_left.then(|| pixels(width - x + 14.0))
            style:max-width=pixels(x.max(width - x))
        >
            {content}
        </div>
    }
}
