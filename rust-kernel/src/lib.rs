//! simreel's discrete-event kernel, and the arithmetic that its build and its page share.
//!
//! Everything starts from a log's [`Header`], which holds all that a run depends on. Other languages
//! reach all of it through one function, [`call`].
//!
//! # Guarantees
//!
//! - One header gives one log, byte for byte, natively and as wasm: logarithms come from `libm`
//!   on both, and simultaneous events happen in the order in which they were scheduled.
//! - Statistics are taken over the written times, so [`replicate`], which keeps no log, gives
//!   exactly what [`measure`] gives for the log that [`run`] writes.

mod calendar;
mod closed_form;
mod distribution;
mod error;
mod faces;
mod header;
mod histogram;
mod interface;
mod interval;
mod json;
mod kernel;
mod layout;
mod level;
mod meter;
mod model;
mod named;
mod random;
mod reader;
mod sink;
mod stats;
mod tally;
mod time;
#[cfg(feature = "tools")]
mod toml_lines;
mod writer;

use std::collections::BTreeMap;
use std::io::{BufReader, Write};

use serde_json::Value;
use serde_json::de::{IoRead, Read, SliceRead};

pub use closed_form::ClosedForm;
pub use error::{Error, Result};
pub use header::Header;
pub use interface::{Input, Request, Stream, call};
pub use interval::{Estimate, estimate};
pub use layout::Layouts;
pub use meter::Gauge;
use model::Model;
pub use stats::Stats;
pub use writer::time_text;

/// Whether this is the build that readers download, where size counts for more than speed.
const FOR_A_PAGE: bool = cfg!(all(target_arch = "wasm32", not(feature = "tools")));

/// Runs the header's model on the header's seed and writes the canonical log.
pub fn run(header: &Header, max_events: u64, out: impl Write) -> Result<()> {
    let model = Model::new(header)?;
    let seed = header.seed.ok_or_else(|| Error::invalid("the header has no seed"))?;
    let mut writer = writer::Writer::new(&model, out);
    kernel::simulate(&model, seed, max_events, &mut writer)?;
    writer.finish(header)
}

/// Whether the header is one that [`run`] would begin on. Other engines ask this first.
pub fn check(header: &Header, max_events: u64) -> Result<()> {
    Model::new(header)?.check_size(max_events)
}

/// The statistics of one run for each seed, in the seeds' order. No log is kept.
pub fn replicate(header: &Header, seeds: &[u32], max_events: u64) -> Result<Vec<Stats>> {
    let model = Model::new(header)?;
    seeds
        .iter()
        .map(|&seed| {
            let mut tally = tally::Tally::new(&model);
            kernel::simulate(&model, seed, max_events, &mut tally)?;
            Ok(tally.finish())
        })
        .collect()
}

/// Checks a log and takes its statistics.
pub fn measure(log: &[u8]) -> Result<Stats> {
    Ok(read(log)?.1)
}

/// Checks a log, and returns its header and its statistics.
pub fn read(log: &[u8]) -> Result<(Value, Stats)> {
    measure_events(reader::header_of(SliceRead::new(log))?, SliceRead::new(log))
}

/// As [`read`], in memory that does not grow with the log.
pub fn read_stream(log: &mut dyn Stream) -> Result<(Value, Stats)> {
    const BUFFER: usize = 1 << 20;
    // The header comes last, and the events cannot be read without it.
    if let Some(header) = reader::pieces::header(&mut *log)?
        && let Ok(model) = Model::of_header(header.clone())
    {
        let mut tally = tally::Tally::new(&model);
        log.rewind()?;
        if reader::pieces::replay(&mut *log, &model, &mut tally)? {
            return Ok((header, tally.finish()));
        }
    }
    log.rewind()?;
    let header = reader::header_of(IoRead::new(BufReader::with_capacity(BUFFER, &mut *log)))?;
    log.rewind()?;
    measure_events(header, IoRead::new(BufReader::with_capacity(BUFFER, log)))
}

fn measure_events<'a>(header: Value, log: impl Read<'a>) -> Result<(Value, Stats)> {
    let model = Model::of_header(header.clone())?;
    let mut tally = tally::Tally::new(&model);
    reader::replay(log, &model, &mut tally)?;
    Ok((header, tally.finish()))
}

/// The names of the numbers in a row of [`sample`] or [`sample_log`], for the header of any log.
pub fn metrics(header: &str, gauge: Gauge) -> Result<Vec<String>> {
    let model = Model::of_header(serde_json::from_str(header)?)?;
    gauge.check(&model)?;
    Ok(gauge.names(&model))
}

/// A row of numbers for each seed, one row after another. No log is kept.
pub fn sample(header: &Header, seeds: &[u32], gauge: Gauge, max_events: u64) -> Result<Vec<f64>> {
    let (model, mut rows) = (Model::new(header)?, Vec::new());
    gauge.check(&model)?;
    for &seed in seeds {
        let mut meter = meter::Meter::new(&model, gauge);
        if FOR_A_PAGE {
            // A page samples only on keyed streams, and would rather not download a second interpreter.
            kernel::simulate_keyed(&model, seed, max_events, &mut meter)?;
        } else {
            kernel::simulate(&model, seed, max_events, &mut meter)?;
        }
        meter.finish(&mut rows);
    }
    Ok(rows)
}

/// The row that [`sample`] would give for the run in a log, whichever engine wrote it.
pub fn sample_log(log: &[u8], gauge: Gauge) -> Result<Vec<f64>> {
    let (model, mut row) = (Model::of_header(reader::header_of(SliceRead::new(log))?)?, Vec::new());
    gauge.check(&model)?;
    let mut meter = meter::Meter::new(&model, gauge);
    reader::replay(SliceRead::new(log), &model, &mut meter)?;
    meter.finish(&mut row);
    Ok(row)
}

/// What the traffic equations say about the header's model.
pub fn closed_form(header: &Header) -> Result<ClosedForm> {
    Ok(closed_form::solve(&Model::new(header)?))
}

/// Where to draw the places and routes in the header of any log. `labels` maps names to display text.
pub fn layout(header: &str, labels: &BTreeMap<String, String>) -> Result<Layouts> {
    layout::arrange(&Model::of_header(serde_json::from_str(header)?)?, labels)
}
