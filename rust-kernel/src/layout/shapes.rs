//! The stage as SVG shapes, with rules for how each follows the state of a run.
//!
//! This is the only description of the stage. The build draws stills from it, and the page the live stage.

use std::collections::BTreeMap;

use serde::Serialize;

use super::card::{Card, LINE, PADDING, SWATCH};
use super::key::Key;
use super::{Edge, MARGIN};
use crate::log::catalog::{Catalog, Effect, EventType, Place, PlaceKind};

/// One SVG element.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct Shape {
    tag: &'static str,
    attributes: BTreeMap<&'static str, String>,
    /// Text that never changes. It may be the author's, and nothing in it is replaced.
    #[serde(skip_serializing_if = "String::is_empty")]
    text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<Shape>,
    /// The index of the place whose readings it and its children follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<usize>,
    /// The index of the edge whose readings it follows.
    #[serde(skip_serializing_if = "Option::is_none")]
    edge: Option<usize>,
    /// The index of the seat that its reading `seat_failed` is of.
    #[serde(skip_serializing_if = "Option::is_none")]
    seat: Option<usize>,
    /// Each rule that holds gives the shape its class, and the first that holds and has a text gives it that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rules: Vec<Rule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bar: Option<Bar>,
}

/// Something that is true of a shape while a reading is in a range. Without a reading, it always holds.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Rule {
    #[serde(skip_serializing_if = "Option::is_none")]
    reading: Option<Reading>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at_least: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    below: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    class: Option<&'static str>,
    /// The name of a reading in braces, such as `{waiting}`, stands for its value.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<&'static str>,
}

/// A shape that reaches from 0 to a reading, on a scale that starts at `x` and is `width` long.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Bar {
    reading: Reading,
    /// The scale is from 0 to this. Without it, it is from the reading `lowest` to `highest`.
    top: Option<f64>,
    x: f64,
    width: f64,
}

/// A number about a place or an edge at one moment. Those that are true or false are 1 or 0.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[allow(dead_code, reason = "some are named only in the text of rules")]
enum Reading {
    Total,
    Waiting,
    Serving,
    Held,
    Paused,
    Gathering,
    Busy,
    Failed,
    SeatFailed,
    Lowest,
    Highest,
    Servers,
    QueueLimit,
    Capacity,
    Down,
    Unbound,
}

impl Shape {
    fn new(tag: &'static str, class: &str) -> Self {
        Self { tag, ..Self::default() }.with("class", class)
    }

    fn text(class: &str, x: f64, y: f64) -> Self {
        Self::new("text", class).number("x", x).number("y", y)
    }

    fn rectangle(class: &str, [x, y, width, height]: [f64; 4], corner: f64) -> Self {
        let shape = Self::new("rect", class).number("x", x).number("y", y);
        shape.number("width", width).number("height", height).number("rx", corner)
    }

    fn with(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.attributes.insert(name, value.into());
        self
    }

    fn number(self, name: &'static str, value: f64) -> Self {
        self.with(name, ((value * 10.0).round() / 10.0).to_string())
    }

    fn rule(mut self, rule: Rule) -> Self {
        self.rules.push(rule);
        self
    }
}

impl Rule {
    fn always(text: &'static str) -> Self {
        Self { text: Some(text), ..Self::default() }
    }

    fn from(reading: Reading, least: f64, class: &'static str) -> Self {
        Self { reading: Some(reading), at_least: Some(least), class: Some(class), ..Self::default() }
    }

    fn saying(self, text: &'static str) -> Self {
        Self { text: Some(text), ..self }
    }
}

/// The routes, their labels and the cards, in the order in which they are painted.
pub(super) fn of(catalog: &Catalog, key: &Key, cards: &[Card], edges: &[Edge]) -> Vec<Shape> {
    let routes = edges.iter().enumerate().map(|(index, edge)| {
        let path = Shape::new("path", if edge.detour { "route detour" } else { "route" });
        let path = path.with("d", &edge.path).with("marker-end", "url(#arrow)");
        Shape { edge: Some(index), ..path.rule(Rule::from(Reading::Unbound, 1.0, "unbound")) }
    });
    let labels = edges.iter().enumerate().map(|(index, edge)| Shape {
        edge: Some(index),
        text: edge.label.clone(),
        ..Shape::text("share", edge.x, edge.y)
    });
    let places = cards.iter().enumerate().map(|(index, card)| {
        let mut shape = place_shape(card, catalog, index);
        if let Some(class) = key.source_class(index) {
            shape.children.push(swatch(&format!("item {class}"), 14.0, card.height - 16.0));
        }
        Shape { place: Some(index), ..shape }
    });
    routes.chain(labels).chain(places).collect()
}

/// The line between the flow and the shelf.
pub(super) fn divider(width: f64, y: f64) -> Shape {
    Shape::new("path", "divider").with("d", format!("M{MARGIN} {y}H{}", width - MARGIN))
}

/// An item's swatch is round, and a resource's is square.
fn swatch(class: &str, x: f64, y: f64) -> Shape {
    if class.starts_with("pip") {
        return Shape::rectangle(class, [x - 4.0, y - 4.0, 8.0, 8.0], 1.5);
    }
    Shape::new("circle", class).number("r", 4.0).number("cx", x).number("cy", y)
}

fn place_shape(card: &Card, catalog: &Catalog, index: usize) -> Shape {
    let place = &catalog.places[index];
    let loses = |event: &EventType| event.is(Effect::Exit, index) && event.is_lost && event.detour.is_none();
    let is_lost = !catalog.is_recorded && catalog.events.iter().any(loses);
    let (class, corner, text_x) = match place.kind {
        PlaceKind::Source => ("card source", 16.0, card.width / 2.0),
        PlaceKind::Station if card.is_compact => ("card station compact", 10.0, PADDING),
        PlaceKind::Station => ("card station", 10.0, PADDING),
        PlaceKind::Exit if is_lost => ("card exit lost", 16.0, card.width / 2.0),
        PlaceKind::Exit => ("card exit", 16.0, card.width / 2.0),
        PlaceKind::Resource => ("card resource", 10.0, PADDING + SWATCH),
        PlaceKind::Level if catalog.is_recorded => ("card level", 16.0, card.width / 2.0),
        PlaceKind::Level => ("card level", 10.0, card.width / 2.0),
    };
    let mut children = vec![Shape::rectangle("frame", [0.0, 0.0, card.width, card.height], corner)];
    for (row, line) in card.lines.iter().enumerate() {
        children.push(Shape { text: line.clone(), ..Shape::text("name", text_x, 22.0 + LINE * row as f64) });
    }
    for (note, [x, y]) in &card.notes {
        children.extend(note.swatch.as_ref().map(|class| swatch(class, x + 4.0, y - 4.0)));
        let indent = if note.swatch.is_some() { SWATCH } else { 0.0 };
        children.push(Shape { text: note.text.clone(), ..Shape::text("remark", x + indent, *y) });
    }
    let class = card.pip_class.as_ref().map_or(class.to_owned(), |colour| format!("{class} {colour}"));
    let mut group = Shape::new("g", &class).with("transform", format!("translate({} {})", card.x, card.y));
    let count = Shape::text("count", text_x, card.height - PADDING);
    match (place.kind, card.area) {
        (PlaceKind::Station | PlaceKind::Resource, _) => {
            children.extend(pool_shapes(card, place, catalog.has_event(Effect::Fail, index)));
            group = group.rule(Rule::from(Reading::Down, 1.0, "down"));
        }
        (PlaceKind::Level, Some(area)) => children.extend(level_shapes(catalog, place, area, count)),
        _ => children.push(count.rule(Rule::always(if is_lost { "{total} lost" } else { "{total}" }))),
    }
    Shape { children, ..group.with("data-place", &place.name) }
}

/// The inside of a station or a resource.
fn pool_shapes(card: &Card, place: &Place, can_fail: bool) -> Vec<Shape> {
    let mut shapes = Vec::new();
    if place.kind == PlaceKind::Resource {
        shapes.push(swatch("pip", PADDING + 4.0, 17.0));
    }
    if let Some(area @ [x, y, ..]) = card.join_area {
        let count = Shape::text("remark", x + 6.0, y + 14.0).rule(Rule::always("{gathering} to join"));
        shapes.extend([Shape::rectangle("join", area, 6.0), count]);
    }
    if let Some(area) = card.area {
        shapes.extend([Shape::rectangle("lane", area, 7.0), waiting_count(card, place)]);
    }
    shapes.extend(card.floor.map(|floor| Shape::rectangle("floor", floor, 7.0)));
    shapes.push(busy_count(card, place, can_fail));
    if card.floor.is_none() {
        shapes.extend((0..card.seats.len()).flat_map(|seat| seat_shapes(card, seat, can_fail)));
    }
    shapes
}

fn waiting_count(card: &Card, place: &Place) -> Shape {
    // A queue looks long when it is full, or has more items than there is room to draw.
    let long = place.queue_limit.map_or(u64::MAX, |limit| limit.max(1)).min(card.queue.len() as u64 + 1);
    let text =
        if place.queue_limit.is_some() { "{waiting}/{queue_limit} waiting" } else { "{waiting} waiting" };
    let count = Shape::text("count", PADDING, card.height - PADDING);
    count.rule(Rule::from(Reading::Waiting, long as f64, "long")).rule(Rule::always(text))
}

fn busy_count(card: &Card, place: &Place, can_fail: bool) -> Shape {
    let is_resource = place.kind == PlaceKind::Resource;
    let mut count = Shape::text("busy", card.width - PADDING, card.height - PADDING)
        .rule(Rule::from(Reading::Held, 1.0, "held").saying("{held} blocked"))
        .rule(Rule::from(Reading::Down, 1.0, "held").saying("down"));
    if can_fail {
        let text = if is_resource { "{busy} held, {failed} failed" } else { "{failed} failed" };
        count = count.rule(Rule::from(Reading::Failed, 1.0, "held").saying(text));
    }
    count.rule(Rule::from(Reading::Paused, 1.0, "held").saying("{paused} paused")).rule(Rule::always(
        match place.servers {
            Some(_) => "{busy}/{servers} busy",
            None if is_resource => "{busy} in use",
            None => "{serving} in service",
        },
    ))
}

/// A server or a unit and, if it can fail, the cross that it then wears on its corner.
fn seat_shapes(card: &Card, index: usize, can_fail: bool) -> Vec<Shape> {
    let ([x, y], [width, height]) = (card.seats[index], card.seat_size);
    let off_shift =
        Rule { at_least: None, below: Some(index as f64 + 1.0), ..Rule::from(Reading::Servers, 0.0, "off") };
    let outline = [x - width / 2.0, y - height / 2.0, width, height];
    let seat = Shape::rectangle("seat", outline, (width.min(height) / 3.5).min(6.3)).rule(off_shift);
    if !can_fail {
        return vec![seat];
    }
    let cross = format!("M{:.1} {:.1}l6 6m0-6l-6 6", x + width / 2.0 - 4.5, y - height / 2.0 - 1.5);
    let cross = (width > 12.0).then(|| Shape::new("path", "cross").with("d", cross));
    let failing = |shape: Shape| Shape {
        seat: Some(index),
        ..shape.rule(Rule::from(Reading::SeatFailed, 1.0, "failed"))
    };
    [seat].into_iter().chain(cross).map(failing).collect()
}

/// A model says nothing of a variable's range, so its gauge spans what the log shows, and names both ends.
fn level_shapes(catalog: &Catalog, place: &Place, area: [f64; 4], count: Shape) -> Vec<Shape> {
    let [x, y, width, _] = area;
    let top = catalog.is_recorded.then_some(if place.most > 0.0 { place.most } else { 1.0 });
    let bar = Bar { reading: Reading::Total, top, x, width };
    let text = if place.capacity.is_some() { "{total} of {capacity}" } else { "{total}" };
    let mut shapes = vec![
        Shape::rectangle("floor", area, 4.0),
        Shape { bar: Some(bar), ..Shape::rectangle("gauge", area, 4.0) },
    ];
    if top.is_some() {
        shapes.push(count.rule(Rule::always(text)));
    } else {
        let count = count.with("class", "count value").number("x", x).rule(Rule::always(text));
        let scale = Shape::text("scale", x + width, y + 29.0).rule(Rule::always("{lowest} to {highest}"));
        shapes.extend([count, scale]);
    }
    shapes
}
