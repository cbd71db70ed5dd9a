//! The options for comparing languages.

use std::path::PathBuf;

use clap::Args;

use super::disk::cannot_read;
use crate::engine::Engine;
use crate::files::file_name;
use crate::report::address::{Address, Link};
use crate::report::choices::key;
use crate::run::mapping::{self, Mapping};

#[derive(Args)]
pub struct Languages {
    /// Compare each model with itself across these tasks. The first is the baseline
    #[arg(long, value_name = "LABEL=TASK,...")]
    multilingual: Option<String>,
    /// The documents' field to pair on, or `position` [default: a field that identifies them, else position]
    #[arg(long, value_name = "FIELD")]
    pair_on: Option<String>,
    /// Never pair by position
    #[arg(long)]
    pair_strict: bool,
    /// A CSV or JSON Lines file that says which documents are one question
    #[arg(long, value_name = "FILE", requires = "multilingual", conflicts_with = "pair_on")]
    pub pair_mapping: Option<PathBuf>,
    /// Pair the items even if under 90% of their answer keys agree
    #[arg(long)]
    assume_aligned: bool,
}

impl Languages {
    pub fn add_to(&self, address: &Address) -> Result<Address, String> {
        let mapping = self.pair_mapping.as_ref().map(|path| {
            let bytes = std::fs::File::open(path).and_then(|mut file| mapping::sha256(&mut file));
            bytes.map_err(|error| cannot_read(path, &error))
        });
        let given = [
            (key::LANGUAGES, self.multilingual.clone()),
            (key::PAIR_ON, self.pair_on.clone()),
            (key::PAIR_STRICT, self.pair_strict.then(|| "1".to_owned())),
            (key::PAIR_MAPPING, mapping.transpose()?.map(|hash| mapping::id(&hash).to_owned())),
            (key::ASSUME_ALIGNED, self.assume_aligned.then(|| "1".to_owned())),
        ];
        let given = given.into_iter().filter_map(|(key, value)| Some((key, value?)));
        Ok(address.follow(&given.fold(Link::default(), |link, (key, value)| link.set(key, value))))
    }

    /// Fails with what is wrong with the mapping that was given, if it could not be read.
    pub fn check(&self, engine: &mut Engine, address: &Address) -> Result<(), String> {
        let Some(path) = &self.pair_mapping else { return Ok(()) };
        let files = engine.inputs(address).files;
        if files.attached::<Mapping>().any(|mapping| Some(mapping.id()) == address.get(key::PAIR_MAPPING)) {
            return Ok(());
        }
        let name = path.file_name().unwrap_or_default();
        let problem = files.problems.iter().find(|problem| name == file_name(&problem.path));
        let expected =
            "A mapping is a .csv or .jsonl file with the columns language, task_name, doc_id and canonical_doc_id.";
        Err(format!(
            "{}: {} {expected}",
            path.display(),
            problem.map_or("It is no mapping.", |problem| &problem.message)
        ))
    }
}
