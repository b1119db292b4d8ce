//! The face for JavaScript. Headers and results cross as JSON text.
#![allow(unreachable_pub, reason = "wasm-bindgen exports only public functions")]

use wasm_bindgen::prelude::*;

use crate::Header;

/// Runs a header's model and returns the canonical log.
#[wasm_bindgen]
pub fn run(header: &str, max_events: f64) -> Result<Vec<u8>, JsError> {
    let mut log = Vec::new();
    crate::run(&Header::parse(header)?, max_events as u64, &mut log)?;
    Ok(log)
}

/// Checks a log and returns its statistics.
#[wasm_bindgen]
pub fn measure(log: &[u8]) -> Result<String, JsError> {
    Ok(serde_json::to_string(&crate::measure(log)?)?)
}
