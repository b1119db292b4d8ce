//! From a header to a [`Model`].
//!
//! Authors get their errors, with file and line, from the Python package. The checks here guard
//! against a header that was written or edited by something else.

use serde::Deserialize;

use super::*;
use crate::header::{DistributionForm, Header, Number, RouteForm, ShiftsForm, SourceForm, StationForm};
use crate::random::purpose;
use crate::time::MAX_TIME;
use crate::{Error, Result};

pub(super) const MOST_PLACES: usize = 1000;
pub(super) const MOST_SOURCES: usize = 100;
pub(super) const MOST_KINDS: usize = 10_000;

impl Model {
    pub(crate) fn new(header: &Header) -> Result<Self> {
        Self::resolve(header).map_err(within("header"))
    }

    /// The model of any log's header, even one that cannot be run.
    pub(crate) fn of_header(json: serde_json::Value) -> Result<Self> {
        match json.get("origin") {
            Some(_) => Self::observed(&json).map_err(within("header")),
            None => Self::new(&Header::new(json)?),
        }
    }

    pub(super) fn resolve(header: &Header) -> Result<Self> {
        let form = &header.model;
        let horizon = header.value(&form.horizon)?;
        require(horizon > 0.0 && horizon <= MAX_TIME, "the horizon is out of range")?;
        require(!form.source.is_empty(), "the model has no source")?;
        require(form.streams.as_ref().is_none_or(|streams| streams == "keyed"), "streams is not \"keyed\"")?;
        require(form.source.len() <= MOST_SOURCES, "the model has more than 100 sources")?;
        require(form.source.len() * form.station.len() <= 10_000, "sources times stations is over 10000")?;
        require(header.bulk() <= 5e6, "the model is too large for this many sources and set_param actions")?;
        let mut resolver = Resolver::new(header)?;
        let mut sources = Vec::new();
        for source in &form.source {
            sources.push(resolver.source(source).map_err(within(&source.name))?);
        }
        let mut stations = Vec::new();
        for (index, station) in form.station.iter().enumerate() {
            stations.push(resolver.station(index, station).map_err(within(&station.name))?);
        }
        let exits = form.exit.iter().map(|exit| exit.name.clone()).collect();
        let (unit, keyed) = (form.time_unit, form.streams.is_some());
        let model = Self { unit, horizon, keyed, sources, stations, exits, ..Self::default() };
        model.check_detours()?;
        Ok(Self { actions: resolver.actions(&model)?, kinds: resolver.kinds, ..model })
    }

    /// An item that is turned away must come to rest, and only one on a server can wait for room.
    fn check_detours(&self) -> Result<()> {
        for (index, station) in self.stations.iter().enumerate() {
            let onward = station.detours().filter(|(detour, _)| *detour != Detour::Timeout);
            let mut reached = onward.flat_map(|(_, way)| self.alternatives(way));
            require(reached.all(|way| way.to != Place::Station(index)), "items turned away come back")
                .map_err(within(&station.name))?;
        }
        let arriving = self.sources.iter().flat_map(|source| source.next.iter().map(|route| route.way));
        let impatient = self.stations.iter().filter_map(|station| Some(station.patience.as_ref()?.1));
        for way in arriving.chain(impatient).flat_map(|way| self.alternatives(way)) {
            if let Place::Station(index) = way.to {
                let Station { name, queue_limit, when_full, .. } = &self.stations[index];
                require(queue_limit.is_none() || when_full.is_some(), "when_full is missing")
                    .map_err(within(name))?;
            }
        }
        Ok(())
    }
}

pub(super) fn require(condition: bool, otherwise: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::invalid(otherwise)) }
}

fn within(place: &str) -> impl Fn(Error) -> Error {
    move |error| Error::Invalid(format!("{place}: {error}"))
}

pub(super) struct Resolver<'a> {
    pub(super) header: &'a Header,
    /// Every name; a source's leads nowhere.
    places: Vec<(&'a str, Option<Place>)>,
    priorities: Vec<f64>,
    kinds: Vec<EventKind>,
}

impl<'a> Resolver<'a> {
    fn new(header: &'a Header) -> Result<Self> {
        let form = &header.model;
        let sources = form.source.iter().map(|source| (&source.name, None));
        let stations = form.station.iter().enumerate().map(|(i, it)| (&it.name, Some(Place::Station(i))));
        let exits = form.exit.iter().enumerate().map(|(i, it)| (&it.name, Some(Place::Exit(i))));
        let mut resolver = Self { header, places: Vec::new(), priorities: Vec::new(), kinds: Vec::new() };
        for (name, place) in sources.chain(stations).chain(exits) {
            require(resolver.places.len() < MOST_PLACES, "the model has more than 1000 places")?;
            require(resolver.places.iter().all(|known| known.0 != name), "two places have this name")
                .map_err(within(name))?;
            resolver.places.push((name, place));
        }
        for source in &form.source {
            let priority = resolver.priority(source)?;
            if !resolver.priorities.contains(&priority) {
                resolver.priorities.push(priority);
            }
        }
        Ok(resolver)
    }

    fn priority(&self, form: &SourceForm) -> Result<f64> {
        form.priority.as_ref().map_or(Ok(0.0), |priority| self.header.value(priority))
    }

    pub(super) fn count(&self, number: &Number, least: f64, what: &str) -> Result<u64> {
        let count = self.header.value(number)?;
        if count >= least && count.fract() == 0.0 {
            Ok(count.min(1e15) as u64)
        } else {
            Err(Error::Invalid(format!("{what} is not a whole number of at least {}", least as u8)))
        }
    }

    fn source(&mut self, form: &SourceForm) -> Result<Source> {
        let arrivals = match (&form.every, &form.rates) {
            (Some(every), None) => Arrivals::Every(Distribution::new(every, self.header)?),
            (None, Some(rates)) => Arrivals::Rates(Rates::new(rates, self.header)?),
            _ => return Err(Error::invalid("it needs either every or rates")),
        };
        require(arrivals.mean_gap() > 0.0, "the mean gap is not above 0")?;
        require(form.next.iter().all(|route| route.event.is_some()), "a route has no event")?;
        let priority = self.priority(form)?;
        Ok(Source {
            name: form.name.clone(),
            arrivals,
            rank: self.priorities.iter().filter(|&&other| other < priority).count(),
            next: self.routes(&form.name, &form.next)?,
            key: purpose(&form.name, "every"),
        })
    }

    fn station(&mut self, index: usize, form: &StationForm) -> Result<Station> {
        let name = &form.name;
        let shifts = form.servers.is_object().then(|| self.shifts(index, form)).transpose()?;
        let servers = match &shifts {
            Some(shifts) => Some(shifts.changes[0].1),
            None if form.servers == "unlimited" => None,
            None => Some(self.count(&form.servers, 1.0, "servers")?),
        };
        let has_queue = form.queue_limit.is_some() || form.patience.is_some();
        require(servers.is_some() || !has_queue, "an unlimited station has no queue")?;
        let mut detour = |detour: Detour, suffix: &str, to: &Option<String>| -> Result<Way> {
            let to = self.place(to.as_deref().ok_or_else(|| Error::invalid("a limit leads nowhere"))?)?;
            Ok(Way {
                to,
                kind: Some(self.kind(&format!("{name}_{suffix}"), arrival(to), Some((detour, index)))?),
            })
        };
        let when_full =
            form.when_full.as_ref().map(|_| detour(Detour::Full, "full", &form.when_full)).transpose()?;
        let timeout = form
            .patience
            .as_ref()
            .map(|_| detour(Detour::Timeout, "timeout", &form.on_timeout))
            .transpose()?;
        let gave_up = form
            .max_visits
            .as_ref()
            .map(|_| detour(Detour::GaveUp, "gave_up", &form.on_max_visits))
            .transpose()?;
        let patience = form.patience.as_ref().map(|it| Distribution::new(it, self.header)).transpose()?;
        let visits = form.max_visits.as_ref().map(|it| self.count(it, 1.0, "max_visits")).transpose()?;
        let start = self.kind(&format!("{name}_start"), Effect::Serve(index), None)?;
        let blocks =
            self.header.model.station.iter().any(|it| it.queue_limit.is_some() && it.when_full.is_none());
        Ok(Station {
            name: name.clone(),
            servers,
            uncounted: None,
            shifts,
            work: self.work(form)?,
            queue_limit: form
                .queue_limit
                .as_ref()
                .map(|it| self.count(it, 0.0, "queue_limit"))
                .transpose()?,
            when_full,
            patience: patience.zip(timeout),
            max_visits: visits.map(|visits| visits.min(u32::MAX.into()) as u32).zip(gave_up),
            start,
            // Where nothing can block, the name is free for a route's event.
            blocked: if blocks {
                self.kind(&format!("{name}_blocked"), Effect::Hold(index), None)?
            } else {
                start
            },
            service_key: purpose(name, "service"),
            patience_key: purpose(name, "patience"),
        })
    }

    fn shifts(&mut self, index: usize, station: &StationForm) -> Result<Shifts> {
        let form = ShiftsForm::deserialize(&station.servers)?;
        let cycle = form.cycle.as_ref().map(|cycle| self.header.value(cycle)).transpose()?;
        let mut changes: Vec<(f64, u64)> = Vec::new();
        for shift in &form.shifts {
            let [from, servers] = &shift[..] else { return Err(Error::invalid("a shift is not a pair")) };
            let from = self.header.value(from)?;
            let ordered = changes.last().map_or(from == 0.0, |last| from > last.0);
            require(ordered && cycle.is_none_or(|cycle| from < cycle), "the shifts are out of order")?;
            changes.push((from, self.count(servers, 0.0, "a shift's servers")?));
        }
        require(changes.iter().any(|change| change.1 > 0), "no shift has a server")?;
        Ok(Shifts {
            changes,
            cycle,
            kind: self.kind(&format!("{}_servers", station.name), Effect::Capacity(index), None)?,
        })
    }

    fn work(&mut self, form: &StationForm) -> Result<Vec<Work>> {
        let sources = &self.header.model.source;
        let known = |name: &String| sources.iter().any(|source| source.name == *name);
        require(form.by_source.keys().all(known), "by_source names no source")?;
        let work = |source: &SourceForm| {
            let own = form.by_source.get(&source.name);
            let service: &DistributionForm = own.and_then(|it| it.service.as_ref()).unwrap_or(&form.service);
            let next = own.and_then(|it| it.next.as_ref()).unwrap_or(&form.next);
            Ok(Work {
                service: Distribution::new(service, self.header)?,
                next: self.routes(&form.name, next)?,
            })
        };
        sources.iter().map(work).collect()
    }

    fn routes(&mut self, origin: &str, forms: &[RouteForm]) -> Result<Routes> {
        require(forms.len() <= MOST_PLACES, "a place has more than 1000 routes")?;
        let mut routes = Vec::new();
        let mut cumulative = 0.0f64;
        for (index, form) in forms.iter().enumerate() {
            let to = self.place(&form.to)?;
            let p = match &form.p {
                Some(p) => self.header.value(p)?,
                None if index + 1 == forms.len() => (1.0 - cumulative).max(0.0),
                None => return Err(Error::invalid("only the last route may omit p")),
            };
            require((0.0..=1.0).contains(&p), "a route's p is outside 0 to 1")?;
            cumulative += p;
            let kind = match (&form.event, to) {
                (Some(name), _) => Some(self.kind(name, arrival(to), None)?),
                (None, Place::Station(i)) if self.header.model.station[i].servers == "unlimited" => None,
                (None, _) => return Err(Error::invalid("a route has no event")),
            };
            routes.push(Route { way: Way { to, kind }, p, cumulative });
        }
        require((cumulative - 1.0).abs() <= 1e-9, "the routes' p do not total 1")?;
        Ok(Routes { routes, key: purpose(origin, "next") })
    }

    pub(super) fn place(&self, name: &str) -> Result<Place> {
        let place = self.places.iter().find(|known| known.0 == name).and_then(|known| known.1);
        place.ok_or_else(|| Error::Invalid(format!("there is no station or exit named \"{name}\"")))
    }

    pub(super) fn kind(
        &mut self,
        name: &str,
        effect: Effect,
        detour: Option<(Detour, usize)>,
    ) -> Result<usize> {
        match self.kinds.iter().position(|kind| kind.name == name) {
            Some(index) if (self.kinds[index].effect, self.kinds[index].detour) == (effect, detour) => {
                Ok(index)
            }
            Some(_) => Err(Error::Invalid(format!("the event \"{name}\" has two meanings"))),
            None => {
                require(self.kinds.len() < MOST_KINDS, "the model has more than 10000 types of event")?;
                self.kinds.push(EventKind { name: name.to_owned(), effect, detour, keeps: false });
                Ok(self.kinds.len() - 1)
            }
        }
    }
}

/// The effect of being sent to a place.
fn arrival(place: Place) -> Effect {
    match place {
        Place::Station(station) => Effect::Queue(station),
        Place::Exit(exit) => Effect::Exit(exit),
    }
}
