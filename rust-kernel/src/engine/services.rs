//! The start and the end of a service in the process language, for one item, a batch or a repair.

use super::evaluation::Site;
use super::mode::Mode;
use super::state::{Slot, Ticket};
use super::tokens::{Entry, Phase};
use super::{Appointment, Due, Run};
use crate::log::sink::Sink;
use crate::model::program::{Assignment, Claim};

impl<S: Sink, M: Mode> Run<'_, S, M> {
    /// Starts the job at the head of a step's line with these units, taking them from others if need be.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn start_job(&mut self, index: usize, first: Slot, bundle: &[Claim]) {
        let step = &self.steps[index];
        let is_one_item =
            self.token(first).entry == Entry::Fresh && step.batch.is_none() && step.repair.is_none();
        if is_one_item && (!step.can_displace || bundle.iter().all(|claim| self.is_free(claim))) {
            self.take_head(index, first);
            self.start_item(index, first, bundle);
        } else {
            self.start_any_job(index, first, bundle);
        }
    }

    /// The commonest start: one item, for the first time, with units that are free.
    pub(super) fn start_item(&mut self, index: usize, slot: Slot, bundle: &[Claim]) {
        let (step, priority) = (&self.steps[index], self.token(slot).priority);
        if step.has_plain_servers {
            self.take_plain_server(slot, step.resource, priority);
        } else {
            for claim in bundle {
                self.take_units(slot, claim.resource, claim.needed, false, priority);
                self.take_units(slot, claim.resource, claim.seized, true, priority);
            }
        }
        self.extended.queues[index].in_service += 1;
        self.log_move(step.start_event, slot, None, None);
        self.assign(&step.on_start, slot, step.place);
        self.begin_work(index, slot, slot);
    }

    fn start_any_job(&mut self, index: usize, first: Slot, bundle: &[Claim]) {
        let step = &self.steps[index];
        let (entry, priority) = (self.token(first).entry, self.token(first).priority);
        let seizing = match step.batch {
            _ if entry != Entry::Fresh => 0,
            Some(batch) => batch.size.min(self.extended.queues[index].fresh),
            None => 1,
        };
        let job = if step.batch.is_some() && entry == Entry::Fresh {
            self.form_batch(index, first, seizing)
        } else {
            self.take_head(index, first);
            first
        };
        for claim in bundle.iter().filter(|claim| self.program.resources[claim.resource].can_displace) {
            self.displace_until_free(claim.resource, claim.units(seizing), index, priority);
        }
        for claim in bundle {
            self.take_units(job, claim.resource, claim.needed, false, priority);
            for position in 0..if claim.seized > 0 { seizing as usize } else { 0 } {
                self.take_units(self.member(job, position), claim.resource, claim.seized, true, priority);
            }
        }
        self.extended.queues[index].in_service += self.size_of(job) as u64;
        match entry {
            _ if step.repair.is_some() => {}
            Entry::Displaced => self.log_for_each(step.stop_events.map(|events| events.resumed), job),
            Entry::Fresh | Entry::Crashed => self.log_for_each(Some(step.start_event), job),
        }
        if entry != Entry::Fresh {
            return self.work_on(job);
        }
        self.assign_for_each(&step.on_start, job, step.place);
        self.begin_work(index, job, first);
    }

    fn form_batch(&mut self, step: usize, first: Slot, size: u64) -> Slot {
        let (batch, priority) = (self.add_stand_in(first), self.token(first).priority);
        let mut passed_over = Vec::new();
        while (self.token(batch).members.len() as u64) < size
            && let Some(member) = self.head(step)
        {
            // A batch that was displaced stays as it is.
            if self.token(member).entry != Entry::Fresh {
                self.step_out_of_line(member);
                passed_over.push(member);
                continue;
            }
            self.take_head(step, member);
            let token = self.token_mut(member);
            (token.batch, token.phase) = (Some(batch), Phase::Elsewhere);
            self.token_mut(batch).members.push(member);
        }
        passed_over.into_iter().for_each(|job| self.step_into_line(job));
        let token = self.token_mut(batch);
        (token.step, token.priority, token.phase) = (step, priority, Phase::Starting);
        batch
    }

    /// Makes some assignments for each item of a job. A batch's totals are taken before them, and again
    /// after.
    #[cfg_attr(feature = "tools", inline(always))]
    fn assign_for_each(&mut self, assignments: &[Assignment], job: Slot, place: usize) {
        let has_totals = !self.program.batch_terms.is_empty() && !self.token(job).members.is_empty();
        if !assignments.is_empty() {
            if has_totals {
                self.total_batch(job);
            }
            (0..self.size_of(job))
                .for_each(|position| self.assign(assignments, self.member(job, position), place));
        }
        if has_totals {
            self.total_batch(job);
        }
    }

    /// Draws the time of a job's service, as its first item would, and sets it to work.
    #[cfg_attr(feature = "tools", inline(always))]
    fn begin_work(&mut self, index: usize, job: Slot, first: Slot) {
        let (step, item) = (&self.steps[index], &self.items[first as usize]);
        let service = &step.work[item.item_type as usize].service;
        let duration = if service.reads_state() {
            let stream = (step.service_key, item.stream_key, self.visits(first, index));
            let key = if step.repair.is_some() { "down" } else { "service" };
            self.draw_with_state(service, stream, Site { slot: Some(first), place: step.place, key })
        } else {
            self.draw_service(service, index, first)
        };
        let token = self.token_mut(job);
        (token.duration, token.remaining) = (duration, duration);
        self.work_on(job);
    }

    /// Sets a job to do what remains of its service.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn work_on(&mut self, job: Slot) {
        let (now, number) = (self.now, self.items[job as usize].ticket_number);
        let token = self.token_mut(job);
        (token.phase, token.ends_at) = (Phase::Serving, now + token.remaining);
        let (ends_at, step) = (token.ends_at, token.step);
        let ticket = Ticket { slot: job, number };
        if ends_at == now && self.extended.due_at_once.is_none() && self.calendar.is_clear_through(now) {
            self.extended.due_at_once =
                Some(Appointment { due: Due::ServiceEnd, index: step as u16, ticket });
        } else {
            self.schedule(ends_at, Due::ServiceEnd, step, ticket);
        }
    }

    /// A service is over. Each of its items frees what the step releases, and goes on if it can.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn finish_job(&mut self, index: usize, job: Slot) {
        let step = &self.steps[index];
        self.token_mut(job).phase = Phase::Finished;
        if step.repair.is_some() {
            return self.finish_repair(index, job);
        }
        if step.batch.is_none() {
            self.assign(&step.on_end, job, step.place);
            return self.finish_item(index, job);
        }
        self.assign_for_each(&step.on_end, job, step.place);
        for member in self.token(job).members.clone() {
            self.finish_member(index, member);
            self.grant();
        }
    }

    #[inline(never)]
    fn finish_member(&mut self, index: usize, slot: Slot) {
        self.finish_item(index, slot);
    }

    #[cfg_attr(feature = "tools", inline(always))]
    fn finish_item(&mut self, index: usize, slot: Slot) {
        let step = &self.steps[index];
        for release in &step.releases {
            self.release(release, slot);
        }
        self.take_route(&step.work[self.items[slot as usize].item_type as usize].routes, slot, Some(index));
    }

    /// Takes a finished item off its server. The last of a job frees what the job needed.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn leave_server(&mut self, step: usize, slot: Slot) {
        self.extended.queues[step].in_service -= 1;
        let (has_plain_servers, resource) = (self.steps[step].has_plain_servers, self.steps[step].resource);
        let token = self.token_mut(slot);
        token.phase = Phase::Elsewhere;
        if has_plain_servers && matches!(token.holdings[..], [only] if only.resource == resource) {
            token.holdings.clear();
            self.resource_states[resource].free += 1;
            return self.try_later(step);
        }
        let Some(batch) = token.batch.take() else { return self.free_needs(slot) };
        let members = &mut self.token_mut(batch).members;
        members.iter().position(|&member| member == slot).map(|position| members.remove(position));
        if members.is_empty() {
            self.free_needs(batch);
            self.remove_token(batch);
        }
    }

    /// How many items are on a step's servers, without one that is leaving.
    pub(super) fn items_in_service(&self, step: usize) -> u64 {
        let is_leaving = self.extended.leaving.is_some_and(|slot| self.token(slot).step == step);
        self.extended.queues[step].in_service - u64::from(is_leaving)
    }
}
