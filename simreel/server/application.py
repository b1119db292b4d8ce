"""A site and the engine API on one port, under uvicorn."""

import ipaddress
import json
import logging
import os
import socket
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.staticfiles import StaticFiles

from simreel.files import read_bytes
from simreel.model import load_model
from simreel.portable.errors import InputError
from simreel.portable.spec import Spec
from simreel.processes import core_count
from simreel.server.engine_api import engine_api, origin_of
from simreel.server.preview import Preview
from simreel.server.runners import SMALLEST_GZIPPED, Runners
from simreel.server.static import Handler, cannot_listen
from simreel.site.output.files import MANIFEST
from simreel.site.pages.references import model_file

_MOST_CONNECTIONS = 512


class _Files(StaticFiles):
    """With the headers that `simreel serve` gives without the API."""

    def file_response(self, full_path: "os.PathLike[str] | str", *args: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *args, **options)
        response.headers["Cache-Control"] = "no-cache"
        if kind := Handler.extensions_map.get(Path(full_path).suffix):
            response.headers["Content-Type"] = kind
        return response


def serve_with_api(
    site: Path | Preview,
    address: tuple[str, int],
    announce: Callable[[int], None],
    origins: Sequence[str] = (),
    proxies: Sequence[str] = (),
    workers: int | None = None,
) -> None:
    """`site` is a built one, or a preview. `announce` is given the port once all is ready."""
    allowed, trusted = [*map(_origin, origins)], [*map(_network, proxies)]
    built = _built_models(site) if isinstance(site, Path) else {}
    with (
        _listen(*address) as listener,
        closing(Runners(workers or min(4, core_count()))) as runners,
        nullcontext() if isinstance(site, Path) else site.running(),
    ):
        app = FastAPI(openapi_url=None)
        app.mount(
            "/api", engine_api(lambda: built if isinstance(site, Path) else site.models, runners, allowed)
        )
        files = _Files(directory=site, html=True) if isinstance(site, Path) else _previewing(site)
        app.mount("/", GZipMiddleware(files, SMALLEST_GZIPPED + 1, compresslevel=5))
        config = uvicorn.Config(
            app,
            log_level="error",
            proxy_headers=bool(trusted),
            forwarded_allow_ips=trusted,
            limit_concurrency=_MOST_CONNECTIONS,
            timeout_graceful_shutdown=6,
            lifespan="off",
            server_header=False,
        )
        announce(listener.getsockname()[1])
        server = uvicorn.Server(config)
        # A second Ctrl-C cancels the requests in hand, which uvicorn would report as faults.
        logging.getLogger("uvicorn.error").addFilter(lambda _: not server.should_exit)
        server.run([listener])


def _previewing(preview: Preview) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.api_route("/{path:path}", methods=["GET", "HEAD"])
    def file(path: str, request: Request) -> Response:
        # A short wait for news, so that an open page does not hold up Ctrl-C.
        status, body, kind = preview.respond(path, request.url.query, patience=1)
        return Response(body, status, {"Cache-Control": "no-cache"}, kind)

    return app


def _built_models(folder: Path) -> dict[str, Spec]:
    try:
        names = [
            name for name, it in json.loads(read_bytes(folder / MANIFEST))["models"].items() if "band" in it
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{folder / MANIFEST}: simreel did not write this; build the site again") from None
    return {name: load_model(folder / model_file(name)).spec() for name in names}


def _origin(written: str) -> str:
    if origin := origin_of(written):
        return origin
    raise InputError(f"--allow-origin {written}: write one origin with no path, like https://example.org")


def _network(written: str) -> str:
    try:
        return str(ipaddress.ip_network(written, strict=False))
    except ValueError:
        raise InputError(
            f"--trust-proxy {written}: write an IP address or a network, like 10.0.0.0/8"
        ) from None


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise cannot_listen(host, port, error) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
