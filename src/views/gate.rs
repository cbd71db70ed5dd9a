//! The release decision, written for a pull request.

use std::rc::Rc;

use itertools::Itertools;

use super::wording::{self, Units};
use super::{Inputs, View, compare};
use crate::analysis::comparison::{FEWEST_UNITS, Tolerance};
use crate::analysis::gate::{Check, Gate};
use crate::report::number::{count, counted};
use crate::report::screen::{Block, Card};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{Ink, plain, strong};

pub fn card(inputs: Inputs, gate: &Gate) -> Card {
    let failed = gate.checks.iter().filter(|check| !check.passed).count();
    let checks = counted(gate.checks.len(), "check");
    let untested = gate.checks.iter().filter_map(untested).collect_vec();
    let title = match failed {
        _ if gate.checks.is_empty() => {
            format!("Gate failed: there is no candidate, so {} was never compared.", gate.baseline)
        }
        0 if gate.passed() && !untested.is_empty() => format!(
            "Gate passed UNTESTED: too few items for a verdict in {} of {checks} against {}.",
            count(untested.len()),
            gate.baseline
        ),
        0 if gate.passed() => format!("Gate passed: {checks} against {}.", gate.baseline),
        0 => "Gate failed: some files could not be read, and may hold a run of the baseline or of a candidate."
            .to_owned(),
        _ => format!("Gate failed: {} of {checks} against {}.", count(failed), gate.baseline),
    };
    let mut columns = Vec::from(["Candidate", "Benchmark", "Gate", "Tolerance"].map(Column::words));
    columns.extend([Column::numbers("Difference"), Column::words("Verdict")]);
    columns.extend(["Items", "Better", "Worse"].map(Column::numbers));
    let mut blocks: Vec<Block> = (!gate.checks.is_empty())
        .then(|| Block::Table(Table::new("Checks", columns, gate.checks.iter().map(row))))
        .into_iter()
        .collect();
    blocks.splice(0..0, untested);
    blocks.extend(gate.checks.iter().map(|check| {
        let why = match &check.outcome {
            Ok((study, comparison)) => compare::tolerance_sentence(&View::new(inputs, study), comparison),
            Err(reason) => strong("Never compared. ") + reason.as_str(),
        };
        Block::Paragraph(plain(format!("{} on {}: ", check.candidate, check.benchmark)) + why)
    }));
    let used = gate
        .checks
        .iter()
        .filter_map(|check| check.outcome.as_ref().ok())
        .map(|(study, _)| study)
        .unique_by(|study| Rc::as_ptr(study));
    let cautions = used.flat_map(|study| {
        study
            .group
            .warnings
            .iter()
            .chain(&study.warnings)
            .map(|warning| format!("{}: {warning}", study.group.benchmark))
    });
    let problems = inputs.files.problems.iter().map(|problem| format!("{}: {}", problem.path, problem.message));
    blocks.extend(wording::warnings(cautions.unique().chain(problems)));
    Card::lead(title, blocks)
}

fn untested(check: &Check) -> Option<Block> {
    let paired = check.untested()?;
    let (worse, items) = (count(paired.worse), counted(paired.items, "item"));
    let rule =
        format!(" A verdict takes {FEWEST_UNITS} items or clusters, and without one --fail-on worse passes any drop.");
    let finding =
        format!("{} on {} was not tested, and is worse on {worse} of {items}.", check.candidate, check.benchmark);
    Some(Block::Warning(strong(finding) + rule))
}

fn row(check: &Check) -> Vec<Cell> {
    let result = if check.passed { strong("pass").ink(Ink::Good) } else { strong("FAIL").ink(Ink::Bad) };
    let mut row: Vec<Cell> = vec![check.candidate.as_str().into(), check.benchmark.as_str().into(), result.into()];
    let Ok((study, comparison)) = &check.outcome else {
        row.push("never compared".into());
        row.resize(9, Cell::default());
        return row;
    };
    let paired = &comparison.contrast.shown;
    let units = Units::of(study);
    let tolerance = match comparison.tolerance {
        Tolerance::Met => "met",
        Tolerance::Violated => "violated",
        Tolerance::Unknown => "unknown",
    };
    let difference = units.difference(paired).text + format!("{} of {}", units.points(), study.yardstick.name);
    row.extend([tolerance.into(), difference.into(), wording::verdict(comparison.finding.verdict).into()]);
    row.extend([paired.items, paired.better, paired.worse].map(|number| count(number).into()));
    row
}
