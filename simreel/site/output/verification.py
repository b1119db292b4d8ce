"""Checking a built site against its own manifest, and regenerating every log in it."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from simreel.engines.verification import Verification, verify_file
from simreel.files import read_bytes
from simreel.log import read_log
from simreel.portable.errors import InputError, Problem, RunError
from simreel.progress import Progress
from simreel.site.output.files import HOST_FILES, MANIFEST


class SiteVerification(BaseModel, frozen=True):
    """What checking a built site found."""

    logs: list[Verification]
    problems: list[str]
    """A line for each file that is missing or changed, and each log that could not be regenerated."""
    not_run: list[str] = []
    """Traced and imported logs. A site never gets to run its own code here."""

    @property
    def ok(self) -> bool:
        """Whether every file is as it was built, and every log that was regenerated matches."""
        return not self.problems and all(log.ok for log in self.logs)


def verify_site(folder: Path, progress: Progress) -> SiteVerification:
    """Return what checking a built site found. Raises InputError if the folder has no readable manifest."""
    problems = list(_changed_files(folder))
    logs = []
    not_run = []
    paths = sorted([*folder.glob("logs/*/*.json"), *folder.glob("films/*.json")])
    for file in progress.track(paths, "regenerating logs", len(paths)):
        try:
            if b'"origin":"' in read_bytes(file) and "origin" in read_log(file).header:
                not_run.append(str(file))
            else:
                logs.append(verify_file(file))
        except InputError as error:
            problems += error.problems
        except RunError as error:
            problems += error.inside("not regenerated").in_file(file).problems
    return SiteVerification(logs=logs, problems=[str(problem) for problem in problems], not_run=not_run)


def _listed_hashes(folder: Path) -> dict[str, str | None]:
    try:
        files = json.loads(read_bytes(folder / MANIFEST))["files"]
        return {str(path): entry.get("sha256") for path, entry in files.items()}
    except (ValueError, LookupError, TypeError, AttributeError, InputError, RecursionError):
        message = f"this is not a built site: it has no readable {MANIFEST}"
        raise InputError(message, kind="file", file=folder) from None


def _changed_files(folder: Path) -> Iterator[Problem]:
    for name, expected in _listed_hashes(folder).items():
        path = folder / name
        # Tools that upload a site often drop hidden files, and the site works without these.
        if name in HOST_FILES:
            continue
        if not path.is_file():
            yield Problem.of("missing", "the manifest lists it, and it is missing", file=path)
        elif expected and hashlib.sha256(read_bytes(path)).hexdigest() != expected:
            yield _how_it_changed(path, expected)


def _how_it_changed(path: Path, expected: str) -> Problem:
    if hashlib.sha256(read_bytes(path).replace(b"\r\n", b"\n")).hexdigest() == expected:
        hint = "commit the site's .gitattributes with it"
        return Problem.of("mismatch", "its line ends have changed since the build", file=path, hint=hint)
    return Problem.of("mismatch", "it has changed since the build", file=path)
