//! Which of a run's columns travel, and in what form.

use std::collections::HashMap;

use itertools::Itertools;

use super::labels::{is_short, names_text};
use super::{Cleaner, Parts, masked, masked_name, selection};
use crate::analysis::{Clustering, Study};
use crate::files::Result;
use crate::formats::saved::Medium;
use crate::formats::saved::blocks::Writer;
use crate::groups::Group;
use crate::groups::tags::UNTAGGED;
use crate::run::columns::Labels;
use crate::run::generation::{ballot, read, recorded};
use crate::run::secrets::names_secret;
use crate::run::{Rows, SUBTASK, fact, measure};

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

/// The tags that could travel as they are: those with few distinct, short values.
pub fn offered(group: &Group, with_text: bool) -> impl Iterator<Item = (&String, &Labels)> {
    let is_label = move |name: &str, labels: &Labels| {
        name == SUBTASK || (!names_secret(name) && (with_text || (!names_text(name) && labels.names().all(is_short))))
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
        let (mut rows, mut tools) = (Rows::default(), HashMap::new());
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
                let tool = if parts.text || is_short(tool) {
                    tools.entry(tool).or_insert_with(|| masked_name(tool)).clone()
                } else {
                    self.aliases.of(tool)
                };
                row.call_in(call.iteration, &tool, call.succeeded, call.seconds);
            }
        }
        if let Some(label) = self.selection.as_ref().map(|selection| selection.labels(entry)) {
            for row in 0..own.len() {
                rows.edit(row).tag(selection::TAG, label(own.key(row)));
            }
        }
        rows.scores = own.scores.iter().map(|(name, column)| (masked_name(name), column.clone())).collect();
        let measures = own.measures.iter().filter(|(name, _)| parts.usage && *name != measure::PROMPT_LENGTH);
        rows.measures = measures.map(|(name, column)| (masked_name(name), column.clone())).collect();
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
            rows.facts.insert(masked_name(name), relabelled(column, own.len(), label));
        }
        self.tags(study, member, &mut rows);
        Ok(rows)
    }

    fn tags(&mut self, study: &Study, member: usize, rows: &mut Rows) {
        let (group, run) = (&study.group, study.group.run(member));
        for (name, labels) in slices(group, self.parts) {
            let name = masked_name(name);
            let shared = labels.names().map(|label| (label != UNTAGGED).then(|| masked_name(label))).collect_vec();
            for (item, label) in
                (0..group.items()).filter_map(|item| Some((item, shared[labels.code(item)?].as_ref()?)))
            {
                for row in group.trials(member, item) {
                    rows.edit(row).tag(&name, label);
                }
            }
        }
        // Clusters and the pairing of languages need to know only which values are equal.
        let chosen = if let Clustering::By(tag) = &self.inputs.studies.choices.clustering { Some(tag) } else { None };
        for (name, column) in &run.rows.tags {
            let identifies = self.with_choices && column.names().len() == run.items();
            let needed = name == SUBTASK || identifies || [run.about.cluster.as_ref(), chosen].contains(&Some(name));
            let plain = name == SUBTASK || (self.parts.text && !names_secret(name));
            let label = |label: &str| if plain { masked_name(label) } else { self.aliases.of(label) };
            if needed {
                rows.tags.entry(masked_name(name)).or_insert_with(|| relabelled(column, run.rows.len(), label));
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
