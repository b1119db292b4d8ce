//! The face for Python: the module `simreel_native`, which simreel uses in place of the wasm when it is there.

use std::io::{self, Read, Seek, SeekFrom, Write};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::{Error, Input};

/// A Python object that takes or gives pieces of bytes.
struct Object(Py<PyAny>);

impl Object {
    /// Ctrl-C gets through here, between pieces.
    fn with<T>(&self, job: impl FnOnce(&Bound<PyAny>) -> PyResult<T>) -> io::Result<T> {
        Python::attach(|py| py.check_signals().and_then(|()| job(self.0.bind(py)))).map_err(io::Error::other)
    }
}

impl Write for Object {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.with(|sink| sink.call1((PyBytes::new(sink.py(), piece),)).map(|_| piece.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Object {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        self.with(|stream| Ok(stream.call_method1("read", (room.len(),))?.extract::<&[u8]>()?.read(room)?))
    }
}

impl Seek for Object {
    fn seek(&mut self, _start: SeekFrom) -> io::Result<u64> {
        self.with(|stream| stream.call_method0("rewind").map(|_| 0))
    }
}

#[pymodule]
mod simreel_native {
    use super::*;

    /// See `Call` in simreel/_kernel/native_or_wasm.py.
    #[pyfunction]
    fn call<'py>(
        request: &str,
        input: Bound<'py, PyAny>,
        sink: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (bytes, mut stream) = (input.extract::<&[u8]>().ok(), Object(input.clone().unbind()));
        let (py, mut answer) = (input.py(), Vec::new());
        let outcome = py.detach(|| {
            let input = bytes.map_or(Input::Stream(&mut stream), Input::Bytes);
            match sink {
                Some(sink) => crate::faces::call_in_pieces(request, input, Object(sink)),
                None => crate::call(request, input, &mut answer),
            }
        });
        match outcome {
            Ok(()) => Ok(PyBytes::new(py, &answer).into_any()),
            // An exception from a Python sink or stream comes back out as itself.
            Err(Error::Io(error)) => Err(error.into()),
            Err(error) => Ok(PyString::new(py, &crate::faces::failure_text(&error)).into_any()),
        }
    }
}
