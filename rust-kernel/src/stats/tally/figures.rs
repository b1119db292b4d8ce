//! A run's statistics, from its sums.

use super::{Sums, Tally};
use crate::log::catalog::{Catalog, DetourReason, Effect, EventType, ItemType, PlaceKind};
use crate::stats::deadlock::Deadlock;
use crate::stats::summary::{ExitStats, ResourceStats, SourceStats, StationStats, Stats};
use crate::time::{TICKS_PER_UNIT, Ticks, ticks};

/// The sums of the events that have their effect at one place, or send items away from it.
#[derive(Clone, Copy, Default)]
struct PlaceSums {
    started: Sums,
    waiting: Sums,
    on_a_server: Sums,
    /// Those that leave an item displaced or paused.
    stopped: Sums,
    left: u64,
    balked: u64,
    reneged: u64,
    gave_up: u64,
    blocked: u64,
    interrupted: u64,
    preempted: u64,
}

impl Tally<'_> {
    /// The statistics from the start, or from the end of the warm-up, to the end of the run.
    pub(crate) fn finish(mut self, deadlock: Option<Deadlock>) -> Stats {
        let Catalog { time_unit, horizon, .. } = *self.catalog;
        let (start, end) = (self.start, self.stopped_at.unwrap_or(ticks(horizon)).max(self.start));
        let end_time = self.stopped_at.map_or(horizon, |end| end as f64 / TICKS_PER_UNIT as f64);
        self.add_server_times(end);
        let (per, period) = time_unit.period(horizon);
        let length = end_time - start as f64 / TICKS_PER_UNIT as f64;
        let rate = |count: u64| if length > 0.0 { count as f64 * period / length } else { 0.0 };
        let mut pools: Vec<Option<ResourceStats>> =
            self.pools.iter_mut().map(|pool| Some(pool.as_mut()?.finish(start, end))).collect();
        let mut pool = |place: usize| pools.get_mut(place)?.take();
        let (by_place, all) = (self.sums_by_place(), self.item_stats(&|_| true));
        let named = |kind| self.catalog.places_of(kind).map(|(index, place)| (&place.name, index));
        let exit_stats = |count: u64| ExitStats { count, rate: rate(count) };
        Stats {
            events: self.total_of(self.rows(), &|_| true).count + self.events_without_item,
            horizon,
            end: end_time,
            time_unit,
            per,
            arrived: all.arrived,
            completed: all.completed,
            lost: all.lost,
            in_system: self.in_system(),
            throughput: rate(all.completed),
            time_in_system: all.time_in_system,
            sources: named(PlaceKind::Source)
                .map(|(name, source)| (name, self.item_stats(&|item_type| item_type.source == source)))
                .collect(),
            stations: named(PlaceKind::Station)
                .map(|(name, index)| (name, self.station_stats(index, &by_place[index], pool(index), end)))
                .collect(),
            exits: named(PlaceKind::Exit)
                .map(|(name, index)| (name, exit_stats(by_place[index].left)))
                .collect(),
            levels: named(PlaceKind::Level)
                .map(|(name, index)| (name, self.levels[index].finish(start, end)))
                .collect(),
            classes: (self.catalog.classes.iter().enumerate())
                .map(|(class, name)| {
                    (name, self.item_stats(&|item_type| item_type.class_index == Some(class)))
                })
                .collect(),
            resources: named(PlaceKind::Resource)
                .filter_map(|(name, index)| Some((name, pool(index)?)))
                .collect(),
            stuck: deadlock,
        }
    }

    /// The statistics of a period that ends at `end`, after which it starts to count again.
    pub(crate) fn close_period(&mut self, end: Ticks) -> Stats {
        let stats = Self { stopped_at: Some(end), ..self.clone() }.finish(None);
        self.restart(end);
        stats
    }

    fn item_stats(&self, is_chosen: &dyn Fn(&ItemType) -> bool) -> SourceStats {
        let types = &self.catalog.item_types;
        let rows =
            || self.rows().zip(types).filter(|(_, item_type)| is_chosen(item_type)).map(|(row, _)| row);
        let completed = self.total_of(rows(), &EventType::completes);
        SourceStats {
            arrived: rows().map(|row| row[0].followed).sum(),
            completed: completed.count,
            lost: self.total_of(rows(), &|event| event.is_lost).count,
            time_in_system: completed.mean(completed.ages),
        }
    }

    fn sums_by_place(&self) -> Vec<PlaceSums> {
        let mut by_place = vec![PlaceSums::default(); self.catalog.places.len()];
        for (index, event) in self.catalog.events.iter().enumerate() {
            let sums = self.rows().fold(Sums::default(), |total, row| total.plus(&row[index + 1]));
            let (effect, here) = (event.effect, &mut by_place[event.place]);
            for (total, counts) in [
                (&mut here.started, effect == Effect::Serve),
                (&mut here.waiting, effect.is_waiting()),
                (&mut here.on_a_server, effect.is_on_a_server()),
                (&mut here.stopped, matches!(effect, Effect::Preempt | Effect::Pause)),
            ] {
                if counts {
                    *total = total.plus(&sums);
                }
            }
            match effect {
                Effect::Exit => here.left += sums.count,
                Effect::Hold => here.blocked += sums.count,
                Effect::Requeue => here.interrupted += sums.count,
                Effect::Preempt => here.preempted += sums.count,
                _ => {}
            }
            let Some(detour) = event.detour else { continue };
            let there = &mut by_place[detour.at];
            match detour.why {
                DetourReason::Full => there.balked += sums.count,
                DetourReason::Timeout => there.reneged += sums.count,
                DetourReason::GaveUp => there.gave_up += sums.count,
                // A model's log has an event of its own for each service that is cut off.
                DetourReason::Interrupted if self.catalog.is_recorded => there.interrupted += sums.count,
                DetourReason::Interrupted | DetourReason::Unbound | DetourReason::UsedUp => {}
            }
        }
        by_place
    }

    /// `servers` are its own servers' figures, if the log says when they are seized.
    fn station_stats(
        &self,
        station: usize,
        sums: &PlaceSums,
        servers: Option<ResourceStats>,
        end: Ticks,
    ) -> StationStats {
        let (place, started) = (&self.catalog.places[station], sums.started);
        let length = (end - self.start).max(1) as f64;
        let busy = sums.on_a_server.mean_remaining(self.start, end);
        let mean_servers = match self.server_time(station) {
            Some(time) => Some(time.available as f64 / length),
            None => place.servers.map(|servers| servers as f64),
        };
        let utilisation = mean_servers.filter(|&servers| servers > 0.0).map(|servers| busy / servers);
        StationStats {
            started: started.count,
            utilisation: servers.as_ref().map_or(utilisation, |servers| servers.utilisation),
            mean_in_service: busy,
            mean_queue: sums.waiting.mean_remaining(self.start, end),
            // After a silent route the gap is the service upstream, but nothing waits for unlimited servers,
            // unless it has lost a unit that it keeps.
            mean_wait: started.mean(
                if place.is_unlimited && !self.catalog.has_event(Effect::Resume, station) {
                    0
                } else {
                    started.gaps
                },
            ),
            queue_at_end: sums.waiting.remaining(),
            overflowed: sums.balked,
            timed_out: sums.reneged,
            gave_up: sums.gave_up,
            blocked: sums.blocked,
            interrupted: sums.interrupted,
            preempted: sums.preempted,
            mean_interruption: started.mean(sums.stopped.area(end) as u128),
            downtime: servers.as_ref().and_then(|servers| servers.downtime),
            failures: servers.map_or(0, |servers| servers.failures),
        }
    }
}
