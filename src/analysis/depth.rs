//! Where in the network the answer forms: each signal's mean at each depth.

use std::rc::Rc;

use itertools::Itertools;

use super::Study;
use crate::run::layers::{Layers, Signal, SignalSums, Sums};
use crate::stats::interval::band;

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
        let places: Vec<usize> =
            study.items.iter().filter_map(|&item| study.group.place(member, item as usize)).collect();
        // Where no choice is known to be gold, all of them are better than no curve. The curve says which it is.
        let possible = |sums: &SignalSums| if sums.gold.is_empty() { Averaging::AllRows } else { averaging };
        layers
            .signals
            .iter()
            .map(|sums| curve(layers, sums, &places, possible(sums)))
            .filter(|curve| !curve.points.is_empty())
            .collect()
    })
}

/// Sums over items of each item's total `s` and weight `m`, from which a ratio and its spread follow.
#[derive(Clone, Copy)]
struct Moments {
    items: usize,
    rows: u64,
    s: f64,
    m: f64,
    ss: f64,
    sm: f64,
    mm: f64,
    extremes: (f64, f64),
}

fn curve(layers: &Layers, sums: &SignalSums, places: &[usize], averaging: Averaging) -> Curve {
    let width = sums.gold.width();
    let sides: &[&Sums] = if averaging == Averaging::AllRows { &[&sums.gold, &sums.other] } else { &[&sums.gold] };
    let empty = Moments {
        items: 0,
        rows: 0,
        s: 0.0,
        m: 0.0,
        ss: 0.0,
        sm: 0.0,
        mm: 0.0,
        extremes: (f64::INFINITY, f64::NEG_INFINITY),
    };
    let mut moments = vec![empty; width];
    let (mut cells, mut counts) = (vec![(0.0, 0); width], vec![0; width]);
    for &place in places {
        cells.fill((0.0, 0));
        for side in sides {
            if side.counts_into(place, &mut counts) {
                for ((cell, sum), count) in cells.iter_mut().zip(side.sums(place)).zip(&counts) {
                    *cell = (cell.0 + f64::from(*sum), cell.1 + count);
                }
            }
        }
        for (all, &(sum, count)) in moments.iter_mut().zip(&cells).filter(|(_, cell)| cell.1 > 0) {
            let mean = sum / f64::from(count);
            let (s, m) = if averaging == Averaging::AllRows { (sum, f64::from(count)) } else { (mean, 1.0) };
            let (low, high) = all.extremes;
            let extremes = (if mean < low { mean } else { low }, if mean > high { mean } else { high });
            *all = Moments {
                items: all.items + 1,
                rows: all.rows + u64::from(count),
                s: all.s + s,
                m: all.m + m,
                ss: all.ss + s * s,
                sm: all.sm + s * m,
                mm: all.mm + m * m,
                extremes,
            };
        }
    }
    let signal = sums.signal;
    let point = |(index, all): (usize, &Moments)| {
        let (value, mean_weight) = (all.s / all.m, all.m / all.items as f64);
        let squares = (all.ss - 2.0 * value * all.sm + value * value * all.mm).max(0.0) / (mean_weight * mean_weight);
        let band = band(all.items, value, squares, all.extremes, signal.range());
        CurvePoint {
            index,
            depth: signal.relative_depth(index, layers.blocks),
            value,
            band,
            items: all.items,
            rows: all.rows,
        }
    };
    let scale = (sums.definition.clone(), layers.vocabulary.filter(|_| signal.depends_on_vocabulary()));
    Curve {
        signal,
        averaging,
        scale,
        points: moments.iter().enumerate().filter(|(_, all)| all.items > 0).map(point).collect(),
    }
}

/// What keeps some of a group's curves apart.
pub fn cautions(study: &Study) -> Vec<String> {
    let layers = || study.members().filter_map(|member| study.group.run(member).layers.as_ref());
    let vocabularies = layers().filter_map(|layers| layers.vocabulary).sorted().dedup().collect_vec();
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
            .sorted()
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
