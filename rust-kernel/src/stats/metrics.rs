//! What a study measures in one run: a row of numbers, after a warm-up.

mod named;

use std::collections::BTreeMap;

use super::deadlock::Deadlock;
use super::histogram::Histogram;
use super::options::{Detail, MeasureOptions};
use super::spans::{Grouping, Spans, clamped_ticks};
use super::summary::Stats;
use super::tally::{ItemHistory, Tally};
use crate::Result;
use crate::error::{Kind, require};
use crate::log::catalog::{Catalog, Effect, EventType};
use crate::log::sink::{Event, Note, Sink};
use crate::model::expression::Expression;
use crate::time::{TICKS_PER_UNIT, Ticks, ticks};
use named::{Histograms, Report};

/// A run's parameters, by name.
pub(crate) type Params = BTreeMap<String, f64>;

/// Which histogram an event adds to.
#[derive(Clone, Copy)]
enum Timing {
    Neither,
    Wait(u32),
    Stay,
}

impl Timing {
    fn of(meaning: &EventType, catalog: &Catalog) -> Self {
        if meaning.effect == Effect::Serve && !catalog.places[meaning.place].is_unlimited {
            Self::Wait(meaning.place as u32)
        } else if meaning.completes() {
            Self::Stay
        } else {
            Self::Neither
        }
    }
}

/// The sink that gives one run's row of metrics.
pub(crate) struct Metrics<'a> {
    catalog: &'a Catalog,
    options: &'a MeasureOptions,
    params: &'a Params,
    tally: Tally<'a>,
    is_warm: bool,
    /// The next time at which the warm-up or a period ends, or the items are to be counted.
    next_checkpoint: Ticks,
    trajectory: Vec<f64>,
    histograms: Option<Histograms>,
    /// One for each type of event, once the warm-up is over and if there are histograms.
    timings: Vec<Timing>,
    /// One for each target, or else the one that a detail asks for.
    spans: Vec<Spans<'a>>,
    /// The value and the length of each period that has ended.
    periods: Vec<[f64; 2]>,
}

impl<'a> Metrics<'a> {
    /// Fails when the warm-up does not fit in the run, or the edges of periods are out of order.
    pub(crate) fn new(catalog: &'a Catalog, options: &'a MeasureOptions, params: &'a Params) -> Result<Self> {
        let warmup = options.warmup;
        let fits = (0.0..catalog.horizon).contains(&warmup) && ticks(warmup) < ticks(catalog.horizon);
        require(fits, Kind::BadValue, "the warm-up must be from 0 to below the horizon")?;
        let in_ticks = |edges: &[f64]| edges.iter().copied().map(clamped_ticks).collect();
        let spans = |span, within, grouping| Spans::new(catalog, span, within, grouping, warmup);
        let param = |name: &str| params.get(name).copied().unwrap_or(f64::NAN);
        let spans = match &options.detail {
            None => (options.targets.iter())
                .map(|target| {
                    let within = Expression::worked_out(&target.within, &param);
                    spans(&target.span, Some(within), Grouping::ByStart(Vec::new()))
                })
                .collect(),
            Some(Detail::Lengths { span, edges }) => {
                vec![spans(span, None, Grouping::ByLength(in_ticks(edges)))]
            }
            Some(Detail::Starts { span, edges, within }) => {
                vec![spans(span, *within, Grouping::ByStart(in_ticks(edges)))]
            }
            Some(Detail::Periods { edges, .. }) => {
                let fit =
                    edges.is_sorted() && edges.iter().all(|edge| (warmup..catalog.horizon).contains(edge));
                require(
                    fit,
                    Kind::BadValue,
                    "periods must end in order, between the warm-up and the horizon",
                )?;
                Vec::new()
            }
            Some(Detail::Stations {}) => Vec::new(),
        };
        Ok(Self {
            catalog,
            options,
            params,
            tally: Tally::new(catalog),
            is_warm: false,
            next_checkpoint: 0,
            trajectory: Vec::new(),
            histograms: options.quantiles.then(|| Histograms {
                waits: vec![Histogram::default(); catalog.places.len()],
                times_in_system: Histogram::default(),
            }),
            timings: Vec::new(),
            spans,
            periods: Vec::new(),
        })
    }

    /// The name of each number in a row.
    pub(crate) fn into_names(self) -> Vec<String> {
        let mut names = Vec::new();
        self.report(None, &mut |name, _| names.push(name.concat()));
        names
    }

    /// Adds the run's row to a table.
    pub(crate) fn finish(self, deadlock: Option<Deadlock>, table: &mut Vec<f64>) {
        self.report(deadlock, &mut |_, value| table.push(value));
    }

    /// The statistics from the end of the warm-up.
    pub(crate) fn into_stats(mut self, deadlock: Option<Deadlock>) -> Stats {
        self.pass_checkpoints(Ticks::MAX - 1);
        self.tally.finish(deadlock)
    }

    #[cold]
    fn pass_checkpoints(&mut self, t: Ticks) {
        let (&MeasureOptions { warmup, points, .. }, horizon) = (self.options, self.catalog.horizon);
        if !self.is_warm && t >= ticks(warmup) {
            self.tally.restart(ticks(warmup));
            self.is_warm = true;
            let timed = self.catalog.events.iter().filter(|_| self.histograms.is_some());
            self.timings = timed.map(|meaning| Timing::of(meaning, self.catalog)).collect();
        }
        let next_point = |done: usize| {
            if done < points as usize {
                ticks(horizon * (done + 1) as f64 / f64::from(points)).saturating_add(1)
            } else {
                Ticks::MAX
            }
        };
        while next_point(self.trajectory.len()) <= t {
            self.trajectory.push(self.tally.in_system() as f64);
        }
        let end_of_warmup = if self.is_warm { Ticks::MAX } else { ticks(warmup) };
        self.next_checkpoint =
            next_point(self.trajectory.len()).min(end_of_warmup).min(self.close_periods(t));
    }

    /// Measures each period that is over by `t`, and returns when the next will be.
    fn close_periods(&mut self, t: Ticks) -> Ticks {
        let Some(Detail::Periods { metric, edges }) = &self.options.detail else { return Ticks::MAX };
        for done in self.periods.len()..=edges.len() {
            // A recorded log may have events at its very horizon, so only the end of the run closes the last.
            let due = edges.get(done).map_or(Ticks::MAX - 1, |&edge| ticks(edge));
            if due > t {
                return due;
            }
            let start = ticks(done.checked_sub(1).map_or(self.options.warmup, |before| edges[before]));
            let (end, mut value) = (due.min(ticks(self.catalog.horizon)), f64::NAN);
            let stats = in_period(self.tally.close_period(end), self.options);
            named::report(self.catalog, &stats, None, &mut |name, own| {
                value = if name.concat() == *metric { own } else { value };
            });
            self.periods.push([value, (end - start) as f64 / TICKS_PER_UNIT as f64]);
        }
        Ticks::MAX
    }

    fn report(mut self, deadlock: Option<Deadlock>, give_always: &mut Report) {
        self.pass_checkpoints(Ticks::MAX - 1);
        let (catalog, options) = (self.catalog, self.options);
        let has_figures = !self.tally.stopped_in_warmup() || !self.periods.is_empty();
        let give: &mut Report =
            &mut |name, value| give_always(name, if has_figures { value } else { f64::NAN });
        let stats = in_period(self.tally.finish(deadlock), options);
        if let Some(Detail::Stations {}) = options.detail {
            let length = stats.end - options.warmup;
            for (name, station) in stats.stations.iter() {
                give(&[name, ".waiting"], station.mean_queue * length);
                give(&[name, ".in_service"], station.mean_in_service * length);
                give(&[name, ".started"], station.started as f64);
            }
            return give(&["arrived"], stats.arrived as f64);
        }
        if options.detail.is_some() {
            let groups = self.spans.iter().flat_map(Spans::sums).chain(self.periods);
            return groups.flatten().for_each(|value| give(&["detail"], value));
        }
        let mut known = Params::new();
        let mut give_and_keep = |name: &[&str], value: f64| {
            if !options.measures.is_empty() {
                known.insert(name.concat(), value);
            }
            give(name, value);
        };
        named::report(catalog, &stats, self.histograms.as_ref(), &mut give_and_keep);
        for (target, [met, all]) in options.targets.iter().zip(self.spans.iter().flat_map(Spans::sums)) {
            give_and_keep(&["targets.", &target.name], met / all);
        }
        for measure in &options.measures {
            let value_of =
                |name: &str| self.params.get(name).or(known.get(name)).copied().unwrap_or(f64::NAN);
            let (name, value) =
                (["measures.", &measure.name], Expression::worked_out(&measure.tree, &value_of));
            known.insert(name.concat(), value);
            give(&name, value);
        }
        if catalog.can_deadlock {
            give(&["deadlocked"], f64::from(stats.stuck.is_some()));
        }
        self.trajectory.iter().for_each(|&items| give_always(&["trajectory"], items));
    }
}

/// The same statistics, with the throughput over the period that the options ask for.
fn in_period(mut stats: Stats, options: &MeasureOptions) -> Stats {
    if let Some(wanted) = options.per.filter(|&wanted| wanted != stats.per) {
        stats.throughput = stats.throughput * wanted.seconds() / stats.per.seconds();
    }
    stats
}

impl Sink for Metrics<'_> {
    #[inline(always)]
    fn record(&mut self, event: Event, history: &mut ItemHistory) {
        match (self.timings.get(event.event_type), &mut self.histograms) {
            (Some(&Timing::Wait(place)), Some(histograms)) => {
                histograms.waits[place as usize].add(event.t - history.latest_time);
            }
            (Some(Timing::Stay), Some(histograms)) if !self.tally.is_of_a_copy(history) => {
                histograms.times_in_system.add(event.t - history.arrival_time);
            }
            _ => {}
        }
        if !self.spans.is_empty() {
            record_in_each(&mut self.spans, event.t, event.id, event.event_type, *history);
        }
        self.tally.record(event, history);
    }

    fn begin_visit(&mut self, t: Ticks, left: Option<&ItemHistory>) {
        self.spans.iter_mut().for_each(|spans| spans.begin_visit(t, left));
    }

    #[inline(always)]
    fn note(&mut self, t: Ticks, note: Note) {
        self.tally.note(t, note);
    }

    fn capacity(&mut self, t: Ticks, event_type: usize, servers: u64) {
        self.tally.capacity(t, event_type, servers);
    }

    #[inline(always)]
    fn advance(&mut self, t: Ticks) {
        if t >= self.next_checkpoint {
            self.pass_checkpoints(t);
        }
        self.tally.advance(t);
    }
}

impl<'a> AsMut<Tally<'a>> for Metrics<'a> {
    fn as_mut(&mut self) -> &mut Tally<'a> {
        &mut self.tally
    }
}

/// This is kept out of the engine's loop, which a model with no targets then runs at its full speed.
#[cold]
fn record_in_each(spans: &mut [Spans], t: Ticks, id: u64, event_type: usize, history: ItemHistory) {
    spans.iter_mut().for_each(|spans| spans.record(&Event { t, id, event_type, source: None }, &history));
}
