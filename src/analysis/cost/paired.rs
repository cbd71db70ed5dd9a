//! Two runs' usage on the items that both have a value for. The verdict is on the typical ratio, because a mean of
//! costs is at the mercy of one runaway.

use std::rc::Rc;

use itertools::Itertools;

use super::{Meter, Quantity, Spending, Trials, mean, sample};
use crate::analysis::comparison::{Duel, FEWEST_UNITS, SIGNIFICANCE, Verdict};
use crate::stats::classic::{self, Wilcoxon};
use crate::stats::multiplicity::holm;

#[derive(Clone, Debug)]
pub struct Ratio {
    pub quantity: Quantity,
    /// Items with a value in both runs.
    pub items: usize,
    /// Items that both runs tried, but that lack a value in one.
    pub unknown: Vec<usize>,
    /// The baseline's and the candidate's, over `items`.
    pub means: (f64, f64),
    /// Items on which the candidate spends less, and more.
    pub less: usize,
    pub more: usize,
    /// Items with a zero on either side, which have no ratio.
    pub zeros: usize,
    /// The geometric mean of candidate over baseline.
    pub typical: Option<f64>,
    pub interval: Option<(f64, f64)>,
    pub p_adjusted: Option<f64>,
    /// `Better` is less.
    pub verdict: Verdict,
    pub wilcoxon: Option<Wilcoxon>,
}

pub struct PairedUsage {
    /// Items that both runs tried.
    pub items: usize,
    /// The baseline's and the candidate's, on those items.
    pub spending: [Spending; 2],
    /// Those with a verdict are one family.
    pub ratios: Vec<Ratio>,
}

pub fn paired(duel: Duel, trials: Trials) -> Rc<PairedUsage> {
    let study = duel.study;
    study.once((duel.baseline, duel.candidate, trials), || {
        let meters = [duel.baseline, duel.candidate].map(|member| Meter::new(study, member, trials));
        let tried = |item: &u32| meters.iter().all(|meter| meter.rows(*item as usize).next().is_some());
        let items =
            study.items.iter().copied().filter(|&item| study.group.may_pair(item as usize)).filter(tried).collect_vec();
        let mut ratios =
            Quantity::ALL.into_iter().filter_map(|quantity| ratio(&meters, &items, quantity)).collect_vec();
        let adjusted = holm(&ratios.iter().filter_map(|ratio| ratio.p_adjusted).collect_vec());
        for (ratio, p) in ratios.iter_mut().filter(|ratio| ratio.p_adjusted.is_some()).zip(adjusted) {
            ratio.p_adjusted = Some(p);
            if p <= SIGNIFICANCE {
                ratio.verdict = if ratio.typical < Some(1.0) { Verdict::Better } else { Verdict::Worse };
            }
        }
        PairedUsage { items: items.len(), spending: meters.map(|meter| meter.spending_on(&items)), ratios }
    })
}

/// Its p-value is still to be adjusted.
fn ratio([baseline, candidate]: &[Meter; 2], items: &[u32], quantity: Quantity) -> Option<Ratio> {
    let study = baseline.study;
    let (pairs, unknown): (Vec<_>, Vec<usize>) = items
        .iter()
        .map(|&item| item as usize)
        .map(|item| {
            baseline.of_item(quantity, item).zip(candidate.of_item(quantity, item)).map(|pair| (item, pair)).ok_or(item)
        })
        .partition_result();
    let means = mean(pairs.iter().map(|(_, pair)| pair.0)).zip(mean(pairs.iter().map(|(_, pair)| pair.1)))?;
    let positive = pairs.iter().filter(|(_, (before, after))| *before > 0.0 && *after > 0.0);
    let logs = positive.map(|&(item, (before, after))| (item, libm::log(after) - libm::log(before))).collect_vec();
    let estimate = study.memo.difference(&sample(study, &logs), None, study.choices.resampling);
    let enough = estimate.is_some_and(|estimate| estimate.units >= FEWEST_UNITS);
    // Rounded, so that differences which are equal but for their last digits tie in the ranks.
    let grain = 1e-12 * pairs.iter().map(|(_, pair)| pair.0.max(pair.1)).fold(f64::MIN_POSITIVE, f64::max);
    let differences = pairs.iter().map(|(_, (before, after))| ((after - before) / grain).round()).collect_vec();
    Some(Ratio {
        quantity,
        items: pairs.len(),
        unknown,
        means,
        less: differences.iter().filter(|&&difference| difference < 0.0).count(),
        more: differences.iter().filter(|&&difference| difference > 0.0).count(),
        zeros: pairs.len() - logs.len(),
        typical: estimate.map(|estimate| libm::exp(estimate.value)),
        interval: estimate.and_then(|estimate| estimate.interval).map(|(low, high)| (libm::exp(low), libm::exp(high))),
        p_adjusted: estimate.and_then(|estimate| estimate.p_value).filter(|_| enough),
        verdict: if enough { Verdict::Unclear } else { Verdict::TooFew },
        wilcoxon: classic::wilcoxon(&differences),
    })
}
