//! The moves in an engine's log, each of which the program must allow.

use rustc_hash::{FxHashMap, FxHashSet};

use super::units::Holders;
use super::{TallySink, already_left, impossible};
use crate::Result;
use crate::log::catalog::{Catalog, Effect, EventType, ItemType};
use crate::log::sink::{Details, Event};
use crate::model::program::{Move, Program, Route, Routes};
use crate::stats::deadlock::Remains;
use crate::stats::tally::ItemHistory;
use crate::time::Ticks;

/// What an item or a copy is known by: its id, and its number among that item's copies.
type Key = u64;

const MOST_COPIES: u32 = 1 << 28;

fn key(id: u64, copy: u32) -> Key {
    id.wrapping_mul(MOST_COPIES.into()) ^ u64::from(copy)
}

#[derive(Clone, Copy)]
struct Present {
    id: u64,
    item_type: u32,
    history: ItemHistory,
}

/// The latest fork, whose copies' first events come before any other's.
#[derive(Clone, Copy)]
struct LatestFork {
    t: Ticks,
    id: u64,
    item_type: u32,
    origin: usize,
    latest_copy: Option<u32>,
}

pub(super) struct ModelMoves<'a> {
    pub(super) program: &'a Program,
    pub(super) catalog: &'a Catalog,
    /// The items and the copies that are still in the system, each with its index in `slots`.
    present: FxHashMap<Key, usize>,
    slots: Vec<Present>,
    free_slots: Vec<usize>,
    /// For each item that has copies, how many.
    copies: FxHashMap<u64, u32>,
    pub(super) holders: Holders,
    latest_fork: Option<LatestFork>,
    /// The item and the type of the event before this one, among those that move items.
    previous: Option<(u64, &'a EventType)>,
    made: Vec<u64>,
    /// The types of item, each with two types of event of which the second is known to follow the first.
    known_moves: FxHashSet<(u32, u32, u32)>,
}

impl<'a> ModelMoves<'a> {
    pub(super) fn new(program: &'a Program, catalog: &'a Catalog) -> Self {
        Self {
            program,
            catalog,
            present: FxHashMap::default(),
            slots: Vec::new(),
            free_slots: Vec::new(),
            copies: FxHashMap::default(),
            holders: Holders::default(),
            latest_fork: None,
            previous: None,
            made: vec![0; program.sources.len()],
            known_moves: FxHashSet::default(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.present.is_empty()
    }

    /// Whether an item, or any copy of it, is in the system.
    pub(super) fn has_item(&self, id: u64) -> bool {
        self.present.contains_key(&key(id, 0)) || self.copies.contains_key(&id)
    }

    pub(super) fn remains(&self) -> Remains {
        let latest_event = |present: &Present| Some((present.id, present.history.latest_event_type()?));
        Remains {
            latest_events: self
                .present
                .values()
                .map(|&slot| &self.slots[slot])
                .filter_map(latest_event)
                .collect(),
            holdings: self.holders.all().collect(),
            made: self.made.clone(),
        }
    }

    #[cfg_attr(feature = "tools", inline(always))]
    pub(super) fn accept(
        &mut self,
        event: Event,
        details: Details,
        sink: &mut dyn TallySink<'a>,
    ) -> Result<()> {
        let (id, copy, t, meaning) =
            (event.id, details.copy, event.t, &self.catalog.events[event.event_type]);
        let known = self.present.get(&key(id, copy)).copied();
        let slot =
            match known.filter(|_| event.source.is_none() && details.class.is_none() && copy < MOST_COPIES) {
                Some(slot) => slot,
                None => self.newcomer(&event, details).map(|present| self.add(key(id, copy), present))?,
            };
        let present = &self.slots[slot];
        let item_type = present.item_type;
        let latest = present.history.latest_event_type().map(|index| &self.catalog.events[index]);
        let has_order =
            meaning.effect == Effect::Queue && self.program.step_at(meaning.place).order.is_some();
        if !self.remembers_or_allows(slot, copy, event.event_type) || has_order != details.order.is_some() {
            return Err(self.refusal(&self.slots[slot], latest, meaning));
        }
        let takes_a_server = meaning.effect == Effect::Serve
            || meaning.effect == Effect::Resume
                && latest.is_some_and(|latest| latest.effect == Effect::Preempt);
        if takes_a_server {
            self.check_start(id, meaning.place, sink)?;
        }
        sink.record(event, &mut self.slots[slot].history);
        self.previous = Some((id, meaning));
        if meaning.effect == Effect::Fork {
            let origin = meaning.place;
            self.latest_fork = Some(LatestFork { t, id, item_type, origin, latest_copy: None });
        }
        if meaning.effect.is_last() { self.forget(id, copy) } else { Ok(()) }
    }

    fn add(&mut self, key: Key, present: Present) -> usize {
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.slots.push(present);
            self.slots.len() - 1
        });
        self.slots[slot] = present;
        self.present.insert(key, slot);
        slot
    }

    /// The item or the copy whose first event this is.
    #[inline(never)]
    fn newcomer(&mut self, event: &Event, Details { copy, class, .. }: Details) -> Result<Present> {
        let (id, event_types) = (event.id, self.catalog.events.len());
        let wrong = |cause: &str| impossible(format!("item {id} {cause}")).with_value(id);
        if let Some(source) = event.source {
            let types = &self.catalog.item_types;
            let first = self.program.sources[source].first_item_type;
            let found =
                types[first..].iter().position(|&each| each == ItemType { source, class_index: class });
            let item_type = first
                + found
                    .filter(|_| copy == 0)
                    .ok_or_else(|| wrong("is not of a class that its source makes"))?;
            self.made[source] += 1;
            return Ok(Present {
                id,
                item_type: item_type as u32,
                history: ItemHistory::new(event_types, item_type, event.t),
            });
        }
        if class.is_some() || copy >= MOST_COPIES {
            return Err(wrong("names a class after its first event, or a copy that it cannot have"));
        }
        let is_next = |fork: &&mut LatestFork| {
            (fork.id, fork.t) == (id, event.t)
                && copy > 0
                && fork.latest_copy.is_none_or(|latest| copy == latest + 1)
        };
        let fork = self.latest_fork.as_mut().filter(is_next);
        let fork = fork.ok_or_else(|| {
            if copy == 0 { already_left(id) } else { wrong(&format!("has no copy {copy} now")) }
        })?;
        fork.latest_copy = Some(copy);
        *self.copies.entry(id).or_default() += 1;
        let history = ItemHistory::new(event_types, self.catalog.item_types.len(), event.t);
        Ok(Present { id, item_type: fork.item_type, history })
    }

    fn forget(&mut self, id: u64, copy: u32) -> Result<()> {
        self.free_slots.extend(self.present.remove(&key(id, copy)));
        if let Some(copies) = self.copies.get_mut(&id).filter(|_| copy > 0) {
            *copies -= 1;
            if *copies == 0 {
                self.copies.remove(&id);
            }
        }
        if self.holders.holds_any(id) && !self.has_item(id) {
            return Err(
                impossible(format!("item {id} leaves while it still holds a resource")).with_value(id)
            );
        }
        Ok(())
    }

    fn check_start(&self, id: u64, place: usize, sink: &mut dyn TallySink<'a>) -> Result<()> {
        let cause = if !sink.as_mut().has_free_server(place) {
            "while every server is busy"
        } else if self.program.schema > 1
            && !self.holders.can_start(self.program, id, self.program.step_at(place))
        {
            "without what it needs"
        } else {
            return Ok(());
        };
        let station = &self.catalog.places[place].name;
        Err(impossible(format!("item {id} starts at {station} {cause}")).with_value(station))
    }

    #[cold]
    fn refusal(&self, present: &Present, latest: Option<&EventType>, next: &EventType) -> crate::Error {
        let state = match latest.map(|latest| latest.effect) {
            None => "coming from",
            Some(Effect::Fork) => "forked at",
            Some(effect) if effect.is_on_a_server() => "in service at",
            Some(_) => "waiting at",
        };
        let source = self.catalog.item_types[present.item_type as usize].source;
        let (place, name) =
            (&self.catalog.places[latest.map_or(source, |latest| latest.place)].name, &next.name);
        impossible(format!("item {} is {state} {place}, so \"{name}\" cannot happen to it", present.id))
            .with_value(name)
    }

    fn routes_from(&self, origin: usize, item_type: u32) -> &'a Routes {
        match self.program.sources.get(origin) {
            Some(source) => &source.routes,
            None => &self.program.step_at(origin).work[item_type as usize].routes,
        }
    }

    /// As `allows`, which is slow. Only a first event, or one after a fork, depends on what others have done.
    #[cfg_attr(feature = "tools", inline(always))]
    fn remembers_or_allows(&mut self, slot: usize, copy: u32, event_type: usize) -> bool {
        let present = &self.slots[slot];
        let Some(before) = present.history.latest_event_type() else {
            return self.allows(present, copy, None, event_type);
        };
        let (latest, step) =
            (&self.catalog.events[before], (present.item_type, before as u32, event_type as u32));
        if self.known_moves.contains(&step) {
            return true;
        }
        let is_allowed = self.allows(present, copy, Some(latest), event_type);
        if is_allowed && latest.effect != Effect::Fork {
            self.known_moves.insert(step);
        }
        is_allowed
    }

    /// Whether an event can come next for an item or a copy.
    #[inline(never)]
    fn allows(&self, present: &Present, copy: u32, latest: Option<&EventType>, event_type: usize) -> bool {
        let (program, next) = (self.program, &self.catalog.events[event_type]);
        // A silent route shows only in the start that follows it.
        let announces =
            |wanted: Move| wanted.event.map_or(next.is(Effect::Serve, wanted.place), |own| own == event_type);
        let may_replace = |wanted: Move| program.alternatives(wanted).into_iter().any(announces);
        let leaves = |origin: usize| {
            let routes = self.routes_from(origin, present.item_type);
            let forks = |route: &Route| route.fork.as_ref().is_some_and(|fork| fork.fork_event == event_type);
            routes.all().any(|route| route.own_moves().any(announces) || forks(route))
                || routes.all().flat_map(Route::own_moves).any(may_replace)
                || program.unbound_moves(origin).any(announces)
        };
        let Some(latest) = latest else {
            return match self.latest_fork.filter(|_| copy > 0) {
                None => leaves(self.catalog.item_types[present.item_type as usize].source),
                Some(LatestFork { origin, item_type, .. }) => {
                    let first_moves = self.routes_from(origin, item_type).all().flat_map(Route::copies_moves);
                    first_moves.chain(program.unbound_moves(origin)).any(may_replace)
                }
            };
        };
        let passes_join = |place: usize| {
            next.is(Effect::Merge, place)
                || program.step_at(place).join.is_some_and(|join| may_replace(join.onward))
        };
        let here = |effects: &[Effect]| next.place == latest.place && effects.contains(&next.effect);
        match latest.effect {
            Effect::Queue | Effect::Requeue => {
                let step = program.step_at(latest.place);
                here(&[Effect::Serve])
                    || step.reneging.as_ref().is_some_and(|reneging| may_replace(reneging.leave))
                    || step.on_crash.is_some_and(may_replace)
            }
            Effect::Preempt => {
                here(&[Effect::Resume]) || program.step_at(latest.place).on_crash.is_some_and(may_replace)
            }
            Effect::Pause => here(&[Effect::Resume, Effect::Preempt, Effect::Requeue]),
            Effect::Hold => here(&[Effect::Requeue]) || leaves(latest.place),
            Effect::Gather => passes_join(latest.place),
            // What was forked goes on only as one of its copies ends.
            Effect::Fork => self.previous.is_some_and(|(id, ended)| {
                let goes_on =
                    here(&[Effect::Finish]) || ended.effect == Effect::Merge && passes_join(ended.place);
                id == present.id && ended.effect.is_last() && goes_on
            }),
            _ => {
                here(&[Effect::Requeue, Effect::Hold, Effect::Preempt, Effect::Pause]) || leaves(latest.place)
            }
        }
    }
}
