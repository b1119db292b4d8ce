//! A model as a header writes it. Names and expressions still stand for its numbers.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::program::{JoinRule, Preemption};
use crate::time::TimeUnit;

/// A number, the name of a parameter, or `{"expression": TREE}`.
pub(crate) type Number = Value;

/// One name, with a number or a list of them.
pub(crate) type WrittenDistribution = BTreeMap<String, Value>;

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
    pub(crate) stop: Option<String>,
    #[serde(default)]
    pub(crate) variables: Vec<Named<Number>>,
    #[serde(default)]
    pub(crate) resource: Vec<WrittenResource>,
    pub(crate) source: Vec<WrittenSource>,
    #[serde(default)]
    pub(crate) station: Vec<WrittenStation>,
    #[serde(default)]
    pub(crate) exit: Vec<WrittenExit>,
}

/// An entry of a table whose order matters.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a name and a value")]
pub(crate) struct Named<T> {
    pub(crate) name: String,
    pub(crate) value: T,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a resource")]
pub(crate) struct WrittenResource {
    pub(crate) name: String,
    pub(crate) units: Number,
    pub(crate) preempt: Option<Preemption>,
    pub(crate) off_shift: Option<OffShift>,
    pub(crate) failures: Option<WrittenFailures>,
}

/// What a resource and a station's own servers have in common.
pub(crate) struct WrittenPool<'a> {
    pub(crate) name: &'a str,
    pub(crate) units: &'a Number,
    pub(crate) preempt: Option<Preemption>,
    pub(crate) pauses_off_shift: bool,
    pub(crate) failures: Option<&'a WrittenFailures>,
    pub(crate) serves_batches: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub(crate) enum OffShift {
    Finish,
    Pause,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "failures")]
pub(crate) struct WrittenFailures {
    pub(crate) up: WrittenDistribution,
    pub(crate) down: WrittenDistribution,
    #[serde(default)]
    pub(crate) needs: Vec<WrittenNeed>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a need")]
pub(crate) struct WrittenNeed {
    pub(crate) resource: Option<String>,
    #[serde(default)]
    pub(crate) any: Vec<String>,
    pub(crate) units: Option<Number>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a source")]
pub(crate) struct WrittenSource {
    pub(crate) name: String,
    pub(crate) every: Option<WrittenDistribution>,
    pub(crate) rates: Option<WrittenRates>,
    pub(crate) at: Option<Vec<Number>>,
    pub(crate) initial: Option<Number>,
    pub(crate) first: Option<Number>,
    pub(crate) until: Option<Number>,
    pub(crate) limit: Option<Number>,
    pub(crate) group: Option<WrittenDistribution>,
    #[serde(default)]
    pub(crate) classes: Vec<Named<Number>>,
    #[serde(default)]
    pub(crate) set: Vec<Named<WrittenDistribution>>,
    pub(crate) priority: Option<Number>,
    pub(crate) next: Vec<WrittenRoute>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a station")]
pub(crate) struct WrittenStation {
    pub(crate) name: String,
    pub(crate) servers: Number,
    pub(crate) service: Option<WrittenDistribution>,
    pub(crate) next: Option<Vec<WrittenRoute>>,
    pub(crate) priority: Option<Number>,
    #[serde(default)]
    pub(crate) by_source: BTreeMap<String, WrittenWork>,
    #[serde(default)]
    pub(crate) by_class: BTreeMap<String, WrittenWork>,
    pub(crate) queue_limit: Option<Number>,
    pub(crate) when_full: Option<String>,
    pub(crate) patience: Option<WrittenDistribution>,
    pub(crate) on_timeout: Option<String>,
    pub(crate) on_crash: Option<String>,
    pub(crate) max_visits: Option<Number>,
    pub(crate) on_max_visits: Option<String>,
    #[serde(default)]
    pub(crate) needs: Vec<WrittenNeed>,
    #[serde(default)]
    pub(crate) seize: Vec<WrittenNeed>,
    #[serde(default)]
    pub(crate) release: Vec<WrittenNeed>,
    pub(crate) preempt: Option<Preemption>,
    pub(crate) off_shift: Option<OffShift>,
    pub(crate) failures: Option<WrittenFailures>,
    pub(crate) order: Option<Number>,
    pub(crate) wait_until: Option<Number>,
    #[serde(default)]
    pub(crate) on_start: Vec<Named<WrittenDistribution>>,
    #[serde(default)]
    pub(crate) on_end: Vec<Named<WrittenDistribution>>,
    pub(crate) batch: Option<WrittenBatch>,
    pub(crate) join: Option<JoinRule>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a batch")]
pub(crate) struct WrittenBatch {
    pub(crate) size: Number,
    pub(crate) max_wait: Option<Number>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an exit")]
pub(crate) struct WrittenExit {
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) lost: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a route")]
pub(crate) struct WrittenRoute {
    pub(crate) to: Option<String>,
    #[serde(default)]
    pub(crate) shortest: Vec<String>,
    #[serde(default)]
    pub(crate) fork: Vec<String>,
    pub(crate) p: Option<Number>,
    pub(crate) when: Option<Number>,
    pub(crate) event: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a service and routes")]
pub(crate) struct WrittenWork {
    pub(crate) service: Option<WrittenDistribution>,
    pub(crate) next: Option<Vec<WrittenRoute>>,
    pub(crate) priority: Option<Number>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of rates")]
pub(crate) struct WrittenRates {
    pub(crate) step: Number,
    pub(crate) arrivals: Vec<Number>,
    pub(crate) scale: Option<Number>,
    pub(crate) spread: Option<Number>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "shifts")]
pub(crate) struct WrittenShifts {
    pub(crate) shifts: Vec<Vec<Number>>,
    pub(crate) cycle: Option<Number>,
}

impl WrittenModel {
    /// Each station's servers, and then the resources: a program's pools, in its order.
    pub(crate) fn pools(&self) -> impl Iterator<Item = WrittenPool<'_>> {
        let servers = self.station.iter().map(|station| WrittenPool {
            name: &station.name,
            units: &station.servers,
            preempt: station.preempt,
            pauses_off_shift: station.off_shift == Some(OffShift::Pause),
            failures: station.failures.as_ref(),
            serves_batches: station.batch.is_some(),
        });
        servers.chain(self.resource.iter().map(|resource| WrittenPool {
            name: &resource.name,
            units: &resource.units,
            preempt: resource.preempt,
            pauses_off_shift: resource.off_shift == Some(OffShift::Pause),
            failures: resource.failures.as_ref(),
            serves_batches: false,
        }))
    }
}

impl WrittenPool<'_> {
    /// Whether the model itself can stop the work on its units.
    pub(crate) fn can_interrupt(&self) -> bool {
        self.preempt.is_some() || self.pauses_off_shift || self.failures.is_some()
    }
}

impl WrittenNeed {
    /// The resources that can meet it, the preferred first.
    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        self.resource.iter().chain(&self.any)
    }
}

impl WrittenRoute {
    pub(crate) fn destinations(&self) -> impl Iterator<Item = &String> {
        self.to.iter().chain(&self.shortest).chain(&self.fork)
    }
}

impl WrittenStation {
    /// Whether an item can have to wait to start here.
    pub(crate) fn has_queue(&self) -> bool {
        self.servers != "unlimited"
            || !(self.needs.is_empty() && self.seize.is_empty())
            || self.wait_until.is_some()
            || self.batch.is_some()
    }

    /// Every place that any item can go to from here.
    pub(crate) fn destinations(&self) -> impl Iterator<Item = &String> {
        let own_routes = self.by_source.values().chain(self.by_class.values()).flat_map(|work| &work.next);
        let routes = self.next.iter().chain(own_routes).flatten();
        let detours =
            [&self.when_full, &self.on_timeout, &self.on_max_visits, &self.on_crash].into_iter().flatten();
        routes.flat_map(WrittenRoute::destinations).chain(detours)
    }
}
