//! Reading a log: every event is checked against the header's model, then measured.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::header::Header;
use crate::kernel::{Event, Sink};
use crate::model::{Effect, Model, Place, Routes};
use crate::stats::{Stats, Tally, Track};
use crate::time::{MAX_TIME, Ticks, ticks};
use crate::{Error, Result};

/// Checks a log and takes its statistics. Any JSON spelling of the log will do.
pub fn measure(log: &[u8]) -> Result<Stats> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, expecting = "an object with events and a header")]
    struct Outline {
        #[serde(rename = "events")]
        _events: IgnoredAny,
        header: Value,
    }

    // The header comes last and the events cannot be read without it: hence two passes.
    let outline: Outline =
        serde_json::from_slice(log).map_err(|error| Error::Invalid(format!("not a log: {error}")))?;
    let model = Model::new(&Header::new(outline.header)?)?;
    let mut checker = Checker::new(&model);
    let read =
        de::Deserializer::deserialize_map(&mut serde_json::Deserializer::from_slice(log), &mut checker);
    match read {
        Ok(()) => Ok(checker.tally.finish()),
        Err(error) => Err(Error::Invalid(format!("event {}: {error}", checker.accepted + 1))),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an event")]
struct EventForm<'a> {
    id: u64,
    t: f64,
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    source: Option<String>,
}

struct Checker<'a> {
    model: &'a Model,
    kinds: BTreeMap<&'a str, usize>,
    /// Only the items that are still in the system.
    items: HashMap<u64, Track>,
    tally: Tally<'a>,
    now: Ticks,
    accepted: u64,
}

impl<'a> Checker<'a> {
    fn new(model: &'a Model) -> Self {
        Self {
            model,
            kinds: model.kinds.iter().enumerate().map(|(index, kind)| (kind.name.as_str(), index)).collect(),
            items: HashMap::new(),
            tally: Tally::new(model),
            now: 0,
            accepted: 0,
        }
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
        let kind = *self.kinds.get(&**name).ok_or_else(|| format!("the model has no event type {name:?}"))?;
        let mut track = self.items.remove(id).unwrap_or(Track::new(self.now));
        self.check_move(form, kind, track.kind().map(|latest| self.model.kinds[latest].effect))?;
        self.tally.record(Event { t: self.now, id: *id, kind, source: None }, &mut track);
        if !matches!(self.model.kinds[kind].effect, Effect::Exit(_)) {
            self.items.insert(*id, track);
        }
        self.accepted += 1;
        Ok(())
    }

    /// Whether the model lets an item in `state` have this event.
    fn check_move(
        &self,
        form: &EventForm,
        kind: usize,
        state: Option<Effect>,
    ) -> std::result::Result<(), String> {
        let EventForm { id, kind: name, .. } = form;
        let model = self.model;
        let effect = model.kinds[kind].effect;
        let leads = |routes: &Routes| {
            routes.iter().any(|route| match (route.kind, route.to) {
                (None, Place::Station(station)) => effect == Effect::Serve(station),
                _ => route.kind == Some(kind),
            })
        };
        if state.is_some() && form.source.is_some() {
            return Err(format!("item {id} names a source after its first event"));
        }
        let (allowed, whence, place) = match state {
            Some(Effect::Queue(at)) => (effect == Effect::Serve(at), "waiting at", &model.stations[at].name),
            Some(Effect::Serve(at)) => {
                (leads(&model.stations[at].next), "in service at", &model.stations[at].name)
            }
            Some(Effect::Exit(_)) | None => {
                let source = &model.sources[self.source_of_new_item(form)?];
                (leads(&source.next), "coming from", &source.name)
            }
        };
        match effect {
            _ if !allowed => Err(format!("item {id} is {whence} {place}, so {name:?} cannot happen to it")),
            Effect::Serve(station) if !self.tally.has_free_server(station) => Err(format!(
                "item {id} starts at {} while every server is busy",
                model.stations[station].name
            )),
            _ => Ok(()),
        }
    }

    fn source_of_new_item(&self, form: &EventForm) -> std::result::Result<usize, String> {
        let (id, next) = (form.id, self.tally.arrived() + 1);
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
                .ok_or_else(|| format!("the model has no source {name:?}")),
        }
    }
}

impl<'de> Visitor<'de> for &mut Checker<'_> {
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

impl<'de> DeserializeSeed<'de> for &mut Checker<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, events: D) -> std::result::Result<(), D::Error> {
        events.deserialize_seq(self)
    }
}
