//! Was it wrong, or cut off, looping, or giving up?

pub mod compared;

use itertools::Itertools;

use super::diagnosis::{self, percent};
use super::wording::{MISSING, opening};
use super::{Content, Tab, View};
use crate::analysis::conduct::Conduct;
use crate::analysis::endings::{self, Class, Endings};
use crate::analysis::standings;
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::{count, counted, fixed};
use crate::report::screen::{Block, Card, Choice, Width};
use crate::report::table::{Cell, Column, Mark, Scale, Segment, Table};
use crate::report::text::{Ink, Text, dotted, muted, plain, strong};
use crate::run::generation::{Ending, Topic};

pub const TAB: Tab = Tab {
    key: "endings",
    title: "Endings",
    applies: |view| view.study.members().any(|member| endings::applies(view.study, member)),
    needs: "generated text",
    content,
};

const METHOD: [&str; 3] = [
    "A class that the producer recorded stands. Otherwise a text that loops is degenerate, unless it then answers and stops by itself. To loop means that half of its runs of eight words are repeats, or it ends in one piece over and over. \
     Then the provider's finish reason decides: out of tokens is truncated, and a refusal or a filter is gave up.",
    "The rest is guessed from the text. Without a final answer, a phrase such as \"I don't know\" is gave up. Without a finish reason, a text that breaks off in mid-sentence is truncated; a bare word never is.",
    "No answer means a blank text, one in which the task's own extractor found nothing, or one without an answer tag in a run that tags two in three of its answers. \
     Counts are in trials. An item is clean if all its trials are, and has a fault if one does.",
];

type Runs = [(usize, Endings)];

fn measured(view: &View) -> Vec<(usize, Endings)> {
    let endings = |member| Some((member, Option::clone(&endings::of(view.study, member))?));
    standings::order(view.study).into_iter().filter_map(endings).collect()
}

fn ink(ending: Ending) -> Ink {
    [Ink::Good, Ink::Warning, Ink::Bad, Ink::Plain, Ink::Muted][ending as usize]
}

fn label(ending: Ending) -> Text {
    dotted(ending.label(), ink(ending))
}

fn content(view: &View) -> Content {
    let runs = measured(view);
    let mut controls = vec![view.metric_menu()];
    controls.extend(view.filter_controls());
    let Some(finding) = finding(view, &runs) else {
        return Content {
            controls,
            cards: vec![Card::lead("No generation passes the filter.", Vec::new())],
            ..Content::default()
        };
    };
    let mut blocks = vec![Block::Paragraph(muted(basis(&runs)))];
    blocks.extend(view.cautions(&runs.iter().map(|(member, _)| *member).collect_vec(), "generated text"));
    blocks.extend([Block::Table(counts(view, &runs, true)), diagnosis::method(&METHOD)]);
    let mut cards = vec![Card::lead(finding + ".", blocks)];

    let score = |class: &Class| view.units.score_cell(class.score.value());
    let caption = "Hard items tend to end badly, so a class's score is not what fixing the ending would give.";
    cards.push(by_class(view, &runs, &view.units.score_title(&view.study.yardstick.name), caption, score));
    if has(&runs, |class| class.length.count > 0) {
        let length = |class: &Class| {
            class.length.value().map_or_else(|| muted(MISSING).into(), |mean| Cell::number(mean, fixed(mean, 0)))
        };
        cards.push(by_class(
            view,
            &runs,
            "Mean length, characters",
            "Truncated texts of about one length point to a token limit.",
            length,
        ));
    }
    if has(&runs, |class| class.recovered.count > 0) {
        let caption = "As recorded: the model was asked to go on, and then gave an answer that was not wrong.";
        cards.push(by_class(view, &runs, "Recovered by continuation", caption, recovered));
    }
    cards.extend(dissents(view, &runs));
    cards.extend(diagnosis::as_recorded(view, Topic::Endings));
    Content { controls, cards, ..Content::default() }
}

/// Only where something did not end cleanly.
pub fn printed(view: &View) -> Option<Card> {
    let runs = measured(view);
    worst(&runs)?;
    let blocks = vec![Block::Table(counts(view, &runs, false)), Block::Caption(basis(&runs).into())];
    Some(Card::new(format!("Endings: {}", finding(view, &runs)?), blocks))
}

/// Filters by the endings that the two runs in the comparison have.
pub fn filters(view: &View) -> Vec<Choice> {
    let of_run = |member: usize| {
        let classes = endings::classes(view.study, member);
        let present =
            Ending::ALL.into_iter().filter(|&ending| classes.iter().flatten().any(|trial| trial.ending == ending));
        let choice = |ending: Ending| {
            let link = view.did(Link::default(), key::FILTER, member, Conduct::Ended(ending));
            Choice::new(format!("ending in {}: {}", view.name(member), ending.label()), link, false)
        };
        Some(present.map(choice).collect_vec()).filter(|choices| choices.len() > 1).unwrap_or_default()
    };
    [view.cast.candidate, view.cast.baseline].into_iter().dedup().flat_map(of_run).collect()
}

/// For the line above one trial's text.
pub fn of_trial(view: &View, member: usize, row: usize) -> Option<String> {
    let judged = (*endings::classes(view.study, member).get(row)?)?;
    let remark = match judged.dissent {
        Some(ours) => format!(" (as recorded; the text reads as {})", ours.label()),
        None if judged.guessed => " (a guess)".to_owned(),
        None => String::new(),
    };
    (judged.ending != Ending::Clean || judged.dissent.is_some()).then(|| format!("{}{remark}", judged.ending.label()))
}

fn has(runs: &Runs, holds: impl Fn(&Class) -> bool) -> bool {
    runs.iter().flat_map(|(_, endings)| &endings.classes).any(holds)
}

fn worst(runs: &Runs) -> Option<&(usize, Endings)> {
    let clean = |run: &&(usize, Endings)| run.1.share(Ending::Clean);
    runs.iter().filter(|run| clean(run) < 1.0).min_by(|a, b| clean(a).total_cmp(&clean(b)))
}

fn finding(view: &View, runs: &Runs) -> Option<String> {
    runs.first()?;
    let Some((member, endings)) = worst(runs) else {
        let guessed = runs.iter().any(|(_, endings)| endings.guessed() > 0);
        return Some(format!("Every generation {} cleanly", if guessed { "seems to end" } else { "ends" }));
    };
    let fault = Ending::ALL.into_iter().skip(1).rev().max_by_key(|&ending| endings.class(ending).trials)?;
    let class = endings.class(fault);
    let verb = match (fault, class.guessed * 2 > class.trials) {
        (Ending::Truncated, false) => "are cut off",
        (Ending::Truncated, true) => "seem cut off",
        (Ending::Degenerate, _) => "fall into a loop",
        (Ending::GaveUp, false) => "give up",
        (Ending::GaveUp, true) => "seem to give up",
        (_, false) => "give no answer",
        (_, true) => "seem to give no answer",
    };
    let (name, share) = (view.name(*member), percent(endings.share(fault)));
    Some(if class.trials + endings.class(Ending::Clean).trials == endings.trials() {
        format!("{share} of {name}'s generations {verb}")
    } else {
        format!(
            "{} of {name}'s generations do not end cleanly; {share} {verb}",
            percent(1.0 - endings.share(Ending::Clean))
        )
    })
}

fn basis(runs: &Runs) -> String {
    let [guessed, trials] =
        [Endings::guessed, Endings::trials].map(|of| runs.iter().map(|(_, endings)| of(endings)).sum::<usize>());
    match guessed {
        0 => "Each class follows from what the producer recorded.".to_owned(),
        _ if guessed == trials => "Every class is a guess from the text.".to_owned(),
        _ => format!("For {} of {} the class is a guess from the text.", count(guessed), counted(trials, "generation")),
    }
}

fn counts(view: &View, runs: &Runs, with_bars: bool) -> Table {
    let rows = runs.iter().map(|(member, endings)| {
        let link = |ending| view.items_where(*member, Conduct::Ended(ending));
        let segment = |ending: Ending| Segment {
            length: endings.share(ending),
            ink: ink(ending),
            label: format!("{}: {}", ending.label(), percent(endings.share(ending))),
            link: Some(link(ending)),
        };
        let segments = Ending::ALL.into_iter().map(segment).filter(|segment| segment.length > 0.0).collect();
        let clean =
            Cell::number(endings.share(Ending::Clean), format!("{} clean", percent(endings.share(Ending::Clean))));
        let cell = |ending: Ending| {
            let (class, cell) = (endings.class(ending), opening(endings.class(ending).trials, link(ending)));
            if class.guessed > 0 && ending != Ending::Clean {
                cell.detail(muted(format!("({} guessed)", count(class.guessed))))
            } else {
                cell
            }
        };
        let mut row = vec![view.label(*member).into()];
        row.extend(with_bars.then(|| clean.mark(Mark::Bars(segments))));
        row.extend(Ending::ALL.map(cell));
        row.push(Cell::number(endings.unknown as f64, count(endings.unknown)));
        row
    });
    let mut columns = vec![Column::words("Run")];
    columns.extend(
        with_bars.then(|| Column::plot("Share of generations", Scale { low: 0.0, high: 1.0, reference: None })),
    );
    columns.extend(Ending::ALL.map(|ending| Column::numbers(label(ending))));
    columns.push(Column::numbers(plain("unknown").hint("Trials that errored, or have no text")));
    Table::new("Endings", columns, rows)
}

/// A card with one figure for each run and class.
fn by_class(view: &View, runs: &Runs, name: &str, caption: &str, cell: impl Fn(&Class) -> Cell) -> Card {
    let present = Ending::ALL
        .into_iter()
        .filter(|&ending| runs.iter().any(|(_, endings)| endings.class(ending).trials > 0))
        .collect_vec();
    let rows = runs.iter().map(|(member, endings)| {
        std::iter::once(view.label(*member).into())
            .chain(present.iter().map(|&ending| cell(endings.class(ending))))
            .collect()
    });
    let columns =
        std::iter::once(Column::words("Run")).chain(present.iter().map(|&ending| Column::numbers(label(ending))));
    let blocks = vec![Block::Table(Table::new(name, columns.collect(), rows)), Block::Caption(caption.into())];
    Card::new(strong(name) + muted(" · by ending"), blocks).width(if present.len() > 3 {
        Width::Full
    } else {
        Width::Half
    })
}

fn recovered(class: &Class) -> Cell {
    class.recovered.value().map_or_else(
        || muted(MISSING).into(),
        |share| {
            Cell::number(share, percent(share)).detail(muted(format!(
                "({} of {})",
                fixed(class.recovered.sum, 0),
                count(class.recovered.count)
            )))
        },
    )
}

fn dissents(view: &View, runs: &Runs) -> Option<Card> {
    let mut rows = Vec::new();
    for ((member, endings), theirs, ours) in itertools::iproduct!(runs, Ending::ALL, Ending::ALL) {
        let trials = endings.dissents[theirs as usize][ours as usize];
        let run = view.label(*member) + " " + plain("items").link(view.items_where(*member, Conduct::EndingDisputed));
        rows.extend((trials > 0).then(|| {
            vec![run.into(), label(theirs).into(), label(ours).into(), Cell::number(trials as f64, count(trials))]
        }));
    }
    let columns = vec![
        Column::words("Run"),
        Column::words("Recorded"),
        Column::words("As abreast reads it"),
        Column::numbers("Generations"),
    ];
    let title = strong("Disagreements") + muted(" · the recorded class is the one that is counted");
    (!rows.is_empty()).then(|| Card::new(title, vec![Block::Table(Table::new("Disputed endings", columns, rows))]))
}
