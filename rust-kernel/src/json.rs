//! Compact JSON whose numbers are written as JavaScript writes them.
//!
//! For a header this is RFC 8785: `Value` keeps its keys sorted, and they are ASCII.

use std::io;

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::Result;

struct EcmaScript;

impl Formatter for EcmaScript {
    fn write_f64<W: ?Sized + io::Write>(&mut self, out: &mut W, value: f64) -> io::Result<()> {
        out.write_all(ryu_js::Buffer::new().format_finite(value).as_bytes())
    }

    fn write_i64<W: ?Sized + io::Write>(&mut self, out: &mut W, value: i64) -> io::Result<()> {
        self.write_f64(out, value as f64)
    }

    fn write_u64<W: ?Sized + io::Write>(&mut self, out: &mut W, value: u64) -> io::Result<()> {
        self.write_f64(out, value as f64)
    }
}

pub(crate) fn text(value: &impl Serialize) -> Result<String> {
    let mut out = Vec::new();
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut out, EcmaScript))?;
    Ok(String::from_utf8(out).unwrap_or_default())
}
