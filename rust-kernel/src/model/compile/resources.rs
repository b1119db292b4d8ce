//! Compiling pools of units, what steps need of them, and their repairs.

use serde::Deserialize;

use super::Compiler;
use super::scope::Subject;
use crate::engine::random::purpose;
use crate::error::{Kind, require};
use crate::log::catalog::{Effect, PlaceKind};
use crate::model::header::Header;
use crate::model::program::{
    Claim, Release, Repair, Resource, Routes, Shift, Shifts, Step, UnitEvents, Work,
};
use crate::model::written::{WrittenFailures, WrittenNeed, WrittenPool, WrittenShifts};
use crate::{Error, Result};

/// The most ways in which one station's `any` needs can be met.
const MOST_BUNDLES: usize = 256;

impl Compiler {
    /// The resource with this index. [`link`] says which steps need it.
    pub(super) fn pool(&mut self, index: usize, written: &WrittenPool, header: &Header) -> Result<Resource> {
        let place = self.pool_places[index];
        let is_shared = self.places[place].kind == PlaceKind::Resource;
        let shifts = match written.units.get("shifts") {
            Some(_) => Some(self.shifts(place, &WrittenShifts::deserialize(written.units)?, header)?),
            None => None,
        };
        let units = match &shifts {
            Some(shifts) => Some(shifts.changes[0].units),
            None if written.units == "unlimited" => None,
            None if is_shared => Some(header.count(written.units, 0, "units")?),
            None => Some(header.count(written.units, 1, "servers")?),
        };
        let is_numbered = written.failures.is_some() || written.serves_batches;
        let unit_events = if is_shared || is_numbered {
            let seized = self.own_event(place, "seized", Effect::Seize)?;
            Some(UnitEvents { seized, released: self.own_event(place, "released", Effect::Free)? })
        } else {
            None
        };
        Ok(Resource {
            name: written.name.to_owned(),
            place,
            units,
            shifts,
            steps: Vec::new(),
            preemption: written.preempt,
            pauses_off_shift: written.pauses_off_shift,
            repair_step: None,
            is_numbered,
            can_displace: written.preempt.is_some() || written.pauses_off_shift,
            unit_events,
        })
    }

    fn shifts(&mut self, place: usize, written: &WrittenShifts, header: &Header) -> Result<Shifts> {
        let cycle = header.optional_value(&written.cycle)?;
        let mut changes: Vec<Shift> = Vec::new();
        for shift in &written.shifts {
            let [start, units] = &shift[..] else {
                return Err(Error::new(Kind::BadValue, "a shift is not a pair"));
            };
            let start = header.value(start)?;
            let follows = changes.last().map_or(start == 0.0, |last| start > last.start);
            require(
                follows && cycle.is_none_or(|cycle| start < cycle),
                Kind::BadValue,
                "the shifts are out of order",
            )?;
            changes.push(Shift { start, units: header.count(units, 0, "a shift's servers")? });
        }
        let may_be_empty = self.places[place].kind == PlaceKind::Resource && !changes.is_empty();
        require(
            may_be_empty || changes.iter().any(|shift| shift.units > 0),
            Kind::BadValue,
            "no shift has a server",
        )?;
        Ok(Shifts { changes, cycle, capacity_event: self.capacity_event(place)? })
    }

    pub(super) fn capacity_event(&mut self, place: usize) -> Result<usize> {
        let ending = if self.places[place].kind == PlaceKind::Resource { "units" } else { "servers" };
        self.own_event(place, ending, Effect::Capacity)
    }

    /// Every way to meet some needs beside the claims in `first`. The earlier need's preference counts first.
    pub(super) fn bundles(
        &self,
        first: Vec<Claim>,
        needs: &[WrittenNeed],
        seize: &[WrittenNeed],
        header: &Header,
    ) -> Result<Vec<Vec<Claim>>> {
        let mut bundles = vec![first];
        for (index, need) in needs.iter().chain(seize).enumerate() {
            let (choices, units) =
                (self.choices(need)?, header.optional_count(&need.units, 1, "units")?.unwrap_or(1));
            let (needed, seized) = if index < needs.len() { (units, 0) } else { (0, units) };
            let fits = bundles.len() * choices.len() <= MOST_BUNDLES && index < MOST_BUNDLES;
            require(fits, Kind::Limit, "its needs can be met in more than 256 ways")?;
            let extended = |bundle: &[Claim], resource: usize| {
                let mut bundle = bundle.to_vec();
                match bundle.iter_mut().find(|claim| claim.resource == resource) {
                    Some(claim) => {
                        (claim.needed, claim.seized) = (claim.needed + needed, claim.seized + seized)
                    }
                    None => bundle.push(Claim { resource, needed, seized }),
                }
                bundle
            };
            bundles = bundles
                .iter()
                .flat_map(|bundle| choices.iter().map(|&each| extended(bundle, each)))
                .collect();
        }
        Ok(bundles)
    }

    pub(super) fn release(&self, written: &WrittenNeed, header: &Header) -> Result<Release> {
        Ok(Release {
            resources: self.choices(written)?,
            units: header.optional_count(&written.units, 1, "units")?,
        })
    }

    fn choices(&self, need: &WrittenNeed) -> Result<Vec<usize>> {
        require(
            need.resource.is_some() == need.any.is_empty(),
            Kind::Conflict,
            "a need has resource or any",
        )?;
        let find = |name: &String| {
            self.pool_index(name, &[PlaceKind::Resource]).ok_or_else(|| {
                Error::new(Kind::UnknownName, format!("there is no resource named \"{name}\""))
                    .with_value(name)
            })
        };
        need.names().map(find).collect()
    }

    /// The step that repairs the units of a resource.
    pub(super) fn repair(
        &mut self,
        resource: usize,
        written: &WrittenFailures,
        header: &Header,
    ) -> Result<Step> {
        let place = self.pool_places[resource];
        let name = self.places[place].name.clone();
        let up = self.scope(header, Subject::NoItem).distribution(&written.up)?;
        require(up.mean() != 0.0, Kind::BadValue, "the mean time up is not above 0")?;
        let work = Work {
            service: self.scope(header, Subject::NoItem).distribution(&written.down)?,
            routes: Routes { origin: place, ..Routes::default() },
            priority: Repair::PRIORITY,
            is_given: true,
        };
        Ok(Step {
            place,
            resource,
            bundles: self.bundles(Vec::new(), &written.needs, &[], header)?,
            work: vec![work],
            start_event: self.own_event(place, "failed", Effect::Fail)?,
            repair: Some(Repair {
                up,
                repaired_event: self.own_event(place, "repaired", Effect::Repair)?,
                up_key: purpose(&name, "up"),
            }),
            service_key: purpose(&name, "down"),
            name,
            ..Step::default()
        })
    }
}

/// Tells each resource which steps need it, and works out what lets the kernel take short cuts.
pub(super) fn link(resources: &mut [Resource], steps: &mut [Step]) {
    for (index, step) in steps.iter_mut().enumerate() {
        let is_preemptive = step.claims().any(|claim| resources[claim.resource].preemption.is_some());
        step.can_displace = is_preemptive || step.preemption.is_some();
        step.can_start_unopposed = step.batch.is_none()
            && step.reneging.as_ref().is_none_or(|reneging| !reneging.patience.reads_state())
            && (step.wait_until.is_none() || step.queue_limit != Some(0));
        let own_servers = step.repair.is_none().then_some(step.resource);
        for resource in own_servers.into_iter().chain(step.claims().map(|claim| claim.resource)) {
            let resource = &mut resources[resource];
            resource.can_displace |= step.preemption.is_some();
            if resource.steps.last() != Some(&index) {
                resource.steps.push(index);
            }
        }
        let own = &resources[step.resource];
        step.has_plain_line =
            step.batch.is_none() && step.wait_until.is_none() && step.repair.is_none() && !step.can_displace;
        step.has_plain_servers = !(own.is_numbered || own.can_displace || step.repair.is_some())
            && own.unit_events.is_none()
            && step.claims().count() == 1
            && step
                .claims()
                .all(|claim| (claim.resource, claim.needed, claim.seized) == (step.resource, 1, 0));
    }
}
