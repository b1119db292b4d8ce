//! The face for WebAssembly hosts: a page, Node, and Python through wasmtime.
//!
//! The host calls [`reserve`], fills that room with a [`Frame`], a request and its input, and calls [`answer`].
//! Numbers cross in the frame because each argument of a call costs Python tens of microseconds.

use std::cell::RefCell;

use crate::{Error, Input, Kind};

/// Five little-endian words of 32 bits. The host writes the lengths of the request and of its input. The
/// kernel then writes whether the call failed, and the address and length of its answer or else its problem.
type Frame = [[u8; 4]; 5];

thread_local! {
    static ROOM: RefCell<Vec<u8>> = RefCell::default();
    static ANSWER: RefCell<Vec<u8>> = RefCell::default();
}

/// Returns the address of room for `length` bytes, which lasts until this is called again.
#[unsafe(no_mangle)]
extern "C" fn reserve(length: usize) -> *mut u8 {
    ROOM.take();
    ROOM.set(vec![0; length]);
    ROOM.with_borrow_mut(Vec::as_mut_ptr)
}

/// Answers the request in the reserved room.
#[unsafe(no_mangle)]
extern "C" fn answer() {
    respond(|request, input, output| crate::call(request, Input::Bytes(input), output));
}

fn respond(call: impl FnOnce(&str, &[u8], &mut Vec<u8>) -> crate::Result<()>) {
    let (mut room, mut answer) = (ROOM.take(), ANSWER.take());
    let (frame, question) = room.split_at_mut(size_of::<Frame>());
    let frame = frame.as_chunks_mut().0;
    let (request, rest) = question.split_at(u32::from_le_bytes(frame[0]) as usize);
    let input = &rest[..u32::from_le_bytes(frame[1]) as usize];
    let request = str::from_utf8(request).map_err(|_| Error::new(Kind::Syntax, "the request is not UTF-8"));
    answer.clear();
    let failure = request.and_then(|request| call(request, input, &mut answer)).err();
    if let Some(error) = &failure {
        answer = super::failure_text(error).into_bytes();
    }
    let outcome = [failure.is_some().into(), answer.as_ptr() as usize, answer.len()];
    frame[2..].copy_from_slice(&outcome.map(|word| (word as u32).to_le_bytes()));
    ROOM.set(room);
    ANSWER.set(answer);
}

/// For logs that do not fit in memory. The host's functions return a negative number to stop the call.
#[cfg(feature = "tools")]
mod streaming {
    use std::io::{self, Read, Seek, SeekFrom, Write};

    use crate::Input;

    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        fn host_write(piece: *const u8, length: usize) -> isize;
        fn host_read(room: *mut u8, length: usize) -> isize;
        fn host_rewind() -> isize;
    }

    struct Host;

    fn count(returned: isize) -> io::Result<usize> {
        usize::try_from(returned).map_err(|_| io::Error::other("the host stopped the call"))
    }

    impl Write for Host {
        fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
            // SAFETY: the host reads only within the slice.
            count(unsafe { host_write(piece.as_ptr(), piece.len()) })
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    impl Read for Host {
        fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
            // SAFETY: the host writes only within the slice.
            count(unsafe { host_read(room.as_mut_ptr(), room.len()) })
        }
    }

    impl Seek for Host {
        fn seek(&mut self, _start: SeekFrom) -> io::Result<u64> {
            // SAFETY: it is given no memory.
            count(unsafe { host_rewind() }).map(|_| 0)
        }
    }

    /// As `answer`, but the input is read from the host, and the answer is written to it.
    #[unsafe(no_mangle)]
    extern "C" fn answer_streaming() {
        super::respond(|request, _, _| crate::faces::call_in_pieces(request, Input::Stream(&mut Host), Host));
    }
}
