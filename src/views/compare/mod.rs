//! Is the candidate better than the baseline, and on which slices?

mod counts;
mod method;
mod slices;

use super::controls::{number_field, options};
use super::wording::{self, allowing_for, opening, p_equals};
use super::{Content, Tab, View, cost, endings, items, overview};
use crate::analysis::comparison::{Comparison, FEWEST_UNITS, Paired, Tolerance, Verdict, against_baseline};
use crate::analysis::filter::Outcome;
use crate::analysis::{Treatment, detail};
use crate::report::address::Link;
use crate::report::chart::{Axis, Chart, Guide, Height, Point, Series, Shape};
use crate::report::choices::{NO_CLUSTERS, key};
use crate::report::json::warnings;
use crate::report::number::{count, counted};
use crate::report::screen::{Block, Card, Choice, Control, Width};
use crate::report::table::{Column, Scale, Table};
use crate::report::text::{Ink, Text, muted, plain, strong};

pub const TAB: Tab = Tab {
    key: "compare",
    title: "Compare",
    applies: |view| view.study.members().len() > 1,
    needs: "a second run in the group",
    content,
};

fn content(view: &View) -> Content {
    let comparisons = against_baseline(view.study, &view.cast);
    let Some(comparison) = comparisons.iter().find(|comparison| comparison.candidate == view.cast.candidate) else {
        return Content::default();
    };
    let mut content =
        Content { controls: controls(view, comparison), cards: vec![lead(view, comparison)], ..Content::default() };
    let paired = comparison.contrast.shown.items > 0;
    content.cards.extend(paired.then(|| counts::card(view, &comparison.contrast.shown)));
    content.cards.extend(treatments(view, comparison));
    content.cards.extend(cost::comparison(view));
    content.cards.extend(overview::settings(view, &[view.cast.baseline, view.cast.candidate]));
    if paired {
        content.cards.extend(slices::cards(view));
        content.cards.extend(endings::compared::slices(view));
        content.cards.extend(counts::scatter(view));
        if let Some((card, shortcuts)) = items::regressions(view) {
            content.cards.push(card);
            content.shortcuts = shortcuts;
        }
        content.cards.push(method::card(view, comparison));
    }
    content
}

fn controls(view: &View, comparison: &Comparison) -> Vec<Control> {
    let study = view.study;
    let swap = Control::Button { face: "⇄".to_owned(), label: "Swap the two runs".to_owned(), link: view.swap() };
    let margin = number_field("Tolerable drop", key::MARGIN, study.margin(), view.units.factor, view.units.points());
    let mut controls =
        vec![view.candidate_menu("Candidate"), view.baseline_menu("against"), swap, view.metric_menu(), margin];
    let current = study.clusters.as_ref().map_or(NO_CLUSTERS, |clusters| &clusters.tag);
    let shared = study
        .group
        .tags()
        .recorded
        .iter()
        .filter(|(_, labels)| (2..study.group.items()).contains(&labels.names().len()));
    let units = std::iter::once(NO_CLUSTERS).chain(shared.map(|(tag, _)| tag.as_str()));
    let choices: Vec<Choice> =
        units.map(|unit| Choice::new(unit, Link::to(key::CLUSTER, unit), unit == current)).collect();
    controls.extend((choices.len() > 1).then(|| Control::Menu { label: "Unit".to_owned(), choices }));
    if comparison.contrast.gaps > 0 || study.choices.errors.is_some() {
        let choices = options(
            key::ERRORS,
            view.address.get(key::ERRORS),
            &[("", "check both ways"), ("drop", "leave out"), ("worst", "score as worst")],
        );
        controls.push(Control::Menu { label: "Errors".to_owned(), choices });
    }
    controls.extend(view.filter_controls());
    controls
}

/// The verdict as a sentence that names both runs.
pub fn verdict_sentence(view: &View, comparison: &Comparison) -> String {
    let (paired, units) = (&comparison.contrast.shown, view.units);
    let (candidate, baseline) = (view.name(comparison.candidate), view.name(view.cast.baseline));
    let range = paired
        .interval()
        .map(|(low, high)| format!(", from {} to {}", units.gap(low), units.gap(high)))
        .unwrap_or_default();
    let gap = paired
        .difference
        .map(|difference| format!("{}{}{range}", units.gap(difference), units.points()))
        .unwrap_or_default();
    match comparison.finding.verdict {
        Verdict::NotPaired => format!("{candidate} and {baseline} cannot be paired on {}.", view.study.yardstick.name),
        Verdict::TooFew => format!(
            "Too few {}s to tell {candidate} from {baseline}: {} of the {FEWEST_UNITS} that a verdict takes.",
            unit(view),
            paired.units
        ),
        Verdict::DependsOnErrors => {
            format!("Whether {candidate} differs from {baseline} depends on how errors are counted.")
        }
        Verdict::Better => format!("{candidate} is better than {baseline}: {gap}."),
        Verdict::Worse => format!("{candidate} is worse than {baseline}: {gap}."),
        Verdict::Unclear if paired.interval().is_none() => {
            format!("{candidate} and {baseline} are identical on all {}.", counted(paired.items, "item"))
        }
        Verdict::Unclear => format!("No clear difference between {candidate} and {baseline}: {gap}."),
    }
}

fn unit(view: &View) -> &'static str {
    if view.study.clusters.is_some() { "cluster" } else { "item" }
}

fn lead(view: &View, comparison: &Comparison) -> Card {
    let paired = &comparison.contrast.shown;
    let mut blocks = Vec::new();
    if paired.items > 0 {
        blocks.push(Block::Paragraph(tolerance_sentence(view, comparison)));
        blocks.extend(
            Some(outlook(view, comparison))
                .filter(|words| !words.is_empty())
                .map(|words| Block::Paragraph(muted(words))),
        );
    }
    blocks.extend(endings::compared::notice(view));
    blocks.extend(wording::warnings(warnings(view.study, &view.cast)));
    blocks.extend(strip(view, paired).map(Block::Chart));
    blocks.push(Block::Caption(basis(view, comparison)));
    Card::lead(verdict_sentence(view, comparison), blocks).width(Width::TwoThirds)
}

pub fn tolerance_sentence(view: &View, comparison: &Comparison) -> Text {
    let (units, loss) = (view.units, if view.study.yardstick.higher_is_better { "drop" } else { "rise" });
    let ruled_out = match comparison.smallest_margin {
        Some(margin) if margin <= 0.0 => format!("the data rules out any {loss}."),
        // Rounded up, so that the margin which is named is one that is met.
        Some(margin) => format!(
            "the data rules out only a {loss} of more than {}.",
            units.amount(if units.is_percent() { (margin * 1000.0).ceil() / 1000.0 } else { margin * 1.005 })
        ),
        None if comparison.contrast.shown.units < FEWEST_UNITS => {
            format!("that takes at least {FEWEST_UNITS} {}s.", unit(view))
        }
        None if comparison.contrast.gaps > 0 => {
            "some items are missing, and the metric has no worst value to stand in for them.".to_owned()
        }
        None => "there is no interval.".to_owned(),
    };
    match (view.study.margin().map(|margin| units.amount(margin)), comparison.tolerance) {
        (None, _) => strong("No tolerance is set: ") + muted(ruled_out),
        (Some(margin), Tolerance::Met) => {
            strong("Within your tolerance: ").ink(Ink::Good) + muted(format!("a {loss} of {margin} is ruled out."))
        }
        (Some(margin), Tolerance::Violated) => {
            strong("Beyond your tolerance: ").ink(Ink::Bad) + muted(format!("the {loss} is larger than {margin}."))
        }
        (Some(margin), Tolerance::Unknown) => {
            strong(format!("A {loss} of {margin} is not ruled out: ")).ink(Ink::Warning) + muted(ruled_out)
        }
    }
}

/// What it would take to know more.
fn outlook(view: &View, comparison: &Comparison) -> String {
    let (paired, duel) = (&comparison.contrast.shown, view.duel());
    let unclear = [Verdict::Unclear, Verdict::TooFew].contains(&comparison.finding.verdict);
    let mut sentences = Vec::new();
    // For verdicts the count of wins is the mean itself.
    if unclear && (!view.study.yardstick.binary || detail::has_trials(duel)) {
        sentences.extend(detail::clear_on_most_items(duel).map(|better| {
            let (word, number, rare) =
                if better { ("better", paired.better, "drop") } else { ("worse", paired.worse, "gain") };
            format!(
                "It is {word} on most items that differ ({} of {}); a rare large {rare} is not ruled out.",
                count(number),
                count(paired.better + paired.worse)
            )
        }));
    }
    let open = comparison.tolerance == Tolerance::Unknown;
    let Some(plan) = (unclear || open).then(|| detail::plan(duel)).flatten() else { return sentences.join(" ") };
    let more = |items: Option<u64>| {
        items.map(|items| items as usize).filter(|&items| items > paired.items).map(|items| counted(items, "item"))
    };
    if unclear {
        sentences.push(format!("These items can detect a gap of {}.", view.units.amount(plan.detectable)));
        let seen = paired.difference.zip(more(plan.items_to_detect));
        sentences.extend(
            seen.map(|(gap, items)| format!("Detecting one of {} would take about {items}.", view.units.amount(gap))),
        );
    }
    sentences.extend(
        more(plan.items_to_rule_out)
            .filter(|_| open)
            .map(|items| format!("If the gap holds, about {items} would settle the tolerance.")),
    );
    sentences.extend(plan.trial_share.map(|share| {
        let advice = if share > 0.5 { "more trials would help too" } else { "add items, not trials" };
        format!("{:.0}% of the noise is between trials, so {advice}.", share * 100.0)
    }));
    sentences.join(" ")
}

/// The interval against zero and the tolerance.
fn strip(view: &View, paired: &Paired) -> Option<Chart> {
    let (units, yardstick) = (view.units, &view.study.yardstick);
    let ends = paired.interval().map(|(low, high)| (low * units.factor, high * units.factor));
    let value = paired.difference? * units.factor;
    let limit = view.study.margin().map(|margin| -yardstick.gain(margin) * units.factor);
    let reach = [
        Some(value),
        ends.map(|ends| ends.0),
        ends.map(|ends| ends.1),
        limit.map(|limit| limit * 1.6),
        limit.map(|limit| -limit),
    ];
    let scale = Scale::around(reach.into_iter().flatten(), Some(0.0));
    let zone = limit.map(|limit| {
        let (from, to, label) = if yardstick.higher_is_better {
            (f64::NEG_INFINITY, limit, "intolerable drop")
        } else {
            (limit, f64::INFINITY, "intolerable rise")
        };
        Guide::Zone { from, to, ink: Ink::Bad, label: label.to_owned() }
    });
    let series =
        Series::new("", view.ink(view.cast.candidate), Shape::Dots, [Point { x_ends: ends, ..Point::at(value, 0.0) }]);
    let x = Axis::new(units.gap_title(&format!("difference in {}", yardstick.name))).range(scale.low, scale.high);
    let chart = Chart::new("The difference and its 95% interval", x, Axis::new("").range(-1.0, 1.0), vec![series]);
    Some(Chart { guides: zone.into_iter().chain([Guide::Vertical(0.0)]).collect(), height: Height::Strip, ..chart })
}

fn basis(view: &View, comparison: &Comparison) -> Text {
    let (study, paired, units) = (view.study, &comparison.contrast.shown, view.units);
    let members = [view.cast.candidate, view.cast.baseline];
    let Some((baseline, candidate)) = paired.means else {
        let reported =
            members.map(|member| study.reported(member).map_or("none".to_owned(), |score| units.score_in_words(score)));
        return plain(format!(
            "Reported: {} for {}, {} for {}.",
            reported[0],
            view.name(members[0]),
            reported[1],
            view.name(members[1])
        ));
    };
    let clusters = study
        .clusters
        .as_ref()
        .map(|clusters| format!(" in {} by {}", counted(paired.units, "cluster"), clusters.tag))
        .unwrap_or_default();
    let p = comparison
        .finding
        .p_adjusted
        .map(|p| format!(" p {}{}.", p_equals(p), allowing_for(comparison.finding.family)))
        .unwrap_or_default();
    let means = format!(
        "{} scores {} and {} {}",
        view.name(members[0]),
        units.score_in_words(candidate),
        view.name(members[1]),
        units.score_in_words(baseline)
    );
    let text = plain(format!(
        "On the {} that pair{clusters}, {means}.{p} Baseline: {}.",
        counted(paired.items, "item"),
        view.cast.basis.phrase()
    ));
    let held = study
        .items
        .iter()
        .filter(|&&item| members.iter().any(|&member| study.group.place(member, item as usize).is_some()))
        .count();
    match held - paired.items {
        0 => text,
        dropped => {
            text + " "
                + plain(format!("{} dropped out.", counted(dropped, "item"))).link(view.items(Outcome::Incomplete))
        }
    }
}

/// Both ways to count what did not finish, side by side.
fn treatments(view: &View, comparison: &Comparison) -> Option<Card> {
    let contrast = &comparison.contrast;
    let mut ways = [
        (&contrast.shown, comparison.finding.by_treatment[0]),
        (contrast.other.as_ref()?, comparison.finding.by_treatment[1]),
    ];
    if view.study.treatment() == Treatment::Worst {
        ways.reverse();
    }
    let rows = ways.into_iter().zip([("Left out", "drop"), ("Scored as the worst value", "worst")]).map(
        |((paired, verdict), (label, value))| {
            let choice = if view.address.get(key::ERRORS) == Some(value) {
                muted("chosen")
            } else {
                plain("Use this").link(Link::to(key::ERRORS, value))
            };
            let [baseline, candidate] = [paired.means.map(|means| means.0), paired.means.map(|means| means.1)]
                .map(|mean| view.units.score_cell(mean));
            vec![
                label.into(),
                count(paired.items).into(),
                baseline,
                candidate,
                view.units.difference(paired),
                wording::verdict(verdict).into(),
                choice.into(),
            ]
        },
    );
    let mut columns = vec![Column::words("Errors and unpaired items"), Column::numbers("Items")];
    columns.extend([view.cast.baseline, view.cast.candidate].map(|member| Column::numbers(view.label(member))));
    columns.extend([
        Column::numbers(view.units.gap_title("Difference")),
        Column::words("Verdict"),
        Column::words("Choice"),
    ]);
    let title = strong("Errors")
        + muted(" · items with an error or in only one run: ")
        + opening(contrast.gaps, view.items(Outcome::Incomplete)).text;
    Some(Card::new(title, vec![Block::Table(Table::new("Both treatments of errors", columns, rows))]))
}
