//! Reneging: an item that has waited for as long as its patience leaves the queue.

use super::mode::Mode;
use super::state::Ticket;
use super::{Due, Run};
use crate::log::sink::Sink;

impl<S: Sink, M: Mode> Run<'_, S, M> {
    /// Draws the patience of an item that has just joined a queue, if it has any.
    #[inline(always)]
    pub(super) fn schedule_reneging(&mut self, index: usize, ticket: Ticket) {
        let step = &self.steps[index];
        if let Some(reneging) = &step.reneging {
            let patience =
                self.draw(&reneging.patience, step.patience_key, ticket.slot, step.place, "patience");
            self.schedule(self.now + patience, Due::Reneging, index, ticket);
        }
    }

    #[cold]
    pub(super) fn renege(&mut self, step: usize, ticket: Ticket) {
        let Some(reneging) = &self.steps[step].reneging else { return };
        if !self.leave_queue(step, ticket) {
            return;
        }
        if M::EXTENDED {
            self.withdraw(step, ticket.slot);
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
