//! What takes a run's events as they happen.

use crate::Result;
use crate::tally::Track;
use crate::time::Ticks;

pub(crate) struct Event {
    pub(crate) t: Ticks,
    pub(crate) id: u64,
    pub(crate) kind: usize,
    /// Set on an item's first event.
    pub(crate) source: Option<usize>,
}

pub(crate) trait Sink {
    /// `track` travels with the item, so that a sink needs no table of items.
    fn record(&mut self, event: Event, track: &mut Track);

    /// A station now has this many servers.
    fn capacity(&mut self, t: Ticks, kind: usize, servers: u64);

    /// Called before each step, with its time.
    fn advance(&mut self, _t: Ticks) {}

    /// Called between steps: the place for work that can fail.
    fn settle(&mut self) -> Result<()> {
        Ok(())
    }
}
