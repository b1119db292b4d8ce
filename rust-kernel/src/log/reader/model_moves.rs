//! The moves in an engine's log, each of which the program must allow.

use std::collections::HashMap;

use super::{TallySink, already_left, impossible};
use crate::Result;
use crate::log::catalog::{Catalog, Effect, EventType};
use crate::log::sink::Event;
use crate::model::program::{Move, Program, Routes};
use crate::stats::tally::ItemHistory;

pub(super) struct ModelMoves<'a> {
    program: &'a Program,
    catalog: &'a Catalog,
    /// The items that are still in the system, with their sources.
    items: HashMap<u64, (usize, ItemHistory)>,
}

impl<'a> ModelMoves<'a> {
    pub(super) fn new(program: &'a Program, catalog: &'a Catalog) -> Self {
        Self { program, catalog, items: HashMap::new() }
    }

    pub(super) fn accept(&mut self, event: Event, sink: &mut dyn TallySink<'a>) -> Result<()> {
        let (id, meaning) = (event.id, &self.catalog.events[event.event_type]);
        let (source, mut history) = match event.source {
            Some(source) => (source, ItemHistory::new(self.catalog.events.len(), source, event.t)),
            None => self.items.remove(&id).ok_or_else(|| already_left(id))?,
        };
        let latest = history.latest_event_type().map(|index| &self.catalog.events[index]);
        if !self.allows(source, latest, event.event_type) {
            let state = match latest.map(|latest| latest.effect) {
                None => "coming from",
                Some(Effect::Queue | Effect::Requeue) => "waiting at",
                Some(_) => "in service at",
            };
            let (place, name) =
                (&self.catalog.places[latest.map_or(source, |latest| latest.place)].name, &meaning.name);
            return Err(impossible(format!(
                "item {id} is {state} {place}, so \"{name}\" cannot happen to it"
            ))
            .with_value(name));
        }
        if meaning.effect == Effect::Serve && !sink.as_mut().has_free_server(meaning.place) {
            let station = &self.catalog.places[meaning.place].name;
            return Err(impossible(format!("item {id} starts at {station} while every server is busy"))
                .with_value(station));
        }
        sink.record(event, &mut history);
        if meaning.effect != Effect::Exit {
            self.items.insert(id, (source, history));
        }
        Ok(())
    }

    /// Whether an event can come next for an item of this source.
    fn allows(&self, source: usize, latest: Option<&EventType>, event_type: usize) -> bool {
        let (program, next) = (self.program, &self.catalog.events[event_type]);
        // A silent route shows only in the start that follows it.
        let announces =
            |wanted: Move| wanted.event.map_or(next.is(Effect::Serve, wanted.place), |own| own == event_type);
        let may_replace = |wanted: Move| program.alternatives(wanted).into_iter().any(announces);
        let leaves_by = |routes: &Routes| {
            routes.options.iter().any(|route| announces(route.to))
                || routes.options.iter().any(|route| may_replace(route.to))
                || program.unbound_moves(routes.origin).any(announces)
        };
        let Some(latest) = latest else { return leaves_by(&program.sources[source].routes) };
        let step = program.step_at(latest.place);
        if matches!(latest.effect, Effect::Queue | Effect::Requeue) {
            return next.is(Effect::Serve, latest.place)
                || step.reneging.as_ref().is_some_and(|reneging| may_replace(reneging.leave));
        }
        next.is(Effect::Requeue, latest.place)
            || (next.is(Effect::Hold, latest.place) && latest.effect == Effect::Serve)
            || leaves_by(&step.work[source].routes)
    }
}
