//! A model ready to run: numbers in place of parameters, indices in place of names.
//!
//! Authors get their errors, with file and line, from the Python package. The checks here guard
//! against a header that was written or edited by something else.

use std::collections::BTreeMap;

use crate::distribution::Distribution;
use crate::header::{Header, RouteForm, SourceForm, StationForm};
use crate::random::Pcg32;
use crate::time::{MAX_TIME, Unit};
use crate::{Error, Result};

pub(crate) struct Model {
    pub(crate) unit: Unit,
    pub(crate) horizon: f64,
    pub(crate) sources: Vec<Source>,
    pub(crate) stations: Vec<Station>,
    pub(crate) exits: Vec<String>,
    pub(crate) kinds: Vec<EventKind>,
}

pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) every: Distribution,
    pub(crate) next: Routes,
}

pub(crate) struct Station {
    pub(crate) name: String,
    /// `None` is unlimited.
    pub(crate) servers: Option<u64>,
    pub(crate) service: Distribution,
    pub(crate) next: Routes,
    /// The index of its `_start` event in [`Model::kinds`].
    pub(crate) start: usize,
}

/// Where a route can lead.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    Station(usize),
    Exit(usize),
}

/// What an event does to its item.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Effect {
    Queue(usize),
    Serve(usize),
    Exit(usize),
}

pub(crate) struct EventKind {
    pub(crate) name: String,
    pub(crate) effect: Effect,
}

pub(crate) struct Route {
    pub(crate) to: Place,
    pub(crate) p: f64,
    cumulative: f64,
    /// `None` on a silent route into an unlimited station.
    pub(crate) kind: Option<usize>,
}

/// The routes out of one place; never empty.
pub(crate) struct Routes(Vec<Route>);

impl Routes {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Route> {
        self.0.iter()
    }

    /// Draws nothing when there is one route.
    #[inline]
    pub(crate) fn choose(&self, random: &mut Pcg32) -> &Route {
        let last = self.0.len() - 1;
        if last == 0 {
            return &self.0[0];
        }
        let u = random.uniform();
        self.0[..last].iter().find(|route| route.cumulative > u).unwrap_or(&self.0[last])
    }
}

impl Model {
    pub(crate) fn new(header: &Header) -> Result<Self> {
        Self::resolve(header).map_err(|error| Error::Invalid(format!("header: {error}")))
    }

    pub(crate) fn station_names(&self) -> impl Iterator<Item = &String> {
        self.stations.iter().map(|station| &station.name)
    }

    fn resolve(header: &Header) -> Result<Self> {
        let form = &header.model;
        let horizon = header.value(&form.horizon)?;
        require(horizon > 0.0 && horizon <= MAX_TIME, "the horizon is out of range")?;
        require(!form.source.is_empty(), "the model has no source")?;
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
        Ok(Self { unit: form.time_unit, horizon, sources, stations, exits, kinds: resolver.kinds })
    }
}

fn require(condition: bool, otherwise: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::invalid(otherwise)) }
}

fn within(place: &str) -> impl Fn(Error) -> Error {
    move |error| Error::Invalid(format!("{place}: {error}"))
}

struct Resolver<'a> {
    header: &'a Header,
    /// Every name; a source's leads nowhere.
    places: BTreeMap<&'a str, Option<Place>>,
    kinds: Vec<EventKind>,
}

impl<'a> Resolver<'a> {
    fn new(header: &'a Header) -> Result<Self> {
        let form = &header.model;
        let sources = form.source.iter().map(|source| (&source.name, None));
        let stations = form.station.iter().enumerate().map(|(i, it)| (&it.name, Some(Place::Station(i))));
        let exits = form.exit.iter().enumerate().map(|(i, it)| (&it.name, Some(Place::Exit(i))));
        let mut places = BTreeMap::new();
        for (name, place) in sources.chain(stations).chain(exits) {
            if places.insert(name.as_str(), place).is_some() {
                return Err(Error::Invalid(format!("two places are named {name:?}")));
            }
        }
        Ok(Self { header, places, kinds: Vec::new() })
    }

    fn source(&mut self, form: &SourceForm) -> Result<Source> {
        let every = Distribution::new(&form.every, self.header)?;
        require(every.mean() > 0.0, "the mean gap is not above 0")?;
        require(form.next.iter().all(|route| route.event.is_some()), "a route has no event")?;
        Ok(Source { name: form.name.clone(), every, next: self.routes(&form.next)? })
    }

    fn station(&mut self, index: usize, form: &StationForm) -> Result<Station> {
        let servers = if form.servers == "unlimited" {
            None
        } else {
            let count = self.header.value(&form.servers)?;
            require(count >= 1.0 && count.fract() == 0.0, "servers is not a whole number above 0")?;
            Some(count as u64)
        };
        Ok(Station {
            name: form.name.clone(),
            servers,
            service: Distribution::new(&form.service, self.header)?,
            start: self.kind(&format!("{}_start", form.name), Effect::Serve(index))?,
            next: self.routes(&form.next)?,
        })
    }

    fn routes(&mut self, forms: &[RouteForm]) -> Result<Routes> {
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
                (Some(name), _) => Some(self.arrival_kind(name, to)?),
                (None, Place::Station(i)) if self.header.model.station[i].servers == "unlimited" => None,
                (None, _) => return Err(Error::invalid("a route has no event")),
            };
            routes.push(Route { to, p, cumulative, kind });
        }
        require((cumulative - 1.0).abs() <= 1e-9, "the routes' p do not total 1")?;
        Ok(Routes(routes))
    }

    fn place(&self, name: &str) -> Result<Place> {
        let place = self.places.get(name).copied().flatten();
        place.ok_or_else(|| Error::Invalid(format!("there is no station or exit named {name:?}")))
    }

    /// The event that takes an item to `place`.
    fn arrival_kind(&mut self, name: &str, place: Place) -> Result<usize> {
        match place {
            Place::Station(station) => self.kind(name, Effect::Queue(station)),
            Place::Exit(exit) => self.kind(name, Effect::Exit(exit)),
        }
    }

    fn kind(&mut self, name: &str, effect: Effect) -> Result<usize> {
        match self.kinds.iter().position(|kind| kind.name == name) {
            Some(index) if self.kinds[index].effect == effect => Ok(index),
            Some(_) => Err(Error::Invalid(format!("the event {name:?} has two meanings"))),
            None => {
                self.kinds.push(EventKind { name: name.to_owned(), effect });
                Ok(self.kinds.len() - 1)
            }
        }
    }
}
