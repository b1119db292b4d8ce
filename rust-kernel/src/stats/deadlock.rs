//! Finding the items that can never move again, from what is left at the end of a run.
//!
//! It starts with every item stuck, and frees each that might move, until no more can be freed. Wherever the
//! log cannot tell, an item counts as free, so a deadlock that is reported is certain.

use std::collections::BTreeMap;

use serde::Serialize;

use super::tally::Tally;
use crate::log::catalog::{Catalog, Effect};
use crate::model::expression::{Expression, Operation};
use crate::model::program::{Program, Route, Step};

/// What is left at the end of a run.
pub(crate) struct Remains {
    /// The id and the latest type of event of each item and each copy. Those that have left may be among
    /// them.
    pub(crate) latest_events: Vec<(u64, usize)>,
    /// An id, the place of a pool, and how many of its units that holds.
    pub(crate) holdings: Vec<(u64, usize, u64)>,
    /// How many items each source has made.
    pub(crate) made: Vec<u64>,
}

/// Items that can never move again.
#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Deadlock {
    items: u64,
    /// Those that hold something come first.
    groups: Vec<StuckGroup>,
}

/// The stuck items that are at one station, for one cause, and hold the same.
#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct StuckGroup {
    count: u64,
    first_item: u64,
    at: String,
    cause: StuckCause,
    /// The stations and the resources whose units they hold.
    holds: Vec<String>,
    /// Those whose units they wait for, or the stations that have no room for them.
    wants: Vec<String>,
}

/// Items wait for units, for room ahead, for a `wait_until`, for a batch to fill, for copies or for a repair.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
enum StuckCause {
    Units,
    Room,
    Condition,
    Batch,
    Copies,
    Repair,
}

/// Whether any of a program's runs is worth looking into.
pub(crate) fn is_possible(program: &Program) -> bool {
    let can_hold_up = |step: &Step| {
        step.blocks()
            || step.wait_until.is_some()
            || step.batch.is_some()
            || step.join.is_some()
            || step.claims().any(|claim| claim.seized > 0)
    };
    program.steps.iter().any(can_hold_up) && (program.schema > 1 || has_a_loop_of_blocking(program))
}

/// Without shared resources, stations deadlock only by blocking each other in a circle.
fn has_a_loop_of_blocking(program: &Program) -> bool {
    let ahead: Vec<Vec<usize>> =
        program.steps.iter().map(|step| blocking_steps_ahead(program, step)).collect();
    let mut is_in_doubt = vec![true; ahead.len()];
    while let Some(step) =
        (0..ahead.len()).find(|&step| is_in_doubt[step] && !ahead[step].iter().any(|&next| is_in_doubt[next]))
    {
        is_in_doubt[step] = false;
    }
    is_in_doubt.contains(&true)
}

/// The steps at which an item that has finished at this one could have to wait for room.
fn blocking_steps_ahead(program: &Program, step: &Step) -> Vec<usize> {
    let moves = step.work.iter().flat_map(|work| work.routes.all()).flat_map(Route::own_moves);
    let mut ahead: Vec<usize> = moves.filter_map(|made| made.step).collect();
    ahead.sort_unstable();
    ahead.dedup();
    for position in 0.. {
        let Some(&index) = ahead.get(position) else { break };
        let further = program.steps[index].refusals().filter_map(|made| made.step);
        ahead.extend(further.filter(|index| !ahead.contains(index)).collect::<Vec<_>>());
    }
    ahead.retain(|&index| program.steps[index].blocks());
    ahead
}

/// One item that is not yet known to be able to move.
#[derive(Default)]
struct Suspect {
    id: u64,
    /// The effect and the step of the latest event of the item, or of each of its copies.
    positions: Vec<(Effect, usize)>,
    /// Resources, and the units of them that it holds.
    holdings: Vec<(usize, u64)>,
}

struct Search<'a> {
    program: &'a Program,
    most_units: Vec<Option<u64>>,
    failed_units: Vec<u64>,
    /// For each station, how many items wait for a first start, for any start, and are on its servers.
    fresh: Vec<u64>,
    waiting: Vec<u64>,
    in_service: Vec<u64>,
    /// For each resource, the units that no suspect holds and that work or can be repaired.
    obtainable: Vec<u64>,
    is_beyond_repair: Vec<bool>,
    /// Whether an item can still come or move, and so fill a batch or change a condition.
    is_alive: bool,
}

/// `tally` is that of the same run.
pub(crate) fn find(
    program: &Program,
    catalog: &Catalog,
    remains: Remains,
    tally: &Tally,
) -> Option<Deadlock> {
    let stations = program.stations().len();
    let mut search = Search {
        program,
        most_units: program.most_units(),
        failed_units: program.resources.iter().map(|resource| tally.failed_units(resource.place)).collect(),
        fresh: vec![0; stations],
        waiting: vec![0; stations],
        in_service: vec![0; stations],
        obtainable: Vec::new(),
        is_beyond_repair: Vec::new(),
        is_alive: program
            .sources
            .iter()
            .zip(&remains.made)
            .any(|(source, &made)| !source.is_spent(program.horizon, made)),
    };
    let mut suspects = search.suspects(catalog, remains);
    loop {
        search.count_obtainable(&suspects);
        let waits: Vec<_> = program.stations().iter().map(|step| search.what_stops_a_start(step)).collect();
        let blocks: Vec<_> =
            program.stations().iter().map(|step| search.jammed_ahead(step, &waits)).collect();
        let cause = |suspect: &Suspect, (effect, step): (Effect, usize)| match effect {
            Effect::Queue if program.steps[step].reneging.is_some() => None,
            Effect::Queue | Effect::Requeue | Effect::Preempt => waits[step].clone(),
            Effect::Hold => blocks[step].clone().map(|ahead| (StuckCause::Room, ahead)),
            Effect::Gather => Some((StuckCause::Copies, Vec::new())),
            Effect::Pause => search.unrepaired(suspect).map(|resource| (StuckCause::Repair, vec![resource])),
            _ => None,
        };
        let before = suspects.len();
        suspects
            .retain(|suspect| suspect.positions.iter().all(|&position| cause(suspect, position).is_some()));
        if suspects.len() == before {
            return (before > 0).then(|| report(program, &suspects, &cause));
        }
        search.is_alive = true;
    }
}

/// Why items cannot go on, and the resources that they wait for.
type Cause = Option<(StuckCause, Vec<usize>)>;

impl Search<'_> {
    fn suspects(&mut self, catalog: &Catalog, mut remains: Remains) -> Vec<Suspect> {
        let mut suspects: Vec<Suspect> = Vec::new();
        remains.latest_events.retain(|&(_, event)| !catalog.events[event].effect.is_last());
        remains.latest_events.sort_unstable();
        for (id, event) in remains.latest_events.into_iter().map(|(id, event)| (id, &catalog.events[event])) {
            let Some(step) = self.program.step_index(event.place).filter(|_| event.effect != Effect::Fork)
            else {
                continue;
            };
            self.fresh[step] += u64::from(event.effect == Effect::Queue);
            self.waiting[step] += u64::from(event.effect.is_waiting());
            self.in_service[step] += u64::from(event.effect.is_on_a_server());
            if suspects.last().is_none_or(|last| last.id != id) {
                suspects.push(Suspect { id, ..Suspect::default() });
            }
            suspects.last_mut().into_iter().for_each(|suspect| suspect.positions.push((event.effect, step)));
        }
        for (id, place, units) in remains.holdings {
            let resource = self.program.resources.partition_point(|resource| resource.place < place);
            // A station's servers are counted by who is on them.
            if let Ok(index) = suspects.binary_search_by_key(&id, |suspect| suspect.id)
                && resource >= self.waiting.len()
            {
                suspects[index].holdings.push((resource, units));
            }
        }
        suspects
    }

    fn count_obtainable(&mut self, suspects: &[Suspect]) {
        let program = self.program;
        let mut held = vec![0; program.resources.len()];
        for suspect in suspects {
            suspect.holdings.iter().for_each(|&(resource, units)| held[resource] += units);
            suspect.servers().for_each(|step| held[step] += 1);
        }
        for (held, step) in held.iter_mut().zip(program.stations()) {
            *held = held.div_ceil(step.batch.map_or(1, |batch| batch.size));
        }
        let unheld = |(resource, most): (usize, &Option<u64>)| match program.resources[resource].preemption {
            Some(_) if resource >= self.waiting.len() => most.unwrap_or(u64::MAX),
            _ => most.map_or(u64::MAX, |most| most.saturating_sub(held[resource])),
        };
        self.obtainable = self.most_units.iter().enumerate().map(unheld).collect();
        let is_stuck = |step: usize| self.lacking(&program.steps[step], 0).is_some();
        self.is_beyond_repair = (program.resources.iter().zip(&self.failed_units))
            .map(|(resource, &failed)| failed > 0 && resource.repair_step.is_some_and(is_stuck))
            .collect();
        for resource in (0..held.len()).filter(|&resource| self.is_beyond_repair[resource]) {
            // The failed units may be the same as those that are held.
            let working = self.most_units[resource].unwrap_or(0).saturating_sub(self.failed_units[resource]);
            self.obtainable[resource] = self.obtainable[resource].min(working);
        }
    }

    /// The resources that a step cannot get enough of, if no bundle of them can be got.
    fn lacking(&self, step: &Step, items: u64) -> Option<Vec<usize>> {
        let mut lacking = Vec::new();
        for bundle in &step.bundles {
            let before = lacking.len();
            let short = bundle.iter().filter(|claim| claim.units(items) > self.obtainable[claim.resource]);
            lacking.extend(short.map(|claim| claim.resource));
            if lacking.len() == before {
                return None;
            }
        }
        lacking.sort_unstable();
        lacking.dedup();
        Some(lacking)
    }

    fn what_stops_a_start(&self, step: &Step) -> Cause {
        let index = step.resource;
        let are_all_fresh = self.fresh[index] == self.waiting[index];
        if let Some(lacking) = self.lacking(step, if are_all_fresh { step.least_items() } else { 0 }) {
            return Some((StuckCause::Units, lacking));
        }
        // With nothing else to happen, it could still be waiting for a shift, a repair, the clock or its
        // `max_wait`.
        let changes_by_itself =
            self.program.resources.iter().any(|each| each.shifts.is_some() || each.repair_step.is_some());
        if self.is_alive || !are_all_fresh {
            None
        } else if self.fresh[index] < step.least_items() && step.batch.is_some() {
            Some((StuckCause::Batch, Vec::new()))
        } else {
            let is_steady = |condition: &&Expression| !condition.reads(&Operation::reads_the_clock);
            let can_only_be_false =
                !changes_by_itself && step.least_items() == step.batch.map_or(1, |batch| batch.size);
            step.wait_until
                .as_ref()
                .filter(is_steady)
                .filter(|_| can_only_be_false)
                .map(|_| (StuckCause::Condition, Vec::new()))
        }
    }

    /// The stations at which an item that is blocked here could be waiting for room, if none will ever have
    /// any.
    fn jammed_ahead(&self, step: &Step, waits: &[Cause]) -> Option<Vec<usize>> {
        if self.in_service[step.resource] == 0 {
            return None;
        }
        let mut ahead = blocking_steps_ahead(self.program, step);
        ahead.retain(|&index| self.may_be_full(&self.program.steps[index]));
        let is_jammed = |&index: &usize| {
            waits[index].is_some() && (self.program.steps[index].reneging.is_none() || self.fresh[index] == 0)
        };
        (!ahead.is_empty() && ahead.iter().all(is_jammed)).then_some(ahead)
    }

    fn may_be_full(&self, step: &Step) -> bool {
        let (index, servers) = (step.resource, &self.program.resources[step.resource]);
        let is_simple = self.program.actions.is_empty()
            && servers.shifts.is_none()
            && !servers.is_numbered
            && step.wait_until.is_none()
            && step.claims().all(|claim| claim.resource == index);
        let has_idle_server = is_simple && Some(self.in_service[index]) < servers.units;
        Some(self.waiting[index]) >= step.queue_limit && !has_idle_server
    }

    /// A pool that can never be repaired, all of whose units have failed, and of which the item holds one.
    fn unrepaired(&self, suspect: &Suspect) -> Option<usize> {
        let mut held = suspect.holdings.iter().map(|&(resource, _)| resource).chain(suspect.servers());
        held.find(|&resource| {
            self.is_beyond_repair[resource] && Some(self.failed_units[resource]) >= self.most_units[resource]
        })
    }
}

impl Suspect {
    /// The steps whose servers it is on.
    fn servers(&self) -> impl Iterator<Item = usize> {
        self.positions.iter().filter(|(effect, _)| effect.is_on_a_server()).map(|&(_, step)| step)
    }
}

fn report(
    program: &Program,
    suspects: &[Suspect],
    cause: &dyn Fn(&Suspect, (Effect, usize)) -> Cause,
) -> Deadlock {
    let names = |resources: Vec<usize>| {
        resources.into_iter().map(|each| program.resources[each].name.clone()).collect()
    };
    let mut groups = BTreeMap::new();
    for suspect in suspects {
        // A copy that waits for the others says the least about why.
        let causes =
            suspect.positions.iter().filter_map(|&position| Some((cause(suspect, position)?, position.1)));
        let Some(((cause, wants), step)) = causes.min_by_key(|((cause, _), _)| *cause == StuckCause::Copies)
        else {
            continue;
        };
        let servers = suspect.servers().filter(|&step| program.resources[step].units.is_some());
        let mut holds: Vec<usize> =
            suspect.holdings.iter().map(|&(resource, _)| resource).chain(servers).collect();
        holds.sort_unstable();
        holds.dedup();
        groups.entry((holds.is_empty(), step, cause, holds, wants)).or_insert((0, suspect.id)).0 += 1;
    }
    let group =
        |((_, step, cause, holds, wants), (count, first_item)): ((bool, usize, _, _, _), _)| StuckGroup {
            count,
            first_item,
            at: program.steps[step].name.clone(),
            cause,
            holds: names(holds),
            wants: names(wants),
        };
    Deadlock { items: suspects.len() as u64, groups: groups.into_iter().map(group).collect() }
}
