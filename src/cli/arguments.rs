//! The options, and the address that the page would have for them.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

use super::languages::Languages;
use crate::analysis::examples::Draw;
use crate::analysis::gate::FailOn;
use crate::formats::table::{Role, column_key, option};
use crate::report::address::{Address, Link};
use crate::report::choices::{RESAMPLES, key};

/// Compare LLM evaluation runs: groups, paired verdicts, calibration and curves.
#[derive(Parser)]
#[command(name = "abreast", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the report. Exits 0 if any run was read, else 2
    Report {
        #[command(flatten)]
        inputs: Inputs,
        #[arg(long, value_enum, default_value_t = Format::Text)]
        format: Format,
        /// Also write comparison.parquet, examples.parquet, examples.md, pairing.parquet and pairing.json here
        #[arg(long, value_name = "DIR")]
        output: Option<PathBuf>,
    },
    /// Exit 0 only if every candidate is within the tolerance on each of the baseline's benchmarks; else 1, or 2 on bad input
    Gate {
        #[command(flatten)]
        inputs: Inputs,
        #[arg(long, value_enum, default_value_t = GateFormat::Markdown)]
        format: GateFormat,
        /// What fails besides a violated tolerance
        #[arg(long, value_enum, default_value_t = Strictness::Unknown)]
        fail_on: Strictness,
    },
    /// Save the report as one file, which the page and `report` open like any input
    Pack {
        #[command(flatten)]
        inputs: Inputs,
        #[arg(long, value_name = "FILE.abreast", value_parser = saved_report)]
        output: PathBuf,
        /// Include prompts, outputs, transcripts and other text
        #[arg(long)]
        with_text: bool,
    },
    /// Put a saved report into the single-file page, as one HTML file that opens with no network
    Embed {
        #[arg(value_name = "FILE.abreast", value_parser = saved_report)]
        report: PathBuf,
        /// The abreast.html of a release
        #[arg(long, value_name = "FILE")]
        page: PathBuf,
        #[arg(long, value_name = "FILE.html")]
        output: PathBuf,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    Json,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum GateFormat {
    Text,
    Markdown,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Strictness {
    /// Any tolerance that is not met
    Unknown,
    /// Only a verdict of worse, for suites too small to rule a drop out. Under 10 items there is no verdict, and any drop passes
    Worse,
}

impl From<Strictness> for FailOn {
    fn from(strictness: Strictness) -> Self {
        match strictness {
            Strictness::Unknown => Self::Unknown,
            Strictness::Worse => Self::Worse,
        }
    }
}

#[derive(Args)]
pub struct Inputs {
    /// Folders, files or archives of runs
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Report on this benchmark only
    #[arg(long, value_name = "NAME")]
    benchmark: Option<String>,
    /// The metric for scores and verdicts [default: the producer's primary one]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// The run to compare against: its name, its file or folder, or a unique part of its name
    #[arg(long, visible_alias = "reference", value_name = "TEXT")]
    pub baseline: Option<String>,
    /// Compare only this run with the baseline
    #[arg(long, value_name = "TEXT")]
    candidate: Option<String>,
    /// Compare the groups of a benchmark on the items that they share, and different producers' runs on shared ids
    #[arg(long)]
    compare_shared: bool,
    /// The tolerable drop, in the metric's own units: 0.02 is 2 points [default: 2% of its range]
    #[arg(long, value_parser = margin)]
    margin: Option<f64>,
    /// Resample items in clusters by this tag, or singly with `item`
    #[arg(long, value_name = "TAG")]
    cluster: Option<String>,
    /// Leave out errored trials and unpaired items, or score them as the worst value [default: a verdict must hold both ways]
    #[arg(long, value_parser = ["drop", "worst"])]
    errors: Option<String>,
    /// Keep only the items with this value of a tag. May be repeated
    #[arg(long, value_name = "TAG=VALUE", value_parser = assignment)]
    filter: Vec<(String, String)>,
    /// A JSON file of US dollars for a million tokens, flat or by model. It overrules any prices.json among the runs
    #[arg(long, value_name = "FILE")]
    pub prices: Option<PathBuf>,
    /// Give a table's column a role, such as run, item, score or ignore. May be repeated
    #[arg(long, value_name = "ROLE=NAME", value_parser = |text: &str| about_column(text, &Role::all().map(Role::key).collect::<Vec<_>>()))]
    column: Vec<(String, String)>,
    /// The decimal mark of a table's column: point=NAME or comma=NAME
    #[arg(long, value_name = "MARK=NAME", value_parser = |text: &str| about_column(text, &["point", "comma"]))]
    decimal: Vec<(String, String)>,
    /// Whether a table's column is in percent: percent=NAME or plain=NAME
    #[arg(long, value_name = "UNIT=NAME", value_parser = |text: &str| about_column(text, &["percent", "plain"]))]
    unit: Vec<(String, String)>,
    /// Which end of a table's metric is better: lower=NAME or higher=NAME [default: told from the name]
    #[arg(long, value_name = "END=NAME", value_parser = |text: &str| about_column(text, &["lower", "higher"]))]
    better: Vec<(String, String)>,
    /// What the names of table files stand for, where that is not evident
    #[arg(long, value_parser = ["run", "benchmark"])]
    file_names: Option<String>,
    /// Read this table although it lies in a harness's folder: its path as the report gives paths. May be repeated
    #[arg(long, value_name = "PATH")]
    table: Vec<String>,
    /// Average depth curves over all rows instead of gold choices
    #[arg(long)]
    all_rows: bool,
    #[arg(long)]
    seed: Option<u64>,
    #[arg(long, value_parser = value_parser!(u32).range(i64::from(*RESAMPLES.start())..=i64::from(*RESAMPLES.end())))]
    resamples: Option<u32>,
    /// How many files to read at once [default: one for each core]
    #[arg(long, value_parser = value_parser!(u8).range(1..))]
    pub threads: Option<u8>,
    /// How many examples to draw from each bucket [default: 3]
    #[arg(long, value_name = "COUNT", value_parser = value_parser!(u8).range(0..=Draw::LARGEST as i64))]
    examples_per_category: Option<u8>,
    #[command(flatten)]
    pub languages: Languages,
}

fn saved_report(path: &str) -> Result<PathBuf, String> {
    if path.to_lowercase().ends_with(".abreast") {
        Ok(path.into())
    } else {
        Err("the name must end in .abreast".to_owned())
    }
}

fn margin(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|margin: &f64| margin.is_finite() && *margin >= 0.0)
        .ok_or("give a number of at least 0, such as 0.02".to_owned())
}

fn assignment(text: &str) -> Result<(String, String), String> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("it has no =".to_owned())
}

fn about_column(text: &str, known: &[&str]) -> Result<(String, String), String> {
    let (what, column) = assignment(&text.to_lowercase())?;
    known.contains(&what.as_str()).then_some((what, column)).ok_or(format!("start it with one of {}", known.join(", ")))
}

impl Inputs {
    fn table_options(&self) -> impl Iterator<Item = (String, String)> {
        let lists = [
            (option::COLUMN, &self.column),
            (option::DECIMAL, &self.decimal),
            (option::UNIT, &self.unit),
            (option::BETTER, &self.better),
        ];
        let by_column = lists.into_iter().flat_map(|(prefix, list)| {
            list.iter().map(move |(value, column)| (column_key(prefix, column), value.clone()))
        });
        let file_names = self.file_names.clone().map(|value| (option::FILE_NAMES.to_owned(), value));
        let included = self.table.iter().map(|path| (format!("{}{path}", option::INCLUDE), "1".to_owned()));
        by_column.chain(file_names).chain(included).map(|(option, value)| (format!("{}{option}", key::READ), value))
    }

    /// With the files that options name.
    pub fn all_paths(&self) -> Vec<PathBuf> {
        self.paths.iter().chain(&self.languages.pair_mapping).cloned().collect()
    }

    /// With the price list too, which is read in a way of its own.
    pub fn all_read(&self) -> Vec<PathBuf> {
        self.all_paths().into_iter().chain(self.prices.clone()).collect()
    }

    pub fn address(&self) -> Address {
        let given = [
            (key::BENCHMARK, self.benchmark.clone()),
            (key::METRIC, self.metric.clone()),
            (key::BASELINE, self.baseline.clone()),
            (key::CANDIDATE, self.candidate.clone()),
            (key::ALL_SHARED, self.compare_shared.then(|| "1".to_owned())),
            (key::MARGIN, self.margin.map(|margin| margin.to_string())),
            (key::CLUSTER, self.cluster.clone()),
            (key::ERRORS, self.errors.clone()),
            (key::AVERAGING, self.all_rows.then(|| "all".to_owned())),
            (key::EXAMPLES, self.examples_per_category.map(|count| count.to_string())),
            (key::SEED, self.seed.map(|seed| seed.to_string())),
            (key::RESAMPLES, self.resamples.map(|count| count.to_string())),
        ];
        let given = given.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        let given = given.chain(self.table_options());
        let filters =
            self.filter.iter().map(|(tag, value)| (format!("{}{}{tag}", key::FILTER, key::TAG), value.clone()));
        Address::default()
            .follow(&given.chain(filters).fold(Link::default(), |link, (key, value)| link.set(key, value)))
    }
}
