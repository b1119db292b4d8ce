//! Forks and joins. What is forked stays behind, out of sight, until its copies join or have all left.

use super::Run;
use super::evaluation::Site;
use super::mode::Mode;
use super::random::fold;
use super::state::{Item, Slot};
use crate::log::sink::Sink;
use crate::model::program::{Fork, Join, JoinRule};
use crate::stats::tally::ItemHistory;

/// How many forks may lie one within another.
const MOST_DEPTH: usize = 100;

impl<'a, S: Sink, M: Mode> Run<'a, S, M> {
    /// Makes a copy of an item for each branch, and sends them on.
    pub(super) fn fork(&mut self, fork: &'a Fork, slot: Slot, origin: usize) {
        let step = origin.checked_sub(self.sources.len());
        let family = &mut self.token_mut(slot).family;
        (family.fork, family.has_completed_copy) = (Some(fork), false);
        let copies_made = family.copies_made.get_or_insert_default().clone();
        self.log_move(fork.fork_event, slot, step.is_none().then_some(origin), None);
        if self.ancestry(slot).count() > MOST_DEPTH {
            self.fault(Site { slot: Some(slot), place: origin, key: "fork" }, "is more than 100 forks deep");
            return;
        }
        let item = self.items[slot as usize];
        let visit = step.map_or(0, |step| self.visits(slot, step));
        let fork_key = fold(fold(item.stream_key, fork.stream_key), visit.into());
        let history =
            ItemHistory::new(self.program.events.len(), self.program.item_types.len(), self.now_in_ticks);
        // All are made before any moves, since the first could otherwise be taken for the last.
        let mut copies = std::mem::take(&mut self.extended.new_copies);
        for (number, branch) in (1..).zip(&fork.branches) {
            let copy = self.add_token(
                Item { stream_key: fold(fork_key, number), number: 0, history, ..item },
                self.token(slot).arrival,
            );
            self.copy_state(slot, copy);
            copies_made.set(copies_made.get() + 1);
            let family = &mut self.token_mut(copy).family;
            (family.copy, family.copies_made) = (copies_made.get(), Some(copies_made.clone()));
            (family.parent, family.joins, family.join_order) = (Some(slot), &branch.joins, &fork.join_order);
            self.token_mut(slot).family.children.push(copy);
            copies.push(copy);
        }
        for (branch, copy) in fork.branches.iter().zip(copies.drain(..)) {
            let (onward, _) = self.divert(self.unless_unbound(origin, branch.to), copy, None);
            self.move_on(onward, copy, None);
        }
        self.extended.new_copies = copies;
    }

    /// A token, what it is a copy of, what that is a copy of, and so on.
    pub(super) fn ancestry(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        std::iter::successors(Some(slot), |&slot| self.token(slot).family.parent)
    }

    /// Gives one token the attributes and the visits of another.
    fn copy_state(&mut self, from: Slot, to: Slot) {
        let (from, to) = (from as usize, to as usize);
        let (attributes, steps) = (self.program.attributes.len(), self.steps.len());
        self.extended.attributes.copy_within(from * attributes..(from + 1) * attributes, to * attributes);
        self.visits.copy_within(from * steps..(from + 1) * steps, to * steps);
    }

    /// An item or a copy has come to a join.
    pub(super) fn gather(&mut self, step: usize, slot: Slot) {
        let Some(join) = self.steps[step].join else { return };
        let family = &self.token(slot).family;
        match family.parent.filter(|_| family.ends_at != Some(step)) {
            None => self.pass_join(step, join, slot),
            Some(parent) if join.rule == JoinRule::First => self.win_race(step, join, slot, parent),
            Some(parent) => {
                self.token_mut(slot).family.gathering_at = Some(step);
                self.join_those_that_can(parent);
            }
        }
    }

    /// The other copies that could come here no longer count for the item, and will end when they do.
    fn win_race(&mut self, step: usize, join: Join, winner: Slot, parent: Slot) {
        // They stay together under a stand-in, since they may yet have to join each other on the way.
        let losers = self.add_stand_in(parent);
        self.copy_state(parent, losers);
        let mut position = 0;
        while let Some(&child) = self.token(parent).family.children.get(position) {
            let family = &mut self.token_mut(child).family;
            if child == winner || !family.joins.contains(&step) {
                position += 1;
                continue;
            }
            (family.parent, family.ends_at) = (Some(losers), Some(step));
            self.token_mut(parent).family.children.remove(position);
            self.token_mut(losers).family.children.push(child);
        }
        let has_other_branches = self.token(parent).family.children.len() > 1;
        self.after_a_copy_has_gone(losers);
        if has_other_branches {
            self.after_a_copy_has_gone(parent);
        }
        self.go_on_as_one(step, join, winner, parent);
    }

    /// Merges the copies that wait at a join, unless another can still come. Returns whether it did.
    fn join_if_all_have_come(&mut self, step: usize, parent: Slot) -> bool {
        let children = &self.token(parent).family.children;
        let is_here = |child: Slot| self.token(child).family.gathering_at == Some(step);
        let is_awaited = |&child: &Slot| self.token(child).family.may_yet_come_to(step);
        let (Some(join), Some(first)) =
            (self.steps[step].join, children.iter().position(|&child| is_here(child)))
        else {
            return false;
        };
        if children.iter().any(is_awaited) {
            return false;
        }
        let (survivor, mut position) = (children[first], first + 1);
        while let Some(&other) = self.token(parent).family.children.get(position) {
            if self.token(other).family.gathering_at == Some(step) {
                self.token_mut(parent).family.children.remove(position);
                self.merge(join, other, survivor, parent);
            } else {
                position += 1;
            }
        }
        self.token_mut(survivor).family.gathering_at = None;
        self.go_on_as_one(step, join, survivor, parent);
        true
    }

    /// Ends a copy. Another takes on what it keeps, its visits, and the attributes that it changed since
    /// `parent`.
    fn merge(&mut self, join: Join, copy: Slot, into: Slot, parent: Slot) {
        let (count, steps) = (self.program.attributes.len(), self.steps.len());
        let attributes = &mut self.extended.attributes;
        for index in 0..count {
            let value = attributes[copy as usize * count + index];
            if value != attributes[parent as usize * count + index] {
                attributes[into as usize * count + index] = value;
            }
        }
        for step in 0..steps {
            let visits = self.visits(copy, step).max(self.visits(into, step));
            self.visits[into as usize * steps + step] = visits;
        }
        self.hand_over(copy, into);
        self.log(join.merged_event, copy);
        self.remove_token(copy);
    }

    /// The copy that is left of a join goes on. If it is the last of its fork, what was forked does in its
    /// place.
    fn go_on_as_one(&mut self, step: usize, join: Join, survivor: Slot, parent: Slot) {
        let family = &mut self.token_mut(parent).family;
        if family.fork.is_none() || family.children.len() > 1 {
            return self.pass_join(step, join, survivor);
        }
        family.fork = None;
        family.children.clear();
        self.merge(join, survivor, parent, parent);
        self.pass_join(step, join, parent);
    }

    fn pass_join(&mut self, step: usize, join: Join, slot: Slot) {
        if self.ancestry(slot).any(|slot| self.token(slot).family.ends_at == Some(step)) {
            self.free_everything(slot);
            self.log(join.merged_event, slot);
            return self.end_token(slot, false);
        }
        let (onward, _) = self.divert(join.onward, slot, None);
        self.move_on(onward, slot, None);
    }

    /// Forgets an item or a copy whose last event has been logged.
    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn end_token(&mut self, slot: Slot, is_completed: bool) {
        self.remove_token(slot);
        if let Some(parent) = self.token(slot).family.parent {
            let family = &mut self.token_mut(parent).family;
            family.has_completed_copy |= is_completed;
            family.children.retain(|&child| child != slot);
            self.after_a_copy_has_gone(parent);
        }
    }

    /// Ends what was forked if it has no copy left. Otherwise, some may have waited only for the one that
    /// went.
    fn after_a_copy_has_gone(&mut self, parent: Slot) {
        let family = &self.token(parent).family;
        if family.children.is_empty() {
            let is_completed = family.has_completed_copy;
            if let Some(fork) = family.fork {
                self.free_everything(parent);
                self.log(if is_completed { fork.done_event } else { fork.lost_event }, parent);
            }
            return self.end_token(parent, is_completed);
        }
        self.join_those_that_can(parent);
    }

    fn join_those_that_can(&mut self, parent: Slot) {
        let mut position = 0;
        // A join may end the parent, whose list is then empty.
        while let Some(&child) = self.token(parent).family.children.get(position) {
            let gathering_at = self.token(child).family.gathering_at;
            position = if gathering_at.is_some_and(|step| self.join_if_all_have_come(step, parent)) {
                0
            } else {
                position + 1
            };
        }
    }
}
