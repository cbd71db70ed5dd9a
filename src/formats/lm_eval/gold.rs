//! Which choice is right. A target of digits can be a position or a choice's text, and the file may not tell which.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::records::{argument, requests, task_of};
use crate::files::json::Object;
use crate::run::{Rows, likeliest};

/// The ways to read one target, the likelier first, and the verdict to test them against.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Readings {
    pub candidates: [Option<u32>; 2],
    /// Whether the likeliest choice was graded right.
    pub correct: Option<bool>,
}

impl Readings {
    /// With `typed` targets a number is a position and a string is a text; otherwise digits are usually a position.
    pub fn of(record: &Object, choices: usize, typed: bool) -> Self {
        let target = record.get("target");
        let Some(text) = target.scalar().filter(|_| choices > 0) else { return Self::default() };
        let by_position = text.trim().parse::<u32>().ok().filter(|&position| (position as usize) < choices);
        let by_text = target.is_string().then(|| {
            let is_target = |request| argument(request, 1).str().is_some_and(|choice| choice.trim() == text.trim());
            // Winogrande varies the context and repeats the continuation, which then names no choice.
            requests(record.get("arguments"))
                .take(choices)
                .positions(is_target)
                .exactly_one()
                .ok()
                .map(|position| position as u32)
        });
        let candidates = if typed && target.is_string() {
            [by_text.flatten(), by_position]
        } else {
            [by_position, by_text.flatten()]
        };
        let correct = record.get("acc").score().filter(|&acc| acc == 0.0 || acc == 1.0).map(|acc| acc == 1.0);
        Self { candidates, correct }
    }
}

/// Sets each row's gold choice by the reading that its task's verdicts bear out, and leaves it unknown otherwise.
pub fn settle(rows: &mut Rows, readings: &[Readings]) {
    let predicted: Vec<Option<u32>> =
        (0..rows.len()).map(|row| likeliest(rows.choices(row)).map(|choice| choice as u32)).collect();
    let positions: Vec<usize> = (0..rows.len()).collect();
    let tasks: Vec<&[usize]> = positions.chunk_by(|&a, &b| task_of(rows.key(a)) == task_of(rows.key(b))).collect();
    for task in tasks {
        let contradicted = |row: usize, way: usize| {
            let Readings { candidates, correct } = readings[row];
            candidates[way].is_some() && correct.is_some_and(|correct| correct != (candidates[way] == predicted[row]))
        };
        let misses = |way: usize| {
            task.iter().filter(|&&row| readings[row].candidates[way].is_none() || contradicted(row, way)).count()
        };
        let way = usize::from(misses(1) < misses(0));
        // A few contradictions come from equal choices; many mean that the reading is wrong for the others too.
        let trusted = task.iter().filter(|&&row| contradicted(row, way)).count() * 20 <= task.len();
        for &row in task {
            let read = readings[row].candidates[way].filter(|_| trusted && !contradicted(row, way));
            // Of two choices the verdict alone says which is right.
            let implied = predicted[row].zip(readings[row].correct).filter(|_| rows.choices(row).len() == 2);
            rows.edit(row).gold(read.or(implied.map(|(choice, correct)| if correct { choice } else { 1 - choice })));
        }
    }
}
