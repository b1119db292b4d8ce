//! What a program's actions do.

use serde::Serialize;

use super::{Move, Source, Step};

/// A change from outside. See docs/actions.md.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Action {
    pub(crate) at: f64,
    /// Its changes, in order. Setting a parameter also sets the units of each resource that names it.
    pub(crate) changes: Vec<Change>,
}

/// One thing that an action does.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) enum Change {
    #[cfg_attr(feature = "schema", schemars(title = "Crash"))]
    Crash { resource: usize, capacity_event: usize },
    #[cfg_attr(feature = "schema", schemars(title = "Restore"))]
    Restore { resource: usize, capacity_event: usize },
    #[cfg_attr(feature = "schema", schemars(title = "SetUnits"))]
    SetUnits { resource: usize, capacity_event: usize, units: u64 },
    /// Later draws follow these sources and steps, which were compiled with the new value.
    #[cfg_attr(feature = "schema", schemars(title = "SetParam"))]
    SetParam { sources: Vec<Source>, steps: Vec<Step> },
    #[cfg_attr(feature = "schema", schemars(title = "Publish"))]
    Publish { source: usize, count: u64 },
    /// Items that draw the route between two places go `instead`, or else where it leads.
    #[cfg_attr(feature = "schema", schemars(title = "Reroute"))]
    Reroute { origin: usize, destination: usize, instead: Option<Move> },
}
