//! What travels of a run's curves and calibration: all that the views need in a file, and summaries in a link.

use std::rc::Rc;

use itertools::Itertools;

use super::{Cleaner, masked_name};
use crate::analysis::calibration::{self, Channel};
use crate::analysis::depth::{self, Averaging};
use crate::analysis::{Study, steps};
use crate::files::Result;
use crate::formats::saved::Medium;
use crate::formats::saved::blocks::Writer;
use crate::groups::Entry;
use crate::run::carried::{self, CalibrationSummary, Carried, CurveSummary, PointSummary};
use crate::run::layers::Layers;
use crate::run::steps::{Detail, StepKind, StepRequest};

impl Cleaner<'_> {
    /// `study` is unfiltered. A file of steps that cannot be read costs only the views that rest on it.
    pub(super) fn layers(&self, study: &Study, member: usize, writer: &mut Writer) -> Result<Option<Layers>> {
        let run = study.group.run(member);
        let Some(own) = run.layers.as_ref().filter(|_| self.parts.curves) else { return Ok(None) };
        let mut layers = Layers { blocks: own.blocks, vocabulary: own.vocabulary, ..Layers::default() };
        if self.parts.medium == Medium::Link {
            return Ok(Some(layers));
        }
        let words = self.parts.text && steps::has_tokens(study, member);
        let detail = if words { Detail::Words } else { Detail::TokenIds };
        let (mut written, mut several_steps) = (Ok(()), false);
        let read =
            study.memo.steps.read(run, StepRequest { kind: StepKind::Lens, wanted: &|_| true, detail }, &mut |step| {
                several_steps |= step.number > 0;
                let settled = steps::settled_layer(step).filter(|_| !words);
                if (words || settled.is_some()) && written.is_ok() {
                    written = writer.step(&self.aliases.key(&run.about, run.key(step.item)), step, settled);
                }
            });
        written?;
        if several_steps && read.is_ok() {
            layers.digests.by_step = steps::by_step(study, member).cloned().into();
        }
        let kinds = [StepKind::Similarity, StepKind::Heads].into_iter().filter(|&kind| steps::has(study, member, kind));
        layers.digests.unfiltered =
            kinds.filter_map(|kind| Some((kind, steps::grid(study, member, kind).ok()?))).collect();
        let is_kept = |kind| {
            if kind == StepKind::Lens {
                read.is_ok()
            } else {
                layers.digests.unfiltered.iter().any(|(own, _)| *own == kind)
            }
        };
        layers.files =
            own.files.iter().unique_by(|file| file.kind as u8).filter(|file| is_kept(file.kind)).cloned().collect();
        layers.signals = own.signals.clone();
        layers.signals.iter_mut().for_each(|sums| sums.definition = masked_name(&sums.definition));
        Ok(Some(layers))
    }

    /// As the author sees them, under the filter in force.
    pub(super) fn summarise(&self, entry: &Entry, averaging: Averaging, carried: &mut Carried) {
        let studies = self.inputs.studies;
        let position = |study: &Study| study.group.members.iter().position(|other| Rc::ptr_eq(&other.run, &entry.run));
        let Some((study, member)) = studies.on(None).find_map(|study| Some((study, position(study)?))) else { return };
        let is_summary = entry.run.layers.as_ref().is_some_and(|layers| layers.signals.is_empty());
        if self.parts.curves && (self.parts.medium == Medium::Link || is_summary) {
            let point = |point: &depth::CurvePoint| PointSummary {
                index: point.index,
                value: point.value,
                band: point.band,
                items: point.items,
                rows: point.rows,
            };
            let summary = |curve: &depth::Curve| CurveSummary {
                signal: curve.signal,
                definition: masked_name(&curve.scale.0),
                all_rows: curve.averaging == Averaging::AllRows,
                points: curve.points.iter().map(point).collect(),
            };
            carried.curves = depth::curves(study, member, averaging).iter().map(summary).collect();
        }
        if self.parts.calibration && !(self.with_choices && entry.run.rows.has_choices()) {
            carried.calibration =
                Option::as_ref(&calibration::of(study, member, Channel::Choices)).map(|figures| CalibrationSummary {
                    bins: figures
                        .bins
                        .iter()
                        .map(|bin| (bin.count as u32, (bin.accuracy * bin.count as f64).round() as u32, bin.confidence))
                        .collect(),
                    missing: figures.missing,
                    ece_equal_width: figures.ece_equal_width,
                    noise_floor: figures.uncertainty.noise_floor,
                    ece_interval: (figures.uncertainty.lower, figures.uncertainty.upper),
                    brier: figures.brier,
                    brier_top: figures.brier_top,
                });
        }
        if carried.calibration.is_some() || !carried.curves.is_empty() {
            carried.selection = carried::selection(&study.places(member, &study.items));
        }
    }
}
