//! The words and number formats that all views share, so that one fact reads the same everywhere.

use itertools::Itertools;

use crate::analysis::comparison::{Finding, Paired, Verdict};
use crate::analysis::{Study, standings};
use crate::report::address::Link;
use crate::report::number::{brief, count, counted, decimals_for, fixed, p_value, signed};
use crate::report::screen::Block;
use crate::report::table::{Cell, Mark};
use crate::report::text::{Ink, Style, Text, muted, plain};

/// Stands for a figure that is unknown.
pub const MISSING: &str = "–";

pub const SUMMARY_ONLY: &str =
    "A link holds this as a summary, which cannot follow another filter. The saved report holds it in full.";

/// A metric from 0 to 1 is shown in percent, and its differences in points.
#[derive(Clone, Copy)]
pub struct Units {
    pub factor: f64,
    decimals: usize,
}

impl Units {
    pub fn of(study: &Study) -> Self {
        if study.yardstick.range == Some((0.0, 1.0)) {
            return Self { factor: 100.0, decimals: 1 };
        }
        let largest = study
            .members()
            .filter_map(|member| standings::score(study, member))
            .fold(0.0, |largest: f64, score| largest.max(score.abs()));
        Self { factor: 1.0, decimals: decimals_for(largest) + 1 }
    }

    pub fn is_percent(self) -> bool {
        self.factor == 100.0
    }

    pub fn score(self, value: f64) -> String {
        fixed(value * self.factor, self.decimals)
    }

    /// With its percent sign, for a sentence.
    pub fn score_in_words(self, value: f64) -> String {
        self.score(value) + if self.is_percent() { "%" } else { "" }
    }

    pub fn span(self, (low, high): (f64, f64)) -> String {
        format!("[{}, {}]", self.score(low), self.score(high))
    }

    /// A gap that is not zero never reads as zero.
    pub fn gap(self, value: f64) -> String {
        let scaled = value * self.factor;
        let needed = if scaled.abs() < 1e-7 { 0 } else { decimals_for(scaled).saturating_sub(2) };
        signed(
            scaled,
            if signed(scaled, self.decimals) == fixed(0.0, self.decimals) {
                self.decimals.max(needed)
            } else {
                self.decimals
            },
        )
    }

    /// A size without a sign: `2 points`.
    pub fn amount(self, value: f64) -> String {
        // A margin that was typed as 1.25 points must not read as 1.3.
        let is_typed = ((value * 1e4).round() - value * 1e4).abs() < 1e-9;
        let digits = if self.is_percent() && value.abs() >= 0.001 && !is_typed {
            brief((value.abs() * 1000.0).round() / 10.0)
        } else {
            brief(value.abs() * self.factor)
        };
        format!("{digits}{}", if digits == "1" && self.is_percent() { " point" } else { self.points() })
    }

    pub fn points(self) -> &'static str {
        if self.is_percent() { " points" } else { "" }
    }

    pub fn score_title(self, name: &str) -> String {
        if self.is_percent() { format!("{name}, %") } else { name.to_owned() }
    }

    pub fn gap_title(self, name: &str) -> String {
        if self.is_percent() { format!("{name}, points") } else { name.to_owned() }
    }

    /// `+0.3 [−0.3, +0.9]`.
    pub fn difference(self, paired: &Paired) -> Cell {
        let Some(difference) = paired.difference else { return muted(MISSING).into() };
        let interval = paired.interval().map(|(low, high)| format!(" [{}, {}]", self.gap(low), self.gap(high)));
        Cell::number(difference, plain(self.gap(difference)) + muted(interval.unwrap_or_default()))
    }

    pub fn score_cell(self, score: Option<f64>) -> Cell {
        score.map_or_else(|| muted(MISSING).into(), |score| Cell::number(score, self.score(score)))
    }

    /// A dot with whiskers for a plot column.
    pub fn whiskers(self, value: Option<f64>, ends: Option<(f64, f64)>, ink: Ink, read_out: String) -> Cell {
        let scaled = ends.map(|(low, high)| (low * self.factor, high * self.factor));
        value.map_or_else(Cell::default, |value| {
            Cell::number(value, read_out).mark(Mark::Interval { value: value * self.factor, ends: scaled, ink })
        })
    }
}

pub fn verdict_ink(verdict: Verdict) -> Ink {
    match verdict {
        Verdict::Better => Ink::Good,
        Verdict::Worse => Ink::Bad,
        Verdict::DependsOnErrors => Ink::Warning,
        Verdict::Unclear => Ink::Plain,
        Verdict::NotPaired | Verdict::TooFew => Ink::Muted,
    }
}

pub fn verdict(verdict: Verdict) -> Text {
    let (words, style) = match verdict {
        Verdict::Better => ("▲ better", Style::Strong),
        Verdict::Worse => ("▼ worse", Style::Strong),
        Verdict::Unclear => ("no clear difference", Style::Regular),
        Verdict::DependsOnErrors => ("depends on errors", Style::Strong),
        Verdict::TooFew => ("too few to tell", Style::Regular),
        Verdict::NotPaired => ("not paired", Style::Regular),
    };
    plain(words).ink(verdict_ink(verdict)).style(style)
}

/// The verdict, with its p-value on hover.
pub fn finding(finding: Finding) -> Text {
    let words = verdict(finding.verdict);
    finding
        .p_adjusted
        .map_or(words.clone(), |p| words.hint(&format!("p {}{}", p_equals(p), allowing_for(finding.family))))
}

/// `= 0.031` or `< 0.0001`.
pub fn p_equals(p: f64) -> String {
    let text = p_value(p);
    if text.starts_with('<') { text } else { format!("= {text}") }
}

pub fn allowing_for(family: usize) -> String {
    if family > 1 { format!(" after allowing for {}", counted(family, "comparison")) } else { String::new() }
}

/// A count that opens its items, unless there are none.
pub fn opening(number: usize, link: Link) -> Cell {
    Cell::number(number as f64, if number == 0 { plain("0") } else { plain(count(number)).link(link) })
}

/// `a, b and c`.
pub fn listed<S: AsRef<str>>(names: &[S]) -> String {
    match names {
        [] => String::new(),
        [only] => only.as_ref().to_owned(),
        [most @ .., last] => format!("{} and {}", most.iter().map(AsRef::as_ref).join(", "), last.as_ref()),
    }
}

pub fn warnings(warnings: impl IntoIterator<Item = String>) -> impl Iterator<Item = Block> {
    warnings.into_iter().map(|warning| Block::Warning(warning.into()))
}
