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
#[derive(Clone, Copy, Default)]
pub(crate) struct Track {
    /// The effect of its latest event.
    pub(crate) state: Option<Effect>,
    since: Ticks,
    born: Ticks,
}

/// A count of items and its integral over time.
#[derive(Clone, Copy, Default)]
struct Level {
    count: u64,
    /// Leaving times less entering times; those still here leave when it is read.
    balance: i128,
}

impl Level {
    #[inline]
    fn enter(&mut self, t: Ticks) {
        self.count += 1;
        self.balance -= i128::from(t);
    }

    #[inline]
    fn leave(&mut self, t: Ticks) {
        self.count -= 1;
        self.balance += i128::from(t);
    }

    fn mean(&self, end: Ticks) -> f64 {
        (self.balance + i128::from(self.count) * i128::from(end)) as f64 / end.max(1) as f64
    }
}

/// A mean of durations.
#[derive(Clone, Copy, Default)]
struct Durations {
    count: u64,
    total: u128,
}

impl Durations {
    #[inline]
    fn add(&mut self, duration: Ticks) {
        self.count += 1;
        self.total += u128::from(duration);
    }

    fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.total as f64 / self.count as f64 / TICKS_PER_UNIT as f64)
    }
}

#[derive(Clone, Default)]
struct StationTally {
    queue: Level,
    busy: Level,
    waits: Durations,
}

/// The sink that keeps statistics and no log.
pub(crate) struct Tally<'a> {
    model: &'a Model,
    stations: Vec<StationTally>,
    exits: Vec<u64>,
    stays: Durations,
    arrived: u64,
    events: u64,
}

impl<'a> Tally<'a> {
    pub(crate) fn new(model: &'a Model) -> Self {
        Self {
            model,
            stations: vec![StationTally::default(); model.stations.len()],
            exits: vec![0; model.exits.len()],
            stays: Durations::default(),
            arrived: 0,
            events: 0,
        }
    }

    pub(crate) fn arrived(&self) -> u64 {
        self.arrived
    }

    pub(crate) fn has_free_server(&self, station: usize) -> bool {
        self.model.stations[station].servers.is_none_or(|servers| self.stations[station].busy.count < servers)
    }

    pub(crate) fn finish(self) -> Stats {
        let model = self.model;
        let end = ticks(model.horizon);
        let (per, period) = model.unit.period(model.horizon);
        let rate = |count: u64| count as f64 * period / model.horizon;
        let stations = model.stations.iter().zip(&self.stations).map(|(station, tally)| StationStats {
            started: tally.waits.count,
            utilisation: station.servers.map(|servers| tally.busy.mean(end) / servers as f64),
            mean_in_service: tally.busy.mean(end),
            mean_queue: tally.queue.mean(end),
            mean_wait: tally.waits.mean(),
            queue_at_end: tally.queue.count,
        });
        let exits = self.exits.iter().map(|&count| ExitStats { count, rate: rate(count) });
        Stats {
            events: self.events,
            horizon: model.horizon,
            time_unit: model.unit,
            per,
            arrived: self.arrived,
            completed: self.stays.count,
            in_system: self.arrived - self.exits.iter().sum::<u64>(),
            throughput: rate(self.stays.count),
            time_in_system: self.stays.mean(),
            stations: Named::new(model.station_names(), stations),
            exits: Named::new(model.exits.iter(), exits),
        }
    }
}

impl Sink for Tally<'_> {
    #[inline]
    fn record(&mut self, Event { t, kind, .. }: Event, track: &mut Track) {
        self.events += 1;
        let mut waited = 0;
        match track.state {
            Some(Effect::Queue(station)) => {
                self.stations[station].queue.leave(t);
                waited = t - track.since;
            }
            Some(Effect::Serve(station)) => self.stations[station].busy.leave(t),
            Some(Effect::Exit(_)) | None => {
                self.arrived += 1;
                track.born = t;
            }
        }
        let effect = self.model.kinds[kind].effect;
        match effect {
            Effect::Queue(station) => self.stations[station].queue.enter(t),
            Effect::Serve(station) => {
                self.stations[station].busy.enter(t);
                self.stations[station].waits.add(waited);
            }
            Effect::Exit(exit) => {
                self.exits[exit] += 1;
                self.stays.add(t - track.born);
            }
        }
        (track.state, track.since) = (Some(effect), t);
    }
}
