//! Shortens long names by what they have in common, so that what tells them apart stays in sight.

use std::collections::HashMap;

use itertools::Itertools;

/// In characters. A shorter name fits nearly everywhere.
const LONG_NAME: usize = 36;
/// Names that agree in this many last characters are taken for one family.
const FAMILY_ENDING: usize = 10;

fn is_separator(letter: char) -> bool {
    !letter.is_alphanumeric() && letter != '.'
}

/// The bytes of the whole words that all these names end with, and that leave something of each.
fn shared_ending(names: &[&str]) -> usize {
    let Some(first) = names.first() else { return 0 };
    let endings = first.match_indices(is_separator).map(|(at, _)| &first[at..]);
    let mut shared = endings.filter(|end| names.iter().all(|name| name.len() > end.len() && name.ends_with(end)));
    shared.next().map_or(0, str::len)
}

/// The same for their start.
fn shared_start(names: &[&str]) -> usize {
    let Some(first) = names.first() else { return 0 };
    let starts = first.rmatch_indices(is_separator).map(|(at, separator)| &first[..at + separator.len()]);
    let mut shared =
        starts.filter(|start| names.iter().all(|name| name.len() > start.len() && name.starts_with(start)));
    shared.next().map_or(0, str::len)
}

/// For an axis: each name without the start and the ending that all have.
pub fn differences(names: &[String]) -> Vec<String> {
    if names.len() < 2 {
        return names.to_vec();
    }
    let whole = names.iter().map(String::as_str).collect_vec();
    let start = shared_start(&whole);
    let rests = whole.iter().map(|name| &name[start..]).collect_vec();
    let ending = shared_ending(&rests);
    let mark = |cut: usize| if cut > 1 { "…" } else { "" };
    rests.iter().map(|rest| format!("{}{}{}", mark(start), &rest[..rest.len() - ending], mark(ending))).collect()
}

/// For places that cut a name from its start: long names without the ending of their family, where that leaves them
/// distinct. Other names have no entry.
pub fn stems(names: &[String]) -> HashMap<String, String> {
    let long = names.iter().map(String::as_str).filter(|name| name.chars().count() > LONG_NAME).unique();
    let families = long.into_group_map_by(|name| name.chars().rev().take(FAMILY_ENDING).collect::<String>());
    let cut = families.into_values().filter(|family| family.len() > 1).flat_map(|family| {
        let ending = shared_ending(&family);
        family.into_iter().filter(move |_| ending > 1).map(move |name| (&name[..name.len() - ending], name))
    });
    let fits = |stem: &str, name: &str| {
        name.strip_prefix(stem).is_some_and(|rest| rest.chars().next().is_none_or(is_separator))
    };
    let distinct = cut.filter(|&(stem, own)| names.iter().all(|name| name == own || !fits(stem, name)));
    distinct.map(|(stem, own)| (own.to_owned(), format!("{stem}…"))).collect()
}
