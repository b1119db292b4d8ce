//! What every view reads: a log's places, and the one effect of each type of event.
//!
//! A model compiles to a catalog beside its program, and the header of a traced or imported log already is
//! one.

use rustc_hash::FxHashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::model::program::JoinRule;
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
    /// Sources, then stations, then exits, then resources, then levels.
    pub(crate) places: Vec<Place>,
    pub(crate) classes: Vec<String>,
    /// In a log without classes there is one for each source, in their order.
    pub(crate) item_types: Vec<ItemType>,
    pub(crate) events: Vec<EventType>,
    /// Whether a run could end with items that can never move again.
    pub(crate) can_deadlock: bool,
    /// The ways between places, for the layout.
    #[serde(skip)]
    pub(crate) connections: Vec<Connection>,
}

/// The items of one source and one class.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct ItemType {
    pub(crate) source: usize,
    pub(crate) class_index: Option<usize>,
}

/// Somewhere that an item can be, a pool of units, or a quantity that a log follows.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Place {
    pub(crate) name: String,
    pub(crate) kind: PlaceKind,
    /// Only a traced or imported log holds its own display text.
    pub(crate) label: Option<String>,
    /// A source's items are served before those of a higher priority number.
    pub(crate) priority: f64,
    /// At a station that gives items other priorities than their sources do, that of each type of item.
    pub(crate) priorities: Vec<f64>,
    /// A station's servers or a resource's units at the start. There is no number when they are unlimited or
    /// not known.
    pub(crate) servers: Option<u64>,
    /// Whether it is a station at which nothing ever waits.
    pub(crate) is_unlimited: bool,
    pub(crate) queue_limit: Option<u64>,
    /// The most that a level can hold, if that is known.
    pub(crate) capacity: Option<f64>,
    /// The most servers that a station ever has or is seen to use, or the top of a level's scale.
    pub(crate) most: f64,
    /// The places of the resources that a station's services may take, for themselves or to keep.
    pub(crate) needs: Vec<usize>,
    /// Those of them that its items keep.
    pub(crate) seizes: Vec<usize>,
    pub(crate) batch_size: Option<u64>,
    pub(crate) join: Option<JoinRule>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) enum PlaceKind {
    Source,
    Station,
    Exit,
    Resource,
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
    /// Whether an item that ends by it is lost.
    pub(crate) is_lost: bool,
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
    Seize,
    Free,
    Fail,
    Repair,
    Preempt,
    Pause,
    Resume,
    Fork,
    Gather,
    Merge,
    Finish,
    End,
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
    /// It has become part of another, in a traced log.
    UsedUp,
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
    /// These shares of the items that leave, one for each type of item that is routed separately.
    Routed(Vec<f64>),
    Detour(DetourReason),
    /// Items that go there too, and keep their place here.
    Also,
    /// Items for which a condition holds, or whose share depends on the state.
    Conditional,
    /// Items that find it the emptiest of several.
    Shortest,
    /// Copies of items.
    Copied,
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

    /// Whether an item can leave without being completed.
    pub(crate) fn can_lose_items(&self) -> bool {
        let loses =
            |event: &EventType| event.detour.is_some() || event.is_lost && event.effect == Effect::Exit;
        self.is_recorded || self.events.iter().any(loses)
    }

    /// The index of each type of event, by its name.
    pub(crate) fn event_types_by_name(&self) -> FxHashMap<&str, usize> {
        self.events.iter().enumerate().map(|(index, event)| (event.name.as_str(), index)).collect()
    }

    /// Whether any type of event has this effect at this place.
    pub(crate) fn has_event(&self, effect: Effect, place: usize) -> bool {
        self.events.iter().any(|event| event.is(effect, place))
    }

    /// The part of it that a header of schema 2 carries. Hashes are of this form, so it never changes.
    pub(crate) fn written(&self) -> Value {
        let without_nulls = |mut entry: Value| {
            entry.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
            entry
        };
        let place = |place: &Place| json!({"name": place.name, "kind": place.kind, "units": place.servers});
        let event = |event: &EventType| {
            json!({
                "effect": event.effect,
                "place": (event.effect != Effect::End).then(|| &self.places[event.place].name),
                "why": event.detour.map(|detour| detour.why),
                "at": event.detour.map(|detour| &self.places[detour.at].name),
                "lost": event.is_lost.then_some(true),
            })
        };
        let places: Vec<Value> = self.places.iter().map(place).map(without_nulls).collect();
        let events: Map<_, _> =
            self.events.iter().map(|each| (each.name.clone(), without_nulls(event(each)))).collect();
        json!({"places": places, "events": events})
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
            priorities: Vec::new(),
            servers: None,
            is_unlimited: false,
            queue_limit: None,
            capacity: None,
            most: 0.0,
            needs: Vec::new(),
            seizes: Vec::new(),
            batch_size: None,
            join: None,
        }
    }
}

impl EventType {
    /// Whether it has this effect at this place.
    pub(crate) fn is(&self, effect: Effect, place: usize) -> bool {
        (self.effect, self.place) == (effect, place)
    }

    /// Whether an item leaves the system by it as planned, and is not lost.
    #[inline]
    pub(crate) fn completes(&self) -> bool {
        matches!(self.effect, Effect::Exit | Effect::Finish) && !self.is_lost
    }
}

impl Effect {
    /// Whether it puts an item or a copy somewhere. Taking or freeing a unit does not.
    pub(crate) fn moves_an_item(self) -> bool {
        use Effect::{Capacity, End, Fail, Free, Level, Repair, Seize};
        !matches!(self, Capacity | Level | Seize | Free | Fail | Repair | End)
    }

    /// Whether it leaves an item in a queue.
    pub(crate) fn is_waiting(self) -> bool {
        matches!(self, Self::Queue | Self::Requeue | Self::Preempt)
    }

    /// Whether it leaves an item on a server, at work or not.
    pub(crate) fn is_on_a_server(self) -> bool {
        matches!(self, Self::Serve | Self::Resume | Self::Hold | Self::Pause)
    }

    /// Whether it is the last of an item, of a copy or of a visit.
    pub(crate) fn is_last(self) -> bool {
        matches!(self, Self::Exit | Self::Finish | Self::Merge | Self::Release)
    }
}
