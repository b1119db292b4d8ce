//! The face for C, and so for R and Julia. `include/simreel.h` declares it.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::panic::{UnwindSafe, catch_unwind};

use crate::{Error, Header, Input, Kind, Request, Result, json};

const ENGINE_ID: &str = "rust-wasm-0.1.0";
const MAX_EVENTS: u64 = 20_000_000;

/// Runs a header's model. Returns the canonical log, or `{"error":"..."}`; never null.
///
/// # Safety
///
/// `header` is null or a NUL-terminated string. The result must go to [`simreel_free`], once.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn simreel_run(header: *const c_char) -> *mut c_char {
    // SAFETY: the caller promises that a pointer which is not null is a C string.
    let header = (!header.is_null()).then(|| unsafe { CStr::from_ptr(header) });
    reply(|| {
        let text = header.and_then(|header| header.to_str().ok());
        let header = text.ok_or_else(|| Error::new(Kind::Syntax, "the header is null, or not UTF-8"))?;
        if Header::parse(header)?.engine() != ENGINE_ID {
            return Err(
                Error::new(Kind::Unsupported, format!("this engine is \"{ENGINE_ID}\"")).within("header")
            );
        }
        let (request, mut log) = (Request::Run { header: header.into(), max_events: MAX_EVENTS }, Vec::new());
        request.answer(Input::Bytes(&[]), &mut log).map(|()| log)
    })
    .into_raw()
}

/// Frees what [`simreel_run`] returned. Null is ignored.
///
/// # Safety
///
/// `text` is null, or a result of [`simreel_run`] that has not been freed or shortened.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn simreel_free(text: *mut c_char) {
    if !text.is_null() {
        // SAFETY: it came from `CString::into_raw`.
        drop(unsafe { CString::from_raw(text) });
    }
}

/// No panic gets past this. JSON escapes NUL, so the text is always a C string.
fn reply(job: impl FnOnce() -> Result<Vec<u8>> + UnwindSafe) -> CString {
    let outcome =
        catch_unwind(job).unwrap_or_else(|_| Err(Error::new(Kind::Failed, "the kernel failed unexpectedly")));
    let error =
        |error: Error| json::text(&BTreeMap::from([("error", error.to_string())])).unwrap_or_default();
    CString::new(outcome.unwrap_or_else(|cause| error(cause).into_bytes())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_an_error() {
        assert_eq!(
            super::reply(|| panic!("a bug")).as_c_str(),
            cr#"{"error":"the kernel failed unexpectedly"}"#
        );
    }
}
