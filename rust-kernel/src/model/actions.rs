//! Changes from outside, at simulated times. See docs/actions.md.

use serde_json::Value;

use super::resolve::{Resolver, require};
use super::{Detour, Effect, Model, Place, Way};
use crate::header::{ActionForm, Header};
use crate::random::purpose;
use crate::time::{TICKS_PER_UNIT, ticks};
use crate::{Error, Result};

const MOST_ACTIONS: usize = 1000;
const MOST_PUBLISHED: u64 = 10_000;

pub(crate) struct Action {
    pub(crate) at: f64,
    pub(crate) deed: Deed,
}

pub(crate) enum Deed {
    /// `kind` is the station's `_servers` event.
    Staff {
        station: usize,
        kind: usize,
        change: Staffing,
    },
    /// The model as it stands with a parameter changed.
    Become(Box<Model>),
    Publish {
        source: usize,
        count: u64,
    },
    Bind(Binding),
}

#[derive(Clone, Copy)]
pub(crate) enum Staffing {
    /// With the station's `_interrupted` event.
    Crash(usize),
    Restore,
    Servers(u64),
}

/// Where the items go that draw a route: `instead`, or else where the route leads.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    /// The key of the routes out of one place.
    pub(crate) from: u64,
    pub(crate) to: Place,
    pub(crate) instead: Option<Way>,
}

impl Model {
    pub(super) fn staffings(&self, index: usize) -> impl Iterator<Item = Staffing> {
        self.actions.iter().filter_map(move |action| match action.deed {
            Deed::Staff { station, change, .. } if station == index => Some(change),
            _ => None,
        })
    }

    /// The ways that items take from one place while a route of it is unbound.
    pub(crate) fn unbound_ways(&self, from: u64) -> impl Iterator<Item = Way> {
        self.actions.iter().filter_map(move |action| match action.deed {
            Deed::Bind(binding) if binding.from == from => binding.instead,
            _ => None,
        })
    }
}

impl Resolver<'_> {
    pub(super) fn actions(&mut self, model: &Model) -> Result<Vec<Action>> {
        require(self.header.actions.len() <= MOST_ACTIONS, "there are more than 1000 actions")?;
        let (mut actions, mut standing) = (Vec::<Action>::new(), self.header.without_actions());
        for (index, form) in self.header.actions.iter().enumerate() {
            let (at, earliest) = (form.at, actions.last().map_or(0.0, |action| action.at));
            let on_time =
                at >= earliest && at < model.horizon && ticks(at) as f64 / TICKS_PER_UNIT as f64 == at;
            require(on_time, "its time is out of order, outside the run or between two ticks")
                .and_then(|()| {
                    self.deeds(form, model, &mut standing, &mut |deed| actions.push(Action { at, deed }))
                })
                .map_err(|error| Error::Invalid(format!("action {}: {error}", index + 1)))?;
        }
        Ok(actions)
    }

    fn deeds(
        &mut self,
        form: &ActionForm,
        model: &Model,
        standing: &mut Header,
        add: &mut dyn FnMut(Deed),
    ) -> Result<()> {
        use Value::{Number, String as Name};
        match (form.action.as_str(), &form.args[..]) {
            ("crash", [Name(name)]) => {
                let station = self.limited_station(name, model)?;
                let kind = self.kind(&format!("{name}_interrupted"), Effect::Requeue(station), None)?;
                add(self.staff(name, model, Staffing::Crash(kind))?);
            }
            ("restore", [Name(name)]) => add(self.staff(name, model, Staffing::Restore)?),
            ("set_servers", [Name(name), count @ Number(_)]) => {
                let servers = self.count(count, 0.0, "servers")?;
                add(self.staff(name, model, Staffing::Servers(servers))?);
            }
            ("set_param", [Name(name), value @ Number(_)]) => {
                require(standing.can_change(name), "no such parameter can change during a run")?;
                standing.params.insert(name.clone(), standing.value(value)?);
                let next = Model::resolve(standing)?;
                let forms = &self.header.model.station;
                let servers: Vec<_> = next.stations.iter().map(|it| it.servers.unwrap_or(0)).collect();
                add(Deed::Become(Box::new(next)));
                for (form, servers) in forms.iter().zip(servers).filter(|it| it.0.servers == **name) {
                    add(self.staff(&form.name, model, Staffing::Servers(servers))?);
                }
            }
            ("publish", [Name(name), count @ Number(_)]) => {
                let source = model.sources.iter().position(|source| source.name == *name);
                let count = self.count(count, 1.0, "the number of items")?;
                require(count <= MOST_PUBLISHED, "at most 10000 items are published at once")?;
                add(Deed::Publish { source: source.ok_or_else(|| Error::invalid("no such source"))?, count });
            }
            ("bind", [Name(from), Name(to)]) => add(self.binding(from, to, model, None)?),
            ("unbind", [Name(from), Name(to), Name(exit)]) => {
                let Place::Exit(index) = self.place(exit)? else {
                    return Err(Error::invalid("no such exit"));
                };
                let event = format!("{from}_unbound_to_{exit}");
                let kind = Some(self.kind(&event, Effect::Exit(index), Some((Detour::Unbound, 0)))?);
                add(self.binding(from, to, model, Some(Way { to: Place::Exit(index), kind }))?);
            }
            _ => return Err(Error::invalid("it is unknown, or has the wrong arguments")),
        }
        Ok(())
    }

    fn limited_station(&self, name: &str, model: &Model) -> Result<usize> {
        match self.place(name) {
            Ok(Place::Station(index)) if model.stations[index].servers.is_some() => Ok(index),
            _ => Err(Error::Invalid(format!("\"{name}\" is not a station with a number of servers"))),
        }
    }

    fn staff(&mut self, name: &str, model: &Model, change: Staffing) -> Result<Deed> {
        let station = self.limited_station(name, model)?;
        let kind = self.kind(&format!("{name}_servers"), Effect::Capacity(station), None)?;
        Ok(Deed::Staff { station, kind, change })
    }

    fn binding(&self, from: &str, to: &str, model: &Model, instead: Option<Way>) -> Result<Deed> {
        let (from, to) = (purpose(from, "next"), self.place(to)?);
        let mut lists = model.route_lists().into_iter().flatten();
        require(
            lists.any(|it| it.key == from && it.iter().any(|route| route.way.to == to)),
            "no such route",
        )?;
        Ok(Deed::Bind(Binding { from, to, instead }))
    }
}
