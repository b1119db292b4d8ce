//! Compiling stations.

use super::Compiler;
use super::scope::Subject;
use crate::engine::random::purpose;
use crate::error::{Kind, require};
use crate::log::catalog::{DetourReason, Effect, ItemType, PlaceKind};
use crate::model::header::Header;
use crate::model::program::{
    Batch, Claim, Join, JoinRule, Move, Reneging, Step, StopEvents, VisitLimit, Work,
};
use crate::model::written::{
    Number, WrittenBatch, WrittenDistribution, WrittenModel, WrittenNeed, WrittenRoute, WrittenStation,
};
use crate::{Error, Result};

/// What each station must know of the rest of its model, to have only the events that it can log.
pub(super) struct Survey<'a> {
    /// Whether a full queue can keep items upstream.
    can_block: bool,
    /// The pools whose work the model itself can stop.
    interrupting: Vec<&'a str>,
    /// Whether an item can lose a unit that it keeps, wherever it then is.
    can_lose_kept_units: bool,
}

impl<'a> Survey<'a> {
    pub(super) fn of(compiler: &Compiler, model: &'a WrittenModel) -> Self {
        let stations = &model.station;
        let interrupting: Vec<&str> =
            model.pools().filter(|pool| pool.can_interrupt()).map(|pool| pool.name).collect();
        let mut kept = stations.iter().flat_map(|station| &station.seize).flat_map(WrittenNeed::names);
        Self {
            can_block: stations
                .iter()
                .any(|station| station.queue_limit.is_some() && station.when_full.is_none()),
            can_lose_kept_units: kept
                .any(|name| interrupting.contains(&name.as_str()) || compiler.crashing.contains(name)),
            interrupting,
        }
    }
}

/// What a station writes for one type of item.
struct GivenWork<'a> {
    service: Option<&'a WrittenDistribution>,
    next: Option<&'a Vec<WrittenRoute>>,
    priority: Option<&'a Number>,
}

impl Compiler {
    /// The step of the station with this index.
    pub(super) fn step(
        &mut self,
        index: usize,
        written: &WrittenStation,
        survey: &Survey,
        header: &Header,
    ) -> Result<Step> {
        let (name, place) = (&written.name, self.source_count + index);
        let limits_waiting = written.queue_limit.is_some() || written.patience.is_some();
        require(written.has_queue() || !limits_waiting, Kind::Conflict, "an unlimited station has no queue")?;
        let subject = if written.batch.is_some() { Subject::ItemInBatch } else { Subject::Item };
        let counts_servers = written.servers != "unlimited" || written.batch.is_some();
        let server = counts_servers.then_some(Claim { resource: index, needed: 1, seized: 0 });
        let wait_until = self.scope(header, Subject::Item).expression(&written.wait_until)?;
        let can_be_foreseen = wait_until.as_ref().is_none_or(|condition| condition.is_piecewise_linear());
        require(
            can_be_foreseen,
            Kind::Unsupported,
            "wait_until multiplies the clock by itself, or divides by it",
        )?;
        let pools = || [name].into_iter().chain(written.needs.iter().flat_map(WrittenNeed::names));
        let can_stop =
            survey.can_lose_kept_units || pools().any(|pool| survey.interrupting.contains(&pool.as_str()));
        let can_crash = pools().any(|pool| self.crashing.contains(pool));
        let balking = written.when_full.as_deref().map(|to| self.detour(place, DetourReason::Full, Some(to)));
        Ok(Step {
            name: name.clone(),
            place,
            resource: index,
            bundles: self.bundles(server.into_iter().collect(), &written.needs, &written.seize, header)?,
            releases: written.release.iter().map(|each| self.release(each, header)).collect::<Result<_>>()?,
            queue_limit: header.optional_count(&written.queue_limit, 0, "queue_limit")?,
            balking: balking.transpose()?,
            reneging: self.reneging(place, written, header)?,
            on_crash: self.on_crash(place, written)?,
            visit_limit: self.visit_limit(place, written, header)?,
            preemption: written.preempt,
            order: self.scope(header, Subject::Item).expression(&written.order)?,
            wait_until,
            on_start: self.scope(header, subject).assignments(name, "on_start", &written.on_start)?,
            on_end: self.scope(header, subject).assignments(name, "on_end", &written.on_end)?,
            batch: written.batch.as_ref().map(|written| batch(written, header)).transpose()?,
            join: written.join.map(|rule| self.join(index, rule)).transpose()?,
            repair: None,
            start_event: self.own_event(place, "start", Effect::Serve)?,
            // Where nothing can block, the name is free for a route's event.
            blocked_event: survey
                .can_block
                .then(|| self.own_event(place, "blocked", Effect::Hold))
                .transpose()?,
            work: self.work(place, written, subject, header)?,
            interrupted_event: can_crash
                .then(|| self.own_event(place, "interrupted", Effect::Requeue))
                .transpose()?,
            stop_events: can_stop.then(|| self.stop_events(place)).transpose()?,
            can_start_unopposed: false,
            has_plain_line: false,
            has_plain_servers: false,
            can_displace: false,
            service_key: purpose(name, "service"),
            patience_key: purpose(name, "patience"),
        })
    }

    fn stop_events(&mut self, place: usize) -> Result<StopEvents> {
        Ok(StopEvents {
            preempted: self.own_event(place, "preempted", Effect::Preempt)?,
            paused: self.own_event(place, "paused", Effect::Pause)?,
            resumed: self.own_event(place, "resumed", Effect::Resume)?,
        })
    }

    fn join(&mut self, step: usize, rule: JoinRule) -> Result<Join> {
        let place = self.source_count + step;
        let onward =
            Move { place, step: Some(step), event: Some(self.own_event(place, "joined", Effect::Queue)?) };
        Ok(Join { rule, onward, merged_event: self.own_event(place, "merged", Effect::Merge)? })
    }

    fn reneging(
        &mut self,
        place: usize,
        written: &WrittenStation,
        header: &Header,
    ) -> Result<Option<Reneging>> {
        let Some(patience) = &written.patience else { return Ok(None) };
        let leave = self.detour(place, DetourReason::Timeout, written.on_timeout.as_deref())?;
        Ok(Some(Reneging { patience: self.scope(header, Subject::Item).distribution(patience)?, leave }))
    }

    fn on_crash(&mut self, place: usize, written: &WrittenStation) -> Result<Option<Move>> {
        let Some(to) = &written.on_crash else { return Ok(None) };
        let can_crash = written.servers != "unlimited" && written.batch.is_none();
        require(can_crash, Kind::Conflict, "on_crash needs a number of servers, and no batch")?;
        self.detour(place, DetourReason::Interrupted, Some(to)).map(Some)
    }

    fn visit_limit(
        &mut self,
        place: usize,
        written: &WrittenStation,
        header: &Header,
    ) -> Result<Option<VisitLimit>> {
        let Some(most) = &written.max_visits else { return Ok(None) };
        let instead = self.detour(place, DetourReason::GaveUp, written.on_max_visits.as_deref())?;
        let visits = u32::try_from(header.count(most, 1, "max_visits")?).unwrap_or(u32::MAX);
        Ok(Some(VisitLimit { visits, instead }))
    }

    /// A class's own keys win over a source's, and those over the station's.
    fn given_work<'a>(&self, written: &'a WrittenStation, item_type: ItemType) -> GivenWork<'a> {
        let of_class = item_type.class_index.and_then(|class| written.by_class.get(&self.classes[class]));
        let own = || of_class.into_iter().chain(written.by_source.get(&self.places[item_type.source].name));
        GivenWork {
            service: own().find_map(|work| work.service.as_ref()).or(written.service.as_ref()),
            next: own().find_map(|work| work.next.as_ref()).or(written.next.as_ref()),
            priority: own().find_map(|work| work.priority.as_ref()).or(written.priority.as_ref()),
        }
    }

    fn work(
        &mut self,
        place: usize,
        written: &WrittenStation,
        subject: Subject,
        header: &Header,
    ) -> Result<Vec<Work>> {
        let names_sources =
            written.by_source.keys().all(|name| self.find(name, &[PlaceKind::Source]).is_some());
        require(names_sources, Kind::UnknownName, "by_source names no source")?;
        let names_classes = written.by_class.keys().all(|name| self.classes.contains(name));
        require(names_classes, Kind::UnknownName, "by_class names no class")?;
        let given: Vec<GivenWork> =
            self.item_types.iter().map(|&each| self.given_work(written, each)).collect();
        // Items that never come here borrow what others have, so that every engine finds a whole table.
        let missing = || Error::new(Kind::Missing, "it has no service or no routes");
        let any_service = given.iter().find_map(|work| work.service).ok_or_else(missing)?;
        let any_next = given.iter().find_map(|work| work.next).ok_or_else(missing)?;
        let work_for = |(index, given): (usize, &GivenWork)| {
            let of_source = self.places[self.item_types[index].source].priority;
            let priority = given.priority.map_or(Ok(of_source), |priority| header.value(priority))?;
            Ok(Work {
                service: self.scope(header, subject).distribution(given.service.unwrap_or(any_service))?,
                routes: self.routes(place, given.next.unwrap_or(any_next), subject, header)?,
                priority: priority.clamp(-1e15, 1e15) as i64,
                is_given: given.service.is_some() && given.next.is_some(),
            })
        };
        given.iter().enumerate().map(work_for).collect()
    }
}

fn batch(written: &WrittenBatch, header: &Header) -> Result<Batch> {
    let max_wait = header.optional_value(&written.max_wait)?;
    require(max_wait.is_none_or(|time| time >= 0.0), Kind::BadValue, "max_wait is negative")?;
    Ok(Batch { size: header.count(&written.size, 1, "a batch's size")?, max_wait })
}
