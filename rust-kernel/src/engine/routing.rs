//! Choosing an item's way on in the process language, and taking it.

use super::Run;
use super::evaluation::Site;
use super::mode::Mode;
use super::random::{Streams, Uniform};
use super::state::Slot;
use crate::log::sink::Sink;
use crate::model::program::{Move, Route, Routes};

impl<'a, S: Sink, M: Mode> Run<'a, S, M> {
    /// Sends an item on from its source, or from the step that it has finished at, unless it is blocked
    /// there.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn take_route(&mut self, routes: &'a Routes, slot: Slot, finished_at: Option<usize>) {
        let wanted = match &routes.direct {
            Some(only) => Some(only),
            None => self.choose_move(routes, slot, finished_at),
        };
        let Some(wanted) = wanted else { return };
        if self.has_limits || !self.unbound_routes.is_empty() {
            return self.take_route_that_may_be_closed(routes.origin, *wanted, slot, finished_at);
        }
        self.go_on(routes.origin, wanted, slot, finished_at);
    }

    #[inline(never)]
    fn take_route_that_may_be_closed(
        &mut self,
        origin: usize,
        wanted: Move,
        slot: Slot,
        finished_at: Option<usize>,
    ) {
        let (onward, has_room) = self.divert(self.unless_unbound(origin, wanted), slot, finished_at);
        match finished_at {
            Some(step) if !has_room => self.block(step, slot, onward),
            _ => self.go_on(origin, &onward, slot, finished_at),
        }
    }

    #[cfg_attr(feature = "tools", inline(always))]
    fn go_on(&mut self, origin: usize, onward: &Move, slot: Slot, finished_at: Option<usize>) {
        if let Some(step) = finished_at {
            self.leave_server(step, slot);
        }
        self.make_move(onward, slot, finished_at.is_none().then_some(origin), true);
    }

    /// The move that an item's route gives it. If that is a fork, it is taken now and there is none.
    fn choose_move(
        &mut self,
        routes: &'a Routes,
        slot: Slot,
        finished_at: Option<usize>,
    ) -> Option<&'a Move> {
        self.extended.leaving = finished_at.map(|_| slot);
        let route = self.choose_route(routes, slot, finished_at.map_or(0, |step| self.visits(slot, step)));
        let wanted = route.shortest.iter().min_by_key(|to| self.items_at(to.place)).unwrap_or(&route.to);
        self.extended.leaving = None;
        let Some(fork) = &route.fork else { return Some(wanted) };
        finished_at.into_iter().for_each(|step| self.leave_server(step, slot));
        self.fork(fork, slot, routes.origin);
        None
    }

    fn choose_route(&mut self, routes: &'a Routes, slot: Slot, visit: u32) -> &'a Route {
        let site = Site { slot: Some(slot), place: routes.origin, key: "when" };
        for route in &routes.conditional {
            if route.when.as_ref().is_some_and(|when| self.evaluate(when, site) != 0.0) {
                return route;
            }
        }
        let Some((last, others)) = routes.options.split_last() else {
            self.fault(site, "is true on no route");
            return &routes.conditional[0];
        };
        if others.is_empty() && last.share.is_none() {
            return last;
        }
        let draw =
            self.streams.stream(routes.stream_key, self.items[slot as usize].stream_key, visit).uniform();
        if routes.has_varying_shares() {
            return self.choose_by_varying_shares(&routes.options, draw, Site { key: "p", ..site });
        }
        others.iter().find(|route| route.cumulative > draw).unwrap_or(last)
    }

    fn choose_by_varying_shares(&mut self, options: &'a [Route], draw: f64, site: Site) -> &'a Route {
        let (mut chosen, mut total) = (None, 0.0);
        for route in options {
            let share =
                route.share.as_ref().map_or(f64::max(0.0, 1.0 - total), |share| self.evaluate(share, site));
            if !(0.0..=1.0).contains(&share) {
                self.fault(site, "is outside 0 to 1");
            }
            total += share;
            chosen = chosen.or((total > draw).then_some(route));
        }
        if (total - 1.0).abs() > 1e-9 {
            self.fault(site, "does not total 1");
        }
        chosen.unwrap_or(&options[options.len() - 1])
    }

    /// How many items wait or are in service at a station.
    fn items_at(&self, place: usize) -> u64 {
        let step = place - self.sources.len();
        self.step_states[step].waiting + self.items_in_service(step)
    }

    /// Logs a move and completes it: the item joins a queue, comes to a join or leaves.
    pub(super) fn move_on(&mut self, made: Move, slot: Slot, source: Option<usize>) {
        self.make_move(&made, slot, source, false);
    }

    /// With `grants_next`, nothing else will happen before units are next granted.
    #[cfg_attr(feature = "tools", inline(always))]
    fn make_move(&mut self, made: &Move, slot: Slot, source: Option<usize>, grants_next: bool) {
        let Some(event) = made.event else { return };
        if let Some(step) = made.step {
            return self.join_queue(step, slot, event, source, grants_next);
        }
        if let Some(join) = self.program.step_index(made.place) {
            self.log_move(event, slot, source, None);
            return self.gather(join, slot);
        }
        self.free_everything(slot);
        self.log_move(event, slot, source, None);
        self.end_token(slot, !self.program.ends_in_loss[event]);
    }
}
