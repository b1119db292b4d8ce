//! What a study measures in one run: a row of numbers, after a warm-up.

use serde::Deserialize;

use crate::Result;
use crate::histogram::Histogram;
use crate::model::{Effect, Model};
use crate::sink::{Event, Sink};
use crate::tally::{Tally, Track};
use crate::time::{Ticks, ticks};

/// How runs are measured.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Gauge {
    /// What happens before this time is not counted.
    pub warmup: f64,
    /// Whether to take medians and 95th percentiles, which cost some speed.
    pub quantiles: bool,
    /// At how many evenly spaced times, up to the horizon, to count the items in the system.
    pub points: u32,
}

impl Gauge {
    /// The name of each number in a row.
    pub(crate) fn names(&self, model: &Model) -> Vec<String> {
        let mut names = Vec::new();
        Meter::new(model, *self).report(&mut |name, _| names.push(name.concat()));
        names
    }

    pub(crate) fn check(&self, model: &Model) -> Result<()> {
        let fits =
            self.warmup >= 0.0 && self.warmup < model.horizon && ticks(self.warmup) < ticks(model.horizon);
        if fits {
            Ok(())
        } else {
            Err(crate::Error::invalid("the warm-up must be from 0 to below the horizon"))
        }
    }
}

pub(crate) struct Meter<'a> {
    model: &'a Model,
    gauge: Gauge,
    tally: Tally<'a>,
    warm: bool,
    /// The next time at which there is more to do than add up.
    due: Ticks,
    trajectory: Vec<f64>,
    /// The waits at each station, and last the times in the system.
    spreads: Vec<Histogram>,
}

impl<'a> Meter<'a> {
    pub(crate) fn new(model: &'a Model, gauge: Gauge) -> Self {
        let spreads = vec![Histogram::default(); model.stations.len() + 1];
        Self { model, gauge, tally: Tally::new(model), warm: false, due: 0, trajectory: Vec::new(), spreads }
    }

    #[cold]
    fn catch_up(&mut self, t: Ticks) {
        let (Gauge { warmup, points, .. }, horizon) = (self.gauge, self.model.horizon);
        if !self.warm && t >= ticks(warmup) {
            self.tally.restart(ticks(warmup));
            self.warm = true;
        }
        let next_point = |done: usize| match done < points as usize {
            true => ticks(horizon * (done + 1) as f64 / f64::from(points)).saturating_add(1),
            false => Ticks::MAX,
        };
        while next_point(self.trajectory.len()) <= t {
            self.trajectory.push(self.tally.in_system() as f64);
        }
        self.due = next_point(self.trajectory.len()).min(if self.warm { Ticks::MAX } else { ticks(warmup) });
    }

    pub(crate) fn finish(self, row: &mut Vec<f64>) {
        self.report(&mut |_, value| row.push(value));
    }

    /// Gives each figure with the parts of its name, so that names and rows cannot fall out of step.
    fn report(mut self, give: &mut dyn FnMut(&[&str], f64)) {
        self.catch_up(Ticks::MAX - 1);
        let (model, quantiles) = (self.model, self.gauge.quantiles);
        let stats = self.tally.finish();
        let times =
            |give: &mut dyn FnMut(&[&str], f64), name: [&str; 3], mean: Option<f64>, spread: &Histogram| {
                give(&name, mean.unwrap_or(f64::NAN));
                for (ending, percent) in [("_median", 50), ("_p95", 95)].into_iter().filter(|_| quantiles) {
                    give(&[name[0], name[1], name[2], ending], spread.percentile(percent));
                }
            };
        give(&["throughput"], stats.throughput);
        times(give, ["", "", "time_in_system"], stats.time_in_system, &self.spreads[model.stations.len()]);
        give(&["completed"], stats.completed as f64);
        give(&["unfinished"], stats.in_system as f64);
        if model.seen.is_some() || model.kinds.iter().any(|kind| kind.detour.is_some()) {
            give(&["lost"], stats.lost as f64);
        }
        for (name, source) in stats.sources.iter().filter(|_| model.sources.len() > 1) {
            give(&["sources.", name, ".time_in_system"], source.time_in_system.unwrap_or(f64::NAN));
        }
        for (index, (name, station)) in stats.stations.iter().enumerate() {
            if !model.stations[index].has_queue() {
                give(&["stations.", name, ".in_service"], station.mean_in_service);
                continue;
            }
            give(&["stations.", name, ".utilisation"], station.utilisation.unwrap_or(f64::NAN));
            give(&["stations.", name, ".queue"], station.mean_queue);
            times(give, ["stations.", name, ".wait"], station.mean_wait, &self.spreads[index]);
        }
        stats.levels.iter().for_each(|(name, level)| give(&["levels.", name, ".level"], level.mean));
        self.trajectory.iter().for_each(|&items| give(&["trajectory"], items));
    }
}

impl Sink for Meter<'_> {
    #[inline(always)]
    fn record(&mut self, event: Event, track: &mut Track) {
        if self.gauge.quantiles && self.warm {
            let kind = &self.model.kinds[event.kind];
            match kind.effect {
                Effect::Serve(station) => self.spreads[station].add(event.t - track.since),
                Effect::Exit(_) if kind.detour.is_none() => {
                    self.spreads[self.model.stations.len()].add(event.t - track.born)
                }
                _ => {}
            }
        }
        self.tally.record(event, track);
    }

    fn capacity(&mut self, t: Ticks, kind: usize, servers: u64) {
        self.tally.capacity(t, kind, servers);
    }

    #[inline(always)]
    fn advance(&mut self, t: Ticks) {
        if t >= self.due {
            self.catch_up(t);
        }
        self.tally.advance(t);
    }
}

impl<'a> AsMut<Tally<'a>> for Meter<'a> {
    fn as_mut(&mut self) -> &mut Tally<'a> {
        &mut self.tally
    }
}
