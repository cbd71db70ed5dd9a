//! The state of the view, both ways: as key-value pairs and as the URL fragment.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// Every choice that the reader has made. An absent key means the default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Address(BTreeMap<String, String>);

impl Address {
    /// Reads a URL fragment, with or without its `#`.
    pub fn parse(fragment: &str) -> Self {
        Self(form_urlencoded::parse(fragment.trim_start_matches('#').as_bytes()).into_owned().collect())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// The pairs whose key starts with `prefix`, with the prefix cut off.
    pub fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().filter_map(move |(key, value)| Some((key.strip_prefix(prefix)?, value.as_str())))
    }

    /// The address that `link` leads to from here.
    pub fn follow(&self, link: &Link) -> Self {
        let mut pairs = self.0.clone();
        for step in &link.0 {
            match step {
                Step::Set(key, value) => drop(pairs.insert(key.clone(), value.clone())),
                Step::Clear(key) => drop(pairs.remove(key)),
                Step::ClearUnder(prefix) => pairs.retain(|key, _| !key.starts_with(prefix)),
            }
        }
        Self(pairs)
    }
}

/// The fragment, without its `#`.
impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish())
    }
}

/// A change to the address. Links are relative so that they keep every choice that they do not mention.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Link(Vec<Step>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Step {
    Set(String, String),
    Clear(String),
    ClearUnder(String),
}

impl Link {
    pub fn to(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self::default().set(key, value)
    }

    pub fn without(key: impl Into<String>) -> Self {
        Self::default().clear(key)
    }

    pub fn set(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.push(Step::Set(key.into(), value.into()));
        self
    }

    pub fn clear(mut self, key: impl Into<String>) -> Self {
        self.0.push(Step::Clear(key.into()));
        self
    }

    pub fn clear_under(mut self, prefix: impl Into<String>) -> Self {
        self.0.push(Step::ClearUnder(prefix.into()));
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_survives_the_fragment() {
        let address = Address::default().follow(&Link::to("tag.a&b", "한국어 #1 = 100%+"));
        assert_eq!(Address::parse(&format!("#{address}")).get("tag.a&b"), Some("한국어 #1 = 100%+"));
    }

    #[test]
    fn a_link_keeps_what_it_does_not_mention() {
        let link = Link::to("view", "items").clear("item").clear_under("tag.");
        assert_eq!(
            Address::parse("item=3&metric=acc&tag.a=1&tag.b=2").follow(&link).to_string(),
            "metric=acc&view=items"
        );
    }
}
