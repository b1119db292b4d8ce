//! A program's steps: what an item does at a station.

use serde::{Deserialize, Serialize};

use super::{Claim, Move, Preemption, Release, Routes};
use crate::model::distribution::Distribution;
use crate::model::expression::Expression;

/// What an item does at a station: it queues for units of resources, is served, and takes a route.
#[derive(Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Step {
    pub(crate) name: String,
    /// Its station or, for a repair, the place of the units that fail.
    pub(crate) place: usize,
    /// The index of the resource that is its station's own servers.
    pub(crate) resource: usize,
    /// The sets of units that a service can start with, the preferred first.
    pub(crate) bundles: Vec<Vec<Claim>>,
    pub(crate) releases: Vec<Release>,
    /// The service and the routes for each type of item.
    pub(crate) work: Vec<Work>,
    pub(crate) queue_limit: Option<u64>,
    /// Where an item goes when the queue is full. Without it, the item is blocked upstream.
    pub(crate) balking: Option<Move>,
    pub(crate) reneging: Option<Reneging>,
    /// Where all that wait or are in service go when its own servers crash.
    pub(crate) on_crash: Option<Move>,
    pub(crate) visit_limit: Option<VisitLimit>,
    /// Whether its items displace less urgent ones in service here, whatever resources those hold.
    pub(crate) preemption: Option<Preemption>,
    pub(crate) order: Option<Expression>,
    pub(crate) wait_until: Option<Expression>,
    pub(crate) on_start: Vec<Assignment>,
    pub(crate) on_end: Vec<Assignment>,
    pub(crate) batch: Option<Batch>,
    pub(crate) join: Option<Join>,
    pub(crate) repair: Option<Repair>,
    /// For a repair, which has no start in the log, this is the event of the failure.
    pub(crate) start_event: usize,
    /// There is one only in a model where a full queue can block.
    pub(crate) blocked_event: Option<usize>,
    /// There is one only where a crash can send its items back.
    pub(crate) interrupted_event: Option<usize>,
    /// There are these only where its work can be displaced or paused.
    pub(crate) stop_events: Option<StopEvents>,
    /// Whether it serves items singly, and nothing that it works out can tell if one has skipped its queue.
    #[serde(skip)]
    pub(crate) can_start_unopposed: bool,
    /// Whether the first in its line starts, alone, exactly when a server and its needs are free.
    #[serde(skip)]
    pub(crate) has_plain_line: bool,
    /// Whether it takes only one of its own servers, and nothing keeps track of who has which.
    #[serde(skip)]
    pub(crate) has_plain_servers: bool,
    /// Whether it needs a resource whose holders it can displace.
    #[serde(skip)]
    pub(crate) can_displace: bool,
    #[serde(skip)]
    pub(crate) service_key: u64,
    #[serde(skip)]
    pub(crate) patience_key: u64,
}

/// What a step does with one type of item.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Work {
    pub(crate) service: Distribution,
    pub(crate) routes: Routes,
    /// A lower number is served first.
    pub(crate) priority: i64,
    /// It is false if the model does not say what to do with such items, which must then never come.
    pub(crate) is_given: bool,
}

/// An item that has waited for as long as its patience leaves the queue.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Reneging {
    pub(crate) patience: Distribution,
    pub(crate) leave: Move,
}

/// An item that has already made this many visits is sent elsewhere.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct VisitLimit {
    pub(crate) visits: u32,
    pub(crate) instead: Move,
}

/// Gives a value to a variable, or to an attribute of the item.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Assignment {
    /// The key that it is written under, such as `on_end.stock`.
    pub(crate) key: String,
    pub(crate) sets_variable: bool,
    /// The index of the variable or the attribute.
    pub(crate) index: usize,
    pub(crate) value: Distribution,
    #[serde(skip)]
    pub(crate) stream_key: u64,
}

/// One service takes up to `size` items.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Batch {
    pub(crate) size: u64,
    /// It starts with fewer once one of them has waited for this long.
    pub(crate) max_wait: Option<f64>,
}

/// The copies of a fork become one before they queue here.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Join {
    pub(crate) rule: JoinRule,
    /// The move into the queue, once they are one.
    pub(crate) onward: Move,
    pub(crate) merged_event: usize,
}

/// Whether a join waits for the last copy, or goes on with the first.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) enum JoinRule {
    All,
    First,
}

/// A step that serves the failed units of its resource, and no items. Its service is their time down.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Repair {
    /// How long a unit works before it fails.
    pub(crate) up: Distribution,
    pub(crate) repaired_event: usize,
    #[serde(skip)]
    pub(crate) up_key: u64,
}

/// The events of work that stops, and later goes on.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct StopEvents {
    pub(crate) preempted: usize,
    pub(crate) paused: usize,
    pub(crate) resumed: usize,
}

impl Repair {
    /// It is more urgent than any item's, and every language holds it exactly.
    pub(crate) const PRIORITY: i64 = -(1 << 52);
}

impl Step {
    /// The moves of items that it does not admit.
    pub(crate) fn refusals(&self) -> impl Iterator<Item = Move> {
        self.balking.into_iter().chain(self.visit_limit.map(|limit| limit.instead))
    }

    /// Whether it can turn an item away, keep one out or lose one from its queue.
    pub(crate) fn has_limits(&self) -> bool {
        self.queue_limit.is_some() || self.reneging.is_some() || self.refusals().next().is_some()
    }

    /// Whether an item that finds it full waits upstream.
    pub(crate) fn blocks(&self) -> bool {
        self.queue_limit.is_some() && self.balking.is_none()
    }

    /// Every claim of every bundle.
    pub(crate) fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.bundles.iter().flatten()
    }

    /// The fewest items that a service starts with.
    pub(crate) fn least_items(&self) -> u64 {
        self.batch.filter(|batch| batch.max_wait.is_none()).map_or(1, |batch| batch.size)
    }
}
