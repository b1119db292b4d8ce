//! How a run in the process language begins, takes in items and ends.

use super::evaluation::Site;
use super::mode::Mode;
use super::random::{Streams, Uniform, fold};
use super::state::{Item, NO_STEP, Ticket};
use super::{Due, Run};
use crate::Result;
use crate::log::catalog::Effect;
use crate::log::sink::{Note, Sink};
use crate::model::program::{Arrivals, MOST_AT_ONCE};
use crate::stats::tally::ItemHistory;

impl<S: Sink, M: Mode> Run<'_, S, M> {
    /// Logs the variables, and starts the clocks of failing units and then of sources.
    pub(super) fn begin_extended(&mut self) -> Result<()> {
        for (index, variable) in self.program.variables.iter().enumerate() {
            self.log_level(index, variable.initial);
        }
        (0..self.program.resources.len()).for_each(|resource| self.recount_units(resource));
        (0..self.sources.len()).for_each(|source| self.schedule_next_arrival(source));
        self.settle(false)
    }

    fn schedule_next_arrival(&mut self, index: usize) {
        let time = self.draw_next_arrival(index);
        self.schedule_arrival_at(time, index);
    }

    /// The time of a source's next arrival, which is infinite if it has run out.
    #[cfg_attr(feature = "tools", inline(always))]
    fn draw_next_arrival(&mut self, index: usize) -> f64 {
        let (source, state) = (&self.sources[index], &self.source_states[index]);
        let number = state.arrivals + 1;
        match &source.arrivals {
            _ if source.limit.is_some_and(|limit| state.made >= limit) => f64::INFINITY,
            _ if number == 1 && source.first.is_some() => source.first.unwrap_or(0.0),
            Arrivals::Every { gap } if gap.reads_state() => {
                let stream = (source.stream_key, fold(source.stream_key, number), 0);
                self.now + self.draw_from(gap, stream, Site { slot: None, place: index, key: "every" })
            }
            _ => self.next_arrival_time(index, number),
        }
    }

    /// Schedules a source's next arrival or, if that is too late, the moment at which it is spent.
    #[cfg_attr(feature = "tools", inline(always))]
    fn schedule_arrival_at(&mut self, time: f64, index: usize) {
        let until = self.sources[index].until.unwrap_or(f64::INFINITY);
        if time < until {
            self.schedule(time, Due::Arrival, index, Ticket::default());
        } else {
            let spent_at = if time == f64::INFINITY { self.now } else { until.max(self.now) };
            self.schedule(spent_at, Due::Closing, index, Ticket::default());
        }
    }

    /// Makes the items of one arrival, and of any others that a timetable has at the same time.
    ///
    /// Returns true if it has certainly granted units afterwards.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn arrive_together(&mut self, index: usize) -> bool {
        let source = &self.sources[index];
        if source.group.is_some()
            || !matches!(&source.arrivals, Arrivals::Every { gap } if !gap.reads_state())
        {
            self.make_groups(index);
            self.schedule_next_arrival(index);
            return false;
        }
        let state = &mut self.source_states[index];
        (state.arrivals, state.made) = (state.arrivals + 1, state.made + 1);
        // Drawn first, the gap is worked out by the processor while the item moves.
        let time = self.draw_next_arrival(index);
        self.make_item_inlined(index, self.source_states[index].made);
        self.schedule_arrival_at(time, index);
        true
    }

    #[inline(never)]
    fn make_groups(&mut self, index: usize) {
        let source = &self.sources[index];
        loop {
            self.source_states[index].arrivals += 1;
            let room = source.limit.map_or(u64::MAX, |limit| limit - self.source_states[index].made);
            let count = self.group_size(index).min(room);
            self.emitted += u64::from(count == 0);
            for _ in 0..count {
                self.source_states[index].made += 1;
                self.make_item(index, self.source_states[index].made);
            }
            let Arrivals::Timetable { times } = &source.arrivals else { break };
            let next = times.get(self.source_states[index].arrivals as usize);
            // Groups take a step each, so that the run's limits are looked at between them.
            if source.group.is_some() || next.is_none_or(|&next| next > self.now) {
                break;
            }
        }
    }

    fn group_size(&mut self, index: usize) -> u64 {
        let source = &self.sources[index];
        let Some(group) = &source.group else { return 1 };
        let stream = (source.group_key, fold(source.stream_key, self.source_states[index].arrivals), 0);
        let site = Site { slot: None, place: index, key: "group" };
        let size = (self.draw_from(group, stream, site) + 0.5).floor();
        if size > MOST_AT_ONCE as f64 { self.fault(site, "is over 100,000") as u64 } else { size as u64 }
    }

    /// Makes a source's `number`th item, and sends it on its way.
    pub(super) fn make_item(&mut self, index: usize, number: u64) {
        self.make_item_inlined(index, number);
    }

    #[cfg_attr(feature = "tools", inline(always))]
    fn make_item_inlined(&mut self, index: usize, number: u64) {
        let source = &self.sources[index];
        let stream_key = fold(source.stream_key, number);
        let mut item_type = source.first_item_type;
        if let Some((_, others @ [_, ..])) = source.shares.split_last() {
            let (draw, mut cumulative) =
                (self.streams.stream(source.class_key, stream_key, 0).uniform(), 0.0);
            let is_passed = |share: &&f64| {
                cumulative += **share;
                cumulative <= draw
            };
            item_type += others.iter().take_while(is_passed).count();
        }
        self.arrived += 1;
        let item = Item {
            id: self.arrived,
            stream_key,
            number,
            item_type: item_type as u32,
            ticket_number: 0,
            served_at: NO_STEP,
            start_order: 0,
            history: ItemHistory::new(self.program.events.len(), item_type, self.now_in_ticks),
        };
        let slot = self.add_token(item, self.now);
        self.assign_at_source(index, slot);
        self.take_route(&source.routes, slot, None);
        self.grant();
    }

    /// Ends the run, and returns true, if the model stops when it is empty and now is.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn stop_if_empty(&mut self) -> bool {
        let is_empty = self.extended.open_sources == 0 && self.extended.present == 0;
        let end_event = self.program.end_event.filter(|_| is_empty);
        end_event.map(|event| self.note(Note::of(event, Effect::End, 0))).is_some()
    }
}
