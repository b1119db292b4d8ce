//! Giving each place a cell of a grid, so that the busiest routes run forwards and straight.
//!
//! It is a search by simulated annealing, with a fixed seed and plain arithmetic, so every machine finds the
//! same arrangement.

use super::geometry::{Direction, Point, sorted_by};
use super::links::Link;
use super::order::Order;

/// A position along the flow and across it.
pub(super) type Cell = [i32; 2];

/// With more links than this, the search does not look at pairs of them.
const MOST_LINKS_COMPARED: usize = 60;
/// The most that fewer crossings are taken to make up for, when a change is otherwise for the worse.
const MOST_MADE_UP: f64 = 1.5;
const CROSSING_COST: f64 = 0.3;
/// The cost of each pixel by which the cards do not fit.
const OVERFLOW_COST: f64 = 0.15;

/// The cells that a screen has room for. Pairs are along the flow and across it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    pub(super) direction: Direction,
    /// The cells in each band.
    pub(super) size: Cell,
    /// A flow that is too long wraps into several bands, as a line of text does.
    pub(super) bands: i32,
    /// Whether each lane wraps under itself, as a paragraph of its own, and not under all the others.
    pub(super) wraps_by_lane: bool,
    pub(super) room: Point,
    pub(super) gaps: Point,
}

impl Grid {
    fn length(&self) -> i32 {
        self.size[0] * self.bands
    }

    pub(super) fn cell_count(&self) -> usize {
        (self.length() * self.size[1]) as usize
    }

    /// The line and the place across it at which a cell is drawn, once the flow has wrapped.
    pub(super) fn wrapped(&self, [along, across]: Cell) -> [usize; 2] {
        let band = along / self.size[0];
        let row = if self.wraps_by_lane { across * self.bands + band } else { band * self.size[1] + across };
        [along % self.size[0], row].map(|index| index as usize)
    }

    /// This grid, wrapped in the way that makes its routes pass the fewest rows. Lines of work that run side
    /// by side and seldom meet are clearer one after another.
    pub(super) fn wrapped_for(self, cells: &[Cell], sizes: &[Point], links: &[Link]) -> Self {
        let rows_passed = |grid: Self| {
            let row = |place: usize| grid.wrapped(cells[place])[1];
            let passed = |link: &Link| row(link.from).abs_diff(row(link.to)).saturating_sub(1) as f64;
            links.iter().map(|link| (0.25 + link.weight) * passed(link)).sum::<f64>()
        };
        let by_lane = Self { wraps_by_lane: true, ..self };
        if rows_passed(by_lane) < rows_passed(self) && by_lane.overflow(cells, sizes) == 0.0 {
            by_lane
        } else {
            self
        }
    }

    /// The size of the largest card in each line of one axis, or 0 for an empty line.
    pub(super) fn lines(&self, cells: &[Cell], sizes: &[Point], axis: usize) -> Vec<f64> {
        let mut lines = vec![0.0; [self.size[0], self.size[1] * self.bands][axis] as usize];
        for (&cell, size) in cells.iter().zip(sizes) {
            let line = &mut lines[self.wrapped(cell)[axis]];
            *line = size[axis].max(*line);
        }
        lines
    }

    /// By how many pixels cards of these sizes do not fit.
    pub(super) fn overflow(&self, cells: &[Cell], sizes: &[Point]) -> f64 {
        let excess = |axis: usize| {
            let used = self.lines(cells, sizes, axis).into_iter().filter(|&line| line > 0.0);
            (used.map(|line| line + self.gaps[axis]).sum::<f64>() - self.gaps[axis] - self.room[axis])
                .max(0.0)
        };
        excess(0) + excess(1)
    }
}

/// Returns each place's cell, and a cost that is 0 for a straight line and about 1 for a poor picture.
///
/// The grid must have a cell for each of `sizes`. The first `sources` places are where items come from.
pub(super) fn arrange(
    grid: Grid,
    sizes: &[Point],
    sources: usize,
    links: &[Link],
    order: &Order,
) -> (Vec<Cell>, f64) {
    let mut search = Search::new(grid, sizes, sources, links, order);
    search.start(order);
    let cost = search.anneal();
    (search.cells, cost / search.ways.iter().map(|way| way.weight).sum::<f64>().max(1.0))
}

struct Way {
    from: usize,
    to: usize,
    weight: f64,
    goes_back: bool,
}

struct Search<'a> {
    grid: Grid,
    sizes: &'a [Point],
    sources: usize,
    ways: Vec<Way>,
    /// For each place, the ways that start or end there.
    ways_at: Vec<Vec<usize>>,
    /// For each place, whether the next one is as far along the flow. Such places keep their order.
    has_twin: Vec<bool>,
    cells: Vec<Cell>,
    occupants: Vec<Option<usize>>,
    /// Whether the grid has more lines than the largest cards would leave room for.
    may_overflow: bool,
    random: u64,
}

impl<'a> Search<'a> {
    fn new(grid: Grid, sizes: &'a [Point], sources: usize, links: &[Link], order: &Order) -> Self {
        let (mut ways, mut ways_at) = (Vec::new(), vec![Vec::new(); sizes.len()]);
        for (link, &goes_back) in links.iter().zip(&order.goes_back).filter(|(link, _)| link.from != link.to)
        {
            [link.from, link.to].into_iter().for_each(|end| ways_at[end].push(ways.len()));
            let weight =
                (0.25 + 1.5 * link.weight + link.weight.sqrt()) * if link.is_detour { 0.4 } else { 1.0 };
            ways.push(Way { from: link.from, to: link.to, weight, goes_back });
        }
        let may_overflow = (0..2).any(|axis| {
            let largest = sizes.iter().map(|size| size[axis]).fold(0.0, f64::max);
            let lines = f64::from([grid.size[0], grid.size[1] * grid.bands][axis]);
            lines * (largest + grid.gaps[axis]) - grid.gaps[axis] > grid.room[axis]
        });
        let (cells, occupants) = (vec![[0, 0]; sizes.len()], vec![None; grid.cell_count()]);
        Self {
            grid,
            sizes,
            sources,
            ways,
            ways_at,
            has_twin: order.ranks.windows(2).map(|pair| pair[0] == pair[1]).chain([false]).collect(),
            cells,
            occupants,
            may_overflow,
            random: 0x2545_f491_4f6c_dd1d,
        }
    }

    fn index(&self, [along, across]: Cell) -> usize {
        (along * self.grid.size[1] + across) as usize
    }

    /// Puts each place in turn as near as it can be to its rank, and level with the busiest place before it.
    fn start(&mut self, order: &Order) {
        let squeeze = (f64::from(self.grid.length()) / order.length() as f64).min(1.0);
        let busiest_way_in = |place: usize| {
            let ways = self.ways_at[place].iter().map(|&way| &self.ways[way]);
            let ways_in = ways.filter(|way| way.to == place && !way.goes_back);
            ways_in.max_by(|a, b| a.weight.total_cmp(&b.weight)).map(|way| (way.from, way.weight))
        };
        let feeders: Vec<_> = (0..self.cells.len()).map(busiest_way_in).collect();
        let turn = |place: usize| order.ranks[place] as f64 - feeders[place].map_or(0.0, |way| way.1) / 10.0;
        for place in sorted_by(self.cells.len(), &turn) {
            let along = (order.ranks[place] as f64 * squeeze) as i32;
            // The sources of a large flow take its lanes in order, since a long line is hard to move later.
            let first_lane = match self.grid.size[1] {
                lanes if self.cells.len() > 30 && self.sources > 1 && place < self.sources => {
                    place as i32 * lanes / self.sources as i32
                }
                lanes => (lanes - 1) / 2,
            };
            let across = feeders[place].map_or(first_lane, |way| self.cells[way.0][1]);
            let cell_of = |index: usize| [index as i32 / self.grid.size[1], index as i32 % self.grid.size[1]];
            let free =
                (0..self.occupants.len()).filter(|&index| self.occupants[index].is_none()).map(cell_of);
            let remoteness = |cell: &Cell| {
                (cell[0] - along) * if cell[0] < along { -9 } else { 5 } + 2 * (cell[1] - across).abs()
            };
            self.cells[place] = free.min_by_key(remoteness).unwrap_or_default();
            let index = self.index(self.cells[place]);
            self.occupants[index] = Some(place);
        }
    }

    /// Tries small changes, and at first accepts some for the worse. Leaves the best cells, and returns their
    /// cost.
    fn anneal(&mut self) -> f64 {
        let count = self.cells.len();
        let everyone: Vec<usize> = (0..count).collect();
        let mut overflow = self.cost_of_overflow();
        let mut cost = self.own_cost(&everyone) + self.cost_of_meetings(&everyone) + overflow;
        let mut best = (cost, self.cells.clone());
        let steps = if count > 30 { 400 * count.min(300) } else { (60 * count * count).min(20_000) };
        for step in (0..steps).rev() {
            if best.0 < 1e-9 {
                break;
            }
            let place = self.below(count);
            let (home, target) = (self.cells[place], self.target(place));
            let other = self.occupants[self.index(target)];
            let moved = &[place, other.unwrap_or(place)][..1 + usize::from(other.is_some())];
            let heat = step as f64 / steps as f64 * self.below(1000) as f64 / 1000.0;
            let (allowed, before) = (5.0 * heat * heat, self.own_cost(moved));
            self.swap(home, target);
            let mut change = self.own_cost(moved) - before;
            // The rest of the cost is slow to find, and seldom makes up for much.
            if home != target && change <= allowed + MOST_MADE_UP + overflow {
                let new_overflow = self.cost_of_overflow();
                change += new_overflow - overflow;
                if change <= allowed + MOST_MADE_UP {
                    change += self.cost_of_meetings(moved);
                    self.swap(home, target);
                    change -= self.cost_of_meetings(moved);
                    self.swap(home, target);
                }
                if change <= allowed {
                    (cost, overflow) = (cost + change, new_overflow);
                    if cost < best.0 - 1e-9 {
                        best = (cost, self.cells.clone());
                    }
                    continue;
                }
            }
            self.swap(home, target);
        }
        self.cells = best.1;
        best.0
    }

    /// A cell near a place, or near one of its neighbours.
    fn target(&mut self, place: usize) -> Cell {
        let choice = self.below(self.ways_at[place].len() + 1);
        let other_end = |&way: &usize| self.ways[way].from + self.ways[way].to - place;
        let [along, across] = self.cells[self.ways_at[place].get(choice).map_or(place, other_end)];
        let mut shift = || [-2, -1, -1, 0, 0, 1, 1, 2][self.below(8)];
        let (along, across) = (along + shift(), across + shift());
        [along.clamp(0, self.grid.length() - 1), across.clamp(0, self.grid.size[1] - 1)]
    }

    /// A random number below `limit`, by Marsaglia's xorshift.
    fn below(&mut self, limit: usize) -> usize {
        self.random ^= self.random << 13;
        self.random ^= self.random >> 7;
        self.random ^= self.random << 17;
        ((self.random >> 16) % limit as u64) as usize
    }

    fn swap(&mut self, a: Cell, b: Cell) {
        let (first, second) = (self.index(a), self.index(b));
        self.occupants.swap(first, second);
        for (index, cell) in [(first, a), (second, b)] {
            if let Some(place) = self.occupants[index] {
                self.cells[place] = cell;
            }
        }
    }

    /// The cost of where these places are, and of their own ways.
    fn own_cost(&self, places: &[usize]) -> f64 {
        let mut cost = 0.0;
        for &place in places {
            cost += if place < self.sources { 0.4 * f64::from(self.cells[place][0]) } else { 0.0 };
            let earlier = place.checked_sub(1).filter(|earlier| !places.contains(earlier));
            cost += earlier.into_iter().chain([place]).map(|first| self.cost_of_order(first)).sum::<f64>();
            let ways = self.ways_at[place].iter().map(|&way| &self.ways[way]);
            // A way between two of the places counts once.
            let own = ways.filter(|way| way.from == place || !places.contains(&way.from));
            cost += own.map(|way| self.cost_of(way)).sum::<f64>();
        }
        cost
    }

    /// The cost of these places and their ways being in the way of others.
    fn cost_of_meetings(&self, places: &[usize]) -> f64 {
        if self.ways.len() > MOST_LINKS_COMPARED {
            return 0.0;
        }
        let is_moved = |way: &Way| places.contains(&way.from) || places.contains(&way.to);
        let mut cost = 0.0;
        for (index, way) in self.ways.iter().enumerate() {
            let passes = |cell: &&Cell| self.passes(way, **cell);
            let passed = match is_moved(way) {
                true => self.cells.iter().filter(passes).count(),
                false => places.iter().map(|&place| &self.cells[place]).filter(passes).count(),
            };
            cost += passed as f64 * (0.4 + 0.5 * way.weight);
            if is_moved(way) {
                let crossing = self.ways.iter().enumerate().filter(|(_, other)| self.crosses(way, other));
                cost += CROSSING_COST
                    * crossing.filter(|(other, each)| *other > index || !is_moved(each)).count() as f64;
            }
        }
        cost
    }

    fn cost_of_overflow(&self) -> f64 {
        if self.may_overflow { OVERFLOW_COST * self.grid.overflow(&self.cells, self.sizes) } else { 0.0 }
    }

    /// The cost of a place standing after its twin, as "Till 1" would under "Till 2".
    fn cost_of_order(&self, place: usize) -> f64 {
        if self.has_twin[place] && self.cells[place] > self.cells[place + 1] { 0.7 } else { 0.0 }
    }

    /// The cost of a way's length, of its direction, and of its wrapping into another band.
    fn cost_of(&self, way: &Way) -> f64 {
        let (from, to) = (self.cells[way.from], self.cells[way.to]);
        let (ahead, aside) = (to[0] - from[0], (to[1] - from[1]).abs());
        let length = 0.4 * f64::from(ahead.abs() + aside - 1);
        let turning = match ahead {
            _ if way.goes_back => 0.0,
            ..0 => 4.0 + 1.5 / way.weight,
            0 if self.grid.direction == Direction::Right => 1.4,
            0 => 1.0,
            // Side branches hang under the main line.
            _ if aside > 0 => 0.3 + if to[1] < from[1] { 0.1 } else { 0.0 },
            _ => 0.0,
        };
        let wraps = !way.goes_back && from[0] / self.grid.size[0] != to[0] / self.grid.size[0];
        way.weight * (length + turning) + if wraps { 1.5 + 1.2 * way.weight } else { 0.0 }
    }

    /// Whether a cell is in the way of a straight route.
    fn passes(&self, way: &Way, cell: Cell) -> bool {
        let (from, to) = (self.cells[way.from], self.cells[way.to]);
        let is_level = |axis: usize| from[axis] == cell[axis] && to[axis] == cell[axis];
        let is_between = |axis: usize| (from[axis] - cell[axis]) * (to[axis] - cell[axis]) < 0;
        is_level(1) && is_between(0) || is_level(0) && is_between(1)
    }

    fn crosses(&self, first: &Way, second: &Way) -> bool {
        let [a, b, c, d] = [first.from, first.to, second.from, second.to].map(|place| self.cells[place]);
        let side = |a: Cell, b: Cell, c: Cell| {
            ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])).signum()
        };
        side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0
    }
}
