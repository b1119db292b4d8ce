//! The traffic equations: long-run flows from means and route probabilities alone.

use serde::Serialize;

use super::program::{Program, Step};
use crate::results_by_place::ByName;
use crate::time::TimeUnit;

/// Loads this close, relatively, are a tie.
const TIE: f64 = 1e-9;
const MOST_ROUNDS: usize = 100_000;

/// What a model does in the long run. Rates are over one `per`; an unbounded figure is null.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ClosedForm {
    per: TimeUnit,
    arrivals: f64,
    /// What leaves when each overloaded station passes on only its capacity.
    throughput: f64,
    /// The limited stations with the highest load: several when they tie.
    bottleneck: Vec<String>,
    /// The same stations, under the name that the first release gave them.
    constraint: Vec<String>,
    /// False when queue limits, patience or visit limits, which the equations ignore, change the flows.
    exact: bool,
    stations: ByName<StationFlow>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct StationFlow {
    /// Services here for each item that enters the model.
    #[cfg_attr(feature = "schema", schemars(with = "Option<f64>"))]
    visits: f64,
    /// How fast items could enter the model before this station is full.
    #[cfg_attr(feature = "schema", schemars(with = "Option<f64>"))]
    capacity: f64,
    /// Arrivals over capacity, as if nothing upstream held work back. An unlimited station has none.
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

/// Solves the traffic equations for a program as it stands before any action.
pub(crate) fn solve(program: &Program) -> ClosedForm {
    let (per, period) = program.time_unit.period(program.horizon);
    let networks: Vec<Network> =
        (0..program.sources.len()).map(|source| Network::new(program, source)).collect();
    let mean_units = |step: &Step| program.resources[step.resource].mean_units(program.horizon);
    let servers: Vec<Option<f64>> = program.steps.iter().map(mean_units).collect();
    let arrivals: f64 = program.sources.iter().map(|source| 1.0 / source.arrivals.mean_gap()).sum();
    let offered: Flows = networks.iter().map(Network::inflows).collect();
    let (reaching, passed) = capped(&networks, &servers, offered.clone());

    let flow = |index: usize, step: &Step| {
        let is_endless = networks.iter().any(|network| network.endless[index]);
        let has_endless_work =
            networks.iter().any(|network| network.endless[index] && network.service[index] > 0.0);
        let load = |flows: &Flows| {
            let work = if has_endless_work { f64::INFINITY } else { work(&networks, flows, index) };
            servers[index].map(|servers| if work > 0.0 { work / servers } else { 0.0 })
        };
        let overloaded = load(&reaching).is_some_and(|load| load >= 1.0 - TIE);
        let visits = offered.iter().map(|flows| flows[index]).sum::<f64>() / arrivals;
        StationFlow {
            visits: if is_endless { f64::INFINITY } else { visits },
            capacity: arrivals * period / load(&offered).unwrap_or(0.0),
            load: load(&offered),
            utilisation: load(&reaching).map(|load| load.min(1.0)),
            overloaded,
            unstable: overloaded && step.balking.is_none() && step.reneging.is_none(),
        }
    };
    let stations: ByName<StationFlow> =
        program.steps.iter().enumerate().map(|(index, step)| (&step.name, flow(index, step))).collect();
    let highest = stations.iter().filter_map(|(_, station)| station.load).fold(0.0, f64::max);
    let is_highest = |load: f64| load > 0.0 && load >= highest * (1.0 - TIE);
    let busiest = stations.iter().filter(|(_, station)| station.load.is_some_and(is_highest));
    let bottleneck: Vec<String> = busiest.map(|(name, _)| name.clone()).collect();
    let leaving = |(network, flows): (&Network, &Vec<f64>)| {
        network.direct + (0..flows.len()).map(|i| flows[i] * passed[i] * network.leaving[i]).sum::<f64>()
    };
    ClosedForm {
        per,
        arrivals: arrivals * period,
        throughput: networks.iter().zip(&reaching).map(leaving).sum::<f64>() * period,
        constraint: bottleneck.clone(),
        bottleneck,
        exact: !program.steps.iter().any(Step::has_limits),
        stations,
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
            servers.map_or(1.0, |servers| (servers / work(networks, &flows, i)).min(1.0))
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
    fn new(program: &Program, source: usize) -> Self {
        let count = program.steps.len();
        let mut network = Self {
            external: vec![0.0; count],
            direct: 0.0,
            routing: vec![Vec::new(); count],
            leaving: vec![0.0; count],
            service: program.steps.iter().map(|step| step.work[source].service.mean().abs()).collect(),
            endless: Vec::new(),
        };
        for route in &program.sources[source].routes.options {
            let rate = route.probability / program.sources[source].arrivals.mean_gap();
            match route.to.step {
                Some(to) => network.external[to] += rate,
                None => network.direct += rate,
            }
        }
        for (from, step) in program.steps.iter().enumerate() {
            for route in step.work[source].routes.options.iter().filter(|route| route.probability > 0.0) {
                match route.to.step {
                    Some(to) => network.routing[from].push((to, route.probability)),
                    None => network.leaving[from] += route.probability,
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
