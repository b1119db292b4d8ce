//! What changes during a run: items, sources, queues and resources.

use std::collections::VecDeque;

use super::drawn_ahead::DrawnAhead;
use crate::model::program::{Move, Resource, Source};
use crate::stats::tally::ItemHistory;

/// An index into the run's items.
pub(super) type Slot = u32;

pub(super) const NO_STEP: u16 = u16::MAX;

#[derive(Clone, Copy)]
pub(super) struct Item {
    pub(super) id: u64,
    /// It is made from the item's source and its number there, for keyed streams.
    pub(super) stream_key: u64,
    /// That number, or 0 if the key was made in another way.
    pub(super) number: u64,
    /// In a model without classes, it is the index of its source.
    pub(super) item_type: u32,
    pub(super) ticket_number: u32,
    /// The step at which it holds a unit, and how many events came before its start. A crash needs them.
    pub(super) served_at: u16,
    pub(super) start_order: u64,
    pub(super) history: ItemHistory,
}

/// An item's place in a queue or on the calendar. It is valid while the item still has this number.
///
/// An item gets a new number when it leaves a queue or is interrupted. That cancels its place, its reneging
/// or the end of its service without a search.
#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
pub(super) struct Ticket {
    pub(super) slot: Slot,
    pub(super) number: u32,
}

#[derive(Clone, Default)]
pub(super) struct SourceState {
    pub(super) made: u64,
    /// How often items have come, in the process language, where a group may come at once.
    pub(super) arrivals: u64,
    pub(super) published: u64,
    /// Under a table of rates, the arrivals expected by the time of the latest.
    pub(super) expected: f64,
    pub(super) gaps: DrawnAhead,
    /// One for each of its assignments.
    pub(super) set_values: Vec<DrawnAhead>,
}

pub(super) struct StepState {
    pub(super) waiting: u64,
    /// Whether it is among the steps at which someone may now be able to start, in the process language.
    pub(super) is_to_be_tried: bool,
    /// The queues in the order in which they are served. They may hold tickets that are no longer valid.
    pub(super) queues: Vec<VecDeque<Ticket>>,
    /// The items that wait upstream for room here.
    pub(super) blocked: VecDeque<BlockedItem>,
    /// The times of first visits, for the type of item that came first.
    pub(super) service_times: Option<Box<(u32, DrawnAhead)>>,
}

/// A finished item that keeps its unit until there is room for it ahead.
#[derive(Clone, Copy)]
pub(super) struct BlockedItem {
    pub(super) slot: Slot,
    pub(super) upstream: usize,
    pub(super) onward: Move,
}

pub(super) struct ResourceState {
    pub(super) units: i64,
    /// It is negative while units whose shift has ended finish their items.
    pub(super) free: i64,
    /// The units that it has unless it is down.
    pub(super) planned_units: u64,
    pub(super) is_down: bool,
    pub(super) shifts_begun: usize,
}

/// A route whose items now leave by an exit instead.
pub(super) struct UnboundRoute {
    pub(super) origin: usize,
    pub(super) destination: usize,
    pub(super) instead: Move,
}

impl SourceState {
    pub(super) fn new(source: &Source) -> Self {
        Self { set_values: vec![DrawnAhead::default(); source.set.len()], ..Self::default() }
    }
}

impl StepState {
    pub(super) fn new(queues: usize) -> Self {
        Self {
            waiting: 0,
            is_to_be_tried: false,
            queues: vec![VecDeque::new(); queues],
            blocked: VecDeque::new(),
            service_times: None,
        }
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<Ticket> {
        self.queues.iter_mut().find_map(VecDeque::pop_front)
    }
}

impl ResourceState {
    pub(super) fn new(resource: &Resource) -> Self {
        let units = resource.units.map_or(i64::MAX / 2, |units| units as i64);
        Self { units, free: units, planned_units: units as u64, is_down: false, shifts_begun: 0 }
    }
}

/// Sets some numbers to zero. Most rows are too short to be worth the call that `fill` makes.
#[inline(always)]
pub(super) fn clear<T: Copy + Default>(row: &mut [T]) {
    match row.len() {
        1 => row[0] = T::default(),
        length @ 2..=4 => {
            row[..2].fill(T::default());
            row[length - 2..].fill(T::default());
        }
        _ => row.fill(T::default()),
    }
}
