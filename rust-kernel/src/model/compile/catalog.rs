//! The catalog of a compiled model.

use super::{Compiler, connections};
use crate::log::catalog::Catalog;
use crate::model::program::Program;
use crate::stats::deadlock;

impl Compiler {
    pub(super) fn into_catalog(mut self, program: &Program) -> Catalog {
        for (resource, most) in program.resources.iter().zip(program.most_units()) {
            let place = &mut self.places[resource.place];
            (place.servers, place.most) = (resource.units, most.unwrap_or(0) as f64);
        }
        for step in program.stations() {
            let priorities: Vec<f64> = step.work.iter().map(|work| work.priority as f64).collect();
            let usual =
                self.item_types.iter().map(|item_type| self.places[item_type.source].priority.trunc());
            let has_own_priorities = !usual.eq(priorities.iter().copied());
            let place = &mut self.places[step.place];
            place.priorities = if has_own_priorities { priorities } else { Vec::new() };
            place.queue_limit = step.queue_limit;
            place.batch_size = step.batch.map(|batch| batch.size);
            for claim in step.claims().filter(|claim| claim.resource != step.resource) {
                let needed = program.resources[claim.resource].place;
                if !place.needs.contains(&needed) {
                    place.needs.push(needed);
                }
                if claim.seized > 0 && !place.seizes.contains(&needed) {
                    place.seizes.push(needed);
                }
            }
        }
        Catalog {
            time_unit: program.time_unit,
            horizon: program.horizon,
            is_recorded: false,
            can_deadlock: deadlock::is_possible(program),
            connections: connections::of(program),
            places: self.places,
            classes: self.classes,
            item_types: self.item_types,
            events: self.events,
        }
    }
}
