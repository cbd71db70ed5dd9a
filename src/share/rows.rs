//! Which of a run's columns travel, and in what form.

use itertools::Itertools;

use super::{Cleaner, Parts, masked, selection};
use crate::analysis::{Clustering, Study};
use crate::files::Result;
use crate::formats::saved::Medium;
use crate::formats::saved::blocks::Writer;
use crate::groups::Group;
use crate::groups::tags::UNTAGGED;
use crate::run::columns::Labels;
use crate::run::generation::{ballot, read, recorded};
use crate::run::{Rows, SUBTASK, VARIABLE, fact, measure};

/// Facts in a reader's or a provider's fixed words. Any other fact gets a stand-in.
const FACTS: [&str; 10] = [
    fact::FINISH_REASON,
    fact::CACHED,
    fact::NOTES,
    fact::SHORT,
    fact::LIMIT,
    fact::OUTCOME,
    read::LOOK,
    recorded::ENDING,
    recorded::UNANSWERED,
    recorded::ASKED_AGAIN,
];

/// A label, as against a piece of text.
pub fn is_short(value: &str) -> bool {
    value.chars().count() <= 48 && value.split_whitespace().count() <= 4 && masked(value) == value
}

/// The tags that could travel as they are: those with few distinct, short values.
pub fn offered(group: &Group, with_text: bool) -> impl Iterator<Item = (&String, &Labels)> {
    let is_label = move |name: &str, labels: &Labels| {
        with_text || name == SUBTASK || (!name.starts_with(VARIABLE) && labels.names().all(is_short))
    };
    group.tags().slices.iter().filter(move |(name, labels)| is_label(name, labels))
}

/// Those of them that do. Weights rest on the subtask, which therefore always does.
pub fn slices<'a>(group: &'a Group, parts: &'a Parts) -> impl Iterator<Item = (&'a String, &'a Labels)> {
    offered(group, parts.text).filter(|(name, _)| *name == SUBTASK || !parts.tags_left_out.contains(*name))
}

impl Cleaner<'_> {
    pub(super) fn rows(&mut self, study: &Study, member: usize, writer: &mut Writer) -> Result<Rows> {
        let (entry, parts) = (&study.group.members[member], self.parts);
        let (run, own) = (&*entry.run, &entry.run.rows);
        let mut texts = vec![Ok(None); own.len()];
        if parts.text {
            study.memo.text.read(run, &Vec::from_iter(0..own.len()), &mut |row, mut text| {
                text.edit(|part| *part = masked(part));
                texts[row] = writer.text(text).map(Some);
            });
        }
        let mut rows = Rows::default();
        for (index, text) in texts.into_iter().enumerate() {
            let key = own.key(index);
            let [content, prompt] =
                [(false, own.content(index)), (true, own.prompt(index))].map(|(of_prompt, hash)| {
                    if parts.medium == Medium::Link { self.aliases.hash(key, of_prompt, hash) } else { hash }
                });
            let mut row = rows.push(&self.aliases.key(&run.about, key), own.trial(index));
            row.content(content).prompt(prompt);
            if let Some(message) = own.error(index) {
                row.error(&if parts.text { masked(message) } else { "The message was not shared.".to_owned() });
            }
            if let Some(text) = text? {
                row.text(text);
            }
            if self.with_choices {
                row.choices(own.choices(index)).gold(own.gold(index));
            }
            for (tool, call) in own.calls(index).filter(|_| parts.usage) {
                let tool = if parts.text || is_short(tool) { tool.to_owned() } else { self.aliases.of(tool) };
                row.call_in(call.iteration, &tool, call.succeeded, call.seconds);
            }
            if let Some(selection) = &self.selection {
                row.tag(selection::TAG, selection.label(entry, key));
            }
        }
        rows.scores = own.scores.clone();
        let measures = own.measures.iter().filter(|(name, _)| parts.usage && *name != measure::PROMPT_LENGTH);
        rows.measures = measures.map(|(name, column)| (name.clone(), column.clone())).collect();
        for (name, column) in own
            .facts
            .iter()
            .filter(|(name, _)| parts.usage || (*name == fact::TARGET && self.with_choices))
            .collect_vec()
        {
            let plain =
                FACTS.contains(&name.as_str()) || (parts.text && [fact::ANSWER, fact::TARGET].contains(&name.as_str()));
            // Answers vote together in their normal form, which a stand-in no longer has.
            let label = |label: &str| {
                if plain {
                    masked(label)
                } else {
                    self.aliases.of(&if name == fact::ANSWER { ballot(label) } else { label.to_owned() })
                }
            };
            rows.facts.insert(name.clone(), relabelled(column, own.len(), label));
        }
        self.tags(study, member, &mut rows);
        Ok(rows)
    }

    fn tags(&mut self, study: &Study, member: usize, rows: &mut Rows) {
        let (group, run) = (&study.group, study.group.run(member));
        for (name, labels) in slices(group, self.parts) {
            for (item, label) in
                (0..group.items()).filter_map(|item| Some((item, labels.get(item).filter(|&label| label != UNTAGGED)?)))
            {
                let label = if self.parts.text { masked(label).into() } else { std::borrow::Cow::from(label) };
                for row in group.trials(member, item) {
                    rows.edit(row).tag(name, &label);
                }
            }
        }
        // Clusters and the pairing of languages need to know only which values are equal.
        let chosen = if let Clustering::By(tag) = &self.inputs.studies.choices.clustering { Some(tag) } else { None };
        for (name, column) in run.rows.tags.iter().filter(|(name, _)| !rows.tags.contains_key(*name)).collect_vec() {
            let identifies = self.with_choices && column.names().len() == run.items();
            if name == SUBTASK {
                rows.tags.insert(name.clone(), column.clone());
            } else if identifies || [run.about.cluster.as_ref(), chosen].contains(&Some(name)) {
                rows.tags.insert(
                    name.clone(),
                    relabelled(column, run.rows.len(), |label| {
                        if self.parts.text { masked(label) } else { self.aliases.of(label) }
                    }),
                );
            }
        }
    }
}

fn relabelled(column: &Labels, rows: usize, label: impl FnMut(&str) -> String) -> Labels {
    let (names, mut relabelled) = (column.names().map(label).collect_vec(), Labels::default());
    (0..rows)
        .filter_map(|row| Some((row, column.code(row)?)))
        .for_each(|(row, code)| relabelled.set(row, &names[code]));
    relabelled
}
