//! Draws on keyed streams, made a block at a time for the next items of a source.
//!
//! Such a draw depends only on who asks for it, so making it early changes nothing. Side by side, draws
//! overlap in the processor; one by one, the kernel would wait for each.

use super::Run;
use super::mode::Mode;
use super::random::{Streams, fold};
use super::state::{Item, Slot};
use crate::log::sink::Sink;
use crate::model::distribution::Distribution;
use crate::model::program::Assignment;

const BLOCK: usize = 32;
/// Items overtake each other, so a few blocks are kept.
const KEPT: usize = 4 * BLOCK;

/// Which draws are meant: those that a source's items make for one purpose, on one of their visits.
#[derive(Clone, Copy)]
pub(super) struct Series<'a> {
    pub(super) from: &'a Distribution,
    pub(super) purpose: u64,
    pub(super) source_key: u64,
    pub(super) visit: u32,
}

/// Some draws of one series, by the items' numbers at their source.
#[derive(Clone)]
pub(super) struct DrawnAhead {
    values: [f64; KEPT],
    /// It has the draws for this many numbers, from `first` on.
    count: u64,
    first: u64,
    /// How many draws have been asked for.
    asked: u64,
}

impl Default for DrawnAhead {
    fn default() -> Self {
        Self { values: [0.0; KEPT], count: 0, first: 0, asked: 0 }
    }
}

impl DrawnAhead {
    /// The draw of the item with this number.
    #[inline(always)]
    pub(super) fn get<'a>(
        &mut self,
        number: u64,
        streams: &mut impl Streams,
        series: impl FnOnce() -> Series<'a>,
    ) -> f64 {
        self.asked += 1;
        if number.wrapping_sub(self.first) < self.count {
            self.values[number as usize % KEPT]
        } else {
            self.draw(number, streams, series())
        }
    }

    #[inline(never)]
    fn draw(&mut self, number: u64, streams: &mut impl Streams, series: Series) -> f64 {
        let Series { from, purpose, source_key, visit } = series;
        // Most of a block would be wasted if fewer than half of the items asked.
        if number < self.first || number > 2 * self.asked {
            return from.sample(streams.stream(purpose, fold(source_key, number), visit));
        }
        let end = self.first + self.count;
        let follows_on = self.count > 0 && number < end + BLOCK as u64;
        let start = if follows_on { end } else { number };
        let keys: [u64; BLOCK] = std::array::from_fn(|offset| fold(source_key, start + offset as u64));
        for (each, value) in (start..).zip(streams.sample_for_each(from, purpose, keys, visit)) {
            self.values[each as usize % KEPT] = value;
        }
        self.count = (if follows_on { self.count } else { 0 } + BLOCK as u64).min(KEPT as u64);
        self.first = start + BLOCK as u64 - self.count;
        self.values[number as usize % KEPT]
    }
}

impl<S: Sink, M: Mode> Run<'_, S, M> {
    /// The time of an item's service at a step, from a distribution that reads no state.
    #[inline(always)]
    pub(super) fn draw_service(&mut self, from: &Distribution, index: usize, slot: Slot) -> f64 {
        if let Some(time) = from.fixed_value() {
            return time;
        }
        let Item { stream_key, number, item_type, .. } = self.items[slot as usize];
        let (purpose, visit) = (self.steps[index].service_key, self.visits(slot, index));
        if M::Streams::KEYED && visit == 1 && number > 0 {
            let times = &mut self.step_states[index].service_times;
            let (drawn_for, ahead) =
                &mut **times.get_or_insert_with(|| Box::new((item_type, DrawnAhead::default())));
            if *drawn_for == item_type {
                let source_key =
                    || self.sources[self.program.item_types[item_type as usize].source].stream_key;
                return ahead.get(number, &mut self.streams, || Series {
                    from,
                    purpose,
                    source_key: source_key(),
                    visit,
                });
            }
        }
        from.sample(self.streams.stream(purpose, stream_key, visit))
    }

    /// The value of a source's assignment for an item that it has just made, if that reads no state.
    #[inline(always)]
    pub(super) fn draw_set_value(
        &mut self,
        assignment: &Assignment,
        source: usize,
        position: usize,
        slot: Slot,
    ) -> f64 {
        let (from, purpose) = (&assignment.value, assignment.stream_key);
        let series = || Series { from, purpose, source_key: self.sources[source].stream_key, visit: 0 };
        self.source_states[source].set_values[position].get(
            self.items[slot as usize].number,
            &mut self.streams,
            series,
        )
    }

    /// Forgets all that has been drawn ahead, since a parameter has changed.
    pub(super) fn forget_draws(&mut self) {
        for source in &mut self.source_states {
            source.gaps = DrawnAhead::default();
            source.set_values.fill(DrawnAhead::default());
        }
        self.step_states.iter_mut().for_each(|step| step.service_times = None);
    }
}
