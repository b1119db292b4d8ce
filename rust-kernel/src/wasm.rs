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

/// Where to draw a header's model. `labels` is a JSON object of display text by name.
#[wasm_bindgen]
pub fn layout(header: &str, labels: &str) -> Result<String, JsError> {
    Ok(serde_json::to_string(&crate::layout(&Header::parse(header)?, &serde_json::from_str(labels)?)?)?)
}
