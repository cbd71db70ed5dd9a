//! What `www/browser.js` does for the page.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = remembered, catch)]
    fn read(key: &str, lasting: bool) -> Result<Option<String>, JsValue>;

    #[wasm_bindgen(js_name = remember, catch)]
    fn write(key: &str, lasting: bool, value: &str) -> Result<(), JsValue>;

    /// Or returned to, with Back or Forward.
    #[wasm_bindgen(js_name = wasReloaded)]
    pub fn was_reloaded() -> bool;

    #[wasm_bindgen(catch)]
    pub async fn rasterise(svg: &JsValue) -> Result<JsValue, JsValue>;

    /// Fails with a `TypeError` if the browser got no answer that it may show.
    #[wasm_bindgen(js_name = fetchSource, catch)]
    pub async fn fetch_source(address: &str, foreign: bool, largest: f64) -> Result<JsValue, JsValue>;
}

/// A small text that outlives the page, unless storage is blocked or full.
#[derive(Clone, Copy)]
pub struct Note {
    key: &'static str,
    /// Beyond this tab.
    lasting: bool,
}

impl Note {
    /// Which kept report this tab has open.
    pub const OPEN_REPORT: Self = Self { key: "open", lasting: false };
    pub const HOSTED_COPY: Self = Self { key: "hosted", lasting: true };

    pub fn get(self) -> Option<String> {
        read(self.key, self.lasting).ok()?.filter(|text| !text.is_empty())
    }

    pub fn set(self, text: &str) {
        let _ = write(self.key, self.lasting, text);
    }
}
