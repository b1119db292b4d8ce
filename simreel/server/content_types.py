"""The content type with which each file of a site is served."""

import mimetypes
from pathlib import PurePosixPath

# The system's own table can lack these or have them wrong, and a browser then refuses the file.
_BY_SUFFIX = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".wasm": "application/wasm",
    ".md": "text/plain; charset=utf-8",
    ".toml": "text/plain; charset=utf-8",
}


def content_type(name: str) -> str:
    """Return the type of the file with this name."""
    return (
        _BY_SUFFIX.get(PurePosixPath(name).suffix)
        or mimetypes.guess_type(name)[0]
        or "application/octet-stream"
    )
