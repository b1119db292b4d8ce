//! What a run does when it is acted upon.

use std::cmp::Reverse;

use super::Run;
use super::mode::Mode;
use super::state::{NO_STEP, Slot, Ticket, UnboundRoute};
use crate::log::sink::Sink;
use crate::model::program::Change;

/// Published items are numbered from here for keyed streams, so that a source's own keep their random
/// numbers.
const FIRST_PUBLISHED: u64 = 1 << 40;

impl<'a, S: Sink, M: Mode> Run<'a, S, M> {
    #[cold]
    pub(super) fn apply(&mut self, change: &'a Change) {
        match *change {
            Change::SetParam { ref sources, ref steps } => {
                (self.sources, self.steps) = (sources, steps);
                self.forget_draws();
            }
            Change::Publish { source, count } => (0..count).for_each(|_| self.publish(source)),
            Change::Reroute { origin, destination, instead } => {
                self.unbound_routes
                    .retain(|route| (route.origin, route.destination) != (origin, destination));
                self.unbound_routes.extend(instead.map(|instead| UnboundRoute {
                    origin,
                    destination,
                    instead,
                }));
            }
            Change::SetUnits { resource, capacity_event, units } => {
                self.plan_units(resource, capacity_event, units)
            }
            Change::Crash { resource, capacity_event } => {
                if !std::mem::replace(&mut self.resource_states[resource].is_down, true) {
                    self.set_units(resource, capacity_event, 0);
                    if M::EXTENDED {
                        self.take_all_units(resource);
                        return self.evacuate(resource);
                    }
                    self.program.resources[resource].steps.iter().for_each(|&step| self.interrupt(step));
                }
            }
            Change::Restore { resource, capacity_event } => {
                if std::mem::replace(&mut self.resource_states[resource].is_down, false) {
                    self.plan_units(resource, capacity_event, self.resource_states[resource].planned_units);
                }
            }
        }
    }

    /// Sends on all that are in line at a station which has crashed, if it says where to.
    fn evacuate(&mut self, resource: usize) {
        let station = self.program.stations().get(resource);
        let Some(wanted) = station.and_then(|step| step.on_crash) else { return };
        for _ in 0..self.step_states[resource].waiting {
            let Some(slot) = self.head(resource) else { break };
            let ticket = self.void_ticket(slot);
            self.leave_queue(resource, ticket);
            self.withdraw(resource, slot);
            let (onward, _) = self.divert(wanted, slot, None);
            self.send(onward, slot, None);
        }
    }

    fn publish(&mut self, source: usize) {
        self.source_states[source].published += 1;
        let number = FIRST_PUBLISHED + self.source_states[source].published;
        if M::EXTENDED {
            return self.make_item(source, number);
        }
        let (first_move, slot) = self.admit(source, number);
        self.send(first_move, slot, Some(source));
    }

    /// Sends back all that a step has in service. Each goes to the head of the queue, so the latest goes
    /// first.
    fn interrupt(&mut self, step: usize) {
        let Some(interrupted_event) = self.steps[step].interrupted_event else { return };
        let mut slots: Vec<usize> =
            (0..self.items.len()).filter(|&slot| usize::from(self.items[slot].served_at) == step).collect();
        slots.sort_by_key(|&slot| Reverse(self.items[slot].start_order));
        for slot in slots {
            let item = &mut self.items[slot];
            (item.served_at, item.ticket_number) = (NO_STEP, item.ticket_number.wrapping_add(1));
            let state = &mut self.step_states[step];
            state.queues[0].push_front(Ticket { slot: slot as Slot, number: item.ticket_number });
            state.waiting += 1;
            self.resource_of(step).free += 1;
            self.emit(interrupted_event, slot as Slot, None);
        }
        for ahead in 0..self.steps.len() {
            self.step_states[ahead].blocked.retain(|blocked| blocked.upstream != step);
            self.note_room(ahead);
        }
    }
}
