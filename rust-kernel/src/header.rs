//! A log's header, as it is written: parameter names still stand for numbers.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::time::Unit;
use crate::{Error, Result, json};

/// The model of a header that names none.
const IMPLIED_MODEL: &str = include_str!("../../simreel/portable/factory.json");
const SCHEMA: u64 = 1;
const MAX_SEED: u32 = 999_999_999;

/// All that a run depends on: engine, seed, parameters, model and actions.
#[derive(Debug)]
pub struct Header {
    json: Value,
    pub(crate) seed: Option<u32>,
    pub(crate) params: BTreeMap<String, f64>,
    pub(crate) model: Arc<ModelForm>,
    pub(crate) actions: Vec<ActionForm>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct HeaderForm {
    #[serde(rename = "engine")]
    _engine: String,
    #[serde(rename = "schema")]
    _schema: u64,
    seed: Option<u32>,
    params: BTreeMap<String, f64>,
    model: Option<ModelForm>,
    #[serde(default)]
    actions: Vec<ActionForm>,
}

impl Header {
    /// Reads a header from JSON text.
    pub fn parse(text: &str) -> Result<Self> {
        Self::new(serde_json::from_str(text)?)
    }

    pub(crate) fn new(json: Value) -> Result<Self> {
        let wrong = |cause: String| Error::Invalid(format!("header: {cause}"));
        if json.get("origin").is_some() {
            return Err(wrong("a traced or imported log has no model to run".into()));
        }
        if let Some(schema) = json.get("schema").filter(|&schema| *schema != SCHEMA) {
            return Err(wrong(format!(
                "schema {} is not one that this release reads ({SCHEMA})",
                shown(schema)
            )));
        }
        if !json["seed"].is_null() && json["seed"].as_u64().is_none_or(|seed| seed > MAX_SEED.into()) {
            return Err(wrong(format!(
                "seed {} is not a whole number from 0 to {MAX_SEED}",
                shown(&json["seed"])
            )));
        }
        let form = HeaderForm::deserialize(&json).map_err(|error| wrong(error.to_string()))?;
        let model = match form.model {
            Some(model) => model,
            None => ModelForm::deserialize(&serde_json::from_str::<Value>(IMPLIED_MODEL)?)?,
        };
        Ok(Self { json, seed: form.seed, params: form.params, model: Arc::new(model), actions: form.actions })
    }

    /// About how many values resolving it makes: each source has its own, and so does each change of a parameter.
    pub(crate) fn bulk(&self) -> f64 {
        fn values(json: &Value) -> usize {
            match json {
                Value::Array(all) => 1 + all.iter().map(values).sum::<usize>(),
                Value::Object(all) => 1 + all.values().map(values).sum::<usize>(),
                _ => 1,
            }
        }
        let changes = self.actions.iter().filter(|it| it.action == "set_param").count();
        let size = values(&self.json["model"]) + self.params.len();
        size as f64 * self.model.source.len() as f64 * (1 + changes) as f64
    }

    pub(crate) fn without_actions(&self) -> Self {
        let (params, model) = (self.params.clone(), Arc::clone(&self.model));
        Self { json: Value::Null, seed: self.seed, params, model, actions: Vec::new() }
    }

    /// Whether an action may set this parameter. Some shape the whole run, or how it is drawn.
    pub(crate) fn can_change(&self, name: &str) -> bool {
        let is = |number: &Number| number == name;
        let in_source = |it: &SourceForm| {
            it.priority.iter().any(is) || it.rates.iter().any(|it| is(&it.step) || it.arrivals.iter().any(is))
        };
        let in_station = |it: &StationForm| {
            let shifts = it.servers["shifts"].as_array().into_iter().flatten();
            it.queue_limit.iter().any(is)
                || is(&it.servers["cycle"])
                || shifts.filter_map(Value::as_array).flatten().any(is)
        };
        let ModelForm { horizon, source, station, .. } = &*self.model;
        self.params.contains_key(name)
            && !(is(horizon) || source.iter().any(in_source) || station.iter().any(in_station))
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
        .ok_or_else(|| Error::Invalid(format!("{} is neither a number nor a parameter", shown(number))))
    }
}

fn shown(value: &Value) -> String {
    json::text(value).unwrap_or_default()
}

/// A number, or the name of a parameter.
pub(crate) type Number = Value;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an action")]
pub(crate) struct ActionForm {
    pub(crate) action: String,
    pub(crate) args: Vec<Value>,
    pub(crate) at: f64,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a model")]
pub(crate) struct ModelForm {
    pub(crate) time_unit: Unit,
    pub(crate) horizon: Number,
    pub(crate) streams: Option<String>,
    pub(crate) source: Vec<SourceForm>,
    #[serde(default)]
    pub(crate) station: Vec<StationForm>,
    pub(crate) exit: Vec<ExitForm>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a source")]
pub(crate) struct SourceForm {
    pub(crate) name: String,
    pub(crate) every: Option<DistributionForm>,
    pub(crate) rates: Option<RatesForm>,
    pub(crate) priority: Option<Number>,
    pub(crate) next: Vec<RouteForm>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a station")]
pub(crate) struct StationForm {
    pub(crate) name: String,
    pub(crate) servers: Number,
    pub(crate) service: DistributionForm,
    pub(crate) queue_limit: Option<Number>,
    pub(crate) when_full: Option<String>,
    pub(crate) patience: Option<DistributionForm>,
    pub(crate) on_timeout: Option<String>,
    pub(crate) max_visits: Option<Number>,
    pub(crate) on_max_visits: Option<String>,
    #[serde(default)]
    pub(crate) by_source: BTreeMap<String, WorkForm>,
    pub(crate) next: Vec<RouteForm>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an exit")]
pub(crate) struct ExitForm {
    pub(crate) name: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a route")]
pub(crate) struct RouteForm {
    pub(crate) to: String,
    pub(crate) p: Option<Number>,
    pub(crate) event: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a service and routes")]
pub(crate) struct WorkForm {
    pub(crate) service: Option<DistributionForm>,
    pub(crate) next: Option<Vec<RouteForm>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of rates")]
pub(crate) struct RatesForm {
    pub(crate) step: Number,
    pub(crate) arrivals: Vec<Number>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "shifts")]
pub(crate) struct ShiftsForm {
    pub(crate) shifts: Vec<Vec<Number>>,
    pub(crate) cycle: Option<Number>,
}

/// One name, with a number or a list of them.
pub(crate) type DistributionForm = BTreeMap<String, Value>;
