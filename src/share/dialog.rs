//! Says exactly what a link holds, and lets parts be left out.

use itertools::Itertools;

use super::link::COMFORTABLE;
use super::{Parts, rows};
use crate::formats::saved::{Contents, LONGEST_LINK};
use crate::groups::Lineup;
use crate::order::InOrder;
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::{count, counted};
use crate::report::screen::{Block, Card};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{Ink, muted, plain, strong};
use crate::run::{Run, SUBTASK, measure};

const MOST_VALUES: usize = 8;

pub fn card(plain_groups: &Lineup, parts: &Parts, contents: &Contents, characters: usize) -> Card {
    let runs = || contents.runs.iter().filter(|run| run.about.excluded.is_none());
    let sources = || plain_groups.entries().map(|entry| &*entry.run);
    let always = |name: &str, holds: String| vec![Cell::from(name).detail(muted(holds)), muted("always").into()];
    let optional = |name: &str, holds: String, choice: &str, included: bool| {
        let key = format!("{}{choice}", key::SHARE);
        let link = match (included, choice == "text") {
            (true, false) => Link::to(key, "no"),
            (false, true) => Link::to(key, "yes"),
            // Unless it is asked for, a link may leave it out to stay short.
            (false, false) if choice.ends_with(measure::PROMPT_LENGTH) => Link::to(key, "yes"),
            _ => Link::without(key),
        };
        let state = if included { plain("☑ included") } else { plain("☐ left out") };
        vec![
            Cell::from(name).detail(muted(holds)),
            state.link(link).hint(&format!("{} {name}", if included { "Leave out" } else { "Include" })).into(),
        ]
    };

    let names = runs().filter_map(|run| run.about.name.as_deref()).unique().collect_vec();
    let benchmarks = runs().map(|run| run.about.benchmark.as_str()).unique().collect_vec();
    let metrics = runs().flat_map(|run| &run.about.metrics).map(|metric| metric.name.as_str()).unique().collect_vec();
    let mut table = vec![
        always(
            "Runs",
            format!(
                "{}; their models, dates, protocols and warnings, and the names of excluded runs and damaged files",
                sample(&names)
            ),
        ),
        always(
            "Scores",
            format!(
                "{} on {} for {}, by item id",
                sample(&metrics),
                sample(&benchmarks),
                counted(runs().map(|run| run.rows.len()).sum(), "trial")
            ),
        ),
    ];
    let tags = plain_groups.groups.iter().flat_map(|group| rows::offered(group, parts.text)).into_group_map();
    for (tag, columns) in tags.into_iter().ordered_by_key(|(tag, _)| (*tag != SUBTASK, *tag)) {
        let (name, values) =
            (format!("Tag: {tag}"), sample(&columns.iter().flat_map(|labels| labels.names()).unique().collect_vec()));
        table.push(if tag == SUBTASK {
            always(&name, values)
        } else {
            optional(&name, values, &format!("{}{tag}", key::TAG), !parts.tags_left_out.contains(tag))
        });
    }
    let carries = |run: &Run| run.about.carried.as_ref().is_some_and(|carried| carried.calibration.is_some());
    if sources().any(|run| run.rows.has_choices() || carries(run)) {
        table.push(optional(
            "Calibration",
            "a summary of the choice probabilities".to_owned(),
            "calibration",
            parts.calibration,
        ));
    }
    if sources().any(|run| run.layers.is_some()) {
        table.push(optional("Depth curves", "a summary of each signal".to_owned(), "curves", parts.curves));
    }
    let measured = sources()
        .flat_map(|run| run.rows.measures.keys().chain(run.rows.facts.keys()))
        .map(String::as_str)
        .filter(|&name| name != measure::PROMPT_LENGTH)
        .unique()
        .collect_vec();
    if !measured.is_empty() {
        table.push(optional(
            "Usage and endings",
            format!("{}; prices and tool names", sample(&measured)),
            "usage",
            parts.usage,
        ));
    }
    table.push(optional(
        "Text",
        "prompts, outputs, transcripts, error messages, prompt variables and free-text tags".to_owned(),
        "text",
        parts.text,
    ));

    let mut blocks =
        vec![Block::Table(Table::new("What is shared", vec![Column::words("Part"), Column::words("Shared")], table))];
    blocks.extend(
        match characters {
            0..=COMFORTABLE => None,
            _ if characters <= LONGEST_LINK => Some(
                "Some chat and issue programs cut a link this long. Leave out parts, or send the saved report."
                    .to_owned(),
            ),
            _ => Some(format!(
                "That is over the limit of {} for a link. Leave out parts, or send the saved report.",
                count(LONGEST_LINK)
            )),
        }
        .map(|warning| Block::Warning(warning.into())),
    );
    blocks.extend(parts.text.then(|| {
        Block::Warning(
            strong("Text is included.").ink(Ink::Warning) + " Anyone who gets the link or the file can read it.",
        )
    }));
    blocks.push(Block::Caption("Local paths, environment dumps, provider settings and API keys are never included. The saved report holds the same parts, with calibration and curves in full, and keeps the prompt length unless you leave it out.".into()));
    Card::new(format!("The report takes {} of the link", counted(characters, "character")), blocks)
}

fn sample(values: &[&str]) -> String {
    let more =
        values.len().checked_sub(MOST_VALUES).filter(|&more| more > 0).map(|more| format!(" and {} more", count(more)));
    values.iter().take(MOST_VALUES).join(", ") + &more.unwrap_or_default()
}
