//! Where to draw a model.
//!
//! It lives in this crate because the build needs it for stills, on machines that may have no
//! JavaScript, and the page needs the same picture.

mod card;
mod layers;

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;

use crate::model::{Detour, Model, Place, Way};
use card::Card;
use layers::Layers;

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
pub struct Layouts {
    /// Flowing from left to right.
    wide: Layout,
    /// Flowing from top to bottom.
    tall: Layout,
}

#[derive(Debug, Serialize)]
struct Layout {
    width: f64,
    height: f64,
    /// The width to draw it at, when shrinking it to fit would make it unreadable.
    scroll_width: Option<f64>,
    places: Vec<Card>,
    edges: Vec<Edge>,
}

#[derive(Debug, Serialize)]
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
    fn note(&mut self, detour: Detour) {
        let why = match detour {
            Detour::Full => "full",
            Detour::Timeout => "timeout",
            Detour::GaveUp => "gave up",
            Detour::Also => "also",
            Detour::Unbound => "unbound",
            Detour::Interrupted => "interrupted",
        };
        if !self.detours.contains(&why) {
            self.detours.push(why);
        }
    }

    fn label(&self) -> String {
        let percent = |share: f64| (share * 1e3).round() / 10.0;
        let low = percent(self.shares.iter().copied().fold(1.0, f64::min));
        let high = percent(self.shares.iter().copied().fold(0.0, f64::max));
        let share = match () {
            _ if self.shares.is_empty() || low == 100.0 => None,
            _ if low == high => Some(format!("{low}%")),
            _ => Some(format!("{low}–{high}%")),
        };
        share.as_deref().into_iter().chain(self.detours.iter().copied()).collect::<Vec<_>>().join(", ")
    }
}

/// A position along the flow and across it.
type Point = (f64, f64);

pub(crate) fn arrange(model: &Model, labels: &BTreeMap<String, String>) -> crate::Result<Layouts> {
    let links = links(model);
    let places = model.sources.len() + model.stations.len() + model.exits.len() + model.levels.len();
    if links.len() > MOST_LINKS || layers::lanes_needed(places, &links) > MOST_LANES {
        return Err(crate::Error::invalid(
            "the model has too many routes, or too many long ones, to be drawn",
        ));
    }
    let cards = |compact: bool| -> Vec<Card> {
        let card = |kind, name: &String| Card::new(kind, name, labels.get(name).unwrap_or(name), compact);
        let sources = model.sources.iter().map(|it| card("source", &it.name));
        let stations =
            model.stations.iter().enumerate().map(|(index, it)| {
                card("station", &it.name).furnish(model.most_servers(index), it.queue_limit)
            });
        let mut cards: Vec<Card> = sources.chain(stations).collect();
        model.exits.iter().for_each(|name| cards.push(card("exit", name)));
        model.levels.iter().for_each(|name| cards.push(card("level", name).with_gauge()));
        cards
    };
    let fitted = |wide: bool, room: f64| {
        let mut layout = draw(cards(false), &links, wide);
        if layout.width * COMFORTABLE_SCALE > room {
            layout = draw(cards(true), &links, wide);
        }
        layout.scroll_width = Some((layout.width * SMALLEST_SCALE).round()).filter(|&width| width > room);
        layout
    };
    Ok(Layouts { wide: fitted(true, DESKTOP), tall: fitted(false, PHONE) })
}

fn links(model: &Model) -> Vec<Link> {
    let sources = model.sources.len();
    let mut links: Vec<Link> = Vec::new();
    let mut add = |from: usize, way: Way, change: &dyn Fn(&mut Link)| {
        let to = match way.to {
            Place::Station(station) => sources + station,
            Place::Exit(exit) => sources + model.stations.len() + exit,
        };
        let index = links.iter().position(|link| (link.from, link.to) == (from, to)).unwrap_or(links.len());
        if index == links.len() {
            links.push(Link { from, to, shares: Vec::new(), detours: Vec::new() });
        }
        change(&mut links[index]);
    };
    for (from, lists) in model.route_lists().into_iter().enumerate() {
        for (source, routes) in lists.iter().enumerate() {
            for route in routes.iter() {
                add(from, route.way, &|link| {
                    link.shares.resize(lists.len(), 0.0);
                    link.shares[source] += route.p;
                });
            }
        }
        for way in model.unbound_ways(lists.first().map_or(0, |routes| routes.key)) {
            add(from, way, &|link| link.note(Detour::Unbound));
        }
    }
    for seen in model.seen.iter().flatten() {
        add(seen.from, Way { to: seen.to, kind: None }, &|link| match seen.detour {
            Some(detour) => link.note(detour),
            None => link.shares.push(seen.share),
        });
    }
    for (index, station) in model.stations.iter().enumerate() {
        for (detour, way) in station.detours() {
            add(sources + index, way, &|link| link.note(detour));
        }
    }
    links
}

fn draw(mut cards: Vec<Card>, links: &[Link], wide: bool) -> Layout {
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
    Layout { width, height, scroll_width: None, places: cards, edges }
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
