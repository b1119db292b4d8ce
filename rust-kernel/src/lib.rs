//! simreel's discrete-event kernel, and the arithmetic that its build and its page share.
//!
//! Everything starts from a log's [`Header`], which holds all that a run depends on.
//!
//! # Guarantees
//!
//! - One header gives one log, byte for byte, natively and as wasm: logarithms come from `libm`
//!   on both, and simultaneous events happen in the order in which they were scheduled.
//! - Statistics are taken over the written times, so [`replicate`], which keeps no log, gives
//!   exactly what [`measure`] gives for the log that [`run`] writes.

#[cfg(feature = "c")]
mod c;
mod calendar;
mod closed_form;
mod distribution;
mod error;
mod header;
mod histogram;
mod interval;
mod json;
mod kernel;
mod layout;
mod level;
mod meter;
mod model;
mod named;
#[cfg(feature = "python")]
mod python;
mod random;
mod reader;
mod sink;
mod stats;
mod tally;
mod time;
#[cfg(feature = "wasm")]
mod wasm;
mod writer;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;

use serde_json::de::{IoRead, Read, SliceRead};

pub use closed_form::ClosedForm;
pub use error::{Error, Result};
pub use header::Header;
pub use interval::{Estimate, estimate};
pub use layout::Layouts;
pub use meter::Gauge;
use model::Model;
pub use stats::Stats;
pub use writer::time_text;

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
///
/// With the `parallel` feature the runs are spread over every core.
pub fn replicate(header: &Header, seeds: &[u32], max_events: u64) -> Result<Vec<Stats>> {
    #[cfg(feature = "parallel")]
    let seeds = rayon::iter::IntoParallelIterator::into_par_iter(seeds);
    #[cfg(feature = "parallel")]
    use rayon::iter::ParallelIterator;
    #[cfg(not(feature = "parallel"))]
    let seeds = seeds.iter();

    let model = Model::new(header)?;
    seeds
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

/// Checks a log, and returns its header's canonical text and its statistics.
pub fn read(log: &[u8]) -> Result<(String, Stats)> {
    read_twice(|| Ok(SliceRead::new(log)))
}

/// As [`read`], in memory that does not grow with the file.
pub fn read_file(path: &Path) -> Result<(String, Stats)> {
    read_twice(|| {
        let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
        let has_mark = file.fill_buf()?.starts_with("\u{feff}".as_bytes());
        file.consume(if has_mark { 3 } else { 0 });
        Ok(IoRead::new(file))
    })
}

/// The header comes last, and the events cannot be read without it.
fn read_twice<'a, R: Read<'a>>(open: impl Fn() -> Result<R>) -> Result<(String, Stats)> {
    let header = reader::header_of(open()?)?;
    let (text, model) = (json::text(&header)?, Model::of_header(header)?);
    let mut tally = tally::Tally::new(&model);
    reader::replay(open()?, &model, &mut tally)?;
    Ok((text, tally.finish()))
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
        // A page samples only on keyed streams, and would rather not download a second interpreter.
        #[cfg(target_arch = "wasm32")]
        kernel::simulate_keyed(&model, seed, max_events, &mut meter)?;
        #[cfg(not(target_arch = "wasm32"))]
        kernel::simulate(&model, seed, max_events, &mut meter)?;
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
