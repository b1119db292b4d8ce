//! The queue of things to come. It knows nothing about models.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

/// Yields entries by time; those of one time come in the order in which they were scheduled.
pub(crate) struct Calendar<T> {
    heap: BinaryHeap<Entry<T>>,
    scheduled: u64,
}

struct Entry<T> {
    /// The time's bits above the sequence number. Times are not negative, so their bits sort as they do.
    key: u128,
    value: T,
}

impl<T> Calendar<T> {
    pub(crate) fn new() -> Self {
        Self { heap: BinaryHeap::new(), scheduled: 0 }
    }

    #[inline]
    pub(crate) fn schedule(&mut self, time: f64, value: T) {
        let key = u128::from(time.abs().to_bits()) << 64 | u128::from(self.scheduled);
        self.scheduled += 1;
        self.heap.push(Entry { key, value });
    }

    #[inline]
    pub(crate) fn pull(&mut self) -> Option<(f64, T)> {
        self.heap.pop().map(|entry| (f64::from_bits((entry.key >> 64) as u64), entry.value))
    }
}

impl<T> Ord for Entry<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.key.cmp(&self.key)
    }
}

impl<T> PartialOrd for Entry<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Entry<T> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<T> Eq for Entry<T> {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_come_first_in_first_out() {
        let mut calendar = Calendar::new();
        for (time, name) in [(2.0, 'd'), (1.0, 'b'), (2.0, 'e'), (-0.0, 'a'), (1.0, 'c')] {
            calendar.schedule(time, name);
        }
        let order: String = std::iter::from_fn(|| calendar.pull()).map(|(_, name)| name).collect();
        assert_eq!(order, "abcde");
    }
}
