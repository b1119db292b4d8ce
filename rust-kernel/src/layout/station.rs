//! The body of a station's card: where copies gather, where items wait, and its servers.

use super::Subject;
use super::card::{Card, spots};
use super::geometry::{Point, tenths};
use super::style::Size;
use crate::log::catalog::Place;
use crate::model::program::JoinRule;

/// The room that a small card keeps for a number, at the start of its waiting area or its floor.
const NUMBER_ROOM: f64 = 16.0;

/// How many seats there are, in how many columns, and the distances between them.
type Seating = (u64, u64, Point);

impl Card {
    pub(super) fn add_station(&mut self, place: &Place, subject: &Subject) {
        // At a race no copy ever waits.
        if place.join == Some(JoinRule::All) {
            self.add_join();
        }
        let (left, top, inner) = (self.style.padding(), self.height, self.inner_width());
        let height = self.style.body_height();
        if subject.look.instant.contains(&place.name) {
            if !place.is_unlimited {
                self.height += height;
                self.add_lane([left, top, inner, height], place.queue_limit);
            }
            return;
        }
        self.height += height;
        if place.is_unlimited {
            self.floor = Some([left, top, inner, height]);
            self.pitch = (self.queue_pitch() + 3.0)
                .min(height / (height / self.queue_pitch()).floor().clamp(1.0, 2.0));
            let free = inner - 4.0 - self.style.pick([NUMBER_ROOM, 0.0, 0.0]);
            let (columns, rows) = ((free / self.pitch) as u64, (height / self.pitch) as u64);
            let middle = [left + inner - 2.0 - free / 2.0, top + height / 2.0];
            self.seats = spots(middle, rows * columns, columns.max(1), [self.pitch; 2]);
            return;
        }
        let servers = (place.servers.is_some() || subject.catalog.is_recorded).then_some(place.most as u64);
        let room = (inner * self.style.pick([0.34, 0.45, 0.48])).min(80.0);
        let seating = match (place.batch_size, servers) {
            (Some(size), _) => self.fit_batches(servers.unwrap_or(4), size, room),
            (None, Some(servers)) => self.fit_servers(servers, room),
            (None, None) => None,
        };
        let (shown, columns, pitches) = seating.unwrap_or_else(|| self.fit_floor(top, room));
        let block = self.floor.map_or(columns as f64 * pitches[0], |floor| floor[2]);
        self.seats = spots([left + inner - block / 2.0, top + height / 2.0], shown, columns, pitches);
        self.add_lane(
            [left, top, inner - block - self.style.pick([3.0, 4.0, 6.0]), height],
            place.queue_limit,
        );
    }

    pub(super) fn queue_pitch(&self) -> f64 {
        2.0 * self.item_radius + self.style.pick([2.0, 3.0, 3.0])
    }

    fn add_join(&mut self) {
        let (left, top, inner, pitch) =
            (self.style.padding(), self.height, self.inner_width(), self.queue_pitch());
        let spot = |index: u64| [left + inner - 2.0 - (index as f64 + 0.5) * pitch, top + 2.0 + pitch / 2.0];
        self.join_area = Some([left, top, inner, pitch + 4.0]);
        self.gathering = (0..((inner - 60.0) / pitch) as u64).map(spot).collect();
        self.height += pitch + 7.0;
    }

    fn add_lane(&mut self, area @ [left, top, width, height]: [f64; 4], limit: Option<u64>) {
        let pitch = self.queue_pitch();
        let columns = (((width - 3.0 - self.style.pick([NUMBER_ROOM, 0.0, 0.0])) / pitch) as u64).max(1);
        // A queue that is limited to one row's worth stands in single file.
        let rows: &[f64] = match (height / pitch) as u64 {
            _ if limit.is_some_and(|limit| limit <= columns) => &[0.0],
            0 | 1 => &[0.0],
            2 => &[-0.5, 0.5],
            _ => &[0.0, -1.0, 1.0],
        };
        for column in 0..columns {
            let x = left + width - 2.0 - (column as f64 + 0.5) * pitch;
            self.queue.extend(rows.iter().map(|row| [tenths(x), top + height / 2.0 + row * pitch]));
        }
        self.area = Some(area);
    }

    /// A floor stands for servers that have no number. On a small card it holds a count, and no items.
    fn fit_floor(&mut self, top: f64, room: f64) -> Seating {
        let (width, height) = (room.min(62.0).floor(), self.style.body_height());
        self.floor = Some([self.style.padding() + self.inner_width() - width, top, width, height]);
        self.pitch = self.queue_pitch() + 1.0;
        let columns = (((width - 2.0) / self.pitch) as u64).max(1);
        let rows = if self.style.size == Size::Small { 0 } else { (height / self.pitch) as u64 };
        (rows * columns, columns, [self.pitch; 2])
    }

    /// There is no seating on a small card that has no room for every server.
    fn fit_servers(&mut self, servers: u64, width: f64) -> Option<Seating> {
        let height = self.style.body_height();
        let room = |pitch: f64| ((width / pitch) as u64, (height / pitch) as u64);
        let fits = |pitch: &f64| room(*pitch).0 * room(*pitch).1 >= servers;
        let pitch = [26.0, 20.0, 16.0, 13.0, 10.5, 7.5].into_iter().find(fits);
        self.pitch = pitch.or((self.style.size > Size::Small).then_some(7.5))?;
        let (most_columns, most_rows) = room(self.pitch);
        let shown = servers.min(most_columns * most_rows);
        let rows = shown.div_ceil(most_columns).max(1);
        Some((shown, shown.div_ceil(rows).max(1), [self.pitch; 2]))
    }

    /// As `fit_servers`, for servers that each have a spot for every item of a batch.
    fn fit_batches(&mut self, servers: u64, size: u64, width: f64) -> Option<Seating> {
        if self.style.size == Size::Small && servers > 1 {
            return None;
        }
        let shown = servers.min(self.style.pick([1, 3, 6]));
        let rows = shown.clamp(1, self.style.pick([1, 1, 2]));
        let columns = shown.div_ceil(rows).max(1);
        let inside = [width / columns as f64 - 6.0, (self.style.body_height() + 2.0) / rows as f64 - 6.0];
        let room = |pitch: f64| (((inside[0] / pitch) as u64).max(1), ((inside[1] / pitch) as u64).max(1));
        let fits =
            |pitch: &f64| *pitch <= inside[0].min(inside[1]) && room(*pitch).0 * room(*pitch).1 >= size;
        self.pitch = [14.0, 11.0, 9.0, 7.0].into_iter().find(fits).unwrap_or(5.0);
        let (most_across, most_down) = room(self.pitch);
        let count = size.min(most_across * most_down);
        let down = count.div_ceil(most_across).max(count.isqrt().min(most_down));
        let across = count.div_ceil(down);
        self.seat_spots = spots([0.0, 0.0], count, across, [self.pitch; 2]);
        self.seat_size = [across, count.div_ceil(across)].map(|count| count as f64 * self.pitch + 4.0);
        self.seated_radius = self.item_radius.min(tenths(self.pitch * 0.4));
        Some((shown, columns, self.seat_size.map(|size| size + 2.0)))
    }
}
