//! What can be asked or must be said about a table once all its rows are read.

use itertools::Itertools;

use super::doubt::{Answer, Doubt, column_key, option};
use super::fill::{Filled, Tally};
use super::mapping::{Column, has, having};
use super::reasons;
use super::roles::{self, Role};

/// Also takes out the measures that are in doubt, so that nothing rests on a guess.
pub fn review(columns: &[Column], filled: &mut Filled) -> Vec<Doubt> {
    let mut doubts = Vec::from_iter(repeats(columns, filled));
    doubts.extend(reasons::doubt(columns, filled.tallies.iter().map(|tally| tally.messages)));
    for (column, tally) in columns.iter().zip(&filled.tallies) {
        let name = &column.name;
        // Warnings travel in links and saved reports, so this one does not quote the cell.
        filled.warnings.extend(tally.first_unreadable.map(|row| {
            let count = tally.unreadable;
            format!("Cells under {name} that hold no number count as missing ({count}, the first in row {row}).")
        }));
        let Some(mut doubt) = decimal(column, tally).or_else(|| unit(column, tally)) else { continue };
        if let Some((measure, _)) = column.role.measure() {
            filled.parts.iter_mut().for_each(|part| drop(part.rows.measures.shift_remove(measure)));
            doubt = Doubt::passing(format!("{} Until that is settled it is not used.", doubt.question), doubt.answers);
        }
        doubts.push(doubt);
    }
    doubts
}

fn decimal(column: &Column, tally: &Tally) -> Option<Doubt> {
    let (name, cell) = (&column.name, tally.ambiguous.as_ref()?);
    let (small, large) = (cell.replace(',', "."), cell.replace([',', '.'], ""));
    let [as_point, as_comma] = if cell.contains(',') { [&large, &small] } else { [&small, &large] };
    let answer = |mark, reading| Answer::new(&format!("It is {reading}"), column_key(option::DECIMAL, name), mark);
    let question = format!(
        "In the column {name}, {cell} could be {as_point} (with a decimal point) or {as_comma} (with a decimal comma)."
    );
    Some(Doubt::blocking(question, vec![answer("point", as_point), answer("comma", as_comma)]))
}

fn unit(column: &Column, tally: &Tally) -> Option<Doubt> {
    let (name, largest) = (&column.name, tally.largest_bare);
    let is_confidence = column.role == Role::Confidence;
    if column.percent.is_some() || largest == 0.0 || !(column.role.is_score() || is_confidence) {
        return None;
    }
    let answer = |label, unit| Answer::new(label, column_key(option::UNIT, name), unit);
    let answers = vec![answer("They are percentages", "percent"), answer("Take them as they are", "plain")];
    let says_percent = roles::says_percent(name);
    let (blocks, question) = if says_percent && largest <= 1.0 {
        (true, format!("The column {name} is named as percentages, yet no number in it is above 1."))
    } else if says_percent {
        return None;
    } else if tally.has_percent_signs {
        (true, format!("The column {name} mixes percentages with numbers such as {largest}, which have no sign."))
    } else if is_confidence && largest > 1.0 {
        (true, format!("The column {name} goes up to {largest}, and a confidence goes from 0 to 1."))
    } else if largest > 10.0 && largest <= 100.0 {
        (false, format!("The column {name} goes up to {largest}. It is taken as it is, and could be percentages."))
    } else {
        return None;
    };
    Some(Doubt { question, answers, blocks })
}

fn repeats(columns: &[Column], filled: &mut Filled) -> Option<Doubt> {
    let repeats = &filled.repeats;
    if repeats.count == 0 {
        return None;
    }
    let numbered = has(columns, Role::Trial);
    let mut tags = columns.iter().filter(|column| column.role == Role::Tag && !column.chosen);
    let Some(telling) = tags.find(|column| repeats.told_apart_by(&roles::metric_name(&column.name))) else {
        filled.warnings.extend(
            (!numbered).then(|| {
                format!("Rows that repeat an item of a run count as further trials of it ({}).", repeats.count)
            }),
        );
        return None;
    };
    let name = telling.name.as_str();
    let with = |role| having(columns, role).map(|index| columns[index].name.as_str()).chain([name]).collect_vec();
    let alone = [
        ("It names the benchmark", Role::Benchmark),
        ("It names the metric", Role::Metric),
        ("It counts trials", Role::Trial),
    ];
    let alone = alone.into_iter().filter(|&(_, role)| !has(columns, role));
    let answers = [Answer::roles("It tells runs apart", &with(Role::Run), Role::Run)]
        .into_iter()
        .chain(has(columns, Role::Item).then(|| Answer::roles("It tells items apart", &with(Role::Item), Role::Item)))
        .chain(alone.map(|(label, role)| Answer::roles(label, &[name], role)))
        .chain([Answer::roles("It does not matter", &[name], Role::Ignore)]);
    let question =
        format!("A run has several rows for one item (such as {}), which differ in {name}.", repeats.example);
    Some(Doubt::blocking(question, answers.collect()))
}
