//! Which task is which language. The reader declares it; the names of tasks only suggest it.

use itertools::Itertools;

use crate::order::InOrder;

/// ISO 639-1.
const CODES: &str = "af am ar as az be bg bn bo bs ca cs cy da de el en eo es et eu fa fi fr fy ga gd gl gu ha he hi hr ht \
    hu hy id ig is it ja jv ka kk km kn ko ku ky la lb lg ln lo lt lv mg mi mk ml mn mr ms mt my nb ne nl nn no ny om or pa \
    pl ps pt qu ro ru rw sd si sk sl sn so sq sr st su sv sw ta te tg th ti tk tl tr uk ur uz vi wo xh yi yo zh zu";

/// The value of `pair_on` that asks for the documents' order.
pub const POSITION: &str = "position";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Language {
    pub label: String,
    pub task: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Declaration {
    pub languages: Vec<Language>,
    /// A field, or `POSITION`.
    pub pair_on: Option<String>,
    /// Never fall back on position.
    pub strict: bool,
    /// By `Mapping::id`.
    pub mapping: Option<String>,
    pub assume_aligned: bool,
}

impl Language {
    /// Reads `en=task_en,ko=task_ko`. An entry without a task is its own label.
    pub fn list(text: &str) -> Vec<Self> {
        let language = |entry: &str| {
            let (label, task) = entry.split_once('=').unwrap_or((entry, ""));
            let mut parts = [label.trim(), task.trim()].into_iter().filter(|part| !part.is_empty());
            let label = parts.next()?;
            Some(Self { label: label.to_owned(), task: parts.next().unwrap_or(label).to_owned() })
        };
        text.split(',').filter_map(language).collect()
    }

    /// The reverse of `list`.
    pub fn spell<'a>(languages: impl IntoIterator<Item = &'a Self>) -> String {
        languages.into_iter().map(|language| format!("{}={}", language.label, language.task)).join(",")
    }
}

impl Declaration {
    /// Why it cannot be followed, whatever the runs.
    pub(super) fn contradiction(&self) -> Option<String> {
        let labels = self.languages.iter().map(|language| &language.label);
        let tasks = self.languages.iter().map(|language| &language.task);
        if self.languages.is_empty() {
            self.mapping.as_ref().map(|_| "A mapping pairs languages, but none is declared.".to_owned())
        } else if self.languages.len() == 1 {
            Some("Only one language is declared. Declare a second, as in en=task_en,ko=task_ko.".to_owned())
        } else if let Some(twice) = labels.duplicates().chain(tasks.duplicates()).next() {
            Some(format!("{twice} is declared twice. Give each language one label and one task."))
        } else if self.mapping.is_some() && self.pair_on.is_some() {
            Some("Both a mapping and something else to pair on are chosen. Choose one.".to_owned())
        } else if self.strict && self.pair_on.as_deref() == Some(POSITION) {
            Some("Strict pairing never goes by position. Choose one of the two.".to_owned())
        } else {
            None
        }
    }
}

/// Each way to read a part of a task's name as a language: the code, and the name without it.
pub fn codes_in(task: &str) -> impl Iterator<Item = (&str, String)> {
    let parts = task.split(['_', '-']).collect_vec();
    let is_script = |part: &str| part.len() == 4 && part.starts_with(|letter: char| letter.is_ascii_uppercase());
    (0..parts.len()).filter_map(move |index| {
        // `kor_Hang`, as FLORES and Belebele name languages.
        let scripted = parts[index].len() == 3 && parts.get(index + 1).is_some_and(|next| is_script(next));
        let rest = || parts[..index].iter().chain(&["*"]).chain(&parts[index + 1 + usize::from(scripted)..]).join("_");
        (scripted || CODES.split_whitespace().contains(&parts[index])).then(|| (parts[index], rest()))
    })
}

/// The largest family of tasks whose names differ only in a language code, with English first.
pub fn suggestion(tasks: &[String]) -> Option<Vec<Language>> {
    let readings = tasks.iter().flat_map(|task| {
        codes_in(task).map(move |(code, rest)| (rest, Language { label: code.to_owned(), task: task.clone() }))
    });
    let families = readings.into_group_map().into_iter().filter(|(_, family)| family.len() > 1);
    let (_, family) = families.min_by_key(|(rest, family)| (usize::MAX - family.len(), rest.len(), rest.clone()))?;
    let family = family.into_iter().unique_by(|language| language.label.clone());
    Some(family.ordered_by_key(|language| !["en", "eng"].contains(&language.label.as_str())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_trimmed_and_may_lack_a_label() {
        assert_eq!(Language::spell(&Language::list(" en = a=b ,, xnli_de, ko=")), "en=a=b,xnli_de=xnli_de,ko=ko");
    }

    #[test]
    fn only_names_that_differ_in_a_language_code_are_suggested() {
        let suggest = |tasks: &str| {
            suggestion(&tasks.split(' ').map(str::to_owned).collect_vec()).map(|family| Language::spell(&family))
        };
        assert_eq!(suggest("q_de q_de_geo q_en q_en_geo mmlu").unwrap(), "en=q_en,de=q_de");
        assert_eq!(suggest("b_kor_Hang b_eng_Latn").unwrap(), "eng=b_eng_Latn,kor=b_kor_Hang");
        assert_eq!(suggest("arc_easy arc_challenge xnli_de paws_en"), None);
    }
}
