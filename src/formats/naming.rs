//! Names and dates as several producers write them.

use crate::run::{About, Setting};

/// Sets the model. A local path says nothing about it but its last part, and must not travel; the part before that
/// is kept only to tell apart `sft/final` and `dpo/final`.
pub fn set_model(about: &mut About, name: &str) {
    let parts: Vec<&str> = name.split(['/', '\\']).filter(|part| !["", ".", "..", "~"].contains(part)).collect();
    let is_path = name.starts_with(['/', '.', '~']) || name.contains('\\') || parts.len() > 2;
    about.model = if is_path { parts.last().map(|&last| last.to_owned()) } else { Some(name.to_owned()) };
    about.model.take_if(|model| model.is_empty());
    if let (true, [.., folder, _]) = (is_path, parts.as_slice()) {
        about.variant.push(Setting::new(Setting::FOLDER, folder));
    }
}

/// Microseconds since 1970 from ISO 8601. A time without a zone is taken as UTC, which keeps one machine's runs in order.
pub fn date(text: &str) -> Option<i64> {
    let instant: jiff::Timestamp = text.parse().or_else(|_| format!("{text}Z").parse()).ok()?;
    Some(instant.as_microsecond())
}

/// Enough of a hash to tell two apart.
pub fn short_hash(hash: &str) -> &str {
    &hash[..hash.floor_char_boundary(10)]
}
