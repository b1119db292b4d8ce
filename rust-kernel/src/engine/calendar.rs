//! The queue of things to come. It knows nothing about models.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::select_unpredictable;

/// How many entries are kept outside the heap.
const NEAR: usize = 8;
const VACANT: u128 = u128::MAX;

/// Yields entries by time; those of one time come in the order in which they were scheduled.
///
/// Most models have only a few entries pending, in an order that no branch predictor can guess. A few
/// slots searched without branching beat a heap there, so the heap takes only what does not fit.
pub(crate) struct Calendar<T> {
    /// The time's bits, then the sequence number, then the slot. Times are not negative, so their bits sort.
    keys: [u128; NEAR],
    values: [T; NEAR],
    /// A bit for each slot in use.
    used: u8,
    rest: BinaryHeap<Reverse<(u128, T)>>,
    scheduled: u64,
}

impl<T: Copy + Default + Ord> Calendar<T> {
    pub(crate) fn new() -> Self {
        let (keys, values) = ([VACANT; NEAR], [T::default(); NEAR]);
        Self { keys, values, used: 0, rest: BinaryHeap::new(), scheduled: 0 }
    }

    #[inline(always)]
    pub(crate) fn schedule(&mut self, time: f64, value: T) {
        let slot = self.used.trailing_ones() as usize;
        let key = u128::from(time.abs().to_bits()) << 64 | u128::from(self.scheduled | (slot % NEAR) as u64);
        self.scheduled += NEAR as u64;
        if slot < NEAR {
            (self.keys[slot], self.values[slot]) = (key, value);
            self.used |= 1 << slot;
        } else {
            self.rest.push(Reverse((key, value)));
        }
    }

    /// As `schedule`, for an entry that is likely to wait long, and so should not take up a slot.
    pub(crate) fn schedule_far_off(&mut self, time: f64, value: T) {
        let key = u128::from(time.abs().to_bits()) << 64 | u128::from(self.scheduled);
        self.scheduled += NEAR as u64;
        self.rest.push(Reverse((key, value)));
    }

    /// The next entry, unless it is later than `until`. With `expects_few`, it first tries half of the slots.
    #[inline(always)]
    pub(crate) fn pull(&mut self, until: f64, expects_few: bool) -> Option<(f64, T)> {
        let earlier = |a: u128, b: u128| select_unpredictable(a < b, a, b);
        let [a, b, c, d, e, f, g, h] = self.keys;
        let mut first = earlier(earlier(a, b), earlier(c, d));
        if !expects_few || self.used >> 4 != 0 {
            first = earlier(first, earlier(earlier(e, f), earlier(g, h)));
        }
        let slot = first as usize % NEAR;
        let is_due = |key: u128| (key >> 64) as u64 <= until.abs().to_bits();
        let (key, value) = match self.rest.peek() {
            Some(Reverse((key, _))) if *key < first && is_due(*key) => self.rest.pop()?.0,
            _ if !is_due(first) => return None,
            _ => {
                self.used &= !(1 << slot);
                self.keys[slot] = VACANT;
                (first, self.values[slot])
            }
        };
        Some((f64::from_bits((key >> 64) as u64), value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_come_first_in_first_out() {
        let mut calendar = Calendar::new();
        for (time, name) in [(2.0, 'd'), (1.0, 'b'), (2.0, 'e'), (-0.0, 'a'), (1.0, 'c')] {
            calendar.schedule(time, name);
        }
        let order: String = std::iter::from_fn(|| calendar.pull(9.0, true)).map(|(_, name)| name).collect();
        assert_eq!(order, "abcde");
    }

    #[test]
    fn the_order_holds_across_the_slots_and_the_heap() {
        let mut calendar = Calendar::new();
        let time = |n: u32| f64::from(n * 7 % 5);
        (0..40).for_each(|n| calendar.schedule(time(n), n));
        let mut expected: Vec<u32> = (0..40).collect();
        expected.sort_by(|a, b| time(*a).total_cmp(&time(*b)));
        assert_eq!(
            std::iter::from_fn(|| calendar.pull(9.0, true)).map(|(_, n)| n).collect::<Vec<_>>(),
            expected
        );
    }
}
