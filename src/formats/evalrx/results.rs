//! The result of one analyzer: its totals, and its findings for each case.

use serde::{Deserialize, Serialize};

use super::METRIC;
use crate::files::json::{Json, Object, fingerprint};
use crate::files::{Damage, Result, Source};
use crate::formats::{Job, Urgency};
use crate::run::generation::{Ending, Pool, Topic, read, recorded};
use crate::run::{About, Row, Rows, Setting, measure};

/// In the order in which their findings stand in for missing labels.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Analyzer {
    Calibration,
    Coverage,
    Termination,
}

impl Analyzer {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "calibration" => Some(Self::Calibration),
            "coverage_verification_gap" => Some(Self::Coverage),
            "termination_audit" => Some(Self::Termination),
            _ => None,
        }
    }

    fn topic(self) -> Topic {
        [Topic::Calibration, Topic::Sampling, Topic::Endings][self as usize]
    }

    /// Fills the row, and returns the case's score by this analyzer alone.
    fn translate(self, case: &Object, row: &mut Row) -> (&'static str, Option<f64>) {
        let number = |key: &str| case.get(key).score();
        match self {
            Self::Calibration => {
                row.measure(recorded::PROBABILITY, number("conf_logprob"))
                    .measure(measure::CONFIDENCE, number("conf_verbal"));
                row.fact(recorded::ASKED_AGAIN, "yes");
                (METRIC, number("correct"))
            }
            Self::Coverage => {
                let lead =
                    number("majority_share").zip(number("n_samples")).map(|(share, samples)| (share * samples).round());
                row.measure(Pool::RECORDED.samples, number("n_graded"))
                    .measure(Pool::RECORDED.right, number("n_correct"))
                    .measure(Pool::RECORDED.distinct, number("n_unique"))
                    // The vote is among all samples, so its count fits the others only if all were graded.
                    .measure(Pool::RECORDED.lead, lead.filter(|_| number("n_samples") == number("n_graded")))
                    .measure(Pool::RECORDED.vote, number("majority_correct"))
                    .measure(recorded::VERIFIED, number("verify_correct"));
                ("pass@1", number("n_correct").zip(number("n_graded")).map(|(right, graded)| right / graded))
            }
            Self::Termination => {
                let class = case.get("termination_class").display();
                row.fact(recorded::ENDING, &class)
                    .measure(read::LENGTH, number("output_chars"))
                    .measure(recorded::RECOVERED, number("recovered_by_continuation"));
                ("clean ending", Ending::from_key(&class).map(|ending| f64::from(ending == Ending::Clean)))
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Analysis {
    pub analyzer: Analyzer,
    pub model: String,
    pub about: About,
    pub rows: Rows,
    pub scores: Rows,
}

impl Analysis {
    /// None for an analyzer that no view uses.
    pub fn of(result: Json) -> Option<Self> {
        let result = result.object()?;
        let (analyzer, findings) = (Analyzer::named(&result.get("analyzer").str()?)?, result.get("findings").object()?);
        let (mut rows, mut scores) = (Rows::default(), Rows::default());
        for case in findings.get("per_case").items().filter_map(Json::object) {
            let Some(id) = case.get("sample_id").scalar() else { continue };
            let (metric, score) = analyzer.translate(&case, &mut rows.push(&id, 0));
            scores.push(&id, 0).score(metric, score);
        }
        let mut about = About { fingerprint: fingerprint(result.get("findings").raw()), ..About::default() };
        for (name, value) in findings.0.iter().filter(|(name, _)| name != "per_case" && name != "gen_kwargs") {
            let nested = value.fields().map(|(inner, value)| (format!("{name}.{inner}"), value));
            let totals = nested.chain([(name.to_string(), *value)]).filter(|(_, value)| value.score().is_some());
            about.findings.extend(totals.map(|(name, value)| (analyzer.topic(), Setting::new(name, value.display()))));
        }
        let temperature = findings.get("gen_kwargs").get("temperature").number();
        about.settings.extend(temperature.map(|temperature| Setting::new("sampling temperature", temperature)));
        let skipped = findings.get("n_unlabelled_skipped").whole().unwrap_or(0);
        let eligible = result.get("n_cases").whole().map(|batch| batch.saturating_sub(skipped));
        if let Some(eligible) = eligible.filter(|&eligible| eligible > rows.len() as u64) {
            let what = ["calibration", "sampling", "audit of endings"][analyzer as usize];
            about.warnings.push(format!(
                "Its {what} was capped at {} of {eligible} cases. A cap takes about as many failures as passes, which distorts accuracy and what rests on it.",
                rows.len()
            ));
        }
        Some(Self { analyzer, model: result.get("model").display(), about, rows, scores })
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadResult;

impl Job for ReadResult {
    type Output = Analysis;
    const URGENCY: Urgency = Urgency::Scores;

    fn run(self, source: &Source) -> Result<Analysis> {
        Analysis::of(Json::parse(&source.text()?)?).filter(|analysis| !analysis.rows.is_empty()).ok_or_else(|| {
            Damage::new("It has no findings for single cases. Save the whole result, with its per_case list.")
        })
    }
}
