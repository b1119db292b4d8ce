//! simreel's discrete-event kernel, and the arithmetic that its build and its page share.
//!
//! Everything starts from a log's [`Header`], which holds all that a run depends on. One step, [`compile`],
//! turns it into the [`Program`] that every engine runs and the [`Catalog`] that every view reads. Other
//! languages reach all of this through one function, [`call`].
//!
//! # Guarantees
//!
//! - One header gives one log, byte for byte, natively and as wasm: no logarithm comes from
//!   the platform, and simultaneous events happen in the order in which they were scheduled.
//! - Statistics are taken over the written times, so [`replicate`], which keeps no log, gives
//!   exactly what [`measure`] gives for the log that [`run`] writes.
//! - Bad input gives an [`Error`] that says what is wrong and where, and never a panic.

mod engine;
mod error;
mod faces;
mod interface;
mod json;
mod layout;
mod log;
mod model;
mod results_by_place;
mod stats;
#[cfg(test)]
mod test_models;
mod time;
#[cfg(feature = "tools")]
mod toml_lines;

use std::collections::BTreeMap;
use std::io::{BufReader, Write};

use serde_json::Value;
use serde_json::de::IoRead;

pub use error::{Error, KernelProblem, Kind, Result};
pub use interface::{Input, Request, Stream, call};
pub use layout::{Arrangement, Layouts, Look};
pub use log::activity::Activity;
pub use log::catalog::Catalog;
use log::reader::{self, Rules, TallySink};
use log::writer::Writer;
pub use log::writer::time_text;
pub use model::closed_form::ClosedForm;
pub use model::compile::compile;
pub use model::header::Header;
pub use model::program::Program;
use stats::deadlock::{self, Deadlock};
pub use stats::interval::{Estimate, Quantity, estimate};
use stats::metrics::{Metrics, Params};
pub use stats::options::MeasureOptions;
pub use stats::summary::Stats;
use stats::tally::Tally;

/// Runs the header's model on the header's seed and writes the canonical log.
pub fn run(header: &Header, max_events: u64, out: impl Write) -> Result<()> {
    let (program, catalog) = compile(header)?;
    let seed = header.seed.ok_or_else(|| Error::new(Kind::Missing, "the header has no seed"))?;
    let mut writer = Writer::new(&catalog, out);
    engine::simulate(&program, seed, max_events, &mut writer, false)?;
    writer.finish(&header.of_log(&program)?)
}

/// Fails unless the header is one that [`run`] would begin on. Other engines ask this first.
pub fn check(header: &Header, max_events: u64) -> Result<()> {
    compile(header)?.0.check_size(max_events)
}

/// The catalog in the header of any log, whether it was run, traced or imported.
pub fn catalog(header: &str) -> Result<Catalog> {
    Ok(Rules::of(&serde_json::from_str(header)?)?.catalog)
}

/// The statistics of one run for each seed, in the seeds' order. No log is kept.
pub fn replicate(header: &Header, seeds: &[u32], max_events: u64) -> Result<Vec<Stats>> {
    let (program, catalog) = compile(header)?;
    let run_once = |&seed: &u32| {
        let mut tally = Tally::new(&catalog);
        let deadlock = simulate_and_measure(&program, &catalog, seed, max_events, &mut tally)?;
        Ok(tally.finish(deadlock))
    };
    seeds.iter().map(run_once).collect()
}

/// Runs a program into a sink that keeps statistics, and returns any deadlock that it ends in.
fn simulate_and_measure<'a>(
    program: &Program,
    catalog: &Catalog,
    seed: u32,
    max_events: u64,
    sink: &mut impl TallySink<'a>,
) -> Result<Option<Deadlock>> {
    let remains = engine::simulate(program, seed, max_events, sink, catalog.can_deadlock)?;
    Ok(remains.and_then(|remains| deadlock::find(program, catalog, remains, sink.as_mut())))
}

/// Checks a log and takes its statistics.
pub fn measure(log: &[u8]) -> Result<Stats> {
    Ok(read(log)?.1)
}

/// Checks a log, and returns its header and its statistics.
pub fn read(log: &[u8]) -> Result<(Value, Stats)> {
    let header = reader::header_in(log)?;
    let rules = Rules::of_log(&header)?;
    let (tally, deadlock) = reader::replay_whole(log, &rules, || Ok(Tally::new(&rules.catalog)))?;
    Ok((header, tally.finish(deadlock)))
}

/// As [`read`], in memory that does not grow with the log.
///
/// The header comes last, and the events cannot be read without it. So `ending` may be the log's text from the
/// bracket that closes its events, which saves going through it twice.
pub fn read_stream(log: &mut dyn Stream, ending: &str) -> Result<(Value, Stats)> {
    const BUFFER: usize = 1 << 20;
    let foreseen = reader::header_in(format!("{{\"events\":[{ending}").as_bytes()).ok();
    if let Some(header) = if foreseen.is_some() { foreseen } else { reader::long_logs::header(&mut *log)? }
        && let Ok(rules) = Rules::of_log(&header)
    {
        let mut tally = Tally::new(&rules.catalog);
        log.rewind()?;
        if let Some(deadlock) = reader::long_logs::replay(&mut *log, &rules, &mut tally, Some(&header))? {
            return Ok((header, tally.finish(deadlock)));
        }
    }
    log.rewind()?;
    let header = reader::header_of(IoRead::new(BufReader::with_capacity(BUFFER, &mut *log)))?;
    let rules = Rules::of_log(&header)?;
    let mut tally = Tally::new(&rules.catalog);
    log.rewind()?;
    let deadlock = reader::replay(IoRead::new(BufReader::with_capacity(BUFFER, log)), &rules, &mut tally)?;
    Ok((header, tally.finish(deadlock)))
}

/// The names of the numbers in a row of [`sample`] or [`sample_log`], for the header of any log.
pub fn metrics(header: &str, options: &MeasureOptions) -> Result<Vec<String>> {
    Ok(Metrics::new(&catalog(header)?, options, &Params::new())?.into_names())
}

/// A row of numbers for each seed, one row after another. No log is kept.
pub fn sample(header: &Header, seeds: &[u32], options: &MeasureOptions, max_events: u64) -> Result<Vec<f64>> {
    let ((program, catalog), mut table) = (compile(header)?, Vec::new());
    for &seed in seeds {
        let mut metrics = Metrics::new(&catalog, options, &header.params)?;
        let deadlock = simulate_and_measure(&program, &catalog, seed, max_events, &mut metrics)?;
        metrics.finish(deadlock, &mut table);
    }
    Ok(table)
}

/// The row that [`sample`] would give for the run in a log, whichever engine wrote it.
pub fn sample_log(log: &[u8], options: &MeasureOptions) -> Result<Vec<f64>> {
    let (header, mut row) = (reader::header_in(log)?, Vec::new());
    let written = header["params"].as_object().into_iter().flatten();
    let params = written.filter_map(|(name, value)| Some((name.clone(), value.as_f64()?))).collect();
    let rules = Rules::of_log(&header)?;
    let (metrics, deadlock) =
        reader::replay_whole(log, &rules, || Metrics::new(&rules.catalog, options, &params))?;
    metrics.finish(deadlock, &mut row);
    Ok(row)
}

/// A log's statistics from the end of a warm-up, as a study measures them.
pub fn stats_after(log: &[u8], warmup: f64) -> Result<Stats> {
    let rules = Rules::of_log(&reader::header_in(log)?)?;
    let (options, params) = (MeasureOptions { warmup, ..MeasureOptions::default() }, Params::new());
    let (metrics, deadlock) =
        reader::replay_whole(log, &rules, || Metrics::new(&rules.catalog, &options, &params))?;
    Ok(metrics.into_stats(deadlock))
}

/// What the traffic equations say about the header's model.
pub fn closed_form(header: &Header) -> Result<ClosedForm> {
    Ok(model::closed_form::solve(&compile(header)?.0))
}

/// How busy the routes and the queues of a sound log are.
pub fn activity(log: &[u8]) -> Result<Activity> {
    log::activity::of(log)
}

/// Where to draw the places and routes in the header of any log.
pub fn layout(header: &str, look: &Look, runs: &[Activity], like: &[Option<Arrangement>]) -> Result<Layouts> {
    layout::arrange(&catalog(header)?, look, runs, like)
}

/// What the routes in the header of any log are called, which may depend on its parameters.
pub fn route_labels(header: &str, look: &Look) -> Result<BTreeMap<String, String>> {
    Ok(layout::route_labels(&catalog(header)?, look))
}
