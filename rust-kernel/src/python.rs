//! The face for Python: `simreel._kernel`. Headers and results cross as JSON text.

mod lines;

use std::io;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::Error;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            // An exception from the Python sink comes back out as itself.
            Error::Io(error) => error.into(),
            other => PyValueError::new_err(other.to_string()),
        }
    }
}

/// Hands each chunk to a Python callable, and lets Ctrl-C through between chunks.
struct Callback<'py>(Bound<'py, PyAny>);

impl io::Write for Callback<'_> {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        let py = self.0.py();
        py.check_signals()
            .and_then(|()| self.0.call1((PyBytes::new(py, chunk),)))
            .map_err(io::Error::other)?;
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn json(value: &impl serde::Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(|error| PyRuntimeError::new_err(error.to_string()))
}

/// Tables of numbers cross as little-endian doubles.
fn packed(numbers: &[f64]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn unpacked(bytes: &[u8]) -> Vec<f64> {
    bytes.as_chunks().0.iter().map(|&chunk| f64::from_le_bytes(chunk)).collect()
}

#[pymodule]
mod _kernel {
    use std::collections::BTreeMap;

    use super::*;
    use crate::{Gauge, Header};

    #[pyfunction]
    fn run(header: &str, sink: Bound<'_, PyAny>, max_events: u64) -> PyResult<()> {
        Ok(crate::run(&Header::parse(header)?, max_events, Callback(sink))?)
    }

    #[pyfunction]
    fn check(header: &str, max_events: u64) -> PyResult<()> {
        Ok(crate::check(&Header::parse(header)?, max_events)?)
    }

    #[pyfunction]
    fn replicate(py: Python, header: &str, seeds: Vec<u32>, max_events: u64) -> PyResult<String> {
        let header = Header::parse(header)?;
        json(&py.detach(|| crate::replicate(&header, &seeds, max_events))?)
    }

    #[pyfunction]
    fn read(py: Python, log: &[u8]) -> PyResult<(String, String)> {
        let (header, stats) = py.detach(|| crate::read(log))?;
        Ok((header, json(&stats)?))
    }

    #[pyfunction]
    fn read_file(py: Python, path: std::path::PathBuf) -> PyResult<(String, String)> {
        let (header, stats) = py.detach(|| crate::read_file(&path))?;
        Ok((header, json(&stats)?))
    }

    fn gauge(text: &str) -> PyResult<Gauge> {
        Ok(serde_json::from_str(text).map_err(Error::from)?)
    }

    #[pyfunction]
    fn metrics(header: &str, how: &str) -> PyResult<Vec<String>> {
        Ok(crate::metrics(header, gauge(how)?)?)
    }

    #[pyfunction]
    fn sample(py: Python, header: &str, seeds: Vec<u32>, how: &str, max_events: u64) -> PyResult<Vec<u8>> {
        let (header, gauge) = (Header::parse(header)?, gauge(how)?);
        Ok(packed(&py.detach(|| crate::sample(&header, &seeds, gauge, max_events))?))
    }

    #[pyfunction]
    fn sample_log(py: Python, log: &[u8], how: &str) -> PyResult<Vec<u8>> {
        let gauge = gauge(how)?;
        Ok(packed(&py.detach(|| crate::sample_log(log, gauge))?))
    }

    #[pyfunction]
    fn estimate(table: &[u8], baseline: Option<&[u8]>, width: usize, confidence: f64) -> PyResult<String> {
        json(&crate::estimate(&unpacked(table), baseline.map(unpacked).as_deref(), width, confidence))
    }

    #[pyfunction]
    fn closed_form(header: &str) -> PyResult<String> {
        json(&crate::closed_form(&Header::parse(header)?)?)
    }

    #[pyfunction]
    fn layout(header: &str, labels: BTreeMap<String, String>) -> PyResult<String> {
        json(&crate::layout(header, &labels)?)
    }

    #[pyfunction]
    fn toml_lines(text: &str) -> BTreeMap<String, usize> {
        lines::toml_lines(text)
    }
}
