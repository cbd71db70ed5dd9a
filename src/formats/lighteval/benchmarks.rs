//! From tasks to runs. Subsets of one task that have the same metrics are one benchmark, as in lighteval's `_average`.

use itertools::Itertools;

use super::results::Task;
use crate::order::InOrder;
use crate::run::{About, Aggregate, Metric, Rows, Run, SUBTASK, Setting, Subtask, likeliest};

pub struct Scored {
    pub task: Task,
    /// `None` without its details.
    pub rows: Option<Rows>,
}

impl Scored {
    /// Averaging subsets leaves a 0 in each for the metrics of the others, which it never measured.
    fn drop_invented_zeros(&mut self) {
        let declared = self.task.declared.iter().map(|metric| &metric.name);
        let measured = declared.chain(self.rows.iter().flat_map(|rows| rows.scores.keys())).cloned().collect_vec();
        self.task.figures.retain(|(name, value)| *value != 0.0 || measured.is_empty() || measured.contains(name));
    }

    fn metric_names(&self) -> impl Iterator<Item = &String> {
        let figures = self.task.figures.iter().map(|(name, _)| name);
        figures.chain(self.rows.iter().flat_map(|rows| rows.scores.keys())).unique()
    }
}

pub fn runs(about: &About, tasks: Vec<Scored>) -> Vec<Run> {
    let (averages, mut tasks): (Vec<_>, Vec<_>) = tasks.into_iter().partition(|scored| scored.task.is_average());
    tasks.iter_mut().for_each(Scored::drop_invented_zeros);
    let kin = |task: &Task| (task.family().to_owned(), task.suite().map(str::to_owned), task.shots());
    let families = tasks.iter().into_group_map_by(|scored| kin(&scored.task));
    let mut runs = Vec::new();
    for (family, members) in families.into_iter().ordered_by(|a, b| a.0.cmp(&b.0)) {
        let alike = members.iter().map(|scored| scored.metric_names().ordered().collect_vec()).all_equal();
        if alike && members.len() > 1 && members.iter().all(|scored| scored.task.name() != family.0) {
            let average = averages.iter().find(|average| kin(&average.task) == family);
            runs.push(run(about, &family.0, average.map_or(&[], |average| &average.task.figures), &members));
        } else {
            runs.extend(members.iter().map(|&scored| run(about, scored.task.name(), &scored.task.figures, &[scored])));
        }
    }
    runs
}

fn run(about: &About, benchmark: &str, figures: &[(String, f64)], members: &[&Scored]) -> Run {
    let (mut about, mut rows, first) = (about.clone(), Rows::default(), members[0]);
    members.iter().filter_map(|scored| scored.rows.as_ref()).for_each(|own| rows.append(own));
    about.benchmark = benchmark.to_owned();
    about.protocol.extend(first.task.shots().map(|shots| Setting::new(Setting::SHOTS, shots)));
    about.protocol.extend(first.task.suite().map(|suite| Setting::new("suite", suite)));
    about.planned_items = members.iter().try_fold(0usize, |sum, scored| sum.checked_add(scored.task.planned?));
    match members.iter().filter(|scored| scored.rows.is_none()).count() {
        0 => {}
        all if all == members.len() => about.warnings.push(
            "Without its details it has no items and no verdict. Run lighteval with --save-details, and add that folder."
                .to_owned(),
        ),
        some => about.cut_short = Some(format!("the details of {some} of its {} subsets are missing", members.len())),
    }
    if members.len() > 1 {
        let leaves = members.iter().map(|scored| Subtask {
            name: scored.task.name().to_owned(),
            parent: Some(0),
            items: scored.task.planned,
            reported: scored.task.figures.clone(),
        });
        let top = Subtask { name: benchmark.to_owned(), reported: figures.to_vec(), ..Subtask::default() };
        about.subtasks = std::iter::once(top).chain(leaves).collect();
    } else {
        rows.tags.shift_remove(SUBTASK);
    }
    let metric = |name: &String| {
        let declared = first.task.declared.iter().find(|metric| metric.name == *name);
        let aggregate = match declared {
            _ if !rows.is_empty() && !rows.scores.contains_key(name) => Aggregate::Other,
            Some(metric) if metric.is_mean => Aggregate::Mean,
            _ => Aggregate::Unstated,
        };
        let reported =
            figures.iter().find(|(figure, value)| figure == name && value.is_finite()).map(|figure| figure.1);
        let higher_is_better = declared.is_none_or(|metric| metric.higher_is_better);
        Metric { higher_is_better, aggregate, reported, ..Metric::mean(name) }
    };
    about.metrics = first.metric_names().map(metric).collect();
    // An accuracy that is normalised by length can have the same name, so the rows have to show it.
    let follows_likeliest = |name: &&String| {
        let weighed = (0..rows.len()).filter_map(|row| Some((row, likeliest(rows.choices(row))?, rows.gold(row)?)));
        let mut agree =
            weighed.map(|(row, best, gold)| rows.score(name, row) == Some(f64::from(best == gold as usize)));
        agree.next() == Some(true) && agree.all(|agrees| agrees)
    };
    about.choice_metric = first.metric_names().find(follows_likeliest).cloned();
    Run::new(about, &rows)
}
