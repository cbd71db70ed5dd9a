//! The prices in force, which the reader can overrule.

use itertools::Itertools;

use crate::analysis::cost::Tariff;
use crate::files::file_name;
use crate::report::address::Link;
use crate::report::choices::key;
use crate::report::screen::{Block, Card, Control, Field, FieldKind, Width};
use crate::report::text::{Ink, muted, plain, strong};
use crate::views::View;
use crate::views::wording::listed;

/// In the order of the rates.
const KINDS: [&str; 4] = ["Input", "Output", "Cache write", "Cache read"];

pub fn card(view: &View) -> Option<Card> {
    let meters = view
        .study
        .members()
        .map(|member| view.meter(member))
        .filter(|meter| meter.spending().trials_with_tokens > 0)
        .collect_vec();
    let tariffs = meters.iter().map(|meter| meter.tariff()).fold(Vec::new(), |mut distinct: Vec<&Tariff>, tariff| {
        distinct.extend((!distinct.contains(&tariff)).then_some(tariff));
        distinct
    });
    let mut blocks = Vec::new();
    for tariff in tariffs {
        let billed = || meters.iter().filter(|meter| meter.tariff() == tariff);
        let used = |kind: &usize| billed().any(|meter| meter.spending().tokens[*kind].is_some_and(|count| count > 0.0));
        let source = match (&tariff.listed, tariff.edited == [None; 4]) {
            (Some((path, _)), true) => format!("from {}", file_name(path)),
            (Some((path, Ok(_))), false) => format!("your prices, else from {}", file_name(path)),
            (_, false) => "your prices".to_owned(),
            (None, true) => "no prices".to_owned(),
        };
        let mut line = strong(&tariff.name) + muted(format!(" · {source}"));
        for (rate, remark) in [(Some(0.0), "counted as free"), (None, "still to be priced")] {
            let rates = tariff.rates.as_ref().ok().filter(|rates| **rates != [None; 4]);
            let kinds = (0..4).filter(used).filter(|&kind| rates.is_some_and(|rates| rates[kind] == rate));
            let kinds = kinds.map(|kind| KINDS[kind].to_lowercase()).collect_vec();
            if !kinds.is_empty() {
                line = line + muted(" · ") + plain(format!("{} tokens are {remark}", listed(&kinds))).ink(Ink::Warning);
            }
        }
        blocks.push(Block::Paragraph(line));
        blocks.push(Block::Controls(fields(view, tariff)));
    }
    (!blocks.is_empty()).then_some(())?;
    let rule = "A trial is priced once each kind of token that it used has a price. Until then its cost is the one that the producer reported.";
    blocks.push(Block::Caption(rule.into()));
    Some(Card::new(strong("Prices") + muted(" · US dollars for a million tokens"), blocks).width(Width::Half))
}

fn fields(view: &View, tariff: &Tariff) -> Vec<Control> {
    let keys = key::PRICES.map(|prefix| format!("{prefix}{}", tariff.name));
    let field = |kind: usize| {
        let listed = tariff.listed.as_ref().and_then(|(_, entry)| Some(entry.as_ref().ok()?[kind].to_string()));
        Control::Field(Field {
            label: KINDS[kind].to_owned(),
            value: view.address.get(&keys[kind]).map(str::to_owned).or(listed).unwrap_or_default(),
            key: keys[kind].clone(),
            kind: FieldKind::Number { scale: 1.0 },
            ..Field::default()
        })
    };
    let reset = (tariff.edited != [None; 4]).then(|| Control::Button {
        face: "Reset".to_owned(),
        label: format!("Reset the prices of {}", tariff.name),
        link: keys.iter().fold(Link::default(), Link::clear),
    });
    (0..4).map(field).chain(reset).collect()
}
