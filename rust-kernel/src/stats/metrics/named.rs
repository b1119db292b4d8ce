//! A run's statistics as metrics, each with its name, so that names and rows cannot fall out of step.

use crate::log::catalog::{Catalog, Effect, PlaceKind};
use crate::stats::histogram::Histogram;
use crate::stats::summary::Stats;

/// Takes a metric's name, in pieces, and its value.
pub(super) type Report<'a> = dyn FnMut(&[&str], f64) + 'a;

/// What medians and percentiles are taken from.
pub(super) struct Histograms {
    /// One for each place. Only those of stations are used.
    pub(super) waits: Vec<Histogram>,
    pub(super) times_in_system: Histogram,
}

pub(super) fn report(catalog: &Catalog, stats: &Stats, histograms: Option<&Histograms>, give: &mut Report) {
    let give_times =
        |give: &mut Report, name: [&str; 3], mean: Option<f64>, histogram: Option<&Histogram>| {
            give(&name, mean.unwrap_or(f64::NAN));
            if let Some(histogram) = histogram {
                let [median, p95] = histogram.percentiles([50, 95]);
                give(&[name[0], name[1], name[2], "_median"], median);
                give(&[name[0], name[1], name[2], "_p95"], p95);
            }
        };
    give(&["throughput"], stats.throughput);
    give_times(
        give,
        ["", "", "time_in_system"],
        stats.time_in_system,
        histograms.map(|each| &each.times_in_system),
    );
    give(&["completed"], stats.completed as f64);
    give(&["unfinished"], stats.in_system as f64);
    if catalog.can_lose_items() {
        give(&["lost"], stats.lost as f64);
    }
    if catalog.source_count() > 1 {
        for (name, source) in stats.sources.iter() {
            give(&["sources.", name, ".time_in_system"], source.time_in_system.unwrap_or(f64::NAN));
        }
    }
    for ((index, place), (name, station)) in catalog.places_of(PlaceKind::Station).zip(stats.stations.iter())
    {
        if place.is_unlimited || place.servers.is_none() && !catalog.is_recorded {
            give(&["stations.", name, ".in_service"], station.mean_in_service);
        } else {
            give(&["stations.", name, ".utilisation"], station.utilisation.unwrap_or(f64::NAN));
        }
        if !place.is_unlimited {
            give(&["stations.", name, ".queue"], station.mean_queue);
            give_times(
                give,
                ["stations.", name, ".wait"],
                station.mean_wait,
                histograms.map(|each| &each.waits[index]),
            );
        }
    }
    stats.levels.iter().for_each(|(name, level)| give(&["levels.", name, ".level"], level.mean));
    report_later_metrics(catalog, stats, give);
}

/// These come after those of the first release, whose columns so stay where they were.
fn report_later_metrics(catalog: &Catalog, stats: &Stats, give: &mut Report) {
    let mut give = |name: &[&str], value: Option<f64>| give(name, value.unwrap_or(f64::NAN));
    let places = |kind: PlaceKind| catalog.places_of(kind).map(|(index, _)| index);
    let has = |effect: Effect| catalog.events.iter().any(|event| event.effect == effect);
    for (place, (name, resource)) in places(PlaceKind::Resource).zip(stats.resources.iter()) {
        if catalog.places[place].servers.is_some() {
            give(&["resources.", name, ".utilisation"], resource.utilisation);
        } else {
            give(&["resources.", name, ".in_use"], Some(resource.mean_in_use));
        }
        if catalog.has_event(Effect::Fail, place) {
            give(&["resources.", name, ".downtime"], resource.downtime);
        }
    }
    for (place, (name, station)) in places(PlaceKind::Station).zip(stats.stations.iter()) {
        if catalog.has_event(Effect::Fail, place) {
            give(&["stations.", name, ".downtime"], station.downtime);
        }
        if catalog.has_event(Effect::Resume, place) {
            give(&["stations.", name, ".interruption"], station.mean_interruption);
        }
        // A closed network completes nothing, and this is its measure of work done.
        if !has(Effect::Exit) && !catalog.is_recorded {
            give(&["stations.", name, ".started"], Some(station.started as f64));
        }
    }
    for (name, class) in stats.classes.iter() {
        give(&["classes.", name, ".time_in_system"], class.time_in_system);
    }
    give(&["arrived"], Some(stats.arrived as f64));
    stats.exits.iter().for_each(|(name, exit)| give(&["exits.", name, ".count"], Some(exit.count as f64)));
    stats.levels.iter().for_each(|(name, level)| give(&["levels.", name, ".at_end"], Some(level.at_end)));
    if has(Effect::End) {
        give(&["run_length"], Some(stats.end));
    }
}
