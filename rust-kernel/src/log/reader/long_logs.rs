//! Reading a long log as a series of slices, which is several times as fast as parsing a stream.
//!
//! This needs the canonical layout. Anything else gives `None`, and so does any fault, since only a reading
//! of the whole text can say at which line and column a syntax error is.

use std::io::{self, Read};

use serde_json::Value;
use serde_json::de::SliceRead;

use super::plain_events::plain_event;
use super::{Reader, Rules, TallySink, WrittenEvent, header_of};
use crate::stats::deadlock::Deadlock;

const START: &[u8] = b"{\"events\":";
const BETWEEN_EVENTS: &[u8] = b"},{\"id\":";
/// A piece and its copies on the way here fit in a processor's cache.
const PIECE: u64 = 1 << 17;
const MOST_HELD: usize = 1 << 26;

/// The header of a log in the canonical layout. Its events are not looked at.
pub(crate) fn header(log: impl Read) -> io::Result<Option<Value>> {
    Ok(split(log, |_| true)?.and_then(|rest| header_of(SliceRead::new(&rest)).ok()))
}

/// Checks each event and passes it on. If all were sound, returns any deadlock that they end in.
///
/// If the rules are from a header that was only `foreseen`, the log must prove to have it.
pub(crate) fn replay<'a>(
    log: impl Read,
    rules: &'a Rules,
    sink: &mut dyn TallySink<'a>,
    foreseen: Option<&Value>,
) -> io::Result<Option<Option<Deadlock>>> {
    let mut reader = Reader::new(rules, sink);
    let rest = split(log, |list| accept_all(list, &mut reader).is_some())?;
    let is_as_foreseen =
        |rest: &Vec<u8>| foreseen.is_none() || header_of(SliceRead::new(rest)).ok().as_ref() == foreseen;
    Ok(rest.filter(is_as_foreseen).and_then(|rest| reader.read_to_the_end(SliceRead::new(&rest)).ok()))
}

fn accept_all(list: &[u8], reader: &mut Reader) -> Option<()> {
    let mut text = str::from_utf8(list).ok()?.strip_prefix('[')?;
    loop {
        let rest = match plain_event(text) {
            Some((event, rest)) => reader.accept(&event).ok().map(|()| rest)?,
            None => any_event(text).and_then(|(event, rest)| reader.accept(&event).ok().map(|()| rest))?,
        };
        if rest == "]" {
            return Some(());
        }
        text = rest.strip_prefix(',')?;
    }
}

/// The event at the start of some text, and the text after it.
pub(super) fn any_event(text: &str) -> Option<(WrittenEvent<'_>, &str)> {
    let mut events = serde_json::Deserializer::from_str(text).into_iter();
    Some((events.next()?.ok()?, &text[events.byte_offset()..]))
}

/// Gives `take` the events as a series of JSON lists, and returns the last few and the header as a log.
fn split(mut log: impl Read, mut take: impl FnMut(&[u8]) -> bool) -> io::Result<Option<Vec<u8>>> {
    let mut text = Vec::new();
    while log.by_ref().take(PIECE).read_to_end(&mut text)? > 0 {
        if !text.starts_with(START) || text.len() > MOST_HELD {
            return Ok(None);
        }
        if let Some(end) = text.windows(BETWEEN_EVENTS.len()).rposition(|bytes| bytes == BETWEEN_EVENTS) {
            // The comma closes one list, and then opens the next.
            let comma = end + 1;
            text[comma] = b']';
            if !take(&text[START.len()..=comma]) {
                return Ok(None);
            }
            text[comma] = b'[';
            text.drain(START.len()..comma);
        }
    }
    Ok(Some(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_event_is_in_one_piece() {
        let events: Vec<String> = (0..200_000).map(|id| format!("{{\"id\":{id}}}")).collect();
        let log = format!("{{\"events\":[{}],\"header\":{{}}}}", events.join(","));
        let mut lists: Vec<Vec<Value>> = Vec::new();
        let keep = |list: &[u8]| serde_json::from_slice(list).map(|list| lists.push(list)).is_ok();
        let rest = split(log.as_bytes(), keep).unwrap().unwrap();
        assert_eq!(rest, br#"{"events":[{"id":199999}],"header":{}}"#);
        assert!(lists.len() > 2);
        assert!(lists.concat().iter().map(|event| event["id"].as_u64().unwrap()).eq(0..199_999));
    }

    #[test]
    fn another_layout_is_left_to_the_other_reader() {
        assert_eq!(split(&b"{ \"events\": [] }"[..], |_| true).unwrap(), None);
    }
}
