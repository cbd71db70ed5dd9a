//! Styled text. A span holds plain characters only, so nothing that a user wrote can become markup.

use std::fmt;
use std::ops::Add;

use serde::{Deserialize, Serialize};

use super::address::Link;

/// What a colour means. The theme, or the export, picks the colour itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ink {
    #[default]
    Plain,
    Muted,
    Good,
    Bad,
    Warning,
    /// The n-th colour of the palette. A run keeps its number in every view.
    Series(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    #[default]
    Regular,
    Strong,
    /// Paths, ids and tokens.
    Code,
    /// On a wash of the ink, as in a word diff.
    Highlight,
    /// Plain text after a dot in the ink: how a run is named.
    Dotted,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub text: String,
    pub ink: Ink,
    pub style: Style,
    pub link: Option<Link>,
    /// Shown on hover.
    pub hint: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Text(pub Vec<Span>);

impl Text {
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|span| span.text.is_empty())
    }

    pub fn ink(self, ink: Ink) -> Self {
        self.each(|span| span.ink = ink)
    }

    pub fn style(self, style: Style) -> Self {
        self.each(|span| span.style = style)
    }

    pub fn link(self, link: Link) -> Self {
        self.each(|span| span.link = Some(link.clone()))
    }

    pub fn hint(self, hint: &str) -> Self {
        self.each(|span| span.hint = Some(hint.to_owned()))
    }

    fn each(mut self, change: impl FnMut(&mut Span)) -> Self {
        self.0.iter_mut().for_each(change);
        self
    }
}

pub fn plain(text: impl Into<String>) -> Text {
    Text(vec![Span { text: text.into(), ..Span::default() }])
}

pub fn strong(text: impl Into<String>) -> Text {
    plain(text).style(Style::Strong)
}

pub fn muted(text: impl Into<String>) -> Text {
    plain(text).ink(Ink::Muted)
}

pub fn code(text: impl Into<String>) -> Text {
    plain(text).style(Style::Code)
}

pub fn dotted(text: impl Into<String>, ink: Ink) -> Text {
    plain(text).style(Style::Dotted).ink(ink)
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        plain(text)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        plain(text)
    }
}

impl<T: Into<Text>> Add<T> for Text {
    type Output = Self;

    fn add(mut self, more: T) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

/// The characters alone.
impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|span| out.write_str(&span.text))
    }
}
