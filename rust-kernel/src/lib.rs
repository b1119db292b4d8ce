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
use std::io::Write;

pub use closed_form::ClosedForm;
pub use error::{Error, Result};
pub use header::Header;
pub use interval::{Estimate, estimate};
pub use layout::Layouts;
pub use meter::Gauge;
use model::Model;
pub use stats::Stats;
pub use time::time_text;

/// Runs the header's model on the header's seed and writes the canonical log.
pub fn run(header: &Header, max_events: u64, out: impl Write) -> Result<()> {
    let model = Model::new(header)?;
    let seed = header.seed.ok_or_else(|| Error::invalid("the header has no seed"))?;
    let mut writer = writer::Writer::new(&model, out);
    kernel::simulate(&model, seed, max_events, &mut writer)?;
    writer.finish(header)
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
    let model = reader::model_of(log)?;
    let mut tally = tally::Tally::new(&model);
    reader::replay(log, &model, &mut tally)?;
    Ok(tally.finish())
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
    let (model, mut row) = (reader::model_of(log)?, Vec::new());
    gauge.check(&model)?;
    let mut meter = meter::Meter::new(&model, gauge);
    reader::replay(log, &model, &mut meter)?;
    meter.finish(&mut row);
    Ok(row)
}

/// What the traffic equations say about the header's model.
pub fn closed_form(header: &Header) -> Result<ClosedForm> {
    Ok(closed_form::solve(&Model::new(header)?))
}

/// Where to draw the places and routes in the header of any log. `labels` maps names to display text.
pub fn layout(header: &str, labels: &BTreeMap<String, String>) -> Result<Layouts> {
    Ok(layout::arrange(&Model::of_header(serde_json::from_str(header)?)?, labels))
}
