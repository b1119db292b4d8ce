//! Who holds which units, in the process language.

use super::Run;
use super::mode::Mode;
use super::state::Slot;
use crate::log::catalog::Effect;
use crate::log::sink::{Note, Sink};
use crate::model::program::Release;

/// Some units of one resource that a token holds. In a pool whose units are numbered, it is one.
#[derive(Clone, Copy)]
pub(super) struct Holding {
    pub(super) resource: usize,
    pub(super) units: u64,
    /// Its unit's number, from 1, or else 0.
    pub(super) unit: u32,
    /// Whether it was seized, and so outlasts the service that took it.
    pub(super) is_kept: bool,
    /// Whether it has been taken away, and is to be given back.
    pub(super) is_owed: bool,
    /// The priority that it was taken with, and when. The greatest is the first to be displaced.
    pub(super) rank: (i64, i64),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Unit {
    pub(super) holder: Option<Slot>,
    pub(super) has_failed: bool,
    pub(super) failures: u32,
}

#[derive(Default)]
pub(super) struct Pool {
    /// The holdings' ranks in order, with their tokens, if they can be displaced.
    pub(super) holders: Vec<((i64, i64), Slot)>,
    /// Its numbered units. Those up to the resource's present number are on shift.
    pub(super) units: Vec<Unit>,
    /// A bit for each of those that is idle and works.
    idle: Vec<u64>,
    /// How many on shift have failed, and how many of those nobody holds. The second do not count as free.
    pub(super) failed: i64,
    pub(super) failed_idle: i64,
}

impl Pool {
    /// Adds an idle unit, and returns its number.
    pub(super) fn add_unit(&mut self) -> u32 {
        self.units.push(Unit::default());
        self.idle.resize(self.units.len().div_ceil(64), 0);
        self.set_idle(self.units.len() as u32, true);
        self.units.len() as u32
    }

    #[cfg_attr(feature = "tools", inline(always))]
    fn set_idle(&mut self, number: u32, is_idle: bool) {
        let (word, bit) = (&mut self.idle[(number as usize - 1) / 64], (number - 1) % 64);
        *word = *word & !(1 << bit) | u64::from(is_idle) << bit;
    }

    /// The lowest number among the idle units that work. A batch station's are made as they are needed.
    #[cfg_attr(feature = "tools", inline(always))]
    fn first_idle_unit(&mut self) -> u32 {
        match self.idle.iter().position(|&word| word != 0) {
            Some(word) => 64 * word as u32 + self.idle[word].trailing_zeros() + 1,
            None => self.add_unit(),
        }
    }
}

impl<S: Sink, M: Mode> Run<'_, S, M> {
    /// The units that could be taken now, or as soon as an item that is leaving has left.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn free_units(&self, resource: usize) -> i64 {
        if self.extended.leaving.is_none() {
            return self.resource_states[resource].free;
        }
        let on_shift = self.resource_states[resource].units;
        let is_usable = |holding: &&Holding| !self.has_failed(holding) || i64::from(holding.unit) > on_shift;
        let about_to_be_free = self.held_by_leaver(resource).filter(is_usable).map(|holding| holding.units);
        self.resource_states[resource].free + about_to_be_free.sum::<u64>() as i64
    }

    pub(super) fn busy_units(&self, resource: usize) -> i64 {
        let (state, station) = (&self.resource_states[resource], self.program.stations().get(resource));
        if station.is_some_and(|step| step.batch.is_none()) {
            return self.items_in_service(resource) as i64;
        }
        let about_to_be_free: u64 = self.held_by_leaver(resource).map(|holding| holding.units).sum();
        state.units - state.free - self.extended.pools[resource].failed_idle - about_to_be_free as i64
    }

    pub(super) fn has_working_unit(&self, resource: usize) -> bool {
        self.resource_states[resource].units > self.extended.pools[resource].failed
    }

    #[cfg_attr(feature = "tools", inline(always))]
    fn held_by_leaver(&self, resource: usize) -> impl Iterator<Item = &Holding> {
        let job = self.extended.leaving.map(|slot| self.job_of(slot)).filter(|&job| self.size_of(job) == 1);
        let holdings = job.map_or(&[][..], |job| &self.token(job).holdings);
        holdings
            .iter()
            .filter(move |holding| holding.resource == resource && !holding.is_kept && !holding.is_owed)
    }

    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn has_failed(&self, holding: &Holding) -> bool {
        holding.unit > 0 && self.extended.pools[holding.resource].units[holding.unit as usize - 1].has_failed
    }

    /// Changes one numbered unit, and keeps its pool's counts right.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn change_unit(&mut self, resource: usize, number: u32, change: impl FnOnce(&mut Unit)) {
        let (pool, state) = (&mut self.extended.pools[resource], &mut self.resource_states[resource]);
        let unit = &mut pool.units[number as usize - 1];
        let counts = |unit: &Unit| {
            let has_failed = unit.has_failed && i64::from(number) <= state.units;
            (i64::from(has_failed), i64::from(has_failed && unit.holder.is_none()))
        };
        let before = counts(unit);
        change(unit);
        let after = counts(unit);
        pool.failed += after.0 - before.0;
        pool.failed_idle += after.1 - before.1;
        state.free -= after.1 - before.1;
        let is_idle = unit.holder.is_none() && !unit.has_failed;
        pool.set_idle(number, is_idle);
    }

    /// Gives a token units that are free.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn take_units(
        &mut self,
        slot: Slot,
        resource: usize,
        units: u64,
        is_kept: bool,
        priority: i64,
    ) {
        if units == 0 {
            return;
        }
        let is_numbered = self.program.resources[resource].is_numbered;
        let (holdings, units) = if is_numbered { (units, 1) } else { (1, units) };
        for _ in 0..holdings {
            let unit = if is_numbered { self.extended.pools[resource].first_idle_unit() } else { 0 };
            let rank = (priority, self.extended.next_serial());
            let holding = Holding { resource, units, unit, is_kept, is_owed: false, rank };
            self.resource_states[resource].free -= units as i64;
            self.token_mut(slot).holdings.push(holding);
            self.set_holder(&holding, Some(slot));
            self.log_units(slot, &holding, true);
        }
    }

    /// Gives a token a server that is not numbered, logged or ever displaced.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn take_plain_server(&mut self, slot: Slot, resource: usize, priority: i64) {
        self.resource_states[resource].free -= 1;
        let rank = (priority, self.extended.next_serial());
        let holding = Holding { resource, units: 1, unit: 0, is_kept: false, is_owed: false, rank };
        self.token_mut(slot).holdings.push(holding);
    }

    /// Says who has a holding now, wherever its pool keeps track of that.
    #[cfg_attr(feature = "tools", inline(always))]
    fn set_holder(&mut self, holding: &Holding, holder: Option<Slot>) {
        if holding.unit > 0 {
            let pool = &mut self.extended.pools[holding.resource];
            let unit = &mut pool.units[holding.unit as usize - 1];
            if unit.has_failed {
                self.change_unit(holding.resource, holding.unit, |unit| unit.holder = holder);
            } else {
                unit.holder = holder;
                pool.set_idle(holding.unit, holder.is_none());
            }
        }
        if self.program.resources[holding.resource].can_displace {
            let holders = &mut self.extended.pools[holding.resource].holders;
            match (holders.binary_search_by_key(&holding.rank, |entry| entry.0), holder) {
                (Ok(position), Some(slot)) => holders[position].1 = slot,
                (Ok(position), None) => _ = holders.remove(position),
                (Err(position), _) => {
                    holder.into_iter().for_each(|slot| holders.insert(position, (holding.rank, slot)))
                }
            }
        }
    }

    #[cfg_attr(feature = "tools", inline(always))]
    fn log_units(&mut self, slot: Slot, holding: &Holding, is_taken: bool) {
        let resource = &self.program.resources[holding.resource];
        let Some(events) = resource.unit_events else { return };
        let id = self.items[slot as usize].id;
        let at = (id == 0).then(|| self.steps[self.token(slot).step].place);
        let event = match is_taken {
            true => Note::of(events.seized, Effect::Seize, resource.place),
            false => Note::of(events.released, Effect::Free, resource.place),
        };
        self.note(Note { id, units: holding.units, unit: holding.unit, at, ..event });
    }

    /// Gives a holding's units back to their pool. The caller takes it off the token's list.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn return_units(&mut self, slot: Slot, holding: &Holding) {
        if !holding.is_owed {
            self.resource_states[holding.resource].free += holding.units as i64;
            self.set_holder(holding, None);
            self.log_units(slot, holding, false);
            self.offer_units(holding.resource);
        }
    }

    /// Frees a job's server and needs, and leaves it what it keeps.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn free_needs(&mut self, job: Slot) {
        let mut kept = 0;
        for position in 0..self.token(job).holdings.len() {
            let holding = self.token(job).holdings[position];
            if holding.is_kept {
                self.token_mut(job).holdings[kept] = holding;
                kept += 1;
            } else {
                self.return_units(job, &holding);
            }
        }
        self.token_mut(job).holdings.truncate(kept);
    }

    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn free_everything(&mut self, slot: Slot) {
        for position in 0..self.token(slot).holdings.len() {
            self.return_units(slot, &self.token(slot).holdings[position].clone());
        }
        self.token_mut(slot).holdings.clear();
    }

    /// Frees what a step releases, from the item's own holdings or else from those of what it is a copy of.
    pub(super) fn release(&mut self, release: &Release, slot: Slot) {
        let keeps = |slot: Slot, resource: usize| {
            self.token(slot).holdings.iter().any(|holding| holding.is_kept && holding.resource == resource)
        };
        let first_kept =
            |keeper| Some((keeper, *release.resources.iter().find(|&&each| keeps(keeper, each))?));
        let Some((keeper, resource)) = self.ancestry(slot).find_map(first_kept) else { return };
        let (mut to_free, mut position) = (release.units.unwrap_or(u64::MAX), 0);
        while let Some(&holding) = self.token(keeper).holdings.get(position).filter(|_| to_free > 0) {
            if !holding.is_kept || holding.resource != resource {
                position += 1;
            } else if holding.units <= to_free {
                to_free -= holding.units;
                self.token_mut(keeper).holdings.remove(position);
                self.return_units(keeper, &holding);
            } else {
                self.token_mut(keeper).holdings[position].units -= to_free;
                self.return_units(keeper, &Holding { units: to_free, ..holding });
                if !holding.is_owed {
                    self.set_holder(&holding, Some(keeper));
                }
                break;
            }
        }
    }

    /// Moves all that one copy keeps to another.
    pub(super) fn hand_over(&mut self, from: Slot, to: Slot) {
        for position in 0..self.token(from).holdings.len() {
            let holding = self.token(from).holdings[position];
            self.token_mut(to).holdings.push(holding);
            if holding.is_owed {
                self.list_as_owed(to);
            } else {
                self.set_holder(&holding, Some(to));
            }
        }
        self.token_mut(from).holdings.clear();
    }
}
