//! What the Compare view says about endings.

use itertools::Itertools;

use super::TAB;
use crate::analysis::conduct::Conduct;
use crate::analysis::endings::{self, Subset, contrast_within, divergence};
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::{count, counted};
use crate::report::screen::{Block, Card};
use crate::report::table::{Column, Scale, Table};
use crate::report::text::{Ink, muted, plain, strong};
use crate::run::generation::Ending;
use crate::views::diagnosis::percent;
use crate::views::wording::opening;
use crate::views::{View, items, open};

fn ended(view: &View, link: Link, prefix: &str, members: &[usize], ending: Ending) -> Link {
    members.iter().fold(link, |link, &member| view.did(link, prefix, member, Conduct::Ended(ending)))
}

fn scored(subset: &Subset) -> String {
    if subset.paired.items < subset.items { format!(" ({} scored)", count(subset.paired.items)) } else { String::new() }
}

/// Stands beside the verdict when the two runs' endings differ.
pub fn notice(view: &View) -> Option<Block> {
    let (divergence, members) = (divergence(view.duel()), [view.cast.baseline, view.cast.candidate]);
    let divergence = Option::as_ref(&divergence)?;
    let distance =
        |ending: &Ending| divergence.shares[*ending as usize].iter().fold(0.0, |gap: f64, share| (share - gap).abs());
    let fault = Ending::ALL.into_iter().skip(1).max_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    let [before, after] = divergence.shares[fault as usize].map(percent);
    let mut text = plain("Endings differ").link(open(TAB.key))
        + format!(
            "{}: “{}” is {after} for {} and {before} for {}. ",
            if divergence.clear { "" } else { ", though not beyond chance" },
            fault.label(),
            view.name(members[1]),
            view.name(members[0])
        );
    let Subset { items, paired: clean } = &divergence.both_clean;
    text = if clean.items == 0 {
        text + "No scored item ended cleanly in both."
    } else {
        let link = ended(view, open(items::TAB.key), key::LIST, &members, Ending::Clean);
        let gap = view.units.difference(clean).text;
        text + "On the "
            + plain(counted(*items, "item")).link(link)
            + scored(&divergence.both_clean)
            + format!(
                " that both finished cleanly the gap is {gap}{}. That is a selected subset, so it gives no verdict.",
                view.units.points()
            )
    };
    Some(if divergence.clear { Block::Warning(text) } else { Block::Caption(text) })
}

/// The difference within each class of each of the two runs.
pub fn slices(view: &View) -> Option<Card> {
    let (duel, units, members) = (view.duel(), view.units, [view.cast.baseline, view.cast.candidate]);
    let has_faults =
        |&member: &usize| endings::of(view.study, member).iter().any(|endings| endings.share(Ending::Clean) < 1.0);
    let slices = view.study.once(("ending slices", members), || {
        let classes = members.into_iter().rev().filter(has_faults).cartesian_product(Ending::ALL);
        let slices = classes.map(|(member, ending)| (member, ending, contrast_within(duel, &[member], ending)));
        slices.filter(|(.., subset)| subset.paired.items > 0).collect_vec()
    });
    let ends = slices.iter().flat_map(|(.., Subset { paired, .. })| {
        paired.interval().into_iter().flat_map(|(low, high)| [low, high]).chain(paired.difference)
    });
    let mut columns = vec![Column::words("Ending in"), Column::words("Class"), Column::numbers("Items")];
    columns.extend(members.map(|member| Column::numbers(view.label(member))));
    columns.push(Column::numbers(units.gap_title("Difference")));
    columns.push(Column::plot("95% interval", Scale::around(ends.map(|end| end * units.factor), Some(0.0))));
    let rows = slices.iter().map(|&(member, ending, ref subset)| {
        let paired = &subset.paired;
        vec![
            view.label(member).into(),
            plain(ending.label()).link(ended(view, Link::default(), key::FILTER, &[member], ending)).into(),
            opening(subset.items, ended(view, open(items::TAB.key), key::LIST, &[member], ending))
                .detail(muted(scored(subset).trim())),
            units.score_cell(paired.means.map(|means| means.0)),
            units.score_cell(paired.means.map(|means| means.1)),
            units.difference(paired),
            units.whiskers(paired.difference, paired.interval(), Ink::Muted, units.difference(paired).text.to_string()),
        ]
    });
    let caption = "Each row is a selected subset, picked by what one run did. It shows where a gap lies, and gets no verdict. A class's name filters the whole report.";
    let blocks = vec![Block::Table(Table::new("Slices by ending", columns, rows)), Block::Caption(caption.into())];
    (!slices.is_empty()).then(|| Card::new(strong("By ending") + muted(" · how the generations ended"), blocks))
}
