//! Adding up a run. Sums are whole ticks, so every reader of a log gets the same figures.

mod figures;

use super::level::Level;
use super::pool_time::PoolTime;
use crate::log::catalog::{Catalog, Effect, EventType};
use crate::log::sink::{Event, Note, Sink};
use crate::time::{TICKS_PER_UNIT, Ticks};

/// What must be remembered about an item between its events.
#[derive(Clone, Copy)]
pub(crate) struct ItemHistory {
    /// Where the sums of its type of item begin. The first of them counts arrivals, and then each type of
    /// event has its own.
    row: u32,
    /// The index of the sums of its latest event.
    latest: u32,
    pub(crate) latest_time: Ticks,
    pub(crate) arrival_time: Ticks,
}

impl ItemHistory {
    /// The history of an item that is arriving, in a log with this many types of event.
    ///
    /// Copies of items count as one more type, after the others.
    pub(crate) fn new(event_types: usize, item_type: usize, now: Ticks) -> Self {
        let row = (item_type * (event_types + 1)) as u32;
        Self { row, latest: row, latest_time: now, arrival_time: now }
    }

    pub(crate) fn latest_event_type(&self) -> Option<usize> {
        ((self.latest - self.row) as usize).checked_sub(1)
    }

    /// The index of its type of item, in a log with this many types of event.
    pub(crate) fn item_type(&self, event_types: usize) -> usize {
        self.row as usize / (event_types + 1)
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

    /// That number, added up over the ticks until `end`.
    fn area(&self, end: Ticks) -> i128 {
        self.balance + i128::from(self.remaining()) * i128::from(end)
    }

    /// The mean of that number from `start` to `end`.
    fn mean_remaining(&self, start: Ticks, end: Ticks) -> f64 {
        self.area(end) as f64 / (end - start).max(1) as f64
    }

    /// A total of ticks as a mean time for each event, if there was any.
    fn mean(&self, total: u128) -> Option<f64> {
        (self.count > 0).then(|| total as f64 / self.count as f64 / TICKS_PER_UNIT as f64)
    }
}

/// The server time that a station has had, when its servers change. Overtime counts.
#[derive(Clone)]
struct ServerTime {
    station: usize,
    servers: u64,
    available: u128,
}

/// The sink that keeps statistics and no log.
#[derive(Clone)]
pub(crate) struct Tally<'a> {
    catalog: &'a Catalog,
    /// A row for each type of item and one for copies, indexed as [`ItemHistory::latest`] is.
    sums: Vec<Sums>,
    server_times: Vec<ServerTime>,
    /// The time up to which the server times have been added up.
    server_times_until: Ticks,
    /// For each place, the sums of the events that leave an item on a server there. They are found on first
    /// use.
    occupying: Vec<Vec<u32>>,
    /// One for each place. Only those of levels are ever set.
    levels: Vec<Level>,
    /// One for each place, if the log says who seizes any.
    pools: Vec<Option<PoolTime>>,
    /// The visits that items have open beyond one each.
    extra_visits: u64,
    /// The events that move no item.
    events_without_item: u64,
    /// The time from which it counts.
    start: Ticks,
    /// When the run stopped, if that was before its horizon.
    stopped_at: Option<Ticks>,
}

impl<'a> Tally<'a> {
    pub(crate) fn new(catalog: &'a Catalog) -> Self {
        let mut pools = Vec::new();
        for event in catalog.events.iter().filter(|event| event.effect == Effect::Seize) {
            pools.resize(catalog.places.len(), None);
            let can_fail = catalog.has_event(Effect::Fail, event.place);
            pools[event.place] = Some(PoolTime::new(catalog.places[event.place].servers, can_fail));
        }
        let has_copies = catalog.events.iter().any(|event| event.effect == Effect::Fork);
        let rows = catalog.item_types.len() + usize::from(has_copies);
        let mut changing: Vec<usize> = catalog
            .events
            .iter()
            .filter(|event| {
                event.effect == Effect::Capacity && pools.get(event.place).is_none_or(Option::is_none)
            })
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
            sums: vec![Sums::default(); rows * (catalog.events.len() + 1)],
            server_times: changing.into_iter().map(server_time).collect(),
            server_times_until: 0,
            occupying: Vec::new(),
            levels: vec![Level::default(); catalog.places.len()],
            pools,
            extra_visits: 0,
            events_without_item: 0,
            start: 0,
            stopped_at: None,
        }
    }

    fn rows(&self) -> impl Iterator<Item = &[Sums]> {
        self.sums.chunks(self.catalog.events.len() + 1)
    }

    /// The rows of items themselves, in which each counts once however it forks.
    fn item_rows(&self) -> impl Iterator<Item = &[Sums]> {
        self.rows().take(self.catalog.item_types.len())
    }

    #[inline(always)]
    pub(crate) fn is_of_a_copy(&self, history: &ItemHistory) -> bool {
        history.row as usize >= self.catalog.item_types.len() * (self.catalog.events.len() + 1)
    }

    /// Whether the run stopped before it had begun to count.
    pub(crate) fn stopped_in_warmup(&self) -> bool {
        self.stopped_at.is_some_and(|end| end < self.start)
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
        self.pools.iter_mut().flatten().for_each(|pool| pool.restart(t));
        (self.start, self.server_times_until) = (t, t);
    }

    pub(crate) fn in_system(&self) -> u64 {
        self.total_of(self.item_rows(), &|event| !event.effect.is_last()).remaining() - self.extra_visits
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

    fn pool(&self, place: usize) -> Option<&PoolTime> {
        self.pools.get(place)?.as_ref()
    }

    /// Whether units can now be seized or freed, fail or be repaired, as this event says.
    pub(crate) fn allows(&self, note: &Note) -> bool {
        self.pool(note.place).is_some_and(|pool| pool.allows(note))
    }

    pub(crate) fn failed_units(&self, place: usize) -> u64 {
        self.pool(place).map_or(0, PoolTime::failed)
    }

    /// How many servers of a station have an item, finished or not.
    fn busy(&mut self, station: usize) -> u64 {
        if self.occupying.is_empty() {
            self.occupying.resize(self.catalog.places.len(), Vec::new());
            for row in (0..self.sums.len()).step_by(self.catalog.events.len() + 1) {
                for (index, event) in (row + 1..).zip(&self.catalog.events) {
                    if event.effect.is_on_a_server() {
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

    /// A station whose log says when servers are seized was checked then.
    pub(crate) fn has_free_server(&mut self, station: usize) -> bool {
        let servers =
            self.server_time(station).map(|time| time.servers).or(self.catalog.places[station].servers);
        self.pool(station).is_some() || servers.is_none_or(|servers| self.busy(station) < servers)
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

    /// The sums of some rows, over the types of event that are chosen.
    fn total_of<'r>(
        &self,
        rows: impl Iterator<Item = &'r [Sums]>,
        is_chosen: &dyn Fn(&EventType) -> bool,
    ) -> Sums {
        let chosen = rows
            .flat_map(|row| self.catalog.events.iter().zip(&row[1..]))
            .filter(|(event, _)| is_chosen(event));
        chosen.fold(Sums::default(), |total, (_, sums)| total.plus(sums))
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

    #[inline(always)]
    fn note(&mut self, t: Ticks, note: Note) {
        self.events_without_item += 1;
        match (note.effect, self.pools.get_mut(note.place)) {
            (Effect::Level, _) => self.levels[note.place].set(t, note.value),
            (Effect::End, _) => self.stopped_at = Some(t),
            (_, Some(Some(pool))) => pool.apply(t, &note),
            _ => {}
        }
    }

    fn capacity(&mut self, t: Ticks, event_type: usize, servers: u64) {
        self.events_without_item += 1;
        let station = self.catalog.events[event_type].place;
        if let Some(Some(pool)) = self.pools.get_mut(station) {
            pool.set_units(t, servers);
        }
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
