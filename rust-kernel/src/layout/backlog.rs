//! Making a queue look as long as it is. All the queues of a picture are on one scale.

use super::card::Card;
use super::geometry::tenths;
use super::shape::Crowd;
use crate::log::activity::Activity;
use crate::log::catalog::{Catalog, PlaceKind};

/// The least distance between a crowd's grains. Past that, each stands for several items.
const FINEST_PITCH: f64 = 3.2;
/// A queue is the longest only if it is this many times any other.
const CLEAR_LEAD: f64 = 1.2;

pub(super) struct Backlogs {
    /// For each place, the most that ever wait there in any of the runs.
    longest: Vec<u64>,
    /// The station where the most wait on average in the run that is shown, if that is one item or more and
    /// clearly the most.
    pub(super) worst: Option<usize>,
}

impl Backlogs {
    pub(super) fn of(catalog: &Catalog, runs: &[Activity]) -> Self {
        let longest_at = |place| runs.iter().filter_map(|run| run.longest_queues.get(place).copied()).max();
        let mean_at = |place: usize| runs.first().and_then(|run| run.mean_queues.get(place).copied());
        let mut means: Vec<(usize, f64)> = catalog
            .places_of(PlaceKind::Station)
            .filter_map(|(place, _)| Some((place, mean_at(place)?)))
            .collect();
        let worst = means.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1));
        means.retain(|(_, mean)| worst.is_some_and(|worst| mean * CLEAR_LEAD > worst.1));
        Self {
            longest: (0..catalog.places.len()).map(|place| longest_at(place).unwrap_or(0)).collect(),
            worst: worst.filter(|worst| worst.1 >= 1.0 && means.len() == 1).map(|worst| worst.0),
        }
    }

    pub(super) fn longest_at(&self, place: usize) -> u64 {
        self.longest[place]
    }

    /// The length of the longest queue anywhere.
    pub(super) fn longest(&self) -> u64 {
        self.longest.iter().copied().max().unwrap_or(0)
    }

    /// The lengths from which a station's card takes on each deeper shade.
    pub(super) fn shades(&self) -> [f64; 3] {
        let longest = self.longest() as f64;
        [(0.15, 3.0), (0.4, 6.0), (0.7, 10.0)].map(|(share, least)| (longest * share).ceil().max(least))
    }

    /// If some queue outgrows its card, every card keeps spots for only the head of its queue, and draws the
    /// rest as a crowd of grains.
    pub(super) fn add_crowds(&self, cards: &mut [Card]) {
        let outgrows =
            |(card, longest): (&Card, &u64)| !card.queue.is_empty() && *longest > card.queue.len() as u64;
        if !cards.iter().zip(&self.longest).any(outgrows) {
            return;
        }
        let mut rooms = Vec::new();
        for (index, card) in cards.iter_mut().enumerate() {
            let (Some([left, top, _, height]), Some(&[head, _])) = (card.area, card.queue.first()) else {
                continue;
            };
            card.queue.retain(|spot| spot[0] == head);
            let right = head - card.queue_pitch() / 2.0;
            let rest = self.longest[index].saturating_sub(card.queue.len() as u64);
            rooms.push((
                index,
                [right, top + height / 2.0],
                [(right - left - 2.0).max(4.0), height - 4.0],
                rest,
            ));
        }
        let held = |room: [f64; 2], pitch: f64| ((room[0] / pitch) as u64 * (room[1] / pitch) as u64).max(1);
        let fits = |pitch: &f64| rooms.iter().all(|&(_, _, room, rest)| held(room, *pitch) >= rest);
        let pitch = [8.0, 6.6, 5.7, 5.0, 4.4, 4.0, 3.6].into_iter().find(fits).unwrap_or(FINEST_PITCH);
        let each = rooms.iter().map(|&(_, _, room, rest)| rest.div_ceil(held(room, pitch))).fold(1, u64::max);
        for (index, [right, middle], [width, height], _) in rooms {
            let rows = ((height / pitch) as u64).max(1);
            cards[index].crowd = Some(Crowd {
                after: cards[index].queue.len() as u64,
                each,
                rows,
                columns: ((width / pitch) as u64).max(1),
                pitch,
                x: tenths(right - pitch / 2.0),
                y: tenths(middle - (rows - 1) as f64 * pitch / 2.0),
            });
        }
    }
}
