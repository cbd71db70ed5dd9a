//! Layer signals in their stored forms: exact sums in a saved report, and rounded summaries in a link.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::columns::{Packer, Planes, Unpacker};
use super::description::{position, variant};
use super::malformed;
use super::symbols::Symbols;
use crate::files::{FileId, Result};
use crate::order::{InOrder, PutInOrder};
use crate::run::carried::{CalibrationSummary, Carried, CurveSummary, PointSummary};
use crate::run::layers::{Layers, Signal, SignalSums, Sums};
use crate::run::steps::{Digests, Grid, Lens, StepFile, StepKind};

const SIGNALS: [Signal; 5] =
    [Signal::LensProb, Signal::TargetPercentile, Signal::TargetRank, Signal::Cos, Signal::ValueNorm];
const KINDS: [StepKind; 3] = [StepKind::Lens, StepKind::Similarity, StepKind::Heads];

#[derive(Serialize, Deserialize)]
pub struct StoredLayers {
    blocks: u16,
    vocabulary: Option<u64>,
    items: u32,
    signals: Vec<StoredSignal>,
    /// Empty where there is only one step, whose sums are the whole's.
    by_step: Vec<Vec<StoredSignal>>,
    kinds: Vec<u8>,
    /// Kind, columns, means, items and whether they are a sample.
    grids: Vec<(u8, u32, Vec<f32>, u32, bool)>,
}

#[derive(Serialize, Deserialize)]
struct StoredSignal {
    signal: u8,
    definition: String,
    /// Gold, then other: the count in each cell, and how far each sum's bits are from those of its guess.
    sides: [(Symbols, Planes); 2],
}

/// The cells of one side of one signal.
struct Cells {
    counts: Vec<u32>,
    sums: Vec<f32>,
}

/// Most sums follow from others: all choices share a forward pass, and a percentile is a rank over the vocabulary.
/// Only the error of such a guess is stored, which is mostly zero. The rank is therefore stored first.
fn guesses(signal: Signal, counts: &[u32], gold: Option<&Cells>, rank: Option<(&Cells, u64)>) -> Vec<u32> {
    let guess = |cell: usize| match (signal, gold, rank) {
        (Signal::TargetPercentile, _, Some((rank, vocabulary))) => {
            rank.sums.get(cell).map_or(0.0, |sum| sum / vocabulary as f32)
        }
        (Signal::LensProb | Signal::Cos, Some(gold), _) if gold.counts[cell] > 0 => {
            gold.sums[cell] / gold.counts[cell] as f32 * counts[cell] as f32
        }
        _ => 0.0,
    };
    (0..counts.len()).map(guess).map(|guess| if guess.is_finite() { guess.to_bits() } else { 0 }).collect()
}

fn store(signals: &[SignalSums], vocabulary: Option<u64>, packer: &mut Packer) -> Vec<StoredSignal> {
    let mut rank: Option<[Cells; 2]> = None;
    let stored = signals.iter().ordered_by_key(|sums| sums.signal != Signal::TargetRank).map(|sums| {
        let cells = [&sums.gold, &sums.other].map(|side| {
            let mut counts = vec![0; side.rows() * side.width()];
            for (row, counts) in counts.chunks_mut(side.width().max(1)).enumerate() {
                side.counts_into(row, counts);
            }
            Cells { counts, sums: (0..side.rows()).flat_map(|row| side.sums(row)).copied().collect() }
        });
        let sides = [0, 1].map(|side| {
            let guesses = guesses(
                sums.signal,
                &cells[side].counts,
                cells[..side].first(),
                rank.as_ref().map(|rank| &rank[side]).zip(vocabulary),
            );
            let errors =
                cells[side].sums.iter().zip(guesses).map(|(sum, guess)| sum.to_bits().wrapping_sub(guess) as i32);
            let errors = errors.map(|error| ((error << 1) ^ (error >> 31)).to_le_bytes()).collect_vec();
            (packer.symbols("cells", cells[side].counts.iter().copied()), Planes::of(&errors))
        });
        if sums.signal == Signal::TargetRank {
            rank = Some(cells);
        }
        StoredSignal { signal: position(&SIGNALS, sums.signal), definition: sums.definition.clone(), sides }
    });
    stored.collect()
}

impl StoredLayers {
    pub fn of(layers: &Layers, packer: &mut Packer) -> Self {
        let steps = layers.digests.by_step.get().and_then(|steps| steps.as_ref().ok()).filter(|steps| steps.len() > 1);
        let grid = |(kind, grid): &(StepKind, Grid)| {
            let means = grid.means.iter().map(|mean| mean.map_or(f32::INFINITY, |mean| mean as f32)).collect();
            (position(&KINDS, *kind), grid.columns as u32, means, grid.items as u32, grid.sampled)
        };
        Self {
            blocks: layers.blocks as u16,
            vocabulary: layers.vocabulary,
            items: layers.rows().next().unwrap_or(0) as u32,
            signals: store(&layers.signals, layers.vocabulary, packer),
            by_step: steps.into_iter().flatten().map(|signals| store(signals, layers.vocabulary, packer)).collect(),
            kinds: layers.files.iter().map(|file| position(&KINDS, file.kind)).unique().collect(),
            grids: layers.digests.unfiltered.iter().map(grid).collect(),
        }
    }

    pub fn restore(self, unpacker: &mut Unpacker) -> Result<Layers> {
        let blocks = usize::from(self.blocks);
        let signals = self.signals(&self.signals, unpacker)?;
        let mut by_step: Vec<_> = self.by_step.iter().map(|signals| self.signals(signals, unpacker)).try_collect()?;
        if by_step.is_empty() {
            by_step.push(signals.iter().filter(|sums| Lens::SIGNALS.contains(&sums.signal)).cloned().collect());
        }
        let grid = |(kind, columns, means, items, sampled): (u8, u32, Vec<f32>, u32, bool)| {
            let (kind, columns) = (variant(&KINDS, kind)?, columns as usize);
            let rows = blocks + usize::from(kind == StepKind::Similarity);
            let means =
                means.into_iter().map(|mean| Some(f64::from(mean)).filter(|mean| mean.is_finite())).collect_vec();
            (rows.checked_mul(columns) == Some(means.len()))
                .then_some((kind, Grid { rows, columns, means, items: items as usize, sampled }))
                .ok_or_else(malformed)
        };
        let digests = Digests {
            by_step: Ok(by_step).into(),
            unfiltered: self.grids.into_iter().map(grid).try_collect()?,
            ..Digests::default()
        };
        let files = self
            .kinds
            .into_iter()
            .map(|kind| variant(&KINDS, kind).map(|kind| StepFile { kind, file: FileId(0), items: Vec::new() }));
        Ok(Layers { blocks, vocabulary: self.vocabulary, signals, files: files.try_collect()?, digests })
    }

    fn signals(&self, stored: &[StoredSignal], unpacker: &mut Unpacker) -> Result<Vec<SignalSums>> {
        let (mut signals, mut rank) = (Vec::new(), None::<Vec<Cells>>);
        for StoredSignal { signal, definition, sides } in stored {
            let signal = variant(&SIGNALS, *signal)?;
            let width = signal.width(self.blocks.into());
            let mut cells: Vec<Cells> = Vec::new();
            for (side, (counts, errors)) in sides.iter().enumerate() {
                if width == 0 || Some(errors.words::<4>().len()) != width.checked_mul(self.items as usize) {
                    return Err(malformed());
                }
                let counts = unpacker.symbols("cells", counts, errors.words::<4>().len())?;
                let guesses =
                    guesses(signal, &counts, cells.first(), rank.as_ref().map(|rank| &rank[side]).zip(self.vocabulary));
                let errors =
                    errors.words().map(u32::from_le_bytes).map(|error| (error >> 1) ^ (error & 1).wrapping_neg());
                cells.push(Cells {
                    sums: errors.zip(guesses).map(|(error, guess)| f32::from_bits(guess.wrapping_add(error))).collect(),
                    counts,
                });
            }
            let [gold, other] =
                [0, 1].map(|side| Sums::from_cells(width, cells[side].sums.clone(), &cells[side].counts));
            signals.push(SignalSums { signal, definition: definition.clone(), gold, other });
            if signal == Signal::TargetRank {
                rank = Some(cells);
            }
        }
        signals.order_by_key(|sums| sums.signal);
        Ok(signals)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct StoredCarried {
    texts: Vec<Vec<u8>>,
    steps: Vec<(Vec<String>, Vec<u8>)>,
    has_tokens: bool,
    selection: u64,
    curves: Vec<StoredCurve>,
    calibration: Option<StoredCalibration>,
}

#[derive(Serialize, Deserialize)]
struct StoredCurve {
    signal: u8,
    definition: String,
    all_rows: bool,
    /// Stretches of consecutive indices, as (first, length, items, rows, whether they have a band).
    stretches: Vec<(u16, u16, u32, u64, bool)>,
    /// The top three bytes of each value in single precision, which is five digits.
    values: Planes,
    /// How far the band reaches below and above each value, as 255 times the root of a share of `widest`.
    reaches: Planes,
    widest: f32,
}

#[derive(Serialize, Deserialize)]
struct StoredCalibration {
    bins: Vec<(u32, u32, f32)>,
    missing: u32,
    /// ECE by equal width, the noise floor, the two ends of the ECE, and the top choice's Brier score.
    figures: [f32; 5],
    brier: Option<f32>,
}

impl StoredCarried {
    pub fn of(carried: Option<&Carried>) -> Self {
        let Some(carried) = carried else { return Self::default() };
        let calibration = carried.calibration.as_ref().map(|summary| StoredCalibration {
            bins: summary.bins.iter().map(|&(items, right, confidence)| (items, right, confidence as f32)).collect(),
            missing: summary.missing as u32,
            figures: [
                summary.ece_equal_width,
                summary.noise_floor,
                summary.ece_interval.0,
                summary.ece_interval.1,
                summary.brier_top,
            ]
            .map(|figure| figure as f32),
            brier: summary.brier.map(|brier| brier as f32),
        });
        let Carried { has_tokens, selection, .. } = *carried;
        Self {
            texts: carried.texts.clone(),
            steps: carried.steps.clone(),
            has_tokens,
            selection,
            curves: carried.curves.iter().map(StoredCurve::of).collect(),
            calibration,
        }
    }

    pub fn restore(self) -> Result<Carried> {
        let calibration = self.calibration.map(|stored| {
            let [ece_equal_width, noise_floor, low, high, brier_top] = stored.figures.map(f64::from);
            let bins = stored
                .bins
                .into_iter()
                .filter(|&(items, right, _)| items >= right.max(1))
                .map(|(items, right, confidence)| (items, right, confidence.into()));
            CalibrationSummary {
                bins: bins.collect(),
                missing: stored.missing as usize,
                ece_equal_width,
                noise_floor,
                ece_interval: (low, high),
                brier: stored.brier.map(f64::from),
                brier_top,
            }
        });
        let Self { texts, steps, has_tokens, selection, .. } = self;
        Ok(Carried {
            texts,
            steps,
            has_tokens,
            selection,
            curves: self.curves.into_iter().map(StoredCurve::restore).try_collect()?,
            calibration,
        })
    }
}

impl StoredCurve {
    fn of(curve: &CurveSummary) -> Self {
        let reach =
            |point: &PointSummary| point.band.map_or([0.0; 2], |(low, high)| [point.value - low, high - point.value]);
        let widest = curve.points.iter().flat_map(reach).fold(f64::MIN_POSITIVE, f64::max);
        let alike = |a: &PointSummary, b: &PointSummary| {
            (a.index + 1, a.items, a.rows, a.band.is_some()) == (b.index, b.items, b.rows, b.band.is_some())
        };
        let stretch = |points: &[PointSummary]| {
            (
                points[0].index as u16,
                points.len() as u16,
                points[0].items as u32,
                points[0].rows,
                points[0].band.is_some(),
            )
        };
        // Every third level is enough to draw a band, to about a hundredth of the widest, and packs smaller.
        let coarse = |reach: f64| ((reach / widest).max(0.0).sqrt() * 85.0).round() as u8 * 3;
        let top_bytes = |point: &PointSummary| {
            let [_, rest @ ..] = (point.value as f32).to_bits().saturating_add(0x80).to_le_bytes();
            rest
        };
        Self {
            signal: position(&SIGNALS, curve.signal),
            definition: curve.definition.clone(),
            all_rows: curve.all_rows,
            stretches: curve.points.chunk_by(alike).map(stretch).collect(),
            values: Planes::of(&curve.points.iter().map(top_bytes).collect_vec()),
            reaches: Planes::of(&curve.points.iter().map(|point| reach(point).map(coarse)).collect_vec()),
            widest: widest as f32,
        }
    }

    fn restore(self) -> Result<CurveSummary> {
        let places = self.stretches.iter().flat_map(|&(first, length, items, rows, banded)| {
            (usize::from(first)..).take(length.into()).map(move |index| (index, items, rows, banded))
        });
        let points = itertools::izip!(places, self.values.words(), self.reaches.words()).map(
            |((index, items, rows, banded), [a, b, c], reaches): (_, _, [u8; 2])| {
                let value = f64::from(f32::from_le_bytes([0, a, b, c]));
                let [below, above] = reaches.map(|reach| (f64::from(reach) / 255.0).powi(2) * f64::from(self.widest));
                PointSummary {
                    index,
                    value,
                    band: banded.then_some((value - below, value + above)),
                    items: items as usize,
                    rows,
                }
            },
        );
        let points = points
            .filter(|point| (point.value + point.band.map_or(0.0, |(low, high)| low + high)).is_finite())
            .collect();
        Ok(CurveSummary {
            signal: variant(&SIGNALS, self.signal)?,
            definition: self.definition,
            all_rows: self.all_rows,
            points,
        })
    }
}
