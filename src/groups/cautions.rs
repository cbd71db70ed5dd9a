//! What the pairing of a group rests on, and what its reader should know about it.

use itertools::Itertools;

use super::{Evidence, Group};

impl Group {
    pub(super) fn weigh_evidence(&self) -> Evidence {
        let with_items = self.members.iter().filter(|entry| entry.run.items() > 0).count();
        let mut evidence = Evidence::default();
        for item in 0..self.items() {
            let (mut holders, mut hashed, mut prompted, mut prompt, mut differs) = (0, 0, 0, 0, false);
            for (run, place) in self.holders(item) {
                holders += 1;
                hashed += usize::from(run.content(place) != 0);
                if run.prompt(place) != 0 {
                    prompted += 1;
                    differs |= ![0, run.prompt(place)].contains(&std::mem::replace(&mut prompt, run.prompt(place)));
                }
            }
            evidence.in_all += usize::from(holders == with_items);
            evidence.verified += usize::from(hashed == with_items);
            evidence.same_prompt += usize::from(prompted == with_items && !differs);
            evidence.other_prompt += usize::from(differs);
            evidence.other_content +=
                usize::from(holders < with_items && item > 0 && self.key(item - 1) == self.key(item));
        }
        evidence
    }

    pub(super) fn cautions(&self) -> Vec<String> {
        let Evidence { other_prompt, other_content, .. } = self.evidence;
        let mut cautions = Vec::new();
        if other_content > 0 {
            cautions.push(format!(
                "Items with one id but different content in different runs are not paired ({other_content})."
            ));
        }
        if other_prompt > 0 && !self.varies_prompt() {
            cautions.push(format!("The prompt differs between runs for {other_prompt} of {} items. They are paired, so a gap may come from the prompt.", self.items()));
        }
        let with_items = || self.members.iter().filter(|entry| entry.run.items() > 0);
        if with_items().count() > 1 && !with_items().map(|entry| &entry.run.about.family).all_equal() {
            cautions.push(
                "These runs come from different producers. Their items are matched by id alone, which is unverified."
                    .to_owned(),
            );
        }
        let trials: Vec<usize> = with_items().map(|entry| entry.run.rows.len().div_ceil(entry.run.items())).collect();
        if let Some((fewest, most)) =
            trials.iter().min().zip(trials.iter().max()).filter(|(fewest, most)| fewest != most)
        {
            cautions.push(format!("The runs have from {fewest} to {most} trials an item. Each item counts once, by the mean of its trials."));
        }
        // One line for all the runs that it applies to.
        let remarks = self.members.iter().enumerate().flat_map(|(member, entry)| {
            let run = &entry.run;
            let lacking = (0..self.items())
                .filter(|&item| self.place(member, item).is_none())
                .count()
                .saturating_sub(other_content);
            let coverage = match run.shortfall() {
                Some(shortfall) => {
                    Some(format!("It is cut short ({shortfall}). Its figures cover only what is there."))
                }
                None if run.items() == 0 => Some("It has only totals, no items, so it cannot be paired.".to_owned()),
                None => (lacking > 0 && self.translations.is_none()).then(|| {
                    format!("It lacks {lacking} of the {} items, and is compared on those that pair.", self.items())
                }),
            };
            coverage.into_iter().chain(run.about.warnings.iter().cloned()).map(|remark| (remark, entry.name.as_str()))
        });
        let mut by_remark: indexmap::IndexMap<String, Vec<&str>> = indexmap::IndexMap::new();
        remarks.for_each(|(remark, name)| by_remark.entry(remark).or_default().push(name));
        cautions.extend(by_remark.into_iter().map(|(remark, names)| match names.as_slice() {
            [_, _, ..] if names.len() == self.members.len() => format!("Each run: {remark}"),
            _ => format!("{}: {remark}", names.join(", ")),
        }));
        cautions
    }
}
