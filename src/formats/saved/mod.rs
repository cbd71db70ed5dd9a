//! abreast's own two formats, both ways: the saved report and the link. `share` decides what goes into them.

pub mod blocks;
mod columns;
mod description;
mod envelope;
mod layers;
mod symbols;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Context, Job, JobKind, Probe, Reader, Reading, Record, Survey, Urgency};
use crate::files::{Damage, File, Result, Source, join};
use crate::run::Run;
use crate::run::mapping::{Mapping, MappingRow};
use crate::run::prices::{PriceList, Rates};
use crate::run::text::TrialText;
use crate::stats::interval::METHOD_VERSION;
use columns::{Packer, StoredRows, Unpacker};
use description::StoredAbout;
pub use envelope::{LINK_EXTENSION, LONGEST_LINK, MAGIC, Medium};
use layers::{StoredCarried, StoredLayers};

/// All that a link or a saved report holds. Its paths are made up from the runs' names.
#[derive(Default)]
pub struct Contents {
    pub runs: Vec<Run>,
    /// The names of files that could not be read.
    pub damaged: Vec<String>,
    pub prices: Vec<PriceList>,
    pub mappings: Vec<Mapping>,
    pub view: SavedView,
}

/// The address at which a report was saved.
#[derive(Clone, Default)]
pub struct SavedView(pub String);

/// Version 1. Like every type that it is made of, it never changes: a new layout is a new version beside it.
#[derive(Serialize, Deserialize)]
struct Stored {
    method: u32,
    view: String,
    runs: Vec<(StoredAbout, StoredRows, Option<StoredLayers>, StoredCarried)>,
    damaged: Vec<String>,
    prices: Vec<StoredPrices>,
    mappings: Vec<StoredMapping>,
}

#[derive(Serialize, Deserialize)]
struct StoredPrices {
    name: String,
    scope: Option<String>,
    rank: (bool, u32),
    entries: Vec<(String, std::result::Result<Rates, String>)>,
}

#[derive(Serialize, Deserialize)]
struct StoredMapping {
    name: String,
    sha256: String,
    /// Language, item, id, choice ids and answer id.
    rows: Vec<StoredMappingRow>,
}

type StoredMappingRow = (String, String, String, Vec<String>, Option<String>);

/// The bytes of a saved report, or the characters of a link's payload.
pub fn write(contents: &Contents, medium: Medium) -> Result<Vec<u8>> {
    let mut packer = Packer::default();
    let run = |run: &Run| {
        let layers = run.layers.as_ref().map(|layers| StoredLayers::of(layers, &mut packer));
        (StoredAbout::of(&run.about), packer.rows(&run.rows), layers, StoredCarried::of(run.about.carried.as_deref()))
    };
    let prices = |list: &PriceList| StoredPrices {
        name: list.path.clone(),
        scope: list.scope.clone(),
        rank: (list.rank.0, list.rank.1 as u32),
        entries: list.entries.clone(),
    };
    let mapping = |mapping: &Mapping| {
        let rows =
            mapping.rows.iter().cloned().map(|row| (row.language, row.item, row.id, row.choice_ids, row.answer_id));
        StoredMapping { name: mapping.path.clone(), sha256: mapping.sha256.clone(), rows: rows.collect() }
    };
    let stored = Stored {
        method: METHOD_VERSION,
        view: contents.view.0.clone(),
        runs: contents.runs.iter().map(run).collect(),
        damaged: contents.damaged.clone(),
        prices: contents.prices.iter().map(prices).collect(),
        mappings: contents.mappings.iter().map(mapping).collect(),
    };
    envelope::seal(&postcard::to_stdvec(&stored).map_err(|_| malformed())?, medium)
}

fn malformed() -> Damage {
    Damage::new("It is damaged: its parts do not fit together. Ask for it again.")
}

fn restore(body: &[u8], file: &File, context: &Context) -> Result<()> {
    let stored: Stored = postcard::from_bytes(body).map_err(|_| malformed())?;
    let mut unpacker = Unpacker::new(Medium::of(file).ok_or_else(malformed)?);
    let within = |name: &str| join(&file.path, name);
    let mut runs = Vec::new();
    for (about, rows, layers, carried) in stored.runs {
        let mut layers = layers.map(|layers| layers.restore(&mut unpacker)).transpose()?;
        let rows = unpacker.rows(&rows)?;
        let mut about = about.restore(rows.len())?;
        (about.path, about.carried) = (within(&about.path), Some(carried.restore()?.into()));
        if stored.method != METHOD_VERSION {
            let method = stored.method;
            about.warnings.push(format!("It was saved under method {method} and is recomputed by method {METHOD_VERSION}, so last digits may differ from its author's."));
        }
        let mut run = Run::new(about, &rows);
        if run.rows.len() != rows.len()
            || layers.as_ref().is_some_and(|layers| layers.rows().any(|rows| rows != run.items()))
        {
            return Err(malformed());
        }
        run.layers = layers.take();
        runs.push(run);
    }
    stored.damaged.iter().for_each(|name| context.problem(&within(name), "It was damaged when this report was made."));
    for list in stored.prices {
        let scope = Some(list.scope.map_or(file.path.clone(), |scope| within(&scope)));
        context.attach(PriceList {
            path: within(&list.name),
            scope,
            rank: (list.rank.0, list.rank.1 as usize),
            entries: list.entries,
        });
    }
    for mapping in stored.mappings {
        let rows = mapping.rows.into_iter().map(|(language, item, id, choice_ids, answer_id)| MappingRow {
            language,
            item,
            id,
            choice_ids,
            answer_id,
        });
        context.attach(Mapping { path: within(&mapping.name), sha256: mapping.sha256, rows: rows.collect() });
    }
    context.attach(SavedView(stored.view));
    context.publish(runs);
    Ok(())
}

pub struct Saved;

impl Reader for Saved {
    const NAME: &str = "saved reports";
    const JOBS: &[JobKind] = &[JobKind::of::<Open>()];
    type Found = ();

    fn recognise(_: &Probe) -> Option<Result<()>> {
        None
    }

    fn plan(_: Vec<(File, ())>, survey: &Survey) -> Vec<Reading> {
        let read = |file: File| {
            Reading::new([file.id], |context| async move {
                if let Err(damage) = context.order(&file, Open).await.and_then(|body| restore(&body, &file, &context)) {
                    context.problem(&file.path, damage);
                }
            })
        };
        survey.unclaimed().filter(|file| Medium::of(file).is_some()).cloned().map(read).collect()
    }

    /// Its runs keep their producer's name, and carry their text with them.
    fn describe(_: &Record, _: &mut TrialText) {}
}

#[derive(Serialize, Deserialize)]
struct Open;

impl Job for Open {
    type Output = ByteBuf;
    const URGENCY: Urgency = Urgency::Scores;

    fn run(self, source: &Source) -> Result<ByteBuf> {
        envelope::open(source).map(ByteBuf::from)
    }
}
