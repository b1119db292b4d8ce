//! Units that fail and are repaired. A repair is a token that queues at a step of its own.

use super::evaluation::Site;
use super::mode::Mode;
use super::queues::Turn;
use super::state::{Item, NO_STEP, Slot, Ticket};
use super::tokens::Entry;
use super::{Due, Run};
use crate::log::catalog::Effect;
use crate::log::sink::{Note, Sink};
use crate::model::program::Repair;
use crate::stats::tally::ItemHistory;

impl<S: Sink, M: Mode> Run<'_, S, M> {
    /// After a change in the units of a resource that fails, starts the clocks of new ones and counts again.
    pub(super) fn recount_units(&mut self, resource: usize) {
        if self.program.resources[resource].repair_step.is_none() {
            return;
        }
        let on_shift = self.resource_states[resource].units as usize;
        while self.extended.pools[resource].units.len() < on_shift {
            let number = self.extended.pools[resource].add_unit();
            self.schedule_failure(resource, number);
        }
        let pool = &mut self.extended.pools[resource];
        let failed = pool.units[..on_shift].iter().filter(|unit| unit.has_failed);
        let failed_idle = failed.clone().filter(|unit| unit.holder.is_none()).count() as i64;
        self.resource_states[resource].free += pool.failed_idle - failed_idle;
        (pool.failed, pool.failed_idle) = (failed.count() as i64, failed_idle);
    }

    fn schedule_failure(&mut self, resource: usize, number: u32) {
        let Some(step) = self.program.resources[resource].repair_step.map(|step| &self.steps[step]) else {
            return;
        };
        let Some(Repair { up, up_key, .. }) = &step.repair else { return };
        let failures = self.extended.pools[resource].units[number as usize - 1].failures;
        let site = Site { slot: None, place: step.place, key: "up" };
        let time = self.now + self.draw_from(up, (*up_key, number.into(), failures + 1), site);
        let ticket = Ticket { slot: number, number: 0 };
        self.schedule(time, Due::Failure, resource, ticket);
    }

    /// The unit with this number fails. Its work pauses, and its repair waits for what it needs.
    #[inline(never)]
    pub(super) fn fail(&mut self, resource: usize, number: u32) {
        let Some(step) = self.program.resources[resource].repair_step else { return };
        self.change_unit(resource, number, |unit| {
            (unit.has_failed, unit.failures) = (true, unit.failures + 1)
        });
        let failure = Note::of(self.steps[step].start_event, Effect::Fail, self.steps[step].place);
        self.note(Note { unit: number, ..failure });
        let unit = self.extended.pools[resource].units[number as usize - 1];
        if let Some(holder) = unit.holder {
            self.follow_holdings(holder);
            self.lend_to_repair(self.job_of(holder), step);
        }
        // A repair draws as an item would, with its unit's number for a key and its failures for visits.
        let history = ItemHistory::new(0, 0, 0);
        let stream_key = number.into();
        let item = Item {
            id: 0,
            stream_key,
            number: 0,
            item_type: 0,
            ticket_number: 0,
            served_at: NO_STEP,
            start_order: 0,
            history,
        };
        let repair = self.add_token(item, self.now);
        self.visits[repair as usize * self.steps.len() + step] = unit.failures;
        self.token_mut(repair).priority = Repair::PRIORITY;
        let turn = Turn { priority: Repair::PRIORITY, order: 0, joined: self.extended.next_serial() };
        self.wait(step, repair, turn, Entry::Fresh);
    }

    /// Frees whatever a stopped job holds that the repair could use, which would otherwise wait for ever.
    fn lend_to_repair(&mut self, job: Slot, step: usize) {
        for member in 0..=self.token(job).members.len() {
            let slot = member.checked_sub(1).map_or(job, |member| self.member(job, member));
            for position in 0..self.token(slot).holdings.len() {
                let holding = self.token(slot).holdings[position];
                let is_wanted = self.steps[step].claims().any(|claim| claim.resource == holding.resource);
                if is_wanted && !holding.is_owed && !self.has_failed(&holding) {
                    self.owe(slot, position);
                }
            }
        }
    }

    #[inline(never)]
    pub(super) fn finish_repair(&mut self, index: usize, job: Slot) {
        let (step, number) = (&self.steps[index], self.items[job as usize].stream_key as u32);
        let (resource, Some(repair)) = (step.resource, &step.repair) else { return };
        self.leave_server(index, job);
        self.remove_token(job);
        self.change_unit(resource, number, |unit| unit.has_failed = false);
        self.note(Note { unit: number, ..Note::of(repair.repaired_event, Effect::Repair, step.place) });
        self.schedule_failure(resource, number);
        if let Some(holder) = self.extended.pools[resource].units[number as usize - 1].holder {
            self.follow_holdings(holder);
        }
        self.offer_units(resource);
    }
}
