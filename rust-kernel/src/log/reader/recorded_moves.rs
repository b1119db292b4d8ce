//! The moves in a traced or imported log, where an item may go anywhere and be at several stations at once.

use rustc_hash::FxHashMap;

use super::{TallySink, already_left, impossible};
use crate::Result;
use crate::error::{Kind, require};
use crate::log::catalog::{Catalog, Effect, EventType};
use crate::log::sink::Event;
use crate::log::visits::{Continuation, continuation};
use crate::stats::tally::ItemHistory;

const MOST_OPEN_VISITS: usize = 255;

pub(super) struct RecordedMoves<'a> {
    catalog: &'a Catalog,
    /// The open visits of each item in the system, in the order of their latest events.
    visits: FxHashMap<u64, Vec<(&'a EventType, ItemHistory)>>,
}

impl<'a> RecordedMoves<'a> {
    pub(super) fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, visits: FxHashMap::default() }
    }

    pub(super) fn accept(&mut self, event: Event, sink: &mut dyn TallySink<'a>) -> Result<()> {
        let (id, now, meaning) = (event.id, event.t, &self.catalog.events[event.event_type]);
        let open = match event.source {
            Some(_) => self.visits.entry(id).or_default(),
            None => self.visits.get_mut(&id).ok_or_else(|| already_left(id))?,
        };
        let mut history = match (continuation(open.iter().map(|visit| visit.0), meaning), event.source) {
            (Some(Continuation::MovesOn), Some(source)) => {
                ItemHistory::new(self.catalog.events.len(), source, now)
            }
            (Some(Continuation::MovesOn), None) => {
                let (_, left) = open.remove(0);
                sink.begin_visit(now, Some(&left));
                left.beginning_visit(now)
            }
            (Some(Continuation::Continues(index)), _) => open.remove(index).1,
            (Some(Continuation::Adds), _) => {
                let limit = "an item is at more than the limit of 255 stations at once";
                require(open.len() < MOST_OPEN_VISITS, Kind::Limit, limit)?;
                sink.begin_visit(now, None);
                sink.as_mut().add_visit(open[0].1, now).beginning_visit(now)
            }
            (None, _) => {
                let name = &meaning.name;
                return Err(impossible(format!("\"{name}\" cannot happen to item {id} where it is now"))
                    .with_value(name));
            }
        };
        sink.record(event, &mut history);
        match meaning.effect {
            Effect::Exit => drop(self.visits.remove(&id)),
            Effect::Release => sink.as_mut().end_extra_visit(),
            _ => open.push((meaning, history)),
        }
        Ok(())
    }
}
