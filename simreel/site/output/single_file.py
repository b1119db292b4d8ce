"""A page with all that it needs inside it, to open from disk or show in a notebook."""

import base64
import gzip
import html
import json
import mimetypes
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from urllib.parse import unquote

import zopfli.gzip
from markupsafe import Markup

from simreel.files import ASSETS
from simreel.portable.spec import Json

DATA = "site.json"
MARK = 'id="simreel-pack"'
_LACKING_TYPES = {".webp": "image/webp", ".woff2": "font/woff2"}
_MOST_FOR_ZOPFLI = 3_000_000


def _columns(log: bytes) -> bytes:
    """A log as columns of differences, which compress to half of what its text does."""
    parsed = json.loads(log)
    events = parsed["events"]
    ids, ticks = [it["id"] for it in events], [round(it["t"] * 1e6) for it in events]
    if (ticks and ticks[-1] > 2**51) or not log.startswith(b'{"events":[{"id"'):
        return log
    kinds = [(it["type"], it.get("source", it.get("value"))) for it in events]
    numbers = {kind: index for index, kind in enumerate(dict.fromkeys(kinds))}
    columns = {
        "header": parsed["header"],
        "kinds": list(numbers),
        "kind": [numbers[kind] for kind in kinds],
        "id": [b - a for a, b in zip([0, *ids], ids, strict=False)],
        "t": [b - a for a, b in zip([0, *ticks], ticks, strict=False)],
    }
    return json.dumps(columns, separators=(",", ":")).encode()


def pack(files: Mapping[str, bytes], data: Json | None, tightly: bool = False) -> Markup:
    """The scripts that hold some files and start the page from them. Packing `tightly` takes seconds."""
    members = {path: _columns(it) if path.startswith("logs/") else it for path, it in files.items()}
    members |= {"assets/whole.js": (ASSETS / "whole.js").read_bytes()} if data else {}
    members[DATA] = json.dumps(data).encode()
    index = json.dumps({path: len(it) for path, it in members.items()}).encode()
    whole = b"".join([index, b"\n", *members.values()])
    if tightly and len(whole) < _MOST_FOR_ZOPFLI:
        packed = zopfli.gzip.compress(whole, numiterations=1)
    else:
        packed = gzip.compress(whole, mtime=0)
    # Base 85 is a fifteenth smaller than base 64. Without `<`, nothing in it can end the element.
    text = base64.b85encode(packed, pad=True).decode().replace("<", "/")
    holder = f'<script type="text/plain" {MARK} data-length="{len(packed)}">{text}</script>'
    return Markup(f'{holder}\n<script type="module">{(ASSETS / "unpack.js").read_text("utf-8")}</script>')


def _data_address(address: str, files: Mapping[str, bytes]) -> str | None:
    path = unquote(re.split("[?#]", address)[0]).removeprefix("./")
    if path not in files:
        return None
    # Python's own table gives the same types everywhere. On Windows the default one reads the registry.
    kind = _LACKING_TYPES.get(PurePosixPath(path).suffix) or mimetypes.MimeTypes().guess_type(path)[0]
    return f"data:{kind or ''};base64,{base64.b64encode(files[path]).decode()}"


def inline_style(css: bytes, files: Mapping[str, bytes]) -> Markup:
    """The reader's own serif stands in for ours, which would add a tenth to the file."""

    def embedded(found: re.Match[str]) -> str:
        address = _data_address(found[2], files)
        return f'url("{address}")' if address else found[0]

    text = re.sub(r"@font-face\{[^}]*serif-\d00[^}]*\}", "", css.decode("utf-8-sig", "replace"))
    text = re.sub(r"""url\(\s*(["']?)([^"')]+)\1\s*\)""", embedded, text)
    return Markup("<style>{}</style>").format(Markup(text.replace("</", "<\\/")))


def inline_images(page: str, files: Mapping[str, bytes]) -> str:
    def embedded(found: re.Match[str]) -> str:
        address = _data_address(html.unescape(found[2]), files)
        return f'{found[1]}"{address}"' if address else found[0]

    return re.sub(r'(<(?:img|source)\b[^<>]*? (?:src|srcset)=)"([^"]*)"', embedded, page)


def links_in(page: str) -> Iterator[str]:
    """The paths in the site that some HTML links to."""
    for address in re.findall(r'<a\b[^<>]*? href="([^"#?:]+)(?:[#?][^"]*)?"', page):
        if not address.startswith("//"):
            yield unquote(html.unescape(address))
