//! The traffic equations: long-run flows from means and route probabilities alone.

use serde::Serialize;

use crate::model::{Model, Place, Station};
use crate::named::Named;
use crate::time::Unit;

/// Loads this close, relatively, are a tie.
const TIE: f64 = 1e-9;

/// What a model does in the long run. Rates are over one `per`; an unbounded figure is JSON's `null`.
#[derive(Debug, Serialize)]
pub struct ClosedForm {
    per: Unit,
    arrivals: f64,
    /// What leaves when each overloaded station passes on only its capacity.
    throughput: f64,
    /// The limited stations with the highest load: several when they tie.
    constraint: Vec<String>,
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
}

/// The flows of a model, for one time unit.
struct Network {
    /// From the sources into each station.
    external: Vec<f64>,
    /// From the sources straight to exits.
    direct: f64,
    /// `routing[from][to]`, as shares of what leaves `from`.
    routing: Vec<Vec<f64>>,
    /// The share of what leaves each station that goes to an exit.
    leaving: Vec<f64>,
    /// Services that each station can finish.
    most: Vec<f64>,
}

pub(crate) fn solve(model: &Model) -> ClosedForm {
    let (per, period) = model.unit.period(model.horizon);
    let mut network = Network::new(model);
    let endless = network.cut_traps();
    let arrivals = network.direct + network.external.iter().sum::<f64>();
    let offered = network.inflows(&vec![false; endless.len()]);
    let reaching = network.capped_inflows();

    let flow = |(i, station): (usize, &Station)| {
        let most = network.most[i];
        let unbounded = |rate: f64| if endless[i] { f64::INFINITY } else { rate };
        let visits = unbounded(offered[i]) / arrivals;
        let limited = station.servers.is_some();
        let share = |rate: f64| if most.is_finite() { unbounded(rate) / most } else { 0.0 };
        StationFlow {
            visits,
            capacity: if most.is_finite() { most / visits * period } else { f64::INFINITY },
            load: limited.then(|| share(offered[i])),
            utilisation: limited.then(|| share(reaching[i]).min(1.0)),
            overloaded: share(reaching[i]) >= 1.0 - TIE,
        }
    };
    let stations: Vec<StationFlow> = model.stations.iter().enumerate().map(flow).collect();
    let highest = stations.iter().filter_map(|station| station.load).fold(0.0, f64::max);
    let binding = |load: f64| load > 0.0 && load >= highest * (1.0 - TIE);
    let constraint = model.station_names().zip(&stations).filter(|(_, it)| it.load.is_some_and(binding));
    let served = (0..stations.len()).map(|i| reaching[i].min(network.most[i]) * network.leaving[i]);
    ClosedForm {
        per,
        arrivals: arrivals * period,
        throughput: (network.direct + served.sum::<f64>()) * period,
        constraint: constraint.map(|(name, _)| name.clone()).collect(),
        stations: Named::new(model.station_names(), stations),
    }
}

impl Network {
    fn new(model: &Model) -> Self {
        let count = model.stations.len();
        let most = |it: &Station| it.servers.map_or(f64::INFINITY, |n| n as f64 / it.service.mean());
        let mut network = Self {
            external: vec![0.0; count],
            direct: 0.0,
            routing: vec![vec![0.0; count]; count],
            leaving: vec![0.0; count],
            most: model.stations.iter().map(|station| most(station).abs()).collect(),
        };
        for source in &model.sources {
            for route in source.next.iter() {
                let rate = route.p / source.every.mean();
                match route.to {
                    Place::Station(to) => network.external[to] += rate,
                    Place::Exit(_) => network.direct += rate,
                }
            }
        }
        for (from, station) in model.stations.iter().enumerate() {
            for route in station.next.iter() {
                match route.to {
                    Place::Station(to) => network.routing[from][to] += route.p,
                    Place::Exit(_) => network.leaving[from] += route.p,
                }
            }
        }
        network
    }

    fn reachable(&self, from: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut seen = vec![false; self.most.len()];
        let mut pending: Vec<usize> = from.into_iter().collect();
        while let Some(station) = pending.pop() {
            if !std::mem::replace(&mut seen[station], true) {
                pending.extend((0..seen.len()).filter(|&to| !seen[to] && self.routing[station][to] > 0.0));
            }
        }
        seen
    }

    /// Removes the loops that an item never leaves, for which the equations have no solution.
    /// Returns the stations that items visit without end.
    fn cut_traps(&mut self) -> Vec<bool> {
        let all = 0..self.most.len();
        let fed = self.reachable(all.clone().filter(|&i| self.external[i] > 0.0));
        let reach: Vec<Vec<bool>> = all.clone().map(|from| self.reachable([from])).collect();
        let trapped = |i: usize| all.clone().all(|j| !reach[i][j] || (reach[j][i] && self.leaving[j] == 0.0));
        let traps: Vec<bool> = all.clone().map(trapped).collect();
        for i in all.clone().filter(|&i| traps[i]) {
            self.routing[i].fill(0.0);
        }
        all.map(|i| traps[i] && fed[i]).collect()
    }

    /// What reaches each station when the `full` ones serve flat out and the rest pass on all they get.
    fn inflows(&self, full: &[bool]) -> Vec<f64> {
        let count = full.len();
        let equation = |to: usize| {
            let mut row = vec![0.0; count + 1];
            (row[to], row[count]) = (1.0, self.external[to]);
            for from in 0..count {
                if full[from] {
                    row[count] += self.most[from] * self.routing[from][to];
                } else {
                    row[from] -= self.routing[from][to];
                }
            }
            row
        };
        eliminate((0..count).map(equation).collect())
    }

    /// Goodman and Massey's method (1984): suppose every station full, and release those that are not.
    fn capped_inflows(&self) -> Vec<f64> {
        let mut full: Vec<bool> = self.most.iter().map(|most| most.is_finite()).collect();
        loop {
            let inflows = self.inflows(&full);
            let still: Vec<bool> = (0..full.len()).map(|i| full[i] && inflows[i] >= self.most[i]).collect();
            if still == full {
                return inflows;
            }
            full = still;
        }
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
