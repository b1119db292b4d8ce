//! Which features a model uses. Every key counts unless it is listed here, so a new one cannot go unnoticed.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::model::expression::STATE_WORDS;
use crate::model::header::Header;

/// The keys that every engine understands.
const BASIC_KEYS: [&str; 13] = [
    "time_unit",
    "horizon",
    "source",
    "station",
    "exit",
    "name",
    "every",
    "servers",
    "service",
    "next",
    "to",
    "p",
    "event",
];
/// The keys that only complete another, which stands for them.
const COMPANION_KEYS: [&str; 7] =
    ["when_full", "on_timeout", "on_max_visits", "cycle", "step", "arrivals", "scale"];
/// The features that a log of schema 1 can have. Any other is of the process language.
const SCHEMA_1_FEATURES: [&str; 18] = [
    "by_source",
    "priority",
    "rates",
    "queue_limit",
    "patience",
    "max_visits",
    "shifts",
    "streams",
    "actions",
    "fixed",
    "exponential",
    "uniform",
    "triangular",
    "normal",
    "lognormal",
    "gamma",
    "weibull",
    "empirical",
];

/// The optional keys and the distributions in a header's model, and `actions` if it has any, in order of
/// name.
pub(super) fn used_by(header: &Header) -> Vec<String> {
    let mut features = BTreeSet::new();
    collect(header.model_json(), false, &mut features);
    if !header.actions.is_empty() {
        features.insert("actions");
    }
    features.into_iter().map(str::to_owned).collect()
}

pub(super) fn need_schema_2(features: &[String]) -> bool {
    features.iter().any(|feature| !SCHEMA_1_FEATURES.contains(&feature.as_str()))
}

fn collect<'a>(written: &'a Value, in_station: bool, features: &mut BTreeSet<&'a str>) {
    for entry in written.as_array().into_iter().flatten() {
        collect(entry, in_station, features);
    }
    for (key, value) in written.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        match key.as_str() {
            "expression" => features.extend(reads_state(value).then_some("state expressions")),
            "priority" if in_station => features.extend(["station priority"]),
            "by_source" => {
                features.insert(key);
                value.as_object().into_iter().flatten().for_each(|(_, work)| collect(work, true, features));
            }
            key if BASIC_KEYS.contains(&key) || COMPANION_KEYS.contains(&key) => {
                collect(value, in_station || key == "station", features)
            }
            key => {
                features.insert(key);
                // A key of the process language stands for all that is under it.
                if SCHEMA_1_FEATURES.contains(&key) {
                    collect(value, in_station, features);
                }
            }
        }
    }
}

fn reads_state(tree: &Value) -> bool {
    STATE_WORDS.iter().any(|word| tree[0] == *word) || tree.as_array().into_iter().flatten().any(reads_state)
}
