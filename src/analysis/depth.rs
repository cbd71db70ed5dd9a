//! Where in the network the answer forms: each signal's mean at each depth.

use std::rc::Rc;

use itertools::Itertools;
use wide::f64x2;

use super::comparison::Duel;
use super::examples::verdict;
use super::{Study, steps};
use crate::files::Result;
use crate::order::InOrder;
use crate::run::carried::{CurveSummary, PointSummary};
use crate::run::layers::{Layers, Signal, SignalSums, Sums};
use crate::stats::interval::{Unit, band, closed_form_difference};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Averaging {
    /// Gold choices only, within each item and then over items.
    #[default]
    GoldByItem,
    /// Every row alike, wrong choices too, so that long choices weigh more.
    AllRows,
}

#[derive(Clone, Debug)]
pub struct Curve {
    pub signal: Signal,
    pub averaging: Averaging,
    /// Curves share an axis only if this is equal: the definition, and the vocabulary where the signal depends on it.
    pub scale: (String, Option<u64>),
    pub points: Vec<CurvePoint>,
}

#[derive(Clone, Debug)]
pub struct CurvePoint {
    pub index: usize,
    pub depth: f64,
    pub value: f64,
    pub band: Option<(f64, f64)>,
    pub items: usize,
    pub rows: u64,
}

pub fn curves(study: &Study, member: usize, averaging: Averaging) -> Rc<Vec<Curve>> {
    study.once((member, averaging), || {
        let Some(layers) = &study.group.run(member).layers else { return Vec::new() };
        if layers.signals.is_empty() {
            return study
                .summaries(member)
                .iter()
                .flat_map(|carried| &carried.curves)
                .map(|summary| summarised(layers, summary))
                .collect();
        }
        all_curves(layers, &layers.signals, &study.places(member, &study.items), averaging)
    })
}

fn summarised(layers: &Layers, summary: &CurveSummary) -> Curve {
    let signal = summary.signal;
    let point = |&PointSummary { index, value, band, items, rows }: &PointSummary| CurvePoint {
        index,
        depth: signal.relative_depth(index, layers.blocks),
        value,
        band,
        items,
        rows,
    };
    Curve {
        signal,
        averaging: if summary.all_rows { Averaging::AllRows } else { Averaging::GoldByItem },
        scale: (summary.definition.clone(), layers.vocabulary.filter(|_| signal.depends_on_vocabulary())),
        points: summary.points.iter().map(point).collect(),
    }
}

fn all_curves(layers: &Layers, signals: &[SignalSums], places: &[usize], averaging: Averaging) -> Vec<Curve> {
    // Where no choice is known to be gold, all of them are better than no curve. The curve says which it is.
    let has_gold = |signal| layers.of(signal).is_some_and(|whole| !whole.gold.is_empty());
    let curves = signals.iter().map(|sums| match averaging {
        Averaging::GoldByItem if has_gold(sums.signal) => curve(layers, sums, &[&sums.gold], places, averaging),
        _ => curve(layers, sums, &[&sums.gold, &sums.other], places, Averaging::AllRows),
    });
    curves.filter(|curve| !curve.points.is_empty()).collect()
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Split {
    /// By the run's own verdicts.
    Verdict,
    Choice,
    Step,
    Tag(String),
}

/// One part of a run's curves.
#[derive(Clone, Debug)]
pub struct Part {
    /// Its position among the split's parts, whether or not the others are empty.
    pub number: usize,
    pub label: String,
    pub curves: Vec<Curve>,
}

/// Only the split by step reads files, and only once.
pub fn parts(study: &Study, member: usize, split: &Split, averaging: Averaging) -> Rc<Result<Vec<Part>>> {
    study.once((member, split, averaging), || {
        let Some(layers) = &study.group.run(member).layers else { return Ok(Vec::new()) };
        let all = study.places(member, &study.items);
        let of_items = |items: &[u32]| all_curves(layers, &layers.signals, &study.places(member, items), averaging);
        let of_side = |side: fn(&SignalSums) -> &Sums| {
            let curves = layers.signals.iter().map(|sums| curve(layers, sums, &[side(sums)], &all, averaging));
            curves.filter(|curve| !curve.points.is_empty()).collect()
        };
        let parts: Vec<(String, Vec<Curve>)> = match split {
            Split::Verdict => Vec::from([("right", true), ("wrong", false)].map(|(label, wanted)| {
                let items =
                    study.items.iter().copied().filter(|&item| verdict(study, member, item as usize) == Some(wanted));
                (label.to_owned(), of_items(&items.collect_vec()))
            })),
            Split::Choice => vec![
                ("gold choice".to_owned(), of_side(|sums| &sums.gold)),
                ("other choices".to_owned(), of_side(|sums| &sums.other)),
            ],
            Split::Step => {
                let label = |step| format!("step {}{}", step + 1, if step == steps::LAST_STEP { " on" } else { "" });
                let steps = steps::by_step(study, member)?.iter().enumerate();
                steps.map(|(step, signals)| (label(step), all_curves(layers, signals, &all, averaging))).collect()
            }
            Split::Tag(tag) => {
                let slices = study.group.tags().slices.get(tag).into_iter().flat_map(|labels| study.split(labels));
                slices.map(|(name, items)| (name.to_owned(), of_items(&items))).collect()
            }
        };
        let parts = parts.into_iter().enumerate().map(|(number, (label, curves))| Part { number, label, curves });
        Ok(parts.filter(|part| !part.curves.is_empty()).collect())
    })
}

/// The candidate's values minus the baseline's, item by item.
pub struct Difference {
    pub signal: Signal,
    /// At the depths of the run with fewer blocks.
    pub points: Vec<CurvePoint>,
}

/// On gold choices, for each signal that the two runs have on one scale.
pub fn differences(duel: Duel) -> Rc<Vec<Difference>> {
    let (study, members) = (duel.study, [duel.baseline, duel.candidate]);
    study.once(members, || {
        let group = &study.group;
        let [Some(before), Some(after)] = members.map(|member| group.run(member).layers.as_ref()) else {
            return Vec::new();
        };
        let paired = study.items.iter().map(|&item| item as usize).filter(|&item| group.may_pair(item));
        let places =
            paired.filter_map(|item| group.place(members[0], item).zip(group.place(members[1], item))).collect_vec();
        let blocks = before.blocks.min(after.blocks);
        let difference = |signal: Signal| {
            let sums = before.of(signal).zip(after.of(signal)).filter(|(a, b)| scale(before, a) == scale(after, b))?;
            let depths = (0..signal.width(blocks)).map(|index| signal.relative_depth(index, blocks)).collect_vec();
            let mut units = vec![Vec::new(); depths.len()];
            for &(first, second) in &places {
                let (a, b) = (means_at(before, sums.0, first, &depths), means_at(after, sums.1, second, &depths));
                for (units, a, b) in itertools::izip!(&mut units, a, b) {
                    units.extend(a.zip(b).map(|(a, b)| Unit { sum: b - a, weight: 1.0 }));
                }
            }
            let point = |(index, units): (usize, &Vec<Unit>)| {
                let estimate = closed_form_difference(units, signal.range().map(|(low, high)| high - low))?;
                let (value, band, items) = (estimate.value, estimate.interval, units.len());
                Some(CurvePoint { index, depth: depths[index], value, band, items, rows: items as u64 })
            };
            let points = units.iter().enumerate().filter_map(point).collect_vec();
            (!points.is_empty()).then_some(Difference { signal, points })
        };
        Signal::ALL.into_iter().filter_map(difference).collect()
    })
}

/// One item's means over its gold choice at these relative depths, on a straight line between its own.
fn means_at(layers: &Layers, sums: &SignalSums, place: usize, depths: &[f64]) -> Vec<Option<f64>> {
    let mut counts = vec![0; sums.gold.width()];
    sums.gold.counts_into(place, &mut counts);
    let mean = |index: f64| {
        let count = counts.get(index as usize).filter(|&&count| count > 0)?;
        Some(f64::from(sums.gold.sums(place)[index as usize]) / f64::from(*count))
    };
    let first = sums.signal.relative_depth(0, layers.blocks);
    let at = |depth: &f64| {
        let index = (depth - first) * layers.blocks as f64;
        if (index - index.round()).abs() < 1e-9 {
            return mean(index.round());
        }
        Some(mean(index.floor())? * (1.0 - index.fract()) + mean(index.ceil())? * index.fract())
    };
    depths.iter().map(at).collect()
}

fn scale(layers: &Layers, sums: &SignalSums) -> (String, Option<u64>) {
    (sums.definition.clone(), layers.vocabulary.filter(|_| sums.signal.depends_on_vocabulary()))
}

/// Sums over items of each item's total `s` and weight `m`, from which a ratio and its spread follow.
#[derive(Clone, Copy)]
struct Moments {
    /// Σ1 and Σcount, which are whole.
    items_and_rows: f64x2,
    /// Σs and Σm.
    totals: f64x2,
    /// Σs² and Σm².
    squares: f64x2,
    sm: f64,
    /// The smallest mean, negated, and the largest.
    reach: f64x2,
}

impl Moments {
    #[inline(always)]
    fn add(&mut self, sum: f64, count: u32, averaging: Averaging) {
        let (rows, mean) = (f64::from(count), sum / f64::from(count));
        let [s, m] = if averaging == Averaging::AllRows { [sum, rows] } else { [mean, 1.0] };
        let item = f64x2::from_array([s, m]);
        self.items_and_rows += f64x2::from_array([1.0, rows]);
        self.totals += item;
        self.squares += item * item;
        self.sm += s * m;
        self.reach = self.reach.fast_max(f64x2::from_array([-mean, mean]));
    }
}

fn curve(layers: &Layers, sums: &SignalSums, sides: &[&Sums], places: &[usize], averaging: Averaging) -> Curve {
    let (width, zeros) = (sums.gold.width(), f64x2::ZERO);
    let empty = Moments {
        items_and_rows: zeros,
        totals: zeros,
        squares: zeros,
        sm: 0.0,
        reach: f64x2::splat(f64::NEG_INFINITY),
    };
    let mut moments = vec![empty; width];
    let (mut cells, mut counts) = (vec![(0.0, 0); width], vec![0; width]);
    for &place in places {
        if let [side] = sides
            && let Some(count @ 1..) = side.even_count(place)
        {
            for (all, &sum) in moments.iter_mut().zip(side.sums(place)) {
                all.add(sum.into(), count, averaging);
            }
            continue;
        }
        cells.fill((0.0, 0));
        for side in sides {
            if side.counts_into(place, &mut counts) {
                for ((cell, sum), count) in cells.iter_mut().zip(side.sums(place)).zip(&counts) {
                    *cell = (cell.0 + f64::from(*sum), cell.1 + count);
                }
            }
        }
        for (all, &(sum, count)) in moments.iter_mut().zip(&cells).filter(|(_, cell)| cell.1 > 0) {
            all.add(sum, count, averaging);
        }
    }
    let signal = sums.signal;
    let point = |(index, all): (usize, &Moments)| {
        let [[items, rows], [s, m], [ss, mm], [down, up]] =
            [all.items_and_rows, all.totals, all.squares, all.reach].map(f64x2::to_array);
        let (value, mean_weight) = (s / m, m / items);
        let squares = (ss - 2.0 * value * all.sm + value * value * mm).max(0.0) / (mean_weight * mean_weight);
        (items > 0.0).then(|| CurvePoint {
            index,
            depth: signal.relative_depth(index, layers.blocks),
            value,
            band: band(items as usize, value, squares, (-down, up), signal.range()),
            items: items as usize,
            rows: rows as u64,
        })
    };
    Curve {
        signal,
        averaging,
        scale: scale(layers, sums),
        points: moments.iter().enumerate().filter_map(point).collect(),
    }
}

/// What keeps some of a group's curves apart.
pub fn cautions(study: &Study) -> Vec<String> {
    let layers = || study.members().filter_map(|member| study.group.run(member).layers.as_ref());
    let vocabularies = layers().filter_map(|layers| layers.vocabulary).ordered().dedup().collect_vec();
    let mut cautions = Vec::new();
    if vocabularies.len() > 1 {
        cautions.push(format!(
            "The vocabularies differ ({} tokens), so lens_prob and target_rank are drawn apart for each.",
            vocabularies.iter().join(", ")
        ));
    }
    for signal in Signal::ALL {
        let definitions = layers()
            .flat_map(|layers| &layers.signals)
            .filter(|sums| sums.signal == signal)
            .map(|sums| &sums.definition)
            .ordered()
            .dedup()
            .collect_vec();
        if definitions.len() > 1 {
            cautions.push(format!(
                "{} has different definitions ({}), so its curves are drawn apart. Scores are not affected.",
                signal.name(),
                definitions.iter().join(", ")
            ));
        }
    }
    cautions
}
