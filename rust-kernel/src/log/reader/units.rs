//! The events of an engine's log that seize and free units, or say that they have failed or been repaired.

use rustc_hash::FxHashMap;

use super::model_moves::ModelMoves;
use super::{WrittenEvent, impossible};
use crate::Result;
use crate::log::catalog::Effect;
use crate::log::sink::Note;
use crate::model::program::{Program, Step};
use crate::stats::tally::Tally;

/// An item's id or, for batches and repairs, 0 and their place.
type Holder = (u64, Option<usize>);

/// Who holds which pools.
#[derive(Default)]
pub(super) struct Holders {
    /// For each holder, the places of its pools, each with how many units.
    held: FxHashMap<Holder, Vec<(usize, u64)>>,
}

impl Holders {
    pub(super) fn holds_any(&self, id: u64) -> bool {
        !self.held.is_empty() && self.held.contains_key(&(id, None))
    }

    /// Each holder's id, with a pool's place and its units.
    pub(super) fn all(&self) -> impl Iterator<Item = (u64, usize, u64)> {
        self.held
            .iter()
            .flat_map(|(&(id, _), held)| held.iter().map(move |&(place, units)| (id, place, units)))
    }

    /// Whether an item, or a batch at its step, holds the needs of one of the step's bundles.
    pub(super) fn can_start(&self, program: &Program, id: u64, step: &Step) -> bool {
        let holder = if step.batch.is_some() { (0, Some(step.place)) } else { (id, None) };
        let held = self.held.get(&holder).map_or(&[][..], Vec::as_slice);
        step.bundles.iter().any(|bundle| {
            bundle.iter().all(|claim| {
                let resource = &program.resources[claim.resource];
                let is_enough =
                    |&(place, units): &(usize, u64)| place == resource.place && units >= claim.needed;
                claim.needed == 0 || resource.unit_events.is_none() || held.iter().any(is_enough)
            })
        })
    }

    /// Returns false, and changes nothing, if the holder has too few to free.
    fn apply(&mut self, note: &Note) -> bool {
        let Note { place, effect, .. } = *note;
        let held = self.held.entry((note.id, note.at)).or_default();
        let position = held.iter().position(|&(pool, _)| pool == place);
        match (effect, position) {
            (Effect::Seize, Some(position)) => held[position].1 += note.units,
            (Effect::Seize, None) => held.push((place, note.units)),
            (_, Some(position)) if held[position].1 > note.units => held[position].1 -= note.units,
            (_, Some(position)) if held[position].1 == note.units => _ = held.swap_remove(position),
            _ => return false,
        }
        if held.is_empty() {
            self.held.remove(&(note.id, note.at));
        }
        true
    }
}

impl ModelMoves<'_> {
    /// Checks an event about units, and returns it as statistics take it.
    pub(super) fn accept_units(
        &mut self,
        written: &WrittenEvent,
        event_type: usize,
        tally: &Tally,
    ) -> Result<Note> {
        let (meaning, id) = (&self.catalog.events[event_type], written.id);
        let wrong =
            |cause: &str| impossible(format!("\"{}\" {cause}", meaning.name)).with_value(&meaning.name);
        let resources = &self.program.resources;
        let pool = &resources[resources.partition_point(|resource| resource.place < meaning.place)];
        let at =
            written.at.as_ref().and_then(|name| self.program.places.iter().position(|place| place == name));
        let (unit, units) = (written.unit.map_or(0, Into::into), written.units.map_or(1, Into::into));
        let note = Note { id, at, unit, units, ..Note::of(event_type, meaning.effect, meaning.place) };

        let has_holder = matches!(meaning.effect, Effect::Seize | Effect::Free);
        let names_its_holder = match id {
            0 => at.is_some() == has_holder && at.is_some() == written.at.is_some(),
            _ => has_holder && written.at.is_none() && self.has_item(id),
        };
        if !names_its_holder || written.source.is_some() {
            return Err(wrong("names no item, batch or repair that it can happen to"));
        }
        let is_in_range = pool.units.is_none() || f64::from(unit) <= self.catalog.places[meaning.place].most;
        if (unit > 0) != pool.is_numbered
            || !is_in_range
            || units > if pool.is_numbered { 1 } else { 1 << 60 }
        {
            return Err(wrong("does not name units that its pool has"));
        }
        if !tally.allows(&note) || has_holder && !self.holders.apply(&note) {
            return Err(wrong(match meaning.effect {
                Effect::Seize => "takes units that are not free",
                Effect::Free => "frees units that are not held",
                _ => "has already happened to that unit",
            }));
        }
        Ok(note)
    }
}
