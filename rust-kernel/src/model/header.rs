//! A log's header, as it is written: parameter names still stand for numbers.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::Value;

use crate::error::Kind;
use crate::time::TimeUnit;
use crate::{Error, Result, json};

/// The model of a header that names none.
static IMPLIED_MODEL: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../simreel/portable/factory.json")).unwrap_or_default()
});
const SCHEMA: u64 = 1;
const MAX_SEED: u32 = 999_999_999;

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
        if let Some(schema) = json.get("schema").filter(|&schema| *schema != SCHEMA).map(shown) {
            let message = format!("schema {schema} is not one that this release reads ({SCHEMA})");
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

    /// About how many values compiling it makes: each source has its own, and so does each change of a parameter.
    pub(crate) fn compiled_size(&self) -> f64 {
        fn values(json: &Value) -> usize {
            match json {
                Value::Array(list) => 1 + list.iter().map(values).sum::<usize>(),
                Value::Object(table) => 1 + table.values().map(values).sum::<usize>(),
                _ => 1,
            }
        }
        let changes = self.actions.iter().filter(|written| written.action == "set_param").count();
        let size = values(&self.json["model"]) + self.params.len();
        size as f64 * self.model.source.len() as f64 * (1 + changes) as f64
    }

    /// A copy whose parameters an action can change. It has no actions, and cannot be written.
    pub(crate) fn working_copy(&self) -> Self {
        let (params, model) = (self.params.clone(), Arc::clone(&self.model));
        Self { json: Value::Null, seed: self.seed, params, model, actions: Vec::new() }
    }

    /// Whether an action may set this parameter. Some shape the whole run, or how it is drawn.
    pub(crate) fn can_change(&self, name: &str) -> bool {
        let names_it = |number: &Number| number == name;
        let in_rates = |rates: &WrittenRates| names_it(&rates.step) || rates.arrivals.iter().any(names_it);
        let in_source = |source: &WrittenSource| {
            source.priority.iter().any(names_it) || source.rates.iter().any(in_rates)
        };
        let in_station = |station: &WrittenStation| {
            let shifts = station.servers["shifts"].as_array().into_iter().flatten();
            station.queue_limit.iter().any(names_it)
                || names_it(&station.servers["cycle"])
                || shifts.filter_map(Value::as_array).flatten().any(names_it)
        };
        let WrittenModel { horizon, source, station, .. } = &*self.model;
        self.params.contains_key(name)
            && !(names_it(horizon) || source.iter().any(in_source) || station.iter().any(in_station))
    }

    /// The id of the engine that it names.
    pub fn engine(&self) -> &str {
        self.json["engine"].as_str().unwrap_or_default()
    }

    /// The header as RFC 8785 writes it.
    pub fn canonical(&self) -> Result<Vec<u8>> {
        Ok(json::text(&self.json)?.into_bytes())
    }

    pub(crate) fn values(&self, numbers: &[Number]) -> Result<Vec<f64>> {
        numbers.iter().map(|number| self.value(number)).collect()
    }

    /// The value of a number, or of the parameter that stands for one.
    pub(crate) fn value(&self, number: &Number) -> Result<f64> {
        match number {
            Value::String(name) => self.params.get(name).copied(),
            other => other.as_f64(),
        }
        .ok_or_else(|| {
            let written = shown(number);
            Error::new(Kind::UnknownName, format!("{written} is neither a number nor a parameter"))
                .with_value(written)
        })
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

fn shown(value: &Value) -> String {
    json::text(value).unwrap_or_default()
}

/// A number, or the name of a parameter.
pub(crate) type Number = Value;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an action")]
pub(crate) struct WrittenAction {
    pub(crate) action: String,
    pub(crate) args: Vec<Value>,
    pub(crate) at: f64,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a model")]
pub(crate) struct WrittenModel {
    pub(crate) time_unit: TimeUnit,
    pub(crate) horizon: Number,
    pub(crate) streams: Option<String>,
    pub(crate) source: Vec<WrittenSource>,
    #[serde(default)]
    pub(crate) station: Vec<WrittenStation>,
    pub(crate) exit: Vec<WrittenExit>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a source")]
pub(crate) struct WrittenSource {
    pub(crate) name: String,
    pub(crate) every: Option<WrittenDistribution>,
    pub(crate) rates: Option<WrittenRates>,
    pub(crate) priority: Option<Number>,
    pub(crate) next: Vec<WrittenRoute>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a station")]
pub(crate) struct WrittenStation {
    pub(crate) name: String,
    pub(crate) servers: Number,
    pub(crate) service: WrittenDistribution,
    pub(crate) queue_limit: Option<Number>,
    pub(crate) when_full: Option<String>,
    pub(crate) patience: Option<WrittenDistribution>,
    pub(crate) on_timeout: Option<String>,
    pub(crate) max_visits: Option<Number>,
    pub(crate) on_max_visits: Option<String>,
    #[serde(default)]
    pub(crate) by_source: BTreeMap<String, WrittenWork>,
    pub(crate) next: Vec<WrittenRoute>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an exit")]
pub(crate) struct WrittenExit {
    pub(crate) name: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a route")]
pub(crate) struct WrittenRoute {
    pub(crate) to: String,
    pub(crate) p: Option<Number>,
    pub(crate) event: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a service and routes")]
pub(crate) struct WrittenWork {
    pub(crate) service: Option<WrittenDistribution>,
    pub(crate) next: Option<Vec<WrittenRoute>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of rates")]
pub(crate) struct WrittenRates {
    pub(crate) step: Number,
    pub(crate) arrivals: Vec<Number>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "shifts")]
pub(crate) struct WrittenShifts {
    pub(crate) shifts: Vec<Vec<Number>>,
    pub(crate) cycle: Option<Number>,
}

/// One name, with a number or a list of them.
pub(crate) type WrittenDistribution = BTreeMap<String, Value>;
