//! What a study asks to have measured.

use serde::Deserialize;
use serde_json::Value;

use crate::time::TimeUnit;

/// How runs are measured.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MeasureOptions {
    /// What happens before this time is not counted.
    pub warmup: f64,
    /// Whether to take medians and 95th percentiles, which cost some speed.
    pub quantiles: bool,
    /// At how many evenly spaced times, up to the horizon, to count the items in the system.
    pub points: u32,
    /// The period of the throughput, if it is not to follow from the run's own horizon.
    #[serde(default)]
    pub(crate) per: Option<TimeUnit>,
    #[serde(default)]
    pub(crate) targets: Vec<Target>,
    #[serde(default)]
    pub(crate) measures: Vec<Measure>,
    /// What a figure needs to know of a run. A row then has this in place of the metrics.
    #[serde(default)]
    pub(crate) detail: Option<Detail>,
}

/// A stretch of an item's time: its wait at a station, or else its whole stay.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Span {
    pub(crate) at: Option<String>,
    /// The class or the source whose items count, or for a stay their exit. Without one, all do.
    pub(crate) of: Option<String>,
}

/// The share of some spans that end well, and within a time.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Target {
    pub(crate) name: String,
    pub(crate) span: Span,
    /// The tree of an expression of parameters.
    pub(crate) within: Value,
}

/// A metric that is worked out from others.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Measure {
    pub(crate) name: String,
    /// The tree of an expression, in which a name is a parameter's or an earlier metric's.
    pub(crate) tree: Value,
}

/// Sums over groups of a run's items or of its time.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) enum Detail {
    /// The total and the count of the spans whose length is up to each edge, and of those beyond the last.
    Lengths { span: Span, edges: Vec<f64> },
    /// The same for the spans that begin before each edge, and after the last. Given a time to end `within`,
    /// it is how many met that target, and of how many.
    Starts { span: Span, edges: Vec<f64>, within: Option<f64> },
    /// A metric's value in the period that ends at each edge and in the last, and that period's length.
    Periods { metric: String, edges: Vec<f64> },
    /// For each station, the time that items spend waiting and in service, and its services started; and then
    /// the items that arrived in the model.
    Stations {},
}
