//! The queue of things to come. It knows nothing about models.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::select_unpredictable;

/// This many entries are kept outside the heap, in groups of `GROUP` slots.
const SLOTS: usize = 32;
const GROUP: usize = 8;
/// The last bits of a key, which say where its entry is: in a slot, or else at the top of the heap.
const PLACE_BITS: u64 = 63;
const IN_THE_HEAP: usize = SLOTS;
const VACANT: u64 = u64::MAX;

#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
struct Entry<T> {
    /// The time's bits, and then the sequence number. Times are not negative, so their bits sort.
    order: u128,
    value: T,
}

/// Yields entries by time; those of one time come in the order in which they were scheduled.
///
/// Most models have only a few entries pending, in an order that no branch predictor can guess. Slots
/// searched without branching beat a heap there, so the heap takes only what does not fit.
///
/// A key is a time with its entry's place in its last bits, so the least key also says where to look. Keys
/// that differ only in those bits do not settle the order, and then the entries themselves are compared.
pub(crate) struct Calendar<T> {
    keys: [[u64; GROUP]; SLOTS / GROUP],
    entries: [Entry<T>; SLOTS],
    /// A bit for each slot in use.
    used: u32,
    heap: BinaryHeap<Reverse<Entry<T>>>,
    /// The least key of each group, of the heap and of all.
    first_in_group: [u64; SLOTS / GROUP],
    first_in_heap: u64,
    first: u64,
    scheduled: u64,
}

#[inline(always)]
fn key_of(time: f64, place: usize) -> u64 {
    time.abs().to_bits() & !PLACE_BITS | place as u64
}

#[inline(always)]
fn earlier(a: u64, b: u64) -> u64 {
    select_unpredictable(a < b, a, b)
}

impl<T> Entry<T> {
    #[inline(always)]
    fn time(&self) -> f64 {
        f64::from_bits((self.order >> 64) as u64)
    }
}

impl<T: Copy + Default + Ord> Calendar<T> {
    pub(crate) fn new() -> Self {
        Self {
            keys: [[VACANT; GROUP]; SLOTS / GROUP],
            entries: [Entry::default(); SLOTS],
            used: 0,
            heap: BinaryHeap::new(),
            first_in_group: [VACANT; SLOTS / GROUP],
            first_in_heap: VACANT,
            first: VACANT,
            scheduled: 0,
        }
    }

    #[inline(always)]
    pub(crate) fn schedule(&mut self, time: f64, value: T) {
        self.scheduled += 1;
        let order = u128::from(time.abs().to_bits()) << 64 | u128::from(self.scheduled);
        let slot = self.used.trailing_ones() as usize;
        if slot >= SLOTS {
            return self.add_to_heap(Entry { order, value });
        }
        let (key, group) = (key_of(time, slot), slot / GROUP);
        (self.keys[group][slot % GROUP], self.entries[slot]) = (key, Entry { order, value });
        self.used |= 1 << slot;
        self.first_in_group[group] = earlier(self.first_in_group[group], key);
        // With a branch here, the processor can go on to the next event while it still works out this time.
        if key < self.first {
            self.first = key;
        }
    }

    #[inline(never)]
    fn add_to_heap(&mut self, entry: Entry<T>) {
        self.first_in_heap = earlier(self.first_in_heap, key_of(entry.time(), IN_THE_HEAP));
        self.first = earlier(self.first, self.first_in_heap);
        self.heap.push(Reverse(entry));
    }

    /// Whether every entry is clearly later than this time.
    #[inline(always)]
    pub(crate) fn is_clear_through(&self, time: f64) -> bool {
        self.first > key_of(time, 0) | PLACE_BITS
    }

    /// The next entry, unless it is later than `until`.
    #[inline(always)]
    pub(crate) fn pull(&mut self, until: f64) -> Option<(f64, T)> {
        let key = self.first;
        let place = (key & PLACE_BITS) as usize;
        if place < SLOTS && key < key_of(until, 0) {
            self.set_key(place, VACANT);
            if self.first ^ key > PLACE_BITS {
                self.used &= !(1 << place);
                return Some((self.entries[place].time(), self.entries[place].value));
            }
            self.set_key(place, key);
        }
        self.pull_by_comparing_entries(until).map(|entry| (entry.time(), entry.value))
    }

    #[inline(never)]
    fn pull_by_comparing_entries(&mut self, until: f64) -> Option<Entry<T>> {
        let mut first = self.heap.peek().map(|top| (top.0.order, IN_THE_HEAP));
        let is_heap_alone = self.first_in_slots() > self.first_in_heap | PLACE_BITS;
        let mut candidates = if is_heap_alone { 0 } else { self.used };
        while candidates != 0 {
            let slot = candidates.trailing_zeros() as usize;
            if first.is_none_or(|(order, _)| self.entries[slot].order < order) {
                first = Some((self.entries[slot].order, slot));
            }
            candidates &= candidates - 1;
        }
        let (_, place) = first.filter(|&(order, _)| (order >> 64) as u64 <= until.abs().to_bits())?;
        if place < SLOTS {
            self.used &= !(1 << place);
            self.set_key(place, VACANT);
            return Some(self.entries[place]);
        }
        let Reverse(entry) = self.heap.pop()?;
        self.first_in_heap = self.heap.peek().map_or(VACANT, |top| key_of(top.0.time(), IN_THE_HEAP));
        self.first = earlier(self.first_in_slots(), self.first_in_heap);
        Some(entry)
    }

    #[inline(always)]
    fn set_key(&mut self, slot: usize, key: u64) {
        let group = slot / GROUP;
        self.keys[group][slot % GROUP] = key;
        let [a, b, c, d, e, f, g, h] = self.keys[group];
        self.first_in_group[group] =
            earlier(earlier(earlier(a, b), earlier(c, d)), earlier(earlier(e, f), earlier(g, h)));
        self.first = earlier(self.first_in_slots(), self.first_in_heap);
    }

    #[inline(always)]
    fn first_in_slots(&self) -> u64 {
        let [a, b, c, d] = self.first_in_group;
        earlier(earlier(a, b), earlier(c, d))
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
        let order: String = std::iter::from_fn(|| calendar.pull(9.0)).map(|(_, name)| name).collect();
        assert_eq!(order, "abcde");
    }

    #[test]
    fn the_order_holds_across_the_slots_and_the_heap_for_times_that_differ_only_in_their_last_bits() {
        let (mut calendar, mut pending, mut now) = (Calendar::new(), Vec::new(), 1.0_f64);
        for number in 0..20_000 {
            let draw = crate::engine::random::fold(1, number);
            // The number pending swings from none to far more than the slots hold.
            if draw % 100 < if number % 1000 < 400 { 65 } else { 35 } {
                let time = f64::from_bits((now + (draw / 100 % 3) as f64).to_bits() + draw / 300 % 130);
                calendar.schedule(time, number);
                pending.insert(pending.partition_point(|&(other, _)| other <= time), (time, number));
            } else if let Some(&(time, _)) = pending.first() {
                assert_eq!(calendar.pull(time.next_down()), None);
                assert_eq!(calendar.pull(if draw & 1 == 0 { time } else { 1e9 }), Some(pending.remove(0)));
                now = time;
            }
        }
    }
}
