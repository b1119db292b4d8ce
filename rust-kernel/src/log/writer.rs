//! The canonical text of a log.
//!
//! It is put together eight bytes at a time. A copy of unknown length is a call, and in wasm a slow one.

#[cfg(feature = "tools")]
pub(crate) mod templates;

use std::io::Write;

use serde_json::Value;

use super::catalog::{Catalog, Effect, PlaceKind};
use super::sink::{Details, Event, Note, Sink};
use crate::Result;
use crate::stats::tally::ItemHistory;
use crate::time::{TICKS_PER_UNIT, Ticks};

const CHUNK: usize = 1 << 15;
const ZEROS: u64 = u64::from_ne_bytes([b'0'; 8]);
const EIGHT_DIGITS: u64 = 100_000_000;

/// Text, padded to whole words.
struct Words {
    words: Vec<[u8; 8]>,
    length: usize,
}

impl Words {
    fn new(text: &str) -> Self {
        let padded = [text.as_bytes(), &[0; 7]].concat();
        Self { words: padded.as_chunks().0.to_vec(), length: text.len() }
    }
}

/// Room for one event, which is written from the start.
struct Line<'a> {
    room: &'a mut [u8],
    used: usize,
}

impl Line<'_> {
    #[inline(always)]
    fn word(&mut self, word: [u8; 8], length: usize) {
        if let Some(room) = self.room[self.used..].first_chunk_mut() {
            *room = word;
        }
        self.used += length;
    }

    #[inline(always)]
    fn words(&mut self, text: &Words) {
        let end = self.used + text.length;
        for &word in &text.words {
            self.word(word, 8);
        }
        self.used = end;
    }

    #[inline(always)]
    fn number(&mut self, value: u64) {
        if value >= EIGHT_DIGITS {
            return self.long_number(value);
        }
        let digits = digits(value);
        let zeros = (digits | 1 << 56).trailing_zeros() / 8;
        self.word(((digits + ZEROS) >> (8 * zeros)).to_le_bytes(), 8 - zeros as usize);
    }

    /// The few words that only schema 2 has are copied in the plain way.
    fn text(&mut self, text: &str) {
        self.room[self.used..][..text.len()].copy_from_slice(text.as_bytes());
        self.used += text.len();
    }

    fn count(&mut self, key: &str, value: u64) {
        self.text(key);
        self.number(value);
    }

    fn decimal(&mut self, key: &str, value: f64) {
        self.text(key);
        self.text(ryu_js::Buffer::new().format_finite(value));
    }

    #[cold]
    fn long_number(&mut self, value: u64) {
        self.number(value / EIGHT_DIGITS);
        self.word((digits(value % EIGHT_DIGITS) + ZEROS).to_le_bytes(), 8);
    }

    #[inline(always)]
    fn time(&mut self, t: Ticks) {
        self.number(t / TICKS_PER_UNIT);
        let decimals = (digits(t % TICKS_PER_UNIT) + ZEROS) >> 16;
        self.word((decimals << 8 | u64::from(b'.')).to_le_bytes(), 7);
    }
}

/// The eight digits of a number below 10⁸, one to a byte, the first lowest. It halves them three times over.
#[inline(always)]
fn digits(value: u64) -> u64 {
    let fours = (value / 10_000) | ((value % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((twos - 10 * tens) << 8)
}

/// The canonical text of an event's time.
pub fn time_text(t: f64) -> String {
    let mut room = [0; 40];
    let mut line = Line { room: &mut room, used: 0 };
    line.time(crate::time::ticks(t));
    line.room[..line.used].iter().map(|&byte| char::from(byte)).collect()
}

pub(crate) struct Writer<W> {
    out: W,
    buffer: Vec<u8>,
    used: usize,
    /// The most that one event can take, with the padding of its last word.
    longest: usize,
    /// What follows the time, for each type of event.
    endings: Vec<Words>,
    /// What follows the id on a first event, for each source. A lone source goes unnamed.
    sources: Vec<Words>,
    /// What comes before the id, for each class and for each place that a batch or a repair may be at.
    classes: Vec<Words>,
    places: Vec<Words>,
    /// Every event is written after a comma, so the first byte of all is dropped.
    begun: bool,
}

impl<W: Write> Writer<W> {
    pub(crate) fn new(catalog: &Catalog, out: W) -> Self {
        let member =
            |key: &str, text: &str| format!(",\"{key}\":{}", crate::json::text(&text).unwrap_or_default());
        let (mut endings, mut sources) = (Vec::new(), Vec::new());
        for event in &catalog.events {
            endings.push(Words::new(&(member("type", &event.name) + "}")));
        }
        for (_, source) in catalog.places_of(PlaceKind::Source) {
            sources.push(Words::new(&if catalog.source_count() > 1 {
                member("source", &source.name)
            } else {
                String::new()
            }));
        }
        let leading = |key: &str, text: &str| Words::new(&format!("{},", &member(key, text)[1..]));
        let classes: Vec<Words> = catalog.classes.iter().map(|class| leading("class", class)).collect();
        let places: Vec<Words> = catalog.places.iter().map(|place| leading("at", &place.name)).collect();
        let texts = endings.iter().chain(&sources).chain(&classes).chain(&places);
        let longest = 256 + 3 * texts.map(|text| text.length).max().unwrap_or(0);
        Self { out, buffer: Vec::new(), used: 0, longest, endings, sources, classes, places, begun: false }
    }

    pub(crate) fn finish(mut self, header: &Value) -> Result<()> {
        self.flush()?;
        Ok(self.out.write_all(&[b"],\"header\":", crate::json::text(header)?.as_bytes(), b"}"].concat())?)
    }

    #[cold]
    fn flush(&mut self) -> Result<()> {
        let text = &self.buffer[..std::mem::take(&mut self.used)];
        if std::mem::replace(&mut self.begun, true) {
            return Ok(self.out.write_all(text)?);
        }
        self.out.write_all(b"{\"events\":[")?;
        Ok(self.out.write_all(text.get(1..).unwrap_or_default())?)
    }

    #[cold]
    fn grow(&mut self) {
        self.buffer.resize(self.used + self.longest + CHUNK, 0);
    }

    #[inline(never)]
    fn write(&mut self, event: Event, value: Option<u64>) {
        if self.buffer.len() < self.used + self.longest {
            self.grow();
        }
        let mut line = Line { room: &mut self.buffer[self.used..], used: 0 };
        line.word(*b",{\"id\": ", 7);
        line.number(event.id);
        if let Some(source) = event.source {
            line.words(&self.sources[source]);
        }
        line.word(*b",\"t\":   ", 5);
        line.time(event.t);
        line.words(&self.endings[event.event_type]);
        if let Some(value) = value {
            line.used -= 1;
            line.word(*b",\"value\"", 8);
            line.word(*b":       ", 1);
            line.number(value);
            line.word(*b"}       ", 1);
        }
        self.used += line.used;
    }

    /// Writes an event with any of the keys of schema 2, which come in the order of the alphabet.
    #[inline(never)]
    fn write_with(&mut self, event: Event, details: Details, note: Note) {
        if self.buffer.len() < self.used + self.longest {
            self.grow();
        }
        let mut line = Line { room: &mut self.buffer[self.used..], used: 0 };
        line.text(",{");
        note.at.into_iter().for_each(|place| line.words(&self.places[place]));
        details.class.into_iter().for_each(|class| line.words(&self.classes[class]));
        if details.copy > 0 {
            line.count("\"copy\":", details.copy.into());
            line.text(",");
        }
        line.count("\"id\":", event.id);
        details.order.into_iter().for_each(|order| line.decimal(",\"order\":", order));
        event.source.into_iter().for_each(|source| line.words(&self.sources[source]));
        line.text(",\"t\":");
        line.time(event.t);
        line.words(&self.endings[event.event_type]);
        line.used -= 1;
        if note.unit > 0 {
            line.count(",\"unit\":", note.unit.into());
        }
        if note.units != 1 {
            line.count(",\"units\":", note.units);
        }
        if !note.value.is_nan() {
            line.decimal(",\"value\":", note.value);
        }
        line.text("}");
        self.used += line.used;
    }
}

impl<W: Write> Sink for Writer<W> {
    #[inline(always)]
    fn record(&mut self, event: Event, _: &mut ItemHistory) {
        self.write(event, None);
    }

    #[inline(always)]
    fn record_with(&mut self, event: Event, details: Details, _: &mut ItemHistory) {
        if details == Details::default() {
            self.write(event, None);
        } else {
            // A new note has no units and no value to write, whatever its effect.
            let blank = Note::of(event.event_type, Effect::End, 0);
            self.write_with(event, details, blank);
        }
    }

    fn note(&mut self, t: Ticks, note: Note) {
        self.write_with(
            Event { t, id: note.id, event_type: note.event_type, source: None },
            Details::default(),
            note,
        );
    }

    fn capacity(&mut self, t: Ticks, event_type: usize, servers: u64) {
        self.write(Event { t, id: 0, event_type, source: None }, Some(servers));
    }

    #[inline(always)]
    fn between_steps(&mut self) -> Result<()> {
        if self.used >= CHUNK { self.flush() } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_the_library_writes_them() {
        let halves = (0..10_000).flat_map(|n| [n, n * 10_000, n * 10_001]);
        for value in halves.chain([EIGHT_DIGITS, 10u64.pow(16) + 7, u64::MAX]) {
            let mut room = [0; 40];
            let mut line = Line { room: &mut room, used: 0 };
            line.number(value);
            assert_eq!(&line.room[..line.used], value.to_string().as_bytes());
        }
    }
}
