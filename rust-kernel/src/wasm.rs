//! The face for JavaScript. Headers and results cross as JSON text.
#![allow(unreachable_pub, reason = "wasm-bindgen exports only public functions")]

use wasm_bindgen::prelude::*;

use crate::{Gauge, Header, json};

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
    Ok(json::text(&crate::measure(log)?)?)
}

/// Where to draw a header's model. `labels` is a JSON object of display text by name.
#[wasm_bindgen]
pub fn layout(header: &str, labels: &str) -> Result<String, JsError> {
    Ok(json::text(&crate::layout(header, &serde_json::from_str(labels)?)?)?)
}

/// A row of means for each seed, on keyed streams.
#[wasm_bindgen]
pub fn sample(header: &str, seeds: &[u32], warmup: f64, max_events: f64) -> Result<Vec<f64>, JsError> {
    let gauge = Gauge { warmup, ..Gauge::default() };
    Ok(crate::sample(&Header::parse(header)?, seeds, gauge, max_events as u64)?)
}

/// For each column: the baseline's estimate, the scenario's, and that of their paired difference.
#[wasm_bindgen]
pub fn compare(baseline: &[f64], scenario: &[f64], width: usize, confidence: f64) -> Result<String, JsError> {
    let tables = [(baseline, None), (scenario, None), (scenario, Some(baseline))];
    Ok(json::text(&tables.map(|(table, from)| crate::estimate(table, from, width, confidence)))?)
}

/// What the traffic equations say about a header's model.
#[wasm_bindgen]
pub fn closed_form(header: &str) -> Result<String, JsError> {
    Ok(json::text(&crate::closed_form(&Header::parse(header)?)?)?)
}
