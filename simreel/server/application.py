"""A built site or a preview, with the engine API if it is wanted, on one port."""

import asyncio
import json
import logging
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from time import monotonic
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route, Router
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from simreel.files import read_bytes
from simreel.log import read_log
from simreel.portable.errors import InputError
from simreel.portable.spec import Spec
from simreel.server.content_types import content_type
from simreel.server.engine_api import ApiSettings, engine_api
from simreel.server.preview import Preview
from simreel.server.runners import SMALLEST_GZIPPED, Runners
from simreel.site.output.files import MANIFEST

_MOST_CONNECTIONS = 512
_WAIT_FOR_NEWS_SECONDS = 25
_NOT_CACHED = {"Cache-Control": "no-cache"}


def serve(
    site: Path | Preview, host: str, port: int, announce: Callable[[int], None], api: ApiSettings | None
) -> None:
    """Serve a built site or a preview until a signal comes. `announce` is given the port once all is ready.

    Raises InputError when the port cannot be had.
    """
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        routes = []
        if api:
            routes.append(Mount("/api", stack.enter_context(_running_api(site, api))))
        if isinstance(site, Preview):
            stack.enter_context(site.running())
            files = _preview_routes(site, is_stopping=lambda: server.should_exit)
        else:
            files = _BuiltFiles(directory=site, html=True, follow_symlink=api is None)
        routes.append(Mount("/", GZipMiddleware(files, SMALLEST_GZIPPED + 1, compresslevel=5)))
        proxies = list(api.trusted_proxies) if api else []
        config = uvicorn.Config(
            Starlette(routes=routes),
            log_level="error",
            proxy_headers=bool(proxies),
            forwarded_allow_ips=proxies,
            limit_concurrency=_MOST_CONNECTIONS,
            timeout_graceful_shutdown=6,
            lifespan="off",
            server_header=False,
        )
        server: uvicorn.Server = uvicorn.Server(config)
        # A second Ctrl-C cancels the requests in hand, which uvicorn would report as faults.
        logging.getLogger("uvicorn.error").addFilter(lambda _: not server.should_exit)
        announce(listener.getsockname()[1])
        server.run([listener])


class _BuiltFiles(StaticFiles):
    def file_response(self, full_path: "os.PathLike[str] | str", *args: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *args, **options)
        response.headers.update(_NOT_CACHED | {"Content-Type": content_type(Path(full_path).name)})
        return response


def _preview_routes(preview: Preview, is_stopping: Callable[[], bool]) -> ASGIApp:
    async def state(request: Request) -> Response:
        """Answer once there is news since the state that the query names, or after a while."""
        deadline = monotonic() + _WAIT_FOR_NEWS_SECONDS
        while str(preview.state["news"]) == request.url.query:
            if is_stopping() or monotonic() > deadline:
                break
            await asyncio.sleep(0.03)
        return JSONResponse(preview.state, headers=_NOT_CACHED)

    def file(request: Request) -> Response:
        reply = preview.respond(request.path_params["path"])
        return Response(reply.body, reply.status, _NOT_CACHED, reply.content_type)

    return Router([Route("/__simreel/state", state), Route("/{path:path}", file)])


@contextmanager
def _running_api(site: Path | Preview, settings: ApiSettings) -> Iterator[ASGIApp]:
    built = _built_models(site) if isinstance(site, Path) else {}
    with closing(Runners(settings.workers)) as runners:
        yield engine_api(lambda: built if isinstance(site, Path) else site.models, runners, settings.origins)


def _built_models(folder: Path) -> dict[str, Spec]:
    try:
        models = json.loads(read_bytes(folder / MANIFEST))["models"]
        # A log's header has all of its model, even a timetable that came from a file which is not published.
        logs = {
            name: runs["runs"][0]["log"]
            for name, entry in models.items()
            if "band" in entry
            for runs in entry["engines"].values()
        }
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        message = "simreel did not write this"
        raise InputError(
            message, kind="syntax", file=folder / MANIFEST, hint="build the site again"
        ) from None
    return {name: read_log(folder / path).spec for name, path in logs.items()}


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        # The error that `create_server` raises has the address in it again, and the one behind it has not.
        cause = getattr(error.__context__ or error, "strerror", error)
        address = f"{host}:{port}"
        hint = "try another --host or --port"
        raise InputError(
            f"cannot listen on {address}: {cause}", kind="failed", value=address, hint=hint
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
