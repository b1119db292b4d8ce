//! An SVG element, with rules for how it follows the state of a run.

use std::collections::BTreeMap;

use serde::Serialize;

use super::geometry::tenths;

/// One SVG element.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct Shape {
    pub(super) tag: &'static str,
    pub(super) attributes: BTreeMap<&'static str, String>,
    /// Text that never changes. It may be the author's, and nothing in it is replaced.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(super) text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) children: Vec<Shape>,
    /// The index of the place whose readings it and its children follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) place: Option<usize>,
    /// The index of the edge whose readings it follows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) edge: Option<usize>,
    /// The index of the seat that its reading `seat_failed` is of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) seat: Option<usize>,
    /// Each rule that holds gives the shape its class, and the first that holds and has a text gives it that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) rules: Vec<Rule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) bar: Option<Bar>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) crowd: Option<Crowd>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) cells: Option<Cells>,
}

/// Something that is true of a shape while a reading is in a range. Without a reading, it always holds.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct Rule {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) reading: Option<Reading>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) at_least: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) below: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) class: Option<&'static str>,
    /// The name of a reading in braces, such as `{waiting}`, stands for its value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) text: Option<&'static str>,
}

/// A shape that reaches from 0 to a reading, on a scale that starts at `x` and is `width` long.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct Bar {
    pub(super) reading: Reading,
    /// The scale is from 0 to this. Without it, it is from the reading `lowest` to `highest`.
    pub(super) top: Option<f64>,
    pub(super) x: f64,
    pub(super) width: f64,
}

/// A path that has a grain for those who wait behind the head of a queue. It fills columns from the right.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct Crowd {
    /// How many have spots of their own.
    pub(super) after: u64,
    /// How many items one grain stands for.
    pub(super) each: u64,
    pub(super) rows: u64,
    pub(super) columns: u64,
    pub(super) pitch: f64,
    /// The middle of the first grain.
    pub(super) x: f64,
    pub(super) y: f64,
}

/// A group that shows the latest cells of a log, or their numbers. Variables are known by their places.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct Cells {
    /// The variable that says how many cells there are. Without one, the group has the numbers.
    pub(super) end: Option<usize>,
    /// Those of all the log's rows. The greatest decides which cells are in view.
    pub(super) ends: Vec<usize>,
    /// A cell has the class `mark-N` for the first of these whose value is above its number.
    pub(super) marks: Vec<usize>,
    /// Cells from this variable's value on have the class `stray` instead.
    pub(super) stray_from: Option<usize>,
    /// How many are in view, the distance between them, and the corner of the first.
    pub(super) count: u32,
    pub(super) pitch: u32,
    pub(super) x: u32,
    pub(super) y: u32,
}

/// A number about a place or an edge at one moment. Those that are true or false are 1 or 0.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[allow(dead_code, reason = "some are named only in the text of rules")]
pub(super) enum Reading {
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
    pub(super) fn new(tag: &'static str, class: &str) -> Self {
        Self { tag, ..Self::default() }.with("class", class)
    }

    pub(super) fn text(class: &str, x: f64, y: f64) -> Self {
        Self::new("text", class).number("x", x).number("y", y)
    }

    pub(super) fn rectangle(class: &str, [x, y, width, height]: [f64; 4], corner: f64) -> Self {
        let shape = Self::new("rect", class).number("x", x).number("y", y);
        shape.number("width", width).number("height", height).number("rx", corner)
    }

    pub(super) fn symbol(class: &str, id: &str, [x, y, width, height]: [f64; 4]) -> Self {
        let shape = Self::new("use", class).with("href", format!("#{id}")).number("x", x).number("y", y);
        shape.number("width", width).number("height", height)
    }

    /// What a browser shows when the pointer rests on its parent.
    pub(super) fn title(text: String) -> Self {
        Self { tag: "title", text, ..Self::default() }
    }

    pub(super) fn with(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.attributes.insert(name, value.into());
        self
    }

    pub(super) fn number(self, name: &'static str, value: f64) -> Self {
        self.with(name, tenths(value).to_string())
    }

    pub(super) fn rule(mut self, rule: Rule) -> Self {
        self.rules.push(rule);
        self
    }
}

impl Rule {
    pub(super) fn always(text: &'static str) -> Self {
        Self { text: Some(text), ..Self::default() }
    }

    pub(super) fn from(reading: Reading, least: f64, class: &'static str) -> Self {
        Self { reading: Some(reading), at_least: Some(least), class: Some(class), ..Self::default() }
    }

    pub(super) fn saying(self, text: &'static str) -> Self {
        Self { text: Some(text), ..self }
    }
}
