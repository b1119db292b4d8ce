//! Compiling routes.

use super::Compiler;
use super::scope::Subject;
use crate::engine::random::purpose;
use crate::error::{Kind, require};
use crate::log::catalog::{Effect, EventType, MOST_PLACES, PlaceKind};
use crate::model::header::Header;
use crate::model::program::{Branch, Fork, Move, Route, Routes};
use crate::model::written::{WrittenModel, WrittenRoute};
use crate::{Error, Result};

/// The most places in one `fork` or `shortest`.
const MOST_BRANCHES: usize = 100;

impl Compiler {
    pub(super) fn routes(
        &mut self,
        origin: usize,
        written: &[WrittenRoute],
        subject: Subject,
        header: &Header,
    ) -> Result<Routes> {
        require(
            (1..=MOST_PLACES).contains(&written.len()),
            Kind::Limit,
            "a place has no routes, or over 1000",
        )?;
        let routes = written.iter().map(|route| self.route(origin, route, subject, header));
        let (conditional, mut options): (Vec<Route>, Vec<Route>) =
            routes.collect::<Result<Vec<_>>>()?.into_iter().partition(|route| route.when.is_some());
        let all_but_last = &options[..options.len().saturating_sub(1)];
        require(
            all_but_last.iter().all(|route| route.share.is_some()),
            Kind::Missing,
            "only the last route may omit p",
        )?;
        if options.iter().flat_map(|route| &route.share).all(|share| share.constant().is_some()) {
            fix_probabilities(&mut options)?;
        }
        let direct = match &options[..] {
            [only] if conditional.is_empty() && only.is_direct() => Some(only.to),
            _ => None,
        };
        let stream_key = purpose(&self.places[origin].name, "next");
        Ok(Routes { origin, conditional, options, direct, stream_key })
    }

    fn route(
        &mut self,
        origin: usize,
        written: &WrittenRoute,
        subject: Subject,
        header: &Header,
    ) -> Result<Route> {
        let kinds = [written.to.is_some(), !written.shortest.is_empty(), !written.fork.is_empty()];
        let has_one_kind = kinds.into_iter().filter(|&is_written| is_written).count() == 1;
        require(has_one_kind, Kind::Conflict, "a route has one of to, shortest and fork")?;
        require(
            written.p.is_none() || written.when.is_none(),
            Kind::Conflict,
            "a route has both p and when",
        )?;
        require(
            written.to.is_some() || written.event.is_none(),
            Kind::Conflict,
            "only a route with to has an event",
        )?;
        require(
            written.destinations().count() <= MOST_BRANCHES,
            Kind::Limit,
            "a route has over 100 branches",
        )?;
        let moves = written.destinations().map(|to| self.routed_move(origin, to, written.event.as_ref()));
        let moves: Vec<Move> = moves.collect::<Result<_>>()?;
        let leads_to_stations =
            written.shortest.iter().all(|to| self.find(to, &[PlaceKind::Station]).is_some());
        require(leads_to_stations, Kind::BadValue, "shortest chooses among stations")?;
        Ok(Route {
            to: moves[0],
            probability: 0.0,
            cumulative: 0.0,
            share: self.scope(header, subject).expression(&written.p)?,
            when: self.scope(header, subject).expression(&written.when)?,
            fork: (!written.fork.is_empty()).then(|| self.fork(origin, &moves, &header.model)).transpose()?,
            shortest: if written.shortest.is_empty() { Vec::new() } else { moves },
        })
    }

    fn routed_move(&mut self, origin: usize, to: &str, event: Option<&String>) -> Result<Move> {
        let usual = self.is_extended.then(|| format!("{}_to_{to}", self.places[origin].name));
        let made = self.move_to(to, event.or(usual.as_ref()).map(String::as_str), None)?;
        require(
            made.event.is_some() || self.places[made.place].is_unlimited,
            Kind::Missing,
            "a route has no event",
        )?;
        Ok(made)
    }

    fn fork(&mut self, origin: usize, moves: &[Move], model: &WrittenModel) -> Result<Fork> {
        let name = self.places[origin].name.clone();
        let lost = EventType {
            name: format!("{name}_copies_lost"),
            effect: Effect::Finish,
            place: origin,
            detour: None,
            keeps: false,
            is_lost: true,
        };
        Ok(Fork {
            branches: moves
                .iter()
                .map(|&to| Branch { to, joins: self.joins_from(&[to], origin, model) })
                .collect(),
            join_order: self.joins_from(moves, origin, model),
            fork_event: self.own_event(origin, "fork", Effect::Fork)?,
            done_event: self.own_event(origin, "copies_done", Effect::Finish)?,
            lost_event: self.add_event(lost)?,
            stream_key: purpose(&name, "fork"),
        })
    }

    /// The steps with a join that a copy can reach from any of `first`, before it is served at its fork's
    /// `origin` again. Loops apart, each comes before those that it leads to.
    fn joins_from(&mut self, first: &[Move], origin: usize, model: &WrittenModel) -> Vec<usize> {
        let mut pending: Vec<(usize, bool)> = first.iter().map(|made| (made.place, false)).collect();
        let key = (first.iter().map(|made| made.place).collect(), origin);
        if let Some(known) = self.reachable_joins.get(&key) {
            return known.clone();
        }
        let (mut seen, mut joins) = (vec![false; model.station.len()], Vec::new());
        // A depth-first search finishes with a place only after all that it leads to.
        while let Some((place, is_finished)) = pending.pop() {
            let station = place.wrapping_sub(self.source_count);
            if is_finished {
                joins.extend(model.station[station].join.map(|_| station));
            } else if seen.get(station) == Some(&false) {
                seen[station] = true;
                pending.push((place, true));
                let onward = model.station[station].destinations().filter(|_| place != origin);
                pending.extend(onward.filter_map(|name| Some((*self.place_by_name.get(name)?, false))));
            }
        }
        joins.reverse();
        self.reachable_joins.insert(key, joins.clone());
        joins
    }
}

/// Turns shares that read no state into probabilities.
fn fix_probabilities(options: &mut [Route]) -> Result<()> {
    let mut cumulative = 0.0f64;
    for route in options.iter_mut() {
        let probability = route.share.take().map_or((1.0 - cumulative).max(0.0), |share| share.number);
        require((0.0..=1.0).contains(&probability), Kind::BadValue, "a route's p is outside 0 to 1")?;
        cumulative += probability;
        (route.probability, route.cumulative) = (probability, cumulative);
    }
    if options.is_empty() || (cumulative - 1.0).abs() <= 1e-9 {
        return Ok(());
    }
    Err(Error::new(Kind::BadValue, "the routes' p do not total 1"))
}
