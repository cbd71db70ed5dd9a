//! A canvas that follows its width, the theme and the screen's density, and the read-out that floats over it.

use leptos::prelude::*;
use leptos::{ev, html};
use plotters_canvas::CanvasBackend;
use wasm_bindgen::Clamped;
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, Element, HtmlCanvasElement, ImageData, MouseEvent, ResizeObserver};

use crate::chart::heat::Patch;
use crate::chart::palette::Theme;
use crate::chart::pen::{Drawn, Spot, UNITS};
use crate::web::pace;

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
        window_event_listener(ev::beforeprint, move |_| {
            pace::hurry();
            theme.set(Theme::Light);
        });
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
    let has_waited = StoredValue::new(false);
    Effect::new(move |_| {
        let stage = stage.get()?;
        // Measuring makes the browser lay out all that this turn has drawn.
        if !has_waited.try_update_value(|waited| std::mem::replace(waited, true))? && pace::waits_for_next_turn() {
            return None;
        }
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
    draw: impl Fn(&mut Surface, Theme) -> Drawn<CanvasBackend> + 'static,
) -> impl IntoView {
    let Surroundings { theme, density, .. } = expect_context();
    let canvas = NodeRef::<html::Canvas>::new();
    Effect::new(move || {
        let canvas = canvas.get().filter(|_| size().0 > 0.0 && !pace::must_wait());
        let surface = canvas.and_then(|canvas| Surface::new(canvas, size(), density.get()));
        if let Some(Err(error)) = surface.map(|mut surface| draw(&mut surface, theme.get())) {
            leptos::logging::error!("a chart could not be drawn: {error}");
        }
    });
    view! { <canvas node_ref=canvas aria-hidden="true" style:height=move || pixels(size().1)></canvas> }
}

/// A blank canvas.
pub struct Surface {
    pub backend: CanvasBackend,
    context: CanvasRenderingContext2d,
    density: f64,
    /// In the screen's own pixels.
    size: (usize, usize),
}

impl Surface {
    fn new(canvas: HtmlCanvasElement, (width, height): (f64, f64), density: f64) -> Option<Self> {
        let size = ((width * density).round() as usize, (height * density).round() as usize);
        canvas.set_width(size.0 as u32);
        canvas.set_height(size.1 as u32);
        let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
        context.scale(density / UNITS, density / UNITS).ok()?;
        context.set_line_join("round");
        Some(Self { backend: CanvasBackend::with_canvas_object(canvas)?, context, density, size })
    }

    /// Replaces all that is drawn. Thousands of rectangles are far quicker as one image than as a call each.
    pub fn fill(&self, patches: impl Iterator<Item = Patch>) {
        let (width, height) = self.size;
        let mut image = vec![[0; 4]; width * height];
        let span = |from: f64, to: f64, most: usize| {
            let [from, to] = [from, to].map(|end| ((end * self.density).round() as usize).min(most));
            from.min(to)..to
        };
        for Patch { from, to, colour: (red, green, blue) } in patches {
            let across = span(from.0, to.0, width);
            for line in span(from.1, to.1, height) {
                image[line * width..][across.clone()].fill([red, green, blue, 255]);
            }
        }
        let image = ImageData::new_with_u8_clamped_array(Clamped(image.as_flattened()), width as u32);
        image.and_then(|image| self.context.put_image_data(&image, 0.0, 0.0)).unwrap_or_default();
    }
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
