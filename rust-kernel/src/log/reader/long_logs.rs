//! Reading a long log as a series of slices, which is several times as fast as parsing a stream.
//!
//! This needs the canonical layout. Anything else gives `None`, and so does any fault, since only a reading
//! of the whole text can say at which line and column a syntax error is.

use std::io::{self, Read};

use serde_json::Value;
use serde_json::de::SliceRead;

use super::{Reader, Rules, TallySink, WrittenEvent, header_of};
use crate::stats::deadlock::Deadlock;

const START: &[u8] = b"{\"events\":";
const BETWEEN_EVENTS: &[u8] = b"},{\"id\":";
const PIECE: u64 = 1 << 20;
const MOST_HELD: usize = 1 << 26;

/// The header of a log in the canonical layout. Its events are not looked at.
pub(crate) fn header(log: impl Read) -> io::Result<Option<Value>> {
    Ok(split(log, |_| true)?.and_then(|rest| header_of(SliceRead::new(&rest)).ok()))
}

/// Checks each event and passes it on. If all were sound, returns any deadlock that they end in.
pub(crate) fn replay<'a>(
    log: impl Read,
    rules: &'a Rules,
    sink: &mut dyn TallySink<'a>,
) -> io::Result<Option<Option<Deadlock>>> {
    let mut reader = Reader::new(rules, sink);
    let rest = split(log, |list| accept_all(list, &mut reader).is_some())?;
    Ok(rest.and_then(|rest| reader.read_to_the_end(SliceRead::new(&rest)).ok()))
}

fn accept_all(list: &[u8], reader: &mut Reader) -> Option<()> {
    let mut text = str::from_utf8(list).ok()?.strip_prefix('[')?;
    loop {
        let (event, rest) = plain_event(text).or_else(|| any_event(text))?;
        reader.accept(&event).ok()?;
        if rest == "]" {
            return Some(());
        }
        text = rest.strip_prefix(',')?;
    }
}

/// The event at the start of some text, and the text after it.
fn any_event(text: &str) -> Option<(WrittenEvent<'_>, &str)> {
    let mut events = serde_json::Deserializer::from_str(text).into_iter();
    Some((events.next()?.ok()?, &text[events.byte_offset()..]))
}

/// As `any_event` for most events, which have only an id, a time and a type with no escape in it.
fn plain_event(text: &str) -> Option<(WrittenEvent<'_>, &str)> {
    let (id, text) = whole_number(text.strip_prefix("{\"id\":")?)?;
    let (units, text) = whole_number(text.strip_prefix(",\"t\":")?)?;
    let (decimals, text) = text.strip_prefix('.')?.split_at_checked(6)?;
    let text = text.strip_prefix(",\"type\":\"")?;
    let (kind, text) =
        text.split_at(text.bytes().position(|byte| byte < b' ' || byte == b'"' || byte == b'\\')?);
    // Both numbers are exact as doubles, so their quotient is the one that a parser would round to.
    let t = (units * 1_000_000 + value_of(decimals)?) as f64 / 1e6;
    Some((
        WrittenEvent { id, t, type_name: kind.into(), ..WrittenEvent::default() },
        text.strip_prefix("\"}")?,
    ))
}

/// One of up to nine digits, as JSON writes it.
fn whole_number(text: &str) -> Option<(u64, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take(10).position(|byte| !byte.is_ascii_digit())?);
    let is_json = digits.len() == 1 || digits.starts_with(|first| first != '0');
    Some((value_of(digits).filter(|_| is_json)?, rest))
}

fn value_of(digits: &str) -> Option<u64> {
    digits.bytes().try_fold(0, |sum, byte| byte.is_ascii_digit().then(|| sum * 10 + u64::from(byte - b'0')))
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
    fn a_plain_event_is_read_as_the_parser_reads_it() {
        let fields = |(event, rest): (WrittenEvent, &str)| {
            (event.id, event.t, event.type_name.into_owned(), rest.len())
        };
        for n in (0..20_000u64).map(|n| n * n * n * 123 % 10u64.pow(15)) {
            let text =
                format!(r#"{{"id":{},"t":{}.{:06},"type":"é"}},"#, n % 977, n / 1_000_000, n % 1_000_000);
            assert_eq!(fields(plain_event(&text).unwrap()), fields(any_event(&text).unwrap()));
        }
        let others = [
            ("01", "1.000000", "a"),
            ("", "1.000000", "a"),
            ("1", "1.0000e1", "a"),
            ("1", "1.000000", "a\\"),
        ];
        for (id, t, kind) in others {
            assert!(plain_event(&format!(r#"{{"id":{id},"t":{t},"type":"{kind}"}}"#)).is_none());
        }
    }

    #[test]
    fn another_layout_is_left_to_the_other_reader() {
        assert_eq!(split(&b"{ \"events\": [] }"[..], |_| true).unwrap(), None);
    }
}
