//! The canonical text of a log.

use std::io::Write;

use crate::Result;
use crate::header::Header;
use crate::model::Model;
use crate::sink::{Event, Sink};
use crate::tally::Track;
use crate::time::{Ticks, push_digits, push_time};

const CHUNK: usize = 1 << 18;

pub(crate) struct Writer<W> {
    out: W,
    buffer: Vec<u8>,
    /// What follows the time, for each kind of event.
    endings: Vec<String>,
    /// What follows the id on a first event, for each source. A lone source goes unnamed.
    sources: Vec<String>,
    first: bool,
}

impl<W: Write> Writer<W> {
    pub(crate) fn new(model: &Model, out: W) -> Self {
        let quoted = |text: &str| crate::json::text(&text).unwrap_or_default();
        let source = |name: &str| match model.sources.len() {
            1 => String::new(),
            _ => format!(",\"source\":{}", quoted(name)),
        };
        Self {
            out,
            buffer: b"{\"events\":[".to_vec(),
            endings: model.kinds.iter().map(|kind| format!(",\"type\":{}", quoted(&kind.name))).collect(),
            sources: model.sources.iter().map(|it| source(&it.name)).collect(),
            first: true,
        }
    }

    pub(crate) fn finish(mut self, header: &Header) -> Result<()> {
        self.buffer.extend_from_slice(b"],\"header\":");
        self.buffer.extend(header.canonical()?);
        self.buffer.push(b'}');
        Ok(self.out.write_all(&self.buffer)?)
    }

    /// An event, up to its closing brace.
    fn open(&mut self, event: Event) {
        let text = &mut self.buffer;
        if !std::mem::take(&mut self.first) {
            text.push(b',');
        }
        text.extend_from_slice(b"{\"id\":");
        push_digits(text, event.id, 1);
        if let Some(source) = event.source {
            text.extend_from_slice(self.sources[source].as_bytes());
        }
        text.extend_from_slice(b",\"t\":");
        push_time(text, event.t);
        text.extend_from_slice(self.endings[event.kind].as_bytes());
    }
}

impl<W: Write> Sink for Writer<W> {
    fn record(&mut self, event: Event, _: &mut Track) {
        self.open(event);
        self.buffer.push(b'}');
    }

    fn capacity(&mut self, t: Ticks, kind: usize, servers: u64) {
        self.open(Event { t, id: 0, kind, source: None });
        self.buffer.extend_from_slice(b",\"value\":");
        push_digits(&mut self.buffer, servers, 1);
        self.buffer.push(b'}');
    }

    fn settle(&mut self) -> Result<()> {
        if self.buffer.len() >= CHUNK {
            self.out.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }
}
