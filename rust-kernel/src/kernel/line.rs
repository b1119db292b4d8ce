//! The state of one station during a run.

use std::collections::VecDeque;

use crate::model::{Station, Way};

/// An index into the run's items.
pub(super) type Slot = u32;

/// An item, for as long as its ticket is this one. It gets a new ticket when it leaves a queue or is
/// interrupted, which cancels its place, its timeout or the end of its service without a search.
#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
pub(super) struct Claim {
    pub(super) slot: Slot,
    pub(super) ticket: u32,
}

/// A finished item that keeps its server upstream until there is room here.
#[derive(Clone, Copy)]
pub(super) struct Blocked {
    pub(super) slot: Slot,
    pub(super) upstream: usize,
    pub(super) way: Way,
}

pub(super) struct Line {
    pub(super) servers: i64,
    /// The servers that it has unless it is down.
    pub(super) staffed: u64,
    pub(super) down: bool,
    /// Negative while servers whose shift has ended finish their items.
    pub(super) free: i64,
    pub(super) waiting: u64,
    /// One for interrupted items, if the run has actions, and one for each priority. They may hold cancelled claims.
    pub(super) queues: Vec<VecDeque<Claim>>,
    pub(super) blocked: VecDeque<Blocked>,
    pub(super) shifts_begun: usize,
}

impl Line {
    pub(super) fn new(station: &Station, priorities: usize) -> Self {
        let servers = station.servers.map_or(i64::MAX / 2, |servers| servers as i64);
        let queues = vec![VecDeque::new(); priorities];
        Self {
            servers,
            staffed: servers as u64,
            down: false,
            free: servers,
            waiting: 0,
            queues,
            blocked: VecDeque::new(),
            shifts_begun: 0,
        }
    }

    /// `leaving` is whether the item asking is about to free a server here.
    pub(super) fn has_room(&self, limit: Option<u64>, leaving: bool) -> bool {
        limit.is_none_or(|limit| self.waiting < limit + (self.free + i64::from(leaving)).max(0) as u64)
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<Claim> {
        self.queues.iter_mut().find_map(VecDeque::pop_front)
    }
}
