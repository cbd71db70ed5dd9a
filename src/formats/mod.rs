//! One module for each producer: it recognises that producer's files and translates them into runs.

pub mod evalmetry;
pub mod harness;
pub mod helm;
pub mod inspect;
pub mod lm_eval;
pub mod mapping;
pub mod promptfoo;
pub mod swe_bench;

mod jobs;
mod naming;
mod reader;
mod recognition;

pub use jobs::{Context, Job, JobKind, Order, Outbox, Published, Urgency, work};
pub use reader::{Format, ReadOptions, ReadSteps, Reader, Reading, Record, Survey};
pub use recognition::{Probe, Recognise, Recognition};

/// Earlier formats get the first claim on a file.
pub const FORMATS: &[Format] = &[
    Format::of::<evalmetry::Evalmetry>(),
    Format::of::<harness::Harness>(),
    Format::of::<lm_eval::LmEval>(),
    Format::of::<mapping::MappingFile>(),
    Format::of::<inspect::Inspect>(),
    Format::of::<promptfoo::Promptfoo>(),
    Format::of::<helm::Helm>(),
    Format::of::<swe_bench::SweBench>(),
];
