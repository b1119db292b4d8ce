//! Where to draw a catalog's places and routes, and the shapes that show them.
//!
//! It lives in this crate because the build needs it for stills, on machines that may have no
//! JavaScript, and the page needs the same picture.

mod card;
mod layers;
mod shapes;

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;

use crate::error::{Kind, require};
use crate::log::catalog::{Catalog, DetourReason, Place, Usage};
use card::Card;
use layers::Layers;
use shapes::Shape;

/// The width of a figure on each kind of screen.
const DESKTOP: f64 = 980.0;
const PHONE: f64 = 340.0;
/// Below the first scale the cards are made compact, and below the second the stage scrolls.
const COMFORTABLE_SCALE: f64 = 0.9;
const SMALLEST_SCALE: f64 = 0.72;
const MOST_LINKS: usize = 4000;
/// A route has a lane in each layer that it passes.
const MOST_LANES: usize = 40_000;
const MARGIN: f64 = 14.0;
/// How far a route that goes back swings out before it turns.
const SWING: f64 = 26.0;

/// One model drawn two ways, in CSS pixels.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Layouts {
    /// Flowing from left to right.
    wide: Layout,
    /// Flowing from top to bottom.
    tall: Layout,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Layout {
    width: f64,
    height: f64,
    /// The width to draw it at, when shrinking it to fit would make it unreadable.
    scroll_width: Option<f64>,
    places: Vec<Card>,
    edges: Vec<Edge>,
    /// All that is drawn but the items.
    shapes: Vec<Shape>,
    /// For each source, the classes that its items have beside that of their state.
    item_classes: Vec<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Edge {
    from: String,
    to: String,
    /// SVG path data.
    path: String,
    label: String,
    /// Whether only items that are turned away take it.
    detour: bool,
    x: f64,
    y: f64,
}

/// A way between two cards.
struct Link {
    from: usize,
    to: usize,
    /// Its probability for the items of each source. A detour has none.
    shares: Vec<f64>,
    detours: Vec<&'static str>,
}

impl Link {
    fn add(&mut self, usage: &Usage) {
        let why = match usage {
            Usage::Routed(shares) => return self.shares.extend(shares),
            Usage::Detour(DetourReason::Full) => "balks",
            Usage::Detour(DetourReason::Timeout) => "reneges",
            Usage::Detour(DetourReason::GaveUp) => "visit limit",
            Usage::Detour(DetourReason::Unbound) => "unbound",
            Usage::Detour(DetourReason::Interrupted) => "interrupted",
            Usage::Also => "also",
            Usage::Conditional | Usage::Shortest | Usage::Copied => return self.shares.push(1.0),
        };
        if !self.detours.contains(&why) {
            self.detours.push(why);
        }
    }

    fn label(&self) -> String {
        let percent = |share: f64| (share * 1e3).round() / 10.0;
        let low = percent(self.shares.iter().copied().fold(1.0, f64::min));
        let high = percent(self.shares.iter().copied().fold(0.0, f64::max));
        let share = if self.shares.is_empty() || low == 100.0 {
            None
        } else if low == high {
            Some(format!("{low}%"))
        } else {
            Some(format!("{low}–{high}%"))
        };
        share.as_deref().into_iter().chain(self.detours.iter().copied()).collect::<Vec<_>>().join(", ")
    }
}

/// A position along the flow and across it.
type Point = (f64, f64);

/// Lays a catalog out for wide and for narrow screens. Fails when it has too many routes to draw.
pub(crate) fn arrange(catalog: &Catalog, labels: &BTreeMap<String, String>) -> crate::Result<Layouts> {
    let links = links(catalog);
    let fits = links.len() <= MOST_LINKS && layers::lanes_needed(catalog.places.len(), &links) <= MOST_LANES;
    require(fits, Kind::Limit, "the model has too many routes, or too many long ones, to be drawn")?;
    let cards = |compact: bool| -> Vec<Card> {
        let card = |place: &Place| Card::new(place, labels.get(&place.name).unwrap_or(&place.name), compact);
        catalog.places.iter().map(card).collect()
    };
    let fitted = |wide: bool, room: f64| {
        let mut layout = position(cards(false), &links, wide);
        if layout.width * COMFORTABLE_SCALE > room {
            layout = position(cards(true), &links, wide);
        }
        Layout {
            scroll_width: Some((layout.width * SMALLEST_SCALE).round()).filter(|&width| width > room),
            shapes: shapes::of(catalog, &layout.places, &layout.edges),
            item_classes: shapes::item_classes(catalog),
            ..layout
        }
    };
    Ok(Layouts { wide: fitted(true, DESKTOP), tall: fitted(false, PHONE) })
}

/// One link for each pair of places that the catalog connects.
fn links(catalog: &Catalog) -> Vec<Link> {
    let mut links: Vec<Link> = Vec::new();
    let mut positions = BTreeMap::new();
    for connection in &catalog.connections {
        let (from, to) = (connection.from, connection.to);
        let position = *positions.entry((from, to)).or_insert_with(|| {
            links.push(Link { from, to, shares: Vec::new(), detours: Vec::new() });
            links.len() - 1
        });
        links[position].add(&connection.usage);
    }
    links
}

fn position(mut cards: Vec<Card>, links: &[Link], wide: bool) -> Layout {
    let turn = |(a, b): Point| if wide { (a, b) } else { (b, a) };
    let sizes: Vec<Point> = cards.iter().map(|card| turn((card.width, card.height))).collect();
    // Between two layers there must be room for the longest label that leaves the first.
    let gap = |link: &Link| if wide { 32.0 + 6.0 * link.label().chars().count().max(1) as f64 } else { 48.0 };
    let layers = Layers::new(&sizes, links, &gap);
    // A loop at either end of the flow swings out past the cards.
    let lead = MARGIN + if layers.loops_at_start() { SWING } else { 0.0 };
    let trail = MARGIN + if layers.loops_at_end() { SWING } else { 0.0 };
    let side = MARGIN + if wide { 0.0 } else { 14.0 };
    let screen = |(along, across): Point| turn(((along + lead).round(), (across + side).round()));

    for (index, card) in cards.iter_mut().enumerate() {
        let (centre, size) = (layers.centre(index), sizes[index]);
        (card.x, card.y) = screen((centre.0 - size.0 / 2.0, centre.1 - size.1 / 2.0));
    }
    let edge = |(index, link): (usize, &Link)| {
        let (curves, label_at) = route(&layers, &sizes, index, link);
        let (x, y) = screen(curves[0][0]);
        let mut path = format!("M{x} {y}");
        for curve in &curves {
            let [_, (a, b), (c, d), (x, y)] = curve.map(screen);
            let _ = write!(path, "C{a} {b} {c} {d} {x} {y}");
        }
        let (x, y) = screen(label_at);
        Edge {
            from: cards[link.from].name.clone(),
            to: cards[link.to].name.clone(),
            path,
            label: link.label(),
            detour: link.shares.is_empty(),
            x,
            y,
        }
    };
    let edges = links.iter().enumerate().map(edge).collect();
    let (along, across) = layers.extent();
    let (width, height) = turn(((along + lead + trail).ceil(), (across + 2.0 * side).ceil()));
    Layout {
        width,
        height,
        scroll_width: None,
        places: cards,
        edges,
        shapes: Vec::new(),
        item_classes: Vec::new(),
    }
}

/// A link as cubic curves, and the place for its label.
fn route(layers: &Layers, sizes: &[Point], index: usize, link: &Link) -> (Vec<[Point; 4]>, Point) {
    let (from, to) = (layers.centre(link.from), layers.centre(link.to));
    let mut start = (from.0 + sizes[link.from].0 / 2.0, from.1);
    let mut end = (to.0 - sizes[link.to].0 / 2.0, to.1);
    let lanes = layers.lanes(index);
    let back = layers.goes_back(index);
    if back {
        // Off-centre, towards the lane, so that it does not lie on the routes that go forward.
        let aside = |lane: f64, port: f64, size: f64| port + (size * 0.3).copysign(lane - port);
        start.1 = aside(lanes[0][0].1, start.1, sizes[link.from].1);
        end.1 = aside(lanes[lanes.len() - 1][1].1, end.1, sizes[link.to].1);
    }
    // Cards narrower than their layer are left and entered in a straight line.
    let (out, into) = (layers.span(link.from).1, layers.span(link.to).0);
    let mut stops = vec![start, (out, start.1)];
    stops.extend(lanes.iter().flatten());
    stops.extend([(into, end.1), end]);

    let curve = |(step, pair): (usize, &[Point])| {
        let (a, b) = (pair[0], pair[1]);
        let bend = match step {
            1 if back => a.0 + SWING,
            _ if back && step == stops.len() - 3 => a.0 - SWING,
            _ => (a.0 + b.0) / 2.0,
        };
        [a, (bend, a.1), (bend, b.1), b]
    };
    let curves = stops.windows(2).enumerate().filter(|(_, pair)| pair[0] != pair[1]).map(curve).collect();
    let [a, b] = lanes.first().copied().unwrap_or([stops[1], stops[2]]);
    (curves, ((a.0 + b.0) / 2.0, (a.1 + b.1) / 2.0))
}
