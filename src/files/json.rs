//! A lazy view of JSON text, including Python's bare `NaN` and `Infinity`.
//!
//! Nearly all bytes of an evaluation record are prompts that no figure needs. A parser decodes or at least checks
//! each of them; this view only finds where values end, and decodes the few that are asked for.

use std::borrow::Cow;

use jiter::Jiter;

use super::json_extent::value_length;
use super::{Damage, Result};
use crate::order::PutInOrder;

/// One value, not yet decoded. A field that is absent reads as `null`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Json<'a>(&'a [u8]);

impl Default for Json<'_> {
    fn default() -> Self {
        Self(b"null")
    }
}

impl<'a> Json<'a> {
    /// Checks the whole document.
    pub fn parse(text: &'a [u8]) -> Result<Self> {
        let json = Self::unchecked(text);
        let mut parser = Jiter::new(json.0).with_allow_inf_nan();
        match parser.next_skip().and_then(|()| parser.finish()) {
            Ok(()) => Ok(json),
            Err(error) => Err(Damage(format!(
                "It is not valid JSON: {}. It may be cut short or edited.",
                error.description(&parser)
            ))),
        }
    }

    /// Text that may be cut short or no JSON at all, such as the head of a file. What cannot be read is absent.
    pub fn unchecked(text: &'a [u8]) -> Self {
        Self(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii())
    }

    pub fn raw(self) -> &'a [u8] {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == b"null"
    }

    pub fn is_object(self) -> bool {
        self.0.first() == Some(&b'{')
    }

    pub fn is_array(self) -> bool {
        self.0.first() == Some(&b'[')
    }

    pub fn is_string(self) -> bool {
        self.0.first() == Some(&b'"')
    }

    /// Scans up to the field. For many fields of one object, `object` is quicker.
    pub fn get(self, key: &str) -> Self {
        self.fields().find(|(name, _)| name == key).map(|(_, value)| value).unwrap_or_default()
    }

    pub fn at(self, index: usize) -> Self {
        self.items().nth(index).unwrap_or_default()
    }

    pub fn fields(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        let mut members = Members::of(self, b'{');
        std::iter::from_fn(move || members.field())
    }

    pub fn items(self) -> impl Iterator<Item = Json<'a>> {
        let mut members = Members::of(self, b'[');
        std::iter::from_fn(move || members.item())
    }

    /// The fields, found in one pass. `None` unless this is a whole object with nothing after it.
    pub fn object(self) -> Option<Object<'a>> {
        let mut members = Members::of(self, b'{');
        let mut fields = Vec::with_capacity(16);
        fields.extend(std::iter::from_fn(|| members.field()));
        (members.rest == b"}").then_some(Object(fields))
    }

    pub fn str(self) -> Option<Cow<'a, str>> {
        let [b'"', inner @ .., b'"'] = self.0 else { return None };
        if !has_escape(inner) {
            return Some(lossy(inner));
        }
        // Python writes half of a surrogate pair, which is no text; such a string is shown with its escapes.
        Some(serde_json::from_slice(self.0).map_or_else(|_| lossy(inner), Cow::Owned))
    }

    pub fn string(self) -> Option<String> {
        self.str().map(Cow::into_owned)
    }

    /// May be NaN or infinite.
    pub fn number(self) -> Option<f64> {
        fast_float2::parse(self.0).ok()
    }

    pub fn whole(self) -> Option<u64> {
        self.number().filter(|number| number.fract() == 0.0 && *number >= 0.0).map(|number| number as u64)
    }

    pub fn bool(self) -> Option<bool> {
        match self.0 {
            b"true" => Some(true),
            b"false" => Some(false),
            _ => None,
        }
    }

    /// A number, or a boolean as 1 or 0.
    pub fn score(self) -> Option<f64> {
        self.bool().map(f64::from).or_else(|| self.number())
    }

    /// A string's text, or any other value as it is written. `None` for null.
    pub fn text(self) -> Option<Cow<'a, str>> {
        if self.is_null() { None } else { self.str().or_else(|| Some(lossy(self.0))) }
    }

    /// `text`, owned, and empty for null.
    pub fn display(self) -> String {
        self.text().unwrap_or_default().into_owned()
    }

    /// Like `text`, but `None` for lists and objects.
    pub fn scalar(self) -> Option<Cow<'a, str>> {
        if self.is_object() || self.is_array() { None } else { self.text() }
    }

    /// The value as Python's `json.dumps` writes it with `ensure_ascii=False`, which producers hash.
    pub fn dumps(self, layout: Layout) -> String {
        let mut out = String::new();
        self.write(layout, 0, &mut out);
        out
    }

    fn write(self, layout: Layout, depth: usize, out: &mut String) {
        let (brackets, mut members): (_, Vec<_>) = match self.0.first() {
            Some(b'{') if depth < DEEPEST => {
                (['{', '}'], self.fields().map(|(key, value)| (Some(key), value)).collect())
            }
            Some(b'[') if depth < DEEPEST => (['[', ']'], self.items().map(|value| (None, value)).collect()),
            _ => {
                return match self.str() {
                    Some(text) => push_quoted(&text, out),
                    None => out.push_str(&lossy(self.0)),
                };
            }
        };
        let (line, colon) = match layout {
            Layout::Indented => (format!("\n{}", "  ".repeat(depth + 1)), ": "),
            Layout::CompactSorted => {
                members.order_by(|a, b| a.0.cmp(&b.0));
                (String::new(), ":")
            }
        };
        out.push(brackets[0]);
        for (index, (key, value)) in members.iter().enumerate() {
            out.push_str(if index > 0 { "," } else { "" });
            out.push_str(&line);
            if let Some(key) = key {
                push_quoted(key, out);
                out.push_str(colon);
            }
            value.write(layout, depth + 1, out);
        }
        if !members.is_empty() {
            out.push_str(line.strip_suffix("  ").unwrap_or_default());
        }
        out.push(brackets[1]);
    }

    /// Equal for equal values, whatever their spacing, escapes and order of keys.
    pub fn fingerprint(self) -> u64 {
        fingerprint(self.dumps(Layout::CompactSorted).as_bytes())
    }
}

fn push_quoted(text: &str, out: &mut String) {
    if text.bytes().all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
        out.extend(["\"", text, "\""]);
    } else {
        out.push_str(&serde_json::Value::from(text).to_string());
    }
}

/// Most strings are keys, which are over before a vector search has started.
#[inline]
fn has_escape(text: &[u8]) -> bool {
    if text.len() < 16 {
        text.iter().fold(false, |found, &byte| found | (byte == b'\\'))
    } else {
        memchr::memchr(b'\\', text).is_some()
    }
}

/// The strict check is several times quicker than the lossy one, and nearly always passes.
fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Below this depth `dumps` copies the text as it is, so that it cannot run out of stack.
const DEEPEST: usize = 100;

#[derive(Clone, Copy)]
pub enum Layout {
    /// `indent=2`.
    Indented,
    /// `sort_keys=True, separators=(",", ":")`.
    CompactSorted,
}

/// The same on every platform, and never 0, which stands for unknown.
pub fn fingerprint(bytes: &[u8]) -> u64 {
    twox_hash::XxHash64::oneshot(0, bytes).max(1)
}

#[derive(Clone, Debug, Default)]
pub struct Object<'a>(pub Vec<(Cow<'a, str>, Json<'a>)>);

impl<'a> Object<'a> {
    pub fn get(&self, key: &str) -> Json<'a> {
        self.0.iter().find(|(name, _)| name == key).map(|&(_, value)| value).unwrap_or_default()
    }
}

/// A cursor among the members of a list or an object. `rest` starts at the opening bracket or a comma.
struct Members<'a> {
    rest: &'a [u8],
    expects: u8,
}

impl<'a> Members<'a> {
    fn of(json: Json<'a>, opening: u8) -> Self {
        Self { rest: if json.0.first() == Some(&opening) { json.0 } else { &[] }, expects: opening }
    }

    fn item(&mut self) -> Option<Json<'a>> {
        let before = std::mem::replace(&mut self.expects, b',');
        self.value_after(before)
    }

    fn field(&mut self) -> Option<(Cow<'a, str>, Json<'a>)> {
        let key = self.item()?;
        let field = key.str().zip(self.value_after(b':'));
        if field.is_none() {
            self.rest = &[];
        }
        field
    }

    fn value_after(&mut self, punctuation: u8) -> Option<Json<'a>> {
        self.rest = self.rest.split_first().filter(|(first, _)| **first == punctuation)?.1.trim_ascii_start();
        let (value, rest) = self.rest.split_at(value_length(self.rest).unwrap_or(self.rest.len()));
        self.rest = rest.trim_ascii_start();
        (!value.is_empty()).then_some(Json(value))
    }
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;

    fn any_value() -> impl Strategy<Value = Value> {
        let text = r#"[a"\\\n{}\[\],: é한]{0,8}"#;
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i32>().prop_map(Value::from),
            text.prop_map(Value::from)
        ];
        leaf.prop_recursive(4, 40, 5, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
                prop::collection::vec((text, inner), 0..5).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #[test]
        fn walking_a_value_agrees_with_serde_json(value in any_value()) {
            let text = value.to_string();
            prop_assert_eq!(Json::parse(text.as_bytes()).unwrap().dumps(Layout::Indented), format!("{value:#}"));
        }

        #[test]
        fn no_prefix_of_an_object_is_whole(value in any_value()) {
            let text = serde_json::json!({ "a": value, "b": {} }).to_string().into_bytes();
            prop_assert!(Json::unchecked(&text).object().is_some());
            for end in 0..text.len() {
                prop_assert!(Json::unchecked(&text[..end]).object().is_none());
            }
        }
    }

    #[test]
    fn pythons_numbers_are_numbers() {
        let json = Json::parse(br#"{"a": NaN, "b": -Infinity, "c": "1", "d": 1e-05}"#).unwrap();
        assert!(json.get("a").number().unwrap().is_nan());
        assert_eq!(["b", "c", "d"].map(|key| json.get(key).number()), [Some(f64::NEG_INFINITY), None, Some(0.00001)]);
    }

    #[test]
    fn two_records_on_one_line_are_not_one_record() {
        assert!(Json::unchecked(br#"{"a": 1}{"a": 2}"#).object().is_none());
    }
}
