"""What a site would make public that its author may not expect: refusing it, or saying so."""

import json
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from simreel.log.case_ids import case_ids
from simreel.portable.errors import InputError
from simreel.portable.wording import counted, listed
from simreel.site.config import FILE
from simreel.site.context import Site
from simreel.site.results import Results
from simreel.site.sources import is_kept_back


def refuse_hidden_files(results: Results, source: Path, allowed: Collection[str]) -> None:
    """For a script whose files a figure publishes."""
    names = (f"models/{name}" for name in results.files)
    if hidden := [name for name in names if is_kept_back(name, allowed)]:
        raise InputError(
            f"{source / 'models' / results.model.title}: a `python` or `source` figure would publish "
            f"{listed(hidden)}, which it reads; a hidden file often holds secrets. Remove the figure or, "
            f"if all may see it, put `allow_hidden = {json.dumps([*allowed, *hidden])}` at the top of {FILE}"
        )


def disclosures(site: Site) -> Iterator[str]:
    """A line for each thing of the author's, beyond pages and model files, that readers can now get."""
    for name, results in site.results.items():
        bundle = site.python.scripts.get(name)
        if results.kind == "script" and (results.published or (bundle and not bundle.missing)):
            files = listed(f"models/{file}" for file in results.files)
            yield f"the script `{name}` and all that it reads: {files}"
            for file in filter(
                lambda file: _names_own_folder(results.files[file], site.source), results.files
            ):
                yield f"a path on this computer, which is written in models/{file}"
        if bundle and bundle.pure and not bundle.missing:
            yield f"the installed files of {listed(bundle.pure)}, which `{name}` needs in a browser"
        if ids := case_ids(results.log):
            yield _about_case_ids(results, ids)


def _about_case_ids(results: Results, ids: list[str]) -> str:
    what = f"{counted(len(ids), 'case id')} of models/{results.model.title}, such as `{ids[0]}`"
    if results.kind == "script":
        return f"{what}; to keep them private, have the script number its items"
    setting = f"`number_cases = true` under [models.{results.name}] in {FILE}"
    return f"{what}; to replace them with numbers, put {setting}"


def _names_own_folder(data: bytes, source: Path) -> bool:
    folders = (source.resolve(), Path(os.path.expanduser("~")))  # noqa: PTH111 (it never raises)
    text = re.sub(rb"\\+", b"/", data).lower()
    names = (it.as_posix().lower() for it in folders if len(PurePosixPath(it.as_posix()).parts) > 1)
    return any(re.search(rb"(?<![\w/.])" + re.escape(os.fsencode(name)) + rb"\b", text) for name in names)
