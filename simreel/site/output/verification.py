"""Checking a built site against its own manifest, and regenerating every log in it."""

import hashlib
import json
from pathlib import Path

from pydantic import BaseModel

from simreel.engines.verification import Verification, verify_file
from simreel.files import read_bytes
from simreel.log import read_log
from simreel.portable.errors import InputError, RunError
from simreel.progress import Progress
from simreel.site.output.files import HOST_FILES, MANIFEST


class SiteVerification(BaseModel, frozen=True):
    logs: list[Verification]
    problems: list[str]
    """Files that are missing or changed, and logs that could not be regenerated."""
    not_run: list[str] = []
    """Traced and imported logs. A site never gets to run its own code here."""

    @property
    def ok(self) -> bool:
        return not self.problems and all(log.ok for log in self.logs)


def _how_it_changed(data: bytes, expected: str) -> str:
    if hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest() == expected:
        return "its line ends have changed since the build; commit the site's .gitattributes with it"
    return "it has changed since the build"


def verify_site(folder: Path, progress: Progress) -> SiteVerification:
    try:
        files = json.loads(read_bytes(folder / MANIFEST))["files"]
        hashes = {str(path): entry.get("sha256") for path, entry in files.items()}
    except (ValueError, LookupError, TypeError, AttributeError, InputError, RecursionError):
        raise InputError(f"{folder}: this is not a built site: it has no readable {MANIFEST}") from None
    problems, logs, not_run = [], [], []
    for path, expected in hashes.items():
        # Tools that upload a site often drop hidden files, and the site works without these.
        if path in HOST_FILES:
            continue
        if not (folder / path).is_file():
            problems.append(f"{folder / path}: the manifest lists it, and it is missing")
        elif expected and hashlib.sha256(read_bytes(folder / path)).hexdigest() != expected:
            problems.append(f"{folder / path}: {_how_it_changed(read_bytes(folder / path), expected)}")
    paths = sorted([*folder.glob("logs/*/*.json"), *folder.glob("films/*.json")])
    for file in progress.track(paths, "regenerating logs", len(paths)):
        try:
            if b'"origin":"' in read_bytes(file) and "origin" in read_log(file).header:
                not_run.append(str(file))
            else:
                logs.append(verify_file(file))
        except InputError as error:
            problems.append(str(error))
        except RunError as error:
            problems.append(f"{file}: not regenerated: {error}")
    return SiteVerification(logs=logs, problems=problems, not_run=not_run)
