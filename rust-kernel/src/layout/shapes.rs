//! The stage as SVG shapes, with rules for how each follows the state of a run.
//!
//! This is the only description of the stage. The build draws stills from it, and the page the live stage.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Edge;
use super::card::{Card, LINE, PADDING};
use crate::log::catalog::{Catalog, Place, PlaceKind};

/// How many colours the stylesheet has for telling sources apart.
const SERIES_COLOURS: usize = 6;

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

/// A shape whose width shows a reading, from nothing at 0 to `width` at `top`.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Bar {
    reading: Reading,
    top: f64,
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
pub(super) fn of(catalog: &Catalog, cards: &[Card], edges: &[Edge]) -> Vec<Shape> {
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
    let classes = item_classes(catalog);
    let places = cards.iter().enumerate().map(|(index, card)| {
        let mut shape = place_shape(card, &catalog.places[index]);
        if let Some(class) = classes.get(index).filter(|class| !class.is_empty()) {
            let swatch = Shape::new("circle", &format!("item {class}")).number("r", 4.0);
            shape.children.push(swatch.number("cx", 14.0).number("cy", card.height - 16.0));
        }
        Shape { place: Some(index), ..shape }
    });
    routes.chain(labels).chain(places).collect()
}

/// With several sources, colour tells their items apart.
pub(super) fn item_classes(catalog: &Catalog) -> Vec<String> {
    match catalog.source_count() {
        1 => vec![String::new()],
        sources => (0..sources).map(|source| format!("from series-{}", source % SERIES_COLOURS)).collect(),
    }
}

fn place_shape(card: &Card, place: &Place) -> Shape {
    let (class, corner, text_x) = match place.kind {
        PlaceKind::Source => ("card source", 16.0, card.width / 2.0),
        PlaceKind::Station => ("card station", 10.0, PADDING),
        PlaceKind::Exit => ("card exit", 16.0, card.width / 2.0),
        PlaceKind::Resource => ("card resource", 10.0, PADDING),
        PlaceKind::Level => ("card level", 16.0, card.width / 2.0),
    };
    let mut children = vec![Shape::rectangle("frame", [0.0, 0.0, card.width, card.height], corner)];
    for (row, line) in card.lines.iter().enumerate() {
        children.push(Shape { text: line.clone(), ..Shape::text("name", text_x, 22.0 + LINE * row as f64) });
    }
    let mut group = Shape::new("g", class).with("transform", format!("translate({} {})", card.x, card.y));
    let count = Shape::text("count", text_x, card.height - PADDING);
    match (place.kind, card.area) {
        (PlaceKind::Station, Some(area)) => {
            children.extend(station_shapes(card, place, area, count));
            group = group.rule(Rule::from(Reading::Down, 1.0, "down"));
        }
        (PlaceKind::Level, Some(area)) => children.extend(level_shapes(place, area, count)),
        _ => children.push(count.rule(Rule::always("{total}"))),
    }
    Shape { children, ..group.with("data-place", &place.name) }
}

fn station_shapes(card: &Card, place: &Place, area: [f64; 4], count: Shape) -> Vec<Shape> {
    let busy = Shape::text("busy", card.width - PADDING, card.height - PADDING)
        .rule(Rule::from(Reading::Held, 1.0, "held").saying("{held} blocked"))
        .rule(Rule::from(Reading::Down, 1.0, "held").saying("down"))
        .rule(Rule::always(if place.servers.is_some() {
            "{serving}/{servers} busy"
        } else {
            "{serving} in service"
        }));
    if place.is_unlimited {
        return vec![Shape::rectangle("floor", area, 7.0), busy];
    }
    // A queue looks long when it is full, or has more items than there is room to draw.
    let long = place.queue_limit.map_or(u64::MAX, |limit| limit.max(1)).min(card.queue.len() as u64 + 1);
    let waiting =
        if place.queue_limit.is_some() { "{waiting}/{queue_limit} waiting" } else { "{waiting} waiting" };
    let count = count.rule(Rule::from(Reading::Waiting, long as f64, "long")).rule(Rule::always(waiting));
    let size = card.pitch * 0.84;
    let seats = card.seats.iter().enumerate().map(|(index, [x, y])| {
        let off_shift = Rule {
            at_least: None,
            below: Some(index as f64 + 1.0),
            ..Rule::from(Reading::Servers, 0.0, "off")
        };
        Shape::rectangle("seat", [x - size / 2.0, y - size / 2.0, size, size], size / 3.5).rule(off_shift)
    });
    [Shape::rectangle("lane", area, 7.0), count, busy].into_iter().chain(seats).collect()
}

fn level_shapes(place: &Place, area: [f64; 4], count: Shape) -> [Shape; 3] {
    let bar =
        Bar { reading: Reading::Total, top: if place.most > 0.0 { place.most } else { 1.0 }, width: area[2] };
    let text = if place.capacity.is_some() { "{total} of {capacity}" } else { "{total}" };
    [
        Shape::rectangle("floor", area, 4.0),
        Shape { bar: Some(bar), ..Shape::rectangle("gauge", area, 4.0) },
        count.rule(Rule::always(text)),
    ]
}
