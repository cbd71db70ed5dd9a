//! Finds the right-to-left stretches of an English sentence. Left alone, they pull the figures after them into their
//! own order, and `−8.0` is drawn as `8.0−`.

use std::ops::Range;

/// The blocks that Unicode gives to such scripts.
fn is_right_to_left(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' | '\u{10800}'..='\u{10fff}' | '\u{1e800}'..='\u{1efff}')
}

/// Each runs from one word with such letters to the last that follows it before an English word or punctuation.
pub fn stretches(sentence: &str) -> Vec<Range<usize>> {
    let (mut found, mut open, mut start) = (Vec::<Range<usize>>::new(), false, 0);
    for word in sentence.split(' ') {
        let bare = word.trim_end_matches([',', '.', ':', ';']);
        if bare.contains(is_right_to_left) {
            let from = if open { found.pop().map_or(start, |last| last.start) } else { start };
            found.push(from..start + bare.len());
            open = bare.len() == word.len();
        } else if word.contains(char::is_alphabetic) || word == "·" || bare.len() < word.len() {
            open = false;
        }
        start += word.len() + 1;
    }
    found
}
