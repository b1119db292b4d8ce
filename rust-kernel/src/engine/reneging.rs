//! Reneging: an item that has waited for as long as its patience leaves the queue.

use super::random::Streams;
use super::state::Ticket;
use super::{Due, Run};
use crate::log::sink::Sink;

impl<S: Sink, R: Streams, const FULL: bool> Run<'_, S, R, FULL> {
    /// Draws the patience of an item that has just joined a queue, if it has any.
    #[inline(always)]
    pub(super) fn schedule_reneging(&mut self, index: usize, ticket: Ticket) {
        let step = &self.steps[index];
        if let Some(reneging) = &step.reneging {
            let (item_key, visit) =
                (self.items[ticket.slot as usize].stream_key, self.visits(ticket.slot, index));
            let patience = reneging.patience.sample(self.streams.stream(step.patience_key, item_key, visit));
            self.schedule(self.now + patience, Due::Reneging, index, ticket);
        }
    }

    #[cold]
    pub(super) fn renege(&mut self, step: usize, ticket: Ticket) {
        let Some(reneging) = &self.steps[step].reneging else { return };
        if !self.leave_queue(step, ticket) {
            return;
        }
        // Where nobody is being served, nothing else would ever drop the tickets that are no longer valid.
        for queue in &mut self.step_states[step].queues {
            while queue
                .front()
                .is_some_and(|first| self.items[first.slot as usize].ticket_number != first.number)
            {
                queue.pop_front();
            }
        }
        let (onward, _) = self.divert(reneging.leave, ticket.slot, None);
        self.send(onward, ticket.slot, None);
        self.note_room(step);
    }
}
