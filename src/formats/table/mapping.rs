//! Gives each column of a table its role: as the reader asks, else by its name, else by its values.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::doubt::{Answer, Doubt, column_key, option};
use super::look::{Profile, Sample};
use super::roles::{self, Role};
use super::values::Mark;
use crate::formats::ReadOptions;
use crate::order::InOrder;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub role: Role,
    /// The reader gave it its role.
    pub chosen: bool,
    pub(super) mark: Option<Mark>,
    /// Whether numbers without a sign are percentages, where the reader has said so.
    pub(super) percent: Option<bool>,
    /// It holds words such as `pass`, which say themselves what is good.
    pub(super) graded: bool,
}

impl Column {
    pub(super) fn divides_by_100(&self) -> bool {
        self.percent.unwrap_or_else(|| roles::says_percent(&self.name))
    }
}

pub fn having(columns: &[Column], role: Role) -> impl Iterator<Item = usize> {
    columns.iter().positions(move |column| column.role == role)
}

pub fn has(columns: &[Column], role: Role) -> bool {
    having(columns, role).next().is_some()
}

/// The columns whose text stands for the item.
pub fn item_columns(columns: &[Column]) -> Vec<usize> {
    let by_role = [Role::Item, Role::Question, Role::Prompt].map(|role| having(columns, role).collect_vec());
    by_role.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
}

pub fn map(sample: &Sample, options: &ReadOptions) -> (Vec<Column>, Vec<Doubt>) {
    let (names, profiles) = (&sample.sheet.columns, &sample.profiles);
    let asked = |prefix: &str, name: &str| options.get(&column_key(prefix, name)).map(String::as_str);
    let chosen = names.iter().map(|name| asked(option::COLUMN, name).and_then(Role::from_key)).collect_vec();
    let mut draft = Draft { names, profiles, roles: chosen.clone(), doubts: Vec::new() };
    draft.by_name();
    draft.by_values(chosen.iter().flatten().any(|role| role.is_score()));

    let is_wide = draft.has(Role::RunScore);
    let roles = (0..names.len()).map(|index| match draft.roles[index] {
        Some(role) if is_wide && role.is_about_attempt() => Role::Ignore,
        Some(role) => role,
        None if profiles[index].is_short() && !is_output(&names[index]) => Role::Tag,
        None => Role::Ignore,
    });
    let roles = roles.collect_vec();
    let numeric = || profiles.iter().zip(&roles).filter(|(_, role)| role.is_numeric()).map(|(profile, _)| profile);
    let of_table = sole_mark(numeric().any(|profile| profile.points), numeric().any(|profile| profile.commas));
    let column = |(index, &role): (usize, &Role)| {
        let (name, profile) = (&names[index], &profiles[index]);
        let mark = match asked(option::DECIMAL, name) {
            Some(mark) => Some(if mark == "comma" { Mark::Comma } else { Mark::Point }),
            None if profile.points || profile.commas => sole_mark(profile.points, profile.commas),
            None => of_table.or_else(|| {
                let has_commas = profile.ambiguous.as_ref().is_some_and(|cell| cell.contains(','));
                (!has_commas && !sample.sheet.has_semicolons()).then_some(Mark::Point)
            }),
        };
        let percent = asked(option::UNIT, name).map(|unit| unit == "percent");
        Column { name: name.clone(), role, chosen: chosen[index].is_some(), mark, percent, graded: profile.graded }
    };
    (roles.iter().enumerate().map(column).collect(), draft.doubts)
}

fn sole_mark(points: bool, commas: bool) -> Option<Mark> {
    (points != commas).then_some(if points { Mark::Point } else { Mark::Comma })
}

/// `gpt4_answer` is what a run said, which is neither a score nor a tag of the item.
fn is_output(name: &str) -> bool {
    let name = roles::squeezed(name);
    ["output", "response", "answer", "prediction", "completion"].iter().any(|word| name.ends_with(word))
}

struct Draft<'a> {
    names: &'a [String],
    profiles: &'a [Profile],
    roles: Vec<Option<Role>>,
    doubts: Vec<Doubt>,
}

impl<'a> Draft<'a> {
    fn has(&self, role: Role) -> bool {
        self.roles.contains(&Some(role))
    }

    fn open(&self) -> impl Iterator<Item = usize> {
        self.roles.iter().positions(Option::is_none)
    }

    fn open_named(&self, names: &[&str]) -> Option<usize> {
        self.open().find(|&index| names.contains(&roles::squeezed(&self.names[index]).as_str()))
    }

    fn names_of(&self, columns: &[usize]) -> Vec<&'a str> {
        columns.iter().map(|&index| self.names[index].as_str()).collect()
    }

    fn by_name(&mut self) {
        let usual = self.names.iter().map(|name| roles::usual(name)).collect_vec();
        let count = |role: Role| usual.iter().flatten().filter(|usual| usual.0 == role).count();
        // Beside a model, `run` 1, 2, 3 counts the repeats.
        if let Some(run) = self.open_named(&["run", "runid"])
            && self.profiles[run].is_counting()
            && (count(Role::Run) > 1 || self.has(Role::Run))
            && count(Role::Trial) == 0
            && !self.has(Role::Trial)
        {
            self.roles[run] = Some(Role::Trial);
        }
        if count(Role::Trial) == 0 && !self.has(Role::Trial) {
            self.samples_as_trials();
        }
        // Agents' harnesses call an item a task.
        let names_items = [Role::Item, Role::Question, Role::Prompt].into_iter().any(|role| count(role) > 0);
        if let Some(task) = self.open_named(&["task", "taskname", "test", "sample", "example", "name"])
            && !names_items
            && !self.has(Role::Item)
        {
            self.roles[task] = Some(Role::Item);
        }
        let scores_chosen = self.roles.iter().flatten().any(|role| role.is_score());
        let named = self.open().filter_map(|index| Some((usual[index]?, index))).ordered_by_key(|((_, rank), _)| *rank);
        for ((role, _), index) in named.collect_vec() {
            let profile = &self.profiles[index];
            let fits = !role.is_numeric() || profile.is_numeric() || (profile.is_empty() && !self.has(role));
            let is_status = roles::is_status(&self.names[index]);
            let is_free = match role {
                Role::Score => !scores_chosen && !is_status,
                Role::Tag | Role::Ignore => true,
                _ => !self.has(role),
            };
            if fits && is_free {
                self.roles[index] = Some(role);
            } else if role == Role::Score && !is_status && profile.is_numeric() {
                self.roles[index] = Some(Role::Score).filter(|_| !self.has(Role::RunScore));
            } else if role != Role::Score {
                // A second id stays a tag, so that it is asked about if it tells repeated rows apart.
                let is_row_number = role == Role::Item && !roles::is_id(&self.names[index]);
                let is_tag = profile.is_short() && !role.is_text() && !is_row_number && !role.is_numeric();
                self.roles[index] = Some(if is_tag { Role::Tag } else { Role::Ignore });
            }
        }
    }

    /// Beside a `task_id`, `sample_id` 0, 1, 2 counts the attempts at the task.
    fn samples_as_trials(&mut self) {
        let is_task = |&index: &usize| {
            ["taskid", "problemid", "questionid", "promptid"].contains(&roles::squeezed(&self.names[index]).as_str())
                && self.roles[index].is_none_or(|role| role == Role::Item)
        };
        if let Some(task) = (0..self.names.len()).find(is_task)
            && let Some(sample) = self.open_named(&["sampleid"]).filter(|&index| self.profiles[index].is_counting())
        {
            self.roles[sample] = Some(Role::Trial);
            let names = self.names_of(&[task, sample]);
            let question = format!("The column {} is read as counting the trials of each {}.", names[1], names[0]);
            let answers = vec![
                Answer::roles("It counts trials", &names[1..], Role::Trial),
                Answer::roles("It tells items apart", &names, Role::Item),
            ];
            self.doubts.push(Doubt::passing(question, answers));
        }
    }

    /// Columns of numbers or verdicts whose names say nothing.
    fn by_values(&mut self, scores_chosen: bool) {
        let numeric = self.open().filter(|&index| self.profiles[index].is_numeric() && !is_output(&self.names[index]));
        let (mut others, mut shares): (Vec<_>, Vec<_>) = numeric.partition(|&index| self.profiles[index].beyond_unit);
        // In a wide table, a column of nothing but `error` is a run like those beside it.
        if self.has(Role::RunScore) || !(self.has(Role::Run) || self.has(Role::Score)) {
            let runs = if shares.is_empty() && !self.has(Role::RunScore) { &mut others } else { &mut shares };
            runs.extend(
                self.open().filter(|&index| self.profiles[index].has_only_errors() && !is_output(&self.names[index])),
            );
        }
        let (share_names, other_names) = (self.names_of(&shares), self.names_of(&others));
        let as_runs = |columns: &[&str]| Answer::roles("Each is a run", columns, Role::RunScore);
        let as_scores = |columns: &[&str]| Answer::roles("Read as a score", columns, Role::Score);
        let as_tags = |columns: &[&str]| Answer::roles("Read as a tag", columns, Role::Tag);
        let could_be_wide = |count: usize| !self.has(Role::Run) && count > 1;

        if self.has(Role::RunScore) {
            // Changing one column of a wide table leaves the others as they were.
            shares.iter().for_each(|&index| self.roles[index] = Some(Role::RunScore));
        } else if self.has(Role::Score) {
            for &name in share_names.iter().filter(|_| !scores_chosen) {
                let question = format!("The column {name} is read as a tag, and could be a score.");
                self.doubts.push(Doubt::passing(question, vec![as_scores(&[name]), as_tags(&[name])]));
            }
        } else if !shares.is_empty() {
            let list = share_names.join(", ");
            let (role, question, answers) = if could_be_wide(shares.len()) {
                let question = format!("The columns {list} are read as one run each, and could be one run's metrics.");
                let as_metrics = Answer::roles("Each is a metric", &share_names, Role::Score);
                (Role::RunScore, question, vec![as_runs(&share_names), as_metrics])
            } else {
                let question = format!("No column is named like a score, so the scores are taken from {list}.");
                (Role::Score, question, vec![as_scores(&share_names), as_tags(&share_names)])
            };
            self.doubts.push(Doubt::passing(question, answers));
            shares.iter().for_each(|&index| self.roles[index] = Some(role));
            for &name in &other_names {
                let question = format!("The column {name} is read as a tag, and could hold scores.");
                let answers = vec![Answer::roles("It holds scores", &[name], role), as_tags(&[name])];
                self.doubts.push(Doubt::passing(question, answers));
            }
        } else if !others.is_empty() {
            let each = other_names
                .iter()
                .take(6)
                .map(|&name| Answer::roles(&format!("{name} is the score"), &[name], Role::Score));
            let wide = could_be_wide(others.len()).then(|| as_runs(&other_names));
            let answers = wide.into_iter().chain(each).chain([as_tags(&other_names)]).collect();
            let question =
                format!("No column is named like a score. {} could be scores or tags.", other_names.join(", "));
            self.doubts.push(Doubt::blocking(question, answers));
        }
    }
}
