//! What a picture needs to know of a whole run: how busy each route was, and how long each queue grew.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use serde::{Deserialize, Serialize};
use serde_json::de::SliceRead;

use super::catalog::{Catalog, Effect, EventType, PlaceKind};
use super::reader::{self, ItemEvent, Rules};
use super::visits::{Continuation, continuation};
use crate::Result;

/// Places are known by their indices in the catalog.
#[derive(Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Activity {
    pub(crate) moves: Vec<Moves>,
    /// For each place, the most that ever waited there once an instant was over.
    pub(crate) longest_queues: Vec<u64>,
    /// For each place, the mean number that waited there, up to the last event.
    pub(crate) mean_queues: Vec<f64>,
}

/// How often an item or a copy went from one place to another.
#[derive(Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Moves {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) count: u64,
}

/// Reads a log that is known to be sound.
pub(crate) fn of(log: &[u8]) -> Result<Activity> {
    let rules = Rules::of(&reader::header_of(SliceRead::new(log))?)?;
    let mut counter = Counter::new(&rules.catalog);
    reader::each_event(SliceRead::new(log), &rules.catalog, &mut |event| counter.add(event))?;
    Ok(counter.finish())
}

#[derive(Clone, Copy, Default)]
struct Queue {
    length: u64,
    since: f64,
    longest: u64,
    area: f64,
}

impl Queue {
    fn change(&mut self, now: f64, by: i64) {
        if now > self.since {
            self.longest = self.longest.max(self.length);
            self.area += self.length as f64 * (now - self.since);
        }
        (self.length, self.since) = (self.length.saturating_add_signed(by), now);
    }
}

struct Counter<'a> {
    catalog: &'a Catalog,
    /// The latest event of each open visit, by item and copy.
    open: FxHashMap<(u64, u32), Vec<&'a EventType>>,
    latest_fork: Option<usize>,
    moves: BTreeMap<(usize, usize), u64>,
    queues: Vec<Queue>,
    now: f64,
}

impl<'a> Counter<'a> {
    fn new(catalog: &'a Catalog) -> Self {
        let queues = vec![Queue::default(); catalog.places.len()];
        Self {
            catalog,
            open: FxHashMap::default(),
            latest_fork: None,
            moves: BTreeMap::new(),
            queues,
            now: 0.0,
        }
    }

    fn add(&mut self, event: ItemEvent) {
        let meaning = &self.catalog.events[event.event_type];
        self.now = event.t;
        if !meaning.effect.moves_an_item() {
            return;
        }
        let mut open = self.open.remove(&(event.id, event.copy)).unwrap_or_default();
        let latest = open.last().copied();
        let (ended, travels) = match continuation(open.iter().copied(), meaning) {
            Some(Continuation::Continues(index)) => (Some(open.remove(index)), false),
            Some(Continuation::Adds) => (None, true),
            _ => (open.pop(), is_arrival(meaning.effect)),
        };
        let from = match latest {
            // What was forked is nowhere until a join lets it go on, so it travels only if it is turned away.
            Some(latest) if matches!(latest.effect, Effect::Fork | Effect::Gather) => {
                meaning.detour.map(|detour| detour.at)
            }
            Some(latest) => Some(latest.place),
            None if event.copy > 0 => self.latest_fork,
            None => Some(self.source(event.source.as_deref())),
        };
        if let Some(from) = from.filter(|_| travels) {
            self.count_move(from, meaning);
        }
        if let Some(ended) = ended.filter(|ended| ended.effect.is_waiting()) {
            self.queues[ended.place].change(event.t, -1);
        }
        if meaning.effect.is_waiting() {
            self.queues[meaning.place].change(event.t, 1);
        }
        if meaning.effect == Effect::Fork {
            self.latest_fork = Some(meaning.place);
        }
        open.extend((!meaning.effect.is_last()).then_some(meaning));
        if !open.is_empty() {
            self.open.insert((event.id, event.copy), open);
        }
    }

    fn source(&self, name: Option<&str>) -> usize {
        let mut sources = self.catalog.places_of(PlaceKind::Source);
        sources.find(|(_, source)| Some(source.name.as_str()) == name).map_or(0, |(index, _)| index)
    }

    /// An item that is turned away goes by way of the place that did so.
    fn count_move(&mut self, from: usize, meaning: &EventType) {
        let via = meaning.detour.map_or(from, |detour| detour.at);
        if via != from {
            *self.moves.entry((from, via)).or_default() += 1;
        }
        *self.moves.entry((via, meaning.place)).or_default() += 1;
    }

    fn finish(mut self) -> Activity {
        self.queues.iter_mut().for_each(|queue| queue.change(self.now, 0));
        Activity {
            moves: self.moves.into_iter().map(|((from, to), count)| Moves { from, to, count }).collect(),
            longest_queues: self.queues.iter().map(|queue| queue.longest.max(queue.length)).collect(),
            mean_queues: self.queues.iter().map(|queue| queue.area / self.now.max(1e-9)).collect(),
        }
    }
}

/// Whether an effect can be an item's first at a place.
fn is_arrival(effect: Effect) -> bool {
    matches!(effect, Effect::Queue | Effect::Serve | Effect::Gather | Effect::Exit)
}
