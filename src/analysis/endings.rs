//! How each generation ended: cleanly, cut off, looping, giving up or without an answer.

use std::rc::Rc;

use super::Study;
use super::comparison::{Duel, Effort, Paired, SIGNIFICANCE};
use crate::run::generation::{Ending, Finish, Look, read, recorded};
use crate::run::{Rows, SUBTASK, fact};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Judged {
    /// The producer's class where it recorded one, else ours.
    pub ending: Ending,
    /// It rests on the text alone.
    pub guessed: bool,
    /// Ours, where the producer's is another.
    pub dissent: Option<Ending>,
}

/// How one run's generations on one subtask usually look, by `Look`. It stands in for what the task asks for.
#[derive(Clone, Copy, Default)]
struct Habits([usize; Look::ALL.len()]);

impl Habits {
    fn count(&self, looks: &[Look]) -> usize {
        looks.iter().map(|&look| self.0[look as usize]).sum()
    }

    /// Two in three finished texts carry a tag.
    fn tags_answers(&self) -> bool {
        let tagged = self.count(&[Look::Tagged, Look::Formed]);
        tagged > 0 && tagged >= 2 * self.count(&[Look::Finished, Look::Phrase])
    }

    /// Prose without a full stop is cut off if the run usually finishes its sentences. So it is if many texts dangle,
    /// as about two in five do when they are cut at a random word. Code and lists do neither.
    fn open_prose_is_cut(&self) -> bool {
        let open = self.count(&[Look::Unpunctuated]);
        self.count(&[Look::Tagged, Look::Finished]) >= 4 * open || 4 * self.count(&[Look::Dangling]) >= open
    }
}

struct Evidence {
    look: Option<Look>,
    finish: Option<Finish>,
    /// Whether the task's own extractor found an answer, where that is recorded.
    extracted: Option<bool>,
}

impl Evidence {
    /// The class, and whether it is a guess.
    fn class(&self, habits: &Habits) -> Option<(Ending, bool)> {
        let unreported = self.finish.is_none();
        Some(match (self.look, self.finish) {
            (None, None) => return None,
            (Some(Look::LoopThenTag), Some(Finish::Stopped)) => (Ending::Clean, false),
            // A loop uses up the tokens, so it is the cause and the cut only its effect.
            (Some(Look::Loop | Look::LoopThenTag), _) => (Ending::Degenerate, true),
            (Some(Look::Formed), _) | (_, Some(Finish::Called)) => (Ending::Clean, false),
            (_, Some(Finish::OutOfTokens)) => (Ending::Truncated, false),
            (_, Some(Finish::Refused)) => (Ending::GaveUp, false),
            (None | Some(Look::Tagged), _) => (Ending::Clean, unreported),
            (Some(Look::GivesUp), _) => (Ending::GaveUp, true),
            (Some(Look::Blank), _) => (Ending::NoAnswer, false),
            (Some(Look::Dangling), None) => (Ending::Truncated, true),
            (Some(Look::Phrase), None) if habits.tags_answers() && self.extracted != Some(true) => {
                (Ending::Truncated, true)
            }
            (Some(Look::Unpunctuated), None) if habits.open_prose_is_cut() => (Ending::Truncated, true),
            _ if self.extracted == Some(false) => (Ending::NoAnswer, false),
            _ if self.extracted.is_none() && habits.tags_answers() => (Ending::NoAnswer, true),
            _ => (Ending::Clean, unreported),
        })
    }
}

/// A fact of each row, with each distinct value decoded once.
fn decoded<'a, T: Copy + 'a>(
    rows: &'a Rows,
    name: &str,
    decode: fn(&str) -> Option<T>,
) -> impl Fn(usize) -> Option<T> + 'a {
    let column = rows.facts.get(name);
    let meanings: Vec<Option<T>> = column.into_iter().flat_map(|column| column.names()).map(decode).collect();
    move |row| meanings[column?.code(row)?]
}

pub fn applies(study: &Study, member: usize) -> bool {
    classes(study, member).iter().any(Option::is_some)
}

/// By row. A trial that errored has no class.
pub fn classes(study: &Study, member: usize) -> Rc<Vec<Option<Judged>>> {
    study.once(member, || {
        let rows = &study.group.run(member).rows;
        if ![read::LOOK, fact::FINISH_REASON, recorded::ENDING].iter().any(|name| rows.facts.contains_key(*name)) {
            return Vec::new();
        }
        let (look, finish) =
            (decoded(rows, read::LOOK, Look::from_name), decoded(rows, fact::FINISH_REASON, Finish::of));
        let theirs = decoded(rows, recorded::ENDING, Ending::from_key);
        let found = decoded(rows, fact::ANSWER, |_| Some(true));
        let not_found = decoded(rows, recorded::UNANSWERED, |_| Some(false));
        let subtasks = rows.tags.get(SUBTASK);
        let subtask = |row| subtasks.and_then(|subtasks| subtasks.code(row)).map_or(0, |code| code + 1);
        let mut habits = vec![Habits::default(); subtasks.map_or(0, |subtasks| subtasks.names().len()) + 1];
        for (row, look) in (0..rows.len()).filter_map(|row| Some((row, look(row)?))) {
            habits[subtask(row)].0[look as usize] += 1;
        }
        let judge = |row| {
            // A trial that a limit stopped is cut off, however its last reply ended.
            let finish = rows.fact(fact::LIMIT, row).map(|_| Finish::OutOfTokens).or(finish(row));
            let evidence = Evidence { look: look(row), finish, extracted: found(row).or(not_found(row)) };
            let ours = evidence.class(&habits[subtask(row)]);
            let (ending, guessed) = theirs(row).map(|ending| (ending, false)).or(ours)?;
            let dissent = ours.map(|(ours, _)| ours).filter(|&ours| ours != ending && evidence.look.is_some());
            rows.error(row).is_none().then_some(Judged { ending, guessed, dissent })
        };
        (0..rows.len()).map(judge).collect()
    })
}

/// The classes of an item's trials, given its run's `classes`.
pub fn of_item<'a>(
    study: &Study,
    classes: &'a [Option<Judged>],
    member: usize,
    item: usize,
) -> impl Iterator<Item = &'a Judged> + use<'a> {
    classes.get(study.group.trials(member, item)).unwrap_or_default().iter().flatten()
}

/// An item is clean if all its trials are, and has a fault if any of them does.
pub fn ends<'a>(trials: impl Iterator<Item = &'a Judged>, ending: Ending) -> bool {
    let mut matches = trials.map(|trial| trial.ending == ending).peekable();
    if ending == Ending::Clean {
        matches.peek().is_some() && matches.all(|same| same)
    } else {
        matches.any(|same| same)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Mean {
    pub sum: f64,
    pub count: usize,
}

impl Mean {
    pub fn add(&mut self, value: Option<f64>) {
        self.sum += value.unwrap_or(0.0);
        self.count += usize::from(value.is_some());
    }

    pub fn value(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

/// The trials of one class.
#[derive(Clone, Copy, Debug, Default)]
pub struct Class {
    pub trials: usize,
    pub guessed: usize,
    pub score: Mean,
    pub length: Mean,
    /// Over those that were continued.
    pub recovered: Mean,
}

#[derive(Clone, Debug, Default)]
pub struct Endings {
    /// In the order of `Ending::ALL`.
    pub classes: [Class; 5],
    /// Trials without a class: errors, and those without a text.
    pub unknown: usize,
    /// How often the producer's class, first, is not ours.
    pub dissents: [[usize; 5]; 5],
}

impl Endings {
    pub fn class(&self, ending: Ending) -> &Class {
        &self.classes[ending as usize]
    }

    pub fn trials(&self) -> usize {
        self.classes.iter().map(|class| class.trials).sum()
    }

    pub fn guessed(&self) -> usize {
        self.classes.iter().map(|class| class.guessed).sum()
    }

    pub fn share(&self, ending: Ending) -> f64 {
        self.class(ending).trials as f64 / self.trials() as f64
    }
}

/// None if no trial that passes the filter has a class.
pub fn of(study: &Study, member: usize) -> Rc<Option<Endings>> {
    study.once(member, || {
        let (rows, classes) = (&study.group.run(member).rows, classes(study, member));
        let columns = [
            rows.scores.get(&study.yardstick.name).filter(|_| !study.yardstick.per_item),
            rows.measures.get(read::LENGTH),
            rows.measures.get(recorded::RECOVERED),
        ];
        let mut endings = Endings::default();
        for row in study.items.iter().flat_map(|&item| study.group.trials(member, item as usize)) {
            let Some(judged) = classes.get(row)? else {
                endings.unknown += 1;
                continue;
            };
            let class = &mut endings.classes[judged.ending as usize];
            class.trials += 1;
            class.guessed += usize::from(judged.guessed);
            for (mean, column) in [&mut class.score, &mut class.length, &mut class.recovered].into_iter().zip(columns) {
                mean.add(column.and_then(|column| column.get(row)));
            }
            if let Some(ours) = judged.dissent {
                endings.dissents[judged.ending as usize][ours as usize] += 1;
            }
        }
        (endings.trials() > 0).then_some(endings)
    })
}

/// Two runs whose endings differ.
pub struct Divergence {
    /// The baseline's and the candidate's share of each class, on the items where both have classes.
    pub shares: [[f64; 2]; 5],
    /// Some class differs by more than chance explains.
    pub clear: bool,
    /// On the items that both finished cleanly, which is a selected subset.
    pub both_clean: Subset,
}

pub struct Subset {
    /// Those without scores too.
    pub items: usize,
    pub paired: Paired,
}

/// The comparison on the items where each of `members` ended so.
pub fn contrast_within(duel: Duel, members: &[usize], ending: Ending) -> Subset {
    let (study, mut items) = (duel.study, duel.study.items.clone());
    for &member in members {
        let classes = classes(study, member);
        items.retain(|&item| ends(of_item(study, &classes, member, item as usize), ending));
    }
    Subset { items: items.len(), paired: duel.contrast(&items, Effort::Interval).shown }
}

/// None if either run has no classes, or both have the same shares.
pub fn divergence(duel: Duel) -> Rc<Option<Divergence>> {
    let (study, members) = (duel.study, [duel.baseline, duel.candidate]);
    study.once(members, || {
        let both = members.map(|member| (member, classes(study, member)));
        let shares = |(member, classes): &(usize, Rc<Vec<_>>), item| {
            let mut counts = [0.0; 5];
            of_item(study, classes, *member, item).for_each(|trial| counts[trial.ending as usize] += 1.0);
            let total: f64 = counts.iter().sum();
            (total > 0.0).then(|| counts.map(|count| count / total))
        };
        let items = study.items.iter().map(|&item| item as usize).filter(|&item| study.group.may_pair(item));
        let pairs: Vec<_> =
            items.filter_map(|item| Some((item, [shares(&both[0], item)?, shares(&both[1], item)?]))).collect();
        let mean = |class: usize, side: usize| {
            pairs.iter().map(|(_, pair)| pair[side][class]).sum::<f64>() / pairs.len() as f64
        };
        let shares: [[f64; 2]; 5] = std::array::from_fn(|class| [mean(class, 0), mean(class, 1)]);
        shares.iter().any(|[before, after]| (before - after).abs() > 1e-9).then_some(())?;
        let differs = |class: usize| {
            let units = study.units(pairs.iter().map(|(item, [before, after])| (*item, after[class] - before[class])));
            let p = study.sample(&units).closed_form_difference(Some(1.0)).and_then(|estimate| estimate.p_value);
            p.is_some_and(|p| p * shares.len() as f64 <= SIGNIFICANCE)
        };
        let both_clean = contrast_within(duel, &members, Ending::Clean);
        Some(Divergence { shares, clear: (0..shares.len()).any(differs), both_clean })
    })
}
