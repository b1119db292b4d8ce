//! Parsing the commonest form of event, eight bytes at a time.

use super::WrittenEvent;

/// A word with this byte in each place.
const fn each(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// The event at the start of some text, and the text after it, if it has only an id, a time and a type with
/// no escape in it. An event too near the end of the text is left to the general parser.
#[inline(always)]
pub(super) fn plain_event(text: &str) -> Option<(WrittenEvent<'_>, &str)> {
    let (id, rest) = whole_number(text.as_bytes().strip_prefix(b"{\"id\":")?)?;
    let (units, rest) = whole_number(rest.strip_prefix(b",\"t\":")?)?;
    let rest = rest.strip_prefix(b".")?;
    let (decimals, 6) = digits(rest)? else { return None };
    let rest = rest[6..].strip_prefix(b",\"type\":\"")?;
    let (type_name, rest) = text.get(text.len() - rest.len()..)?.split_at_checked(plain_length(rest)?)?;
    // Both numbers are exact as doubles, so their quotient is the one that a parser would round to.
    let t = (units * 1_000_000 + decimals) as i64 as f64 / 1e6;
    Some((
        WrittenEvent { id, t, type_name: type_name.into(), ..WrittenEvent::default() },
        rest.strip_prefix("\"}")?,
    ))
}

/// One of up to eight digits, as JSON writes it, and the text after it.
#[inline(always)]
fn whole_number(text: &[u8]) -> Option<(u64, &[u8])> {
    let (value, length) = digits(text)?;
    (length == 1 || text[0] != b'0').then(|| (value, &text[length..]))
}

/// The value and the number of the digits with which some text starts, up to eight.
#[inline(always)]
fn digits(text: &[u8]) -> Option<(u64, usize)> {
    let word = u64::from_le_bytes(*text.first_chunk()?) ^ each(b'0');
    let others = (word | word.wrapping_add(each(0x80 - 10))) & each(0x80);
    let length = others.trailing_zeros() / 8;
    // With the last digit in the top byte, neighbours join into pairs, then fours, and then all eight.
    let ones = word.checked_shl(64 - 8 * length)?;
    let pairs = ones.wrapping_mul(10).wrapping_add(ones >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100).wrapping_add(pairs >> 16) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000).wrapping_add(fours >> 32) & 0xffff_ffff, length as usize))
}

/// How many bytes come before the first quotation mark, backslash or control character.
#[inline(always)]
fn plain_length(text: &[u8]) -> Option<usize> {
    let below = |word: u64, limit: u8| word.wrapping_sub(each(limit)) & !word & each(0x80);
    text.as_chunks().0.iter().enumerate().find_map(|(index, &bytes)| {
        let word = u64::from_le_bytes(bytes);
        let ends = below(word, b' ') | below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1);
        (ends != 0).then(|| 8 * index + ends.trailing_zeros() as usize / 8)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::log::reader::long_logs::any_event;

    #[test]
    fn a_plain_event_is_read_as_the_parser_reads_it() {
        let fields = |(event, rest): (WrittenEvent, &str)| {
            (event.id, event.t, event.type_name.into_owned(), rest.len())
        };
        for n in (0..20_000u64).map(|n| n * n * n * 123 % 10u64.pow(14)) {
            let (id, units, decimals) = (n % 10u64.pow(n as u32 % 9), n / 1_000_000, n % 1_000_000);
            let name = "é".repeat(n as usize % 11) + &"a".repeat(n as usize % 3);
            let text = format!(r#"{{"id":{id},"t":{units}.{decimals:06},"type":"{name}"}},{{"id":2,"#);
            assert_eq!(fields(plain_event(&text).unwrap()), fields(any_event(&text).unwrap()));
        }
    }

    #[test]
    fn any_other_is_left_to_the_parser() {
        let others = [
            ("01", "1.000000", "a"),
            ("", "1.000000", "a"),
            ("1:", "1.000000", "a"),
            ("123456789", "1.000000", "a"),
            ("1", "1.0000e1", "a"),
            ("1", "1.0000001", "a"),
            ("1", "1.000000", "a\\"),
            ("1", "1.000000", "a\tb"),
        ];
        for (id, t, name) in others {
            assert!(plain_event(&format!(r#"{{"id":{id},"t":{t},"type":"{name}"}},{{"id":2,"#)).is_none());
        }
    }
}
