//! Compiling actions. See docs/actions.md.

use serde_json::Value;

use super::{Compiler, Network};
use crate::error::{Kind, require};
use crate::log::catalog::{DetourReason, PlaceKind};
use crate::model::expression;
use crate::model::header::Header;
use crate::model::program::{Action, Change, Move, Program, Route};
use crate::model::written::WrittenAction;
use crate::time::{TICKS_PER_UNIT, ticks};
use crate::{Error, Result};

const MOST_ACTIONS: usize = 1000;
const MOST_PUBLISHED: u64 = 10_000;

fn no_such(what: &str, name: &str) -> Error {
    Error::new(Kind::UnknownName, format!("\"{name}\" is not {what}")).with_value(name)
}

impl Compiler {
    pub(super) fn actions(&mut self, header: &Header, program: &Program) -> Result<Vec<Action>> {
        require(header.actions.len() <= MOST_ACTIONS, Kind::Limit, "there are more than 1000 actions")?;
        let (mut actions, mut current) = (Vec::<Action>::new(), header.working_copy());
        for (index, written) in header.actions.iter().enumerate() {
            let (at, earliest) = (written.at, actions.last().map_or(0.0, |action| action.at));
            let is_on_time =
                at >= earliest && at < program.horizon && ticks(at) as f64 / TICKS_PER_UNIT as f64 == at;
            let changes = require(
                is_on_time,
                Kind::BadValue,
                "its time is out of order, outside the run or between two ticks",
            )
            .and_then(|()| self.changes(written, program, header, &mut current))
            .map_err(|error| error.within(&format!("action {}", index + 1)))?;
            actions.push(Action { at, changes });
        }
        Ok(actions)
    }

    /// `current` has the parameters as the actions before this one left them.
    fn changes(
        &mut self,
        written: &WrittenAction,
        program: &Program,
        header: &Header,
        current: &mut Header,
    ) -> Result<Vec<Change>> {
        use Value::{Number, String as Name};
        let change = match (written.action.as_str(), &written.args[..]) {
            ("crash", [Name(station)]) => {
                let (place, resource) = self.limited_pool(station, program)?;
                Change::Crash { resource, capacity_event: self.capacity_event(place)? }
            }
            ("restore", [Name(station)]) => {
                let (place, resource) = self.limited_pool(station, program)?;
                Change::Restore { resource, capacity_event: self.capacity_event(place)? }
            }
            ("set_servers", [Name(station), count @ Number(_)]) => {
                self.set_servers(station, current.count(count, 0, "servers")?, program)?
            }
            ("set_param", [Name(name), value @ Number(_)]) => {
                if !header.can_change(name) {
                    return Err(no_such("a parameter that can change during a run", name));
                }
                return self.set_param(name, value, program, current);
            }
            ("publish", [Name(name), count @ Number(_)]) => {
                let count = current.count(count, 1, "the number of items")?;
                require(count <= MOST_PUBLISHED, Kind::Limit, "at most 10000 items are published at once")?;
                let source =
                    self.find(name, &[PlaceKind::Source]).ok_or_else(|| no_such("a source", name))?;
                Change::Publish { source, count }
            }
            ("bind", [Name(from), Name(to)]) => {
                let (origin, destination) = self.route_between(from, to, program)?;
                Change::Reroute { origin, destination, instead: None }
            }
            ("unbind", [Name(from), Name(to), Name(exit)]) => {
                let (origin, destination) = self.route_between(from, to, program)?;
                self.find(exit, &[PlaceKind::Exit]).ok_or_else(|| no_such("an exit", exit))?;
                let instead: Move = self.detour(origin, DetourReason::Unbound, Some(exit))?;
                Change::Reroute { origin, destination, instead: Some(instead) }
            }
            (name, _) => {
                return Err(Error::new(Kind::UnknownName, "it is unknown, or has the wrong arguments")
                    .with_value(name));
            }
        };
        Ok(vec![change])
    }

    fn set_param(
        &mut self,
        name: &str,
        value: &Value,
        program: &Program,
        current: &mut Header,
    ) -> Result<Vec<Change>> {
        current.params.insert(name.to_owned(), current.value(value)?);
        let Network { sources, steps, resources } = self.network(current)?;
        let mut changes = vec![Change::SetParam { sources, steps }];
        for (pool, resource) in current.model.pools().zip(resources) {
            if let Some(units) = resource.units.filter(|_| expression::mentions(pool.units, name)) {
                changes.push(self.set_servers(pool.name, units, program)?);
            }
        }
        Ok(changes)
    }

    fn set_servers(&mut self, station: &str, units: u64, program: &Program) -> Result<Change> {
        let (place, resource) = self.limited_pool(station, program)?;
        Ok(Change::SetUnits { resource, units, capacity_event: self.capacity_event(place)? })
    }

    /// The place of a resource or of a station that has a number of units, and the index of those.
    fn limited_pool(&self, name: &str, program: &Program) -> Result<(usize, usize)> {
        let pool = self.pool_index(name, &[PlaceKind::Station, PlaceKind::Resource]);
        let pool = pool.filter(|&pool| program.resources[pool].units.is_some());
        let pool = pool.ok_or_else(|| no_such("a station or a resource with a number of units", name))?;
        Ok((self.pool_places[pool], pool))
    }

    /// The places at the two ends of a route.
    fn route_between(&self, from: &str, to: &str, program: &Program) -> Result<(usize, usize)> {
        let ends = self.place_by_name.get(from).copied().zip(self.place_by_name.get(to).copied());
        let is_route = |&(origin, destination): &(usize, usize)| {
            let routes = program.routes_from(origin).into_iter().flat_map(|routes| routes.all());
            routes.flat_map(Route::moves).any(|made| made.place == destination)
        };
        ends.filter(is_route).ok_or_else(|| no_such(&format!("at the end of a route from \"{from}\""), to))
    }
}
