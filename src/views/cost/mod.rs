//! What does a success cost, and where do tokens and time go?

mod front;
mod paired;
mod prices;
mod tools;
mod usage;

use itertools::Itertools;

pub use paired::card as comparison;

use super::amounts::{self, amount, at_least, cell, dollars};
use super::controls::options;
use super::trials;
use super::wording::{self, MISSING};
use super::{Content, Tab, View};
use crate::analysis::cost::{self, Meter, Origin, Quantity, Spending, Trials};
use crate::analysis::standings;
use crate::order::PutInOrder;
use crate::report::json::warnings;
use crate::report::number::{count, counted};
use crate::report::screen::{Block, Card, Control};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{Ink, Text, muted, plain};

pub const TAB: Tab = Tab {
    key: "cost",
    title: "Cost",
    applies: |view| cost::has_usage(view.study),
    needs: "tokens, costs, times or tool calls",
    content,
};

/// Holds the quantity that the score is held against.
const QUANTITY: &str = "usage";
/// Holds whose spending is counted.
const SPENT: &str = "spent";
/// The kind of pick that opens trials by where their cost comes from.
const ORIGIN: &str = "cost";

impl<'a> View<'a> {
    fn counted_trials(&self) -> Trials {
        if self.address.get(SPENT) == Some("finished") { Trials::Finished } else { Trials::All }
    }

    fn meter(&self, member: usize) -> Meter<'a> {
        Meter::new(self.study, member, self.counted_trials())
    }

    /// Offered where it changes something.
    fn spent_switch(&self) -> Option<Control> {
        let errors = self.study.members().any(|member| standings::standing(self.study, member).errors > 0);
        let choices = options(SPENT, self.address.get(SPENT), &[("", "counted"), ("finished", "left out")]);
        errors.then(|| Control::Switch { label: "What errored trials spent is".to_owned(), choices })
    }

    fn measures(&self, quantity: Quantity) -> bool {
        self.study.members().any(|member| match quantity {
            Quantity::Dollars => self.meter(member).spending().total.is_some(),
            _ => self.meter(member).by_item(quantity).next().is_some(),
        })
    }
}

fn content(view: &View) -> Content {
    let known = Quantity::ALL.into_iter().filter(|&quantity| view.measures(quantity)).collect_vec();
    let asked = known.iter().find(|&&quantity| Some(amounts::title(quantity)) == view.address.get(QUANTITY));
    let quantity = asked.or(known.first()).copied().unwrap_or(Quantity::Dollars);
    let titles = known.iter().map(|&quantity| (amounts::title(quantity), amounts::title(quantity))).collect_vec();
    let choices = options(QUANTITY, view.address.get(QUANTITY), &titles);
    let mut controls = vec![view.metric_menu()];
    controls.extend((known.len() > 1).then(|| Control::Switch { label: "against".to_owned(), choices }));
    controls.extend(view.spent_switch());
    controls.extend(view.filter_controls());

    let mut lead = summary(view, quantity);
    lead.blocks.splice(1..1, wording::warnings(warnings(view.study, &view.cast)));
    let table = lead.blocks.iter().position(|block| matches!(block, Block::Table(_))).unwrap_or(1);
    lead.blocks.splice(table..table, front::blocks(view, quantity));
    let mut cards = vec![lead];
    cards.extend(by_origin(view));
    cards.extend(paired::with_menus(view));
    let usage = [
        prices::card(view),
        usage::dearest(view, quantity),
        usage::tokens(view),
        usage::slices(view),
        usage::time(view),
    ];
    cards.extend(usage.into_iter().flatten());
    cards.extend(tools::cards(view));
    Content { controls, cards, ..Content::default() }
}

pub fn printed(view: &View) -> Option<Card> {
    let quantity = [Quantity::Dollars, Quantity::Tokens]
        .into_iter()
        .find(|&quantity| cost::has_usage(view.study) && view.measures(quantity))?;
    let mut card = summary(view, quantity);
    card.blocks.insert(0, Block::Paragraph(card.title));
    Some(Card::new("Cost", card.blocks))
}

fn summary(view: &View, quantity: Quantity) -> Card {
    let mut blocks = vec![Block::Paragraph(muted(bill(view)))];
    let faults = view.study.members().filter_map(|member| view.meter(member).tariff().rates.clone().err());
    blocks.extend(wording::warnings(
        faults.unique().map(|fault| format!("{fault} The costs that depend on it are unknown.")),
    ));
    blocks.push(Block::Table(table(view, quantity)));
    let success = cost::success_metric(view.study).filter(|_| view.measures(Quantity::Dollars));
    let success = success.map(|(metric, best)| {
        format!(
            " A success is a trial with {metric} = {best}; what the other trials spent is shared among the successes."
        )
    });
    let method = "An item's amount is the mean of its trials. Intervals are 95% and approximate, since one rare runaway can move a mean past them.";
    blocks.push(Block::Caption(format!("{method}{}", success.unwrap_or_default()).into()));
    Card::lead(headline(view, quantity), blocks)
}

fn headline(view: &View, quantity: Quantity) -> String {
    let members = || view.study.members();
    let per_success = |member| {
        let spending = view.meter(member).spending();
        Some((member, spending.per_success()?, spending.is_partial()))
    };
    let per_item = |member| view.meter(member).level(quantity).map(|level| (member, level.mean, level.partial));
    let successes = members().filter(|_| quantity == Quantity::Dollars).filter_map(per_success).collect_vec();
    let (subject, unit, mut amounts) = match quantity {
        Quantity::Dollars if !successes.is_empty() => ("A success costs", "", successes),
        Quantity::Dollars => ("An item costs", "", members().filter_map(per_item).collect()),
        Quantity::Seconds => ("An item takes", "", members().filter_map(per_item).collect()),
        Quantity::Tokens => ("An item takes", " tokens", members().filter_map(per_item).collect()),
        Quantity::Turns => ("An item takes", " turns", members().filter_map(per_item).collect()),
        Quantity::ToolCalls => ("An item takes", " tool calls", members().filter_map(per_item).collect()),
    };
    amounts.order_by(|a, b| a.1.total_cmp(&b.1));
    let with = |&(member, value, partial): &(usize, f64, bool)| {
        format!("{}{unit} with {}", at_least(partial, amount(quantity, value)), view.name(member))
    };
    // A floor is neither end of a range.
    let (floors, whole): (Vec<_>, Vec<_>) = amounts.into_iter().partition(|&(_, _, partial)| partial);
    let known = match &whole[..] {
        [] => None,
        [only] => Some(with(only)),
        [low, high] => Some(format!("{} and {}", with(low), with(high))),
        [low, .., high] => Some(format!("from {} to {}", with(low), with(high))),
    };
    match (known, &floors[..]) {
        (None, []) => "No cost is known for these items.".to_owned(),
        (None, [only]) => format!("{subject} {}.", with(only)),
        (None, [low, ..]) => format!("{subject} {}. Only a floor is known for each run.", with(low)),
        (Some(known), []) => format!("{subject} {known}."),
        (Some(known), [only]) => format!("{subject} {known}, and {}.", with(only)),
        (Some(known), floors) => {
            format!("{subject} {known}. For {} only a floor is known.", counted(floors.len(), "run"))
        }
    }
}

/// What all the runs spent together.
fn bill(view: &View) -> String {
    let spendings = view.study.members().map(|member| view.meter(member).spending()).collect_vec();
    let sum = |pick: fn(&Spending) -> Option<f64>| {
        spendings.iter().filter_map(|spending| pick(spending)).reduce(|a, b| a + b)
    };
    let Some(total) = sum(|spending| spending.total) else {
        let tokens = spendings.iter().any(|spending| spending.trials_with_tokens > 0);
        return if tokens {
            "No cost is known. Add a prices.json or type the prices, and the tokens are priced."
        } else {
            "These files hold no tokens or costs."
        }
        .to_owned();
    };
    let gaps: usize = spendings.iter().map(|spending| spending.missing + spending.short).sum();
    let trials = counted(spendings.iter().map(|spending| spending.trials()).sum(), "trial");
    let mut words = format!("In all, {trials} cost {}", at_least(gaps > 0, dollars(total)));
    words.extend(
        sum(|spending| spending.errored)
            .filter(|&spent| spent > 0.0)
            .map(|spent| format!(", of which {} went on errors", dollars(spent))),
    );
    words.extend((gaps > 0).then(|| format!(". The cost is missing or incomplete for {}", count(gaps))));
    words + if view.counted_trials() == Trials::Finished { ". Errored trials are left out." } else { "." }
}

fn money(amount: Option<f64>, spending: &Spending) -> Cell {
    cell(amount, |amount| at_least(spending.is_partial(), dollars(amount)))
}

fn per_success(spending: &Spending) -> Cell {
    match (spending.total, spending.successes) {
        (Some(_), Some(0)) => Cell::from(muted("undefined")).detail("no success"),
        _ => money(spending.per_success(), spending),
    }
}

fn table(view: &View, quantity: Quantity) -> Table {
    let (study, priced) = (view.study, view.measures(Quantity::Dollars));
    let successes = priced && cost::success_metric(study).is_some();
    let mut columns = vec![Column::words("Run"), Column::numbers(view.units.score_title(&study.yardstick.name))];
    columns.push(Column::numbers(format!("{} an item", amounts::title(quantity))));
    columns.extend(successes.then(|| Column::numbers("Cost a success")));
    columns
        .extend(priced.then(|| [Column::numbers("Total cost"), Column::words("Trials' costs")]).into_iter().flatten());
    let span = |quantity, ends: Option<(f64, f64)>| {
        ends.map(|(low, high)| format!("about {} to {}", amount(quantity, low), amount(quantity, high)))
            .unwrap_or_default()
    };
    let row = |member| {
        let meter = view.meter(member);
        let spending = meter.spending();
        let level = meter.level(quantity).map_or(muted(MISSING).into(), |level| {
            Cell::number(level.mean, at_least(level.partial, amount(quantity, level.mean)))
                .detail(span(quantity, level.interval))
        });
        let mut row = vec![view.label(member).into(), view.units.score_cell(standings::score(study, member)), level];
        row.extend(successes.then(|| match meter.per_success_interval() {
            None => per_success(&spending),
            ends => per_success(&spending).detail(span(Quantity::Dollars, ends)),
        }));
        let errored =
            spending.errored.filter(|&spent| spent > 0.0).map(|spent| format!("{} on errors", dollars(spent)));
        let total = money(spending.total, &spending).detail(errored.unwrap_or_default());
        row.extend(priced.then(|| [total, origins(view, member, &spending).into()]).into_iter().flatten());
        row
    };
    Table::new("Cost by run", columns, standings::order(study).into_iter().map(row))
}

/// `70 priced · 1 missing`.
fn origins(view: &View, member: usize, spending: &Spending) -> Text {
    let counts = [
        (spending.priced, "priced", Ink::Plain),
        (spending.reported, "reported", Ink::Plain),
        (spending.short, "incomplete", Ink::Warning),
        (spending.missing, "missing", Ink::Warning),
    ];
    let parts = counts.into_iter().filter(|&(number, ..)| number > 0).map(|(number, word, ink)| {
        plain(format!("{} {word}", count(number))).ink(ink).link(view.pick(Some(member), ORIGIN, word))
    });
    parts.reduce(|text, part| text + muted(" · ") + part).unwrap_or_default()
}

fn by_origin(view: &View) -> Option<Card> {
    let pick = view.picked().filter(|pick| pick.kind == ORIGIN)?;
    let meter = view.meter(pick.member?);
    let wanted = |trial: &trials::Trial| {
        meter.rows(trial.item).contains(&trial.row)
            && match meter.cost(trial.row) {
                None => pick.value == "missing",
                Some(cost) if pick.value == "incomplete" => cost.short,
                Some(cost) => pick.value == if cost.origin == Origin::Priced { "priced" } else { "reported" },
            }
    };
    let title = trials::titled(view, format!("Trials whose cost is {}", pick.value), pick.member);
    Some(trials::card(view, title, &view.trials(pick.member).filter(wanted).collect_vec(), true))
}
