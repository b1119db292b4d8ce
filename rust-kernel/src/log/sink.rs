//! What takes a run's events as they happen: the writer of a log, or the statistics.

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

pub(crate) trait Sink {
    /// `history` travels with the item, so that a sink needs no table of items.
    fn record(&mut self, event: Event, history: &mut ItemHistory);

    /// A station now has this many servers.
    fn capacity(&mut self, t: Ticks, event_type: usize, servers: u64);

    /// This is called before the events of each step, with their time.
    fn advance(&mut self, _t: Ticks) {}

    /// This is called between steps, and is the place for work that can fail.
    fn between_steps(&mut self) -> Result<()> {
        Ok(())
    }
}
