//! The interpreter. The order of its steps and draws is the engine's identity: see docs/engines.md.

mod actions;
mod limits;
mod line;

use std::collections::VecDeque;

use crate::calendar::Calendar;
use crate::model::{Arrivals, Binding, Model, Place, Routes, Way};
use crate::random::{Keyed, Pcg32, Streams, Uniform, fold};
use crate::sink::{Event, Sink};
use crate::tally::Track;
use crate::time::{Ticks, ticks};
use crate::{Error, Result};
use line::{Blocked, Claim, Line, Slot};

/// A run is stuck when the clock has not moved in this many events.
const STALL_EVENTS: u64 = 500_000;

const MOST_ITEMS: usize = 5_000_000;
/// Of items times stations, where visits are counted.
const MOST_VISIT_COUNTS: usize = 100_000_000;

const NOWHERE: u16 = u16::MAX;

struct Item {
    id: u64,
    /// Its source and its number there, for keyed streams.
    key: u64,
    source: u32,
    ticket: u32,
    /// The station whose server it has, and how many events came before its start. A crash needs them.
    serving: u16,
    began: u64,
    track: Track,
}

#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
enum What {
    #[default]
    Arrival,
    ServiceEnd,
    Timeout,
    Shift,
    Action,
}

#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
struct Step {
    what: What,
    /// A source for an arrival, and otherwise a station.
    at: u16,
    claim: Claim,
}

#[derive(Clone, Copy, Default)]
struct Feed {
    made: u64,
    published: u64,
    /// Under a table of rates, the arrivals expected by the time of the latest.
    expected: f64,
}

/// Unless `RICH`, the model has only plain stations and one priority, and the compiler drops the rest.
struct Run<'a, S, R, const RICH: bool> {
    model: &'a Model,
    sink: &'a mut S,
    streams: R,
    calendar: Calendar<Step>,
    feeds: Vec<Feed>,
    lines: Vec<Line>,
    /// The items in the system. The slots of those that left are reused.
    items: Vec<Item>,
    vacant: Vec<Slot>,
    /// For each slot, its item's visits to each station. Kept only when `counts_visits`.
    visits: Vec<u32>,
    counts_visits: bool,
    /// Whether any station can turn an item away or keep it out.
    has_limits: bool,
    /// Stations that may have room for a blocked item.
    loosened: VecDeque<usize>,
    /// The latest action on each route that has had one.
    unbound: Vec<Binding>,
    /// The queue of the first priority.
    first_rank: usize,
    now: f64,
    written: Ticks,
    arrived: u64,
    emitted: u64,
}

pub(crate) fn simulate_keyed(model: &Model, seed: u32, max_events: u64, sink: &mut impl Sink) -> Result<()> {
    if !model.keyed {
        return Err(Error::invalid("the model's streams are not keyed"));
    }
    Run::<_, Keyed, true>::new(model, seed, sink).finish(max_events)
}

pub(crate) fn simulate(model: &Model, seed: u32, max_events: u64, sink: &mut impl Sink) -> Result<()> {
    if model.keyed {
        simulate_keyed(model, seed, max_events, sink)
    } else if !crate::FOR_A_PAGE && model.is_plain() {
        // Another copy of the interpreter is worth its size only where nobody downloads it.
        Run::<_, Pcg32, false>::new(model, seed, sink).finish(max_events)
    } else {
        Run::<_, Pcg32, true>::new(model, seed, sink).finish(max_events)
    }
}

impl<'a, S: Sink, R: Streams, const RICH: bool> Run<'a, S, R, RICH> {
    fn new(model: &'a Model, seed: u32, sink: &'a mut S) -> Self {
        let first_rank = usize::from(!model.actions.is_empty());
        let priorities = first_rank + 1 + model.sources.iter().map(|source| source.rank).max().unwrap_or(0);
        let retries = model.stations.iter().any(|station| station.max_visits.is_some());
        Self {
            model,
            sink,
            streams: R::new(seed),
            calendar: Calendar::new(),
            feeds: vec![Feed::default(); model.sources.len()],
            lines: model.stations.iter().map(|station| Line::new(station, priorities)).collect(),
            items: Vec::new(),
            vacant: Vec::new(),
            visits: Vec::new(),
            counts_visits: R::KEYED || retries,
            has_limits: retries || model.stations.iter().any(|station| station.queue_limit.is_some()),
            loosened: VecDeque::new(),
            unbound: Vec::new(),
            first_rank,
            now: 0.0,
            written: 0,
            arrived: 0,
            emitted: 0,
        }
    }

    fn finish(mut self, max_events: u64) -> Result<()> {
        self.model.check_size(max_events)?;
        let counted = if self.counts_visits { self.lines.len().max(1) } else { 1 };
        let most_items = MOST_ITEMS.min(MOST_VISIT_COUNTS / counted);
        (0..self.lines.len()).for_each(|station| self.schedule_shift(station));
        (0..self.feeds.len()).for_each(|source| self.schedule_arrival(source));
        let mut emitted_before_now = 0;
        let (mut actions, end) = (&self.model.actions[..], self.model.horizon.next_down());
        loop {
            // An action waits until nothing else is left to happen at its instant.
            let action = actions.first().filter(|_| RICH);
            let (time, step) = match (self.calendar.pull(action.map_or(end, |it| it.at)), action) {
                (Some(due), _) => due,
                (None, Some(action)) => (action.at, Step { what: What::Action, ..Step::default() }),
                (None, None) => return Ok(()),
            };
            emitted_before_now = if time > self.now { self.emitted } else { emitted_before_now };
            (self.now, self.written) = (time, ticks(time));
            self.sink.advance(self.written);
            let at = usize::from(step.at);
            match step.what {
                What::Arrival => self.arrive(at),
                What::ServiceEnd if RICH && !self.holds(step.claim) => {}
                What::ServiceEnd => self.end_service(at, step.claim.slot),
                _ if !RICH => {}
                What::Timeout => self.time_out(at, step.claim),
                What::Shift => self.begin_shift(at),
                What::Action => actions.split_off_first().into_iter().for_each(|it| self.act(&it.deed)),
            }
            if RICH && !self.loosened.is_empty() {
                self.admit_blocked();
            }
            if self.emitted > max_events {
                return Err(Error::TooManyEvents(max_events));
            }
            if self.items.len() > most_items {
                return Err(Error::TooManyItems(most_items));
            }
            if self.emitted - emitted_before_now > STALL_EVENTS {
                return Err(Error::Stalled(time));
            }
            self.sink.settle()?;
        }
    }

    #[inline(always)]
    fn holds(&self, claim: Claim) -> bool {
        self.items[claim.slot as usize].ticket == claim.ticket
    }

    #[inline(always)]
    fn schedule(&mut self, time: f64, what: What, at: usize, claim: Claim) {
        self.calendar.schedule(time, Step { what, at: at as u16, claim });
    }

    #[inline(always)]
    fn schedule_arrival(&mut self, index: usize) {
        let (source, feed) = (&self.model.sources[index], &mut self.feeds[index]);
        let mut random = self.streams.stream(source.key, fold(source.key, feed.made + 1), 0);
        let time = match &source.arrivals {
            Arrivals::Every(gap) => self.now + gap.sample(&mut random),
            Arrivals::Rates(rates) => {
                feed.expected -= random.logarithm();
                rates.time_of(feed.expected).max(self.now)
            }
        };
        drop(random);
        self.schedule(time, What::Arrival, index, Claim::default());
    }

    #[inline(always)]
    fn arrive(&mut self, source: usize) {
        self.feeds[source].made += 1;
        let (way, slot) = self.admit(source, self.feeds[source].made);
        self.announce(way, slot, Some(source));
        self.schedule_arrival(source);
        self.enter(way.to, slot);
    }

    /// Make a source's `number`th item, and choose the way that it takes.
    #[inline(always)]
    fn admit(&mut self, source: usize, number: u64) -> (Way, Slot) {
        let slot = self.new_item(source, number);
        let route = self.choose(&self.model.sources[source].next, slot, 0);
        (self.divert(route, slot, None).0, slot)
    }

    #[inline(always)]
    fn new_item(&mut self, source: usize, number: u64) -> Slot {
        self.arrived += 1;
        let key = if R::KEYED { fold(self.model.sources[source].key, number) } else { 0 };
        let track = Track::new(self.model, source, self.written);
        let item = Item {
            id: self.arrived,
            key,
            source: source as u32,
            ticket: 0,
            serving: NOWHERE,
            began: 0,
            track,
        };
        let slot = self.vacant.pop().map_or(self.items.len(), |slot| slot as usize);
        match self.items.get_mut(slot) {
            Some(old) => *old = Item { ticket: old.ticket, ..item },
            None => self.items.push(item),
        }
        if RICH && self.counts_visits {
            let stations = self.lines.len();
            self.visits.resize(self.items.len() * stations, 0);
            self.visits[slot * stations..][..stations].fill(0);
        }
        slot as Slot
    }

    #[inline(always)]
    fn visit(&self, slot: Slot, station: usize) -> u32 {
        if RICH && self.counts_visits { self.visits[slot as usize * self.lines.len() + station] } else { 0 }
    }

    #[inline(always)]
    fn choose(&mut self, routes: &Routes, slot: Slot, visit: u32) -> Way {
        let way = match routes.only() {
            Some(way) => way,
            None => routes.choose(self.streams.stream(routes.key, self.items[slot as usize].key, visit)),
        };
        let binding = self.unbound.iter().find(|it| RICH && (it.from, it.to) == (routes.key, way.to));
        binding.and_then(|it| it.instead).unwrap_or(way)
    }

    /// Follow retry limits and overflows to the way that the item really takes, and say whether it has room.
    #[inline(always)]
    fn divert(&self, mut way: Way, slot: Slot, leaving: Option<usize>) -> (Way, bool) {
        while RICH
            && self.has_limits
            && let Place::Station(index) = way.to
        {
            let station = &self.model.stations[index];
            way = match (station.max_visits, station.when_full) {
                (Some((most, gave_up)), _) if self.visit(slot, index) >= most => gave_up,
                _ if self.lines[index].has_room(station.queue_limit, leaving == Some(index)) => break,
                (_, Some(overflow)) => overflow,
                (_, None) => return (way, false),
            };
        }
        (way, true)
    }

    #[inline(always)]
    fn end_service(&mut self, index: usize, slot: Slot) {
        let station = &self.model.stations[index];
        let routes = &station.work[self.items[slot as usize].source as usize].next;
        let route = self.choose(routes, slot, self.visit(slot, index));
        match self.divert(route, slot, Some(index)) {
            (way @ Way { to: Place::Station(full), .. }, false) => {
                self.emit(station.blocked, slot, None);
                self.lines[full].blocked.push_back(Blocked { slot, upstream: index, way });
            }
            (way, _) => self.leave_server(index, slot, way),
        }
    }

    #[inline(always)]
    fn leave_server(&mut self, station: usize, slot: Slot, way: Way) {
        self.lines[station].free += 1;
        if RICH {
            self.items[slot as usize].serving = NOWHERE;
        }
        self.announce(way, slot, None);
        self.enter(way.to, slot);
        self.start(station);
        self.loosen(station);
    }

    #[inline(always)]
    fn announce(&mut self, way: Way, slot: Slot, source: Option<usize>) {
        if let Some(kind) = way.kind {
            self.emit(kind, slot, source);
        }
    }

    /// Join the queue, then *start* there.
    #[inline(always)]
    fn enter(&mut self, place: Place, slot: Slot) {
        let Place::Station(index) = place else { return self.vacant.push(slot) };
        if RICH && self.counts_visits {
            self.visits[slot as usize * self.lines.len() + index] += 1;
        }
        let line = &mut self.lines[index];
        if line.free > 0 && line.waiting == 0 {
            return self.serve(index, slot);
        }
        let Item { key, source, ticket, .. } = self.items[slot as usize];
        line.waiting += 1;
        let rank = if RICH { self.first_rank + self.model.sources[source as usize].rank } else { 0 };
        line.queues[rank].push_back(Claim { slot, ticket });
        let station = &self.model.stations[index];
        if RICH && let Some((patience, _)) = &station.patience {
            let visit = self.visit(slot, index);
            let end = self.now + patience.sample(self.streams.stream(station.patience_key, key, visit));
            self.schedule(end, What::Timeout, index, Claim { slot, ticket });
        }
        // Only an item that comes back to the station that it has just left finds a server free behind others.
        if self.lines[index].free > 0 {
            self.resume(index);
        }
    }

    #[inline(always)]
    fn start(&mut self, station: usize) {
        while self.lines[station].free > 0 && self.lines[station].waiting > 0 {
            let Some(claim) = self.lines[station].pop() else { break };
            if self.leave_queue(station, claim) {
                self.serve(station, claim.slot);
            }
        }
    }

    /// False when the claim has been cancelled.
    #[inline(always)]
    fn leave_queue(&mut self, station: usize, claim: Claim) -> bool {
        if RICH {
            let ticket = &mut self.items[claim.slot as usize].ticket;
            if *ticket != claim.ticket {
                return false;
            }
            *ticket = ticket.wrapping_add(1);
        }
        self.lines[station].waiting -= 1;
        true
    }

    #[inline(always)]
    fn serve(&mut self, index: usize, slot: Slot) {
        let station = &self.model.stations[index];
        self.lines[index].free -= 1;
        if RICH {
            let item = &mut self.items[slot as usize];
            (item.serving, item.began) = (index as u16, self.emitted);
        }
        self.emit(station.start, slot, None);
        let (Item { key, source, ticket, .. }, visit) = (&self.items[slot as usize], self.visit(slot, index));
        let time = station.work[*source as usize].service.sample(self.streams.stream(
            station.service_key,
            *key,
            visit,
        ));
        self.schedule(self.now + time, What::ServiceEnd, index, Claim { slot, ticket: *ticket });
    }

    #[inline(always)]
    fn emit(&mut self, kind: usize, slot: Slot, source: Option<usize>) {
        let item = &mut self.items[slot as usize];
        self.emitted += 1;
        self.sink.record(Event { t: self.written, id: item.id, kind, source }, &mut item.track);
    }

    #[inline(always)]
    fn loosen(&mut self, station: usize) {
        if RICH && self.has_limits && !self.lines[station].blocked.is_empty() {
            self.loosened.push_back(station);
        }
    }
}
