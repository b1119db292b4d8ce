//! Limits on who may join a queue: an item balks, is sent elsewhere, or is blocked upstream.

use super::Run;
use super::mode::Mode;
use super::state::{BlockedItem, NO_STEP, Slot};
use crate::log::sink::Sink;
use crate::model::program::Move;

impl<S: Sink, M: Mode> Run<'_, S, M> {
    /// Follows visit limits and balking to the move that an item really makes, and says whether it has room.
    ///
    /// `leaving` is the step at which the item is about to free a unit.
    #[inline(always)]
    pub(super) fn divert(&mut self, mut wanted: Move, slot: Slot, leaving: Option<usize>) -> (Move, bool) {
        while M::FULL
            && self.has_limits
            && let Some(index) = wanted.step
        {
            let step = &self.steps[index];
            wanted = match (&step.visit_limit, step.balking) {
                (Some(limit), _) if self.visits(slot, index) >= limit.visits => limit.instead,
                _ if self.has_room(index, slot, leaving) => break,
                (_, Some(balking)) => balking,
                (_, None) => return (wanted, false),
            };
        }
        (wanted, true)
    }

    pub(super) fn has_room(&mut self, index: usize, slot: Slot, leaving: Option<usize>) -> bool {
        if M::EXTENDED {
            return self.can_wait_or_start(index, slot, leaving.is_some());
        }
        let step = &self.steps[index];
        step.queue_limit.is_none_or(|limit| {
            let frees_a_unit = leaving.is_some_and(|leaving| self.steps[leaving].resource == step.resource);
            let free = self.resource_states[step.resource].free + i64::from(frees_a_unit);
            self.step_states[index].waiting < limit + free.max(0) as u64
        })
    }

    /// Leaves a finished item where it is, to wait for room ahead.
    #[inline(always)]
    pub(super) fn block(&mut self, upstream: usize, slot: Slot, onward: Move) {
        if let (Some(event), Some(full)) = (self.steps[upstream].blocked_event, onward.step) {
            if M::EXTENDED {
                self.log(event, slot);
            } else {
                self.emit(event, slot, None);
            }
            self.step_states[full].blocked.push_back(BlockedItem { slot, upstream, onward });
        }
    }

    /// Remembers to look for room at a step once the present event is over.
    #[inline(always)]
    pub(super) fn note_room(&mut self, step: usize) {
        if M::FULL && !M::EXTENDED && self.has_limits && !self.step_states[step].blocked.is_empty() {
            self.may_have_room.push_back(step);
        }
    }

    /// Each item that is let in frees a unit upstream, which may make room there in turn.
    #[cold]
    pub(super) fn admit_blocked(&mut self) {
        while let Some(step) = self.may_have_room.pop_front() {
            while let Some(&BlockedItem { slot, upstream, onward }) = self.step_states[step].blocked.front()
                && self.has_room(step, slot, Some(upstream))
            {
                self.step_states[step].blocked.pop_front();
                self.resource_of(upstream).free += 1;
                self.items[slot as usize].served_at = NO_STEP;
                self.send(onward, slot, None);
                self.start_waiting_not_inlined(upstream);
                self.note_room(upstream);
            }
        }
    }
}
