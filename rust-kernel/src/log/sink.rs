//! What takes a run's events as they happen: the writer of a log, or the statistics.

use super::catalog::Effect;
use crate::Result;
use crate::stats::tally::ItemHistory;
use crate::time::Ticks;

/// Something that happened to an item.
pub(crate) struct Event {
    pub(crate) t: Ticks,
    pub(crate) id: u64,
    /// An index into the catalog's events.
    pub(crate) event_type: usize,
    /// The item's source, if this is its first event.
    pub(crate) source: Option<usize>,
}

/// What else an item's event may say, in schema 2.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Details {
    /// Which of the item's copies it happens to, or 0 for the item itself.
    pub(crate) copy: u32,
    pub(crate) class: Option<usize>,
    pub(crate) order: Option<f64>,
}

/// An event that moves no item: units are seized, freed, fail or are repaired, a level changes, or the run
/// ends.
#[derive(Clone, Copy)]
pub(crate) struct Note {
    pub(crate) event_type: usize,
    /// These two are as the catalog has them for its type.
    pub(crate) effect: Effect,
    pub(crate) place: usize,
    /// The item that seizes or frees, or else 0.
    pub(crate) id: u64,
    pub(crate) units: u64,
    /// A unit's number, from 1, or else 0.
    pub(crate) unit: u32,
    /// The place of a batch or a repair that seizes or frees.
    pub(crate) at: Option<usize>,
    pub(crate) value: f64,
}

impl Note {
    #[inline(always)]
    pub(crate) fn of(event_type: usize, effect: Effect, place: usize) -> Self {
        Self { event_type, effect, place, id: 0, units: 1, unit: 0, at: None, value: f64::NAN }
    }
}

pub(crate) trait Sink {
    /// `history` travels with the item, so that a sink needs no table of items.
    fn record(&mut self, event: Event, history: &mut ItemHistory);

    #[inline(always)]
    fn record_with(&mut self, event: Event, _: Details, history: &mut ItemHistory) {
        self.record(event, history);
    }

    /// The next event begins a visit of an item in a recorded log, which may have left another for it.
    fn begin_visit(&mut self, _t: Ticks, _left: Option<&ItemHistory>) {}

    fn note(&mut self, t: Ticks, note: Note);

    /// A station now has this many servers, or a resource this many units.
    fn capacity(&mut self, t: Ticks, event_type: usize, servers: u64);

    /// This is called before the events of each step, with their time.
    fn advance(&mut self, _t: Ticks) {}

    /// This is called between steps, and is the place for work that can fail.
    fn between_steps(&mut self) -> Result<()> {
        Ok(())
    }
}
