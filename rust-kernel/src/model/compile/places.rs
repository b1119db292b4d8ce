//! Compiling sources and stations.

use serde::Deserialize;

use super::Compiler;
use crate::engine::random::purpose;
use crate::error::{Kind, require};
use crate::log::catalog::{DetourReason, Effect, MOST_PLACES, PlaceKind};
use crate::model::distribution::{Distribution, Rates};
use crate::model::header::{Header, WrittenRoute, WrittenShifts, WrittenSource, WrittenStation};
use crate::model::program::{
    Arrivals, Reneging, Resource, Route, Routes, Shift, Shifts, Source, Step, VisitLimit, Work,
};
use crate::{Error, Result};

impl Compiler {
    pub(super) fn source(
        &mut self,
        place: usize,
        written: &WrittenSource,
        header: &Header,
    ) -> Result<Source> {
        let arrivals = match (&written.every, &written.rates) {
            (Some(every), None) => Arrivals::Every { gap: Distribution::new(every, header)? },
            (None, Some(rates)) => Arrivals::Rates { rates: Rates::new(rates, header)? },
            _ => return Err(Error::new(Kind::Conflict, "it needs either every or rates")),
        };
        require(arrivals.mean_gap() > 0.0, Kind::BadValue, "the mean gap is not above 0")?;
        require(
            written.next.iter().all(|route| route.event.is_some()),
            Kind::Missing,
            "a route has no event",
        )?;
        let priorities = self.places[..self.source_count].iter().map(|source| source.priority);
        let mut more_urgent: Vec<f64> =
            priorities.filter(|&other| other < self.places[place].priority).collect();
        more_urgent.sort_by(f64::total_cmp);
        more_urgent.dedup();
        Ok(Source {
            name: written.name.clone(),
            arrivals,
            priority: self.places[place].priority,
            rank: more_urgent.len(),
            routes: self.routes(place, &written.next, header)?,
            stream_key: purpose(&written.name, "every"),
        })
    }

    /// The resource that a station's `servers` describe.
    pub(super) fn servers(
        &mut self,
        place: usize,
        written: &WrittenStation,
        header: &Header,
    ) -> Result<Resource> {
        let (name, steps) = (written.name.clone(), vec![place - self.source_count]);
        if written.servers.is_object() {
            let shifts = self.shifts(place, &WrittenShifts::deserialize(&written.servers)?, header)?;
            return Ok(Resource { name, units: Some(shifts.changes[0].units), shifts: Some(shifts), steps });
        }
        let is_limited = !self.places[place].is_unlimited;
        let units = is_limited.then(|| header.count(&written.servers, 1, "servers")).transpose()?;
        Ok(Resource { name, units, shifts: None, steps })
    }

    fn shifts(&mut self, place: usize, written: &WrittenShifts, header: &Header) -> Result<Shifts> {
        let cycle = written.cycle.as_ref().map(|cycle| header.value(cycle)).transpose()?;
        let mut changes: Vec<Shift> = Vec::new();
        for shift in &written.shifts {
            let [start, units] = &shift[..] else {
                return Err(Error::new(Kind::BadValue, "a shift is not a pair"));
            };
            let start = header.value(start)?;
            let follows = changes.last().map_or(start == 0.0, |last| start > last.start);
            require(
                follows && cycle.is_none_or(|cycle| start < cycle),
                Kind::BadValue,
                "the shifts are out of order",
            )?;
            changes.push(Shift { start, units: header.count(units, 0, "a shift's servers")? });
        }
        require(changes.iter().any(|shift| shift.units > 0), Kind::BadValue, "no shift has a server")?;
        Ok(Shifts { changes, cycle, capacity_event: self.capacity_event(place)? })
    }

    pub(super) fn capacity_event(&mut self, place: usize) -> Result<usize> {
        self.station_event(place, "servers", Effect::Capacity)
    }

    /// `can_block` is whether the model has a full queue that keeps items upstream.
    pub(super) fn step(
        &mut self,
        place: usize,
        written: &WrittenStation,
        resource: usize,
        can_block: bool,
        header: &Header,
    ) -> Result<Step> {
        let has_queue = written.queue_limit.is_some() || written.patience.is_some();
        require(
            !(has_queue && self.places[place].is_unlimited),
            Kind::Conflict,
            "an unlimited station has no queue",
        )?;
        Ok(Step {
            name: written.name.clone(),
            resource,
            queue_limit: written
                .queue_limit
                .as_ref()
                .map(|limit| header.count(limit, 0, "queue_limit"))
                .transpose()?,
            balking: written
                .when_full
                .as_deref()
                .map(|to| self.detour(place, DetourReason::Full, Some(to)))
                .transpose()?,
            reneging: self.reneging(place, written, header)?,
            visit_limit: self.visit_limit(place, written, header)?,
            start_event: self.station_event(place, "start", Effect::Serve)?,
            // Where nothing can block, the name is free for a route's event.
            blocked_event: can_block
                .then(|| self.station_event(place, "blocked", Effect::Hold))
                .transpose()?,
            work: self.work(place, written, header)?,
            service_key: purpose(&written.name, "service"),
            patience_key: purpose(&written.name, "patience"),
        })
    }

    fn reneging(
        &mut self,
        place: usize,
        written: &WrittenStation,
        header: &Header,
    ) -> Result<Option<Reneging>> {
        let Some(patience) = &written.patience else { return Ok(None) };
        let leave = self.detour(place, DetourReason::Timeout, written.on_timeout.as_deref())?;
        Ok(Some(Reneging { patience: Distribution::new(patience, header)?, leave }))
    }

    fn visit_limit(
        &mut self,
        place: usize,
        written: &WrittenStation,
        header: &Header,
    ) -> Result<Option<VisitLimit>> {
        let Some(most) = &written.max_visits else { return Ok(None) };
        let instead = self.detour(place, DetourReason::GaveUp, written.on_max_visits.as_deref())?;
        let visits = u32::try_from(header.count(most, 1, "max_visits")?).unwrap_or(u32::MAX);
        Ok(Some(VisitLimit { visits, instead }))
    }

    fn work(&mut self, place: usize, written: &WrittenStation, header: &Header) -> Result<Vec<Work>> {
        let names_sources =
            written.by_source.keys().all(|name| self.find(name, &[PlaceKind::Source]).is_some());
        require(names_sources, Kind::UnknownName, "by_source names no source")?;
        let work_for = |source: &WrittenSource| {
            let own = written.by_source.get(&source.name);
            let service = own.and_then(|own| own.service.as_ref()).unwrap_or(&written.service);
            let routes = own.and_then(|own| own.next.as_ref()).unwrap_or(&written.next);
            Ok(Work {
                service: Distribution::new(service, header)?,
                routes: self.routes(place, routes, header)?,
            })
        };
        header.model.source.iter().map(work_for).collect()
    }

    fn routes(&mut self, origin: usize, written: &[WrittenRoute], header: &Header) -> Result<Routes> {
        require(written.len() <= MOST_PLACES, Kind::Limit, "a place has more than 1000 routes")?;
        let mut options = Vec::new();
        let mut cumulative = 0.0f64;
        for (index, route) in written.iter().enumerate() {
            let to = self.move_to(&route.to, route.event.as_deref(), None)?;
            require(
                to.event.is_some() || self.places[to.place].is_unlimited,
                Kind::Missing,
                "a route has no event",
            )?;
            let probability = match &route.p {
                Some(probability) => header.value(probability)?,
                None if index + 1 == written.len() => (1.0 - cumulative).max(0.0),
                None => return Err(Error::new(Kind::Missing, "only the last route may omit p")),
            };
            require((0.0..=1.0).contains(&probability), Kind::BadValue, "a route's p is outside 0 to 1")?;
            cumulative += probability;
            options.push(Route { to, probability, cumulative });
        }
        require((cumulative - 1.0).abs() <= 1e-9, Kind::BadValue, "the routes' p do not total 1")?;
        Ok(Routes { origin, options, stream_key: purpose(&self.places[origin].name, "next") })
    }
}
