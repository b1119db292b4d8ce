//! The queues of the process language, in which an item's turn depends on its priority and its order.

use super::evaluation::{Site, to_six_decimals};
use super::line::Line;
use super::mode::Mode;
use super::state::{Slot, Ticket};
use super::tokens::{Entry, Phase};
use super::{Due, Run};
use crate::log::sink::Sink;

/// A job's place in line. The least goes first.
#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
pub(super) struct Turn {
    pub(super) priority: i64,
    /// Its `order`, as a whole number that sorts in the same way.
    pub(super) order: i64,
    /// When it joined. Jobs that go back count down from 0, so that the latest is first.
    pub(super) joined: i64,
}

#[derive(Default)]
pub(super) struct Queue {
    /// Each job with its stamp. An entry whose job now has another stamp is void.
    line: Line<(Turn, i64, Slot)>,
    /// How many items are in line for their first start, and how many of those will wait no longer for a
    /// batch.
    pub(super) fresh: u64,
    pub(super) overdue: u64,
    /// How many items are on its servers, at work or not.
    pub(super) in_service: u64,
    /// When its condition is next to be looked at.
    pub(super) look_at: Option<f64>,
}

fn sortable(order: f64) -> i64 {
    let bits = (order + 0.0).to_bits() as i64;
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

impl<S: Sink, M: Mode> Run<'_, S, M> {
    /// The turn that an item would have if it joined a queue now, and its `order` if there is one.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn turn_at(&mut self, index: usize, slot: Slot) -> (Turn, Option<f64>) {
        let step = &self.steps[index];
        let site = Site { slot: Some(slot), place: step.place, key: "order" };
        let order = step.order.as_ref().map(|order| to_six_decimals(self.evaluate(order, site)));
        let priority = step.work[self.items[slot as usize].item_type as usize].priority;
        (Turn { priority, order: order.map_or(0, sortable), joined: self.extended.next_serial() }, order)
    }

    /// Logs that an item has come to a step, and puts it in the queue.
    ///
    /// With `grants_next`, nothing else will happen before units are next granted.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn join_queue(
        &mut self,
        index: usize,
        slot: Slot,
        event: usize,
        source: Option<usize>,
        grants_next: bool,
    ) {
        let step = &self.steps[index];
        if !step.work[self.items[slot as usize].item_type as usize].is_given {
            self.fault(
                Site { slot: Some(slot), place: step.place, key: "service" },
                "or `next` is not given",
            );
        }
        let (turn, order) = self.turn_at(index, slot);
        self.log_move(event, slot, source, order);
        self.visits[slot as usize * self.steps.len() + index] += 1;
        let token = self.token_mut(slot);
        (token.step, token.priority) = (index, turn.priority);
        if !(grants_next && self.start_unopposed(index, slot)) {
            self.wait_for_first_start(index, slot, turn);
        }
    }

    fn wait_for_first_start(&mut self, index: usize, slot: Slot, turn: Turn) {
        let step = &self.steps[index];
        self.wait(index, slot, turn, Entry::Fresh);
        let ticket = Ticket { slot, number: self.items[slot as usize].ticket_number };
        // It was let in beyond the limit only because someone can start at once.
        if step.queue_limit.is_some_and(|limit| self.step_states[index].waiting > limit) {
            self.start_at_once(index);
        }
        if self.is_valid(ticket) {
            self.schedule_reneging(index, ticket);
            if let Some(max_wait) = step.batch.and_then(|batch| batch.max_wait) {
                self.schedule(self.now + max_wait, Due::Overdue, index, ticket);
            }
        }
    }

    /// Makes a job wait at a step.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn wait(&mut self, step: usize, job: Slot, turn: Turn, entry: Entry) {
        self.step_states[step].waiting += self.size_of(job) as u64;
        self.extended.may_await_condition |= self.steps[step].wait_until.is_some();
        let token = self.token_mut(job);
        (token.step, token.phase, token.turn, token.entry, token.is_overdue) =
            (step, Phase::Waiting, turn, entry, false);
        if !self.is_held_up(job) {
            self.step_into_line(job);
        }
    }

    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn step_into_line(&mut self, job: Slot) {
        let stamp = self.extended.next_serial();
        self.token_mut(job).queue_stamp = stamp;
        let token = &self.extended.tokens[job as usize];
        let (step, queue) = (token.step, &mut self.extended.queues[token.step]);
        // Joining behind another changes nothing, unless it fills a batch.
        let is_behind = queue.line.first().is_some_and(|&(turn, stamp, first)| {
            turn < token.turn && self.extended.tokens[first as usize].queue_stamp == stamp
        });
        queue.line.push((token.turn, stamp, job));
        queue.fresh += u64::from(token.entry == Entry::Fresh);
        queue.overdue += u64::from(token.is_overdue);
        if !is_behind || self.steps[step].batch.is_some() {
            self.try_later(step);
        }
    }

    /// Takes a job out of its line, if it is in it. It still counts as waiting.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn step_out_of_line(&mut self, job: Slot) {
        let token = &mut self.extended.tokens[job as usize];
        if std::mem::take(&mut token.queue_stamp) != 0 {
            let queue = &mut self.extended.queues[token.step];
            queue.fresh -= u64::from(token.entry == Entry::Fresh);
            queue.overdue -= u64::from(token.is_overdue);
        }
    }

    /// The job that is first in a step's line.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn head(&mut self, step: usize) -> Option<Slot> {
        let line = &mut self.extended.queues[step].line;
        loop {
            let (_, stamp, job) = *line.first()?;
            if self.extended.tokens[job as usize].queue_stamp == stamp {
                return Some(job);
            }
            line.remove_first();
        }
    }

    /// Takes the job that `head` has just given out of its queue, which ends its patience.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn take_head(&mut self, step: usize, job: Slot) {
        self.extended.queues[step].line.remove_first();
        self.step_out_of_line(job);
        self.step_states[step].waiting -= self.size_of(job) as u64;
        self.void_ticket(job);
        self.token_mut(job).phase = Phase::Starting;
    }

    /// Cancels all that a job has on the calendar, and returns its new ticket.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn void_ticket(&mut self, slot: Slot) -> Ticket {
        let number = &mut self.items[slot as usize].ticket_number;
        *number = number.wrapping_add(1);
        Ticket { slot, number: *number }
    }

    /// An item has left the queue unserved, and the one behind it may be able to start.
    pub(super) fn withdraw(&mut self, step: usize, slot: Slot) {
        self.step_out_of_line(slot);
        self.token_mut(slot).phase = Phase::Elsewhere;
        let (line, tokens) = (&mut self.extended.queues[step].line, &self.extended.tokens);
        // Void entries that never come to the head would otherwise pile up.
        if line.len() as u64 > 2 * self.step_states[step].waiting + 64 {
            line.retain(|&(_, stamp, job)| tokens[job as usize].queue_stamp == stamp);
        }
        self.try_later(step);
    }

    pub(super) fn become_overdue(&mut self, step: usize, slot: Slot) {
        let token = self.token_mut(slot);
        token.is_overdue = true;
        self.extended.queues[step].overdue += u64::from(token.queue_stamp != 0);
        self.try_later(step);
    }
}
