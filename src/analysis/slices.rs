//! Where two runs differ: the paired comparison within each slice of each tag.

use std::rc::Rc;

use itertools::Itertools;

use super::comparison::{Contrast, Duel, Effort, Finding, Verdict, judge};
use crate::order::InOrder;

#[derive(Clone, Debug)]
pub struct Slice {
    pub tag: String,
    pub value: String,
    pub contrast: Contrast,
    /// Within the family of its tag.
    pub finding: Finding,
}

pub struct Slices {
    /// Tag by tag.
    pub all: Vec<Slice>,
    /// Positions in `all` that are worse even within one family over all tags, the clearest first.
    pub regressions: Vec<(usize, Finding)>,
    /// The size of that family.
    pub tested: usize,
}

pub fn of(duel: Duel) -> Rc<Slices> {
    let study = duel.study;
    study.once((duel.baseline, duel.candidate), || {
        let mut all = Vec::new();
        for (tag, labels) in &study.group.tags().slices {
            let mut filled = study.split(labels);
            filled.retain(|(_, items)| !items.is_empty());
            if filled.len() < 2 {
                continue;
            }
            let contrasts: Vec<Contrast> =
                filled.iter().map(|(_, items)| duel.contrast(items, Effort::Interval)).collect();
            let findings = judge(study, &contrasts.iter().collect_vec());
            let slice = |((value, _), contrast, finding): ((&str, _), _, _)| Slice {
                tag: tag.clone(),
                value: value.to_owned(),
                contrast,
                finding,
            };
            all.extend(itertools::izip!(filled, contrasts, findings).map(slice));
        }
        let overall = judge(study, &all.iter().map(|slice| &slice.contrast).collect_vec());
        let tested = overall.first().map_or(0, |finding| finding.family);
        // By the drop that is certain. The p-value would only list the largest slices of a run that is worse everywhere.
        let clarity = |&(index, _): &(usize, Finding)| {
            let ends = all[index].contrast.shown.interval();
            ends.map_or(0.0, |(low, high)| study.yardstick.gain(low).max(study.yardstick.gain(high)))
        };
        let worse = overall.into_iter().enumerate().filter(|(_, finding)| finding.verdict == Verdict::Worse);
        let regressions = worse.ordered_by(|a, b| clarity(a).total_cmp(&clarity(b))).collect();
        Slices { all, regressions, tested }
    })
}
