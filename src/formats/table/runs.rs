//! Names the runs and benchmarks that tables leave unnamed, after their sheets, files and folders.

use itertools::Itertools;

use super::doubt::{Answer, Doubt, option};
use super::parts::Part;
use super::reading::Table;
use super::roles::{self, Role};
use super::text::Layout;
use crate::files::file_name;
use crate::formats::{ReadOptions, naming};
use crate::run::{About, Metric, Run};

/// The benchmark of all runs whose tables do not tell theirs.
const UNNAMED_BENCHMARK: &str = "table";

impl Table {
    /// The sheet, where a workbook has several tables, or else the file.
    fn title(&self) -> &str {
        if self.has_siblings { &self.sheet.name } else { self.file.stem() }
    }

    fn holder(&self) -> &str {
        if self.has_siblings { self.file.stem() } else { file_name(self.file.folder()) }
    }

    fn says_nothing(&self) -> bool {
        self.parts.iter().any(|part| part.run.is_empty() && part.benchmark.is_empty())
    }
}

pub fn name_parts(tables: &mut [Table], options: &ReadOptions) {
    // `gpt2/gsm8k.csv` and `gsm8k/gpt2.csv` look alike, and taking one for the other would compare benchmarks.
    let silent = || tables.iter().filter(|table| table.says_nothing());
    let titles_recur = !silent().map(Table::title).all_unique();
    let is_grid = titles_recur && !silent().map(Table::title).all_equal();
    let file_names = options.get(option::FILE_NAMES).map(String::as_str);
    let in_tables = tables.iter().flat_map(|table| table.parts.iter().map(|part| part.run.clone()).unique()).counts();

    for table in tables {
        let (title, holder) = (table.title().to_owned(), table.holder().to_owned());
        let runs = table.parts.iter().map(|part| &part.run).unique().collect_vec();
        // Files that each hold the same several runs are those runs' benchmarks.
        let is_benchmark = runs.len() > 1 && runs.iter().any(|&run| in_tables[run] > 1);
        let (run, benchmark) = match (table.says_nothing(), file_names) {
            (true, Some("benchmark")) => (&*holder, &*title),
            (true, Some(_)) if !holder.is_empty() => (&*title, &*holder),
            (true, _) if is_grid => {
                let answer = |label: &str, role| Answer::new(label, option::FILE_NAMES.to_owned(), role);
                let answers = vec![answer("Names are runs", "run"), answer("Names are benchmarks", "benchmark")];
                let question =
                    "The same names of files or sheets come up in several places. They could be runs or benchmarks.";
                table.mapping.doubts.push(Doubt::blocking(question.to_owned(), answers));
                continue;
            }
            (true, _) if titles_recur && !holder.is_empty() => (&*holder, UNNAMED_BENCHMARK),
            _ => (&*title, if is_benchmark { &*title } else { UNNAMED_BENCHMARK }),
        };
        for part in &mut table.parts {
            for (name, default) in [(&mut part.run, run), (&mut part.benchmark, benchmark)] {
                if name.is_empty() {
                    default.clone_into(name);
                }
            }
        }
    }
}

/// Each part is let go as soon as its run is made.
pub fn runs(table: &mut Table) -> Vec<Run> {
    let columns = &table.mapping.columns;
    let layout = Layout::of(&table.sheet, columns).encoded();
    let doubts = table.mapping.doubts.iter().map(Doubt::message);
    let warnings = table.warnings.iter().cloned().chain(doubts).collect_vec();
    let chosen = columns.iter().filter(|column| column.chosen && column.role == Role::Score);
    let chosen = chosen.map(|column| roles::metric_name(&column.name)).collect_vec();
    let preference = |metric: &&String| {
        let usual = roles::usual(metric).filter(|&(role, _)| role == Role::Score);
        (!chosen.contains(metric), usual.map_or(usize::MAX, |(_, rank)| rank))
    };
    let run = |Part { run, benchmark, rows, .. }| {
        let metric = |name: &String| Metric { higher_is_better: !roles::lower_is_better(name), ..Metric::mean(name) };
        let mut about = About {
            path: table.file.path.clone(),
            system: if table.has_siblings { format!("{} · {run}", table.sheet.name) } else { run.clone() },
            benchmark,
            metrics: rows.scores.keys().sorted_by_key(preference).map(metric).collect(),
            warnings: warnings.clone(),
            layout: layout.clone(),
            ..About::default()
        };
        // A name may hold slashes of its own; only a local path is cut.
        if run.starts_with(['/', '.', '~']) || run.contains('\\') {
            naming::set_model(&mut about, &run);
        } else {
            about.name = Some(run);
        }
        Run::new(about, &rows)
    };
    std::mem::take(&mut table.parts).into_iter().map(run).collect()
}
