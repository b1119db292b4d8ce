//! The card of a log: rows of numbered cells that variables describe, such as the replicas of a partition.

use super::Subject;
use super::geometry::Point;
use super::look::{LogRow, WrittenLog};
use super::shape::{Cells, Reading, Rule, Shape};
use super::style::SMALL_TEXT;
use super::text::shorten;

/// It fits a phone, and two fit the width of an article.
const WIDTH: f64 = 354.0;
const PADDING: f64 = 8.0;
const HEADING: u32 = 25;
const ROW_HEIGHT: u32 = 18;
/// Where a row's state and its cells begin.
const STATE_X: f64 = 68.0;
const CELLS_X: u32 = 138;
const CELL_COUNT: u32 = 14;
const CELL_PITCH: u32 = 15;
/// The room for the card's own label, beside the cells' numbers.
pub(super) const LABEL_ROOM: f64 = CELLS_X as f64 - 2.0 * PADDING;

pub(super) fn size(log: &WrittenLog) -> Point {
    [WIDTH, f64::from(HEADING + 5) + f64::from(ROW_HEIGHT) * log.rows.len() as f64]
}

/// The numbers of the cells in view, and then each row.
pub(super) fn shapes(log: &WrittenLog, subject: &Subject) -> Vec<Shape> {
    let place_of = |name: &String| subject.catalog.places.iter().position(|place| place.name == *name);
    let cells = |row: Option<&LogRow>, y: u32| {
        let end = row.and_then(|row| place_of(&row.end));
        let stray_from = row.and_then(|row| place_of(row.stray_from.as_ref()?));
        let ends = log.rows.iter().filter_map(|row| place_of(&row.end)).collect();
        let marks = log.marks.iter().filter_map(|(variable, _)| place_of(variable)).collect();
        let cells =
            Cells { end, ends, marks, stray_from, count: CELL_COUNT, pitch: CELL_PITCH, x: CELLS_X, y };
        Shape { cells: Some(cells), ..Shape::new("g", "cells") }
    };
    let row_shape = |(number, row): (u32, &LogRow)| {
        let top = HEADING + number * ROW_HEIGHT;
        let words = |class: &str, x: f64, text: &str, room: f64| Shape {
            text: shorten(text, SMALL_TEXT, room),
            ..Shape::text(class, x, f64::from(top + 13))
        };
        let state_room = f64::from(CELLS_X) - STATE_X;
        let states = (0..).zip(&log.states).map(|(value, word)| {
            let is_last = value as usize == log.states.len() - 1;
            let text = words(if is_last { "state last" } else { "state" }, STATE_X, word, state_room);
            text.rule(Rule {
                below: Some(f64::from(value + 1)),
                ..Rule::from(Reading::Total, value.into(), "shown")
            })
        });
        let mut contents = Shape::new("g", "contents");
        if let Some(state) = row.state.as_ref().and_then(place_of) {
            let below = Some(log.current_from.into());
            let stale = Rule { at_least: None, below, ..Rule::from(Reading::Total, 0.0, "stale") };
            contents = Shape { place: Some(state), children: states.collect(), ..contents.rule(stale) };
        }
        contents.children.push(cells(Some(row), top + 2));
        let Some(host) = row.host.as_ref().and_then(place_of) else { return contents };
        let place = &subject.catalog.places[host];
        let children = vec![
            Shape::rectangle("band", [3.0, top.into(), WIDTH - 6.0, ROW_HEIGHT.into()], 4.0),
            words("host", PADDING, subject.key.label(place), STATE_X - PADDING),
            words("outage", STATE_X, "down", state_room),
            contents,
        ];
        let group = Shape::new("g", "log-row").with("data-place", &place.name);
        Shape { place: Some(host), children, ..group.rule(Rule::from(Reading::Down, 1.0, "down")) }
    };
    [cells(None, HEADING - 6)].into_iter().chain((0..).zip(&log.rows).map(row_shape)).collect()
}
