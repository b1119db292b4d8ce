//! Expressions, draws and assignments during a run.

use super::Run;
use super::mode::Mode;
use super::random::Streams;
use super::state::Slot;
use crate::error::Kind;
use crate::log::catalog::Effect;
use crate::log::sink::{Note, Sink};
use crate::model::distribution::Distribution;
use crate::model::expression::{Expression, LARGEST, Operation, State, Undefined};
use crate::model::program::{Assignment, Variable};
use crate::{Error, time_text};

/// Where a value is worked out: for whom, at which place and under which key.
#[derive(Clone, Copy)]
pub(super) struct Site<'k> {
    pub(super) slot: Option<Slot>,
    pub(super) place: usize,
    pub(super) key: &'k str,
}

/// A run as one item sees it.
pub(super) struct View<'r, 'a, S, M: Mode> {
    pub(super) run: &'r Run<'a, S, M>,
    pub(super) slot: Slot,
}

impl<S: Sink, M: Mode> State for View<'_, '_, S, M> {
    #[inline(always)]
    fn read(&self, operation: Operation, index: usize) -> f64 {
        let run = self.run;
        match operation {
            Operation::Variable => run.extended.variables[index],
            Operation::Attribute => {
                run.extended.attributes[self.slot as usize * run.program.attributes.len() + index]
            }
            _ => self.read_anything_else(operation, index),
        }
    }
}

impl<S: Sink, M: Mode> View<'_, '_, S, M> {
    #[inline(never)]
    fn read_anything_else(&self, operation: Operation, index: usize) -> f64 {
        let (run, slot) = (self.run, self.slot);
        let item_type = || run.program.item_types[run.items[slot as usize].item_type as usize];
        match operation {
            Operation::Now => run.now,
            Operation::Age => run.now - run.token(slot).arrival,
            Operation::Beaten => {
                f64::from(run.ancestry(slot).any(|each| run.token(each).family.ends_at.is_some()))
            }
            Operation::OfClass => f64::from(item_type().class_index == Some(index)),
            Operation::OfSource => f64::from(item_type().source == index),
            Operation::BatchTotal => run.token(run.job_of(slot)).totals[index],
            Operation::Queue => run.step_states[index].waiting as f64,
            Operation::Busy => run.busy_units(index) as f64,
            Operation::Free => run.free_units(index).max(0) as f64,
            _ => f64::from(run.has_working_unit(index)),
        }
    }
}

/// A variable or an order as the log writes it.
#[inline(always)]
pub(super) fn to_six_decimals(value: f64) -> f64 {
    // Numbers near this one have no fraction, so only a whole one survives being added to it.
    const WHOLE: f64 = 6_755_399_441_055_744.0;
    if value + WHOLE - WHOLE == value || value.abs() >= 1e9 {
        // Adding 0 turns -0 into 0.
        return value + 0.0;
    }
    (value * 1e6 + 0.5).floor() / 1e6
}

impl<S: Sink, M: Mode> Run<'_, S, M> {
    /// The value of an expression. If it has none, that is 0 and the run is to stop.
    #[inline(always)]
    pub(super) fn evaluate(&mut self, expression: &Expression, site: Site) -> f64 {
        let value = expression.value(&View { run: self, slot: site.slot.unwrap_or(0) });
        value.unwrap_or_else(|undefined| self.fault(site, undefined.phrase()))
    }

    /// Notes that the run is to stop, and returns 0 to go on with until then.
    #[cold]
    pub(super) fn fault(&mut self, Site { slot, place, key }: Site, phrase: &str) -> f64 {
        let id = slot.map_or(0, |slot| self.items[slot as usize].id);
        let subject = if id > 0 { format!(" for item {id}") } else { String::new() };
        let message = format!("`{key}` {phrase}{subject} at time {}", time_text(self.now));
        let error = Error::new(Kind::BadValue, message).with_value(key).within(&self.program.places[place]);
        self.extended.fault.get_or_insert(error);
        0.0
    }

    /// Draws for an item at a place, from its own stream for that visit.
    #[inline(always)]
    pub(super) fn draw(
        &mut self,
        from: &Distribution,
        purpose: u64,
        slot: Slot,
        place: usize,
        key: &str,
    ) -> f64 {
        let visit = place.checked_sub(self.sources.len()).map_or(0, |step| self.visits(slot, step));
        let stream = (purpose, self.items[slot as usize].stream_key, visit);
        self.draw_from(from, stream, Site { slot: Some(slot), place, key })
    }

    /// `stream` is a purpose, an item's key and a visit.
    #[inline(always)]
    pub(super) fn draw_from(&mut self, from: &Distribution, stream: (u64, u64, u32), site: Site) -> f64 {
        if M::EXTENDED && from.reads_state() {
            return self.draw_with_state(from, stream, site);
        }
        if M::EXTENDED
            && let Some(value) = from.fixed_value()
        {
            return value;
        }
        from.sample(self.streams.stream(stream.0, stream.1, stream.2))
    }

    pub(super) fn draw_with_state(
        &mut self,
        from: &Distribution,
        stream: (u64, u64, u32),
        site: Site,
    ) -> f64 {
        let (mut few, mut many) = ([0.0; 3], Vec::new());
        let args = match from.expressions.len() {
            count @ ..=3 => &mut few[..count],
            count => {
                many.resize(count, 0.0);
                &mut many[..]
            }
        };
        for (arg, expression) in args.iter_mut().zip(&from.expressions) {
            *arg = self.evaluate(expression, site);
        }
        let drawn = from.sample_with(args, &mut self.streams.stream(stream.0, stream.1, stream.2));
        drawn.unwrap_or_else(|phrase| self.fault(site, &phrase))
    }

    #[inline(always)]
    pub(super) fn assign(&mut self, assignments: &[Assignment], slot: Slot, place: usize) {
        if !assignments.is_empty() {
            self.assign_each(assignments, slot, place);
        }
    }

    fn assign_each(&mut self, assignments: &[Assignment], slot: Slot, place: usize) {
        for assignment in assignments {
            self.assign_one(assignment, slot, place, None);
        }
    }

    /// Makes the assignments of a source for an item that it has just made.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn assign_at_source(&mut self, index: usize, slot: Slot) {
        for (position, assignment) in self.sources[index].set.iter().enumerate() {
            self.assign_one(assignment, slot, index, Some(position));
        }
    }

    /// `position` is the assignment's among those of its source, if it is a source's.
    #[inline(always)]
    fn assign_one(&mut self, assignment: &Assignment, slot: Slot, place: usize, position: Option<usize>) {
        let Assignment { value: from, stream_key: purpose, key, .. } = assignment;
        let value = if let Some(expression) = from.only_expression() {
            expression.value(&View { run: self, slot })
        } else {
            let drawn = match position {
                Some(position) if !from.reads_state() => {
                    self.draw_set_value(assignment, place, position, slot)
                }
                _ => self.draw(from, *purpose, slot, place, key),
            };
            // Only an operation or a draw can make a value too large, and an operation says so itself.
            if drawn.abs() <= LARGEST { Ok(drawn) } else { Err(Undefined::Overflow) }
        };
        let value = value.unwrap_or_else(|undefined| {
            self.fault(Site { slot: Some(slot), place, key }, undefined.phrase())
        });
        if !assignment.sets_variable {
            self.extended.attributes[slot as usize * self.program.attributes.len() + assignment.index] =
                value;
        } else if std::mem::replace(&mut self.extended.variables[assignment.index], value) != value {
            self.log_level(assignment.index, value);
        }
    }

    #[inline(always)]
    pub(super) fn log_level(&mut self, variable: usize, value: f64) {
        let value = to_six_decimals(value);
        let Variable { level_event, place, .. } = self.program.variables[variable];
        self.note(Note { value, ..Note::of(level_event, Effect::Level, place) });
    }

    /// Works out what expressions read of a batch, as its items are now.
    pub(super) fn total_batch(&mut self, batch: Slot) {
        let mut totals = std::mem::take(&mut self.token_mut(batch).totals);
        totals.clear();
        for term in &self.program.batch_terms {
            let value = |&slot: &Slot| term.value(&View { run: self, slot }).unwrap_or(0.0);
            totals.push(self.token(batch).members.iter().map(value).fold(0.0, |sum, value| sum + value));
        }
        self.token_mut(batch).totals = totals;
    }
}
