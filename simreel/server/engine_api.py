"""The engine API: one handler that runs a site's own models and returns the log. See docs/server.md."""

import asyncio
import ipaddress
import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

import simreel
from simreel.engines import ENGINES, ON_SERVER
from simreel.model.table_validation import shown
from simreel.portable.errors import InputError, list_choices
from simreel.portable.spec import MAX_SEED, Spec
from simreel.processes import core_count
from simreel.server.limiter import RUNS, Limiter, client_of
from simreel.server.runners import Job, Refusal, Runners

MOST_BYTES = 1024
_BODY_SECONDS = 5
_EXAMPLE = 'send a JSON object like {"seed": 42}'


@dataclass(frozen=True)
class ApiSettings:
    """Who may call the API, and how many runs it makes at once."""

    origins: Sequence[str]
    """The other sites whose pages may call it."""
    trusted_proxies: Sequence[str]
    """The networks from which `X-Forwarded-For` counts."""
    workers: int

    @classmethod
    def from_options(cls, origins: Sequence[str], proxies: Sequence[str], workers: int | None) -> Self:
        """Return the settings that the command's options ask for. Raises InputError for a bad address."""
        return cls([*map(_origin, origins)], [*map(_network, proxies)], workers or min(4, core_count()))


class _WantedRun(NamedTuple):
    model: str
    spec: Spec


def _origin(written: str) -> str:
    if origin := _origin_of(written):
        return origin
    message = "write one origin with no path, like https://example.org"
    raise InputError(message, kind="bad_value", within=f"--allow-origin {written}", value=written)


def _network(written: str) -> str:
    try:
        return str(ipaddress.ip_network(written, strict=False))
    except ValueError:
        message = "write an IP address or a network, like 10.0.0.0/8"
        raise InputError(
            message, kind="bad_value", within=f"--trust-proxy {written}", value=written
        ) from None


def engine_api(
    models: Callable[[], Mapping[str, Spec]], runners: Runners, origins: Collection[str]
) -> ASGIApp:
    """Return the API's application. `origins` are the other sites whose pages may call it."""
    limiter = Limiter()

    async def health(_: Request) -> Response:
        engines = {name: {"id": ENGINES[name].id, "runtime": ENGINES[name].runtime()} for name in ON_SERVER}
        status = "ok" if models() else "no models"
        return JSONResponse(
            {"status": status, "simreel": simreel.__version__, "engines": engines, "models": [*models()]}
        )

    async def run(request: Request) -> Response:
        engine = request.path_params["engine"]
        _check_origin(request, origins)
        if engine not in ON_SERVER:
            raise Refusal(
                HTTPStatus.NOT_FOUND, f"there is no engine {shown(engine)}; {list_choices(ON_SERVER)}"
            )
        wanted = _wanted_run(await _body(request), models())
        client = client_of(request.client.host if request.client else "")
        if wait := limiter.take(client):
            message = f"the limit is {RUNS} runs a minute; try again in {wait} s"
            raise Refusal(HTTPStatus.TOO_MANY_REQUESTS, message, retry_after=wait)
        try:
            reply = await runners.run(Job(engine, wanted.model, wanted.spec, _takes_gzip(request)))
        except Refusal as refusal:
            if refusal.status == HTTPStatus.SERVICE_UNAVAILABLE:
                limiter.give_back(client)
            raise
        headers = {"Content-Encoding": "gzip", "Vary": "Accept-Encoding"} if reply.gzipped else {}
        return Response(reply.body, headers=headers, media_type="application/json")

    routes = [Route("/health", health), Route("/run/{engine}", run, methods=["POST"])]
    api = Starlette(routes=routes, exception_handlers={Refusal: _refused, HTTPException: _misdirected})
    api.router.redirect_slashes = False
    return _never_stored(
        CORSMiddleware(api, [*origins], allow_methods=["GET", "POST"], expose_headers=["Retry-After"])
    )


async def _refused(_: Request, refusal: Exception) -> Response:
    assert isinstance(refusal, Refusal)
    headers = {"Retry-After": str(refusal.retry_after)} if refusal.retry_after else {}
    return _error(refusal.status, refusal.message, headers)


async def _misdirected(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    routes = "the routes are GET /api/health and POST /api/run/ENGINE"
    return _error(
        error.status_code, f"{HTTPStatus(error.status_code).phrase.lower()}; {routes}", error.headers
    )


def _error(status: int, message: str, headers: Mapping[str, str] | None) -> Response:
    return Response(json.dumps({"error": message}), status, headers, "application/json")


def _never_stored(app: ASGIApp) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Cache-Control"] = "no-store"
            await send(message)

        await app(scope, receive, marked)

    return wrapped


def _takes_gzip(request: Request) -> bool:
    return bool(re.search(r"\bgzip\b(?!\s*;\s*q=0\.?0*\s*(,|$))", request.headers.get("accept-encoding", "")))


def _check_origin(request: Request, origins: Collection[str]) -> None:
    """CORS only keeps another site's page from reading a reply. This keeps it from costing a run."""
    headers = request.headers
    origin = headers.get("origin")
    if origin is None or origin in origins or headers.get("sec-fetch-site") == "same-origin":
        return
    if origin.partition("://")[2] != headers.get("host"):
        raise Refusal(HTTPStatus.FORBIDDEN, f"pages of {shown(origin)} may not use this server")


def _origin_of(address: str) -> str | None:
    """Return the origin as a browser sends it, or None unless `address` names one and nothing more."""
    try:
        parts = urlsplit(address.lower())
        default_port = {"http": 80, "https": 443}[parts.scheme]
        host = parts.netloc.removesuffix(f":{default_port}") if parts.port == default_port else parts.netloc
    except (ValueError, KeyError):
        return None
    has_more = parts.path.strip("/") or parts.query or "*" in host or "@" in host
    return f"{parts.scheme}://{host}" if parts.hostname and not has_more else None


async def _body(request: Request) -> Any:
    too_large = Refusal(
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the body is over {MOST_BYTES} bytes; {_EXAMPLE}"
    )
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = b""
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for piece in request.stream():
                body += piece
                if len(body) > MOST_BYTES:
                    raise too_large
        return json.loads(body)
    except (TimeoutError, ClientDisconnect):
        raise Refusal(HTTPStatus.REQUEST_TIMEOUT, "the body did not arrive") from None
    except (ValueError, RecursionError):
        raise Refusal(HTTPStatus.BAD_REQUEST, f"the body is not JSON; {_EXAMPLE}") from None


def _wanted_run(body: Any, models: Mapping[str, Spec]) -> _WantedRun:
    def unprocessable(message: str) -> Refusal:
        return Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, message)

    if not isinstance(body, dict) or "seed" not in body:
        raise unprocessable(f"there is no seed; {_EXAMPLE}")
    unknown = [key for key in body if key not in ("seed", "model")]
    if unknown:
        raise unprocessable(f"unknown key {shown(unknown[0])}; send only `seed` and `model`")
    seed = body["seed"]
    if type(seed) is not int or not 0 <= seed <= MAX_SEED:
        written = json.dumps(seed)[:60]
        raise unprocessable(f"the seed must be a whole number from 0 to {MAX_SEED:,}, not {written}")
    if not models:
        raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "the site has not built, or it uses no model file")
    if "model" not in body and len(models) != 1:
        raise unprocessable(f"say which `model`; {list_choices(models)}")
    name = body.get("model", next(iter(models)))
    if not isinstance(name, str) or name not in models:
        raise Refusal(HTTPStatus.NOT_FOUND, f"this site has no model {shown(name)}; {list_choices(models)}")
    return _WantedRun(name, models[name].with_seed(seed))
