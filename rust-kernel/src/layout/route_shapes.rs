//! How a route is drawn: its rounded line, its weight, its arrowhead and the place for its label.

use std::fmt::Write;

use serde::Serialize;

use super::Subject;
use super::geometry::{Point, Rectangle, between, distance, sorted_by, tenths};
use super::links::Link;
use super::style::{SMALL_TEXT, Size, Style};
use super::text::{PLAIN, measure};

const CORNER_RADIUS: f64 = 12.0;
/// With more routes than this, none is labelled.
const MOST_LABELLED: usize = 600;
/// How far along a route its share may be. A name may be four times as far.
const FURTHEST_LABEL: f64 = 500.0;

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct Edge {
    pub(super) from: String,
    pub(super) to: String,
    /// Its corners, from the outline of one card to that of the other.
    points: Vec<Point>,
    /// SVG path data.
    pub(super) path: String,
    #[serde(skip)]
    pub(super) arrowhead: String,
    #[serde(skip)]
    pub(super) stroke_width: f64,
    pub(super) label: String,
    /// Whether there is room to show its label, at `x` and `y`.
    #[serde(skip)]
    pub(super) has_room: bool,
    /// Whether only items that are turned away take it.
    pub(super) detour: bool,
    /// How many moves took it.
    pub(super) moves: u64,
    /// Whether it is the busiest way out of its start or into its end, which no filter hides.
    is_main: bool,
    pub(super) x: f64,
    pub(super) y: f64,
}

/// `lines` has the corners of each link's route, and `cards` the outlines that labels must keep clear of.
pub(super) fn edges(
    subject: &Subject,
    lines: &[Vec<Point>],
    cards: &[Rectangle],
    bounds: Point,
    style: Style,
) -> Vec<Edge> {
    let links = &subject.links;
    let (mut has_way_out, mut has_way_in) = (vec![false; cards.len()], vec![false; cards.len()]);
    let mut taken = cards.to_vec();
    let mut edges: Vec<Edge> =
        links.iter().zip(lines).map(|(link, line)| edge(subject, link, line, style)).collect();
    for index in sorted_by(links.len(), &|index| -links[index].weight) {
        let (link, edge) = (&links[index], &mut edges[index]);
        edge.is_main = !(has_way_out[link.from] && has_way_in[link.to]);
        (has_way_out[link.from], has_way_in[link.to]) = (true, true);
        // Between small cards a route's weight says enough of its share.
        let is_share = link.label.starts_with(|first: char| first.is_ascii_digit());
        if link.label.is_empty()
            || links.len() > MOST_LABELLED
            || (style.size == Size::Small && is_share && links.len() > 14)
        {
            continue;
        }
        if let Some(outline) = label_outline(edge, index, lines, &taken, bounds) {
            [edge.x, edge.y] = outline.middle().map(tenths);
            edge.has_room = true;
            taken.push(outline);
        }
    }
    edges
}

fn edge(subject: &Subject, link: &Link, line: &[Point], style: Style) -> Edge {
    let stroke_width = tenths(1.1 + style.pick([2.7, 3.6, 4.2]) * link.weight);
    let (before, tip) = (line[line.len() - 2], line[line.len() - 1]);
    let (run, size) = (distance(before, tip).max(0.1), 5.0 + stroke_width);
    let base = between(tip, before, size / run);
    let wing = |side: f64| [base[0] + side * (tip[1] - base[1]), base[1] - side * (tip[0] - base[0])];
    let mut shaft = line.to_vec();
    shaft[line.len() - 1] = between(tip, before, ((size - 1.0) / run).min(1.0));
    let [x, y] = between(line[0], line[1], 0.5);
    Edge {
        from: subject.catalog.places[link.from].name.clone(),
        to: subject.catalog.places[link.to].name.clone(),
        points: line.to_vec(),
        path: rounded(&shaft),
        arrowhead: format!("M{}L{} {}z", text(tip), text(wing(0.55)), text(wing(-0.55))),
        stroke_width,
        label: link.label.clone(),
        has_room: false,
        detour: link.is_detour,
        moves: link.moves,
        is_main: false,
        x,
        y,
    }
}

fn text([x, y]: Point) -> String {
    format!("{} {}", tenths(x), tenths(y))
}

/// A path through some corners, with each one rounded off.
fn rounded(corners: &[Point]) -> String {
    let mut path = format!("M{}", text(corners[0]));
    for bend in corners.windows(3) {
        let [before, after] = [bend[0], bend[2]].map(|end| distance(bend[1], end).max(0.1));
        let radius = CORNER_RADIUS.min(before / 2.0).min(after / 2.0);
        let (start, end) =
            (between(bend[1], bend[0], radius / before), between(bend[1], bend[2], radius / after));
        let _ = write!(path, "L{}Q{} {}", text(start), text(bend[1]), text(end));
    }
    path + "L" + &text(corners[corners.len() - 1])
}

/// The best place for a label: early on its route and beside it, clear of cards and labels, and if
/// possible of other routes.
fn label_outline(
    edge: &Edge,
    index: usize,
    lines: &[Vec<Point>],
    taken: &[Rectangle],
    bounds: Point,
) -> Option<Rectangle> {
    let size = [measure(&edge.label, SMALL_TEXT * PLAIN) + 2.0, SMALL_TEXT + 1.0];
    let mut best: Option<(f64, Rectangle)> = None;
    let mut travelled = 0.0;
    // A route's weight stands in for its share, but nothing does for its name.
    let most_covered = if edge.label.ends_with('%') { 0 } else { 2 };
    let furthest = FURTHEST_LABEL * if most_covered == 0 { 1.0 } else { 4.0 };
    for leg in lines[index].windows(2) {
        let (length, across) = (distance(leg[0], leg[1]), usize::from(leg[0][1] == leg[1][1]));
        let near = Rectangle::between(leg[0], leg[1]).grown(size[0] + 10.0);
        let others = lines
            .iter()
            .enumerate()
            .filter(|(other, _)| *other != index)
            .flat_map(|(_, line)| line.windows(2));
        let others: Vec<Rectangle> = others
            .map(|leg| Rectangle::between(leg[0], leg[1]).grown(1.5))
            .filter(|leg| leg.meets(&near))
            .collect();
        let obstacles: Vec<&Rectangle> = taken.iter().filter(|outline| outline.meets(&near)).collect();
        for step in 0..=(length.min(furthest - travelled) / 2.0) as usize {
            let along = 2.0 * step as f64;
            let point = between(leg[0], leg[1], along / length.max(0.1));
            // A label on a stretch that routes share could be taken for the other's.
            if others.iter().any(|other| other.meets(&Rectangle::around(point, [1.0; 2]))) {
                continue;
            }
            for (side, penalty) in [(-1.0, 0.0), (1.0, 10.0), (0.0, 120.0)] {
                let mut middle = point;
                middle[across] += side * (size[across] / 2.0 + edge.stroke_width / 2.0 + 2.0);
                let outline = Rectangle::around(middle, size);
                let is_clear = outline.is_within(bounds)
                    && !obstacles.iter().any(|other| other.meets(&outline.grown(1.0)));
                let crosses_own = |own: &&[Point]| {
                    *own != leg && Rectangle::between(own[0], own[1]).grown(2.5).meets(&outline)
                };
                let covered = others.iter().filter(|other| other.meets(&outline)).count()
                    + lines[index].windows(2).filter(crosses_own).count();
                // A label that stands between two routes could belong to either.
                let is_unclear = side != 0.0 && others.iter().any(|other| other.meets(&outline.grown(4.0)));
                let off_centre = (along - (length / 2.0).min(size[1 - across] / 2.0 + 14.0)).abs();
                let cost = penalty
                    + 400.0 * covered as f64
                    + if is_unclear { 130.0 } else { 0.0 }
                    + travelled / 4.0
                    + off_centre
                    + if length < size[1 - across] + 8.0 { 50.0 } else { 0.0 };
                if is_clear && covered <= most_covered && best.is_none_or(|best| cost < best.0) {
                    best = Some((cost, outline));
                }
            }
        }
        travelled += length;
    }
    best.map(|best| best.1)
}
