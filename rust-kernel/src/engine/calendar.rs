//! The queue of things to come. It knows nothing about models.

mod tournament;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tournament::{FAN, Key, MOST_SLOTS, Tournament, VACANT, earlier, earliest};

/// The last bits of a key, which say where its entry is: at the front, in a slot of the tree after that, or
/// else at the top of the heap.
const PLACE_BITS: u64 = 2 * MOST_SLOTS as u64 - 1;
const IN_THE_HEAP: usize = FAN + MOST_SLOTS;

#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
struct Entry<T> {
    /// The bits of a time that is not negative sort as it does.
    time: u64,
    number: u64,
    value: T,
}

/// Yields entries by time; those of one time come in the order in which they were scheduled.
///
/// Entries come due in an order that no branch predictor can guess, so they are searched without branching.
/// Most models have so few pending that the front holds them all. A tournament tree takes the next few
/// thousand, and a heap the rest.
///
/// A key is a time with its entry's place in its last bits, so the least key also says where to look. Keys
/// that differ only in those bits do not settle the order, and their entries go to the heap, which does.
pub(crate) struct Calendar<T> {
    front_keys: [Key; FAN],
    front: [Entry<T>; FAN],
    /// A bit for each place at the front that is in use.
    used: u32,
    tree: Tournament<Entry<T>>,
    heap: BinaryHeap<Reverse<Entry<T>>>,
    /// The least key of the heap, of the tree and the heap, and of all.
    first_in_heap: Key,
    first_behind: Key,
    first: Key,
    scheduled: u64,
}

#[inline(always)]
fn key_of(time: u64, place: usize) -> Key {
    time & !PLACE_BITS | place as u64
}

#[inline(always)]
fn place_of(key: Key) -> usize {
    (key & PLACE_BITS) as usize
}

/// The greatest key that has the same time, as far as keys can tell.
#[inline(always)]
fn last_like(key: Key) -> Key {
    key | PLACE_BITS
}

impl<T: Copy + Default + Ord> Calendar<T> {
    pub(crate) fn new() -> Self {
        Self {
            front_keys: [VACANT; FAN],
            front: [Entry::default(); FAN],
            used: 0,
            tree: Tournament::default(),
            heap: BinaryHeap::new(),
            first_in_heap: VACANT,
            first_behind: VACANT,
            first: VACANT,
            scheduled: 0,
        }
    }

    #[inline(always)]
    pub(crate) fn schedule(&mut self, time: f64, value: T) {
        self.scheduled += 1;
        let (time, number, place) =
            (time.abs().to_bits(), self.scheduled, self.used.trailing_ones() as usize);
        // An entry that both ways shared would be put together in memory, and copying it would then stall.
        if place >= FAN {
            return self.put_behind(Entry { time, number, value });
        }
        let key = key_of(time, place);
        (self.front_keys[place], self.front[place]) = (key, Entry { time, number, value });
        self.used |= 1 << place;
        // With a branch here, the processor can go on to the next event while it still works out this time.
        if key < self.first {
            self.first = key;
        }
    }

    #[inline(never)]
    fn put_behind(&mut self, entry: Entry<T>) {
        let Some(key) = self.tree.insert(entry, |slot| key_of(entry.time, FAN + slot)) else {
            return self.add_to_heap(entry);
        };
        self.first_behind = earlier(self.first_behind, key);
        self.first = earlier(self.first, key);
    }

    fn add_to_heap(&mut self, entry: Entry<T>) {
        self.heap.push(Reverse(entry));
        self.first_in_heap = earlier(self.first_in_heap, key_of(entry.time, IN_THE_HEAP));
        self.first_behind = earlier(self.first_behind, self.first_in_heap);
        self.first = earlier(self.first, self.first_in_heap);
    }

    /// Whether every entry is clearly later than this time.
    #[inline(always)]
    pub(crate) fn is_clear_through(&self, time: f64) -> bool {
        self.first > last_like(time.abs().to_bits())
    }

    /// The next entry, unless it is later than `until`.
    #[inline(always)]
    pub(crate) fn pull(&mut self, until: f64) -> Option<(f64, T)> {
        let (key, place) = (self.first, place_of(self.first));
        if place < FAN && last_like(key) < until.abs().to_bits() {
            self.front_keys[place] = VACANT;
            let following = earlier(earliest(&self.front_keys), self.first_behind);
            if following > last_like(key) {
                (self.first, self.used) = (following, self.used & !(1 << place));
                return Some((f64::from_bits(self.front[place].time), self.front[place].value));
            }
            self.front_keys[place] = key;
        }
        self.pull_from_anywhere(until.abs().to_bits()).map(|entry| (f64::from_bits(entry.time), entry.value))
    }

    #[inline(never)]
    fn pull_from_anywhere(&mut self, until: u64) -> Option<Entry<T>> {
        let (key, mut first_at_the_front) = (self.first, earliest(&self.front_keys));
        if (FAN..IN_THE_HEAP).contains(&place_of(key)) && last_like(key) < until {
            let entry = self.tree.remove(place_of(key) - FAN);
            self.first_behind = earlier(self.tree.first(), self.first_in_heap);
            self.first = earlier(first_at_the_front, self.first_behind);
            if self.first > last_like(key) {
                return Some(entry);
            }
            self.heap.push(Reverse(entry));
        }
        let is_tied = |other: Key| other != VACANT && other <= last_like(key);
        while is_tied(first_at_the_front) {
            let place = place_of(first_at_the_front) % FAN;
            self.heap.push(Reverse(self.front[place]));
            (self.front_keys[place], self.used) = (VACANT, self.used & !(1 << place));
            first_at_the_front = earliest(&self.front_keys);
        }
        while is_tied(self.tree.first()) {
            self.heap.push(Reverse(self.tree.remove(place_of(self.tree.first()) - FAN)));
        }
        let next = if self.heap.peek()?.0.time <= until { self.heap.pop() } else { None };
        self.first_in_heap = self.heap.peek().map_or(VACANT, |top| key_of(top.0.time, IN_THE_HEAP));
        self.first_behind = earlier(self.tree.first(), self.first_in_heap);
        self.first = earlier(first_at_the_front, self.first_behind);
        next.map(|Reverse(entry)| entry)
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
        for number in 0..40_000 {
            let draw = crate::engine::random::fold(1, number);
            // The number pending swings from none to far more than the slots hold.
            if draw % 100 < if number % 20_000 < 8000 { 85 } else { 20 } {
                let whole = (draw / 100 % [3, 5000][number as usize / 20_000]) as f64;
                let time = f64::from_bits((now + whole).to_bits() + draw / 300 % 20_000);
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
