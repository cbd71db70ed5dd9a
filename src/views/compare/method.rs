//! "Method and other tests": a sentence for the paper, what other tools would report, and the method's settings.

use crate::analysis::Treatment;
use crate::analysis::comparison::Comparison;
use crate::analysis::detail::{self, OtherTests};
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::number::{count, counted, fixed, p_value};
use crate::report::screen::{Block, Card, Choice, Control};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{muted, plain};
use crate::stats::classic::{Percentile, TTest};
use crate::stats::interval::{METHOD_VERSION, Method};
use crate::views::View;
use crate::views::controls::number_field;
use crate::views::wording::p_equals;

/// The other tests can take as long as all the rest, so they are computed only when this key is set.
const SHOWN: &str = "method";
const TITLE: &str = "Method and other tests";

pub fn card(view: &View, comparison: &Comparison) -> Card {
    let toggle =
        |verb: &str, link| Control::Button { face: format!("{verb} the other tests"), label: String::new(), link };
    let sentence =
        Block::Passage { label: "For a methods section".into(), body: sentence(view, comparison).into(), copy: true };
    if view.address.get(SHOWN).is_none() {
        return Card::new(TITLE, vec![sentence, Block::Controls(vec![toggle("Show", Link::to(SHOWN, "1"))])]);
    }
    let tests = view.study.once((view.cast.baseline, view.cast.candidate), || detail::other_tests(view.duel()));
    let weights = if view.study.weights.is_some() {
        " The t test and the tests of signs and ranks count every item once."
    } else {
        ""
    };
    let caution = format!(
        "These are for checking against papers and other tools, and decide nothing here. Plain percentile intervals are too narrow for few items or scores near the ceiling.{weights}"
    );
    let controls = settings(view).into_iter().chain([toggle("Hide", Link::without(SHOWN))]).collect();
    Card::new(
        TITLE,
        vec![sentence, Block::Table(table(view, &tests)), Block::Caption(caution.into()), Block::Controls(controls)],
    )
}

fn sentence(view: &View, comparison: &Comparison) -> String {
    let (study, paired) = (view.study, &comparison.contrast.shown);
    let resampling = study.choices.resampling;
    let method = match paired.estimate.map(|estimate| estimate.method) {
        Some(Method::Exact) => "padded paired bootstrap, computed exactly".to_owned(),
        Some(Method::ClosedForm) => "closed form of the padded paired bootstrap".to_owned(),
        _ => format!(
            "padded paired bootstrap, {} resamples, seed {}",
            count(resampling.resamples as usize),
            resampling.seed
        ),
    };
    let mut parts = vec![format!(
        "We compared {} with {} on {} of {}{}. The difference in {} was {}{} (95% interval by the {method}; abreast method {METHOD_VERSION}).",
        view.name(comparison.candidate),
        view.name(view.cast.baseline),
        counted(paired.items, "paired item"),
        study.group.benchmark,
        if study.is_filtered() { ", a filtered subset" } else { "" },
        study.yardstick.name,
        view.units.difference(paired).text,
        view.units.points(),
    )];
    parts.extend(detail::has_trials(view.duel()).then(|| "Trials were averaged within each item.".to_owned()));
    parts.extend(study.weights.is_some().then(|| "Subtasks were weighted as in the reported score.".to_owned()));
    parts.extend(
        study.clusters.as_ref().map(|clusters| {
            format!("Items were resampled in {} by {}.", counted(paired.units, "cluster"), clusters.tag)
        }),
    );
    let treatment = if study.treatment() == Treatment::Worst { "scored as the worst value" } else { "left out" };
    parts
        .extend((comparison.contrast.gaps > 0).then(|| format!("Errored trials and unpaired items were {treatment}.")));
    parts.extend(comparison.finding.p_adjusted.map(|p| match comparison.finding.family {
        1 => format!("The two-sided test gave p {}.", p_equals(p)),
        family => format!("The two-sided test gave p {}, Holm-adjusted over {family} comparisons.", p_equals(p)),
    }));
    parts.join(" ")
}

fn table(view: &View, tests: &OtherTests) -> Table {
    let row = |name: &str, interval: Option<(f64, f64)>, p: Option<f64>, remark: String| -> Vec<Cell> {
        let interval = interval.map(|(low, high)| format!("[{}, {}]", view.units.gap(low), view.units.gap(high)));
        vec![
            plain(name).into(),
            interval.unwrap_or_default().into(),
            p.map(p_value).unwrap_or_default().into(),
            muted(remark).into(),
        ]
    };
    let percentile = |name: &str, found: &Option<Percentile>| {
        found.as_ref().map(|found| {
            let (low, high) = found.interval;
            let remarks = [
                found.exact.then(|| "exact".to_owned()),
                Some(format!("{}% of draws at or below 0", fixed(found.no_gain_share * 100.0, 1))),
                (low == high).then(|| "degenerate".to_owned()),
            ];
            row(name, Some(found.interval), None, remarks.into_iter().flatten().collect::<Vec<_>>().join("; "))
        })
    };
    let t_test = |name: &str, test: &Option<TTest>| {
        test.as_ref().map(|test| row(name, Some(test.interval), Some(test.p), format!("t = {}", fixed(test.t, 2))))
    };
    let rows = [
        percentile("Percentile bootstrap, by item", &tests.by_item),
        percentile("Percentile bootstrap, by cluster", &tests.by_cluster),
        percentile("Percentile bootstrap, by trial", &tests.by_trial),
        t_test("Paired t", &tests.paired_t),
        t_test("Cluster-robust t", &tests.cluster_t),
        tests.tango.map(|ends| row("Tango's score interval", Some(ends), None, String::new())),
        Some(row("Exact sign test", None, Some(tests.sign.p), "ties left out".to_owned())),
        tests.mcnemar.as_ref().map(|test| {
            row("McNemar", None, Some(test.p), format!("χ² = {}, no continuity correction", fixed(test.chi2, 2)))
        }),
        tests.wilcoxon.as_ref().map(|test| {
            let how = if test.p_exact.is_some() { "exact" } else { "normal approximation" };
            row(
                "Wilcoxon signed-rank",
                None,
                Some(test.p_exact.unwrap_or(test.p_normal)),
                format!("W = {}; {how}", fixed(test.statistic, 1)),
            )
        }),
    ];
    let columns = vec![
        Column::words("Test"),
        Column::numbers(view.units.gap_title("95% interval")),
        Column::numbers("p, not adjusted"),
        Column::words("Remark"),
    ];
    Table::new("Other tests", columns, rows.into_iter().flatten())
}

fn settings(view: &View) -> Vec<Control> {
    let (yardstick, resampling) = (&view.study.yardstick, view.study.choices.resampling);
    let of_metric = |prefix: &str| format!("{prefix}{}", yardstick.name);
    let own = view.study.choices.ranges.get(&yardstick.name).copied().unwrap_or_default();
    let direction = |end: &str, higher| {
        Choice::new(end, Link::to(of_metric(key::BETTER), end), higher == yardstick.higher_is_better)
    };
    vec![
        number_field(
            &format!("{} ranges from", yardstick.name),
            of_metric(key::LOW),
            own.0.or(yardstick.range.map(|range| range.0)),
            1.0,
            "",
        ),
        number_field("to", of_metric(key::HIGH), own.1.or(yardstick.range.map(|range| range.1)), 1.0, ""),
        Control::Switch {
            label: "Better is".to_owned(),
            choices: vec![direction("higher", true), direction("lower", false)],
        },
        number_field("Seed", key::SEED, Some(resampling.seed as f64), 1.0, ""),
        number_field("Resamples", key::RESAMPLES, Some(resampling.resamples.into()), 1.0, ""),
    ]
}
