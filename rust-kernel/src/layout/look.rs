//! What an author has said about the picture. None of it is in a log.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

/// An icon or a floor plan is known by the id of an SVG `symbol`, which the page holds.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Look {
    /// Display text, by a place's name. A place with none shows its log's own label, or else its name.
    pub(super) labels: BTreeMap<String, String>,
    pub(super) class_labels: BTreeMap<String, String>,
    /// By the names at a route's ends, with a space between.
    pub(super) route_labels: BTreeMap<String, String>,
    /// By a place's name.
    pub(super) icons: BTreeMap<String, String>,
    /// By the name of a class or of a source. The empty name is for all other items.
    pub(super) item_icons: BTreeMap<String, String>,
    /// Where the middles of places are. With a floor plan they are in its own units.
    pub(super) positions: BTreeMap<String, [f64; 2]>,
    pub(super) floor_plan: Option<FloorPlan>,
    /// The names of the places that are not drawn, and those at the ends of such routes.
    #[serde(default)]
    pub(super) hidden: BTreeSet<String>,
    /// The stations whose service takes no time, so that their servers never have anything to show.
    #[serde(default)]
    pub(super) instant: BTreeSet<String>,
    /// By the name of the variable whose card each takes over.
    #[serde(default)]
    pub(super) logs: BTreeMap<String, WrittenLog>,
}

/// Some rows of numbered cells. See docs/pictures.md.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct WrittenLog {
    pub(super) rows: Vec<LogRow>,
    /// The word for each value of a row's `state`, from 0.
    pub(super) states: Vec<String>,
    /// A row whose state is below this is drawn faintly.
    pub(super) current_from: u32,
    /// Each is a variable, and what the cells below its value are called. A cell takes the first that fits.
    pub(super) marks: Vec<(String, String)>,
    /// What the other cells are called.
    pub(super) rest: String,
    /// What the cells are called in which a row differs from the log.
    pub(super) stray: String,
}

/// Its fields are the names of places.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct LogRow {
    /// The variable that says how many cells it has.
    pub(super) end: String,
    /// The station or the resource that it is on.
    pub(super) host: Option<String>,
    pub(super) state: Option<String>,
    /// The variable that says from which cell on it differs from the log.
    pub(super) stray_from: Option<String>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct FloorPlan {
    pub(super) id: String,
    pub(super) width: f64,
    pub(super) height: f64,
}
