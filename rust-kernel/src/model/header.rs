//! A log's header, as it is written: parameter names still stand for numbers.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::expression::{self, Expression, ParametersOnly};
use super::program::Program;
use super::written::{Number, WrittenAction, WrittenModel};
use crate::error::Kind;
use crate::{Error, Result, json};

/// The model of a header that names none.
static IMPLIED_MODEL: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../simreel/portable/factory.json")).unwrap_or_default()
});
const LATEST_SCHEMA: u64 = 2;
const MAX_SEED: u32 = 999_999_999;
/// The keys whose numbers shape a whole run, or how it is drawn.
const FIXED_KEYS: [&str; 16] = [
    "horizon",
    "priority",
    "rates",
    "queue_limit",
    "shifts",
    "cycle",
    "at",
    "initial",
    "first",
    "until",
    "limit",
    "needs",
    "seize",
    "release",
    "batch",
    "variables",
];

/// All that a run depends on: engine, seed, parameters, model and actions.
#[derive(Debug)]
pub struct Header {
    json: Value,
    pub(crate) seed: Option<u32>,
    pub(crate) params: BTreeMap<String, f64>,
    pub(crate) model: Arc<WrittenModel>,
    pub(crate) actions: Vec<WrittenAction>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct WrittenHeader {
    #[serde(rename = "engine")]
    _engine: String,
    #[serde(rename = "schema")]
    _schema: u64,
    seed: Option<u32>,
    params: BTreeMap<String, f64>,
    model: Option<WrittenModel>,
    #[serde(rename = "catalog")]
    _catalog: Option<IgnoredAny>,
    #[serde(default)]
    actions: Vec<WrittenAction>,
}

impl Header {
    /// Reads a header from JSON text.
    pub fn parse(text: &str) -> Result<Self> {
        Self::new(serde_json::from_str(text)?)
    }

    pub(crate) fn new(json: Value) -> Result<Self> {
        Self::read(json).map_err(|error| error.within("header"))
    }

    fn read(json: Value) -> Result<Self> {
        if json.get("origin").is_some() {
            return Err(Error::new(Kind::Unsupported, "a traced or imported log has no model to run"));
        }
        let is_unknown = |schema: &&Value| !(1..=LATEST_SCHEMA).any(|known| **schema == known);
        if let Some(schema) = json.get("schema").filter(is_unknown).map(shown) {
            let message =
                format!("schema {schema} is not one that this release reads (1 to {LATEST_SCHEMA})");
            return Err(Error::new(Kind::Unsupported, message).with_value(schema));
        }
        if !json["seed"].is_null() && json["seed"].as_u64().is_none_or(|seed| seed > MAX_SEED.into()) {
            let seed = shown(&json["seed"]);
            let message = format!("seed {seed} is not a whole number from 0 to {MAX_SEED}");
            return Err(Error::new(Kind::BadValue, message).with_value(seed));
        }
        let written = WrittenHeader::deserialize(&json)?;
        let model = match written.model {
            Some(model) => model,
            None => WrittenModel::deserialize(&*IMPLIED_MODEL)?,
        };
        let WrittenHeader { seed, params, actions, .. } = written;
        Ok(Self { json, seed, params, model: Arc::new(model), actions })
    }

    /// The model as JSON, with every key that it was written with.
    pub(crate) fn model_json(&self) -> &Value {
        self.json.get("model").filter(|model| !model.is_null()).unwrap_or(&IMPLIED_MODEL)
    }

    /// About how many values compiling it makes: each type of item has its own, and so does each change of a
    /// parameter.
    pub(crate) fn compiled_size(&self) -> f64 {
        fn values(json: &Value) -> usize {
            match json {
                Value::Array(list) => 1 + list.iter().map(values).sum::<usize>(),
                Value::Object(table) => 1 + table.values().map(values).sum::<usize>(),
                _ => 1,
            }
        }
        let changes = self.actions.iter().filter(|written| written.action == "set_param").count();
        let model = &self.json["model"];
        let item_types: usize = self.model.source.iter().map(|source| source.classes.len().max(1)).sum();
        let for_each_type = (values(&model["station"]) + self.params.len()) as f64 * item_types as f64;
        (values(model) as f64 + for_each_type) * (1 + changes) as f64
    }

    /// A copy whose parameters an action can change. It has no actions, and cannot be written.
    pub(crate) fn working_copy(&self) -> Self {
        let (params, model) = (self.params.clone(), Arc::clone(&self.model));
        Self { json: Value::Null, seed: self.seed, params, model, actions: Vec::new() }
    }

    /// Whether an action may set this parameter.
    pub(crate) fn can_change(&self, name: &str) -> bool {
        /// Whether the parameter stands anywhere under one of the keys that are fixed for a run.
        fn is_fixed(json: &Value, name: &str) -> bool {
            match json {
                Value::Array(list) => list.iter().any(|entry| is_fixed(entry, name)),
                Value::Object(table) => table.iter().any(|(key, inner)| {
                    if FIXED_KEYS.contains(&key.as_str()) && !is_named_table(inner) {
                        expression::mentions(inner, name)
                    } else {
                        is_fixed(inner, name)
                    }
                }),
                _ => false,
            }
        }
        /// A source or a class may have the name of a key.
        fn is_named_table(json: &Value) -> bool {
            ["service", "next", "priority"].iter().any(|key| json.get(key).is_some())
        }
        self.params.contains_key(name) && !is_fixed(self.model_json(), name)
    }

    /// The id of the engine that it names.
    pub fn engine(&self) -> &str {
        self.json["engine"].as_str().unwrap_or_default()
    }

    /// The header as RFC 8785 writes it.
    pub fn canonical(&self) -> Result<Vec<u8>> {
        Ok(json::text(&self.json)?.into_bytes())
    }

    /// The header of the log of its program: the same, with that log's schema and any catalog that it
    /// carries.
    pub(crate) fn of_log(&self, program: &Program) -> Result<Value> {
        let mut json = self.json.clone();
        json["schema"] = Value::from(program.schema);
        match (&program.written_catalog, json.as_object_mut()) {
            (Some(catalog), Some(keys)) => keys.insert("catalog".to_owned(), serde_json::from_str(catalog)?),
            (_, keys) => keys.and_then(|keys| keys.remove("catalog")),
        };
        Ok(json)
    }

    pub(crate) fn values(&self, numbers: &[Number]) -> Result<Vec<f64>> {
        numbers.iter().map(|number| self.value(number)).collect()
    }

    /// The value of a number, or of the parameter or the expression of parameters that stands for one.
    pub(crate) fn value(&self, number: &Number) -> Result<f64> {
        Ok(Expression::compile(number, &mut ParametersOnly(self))?.number)
    }

    pub(crate) fn optional_value(&self, number: &Option<Number>) -> Result<Option<f64>> {
        number.as_ref().map(|number| self.value(number)).transpose()
    }

    pub(crate) fn optional_count(
        &self,
        number: &Option<Number>,
        least: u8,
        what: &str,
    ) -> Result<Option<u64>> {
        number.as_ref().map(|number| self.count(number, least, what)).transpose()
    }

    /// The value of a whole number of at least `least`. `what` names it in an error.
    pub(crate) fn count(&self, number: &Number, least: u8, what: &str) -> Result<u64> {
        let count = self.value(number)?;
        if count >= least.into() && count.fract() == 0.0 {
            return Ok(count.min(1e15) as u64);
        }
        Err(Error::new(Kind::BadValue, format!("{what} is not a whole number of at least {least}"))
            .with_value(shown(number)))
    }
}

pub(super) fn shown(value: &Value) -> String {
    json::text(value).unwrap_or_default()
}
