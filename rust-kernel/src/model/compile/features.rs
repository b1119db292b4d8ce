//! Which features a model uses. Every key counts unless it is listed here, so a new one cannot go unnoticed.

use std::collections::BTreeSet;

use serde_json::Value;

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
const COMPANION_KEYS: [&str; 6] = ["when_full", "on_timeout", "on_max_visits", "cycle", "step", "arrivals"];
/// The keys whose tables have the author's own names for keys.
const KEYED_BY_NAME: [&str; 1] = ["by_source"];

/// The optional keys and the distributions in a header's model, and `actions` if it has any, in order of name.
pub(super) fn used_by(header: &Header) -> Vec<String> {
    let mut features = BTreeSet::new();
    collect(header.model_json(), &mut features);
    if !header.actions.is_empty() {
        features.insert("actions");
    }
    features.into_iter().map(str::to_owned).collect()
}

fn collect<'a>(written: &'a Value, features: &mut BTreeSet<&'a str>) {
    for entry in written.as_array().into_iter().flatten() {
        collect(entry, features);
    }
    for (key, value) in written.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        let key = key.as_str();
        if !BASIC_KEYS.contains(&key) && !COMPANION_KEYS.contains(&key) {
            features.insert(key);
        }
        match value {
            Value::Object(named) if KEYED_BY_NAME.contains(&key) => {
                named.values().for_each(|entry| collect(entry, features))
            }
            _ => collect(value, features),
        }
    }
}
