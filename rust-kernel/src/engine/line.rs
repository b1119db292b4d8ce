//! A queue that yields its least entry first. It knows nothing about models.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

/// Most entries come in order, and only those that do not go on a heap.
pub(super) struct Line<T> {
    in_order: VecDeque<T>,
    others: BinaryHeap<Reverse<T>>,
}

impl<T: Ord> Default for Line<T> {
    fn default() -> Self {
        Self { in_order: VecDeque::new(), others: BinaryHeap::new() }
    }
}

impl<T: Ord> Line<T> {
    pub(super) fn len(&self) -> usize {
        self.in_order.len() + self.others.len()
    }

    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn push(&mut self, entry: T) {
        if self.in_order.back().is_none_or(|last| *last <= entry) {
            self.in_order.push_back(entry);
        } else {
            self.others.push(Reverse(entry));
        }
    }

    #[cfg_attr(feature = "tools", inline(always))]
    fn first_if_on_the_heap(&self) -> Option<&T> {
        let Reverse(first) = self.others.peek()?;
        self.in_order.front().is_none_or(|other| first < other).then_some(first)
    }

    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn first(&self) -> Option<&T> {
        self.first_if_on_the_heap().or(self.in_order.front())
    }

    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn remove_first(&mut self) {
        if self.first_if_on_the_heap().is_some() {
            self.others.pop();
        } else {
            self.in_order.pop_front();
        }
    }

    pub(super) fn retain(&mut self, keeps: impl Fn(&T) -> bool) {
        self.in_order.retain(&keeps);
        self.others.retain(|entry| keeps(&entry.0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_come_least_first_however_they_were_added() {
        let mut line = Line::default();
        [3, 5, 4, 9, 1, 7].into_iter().for_each(|entry| line.push(entry));
        line.retain(|&entry| entry != 4);
        let taken = std::iter::from_fn(|| line.first().copied().inspect(|_| line.remove_first()));
        assert_eq!(taken.collect::<Vec<_>>(), [1, 3, 5, 7, 9]);
    }
}
