//! Hands the reader a file.

use std::time::Duration;

use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{HtmlAnchorElement, Url};

use super::{assets, browser};

pub fn save(name: &str, mime: &str, bytes: &JsValue) -> Result<(), JsValue> {
    let url = assets::object_url(bytes, mime)?;
    let anchor: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    anchor.set_href(&url);
    anchor.set_download(name);
    anchor.click();
    set_timeout(move || drop(Url::revoke_object_url(&url)), Duration::from_secs(60));
    Ok(())
}

pub async fn save_as_png(svg_name: &str, svg: &JsValue) -> Result<(), JsValue> {
    save(&format!("{}.png", svg_name.trim_end_matches(".svg")), "image/png", &browser::rasterise(svg).await?)
}
