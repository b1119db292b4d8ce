//! Who starts next, in the process language. A job gets all that it needs at once, or nothing.
//!
//! An event only notes the steps at which something has changed. Units are granted when it is over, so that
//! an item which has just freed a nurse takes its turn for her behind those who were waiting.

use super::evaluation::{Site, View};
use super::mode::Mode;
use super::state::{BlockedItem, Slot, Ticket};
use super::tokens::Entry;
use super::{Due, Run};
use crate::Result;
use crate::log::sink::Sink;
use crate::model::program::Claim;

/// A condition is looked at again no sooner than this, which is far less than the log can show.
const LEAST_LOOK_AHEAD: f64 = 1e-9;

/// A job's priority and when it joined its queue, which decide its turn among those at other steps.
type Rank = (i64, i64);

impl<'a, S: Sink, M: Mode> Run<'a, S, M> {
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn try_later(&mut self, step: usize) {
        let state = &mut self.step_states[step];
        if state.waiting > 0 && !state.is_to_be_tried {
            state.is_to_be_tried = true;
            self.extended.to_try.push(step);
        }
    }

    /// Notes that a resource may have units for the steps that need it.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn offer_units(&mut self, resource: usize) {
        for &step in &self.program.resources[resource].steps {
            self.try_later(step);
        }
    }

    /// Does all that has become possible at this instant. Fails if a value has made no sense.
    ///
    /// With `is_granted`, nothing has changed since units were last granted.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn settle(&mut self, is_granted: bool) -> Result<()> {
        if !is_granted {
            self.grant();
        }
        if !self.extended.blocking_steps.is_empty() {
            while self.admit_one_blocked() {
                self.grant();
            }
        }
        for position in 0..self.extended.clock_watching_steps.len() {
            self.plan_look(self.extended.clock_watching_steps[position]);
        }
        match self.extended.fault {
            None => Ok(()),
            Some(_) => self.extended.fault.take().map_or(Ok(()), Err),
        }
    }

    /// Starts jobs and gives back units that are owed, by priority and then by turn, while any can be.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn grant(&mut self) {
        while self.is_anyone_hopeful() && (self.serve_only_line() || self.grant_one()) {}
    }

    /// Does what `grant_one` would in its commonest case, which is that only one plain line may move.
    /// Returns false, and does nothing, in any other.
    #[cfg_attr(feature = "tools", inline(always))]
    fn serve_only_line(&mut self) -> bool {
        let state = &self.extended;
        let [index] = state.to_try[..] else { return false };
        let step = &self.steps[index];
        if state.may_await_condition || !state.owed.is_empty() || !step.has_plain_line {
            return false;
        }
        if self.resource_states[step.resource].free > 0
            && let Some(job) = self.head(index)
        {
            if self.token(job).entry != Entry::Fresh {
                return false;
            }
            if let Some(bundle) = self.first_bundle(index, |claim| self.is_free(claim)) {
                self.take_head(index, job);
                self.start_item(index, job, bundle);
                let may_go_on =
                    self.step_states[index].waiting > 0 && self.resource_states[step.resource].free > 0;
                if may_go_on || self.extended.to_try.len() > 1 {
                    return true;
                }
            }
        }
        self.extended.to_try.clear();
        self.step_states[index].is_to_be_tried = false;
        true
    }

    /// Whether the units that a claim takes for one item are free.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn is_free(&self, claim: &Claim) -> bool {
        claim.units(1) as i64 <= self.resource_states[claim.resource].free.max(0)
    }

    /// Whether anyone who waits might now be given units.
    #[cfg_attr(feature = "tools", inline(always))]
    fn is_anyone_hopeful(&self) -> bool {
        let state = &self.extended;
        !state.to_try.is_empty() || state.may_await_condition || !state.owed.is_empty()
    }

    /// Starts an item that has just come to a step, if granting would only do that next. Returns whether it
    /// did.
    ///
    /// This spares most items the queue, and changes no event.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn start_unopposed(&mut self, index: usize, slot: Slot) -> bool {
        let step = &self.steps[index];
        if self.step_states[index].waiting > 0 || !step.can_start_unopposed || self.is_anyone_hopeful() {
            return false;
        }
        let Some(bundle) = self.first_bundle(index, |claim| self.is_free(claim)) else { return false };
        if step.stop_events.is_some() && self.is_held_up(slot) {
            return false;
        }
        // A condition sees the item in the queue.
        self.step_states[index].waiting = 1;
        let is_allowed = self.is_allowed_to_start(index, slot);
        self.step_states[index].waiting = 0;
        if is_allowed {
            self.start_item(index, slot, bundle);
        }
        is_allowed
    }

    fn grant_one(&mut self) -> bool {
        if std::mem::take(&mut self.extended.may_await_condition) {
            for position in 0..self.extended.conditional_steps.len() {
                let step = self.extended.conditional_steps[position];
                self.extended.may_await_condition |= self.step_states[step].waiting > 0;
                self.try_later(step);
            }
        }
        let mut best: Option<(Rank, usize, Slot, &'a [Claim])> = None;
        let mut position = 0;
        while let Some(&step) = self.extended.to_try.get(position) {
            let Some((job, bundle)) =
                self.head(step).and_then(|job| Some((job, self.plan_for_head(step, job)?)))
            else {
                self.step_states[step].is_to_be_tried = false;
                self.extended.to_try.swap_remove(position);
                continue;
            };
            let turn = self.token(job).turn;
            if best.is_none_or(|(first, ..)| (turn.priority, turn.joined) < first) {
                best = Some(((turn.priority, turn.joined), step, job, bundle));
            }
            position += 1;
        }
        if !self.extended.owed.is_empty()
            && self.give_back_owed(best.map_or(i64::MAX, |((priority, _), ..)| priority))
        {
            return true;
        }
        let Some((_, step, job, bundle)) = best else { return false };
        self.start_job(step, job, bundle);
        // Usually that is all, which is quicker to see here than by another round.
        let is_full = || {
            let step = &self.steps[step];
            step.wait_until.is_none()
                && !step.can_displace
                && step.repair.is_none()
                && self.free_units(step.resource) <= 0
        };
        if self.extended.to_try == [step] && (self.step_states[step].waiting == 0 || is_full()) {
            self.extended.to_try.clear();
            self.step_states[step].is_to_be_tried = false;
        }
        true
    }

    /// The units with which the job at the head of a step's line can start now, if it can.
    #[cfg_attr(feature = "tools", inline(always))]
    fn plan_for_head(&mut self, step: usize, job: Slot) -> Option<&'a [Claim]> {
        let priority = self.token(job).priority;
        if self.token(job).entry != Entry::Fresh {
            return self.bundle_for(step, priority, 0);
        }
        let queue = &self.extended.queues[step];
        let items = self.items_to_start(step, queue.fresh, queue.overdue > 0)?;
        self.is_allowed_to_start(step, job).then(|| self.bundle_for(step, priority, items))?
    }

    /// How many of `fresh` waiting items a service would take, unless it must wait for more.
    #[cfg_attr(feature = "tools", inline(always))]
    fn items_to_start(&self, step: usize, fresh: u64, is_overdue: bool) -> Option<u64> {
        let Some(batch) = self.steps[step].batch else { return Some(1) };
        (fresh >= batch.size || is_overdue).then_some(fresh.min(batch.size))
    }

    #[cfg_attr(feature = "tools", inline(always))]
    fn is_allowed_to_start(&mut self, index: usize, slot: Slot) -> bool {
        let step = &self.steps[index];
        let site = Site { slot: Some(slot), place: step.place, key: "wait_until" };
        step.wait_until.as_ref().is_none_or(|condition| self.evaluate(condition, site) != 0.0)
    }

    /// The first bundle that is free or, if none is, that less urgent holders can be made to give up.
    ///
    /// `items` is how many have yet to take what the step seizes.
    #[cfg_attr(feature = "tools", inline(always))]
    fn bundle_for(&self, step: usize, priority: i64, items: u64) -> Option<&'a [Claim]> {
        let free = self.first_bundle(step, |claim| self.lacking(claim, items) <= 0);
        if free.is_some() || !self.steps[step].can_displace {
            return free;
        }
        self.first_bundle(step, |claim| {
            let lacking = self.lacking(claim, items);
            lacking <= 0 || self.can_displace(claim.resource, lacking, step, priority)
        })
    }

    /// The first of a step's bundles all of whose claims can be met.
    ///
    /// Iterators' methods would not be inlined here, which costs a tenth of a run.
    #[cfg_attr(feature = "tools", inline(always))]
    fn first_bundle(&self, step: usize, can_be_met: impl Fn(&Claim) -> bool) -> Option<&'a [Claim]> {
        'bundles: for bundle in &self.steps[step].bundles {
            for claim in bundle {
                if !can_be_met(claim) {
                    continue 'bundles;
                }
            }
            return Some(bundle);
        }
        None
    }

    /// How many more units a claim takes than are free.
    #[cfg_attr(feature = "tools", inline(always))]
    fn lacking(&self, claim: &Claim, items: u64) -> i64 {
        match claim.units(items) {
            0 => 0,
            units => units as i64 - self.free_units(claim.resource),
        }
    }

    /// Whether a step has a place for one more to wait, or someone there could start as this item came.
    pub(super) fn can_wait_or_start(&mut self, index: usize, slot: Slot, is_leaving: bool) -> bool {
        let step = &self.steps[index];
        if step.queue_limit.is_none_or(|limit| self.step_states[index].waiting < limit) {
            return true;
        }
        (self.extended.entering, self.extended.leaving) = (Some(slot), is_leaving.then_some(slot));
        let (turn, _) = self.turn_at(index, slot);
        let is_in_line = !self.is_held_up_by_kept_units(slot);
        let ahead = self.head(index).filter(|&head| !is_in_line || self.token(head).turn < turn);
        let queue = &self.extended.queues[index];
        let is_overdue = queue.overdue > 0 || step.batch.is_some_and(|batch| batch.max_wait == Some(0.0));
        let items = self.items_to_start(index, queue.fresh + u64::from(is_in_line), is_overdue);
        let priority = ahead.map_or(turn.priority, |head| self.token(head).priority);
        let can_start = match (ahead, items) {
            (Some(head), _) if self.token(head).entry != Entry::Fresh => {
                self.bundle_for(index, priority, 0).is_some()
            }
            (_, Some(items)) if ahead.is_some() || is_in_line => {
                self.is_allowed_to_start(index, ahead.unwrap_or(slot))
                    && self.bundle_for(index, priority, items).is_some()
            }
            _ => false,
        };
        (self.extended.entering, self.extended.leaving) = (None, None);
        can_start
    }

    /// Starts the job that `can_wait_or_start` has just found able to, ahead of other steps' turns.
    pub(super) fn start_at_once(&mut self, step: usize) {
        let Some(job) = self.head(step) else { return };
        let items = self.items_to_start(step, self.extended.queues[step].fresh, true).unwrap_or(1);
        let token = self.token(job);
        if let Some(bundle) =
            self.bundle_for(step, token.priority, if token.entry == Entry::Fresh { items } else { 0 })
        {
            self.start_job(step, job, bundle);
        }
    }

    /// Lets in the first blocked item that now has room, and returns whether there was one.
    fn admit_one_blocked(&mut self) -> bool {
        for position in 0..self.extended.blocking_steps.len() {
            let step = self.extended.blocking_steps[position];
            if let Some(&BlockedItem { slot, upstream, onward }) = self.step_states[step].blocked.front()
                && self.has_room(step, slot, Some(upstream))
            {
                self.step_states[step].blocked.pop_front();
                self.leave_server(upstream, slot);
                self.move_on(onward, slot, None);
                return true;
            }
        }
        false
    }

    /// Puts on the calendar the next time at which a step's condition may change with the clock.
    fn plan_look(&mut self, step: usize) {
        let Some(condition) = &self.steps[step].wait_until else { return };
        let first_blocked = self.step_states[step].blocked.front().map(|blocked| blocked.slot);
        let Some(slot) = self.head(step).or(first_blocked) else { return };
        let mut time = self.now + condition.steady_for(&View { run: self, slot });
        // Rounding must not make it miss a round time, such as that of `now % 60 == 0`.
        let round = (time * 1e6 + 0.5).floor() / 1e6;
        if (round - time).abs() < LEAST_LOOK_AHEAD {
            time = round;
        }
        if time <= self.now {
            time = (self.now + LEAST_LOOK_AHEAD).max(self.now.next_up());
        }
        if time < self.extended.queues[step].look_at.unwrap_or(self.program.horizon) {
            self.extended.queues[step].look_at = Some(time);
            self.schedule(time, Due::Look, step, Ticket::default());
        }
    }

    pub(super) fn look_again(&mut self, step: usize) {
        self.emitted += 1;
        self.extended.queues[step].look_at.take_if(|time| *time <= self.now);
    }
}
