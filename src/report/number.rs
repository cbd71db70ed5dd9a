//! How numbers are written, in every view and export.

/// `14042` as `14,042`.
pub fn count(value: usize) -> String {
    group_thousands(&value.to_string())
}

/// `1 item`, `14,042 items`.
pub fn counted(value: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(value), if value == 1 { "" } else { "s" })
}

/// With a true minus sign, and without one when the value rounds to zero.
pub fn fixed(value: f64, decimals: usize) -> String {
    let digits = format!("{:.decimals$}", value.abs());
    let negative = value < 0.0 && digits.bytes().any(|digit| (b'1'..=b'9').contains(&digit));
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    format!("{}{}{fraction}", if negative { "−" } else { "" }, group_thousands(whole))
}

/// Like `fixed`, with a plus sign for gains.
pub fn signed(value: f64, decimals: usize) -> String {
    let text = fixed(value, decimals);
    if value > 0.0 && text != fixed(0.0, decimals) { format!("+{text}") } else { text }
}

/// The decimals that show three significant figures of a value of this size.
pub fn decimals_for(size: f64) -> usize {
    if size == 0.0 || !size.is_finite() {
        2
    } else {
        (2.0 - libm::floor(libm::log10(size.abs()))).clamp(0.0, 9.0) as usize
    }
}

/// Three significant figures, without trailing zeros.
pub fn brief(value: f64) -> String {
    let text = fixed(value, decimals_for(value));
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

pub fn p_value(p: f64) -> String {
    if p < 0.0001 { "< 0.0001".to_owned() } else { fixed(p, if p < 0.01 { 4 } else { 3 }) }
}

fn group_thousands(digits: &str) -> String {
    let mut text = String::new();
    for (position, digit) in digits.chars().enumerate() {
        if position > 0 && (digits.len() - position).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_people_write_them() {
        assert_eq!(counted(1_234_567, "item"), "1,234,567 items");
        assert_eq!(fixed(-1234.56, 1), "−1,234.6");
        assert_eq!((signed(0.26, 1), signed(-0.04, 1), signed(0.04, 1)), ("+0.3".into(), "0.0".into(), "0.0".into()));
        assert_eq!((brief(0.012345), brief(2.0), brief(1500.4)), ("0.0123".into(), "2".into(), "1,500".into()));
    }
}
