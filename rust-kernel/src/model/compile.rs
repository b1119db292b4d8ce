//! The one step that gives a header's model its meaning: a program for engines, and a catalog for views.
//!
//! Authors get their errors, with file and line, from the Python package. Most of the checks here guard
//! against a header that was written or edited by something else.

mod actions;
mod catalog;
mod checks;
mod connections;
mod features;
mod resources;
mod routes;
mod scope;
mod sources;
mod stations;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use super::expression::Expression;
use super::header::Header;
use super::program::{Move, Program, Resource, Source, Step, Variable};
use super::written::WrittenModel;
use crate::error::{Kind, require};
use crate::log::catalog::{
    Catalog, Detour, DetourReason, Effect, EventType, ItemType, MOST_EVENT_TYPES, MOST_PLACES, MOST_SOURCES,
    Place, PlaceKind,
};
use crate::time::MAX_TIME;
use crate::{Error, Result, json};

const MOST_ATTRIBUTES: usize = 100;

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
    require(model.stop.as_ref().is_none_or(|stop| stop == "empty"), Kind::BadValue, "stop is not \"empty\"")?;
    let item_types: usize = model.source.iter().map(|source| source.classes.len().max(1)).sum();
    require(item_types <= MOST_SOURCES, Kind::Limit, "the model has more than 100 sources or classes")?;
    require(item_types * model.station.len() <= 10_000, Kind::Limit, "sources times stations is over 10000")?;
    let fits = header.compiled_size() <= 5e6;
    require(fits, Kind::Limit, "the model is too large for this many sources and set_param actions")?;

    let features = features::used_by(header);
    let mut compiler = Compiler::new(header, features::need_schema_2(&features))?;
    let Network { resources, sources, steps } = compiler.network(header)?;
    let mut program = Program {
        schema: 1 + u8::from(compiler.is_extended),
        written_catalog: None,
        time_unit: model.time_unit,
        horizon,
        keyed_streams: model.streams.is_some() || compiler.is_extended,
        features,
        places: compiler.places.iter().map(|place| place.name.clone()).collect(),
        events: Vec::new(),
        classes: compiler.classes.clone(),
        item_types: compiler.item_types.clone(),
        attributes: compiler.attributes.clone(),
        variables: compiler.variables(header)?,
        batch_terms: compiler.batch_terms.clone(),
        resources,
        sources,
        steps,
        ends_in_loss: Vec::new(),
        end_event: model
            .stop
            .as_ref()
            .map(|_| compiler.event("run_ended", Effect::End, 0, None))
            .transpose()?,
        actions: Vec::new(),
    };
    checks::detours(&program)?;
    checks::work_is_given(&program)?;
    program.actions = compiler.actions(header, &program)?;
    checks::failing_units(&program)?;
    program.events = compiler.events.iter().map(|event| event.name.clone()).collect();
    program.ends_in_loss = compiler.events.iter().map(|event| event.is_lost).collect();
    let catalog = compiler.into_catalog(&program);
    program.written_catalog = (program.schema > 1).then(|| json::text(&catalog.written())).transpose()?;
    Ok((program, catalog))
}

/// The parts of a program that depend on its parameters.
struct Network {
    resources: Vec<Resource>,
    sources: Vec<Source>,
    steps: Vec<Step>,
}

/// The names in a model, and the types of event that it has been found to need so far.
#[derive(Default)]
struct Compiler {
    /// Whether the model is in the process language, and writes schema 2.
    is_extended: bool,
    places: Vec<Place>,
    place_by_name: BTreeMap<String, usize>,
    loses_items: Vec<bool>,
    source_count: usize,
    /// The place of each station's servers, and then of each resource.
    pool_places: Vec<usize>,
    classes: Vec<String>,
    item_types: Vec<ItemType>,
    attributes: Vec<String>,
    batch_terms: Vec<Expression>,
    /// The names of the stations and the resources that an action crashes.
    crashing: Vec<String>,
    /// What `joins_from` has found, by the places that copies go to first and the place of their fork.
    reachable_joins: BTreeMap<(Vec<usize>, usize), Vec<usize>>,
    events: Vec<EventType>,
    event_by_name: BTreeMap<String, usize>,
}

/// The index of a name in a list, to which it is added if it is new.
fn index_of(names: &mut Vec<String>, name: &str) -> usize {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    })
}

impl Compiler {
    fn new(header: &Header, is_extended: bool) -> Result<Self> {
        let model = &header.model;
        let mut compiler = Self { is_extended, source_count: model.source.len(), ..Self::default() };
        for (index, source) in model.source.iter().enumerate() {
            let priority = header.optional_value(&source.priority)?.unwrap_or(0.0);
            compiler.add_place(Place { priority, ..Place::new(&source.name, PlaceKind::Source) }, false)?;
            for class in source.classes.iter().map(Some).chain(source.classes.is_empty().then_some(None)) {
                let class_index = class.map(|class| index_of(&mut compiler.classes, &class.name));
                compiler.item_types.push(ItemType { source: index, class_index });
            }
        }
        for station in &model.station {
            let place = Place {
                is_unlimited: !station.has_queue(),
                join: station.join,
                ..Place::new(&station.name, PlaceKind::Station)
            };
            compiler.add_place(place, false)?;
        }
        for exit in &model.exit {
            compiler.add_place(Place::new(&exit.name, PlaceKind::Exit), exit.lost)?;
        }
        for resource in &model.resource {
            compiler.add_place(Place::new(&resource.name, PlaceKind::Resource), false)?;
        }
        for variable in &model.variables {
            compiler.add_place(Place::new(&variable.name, PlaceKind::Level), false)?;
        }
        compiler.pool_places = model.pools().map(|pool| compiler.place_by_name[pool.name]).collect();
        let crashes = header.actions.iter().filter(|written| written.action == "crash");
        compiler.crashing =
            crashes.filter_map(|crash| Some(crash.args.first()?.as_str()?.to_owned())).collect();
        compiler.find_attributes(model)?;
        Ok(compiler)
    }

    fn add_place(&mut self, place: Place, loses_items: bool) -> Result<()> {
        require(self.places.len() < MOST_PLACES, Kind::Limit, "the model has more than 1000 places")?;
        let name = &place.name;
        if self.place_by_name.insert(name.clone(), self.places.len()).is_some() {
            return Err(Error::new(Kind::Conflict, "two places have this name")
                .with_value(name)
                .within(name));
        }
        self.places.push(place);
        self.loses_items.push(loses_items);
        Ok(())
    }

    /// An attribute is any name that is assigned to, and is no variable's.
    fn find_attributes(&mut self, model: &WrittenModel) -> Result<()> {
        let at_stations =
            model.station.iter().flat_map(|station| station.on_start.iter().chain(&station.on_end));
        for assignment in model.source.iter().flat_map(|source| &source.set).chain(at_stations) {
            if self.variable_index(&assignment.name).is_none() {
                let index = index_of(&mut self.attributes, &assignment.name);
                require(index < MOST_ATTRIBUTES, Kind::Limit, "the model has more than 100 attributes")?;
            }
        }
        Ok(())
    }

    fn network(&mut self, header: &Header) -> Result<Network> {
        let model = &header.model;
        let mut network = Network { resources: Vec::new(), sources: Vec::new(), steps: Vec::new() };
        for (place, source) in model.source.iter().enumerate() {
            network
                .sources
                .push(self.source(place, source, header).map_err(|error| error.within(&source.name))?);
        }
        // A station is a step, with a resource of its own for its servers.
        let survey = stations::Survey::of(self, model);
        for (index, pool) in model.pools().enumerate() {
            let within_pool = |error: Error| error.within(pool.name);
            network.resources.push(self.pool(index, &pool, header).map_err(within_pool)?);
            if let Some(station) = model.station.get(index) {
                network.steps.push(self.step(index, station, &survey, header).map_err(within_pool)?);
            }
        }
        for (index, pool) in model.pools().enumerate() {
            if let Some(failures) = pool.failures {
                network.resources[index].repair_step = Some(network.steps.len());
                network
                    .steps
                    .push(self.repair(index, failures, header).map_err(|error| error.within(pool.name))?);
            }
        }
        resources::link(&mut network.resources, &mut network.steps);
        Ok(network)
    }

    fn variables(&mut self, header: &Header) -> Result<Vec<Variable>> {
        let mut variables = Vec::new();
        for written in &header.model.variables {
            let place = self.place_by_name[&written.name];
            let level_event = self.own_event(place, "level", Effect::Level)?;
            variables.push(Variable { initial: header.value(&written.value)?, level_event, place });
        }
        Ok(variables)
    }

    /// Variables are the last of the places.
    fn variable_index(&self, name: &str) -> Option<usize> {
        let first = self.places.partition_point(|place| place.kind != PlaceKind::Level);
        Some(self.find(name, &[PlaceKind::Level])? - first)
    }

    /// The index of the resource that has this name, or that is the servers of the station which has.
    fn pool_index(&self, name: &str, kinds: &[PlaceKind]) -> Option<usize> {
        self.pool_places.binary_search(&self.find(name, kinds)?).ok()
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
        let (effect, step) = match &self.places[place] {
            Place { kind: PlaceKind::Exit, .. } => (Effect::Exit, None),
            Place { join: Some(_), .. } => (Effect::Gather, None),
            _ => (Effect::Queue, Some(place - self.source_count)),
        };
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
            DetourReason::UsedUp => format!("{from}_used_up"),
        };
        self.move_to(to, Some(&event), Some(Detour { why, at }))
    }

    /// The index of one of a place's own events, which is named after it.
    fn own_event(&mut self, place: usize, ending: &str, effect: Effect) -> Result<usize> {
        self.event(&format!("{}_{ending}", self.places[place].name), effect, place, None)
    }

    /// The index of a type of event, which is added if it is new. Fails if the name has another meaning.
    fn event(&mut self, name: &str, effect: Effect, place: usize, detour: Option<Detour>) -> Result<usize> {
        let is_lost = effect == Effect::Exit && (detour.is_some() || self.loses_items[place]);
        self.add_event(EventType { name: name.to_owned(), effect, place, detour, keeps: false, is_lost })
    }

    fn add_event(&mut self, wanted: EventType) -> Result<usize> {
        let name = &wanted.name.clone();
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
            (Effect::Queue | Effect::Exit | Effect::Gather, _) => format!("going to `{place}`"),
            (Effect::End, _) => "the end of the run".to_owned(),
            _ => format!("one of the events that `{place}` logs for itself"),
        }
    }
}
