//! The statistics of one run.

use serde::Serialize;

use crate::named::Named;
use crate::time::Unit;

/// What one run measured. Times are in `time_unit`, and rates are over one `per`.
#[derive(Debug, PartialEq, Serialize)]
pub struct Stats {
    pub(crate) events: u64,
    pub(crate) horizon: f64,
    pub(crate) time_unit: Unit,
    pub(crate) per: Unit,
    pub(crate) arrived: u64,
    /// Items that left by a route.
    pub(crate) completed: u64,
    /// Items that left because a queue was full, or by a timeout, a retry limit or an unbound route.
    pub(crate) lost: u64,
    pub(crate) in_system: u64,
    pub(crate) throughput: f64,
    /// The mean over completed items.
    pub(crate) time_in_system: Option<f64>,
    pub(crate) sources: Named<SourceStats>,
    pub(crate) stations: Named<StationStats>,
    pub(crate) exits: Named<ExitStats>,
    pub(crate) levels: Named<LevelStats>,
}

#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct StationStats {
    pub(crate) started: u64,
    /// `None` at an unlimited station, or one whose servers are not known.
    pub(crate) utilisation: Option<f64>,
    pub(crate) mean_in_service: f64,
    pub(crate) mean_queue: f64,
    /// The mean over services started.
    pub(crate) mean_wait: Option<f64>,
    pub(crate) queue_at_end: u64,
    pub(crate) overflowed: u64,
    pub(crate) timed_out: u64,
    pub(crate) gave_up: u64,
    /// Finished items that had to keep their server.
    pub(crate) blocked: u64,
    pub(crate) interrupted: u64,
}

#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct SourceStats {
    pub(crate) arrived: u64,
    pub(crate) completed: u64,
    pub(crate) lost: u64,
    pub(crate) time_in_system: Option<f64>,
}

#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct ExitStats {
    pub(crate) count: u64,
    pub(crate) rate: f64,
}

#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct LevelStats {
    /// Over time.
    pub(crate) mean: f64,
    pub(crate) at_end: f64,
}
