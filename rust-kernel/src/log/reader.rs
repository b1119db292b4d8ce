//! Reading a log. Each event is checked, and then measured.

pub(crate) mod long_logs;
mod model_moves;
mod plain_events;
mod recorded_moves;
#[cfg(test)]
mod tests;
mod units;

use std::borrow::Cow;
use std::fmt;
use std::num::{NonZeroU32, NonZeroU64};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::de::{Read, SliceRead};

use super::catalog::{Catalog, Effect, PlaceKind};
use super::recorded;
use super::sink::{Details, Event, Note, Sink};
use crate::error::{Kind, require};
use crate::model::compile::compile;
use crate::model::header::Header;
use crate::model::program::Program;
use crate::stats::deadlock::{self, Deadlock};
use crate::stats::tally::Tally;
use crate::time::{MAX_TIME, Ticks, ticks};
use crate::{Error, Result, json};
use model_moves::ModelMoves;
use recorded_moves::RecordedMoves;

/// What a log's events are checked against. Only an engine's log has a program.
pub(crate) struct Rules {
    pub(crate) catalog: Catalog,
    program: Option<Program>,
}

impl Rules {
    /// The rules in the header of any log.
    pub(crate) fn of(header: &Value) -> Result<Self> {
        if header.get("origin").is_some() {
            let catalog = recorded::catalog_of(header).map_err(|error| error.within("header"))?;
            return Ok(Self { catalog, program: None });
        }
        let (program, catalog) = compile(&Header::new(header.clone())?)?;
        Ok(Self { catalog, program: Some(program) })
    }

    /// The same, for the header of a log that is to be read. Fails unless it carries what its model gives.
    pub(crate) fn of_log(header: &Value) -> Result<Self> {
        let rules = Self::of(header)?;
        if let Some(program) = &rules.program {
            let written = header.get("catalog").map(json::text).transpose()?;
            let is_its_own = header["schema"] == program.schema && written == program.written_catalog;
            require(is_its_own, Kind::Conflict, "its schema or its catalog is not that of its model")
                .map_err(|error| error.within("header"))?;
        }
        Ok(rules)
    }
}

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
    outline.map_err(|error| {
        if error.is_io() { error.into() } else { Error::new(Kind::Syntax, format!("not a log: {error}")) }
    })
}

/// The header of a log that is held whole. If that is in the canonical layout, its events are not looked at.
pub(crate) fn header_in(log: &[u8]) -> Result<Value> {
    long_logs::header(log)?.map_or_else(|| header_of(SliceRead::new(log)), Ok)
}

/// As [`replay`], for a log that is held whole. It returns the sink that took the events.
pub(crate) fn replay_whole<'a, S: TallySink<'a>>(
    log: &[u8],
    rules: &'a Rules,
    new_sink: impl Fn() -> Result<S>,
) -> Result<(S, Option<Deadlock>)> {
    let mut sink = new_sink()?;
    if let Some(deadlock) = long_logs::replay(log, rules, &mut sink, None)? {
        return Ok((sink, deadlock));
    }
    // A fault in the syntax comes before any in what the events say.
    header_of(SliceRead::new(log))?;
    let mut sink = new_sink()?;
    replay(SliceRead::new(log), rules, &mut sink).map(|deadlock| (sink, deadlock))
}

/// Checks each event and passes it on, and returns any deadlock that they end in. Fails at the first that is
/// wrong.
pub(crate) fn replay<'a, 'de>(
    log: impl Read<'de>,
    rules: &'a Rules,
    sink: &mut dyn TallySink<'a>,
) -> Result<Option<Deadlock>> {
    Reader::new(rules, sink).read_to_the_end(log)
}

/// An event whose type has been looked up, and that has not been checked.
pub(super) struct ItemEvent {
    pub(super) id: u64,
    pub(super) copy: u32,
    pub(super) t: f64,
    pub(super) event_type: usize,
    pub(super) source: Option<String>,
}

/// Passes on each event without checking it. Fails at one whose type is unknown.
pub(super) fn each_event<'de>(
    log: impl Read<'de>,
    catalog: &Catalog,
    take: &mut dyn FnMut(ItemEvent),
) -> Result<()> {
    let event_types = catalog.event_types_by_name();
    let mut pass_on = |WrittenEvent { id, t, type_name, source, copy, .. }: WrittenEvent| {
        let copy = copy.map_or(0, NonZeroU32::get);
        let known = event_types.get(&*type_name);
        known.map(|&event_type| take(ItemEvent { id, copy, t, event_type, source })).is_some()
    };
    Ok(Events(&mut pass_on).read(log)?)
}

/// What a log's events go to. It must keep a tally, which the checks consult.
pub(crate) trait TallySink<'a>: Sink + AsMut<Tally<'a>> {}

impl<'a, T: Sink + AsMut<Tally<'a>>> TallySink<'a> for T {}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an event")]
struct WrittenEvent<'a> {
    id: u64,
    t: f64,
    #[serde(borrow, rename = "type")]
    type_name: Cow<'a, str>,
    source: Option<String>,
    value: Option<f64>,
    at: Option<String>,
    class: Option<String>,
    copy: Option<NonZeroU32>,
    order: Option<f64>,
    unit: Option<NonZeroU32>,
    units: Option<NonZeroU64>,
}

/// The items that are in the system, and the moves that they may make.
enum Moves<'a> {
    Model(Box<ModelMoves<'a>>),
    Recorded(RecordedMoves<'a>),
}

struct Reader<'a, 'b> {
    catalog: &'a Catalog,
    event_types: FxHashMap<&'a str, usize>,
    moves: Moves<'a>,
    sink: &'b mut dyn TallySink<'a>,
    arrived: u64,
    now: Ticks,
    end: Ticks,
    accepted: u64,
    has_ended: bool,
}

fn impossible(message: String) -> Error {
    Error::new(Kind::ImpossibleEvent, message)
}

fn already_left(id: u64) -> Error {
    impossible(format!("item {id} has already left")).with_value(id)
}

impl<'a, 'b> Reader<'a, 'b> {
    fn new(rules: &'a Rules, sink: &'b mut dyn TallySink<'a>) -> Self {
        let catalog = &rules.catalog;
        let moves = match &rules.program {
            Some(program) => Moves::Model(Box::new(ModelMoves::new(program, catalog))),
            None => Moves::Recorded(RecordedMoves::new(catalog)),
        };
        let (event_types, end) = (catalog.event_types_by_name(), ticks(catalog.horizon));
        Self { catalog, event_types, moves, sink, arrived: 0, now: 0, end, accepted: 0, has_ended: false }
    }

    fn read_to_the_end<'de>(&mut self, log: impl Read<'de>) -> Result<Option<Deadlock>> {
        // The JSON parser could carry only a message out.
        let mut refusal = None;
        let read =
            Events(&mut |event| self.accept(&event).map_err(|why| refusal = Some(why)).is_ok()).read(log);
        read.map_err(|failure| {
            let error = refusal.unwrap_or_else(|| failure.into());
            error.within(&format!("event {}", self.accepted + 1))
        })?;
        Ok(match &self.moves {
            Moves::Model(moves) if self.catalog.can_deadlock => {
                deadlock::find(moves.program, self.catalog, moves.remains(), self.sink.as_mut())
            }
            _ => None,
        })
    }

    #[cfg_attr(feature = "tools", inline(always))]
    fn accept(&mut self, written: &WrittenEvent) -> Result<()> {
        let WrittenEvent { id, t, type_name: ref name, value, .. } = *written;
        self.advance(t)?;
        let unknown = || {
            Error::new(Kind::UnknownName, format!("the model has no event type \"{name}\"")).with_value(name)
        };
        let event_type = *self.event_types.get(&**name).ok_or_else(unknown)?;
        let meaning = &self.catalog.events[event_type];
        let wrong = |cause: &str| impossible(format!("\"{name}\" {cause}")).with_value(name);
        let is_of_units =
            matches!(meaning.effect, Effect::Seize | Effect::Free | Effect::Fail | Effect::Repair);
        // In an imported log, a start's `unit` says who did the work.
        let names_staff = self.catalog.is_recorded && meaning.effect == Effect::Serve;
        let tells_of_units =
            written.at.is_some() || (written.unit.is_some() && !names_staff) || written.units.is_some();
        let tells_of_a_move = written.class.is_some() || written.copy.is_some() || written.order.is_some();
        let moves_nothing = !meaning.effect.moves_an_item();
        if tells_of_units && !is_of_units || tells_of_a_move && (moves_nothing || self.catalog.is_recorded) {
            return Err(wrong("has a key that its type does not take"));
        }
        match (meaning.effect, value, &mut self.moves) {
            _ if self.has_ended => return Err(wrong("comes after the end of the run")),
            (Effect::Capacity, Some(servers), _) if id == 0 && servers >= 0.0 && servers.fract() == 0.0 => {
                self.sink.capacity(self.now, event_type, servers.min(1e15) as u64);
            }
            (Effect::Level, Some(value), _) if id == 0 && value.abs() < 1e200 => {
                self.sink
                    .note(self.now, Note { value, ..Note::of(event_type, meaning.effect, meaning.place) });
            }
            (Effect::Capacity | Effect::Level, ..) => return Err(wrong("needs the id 0 and a value")),
            (_, Some(_), _) => return Err(wrong("takes no value")),
            (Effect::End, None, Moves::Model(moves)) if id == 0 && moves.is_empty() => {
                self.has_ended = true;
                self.sink.note(self.now, Note::of(event_type, meaning.effect, meaning.place));
            }
            (Effect::End, ..) => return Err(wrong("needs the id 0, and no item left")),
            (_, None, Moves::Model(moves)) if is_of_units => {
                let note = moves.accept_units(written, event_type, self.sink.as_mut())?;
                self.sink.note(self.now, note);
            }
            (_, None, _) => {
                let event = Event { t: self.now, id, event_type, source: self.source_if_arriving(written)? };
                let details = self.details(written)?;
                match &mut self.moves {
                    Moves::Model(moves) => moves.accept(event, details, self.sink)?,
                    Moves::Recorded(moves) => moves.accept(event, self.sink)?,
                }
            }
        }
        self.accepted += 1;
        Ok(())
    }

    fn advance(&mut self, t: f64) -> Result<()> {
        let horizon = self.catalog.horizon;
        let now = if (0.0..=MAX_TIME).contains(&t) { ticks(t) } else { Ticks::MAX };
        if now > self.end {
            return Err(
                impossible(format!("time {t} is outside the run, which ends at {horizon}")).with_value(t)
            );
        }
        if now < self.now {
            return Err(impossible(format!("time {t} is earlier than the event before it")).with_value(t));
        }
        self.now = now;
        self.sink.advance(self.now);
        Ok(())
    }

    #[cfg_attr(feature = "tools", inline(always))]
    fn details(&self, written: &WrittenEvent) -> Result<Details> {
        let index_of = |name: &String| {
            let unknown = || {
                Error::new(Kind::UnknownName, format!("the model has no class \"{name}\"")).with_value(name)
            };
            self.catalog.classes.iter().position(|class| class == name).ok_or_else(unknown)
        };
        let class = written.class.as_ref().map(index_of).transpose()?;
        Ok(Details { copy: written.copy.map_or(0, NonZeroU32::get), class, order: written.order })
    }

    /// The index of an item's source, if this is its first event.
    #[cfg_attr(feature = "tools", inline(always))]
    fn source_if_arriving(&mut self, written: &WrittenEvent) -> Result<Option<usize>> {
        let (id, next) = (written.id, self.arrived + 1);
        let wrong = |cause: &str| impossible(format!("item {id} {cause}")).with_value(id);
        if (1..next).contains(&id) {
            return if written.source.is_some() {
                Err(wrong("names a source after its first event"))
            } else {
                Ok(None)
            };
        }
        if id != next {
            return Err(wrong(&format!("is out of turn: the next to arrive is {next}")));
        }
        self.arrived += 1;
        let Some(name) = &written.source else {
            return if self.catalog.source_count() == 1 {
                Ok(Some(0))
            } else {
                Err(wrong("does not name its source"))
            };
        };
        match self.catalog.places_of(PlaceKind::Source).find(|(_, source)| source.name == *name) {
            Some((index, _)) => Ok(Some(index)),
            None => {
                Err(Error::new(Kind::UnknownName, format!("the model has no source \"{name}\""))
                    .with_value(name))
            }
        }
    }
}

/// Passes each event of a log to a function, which returns whether to go on.
struct Events<'a>(&'a mut dyn FnMut(WrittenEvent) -> bool);

impl Events<'_> {
    fn read<'de>(&mut self, log: impl Read<'de>) -> serde_json::Result<()> {
        de::Deserializer::deserialize_map(&mut serde_json::Deserializer::new(log), self)
    }
}

impl<'de> Visitor<'de> for &mut Events<'_> {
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
        while let Some(event) = events.next_element::<WrittenEvent>()? {
            if !self.0(event) {
                return Err(de::Error::custom("an event was refused"));
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Events<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, events: D) -> std::result::Result<(), D::Error> {
        events.deserialize_seq(self)
    }
}
