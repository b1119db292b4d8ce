//! Taking units from those who hold them: for a more urgent item, at the end of a shift, or in a crash.

use std::cmp::Reverse;

use super::Run;
use super::holdings::Holding;
use super::mode::Mode;
use super::queues::Turn;
use super::state::Slot;
use super::tokens::{Entry, Phase};
use crate::log::sink::Sink;
use crate::model::program::{Preemption, Repair};

/// A holding that can be taken, by its token and its position among that token's.
type Victim = (Slot, usize);

impl<S: Sink, M: Mode> Run<'_, S, M> {
    /// A resource's holdings from the least urgent, and among equals from the latest.
    fn holdings_of(&self, resource: usize) -> impl Iterator<Item = (Victim, &Holding)> {
        self.extended.pools[resource].holders.iter().rev().filter_map(|&(rank, slot)| {
            let mut holdings = self.token(slot).holdings.iter().enumerate();
            holdings
                .find(|(_, holding)| holding.rank == rank)
                .map(|(position, holding)| ((slot, position), holding))
        })
    }

    /// Whether a job has work left. One that ends at this very instant is left to end.
    pub(super) fn has_work_left(&self, job: Slot) -> bool {
        let token = self.token(job);
        token.phase == Phase::Paused || token.phase == Phase::Serving && token.ends_at > self.now
    }

    /// The holdings that a job of this priority can take in order to start at a step.
    ///
    /// With `is_planning`, the job is still in the queue.
    fn victims(
        &self,
        resource: usize,
        step: usize,
        priority: i64,
        is_planning: bool,
    ) -> impl Iterator<Item = (Victim, &Holding)> {
        let is_preemptive = self.program.resources[resource].preemption.is_some();
        let less_urgent =
            self.holdings_of(resource).take_while(move |(_, holding)| holding.rank.0 > priority);
        less_urgent.filter(move |&((slot, _), holding)| {
            let (token, job) = (self.token(slot), self.token(self.job_of(slot)));
            let can_lose_it = if holding.is_kept {
                // Those who wait at the same step may be about to start in the same batch.
                let is_beside = token.step == step
                    && (job.phase == Phase::Starting || is_planning && job.phase == Phase::Waiting);
                // Work yields only to what is more urgent than it, or two items could displace each other
                // for ever.
                let is_at_urgent_work = self.has_work_left(self.job_of(slot)) && job.priority <= priority;
                is_preemptive && !is_beside && !is_at_urgent_work && self.extended.entering != Some(slot)
            } else {
                self.has_work_left(slot)
                    && (is_preemptive || token.step == step && self.steps[step].preemption.is_some())
            };
            can_lose_it && !self.has_failed(holding)
        })
    }

    /// Whether a job of this priority can take this many units from others.
    pub(super) fn can_displace(&self, resource: usize, mut units: i64, step: usize, priority: i64) -> bool {
        self.victims(resource, step, priority, true).any(|(_, holding)| {
            units -= holding.units as i64;
            units <= 0
        })
    }

    pub(super) fn displace_until_free(&mut self, resource: usize, units: u64, step: usize, priority: i64) {
        let rule = self.program.resources[resource].preemption.or(self.steps[step].preemption);
        while units > 0 && self.resource_states[resource].free < units as i64 {
            let Some((victim, _)) = self.victims(resource, step, priority, false).next() else { break };
            self.take_from(victim, Entry::Displaced, rule == Some(Preemption::Restart));
        }
    }

    /// Stops the work that a resource no longer has units for, if it does not finish in overtime.
    pub(super) fn pause_work_off_shift(&mut self, resource: usize) {
        while self.program.resources[resource].pauses_off_shift && self.resource_states[resource].free < 0 {
            let can_stop =
                |&((slot, _), holding): &(Victim, &Holding)| holding.is_kept || self.has_work_left(slot);
            let Some((victim, _)) = self.holdings_of(resource).find(can_stop) else { break };
            self.take_from(victim, Entry::Displaced, false);
        }
    }

    /// Takes back every unit of a resource that has crashed. Each job goes to the head, so the latest goes
    /// first.
    pub(super) fn take_all_units(&mut self, resource: usize) {
        let is_held = |holding: &Holding| holding.resource == resource && !holding.is_owed;
        let mut holders: Vec<(Reverse<i64>, Slot)> = Vec::new();
        for (slot, token) in (0..).zip(&self.extended.tokens) {
            holders.extend(
                token.holdings.iter().filter(|each| is_held(each)).map(|each| (Reverse(each.rank.1), slot)),
            );
        }
        holders.sort_unstable();
        for (Reverse(serial), slot) in holders {
            let holdings = &self.token(slot).holdings;
            if let Some(position) = holdings.iter().position(|holding| holding.rank.1 == serial) {
                let is_needed = !holdings[position].is_kept;
                self.take_from(
                    (slot, position),
                    if is_needed { Entry::Crashed } else { Entry::Displaced },
                    is_needed,
                );
            }
        }
        let tokens = &self.extended.tokens;
        let is_finished = |slot: Slot| {
            tokens[tokens[slot as usize].batch.unwrap_or(slot) as usize].phase == Phase::Finished
        };
        self.step_states
            .iter_mut()
            .for_each(|state| state.blocked.retain(|blocked| is_finished(blocked.slot)));
    }

    /// Takes a holding away. A unit that was kept is owed to its item, and any work goes back to the queue.
    fn take_from(&mut self, (slot, position): Victim, entry: Entry, restarts: bool) {
        let (job, is_kept) = (self.job_of(slot), self.token(slot).holdings[position].is_kept);
        if is_kept {
            self.owe(slot, position);
        }
        if !is_kept || self.has_work_left(job) {
            self.send_back(job, entry, restarts);
        }
        self.follow_holdings(slot);
    }

    fn send_back(&mut self, job: Slot, entry: Entry, restarts: bool) {
        self.stop_work(job);
        self.free_needs(job);
        let token = self.token_mut(job);
        if restarts {
            token.remaining = token.duration;
        }
        let (index, priority) = (token.step, token.priority);
        let step = &self.steps[index];
        let (event, priority) = match entry {
            Entry::Crashed => (step.interrupted_event, priority.min(Repair::PRIORITY + 1)),
            _ => (step.stop_events.map(|events| events.preempted), priority),
        };
        self.log_for_each(event, job);
        self.extended.queues[index].in_service -= self.size_of(job) as u64;
        let turn = Turn { priority, order: i64::MIN, joined: -self.extended.next_serial() };
        self.wait(index, job, turn, entry);
    }

    /// Cancels the end of a job's service, and remembers how much is left.
    fn stop_work(&mut self, job: Slot) {
        self.void_ticket(job);
        let now = self.now;
        let token = self.token_mut(job);
        if token.phase == Phase::Serving {
            token.remaining = token.ends_at - now;
        }
    }

    /// Frees a holding that its token is to have back.
    pub(super) fn owe(&mut self, slot: Slot, position: usize) {
        let holding = self.token(slot).holdings[position];
        self.return_units(slot, &holding);
        self.token_mut(slot).holdings[position] = Holding { is_owed: true, unit: 0, ..holding };
        self.list_as_owed(slot);
    }

    pub(super) fn list_as_owed(&mut self, slot: Slot) {
        if !self.extended.owed.contains(&slot) {
            self.extended.owed.push(slot);
        }
    }

    /// Gives back the first holding that is owed and free, if it is at least this urgent. Returns whether it
    /// did.
    pub(super) fn give_back_owed(&mut self, priority: i64) -> bool {
        let tokens = &self.extended.tokens;
        self.extended
            .owed
            .retain(|&slot| tokens[slot as usize].holdings.iter().any(|holding| holding.is_owed));
        let mut first: Option<((i64, i64), Victim)> = None;
        for &slot in &self.extended.owed {
            // What was lent to a repair is of no use until that is done.
            if self.any_holding(self.job_of(slot), |holding| self.has_failed(holding)) {
                continue;
            }
            for (position, holding) in self.token(slot).holdings.iter().enumerate() {
                let is_free = self.resource_states[holding.resource].free >= holding.units as i64;
                let is_first =
                    holding.rank.0 <= priority && first.is_none_or(|(rank, _)| holding.rank < rank);
                if holding.is_owed && is_free && is_first {
                    first = Some((holding.rank, (slot, position)));
                }
            }
        }
        let Some((_, (slot, position))) = first else { return false };
        let holding = self.token_mut(slot).holdings.remove(position);
        self.take_units(slot, holding.resource, holding.units, holding.is_kept, holding.rank.0);
        self.follow_holdings(slot);
        true
    }

    #[cfg_attr(feature = "tools", inline(always))]
    fn any_holding(&self, job: Slot, is_chosen: impl Fn(&Holding) -> bool) -> bool {
        if self.token(job).holdings.is_empty() && self.token(job).members.is_empty() {
            return false;
        }
        let has_one = |&slot: &Slot| self.token(slot).holdings.iter().any(&is_chosen);
        has_one(&job) || self.token(job).members.iter().any(has_one)
    }

    /// Whether a job cannot work, because one of its units has failed or has been taken.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn is_held_up(&self, job: Slot) -> bool {
        self.any_holding(job, |holding| holding.is_owed || self.has_failed(holding))
    }

    /// Whether an item will be held up once it has left the server that it may be on.
    pub(super) fn is_held_up_by_kept_units(&self, slot: Slot) -> bool {
        let mut kept = self.token(slot).holdings.iter().filter(|holding| holding.is_kept);
        kept.any(|holding| holding.is_owed || self.has_failed(holding))
    }

    /// After a change to what a token holds, pauses or resumes its work, or lets it out of line or back in.
    pub(super) fn follow_holdings(&mut self, slot: Slot) {
        let job = self.job_of(slot);
        let token = self.token(job);
        let (step, is_in_line) = (token.step, token.queue_stamp != 0);
        match (token.phase, self.is_held_up(job)) {
            (Phase::Waiting, true) => {
                self.step_out_of_line(job);
                self.try_later(step);
            }
            (Phase::Waiting, false) if !is_in_line => self.step_into_line(job),
            (Phase::Serving, true) if self.has_work_left(job) => {
                self.stop_work(job);
                self.token_mut(job).phase = Phase::Paused;
                self.log_for_each(self.steps[step].stop_events.map(|events| events.paused), job);
            }
            (Phase::Paused, false) => {
                self.log_for_each(self.steps[step].stop_events.map(|events| events.resumed), job);
                self.work_on(job);
            }
            _ => {}
        }
    }
}
