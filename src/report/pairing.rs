//! The `pairing` and `buckets` of a group in the JSON report.

use indexmap::IndexMap;
use serde::Serialize;

use crate::analysis::Study;
use crate::analysis::examples::{Bucket, pools};
use crate::groups::Group;

#[derive(Serialize)]
pub struct Pairing {
    source: &'static str,
    field: Option<String>,
    mapping_sha256: Option<String>,
    /// In every run, whether or not the answer keys then refuse them.
    paired: usize,
    /// Only languages are tested for it.
    alignment: Option<Alignment>,
}

#[derive(Serialize)]
struct Alignment {
    agree: usize,
    disagree: usize,
    unverifiable: usize,
    aligned: bool,
    asserted: bool,
}

impl Pairing {
    pub fn of(group: &Group) -> Self {
        let Some(translations) = &group.translations else {
            let paired = group.evidence.in_all;
            return Self { source: "id", field: None, mapping_sha256: None, paired, alignment: None };
        };
        let (source, found) = (&translations.source, translations.alignment);
        Self {
            source: source.name(),
            field: source.field().map(str::to_owned),
            mapping_sha256: source.mapping().map(|mapping| mapping.sha256.clone()),
            paired: translations.matched(),
            alignment: Some(Alignment {
                agree: found.agree,
                disagree: found.disagree,
                unverifiable: found.unverifiable,
                aligned: found.is_aligned(),
                asserted: found.asserted,
            }),
        }
    }
}

pub type Buckets = IndexMap<&'static str, usize>;

pub fn buckets(study: &Study, reference: usize) -> Option<Buckets> {
    let pools = pools(study, reference);
    Some(Bucket::ALL.iter().zip(Option::as_ref(&pools)?).map(|(bucket, pool)| (bucket.key(), pool.len())).collect())
}
