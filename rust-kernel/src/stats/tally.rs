//! Adding up a run. Sums are whole ticks, so every reader of a log gets the same figures.

use super::level::Level;
use super::summary::{ExitStats, SourceStats, StationStats, Stats};
use crate::log::catalog::{Catalog, Detour, DetourReason, Effect, EventType, PlaceKind};
use crate::log::sink::{Event, Sink};
use crate::time::{TICKS_PER_UNIT, Ticks, ticks};

/// What must be remembered about an item between its events.
#[derive(Clone, Copy)]
pub(crate) struct ItemHistory {
    /// Where its source's sums begin. The first of them counts arrivals, and then each type of event has its own.
    row: u32,
    /// The index of the sums of its latest event.
    latest: u32,
    pub(crate) latest_time: Ticks,
    pub(crate) arrival_time: Ticks,
}

impl ItemHistory {
    /// The history of an item that is arriving, in a log with this many types of event.
    pub(crate) fn new(event_types: usize, source: usize, now: Ticks) -> Self {
        let row = (source * (event_types + 1)) as u32;
        Self { row, latest: row, latest_time: now, arrival_time: now }
    }

    pub(crate) fn latest_event_type(&self) -> Option<usize> {
        ((self.latest - self.row) as usize).checked_sub(1)
    }

    /// The same history for a visit that begins now, so that no earlier time counts as its wait.
    pub(crate) fn beginning_visit(self, now: Ticks) -> Self {
        Self { latest_time: now, ..self }
    }
}

/// Sums over the events of one type. Every figure follows from these, and adding to them takes no branch.
#[derive(Clone, Copy, Default)]
struct Sums {
    count: u64,
    /// How many items such events had left in place when the warm-up ended.
    carried: u64,
    /// How many of those items have had another event since.
    followed: u64,
    /// The times of those next events, less the times of these.
    balance: i128,
    /// The time since each item's event before.
    gaps: u128,
    /// The time since each item arrived.
    ages: u128,
}

impl Sums {
    fn plus(self, other: &Self) -> Self {
        Self {
            count: self.count + other.count,
            carried: self.carried + other.carried,
            followed: self.followed + other.followed,
            balance: self.balance + other.balance,
            gaps: self.gaps + other.gaps,
            ages: self.ages + other.ages,
        }
    }

    /// How many items are still as these events left them.
    fn remaining(&self) -> u64 {
        self.carried + self.count - self.followed
    }

    /// The mean of that number from `start` to `end`.
    fn mean_remaining(&self, start: Ticks, end: Ticks) -> f64 {
        (self.balance + i128::from(self.remaining()) * i128::from(end)) as f64 / (end - start).max(1) as f64
    }

    /// A total of ticks as a mean time for each event, if there was any.
    fn mean(&self, total: u128) -> Option<f64> {
        (self.count > 0).then(|| total as f64 / self.count as f64 / TICKS_PER_UNIT as f64)
    }
}

/// The server time that a station has had, when its servers change. Overtime counts.
struct ServerTime {
    station: usize,
    servers: u64,
    available: u128,
}

/// The sink that keeps statistics and no log.
pub(crate) struct Tally<'a> {
    catalog: &'a Catalog,
    /// A row for each source, indexed as [`ItemHistory::latest`] is.
    sums: Vec<Sums>,
    server_times: Vec<ServerTime>,
    /// The time up to which the server times have been added up.
    server_times_until: Ticks,
    /// For each place, the sums of the events that leave an item on a server there. They are found on first use.
    occupying: Vec<Vec<u32>>,
    /// One for each place. Only those of levels are ever set.
    levels: Vec<Level>,
    /// The visits that items have open beyond one each.
    extra_visits: u64,
    events_without_item: u64,
    /// The time from which it counts.
    start: Ticks,
}

impl<'a> Tally<'a> {
    pub(crate) fn new(catalog: &'a Catalog) -> Self {
        let mut changing: Vec<usize> = catalog
            .events
            .iter()
            .filter(|event| event.effect == Effect::Capacity)
            .map(|event| event.place)
            .collect();
        changing.sort_unstable();
        changing.dedup();
        let server_time = |station: usize| ServerTime {
            station,
            servers: catalog.places[station].servers.unwrap_or(0),
            available: 0,
        };
        Self {
            catalog,
            sums: vec![Sums::default(); catalog.source_count() * (catalog.events.len() + 1)],
            server_times: changing.into_iter().map(server_time).collect(),
            server_times_until: 0,
            occupying: Vec::new(),
            levels: vec![Level::default(); catalog.places.len()],
            extra_visits: 0,
            events_without_item: 0,
            start: 0,
        }
    }

    fn rows(&self) -> impl Iterator<Item = &[Sums]> {
        self.sums.chunks(self.catalog.events.len() + 1)
    }

    /// Forgets all before `t` but the items that are still here.
    pub(crate) fn restart(&mut self, t: Ticks) {
        for row in self.sums.chunks_mut(self.catalog.events.len() + 1) {
            row[0] = Sums::default();
            for sums in &mut row[1..] {
                let carried = sums.remaining();
                *sums = Sums { carried, balance: -i128::from(carried) * i128::from(t), ..Sums::default() };
            }
        }
        self.server_times.iter_mut().for_each(|time| time.available = 0);
        self.levels.iter_mut().for_each(|level| level.restart(t));
        (self.start, self.server_times_until) = (t, t);
    }

    pub(crate) fn in_system(&self) -> u64 {
        self.total(&|event| !matches!(event.effect, Effect::Exit | Effect::Release)).remaining()
            - self.extra_visits
    }

    /// Returns a second history, for an item that is about to be at one more station.
    pub(crate) fn add_visit(&mut self, history: ItemHistory, t: Ticks) -> ItemHistory {
        let sums = &mut self.sums[history.latest as usize];
        sums.carried += 1;
        sums.balance -= i128::from(t);
        self.extra_visits += 1;
        history
    }

    /// One of an item's several visits has ended.
    pub(crate) fn end_extra_visit(&mut self) {
        self.extra_visits -= 1;
    }

    pub(crate) fn set_level(&mut self, t: Ticks, place: usize, value: f64) {
        self.events_without_item += 1;
        self.levels[place].set(t, value);
    }

    /// How many servers of a station have an item, finished or not.
    fn busy(&mut self, station: usize) -> u64 {
        if self.occupying.is_empty() {
            self.occupying.resize(self.catalog.places.len(), Vec::new());
            for row in (0..self.sums.len()).step_by(self.catalog.events.len() + 1) {
                for (index, event) in (row + 1..).zip(&self.catalog.events) {
                    if matches!(event.effect, Effect::Serve | Effect::Hold) {
                        self.occupying[event.place].push(index as u32);
                    }
                }
            }
        }
        self.occupying[station].iter().map(|&index| self.sums[index as usize].remaining()).sum()
    }

    fn server_time(&self, station: usize) -> Option<&ServerTime> {
        self.server_times.iter().find(|time| time.station == station)
    }

    pub(crate) fn has_free_server(&mut self, station: usize) -> bool {
        let servers =
            self.server_time(station).map(|time| time.servers).or(self.catalog.places[station].servers);
        servers.is_none_or(|servers| self.busy(station) < servers)
    }

    #[cold]
    fn add_server_times(&mut self, t: Ticks) {
        let elapsed = u128::from(t - std::mem::replace(&mut self.server_times_until, t));
        for index in 0..self.server_times.len() {
            let ServerTime { station, servers, .. } = self.server_times[index];
            let in_use = servers.max(self.busy(station));
            self.server_times[index].available += elapsed * u128::from(in_use);
        }
    }

    /// The sums of one source's row, over the types of event that are chosen.
    fn total_of(&self, row: &[Sums], is_chosen: &dyn Fn(&EventType) -> bool) -> Sums {
        let types = self.catalog.events.iter().zip(&row[1..]);
        types.filter(|(event, _)| is_chosen(event)).fold(Sums::default(), |total, (_, sums)| total.plus(sums))
    }

    fn total(&self, is_chosen: &dyn Fn(&EventType) -> bool) -> Sums {
        self.rows().fold(Sums::default(), |total, row| total.plus(&self.total_of(row, is_chosen)))
    }

    fn station_stats(&self, station: usize) -> StationStats {
        let (place, end) = (&self.catalog.places[station], ticks(self.catalog.horizon));
        let with = |effect: Effect| self.total(&|event| event.is(effect, station));
        let sent_away = |why| self.total(&|event| event.detour == Some(Detour { why, at: station })).count;
        let (interrupted, service, held) = (with(Effect::Requeue), with(Effect::Serve), with(Effect::Hold));
        let queue = with(Effect::Queue).plus(&interrupted);
        let busy = service.plus(&held).mean_remaining(self.start, end);
        let mean_servers = match self.server_time(station) {
            Some(time) => Some(time.available as f64 / (end - self.start).max(1) as f64),
            None => place.servers.map(|servers| servers as f64),
        };
        StationStats {
            started: service.count,
            utilisation: mean_servers.filter(|&servers| servers > 0.0).map(|servers| busy / servers),
            mean_in_service: busy,
            mean_queue: queue.mean_remaining(self.start, end),
            // After a silent route the gap is the service upstream, but nothing waits for unlimited servers.
            mean_wait: service.mean(if place.is_unlimited { 0 } else { service.gaps }),
            queue_at_end: queue.remaining(),
            overflowed: sent_away(DetourReason::Full),
            timed_out: sent_away(DetourReason::Timeout),
            gave_up: sent_away(DetourReason::GaveUp),
            blocked: held.count,
            interrupted: interrupted.count + sent_away(DetourReason::Interrupted),
        }
    }

    /// The statistics from the start, or from the end of the warm-up, to the horizon.
    pub(crate) fn finish(mut self) -> Stats {
        let Catalog { time_unit, horizon, .. } = *self.catalog;
        self.add_server_times(ticks(horizon));
        let (per, period) = time_unit.period(horizon);
        let rate = |count: u64| count as f64 * period / (horizon - self.start as f64 / TICKS_PER_UNIT as f64);
        let loses = |event: &EventType| event.effect == Effect::Exit && !event.completes();
        let source_stats = |row: &[Sums]| {
            let completed = self.total_of(row, &EventType::completes);
            SourceStats {
                arrived: row[0].followed,
                completed: completed.count,
                lost: self.total_of(row, &loses).count,
                time_in_system: completed.mean(completed.ages),
            }
        };
        let exit_stats = |exit: usize| {
            let count = self.total(&|event| event.is(Effect::Exit, exit)).count;
            ExitStats { count, rate: rate(count) }
        };
        let named = |kind| self.catalog.places_of(kind).map(|(index, place)| (&place.name, index));
        let completed = self.total(&EventType::completes);
        Stats {
            events: self.total(&|_| true).count + self.events_without_item,
            horizon,
            time_unit,
            per,
            arrived: self.rows().map(|row| row[0].followed).sum(),
            completed: completed.count,
            lost: self.total(&loses).count,
            in_system: self.in_system(),
            throughput: rate(completed.count),
            time_in_system: completed.mean(completed.ages),
            sources: named(PlaceKind::Source)
                .zip(self.rows())
                .map(|((name, _), row)| (name, source_stats(row)))
                .collect(),
            stations: named(PlaceKind::Station)
                .map(|(name, index)| (name, self.station_stats(index)))
                .collect(),
            exits: named(PlaceKind::Exit).map(|(name, index)| (name, exit_stats(index))).collect(),
            levels: named(PlaceKind::Level)
                .map(|(name, index)| (name, self.levels[index].finish(self.start, ticks(horizon))))
                .collect(),
        }
    }
}

impl AsMut<Self> for Tally<'_> {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

impl Sink for Tally<'_> {
    #[inline(always)]
    fn record(&mut self, Event { t, event_type, .. }: Event, history: &mut ItemHistory) {
        let before = &mut self.sums[history.latest as usize];
        before.followed += 1;
        before.balance += i128::from(t);
        history.latest = history.row + event_type as u32 + 1;
        let sums = &mut self.sums[history.latest as usize];
        sums.count += 1;
        sums.balance -= i128::from(t);
        sums.gaps += u128::from(t - history.latest_time);
        sums.ages += u128::from(t - history.arrival_time);
        history.latest_time = t;
    }

    fn capacity(&mut self, _: Ticks, event_type: usize, servers: u64) {
        self.events_without_item += 1;
        let station = self.catalog.events[event_type].place;
        for time in self.server_times.iter_mut().filter(|time| time.station == station) {
            time.servers = servers;
        }
    }

    #[inline(always)]
    fn advance(&mut self, t: Ticks) {
        if !self.server_times.is_empty() {
            self.add_server_times(t);
        }
    }
}

#[cfg(test)]
mod tests;
