//! The site's own files. `www/start.js` finds them, beside the page or inside the single file.

use js_sys::{Array, WebAssembly};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, BlobPropertyBag, Response, Url};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = fetchAsset, catch)]
    async fn fetch_asset(name: &str) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(js_name = compileAsset, catch)]
    async fn compile_asset(name: &str) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(js_name = hasAsset)]
    pub fn has(name: &str) -> bool;

    #[wasm_bindgen(js_name = isSingleFile)]
    pub fn is_single_file() -> bool;

    /// This page as one file, in a buffer.
    #[wasm_bindgen(js_name = singleFile, catch)]
    pub async fn single_file() -> Result<JsValue, JsValue>;
}

pub async fn blob(name: &str) -> Result<Blob, JsValue> {
    let response: Response = fetch_asset(name).await?.unchecked_into();
    Ok(JsFuture::from(response.blob()?).await?.unchecked_into())
}

/// All that starting a worker takes. It is fetched and compiled once.
#[derive(Clone)]
pub struct WorkerCode {
    /// A blob's address, since a page opened from a file may start no other worker.
    pub script: String,
    pub module: WebAssembly::Module,
}

impl WorkerCode {
    pub async fn load() -> Result<Self, JsValue> {
        let (script, module) = futures::try_join!(blob("worker.js"), compile_asset("worker.wasm"))?;
        Ok(Self { script: object_url(&script, "text/javascript")?, module: module.unchecked_into() })
    }
}

/// An address for `content`, a blob or a buffer.
pub fn object_url(content: &JsValue, mime: &str) -> Result<String, JsValue> {
    let options = BlobPropertyBag::new();
    options.set_type(mime);
    Url::create_object_url_with_blob(&Blob::new_with_blob_sequence_and_options(&Array::of1(content), &options)?)
}
