//! Adding up a run. Sums are whole ticks, so every reader of a log gets the same figures.

use crate::level::Level;
use crate::model::{Detour, Effect, EventKind, Model, Station};
use crate::named::Named;
use crate::sink::{Event, Sink};
use crate::stats::{ExitStats, SourceStats, StationStats, Stats};
use crate::time::{TICKS_PER_UNIT, Ticks, ticks};

/// What must be remembered about an item between its events.
#[derive(Clone, Copy)]
pub(crate) struct Track {
    /// Where its source's sums begin. The first of them counts arrivals, and then each kind has its own.
    row: u32,
    /// The sums of its latest event.
    latest: u32,
    pub(crate) since: Ticks,
    pub(crate) born: Ticks,
}

impl Track {
    pub(crate) fn new(model: &Model, source: usize, born: Ticks) -> Self {
        let row = (source * (model.kinds.len() + 1)) as u32;
        Self { row, latest: row, since: born, born }
    }

    /// The kind of its latest event.
    pub(crate) fn kind(&self) -> Option<usize> {
        ((self.latest - self.row) as usize).checked_sub(1)
    }
}

/// Sums over the events of one kind. Every figure follows from these, and adding to them takes no branch.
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

    /// The mean of that number over the run.
    fn level(&self, start: Ticks, end: Ticks) -> f64 {
        (self.balance + i128::from(self.remaining()) * i128::from(end)) as f64 / (end - start).max(1) as f64
    }

    fn mean(&self, total: u128) -> Option<f64> {
        (self.count > 0).then(|| total as f64 / self.count as f64 / TICKS_PER_UNIT as f64)
    }
}

/// The server time that a station with shifts or actions has had. Overtime counts.
struct Roster {
    station: usize,
    servers: u64,
    available: u128,
}

/// The sink that keeps statistics and no log.
pub(crate) struct Tally<'a> {
    model: &'a Model,
    /// Indexed as [`Track::latest`] is.
    sums: Vec<Sums>,
    rosters: Vec<Roster>,
    /// The time up to which the rosters are reckoned.
    reckoned: Ticks,
    /// For each station, the sums of the events that leave an item on a server there. Made on first use.
    occupying: Vec<Vec<u32>>,
    levels: Vec<Level>,
    /// The stations that items are at beyond one each.
    forks: u64,
    /// Events that have no item.
    other_events: u64,
    /// The time from which it counts.
    start: Ticks,
}

impl<'a> Tally<'a> {
    pub(crate) fn new(model: &'a Model) -> Self {
        let restaffed = model.stations.iter().enumerate().filter(|(index, _)| model.is_restaffed(*index));
        let roster = |(station, it): (usize, &Station)| Roster {
            station,
            servers: it.servers.unwrap_or(0),
            available: 0,
        };
        Self {
            model,
            sums: vec![Sums::default(); model.sources.len() * (model.kinds.len() + 1)],
            rosters: restaffed.map(roster).collect(),
            reckoned: 0,
            occupying: Vec::new(),
            levels: vec![Level::default(); model.levels.len()],
            forks: 0,
            other_events: 0,
            start: 0,
        }
    }

    fn rows(&self) -> impl Iterator<Item = &[Sums]> {
        self.sums.chunks(self.model.kinds.len() + 1)
    }

    /// Forget all before `t` but the items that are still here.
    pub(crate) fn restart(&mut self, t: Ticks) {
        for row in self.sums.chunks_mut(self.model.kinds.len() + 1) {
            row[0] = Sums::default();
            for sums in &mut row[1..] {
                let carried = sums.remaining();
                *sums = Sums { carried, balance: -i128::from(carried) * i128::from(t), ..Sums::default() };
            }
        }
        self.rosters.iter_mut().for_each(|roster| roster.available = 0);
        self.levels.iter_mut().for_each(|level| level.restart(t));
        (self.start, self.reckoned) = (t, t);
    }

    pub(crate) fn in_system(&self) -> u64 {
        self.total(&|kind| !matches!(kind.effect, Effect::Exit(_) | Effect::Release(_))).remaining()
            - self.forks
    }

    /// A second track, for an item that is about to be at one more station.
    pub(crate) fn fork(&mut self, track: Track, t: Ticks) -> Track {
        let sums = &mut self.sums[track.latest as usize];
        sums.carried += 1;
        sums.balance -= i128::from(t);
        self.forks += 1;
        track
    }

    /// One of an item's several tracks has ended.
    pub(crate) fn join(&mut self) {
        self.forks -= 1;
    }

    pub(crate) fn level(&mut self, t: Ticks, level: usize, value: f64) {
        self.other_events += 1;
        self.levels[level].set(t, value);
    }

    fn arrived(&self) -> u64 {
        self.rows().map(|row| row[0].followed).sum()
    }

    /// The servers that have an item, finished or not.
    fn busy(&mut self, station: usize) -> u64 {
        if self.occupying.is_empty() {
            self.occupying.resize(self.model.stations.len(), Vec::new());
            let kinds = &self.model.kinds;
            for index in (0..self.sums.len()).filter(|index| index % (kinds.len() + 1) > 0) {
                if let Effect::Serve(at) | Effect::Hold(at) = kinds[index % (kinds.len() + 1) - 1].effect {
                    self.occupying[at].push(index as u32);
                }
            }
        }
        self.occupying[station].iter().map(|&index| self.sums[index as usize].remaining()).sum()
    }

    pub(crate) fn has_free_server(&mut self, station: usize) -> bool {
        let on_shift =
            self.rosters.iter().find(|roster| roster.station == station).map(|roster| roster.servers);
        let servers = on_shift.or(self.model.stations[station].servers);
        servers.is_none_or(|servers| self.busy(station) < servers)
    }

    #[cold]
    fn reckon(&mut self, t: Ticks) {
        let elapsed = u128::from(t - std::mem::replace(&mut self.reckoned, t));
        for index in 0..self.rosters.len() {
            let Roster { station, servers, .. } = self.rosters[index];
            let in_use = servers.max(self.busy(station));
            self.rosters[index].available += elapsed * u128::from(in_use);
        }
    }

    fn total_of(&self, row: &[Sums], chosen: &dyn Fn(&EventKind) -> bool) -> Sums {
        let kinds = self.model.kinds.iter().zip(&row[1..]);
        kinds.filter(|(kind, _)| chosen(kind)).fold(Sums::default(), |total, (_, sums)| total.plus(sums))
    }

    fn total(&self, chosen: &dyn Fn(&EventKind) -> bool) -> Sums {
        self.rows().fold(Sums::default(), |total, row| total.plus(&self.total_of(row, chosen)))
    }

    fn station(&self, index: usize) -> StationStats {
        let (servers, end) = (self.model.stations[index].servers, ticks(self.model.horizon));
        let with = |effect: Effect| self.total(&|kind| kind.effect == effect);
        let sent_on = |detour: Detour| self.total(&|kind| kind.detour == Some((detour, index))).count;
        let interrupted = with(Effect::Requeue(index));
        let (queue, service, held) = (
            with(Effect::Queue(index)).plus(&interrupted),
            with(Effect::Serve(index)),
            with(Effect::Hold(index)),
        );
        let busy = service.plus(&held).level(self.start, end);
        let roster = self.rosters.iter().find(|roster| roster.station == index);
        let available = roster
            .map(|it| it.available as f64 / (end - self.start).max(1) as f64)
            .or(servers.map(|it| it as f64));
        StationStats {
            started: service.count,
            utilisation: available.filter(|&servers| servers > 0.0).map(|servers| busy / servers),
            mean_in_service: busy,
            mean_queue: queue.level(self.start, end),
            // After a silent route the gap is the service upstream, but nothing waits for unlimited servers.
            mean_wait: service.mean(if self.model.stations[index].has_queue() { service.gaps } else { 0 }),
            queue_at_end: queue.remaining(),
            overflowed: sent_on(Detour::Full),
            timed_out: sent_on(Detour::Timeout),
            gave_up: sent_on(Detour::GaveUp),
            blocked: held.count,
            interrupted: interrupted.count + sent_on(Detour::Interrupted),
        }
    }

    pub(crate) fn finish(mut self) -> Stats {
        let model = self.model;
        self.reckon(ticks(model.horizon));
        let (per, period) = model.unit.period(model.horizon);
        let rate =
            |count: u64| count as f64 * period / (model.horizon - self.start as f64 / TICKS_PER_UNIT as f64);
        let exit = |index: usize| {
            let count = self.total(&|kind| kind.effect == Effect::Exit(index)).count;
            ExitStats { count, rate: rate(count) }
        };
        let completes = |kind: &EventKind| matches!(kind.effect, Effect::Exit(_)) && kind.detour.is_none();
        let loses = |kind: &EventKind| matches!(kind.effect, Effect::Exit(_)) && kind.detour.is_some();
        let source = |row: &[Sums]| {
            let (done, lost) = (self.total_of(row, &completes), self.total_of(row, &loses).count);
            SourceStats {
                arrived: row[0].followed,
                completed: done.count,
                lost,
                time_in_system: done.mean(done.ages),
            }
        };
        let (done, lost) = (self.total(&completes), self.total(&loses).count);
        Stats {
            events: self.total(&|_| true).count + self.other_events,
            horizon: model.horizon,
            time_unit: model.unit,
            per,
            arrived: self.arrived(),
            completed: done.count,
            lost,
            in_system: self.in_system(),
            throughput: rate(done.count),
            time_in_system: done.mean(done.ages),
            sources: Named::new(model.sources.iter().map(|it| &it.name), self.rows().map(source)),
            stations: Named::new(model.station_names(), (0..model.stations.len()).map(|i| self.station(i))),
            exits: Named::new(model.exits.iter(), (0..model.exits.len()).map(exit)),
            levels: Named::new(
                model.levels.iter(),
                self.levels.iter().map(|it| it.finish(self.start, ticks(model.horizon))),
            ),
        }
    }
}

impl<'a> AsMut<Self> for Tally<'a> {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

impl Sink for Tally<'_> {
    #[inline(always)]
    fn record(&mut self, Event { t, kind, .. }: Event, track: &mut Track) {
        let before = &mut self.sums[track.latest as usize];
        before.followed += 1;
        before.balance += i128::from(t);
        track.latest = track.row + kind as u32 + 1;
        let sums = &mut self.sums[track.latest as usize];
        sums.count += 1;
        sums.balance -= i128::from(t);
        sums.gaps += u128::from(t - track.since);
        sums.ages += u128::from(t - track.born);
        track.since = t;
    }

    fn capacity(&mut self, _: Ticks, kind: usize, servers: u64) {
        self.other_events += 1;
        let effect = self.model.kinds[kind].effect;
        for roster in self.rosters.iter_mut().filter(|roster| effect == Effect::Capacity(roster.station)) {
            roster.servers = servers;
        }
    }

    #[inline(always)]
    fn advance(&mut self, t: Ticks) {
        if !self.rosters.is_empty() {
            self.reckon(t);
        }
    }
}
