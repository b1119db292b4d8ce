//! The stage as SVG shapes, with rules for how each follows the state of a run.
//!
//! This is the only description of the stage. The build draws stills from it, and the page the live stage.

use super::Subject;
use super::card::{Card, SWATCH};
use super::fitting::Fitted;
use super::log_card;
use super::route_shapes::Edge;
use super::shape::{Bar, Reading, Rule, Shape};
use super::style::Size;
use super::text::{PLAIN, measure};
use crate::log::catalog::{Catalog, Effect, EventType, Place, PlaceKind};

/// The floor plan, the routes, their labels and the cards, in the order in which they are painted.
pub(super) fn of(subject: &Subject, fitted: &Fitted, edges: &[Edge]) -> Vec<Shape> {
    let mut shapes = Vec::new();
    if let (Some(plan), Some(outline)) = (&subject.look.floor_plan, fitted.floor_plan) {
        let ([left, top], [right, bottom]) = (outline.low, outline.high);
        shapes.push(Shape::symbol("floor-plan", &plan.id, [left, top, right - left, bottom - top]));
    }
    shapes.extend(edges.iter().enumerate().map(|(index, edge)| route_shape(subject, edge, index)));
    shapes.extend(edges.iter().enumerate().map(|(index, edge)| Shape {
        edge: Some(index),
        text: edge.label.clone(),
        ..Shape::text(if edge.has_room { "share" } else { "share crowded" }, edge.x, edge.y + 4.0)
    }));
    shapes.extend(
        fitted
            .cards
            .iter()
            .enumerate()
            .filter(|(_, card)| !card.is_hidden)
            .map(|(index, card)| place_shape(card, subject, index)),
    );
    if fitted.height > fitted.flow_height {
        let line = format!("M10 {}H{}", fitted.flow_height + 2.0, fitted.width - 10.0);
        shapes.push(Shape::new("path", "divider").with("d", line));
    }
    shapes
}

fn route_shape(subject: &Subject, edge: &Edge, index: usize) -> Shape {
    let link = &subject.links[index];
    let [from, to] = [link.from, link.to].map(|place| subject.key.label(&subject.catalog.places[place]));
    let label = if edge.label.is_empty() { String::new() } else { format!(" ({})", edge.label) };
    let line = Shape::new("path", if edge.detour { "route detour" } else { "route" }).with("d", &edge.path);
    let children = vec![
        Shape::title(format!("{from} → {to}{label}: {} in this run", edge.moves)),
        line.number("stroke-width", edge.stroke_width).rule(Rule::from(Reading::Unbound, 1.0, "unbound")),
        Shape::new("path", "arrowhead").with("d", &edge.arrowhead),
    ];
    let group = Shape::new("g", "way").with("data-from", &edge.from).with("data-to", &edge.to);
    Shape { edge: Some(index), children, ..group }
}

/// An item's swatch is round, and a resource's is square.
fn swatch(class: &str, x: f64, y: f64) -> Shape {
    if class.starts_with("pip") {
        return Shape::rectangle(class, [x - 4.0, y - 4.0, 8.0, 8.0], 1.5);
    }
    Shape::new("circle", class).number("r", 4.0).number("cx", x).number("cy", y)
}

fn place_shape(card: &Card, subject: &Subject, index: usize) -> Shape {
    let (catalog, style) = (subject.catalog, card.style);
    let place = &catalog.places[index];
    let ways_out: Vec<&EventType> =
        catalog.events.iter().filter(|event| event.is(Effect::Exit, index)).collect();
    let is_lost = !catalog.is_recorded && !ways_out.is_empty() && ways_out.iter().all(|event| event.is_lost);
    let log = subject.look.logs.get(&place.name).filter(|_| place.kind == PlaceKind::Level);
    let kind = match place.kind {
        PlaceKind::Source => "source",
        PlaceKind::Station if card.is_junction() => "station junction",
        PlaceKind::Station if subject.backlogs.worst == Some(index) => "station worst",
        PlaceKind::Station => "station",
        PlaceKind::Exit if is_lost => "exit lost",
        PlaceKind::Exit => "exit",
        PlaceKind::Resource => "resource",
        PlaceKind::Level if log.is_some() => "log",
        PlaceKind::Level => "level",
    };
    let class = format!("card {kind} {} {}", style.class(), card.pip_class.as_deref().unwrap_or_default());
    let mut group =
        Shape::new("g", class.trim_end()).with("transform", format!("translate({} {})", card.x, card.y));
    let is_end = matches!(place.kind, PlaceKind::Source | PlaceKind::Exit);
    let corner = style.pick([6.0, 8.0, 10.0]) + if is_end { 5.0 } else { 0.0 };
    let mut children: Vec<Shape> =
        card.is_cut.then(|| Shape::title(subject.key.label(place).into())).into_iter().collect();
    children.push(Shape::rectangle("frame", [0.0, 0.0, card.width, card.height], corner));
    children.extend(heading_shapes(card, subject, place));
    let count = Shape::text("count", card.width / 2.0, counts_baseline(card));
    match (place.kind, card.area) {
        _ if card.is_junction() => {}
        _ if log.is_some() => children.extend(log.into_iter().flat_map(|log| log_card::shapes(log, subject))),
        (PlaceKind::Station | PlaceKind::Resource, _) => {
            children.extend(pool_shapes(card, subject, index));
            group = group.rule(Rule::from(Reading::Down, 1.0, "down"));
            let shades = subject.backlogs.shades().into_iter().zip(["backlog-1", "backlog-2", "backlog-3"]);
            let reached = shades.filter(|(least, _)| *least <= subject.backlogs.longest_at(index) as f64);
            group.rules.extend(reached.map(|(least, class)| Rule::from(Reading::Waiting, least, class)));
        }
        (PlaceKind::Level, Some(area)) => children.extend(level_shapes(catalog, place, area, count, card)),
        _ => children.push(count.rule(Rule::always(if is_lost { "{total} lost" } else { "{total}" }))),
    }
    if let Some(class) = subject.key.source_class(index) {
        children.push(swatch(&format!("item {class}"), style.padding() + 5.0, counts_baseline(card) - 4.0));
    }
    Shape { place: Some(index), children, ..group.with("data-place", &place.name) }
}

fn counts_baseline(card: &Card) -> f64 {
    card.height - card.style.pick([5.5, 7.5, 10.0])
}

/// A card's icon, its label and its notes.
fn heading_shapes(card: &Card, subject: &Subject, place: &Place) -> Vec<Shape> {
    let (style, mut shapes) = (card.style, Vec::new());
    let (padding, top, line) = (style.padding(), style.pick([3.0, 6.0, 9.0]), style.line_height());
    let is_centred = !matches!(place.kind, PlaceKind::Station | PlaceKind::Resource)
        && !subject.look.logs.contains_key(&place.name);
    let x = if is_centred { (card.width + card.indent) / 2.0 } else { padding + card.indent };
    match subject.look.icons.get(&place.name) {
        Some(id) => shapes.push(Shape::symbol("symbol", id, [padding, top - 1.0, line + 2.0, line + 2.0])),
        None if place.kind == PlaceKind::Resource => {
            shapes.push(swatch("pip", padding + 4.0, top + line / 2.0))
        }
        None => {}
    }
    for (row, text) in card.lines.iter().enumerate() {
        shapes.push(Shape { text: text.clone(), ..Shape::text("name", x, top + line * (row as f64 + 0.8)) });
    }
    for (note, [x, y]) in &card.notes {
        shapes.extend(note.swatch.as_ref().map(|class| swatch(class, x + 4.0, y - 4.0)));
        let indent = if note.swatch.is_some() { SWATCH } else { 0.0 };
        shapes.push(Shape { text: note.text.clone(), ..Shape::text("remark", x + indent, *y) });
    }
    shapes
}

/// The inside of a station or a resource.
fn pool_shapes(card: &Card, subject: &Subject, index: usize) -> Vec<Shape> {
    let (place, mut shapes) = (&subject.catalog.places[index], Vec::new());
    let (can_fail, corner) =
        (subject.catalog.has_event(Effect::Fail, index), card.style.pick([4.0, 6.0, 7.0]));
    if let Some(area @ [x, y, _, height]) = card.join_area {
        let count = Shape::text("remark", x + 4.0, y + height / 2.0 + 4.0)
            .rule(Rule::always("{gathering} to rejoin"));
        shapes.extend([Shape::rectangle("join", area, corner), count]);
    }
    shapes.extend(card.area.map(|area| Shape::rectangle("lane", area, corner)));
    shapes.extend(card.crowd.map(|crowd| {
        let class = if subject.key.item_class(0).is_empty() { "crowd" } else { "crowd mixed" };
        let grains = Shape::new("path", class).with("stroke-dasharray", format!("0 {}", crowd.pitch));
        Shape { crowd: Some(crowd), ..grains.number("stroke-width", crowd.pitch * 0.8) }
    }));
    shapes.extend(card.floor.map(|floor| Shape::rectangle("floor", floor, corner)));
    if place.kind == PlaceKind::Station && card.style.size == Size::Small {
        shapes.extend(numbers_inside(card));
    } else {
        shapes.extend(counts(
            card,
            place,
            subject.backlogs.longest_at(index),
            can_fail,
            subject.look.instant.contains(&place.name),
        ));
    }
    if card.floor.is_none() {
        shapes.extend((0..card.seats.len()).flat_map(|seat| seat_shapes(card, seat, can_fail)));
    }
    shapes
}

/// A small card has no line of counts. It has a number in its waiting area, and one on its floor.
fn numbers_inside(card: &Card) -> impl Iterator<Item = Shape> {
    let number = |[x, y, _, height]: [f64; 4], class: &str, reading: Reading, text: &'static str| {
        let none = Rule { at_least: None, below: Some(1.0), ..Rule::from(reading, 0.0, "none") };
        Shape::text(class, x + 3.0, y + height / 2.0 + 4.0).rule(none).rule(Rule::always(text))
    };
    let waiting = card.area.map(|area| number(area, "count inside", Reading::Waiting, "{waiting}"));
    waiting
        .into_iter()
        .chain(card.floor.map(|floor| number(floor, "busy inside", Reading::Serving, "{serving}")))
}

/// The line that says how many wait and how many are busy. The second is briefer where both would not fit.
fn counts(card: &Card, place: &Place, longest_queue: u64, can_fail: bool, is_instant: bool) -> Vec<Shape> {
    let (padding, y) = (card.style.padding(), counts_baseline(card));
    let is_resource = place.kind == PlaceKind::Resource;
    let fits = |waiting: &str, busy: &str| {
        let (most, limit) = (place.most.max(10.0).to_string(), place.queue_limit.unwrap_or(0).to_string());
        let line = format!("{waiting} {busy}").replace("{waiting}", &(longest_queue * 3 / 2).to_string());
        let line = ["{busy}", "{servers}", "{serving}", "{held}", "{failed}", "{paused}"]
            .into_iter()
            .fold(line.replace("{queue_limit}", &limit), |line, name| line.replace(name, &most));
        measure(&line, card.style.count_size() * PLAIN) <= card.inner_width()
    };
    let waiting = match (card.area, place.queue_limit) {
        (None, _) => "",
        (_, Some(_)) if fits("{waiting}/{queue_limit} waiting", "{busy}/{servers}") => {
            "{waiting}/{queue_limit} waiting"
        }
        _ if fits("{waiting} waiting", "{busy}/{servers}") => "{waiting} waiting",
        _ => "{waiting}",
    };
    let usual: [&'static str; 2] = match place.servers {
        Some(_) => ["{busy}/{servers} busy", "{busy}/{servers}"],
        None if is_resource => ["{busy} in use", "{busy}"],
        None if fits(waiting, "{serving} in service") => ["{serving} in service"; 2],
        None => ["{serving} busy", "{serving}"],
    };
    let usual = usual[usize::from(!fits(waiting, usual[0]))];
    let trouble = |reading: Reading, text: &'static str| {
        Rule::from(reading, 1.0, "held").saying(if fits(waiting, text) { text } else { usual })
    };
    let mut busy = Shape::text("busy", card.width - padding, y)
        .rule(trouble(Reading::Held, "{held} blocked"))
        .rule(trouble(Reading::Down, "down"));
    if can_fail {
        busy = busy.rule(trouble(
            Reading::Failed,
            if is_resource { "{busy} held, {failed} failed" } else { "{failed} failed" },
        ));
    }
    // Where service takes no time there is nothing to count, but the station may still be down.
    let otherwise = if is_instant { " " } else { usual };
    let mut shapes =
        vec![busy.rule(trouble(Reading::Paused, "{paused} paused")).rule(Rule::always(otherwise))];
    if card.area.is_some() {
        // A queue looks long when it is full, or when it has ten or more that do not all have spots.
        let long =
            place.queue_limit.map_or(u64::MAX, |limit| limit.max(1)).min(card.queue.len().max(9) as u64 + 1);
        let count = Shape::text("count", padding, y).rule(Rule::from(Reading::Waiting, long as f64, "long"));
        shapes.insert(0, count.rule(Rule::always(waiting)));
    }
    shapes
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
fn level_shapes(catalog: &Catalog, place: &Place, area: [f64; 4], count: Shape, card: &Card) -> Vec<Shape> {
    let [x, _, width, _] = area;
    let top = catalog.is_recorded.then_some(if place.most > 0.0 { place.most } else { 1.0 });
    let bar = Bar { reading: Reading::Total, top, x, width };
    let text = if place.capacity.is_some() { "{total} of {capacity}" } else { "{total}" };
    let mut shapes = vec![
        Shape::rectangle("scale-bar", area, 4.0),
        Shape { bar: Some(bar), ..Shape::rectangle("gauge", area, 4.0) },
    ];
    if top.is_some() {
        shapes.push(count.rule(Rule::always(text)));
    } else {
        let count = count.with("class", "count value").number("x", x).rule(Rule::always(text));
        let scale = Shape::text("scale", x + width, counts_baseline(card))
            .rule(Rule::always("{lowest} to {highest}"));
        shapes.extend([count, scale]);
    }
    shapes
}
