//! Adding up the use of a pool whose log says when each unit is taken, freed, fails and is repaired.

use super::summary::ResourceStats;
use crate::log::catalog::Effect;
use crate::log::sink::Note;
use crate::time::Ticks;

/// Sums of units times ticks.
#[derive(Clone, Copy, Default)]
struct Areas {
    busy: u128,
    on_shift: u128,
    /// What work beyond the units on shift adds to the time available.
    overtime: u128,
    failed_on_shift: u128,
    failed_busy: u128,
}

#[derive(Clone, Copy, Default)]
struct Unit {
    is_held: bool,
    has_failed: bool,
}

#[derive(Clone, Default)]
pub(super) struct PoolTime {
    /// There is no number when they are unlimited.
    units: Option<u64>,
    busy: u64,
    /// Only a pool that fails has these, and only up to the highest that has been named.
    numbered: Vec<Unit>,
    can_fail: bool,
    /// How many failed units are on shift, how many are held, and how many are on shift and idle.
    failed_on_shift: u64,
    failed_busy: u64,
    failed_idle: u64,
    /// How many units are at work beyond those on shift.
    overtime: u64,
    /// The times up to which the busy area, and the others, have been added up.
    busy_since: Ticks,
    others_since: Ticks,
    areas: Areas,
    seized: u64,
    failures: u64,
}

impl PoolTime {
    pub(super) fn new(units: Option<u64>, can_fail: bool) -> Self {
        Self { units, can_fail, ..Self::default() }
    }

    #[inline(always)]
    fn advance_busy(&mut self, t: Ticks) {
        let elapsed = t - std::mem::replace(&mut self.busy_since, t);
        self.areas.busy += u128::from(elapsed) * u128::from(self.busy);
    }

    /// Adds up the areas whose heights change only with a shift, a failure or overtime.
    fn advance_others(&mut self, t: Ticks) {
        let elapsed = t - std::mem::replace(&mut self.others_since, t);
        let area = |units: u64| u128::from(elapsed) * u128::from(units);
        self.areas.on_shift += area(self.units.unwrap_or(0));
        self.areas.overtime += area(self.overtime);
        self.areas.failed_on_shift += area(self.failed_on_shift);
        self.areas.failed_busy += area(self.failed_busy);
    }

    #[inline(always)]
    fn recount_overtime(&mut self, t: Ticks) {
        let can_work = self.units.unwrap_or(u64::MAX) - self.failed_on_shift;
        let overtime = (self.busy - self.failed_busy).saturating_sub(can_work);
        if overtime != self.overtime {
            self.advance_others(t);
            self.overtime = overtime;
        }
    }

    pub(super) fn restart(&mut self, t: Ticks) {
        (self.busy_since, self.others_since) = (t, t);
        (self.areas, self.seized, self.failures) = (Areas::default(), 0, 0);
    }

    pub(super) fn set_units(&mut self, t: Ticks, units: u64) {
        self.advance_others(t);
        (0..self.numbered.len()).for_each(|index| self.count_unit(index, -1));
        self.units = Some(units);
        (0..self.numbered.len()).for_each(|index| self.count_unit(index, 1));
        self.recount_overtime(t);
    }

    /// Adds a unit to the counts of those that have failed, or takes it from them.
    fn count_unit(&mut self, index: usize, sign: i64) {
        let Unit { is_held, has_failed } = self.numbered[index];
        let is_on_shift = Some(index as u64) < self.units;
        let change =
            |count: u64, counts: bool| count.wrapping_add_signed(sign * i64::from(has_failed && counts));
        self.failed_on_shift = change(self.failed_on_shift, is_on_shift);
        self.failed_busy = change(self.failed_busy, is_held);
        self.failed_idle = change(self.failed_idle, is_on_shift && !is_held);
    }

    /// Whether an event with one of the four effects is possible now. Its unit's number has been checked.
    pub(super) fn allows(&self, note: &Note) -> bool {
        let unit = (note.unit as usize).checked_sub(1).and_then(|index| self.numbered.get(index));
        let Unit { is_held, has_failed } = unit.copied().unwrap_or_default();
        match note.effect {
            Effect::Seize => {
                let wanted = self.busy.saturating_add(self.failed_idle + note.units);
                !is_held && !has_failed && wanted <= self.units.unwrap_or(1 << 62)
            }
            Effect::Free => self.busy >= note.units && is_held == self.can_fail,
            _ => has_failed == (note.effect == Effect::Repair),
        }
    }

    #[inline(always)]
    pub(super) fn apply(&mut self, t: Ticks, note: &Note) {
        let effect = note.effect;
        self.advance_busy(t);
        match effect {
            Effect::Seize => {
                (self.busy, self.seized) = (self.busy + note.units, self.seized.saturating_add(note.units))
            }
            Effect::Free => self.busy -= note.units,
            _ => self.failures += u64::from(effect == Effect::Fail),
        }
        if self.can_fail {
            let (index, is_taken) = (note.unit as usize - 1, effect == Effect::Seize);
            match self.numbered.get_mut(index) {
                Some(unit) if !unit.has_failed && effect != Effect::Fail => unit.is_held = is_taken,
                _ => self.change_unit(t, index, effect),
            }
        }
        self.recount_overtime(t);
    }

    fn change_unit(&mut self, t: Ticks, index: usize, effect: Effect) {
        self.advance_others(t);
        self.numbered.resize(self.numbered.len().max(index + 1), Unit::default());
        self.count_unit(index, -1);
        match effect {
            Effect::Seize | Effect::Free => self.numbered[index].is_held = effect == Effect::Seize,
            _ => self.numbered[index].has_failed = effect == Effect::Fail,
        }
        self.count_unit(index, 1);
    }

    /// How many of its units have failed, on shift or not.
    pub(super) fn failed(&self) -> u64 {
        self.numbered.iter().filter(|unit| unit.has_failed).count() as u64
    }

    pub(super) fn finish(&mut self, start: Ticks, end: Ticks) -> ResourceStats {
        self.advance_busy(end);
        self.advance_others(end);
        let Areas { busy, on_shift, overtime, failed_on_shift, failed_busy } = self.areas;
        let share = |part: u128, whole: u128| (whole > 0).then(|| part as f64 / whole as f64);
        ResourceStats {
            seized: self.seized,
            utilisation: self.units.and(share(busy - failed_busy, on_shift - failed_on_shift + overtime)),
            mean_in_use: busy as f64 / (end - start).max(1) as f64,
            downtime: share(failed_on_shift, on_shift).filter(|_| self.can_fail),
            failures: self.failures,
        }
    }
}
