//! The ways between a program's places, as its catalog lists them for the layout.

use std::collections::BTreeMap;

use crate::log::catalog::{Connection, DetourReason, Usage};
use crate::model::program::{Move, Program, Routes};

/// The routes out of each place in turn, and then the detours.
pub(super) fn of(program: &Program) -> Vec<Connection> {
    let detour = |from: usize, to: Move, why| Connection { from, to: to.place, usage: Usage::Detour(why) };
    let mut connections = Vec::new();
    for (from, lists) in program.route_lists().enumerate() {
        connections.extend(routed(from, &lists));
        connections.extend(program.unbound_moves(from).map(|to| detour(from, to, DetourReason::Unbound)));
    }
    for (index, step) in program.steps.iter().enumerate() {
        let from = program.place_of(index);
        connections.extend(step.balking.map(|to| detour(from, to, DetourReason::Full)));
        connections.extend(
            step.reneging.as_ref().map(|reneging| detour(from, reneging.leave, DetourReason::Timeout)),
        );
        connections.extend(step.visit_limit.map(|limit| detour(from, limit.instead, DetourReason::GaveUp)));
    }
    connections
}

/// One connection to each place that these routes lead to, with its share in each list.
fn routed(from: usize, lists: &[&Routes]) -> impl Iterator<Item = Connection> + use<> {
    let mut destinations: Vec<(usize, Vec<f64>)> = Vec::new();
    let mut positions = BTreeMap::new();
    for (source, routes) in lists.iter().enumerate() {
        for route in &routes.options {
            let position = *positions.entry(route.to.place).or_insert_with(|| {
                destinations.push((route.to.place, vec![0.0; lists.len()]));
                destinations.len() - 1
            });
            destinations[position].1[source] += route.probability;
        }
    }
    destinations.into_iter().map(move |(to, shares)| Connection { from, to, usage: Usage::Routed(shares) })
}
