//! The further state of a run in the process language.
//!
//! A token is anything that can queue and hold units: an item, a copy of one, a batch or a repair. Each has
//! the slot of an [`Item`], whose id is 0 for the last two. A job is the token that a service belongs to.

use std::cell::Cell;
use std::rc::Rc;

use super::holdings::{Holding, Pool};
use super::mode::Mode;
use super::queues::{Queue, Turn};
use super::state::{Item, Slot, clear};
use super::{Appointment, Run};
use crate::Error;
use crate::log::sink::{Details, Event, Note, Sink};
use crate::model::expression::Operation;
use crate::model::program::{Fork, Program};

#[derive(Default)]
pub(super) struct ExtendedState<'a> {
    /// One for each slot.
    pub(super) tokens: Vec<Token<'a>>,
    /// For each slot, its attributes.
    pub(super) attributes: Vec<f64>,
    pub(super) variables: Vec<f64>,
    pub(super) queues: Vec<Queue>,
    pub(super) pools: Vec<Pool>,
    /// The steps at which someone may now be able to start.
    pub(super) to_try: Vec<usize>,
    /// The steps that have a `wait_until`, those whose condition reads the clock, and those that can block.
    pub(super) conditional_steps: Vec<usize>,
    pub(super) clock_watching_steps: Vec<usize>,
    pub(super) blocking_steps: Vec<usize>,
    /// The tokens from which units have been taken, and that wait to have them back.
    pub(super) owed: Vec<Slot>,
    /// The end of a service that takes no time, if it is the next thing due. It need not go on the calendar.
    pub(super) due_at_once: Option<Appointment>,
    /// Room for the copies that a fork is making.
    pub(super) new_copies: Vec<Slot>,
    /// An item that has finished, and whose server and needs count as free while its way on is chosen.
    pub(super) leaving: Option<Slot>,
    /// An item for which room in a queue is being sought.
    pub(super) entering: Option<Slot>,
    /// It is true whenever anyone waits at a step with a `wait_until`.
    pub(super) may_await_condition: bool,
    /// It gives each turn in a queue, and each holding, its order.
    pub(super) serial: i64,
    /// How many items and copies there are.
    pub(super) present: u64,
    pub(super) open_sources: usize,
    /// The first value that made no sense. The run stops once the present event is over.
    pub(super) fault: Option<Error>,
}

/// What a job is doing at its step.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Phase {
    /// It is at no step, or is in a batch, which has the phase for it.
    #[default]
    Elsewhere,
    Waiting,
    /// It has left the queue, and is taking its units.
    Starting,
    Serving,
    Paused,
    Finished,
}

/// How a waiting job came to be in the queue.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Entry {
    #[default]
    Fresh,
    Displaced,
    Crashed,
}

#[derive(Default)]
pub(super) struct Token<'a> {
    pub(super) arrival: f64,
    pub(super) step: usize,
    pub(super) phase: Phase,
    pub(super) entry: Entry,
    /// Its priority at its step.
    pub(super) priority: i64,
    pub(super) turn: Turn,
    /// The number of its place in its step's queue, or 0 while it has none.
    pub(super) queue_stamp: i64,
    pub(super) is_overdue: bool,
    /// The whole time of its service, what is left of that while it is stopped, and its end while it is not.
    pub(super) duration: f64,
    pub(super) remaining: f64,
    pub(super) ends_at: f64,
    pub(super) holdings: Vec<Holding>,
    /// The batch that an item is in.
    pub(super) batch: Option<Slot>,
    /// A batch's items, and the totals that expressions read of them.
    pub(super) members: Vec<Slot>,
    pub(super) totals: Vec<f64>,
    pub(super) family: Family<'a>,
}

/// A token's part in its item's forks.
#[derive(Default)]
pub(super) struct Family<'a> {
    /// Its number among the item's copies, or 0 for the item itself.
    pub(super) copy: u32,
    /// How many copies the item has had. They all share it.
    pub(super) copies_made: Option<Rc<Cell<u32>>>,
    pub(super) parent: Option<Slot>,
    /// The steps with a join that its branch can lead to.
    pub(super) joins: &'a [usize],
    /// Those that any branch of its fork can lead to, in order.
    pub(super) join_order: &'a [usize],
    /// The join at which it waits for others.
    pub(super) gathering_at: Option<usize>,
    /// The join at which it ends, because another copy came there first.
    pub(super) ends_at: Option<usize>,
    /// While it is forked: the fork, its copies, and whether any has left without being lost.
    pub(super) fork: Option<&'a Fork>,
    pub(super) children: Vec<Slot>,
    pub(super) has_completed_copy: bool,
}

impl Family<'_> {
    /// Whether a join must wait for this copy. It need not for one that is already there, or at a later one.
    pub(super) fn may_yet_come_to(&self, step: usize) -> bool {
        let position = |step: usize| self.join_order.iter().position(|&each| each == step);
        self.gathering_at.is_none_or(|here| here != step && position(here) < position(step))
            && self.joins.contains(&step)
    }
}

impl ExtendedState<'_> {
    pub(super) fn new(program: &Program) -> Self {
        let steps = 0..program.steps.len();
        Self {
            variables: program.variables.iter().map(|variable| variable.initial).collect(),
            queues: steps.clone().map(|_| Queue::default()).collect(),
            pools: program.resources.iter().map(|_| Pool::default()).collect(),
            conditional_steps: steps
                .clone()
                .filter(|&step| program.steps[step].wait_until.is_some())
                .collect(),
            clock_watching_steps: steps
                .clone()
                .filter(|&step| {
                    program.steps[step]
                        .wait_until
                        .as_ref()
                        .is_some_and(|condition| condition.reads(&Operation::reads_the_clock))
                })
                .collect(),
            blocking_steps: steps.filter(|&step| program.steps[step].blocks()).collect(),
            open_sources: program.sources.len(),
            ..Self::default()
        }
    }

    pub(super) fn next_serial(&mut self) -> i64 {
        self.serial += 1;
        self.serial
    }
}

impl<'a, S: Sink, M: Mode> Run<'a, S, M> {
    #[inline(always)]
    pub(super) fn token(&self, slot: Slot) -> &Token<'a> {
        &self.extended.tokens[slot as usize]
    }

    #[inline(always)]
    pub(super) fn token_mut(&mut self, slot: Slot) -> &mut Token<'a> {
        &mut self.extended.tokens[slot as usize]
    }

    /// Makes a token with no attributes set. One that left has emptied its lists, whose memory is used again.
    #[inline(always)]
    pub(super) fn add_token(&mut self, item: Item, arrival: f64) -> Slot {
        let slot = self.add_item(item);
        let count = self.program.attributes.len();
        if slot as usize == self.extended.tokens.len() {
            self.extended.tokens.push(Token::default());
            self.extended.attributes.resize(self.items.len() * count, 0.0);
        } else if count > 0 {
            clear(&mut self.extended.attributes[slot as usize * count..][..count]);
        }
        self.extended.present += u64::from(item.id > 0);
        let token = self.token_mut(slot);
        (token.arrival, token.phase) = (arrival, Phase::Elsewhere);
        let family = &mut token.family;
        // Only what has been forked, or is a copy, has a count of copies.
        if family.copies_made.is_some() {
            (family.copy, family.copies_made, family.parent, family.fork) = (0, None, None, None);
            (family.gathering_at, family.ends_at) = (None, None);
        }
        slot
    }

    /// Makes a token that the log does not follow, and that draws as the one in `like` does.
    pub(super) fn add_stand_in(&mut self, like: Slot) -> Slot {
        self.add_token(Item { id: 0, ..self.items[like as usize] }, self.now)
    }

    #[inline(always)]
    pub(super) fn remove_token(&mut self, slot: Slot) {
        self.extended.present -= u64::from(self.items[slot as usize].id > 0);
        self.vacant_slots.push(slot);
    }

    /// The job that an item is served in: its batch, or else itself.
    #[inline(always)]
    pub(super) fn job_of(&self, slot: Slot) -> Slot {
        self.token(slot).batch.unwrap_or(slot)
    }

    /// How many items a job has. A repair counts as one.
    #[inline(always)]
    pub(super) fn size_of(&self, job: Slot) -> usize {
        self.token(job).members.len().max(1)
    }

    #[inline(always)]
    pub(super) fn member(&self, job: Slot, position: usize) -> Slot {
        self.token(job).members.get(position).copied().unwrap_or(job)
    }

    /// Logs an event for each item of a job.
    pub(super) fn log_for_each(&mut self, event_type: Option<usize>, job: Slot) {
        for position in 0..self.size_of(job) {
            event_type.into_iter().for_each(|event_type| self.log(event_type, self.member(job, position)));
        }
    }

    pub(super) fn log(&mut self, event_type: usize, slot: Slot) {
        self.log_move(event_type, slot, None, None);
    }

    /// `source` is for an item's first event, and `order` for one that joins a queue which has it.
    #[inline(always)]
    pub(super) fn log_move(
        &mut self,
        event_type: usize,
        slot: Slot,
        source: Option<usize>,
        order: Option<f64>,
    ) {
        let copy = self.token(slot).family.copy;
        let item = &mut self.items[slot as usize];
        let class = source.and_then(|_| self.program.item_types[item.item_type as usize].class_index);
        self.emitted += 1;
        let event = Event { t: self.now_in_ticks, id: item.id, event_type, source };
        self.sink.record_with(event, Details { copy, class, order }, &mut item.history);
    }

    #[inline(always)]
    pub(super) fn note(&mut self, note: Note) {
        self.emitted += 1;
        self.sink.note(self.now_in_ticks, note);
    }
}
