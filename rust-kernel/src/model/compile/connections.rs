//! The ways between a program's places, as its catalog lists them for the layout.

use std::collections::BTreeMap;

use crate::log::catalog::{Connection, DetourReason, Usage};
use crate::model::program::{Move, Program, Routes};

/// The routes out of each place in turn, and then the detours.
pub(super) fn of(program: &Program) -> Vec<Connection> {
    let detour = |from: usize, to: Move, why| Connection { from, to: to.place, usage: Usage::Detour(why) };
    let mut connections = Vec::new();
    for from in 0..program.sources.len() + program.stations().len() {
        connections.extend(routed(from, &program.routes_from(from)));
        connections.extend(program.unbound_moves(from).map(|to| detour(from, to, DetourReason::Unbound)));
    }
    for step in program.stations() {
        let from = step.place;
        connections.extend(step.balking.map(|to| detour(from, to, DetourReason::Full)));
        connections.extend(
            step.reneging.as_ref().map(|reneging| detour(from, reneging.leave, DetourReason::Timeout)),
        );
        connections.extend(step.on_crash.map(|to| detour(from, to, DetourReason::Interrupted)));
        connections.extend(step.visit_limit.map(|limit| detour(from, limit.instead, DetourReason::GaveUp)));
    }
    connections
}

/// A connection to each place that these routes lead to by chance, with its share in each list, and then the
/// rest.
fn routed(from: usize, lists: &[&Routes]) -> Vec<Connection> {
    let (mut by_chance, mut others): (Vec<(usize, Vec<f64>)>, _) = (Vec::new(), Vec::new());
    let mut positions = BTreeMap::new();
    for (list, routes) in lists.iter().enumerate() {
        for route in routes.all() {
            let by = |usage: fn() -> Usage| move |to: Move| Connection { from, to: to.place, usage: usage() };
            others.extend(route.copies_moves().map(by(|| Usage::Copied)));
            others.extend(route.shortest.iter().copied().map(by(|| Usage::Shortest)));
            if route.fork.is_some() || !route.shortest.is_empty() {
                continue;
            }
            if route.when.is_some() || routes.has_varying_shares() {
                others.push(by(|| Usage::Conditional)(route.to));
                continue;
            }
            let position = *positions.entry(route.to.place).or_insert_with(|| {
                by_chance.push((route.to.place, vec![0.0; lists.len()]));
                by_chance.len() - 1
            });
            by_chance[position].1[list] += route.probability;
        }
    }
    let by_chance =
        by_chance.into_iter().map(|(to, shares)| Connection { from, to, usage: Usage::Routed(shares) });
    by_chance.chain(others).collect()
}
