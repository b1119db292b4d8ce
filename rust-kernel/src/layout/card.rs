//! The inside of one place: its label and its notes, and the units of a resource or the gauge of a level.

use serde::Serialize;

use super::geometry::{Point, Rectangle, tenths};
use super::key::Note;
use super::shape::Crowd;
use super::style::{SMALL_TEXT, Size, Style};
use super::text::{PLAIN, measure, shorten, wrap};
use super::{Subject, log_card};
use crate::log::catalog::{Catalog, Place, PlaceKind};

/// The room that a swatch takes before its text.
pub(super) const SWATCH: f64 = 12.0;
const NOTE_HEIGHT: f64 = 14.0;
/// The folds tell this many seats apart.
const MOST_SEATS: u64 = 128;

/// Positions inside a card are measured from its corner. An outline is x, y, width and height.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct Card {
    pub(super) name: String,
    kind: PlaceKind,
    /// One that is hidden has no size and no shapes.
    pub(super) is_hidden: bool,
    /// Its label.
    pub(super) lines: Vec<String>,
    /// Its label, short enough for the caption of a unit.
    short_label: String,
    /// Whether its label did not fit as it was written.
    #[serde(skip)]
    pub(super) is_cut: bool,
    #[serde(skip)]
    pub(super) style: Style,
    /// The room before its label, for an icon or a swatch.
    #[serde(skip)]
    pub(super) indent: f64,
    /// Each note, with the start of its line of text.
    #[serde(skip)]
    pub(super) notes: Vec<(Note, Point)>,
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) width: f64,
    pub(super) height: f64,
    /// Where its label and notes end. No item passes above this.
    pub(super) body_top: f64,
    /// The outline of the waiting area or of a level's bar.
    pub(super) area: Option<[f64; 4]>,
    /// The outline of the floor, which stands for servers or units that have no seats of their own.
    #[serde(skip)]
    pub(super) floor: Option<[f64; 4]>,
    /// The outline of the strip in which copies wait for each other.
    #[serde(skip)]
    pub(super) join_area: Option<[f64; 4]>,
    /// Where they stand, the oldest first.
    pub(super) gathering: Vec<Point>,
    /// Where waiting items stand, the head first. The rest are a crowd.
    pub(super) queue: Vec<Point>,
    #[serde(skip)]
    pub(super) crowd: Option<Crowd>,
    /// The middle of each server, or of each unit of a resource.
    pub(super) seats: Vec<Point>,
    /// Where the items on one server stand, from its middle. Only a batch has more than one.
    pub(super) seat_spots: Vec<Point>,
    #[serde(skip)]
    pub(super) seat_size: Point,
    /// Whether there is room beside each seat to say who holds it.
    has_captions: bool,
    /// A resource's colour, as the class of the pip on an item that keeps a unit of it.
    pub(super) pip_class: Option<String>,
    /// The distance between seats.
    pub(super) pitch: f64,
    /// The radius of an item that waits or travels, and of one in a seat.
    pub(super) item_radius: f64,
    pub(super) seated_radius: f64,
}

impl Card {
    /// A place's card, at the origin. `slack` is more room under its label, to match its neighbours' height.
    pub(super) fn new(subject: &Subject, index: usize, style: Style, slack: f64) -> Self {
        let place = &subject.catalog.places[index];
        if subject.look.hidden.contains(&place.name) {
            return Self {
                is_hidden: true,
                width: 0.0,
                height: 0.0,
                is_cut: false,
                ..Self::labelled(subject, index, style)
            };
        }
        if let Some(log) = subject.look.logs.get(&place.name) {
            let [width, height] = log_card::size(log);
            let lines = vec![shorten(subject.key.label(place), style.label_size(), log_card::LABEL_ROOM)];
            return Self { width, height, lines, ..Self::labelled(subject, index, style) };
        }
        let mut card = Self::labelled(subject, index, style).with_notes(subject.key.notes(index, style));
        card.body_top = card.height + slack + 3.0;
        card.height = card.body_top;
        match place.kind {
            PlaceKind::Station => card.add_station(place, subject),
            PlaceKind::Resource => card.add_units(place.servers.map(|_| place.most as u64)),
            PlaceKind::Level => card.add_gauge(),
            PlaceKind::Source | PlaceKind::Exit => card.height -= 4.0,
        }
        let has_counts =
            place.kind != PlaceKind::Station || (style.size > Size::Small && !card.is_junction());
        card.height += if has_counts { style.pick([18.0, 21.0, 27.0]) } else { style.padding() };
        card.height = (card.height / 2.0).ceil() * 2.0;
        if card.pitch > 0.0 && place.batch_size.is_none() {
            card.seated_radius = tenths((card.item_radius + 1.0).min(card.pitch * 0.34));
            card.seat_size = [card.pitch * 0.86; 2];
        }
        card
    }

    fn labelled(subject: &Subject, index: usize, style: Style) -> Self {
        let (place, key) = (&subject.catalog.places[index], &subject.key);
        let (least, most) = match place.kind {
            PlaceKind::Station => (style.width, style.width),
            PlaceKind::Resource if index >= subject.in_flow => {
                (style.pick([110.0, 172.0, 180.0]), style.pick([110.0, 172.0, 180.0]))
            }
            PlaceKind::Level if index >= subject.in_flow => {
                (style.pick([110.0, 150.0, 156.0]), style.pick([110.0, 150.0, 168.0]))
            }
            PlaceKind::Level => (style.width.min(124.0), style.width),
            _ => (style.pick([58.0, 68.0, 80.0]), (style.width * 0.75).max(style.width.min(104.0))),
        };
        let indent = match subject.look.icons.get(&place.name) {
            Some(_) => style.line_height() + 6.0,
            None if place.kind == PlaceKind::Resource => SWATCH,
            None => 0.0,
        };
        let margins = 2.0 * style.padding() + indent;
        let size = style.label_size() * style.pick([PLAIN, 1.0, 1.0]);
        let (lines, is_cut) = wrap(key.label(place), size, most - margins, 4);
        let width = lines.iter().map(|line| measure(line, size) + margins).fold(least, f64::max);
        let item_radius = style.item_radius(!subject.look.item_icons.is_empty());
        Self {
            name: place.name.clone(),
            kind: place.kind,
            is_hidden: false,
            x: 0.0,
            y: 0.0,
            width: (width / 2.0).ceil() * 2.0,
            height: style.pick([3.0, 6.0, 9.0]) + style.line_height() * lines.len() as f64,
            body_top: 0.0,
            lines,
            short_label: shorten(key.label(place), SMALL_TEXT * PLAIN, 96.0),
            is_cut,
            style,
            indent,
            notes: Vec::new(),
            area: None,
            floor: None,
            join_area: None,
            queue: Vec::new(),
            crowd: None,
            gathering: Vec::new(),
            seats: Vec::new(),
            seat_spots: vec![[0.0, 0.0]],
            seat_size: [0.0, 0.0],
            has_captions: false,
            pip_class: (place.kind == PlaceKind::Resource).then(|| key.resource_class(index)),
            pitch: 0.0,
            item_radius,
            seated_radius: item_radius,
        }
    }

    /// Whether it is a station that nothing is ever at.
    pub(super) fn is_junction(&self) -> bool {
        self.kind == PlaceKind::Station
            && self.area.is_none()
            && self.floor.is_none()
            && self.join_area.is_none()
    }

    pub(super) fn outline(&self) -> Rectangle {
        Rectangle { low: [self.x, self.y], high: [self.x + self.width, self.y + self.height] }
    }

    pub(super) fn centre_on(&mut self, [x, y]: Point) {
        (self.x, self.y) = ((x - self.width / 2.0).round(), (y - self.height / 2.0).round());
    }

    pub(super) fn inner_width(&self) -> f64 {
        self.width - 2.0 * self.style.padding()
    }

    /// Adds notes under the label, in as many lines as they need.
    fn with_notes(mut self, mut notes: Vec<Note>) -> Self {
        let (padding, size) = (self.style.padding(), SMALL_TEXT * PLAIN);
        let indent = |note: &Note| if note.swatch.is_some() { SWATCH } else { 0.0 };
        let widest = self.width.max(self.style.width);
        for note in &mut notes {
            note.text = shorten(&note.text, size, widest - 2.0 * padding - indent(note));
            self.width = self.width.max(measure(&note.text, size) + indent(note) + 2.0 * padding);
        }
        let mut x = f64::INFINITY;
        for note in notes {
            let width = measure(&note.text, size) + indent(&note);
            if x + width > self.width - padding {
                x = padding;
                self.height += NOTE_HEIGHT;
            }
            self.notes.push((note, [x, self.height - 3.0]));
            x += width + 6.0;
        }
        self
    }

    /// Adds a resource's units, which are unlimited if there is no number. A few stand in a list, each with
    /// room to say who holds it.
    fn add_units(&mut self, units: Option<u64>) {
        let (left, top, inner) = (self.style.padding() - 1.0, self.height, self.inner_width());
        let count = units.unwrap_or(2 * (inner / 20.0) as u64);
        self.has_captions = count <= self.style.pick([0, 3, 5]);
        let room = self.style.pick([24.0, 60.0, 84.0]);
        let fits = |pitch: &f64| (inner / pitch) as u64 * (room / pitch) as u64 >= count;
        self.pitch = [20.0, 15.0, 11.0].into_iter().find(fits).unwrap_or(7.5);
        let most_columns = if self.has_captions { 1 } else { (inner / self.pitch) as u64 };
        let shown = count.min(MOST_SEATS);
        let rows = shown.div_ceil(most_columns).max(1);
        let columns = shown.div_ceil(rows).max(1);
        let (width, height) = (columns as f64 * self.pitch, rows as f64 * self.pitch);
        self.seats = spots([left + width / 2.0, top + height / 2.0], shown, columns, [self.pitch; 2]);
        self.floor = units.is_none().then_some([left, top, width, height]);
        self.height += height;
    }

    /// Adds the bar that shows a level.
    fn add_gauge(&mut self) {
        self.area = Some([self.style.padding(), self.height + 1.0, self.inner_width(), 10.0]);
        self.height += 11.0;
    }
}

/// Whether a place's card is on the shelf, and not in the flow.
pub(super) fn is_shelved(catalog: &Catalog, place: &Place) -> bool {
    !catalog.is_recorded && matches!(place.kind, PlaceKind::Resource | PlaceKind::Level)
}

/// `count` points in rows of `columns`, around a centre, at these distances across and down.
pub(super) fn spots([x, y]: Point, count: u64, columns: u64, [across, down]: Point) -> Vec<Point> {
    let offset = |index: u64, of: u64| index as f64 - (of - 1) as f64 / 2.0;
    let rows = count.div_ceil(columns);
    let point = |i: u64| [x + offset(i % columns, columns) * across, y + offset(i / columns, rows) * down];
    (0..count).map(|index| point(index).map(tenths)).collect()
}
