//! The command line: the same engine as the page, on threads.

mod arguments;
mod disk;
mod languages;
mod output;
mod threads;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;

use clap::Parser;

use crate::engine::{Engine, Export, Phase};
use crate::export;
use crate::export::evalmetry::Output;
use crate::files::Dropped;
use crate::formats::prices;
use crate::report::address::{Address, Link};
use crate::report::choices::key;
use crate::report::document;
use crate::run::secrets::without_keys;
use arguments::{Arguments, Command, Format, GateFormat};
use disk::{Disk, cannot_read};

const BAD_INPUT: u8 = 2;
const NO_RUN: &str = "No run could be read.";

pub fn main() -> ExitCode {
    let outcome = run(Arguments::parse().command).and_then(|(output, code)| match io::stdout().write_all(&output) {
        // `abreast report | head` is no failure.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("The report could not be written: {error}."))
        }
        _ => Ok(code),
    });
    ExitCode::from(outcome.unwrap_or_else(|message| {
        complain(&message);
        BAD_INPUT
    }))
}

/// Paths stay, since they are the ones that were typed.
fn complain(message: &str) {
    eprintln!("abreast: {}", document::printable(&without_keys(message)));
}

/// Reads everything under the paths, on this many threads.
pub fn read(paths: &[PathBuf], threads: Option<usize>) -> Result<Engine, String> {
    read_as(paths, threads, &Address::default())
}

/// Like `read`, with the read options of an address.
pub fn read_as(paths: &[PathBuf], threads: Option<usize>, address: &Address) -> Result<Engine, String> {
    read_priced(paths, None, threads, address)
}

fn read_priced(
    paths: &[PathBuf],
    prices: Option<&Path>,
    threads: Option<usize>,
    address: &Address,
) -> Result<Engine, String> {
    let disk = Disk::default();
    let mut engine = Engine::new(Rc::new(disk.clone()));
    engine.read_as(address);
    let (mut files, problems) = disk.gather(paths)?;
    engine.add_problems(problems);
    if let Some(path) = prices {
        // Last, so that it overrules the lists that are among the paths.
        files.push(price_list(&disk, path)?);
    }
    engine.add(files);
    threads::finish_reading(&mut engine, &disk, threads);
    Ok(engine)
}

/// The file, under a path that marks it as a price list whatever it is called.
fn price_list(disk: &Disk, path: &Path) -> Result<Dropped, String> {
    let file = disk.gather(&[path.to_owned()])?.0.pop().filter(|_| path.is_file());
    let file = file.ok_or_else(|| format!("--prices takes a JSON file, and {} is no file.", path.display()))?;
    Ok(Dropped { path: format!("{}/{}.json", prices::GIVEN, file.path.trim_end_matches(".json")), ..file })
}

/// What to print, and the exit code.
fn run(command: Command) -> Result<(Vec<u8>, u8), String> {
    match command {
        Command::Report { inputs, format, output } => {
            // All five are written, even when empty, so that none is left over from an earlier report.
            let tables =
                || output.iter().flat_map(|folder| Output::ALL.map(|table| (folder.join(table.name()), table)));
            output::check(tables().map(|(path, _)| path), &inputs.all_read())?;
            let (mut engine, given) = prepare(&inputs)?;
            let address = over_saved_view(&mut engine, given);
            let kind = match format {
                Format::Text => Export::Text,
                Format::Markdown => Export::Markdown,
                Format::Json => Export::Json,
            };
            let failed = engine.progress().phase == Phase::Failed;
            if failed {
                complain(NO_RUN);
            } else {
                let files =
                    tables().map(|(path, table)| Ok((path, engine.export(&address, Export::Table(table))?.bytes)));
                output::write(&files.collect::<Result<Vec<_>, String>>()?)?;
            }
            Ok((engine.export(&address, kind)?.bytes, if failed { BAD_INPUT } else { 0 }))
        }
        Command::Pack { inputs, output, with_text } => {
            if inputs.address().get(key::BENCHMARK).is_some() {
                return Err("A saved report holds every benchmark that is read, so pack takes no --benchmark. Give it only that benchmark's files.".to_owned());
            }
            output::check([output.clone()], &inputs.all_read())?;
            let (mut engine, mut address) = prepare(&inputs)?;
            if engine.progress().phase == Phase::Failed {
                complain(NO_RUN);
                return Ok((engine.export(&address, Export::Text)?.bytes, BAD_INPUT));
            }
            for problem in &engine.inputs(&address).files.problems {
                complain(&format!("{}: {}", problem.path, problem.message));
            }
            if with_text {
                address = address.follow(&Link::to(format!("{}text", key::SHARE), "yes"));
            }
            output::write(&[(output, engine.export(&address, Export::Saved)?.bytes)])?;
            Ok((Vec::new(), 0))
        }
        Command::Embed { report, page, output } => {
            output::check([output.clone()], &[report.clone(), page.clone()])?;
            let mut engine = read(std::slice::from_ref(&report), None)?;
            if let Some(problem) = engine.inputs(&Address::default()).files.problems.first().cloned()
                && engine.progress().phase == Phase::Failed
            {
                return Err(format!("{}: {}", report.display(), problem.message));
            }
            let read = |path: &Path| std::fs::read(path).map_err(|error| cannot_read(path, &error));
            let html = export::page::with_report(&read(&page)?, &read(&report)?)
                .map_err(|cause| format!("{} cannot hold a report: {cause}.", page.display()))?;
            output::write(&[(output, html.into_bytes())])?;
            Ok((Vec::new(), 0))
        }
        Command::Gate { inputs, format, fail_on } => {
            inputs
                .baseline
                .as_ref()
                .ok_or("The gate needs --baseline: the run that the others must not fall behind.")?;
            let (mut engine, address) = prepare(&inputs)?;
            if engine.progress().phase == Phase::Failed {
                complain(NO_RUN);
                return Ok((engine.export(&address, Export::Text)?.bytes, BAD_INPUT));
            }
            let (passed, summary) = engine.gate(&address, fail_on.into())?;
            let write = if format == GateFormat::Text { document::terminal } else { document::markdown };
            Ok((write(&[summary]).into_bytes(), u8::from(!passed)))
        }
    }
}

/// The choices that a saved report was saved with hold wherever no option says otherwise.
fn over_saved_view(engine: &mut Engine, given: Address) -> Address {
    let Some(saved) = engine.inputs(&given).files.saved_view() else { return given };
    // Read options are carried out by the time a report is saved.
    let link = Link::default().clear_under(key::READ);
    saved.follow(&given.under("").fold(link, |link, (key, value)| link.set(key, value)))
}

fn prepare(inputs: &arguments::Inputs) -> Result<(Engine, Address), String> {
    let address = inputs.languages.add_to(&inputs.address())?;
    let mut engine =
        read_priced(&inputs.all_paths(), inputs.prices.as_deref(), inputs.threads.map(usize::from), &address)?;
    inputs.languages.check(&mut engine, &address)?;
    engine.refusal(&address).map_or(Ok((engine, address)), Err)
}
