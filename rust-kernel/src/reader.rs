//! Reading a log: every event is checked against the header's model, then measured.

mod observed;
pub(crate) mod pieces;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::de::Read;

use crate::model::{Effect, Model, Place, Routes, Way};
use crate::sink::{Event, Sink};
use crate::tally::{Tally, Track};
use crate::time::{MAX_TIME, Ticks, ticks};
use crate::{Error, Result};

/// A log's header. Any JSON spelling of the log will do.
pub(crate) fn header_of<'de>(log: impl Read<'de>) -> Result<Value> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, expecting = "an object with events and a header")]
    struct Outline {
        #[serde(rename = "events")]
        _events: IgnoredAny,
        header: Value,
    }

    let mut text = serde_json::Deserializer::new(log);
    let outline = Outline::deserialize(&mut text).and_then(|outline| text.end().map(|()| outline.header));
    outline.map_err(|error| explain(error, "not a log"))
}

/// A failure to get the text is no fault of the log, and is passed on as it is.
fn explain(error: serde_json::Error, place: &str) -> Error {
    if error.is_io() { Error::Io(error.into()) } else { Error::Invalid(format!("{place}: {error}")) }
}

/// Checks each event, and passes it on.
pub(crate) fn replay<'a, 'de>(
    log: impl Read<'de>,
    model: &'a Model,
    sink: &mut dyn Counter<'a>,
) -> Result<()> {
    Checker::new(model, sink).read_log(log)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an event")]
struct EventForm<'a> {
    id: u64,
    t: f64,
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    source: Option<String>,
    value: Option<f64>,
}

/// What a log's events go to. It must keep a tally, which the checks consult.
pub(crate) trait Counter<'a>: Sink + AsMut<Tally<'a>> {}

impl<'a, T: Sink + AsMut<Tally<'a>>> Counter<'a> for T {}

struct Checker<'a, 'b> {
    model: &'a Model,
    kinds: BTreeMap<&'a str, usize>,
    /// Only the items that are still in the system, with their sources.
    items: HashMap<u64, (usize, Track)>,
    /// For an item at several stations, all but the first.
    further: BTreeMap<u64, Vec<Track>>,
    sink: &'b mut dyn Counter<'a>,
    arrived: u64,
    now: Ticks,
    accepted: u64,
}

impl<'a, 'b> Checker<'a, 'b> {
    fn new(model: &'a Model, sink: &'b mut dyn Counter<'a>) -> Self {
        Self {
            model,
            kinds: model.kinds.iter().enumerate().map(|(index, kind)| (kind.name.as_str(), index)).collect(),
            items: HashMap::new(),
            further: BTreeMap::new(),
            sink,
            arrived: 0,
            now: 0,
            accepted: 0,
        }
    }

    fn read_log<'de>(&mut self, log: impl Read<'de>) -> Result<()> {
        let read = de::Deserializer::deserialize_map(&mut serde_json::Deserializer::new(log), &mut *self);
        read.map_err(|error| explain(error, &format!("event {}", self.accepted + 1)))
    }

    fn accept(&mut self, form: &EventForm) -> std::result::Result<(), String> {
        let EventForm { id, t, kind: name, .. } = form;
        if !(0.0..=MAX_TIME).contains(t) || ticks(*t) > ticks(self.model.horizon) {
            return Err(format!("time {t} is outside the run, which ends at {}", self.model.horizon));
        }
        if ticks(*t) < self.now {
            return Err(format!("time {t} is earlier than the event before it"));
        }
        self.now = ticks(*t);
        let kind =
            *self.kinds.get(&**name).ok_or_else(|| format!("the model has no event type \"{name}\""))?;
        self.sink.advance(self.now);
        let effect = self.model.kinds[kind].effect;
        match (effect, form.value) {
            (Effect::Capacity(_), Some(servers)) if *id == 0 && servers >= 0.0 && servers.fract() == 0.0 => {
                self.sink.capacity(self.now, kind, servers.min(1e15) as u64);
            }
            (Effect::Level(level), Some(value)) if *id == 0 && value.abs() < 1e200 => {
                self.sink.as_mut().level(self.now, level, value)
            }
            (Effect::Capacity(_) | Effect::Level(_), _) => {
                return Err(format!("\"{name}\" needs the id 0 and a value"));
            }
            (_, Some(_)) => return Err(format!("\"{name}\" takes no value")),
            (_, None) if self.model.seen.is_some() => self.accept_observed(form, kind)?,
            (_, None) => self.accept_move(form, kind)?,
        }
        self.accepted += 1;
        Ok(())
    }

    fn accept_move(&mut self, form: &EventForm, kind: usize) -> std::result::Result<(), String> {
        let EventForm { id, kind: name, .. } = form;
        let (model, effect) = (self.model, self.model.kinds[kind].effect);
        let (source, mut track) = self.take_item(form)?;
        let is = |way: Way| match (way.kind, way.to) {
            (None, Place::Station(station)) => effect == Effect::Serve(station),
            _ => way.kind == Some(kind),
        };
        let by = |way: Way| is(way) || model.alternatives(way).into_iter().any(is);
        let leads = |routes: &Routes| {
            routes.iter().any(|route| is(route.way))
                || routes.iter().any(|route| by(route.way))
                || model.unbound_ways(routes.key).any(is)
        };
        let (allowed, whence, place) = match track.kind().map(|latest| model.kinds[latest].effect) {
            Some(Effect::Queue(at) | Effect::Requeue(at)) => {
                let station = &model.stations[at];
                let impatient = || station.patience.as_ref().is_some_and(|patience| by(patience.1));
                (effect == Effect::Serve(at) || impatient(), "waiting at", &station.name)
            }
            Some(state @ (Effect::Serve(at) | Effect::Hold(at))) => {
                let stays = effect == Effect::Requeue(at) || (effect == Effect::Hold(at) && state != effect);
                (
                    stays || leads(&model.stations[at].work[source].next),
                    "in service at",
                    &model.stations[at].name,
                )
            }
            _ => (leads(&model.sources[source].next), "coming from", &model.sources[source].name),
        };
        match effect {
            _ if !allowed => {
                return Err(format!("item {id} is {whence} {place}, so \"{name}\" cannot happen to it"));
            }
            Effect::Serve(station) if !self.sink.as_mut().has_free_server(station) => {
                return Err(format!(
                    "item {id} starts at {} while every server is busy",
                    model.stations[station].name
                ));
            }
            _ => self.sink.record(Event { t: self.now, id: *id, kind, source: None }, &mut track),
        }
        if !matches!(effect, Effect::Exit(_)) {
            self.items.insert(*id, (source, track));
        }
        Ok(())
    }

    /// An event's item, with its source.
    fn take_item(&mut self, form: &EventForm) -> std::result::Result<(usize, Track), String> {
        match self.items.remove(&form.id) {
            Some(_) if form.source.is_some() => {
                Err(format!("item {} names a source after its first event", form.id))
            }
            Some(known) => Ok(known),
            None => {
                let source = self.source_of_new_item(form)?;
                self.arrived += 1;
                Ok((source, Track::new(self.model, source, self.now)))
            }
        }
    }

    fn source_of_new_item(&self, form: &EventForm) -> std::result::Result<usize, String> {
        let (id, next) = (form.id, self.arrived + 1);
        if (1..next).contains(&id) {
            return Err(format!("item {id} has already left"));
        }
        if id != next {
            return Err(format!("item {id} is out of turn: the next to arrive is {next}"));
        }
        match (&form.source, self.model.sources.len()) {
            (None, 1) => Ok(0),
            (None, _) => Err(format!("item {id} does not name its source")),
            (Some(name), _) => (self.model.sources.iter().position(|source| source.name == *name))
                .ok_or_else(|| format!("the model has no source \"{name}\"")),
        }
    }
}

impl<'de> Visitor<'de> for &mut Checker<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of events")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut log: A) -> std::result::Result<(), A::Error> {
        while let Some(key) = log.next_key::<String>()? {
            if key == "events" {
                log.next_value_seed(&mut *self)?;
            } else {
                log.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> std::result::Result<(), A::Error> {
        while let Some(event) = events.next_element::<EventForm>()? {
            self.accept(&event).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Checker<'_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, events: D) -> std::result::Result<(), D::Error> {
        events.deserialize_seq(self)
    }
}
