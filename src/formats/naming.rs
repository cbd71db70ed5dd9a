//! Names and dates as several producers write them.

use crate::files::json::{Json, fingerprint};
use crate::run::secrets::without_keys;
use crate::run::{About, Setting};

/// Sets the model. A local path says nothing about it but its last part, and must not travel; the part before that
/// is kept only to tell apart `sft/final` and `dpo/final`.
pub fn set_model(about: &mut About, name: &str) {
    // Before it is cut, since a password is known by the address around it.
    let name = &*without_keys(name);
    let parts: Vec<&str> = name.split(['/', '\\']).filter(|part| !["", ".", "..", "~"].contains(part)).collect();
    let is_path = name.starts_with(['/', '.', '~']) || name.contains('\\') || parts.len() > 2;
    about.model = if is_path { parts.last().map(|&last| last.to_owned()) } else { Some(name.to_owned()) };
    about.model.take_if(|model| model.is_empty());
    let folder = match parts.as_slice() {
        // A home folder bears its user's name. Two users' models are still two models.
        [.., "home" | "Users", _, _] => Some(brief_hash(fingerprint(name.as_bytes()))),
        [.., folder, _] => Some((*folder).to_owned()),
        _ => None,
    };
    about.variant.extend(folder.filter(|_| is_path).map(|folder| Setting::new(Setting::FOLDER, folder)));
}

/// Of a path of any operating system.
pub fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or_default()
}

/// A name such as `org/model` as it is, and a local path as its last part.
pub fn without_folders(name: &str) -> &str {
    let is_local = name.starts_with(['/', '.', '~']) || name.contains('\\') || name.contains(":/");
    if is_local { last_part(name) } else { name }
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

/// Stands for a value that may be private, where it is enough to see that two differ.
pub fn brief_hash(hash: u64) -> String {
    format!("{:06x}", hash >> 40)
}

/// The settings of a model's sampling, under the names that providers share.
pub const SAMPLING: [&str; 9] = [
    "temperature",
    "top_p",
    "top_k",
    "max_tokens",
    "seed",
    "reasoning_effort",
    "reasoning_tokens",
    "effort",
    "verbosity",
];

/// The listed fields of an object, where they are numbers, flags or single words.
pub fn settings(object: Json, listed: &[&str]) -> impl Iterator<Item = Setting> {
    let is_word =
        |value: Json| value.str().is_some_and(|word| word.len() <= 12 && word.chars().all(char::is_alphabetic));
    let plain = object
        .fields()
        .filter(move |(name, value)| listed.contains(&name.as_ref()) && (value.score().is_some() || is_word(*value)));
    plain.map(|(name, value)| Setting::new(name, value.display()))
}
