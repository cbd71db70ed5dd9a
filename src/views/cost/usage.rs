//! Where tokens, time and money go: by kind, by trial, by item and by slice.

use itertools::Itertools;

use super::{money, per_success};
use crate::analysis::cost::{self, Quantity, quantile};
use crate::analysis::standings;
use crate::report::address::Link;
use crate::report::chart::{Axis, Chart, Height, Point, Series, Shape, Ticks};
use crate::report::choices::key;
use crate::report::number::count;
use crate::report::screen::{Block, Card, Choice, Control, Width};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{muted, plain, strong};
use crate::views::View;
use crate::views::amounts::{self, amount, at_least, cell, count_cell, percent, seconds, whole};
use crate::views::controls::slice;

const DEAREST: usize = 8;
/// A distribution is drawn through this many of its quantiles at most.
const STEPS: usize = 200;
const MOST_SLICE_ROWS: usize = 200;
/// Holds the tag whose slices are shown.
const SLICED: &str = "cost-by";

pub fn tokens(view: &View) -> Option<Card> {
    view.measures(Quantity::Tokens).then_some(())?;
    let members = standings::order(view.study);
    let spendings = members.iter().map(|&member| view.meter(member).spending()).collect_vec();
    let kinds = ["Input", "Output", "Cache write", "Cache read"].into_iter().enumerate();
    let kinds =
        kinds.filter(|&(kind, _)| spendings.iter().any(|spending| spending.tokens[kind].is_some())).collect_vec();
    let cached = spendings.iter().any(|spending| spending.cache_hit.is_some());
    let mut columns = vec![Column::words("Run")];
    columns.extend(kinds.iter().map(|&(_, title)| Column::numbers(title)).chain([Column::numbers("Total")]));
    columns.extend(cached.then(|| Column::numbers(plain("Cache hit").hint("Cache reads over input and cache reads"))));
    let rows = members.iter().zip(&spendings).map(|(&member, spending)| {
        let (total, known) = (spending.tokens.into_iter().flatten().reduce(|a, b| a + b), spending.trials_with_tokens);
        let basis = (known < spending.trials())
            .then(|| format!("known for {} of {} trials", count(known), count(spending.trials())));
        let mut row = vec![Cell::from(view.label(member)).detail(basis.unwrap_or_default())];
        row.extend(kinds.iter().map(|&(kind, _)| cell(spending.tokens[kind], whole)));
        row.push(
            cell(total, whole)
                .detail(total.map(|total| format!("{} a trial", whole(total / known as f64))).unwrap_or_default()),
        );
        row.extend(cached.then(|| cell(spending.cache_hit, percent)));
        row
    });
    let caption = "Input is what was not read from a cache, so the parts add up to the total.";
    let blocks = vec![Block::Table(Table::new("Tokens", columns, rows)), Block::Caption(caption.into())];
    Some(Card::new("Tokens", blocks))
}

pub fn time(view: &View) -> Option<Card> {
    let timed =
        standings::order(view.study).into_iter().map(|member| (member, view.meter(member).sorted(Quantity::Seconds)));
    let timed = timed.filter(|(_, times)| !times.is_empty()).collect_vec();
    let (low, high) = timed.iter().flat_map(|(_, times)| [times[0], times[times.len() - 1]]).minmax().into_option()?;
    let series = timed.iter().map(|(member, times)| {
        let steps = times.len().min(STEPS);
        let reached = (0..=steps).map(|step| step * times.len() / steps);
        let points =
            reached.map(|done| Point::at(times[done.saturating_sub(1)], 100.0 * done as f64 / times.len() as f64));
        Series::new(view.name(*member), view.ink(*member), Shape::Line, points)
    });
    let x = Axis::new("seconds").ticks(if low > 0.0 && high > 30.0 * low { Ticks::Logarithmic } else { Ticks::Linear });
    let chart = Chart::new("How long trials take", x, Axis::new("trials done, %").range(0.0, 100.0), series.collect());
    let columns = ["Trials", "Mean", "Median", "90%", "99%", "Longest"].map(Column::numbers);
    let rows = timed.iter().map(|(member, times)| {
        let mean = times.iter().sum::<f64>() / times.len() as f64;
        let marks = [0.5, 0.9, 0.99, 1.0].map(|share| cell(quantile(times, share), seconds));
        [view.label(*member).into(), count_cell(times.len()), cell(Some(mean), seconds)]
            .into_iter()
            .chain(marks)
            .collect()
    });
    let table = Table::new("Time by run", std::iter::once(Column::words("Run")).chain(columns).collect(), rows);
    let blocks = vec![Block::Chart(Chart { height: Height::Short, ..chart }), Block::Table(table)];
    Some(Card::new(strong("Time") + muted(" · a trial's, without cached replies"), blocks))
}

pub fn dearest(view: &View, quantity: Quantity) -> Option<Card> {
    let meters = view.study.members().map(|member| view.meter(member)).collect_vec();
    let values = meters
        .iter()
        .enumerate()
        .flat_map(|(member, meter)| meter.floors(quantity).map(move |(item, value)| (member, item, value)));
    let dearest =
        values.k_smallest_by(DEAREST, |a, b| b.2.total_cmp(&a.2).then((a.0, a.1).cmp(&(b.0, b.1)))).collect_vec();
    let totals = meters.iter().map(|meter| meter.floors(quantity).map(|(_, value)| value).sum::<f64>()).collect_vec();
    let rows = dearest.iter().map(|&(member, item, value)| {
        vec![
            view.item_link(member, item).into(),
            view.label(member).into(),
            cell(Some(value), |value| {
                at_least(meters[member].of_item(quantity, item).is_none(), amount(quantity, value))
            }),
            cell(Some(value / totals[member]).filter(|share| share.is_finite()), percent),
            view.units.score_cell(view.study.value(member, item)),
        ]
    });
    let mut columns = vec![Column::words("Item"), Column::words("Run"), Column::numbers(amounts::title(quantity))];
    columns.extend([
        Column::numbers(plain("Share").hint("Of what its run is known to have spent")),
        Column::numbers(view.units.score_title(&view.study.yardstick.name)),
    ]);
    let table = Table::new("The most expensive items", columns, rows);
    (!table.rows.is_empty())
        .then(|| Card::new("The most expensive items", vec![Block::Table(table)]).width(Width::Half))
}

pub fn slices(view: &View) -> Option<Card> {
    view.measures(Quantity::Dollars).then_some(())?;
    let (study, tags) = (view.study, &view.study.group.tags().slices);
    let (tag, labels) = view.address.get(SLICED).and_then(|tag| tags.get_key_value(tag)).or(tags.first())?;
    let members = standings::order(study);
    let slices = study.items.iter().copied().into_group_map_by(|&item| labels.code(item as usize)).into_iter().sorted();
    let slices = slices.filter_map(|(code, items)| Some((labels.name(code?), items))).collect_vec();
    let successes = cost::success_metric(study).is_some();
    let row = |((label, items), &member): (&(&str, Vec<u32>), &usize)| {
        let meter = view.meter(member);
        let spending = Some(meter.spending_on(items)).filter(|spending| spending.trials() > 0)?;
        let mut row = vec![
            plain(*label).link(slice(Link::default(), key::FILTER, tag, label)).into(),
            view.label(member).into(),
            count_cell(items.iter().filter(|&&item| meter.rows(item as usize).next().is_some()).count()),
            count_cell(spending.trials()),
            view.units.score_cell(study.mean(member, items, true)),
            money(spending.per_item, &spending),
        ];
        row.extend(successes.then(|| per_success(&spending)));
        Some(row)
    };
    let mut columns =
        vec![Column::words(tag.as_str()), Column::words("Run"), Column::numbers("Items"), Column::numbers("Trials")];
    columns.extend([Column::numbers(view.units.score_title(&study.yardstick.name)), Column::numbers("Cost an item")]);
    columns.extend(successes.then(|| Column::numbers("Cost a success")));
    let rows = slices.iter().cartesian_product(&members).filter_map(row).take(MOST_SLICE_ROWS);
    let choices = tags.keys().map(|name| Choice::new(name, Link::to(SLICED, name), name == tag)).collect();
    let mut blocks = Vec::from_iter(
        (tags.len() > 1).then(|| Block::Controls(vec![Control::Menu { label: "Tag".to_owned(), choices }])),
    );
    blocks.push(Block::Table(Table::new("Cost by slice", columns, rows)));
    let cut = slices.len() * members.len() > MOST_SLICE_ROWS;
    blocks.extend(cut.then(|| {
        Block::Caption(format!("The first {MOST_SLICE_ROWS} rows. Filter the items to see another slice.").into())
    }));
    Some(Card::new(format!("Cost by {tag}"), blocks))
}
