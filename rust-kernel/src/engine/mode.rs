//! The interpreter is compiled once for each mode, without all that the mode has no use for.
//!
//! To keep the wasm that readers download small, it has no `PlainKeyed`, and most code of the extended mode is
//! inlined by force only with the `tools` feature.

use super::random::{KeyedStreams, Pcg32, Streams};

pub(super) trait Mode {
    type Streams: Streams;
    /// Whether the program may have actions, shifts, priorities or limits.
    const FULL: bool = true;
    /// Whether it is in the process language. Otherwise an item takes its station's server the moment that it
    /// can.
    const EXTENDED: bool = false;
}

pub(super) struct Plain;
pub(super) struct OneStream;
pub(super) struct PlainKeyed;
pub(super) struct Keyed;
pub(super) struct Extended;

impl Mode for Plain {
    type Streams = Pcg32;
    const FULL: bool = false;
}

impl Mode for OneStream {
    type Streams = Pcg32;
}

impl Mode for PlainKeyed {
    type Streams = KeyedStreams<false>;
    const FULL: bool = false;
}

impl Mode for Keyed {
    type Streams = KeyedStreams<false>;
}

impl Mode for Extended {
    type Streams = KeyedStreams<true>;
    const EXTENDED: bool = true;
}
