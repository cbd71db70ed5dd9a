//! Names the runs and benchmarks that tables leave unnamed, after their sheets, files and folders.

use std::collections::HashSet;

use itertools::Itertools;

use super::doubt::{Answer, Doubt, option};
use super::parts::Part;
use super::reading::Table;
use crate::files::file_name;
use crate::formats::ReadOptions;

/// The benchmark of all runs whose tables do not tell theirs.
const UNNAMED_BENCHMARK: &str = "table";
/// Words that make a file a version of its runs, as `v2` does.
const VERSIONS: [&str; 9] = ["before", "after", "old", "new", "base", "baseline", "cand", "candidate", "rerun"];

impl Table {
    /// The sheet, where a workbook has several tables, or else the file.
    pub fn title(&self) -> &str {
        if self.has_siblings { &self.sheet.name } else { self.file.stem() }
    }

    fn holder(&self) -> &str {
        if self.has_siblings { self.file.stem() } else { file_name(self.file.folder()) }
    }

    fn says_nothing(&self) -> bool {
        self.parts.iter().any(|part| part.run.is_empty() && part.benchmark.is_empty())
    }

    fn names_only_runs(&self) -> bool {
        !self.says_nothing() && self.parts.iter().any(|part| part.benchmark.is_empty())
    }

    /// The title without the name of its only run: `mmlu` for `gpt2_mmlu.csv`.
    fn subject(&self) -> &str {
        let (title, parts) = (self.title(), |letter: char| !letter.is_alphanumeric());
        let [Part { run, .. }] = &self.parts[..] else { return title };
        let after = title.strip_prefix(file_name(run)).filter(|rest| rest.is_empty() || rest.starts_with(parts));
        let before = title.strip_suffix(file_name(run)).filter(|rest| rest.ends_with(parts));
        after.or(before).map_or(title, |rest| rest.trim_matches(parts))
    }

    fn is_version(&self) -> bool {
        let subject = self.subject().to_lowercase();
        let is_numbered = |word: &str| word.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
        let mut words = subject.split(|letter: char| !letter.is_alphanumeric());
        subject.is_empty() || words.any(|word| VERSIONS.contains(&word) || is_numbered(word))
    }

    fn items(&self) -> HashSet<(&str, u64)> {
        let rows = self.parts.iter().take(1).map(|part| &part.rows);
        rows.flat_map(|rows| (0..rows.len()).map(move |row| (rows.key(row), rows.content(row)))).collect()
    }

    fn ask_about_names(&mut self, question: &str) {
        let answer = |label: &str, role| Answer::new(label, option::FILE_NAMES.to_owned(), role);
        let answers = vec![answer("Names are runs", "run"), answer("Names are benchmarks", "benchmark")];
        self.mapping.doubts.push(Doubt::blocking(question.to_owned(), answers));
    }

    fn fill_in(&mut self, run: &str, benchmark: &str) {
        let benchmark = if benchmark.is_empty() { UNNAMED_BENCHMARK } else { benchmark };
        for part in &mut self.parts {
            for (name, default) in [(&mut part.run, run), (&mut part.benchmark, benchmark)] {
                if name.is_empty() {
                    default.clone_into(name);
                }
            }
        }
    }
}

pub fn name_parts(tables: &mut [Table], options: &ReadOptions) {
    let file_names = options.get(option::FILE_NAMES).map(String::as_str);
    name_benchmarks(tables.iter_mut().filter(|table| table.names_only_runs()).collect(), file_names);

    // `gpt2/gsm8k.csv` and `gsm8k/gpt2.csv` look alike, and taking one for the other would compare benchmarks.
    let silent = || tables.iter().filter(|table| table.says_nothing());
    let titles_recur = !silent().map(Table::title).all_unique();
    let is_grid = titles_recur && !silent().map(Table::title).all_equal();
    for table in tables {
        let (title, holder) = (table.title().to_owned(), table.holder().to_owned());
        match (table.says_nothing(), file_names) {
            (true, Some("benchmark")) => table.fill_in(&holder, &title),
            (true, Some(_)) if !holder.is_empty() => table.fill_in(&title, &holder),
            (true, _) if is_grid => table.ask_about_names(
                "The same names of files or sheets come up in several places. They could be runs or benchmarks.",
            ),
            (true, _) if titles_recur && !holder.is_empty() => table.fill_in(&holder, ""),
            _ => table.fill_in(&title, ""),
        }
    }
}

/// For tables that name their runs. A run in `x.csv` and `y.csv` is on two benchmarks, or was run twice.
fn name_benchmarks(mut tables: Vec<&mut Table>, file_names: Option<&str>) {
    let all = tables.iter().map(|table| &**table).collect_vec();
    let titles = all.iter().flat_map(|table| table.parts.iter().map(|part| (&part.run, table.title())));
    let titles = titles.unique().counts_by(|(run, _)| run);
    let recurring = all.iter().filter(|table| table.parts.iter().any(|part| titles[&part.run] > 1));
    let subjects: HashSet<String> = recurring.map(|table| table.subject().to_owned()).collect();
    let concerned = all.iter().copied().filter(|table| subjects.contains(table.subject())).collect_vec();
    let are_benchmarks = file_names.map(|names| names == "benchmark").or_else(|| evidently_benchmarks(&concerned));
    let by_folder = folders_are_benchmarks(&all, file_names.is_some());
    for table in &mut tables {
        let (subject, holder) = (table.subject().to_owned(), table.holder().to_owned());
        match (are_benchmarks, file_names.is_some() || subjects.contains(&subject)) {
            (Some(true), true) => table.fill_in("", &subject),
            (None, true) => table.ask_about_names(
                "The same run comes up in files or sheets of different names. They could be further runs or benchmarks.",
            ),
            _ if by_folder => table.fill_in("", &holder),
            _ => {}
        }
    }
}

/// `None` where neither the names nor the items tell.
fn evidently_benchmarks(tables: &[&Table]) -> Option<bool> {
    if tables.iter().all(|table| table.is_version()) {
        return Some(false);
    }
    let evident = if tables.iter().all(|table| table.parts.len() == 1) {
        // Different runs have a file of one name.
        let named = tables.iter().map(|table| (table.subject(), &table.parts[0].run));
        !named.filter(|(subject, _)| !subject.is_empty()).unique().map(|(subject, _)| subject).all_unique()
    } else {
        let items = tables.iter().unique_by(|table| table.subject()).map(|table| table.items()).collect_vec();
        let differ = |(a, b): (&HashSet<_>, &HashSet<_>)| a.intersection(b).count() * 2 < a.len().max(b.len());
        items.iter().tuple_windows().all(differ)
    };
    evident.then_some(true)
}

/// `mmlu/a.csv`, `mmlu/b.csv`, `gsm8k/a.csv` and `gsm8k/b.csv`, for the runs `a` and `b`. Copies do not count.
fn folders_are_benchmarks(tables: &[&Table], files_are_runs: bool) -> bool {
    let of_runs = tables.iter().filter(|table| files_are_runs || table.subject().is_empty());
    let namesakes = of_runs.into_group_map_by(|table| table.title()).into_values().filter(|tables| tables.len() > 1);
    namesakes.filter(|tables| !tables.iter().map(|table| table.parts[0].fingerprint()).all_equal()).count() > 1
}
