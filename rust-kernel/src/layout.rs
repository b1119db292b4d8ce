//! Where to draw a model.
//!
//! It lives in this crate because the build needs it for stills, on machines that may have no
//! JavaScript, and the page needs the same picture.

mod card;
mod layers;

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;

use crate::model::{Model, Place, Routes};
use card::Card;
use layers::Layers;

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
    x: f64,
    y: f64,
}

/// A way between two cards; `share` is its probability.
struct Link {
    from: usize,
    to: usize,
    share: f64,
}

/// A position along the flow and across it.
type Point = (f64, f64);

pub(crate) fn arrange(model: &Model, labels: &BTreeMap<String, String>) -> Layouts {
    let label = |name: &String| labels.get(name).unwrap_or(name).clone();
    let sources = model.sources.iter().map(|it| Card::end("source", &it.name, &label(&it.name)));
    let stations = model.stations.iter().map(|it| Card::station(&it.name, &label(&it.name), it.servers));
    let exits = model.exits.iter().map(|name| Card::end("exit", name, &label(name)));
    let cards: Vec<Card> = sources.chain(stations).chain(exits).collect();
    let links = links(model);
    Layouts { wide: draw(cards.clone(), &links, true), tall: draw(cards, &links, false) }
}

fn links(model: &Model) -> Vec<Link> {
    let index = |place: Place| match place {
        Place::Station(station) => model.sources.len() + station,
        Place::Exit(exit) => model.sources.len() + model.stations.len() + exit,
    };
    let outgoing: Vec<&Routes> =
        model.sources.iter().map(|it| &it.next).chain(model.stations.iter().map(|it| &it.next)).collect();
    let mut links: Vec<Link> = Vec::new();
    for (from, routes) in outgoing.into_iter().enumerate() {
        for route in routes.iter() {
            let to = index(route.to);
            match links.iter_mut().find(|link| (link.from, link.to) == (from, to)) {
                Some(link) => link.share += route.p,
                None => links.push(Link { from, to, share: route.p }),
            }
        }
    }
    links
}

fn draw(mut cards: Vec<Card>, links: &[Link], wide: bool) -> Layout {
    let turn = |(a, b): Point| if wide { (a, b) } else { (b, a) };
    let sizes: Vec<Point> = cards.iter().map(|card| turn((card.width, card.height))).collect();
    let layers = Layers::new(&sizes, links, if wide { 54.0 } else { 46.0 });
    // A loop at either end of the flow swings out past the cards.
    let lead = MARGIN + if layers.loops_at_start() { SWING } else { 0.0 };
    let trail = MARGIN + if layers.loops_at_end() { SWING } else { 0.0 };
    let side = MARGIN + if wide { 0.0 } else { 10.0 };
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
        let only = links.iter().filter(|other| other.from == link.from).count() == 1;
        let label = if only { String::new() } else { format!("{}%", (link.share * 1e3).round() / 10.0) };
        let (x, y) = screen(label_at);
        Edge { from: cards[link.from].name.clone(), to: cards[link.to].name.clone(), path, label, x, y }
    };
    let edges = links.iter().enumerate().map(edge).collect();
    let (along, across) = layers.extent();
    let (width, height) = turn(((along + lead + trail).ceil(), (across + 2.0 * side).ceil()));
    Layout { width, height, places: cards, edges }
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
