//! Timing items' waits and stays, for targets and for the figures that group them.

use super::options::Span;
use super::tally::ItemHistory;
use crate::log::catalog::{Catalog, DetourReason, Effect, EventType, PlaceKind};
use crate::log::sink::Event;
use crate::time::{MAX_TIME, TICKS_PER_UNIT, Ticks, ticks};

/// Which group a span is added to.
pub(super) enum Grouping {
    ByStart(Vec<Ticks>),
    ByLength(Vec<Ticks>),
}

/// The sums of one kind of span. docs/studies.md has the rules in words.
pub(super) struct Spans<'a> {
    catalog: &'a Catalog,
    /// Whether the log has the station that was asked for. A script's may not, in some runs.
    is_known: bool,
    station: Option<usize>,
    /// The exit at which a stay must end to count, unless any will do.
    exit: Option<usize>,
    /// Whether each type of item counts, unless all do.
    chosen_types: Option<Vec<bool>>,
    /// The type of each item, by its id, if it is needed for copies, whose histories do not say it.
    types_by_id: Option<Vec<u32>>,
    within: Option<Ticks>,
    grouping: Grouping,
    warmup: Ticks,
    horizon: Ticks,
    /// Whether the next event begins a visit, so that the one before it in its history was another's.
    begins_a_visit: bool,
    /// For each group, the spans' total length or how many met the target, and then their number.
    sums: Vec<[f64; 2]>,
}

/// A time that the options give. It may be any number.
pub(super) fn clamped_ticks(time: f64) -> Ticks {
    ticks(time.clamp(0.0, MAX_TIME))
}

impl<'a> Spans<'a> {
    pub(super) fn new(
        catalog: &'a Catalog,
        span: &Span,
        within: Option<f64>,
        grouping: Grouping,
        warmup: f64,
    ) -> Self {
        let is_named = |name: &String| Some(name) == span.at.as_ref();
        let station = catalog.places_of(PlaceKind::Station).find(|(_, place)| is_named(&place.name));
        let is_a_class = span.of.as_ref().is_some_and(|name| catalog.classes.contains(name));
        let exit = catalog
            .places_of(PlaceKind::Exit)
            .find(|(_, place)| !is_a_class && Some(&place.name) == span.of.as_ref());
        let chosen_types = span.of.as_ref().filter(|_| exit.is_none()).map(|name| {
            let types = catalog.item_types.iter();
            types
                .map(|each| {
                    catalog.places[each.source].name == *name
                        || each.class_index.is_some_and(|class| catalog.classes[class] == *name)
                })
                .collect::<Vec<bool>>()
        });
        let has_copies = catalog.events.iter().any(|event| event.effect == Effect::Fork);
        let (Grouping::ByStart(edges) | Grouping::ByLength(edges)) = &grouping;
        Self {
            catalog,
            is_known: span.at.is_some() == station.is_some() && !within.is_some_and(f64::is_nan),
            station: station.map(|(index, _)| index),
            exit: exit.map(|(index, _)| index),
            types_by_id: (has_copies && chosen_types.is_some() && station.is_some()).then(Vec::new),
            chosen_types,
            within: within.filter(|time| !time.is_nan()).map(clamped_ticks),
            sums: vec![[0.0; 2]; edges.len() + 1],
            grouping,
            warmup: ticks(warmup),
            horizon: ticks(catalog.horizon),
            begins_a_visit: false,
        }
    }

    /// The sums of each group.
    pub(super) fn sums(&self) -> impl Iterator<Item = [f64; 2]> {
        self.sums.iter().map(|&sums| if self.is_known { sums } else { [f64::NAN; 2] })
    }

    /// An item of a recorded log is about to begin a visit, and may leave another for it.
    pub(super) fn begin_visit(&mut self, t: Ticks, left: Option<&ItemHistory>) {
        self.begins_a_visit = true;
        if let Some(history) = left.filter(|history| self.counts(0, history))
            && self.latest_here(history) == Some(Effect::Queue)
        {
            self.end(history.latest_time, t, false);
        }
    }

    /// Takes an event, with its item's history as it was before it.
    pub(super) fn record(&mut self, event: &Event, history: &ItemHistory) {
        let (meaning, t) = (&self.catalog.events[event.event_type], event.t);
        let begins_a_visit = std::mem::take(&mut self.begins_a_visit);
        let own_type = self.own_type(history);
        let is_arriving = own_type.is_some() && history.latest_event_type().is_none();
        let is_leaving = own_type.is_some() && matches!(meaning.effect, Effect::Exit | Effect::Finish);
        if let (Some(types), Some(own_type), true) = (&mut self.types_by_id, own_type, is_arriving) {
            types.resize(types.len().max(event.id as usize + 1), 0);
            types[event.id as usize] = own_type as u32;
        }
        if !self.counts(event.id, history) {
            return;
        }
        if let Some(station) = self.station {
            let before = self.latest_here(history).filter(|_| !begins_a_visit);
            return self.record_at(station, meaning, t, before, history.latest_time);
        }
        if is_arriving {
            self.begin(t);
        }
        if is_leaving && self.exit.is_some_and(|exit| exit != meaning.place) {
            self.leave_out(history.arrival_time);
        } else if is_leaving {
            self.end(history.arrival_time, t, !meaning.is_lost);
        }
    }

    /// `before` is the effect of the visit's event before, if that was at this station, at the time `since`.
    fn record_at(
        &mut self,
        station: usize,
        meaning: &EventType,
        t: Ticks,
        before: Option<Effect>,
        since: Ticks,
    ) {
        let starts = meaning.is(Effect::Serve, station);
        let balks = meaning.detour.is_some_and(|each| (each.why, each.at) == (DetourReason::Full, station));
        let starts_again = matches!(before, Some(Effect::Requeue | Effect::Preempt));
        if before == Some(Effect::Queue) {
            self.end(since, t, starts);
        } else if starts && !starts_again || balks {
            self.begin(t);
            self.end(t, t, starts);
        }
        if meaning.is(Effect::Queue, station) {
            self.begin(t);
        }
    }

    /// The type of an item. A copy has none of its own.
    fn own_type(&self, history: &ItemHistory) -> Option<usize> {
        Some(history.item_type(self.catalog.events.len())).filter(|&own| own < self.catalog.item_types.len())
    }

    fn counts(&self, id: u64, history: &ItemHistory) -> bool {
        self.chosen_types.as_ref().is_none_or(|chosen| {
            let item_type = self
                .own_type(history)
                .or_else(|| Some(*self.types_by_id.as_ref()?.get(id as usize)? as usize));
            item_type.is_some_and(|item_type| chosen[item_type])
        })
    }

    fn latest_here(&self, history: &ItemHistory) -> Option<Effect> {
        let latest = &self.catalog.events[history.latest_event_type()?];
        (Some(latest.place) == self.station).then_some(latest.effect)
    }

    /// Whether a span that began then would be late by the horizon, if it had not ended.
    fn falls_due(&self, began: Ticks) -> bool {
        self.within.is_some_and(|within| began + within < self.horizon)
    }

    /// A span that falls due is counted as it begins, so that it misses if it never ends.
    fn begin(&mut self, t: Ticks) {
        if self.falls_due(t) {
            self.group(t, 0)[1] += 1.0;
        }
    }

    /// Takes back a span that was counted as it began.
    fn leave_out(&mut self, began: Ticks) {
        if self.falls_due(began) {
            self.group(began, 0)[1] -= 1.0;
        }
    }

    fn end(&mut self, began: Ticks, t: Ticks, ends_well: bool) {
        let (length, was_counted) = (t - began, f64::from(self.falls_due(began)));
        let [gain, count] = match self.within {
            _ if t < self.warmup => [0.0, 0.0],
            Some(within) => [f64::from(ends_well && length <= within), 1.0],
            None if ends_well => [length as f64 / TICKS_PER_UNIT as f64, 1.0],
            None => [0.0, 0.0],
        };
        let sums = self.group(began, length);
        *sums = [sums[0] + gain, sums[1] + count - was_counted];
    }

    fn group(&mut self, began: Ticks, length: Ticks) -> &mut [f64; 2] {
        let index = match &self.grouping {
            Grouping::ByStart(edges) => edges.partition_point(|&edge| edge <= began),
            Grouping::ByLength(edges) => edges.partition_point(|&edge| edge < length),
        };
        &mut self.sums[index]
    }
}
