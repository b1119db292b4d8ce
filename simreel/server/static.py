"""A plain static host, for looking at a built site."""

import sys
from collections.abc import Callable
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from simreel.portable.errors import InputError


class Handler(SimpleHTTPRequestHandler):
    # The system's own table of types can lack these or have them wrong, and a browser then refuses them.
    extensions_map = {  # noqa: RUF012 (the base class declares it)
        ".html": "text/html",
        ".css": "text/css",
        ".svg": "image/svg+xml",
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".wasm": "application/wasm",
        ".md": "text/plain; charset=utf-8",
        ".toml": "text/plain; charset=utf-8",
    }

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:  # The reader cancelled a download.
            self.close_connection = True


class _Server(ThreadingHTTPServer):
    # On Windows this would let a second server take a port that is in use.
    allow_reuse_address = sys.platform != "win32"


def listen(handler: Callable[..., Handler], host: str, port: int) -> ThreadingHTTPServer:
    try:
        return _Server((host, port), handler)
    except OSError as error:
        raise cannot_listen(host, port, error) from None


def cannot_listen(host: str, port: int, error: OSError) -> InputError:
    cause = str(error.strerror).partition(" (while")[0]
    return InputError(f"cannot listen on {host}:{port}: {cause}; try another --host or --port")
