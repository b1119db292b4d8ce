//! A model ready to run: numbers in place of parameters, indices in place of names.

mod actions;
mod observed;
mod resolve;

pub(crate) use actions::{Action, Binding, Deed, Staffing};
use observed::Seen;

use crate::distribution::{Distribution, Rates};
use crate::random::Uniform;
use crate::time::Unit;

#[derive(Default)]
pub(crate) struct Model {
    pub(crate) unit: Unit,
    pub(crate) horizon: f64,
    pub(crate) keyed: bool,
    pub(crate) sources: Vec<Source>,
    pub(crate) stations: Vec<Station>,
    pub(crate) exits: Vec<String>,
    pub(crate) kinds: Vec<EventKind>,
    pub(crate) actions: Vec<Action>,
    pub(crate) levels: Vec<String>,
    /// The routes of a traced or imported log. A model that can be run has none.
    pub(crate) seen: Option<Vec<Seen>>,
}

pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) arrivals: Arrivals,
    /// Its place among the model's distinct priorities; 0 is served first.
    pub(crate) rank: usize,
    pub(crate) next: Routes,
    /// The key of its gaps and, with a number folded in, of its items.
    pub(crate) key: u64,
}

pub(crate) enum Arrivals {
    Every(Distribution),
    Rates(Rates),
}

impl Arrivals {
    pub(crate) fn mean_gap(&self) -> f64 {
        match self {
            Self::Every(gap) => gap.mean(),
            Self::Rates(rates) => rates.mean_gap(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Station {
    pub(crate) name: String,
    /// At the start of a run. `None` is unlimited, or not known.
    pub(crate) servers: Option<u64>,
    /// When its servers are not known, the most that were seen in use.
    pub(crate) uncounted: Option<u64>,
    pub(crate) shifts: Option<Shifts>,
    /// For the items of each source.
    pub(crate) work: Vec<Work>,
    pub(crate) queue_limit: Option<u64>,
    pub(crate) when_full: Option<Way>,
    pub(crate) patience: Option<(Distribution, Way)>,
    pub(crate) max_visits: Option<(u32, Way)>,
    /// Its `_start` and `_blocked` events, as indices into [`Model::kinds`].
    pub(crate) start: usize,
    pub(crate) blocked: usize,
    pub(crate) service_key: u64,
    pub(crate) patience_key: u64,
}

impl Station {
    pub(crate) fn has_queue(&self) -> bool {
        self.servers.or(self.uncounted).is_some()
    }

    /// Over one cycle of shifts, or over the run when they do not repeat.
    pub(crate) fn mean_servers(&self, horizon: f64) -> Option<f64> {
        let Some(shifts) = &self.shifts else { return self.servers.map(|servers| servers as f64) };
        let length = shifts.cycle.unwrap_or(horizon);
        let ends = shifts.changes.iter().skip(1).map(|change| change.0).chain([length]);
        let area =
            |(&(from, servers), end): (&(f64, u64), f64)| servers as f64 * (end.min(length) - from).max(0.0);
        Some(shifts.changes.iter().zip(ends).map(area).sum::<f64>() / length)
    }

    /// The ways on that are not routes.
    pub(crate) fn detours(&self) -> impl Iterator<Item = (Detour, Way)> {
        let timeout = self.patience.as_ref().map(|patience| (Detour::Timeout, patience.1));
        let gave_up = self.max_visits.map(|limit| (Detour::GaveUp, limit.1));
        [self.when_full.map(|way| (Detour::Full, way)), timeout, gave_up].into_iter().flatten()
    }
}

pub(crate) struct Work {
    pub(crate) service: Distribution,
    pub(crate) next: Routes,
}

pub(crate) struct Shifts {
    /// From each time on, that many servers. The first time is 0.
    pub(crate) changes: Vec<(f64, u64)>,
    pub(crate) cycle: Option<f64>,
    pub(crate) kind: usize,
}

impl Shifts {
    /// The time and the servers of the `n`th change, if there is one.
    pub(crate) fn nth(&self, n: usize) -> Option<(f64, u64)> {
        let (cycles, (from, servers)) = (n / self.changes.len(), self.changes[n % self.changes.len()]);
        let start = if cycles == 0 { 0.0 } else { cycles as f64 * self.cycle? };
        Some((start + from, servers))
    }
}

/// Where an item can be sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    Station(usize),
    Exit(usize),
}

/// A move to a place, and the event that says so: none on a silent route into an unlimited station.
#[derive(Clone, Copy)]
pub(crate) struct Way {
    pub(crate) to: Place,
    pub(crate) kind: Option<usize>,
}

/// What an event does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Effect {
    Queue(usize),
    Requeue(usize),
    Serve(usize),
    Hold(usize),
    Exit(usize),
    Capacity(usize),
    /// The item leaves one of several stations.
    Release(usize),
    Level(usize),
}

/// Why a place sent an item elsewhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Detour {
    Full,
    Timeout,
    GaveUp,
    Unbound,
    Interrupted,
    /// Only in a picture: the item goes there too, and keeps its place here.
    Also,
}

pub(crate) struct EventKind {
    pub(crate) name: String,
    pub(crate) effect: Effect,
    pub(crate) detour: Option<(Detour, usize)>,
    /// Whether the item also stays where it was.
    pub(crate) keeps: bool,
}

pub(crate) struct Route {
    pub(crate) way: Way,
    pub(crate) p: f64,
    cumulative: f64,
}

/// The routes out of one place. In a model that can be run there is at least one.
#[derive(Default)]
pub(crate) struct Routes {
    routes: Vec<Route>,
    pub(crate) key: u64,
}

impl Routes {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Route> {
        self.routes.iter()
    }

    /// The way on, when there is one route and so nothing to draw.
    #[inline(always)]
    pub(crate) fn only(&self) -> Option<Way> {
        (self.routes.len() == 1).then(|| self.routes[0].way)
    }

    #[inline(always)]
    pub(crate) fn choose(&self, mut random: impl Uniform) -> Way {
        let (u, last) = (random.uniform(), self.routes.len() - 1);
        self.routes[..last].iter().find(|route| route.cumulative > u).unwrap_or(&self.routes[last]).way
    }
}

impl Model {
    pub(crate) fn station_names(&self) -> impl Iterator<Item = &String> {
        self.stations.iter().map(|station| &station.name)
    }

    /// Refuses at once a run whose arrivals alone would pass the limit many times over.
    pub(crate) fn check_size(&self, max_events: u64) -> crate::Result<()> {
        let expected = |source: &Source| match &source.arrivals {
            Arrivals::Every(gap) => self.horizon / gap.mean(),
            Arrivals::Rates(rates) => rates.in_whole_cycles(self.horizon),
        };
        let is_hopeless = self.sources.iter().map(expected).sum::<f64>() > 20.0 * max_events as f64 + 1e6;
        if is_hopeless { Err(crate::Error::TooManyEvents(max_events)) } else { Ok(()) }
    }

    /// For each source and then each station, its routes: a station has a list for the items of each source.
    pub(crate) fn route_lists(&self) -> Vec<Vec<&Routes>> {
        let starts = self.sources.iter().map(|source| vec![&source.next]);
        let onward = self.stations.iter().map(|it| it.work.iter().map(|work| &work.next).collect());
        starts.chain(onward).collect()
    }

    /// Whether a station's servers can change during a run.
    pub(crate) fn is_restaffed(&self, index: usize) -> bool {
        self.kinds.iter().any(|kind| kind.effect == Effect::Capacity(index))
    }

    pub(crate) fn most_servers(&self, index: usize) -> Option<u64> {
        let station = &self.stations[index];
        let shifts = station.shifts.iter().flat_map(|shifts| &shifts.changes).map(|change| change.1);
        let set = self.staffings(index).map(|it| if let Staffing::Servers(n) = it { n } else { 0 });
        Some(shifts.chain(set).fold(station.servers.or(station.uncounted)?, u64::max))
    }

    /// Whether it has no actions, one priority, and stations with only servers and a queue.
    pub(crate) fn is_plain(&self) -> bool {
        let plain =
            |it: &Station| it.shifts.is_none() && it.queue_limit.is_none() && it.detours().next().is_none();
        self.actions.is_empty()
            && self.sources.iter().all(|source| source.rank == 0)
            && self.stations.iter().all(plain)
    }

    /// `way`, and every way that a full queue or a retry limit could put in its place.
    pub(crate) fn alternatives(&self, way: Way) -> Vec<Way> {
        let mut ways = vec![way];
        let mut done = 0;
        while let Some(&Way { to, .. }) = ways.get(done) {
            done += 1;
            let Place::Station(station) = to else { continue };
            for (detour, way) in self.stations[station].detours() {
                if detour != Detour::Timeout && !ways.iter().any(|known| known.kind == way.kind) {
                    ways.push(way);
                }
            }
        }
        ways
    }
}
