//! What every engine runs: a model with its names resolved and its numbers worked out.
//!
//! Engines in other languages get it as JSON. A program is never hashed or stored, so its shape may change.

mod actions;
mod resources;
mod routes;
mod sources;
mod steps;

use serde::Serialize;

pub(crate) use self::actions::*;
pub(crate) use self::resources::*;
pub(crate) use self::routes::*;
pub(crate) use self::sources::*;
pub(crate) use self::steps::*;
use super::expression::Expression;
use crate::log::catalog::ItemType;
use crate::time::TimeUnit;
use crate::{Error, Result};

/// A model, ready to run.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Program {
    /// The schema of its log. It is 2 for a model in the process language.
    pub(crate) schema: u8,
    /// The JSON that its log's header has as `catalog`, in schema 2.
    pub(crate) written_catalog: Option<String>,
    pub(crate) time_unit: TimeUnit,
    pub(crate) horizon: f64,
    /// Whether each item has random numbers of its own.
    pub(crate) keyed_streams: bool,
    /// The optional keys and the distributions that the model uses. An engine must support them all.
    pub(crate) features: Vec<String>,
    /// The name of each place, in the catalog's order: sources, stations, exits, resources and variables.
    pub(crate) places: Vec<String>,
    /// The name of each type of event, in the catalog's order.
    pub(crate) events: Vec<String>,
    pub(crate) classes: Vec<String>,
    /// In a model without classes there is one for each source, in their order.
    pub(crate) item_types: Vec<ItemType>,
    pub(crate) attributes: Vec<String>,
    pub(crate) variables: Vec<Variable>,
    /// What expressions add up over the items of a batch.
    pub(crate) batch_terms: Vec<Expression>,
    /// The servers of each station in turn, and then the pools that stations share.
    pub(crate) resources: Vec<Resource>,
    pub(crate) sources: Vec<Source>,
    /// One for each station, and then one for the repairs of each resource that fails.
    pub(crate) steps: Vec<Step>,
    /// For each type of event, whether an item that ends by it is lost.
    pub(crate) ends_in_loss: Vec<bool>,
    /// The event that ends a run when it is empty, if the model stops then.
    pub(crate) end_event: Option<usize>,
    pub(crate) actions: Vec<Action>,
}

/// A number that assignments change.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Variable {
    pub(crate) initial: f64,
    pub(crate) level_event: usize,
    #[serde(skip)]
    pub(crate) place: usize,
}

impl Program {
    /// Refuses at once a run whose arrivals alone would pass the limit many times over.
    pub(crate) fn check_size(&self, max_events: u64) -> Result<()> {
        let expected: f64 = self.sources.iter().map(|source| source.expected_arrivals(self.horizon)).sum();
        if expected > 20.0 * max_events as f64 + 1e6 {
            Err(Error::too_many_events(max_events))
        } else {
            Ok(())
        }
    }

    /// The steps that are done at stations.
    pub(crate) fn stations(&self) -> &[Step] {
        &self.steps[..self.steps.partition_point(|step| step.repair.is_none())]
    }

    /// The index of the step that is done at a place, if that is a station.
    #[inline(always)]
    pub(crate) fn step_index(&self, place: usize) -> Option<usize> {
        let index = place.checked_sub(self.sources.len())?;
        self.steps
            .get(index)
            .is_some_and(|step| step.place == place && step.repair.is_none())
            .then_some(index)
    }

    /// The step that is done at a place, which must be a station.
    pub(crate) fn step_at(&self, place: usize) -> &Step {
        &self.steps[place - self.sources.len()]
    }

    /// The routes out of a source or a station. A station has a list for each type of item.
    pub(crate) fn routes_from(&self, place: usize) -> Vec<&Routes> {
        match (self.sources.get(place), self.step_index(place)) {
            (Some(source), _) => vec![&source.routes],
            (_, Some(step)) => self.steps[step].work.iter().map(|work| &work.routes).collect(),
            _ => Vec::new(),
        }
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
        self.refusals_from(wanted, &|made| made.step)
    }

    /// As `alternatives`, where `step_of` says whose limits a move meets.
    pub(crate) fn refusals_from(&self, wanted: Move, step_of: &dyn Fn(Move) -> Option<usize>) -> Vec<Move> {
        let mut moves = vec![wanted];
        let mut done = 0;
        while let Some(&made) = moves.get(done) {
            done += 1;
            for refusal in step_of(made).into_iter().flat_map(|step| self.steps[step].refusals()) {
                if !moves.iter().any(|known| known.event == refusal.event) {
                    moves.push(refusal);
                }
            }
        }
        moves
    }

    /// The most units that each resource ever has. There is no number when they are unlimited.
    pub(crate) fn most_units(&self) -> Vec<Option<u64>> {
        let on_any_shift = |resource: &Resource| {
            let shifts = resource.shifts.iter().flat_map(|shifts| &shifts.changes);
            resource.units.map(|first| shifts.map(|shift| shift.units).fold(first, u64::max))
        };
        let mut most: Vec<Option<u64>> = self.resources.iter().map(on_any_shift).collect();
        for change in self.changes() {
            if let Change::SetUnits { resource, units, .. } = *change {
                most[resource] = most[resource].max(Some(units));
            }
        }
        most
    }

    /// Whether it has no actions, no shifts, one priority, and steps that only queue and serve.
    pub(crate) fn is_plain(&self) -> bool {
        self.actions.is_empty()
            && self.resources.iter().all(|resource| resource.shifts.is_none())
            && self.sources.iter().all(|source| source.rank == 0)
            && !self.steps.iter().any(Step::has_limits)
    }
}
