//! Does the candidate spend less than the baseline on the same items?

use super::per_success;
use crate::analysis::attempts;
use crate::analysis::comparison::{Verdict, against_baseline};
use crate::analysis::cost::{self, PairedUsage, Quantity, Ratio};
use crate::report::number::{brief, count, counted, fixed, p_value, signed};
use crate::report::screen::{Block, Card};
use crate::report::table::{Cell, Column, Mark, Scale, Table};
use crate::report::text::{Style, Text, muted, plain, strong};
use crate::stats::classic::sign_test;
use crate::views::View;
use crate::views::amounts::{self, amount, cell, count_cell, percent};
use crate::views::wording::{self, MISSING, allowing_for, p_equals, verdict_ink};

const MOST_NAMED: usize = 8;

pub(super) fn with_menus(view: &View) -> Option<Card> {
    let mut card = card(view)?;
    // The view's own controls have the switch that the card would offer.
    card.blocks.retain(|block| !matches!(block, Block::Controls(_)));
    card.blocks.insert(0, Block::Controls(vec![view.candidate_menu("Candidate"), view.baseline_menu("against")]));
    Some(card)
}

pub fn card(view: &View) -> Option<Card> {
    let duel = Some(view.duel()).filter(|duel| duel.baseline != duel.candidate && cost::has_usage(view.study))?;
    let usage = cost::paired(duel, view.counted_trials());
    let first = usage.ratios.first()?;
    let family = usage.ratios.iter().filter(|ratio| ratio.p_adjusted.is_some()).count();
    let ends = usage
        .ratios
        .iter()
        .flat_map(|ratio| [ratio.typical, ratio.interval.map(|ends| ends.0), ratio.interval.map(|ends| ends.1)]);
    let columns = vec![
        Column::words("Mean for an item"),
        Column::numbers("Items"),
        Column::numbers(view.label(duel.baseline)),
        Column::numbers(view.label(duel.candidate)),
        Column::numbers(plain("Typical ratio").hint("The geometric mean of candidate over baseline")),
        Column::plot("95% interval, %", Scale::around(ends.flatten().map(change), Some(0.0))),
        Column::words("Verdict"),
        Column::numbers(
            plain("Wilcoxon p").hint("Signed-rank test of the differences, not adjusted. It decides nothing here"),
        ),
    ];
    let rows = usage.ratios.iter().map(|ratio| row(ratio, family)).chain(totals(&usage));
    let mut blocks = Vec::from_iter(view.spent_switch().map(|switch| Block::Controls(vec![switch])));
    blocks.push(Block::Table(Table::new("Paired usage", columns, rows)));
    blocks.extend(
        usage.ratios.iter().filter(|ratio| !ratio.unknown.is_empty()).take(1).map(|ratio| unknown(view, ratio)),
    );
    let method = format!(
        "Means are over the items that both runs have a value for. The verdict is on the typical ratio, by the default method on logarithms{}; an item with a zero has none.",
        allowing_for(family)
    );
    blocks.push(Block::Caption((method + &on_the_score(view).unwrap_or_default()).into()));
    Some(Card::new(strong("Cost and usage") + muted(format!(" · {}", finding(view, first))), blocks))
}

fn finding(view: &View, ratio: &Ratio) -> String {
    let (candidate, what) = (view.name(view.cast.candidate), amounts::title(ratio.quantity).to_lowercase());
    let (verb, object) = if ratio.quantity == Quantity::Dollars {
        ("costs", "as much".to_owned())
    } else {
        ("takes", format!("the {what}"))
    };
    match (ratio.verdict, ratio.typical) {
        (Verdict::Better | Verdict::Worse, Some(typical)) => {
            format!("{candidate} typically {verb} {} times {object}", times(typical))
        }
        (Verdict::TooFew, _) => format!("too few items to compare {what}"),
        _ => format!("no clear difference in {what}"),
    }
}

fn change(ratio: f64) -> f64 {
    (ratio - 1.0) * 100.0
}

fn times(ratio: f64) -> String {
    if (0.1..10.0).contains(&ratio) { fixed(ratio, 2) } else { brief(ratio) }
}

fn row(ratio: &Ratio, family: usize) -> Vec<Cell> {
    let mean = |value| cell(Some(value), |value| amount(ratio.quantity, value));
    let span = ratio.interval.map_or(MISSING.to_owned(), |(low, high)| format!("[{}, {}]", times(low), times(high)));
    let whiskers = ratio.typical.map(change).map_or_else(Cell::default, |value| {
        let ends = ratio.interval.map(|(low, high)| (change(low), change(high)));
        Cell::number(value, span.clone()).mark(Mark::Interval { value, ends, ink: verdict_ink(ratio.verdict) })
    });
    let verdict = match ratio.verdict {
        Verdict::Better => plain("▼ less").ink(verdict_ink(ratio.verdict)).style(Style::Strong),
        Verdict::Worse => plain("▲ more").ink(verdict_ink(ratio.verdict)).style(Style::Strong),
        other => wording::verdict(other),
    };
    let verdict = ratio
        .p_adjusted
        .map_or(verdict.clone(), |p| verdict.hint(&format!("p {}{}", p_equals(p), allowing_for(family))));
    let wilcoxon = ratio.wilcoxon.map_or(muted(MISSING).into(), |test| {
        cell(Some(test.p_exact.unwrap_or(test.p_normal)), p_value).detail(format!("W = {}", brief(test.statistic)))
    });
    let zeros = (ratio.zeros > 0).then(|| format!("{} without a ratio", count(ratio.zeros)));
    vec![
        amounts::title(ratio.quantity).into(),
        count_cell(ratio.items).detail(zeros.unwrap_or_default()),
        mean(ratio.means.0),
        mean(ratio.means.1),
        cell(ratio.typical, |typical| format!("{}×", times(typical)))
            .detail(ratio.interval.map(|_| span).unwrap_or_default()),
        whiskers,
        Cell::from(verdict).detail(format!("less on {}, more on {}", count(ratio.less), count(ratio.more))),
        wilcoxon,
    ]
}

/// Ratios of sums, which no single item has.
fn totals(usage: &PairedUsage) -> impl Iterator<Item = Vec<Cell>> {
    let [baseline, candidate] = &usage.spending;
    let row = |name: &str, cells: [Cell; 2], change: Option<String>| {
        let [before, after] = cells;
        let change = change.map_or(muted(MISSING), muted).into();
        vec![
            name.into(),
            count_cell(usage.items),
            before,
            after,
            change,
            Cell::default(),
            Cell::default(),
            Cell::default(),
        ]
    };
    let [before, after] =
        [baseline, candidate].map(|spending| spending.per_success().filter(|_| !spending.is_partial()));
    let ratio = before.zip(after).map(|(before, after)| after / before).filter(|ratio| ratio.is_finite());
    let priced = baseline.total.and(candidate.total).and(baseline.successes).is_some();
    let success = priced.then(|| {
        row("Cost a success", [baseline, candidate].map(per_success), ratio.map(|ratio| format!("{}×", times(ratio))))
    });
    let cache = baseline.cache_hit.zip(candidate.cache_hit).map(|(before, after)| {
        row(
            "Cache hit",
            [before, after].map(|share| cell(Some(share), percent)),
            Some(format!("{} points", signed((after - before) * 100.0, 1))),
        )
    });
    success.into_iter().chain(cache)
}

/// Names the items that the row and its tests are without.
fn unknown(view: &View, ratio: &Ratio) -> Block {
    let links = ratio.unknown.iter().take(MOST_NAMED).map(|&item| view.item_link(view.cast.candidate, item));
    let more = ratio
        .unknown
        .len()
        .checked_sub(MOST_NAMED)
        .filter(|&more| more > 0)
        .map(|more| format!(" and {} more", count(more)));
    let start = format!(
        "{} leaves out {} where one run's is unknown: ",
        amounts::title(ratio.quantity),
        counted(ratio.unknown.len(), "item")
    );
    Block::Caption(
        plain(start)
            + links.reduce(|text: Text, link| text + ", " + link).unwrap_or_default()
            + more.unwrap_or_default()
            + ".",
    )
}

/// What agent benchmarks print beside their cost test.
fn on_the_score(view: &View) -> Option<String> {
    attempts::applies(view.study.group.run(view.cast.candidate)).then_some(())?;
    let comparisons = against_baseline(view.study, &view.cast);
    let paired = &comparisons.iter().find(|comparison| comparison.candidate == view.cast.candidate)?.contrast.shown;
    Some(format!(
        " Exact sign test on {}: better on {}, worse on {}, p {}. The tolerance is non-inferiority by one end of the 95% interval, and so a one-sided 97.5% bound.",
        view.study.yardstick.name,
        counted(paired.better, "item"),
        count(paired.worse),
        p_equals(sign_test(paired.better as u64, paired.worse as u64).p)
    ))
}
