//! The face for WebAssembly hosts: a page, Node, and Python through wasmtime.
//!
//! The host calls [`reserve`], writes a request and then its input there, and calls [`answer`].

use std::cell::RefCell;

use crate::{Error, Input};

#[derive(Default)]
struct Buffers {
    question: Vec<u8>,
    answer: Vec<u8>,
    /// Whether the call failed, and the address and length of its answer or else its message.
    outcome: [usize; 3],
}

thread_local! {
    static BUFFERS: RefCell<Buffers> = RefCell::default();
}

/// Returns the address of room for `length` bytes, which lasts until this is called again.
#[unsafe(no_mangle)]
extern "C" fn reserve(length: usize) -> *mut u8 {
    BUFFERS.with_borrow_mut(|buffers| {
        buffers.question = Vec::new();
        buffers.question.resize(length, 0);
        buffers.question.as_mut_ptr()
    })
}

/// Answers the request in the reserved room. Returns the address of the three words of the outcome.
#[unsafe(no_mangle)]
extern "C" fn answer(request_length: usize, input_length: usize) -> *const usize {
    respond(request_length, |request, rest, output| {
        crate::call(request, Input::Bytes(&rest[..input_length]), output)
    })
}

fn respond(
    request_length: usize,
    call: impl FnOnce(&str, &[u8], &mut Vec<u8>) -> crate::Result<()>,
) -> *const usize {
    BUFFERS.with_borrow_mut(|Buffers { question, answer, outcome }| {
        let (request, rest) = question.split_at(request_length);
        let request = str::from_utf8(request).map_err(|_| Error::invalid("the request is not UTF-8"));
        answer.clear();
        let failure = request.and_then(|request| call(request, rest, answer)).err();
        if let Some(error) = &failure {
            *answer = error.to_string().into_bytes();
        }
        *outcome = [failure.is_some().into(), answer.as_ptr() as usize, answer.len()];
        outcome.as_ptr()
    })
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
    extern "C" fn answer_streaming(request_length: usize) -> *const usize {
        super::respond(request_length, |request, _, _| {
            crate::faces::call_in_pieces(request, Input::Stream(&mut Host), Host)
        })
    }
}
