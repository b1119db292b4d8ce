//! The traffic equations: long-run flows from means and route probabilities alone.

use serde::Serialize;

use crate::model::{Model, Place, Station};
use crate::named::Named;
use crate::time::Unit;

/// Loads this close, relatively, are a tie.
const TIE: f64 = 1e-9;
const MOST_ROUNDS: usize = 100_000;

/// What a model does in the long run. Rates are over one `per`; an unbounded figure is JSON's `null`.
#[derive(Debug, Serialize)]
pub struct ClosedForm {
    per: Unit,
    arrivals: f64,
    /// What leaves when each overloaded station passes on only its capacity.
    throughput: f64,
    /// The limited stations with the highest load: several when they tie.
    constraint: Vec<String>,
    /// False when queue limits, patience or retry limits, which the equations ignore, change the flows.
    exact: bool,
    stations: Named<StationFlow>,
}

#[derive(Debug, Serialize)]
struct StationFlow {
    /// Services here for each item that enters the model.
    visits: f64,
    /// How fast items could enter the model before this station is full.
    capacity: f64,
    /// Arrivals over capacity, as if nothing upstream held work back. `None` at an unlimited station.
    load: Option<f64>,
    /// The busy share of its servers, given what really reaches it.
    utilisation: Option<f64>,
    /// Whether what really reaches it is as much as it can serve, or more.
    overloaded: bool,
    /// Whether it is overloaded and nothing turns items away, so that waits grow with the horizon.
    unstable: bool,
}

/// The flows of one source's items, for one time unit.
struct Network {
    /// From the source into each station.
    external: Vec<f64>,
    /// From the source straight to exits.
    direct: f64,
    /// For each station, the stations that it feeds and their shares.
    routing: Vec<Vec<(usize, f64)>>,
    /// The share of what leaves each station that goes to an exit.
    leaving: Vec<f64>,
    /// The mean service time at each station.
    service: Vec<f64>,
    /// The stations that these items visit without end.
    endless: Vec<bool>,
}

/// For each source, the rate at which its items reach each station.
type Flows = Vec<Vec<f64>>;

pub(crate) fn solve(model: &Model) -> ClosedForm {
    let (per, period) = model.unit.period(model.horizon);
    let networks: Vec<Network> = (0..model.sources.len()).map(|source| Network::new(model, source)).collect();
    let servers: Vec<Option<f64>> = model.stations.iter().map(|it| it.mean_servers(model.horizon)).collect();
    let arrivals: f64 = model.sources.iter().map(|source| 1.0 / source.arrivals.mean_gap()).sum();
    let offered: Flows = networks.iter().map(Network::inflows).collect();
    let (reaching, passed) = capped(&networks, &servers, offered.clone());

    let flow = |(i, station): (usize, &Station)| {
        let endless =
            |weight: &dyn Fn(&Network) -> f64| networks.iter().any(|it| it.endless[i] && weight(it) > 0.0);
        let load = |flows: &Flows| {
            let work = if endless(&|it| it.service[i]) { f64::INFINITY } else { work(&networks, flows, i) };
            servers[i].map(|servers| if work > 0.0 { work / servers } else { 0.0 })
        };
        let overloaded = load(&reaching).is_some_and(|load| load >= 1.0 - TIE);
        StationFlow {
            visits: if endless(&|_| 1.0) {
                f64::INFINITY
            } else {
                offered.iter().map(|it| it[i]).sum::<f64>() / arrivals
            },
            capacity: arrivals * period / load(&offered).unwrap_or(0.0),
            load: load(&offered),
            utilisation: load(&reaching).map(|load| load.min(1.0)),
            overloaded,
            unstable: overloaded && station.when_full.is_none() && station.patience.is_none(),
        }
    };
    let stations: Vec<StationFlow> = model.stations.iter().enumerate().map(flow).collect();
    let highest = stations.iter().filter_map(|station| station.load).fold(0.0, f64::max);
    let binding = |load: f64| load > 0.0 && load >= highest * (1.0 - TIE);
    let constraint = model.station_names().zip(&stations).filter(|(_, it)| it.load.is_some_and(binding));
    let leaving = |(network, flows): (&Network, &Vec<f64>)| {
        network.direct + (0..flows.len()).map(|i| flows[i] * passed[i] * network.leaving[i]).sum::<f64>()
    };
    ClosedForm {
        per,
        arrivals: arrivals * period,
        throughput: networks.iter().zip(&reaching).map(leaving).sum::<f64>() * period,
        constraint: constraint.map(|(name, _)| name.clone()).collect(),
        exact: model.stations.iter().all(|it| it.queue_limit.is_none() && it.detours().next().is_none()),
        stations: Named::new(model.station_names(), stations),
    }
}

/// The servers that these flows would keep busy at a station.
fn work(networks: &[Network], flows: &Flows, station: usize) -> f64 {
    networks.iter().zip(flows).map(|(network, flows)| flows[station] * network.service[station]).sum()
}

/// The flows when an overloaded station passes on only what it can serve, the same share of each source's
/// items, and that share at each station. They are relaxed from the uncapped flows until they stand still.
fn capped(networks: &[Network], servers: &[Option<f64>], mut flows: Flows) -> (Flows, Vec<f64>) {
    let mut passed = Vec::new();
    for _ in 0..MOST_ROUNDS {
        let share = |(i, servers): (usize, &Option<f64>)| {
            servers.map_or(1.0, |it| (it / work(networks, &flows, i)).min(1.0))
        };
        passed = servers.iter().enumerate().map(share).collect();
        let mut moved = false;
        for (network, flows) in networks.iter().zip(&mut flows) {
            let mut next = network.external.clone();
            for (from, routes) in network.routing.iter().enumerate() {
                routes.iter().for_each(|&(to, p)| next[to] += flows[from] * passed[from] * p);
            }
            moved |= next.iter().zip(flows.iter()).any(|(new, old)| (new - old).abs() > 1e-14 * new);
            *flows = next;
        }
        if !moved {
            break;
        }
    }
    (flows, passed)
}

impl Network {
    fn new(model: &Model, source: usize) -> Self {
        let count = model.stations.len();
        let mut network = Self {
            external: vec![0.0; count],
            direct: 0.0,
            routing: vec![Vec::new(); count],
            leaving: vec![0.0; count],
            service: model.stations.iter().map(|station| station.work[source].service.mean().abs()).collect(),
            endless: Vec::new(),
        };
        for route in model.sources[source].next.iter() {
            let rate = route.p / model.sources[source].arrivals.mean_gap();
            match route.way.to {
                Place::Station(to) => network.external[to] += rate,
                Place::Exit(_) => network.direct += rate,
            }
        }
        for (from, station) in model.stations.iter().enumerate() {
            for route in station.work[source].next.iter().filter(|route| route.p > 0.0) {
                match route.way.to {
                    Place::Station(to) => network.routing[from].push((to, route.p)),
                    Place::Exit(_) => network.leaving[from] += route.p,
                }
            }
        }
        network.endless = network.cut_traps();
        network
    }

    fn reachable(&self, from: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut seen = vec![false; self.external.len()];
        let mut pending: Vec<usize> = from.into_iter().collect();
        while let Some(station) = pending.pop() {
            if !std::mem::replace(&mut seen[station], true) {
                pending.extend(self.routing[station].iter().map(|route| route.0));
            }
        }
        seen
    }

    /// Removes the loops that an item never leaves, for which the equations have no solution.
    /// Returns the stations that items visit without end.
    fn cut_traps(&mut self) -> Vec<bool> {
        let all = 0..self.external.len();
        let fed = self.reachable(all.clone().filter(|&i| self.external[i] > 0.0));
        let reach: Vec<Vec<bool>> = all.clone().map(|from| self.reachable([from])).collect();
        let trapped = |i: usize| all.clone().all(|j| !reach[i][j] || (reach[j][i] && self.leaving[j] == 0.0));
        let traps: Vec<bool> = all.clone().map(trapped).collect();
        for i in all.clone().filter(|&i| traps[i]) {
            self.routing[i].clear();
        }
        all.map(|i| traps[i] && fed[i]).collect()
    }

    /// What reaches each station when all pass on all they get.
    fn inflows(&self) -> Vec<f64> {
        let count = self.external.len();
        let mut rows = vec![vec![0.0; count + 1]; count];
        for (from, routes) in self.routing.iter().enumerate() {
            rows[from][from] += 1.0;
            rows[from][count] = self.external[from];
            routes.iter().for_each(|&(to, p)| rows[to][from] -= p);
        }
        eliminate(rows)
    }
}

/// Solves an augmented system. Its columns are diagonally dominant, so it needs no pivoting.
fn eliminate(mut rows: Vec<Vec<f64>>) -> Vec<f64> {
    for pivot in 0..rows.len() {
        let source = rows[pivot].clone();
        for (_, row) in rows.iter_mut().enumerate().filter(|(i, row)| *i != pivot && row[pivot] != 0.0) {
            let factor = row[pivot] / source[pivot];
            row.iter_mut().zip(&source).for_each(|(value, above)| *value -= factor * above);
        }
    }
    rows.iter().enumerate().map(|(i, row)| row[rows.len()] / row[i]).collect()
}
