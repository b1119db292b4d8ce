//! Arrivals, queues, service and routing in a model of schema 1, where each station has its own servers.

use super::mode::Mode;
use super::random::{Streams, fold};
use super::state::{Item, NO_STEP, ResourceState, Slot, Ticket};
use super::{Due, Run};
use crate::log::sink::{Event, Sink};
use crate::model::program::{Move, Routes};
use crate::stats::tally::ItemHistory;

impl<S: Sink, M: Mode> Run<'_, S, M> {
    #[inline(always)]
    pub(super) fn schedule_arrival(&mut self, index: usize) {
        let time = self.next_arrival_time(index, self.source_states[index].made + 1);
        self.schedule(time, Due::Arrival, index, Ticket::default());
    }

    #[inline(always)]
    pub(super) fn arrive(&mut self, source: usize) {
        self.source_states[source].made += 1;
        let (first_move, slot) = self.admit(source, self.source_states[source].made);
        self.announce(first_move, slot, Some(source));
        self.schedule_arrival(source);
        self.enter(first_move, slot);
    }

    /// Makes a source's `number`th item, and chooses its first move.
    #[inline(always)]
    pub(super) fn admit(&mut self, source: usize, number: u64) -> (Move, Slot) {
        let slot = self.new_item(source, number);
        let wanted = self.choose(&self.sources[source].routes, slot, 0);
        (self.divert(wanted, slot, None).0, slot)
    }

    #[inline(always)]
    fn new_item(&mut self, source: usize, number: u64) -> Slot {
        self.arrived += 1;
        self.add_item(Item {
            id: self.arrived,
            stream_key: if M::Streams::KEYED { fold(self.sources[source].stream_key, number) } else { 0 },
            number,
            item_type: source as u32,
            ticket_number: 0,
            served_at: NO_STEP,
            start_order: 0,
            history: ItemHistory::new(self.program.events.len(), source, self.now_in_ticks),
        })
    }

    #[inline(always)]
    fn choose(&mut self, routes: &Routes, slot: Slot, visit: u32) -> Move {
        let drawn = match routes.direct {
            Some(only) => only,
            None => routes.choose(self.streams.stream(
                routes.stream_key,
                self.items[slot as usize].stream_key,
                visit,
            )),
        };
        self.unless_unbound(routes.origin, drawn)
    }

    #[inline(always)]
    pub(super) fn end_service(&mut self, index: usize, slot: Slot) {
        let routes = &self.steps[index].work[self.items[slot as usize].item_type as usize].routes;
        let wanted = self.choose(routes, slot, self.visits(slot, index));
        match self.divert(wanted, slot, Some(index)) {
            (onward, true) => self.leave_service(index, slot, onward),
            (onward, false) => self.block(index, slot, onward),
        }
    }

    #[inline(always)]
    pub(super) fn leave_service(&mut self, step: usize, slot: Slot, onward: Move) {
        self.resource_of(step).free += 1;
        if M::FULL {
            self.items[slot as usize].served_at = NO_STEP;
        }
        self.announce(onward, slot, None);
        self.enter(onward, slot);
        self.start_waiting(step);
        self.note_room(step);
    }

    #[inline(always)]
    pub(super) fn resource_of(&mut self, step: usize) -> &mut ResourceState {
        // In schema 1, each step has the resource with its own index.
        &mut self.resource_states[if M::EXTENDED { self.steps[step].resource } else { step }]
    }

    #[inline(always)]
    pub(super) fn announce(&mut self, made: Move, slot: Slot, source: Option<usize>) {
        if let Some(event_type) = made.event {
            self.emit(event_type, slot, source);
        }
    }

    /// Completes a move: the item leaves the system, starts its service or joins the queue.
    #[inline(always)]
    pub(super) fn enter(&mut self, made: Move, slot: Slot) {
        let Some(index) = made.step else { return self.vacant_slots.push(slot) };
        if self.counts_visits() {
            self.visits[slot as usize * self.steps.len() + index] += 1;
        }
        let has_free_unit = self.resource_of(index).free > 0;
        let state = &mut self.step_states[index];
        if has_free_unit && state.waiting == 0 {
            return self.serve(index, slot);
        }
        let Item { item_type: source, ticket_number, .. } = self.items[slot as usize];
        let ticket = Ticket { slot, number: ticket_number };
        let queue = if M::FULL { self.first_queue + self.sources[source as usize].rank } else { 0 };
        state.waiting += 1;
        state.queues[queue].push_back(ticket);
        if M::FULL {
            self.schedule_reneging(index, ticket);
        }
        // Only an item that comes back to the step that it has just left finds a unit free behind others.
        if has_free_unit {
            self.start_waiting_not_inlined(index);
        }
    }

    /// Serves items from the head of a step's queue for as long as its resource has units free.
    #[inline(always)]
    pub(super) fn start_waiting(&mut self, step: usize) {
        while self.step_states[step].waiting > 0 && self.resource_of(step).free > 0 {
            let state = &mut self.step_states[step];
            let Some(ticket) = (if M::FULL { state.pop() } else { state.queues[0].pop_front() }) else {
                break;
            };
            if self.leave_queue(step, ticket) {
                self.serve(step, ticket.slot);
            }
            // Without shifts or actions, units come free one at a time.
            if !M::FULL {
                break;
            }
        }
    }

    /// Rare cases share this copy, which keeps the main loop small.
    #[inline(never)]
    pub(super) fn start_waiting_not_inlined(&mut self, step: usize) {
        self.start_waiting(step);
    }

    /// Announces a move and completes it. Rare cases share this copy too.
    #[inline(never)]
    pub(super) fn send(&mut self, made: Move, slot: Slot, source: Option<usize>) {
        if M::EXTENDED {
            return self.move_on(made, slot, source);
        }
        self.announce(made, slot, source);
        self.enter(made, slot);
    }

    /// Returns false, and does nothing, when the ticket is no longer valid.
    #[inline(always)]
    pub(super) fn leave_queue(&mut self, step: usize, ticket: Ticket) -> bool {
        if M::FULL {
            if !self.is_valid(ticket) {
                return false;
            }
            self.items[ticket.slot as usize].ticket_number = ticket.number.wrapping_add(1);
        }
        self.step_states[step].waiting -= 1;
        true
    }

    #[inline(always)]
    fn serve(&mut self, index: usize, slot: Slot) {
        self.resource_of(index).free -= 1;
        let step = &self.steps[index];
        if M::FULL {
            let item = &mut self.items[slot as usize];
            (item.served_at, item.start_order) = (index as u16, self.emitted);
        }
        self.emit(step.start_event, slot, None);
        let Item { item_type, ticket_number, .. } = self.items[slot as usize];
        let time = self.draw_service(&step.work[item_type as usize].service, index, slot);
        self.schedule(self.now + time, Due::ServiceEnd, index, Ticket { slot, number: ticket_number });
    }

    #[inline(always)]
    pub(super) fn emit(&mut self, event_type: usize, slot: Slot, source: Option<usize>) {
        let item = &mut self.items[slot as usize];
        self.emitted += 1;
        self.sink.record(Event { t: self.now_in_ticks, id: item.id, event_type, source }, &mut item.history);
    }
}
