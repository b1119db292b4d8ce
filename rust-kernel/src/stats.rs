//! Statistics of one run. Sums are whole ticks, so every reader of a log gets the same figures.

use serde::Serialize;

use crate::kernel::{Event, Sink};
use crate::model::{Effect, Model};
use crate::named::Named;
use crate::time::{TICKS_PER_UNIT, Ticks, Unit, ticks};

/// What one run measured. Times are in `time_unit`, and rates are over one `per`.
#[derive(Debug, PartialEq, Serialize)]
pub struct Stats {
    events: u64,
    horizon: f64,
    time_unit: Unit,
    per: Unit,
    arrived: u64,
    completed: u64,
    in_system: u64,
    throughput: f64,
    /// The mean over completed items.
    time_in_system: Option<f64>,
    stations: Named<StationStats>,
    exits: Named<ExitStats>,
}

#[derive(Debug, PartialEq, Serialize)]
struct StationStats {
    started: u64,
    /// `None` at an unlimited station.
    utilisation: Option<f64>,
    mean_in_service: f64,
    mean_queue: f64,
    /// The mean over services started.
    mean_wait: Option<f64>,
    queue_at_end: u64,
}

#[derive(Debug, PartialEq, Serialize)]
struct ExitStats {
    count: u64,
    rate: f64,
}

/// What must be remembered about an item between its events.
#[derive(Clone, Copy)]
pub(crate) struct Track {
    /// One more than the kind of its latest event; 0 before its first.
    latest: usize,
    since: Ticks,
    born: Ticks,
}

impl Track {
    pub(crate) fn new(born: Ticks) -> Self {
        Self { latest: 0, since: born, born }
    }

    /// The kind of its latest event.
    pub(crate) fn kind(&self) -> Option<usize> {
        self.latest.checked_sub(1)
    }
}

/// Sums over the events of one kind. Every figure follows from these, and adding to them takes no branch.
#[derive(Clone, Copy, Default)]
struct Sums {
    count: u64,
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
            followed: self.followed + other.followed,
            balance: self.balance + other.balance,
            gaps: self.gaps + other.gaps,
            ages: self.ages + other.ages,
        }
    }

    /// How many items are still as these events left them.
    fn remaining(&self) -> u64 {
        self.count - self.followed
    }

    /// The mean of that number over the run.
    fn level(&self, end: Ticks) -> f64 {
        (self.balance + i128::from(self.remaining()) * i128::from(end)) as f64 / end.max(1) as f64
    }

    fn mean(&self, total: u128) -> Option<f64> {
        (self.count > 0).then(|| total as f64 / self.count as f64 / TICKS_PER_UNIT as f64)
    }
}

/// The sink that keeps statistics and no log.
pub(crate) struct Tally<'a> {
    model: &'a Model,
    /// Indexed as [`Track::latest`] is.
    sums: Vec<Sums>,
}

impl<'a> Tally<'a> {
    pub(crate) fn new(model: &'a Model) -> Self {
        Self { model, sums: vec![Sums::default(); model.kinds.len() + 1] }
    }

    pub(crate) fn arrived(&self) -> u64 {
        self.sums[0].followed
    }

    pub(crate) fn has_free_server(&self, station: usize) -> bool {
        let station = &self.model.stations[station];
        station.servers.is_none_or(|servers| self.sums[station.start + 1].remaining() < servers)
    }

    fn total(&self, chosen: impl Fn(Effect) -> bool) -> Sums {
        let kinds = self.model.kinds.iter().zip(&self.sums[1..]);
        kinds
            .filter(|(kind, _)| chosen(kind.effect))
            .fold(Sums::default(), |total, (_, sums)| total.plus(sums))
    }

    fn station(&self, index: usize) -> StationStats {
        let (servers, end) = (self.model.stations[index].servers, ticks(self.model.horizon));
        let queue = self.total(|effect| effect == Effect::Queue(index));
        let service = self.total(|effect| effect == Effect::Serve(index));
        StationStats {
            started: service.count,
            utilisation: servers.map(|servers| service.level(end) / servers as f64),
            mean_in_service: service.level(end),
            mean_queue: queue.level(end),
            // After a silent route the gap is the service upstream, but nothing waits for unlimited servers.
            mean_wait: service.mean(if servers.is_some() { service.gaps } else { 0 }),
            queue_at_end: queue.remaining(),
        }
    }

    pub(crate) fn finish(self) -> Stats {
        let model = self.model;
        let (per, period) = model.unit.period(model.horizon);
        let rate = |count: u64| count as f64 * period / model.horizon;
        let exit = |index: usize| {
            let count = self.total(|effect| effect == Effect::Exit(index)).count;
            ExitStats { count, rate: rate(count) }
        };
        let gone = self.total(|effect| matches!(effect, Effect::Exit(_)));
        Stats {
            events: self.total(|_| true).count,
            horizon: model.horizon,
            time_unit: model.unit,
            per,
            arrived: self.arrived(),
            completed: gone.count,
            in_system: self.arrived() - gone.count,
            throughput: rate(gone.count),
            time_in_system: gone.mean(gone.ages),
            stations: Named::new(model.station_names(), (0..model.stations.len()).map(|i| self.station(i))),
            exits: Named::new(model.exits.iter(), (0..model.exits.len()).map(exit)),
        }
    }
}

impl Sink for Tally<'_> {
    #[inline]
    fn record(&mut self, Event { t, kind, .. }: Event, track: &mut Track) {
        let before = &mut self.sums[track.latest];
        before.followed += 1;
        before.balance += i128::from(t);
        let sums = &mut self.sums[kind + 1];
        sums.count += 1;
        sums.balance -= i128::from(t);
        sums.gaps += u128::from(t - track.since);
        sums.ages += u128::from(t - track.born);
        (track.latest, track.since) = (kind + 1, t);
    }
}
