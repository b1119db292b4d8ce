//! The kernel against the vectors that every language shares.

use serde_json::{Value, json};
use simreel_kernel::{Error, Header, measure, replicate, run, time_text};

fn pairs(table: &str) -> Vec<(String, String)> {
    let vectors: Value = serde_json::from_str(include_str!("../../tests/vectors/numbers.json")).unwrap();
    serde_json::from_value(vectors[table].clone()).unwrap()
}

fn factory(seed: u32, fail: f64) -> Header {
    let params = json!({"arrivalMean": 25, "codeMean": 45, "ciTime": 10, "failP": fail, "agents": 3,
        "reviewers": 1, "reviewMean": 30, "horizonMin": 20160});
    Header::parse(&json!({"engine": "test", "schema": 1, "seed": seed, "params": params}).to_string())
        .unwrap()
}

#[test]
fn times_are_written_as_the_vectors_say() {
    for (number, text) in pairs("times") {
        assert_eq!(time_text(number.parse().unwrap()), text);
    }
}

#[test]
fn header_numbers_are_written_as_the_vectors_say() {
    for (number, text) in pairs("header_numbers") {
        let with = |x: &str| format!(r#"{{"engine":"e","params":{{"x":{x}}},"schema":1,"seed":1}}"#);
        assert_eq!(Header::parse(&with(&number)).unwrap().canonical().unwrap(), with(&text).as_bytes());
    }
}

#[test]
fn replications_measure_what_their_logs_hold() {
    let seeds = [0, 1, 42, 999_999_999];
    for (seed, stats) in seeds.into_iter().zip(replicate(&factory(0, 0.25), &seeds, u64::MAX).unwrap()) {
        let mut log = Vec::new();
        run(&factory(seed, 0.25), u64::MAX, &mut log).unwrap();
        assert_eq!(measure(&log).unwrap(), stats);
    }
}

#[test]
fn a_header_out_of_range_is_an_error() {
    assert!(matches!(run(&factory(1, 1.5), u64::MAX, Vec::new()), Err(Error::Problem(_))));
}
