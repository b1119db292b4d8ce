//! What every engine runs: a model with its names resolved and its numbers worked out.
//!
//! Engines in other languages get it as JSON. A program is never hashed or stored, so its shape may change.

use serde::Serialize;

use super::distribution::{Distribution, Rates};
use crate::engine::random::Uniform;
use crate::time::TimeUnit;
use crate::{Error, Result};

/// A model, ready to run.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Program {
    pub(crate) time_unit: TimeUnit,
    pub(crate) horizon: f64,
    /// Whether each item has random numbers of its own.
    pub(crate) keyed_streams: bool,
    /// The optional keys and the distributions that the model uses. An engine must support them all.
    pub(crate) features: Vec<String>,
    /// The name of each place, in the catalog's order: sources, stations and exits.
    pub(crate) places: Vec<String>,
    /// The name of each type of event, in the catalog's order.
    pub(crate) events: Vec<String>,
    pub(crate) resources: Vec<Resource>,
    pub(crate) sources: Vec<Source>,
    pub(crate) steps: Vec<Step>,
    pub(crate) actions: Vec<Action>,
}

/// A pool of identical units, such as a station's servers.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Resource {
    pub(crate) name: String,
    /// How many it has at the start of a run. There is no number when they are unlimited.
    pub(crate) units: Option<u64>,
    pub(crate) shifts: Option<Shifts>,
    /// The steps that need it.
    pub(crate) steps: Vec<usize>,
}

/// How a resource's units change with time.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Shifts {
    /// The first starts at 0.
    pub(crate) changes: Vec<Shift>,
    /// The time after which they repeat.
    pub(crate) cycle: Option<f64>,
    pub(crate) capacity_event: usize,
}

/// From its start on, a resource has this many units.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Shift {
    pub(crate) start: f64,
    pub(crate) units: u64,
}

/// Where items come from.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) arrivals: Arrivals,
    /// As the model writes it. A lower number is served first.
    pub(crate) priority: f64,
    /// Its position among the model's distinct priorities. Rank 0 is served first.
    pub(crate) rank: usize,
    pub(crate) routes: Routes,
    /// The key of the stream of its gaps and, with a number folded in, of each of its items.
    #[serde(skip)]
    pub(crate) stream_key: u64,
}

/// When a source's items arrive.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) enum Arrivals {
    #[cfg_attr(feature = "schema", schemars(title = "ArrivalsByGap"))]
    Every { gap: Distribution },
    #[cfg_attr(feature = "schema", schemars(title = "ArrivalsByRate"))]
    Rates { rates: Rates },
}

/// What an item does at a station: it queues for a unit of a resource, is served, and takes a route.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Step {
    pub(crate) name: String,
    /// The index of the resource that it needs.
    pub(crate) resource: usize,
    /// The service and the routes for the items of each source.
    pub(crate) work: Vec<Work>,
    pub(crate) queue_limit: Option<u64>,
    /// Where an item goes when the queue is full. Without it, the item is blocked upstream.
    pub(crate) balking: Option<Move>,
    pub(crate) reneging: Option<Reneging>,
    pub(crate) visit_limit: Option<VisitLimit>,
    pub(crate) start_event: usize,
    /// There is one only in a model where a full queue can block.
    pub(crate) blocked_event: Option<usize>,
    #[serde(skip)]
    pub(crate) service_key: u64,
    #[serde(skip)]
    pub(crate) patience_key: u64,
}

/// What a step does with the items of one source.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Work {
    pub(crate) service: Distribution,
    pub(crate) routes: Routes,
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

/// An item's move to a place.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Move {
    pub(crate) place: usize,
    /// The step that it joins there. An exit has none.
    pub(crate) step: Option<usize>,
    /// The event that announces it. A silent route into an unlimited station has none.
    pub(crate) event: Option<usize>,
}

/// The routes out of one place. There is at least one.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Routes {
    /// The place that they leave.
    pub(crate) origin: usize,
    pub(crate) options: Vec<Route>,
    #[serde(skip)]
    pub(crate) stream_key: u64,
}

/// One way on, with its probability.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Route {
    pub(crate) to: Move,
    pub(crate) probability: f64,
    /// The probability of this route and those before it.
    pub(crate) cumulative: f64,
}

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
    Crash { resource: usize, capacity_event: usize, interrupted_event: usize },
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

impl Program {
    /// Refuses at once a run whose arrivals alone would pass the limit many times over.
    pub(crate) fn check_size(&self, max_events: u64) -> Result<()> {
        let expected = |source: &Source| match &source.arrivals {
            Arrivals::Every { gap } => self.horizon / gap.mean(),
            Arrivals::Rates { rates } => rates.in_whole_cycles(self.horizon),
        };
        let is_hopeless = self.sources.iter().map(expected).sum::<f64>() > 20.0 * max_events as f64 + 1e6;
        if is_hopeless { Err(Error::too_many_events(max_events)) } else { Ok(()) }
    }

    /// The index of the place at which a step is done.
    pub(crate) fn place_of(&self, step: usize) -> usize {
        self.sources.len() + step
    }

    /// The step that is done at a place, which must be a station.
    pub(crate) fn step_at(&self, place: usize) -> &Step {
        &self.steps[place - self.sources.len()]
    }

    /// For each source and then each step, its routes. A step has a list for the items of each source.
    pub(crate) fn route_lists(&self) -> impl Iterator<Item = Vec<&Routes>> {
        let first = self.sources.iter().map(|source| vec![&source.routes]);
        first.chain(self.steps.iter().map(|step| step.work.iter().map(|work| &work.routes).collect()))
    }

    /// All that the actions do, in order.
    pub(crate) fn changes(&self) -> impl Iterator<Item = &Change> {
        self.actions.iter().flat_map(|action| &action.changes)
    }

    /// The moves that items make from a place while a route of it is unbound.
    pub(crate) fn unbound_moves(&self, place: usize) -> impl Iterator<Item = Move> {
        self.changes().filter_map(move |change| match *change {
            Change::Reroute { origin, instead, .. } if origin == place => instead,
            _ => None,
        })
    }

    /// A move, and every move that a full queue or a visit limit could put in its place.
    pub(crate) fn alternatives(&self, wanted: Move) -> Vec<Move> {
        let mut moves = vec![wanted];
        let mut done = 0;
        while let Some(&Move { step, .. }) = moves.get(done) {
            done += 1;
            for refusal in step.into_iter().flat_map(|step| self.steps[step].refusals()) {
                if !moves.iter().any(|known| known.event == refusal.event) {
                    moves.push(refusal);
                }
            }
        }
        moves
    }

    /// Whether it has no actions, no shifts, one priority, and steps that only queue and serve.
    pub(crate) fn is_plain(&self) -> bool {
        self.actions.is_empty()
            && self.resources.iter().all(|resource| resource.shifts.is_none())
            && self.sources.iter().all(|source| source.rank == 0)
            && !self.steps.iter().any(Step::has_limits)
    }
}

impl Resource {
    /// Its mean units over one cycle of shifts, or over the run when they do not repeat.
    pub(crate) fn mean_units(&self, horizon: f64) -> Option<f64> {
        let Some(shifts) = &self.shifts else { return self.units.map(|units| units as f64) };
        let length = shifts.cycle.unwrap_or(horizon);
        let ends = shifts.changes.iter().skip(1).map(|shift| shift.start).chain([length]);
        let area =
            |(shift, end): (&Shift, f64)| shift.units as f64 * (end.min(length) - shift.start).max(0.0);
        Some(shifts.changes.iter().zip(ends).map(area).sum::<f64>() / length)
    }
}

impl Shifts {
    /// The `n`th shift of the run, counted from 0, if there is one.
    pub(crate) fn nth(&self, n: usize) -> Option<Shift> {
        let (cycles, shift) = (n / self.changes.len(), self.changes[n % self.changes.len()]);
        let cycle_start = if cycles == 0 { 0.0 } else { cycles as f64 * self.cycle? };
        Some(Shift { start: cycle_start + shift.start, ..shift })
    }
}

impl Arrivals {
    pub(crate) fn mean_gap(&self) -> f64 {
        match self {
            Self::Every { gap } => gap.mean(),
            Self::Rates { rates } => rates.mean_gap(),
        }
    }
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
}

impl Routes {
    /// The move, when there is one route and so nothing to draw.
    #[inline(always)]
    pub(crate) fn only(&self) -> Option<Move> {
        (self.options.len() == 1).then(|| self.options[0].to)
    }

    /// Draws a route, and returns its move.
    #[inline(always)]
    pub(crate) fn choose(&self, mut random: impl Uniform) -> Move {
        let (draw, last) = (random.uniform(), self.options.len() - 1);
        self.options[..last].iter().find(|route| route.cumulative > draw).unwrap_or(&self.options[last]).to
    }
}
