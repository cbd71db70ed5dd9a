//! `prices.json`: US dollars for a million tokens, as one flat entry or by name.

use itertools::Itertools;

use super::{JobKind, Probe, Reader, Reading, Record, Survey, simt};
use crate::files::json::Json;
use crate::files::{File, Result, file_name};
use crate::run::prices::{DEFAULT_ENTRY, PriceList, Rates};
use crate::run::text::TrialText;

/// A file in this folder is a price list whatever it is called. The command line puts `--prices` there.
pub const GIVEN: &str = "--prices";

/// Both spellings of each of the `Rates`.
const KEYS: [[&str; 2]; 4] =
    [["in", "input"], ["out", "output"], ["cache_write", "cacheWrite"], ["cache_read", "cacheRead"]];
const SHAPE: &str = r#"Write it like {"in": 3, "out": 15, "cache_write": 3.75, "cache_read": 0.3}, in US dollars for a million tokens."#;

type Entry = std::result::Result<Rates, String>;

pub struct Prices;

impl Reader for Prices {
    const NAME: &str = "prices.json";
    const JOBS: &[JobKind] = &[];
    const MAKES_RUNS: bool = false;
    type Found = Vec<(String, Entry)>;

    fn recognise(probe: &Probe) -> Option<Result<Self::Found>> {
        let file = probe.source.file;
        let name = file.name().to_ascii_lowercase();
        // `{"input": 120, "output": 30}` may as well be a count of tokens, so content alone is not enough.
        let shaped = || probe.fields.0.iter().any(|(key, value)| is_price(key) || is_entry(*value));
        let mine = name == "prices.json" || file_name(file.folder()) == GIVEN || (name.contains("pric") && shaped());
        mine.then(|| probe.text().map(|text| entries(&text)))
    }

    fn plan(found: Vec<(File, Self::Found)>, survey: &Survey) -> Vec<Reading> {
        let lists: Vec<_> = found.iter().map(|(file, _)| file.id).collect();
        let reading = |(file, entries): (File, Self::Found)| {
            let folder = simt::priced_folder(file.folder());
            let has_company = || survey.tree.under(folder).any(|other| !lists.contains(&other.id));
            let scope = (!folder.is_empty() && has_company()).then(|| folder.to_owned());
            // One that was given by itself overrules those found among the runs: the latest, else the nearest.
            let rank = if scope.is_none() { (true, file.id.0 as usize) } else { (false, file.folder().len()) };
            let variant = format!("{scope:?}");
            let list = PriceList { path: file.path, scope, rank, entries };
            let read = Reading::new([file.id], |context| async move {
                for fault in list.entries.iter().filter_map(|(_, entry)| entry.as_ref().err()) {
                    context.problem(&list.path, format!("{fault} The costs that depend on it are unknown."));
                }
                context.attach(list);
            });
            Reading { variant, ..read }
        };
        found.into_iter().map(reading).collect()
    }

    fn describe(_: &Record, _: &mut TrialText) {}
}

fn is_price(key: &str) -> bool {
    KEYS.as_flattened().contains(&key)
}

fn is_entry(value: Json) -> bool {
    value.fields().any(|(key, price)| is_price(&key) && price.number().is_some())
}

fn entries(text: &[u8]) -> Vec<(String, Entry)> {
    let for_all = |entry| vec![(DEFAULT_ENTRY.to_owned(), entry)];
    let list = match Json::parse(text) {
        Ok(list) => list,
        Err(damage) => return for_all(Err(damage.0)),
    };
    if list.fields().any(|(key, _)| is_price(&key)) {
        return for_all(entry(list, ""));
    }
    // Beside the entries there may be a comment or a date.
    let named = list.fields().filter(|(_, value)| !value.is_string()).collect_vec();
    if !named.iter().any(|(_, value)| value.is_object()) {
        return for_all(Err(format!("It holds no price. {SHAPE}")));
    }
    let counts = named.iter().map(|(name, _)| name).counts();
    let read = |(name, value): &(_, Json)| match counts[name] {
        1 => entry(*value, &format!(" of {name}")),
        _ => Err(format!("It has more than one entry for {name}. Keep one.")),
    };
    named.iter().map(|pair| (pair.0.to_string(), read(pair))).collect()
}

/// A kind of token that an entry does not mention is free.
fn entry(prices: Json, of: &str) -> Entry {
    let mut rates = [None; 4];
    for (key, price) in prices.fields() {
        let Some(kind) = KEYS.iter().position(|spellings| spellings.contains(&&*key)) else { continue };
        let Some(rate) = price.number().filter(|rate| rate.is_finite() && *rate >= 0.0) else {
            let written: String = String::from_utf8_lossy(price.raw()).chars().take(40).collect();
            return Err(format!(
                "The price \"{key}\"{of} is {written}, but must be a number of at least 0, without quotes."
            ));
        };
        if rates[kind].replace(rate).is_some_and(|earlier| earlier != rate) {
            return Err(format!("The price \"{key}\"{of} is given twice, with different values. Keep one."));
        }
    }
    // A misspelt name would otherwise make those tokens free.
    let stray = prices.fields().find(|(key, value)| !is_price(key) && value.number().is_some());
    match stray {
        Some((key, _)) if rates.contains(&None) => Err(format!("\"{key}\"{of} is no known price. {SHAPE}")),
        _ if rates == [None; 4] => Err(format!("The entry{of} holds no price. {SHAPE}")),
        _ => Ok(rates.map(|rate| rate.unwrap_or(0.0))),
    }
}
