//! What must hold of a whole program, for a run of it to make sense.

use crate::Result;
use crate::error::{Kind, require};
use crate::model::program::{Move, Program, Route};

/// The most units in a pool whose units fail. Each has a clock of its own.
const MOST_FAILING_UNITS: u64 = 1000;

/// An item that is turned away must come to rest, and only one on a server can wait for room.
pub(super) fn detours(program: &Program) -> Result<()> {
    let stations = program.stations();
    let step_of = |made: Move| program.step_index(made.place);
    for step in stations {
        let mut reached = step.refusals().flat_map(|refusal| program.refusals_from(refusal, &step_of));
        require(
            reached.all(|onward| onward.place != step.place),
            Kind::Conflict,
            "items turned away come back",
        )
        .map_err(|error| error.within(&step.name))?;
    }
    let arriving = program.sources.iter().flat_map(|source| source.routes.all()).flat_map(Route::moves);
    let routes = stations.iter().flat_map(|step| &step.work).flat_map(|work| work.routes.all());
    let reneging = stations.iter().filter_map(|step| Some(step.reneging.as_ref()?.leave));
    let joined = stations.iter().filter_map(|step| Some(step.join?.onward));
    let cannot_wait = arriving.chain(routes.flat_map(Route::copies_moves)).chain(reneging).chain(joined);
    for step in cannot_wait.flat_map(|wanted| program.alternatives(wanted)).filter_map(|wanted| wanted.step) {
        require(!stations[step].blocks(), Kind::Missing, "when_full is missing")
            .map_err(|error| error.within(&stations[step].name))?;
    }
    Ok(())
}

pub(super) fn failing_units(program: &Program) -> Result<()> {
    for (resource, most) in program.resources.iter().zip(program.most_units()) {
        let fits = resource.repair_step.is_none() || most.is_some_and(|most| most <= MOST_FAILING_UNITS);
        require(fits, Kind::Limit, "a pool that fails has at most 1000 units")
            .map_err(|error| error.within(&resource.name))?;
    }
    Ok(())
}

/// A station may lack a service or routes only for items that cannot come there.
///
/// In schema 2 a `when` may keep them away, and so only the run can tell.
pub(super) fn work_is_given(program: &Program) -> Result<()> {
    if program.schema > 1 || program.steps.iter().flat_map(|step| &step.work).all(|work| work.is_given) {
        return Ok(());
    }
    for (index, source) in program.sources.iter().enumerate() {
        let mut seen = vec![false; program.steps.len()];
        let mut pending: Vec<Move> = source.routes.all().flat_map(Route::moves).collect();
        while let Some(made) = pending.pop() {
            let Some(station) = made.step.filter(|&station| !seen[station]) else { continue };
            seen[station] = true;
            let step = &program.steps[station];
            require(step.work[index].is_given, Kind::Missing, "some items have no service or no routes")
                .map_err(|error| error.within(&step.name))?;
            pending.extend(step.work[index].routes.all().flat_map(Route::moves));
            pending.extend(step.refusals().chain(step.reneging.as_ref().map(|reneging| reneging.leave)));
        }
    }
    Ok(())
}
