//! The one step that gives a header's model its meaning: a program for engines, and a catalog for views.
//!
//! Authors get their errors, with file and line, from the Python package. Most of the checks here guard
//! against a header that was written or edited by something else.

mod actions;
mod connections;
mod features;
mod places;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use super::header::Header;
use super::program::{Change, Move, Program, Resource, Source, Step};
use crate::error::{Kind, require};
use crate::log::catalog::{
    Catalog, Detour, DetourReason, Effect, EventType, MOST_EVENT_TYPES, MOST_PLACES, MOST_SOURCES, Place,
    PlaceKind,
};
use crate::time::MAX_TIME;
use crate::{Error, Result};

/// Compiles a header's model and actions. Fails with the first thing that is wrong with them.
pub fn compile(header: &Header) -> Result<(Program, Catalog)> {
    compile_header(header).map_err(|error| error.within("header"))
}

fn compile_header(header: &Header) -> Result<(Program, Catalog)> {
    let model = &header.model;
    let horizon = header.value(&model.horizon)?;
    require(horizon > 0.0 && horizon <= MAX_TIME, Kind::BadValue, "the horizon is out of range")?;
    require(!model.source.is_empty(), Kind::Missing, "the model has no source")?;
    let has_known_streams = model.streams.as_ref().is_none_or(|streams| streams == "keyed");
    require(has_known_streams, Kind::BadValue, "streams is not \"keyed\"")?;
    require(model.source.len() <= MOST_SOURCES, Kind::Limit, "the model has more than 100 sources")?;
    let pairs = model.source.len() * model.station.len();
    require(pairs <= 10_000, Kind::Limit, "sources times stations is over 10000")?;
    let fits = header.compiled_size() <= 5e6;
    require(fits, Kind::Limit, "the model is too large for this many sources and set_param actions")?;

    let mut compiler = Compiler::new(header)?;
    let Network { resources, sources, steps } = compiler.network(header)?;
    let mut program = Program {
        time_unit: model.time_unit,
        horizon,
        keyed_streams: model.streams.is_some(),
        features: features::used_by(header),
        places: compiler.places.iter().map(|place| place.name.clone()).collect(),
        events: Vec::new(),
        resources,
        sources,
        steps,
        actions: Vec::new(),
    };
    check_detours(&program)?;
    program.actions = compiler.actions(header, &program)?;
    program.events = compiler.events.iter().map(|event| event.name.clone()).collect();
    let catalog = compiler.into_catalog(&program);
    Ok((program, catalog))
}

/// The parts of a program that depend on its parameters.
struct Network {
    resources: Vec<Resource>,
    sources: Vec<Source>,
    steps: Vec<Step>,
}

/// The places of a model, and the types of event that it has been found to need so far.
struct Compiler {
    places: Vec<Place>,
    place_by_name: BTreeMap<String, usize>,
    source_count: usize,
    events: Vec<EventType>,
    event_by_name: BTreeMap<String, usize>,
}

impl Compiler {
    fn new(header: &Header) -> Result<Self> {
        let model = &header.model;
        let mut places = Vec::new();
        for source in &model.source {
            let priority = source.priority.as_ref().map_or(Ok(0.0), |priority| header.value(priority))?;
            places.push(Place { priority, ..Place::new(&source.name, PlaceKind::Source) });
        }
        for station in &model.station {
            let is_unlimited = station.servers == "unlimited";
            places.push(Place { is_unlimited, ..Place::new(&station.name, PlaceKind::Station) });
        }
        places.extend(model.exit.iter().map(|exit| Place::new(&exit.name, PlaceKind::Exit)));
        require(places.len() <= MOST_PLACES, Kind::Limit, "the model has more than 1000 places")?;
        let mut place_by_name = BTreeMap::new();
        for (index, Place { name, .. }) in places.iter().enumerate() {
            if place_by_name.insert(name.clone(), index).is_some() {
                return Err(Error::new(Kind::Conflict, "two places have this name")
                    .with_value(name)
                    .within(name));
            }
        }
        let source_count = model.source.len();
        Ok(Self { places, place_by_name, source_count, events: Vec::new(), event_by_name: BTreeMap::new() })
    }

    fn network(&mut self, header: &Header) -> Result<Network> {
        let mut network = Network { resources: Vec::new(), sources: Vec::new(), steps: Vec::new() };
        for (place, source) in header.model.source.iter().enumerate() {
            network
                .sources
                .push(self.source(place, source, header).map_err(|error| error.within(&source.name))?);
        }
        let can_block = header
            .model
            .station
            .iter()
            .any(|station| station.queue_limit.is_some() && station.when_full.is_none());
        // A station is a step, with a resource of its own for its servers.
        for (place, station) in (self.source_count..).zip(&header.model.station) {
            let within_station = |error: Error| error.within(&station.name);
            let resource = network.resources.len();
            network.resources.push(self.servers(place, station, header).map_err(within_station)?);
            network
                .steps
                .push(self.step(place, station, resource, can_block, header).map_err(within_station)?);
        }
        Ok(network)
    }

    /// The index of the place with this name, if it is of one of these kinds.
    fn find(&self, name: &str, kinds: &[PlaceKind]) -> Option<usize> {
        self.place_by_name.get(name).copied().filter(|&place| kinds.contains(&self.places[place].kind))
    }

    /// The move to a station or an exit. It is silent unless it has an event.
    fn move_to(&mut self, name: &str, event: Option<&str>, detour: Option<Detour>) -> Result<Move> {
        let place = self.find(name, &[PlaceKind::Station, PlaceKind::Exit]).ok_or_else(|| {
            Error::new(Kind::UnknownName, format!("there is no station or exit named \"{name}\""))
                .with_value(name)
        })?;
        let step = (self.places[place].kind == PlaceKind::Station).then(|| place - self.source_count);
        let effect = if step.is_some() { Effect::Queue } else { Effect::Exit };
        let event = event.map(|event| self.event(event, effect, place, detour)).transpose()?;
        Ok(Move { place, step, event })
    }

    /// The move by which a station sends an item elsewhere.
    fn detour(&mut self, at: usize, why: DetourReason, to: Option<&str>) -> Result<Move> {
        let to = to.ok_or_else(|| Error::new(Kind::Missing, "a limit leads nowhere"))?;
        let from = &self.places[at].name;
        let event = match why {
            DetourReason::Full => format!("{from}_full"),
            DetourReason::Timeout => format!("{from}_timeout"),
            DetourReason::GaveUp => format!("{from}_gave_up"),
            DetourReason::Unbound => format!("{from}_unbound_to_{to}"),
            DetourReason::Interrupted => format!("{from}_interrupted_to_{to}"),
        };
        self.move_to(to, Some(&event), Some(Detour { why, at }))
    }

    /// The index of one of a station's own events, which is named after it.
    fn station_event(&mut self, place: usize, ending: &str, effect: Effect) -> Result<usize> {
        self.event(&format!("{}_{ending}", self.places[place].name), effect, place, None)
    }

    /// The index of a type of event, which is added if it is new. Fails if the name has another meaning.
    fn event(&mut self, name: &str, effect: Effect, place: usize, detour: Option<Detour>) -> Result<usize> {
        let wanted = EventType { name: name.to_owned(), effect, place, detour, keeps: false };
        match self.event_by_name.get(name) {
            Some(&index) if self.events[index] == wanted => Ok(index),
            Some(&index) => {
                let (first, second) = (self.describe(&self.events[index]), self.describe(&wanted));
                let message = format!("the event `{name}` would mean both {first} and {second}");
                Err(Error::new(Kind::EventClash, message).with_value(name))
            }
            None => {
                require(
                    self.events.len() < MOST_EVENT_TYPES,
                    Kind::Limit,
                    "the model has more than 10000 types of event",
                )?;
                self.event_by_name.insert(name.to_owned(), self.events.len());
                self.events.push(wanted);
                Ok(self.events.len() - 1)
            }
        }
    }

    fn describe(&self, event: &EventType) -> String {
        let place = &self.places[event.place].name;
        match (event.effect, event.detour) {
            (_, Some(detour)) => format!("being sent away from `{}`", self.places[detour.at].name),
            (Effect::Serve, _) => format!("starting at `{place}`"),
            (Effect::Hold, _) => format!("being blocked at `{place}`"),
            (Effect::Requeue, _) => format!("being interrupted at `{place}`"),
            (Effect::Capacity, _) => format!("a change of servers at `{place}`"),
            _ => format!("going to `{place}`"),
        }
    }

    fn into_catalog(mut self, program: &Program) -> Catalog {
        let mut most_units: Vec<u64> = program
            .resources
            .iter()
            .map(|resource| {
                let shifts = resource.shifts.iter().flat_map(|shifts| &shifts.changes);
                shifts.map(|shift| shift.units).fold(resource.units.unwrap_or(0), u64::max)
            })
            .collect();
        for change in program.changes() {
            if let Change::SetUnits { resource, units, .. } = *change {
                most_units[resource] = most_units[resource].max(units);
            }
        }
        for (place, step) in self.places[self.source_count..].iter_mut().zip(&program.steps) {
            place.servers = program.resources[step.resource].units;
            place.most = most_units[step.resource] as f64;
            place.queue_limit = step.queue_limit;
        }
        Catalog {
            time_unit: program.time_unit,
            horizon: program.horizon,
            is_recorded: false,
            connections: connections::of(program),
            places: self.places,
            events: self.events,
        }
    }
}

/// An item that is turned away must come to rest, and only one on a server can wait for room.
fn check_detours(program: &Program) -> Result<()> {
    for (index, step) in program.steps.iter().enumerate() {
        let mut reached = step.refusals().flat_map(|refusal| program.alternatives(refusal));
        require(
            reached.all(|onward| onward.step != Some(index)),
            Kind::Conflict,
            "items turned away come back",
        )
        .map_err(|error| error.within(&step.name))?;
    }
    let arriving =
        program.sources.iter().flat_map(|source| source.routes.options.iter().map(|route| route.to));
    let reneging = program.steps.iter().filter_map(|step| Some(step.reneging.as_ref()?.leave));
    let cannot_wait = arriving.chain(reneging).flat_map(|wanted| program.alternatives(wanted));
    for step in cannot_wait.filter_map(|wanted| Some(&program.steps[wanted.step?])) {
        require(step.queue_limit.is_none() || step.balking.is_some(), Kind::Missing, "when_full is missing")
            .map_err(|error| error.within(&step.name))?;
    }
    Ok(())
}
