//! Tiny models and logs for the unit tests.

use serde_json::{Value, json};

use crate::{Error, Header};

/// A header for a model with these sources and stations, a horizon of 10, and the exits `out` and `lost`.
pub(crate) fn header(sources: Value, stations: Value) -> Value {
    let exits = json!([{"name": "out"}, {"name": "lost"}]);
    let model =
        json!({"time_unit": "min", "horizon": 10, "source": sources, "station": stations, "exit": exits});
    json!({"engine": "test", "schema": 1, "seed": 1, "params": {}, "model": model})
}

/// A source whose items arrive at fixed gaps. Their first event has its name.
pub(crate) fn source(name: &str, gap: f64, to: &str) -> Value {
    json!({"name": name, "every": {"fixed": gap}, "next": [{"to": to, "event": name}]})
}

/// A station with one server and a fixed service time, and any further keys.
pub(crate) fn station(name: &str, service: f64, to: &str, more: Value) -> Value {
    let next = json!([{"to": to, "event": format!("{name}_done")}]);
    let mut station = json!({"name": name, "servers": 1, "service": {"fixed": service}, "next": next});
    for (key, value) in more.as_object().into_iter().flatten() {
        station[key] = value.clone();
    }
    station
}

/// Items come to one desk every 2 minutes, and it takes 3 over each.
pub(crate) fn desk(more: Value) -> Value {
    header(json!([source("in", 2.0, "desk")]), json!([station("desk", 3.0, "out", more)]))
}

/// The events of a run, each as its time, its item or its value, and its type.
pub(crate) fn events_of(header: &Value) -> Vec<String> {
    let mut log = Vec::new();
    crate::run(&Header::parse(&header.to_string()).unwrap(), 1000, &mut log).unwrap();
    crate::measure(&log).unwrap();
    let log: Value = serde_json::from_slice(&log).unwrap();
    let text = |event: &Value| {
        let (time, name) = (event["t"].as_f64().unwrap(), event["type"].as_str().unwrap());
        format!("{time} {} {name}", event.get("value").unwrap_or(&event["id"]))
    };
    log["events"].as_array().unwrap().iter().map(text).collect()
}

/// A log of events that are written as `events_of` gives them. An event with the id 0 ends with its value.
pub(crate) fn log_of(header: &Value, events: &[&str]) -> Vec<u8> {
    let event = |text: &&str| {
        let words: Vec<&str> = text.split(' ').collect();
        let number = |index: usize| serde_json::from_str::<Value>(words[index]).unwrap();
        let mut event = json!({"t": number(0), "id": number(1), "type": words[2]});
        if words.len() > 3 {
            event["value"] = number(3);
        }
        event
    };
    json!({"events": events.iter().map(event).collect::<Vec<_>>(), "header": header}).to_string().into_bytes()
}

/// An error's kind, its place and its value.
pub(crate) fn facts(error: Error) -> (crate::Kind, String, Option<String>) {
    let problem = error.problem();
    (problem.kind, problem.within.join("/"), problem.value)
}
