//! How money, time, tokens and shares are written.

use super::wording::MISSING;
use crate::analysis::cost::Quantity;
use crate::report::number::{brief, count, decimals_for, fixed};
use crate::report::table::Cell;
use crate::report::text::muted;

/// Cents always, and three significant figures of less.
pub fn dollars(amount: f64) -> String {
    format!("${}", fixed(amount, decimals_for(amount).max(2)))
}

/// A floor says so.
pub fn at_least(partial: bool, amount: String) -> String {
    if partial { format!("at least {amount}") } else { amount }
}

pub fn seconds(time: f64) -> String {
    if time < 1.0 { format!("{} ms", brief(time * 1000.0)) } else { format!("{} s", brief(time)) }
}

pub fn percent(share: f64) -> String {
    format!("{}%", fixed(share * 100.0, 1))
}

pub fn whole(number: f64) -> String {
    fixed(number, 0)
}

pub fn amount(quantity: Quantity, value: f64) -> String {
    match quantity {
        Quantity::Dollars => dollars(value),
        Quantity::Tokens => whole(value),
        Quantity::Seconds => seconds(value),
        Quantity::Turns | Quantity::ToolCalls => brief(value),
    }
}

pub fn title(quantity: Quantity) -> &'static str {
    match quantity {
        Quantity::Dollars => "Cost",
        Quantity::Tokens => "Tokens",
        Quantity::Seconds => "Time",
        Quantity::Turns => "Turns",
        Quantity::ToolCalls => "Tool calls",
    }
}

/// A dash where the number is unknown.
pub fn cell(value: Option<f64>, write: impl Fn(f64) -> String) -> Cell {
    value.map_or_else(|| muted(MISSING).into(), |value| Cell::number(value, write(value)))
}

pub fn count_cell(number: usize) -> Cell {
    Cell::number(number as f64, count(number))
}

/// A rate with its numerator and denominator in sight.
pub fn rate(part: usize, of: usize) -> Cell {
    let share = (of > 0).then(|| part as f64 / of as f64);
    cell(share, percent).detail(share.map(|_| format!("{} of {}", count(part), count(of))).unwrap_or_default())
}
