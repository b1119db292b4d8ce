//! The order of a flow: which routes go back, and how far along each place is.

use super::geometry::sorted_by;
use super::links::Link;

pub(super) struct Order {
    /// For each link, whether it closes a loop. Of the links of a loop, the least busy does.
    pub(super) goes_back: Vec<bool>,
    /// For each place, the most links on a way to it that never goes back.
    pub(super) ranks: Vec<usize>,
}

impl Order {
    /// The first `sources` of the `count` places are where items come from.
    pub(super) fn new(count: usize, sources: usize, links: &[Link]) -> Self {
        let mut onward = vec![Vec::new(); count];
        links.iter().for_each(|link| onward[link.from].push(link.to));
        let depths = distances(&onward, 0..sources);
        // All the links of a loop may be about as busy. The one that leads towards a source then closes it.
        let claim =
            |link: &Link| (link.weight + 1e-6) * if depths[link.to] > depths[link.from] { 1.3 } else { 1.0 };
        // Work that goes on at once, and may start at either place, has no order.
        let is_two_way = |link: &Link| link.is_parallel && onward[link.to].contains(&link.from);
        let (mut forward, mut goes_back) = (vec![Vec::new(); count], vec![false; links.len()]);
        for index in sorted_by(links.len(), &|index| -claim(&links[index])) {
            let Link { from, to, .. } = links[index];
            goes_back[index] =
                is_two_way(&links[index]) || distances(&forward, to..to + 1)[from] < usize::MAX;
            if !goes_back[index] {
                forward[from].push(to);
            }
        }
        Self { goes_back, ranks: ranks(&forward) }
    }

    /// How many places the longest way passes.
    pub(super) fn length(&self) -> usize {
        self.ranks.iter().max().map_or(1, |rank| rank + 1)
    }

    /// How many lines of work run side by side for several steps.
    pub(super) fn breadth(&self) -> usize {
        const STEPS: usize = 5;
        let mut counts = vec![0; self.length()];
        self.ranks.iter().for_each(|&rank| counts[rank] += 1);
        counts.windows(STEPS).filter_map(|steps| steps.iter().copied().min()).max().unwrap_or(1)
    }
}

/// The fewest links to each place from any of `starts`.
fn distances(onward: &[Vec<usize>], starts: std::ops::Range<usize>) -> Vec<usize> {
    let mut distances = vec![usize::MAX; onward.len()];
    distances[starts.clone()].fill(0);
    let (mut reached, mut done): (Vec<usize>, _) = (starts.collect(), 0);
    while let Some(&place) = reached.get(done) {
        done += 1;
        for &next in &onward[place] {
            if distances[next] == usize::MAX {
                distances[next] = distances[place] + 1;
                reached.push(next);
            }
        }
    }
    distances
}

fn ranks(forward: &[Vec<usize>]) -> Vec<usize> {
    let (mut ranks, mut ways_in) = (vec![0; forward.len()], vec![0; forward.len()]);
    forward.iter().flatten().for_each(|&to| ways_in[to] += 1);
    let mut ready: Vec<usize> = (0..forward.len()).filter(|&place| ways_in[place] == 0).collect();
    while let Some(place) = ready.pop() {
        for &next in &forward[place] {
            ranks[next] = ranks[next].max(ranks[place] + 1);
            ways_in[next] -= 1;
            ready.extend((ways_in[next] == 0).then_some(next));
        }
    }
    ranks
}
