//! The interpreter of programs. The order of its steps and draws is the engine's identity: see
//! docs/engines.md.
//!
//! This file has the main loop, `stations` has the plainest queues, and each further feature has a module of
//! its own. The process language shares the loop and the limits, shifts and actions, and has its own way to
//! grant units, in `granting`.

mod actions;
mod arrivals;
mod blocking;
mod calendar;
mod drawn_ahead;
mod evaluation;
mod failures;
mod forks;
mod granting;
mod holdings;
mod interruptions;
mod line;
mod maths;
mod mode;
mod queues;
pub(crate) mod random;
mod reneging;
mod routing;
mod services;
mod shifts;
mod state;
mod stations;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::VecDeque;

use crate::error::Kind;
use crate::log::sink::Sink;
use crate::model::program::{Arrivals, Move, Program, Source, Step};
use crate::stats::deadlock::Remains;
use crate::time::{Ticks, ticks};
use crate::{Error, Result, time_text};
use calendar::Calendar;
use drawn_ahead::Series;
use mode::{Extended, Keyed, Mode, OneStream, Plain, PlainKeyed};
use random::{Streams, fold};
use state::{Item, ResourceState, Slot, SourceState, StepState, Ticket, UnboundRoute};
use tokens::ExtendedState;

/// A run is stuck when the clock has not moved in this many events.
const STALL_EVENTS: u64 = 500_000;
const MOST_ITEMS: usize = 5_000_000;
/// The limit on items times steps, in a run that counts visits.
const MOST_VISIT_COUNTS: usize = 100_000_000;

#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
enum Due {
    #[default]
    Arrival,
    ServiceEnd,
    Reneging,
    Shift,
    Action,
    Failure,
    /// An item has waited for a batch for as long as it will.
    Overdue,
    /// A condition that reads the clock may have come true.
    Look,
    /// A source is spent.
    Closing,
}

/// Something on the calendar.
#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
struct Appointment {
    due: Due,
    /// A source for an arrival, a resource for a shift or a failure, and otherwise a step.
    index: u16,
    ticket: Ticket,
}

/// One run in progress.
struct Run<'a, S, M: Mode> {
    program: &'a Program,
    /// The program's sources and steps, until an action sets a parameter.
    sources: &'a [Source],
    steps: &'a [Step],
    sink: &'a mut S,
    streams: M::Streams,
    calendar: Calendar<Appointment>,
    source_states: Vec<SourceState>,
    step_states: Vec<StepState>,
    resource_states: Vec<ResourceState>,
    /// The items in the system. The slots of those that left are reused.
    items: Vec<Item>,
    vacant_slots: Vec<Slot>,
    /// For each slot, its item's visits to each step. They are kept only for keyed streams and limits.
    visits: Vec<u32>,
    limits_visits: bool,
    /// Whether any step can turn an item away or keep it out.
    has_limits: bool,
    /// Steps that may now have room for a blocked item.
    may_have_room: VecDeque<usize>,
    unbound_routes: Vec<UnboundRoute>,
    /// The queue of the most urgent priority. In a run with actions, interrupted items have one before it.
    first_queue: usize,
    now: f64,
    /// The time as the log writes it.
    now_in_ticks: Ticks,
    arrived: u64,
    /// The events so far, and the steps of the process language that could go on for ever with none.
    emitted: u64,
    extended: ExtendedState<'a>,
}

/// Runs a program and gives its events to `sink`. With `lists_remains`, it returns what is left at the end.
///
/// Fails when the run passes a limit, an expression has no sound value, or the sink fails.
pub(crate) fn simulate(
    program: &Program,
    seed: u32,
    max_events: u64,
    sink: &mut impl Sink,
    lists_remains: bool,
) -> Result<Option<Remains>> {
    if program.schema > 1 {
        Run::<_, Extended>::new(program, seed, sink).finish(max_events, lists_remains)
    } else if cfg!(feature = "tools") && program.keyed_streams && program.is_plain() {
        Run::<_, PlainKeyed>::new(program, seed, sink).finish(max_events, lists_remains)
    } else if program.keyed_streams {
        Run::<_, Keyed>::new(program, seed, sink).finish(max_events, lists_remains)
    } else if program.is_plain() {
        Run::<_, Plain>::new(program, seed, sink).finish(max_events, lists_remains)
    } else {
        Run::<_, OneStream>::new(program, seed, sink).finish(max_events, lists_remains)
    }
}

impl<'a, S: Sink, M: Mode> Run<'a, S, M> {
    fn new(program: &'a Program, seed: u32, sink: &'a mut S) -> Self {
        let first_queue = usize::from(!program.actions.is_empty());
        let queues = first_queue + 1 + program.sources.iter().map(|source| source.rank).max().unwrap_or(0);
        let limits_visits = program.steps.iter().any(|step| step.visit_limit.is_some());
        Self {
            program,
            sources: &program.sources,
            steps: &program.steps,
            sink,
            streams: M::Streams::new(seed),
            calendar: Calendar::new(),
            source_states: program.sources.iter().map(SourceState::new).collect(),
            step_states: program.steps.iter().map(|_| StepState::new(queues)).collect(),
            resource_states: program.resources.iter().map(ResourceState::new).collect(),
            items: Vec::new(),
            vacant_slots: Vec::new(),
            visits: Vec::new(),
            limits_visits,
            has_limits: limits_visits || program.steps.iter().any(|step| step.queue_limit.is_some()),
            may_have_room: VecDeque::new(),
            unbound_routes: Vec::new(),
            first_queue,
            now: 0.0,
            now_in_ticks: 0,
            arrived: 0,
            emitted: 0,
            extended: if M::EXTENDED { ExtendedState::new(program) } else { ExtendedState::default() },
        }
    }

    fn finish(mut self, max_events: u64, lists_remains: bool) -> Result<Option<Remains>> {
        self.run_to_the_end(max_events)?;
        Ok(lists_remains.then(|| self.remains()))
    }

    #[inline(always)]
    fn run_to_the_end(&mut self, max_events: u64) -> Result<()> {
        let program = self.program;
        program.check_size(max_events)?;
        let counts_per_item = if self.counts_visits() { self.steps.len().max(1) } else { 1 };
        let most_items = MOST_ITEMS.min(MOST_VISIT_COUNTS / counts_per_item);
        (0..program.resources.len()).for_each(|resource| self.schedule_shift(resource));
        if M::EXTENDED {
            self.begin_extended()?;
        } else {
            (0..self.sources.len()).for_each(|source| self.schedule_arrival(source));
        }
        let changes: Vec<_> = program
            .actions
            .iter()
            .flat_map(|action| action.changes.iter().map(|change| (action.at, change)))
            .collect();
        let (mut changes, end) = (&changes[..], program.horizon.next_down());
        let (mut emitted_before_now, mut sure_until) = (0, 0);
        loop {
            // An action waits until nothing else is left to happen at its instant.
            let action_time = changes.first().filter(|_| M::FULL).map(|change| change.0);
            let (time, appointment) = match (self.next_due(action_time.unwrap_or(end)), action_time) {
                (Some(next), _) => next,
                (None, Some(time)) => (time, Appointment { due: Due::Action, ..Appointment::default() }),
                (None, None) => return Ok(()),
            };
            let is_cancelled = M::EXTENDED
                && matches!(appointment.due, Due::ServiceEnd | Due::Reneging | Due::Overdue)
                && !self.is_valid(appointment.ticket);
            if is_cancelled {
                continue;
            }
            // A sink must also be told of time 0.
            if !M::EXTENDED || time > self.now || time == 0.0 {
                emitted_before_now = if time > self.now { self.emitted } else { emitted_before_now };
                (self.now, self.now_in_ticks) = (time, ticks(time));
                self.sink.advance(self.now_in_ticks);
            }
            let (index, ticket) = (usize::from(appointment.index), appointment.ticket);
            let mut is_granted = false;
            match appointment.due {
                Due::Arrival if M::EXTENDED => is_granted = self.arrive_together(index),
                Due::Arrival => self.arrive(index),
                Due::ServiceEnd if M::FULL && !M::EXTENDED && !self.is_valid(ticket) => {}
                Due::ServiceEnd if M::EXTENDED => self.finish_job(index, ticket.slot),
                Due::ServiceEnd => self.end_service(index, ticket.slot),
                _ if !M::FULL => {}
                Due::Reneging => self.renege(index, ticket),
                Due::Shift => self.begin_shift(index),
                Due::Action => changes.split_off_first().into_iter().for_each(|change| self.apply(change.1)),
                _ if !M::EXTENDED => {}
                Due::Failure => self.fail(index, ticket.slot),
                Due::Overdue => self.become_overdue(index, ticket.slot),
                Due::Look => self.look_again(index),
                Due::Closing => self.extended.open_sources -= 1,
            }
            if M::EXTENDED {
                self.settle(is_granted)?;
                if self.stop_if_empty() {
                    return Ok(());
                }
            } else if M::FULL && !self.may_have_room.is_empty() {
                self.admit_blocked();
            }
            if self.emitted > sure_until {
                sure_until = self.check_limits(max_events, most_items, emitted_before_now)?;
            }
            self.sink.between_steps()?;
        }
    }

    /// Returns the number of events up to which no limit can be passed. Each new item has an event.
    #[cold]
    fn check_limits(&self, max_events: u64, most_items: usize, emitted_before_now: u64) -> Result<u64> {
        if self.emitted > max_events {
            return Err(Error::too_many_events(max_events));
        }
        if self.items.len() > most_items {
            return Err(too_many_items(most_items));
        }
        if self.emitted - emitted_before_now > STALL_EVENTS {
            return Err(stalled(self.now));
        }
        let room = (most_items - self.items.len()) as u64;
        Ok(max_events.min(self.emitted + room).min(emitted_before_now + STALL_EVENTS))
    }

    /// The next appointment, unless it is later than `until`.
    #[inline(always)]
    fn next_due(&mut self, until: f64) -> Option<(f64, Appointment)> {
        match self.extended.due_at_once.take_if(|_| M::EXTENDED) {
            Some(appointment) => Some((self.now, appointment)),
            None => self.calendar.pull(until),
        }
    }

    #[inline(always)]
    fn is_valid(&self, ticket: Ticket) -> bool {
        self.items[ticket.slot as usize].ticket_number == ticket.number
    }

    #[inline(always)]
    fn schedule(&mut self, time: f64, due: Due, index: usize, ticket: Ticket) {
        self.calendar.schedule(time, Appointment { due, index: index as u16, ticket });
    }

    /// When a source's `number`th arrival comes, if its gaps read no state.
    #[inline(always)]
    fn next_arrival_time(&mut self, index: usize, number: u64) -> f64 {
        let (source, state) = (&self.sources[index], &mut self.source_states[index]);
        if let Arrivals::Every { gap } = &source.arrivals
            && M::Streams::KEYED
        {
            let series =
                || Series { from: gap, purpose: source.stream_key, source_key: source.stream_key, visit: 0 };
            return self.now + state.gaps.get(number, &mut self.streams, series);
        }
        let random = self.streams.stream(source.stream_key, fold(source.stream_key, number), 0);
        match &source.arrivals {
            Arrivals::Every { gap } => self.now + gap.sample(random),
            Arrivals::Rates { rates } => {
                state.expected += rates.draw_gap(random);
                rates.time_of(state.expected).max(self.now)
            }
            Arrivals::Timetable { times } => times.get(number as usize - 1).copied().unwrap_or(f64::INFINITY),
        }
    }

    /// Gives an item a slot, with no visits yet.
    #[inline(always)]
    fn add_item(&mut self, item: Item) -> Slot {
        let slot = self.vacant_slots.pop().map_or(self.items.len(), |slot| slot as usize);
        match self.items.get_mut(slot) {
            Some(old) => *old = Item { ticket_number: old.ticket_number, ..item },
            None => self.items.push(item),
        }
        if self.counts_visits() {
            let steps = self.steps.len();
            match self.visits.get_mut(slot * steps..(slot + 1) * steps) {
                Some(visits) => state::clear(visits),
                None => self.visits.resize((slot + 1) * steps, 0),
            }
        }
        slot as Slot
    }

    #[inline(always)]
    fn counts_visits(&self) -> bool {
        M::Streams::KEYED || M::FULL && self.limits_visits
    }

    /// How often an item has come to a step.
    #[inline(always)]
    fn visits(&self, slot: Slot, step: usize) -> u32 {
        if self.counts_visits() { self.visits[slot as usize * self.steps.len() + step] } else { 0 }
    }

    /// The move that an item makes when it has drawn this one.
    #[inline(always)]
    fn unless_unbound(&self, origin: usize, drawn: Move) -> Move {
        let is_drawn =
            |route: &&UnboundRoute| M::FULL && (route.origin, route.destination) == (origin, drawn.place);
        self.unbound_routes.iter().find(is_drawn).map_or(drawn, |route| route.instead)
    }

    /// What is left at the end of the run, as the reader of its log would find it.
    #[cold]
    fn remains(&self) -> Remains {
        let standing =
            |item: &Item| Some((item.id, item.history.latest_event_type().filter(|_| item.id > 0)?));
        let holdings = self.extended.tokens.iter().zip(&self.items).flat_map(|(token, item)| {
            let held = token.holdings.iter().filter(|holding| !holding.is_owed);
            held.map(|holding| (item.id, self.program.resources[holding.resource].place, holding.units))
        });
        Remains {
            latest_events: self.items.iter().filter_map(standing).collect(),
            holdings: holdings.collect(),
            made: self.source_states.iter().map(|state| state.made + state.published).collect(),
        }
    }
}

#[cold]
fn too_many_items(limit: usize) -> Error {
    Error::new(Kind::Limit, format!("the run passed the limit of {limit} items in the system at once"))
        .with_value(limit)
}

#[cold]
fn stalled(time: f64) -> Error {
    let time = time_text(time);
    Error::new(Kind::Stalled, format!("the clock is stuck at {time}: a loop takes no time")).with_value(time)
}
