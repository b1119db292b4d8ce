//! Shifts, and any other change in a resource's units.

use super::mode::Mode;
use super::state::Ticket;
use super::{Due, Run};
use crate::log::sink::Sink;
use crate::model::program::{Shift, Shifts};

impl<'a, S: Sink, M: Mode> Run<'a, S, M> {
    fn next_shift(&self, resource: usize) -> Option<(Shift, &'a Shifts)> {
        let shifts = self.program.resources[resource].shifts.as_ref()?;
        Some((shifts.nth(self.resource_states[resource].shifts_begun)?, shifts))
    }

    pub(super) fn schedule_shift(&mut self, resource: usize) {
        if let Some((shift, _)) = self.next_shift(resource) {
            self.schedule(shift.start.max(self.now), Due::Shift, resource, Ticket::default());
        }
    }

    #[cold]
    pub(super) fn begin_shift(&mut self, resource: usize) {
        let Some((shift, shifts)) = self.next_shift(resource) else { return };
        self.resource_states[resource].shifts_begun += 1;
        self.schedule_shift(resource);
        self.plan_units(resource, shifts.capacity_event, shift.units);
    }

    /// Gives a resource these units now or, if it is down, when it is restored.
    pub(super) fn plan_units(&mut self, resource: usize, capacity_event: usize, units: u64) {
        self.resource_states[resource].planned_units = units;
        if self.resource_states[resource].is_down {
            return;
        }
        self.set_units(resource, capacity_event, units);
        if M::EXTENDED {
            self.pause_work_off_shift(resource);
            return self.offer_units(resource);
        }
        for &step in &self.program.resources[resource].steps {
            self.start_waiting_not_inlined(step);
            self.note_room(step);
        }
    }

    pub(super) fn set_units(&mut self, resource: usize, capacity_event: usize, units: u64) {
        let state = &mut self.resource_states[resource];
        state.free += units as i64 - state.units;
        state.units = units as i64;
        self.emitted += 1;
        self.sink.capacity(self.now_in_ticks, capacity_event, units);
        if M::EXTENDED {
            self.recount_units(resource);
        }
    }
}
