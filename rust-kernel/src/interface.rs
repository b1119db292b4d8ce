//! The one call that every face makes: a request and some input go in, and bytes come out.
//!
//! A request is JSON, such as `{"run": {"header": "...", "max_events": 1000}}`. An answer is JSON too,
//! but for a log, which is canonical text, and a table, which is little-endian doubles, row after row.
//! A failure crosses as the JSON of a [`KernelProblem`](crate::KernelProblem).

use std::borrow::Cow;
use std::io::{Read, Seek, Write};

use serde::{Deserialize, Serialize};

use crate::{Activity, Arrangement, Error, Header, Kind, Look, MeasureOptions, Quantity, Result, json};

/// What the kernel can be asked. A `header` is JSON text.
///
/// Readers download the kernel, so what no page asks for is there only with the `tools` feature.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "the fields are the arguments of the functions that are named")]
#[cfg_attr(feature = "schema", schemars(title = "KernelRequest"))]
pub enum Request {
    /// The log from [`run`](crate::run).
    Run { header: String, max_events: u64 },
    /// The program from [`compile`](crate::compile).
    Program { header: String },
    /// The answer of [`catalog`](crate::catalog).
    Catalog { header: String },
    /// The header and the statistics of the log that is the input, which is checked.
    Read {
        /// The `ending` of [`read_stream`](crate::read_stream).
        #[cfg(feature = "tools")]
        #[serde(default)]
        ending: String,
    },
    /// The table from [`sample`](crate::sample).
    Sample { header: String, seeds: Vec<u32>, options: MeasureOptions, max_events: u64 },
    /// [`estimate`](crate::estimate) of the input: a table or, if `paired`, a table and then its baseline.
    Estimate {
        width: usize,
        confidence: f64,
        paired: bool,
        #[serde(default)]
        quantities: Vec<Quantity>,
    },
    /// The answer of [`closed_form`](crate::closed_form).
    ClosedForm { header: String },
    /// The answer of [`activity`](crate::activity), for the log that is the input.
    Activity {},
    /// The answer of [`layout`](crate::layout).
    Layout { header: String, look: Look, runs: Vec<Activity>, like: Vec<Option<Arrangement>> },
    /// The answer of [`route_labels`](crate::route_labels).
    RouteLabels { header: String, look: Look },
    /// Nothing, if [`check`](crate::check) passes.
    #[cfg(feature = "tools")]
    Check { header: String, max_events: u64 },
    /// The statistics from [`replicate`](crate::replicate).
    #[cfg(feature = "tools")]
    Replicate { header: String, seeds: Vec<u32>, max_events: u64 },
    /// The names from [`metrics`](crate::metrics).
    #[cfg(feature = "tools")]
    Metrics { header: String, options: MeasureOptions },
    /// The row from [`sample_log`](crate::sample_log), for the log that is the input.
    #[cfg(feature = "tools")]
    SampleLog { options: MeasureOptions },
    /// The statistics from [`stats_after`](crate::stats_after), for the log that is the input.
    #[cfg(feature = "tools")]
    StatsAfter { warmup: f64 },
    /// The text of a traced or imported log's events, whose columns are the input.
    #[cfg(feature = "tools")]
    EventsText { templates: Vec<crate::log::writer::templates::Template> },
    /// The line of each value in the TOML file that is the input.
    #[cfg(feature = "tools")]
    TomlLines {},
    /// A digest of this crate's source, by which two builds are known to be of one kernel.
    #[cfg(feature = "tools")]
    Fingerprint {},
}

/// Input that can be read more than once, and need not fit in memory.
pub trait Stream: Read + Seek {}

impl<T: Read + Seek> Stream for T {}

/// The data that goes with a request.
pub enum Input<'a> {
    /// All of it.
    Bytes(&'a [u8]),
    /// [`Request::Read`] takes it a piece at a time, and seeks only to the start. Others read it whole.
    #[cfg(feature = "tools")]
    Stream(&'a mut dyn Stream),
}

impl<'a> Input<'a> {
    fn bytes(self) -> Result<Cow<'a, [u8]>> {
        match self {
            Self::Bytes(bytes) => Ok(Cow::Borrowed(bytes)),
            #[cfg(feature = "tools")]
            Self::Stream(stream) => {
                let mut bytes = Vec::new();
                stream.read_to_end(&mut bytes)?;
                Ok(Cow::Owned(bytes))
            }
        }
    }
}

/// Answers a request that is written as JSON.
pub fn call(request: &str, input: Input, output: &mut dyn Write) -> Result<()> {
    serde_json::from_str::<Request>(request)?.answer(input, output)
}

impl Request {
    /// Writes the answer to `output`. A log goes there a piece at a time, as it is made.
    pub fn answer(self, input: Input, output: &mut dyn Write) -> Result<()> {
        match self {
            Self::Run { header, max_events } => crate::run(&Header::parse(&header)?, max_events, output),
            Self::Program { header } => write_json(&crate::compile(&Header::parse(&header)?)?.0, output),
            Self::Catalog { header } => write_json(&crate::catalog(&header)?, output),
            #[cfg(feature = "tools")]
            Self::Read { ending } => match input {
                Input::Bytes(log) => write_json(&crate::read(log)?, output),
                Input::Stream(log) => write_json(&crate::read_stream(log, &ending)?, output),
            },
            #[cfg(not(feature = "tools"))]
            Self::Read {} => write_json(&crate::read(&input.bytes()?)?, output),
            Self::Sample { header, seeds, options, max_events } => {
                write_table(&crate::sample(&Header::parse(&header)?, &seeds, &options, max_events)?, output)
            }
            Self::Estimate { width: 0, .. } => Err(Error::new(Kind::BadValue, "a table has no columns")),
            Self::Estimate { width, confidence, paired, quantities } => {
                let numbers = read_table(&input.bytes()?);
                let (table, baseline) = numbers.split_at(numbers.len() / if paired { 2 } else { 1 });
                write_json(
                    &crate::estimate(table, paired.then_some(baseline), width, confidence, &quantities),
                    output,
                )
            }
            Self::ClosedForm { header } => write_json(&crate::closed_form(&Header::parse(&header)?)?, output),
            Self::Activity {} => write_json(&crate::activity(&input.bytes()?)?, output),
            Self::Layout { header, look, runs, like } => {
                write_json(&crate::layout(&header, &look, &runs, &like)?, output)
            }
            Self::RouteLabels { header, look } => write_json(&crate::route_labels(&header, &look)?, output),
            #[cfg(feature = "tools")]
            Self::Check { header, max_events } => crate::check(&Header::parse(&header)?, max_events),
            #[cfg(feature = "tools")]
            Self::Replicate { header, seeds, max_events } => {
                write_json(&crate::replicate(&Header::parse(&header)?, &seeds, max_events)?, output)
            }
            #[cfg(feature = "tools")]
            Self::Metrics { header, options } => write_json(&crate::metrics(&header, &options)?, output),
            #[cfg(feature = "tools")]
            Self::SampleLog { options } => {
                write_table(&crate::sample_log(&input.bytes()?, &options)?, output)
            }
            #[cfg(feature = "tools")]
            Self::StatsAfter { warmup } => write_json(&crate::stats_after(&input.bytes()?, warmup)?, output),
            #[cfg(feature = "tools")]
            Self::EventsText { templates } => {
                crate::log::writer::templates::write_events(&templates, &input.bytes()?, output)
            }
            #[cfg(feature = "tools")]
            Self::TomlLines {} => {
                write_json(&crate::toml_lines::toml_lines(&String::from_utf8_lossy(&input.bytes()?)), output)
            }
            #[cfg(feature = "tools")]
            Self::Fingerprint {} => write_json(&env!("SIMREEL_FINGERPRINT"), output),
        }
    }
}

fn write_json(value: &impl Serialize, output: &mut dyn Write) -> Result<()> {
    Ok(output.write_all(json::text(value)?.as_bytes())?)
}

fn write_table(numbers: &[f64], output: &mut dyn Write) -> Result<()> {
    Ok(numbers.iter().try_for_each(|number| output.write_all(&number.to_le_bytes()))?)
}

fn read_table(bytes: &[u8]) -> Vec<f64> {
    bytes.as_chunks().0.iter().map(|&chunk| f64::from_le_bytes(chunk)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask(request: &str, numbers: &[f64]) -> Result<serde_json::Value> {
        let (mut input, mut output) = (Vec::new(), Vec::new());
        write_table(numbers, &mut input)?;
        call(request, Input::Bytes(&input), &mut output)?;
        Ok(serde_json::from_slice(&output)?)
    }

    #[test]
    fn a_paired_table_is_followed_by_its_baseline() {
        let request = r#"{"estimate": {"width": 1, "confidence": 0.95, "paired": true}}"#;
        let answer = ask(request, &[5.0, 9.0, 1.0, 3.0]).unwrap();
        assert_eq!((answer[0]["n"].as_u64(), answer[0]["mean"].as_f64()), (Some(2), Some(5.0)));
    }

    #[test]
    fn a_bad_request_is_an_error() {
        let no_columns = r#"{"estimate": {"width": 0, "confidence": 0.95, "paired": false}}"#;
        for request in ["", r#"{"fly": {}}"#, r#"{"run": {}}"#, no_columns] {
            assert!(matches!(ask(request, &[1.0]), Err(Error::Problem(_))), "{request}");
        }
    }
}
