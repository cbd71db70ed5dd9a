//! The small menu on each chart and table.

use leptos::prelude::*;

use super::menu::{Entry, entry, menu};
use crate::export::exhibit::{Exhibit, Notation};
use crate::web::session::{self, Purpose, Status};

pub fn of_picture(exhibit: impl Fn() -> Exhibit + Copy + Send + Sync + 'static) -> AnyView {
    let svg = entry("SVG", move || session::export_exhibit(exhibit(), Purpose::Download));
    let png = entry("PNG", move || session::export_exhibit(exhibit(), Purpose::Raster));
    downloads("Download this chart", vec![svg, png])
}

pub fn of_table(export: impl Fn(Notation) + Copy + Send + Sync + 'static) -> AnyView {
    let notations = [("CSV", Notation::Csv), ("Markdown", Notation::Markdown), ("LaTeX", Notation::Latex)];
    downloads("Download this table", notations.map(|(name, notation)| entry(name, move || export(notation))).into())
}

fn downloads(label: &'static str, entries: Vec<Entry>) -> AnyView {
    view! { <div class="downloads">{menu(label, Some("download"), entries, expect_context::<Status>().unfinished())}</div> }
        .into_any()
}
