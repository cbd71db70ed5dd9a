//! The single-file page with a saved report inside.

use base64::prelude::{BASE64_STANDARD, Engine as _};

/// `scripts/site.mjs` leaves this slot, and `www/start.js` reads it.
const SLOT: &str = r#"<meta name="asset:report.abreast" content=""#;
const INLINE_CODE: &str = r#"<meta name="asset:page.wasm" content="data:"#;

/// The report takes the place of any that `page` holds. It goes in as Base64, so none of its text can become markup.
pub fn with_report(page: &[u8], saved: &[u8]) -> Result<String, String> {
    let page = std::str::from_utf8(page).ok().filter(|page| page.contains(INLINE_CODE));
    let around_slot = page.and_then(|page| {
        let (before, rest) = page.split_once(SLOT)?;
        Some((before, &rest[rest.find('"')?..]))
    });
    let (before, after) = around_slot.ok_or("it is not abreast's single-file page, abreast.html")?;
    Ok(format!("{before}{SLOT}data:application/octet-stream;base64,{}{after}", BASE64_STANDARD.encode(saved)))
}
