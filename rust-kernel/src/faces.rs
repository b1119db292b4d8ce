//! The ways into the kernel from other languages. Each only carries bytes to and from `interface`.

#[cfg(feature = "c")]
mod c;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "wasm")]
mod wasm;

/// Makes a call whose answer goes to the host in large pieces, since each piece costs a trip there.
#[cfg(all(feature = "tools", any(feature = "python", feature = "wasm")))]
fn call_in_pieces(request: &str, input: crate::Input, host: impl std::io::Write) -> crate::Result<()> {
    use std::io::{BufWriter, Write};

    let mut output = BufWriter::with_capacity(1 << 18, host);
    let outcome = crate::call(request, input, &mut output).and_then(|()| Ok(output.flush()?));
    // Dropping the writer would call the host once more after a failure.
    drop(output.into_parts());
    outcome
}

/// The JSON with which a failure crosses to the host.
#[cfg(any(feature = "python", feature = "wasm"))]
fn failure_text(error: &crate::Error) -> String {
    crate::json::text(&error.problem()).unwrap_or_default()
}
