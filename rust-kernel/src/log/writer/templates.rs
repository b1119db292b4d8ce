//! The text of a traced or imported log's events, from the columns of `simreel/portable/trace/compact_log.py`.

use std::io::Write;

use super::{CHUNK, Line, Words};
use crate::Result;
use crate::error::{Error, Kind, require};
use crate::time::{MAX_TIME, ticks};

/// A step's text before its time, unless it sets a value; that after its time; and that after the time in
/// each further event.
pub(crate) type Template = (Option<String>, String, Vec<String>);

/// The most that an event takes beside its template, with the padding of its last word.
const MOST_PER_EVENT: usize = 96;

/// Writes the events, with commas between them.
///
/// `columns` has each step's time as a double, then its item or its value as a double, and then the index of
/// its template in four bytes.
pub(crate) fn write_events(templates: &[Template], columns: &[u8], out: &mut dyn Write) -> Result<()> {
    let count = columns.len() / 20;
    let (numbers, indexes) = columns.split_at(16 * count);
    let (times, subjects) = numbers.as_chunks::<8>().0.split_at(count);
    let plain = || Some(Words::new(",\"t\":"));
    let events_of = |(before, after, further): &Template| {
        let first = (before.as_deref().map(Words::new), Words::new(after));
        std::iter::once(first).chain(further.iter().map(|after| (plain(), Words::new(after)))).collect()
    };
    let templates: Vec<Vec<(Option<Words>, Words)>> = templates.iter().map(events_of).collect();
    let length = |(before, after): &(Option<Words>, Words)| {
        MOST_PER_EVENT + before.as_ref().map_or(0, |words| words.length) + after.length
    };
    let longest = templates.iter().map(|events| events.iter().map(length).sum()).max().unwrap_or(0);
    let mut buffer = vec![0; CHUNK + longest];
    let mut line = Line { room: &mut buffer, used: 0 };
    // Every event is written after a comma, so the first byte of all is dropped.
    let mut start = usize::from(count > 0);
    for ((&t, &subject), &index) in times.iter().zip(subjects).zip(indexes.as_chunks().0) {
        let (t, subject) = (f64::from_le_bytes(t), f64::from_le_bytes(subject));
        require((0.0..=2.0 * MAX_TIME).contains(&t), Kind::BadValue, "an event’s time is out of range")?;
        require(subject.is_finite(), Kind::BadValue, "a level is not a finite number")?;
        let events = templates.get(u32::from_le_bytes(index) as usize);
        for (before, after) in events.ok_or_else(|| Error::new(Kind::Missing, "a step has no template"))? {
            line.text(",{\"id\":");
            if let Some(before) = before {
                line.number(subject as u64);
                line.words(before);
            } else {
                line.text("0,\"t\":");
            }
            line.time(ticks(t.abs()));
            line.words(after);
            if before.is_none() {
                line.decimal("", subject);
                line.text("}");
            }
        }
        if line.used >= CHUNK {
            out.write_all(&line.room[std::mem::take(&mut start)..std::mem::take(&mut line.used)])?;
        }
    }
    Ok(out.write_all(&line.room[start..line.used])?)
}
