//! A tree that knows the least of its keys, and takes no branch that depends on their order.

use std::hint::select_unpredictable;

pub(super) type Key = u64;

/// Each node has this many children.
pub(super) const FAN: usize = 8;
pub(super) const MOST_SLOTS: usize = FAN.pow(4);
/// The key of an empty slot.
pub(super) const VACANT: Key = u64::MAX;

#[inline(always)]
pub(super) fn earlier(a: Key, b: Key) -> Key {
    select_unpredictable(a < b, a, b)
}

#[inline(always)]
pub(super) fn earliest(&[a, b, c, d, e, f, g, h]: &[Key; FAN]) -> Key {
    earlier(earlier(earlier(a, b), earlier(c, d)), earlier(earlier(e, f), earlier(g, h)))
}

/// It gains a level whenever it is full, up to `MOST_SLOTS`.
pub(super) struct Tournament<T> {
    /// The root comes first, and then each level in turn. A node has the least key under each of its children.
    nodes: Vec<[Key; FAN]>,
    first_leaf: usize,
    /// One for each key of the leaves.
    slots: Vec<T>,
    vacant_slots: Vec<u16>,
    first: Key,
}

impl<T> Default for Tournament<T> {
    fn default() -> Self {
        Self { nodes: Vec::new(), first_leaf: 0, slots: Vec::new(), vacant_slots: Vec::new(), first: VACANT }
    }
}

impl<T: Copy + Default> Tournament<T> {
    #[inline(always)]
    pub(super) fn first(&self) -> Key {
        self.first
    }

    /// Puts a value in a slot, and returns the key that it was given for that slot, unless it is full.
    #[inline(always)]
    pub(super) fn insert(&mut self, value: T, key_for: impl FnOnce(usize) -> Key) -> Option<Key> {
        if self.vacant_slots.is_empty() && self.slots.len() < MOST_SLOTS {
            self.add_level();
        }
        let slot = usize::from(self.vacant_slots.pop()?);
        let (key, mut node) = (key_for(slot), self.first_leaf + slot / FAN);
        (self.slots[slot], self.nodes[node][slot % FAN]) = (value, key);
        while node > 0 {
            let least = &mut self.nodes[(node - 1) / FAN][(node - 1) % FAN];
            (*least, node) = (earlier(*least, key), (node - 1) / FAN);
        }
        self.first = earlier(self.first, key);
        Some(key)
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, slot: usize) -> T {
        self.vacant_slots.push(slot as u16);
        let (mut node, mut child, mut least) = (self.first_leaf + slot / FAN, slot % FAN, VACANT);
        loop {
            let keys = &mut self.nodes[node];
            keys[child] = least;
            least = earliest(keys);
            if node == 0 {
                self.first = least;
                return self.slots[slot];
            }
            (node, child) = ((node - 1) / FAN, (node - 1) % FAN);
        }
    }

    /// Values keep their slots, which are the first of those of the new leaves.
    #[cold]
    fn add_level(&mut self) {
        let (old_leaves, old_size) = (self.nodes.split_off(self.first_leaf), self.slots.len());
        self.first_leaf += old_leaves.len();
        self.nodes.resize(self.first_leaf, [VACANT; FAN]);
        self.nodes.extend(old_leaves);
        self.nodes.resize(self.first_leaf + old_size.max(1), [VACANT; FAN]);
        for node in (1..self.nodes.len()).rev() {
            self.nodes[(node - 1) / FAN][(node - 1) % FAN] = earliest(&self.nodes[node]);
        }
        self.slots.resize(FAN * old_size.max(1), T::default());
        self.vacant_slots.extend((old_size as u16..self.slots.len() as u16).rev());
    }
}
