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

#[pymodule]
mod _kernel {
    use std::collections::BTreeMap;

    use super::*;
    use crate::Header;

    #[pyfunction]
    fn run(header: &str, sink: Bound<'_, PyAny>, max_events: u64) -> PyResult<()> {
        Ok(crate::run(&Header::parse(header)?, max_events, Callback(sink))?)
    }

    #[pyfunction]
    fn replicate(
        py: Python,
        header: &str,
        seeds: Vec<u32>,
        max_events: u64,
        workers: usize,
    ) -> PyResult<String> {
        let header = Header::parse(header)?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).build();
        let pool = pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
        json(&py.detach(|| pool.install(|| crate::replicate(&header, &seeds, max_events)))?)
    }

    #[pyfunction]
    fn measure(py: Python, log: &[u8]) -> PyResult<String> {
        json(&py.detach(|| crate::measure(log))?)
    }

    #[pyfunction]
    fn closed_form(header: &str) -> PyResult<String> {
        json(&crate::closed_form(&Header::parse(header)?)?)
    }

    #[pyfunction]
    fn layout(header: &str, labels: BTreeMap<String, String>) -> PyResult<String> {
        json(&crate::layout(&Header::parse(header)?, &labels)?)
    }

    #[pyfunction]
    fn toml_lines(text: &str) -> BTreeMap<String, usize> {
        lines::toml_lines(text)
    }
}
