//! The statistics of one run.

use serde::Serialize;

use super::deadlock::Deadlock;
use crate::results_by_place::ByName;
use crate::time::TimeUnit;

/// What one run measured. Times are in `time_unit`, and rates are over one `per`.
#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Stats {
    pub(crate) events: u64,
    pub(crate) horizon: f64,
    /// The horizon, or the earlier time at which the run stopped because it was empty.
    pub(crate) end: f64,
    pub(crate) time_unit: TimeUnit,
    pub(crate) per: TimeUnit,
    pub(crate) arrived: u64,
    /// Items that left by a route.
    pub(crate) completed: u64,
    /// Items that left by balking, by reneging, at a visit limit, by an unbound route or at an exit for the
    /// lost.
    pub(crate) lost: u64,
    pub(crate) in_system: u64,
    pub(crate) throughput: f64,
    /// The mean over completed items, if there are any.
    pub(crate) time_in_system: Option<f64>,
    pub(crate) sources: ByName<SourceStats>,
    pub(crate) stations: ByName<StationStats>,
    pub(crate) exits: ByName<ExitStats>,
    pub(crate) levels: ByName<LevelStats>,
    pub(crate) classes: ByName<SourceStats>,
    pub(crate) resources: ByName<ResourceStats>,
    /// The items that can never move again, if there are any.
    pub(crate) stuck: Option<Deadlock>,
}

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct StationStats {
    pub(crate) started: u64,
    /// Busy over available server time. There is none when the servers are unlimited or not known.
    pub(crate) utilisation: Option<f64>,
    pub(crate) mean_in_service: f64,
    pub(crate) mean_queue: f64,
    /// The mean over services started, if any did.
    pub(crate) mean_wait: Option<f64>,
    pub(crate) queue_at_end: u64,
    /// Items that balked at a full queue.
    pub(crate) overflowed: u64,
    /// Items that reneged.
    pub(crate) timed_out: u64,
    /// Items that had reached the visit limit.
    pub(crate) gave_up: u64,
    /// Finished items that had to keep their server.
    pub(crate) blocked: u64,
    /// Items that lost their server.
    pub(crate) interrupted: u64,
    /// Items that a more urgent one, or the end of a shift, sent back to the queue.
    pub(crate) preempted: u64,
    /// The time spent displaced or paused, for each service started.
    pub(crate) mean_interruption: Option<f64>,
    /// The share of its servers' time on shift for which they had failed, if they can.
    pub(crate) downtime: Option<f64>,
    pub(crate) failures: u64,
}

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct ResourceStats {
    /// The units that were taken, in all.
    pub(crate) seized: u64,
    /// Busy over available time. There is none when the units are unlimited, or there never were any.
    pub(crate) utilisation: Option<f64>,
    pub(crate) mean_in_use: f64,
    /// The share of its units' time on shift for which they had failed, if they can.
    pub(crate) downtime: Option<f64>,
    pub(crate) failures: u64,
}

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct SourceStats {
    pub(crate) arrived: u64,
    pub(crate) completed: u64,
    pub(crate) lost: u64,
    pub(crate) time_in_system: Option<f64>,
}

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct ExitStats {
    pub(crate) count: u64,
    pub(crate) rate: f64,
}

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct LevelStats {
    /// The mean over time.
    pub(crate) mean: f64,
    pub(crate) at_end: f64,
}
