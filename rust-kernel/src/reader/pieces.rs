//! Reading a long log as a series of slices, which the parser takes several times as fast as a stream.
//!
//! This needs the canonical layout. Anything else gives `None`, and so does any fault, since only a reading
//! of the whole text can say at which line and column it is.

use std::io::{self, Read};

use serde::de::DeserializeSeed;
use serde_json::Value;
use serde_json::de::SliceRead;

use super::{Checker, Counter, header_of};
use crate::model::Model;

const START: &[u8] = b"{\"events\":";
const BETWEEN_EVENTS: &[u8] = b"},{\"id\":";
const PIECE: u64 = 1 << 20;
const MOST_HELD: usize = 1 << 26;

/// The header of a log in the canonical layout. Its events are not looked at.
pub(crate) fn header(log: impl Read) -> io::Result<Option<Value>> {
    Ok(split(log, |_| true)?.and_then(|rest| header_of(SliceRead::new(&rest)).ok()))
}

/// Checks each event and passes it on, and returns whether all were sound.
pub(crate) fn replay<'a>(log: impl Read, model: &'a Model, sink: &mut dyn Counter<'a>) -> io::Result<bool> {
    let mut checker = Checker::new(model, sink);
    let rest = split(log, |events| {
        let mut text = serde_json::Deserializer::from_slice(events);
        checker.deserialize(&mut text).and_then(|()| text.end()).is_ok()
    })?;
    Ok(rest.is_some_and(|rest| checker.read_log(SliceRead::new(&rest)).is_ok()))
}

/// Gives `take` the events as a series of JSON lists, and returns the last few and the header as a log.
fn split(mut log: impl Read, mut take: impl FnMut(&[u8]) -> bool) -> io::Result<Option<Vec<u8>>> {
    let mut text = Vec::new();
    while log.by_ref().take(PIECE).read_to_end(&mut text)? > 0 {
        if !text.starts_with(START) || text.len() > MOST_HELD {
            return Ok(None);
        }
        if let Some(end) = text.windows(BETWEEN_EVENTS.len()).rposition(|it| it == BETWEEN_EVENTS) {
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
