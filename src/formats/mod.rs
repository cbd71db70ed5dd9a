//! One module for each producer: it recognises that producer's files and translates them into runs.

pub mod coder_eval;
pub mod evalmetry;
pub mod evalrx;
pub mod harness;
pub mod helm;
pub mod inspect;
pub mod lighteval;
pub mod lm_eval;
pub mod mapping;
pub mod prices;
pub mod promptfoo;
pub mod saved;
pub mod simt;
pub mod swe_bench;
pub mod table;

mod jobs;
mod naming;
mod reader;
mod recognition;

pub use jobs::{Context, Job, JobKind, Order, Outbox, Published, Reply, Urgency, work};
pub use reader::{Format, ReadOptions, ReadSteps, Reader, Reading, Record, Survey};
pub use recognition::{Probe, Recognise, Recognition};

/// Earlier formats get the first claim on a file.
pub const FORMATS: &[Format] = &[
    // Its attempts' artifacts can look like any format.
    Format::of::<coder_eval::CoderEval>(),
    Format::of::<simt::Simt>(),
    Format::of::<prices::Prices>(),
    Format::of::<evalmetry::Evalmetry>(),
    Format::of::<harness::Harness>(),
    Format::of::<lm_eval::LmEval>(),
    Format::of::<mapping::MappingFile>(),
    Format::of::<evalrx::Evalrx>(),
    Format::of::<inspect::Inspect>(),
    Format::of::<promptfoo::Promptfoo>(),
    Format::of::<helm::Helm>(),
    Format::of::<swe_bench::SweBench>(),
    Format::of::<lighteval::Lighteval>(),
    Format::of::<saved::Saved>(),
    // Last, since it takes whatever is left.
    Format::of::<table::Tables>(),
];

/// The names of the formats that hold runs. Worked out while compiling, so that no reader is linked into the page.
pub const RUN_FORMATS: &[&str] = {
    const LISTED: ([&str; FORMATS.len()], usize) = {
        let (mut names, mut count, mut index) = ([""; FORMATS.len()], 0, 0);
        while index < FORMATS.len() {
            if FORMATS[index].makes_runs {
                names[count] = FORMATS[index].name;
                count += 1;
            }
            index += 1;
        }
        (names, count)
    };
    LISTED.0.split_at(LISTED.1).0
};
