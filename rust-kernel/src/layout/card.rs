//! The inside of one place: its label, its waiting area and its servers.

use serde::Serialize;

use super::key::{Key, Note};
use super::text::{COUNT_SCALE, SMALL_SCALE, measure, shorten, wrap};
use crate::log::catalog::{Catalog, Place, PlaceKind};
use crate::model::program::JoinRule;

pub(super) const PADDING: f64 = 12.0;
pub(super) const LINE: f64 = 16.0;
/// The room that a swatch takes before its text.
pub(super) const SWATCH: f64 = 13.0;
const SHELVED_WIDTH: f64 = 156.0;
/// A resource with more units than this shows them in a grid.
const MOST_LISTED: u64 = 5;
/// The folds tell this many seats apart.
const MOST_SEATS: u64 = 128;
const BODY_HEIGHT: f64 = 46.0;
const SERVER_AREA: f64 = 80.0;
const QUEUE_PITCH: f64 = 13.0;
const ITEM_RADIUS: f64 = 5.0;

/// Positions inside a card are measured from its corner.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct Card {
    pub(super) name: String,
    kind: PlaceKind,
    /// Its label.
    pub(super) lines: Vec<String>,
    /// Its label, short enough for the caption of a unit.
    short_label: String,
    #[serde(skip)]
    pub(super) is_compact: bool,
    /// Each note, with the start of its line of text.
    #[serde(skip)]
    pub(super) notes: Vec<(Note, [f64; 2])>,
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) width: f64,
    pub(super) height: f64,
    /// The outline of the waiting area or of a level's bar: x, y, width, height.
    pub(super) area: Option<[f64; 4]>,
    /// The outline of the floor, which stands for unlimited servers or units.
    #[serde(skip)]
    pub(super) floor: Option<[f64; 4]>,
    /// The outline of the strip in which copies wait for each other.
    #[serde(skip)]
    pub(super) join_area: Option<[f64; 4]>,
    /// Where they stand, the oldest first.
    gathering: Vec<[f64; 2]>,
    /// Where waiting items stand, the head first. The rest are only counted.
    pub(super) queue: Vec<[f64; 2]>,
    /// The middle of each server, or of each unit of a resource.
    pub(super) seats: Vec<[f64; 2]>,
    /// Where the items on one server stand, from its middle. Only a batch has more than one.
    seat_spots: Vec<[f64; 2]>,
    #[serde(skip)]
    pub(super) seat_size: [f64; 2],
    /// Whether there is room beside each seat to say who holds it.
    has_captions: bool,
    /// A resource's colour, as the class of the pip on an item that keeps a unit of it.
    pub(super) pip_class: Option<String>,
    /// The distance between seats.
    pub(super) pitch: f64,
    /// The radius of an item that waits or travels, and of one in a seat.
    item_radius: f64,
    seated_radius: f64,
}

impl Card {
    /// A place's card, at the origin. A compact one is narrower, and its label may take more lines.
    pub(super) fn new(catalog: &Catalog, key: &Key, index: usize, compact: bool) -> Self {
        let place = &catalog.places[index];
        let is_shelved = is_shelved(catalog, place);
        let (least, longest) = match (place.kind, compact) {
            _ if is_shelved => (SHELVED_WIDTH, 110.0),
            (PlaceKind::Station, false) if place.is_unlimited => (132.0, 230.0),
            (PlaceKind::Station, true) if place.is_unlimited => (132.0, 140.0),
            (PlaceKind::Station, false) => (f64::max(184.0, width_of_counts(place, COUNT_SCALE)), 230.0),
            (PlaceKind::Station, true) => (f64::max(156.0, width_of_counts(place, SMALL_SCALE) + 4.0), 140.0),
            (_, false) => (84.0, 170.0),
            (_, true) => (72.0, 84.0),
        };
        let lines = wrap(key.label(place), longest);
        let margins = 2.0 * PADDING + if place.kind == PlaceKind::Resource { SWATCH } else { 0.0 };
        let labelled = Self {
            name: place.name.clone(),
            kind: place.kind,
            x: 0.0,
            y: 0.0,
            width: lines.iter().map(|line| measure(line) + margins).fold(least, f64::max),
            height: 54.0 + LINE * (lines.len() - 1) as f64,
            lines,
            short_label: shorten(key.label(place), 66.0),
            is_compact: compact,
            notes: Vec::new(),
            area: None,
            floor: None,
            join_area: None,
            queue: Vec::new(),
            gathering: Vec::new(),
            seats: Vec::new(),
            seat_spots: vec![[0.0, 0.0]],
            seat_size: [0.0, 0.0],
            has_captions: false,
            pip_class: (place.kind == PlaceKind::Resource).then(|| key.resource_class(index)),
            pitch: 0.0,
            item_radius: ITEM_RADIUS,
            seated_radius: ITEM_RADIUS,
        }
        .with_notes(key.notes(index));
        let mut card = match place.kind {
            PlaceKind::Station => labelled.with_join(place.join).with_body(place, catalog.is_recorded),
            PlaceKind::Resource => labelled.with_units(place.servers.map(|_| place.most as u64)),
            PlaceKind::Level => labelled.with_gauge(),
            PlaceKind::Source | PlaceKind::Exit => labelled,
        };
        if card.pitch > 0.0 && place.batch_size.is_none() {
            card.seated_radius = (ITEM_RADIUS + 1.0).min((card.pitch * 3.0).round() / 10.0);
            card.seat_size = [card.pitch * 0.84; 2];
        }
        card
    }

    /// Where the next part of the card begins, above its counts.
    fn top_of_next_part(&self) -> f64 {
        self.height - 21.0
    }

    /// Adds notes under the label, in as many lines as they need.
    fn with_notes(mut self, notes: Vec<Note>) -> Self {
        let width_of = |note: &Note| {
            (measure(&note.text) * SMALL_SCALE).ceil() + if note.swatch.is_some() { SWATCH } else { 0.0 }
        };
        self.width = notes.iter().map(|note| width_of(note) + 2.0 * PADDING).fold(self.width, f64::max);
        let mut x = f64::INFINITY;
        for note in notes {
            let width = width_of(&note);
            if x + width > self.width - PADDING {
                x = PADDING;
                self.height += LINE;
            }
            self.notes.push((note, [x, self.top_of_next_part() - 10.0]));
            x += width + 6.0;
        }
        self
    }

    /// Adds the strip in which copies wait for each other. At a race none ever waits.
    fn with_join(mut self, join: Option<JoinRule>) -> Self {
        if join == Some(JoinRule::All) {
            let (top, inner) = (self.top_of_next_part(), self.width - 2.0 * PADDING);
            let spot = |index: u64| [PADDING + inner - 11.0 - index as f64 * QUEUE_PITCH, top + 10.0];
            self.join_area = Some([PADDING, top, inner, 20.0]);
            self.gathering = (0..((inner - 76.0) / QUEUE_PITCH) as u64).map(spot).collect();
            self.height += 25.0;
        }
        self
    }

    /// Adds a resource's units, which are unlimited if there is no number. A few stand in a list, each with
    /// room to say who holds it.
    fn with_units(mut self, units: Option<u64>) -> Self {
        let (top, inner) = (self.top_of_next_part() - 2.0, self.width - 2.0 * PADDING);
        let count = units.unwrap_or(2 * (inner / 20.0) as u64);
        self.has_captions = count <= MOST_LISTED;
        let fits = |pitch: &f64| (inner / pitch) as u64 * (84.0 / pitch) as u64 >= count;
        self.pitch = [20.0, 15.0, 11.0].into_iter().find(fits).unwrap_or(7.5);
        let most_columns = if self.has_captions { 1 } else { (inner / self.pitch) as u64 };
        let shown = count.min(MOST_SEATS);
        let rows = shown.div_ceil(most_columns).max(1);
        let columns = shown.div_ceil(rows).max(1);
        let (width, height) = (columns as f64 * self.pitch, rows as f64 * self.pitch);
        self.seats = grid([PADDING - 1.0 + width / 2.0, top + height / 2.0], shown, columns, [self.pitch; 2]);
        self.floor = units.is_none().then_some([PADDING - 1.0, top, width, height]);
        self.height += height + 4.0;
        self
    }

    /// Adds the bar that shows a level.
    fn with_gauge(mut self) -> Self {
        self.width = self.width.max(116.0);
        self.area = Some([PADDING, self.height - 23.0, self.width - 2.0 * PADDING, 12.0]);
        self.height += 18.0;
        self
    }

    /// Adds a station's waiting area and its servers.
    fn with_body(mut self, place: &Place, is_recorded: bool) -> Self {
        let (top, inner) = (self.top_of_next_part(), self.width - 2.0 * PADDING);
        let middle = top + BODY_HEIGHT / 2.0;
        self.height += 54.0;
        if place.is_unlimited {
            let columns = ((inner - 8.0) / 18.0) as u64;
            (self.pitch, self.floor) = (18.0, Some([PADDING, top, inner, BODY_HEIGHT]));
            self.seats = grid([self.width / 2.0, middle], 2 * columns, columns, [self.pitch; 2]);
            return self;
        }
        let servers = (place.servers.is_some() || is_recorded).then_some(place.most as u64);
        let room = (inner / 2.0).min(SERVER_AREA);
        let (shown, columns, pitches) = match (place.batch_size, servers) {
            (Some(size), _) => self.fit_batches(servers.unwrap_or(4), size, room),
            (None, Some(servers)) => self.fit_servers(servers, room),
            (None, None) => {
                (self.pitch, self.floor) = (14.5, Some([PADDING + inner - 62.0, top, 62.0, BODY_HEIGHT]));
                (12, 4, [self.pitch; 2])
            }
        };
        let block = self.floor.map_or(columns as f64 * pitches[0], |floor| floor[2]);
        self.seats = grid([self.width - PADDING - block / 2.0, middle], shown, columns, pitches);

        let lane = inner - block - 6.0;
        self.area = Some([PADDING, top, lane, BODY_HEIGHT]);
        let across = ((lane - 4.0) / QUEUE_PITCH) as u64;
        // A queue that is limited to one row's worth stands in single file.
        let rows: &[f64] =
            if place.queue_limit.is_some_and(|limit| limit <= across) { &[0.0] } else { &[0.0, -1.0, 1.0] };
        for column in 0..across {
            let x = PADDING + lane - 10.0 - column as f64 * QUEUE_PITCH;
            self.queue.extend(rows.iter().map(|row| [x, middle + row * QUEUE_PITCH]));
        }
        self
    }

    /// Returns how many servers there is room for, in how many columns, and the distances between them.
    fn fit_servers(&mut self, servers: u64, width: f64) -> (u64, u64, [f64; 2]) {
        let room = |pitch: f64| ((width / pitch) as u64, (BODY_HEIGHT / pitch) as u64);
        let fits = |pitch: &f64| room(*pitch).0 * room(*pitch).1 >= servers;
        self.pitch = [26.0, 20.0, 15.0, 11.0].into_iter().find(fits).unwrap_or(7.5);
        let (most_columns, most_rows) = room(self.pitch);
        let shown = servers.min(most_columns * most_rows);
        (shown, shown.div_ceil(shown.div_ceil(most_columns).max(1)).max(1), [self.pitch; 2])
    }

    /// As `fit_servers`, for servers that each have a spot for every item of a batch.
    fn fit_batches(&mut self, servers: u64, size: u64, width: f64) -> (u64, u64, [f64; 2]) {
        let shown = servers.min(6);
        let columns = shown.div_ceil(2).max(1);
        let inside = [width / columns as f64 - 6.0, (BODY_HEIGHT + 2.0) / shown.clamp(1, 2) as f64 - 6.0];
        let room = |pitch: f64| ((inside[0] / pitch) as u64, (inside[1] / pitch) as u64);
        let fits = |pitch: &f64| room(*pitch).0 * room(*pitch).1 >= size;
        self.pitch = [14.0, 11.0, 9.0, 7.0].into_iter().find(fits).unwrap_or(5.0);
        let (most_across, most_down) = room(self.pitch);
        let spots = size.min(most_across * most_down);
        let down = spots.div_ceil(most_across).max(spots.isqrt().min(most_down));
        let across = spots.div_ceil(down);
        self.seat_spots = grid([0.0, 0.0], spots, across, [self.pitch; 2]);
        self.seat_size = [across, spots.div_ceil(across)].map(|count| count as f64 * self.pitch + 4.0);
        self.seated_radius = ITEM_RADIUS.min((self.pitch * 4.0).round() / 10.0);
        (shown, columns, self.seat_size.map(|size| size + 2.0))
    }
}

/// Whether a place's card is on the shelf, and not in the flow.
pub(super) fn is_shelved(catalog: &Catalog, place: &Place) -> bool {
    !catalog.is_recorded && matches!(place.kind, PlaceKind::Resource | PlaceKind::Level)
}

/// The width of a station's card whose two counts do not meet, in text of this scale.
fn width_of_counts(place: &Place, scale: f64) -> f64 {
    let waiting = place.queue_limit.map_or("999 waiting".into(), |limit| format!("{limit}/{limit} waiting"));
    let servers = place.most as u64;
    let busy =
        if place.servers.is_some() { format!("{servers}/{servers} busy") } else { "99 in service".into() };
    let busy = measure(&busy).max(measure(&format!("{servers} blocked")));
    ((measure(&waiting) + busy) * scale).ceil() + 2.0 * PADDING
}

/// `count` points in rows of `columns`, around a centre, at these distances across and down.
fn grid([x, y]: [f64; 2], count: u64, columns: u64, [across, down]: [f64; 2]) -> Vec<[f64; 2]> {
    let offset = |index: u64, of: u64| index as f64 - (of - 1) as f64 / 2.0;
    let rows = count.div_ceil(columns);
    let point = |i: u64| [x + offset(i % columns, columns) * across, y + offset(i / columns, rows) * down];
    (0..count).map(point).collect()
}
