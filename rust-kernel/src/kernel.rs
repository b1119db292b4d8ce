//! The interpreter. The order of its steps and draws is the engine's identity: see docs/engines.md.

use std::collections::VecDeque;

use crate::calendar::Calendar;
use crate::model::{Model, Place, Route};
use crate::random::Pcg32;
use crate::stats::Track;
use crate::time::{Ticks, ticks};
use crate::{Error, Result};

/// A run is stuck when the clock has not moved in this many events.
const STALL_EVENTS: u64 = 500_000;

pub(crate) struct Event {
    pub(crate) t: Ticks,
    pub(crate) id: u64,
    pub(crate) kind: usize,
    /// Set on an item's first event.
    pub(crate) source: Option<usize>,
}

/// Takes a run's events as they happen.
pub(crate) trait Sink {
    /// `track` travels with the item, so that a sink needs no table of items.
    fn record(&mut self, event: Event, track: &mut Track);

    /// Called between steps: the place for work that can fail.
    fn settle(&mut self) -> Result<()> {
        Ok(())
    }
}

struct Item {
    id: u64,
    track: Track,
}

/// An index into [`Run::items`].
type Slot = u32;

#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
enum Step {
    #[default]
    Nothing,
    Arrival {
        source: u32,
    },
    ServiceEnd {
        station: u32,
        item: Slot,
    },
}

struct Line {
    free: u64,
    waiting: VecDeque<Slot>,
}

struct Run<'a, S> {
    model: &'a Model,
    sink: &'a mut S,
    random: Pcg32,
    calendar: Calendar<Step>,
    lines: Vec<Line>,
    /// The items in the system. The slots of those that left are reused.
    items: Vec<Item>,
    vacant: Vec<Slot>,
    now: f64,
    written: Ticks,
    arrived: u64,
    emitted: u64,
}

pub(crate) fn simulate(model: &Model, seed: u32, max_events: u64, sink: &mut impl Sink) -> Result<()> {
    let line = |servers: Option<u64>| Line { free: servers.unwrap_or(u64::MAX), waiting: VecDeque::new() };
    let mut run = Run {
        model,
        sink,
        random: Pcg32::new(seed),
        calendar: Calendar::new(),
        lines: model.stations.iter().map(|station| line(station.servers)).collect(),
        items: Vec::new(),
        vacant: Vec::new(),
        now: 0.0,
        written: 0,
        arrived: 0,
        emitted: 0,
    };
    for source in 0..model.sources.len() {
        run.schedule_arrival(source);
    }
    let mut emitted_before_now = 0;
    while let Some((time, step)) = run.calendar.pull().filter(|(time, _)| *time < model.horizon) {
        if time > run.now {
            (run.now, run.written, emitted_before_now) = (time, ticks(time), run.emitted);
        }
        match step {
            Step::Nothing => {}
            Step::Arrival { source } => run.arrive(source as usize),
            Step::ServiceEnd { station, item } => run.end_service(station as usize, item),
        }
        if run.emitted > max_events {
            return Err(Error::TooManyEvents(max_events));
        }
        if run.emitted - emitted_before_now > STALL_EVENTS {
            return Err(Error::Stalled(time));
        }
        run.sink.settle()?;
    }
    Ok(())
}

impl<S: Sink> Run<'_, S> {
    fn schedule_arrival(&mut self, source: usize) {
        let gap = self.model.sources[source].every.sample(&mut self.random);
        self.calendar.schedule(self.now + gap, Step::Arrival { source: source as u32 });
    }

    fn arrive(&mut self, source: usize) {
        let item = self.new_item();
        let route = self.model.sources[source].next.choose(&mut self.random);
        self.announce(route, item, Some(source));
        self.schedule_arrival(source);
        self.enter(route.to, item);
    }

    fn end_service(&mut self, station: usize, item: Slot) {
        self.lines[station].free += 1;
        let route = self.model.stations[station].next.choose(&mut self.random);
        self.announce(route, item, None);
        self.enter(route.to, item);
        self.start(station);
    }

    fn new_item(&mut self) -> Slot {
        self.arrived += 1;
        let item = Item { id: self.arrived, track: Track::new(self.written) };
        if let Some(slot) = self.vacant.pop() {
            self.items[slot as usize] = item;
            return slot;
        }
        self.items.push(item);
        (self.items.len() - 1) as Slot
    }

    #[inline(always)]
    fn announce(&mut self, route: &Route, item: Slot, source: Option<usize>) {
        if let Some(kind) = route.kind {
            self.emit(kind, item, source);
        }
    }

    /// Join the queue, then *start* there.
    #[inline(always)]
    fn enter(&mut self, place: Place, item: Slot) {
        let Place::Station(station) = place else { return self.vacant.push(item) };
        let line = &mut self.lines[station];
        if line.free > 0 && line.waiting.is_empty() {
            return self.serve(station, item);
        }
        line.waiting.push_back(item);
        self.start(station);
    }

    #[inline(always)]
    fn start(&mut self, station: usize) {
        while self.lines[station].free > 0
            && let Some(item) = self.lines[station].waiting.pop_front()
        {
            self.serve(station, item);
        }
    }

    #[inline(always)]
    fn serve(&mut self, index: usize, item: Slot) {
        let station = &self.model.stations[index];
        self.lines[index].free -= 1;
        self.emit(station.start, item, None);
        let end = self.now + station.service.sample(&mut self.random);
        self.calendar.schedule(end, Step::ServiceEnd { station: index as u32, item });
    }

    #[inline(always)]
    fn emit(&mut self, kind: usize, item: Slot, source: Option<usize>) {
        let item = &mut self.items[item as usize];
        self.emitted += 1;
        self.sink.record(Event { t: self.written, id: item.id, kind, source }, &mut item.track);
    }
}
