//! The files of `evalmetry report`, with its columns and types, so that notebooks written for them keep working.

use std::collections::BTreeMap;

use itertools::Itertools;
use parquet::errors::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::parquet::Values::{Flag, Number, Text, Whole};
use super::parquet::parquet;
use crate::analysis::Study;
use crate::analysis::depth::{Averaging, CurvePoint, curves};
use crate::analysis::examples::{Answer, Example, sample};
use crate::analysis::sets::Set;
use crate::files::file_name;
use crate::groups::alignment::THRESHOLD;
use crate::groups::languages::{Document, Language, Translations, task_and_number};
use crate::report::choices::{self, Roles, key};
use crate::report::document::markdown;
use crate::report::json::mask;
use crate::run::layers::Signal;
use crate::run::{Run, Setting};
use crate::views::{self, Inputs};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Output {
    Comparison,
    Examples,
    ExamplesText,
    Pairing,
    PairingSummary,
}

impl Output {
    pub const ALL: [Self; 5] =
        [Self::Comparison, Self::Examples, Self::ExamplesText, Self::Pairing, Self::PairingSummary];

    pub fn name(self) -> &'static str {
        match self {
            Self::Comparison => "comparison.parquet",
            Self::Examples => "examples.parquet",
            Self::ExamplesText => "examples.md",
            Self::Pairing => "pairing.parquet",
            Self::PairingSummary => "pairing.json",
        }
    }

    pub fn mime(self) -> &'static str {
        match self {
            Self::ExamplesText => "text/markdown",
            Self::PairingSummary => "application/json",
            Self::Comparison | Self::Examples | Self::Pairing => "application/vnd.apache.parquet",
        }
    }

    pub fn bytes(self, inputs: Inputs) -> Vec<u8> {
        let studies = inputs.studies.on(inputs.address.get(key::BENCHMARK)).collect_vec();
        let members = studies.iter().flat_map(|&study| study.members().map(move |member| Member { study, member }));
        let written = match self {
            Self::Comparison => comparison(members),
            Self::Examples => examples(inputs, &studies),
            Self::ExamplesText => Ok(markdown(&views::examples::document(inputs)).into_bytes()),
            Self::Pairing => pairing(members),
            Self::PairingSummary => {
                let groups =
                    studies.iter().filter_map(|study| Some(summary(study, study.group.translations.as_ref()?)));
                let mut all = json!({ "pairing_schema": 1, "groups": groups.collect_vec() });
                mask(&mut all);
                Ok(format!("{all:#}\n").into_bytes())
            }
        };
        written.expect("a fixed schema is written to memory, whatever the runs hold")
    }
}

#[derive(Clone, Copy)]
struct Member<'a> {
    study: &'a Study,
    member: usize,
}

impl<'a> Member<'a> {
    fn run(self) -> &'a Run {
        self.study.group.run(self.member)
    }

    fn translations(self) -> Option<&'a Translations> {
        self.study.group.translations.as_ref()
    }

    fn language(self) -> Option<&'a str> {
        Some(&self.translations()?.languages[self.member].label)
    }

    fn axis(self) -> Option<&'a str> {
        Some(if self.translations().is_some() { "language" } else { "model" })
    }

    fn model(self) -> Option<&'a str> {
        self.run().about.model.as_deref()
    }

    /// The model's id, unless that would give two runs one series.
    fn series(self) -> Option<&'a str> {
        let namesakes =
            self.study.group.members.iter().filter(|entry| entry.run.about.model.as_deref() == self.model());
        self.model().filter(|_| namesakes.count() == 1).or(Some(self.study.name(self.member)))
    }

    fn blocks(self) -> Option<i64> {
        Some(self.run().layers.as_ref()?.blocks as i64)
    }

    fn shots(self) -> Option<i64> {
        self.run().about.protocol.iter().find(|setting| setting.name == Setting::SHOTS)?.value.parse().ok()
    }
}

struct CurveRow<'a> {
    of: Member<'a>,
    signal: Signal,
    all_rows: CurvePoint,
    gold: Option<CurvePoint>,
}

fn comparison<'a>(members: impl Iterator<Item = Member<'a>>) -> Result<Vec<u8>> {
    let mut rows = Vec::new();
    for of in members {
        let ours = curves(of.study, of.member, Averaging::GoldByItem);
        for curve in curves(of.study, of.member, Averaging::AllRows).iter() {
            let gold = ours.iter().find(|own| own.signal == curve.signal && own.averaging == Averaging::GoldByItem);
            rows.extend(curve.points.iter().map(|point| {
                let gold = gold.and_then(|gold| gold.points.iter().find(|own| own.index == point.index)).cloned();
                CurveRow { of, signal: curve.signal, all_rows: point.clone(), gold }
            }));
        }
    }
    let domain = |signal| match signal {
        Signal::Cos => "pair",
        Signal::ValueNorm => "block",
        Signal::LensProb | Signal::TargetPercentile | Signal::TargetRank => "residual",
    };
    parquet::<CurveRow>(
        &rows,
        &[
            ("group", Text(&|row| Some(&row.of.study.group.label))),
            ("axis", Text(&|row| row.of.axis())),
            ("series", Text(&|row| row.of.series())),
            ("run_path", Text(&|row| Some(&row.of.run().about.path))),
            ("run_name", Text(&|row| Some(file_name(&row.of.run().about.path)))),
            ("model_id", Text(&|row| row.of.model())),
            ("language", Text(&|row| row.of.language())),
            ("task", Text(&|row| Some(&row.of.run().about.benchmark))),
            ("vocab_size", Whole(&|row| Some(row.of.run().layers.as_ref()?.vocabulary? as i64))),
            ("n_blocks", Whole(&|row| row.of.blocks())),
            ("signal", Text(&|row| Some(row.signal.name()))),
            ("layer_domain", Text(&|row| Some(domain(row.signal)))),
            ("layer_index", Whole(&|row| Some(row.all_rows.index as i64))),
            ("relative_depth", Number(&|row| Some(row.all_rows.depth))),
            ("value", Number(&|row| Some(row.all_rows.value))),
            ("n_rows", Whole(&|row| Some(row.all_rows.rows as i64))),
            ("comparable_across_vocab", Flag(&|row| Some(!row.signal.depends_on_vocabulary()))),
            ("gold_value", Number(&|row| Some(row.gold.as_ref()?.value))),
            ("gold_low", Number(&|row| Some(row.gold.as_ref()?.band?.0))),
            ("gold_high", Number(&|row| Some(row.gold.as_ref()?.band?.1))),
            ("gold_items", Whole(&|row| Some(row.gold.as_ref()?.items as i64))),
        ],
    )
}

struct ExampleRow<'a> {
    of: Member<'a>,
    example: &'a Example,
    answer: &'a Answer,
    is_reference: bool,
}

impl ExampleRow<'_> {
    fn document(&self) -> Option<(&str, &str)> {
        Some(task_and_number(self.of.run(), self.of.study.group.place(self.of.member, self.example.item)?))
    }
}

fn examples(inputs: Inputs, studies: &[&Study]) -> Result<Vec<u8>> {
    let (roles, draw) = (Roles::of(inputs.address), choices::draw(inputs.address));
    let references = studies.iter().map(|&study| (study, roles.cast(study).baseline));
    let samples = references.map(|(study, reference)| (study, reference, sample(study, reference, draw))).collect_vec();
    let mut rows = Vec::new();
    for &(study, reference, ref examples) in &samples {
        for example in examples.iter() {
            rows.extend(example.answers.iter().map(|answer| {
                let of = Member { study, member: answer.member };
                ExampleRow { of, example, answer, is_reference: answer.member == reference }
            }));
        }
    }
    parquet::<ExampleRow>(
        &rows,
        &[
            ("group", Text(&|row| Some(&row.of.study.group.label))),
            ("axis", Text(&|row| row.of.axis())),
            ("category", Text(&|row| Some(row.example.bucket.key()))),
            ("document", Text(&|row| Some(row.of.study.group.key(row.example.item)))),
            ("task_name", Text(&|row| Some(row.document()?.0))),
            ("doc_id", Whole(&|row| row.document()?.1.parse().ok())),
            ("series", Text(&|row| row.of.series())),
            ("run_task", Text(&|row| Some(row.document()?.0))),
            ("model", Text(&|row| row.of.model())),
            ("language", Text(&|row| row.of.language())),
            ("is_reference", Flag(&|row| Some(row.is_reference))),
            ("is_correct", Flag(&|row| Some(row.answer.right))),
            ("predicted", Text(&|row| Some(&row.answer.predicted))),
            ("target", Text(&|row| Some(&row.answer.text.target))),
            ("settle_depth", Number(&|row| row.answer.settle_depth)),
            ("n_blocks", Whole(&|row| row.of.blocks())),
            ("run_path", Text(&|row| Some(&row.of.run().about.path))),
        ],
    )
}

struct PairingRow<'a> {
    of: Member<'a>,
    translations: &'a Translations,
    place: usize,
    document: &'a Document,
}

fn pairing<'a>(members: impl Iterator<Item = Member<'a>>) -> Result<Vec<u8>> {
    let members = members.filter_map(|of| Some((of, of.translations()?)));
    let rows = members.flat_map(|(of, translations)| {
        let documents = translations.documents[of.member].iter().enumerate();
        documents.map(move |(place, document)| PairingRow { of, translations, place, document })
    });
    parquet::<PairingRow>(
        &rows.collect_vec(),
        &[
            ("group", Text(&|row| Some(&row.of.study.group.label))),
            ("model", Text(&|row| row.of.model())),
            ("num_fewshot", Whole(&|row| row.of.shots())),
            ("series", Text(&|row| row.of.series())),
            ("language", Text(&|row| row.of.language())),
            ("run_path", Text(&|row| Some(&row.of.run().about.path))),
            ("task_name", Text(&|row| Some(task_and_number(row.of.run(), row.place).0))),
            ("doc_id", Whole(&|row| task_and_number(row.of.run(), row.place).1.parse().ok())),
            ("pairing_source", Text(&|row| Some(row.translations.source.name()))),
            ("pairing_field", Text(&|row| row.translations.source.field())),
            ("mapping_sha256", Text(&|row| Some(&row.translations.source.mapping()?.sha256))),
            ("canonical_doc_id", Text(&|row| row.document.key.as_deref())),
            ("pairing_status", Text(&|row| Some(if row.document.excluded.is_some() { "excluded" } else { "paired" }))),
            ("exclusion_reason", Text(&|row| Some(Set::Excluded(row.document.excluded?).key()))),
            ("gold_evidence", Text(&|row| Some(row.document.gold.as_ref()?.kind))),
            ("gold_value", Text(&|row| Some(&row.document.gold.as_ref()?.value))),
            ("answer_status", Text(&|row| Some(Set::Answers(row.of.study.group.answers(row.document.item)?).key()))),
        ],
    )
}

fn tally(names: impl Iterator<Item = &'static str>) -> BTreeMap<&'static str, usize> {
    names.counts().into_iter().collect()
}

fn summary(study: &Study, translations: &Translations) -> Value {
    let (first, alignment, source) = (Member { study, member: 0 }, translations.alignment, &translations.source);
    let coverage = translations.documents.iter().enumerate().map(|(member, documents)| {
        let reasons = || documents.iter().filter_map(|document| Some(Set::Excluded(document.excluded?).key()));
        let covered = json!({
            "run_path": study.group.run(member).about.path,
            "task": translations.languages[member].task,
            "documents": documents.len(),
            "paired": documents.len() - reasons().count(),
            "excluded": tally(reasons()),
        });
        (study.name(member), covered)
    });
    let mapping = source.mapping().map(|mapping| {
        json!({
            "path": mapping.path,
            "sha256": mapping.sha256,
            "rows": mapping.rows,
            "rows_outside_group": mapping.rows_outside,
            "applied_to": mapping.without_document.iter().map(|(label, _)| label).collect_vec(),
            "keys_without_document": Value::from_iter(mapping.without_document.iter().cloned()),
            "duplicate_keys": mapping.duplicates,
            "scope": "Rows whose language is a declared label or task, matched by task_name and doc_id.",
        })
    });
    let kinds = translations.documents.iter().flatten().filter_map(|document| Some(document.gold.as_ref()?.kind));
    json!({
        "group": study.group.label,
        "model": first.model(),
        "num_fewshot": first.shots(),
        "datasets": translations.declaration.languages.iter().map(|language| Language::spell([language])).collect_vec(),
        "source": source.name(),
        "field": source.field(),
        "strict": translations.declaration.strict,
        "note": translations.method(),
        "mapping": mapping,
        "paired_documents": translations.matched(),
        "coverage": Value::from_iter(coverage),
        "alignment": {
            "shared": alignment.agree + alignment.disagree + alignment.unverifiable,
            "agree": alignment.agree,
            "disagree": alignment.disagree,
            "unverifiable": alignment.unverifiable,
            "rate": alignment.rate().unwrap_or(0.0),
            "aligned": alignment.is_aligned(),
            "source": if alignment.asserted { "asserted" } else { "evidence" },
            "threshold": THRESHOLD,
            "evidence_kinds": tally(kinds),
            "note": translations.finding(),
        },
        "statement": views::pairing::LIMITS_OF_TRANSLATIONS,
    })
}
