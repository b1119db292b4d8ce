//! What every view reads: a log's places, and the one effect of each type of event.
//!
//! A model compiles to a catalog beside its program, and the header of a traced or imported log already is one.

use serde::{Deserialize, Serialize};

use crate::time::TimeUnit;

pub(crate) const MOST_PLACES: usize = 1000;
pub(crate) const MOST_SOURCES: usize = 100;
pub(crate) const MOST_EVENT_TYPES: usize = 10_000;

/// All that is needed to read, measure and draw a log.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Catalog {
    pub(crate) time_unit: TimeUnit,
    pub(crate) horizon: f64,
    /// Whether the log was traced or imported. An item of such a log may be at several stations at once.
    pub(crate) is_recorded: bool,
    /// Sources, then stations, then exits, then levels.
    pub(crate) places: Vec<Place>,
    pub(crate) events: Vec<EventType>,
    /// The ways between places, for the layout.
    #[serde(skip)]
    pub(crate) connections: Vec<Connection>,
}

/// Somewhere that an item can be, or a quantity that a log follows.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Place {
    pub(crate) name: String,
    pub(crate) kind: PlaceKind,
    /// Only a traced or imported log holds its own display text.
    pub(crate) label: Option<String>,
    /// A source's items are served before those of a higher priority number.
    pub(crate) priority: f64,
    /// A station's servers at the start. There is no number when they are unlimited or not known.
    pub(crate) servers: Option<u64>,
    /// Whether it is a station at which nothing ever waits.
    pub(crate) is_unlimited: bool,
    pub(crate) queue_limit: Option<u64>,
    /// The most that a level can hold, if that is known.
    pub(crate) capacity: Option<f64>,
    /// The most servers that a station ever has or is seen to use, or the top of a level's scale.
    pub(crate) most: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) enum PlaceKind {
    Source,
    Station,
    Exit,
    Level,
}

/// What the events of one name mean.
#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct EventType {
    pub(crate) name: String,
    pub(crate) effect: Effect,
    /// The index of the place where it has its effect.
    pub(crate) place: usize,
    pub(crate) detour: Option<Detour>,
    /// Whether the item also stays where it was.
    pub(crate) keeps: bool,
}

/// What an event does at its place. docs/logs.md explains each.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) enum Effect {
    Queue,
    Requeue,
    Serve,
    Hold,
    Release,
    Exit,
    Capacity,
    Level,
}

/// Why an item did not go on as usual, and the index of the place at which that happened.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Detour {
    pub(crate) why: DetourReason,
    pub(crate) at: usize,
}

/// An item balked at a full queue, reneged, met a visit limit, drew an unbound route or lost its server.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) enum DetourReason {
    Full,
    Timeout,
    GaveUp,
    Unbound,
    Interrupted,
}

/// A way from one place to another. Several may join the same two.
#[derive(Debug)]
pub(crate) struct Connection {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) usage: Usage,
}

/// Which items take a connection.
#[derive(Debug)]
pub(crate) enum Usage {
    /// These shares of the items that leave, one for each source whose items are routed separately.
    Routed(Vec<f64>),
    Detour(DetourReason),
    /// Items that go there too, and keep their place here.
    Also,
}

impl Catalog {
    /// The places of one kind, each with its index.
    pub(crate) fn places_of(&self, kind: PlaceKind) -> impl Iterator<Item = (usize, &Place)> {
        self.places.iter().enumerate().filter(move |(_, place)| place.kind == kind)
    }

    /// Sources come first, so a source's index is also that of its place.
    pub(crate) fn source_count(&self) -> usize {
        self.places.partition_point(|place| place.kind == PlaceKind::Source)
    }

    /// Whether an item can leave by anything but a route.
    pub(crate) fn can_lose_items(&self) -> bool {
        self.is_recorded || self.events.iter().any(|event| event.detour.is_some())
    }
}

impl Place {
    /// A place with only its name.
    pub(crate) fn new(name: &str, kind: PlaceKind) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            label: None,
            priority: 0.0,
            servers: None,
            is_unlimited: false,
            queue_limit: None,
            capacity: None,
            most: 0.0,
        }
    }
}

impl EventType {
    /// Whether it has this effect at this place.
    pub(crate) fn is(&self, effect: Effect, place: usize) -> bool {
        (self.effect, self.place) == (effect, place)
    }

    /// Whether an item leaves the system by it as planned, and is not lost.
    pub(crate) fn completes(&self) -> bool {
        self.effect == Effect::Exit && self.detour.is_none()
    }
}
